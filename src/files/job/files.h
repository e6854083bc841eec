/* What all drivers share: the options for files, opening an input, and making an output. */
#ifndef VC_FILES_JOB_FILES_H
#define VC_FILES_JOB_FILES_H

#include "files/job/job.h"

extern const vicinal_option_info io_input_options[], io_raw_options[], io_output_options[];

/* How a table of text is written. */
extern const vicinal_option_info io_table_options[];
bool io_take_dialect(io_job *job, io_dialect *dialect);

/* --dtype for an operation that has one type of result, which is converted on its way out. */
extern const vicinal_option_info io_float_options[];

/* Takes the text of a NoData option, which may be NULL. */
bool io_take_nodata(io_job *job, const char *text, io_read_options *options);

/* Lengths such as 128x2048, of which one may be −1, into `shape` and `axes`. It sets no error. */
bool io_take_shape(const char *text, io_raw *raw);

/* By io_raw_options. `axes` is 0 when none was given. */
bool io_take_raw(io_job *job, io_raw *raw);

/* Opens any grid, and passes on what the user should know of how it is read. */
io_reader *io_open_path(io_job *job, const char *path, io_read_options options);

/* Opens the job's input, by io_input_options, io_table_options, --nodata and `options`. */
io_reader *io_open_input(io_job *job, io_read_options options);

/* Creates the job's output, by io_output_options and `options`. */
io_output *io_create_result(io_job *job, const io_layout *layout, io_write_options options);

/* The same, taking a gray or RGB layout for a picture to look at. */
io_output *io_create_output(io_job *job, const io_layout *layout, io_write_options options);

/* Writes all the bands of a layout from dense cells. */
bool io_write_all(io_job *job, io_output *output, const io_layout *layout, const void *cells);

/* Commits the output if all is well so far, and releases it. `output` may be NULL. */
bool io_commit_output(io_job *job, io_output *output, bool is_well);

/* Tells the summary of a job that has written a grid. */
bool io_summarize_grid(io_job *job, const io_layout *layout);

#endif
