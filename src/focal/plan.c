#include "focal/plan.h"

static const vc_grid_paths paths = {
    .reference = vc_focal_reference, .cpu = vc_focal_cpu, .cuda = VC_IF_CUDA(vc_focal_cuda)};

static vicinal_status run_footprint(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan) {
    const vc_footprint *footprint = &plan->footprint;
    vc_focal_rule *rule = &plan->rule;
    const vicinal_type type = grid->targets[0].type;
    if (rule->stat == VICINAL_STAT_COUNT && !vc_type_is_float(type) &&
        footprint->cells > vc_type_max(type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "dtype %s cannot hold a count of up to %u",
                       vicinal_type_name(type), footprint->cells);
    }
    rule->cells = footprint->cells;
    rule->needs_count = rule->stat != VICINAL_STAT_SUM || rule->threshold.is_percent ||
                        rule->min_valid > 1 ||
                        (rule->min_valid == 1 && (rule->fill || !footprint->holds_center));
    grid->reach_rows = footprint->reach_rows;
    grid->reach_cols = footprint->reach_cols;
    grid->cpu_cost = (rule->is_habitat ? 1 : 3) * (1 + 0.04 * footprint->pair_count);
    grid->reference_cost =
        100 + 15 * (2.0 * footprint->reach_rows + 1) * (2.0 * footprint->reach_cols + 1);
    grid->paths = &paths;
    grid->plan = plan;
    return vc_grid_run(context, grid);
}

vicinal_status vc_focal_run(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan) {
    if (plan->wrap_x) {
        grid->source.x.border = VICINAL_BORDER_WRAP;
    }
    VC_TRY(
        vc_footprint_build(context, &plan->window, &grid->source, plan->wrap_x, &plan->footprint));
    const vicinal_status status = run_footprint(context, grid, plan);
    vc_footprint_release(context, &plan->footprint);
    return status;
}
