#include "ops/objects/morphology/marks.h"

#include "base/number.h"
#include "meaning/conversion.h"

#define TILE_ROWS 16
#define TILE_COLS 4096

static void mark_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                      vc_worker *worker) {
    (void)worker;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        for (int64_t x = tile->col; x < tile->col + tile->cols; x++) {
            vc_mark_cell(setup, &grid->source, grid->targets, tile->layer, y, x);
        }
    }
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_grid_tiles(context, grid, TILE_ROWS, TILE_COLS, 0, mark_tile, grid->plan);
}

vicinal_status vc_mark_results(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *mask, vicinal_number nodata,
                               const vicinal_view *out, vc_marking marking) {
    static const vc_grid_paths paths = {.cpu = on_cpu, .cuda = VC_IF_CUDA(vc_mark_cuda)};
    vc_grid grid;
    VC_TRY(vc_grid_open(context, &grid, input, mask, &out, 1));
    vc_source_set_nodata(&grid.source, nodata);
    grid.source.x.border =
        input->first_col < 0 || input->first_col + input->cols > grid.source.x.whole
            ? VICINAL_BORDER_WRAP
            : VICINAL_BORDER_SHRINK;
    grid.cpu_cost = 4;
    grid.paths = &paths;
    grid.plan = &marking;
    return vc_run_aside(context, &grid);
}
