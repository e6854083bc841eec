/* Cutting a grid with host arrays into pieces that fit a GPU's memory. A piece is a box of results
 * with the input that they need. Nothing here calls CUDA: cuda/staging.c supplies the memory and
 * the copies. */
#ifndef VC_ENGINE_PIECES_H
#define VC_ENGINE_PIECES_H

#include "engine/grid.h"
#include "engine/packing.h"

/* Pieces begin at multiples of this from the box's left, unless they must be narrower in order to
 * hold whole lines of another axis. */
#define VC_PIECE_COLS 64

/* A slot is the device memory for one piece. It holds dense copies of the arrays that are on the
 * host, beginning with the input. */
typedef struct vc_pieces {
    int64_t layers, rows, cols; /* of a piece's results; those at the far edges have fewer */
    int64_t channel, mask, others[VC_MAX_OTHERS], targets[VC_MAX_OUTPUTS]; /* offsets in a slot */
    int64_t slot_bytes;
} vc_pieces;

/* A slot exceeds `slot_budget` only if the smallest piece that is worth cutting does. */
VC_EXTERN vc_pieces vc_choose_pieces(const vc_grid *grid, int64_t slot_budget);

VC_INLINE int64_t vc_piece_count(const vc_grid *grid, const vc_pieces *plan) {
    return vc_box_pieces(&grid->targets[0].box, plan->layers, plan->rows, plan->cols);
}

/* Copies a transfer's cells to the device, or from it. */
typedef vicinal_status vc_piece_copy(struct vc_gpu *gpu, const vc_transfer *transfer);

/* Makes `piece` the grid of piece `index`, with its arrays in `slot` in place of those on the host,
 * and calls `upload` for each input on the host. */
VC_EXTERN vicinal_status vc_send_piece(struct vc_gpu *gpu, const vc_grid *grid,
                                       const vc_pieces *plan, int64_t index, char *slot,
                                       vc_piece_copy *upload, vc_grid *piece);

/* Calls `download` for each of the piece's outputs that belongs on the host. */
VC_EXTERN vicinal_status vc_fetch_piece(struct vc_gpu *gpu, const vc_grid *grid,
                                        const vc_pieces *plan, int64_t index, char *slot,
                                        vc_piece_copy *download);

#endif
