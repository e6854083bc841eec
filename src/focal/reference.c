/* The definition of the habitat model and the focal statistics: visit every cell of the window. */
#include "focal/plan.h"

void vc_focal_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                        vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_source *source = &grid->source;
    const int64_t left = -grid->reach_cols;
    const int64_t width = 2 * grid->reach_cols + 1;
    /* Around a cylinder, each column comes once. */
    const int64_t columns = plan->wrap_x ? vc_min(width, source->x.whole) : width;

    vc_exact sum;
    vc_exact_clear(&sum);
    uint32_t count = 0;
    for (int64_t dy = -grid->reach_rows; dy <= grid->reach_rows; dy++) {
        if (columns > 1000 && vc_worker_cancelled(worker)) {
            return;
        }
        for (int64_t dx = left; dx < left + columns; dx++) {
            const bool held = plan->wrap_x
                                  ? vc_window_holds_wrapped(&plan->window, dy, dx, source->x.whole)
                                  : vc_window_holds(&plan->window, dy, dx);
            vc_term term;
            if (held && vc_focal_term(&plan->rule, source, layer, y + dy, x + dx, &term)) {
                vc_exact_add(&sum, term, 1);
                count++;
            }
        }
    }
    vc_focal_store_exact(&plan->rule, &grid->targets[0], layer, y, x,
                         vc_read_center(&plan->rule, source, layer, y, x), count, &sum);
}
