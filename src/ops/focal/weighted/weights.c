/* Builds the tables of a window's weights, and decides which sweeps a call can need. */
#include "ops/focal/weighted/weights.h"

/* Room for `count` items, with `spare` more on both sides. Gives where the first one starts. */
static size_t take_padded(size_t *used, int64_t count, int64_t spare, int64_t size) {
    return vc_take_room(used, (count + 2 * spare) * size) + (size_t)(spare * size);
}

VC_INLINE void put(const vc_weights *weights, const size_t tables[2], int64_t index,
                   double weight) {
    const vicinal_type type = weights->is_single ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    const int size = vc_type_size(type);
    for (int i = 0; i <= weights->sweeps[VC_SWEEP_COUNTS]; i++) {
        vc_write_bits(weights->memory + tables[i] + index * size, size,
                      vc_value_bits(i ? weight != 0 : weight, type));
    }
}

/* Gives the row's sum, and adds its weights' magnitudes to `size`. */
static double fill_row(const vc_grid *grid, const vc_weights *weights, int32_t row,
                       vc_columns *used, double *size) {
    const vc_window *window = &((const vc_focal_plan *)grid->plan)->window;
    const int64_t dy = row - grid->reach_rows;
    /* An array's own weights serve as they are, unless they are 0 or lie on a fold. */
    const double *own = window->shape.shape == VICINAL_WINDOW_WEIGHTS
                            ? window->shape.weights +
                                  (dy + window->reach_rows) * window->shape.cols +
                                  window->reach_cols
                            : NULL;
    const bool may_fold = grid->source.x.whole <= 2 * window->reach_cols;
    const vc_weights tables = *weights;
    vc_columns found = *used;
    double sum = 0;
    double magnitudes = *size;
    for (int32_t col = 0; col < tables.cols; col++) {
        const int64_t dx = col - grid->reach_cols;
        const double weight = own && (!may_fold || (col > 0 && own[dx] != 0))
                                  ? own[dx]
                                  : vc_weight_across(grid, dy, dx);
        if (weight != 0) {
            put(&tables, tables.across, (int64_t)row * tables.pitch + col, weight);
            sum = tables.is_single ? (float)sum + (float)weight : sum + weight;
            magnitudes += fabs(weight);
            found = (vc_columns){(int32_t)vc_min(found.first, col), col + 1};
        }
    }
    *used = found;
    *size = magnitudes;
    return sum;
}

vicinal_status vc_weights_build(vicinal_context *context, const vc_grid *grid,
                                vc_weights *weights) {
    const vc_focal_plan *plan = grid->plan;
    const bool is_mean = plan->spec.stat != VICINAL_STAT_SUM;
    /* The mean of no cells is NaN without counting them. */
    const bool counts = is_mean ? plan->spec.min_valid > 1 : plan->spec.needs_count;
    *weights = (vc_weights){.rows = (int32_t)(2 * grid->reach_rows + 1),
                            .cols = (int32_t)(2 * grid->reach_cols + 1),
                            .pitch = (int32_t)vc_round_up(2 * grid->reach_cols + 1, 8),
                            .is_single = vc_weighs_in_singles(grid),
                            .is_separable = plan->window.is_separable,
                            .sweeps = {true, true, is_mean, counts}};
    const int64_t size = weights->is_single ? 4 : 8;
    const int32_t rows = weights->is_separable ? 1 : weights->rows;
    for (int i = 0; i <= counts; i++) {
        weights->across[i] =
            take_padded(&weights->bytes, rows, VC_SPARE_ROWS, weights->pitch * size);
        weights->down[i] = take_padded(&weights->bytes, weights->rows, 8, size);
    }
    weights->columns = take_padded(&weights->bytes, rows, VC_SPARE_ROWS, sizeof(vc_columns));
    VC_TRY(vc_window_afford(context, weights->bytes));
    weights->memory = vc_allocate(context, weights->bytes);
    if (!weights->memory) {
        return VICINAL_ERROR_MEMORY;
    }
    memset(weights->memory, 0, weights->bytes);
    vc_columns *columns = (vc_columns *)(weights->memory + weights->columns);
    for (int32_t row = -VC_SPARE_ROWS; row < rows + VC_SPARE_ROWS; row++) {
        columns[row] = (vc_columns){weights->cols, 0};
    }
    double sum = 0;
    double total = 0;
    double magnitudes = 0;
    for (int32_t row = 0; row < weights->rows; row++) {
        const double down = vc_weight_down(grid, row - grid->reach_rows);
        sum = row < rows ? fill_row(grid, weights, row, columns + row, &magnitudes) : sum;
        put(weights, weights->down, row, down);
        total = vc_weigh(down, sum, total, weights->is_single);
        if (row < rows && weights->cols > 500) {
            VC_TRY(vc_poll(context, 0));
        }
    }
    weights->is_modest =
        magnitudes * (weights->is_separable ? weights->rows : 1) <= VC_MODEST_WEIGHTS;
    /* Integer cells are too small to overflow a sum under modest weights. */
    weights->sweeps[VC_SWEEP_SCALED] =
        !weights->is_modest || (vc_type_is_float(grid->source.type) && !plan->spec.has_classes);
    weights->divisor = is_mean ? total : 1;
    return VICINAL_OK;
}
