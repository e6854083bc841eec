/* Cuts a grid into tiles for a statistic of small squares. */
#include "sums/squares/tiles.h"

#include "engine/channels.h"

#define MOST_ROWS 128

vicinal_status vc_run_squares(vicinal_context *context, const vc_grid *grid, vc_tile_kernel *kernel,
                              size_t own_bytes, const void *setup) {
    const vc_box *box = &grid->targets[0].box;
    const vc_source *source = &grid->source;
    const int64_t channels =
        vc_is_interleaved(&source->cells, box, source->type) &&
                vc_is_interleaved(&grid->targets->cells, box, grid->targets->type) &&
                (uintptr_t)grid->targets->cells.data % vc_type_size(grid->targets->type) == 0 &&
                grid->targets->cells.row_stride % vc_type_size(grid->targets->type) == 0 &&
                !source->mask.data && !source->swapped
            ? box->layers
            : 1;
    const int64_t most = VC_SQUARE_ROW_BYTES / vc_type_size(source->type) / channels / 32 * 32;
    const int64_t cols = vc_min(
        vc_round_up(vc_ceil_div(box->cols, vc_ceil_div(box->cols, most)), VC_CACHE_LINE), most);
    const int64_t rows =
        vc_clamp(box->rows / (4 * (int64_t)vc_grid_threads(context, grid)), 16, MOST_ROWS);
    const size_t bytes = own_bytes + sizeof(vc_square_rows);
    return channels > 1
               ? vc_grid_deep_tiles(context, grid, channels, rows, cols, bytes, kernel, setup)
               : vc_grid_tiles_by_rows(context, grid, rows, cols, bytes, kernel, setup);
}
