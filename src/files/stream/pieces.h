/* How a grid is cut for the pipeline: into panels side by side, and each into strips from the top.
 */
#ifndef VC_FILES_STREAM_PIECES_H
#define VC_FILES_STREAM_PIECES_H

#include "files/stream/rasters.h"

#define CLI_SLOTS 3

typedef struct cli_cut {
    const cli_strips *strips;
    int64_t rows, cols; /* of a piece's results */
    int64_t down, across, count;
    size_t slot_bytes;
} cli_cut;

/* The buffers of one piece. The results come first, and own the memory. */
typedef struct cli_slot {
    char *results, *cells[CLI_MAX_INPUTS];
    uint8_t *masks[CLI_MAX_INPUTS];
} cli_slot;

/* Within the budget, if the window allows that at all. `held_rows` is as by io_held_rows. */
cli_cut cli_cut_grid(const cli_strips *strips, int64_t held_rows);

/* Points a slot into `memory`, unless that is NULL, and gives its bytes. */
size_t cli_lay_out_slot(const cli_cut *cut, char *memory, cli_slot *slot);

io_window cli_results_of(const cli_cut *cut, int64_t index);

/* What some results need. Where the grid wraps, that may lie beyond it. */
io_window cli_needed_by(const cli_strips *strips, const io_window *results);

/* voids.c. Computes a piece, but of its blocks that have only NoData in reach just one cell. */
vicinal_status cli_compute_piece(const cli_strips *strips, const cli_piece *piece,
                                 vicinal_report *total);

#endif
