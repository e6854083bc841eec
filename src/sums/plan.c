/* Completes a plan with its footprint and limits, and runs the paths of its family. */
#include "sums/plan.h"

#include "engine/cuda/gpu.h"
#include "sums/rounding.h"

#ifdef VC_HAVE_CUDA
/* A kernel cannot write the host's flag, of which a spec has at most one. So each piece gets one on
 * the device, which is read back afterwards. */
static vicinal_status run_flagged(vc_gpu *gpu, const vc_grid *grid) {
    vc_focal_plan plan = *(const vc_focal_plan *)grid->plan;
    const vc_grid_paths *paths = plan.paths ? plan.paths : &plan.family->paths;
    vc_grid piece = *grid;
    uint32_t **flag = plan.spec.collides ? &plan.spec.collides : &plan.spec.lacks_value;
    uint32_t *on_host = *flag;
    uint32_t found = 0;
    piece.plan = &plan;
    VC_TRY(vc_gpu_outer_word(gpu, (void **)flag));
    VC_TRY((plan.window.is_volume ? plan.volume_paths : paths)->cuda(gpu, &piece));
    VC_TRY(vc_gpu_read(gpu, &found, *flag, sizeof found));
    *on_host |= found;
    return VICINAL_OK;
}
#endif

static vicinal_status check_counts(vicinal_context *context, const vc_focal_spec *spec,
                                   uint32_t cells) {
    if (spec->missing_bits > 0 && spec->missing_bits <= cells) {
        return VC_FAIL(
            context, VICINAL_ERROR_TYPE,
            "a count of up to %u could equal the result's NoData, %u: pass a wider dtype", cells,
            (unsigned)spec->missing_bits);
    }
    return VICINAL_OK;
}

static bool skips_any(const vc_focal_spec *spec, const vc_box *box) {
    return box->layers > 0 && box->rows > 0 && box->cols > 0 &&
           (vc_is_skipped(spec, box->row, box->col) ||
            vc_is_skipped(spec, box->row + box->rows - 1, box->col + box->cols - 1));
}

/* Asking a GPU for a flag makes the host wait, so that is spared where every cell has a result. */
static bool may_lack_results(const vc_source *source, const vc_focal_plan *plan) {
    return source->mask.data || source->nodata_mask || vc_type_is_float(source->type) ||
           plan->spec.min_valid > 1 || !plan->footprint.holds_center ||
           plan->window.has_negative_weights || plan->spec.stat == VICINAL_STAT_EDGE_DENSITY;
}

static vicinal_status run_or_verify(vicinal_context *context, vc_grid *grid, double checked_share) {
    if (context->device == VC_DEVICE_REFERENCE || context->verify || checked_share > 0) {
        VC_TRY(vc_window_afford(context, 2 * grid->reference_scratch)); /* sorting takes as much */
    }
    if (checked_share > 0) {
        /* so that only that share of the samples is verified */
        grid->reference_cost /= checked_share;
        return vc_grid_on_host(context, grid, true, vc_grid_verify);
    }
    return vc_grid_run(context, grid);
}

vicinal_status vc_focal_run_paths(vicinal_context *context, vc_grid grid, vc_focal_plan *plan,
                                  vc_grid_paths paths, double checked_share) {
    const vc_footprint *footprint = &plan->footprint;
    vc_focal_spec *spec = &plan->spec;
    const bool counts = spec->stat == VICINAL_STAT_COUNT || spec->stat == VICINAL_STAT_VARIETY;
    if (counts && !spec->rounds && !vc_type_is_float(grid.targets[0].type)) {
        VC_TRY(check_counts(context, spec, footprint->cells));
    }
    spec->cells = footprint->cells;
    spec->needs_count = spec->stat != VICINAL_STAT_SUM || spec->threshold.is_percent ||
                        spec->min_valid > 1 ||
                        (spec->min_valid == 1 && (spec->fill || !footprint->holds_center));
    if (spec->lacks_value && *spec->lacks_value && !plan->zero_fills) {
        return VICINAL_OK; /* the entry point refuses the call, so the work would be in vain */
    }
    uint32_t *lacks_value = spec->lacks_value;
    spec->lacks_value = may_lack_results(&grid.source, plan) ? lacks_value : NULL;
    paths.cuda = spec->lacks_value || spec->collides ? VC_IF_CUDA(run_flagged) : paths.cuda;
    grid.paths = &paths;
    grid.plan = plan;
    const vicinal_status status = run_or_verify(context, &grid, checked_share);
    spec->lacks_value = lacks_value;
    return status;
}

vicinal_status vc_focal_run_footprint(vicinal_context *context, vc_grid grid, vc_focal_plan *plan,
                                      double checked_share) {
    const vc_focal_family *family = plan->family;
    const vc_footprint *footprint = &plan->footprint;
    plan->spec.cells = footprint->cells;
    grid.reach_rows = footprint->reach_rows;
    grid.reach_cols = footprint->reach_cols;
    grid.plan = plan;
    grid.cpu_cost = family->cpu_cost(&grid);
    grid.reference_cost = 100 + (family->needs_cells ? 100 : 15) *
                                    (2.0 * footprint->reach_rows + 1) *
                                    (2.0 * footprint->reach_cols + 1);
    grid.reference_scratch = family->needs_cells ? footprint->cells * sizeof(uint64_t) : 0;
    return vc_focal_run_paths(context, grid, plan, plan->paths ? *plan->paths : family->paths,
                              checked_share);
}

void vc_fit_spec(const vc_source *source, const vc_box *box, vc_focal_plan *plan,
                 vc_window_extent extent) {
    vc_focal_spec *spec = &plan->spec;
    const vicinal_amount least = plan->min_valid;
    const double cells =
        least.is_percent ? ceil(least.value * (double)extent.cells / 100) : least.value;
    /* A window with no valid cell has a sum and a count, but no other statistic. */
    const bool may_be_empty = spec->stat == VICINAL_STAT_SUM || spec->stat == VICINAL_STAT_COUNT;
    spec->min_valid = (uint32_t)fmin(fmax(cells, !may_be_empty), UINT32_MAX);

    const bool skips = source->y.border == VICINAL_BORDER_SKIP;
    spec->top = skips ? extent.above : 0;
    spec->bottom = source->y.whole - (skips ? extent.below : 0);
    spec->left = skips && !plan->wrap_x ? extent.aside : 0;
    spec->right = source->x.whole - spec->left;
    vc_raise(spec->lacks_value, skips_any(spec, box));
}

vicinal_status vc_focal_run_fitted(vicinal_context *context, const vc_grid *grid,
                                   vc_focal_plan *plan, double checked_share) {
    return plan->cval.kind ? vc_focal_run_padded(context, grid, plan, checked_share)
                           : vc_focal_run_footprint(context, *grid, plan, checked_share);
}

vicinal_status vc_focal_run_flat(vicinal_context *context, const vc_grid *grid, vc_focal_plan *plan,
                                 vc_window_extent extent, double checked_share) {
    vc_fit_spec(&grid->source, &grid->targets->box, plan, extent);
    VC_TRY(
        vc_footprint_build(context, &plan->window, &grid->source, plan->wrap_x, &plan->footprint));
    const vicinal_status status = vc_focal_run_fitted(context, grid, plan, checked_share);
    vc_footprint_release(context, &plan->footprint);
    return status;
}

vicinal_status vc_focal_run(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan) {
    const vc_window *window = &plan->window;
    if (plan->wrap_x) {
        grid->source.x.border = VICINAL_BORDER_WRAP;
    }
    if (window->is_volume) {
        return vc_focal_run_volume(context, grid, plan);
    }
    if (window->is_geodesic) {
        return vc_focal_run_globe(context, grid, plan);
    }
    const int64_t period = plan->wrap_x ? grid->source.x.whole : 0;
    const vc_window_extent extent = {window->reach_rows, window->reach_rows, window->reach_cols,
                                     plan->min_valid.is_percent ? vc_window_cells(window, period)
                                                                : 0};
    return vc_focal_run_flat(context, grid, plan, extent, 0);
}
