/* Cuts a grid into tiles for a statistic of small squares. */
#include "sums/squares/tiles.h"

#define MOST_ROWS 128

vicinal_status vc_run_squares(vicinal_context *context, const vc_grid *grid,
                              vc_tile_kernel *kernel) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t across =
        vc_ceil_div(box->cols * vc_type_size(grid->source.type), VC_SQUARE_ROW_BYTES);
    const int64_t cols = vc_round_up(vc_ceil_div(box->cols, across), VC_CACHE_LINE);
    const int64_t rows =
        vc_clamp(box->rows / (4 * (int64_t)vc_grid_threads(context, grid)), 16, MOST_ROWS);
    return vc_grid_tiles_by_rows(context, grid, rows, cols, sizeof(vc_square_rows), kernel, NULL);
}
