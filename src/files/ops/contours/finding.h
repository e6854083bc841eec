/* From a raster's file to a file of features: what the drivers of the operations that find contours
 * share. One that works in memory opens, places, reads, finds and ends. One that streams reads the
 * rows of `input.reader` itself in place of the middle two. */
#ifndef VC_FILES_OPS_CONTOURS_FINDING_H
#define VC_FILES_OPS_CONTOURS_FINDING_H

#include "files/ops/contours/output.h"
#include "files/ops/rasters.h"

/* The groups of options that such drivers end with. */
#define IO_FINDING_GROUPS io_raster_options, io_input_options, io_table_options, io_shapes_options

typedef struct io_finding {
    io_shapes_task task;
    io_rasters input;
    io_part described; /* the file, with the bands to work on as its layers `input.stream.all` */

    /* io_finding_read sets these. */
    io_part image;
    char *cells;
    uint8_t *invalid; /* or NULL */
} io_finding;

/* Opens the input, and creates the output. Whatever it returns, end with io_finding_end. */
bool io_finding_open(io_job *job, io_finding *f, io_reading reading);

/* Tells the task where the cells lie. `are_centers` is as there. */
bool io_finding_place(io_finding *f, bool are_centers);

/* Reads all the cells. A picture needs them, to draw on. `work` is the operation's bytes for each.
 */
bool io_finding_read(io_finding *f, double work);

/* Runs the job's operation on a grid. */
bool io_find(io_job *job, vicinal_grid *grid, vicinal_contours *found);

/* The same on all the cells, and places and writes the result. */
bool io_find_features(io_finding *f);

bool io_finding_end(io_finding *f, bool is_well);

/* A result whose arrays are allocated as it needs them, and then freed by the second function. */
vicinal_contours io_new_result(io_job *job);
void io_free_result(const vicinal_contours *result);

#endif
