/* Runs a plan with a geodesic window. Each strip of rows that share a window is run as a region
 * with an ordinary, flat window. Large Gaussians go to the power sums instead. */
#include "sums/areas/arithmetic.h"
#include "sums/powers/bands.h"

vc_window_extent vc_extent_on_globe(const vc_focal_plan *plan, const vc_globe_row *globe) {
    return (vc_window_extent){globe->above, globe->below, globe->aside,
                              plan->min_valid.is_percent ? vc_globe_cells(globe) : 0};
}

static vicinal_status run_rows(vicinal_context *context, vc_grid grid, vc_focal_plan plan,
                               vc_globe_row *globe, int64_t rows, double checked_share) {
    vc_target *target = &grid.targets[0];
    if (target->box.layers > 0 && target->box.cols > 0) {
        target->cells.data = vc_target_at(target, target->box.layer, globe->row, target->box.col);
    }
    target->box.row = globe->row;
    target->box.rows = rows;
    VC_TRY(vc_globe_draw(context, globe));
    plan.window = globe->window;
    return vc_focal_run_flat(context, &grid, &plan, vc_extent_on_globe(&plan, globe),
                             checked_share);
}

static vicinal_status run_strips(vicinal_context *context, const vc_grid *grid,
                                 const vc_focal_plan *plan, vc_globe_row *globe, bool verifies) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t end = box->row + box->rows;
    const vc_part all = context->part;
    if (box->layers == 0 || box->rows == 0 || box->cols == 0) {
        vc_globe_find(globe, box->row);
        return verifies ? VICINAL_OK : run_rows(context, *grid, *plan, globe, 0, 0);
    }
    if (vc_powers_suit(plan, globe)) {
        return vc_run_power_bands(context, grid, plan, globe, verifies);
    }
    for (int64_t row = box->row, next = row; row < end; row = next) {
        vc_globe_find(globe, row);
        do {
            next++;
        } while (next < end && vc_globe_is_same(globe, next));
        const double share = (double)(next - row) / (double)box->rows;
        const vc_part first = vc_subpart(all, row - box->row, box->rows);
        context->part = (vc_part){first.start, all.share * share};
        VC_TRY(vc_poll(context, 0));
        VC_TRY(run_rows(context, *grid, *plan, globe, next - row, verifies ? share : 0));
    }
    return VICINAL_OK;
}

/* A window with weights has the areas drawn into those, and one of a single row needs none. */
static vicinal_status take_areas(vicinal_context *context, const vc_box *box, vc_focal_plan *plan,
                                 vc_globe_row *globe, float **areas) {
    const vc_window *window = &plan->window;
    const int64_t count = box->rows + 2 * window->reach_rows + 1;
    globe->weighs_areas = plan->weighs_areas && window->is_weighted;
    if (!plan->weighs_areas || window->is_weighted || window->reach_rows == 0) {
        return VICINAL_OK;
    }
    if (!(*areas = vc_allocate(context, (size_t)count * sizeof **areas))) {
        return VICINAL_ERROR_MEMORY;
    }
    plan->first_listed = box->row - window->reach_rows;
    for (int64_t i = 0; i < count; i++) {
        (*areas)[i] = vc_globe_area(&window->shape, plan->first_listed + i);
    }
    plan->areas = *areas;
    plan->family = &vc_areas_family;
    return VICINAL_OK;
}

/* All strips are computed before any is verified, so that the reported progress never goes back. */
vicinal_status vc_focal_run_globe(vicinal_context *context, const vc_grid *grid,
                                  const vc_focal_plan *plan) {
    const bool verify = context->verify;
    const vc_part all = context->part;
    vc_focal_plan own = *plan;
    vc_globe_row globe;
    float *areas = NULL;
    vicinal_status status =
        vc_globe_open(context, &plan->window, &grid->source, plan->wrap_x, &globe);
    if (status == VICINAL_OK) {
        status = take_areas(context, &grid->targets[0].box, &own, &globe, &areas);
    }
    context->verify = false;
    if (status == VICINAL_OK) {
        status = run_strips(context, grid, &own, &globe, false);
    }
    context->verify = verify;
    if (status == VICINAL_OK && verify) {
        context->part = (vc_part){all.start + all.share, 0};
        status = run_strips(context, grid, &own, &globe, true);
    }
    vc_release(context, areas);
    vc_globe_close(context, &globe);
    return status;
}
