/* The definition of the habitat model and the focal sums: visit every cell of the window. */
#include "sums/plan.h"

bool vc_plan_holds(const vc_grid *grid, int64_t dy, int64_t dx) {
    const vc_focal_plan *plan = grid->plan;
    const int64_t period = grid->source.x.whole;
    return plan->wrap_x ? dx + grid->reach_cols < period &&
                              vc_window_holds_wrapped(&plan->window, dy, dx, period)
                        : vc_window_holds(&plan->window, dy, dx);
}

bool vc_visit_window(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker,
                     vc_cell_visitor *visit, void *state) {
    const vc_source *source = &grid->source;
    for (int64_t dy = -grid->reach_rows; dy <= grid->reach_rows; dy++) {
        if (grid->reach_cols > 500 && vc_worker_cancelled(worker)) {
            return false;
        }
        for (int64_t dx = -grid->reach_cols; dx <= grid->reach_cols; dx++) {
            uint64_t bits = 0;
            if (vc_plan_holds(grid, dy, dx) &&
                vc_source_read(source, source->type, layer, vc_locate(&source->y, y + dy),
                               vc_locate(&source->x, x + dx), &bits)) {
                visit(state, dy, dx, bits);
            }
        }
    }
    return true;
}

typedef struct window_sum {
    const vc_focal_spec *spec;
    vicinal_type type;
    uint32_t count;
    vc_exact sum;
} window_sum;

static void add_cell(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    (void)dy, (void)dx;
    window_sum *s = state;
    vc_exact_add(&s->sum, vc_term_of(s->spec, bits, s->type), 1);
    s->count++;
}

void vc_focal_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                        vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    window_sum s;
    s.spec = spec;
    s.type = grid->source.type;
    s.count = 0;
    vc_exact_clear(&s.sum);
    if (vc_visit_window(grid, layer, y, x, worker, add_cell, &s)) {
        vc_focal_store_exact(spec, &grid->targets[0], layer, y, x,
                             vc_read_center(spec, &grid->source, layer, y, x), s.count, &s.sum);
    }
}
