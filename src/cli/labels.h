/* Grids of labels in memory, and the ways from files to them. */
#ifndef VC_CLI_LABELS_H
#define VC_CLI_LABELS_H

#include "cli/files.h"

typedef struct cli_labels {
    io_layout layout; /* of uint32 */
    uint32_t *cells;
} cli_labels;

static inline int64_t cli_label_count(const cli_labels *labels) {
    return labels->layout.bands * labels->layout.rows * labels->layout.cols;
}

vicinal_view cli_labels_view(const cli_labels *labels);

/* Gives zeros for the layout's shape. The caller frees the cells. */
bool cli_allocate_labels(cli_run *run, cli_labels *labels);

/* Reads a grid, in which NoData is 0. A picture is then made labels, by cli_label_picture. */
bool cli_read_labels(cli_run *run, io_reader *reader, bool are_nuclei, cli_labels *labels);

/* Takes cells that hold gray levels up to `white`, or colors as 0xRRGGBB. Gray levels are labels,
 * and each color becomes one; white among colors is empty. As nuclei, black or white that fills
 * most of the picture is empty instead, and spots that all have one color, or are blurred, each
 * become a grain. */
#define CLI_WHITE 0xffffffU
bool cli_label_picture(cli_run *run, cli_labels *labels, uint32_t white, bool are_nuclei);

/* Marks the cells that a table of coordinates names. */
bool cli_place_nuclei(cli_run *run, io_reader *table, cli_labels *labels);
bool cli_names_coordinates(const io_reader *table);

#endif
