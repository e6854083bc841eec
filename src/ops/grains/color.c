/* The entry point and the reference of drawing grains. The plan is a vc_reading, and a reach of 1
 * means lines between the grains. */
#include "ops/grains/color.h"

#include "base/float_mode.h"
#include "base/rows.h"
#include "ops/grains/cpu/cpu.h"
#include "ops/grains/plan.h"

#define TILE_ROWS 64

uint32_t vicinal_grain_color(uint32_t label) { return vc_label_color(label); }

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    vc_draw_cell(&grid->source, grid->plan, &grid->targets[0], grid->reach_rows, layer, y, x);
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_note_method(context, "grain_colors");
    return vc_grid_tiles(context, grid, TILE_ROWS, VC_COLOR_COLS,
                         (size_t)vc_row_buffer_size(VC_COLOR_COLS + 1),
                         VC_AT_LEVEL(vc_color_tile, context->isa), NULL);
}

vicinal_status vicinal_color_grains(vicinal_context *context, const vicinal_view *labels,
                                    const vicinal_view *out, bool boundaries) {
    return vicinal_color_grains_with(context, labels, out, boundaries, NULL);
}

vicinal_status vicinal_color_grains_with(vicinal_context *context, const vicinal_view *labels,
                                         const vicinal_view *out, bool boundaries,
                                         const vicinal_grain_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vc_grid_paths paths = {
        .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_color_cuda)};
    vicinal_grain_options chosen;
    vc_reading reading;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_grain_options(context, &chosen, options));
    VC_TRY(vc_grid_open(context, &grid, labels, chosen.mask, &out, 1));
    VC_TRY(vc_begin_reading(context, &grid.source, chosen.nodata, chosen.zero, &reading));
    reading.zero_as = chosen.zero == VICINAL_ZERO_GRAIN ? VICINAL_ZERO_GRAIN_LABEL : 0;
    grid.plan = &reading;
    VC_TRY(vc_grid_check_type(context, &grid,
                              out->type == VICINAL_UINT8 ? VICINAL_UINT8 : VICINAL_UINT32));
    grid.reach_rows = grid.reach_cols = boundaries;
    grid.cpu_cost = 1;
    grid.reference_cost = 30;
    grid.paths = &paths;
    return vc_grid_run(context, &grid);
}
