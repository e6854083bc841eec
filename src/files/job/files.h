/* What the commands that go from file to file share: their flags, their output and their summary.
 */
#ifndef VC_FILES_JOB_FILES_H
#define VC_FILES_JOB_FILES_H

#include "files/job/job.h"

extern const cli_flag cli_input_flags[], cli_raw_flags[], cli_output_flags[], cli_work_flags[];

/* --dtype for a command whose operation has one type of result: cli_create converts to floats. */
extern const cli_flag cli_float_flags[];

/* A row for the flags of a command that calls cli_open or cli_take_nodata. */
#define CLI_NODATA_FLAG                                                                            \
    { "nodata", "V", "a further NoData of the input; none clears what the file states" }

bool cli_take_nodata(cli_run *run, io_read_options *options);

/* Applies cli_work_flags, and gives the budget for working buffers. */
bool cli_take_work_flags(cli_run *run, size_t *memory);

/* Lengths such as 128x2048, of which one may be −1, into `shape` and `axes`. It sets no error. */
bool cli_take_shape(const char *text, io_raw *raw);

/* By cli_raw_flags. `axes` is 0 when none was given. */
bool cli_take_raw(cli_run *run, io_raw *raw);

/* From some results along an axis to the input that they need, which may wrap around its ends. */
void cli_widen(int64_t *first, int64_t *length, int64_t reach, int64_t whole, bool wraps);

/* Opens any grid, and passes on what the user should know of how it is read. */
io_reader *cli_open_path(cli_run *run, const char *path, io_read_options options);
/* Opens IN, by cli_input_flags, --nodata and `options`. */
io_reader *cli_open(cli_run *run, io_read_options options);

/* Creates OUT, by cli_output_flags and `options`. Signals are caught from here on. */
io_output *cli_create_result(cli_run *run, const io_layout *layout, io_write_options options);
/* The same, taking a gray or RGB layout for a picture to look at. */
io_output *cli_create(cli_run *run, const io_layout *layout, io_write_options options);

/* Writes all the bands of a layout from dense cells. */
bool cli_write_all(cli_run *run, io_output *output, const io_layout *layout, const void *cells);

/* Commits the output if all is well so far, and releases it. `output` may be NULL. */
bool cli_commit(cli_run *run, io_output *output, bool is_well);

/* Adds the library's last report to `total`. */
void cli_add_report(cli_run *run, vicinal_report *total);

/* `what` was written. It and `more` are JSON members that each start with a comma, or words. */
void cli_print_outcome(cli_run *run, const char *what, const vicinal_report *total,
                       const char *more);

/* The same for a grid. */
void cli_print_summary(cli_run *run, const io_layout *layout, const vicinal_report *total,
                       const char *more);

#endif
