/* The files that a run of grains writes: OUT, --stats and --animate. */
#ifndef VC_FILES_OPS_GRAINS_RESULTS_H
#define VC_FILES_OPS_GRAINS_RESULTS_H

#include "files/ops/grains/labels.h"

typedef struct cli_results {
    cli_run *run;
    cli_labels *labels;
    vicinal_boundary boundary;
    int64_t slice;           /* the layer that pictures show */
    uint32_t first_material; /* the label that is material 0 in a .vti */
    io_layout layout;
    io_output *out, *stats, *animation;
    void *pixels;           /* room for one layer in color */
    int64_t filled, grains; /* once they are written */
} cli_results;

/* Creates the files before the work, so that a bad name costs none. Set the first three fields, and
 * whatever it returns, end with cli_end_results. */
bool cli_begin_results(cli_results *results, const io_reader *input);

/* Draws a layer into the pixels, as vicinal_color_grains does for that type. */
bool cli_draw_labels(const cli_results *results, int64_t slice, vicinal_type type);

/* Does nothing without --animate. */
bool cli_add_frame(const cli_results *results);

/* Writes and commits them all if all is well so far. */
bool cli_end_results(cli_results *results, bool is_well);

#endif
