/* The files that a run of grains writes: OUT, --stats and --animate. */
#ifndef VC_FILES_OPS_GRAINS_RESULTS_H
#define VC_FILES_OPS_GRAINS_RESULTS_H

#include "files/ops/grains/labels.h"

typedef struct io_results {
    io_job *job;
    io_labels *labels;
    int64_t slice;           /* the layer that pictures show */
    uint32_t first_material; /* the label that is material 0 in a .vti */
    io_layout layout;
    io_output *out, *stats, *animation;
    void *pixels;           /* room for one layer in color */
    int64_t filled, grains; /* once they are written */
} io_results;

/* Creates the files before the work, so that a bad name costs none. Set the first two fields, and
 * whatever it returns, end with io_end_results. */
bool io_begin_results(io_results *results, const io_reader *input);

/* Draws a layer into the pixels, as vicinal_color_grains does for that type. */
bool io_draw_labels(const io_results *results, int64_t slice, vicinal_type type);

/* Does nothing without --animate. */
bool io_add_frame(const io_results *results);

/* Writes and commits them all if all is well so far. */
bool io_end_results(io_results *results, bool is_well);

/* stats.c */

/* The label, the size, the centroid from x on, and the neighbors. */
static inline int64_t io_stats_columns(const io_results *r) {
    return r->labels->layout.axes > 2 ? 6 : 5;
}

/* Counts the grains and the filled cells, and writes the table if there is one. */
bool io_write_stats(io_results *r);

#endif
