/* Completes a plan whose window lies in a volume, and runs it. */
#include "base/number.h"
#include "meaning/conversion.h"
#include "sums/volume/unfolding.h"

vicinal_status vc_open_focal_grid(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_view *mask, const vicinal_view *output,
                                  const vicinal_window *window, vc_layer_region layers,
                                  vc_grid *grid) {
    const bool is_volume = window && window->size >= sizeof *window && window->layers;
    return is_volume ? vc_grid_open_volume(context, grid, input, mask, &output, 1, layers)
                     : vc_grid_open(context, grid, input, mask, &output, 1);
}

vc_voxels vc_voxels_of(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_spec *spec = &plan->spec;
    uint64_t bits = 0;
    const bool is_held = !plan->cval.kind || vc_number_bits(plan->cval, grid->source.type, &bits);
    return (vc_voxels){grid->source,
                       grid->z,
                       spec->has_classes ? vc_in_classes(spec, bits)
                       : is_held         ? vc_bits_value(bits, grid->source.type)
                                         : vc_number_value(plan->cval),
                       spec->has_classes,
                       spec->range_count,
                       spec->ranges};
}

static void skip_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                      vc_worker *worker) {
    (void)setup, (void)worker;
    const vc_target *target = grid->targets;
    for (int64_t i = 0; i < tile->rows * tile->cols; i++) {
        vc_write_bits(vc_target_at(target, tile->layer, tile->row + i / tile->cols,
                                   tile->col + i % tile->cols),
                      vc_type_size(target->type), *(const uint64_t *)grid->plan);
    }
}

static vicinal_status skip_on_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_grid_tiles(context, grid, 256, 1024, 0, skip_tile, NULL);
}

/* Marks the results whose windows pass an edge, and leaves the grid the others. */
static vicinal_status skip_rims(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan) {
    static const vc_grid_paths paths = {.reference = NULL, skip_on_cpu, VC_IF_CUDA(vc_skip_cuda)};
    const int64_t reaches[3] = {grid->reach_layers, grid->reach_rows,
                                plan->wrap_x ? 0 : grid->reach_cols};
    const int64_t wholes[3] = {grid->z.whole, grid->source.y.whole, grid->source.x.whole};
    for (int side = 0; side < 6; side++) {
        const int axis = side / 2;
        vc_box boxes[2] = {grid->targets->box, grid->targets->box}; /* before the cut, and after */
        int64_t *const firsts[3] = {&boxes[1].layer, &boxes[1].row, &boxes[1].col};
        int64_t *const lengths[2][3] = {{&boxes[0].layers, &boxes[0].rows, &boxes[0].cols},
                                        {&boxes[1].layers, &boxes[1].rows, &boxes[1].cols}};
        const int64_t edge = side % 2 ? wholes[axis] - reaches[axis] : reaches[axis];
        const int64_t before = vc_clamp(edge - *firsts[axis], 0, *lengths[0][axis]);
        *lengths[0][axis] = before;
        *lengths[1][axis] -= before;
        *firsts[axis] += before;
        vc_grid rim = vc_grid_part(grid, &boxes[side % 2]);
        rim.source_place = rim.target_place;
        rim.paths = &paths;
        rim.plan = &plan->spec.missing_bits;
        rim.cpu_cost = 2;
        rim.reach_layers = rim.reach_rows = rim.reach_cols = 0;
        vc_raise(plan->spec.lacks_value, vc_box_pieces(&rim.targets->box, 1, 1, 1) > 0);
        rim.source = rim.target_place == grid->source_place
                         ? rim.source
                         : (vc_source){rim.targets->cells, .y = rim.source.y, .x = rim.source.x,
                                       .type = rim.targets->type};
        VC_TRY(vc_run_aside(context, &rim));
        *grid = vc_grid_part(grid, &boxes[1 - side % 2]);
    }
    return VICINAL_OK;
}

static void estimate_costs(vc_grid *grid, const vc_focal_plan *plan, bool is_unfolded) {
    const vc_window *w = &plan->window;
    const double box = vc_volume_box(w);
    const double sides = 2.0 * (double)(w->reach_layers + w->reach_rows + w->reach_cols) + 3;
    const double rows = box / (2.0 * (double)w->reach_cols + 1);
    grid->cpu_cost = !is_unfolded                ? 1 + 0.05 * sides
                     : plan->family->needs_cells ? 20 + 4 * rows
                     : w->is_weighted            ? 3 + 0.05 * box
                                                 : 3 + 0.15 * rows;
    grid->reference_cost = 300 + (plan->family->needs_cells ? 150 : 60) * box;
    grid->reference_scratch = plan->volume_paths->reference == vc_unfolded_reference
                                  ? vc_stacked_scratch(plan)
                                  : 8 * (size_t)sides;
}

vicinal_status vc_focal_run_volume(vicinal_context *context, const vc_grid *given,
                                   vc_focal_plan *plan) {
    static const vc_grid_paths unfolded = {
        .reference = vc_unfolded_reference, vc_unfolded_cpu, VC_IF_CUDA(vc_unfolded_cuda)};
    const vc_window *w = &plan->window;
    vc_grid grid = *given;
    grid.reach_layers = w->reach_layers;
    grid.reach_rows = w->reach_rows;
    grid.reach_cols = w->reach_cols;
    if (plan->wrap_x && grid.source.x.whole && grid.source.x.whole <= 2 * w->reach_cols) {
        return VC_BAD_ARGUMENT(context, "a window in a volume cannot be wider than the columns "
                                        "that --wrap-x joins");
    }
    if (!plan->volume_paths && vc_volume_box(w) > VC_MOST_VOLUME_CELLS) {
        return VC_BAD_ARGUMENT(context, "window holds too many cells to count; the limit is %d",
                               VC_MOST_VOLUME_CELLS);
    }
    plan->footprint = (vc_footprint){.cells = (uint32_t)vc_volume_cells(w),
                                     .holds_center = vc_volume_weight(w, 0, 0, 0) != 0};
    vc_fit_spec(&grid.source, &grid.targets->box, plan,
                (vc_window_extent){.cells = plan->footprint.cells});
    if (grid.z.border == VICINAL_BORDER_SKIP) {
        VC_TRY(skip_rims(context, &grid, plan));
    }
    plan->volume_paths = plan->volume_paths ? plan->volume_paths : &unfolded;
    estimate_costs(&grid, plan, plan->volume_paths == &unfolded);
    vc_window stacked = {0};
    if (plan->volume_paths->reference == vc_unfolded_reference &&
        (context->verify || context->device == VC_DEVICE_REFERENCE)) {
        VC_TRY(vc_stack_window(context, plan, 2 * w->reach_rows + 1, &stacked));
    }
    plan->stacked = &stacked;
    const vicinal_status status = vc_focal_run_paths(context, grid, plan, *plan->volume_paths, 0);
    plan->stacked = NULL;
    vc_release(context, (void *)stacked.shape.cells);
    return status;
}
