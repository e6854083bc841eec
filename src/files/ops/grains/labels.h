/* Grids of labels in memory, and the ways from files to them. */
#ifndef VC_FILES_OPS_GRAINS_LABELS_H
#define VC_FILES_OPS_GRAINS_LABELS_H

#include "files/job/files.h"

typedef struct cli_labels {
    io_layout layout; /* of uint32 */
    uint32_t *cells;
    /* Nonzero where a cell that was read is missing; or NULL. Before a run the library gives those
     * cells a label, which becomes the layout's NoData, and the mask goes. */
    uint8_t *mask;
    int64_t missing; /* cells with that label */
    vicinal_zero zero;
} cli_labels;

static inline int64_t cli_label_count(const cli_labels *labels) {
    return labels->layout.bands * labels->layout.rows * labels->layout.cols;
}

static inline bool cli_is_masked(const cli_labels *labels, int64_t cell) {
    return labels->mask && labels->mask[cell];
}

vicinal_view cli_labels_view(const cli_labels *labels);
vicinal_view cli_mask_view(const cli_labels *labels);
vicinal_grain_options cli_grain_options(const cli_labels *labels);

/* Gives zeros for the layout's shape. The caller frees the cells and the mask. */
bool cli_allocate_labels(cli_run *run, cli_labels *labels);

/* What an input shows, by --as. */
typedef enum cli_meaning { CLI_UNSAID, CLI_LABELS, CLI_NUCLEI, CLI_BOUNDARIES } cli_meaning;

typedef struct cli_label_request {
    cli_meaning meaning;
    bool grows;            /* the labels are for growth, in which 0 is empty */
    bool wraps;            /* opposite edges are joined */
    vicinal_number nodata; /* the user's, which the reader has not applied */
} cli_label_request;

/* Reads a grid or a picture. The layout's NoData is then the one that the result should keep. */
bool cli_read_labels(cli_run *run, io_reader *reader, const cli_label_request *request,
                     cli_labels *labels);

/* Marks the cells that a table of coordinates names. */
bool cli_place_nuclei(cli_run *run, io_reader *table, cli_labels *labels);
bool cli_names_coordinates(const io_reader *table);

#endif
