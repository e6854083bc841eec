/* The entry point and the reference of the conversion to gray. */
#include "ops/edges/gray.h"
#include "base/float_mode.h"

#include "engine/view.h"

#include <vicinal/edges.h>

#define TILE_COLS 8192
#define TILE_CELLS (1 << 17)

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    const vc_source *source = &grid->source;
    vc_write_bits(vc_target_at(&grid->targets[0], layer, y, x), vc_type_size(source->type),
                  vc_gray_at(vc_red_at(source, layer, y, x), grid->channel_stride, source->type,
                             source->swapped));
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const int64_t cols = vc_min(grid->targets[0].box.cols, TILE_COLS);
    vc_note_method(context, "gray");
    return vc_grid_tiles(context, grid, TILE_CELLS / cols, cols, (size_t)cols * sizeof(double),
                         VC_AT_LEVEL(vc_gray_tile, context->isa), NULL);
}

static const vc_grid_paths paths = {
    .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_gray_cuda)};

vicinal_status vicinal_gray(vicinal_context *context, const vicinal_view *red,
                            int64_t channel_stride, const vicinal_view *output) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_view_check(context, "input", red));
    vicinal_view channel = *red;
    for (int i = 0; i < 3; i++) {
        channel.data = vc_view_is_empty(red) ? NULL : (char *)red->data + (2 - i) * channel_stride;
        VC_TRY(vc_grid_open(context, &grid, &channel, NULL, &output, 1));
    }
    VC_TRY(vc_grid_check_type(context, &grid, red->type));
    grid.more_channels = 2;
    grid.channel_stride = channel_stride;
    grid.cpu_cost = 0.4 * vc_type_size(red->type);
    grid.reference_cost = 30;
    grid.paths = &paths;
    return vc_grid_run(context, &grid);
}
