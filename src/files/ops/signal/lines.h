/* A file as lines of samples. The axes before the samples are a box's layers, the samples its rows,
 * and the axes after them its columns. */
#ifndef VC_FILES_OPS_SIGNAL_LINES_H
#define VC_FILES_OPS_SIGNAL_LINES_H

#include "files/job/files.h"
#include "files/stream/boxes.h"

typedef struct io_lines {
    io_layout layout;
    int axis; /* of the samples, from 0 */
} io_lines;

/* Opens the input, by the options for raw files and tables. */
io_reader *io_open_samples(io_job *job);

/* By --axis and --column. Without `needs_axis`, any axis would give the same result. */
bool io_open_lines(io_job *job, io_reader *reader, bool needs_axis, io_lines *lines,
                   io_source *source);

vc_box io_all_lines(const io_lines *lines);

/* Changes the length of an axis, and multiplies its spacing. */
void io_resize_axis(io_lines *lines, int axis, int64_t length, double spacing);

#endif
