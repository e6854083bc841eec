#include "ops/focal/volume/extremes.h"

#include "base/number.h"

#define TILE_LAYERS 128

/* −1 for no run, and −2 for cells that are no centered run. */
static int depth_at(const vc_window *window, int64_t dy, int64_t dx) {
    int depth = -1;
    for (int64_t dz = 0; dz <= window->reach_layers; dz++) {
        const bool holds = vc_volume_weight(window, dz, dy, dx) != 0;
        if (holds != (vc_volume_weight(window, -dz, dy, dx) != 0) || (holds && depth != dz - 1)) {
            return -2;
        }
        depth += holds;
    }
    return depth;
}

static bool list_runs(const vc_window *window, vc_solid *solid) {
    int count = 0;
    for (int64_t dx = window->reach_cols; dx >= 0; dx--) {
        for (int64_t dy = -window->reach_rows; dy <= window->reach_rows; dy++) {
            const int depth = depth_at(window, dy, dx);
            const int outside = depth_at(window, dy, dx + 1);
            if (depth < outside || depth != depth_at(window, dy, -dx)) {
                return false;
            }
            if (depth > outside) {
                solid->runs[count++] =
                    (vc_depth_run){(int8_t)(dy + window->reach_rows), (int8_t)depth};
                solid->has_depth[depth] = true;
            }
        }
        solid->ends[window->reach_cols - dx] = count;
    }
    return true;
}

/* A result is then missing exactly where its own cell is. */
bool vc_is_solid_extreme(const vc_grid *grid, const vc_focal_plan *plan) {
    const vc_window *w = &plan->window;
    vc_solid solid = {0};
    uint64_t bits = 0;
    return (plan->spec.stat == VICINAL_STAT_MIN || plan->spec.stat == VICINAL_STAT_MAX) &&
           vc_max(w->reach_layers, vc_max(w->reach_rows, w->reach_cols)) <= VC_SOLID_REACH &&
           vc_type_fits_float(grid->source.type) && !plan->spec.collides && !plan->spec.fill &&
           !plan->min_valid.is_percent && plan->min_valid.value <= 1 &&
           (!plan->cval.kind || vc_number_bits(plan->cval, grid->source.type, &bits)) &&
           vc_volume_weight(w, 0, 0, 0) != 0 && list_runs(w, &solid);
}

vc_solid vc_solid_of(const vc_grid *grid) {
    vc_solid solid = {.voxels = vc_voxels_of(grid), .rows = vc_max(64, 4 * grid->reach_rows)};
    list_runs(&((const vc_focal_plan *)grid->plan)->window, &solid);
    return solid;
}

vicinal_status vc_solid_extremes_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_solid solid = vc_solid_of(grid);
    int64_t firsts[3];
    const size_t bytes =
        (size_t)vc_solid_rows(grid, solid.rows, firsts) * VC_SOLID_PITCH * sizeof(float);
    vc_note_method(context, "solid_extremes");
    return vc_grid_deep_tiles(context, grid, TILE_LAYERS, solid.rows,
                              VC_SOLID_COLS - 2 * grid->reach_cols, bytes,
                              VC_AT_LEVEL(vc_solid_extremes, context->isa), &solid);
}
