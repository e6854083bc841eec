#include "ops/edges/volume/gradient.h"

#define TILE_LAYERS 64

static void reference(const vc_grid *grid, int64_t z, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    const vc_slope_spec *spec = grid->plan;
    const vc_voxels voxels = vc_slope_voxels(grid);
    double cells[27];
    for (int i = 0; i < 27; i++) {
        cells[i] = vc_voxel(&voxels, z + i / 9 - 1, y + i / 3 % 3 - 1, x + i % 3 - 1);
    }
    const vc_slope g = vc_slope_of(&spec->plane, cells);
    for (int i = 0; i < grid->target_count; i++) {
        const double value = !vc_in_volume_frame(spec, z, y, x) ? 0
                             : i                                ? g.y
                                 : vc_first_result(spec, spec->plane.result, spec->plane.is_l2, g);
        _Alignas(8) char cell[8];
        vc_store_slope(cell, grid->targets[i].type, value);
        memcpy(vc_target_at(&grid->targets[i], z, y, x), cell,
               (size_t)vc_type_size(grid->targets[i].type));
    }
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_note_method(context, "volume_slopes");
    return vc_grid_deep_tiles(context, grid, TILE_LAYERS, VC_SLOPE_ROWS, VC_SLOPE_COLS,
                              sizeof(vc_slope_scratch), VC_AT_LEVEL(vc_volume_slopes, context->isa),
                              NULL);
}

vicinal_status vc_run_slopes(vicinal_context *context, vc_grid *grid, double threshold,
                             bool gives_gz) {
    static const vc_grid_paths paths = {
        .reference = reference, on_cpu, VC_IF_CUDA(vc_volume_slopes_cuda)};
    const vc_edge_spec *plane = grid->plan;
    const vicinal_type input = grid->source.type;
    vc_slope_spec spec = {*plane, plane->top, grid->z.whole - plane->top, gives_gz,
                          input == VICINAL_FLOAT32 || (plane->is_l2 && vc_type_fits_float(input))};
    spec.plane.low = spec.is_single ? plane->low : threshold;
    grid->plan = &spec;
    grid->reach_layers = 1;
    grid->cpu_cost = 2;
    grid->reference_cost = 600;
    grid->paths = &paths;
    const vicinal_status status = vc_grid_run(context, grid);
    grid->plan = plane;
    return status;
}
