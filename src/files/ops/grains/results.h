/* The files that a run of grains writes: OUT, --stats, --series and --animate. */
#ifndef VC_FILES_OPS_GRAINS_RESULTS_H
#define VC_FILES_OPS_GRAINS_RESULTS_H

#include "files/ops/grains/tables.h"

/* A table with a row for each frame. */
typedef struct io_series {
    io_output *output;  /* or NULL */
    int64_t rows, step; /* so far, and of the row at hand */
    bool is_volume;
    double cell; /* a cell's area or volume */
} io_series;

typedef struct io_results {
    io_job *job;
    io_labels *labels;
    io_grain_tables tables;
    int64_t slice;           /* the layer that pictures show */
    uint32_t first_material; /* the label that is material 0 in a .vti */
    io_layout layout;
    io_series series;
    io_output *out, *stats, *animation;
    void *pixels;           /* room for one layer in color */
    int64_t filled, grains; /* once they are written */
} io_results;

/* Creates the files before the work, so that a bad name costs none. Set the first two fields, and
 * whatever it returns, end with io_end_results. */
bool io_begin_results(io_results *results, const io_reader *input);

/* Draws a layer into the pixels, as vicinal_color_grains does for that type. */
bool io_draw_labels(const io_results *results, int64_t slice, vicinal_type type);

/* Adds the state after a step to the animation and the series, if there are any. */
bool io_add_frame(io_results *results, int64_t step);

/* Writes and commits them all if all is well so far. */
bool io_end_results(io_results *results, bool is_well);

/* stats.c */

#define IO_HEADING_SIZE 160

/* These write a table's first line, and give the number of its columns. */
int io_stats_heading(const io_results *r, char heading[IO_HEADING_SIZE]);
int io_series_heading(const io_results *r, char heading[IO_HEADING_SIZE]);

/* Counts the grains and the filled cells, and writes the table if there is one. */
bool io_write_stats(io_results *r);

/* Finds the size of a cell for the series. */
bool io_begin_series(io_results *r);

bool io_add_series_row(io_results *r, int64_t step);

#endif
