#include "ops/focal/volume/paths.h"

#include "base/number.h"
#include "ops/focal/volume/extremes.h"
#include "ops/focal/volume/gaussian.h"
#include "ops/focal/volume/median.h"
#include "sums/volume/unfolding.h"

#define CUBE_LAYERS 64

static vicinal_status medians_on_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_voxels voxels = vc_voxels_of(grid);
    vc_note_method(context, "cube_medians");
    return vc_grid_deep_tiles(context, grid, CUBE_LAYERS, VC_CUBE_ROWS, VC_CUBE_COLS,
                              sizeof(vc_cube_scratch), VC_AT_LEVEL(vc_cube_medians, context->isa),
                              &voxels);
}

static bool is_cube_median(const vc_grid *grid, const vc_focal_plan *plan) {
    const vc_window *w = &plan->window;
    const vc_position middle = vc_position_of(plan->spec.quantile, 27);
    uint64_t bits = 0;
    return vc_is_quantile(plan->spec.stat) && middle.low == 13 && middle.share == 0 &&
           w->reach_layers == 1 && w->reach_rows == 1 && w->reach_cols == 1 &&
           vc_volume_cells(w) == 27 && vc_type_fits_float(grid->source.type) &&
           grid->source.type != VICINAL_BOOL && !plan->spec.collides &&
           (!plan->cval.kind || vc_number_bits(plan->cval, grid->source.type, &bits));
}

const vc_grid_paths *vc_choose_volume_paths(const vc_grid *grid, const vc_focal_plan *plan) {
    static const vc_grid_paths bell = {
        .reference = vc_bell_reference, vc_bell_cpu, VC_IF_CUDA(vc_bell_cuda)};
    static const vc_grid_paths medians = {
        .reference = vc_unfolded_reference, medians_on_cpu, VC_IF_CUDA(vc_cube_medians_cuda)};
    static const vc_grid_paths extremes = {.reference = vc_unfolded_reference,
                                           vc_solid_extremes_cpu,
                                           VC_IF_CUDA(vc_solid_extremes_cuda)};
    return plan->window.is_separable && plan->spec.stat != VICINAL_STAT_COUNT ? &bell
           : is_cube_median(grid, plan)                                       ? &medians
           : vc_is_solid_extreme(grid, plan)                                  ? &extremes
                                                                              : NULL;
}
