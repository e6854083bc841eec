/* What the commands that write contours share: their output, their progress and their summary. */
#ifndef VC_FILES_OPS_CONTOURS_OUTPUT_H
#define VC_FILES_OPS_CONTOURS_OUTPUT_H

#include "files/job/files.h"
#include "files/vector/shapes.h"

extern const vicinal_option_info io_shapes_options[];

typedef struct io_shapes_task {
    io_job *job;
    io_shapes shapes;
    io_shape_format format;
    io_output *output;
} io_shapes_task;

/* Checks the extension of OUT. Whatever it returns, end with io_shapes_end. */
bool io_shapes_begin(io_job *job, io_shapes_task *task);

/* Creates OUT, for the contours of `image`; or if that is NULL, for those that were read. */
bool io_shapes_create(io_shapes_task *task, const io_reader *image);

/* The library's view of all the contours. */
vicinal_contours io_shapes_batch(const io_shapes *shapes, bool is_open);

/* Like io_record, but the error names a contour as its file does. */
bool io_shapes_check(io_shapes_task *task, vicinal_status status);

/* If all is well so far, writes the output and tells the summary. */
bool io_shapes_end(io_shapes_task *task, bool is_well);

#endif
