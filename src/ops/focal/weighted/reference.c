/* The definition of the weighted sum and mean. */
#include "ops/focal/weighted/arithmetic.h"

static bool suits_single(double weight) {
    return weight == 0 || (fabs(weight) > 0x1p-60 && fabs(weight) < 0x1p60);
}

/* The answer depends only on the whole window, so that it is the same for every region of a grid. A
 * float32 must be able to count the window's cells. */
bool vc_weighs_in_singles(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_window *window = &plan->window;
    const int64_t area = (2 * window->reach_rows + 1) * (2 * window->reach_cols + 1);
    bool suits =
        (plan->spec.rounds ? vc_unrounded_type(grid) : grid->targets[0].type) == VICINAL_FLOAT32 &&
        (plan->spec.has_classes || vc_type_fits_float(grid->source.type)) && area <= 1 << 24;
    if (window->is_separable) {
        return suits && suits_single(vc_window_weight(window, window->reach_rows, 0)) &&
               suits_single(vc_window_weight(window, 0, window->reach_cols));
    }
    for (int64_t i = 0; window->shape.shape == VICINAL_WINDOW_WEIGHTS && suits && i < area; i++) {
        suits = suits_single(window->shape.weights[i]);
    }
    return suits;
}

double vc_weight_across(const vc_grid *grid, int64_t dy, int64_t dx) {
    const vc_focal_plan *plan = grid->plan;
    const vc_window *window = &plan->window;
    const int64_t period = grid->source.x.whole;
    const bool folds = plan->wrap_x && period <= 2 * window->reach_cols;
    if (folds && -2 * dx >= period) {
        return 0; /* the same column as dx + period */
    }
    if (window->is_separable) {
        return vc_window_factor(window, false, dx);
    }
    double weight = vc_window_weight(window, dy, dx);
    for (int64_t turns = period; folds && weight == 0 && turns <= 2 * window->reach_cols;
         turns += period) {
        const int64_t step = dx > 0 ? -turns : turns;
        weight = vc_window_weight(window, dy, dx + step);
        weight = weight != 0 ? weight : vc_window_weight(window, dy, dx - step);
    }
    return weight;
}

double vc_weight_down(const vc_grid *grid, int64_t dy) {
    const vc_window *window = &((const vc_focal_plan *)grid->plan)->window;
    return window->is_separable ? vc_window_factor(window, true, dy) : 1;
}

typedef struct weighed {
    double total, weights;
    uint32_t count;
} weighed;

/* Sums the window's values, each times `scale`. False if the call was cancelled. */
static bool weigh_window(const vc_grid *grid, const vc_box *cell, double scale, vc_worker *worker,
                         weighed *sums) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_source *source = &grid->source;
    const bool is_single = vc_weighs_in_singles(grid);
    *sums = (weighed){0};
    for (int64_t dy = -grid->reach_rows; dy <= grid->reach_rows; dy++) {
        if (grid->reach_cols > 200 && vc_worker_cancelled(worker)) {
            return false;
        }
        double row_total = 0;
        double row_weights = 0;
        for (int64_t dx = -grid->reach_cols; dx <= grid->reach_cols; dx++) {
            uint64_t bits = 0;
            const bool valid = vc_source_read(source, source->type, cell->layer,
                                              vc_locate(&source->y, cell->row + dy),
                                              vc_locate(&source->x, cell->col + dx), &bits);
            const double weight = valid ? vc_weight_across(grid, dy, dx) : 0;
            if (weight != 0) {
                const double value = spec->has_classes ? vc_in_classes(spec, bits)
                                                       : vc_bits_value(bits, source->type);
                row_total = vc_weigh(weight, value * scale, row_total, is_single);
                row_weights = vc_weigh(weight, 1, row_weights, is_single);
                sums->count++;
            }
        }
        sums->total = vc_weigh(vc_weight_down(grid, dy), row_total, sums->total, is_single);
        sums->weights = vc_weigh(vc_weight_down(grid, dy), row_weights, sums->weights, is_single);
    }
    return true;
}

void vc_weighted_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                           vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_box cell = {layer, y, x, 1, 1, 1};
    const bool is_single = vc_weighs_in_singles(grid);
    weighed sums;
    if (!weigh_window(grid, &cell, 1, worker, &sums)) {
        return;
    }
    const double scale = isfinite(sums.total) ? 1 : VC_OVERFLOW_SCALE(is_single);
    if (scale != 1 && !weigh_window(grid, &cell, scale, worker, &sums)) {
        return;
    }
    const double weights = spec->stat == VICINAL_STAT_SUM ? 1 : sums.weights;
    const double result = is_single ? VC_WEIGHTED_RESULT((float)sums.total, (float)weights)
                                    : VC_WEIGHTED_RESULT(sums.total, weights);
    const vc_target *target = grid->targets;
    vc_term center;
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_result_bits(spec, y, x,
                                 vc_focal_term(spec, &grid->source, layer, y, x, &center),
                                 sums.count, vc_value_bits(result / scale, target->type)));
}
