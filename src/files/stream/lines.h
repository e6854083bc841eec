/* A file as lines of samples. The axes before the samples are a box's layers, the samples its rows,
 * and the axes after them its columns. */
#ifndef VC_FILES_STREAM_LINES_H
#define VC_FILES_STREAM_LINES_H

#include "base/cell.h"
#include "files/job/files.h"

typedef struct cli_lines {
    io_layout layout;
    int axis; /* of the samples, from 0 */
} cli_lines;

typedef struct cli_line_source {
    io_reader *reader;
    cli_lines lines;
    vc_box stored;  /* all of the file */
    int64_t column; /* at which the lines begin in it */
} cli_line_source;

/* Opens IN, by the flags for raw files and tables. */
io_reader *cli_open_samples(cli_run *run, size_t cache_bytes);

/* By --axis and --column. Without `needs_axis`, any axis would give the same result. */
bool cli_open_lines(cli_run *run, io_reader *reader, bool needs_axis, cli_line_source *source);

vc_box cli_all_lines(const cli_lines *lines);

/* Of a box's dense cells. */
vicinal_view cli_box_view(const void *cells, vicinal_type type, const vc_box *box);

/* The rows of a box of one layer may wrap around. `mask` is NULL unless the reader has one. */
bool cli_read_box(const cli_line_source *source, const vc_box *box, char *cells, uint8_t *mask,
                  io_error *error);

/* Boxes must be the pieces of one cut, in order. */
bool cli_write_box(io_output *output, const cli_lines *lines, const vc_box *box, const char *cells,
                   io_error *error);

/* Changes the length of an axis, and multiplies its spacing. */
void cli_resize_axis(cli_lines *lines, int axis, int64_t length, double spacing);

#endif
