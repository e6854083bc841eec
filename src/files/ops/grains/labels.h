/* Grids of labels in memory, and the ways from files to them. */
#ifndef VC_FILES_OPS_GRAINS_LABELS_H
#define VC_FILES_OPS_GRAINS_LABELS_H

#include "files/job/facts.h"
#include "files/job/files.h"

typedef struct io_labels {
    io_layout layout; /* of uint32 */
    uint32_t *cells;
    /* Nonzero where a cell that was read is missing; or NULL. Before a run the library gives those
     * cells a label, which becomes the layout's NoData, and the mask goes. */
    uint8_t *mask;
    int64_t missing; /* cells with that label */
    vicinal_zero zero;
} io_labels;

static inline int64_t io_label_count(const io_labels *labels) {
    return labels->layout.bands * labels->layout.rows * labels->layout.cols;
}

static inline bool io_is_masked(const io_labels *labels, int64_t cell) {
    return labels->mask && labels->mask[cell];
}

/* Describes some layers of the labels, with their NoData and their mask. */
vicinal_grid *io_labels_part(io_part *part, const io_labels *labels, int64_t first, int64_t layers);

/* Gives zeros for the layout's shape. The caller frees the cells and the mask. */
bool io_allocate_labels(io_job *job, io_labels *labels);

/* What an input shows, by --as. */
typedef enum io_meaning { IO_UNSAID, IO_LABELS, IO_NUCLEI, IO_BOUNDARIES } io_meaning;

typedef struct io_label_request {
    io_meaning meaning;
    bool grows;            /* the labels are for growth, in which 0 is empty */
    bool wraps;            /* opposite edges are joined */
    vicinal_number nodata; /* the user's, which the reader has not applied */
} io_label_request;

/* Puts the rows and the columns of a map last, and leaves any other array as it is stored. */
io_reader *io_arrange_labels(io_reader *file, const io_read_options *options, io_error *error);

/* Reads a grid or a picture. The layout's NoData is then the one that the result should keep. */
bool io_read_labels(io_job *job, io_reader *reader, const io_label_request *request,
                    io_labels *labels);

/* Marks the cells that a table of coordinates names. */
bool io_place_nuclei(io_job *job, io_reader *table, io_labels *labels);
bool io_names_coordinates(const io_reader *table);

#endif
