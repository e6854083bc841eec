/* What the commands that write contours share: their output, their progress and their summary. */
#ifndef VC_FILES_OPS_CONTOURS_OUTPUT_H
#define VC_FILES_OPS_CONTOURS_OUTPUT_H

#include "files/job/files.h"
#include "files/vector/shapes.h"

extern const cli_flag cli_shapes_flags[];

typedef struct cli_shapes {
    cli_run *run;
    io_shapes shapes;
    io_shape_format format;
    io_output *output;
    vicinal_report total;
    double from, to; /* the share of the run at which the step at hand begins and ends */
} cli_shapes;

/* Checks the extension of OUT. Whatever it returns, end with cli_shapes_end. */
bool cli_shapes_begin(cli_run *run, cli_shapes *job);

/* Creates OUT, for the contours of `image`; or if that is NULL, for those that were read. */
bool cli_shapes_create(cli_shapes *job, const io_reader *image);

/* Begins the step that brings the run to the share `to`. */
void cli_shapes_step(cli_shapes *job, double to);

/* Shows the progress within that step. It takes a cli_shapes. */
bool cli_shapes_progress(void *user, double done);

/* The library's view of all the contours. */
vicinal_contours cli_shapes_batch(const io_shapes *shapes, bool is_open);

/* Like cli_check, but the error names a contour as its file does. */
bool cli_shapes_check(cli_shapes *job, vicinal_status status);

/* If all is well so far, writes OUT and prints the summary, with `more` as in cli_print_outcome. */
bool cli_shapes_end(cli_shapes *job, bool is_well, const char *more);

#endif
