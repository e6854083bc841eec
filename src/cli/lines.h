/* A file as lines of samples, whole in memory. */
#ifndef VC_CLI_LINES_H
#define VC_CLI_LINES_H

#include "cli/files.h"

typedef struct cli_lines {
    io_layout layout;
    char *cells; /* dense, in C's order */
    bool is_swapped;
    int axis; /* of the samples, from 0 */
} cli_lines;

/* Reads all of a file, along the axis that --axis names. Free `cells` afterwards. */
bool cli_read_lines(cli_run *run, io_reader *reader, cli_lines *lines);

/* Gives `lines`, whose layout is set, its cells. */
bool cli_allocate_lines(cli_run *run, cli_lines *lines);

/* The axes before the samples are layers, and those after them columns. */
vicinal_view cli_lines_view(const cli_lines *lines);

/* Changes the length of an axis, and multiplies its spacing. */
void cli_resize_axis(cli_lines *lines, int axis, int64_t length, double spacing);

/* Cuts the lines down to one image of two axes, with depth running down if `is_picture`. */
bool cli_take_frame(cli_run *run, cli_lines *lines, bool is_picture);

#endif
