/* Runs a kernel of small squares that has no setup, and whose scratch is a vc_square_rows. */
#ifndef VC_SUMS_SQUARES_TILES_H
#define VC_SUMS_SQUARES_TILES_H
#include "sums/squares/squares.h"

vicinal_status vc_run_squares(vicinal_context *context, const vc_grid *grid,
                              vc_tile_kernel *kernel);

#endif
