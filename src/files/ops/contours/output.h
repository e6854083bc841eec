/* What the commands that write contours share: their output, their progress and their summary. */
#ifndef VC_FILES_OPS_CONTOURS_OUTPUT_H
#define VC_FILES_OPS_CONTOURS_OUTPUT_H

#include "files/job/facts.h"
#include "files/job/files.h"
#include "files/vector/pen.h"

extern const vicinal_option_info io_shapes_options[];

/* It points into itself, and so must not be moved. */
typedef struct io_shapes_task {
    io_job *job;
    io_shapes shapes; /* the batch at hand */
    io_pen pen;
    io_output *output;
    int64_t points; /* that have been written */

    /* ground.c */
    vicinal_ruler ruler;
    io_part extent;   /* the grid that describes the place of a file's contours */
    bool owns_system; /* the shapes' place is to be closed */

    /* features.c. A driver sets the first three before it places the features. */
    bool are_centers; /* whole numbers are the centers of cells, and not their corners */
    bool has_parents;
    int64_t first_layer;
    bool counts_cells;
    double shift, transform[6];
    int64_t holes;
} io_shapes_task;

/* output.c */

/* Checks the extension of OUT. Whatever it returns, end with io_shapes_end. */
bool io_shapes_begin(io_job *job, io_shapes_task *task);

/* Creates OUT, for the contours of `image`; or if that is NULL, for those of the shapes. */
bool io_shapes_create(io_shapes_task *task, const io_reader *image);

/* The library's view of all the contours. Its `closed` is for the caller to free, and NULL if
 * memory has run out. */
vicinal_contours io_shapes_batch(io_job *job, const io_shapes *shapes);

/* Like io_check, but the error names a contour as its file does. */
bool io_shapes_check(io_shapes_task *task, vicinal_status status);

/* Writes the shapes, as the job's step at hand. */
bool io_shapes_write(io_shapes_task *task);

/* If all is well so far, commits the output and tells the summary. */
bool io_shapes_end(io_shapes_task *task, bool is_well);

/* ground.c */

/* Makes the shapes' place that of their named system, as far as that can be read. */
void io_read_shapes_system(io_shapes_task *task);

/* Completes a grid with the facts of the shapes' place, and takes the ruler from it. */
bool io_survey_ground(io_shapes_task *task, vicinal_grid *grid, int64_t rows);

/* Describes the place of shapes that were read, in `extent`. It needs no survey unless something is
 * to be measured on the ground. */
bool io_place_file(io_shapes_task *task, bool needs_survey);

void io_close_ground(io_shapes_task *task);

/* measures.c */

/* Finds the fields of a file that hold measures of its geometries, and so are to follow them. */
bool io_claim_measures(io_shapes_task *task);

/* Whether a field has the name of a measure. */
bool io_may_have_measures(const io_shapes *shapes);

/* Measures the contours, and sets the values of those fields. */
bool io_update_measures(io_shapes_task *task);

/* features.c */

/* Prepares for contours in the cells of a described grid, which has the shapes' place. */
bool io_place_features(io_shapes_task *task, vicinal_grid *grid, int64_t rows, int64_t cols);

/* Writes a batch from the library, which lies on the host with its points in pairs. Batches may
 * follow one another, each with whole features and its own numbers for parents and features. There
 * must be one at least, and all have the same arrays. If a later one may have a MultiPolygon, set
 * that bit of the pen's `more_types` first. `cells` is as in vicinal_features. */
bool io_write_features(io_shapes_task *task, const vicinal_contours *batch, const double *cells);

#endif
