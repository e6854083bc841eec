/* Runs a plan with a geodesic window. Each strip of rows that share a window is run as a region
 * with an ordinary, flat window. */
#include "sums/plan.h"
#include "window/globe.h"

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
    const vc_window_extent extent = {globe->above, globe->below, globe->aside,
                                     plan.min_valid.is_percent ? vc_globe_cells(globe) : 0};
    return vc_focal_run_flat(context, &grid, &plan, extent, checked_share);
}

static vicinal_status run_strips(vicinal_context *context, const vc_grid *grid,
                                 const vc_focal_plan *plan, vc_globe_row *globe, bool verifies) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t end = box->row + box->rows;
    if (box->layers == 0 || box->rows == 0 || box->cols == 0) {
        vc_globe_find(globe, box->row);
        return verifies ? VICINAL_OK : run_rows(context, *grid, *plan, globe, 0, 0);
    }
    for (int64_t row = box->row, next = row; row < end; row = next) {
        vc_globe_find(globe, row);
        do {
            next++;
        } while (next < end && vc_globe_is_same(globe, next));
        const double share = (double)(next - row) / (double)box->rows;
        context->part = verifies ? (vc_part){1, 0}
                                 : (vc_part){(double)(row - box->row) / (double)box->rows, share};
        VC_TRY(vc_poll(context, 0));
        VC_TRY(run_rows(context, *grid, *plan, globe, next - row, verifies ? share : 0));
    }
    return VICINAL_OK;
}

/* All strips are computed before any is verified, so that the reported progress never goes back. */
vicinal_status vc_focal_run_globe(vicinal_context *context, const vc_grid *grid,
                                  const vc_focal_plan *plan) {
    const bool verify = context->verify;
    vc_globe_row globe;
    vicinal_status status =
        vc_globe_open(context, &plan->window, &grid->source, plan->wrap_x, &globe);
    context->verify = false;
    if (status == VICINAL_OK) {
        status = run_strips(context, grid, plan, &globe, false);
    }
    context->verify = verify;
    if (status == VICINAL_OK && verify) {
        status = run_strips(context, grid, plan, &globe, true);
    }
    vc_globe_close(context, &globe);
    return status;
}
