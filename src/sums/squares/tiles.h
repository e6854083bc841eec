/* The tiles of the CPU's kernels for small squares, and their scratch. */
#ifndef VC_SUMS_SQUARES_TILES_H
#define VC_SUMS_SQUARES_TILES_H
#include "sums/squares/squares.h"

#define VC_SQUARE_ROW_BYTES 2048 /* of a tile, so that its rows stay in the L1 cache */
#define VC_SQUARE_PITCH (VC_SQUARE_ROW_BYTES + 192)

/* A thread's scratch. The keys and their validity are rings of rows. A key is a float that is not
 * −0, or an integer that is counted from its type's least. */
typedef struct vc_square_rows {
    union {
        char keys[5][VC_SQUARE_PITCH];
        char wide_keys[5][2 * VC_SQUARE_PITCH]; /* doubles, for the mean of floats */
    };
    char valid[5][VC_SQUARE_PITCH], columns[5][VC_SQUARE_PITCH];
    char counts[VC_SQUARE_PITCH], raw[9 * VC_SQUARE_PITCH];
    char low[VC_SQUARE_PITCH], high[VC_SQUARE_PITCH], has_result[VC_SQUARE_PITCH];
    double values[VC_SQUARE_PITCH], results[VC_SQUARE_PITCH];
} vc_square_rows;

/* A tile has all the channels of interleaved pixels as its layers. The kernel has `own_bytes` of
 * scratch before the rows. */
vicinal_status vc_run_squares(vicinal_context *context, const vc_grid *grid, vc_tile_kernel *kernel,
                              size_t own_bytes, const void *setup);

#endif
