/* Turns a batch's totals into results, for tile_rows.h. */
#ifndef VC_OPS_FOCAL_WEIGHTED_RESULTS_H
#define VC_OPS_FOCAL_WEIGHTED_RESULTS_H
#include "ops/focal/weighted/lines.h"
#include "sums/cpu/result_rows.h"
#include "sums/rounding.h"

VC_INLINE real quotient_of(real total, real divisor, real inverse) {
    return VC_QUOTIENT(FMA, total, divisor, inverse);
}

/* Whether that is quick, and cannot overflow where no total is huge. */
VC_INLINE bool suits_correction(real divisor) { return VC_VECTOR > 16 && divisor >= (real)0.5; }

/* False if a total is so small that the results may be wrong. */
static bool divide_quickly(const real *totals, int64_t count, real divisor, real *restrict out) {
    const real inverse = 1 / divisor;
    real_bits least = -1;
    for (int64_t k = 0; k < count; k++) {
        const real_bits size = (real_bits)(2 * vc_read_bits(totals + k, sizeof(real)) - 1);
        least = size < least ? size : least;
        out[k] = quotient_of(totals[k], divisor, inverse) + 0;
    }
    const real limit = (real)VC_LEAST_DIVIDEND(sizeof(real) == 4);
    return least >= 2 * vc_read_bits(&limit, sizeof limit);
}

/* The bits of the nearest whole number that the type holds are the lowest of these. */
VC_INLINE real_bits rounded(real value, real least, real most) {
    const real raised = value > least ? value : least;
    const real whole = (raised < most ? raised : most) + (real)VC_WHOLE(sizeof(real) == 4);
    return (real_bits)vc_read_bits(&whole, sizeof whole);
}

/* A row of means whose weights vary. */
typedef struct holed_row {
    const real *restrict weights, *restrict centers;
} holed_row;

/* Divides and rounds at once. Tiny results are 0 either way. Doubles whose weights vary are divided
 * by way of a float's reciprocal, and it gives false if one lies too near a tie for that. */
VC_INLINE bool round_quotients(const weighted_tile *work, const real *restrict totals,
                               holed_row row, vicinal_type type, int size, char *restrict out) {
    const real divisor = (real)work->weights->divisor;
    const real inverse = 1 / divisor;
    const real most = (real)vc_type_max(type);
    const real least = (real)vc_type_min(type);
    const real_bits missing = (real_bits)work->spec->missing_bits;
    const int64_t count = work->tile.cols;
    real_bits lacks = 0;
    real_bits doubts = 0;
    for (int64_t k = 0; !row.weights && k < count; k++) {
        vc_write_bits(out + k * size, size,
                      rounded(quotient_of(totals[k], divisor, inverse), least, most));
    }
    for (int64_t k = 0; row.weights && k < count; k++) {
        const real weights = row.weights[k];
        const real mean = sizeof(real) == 4 ? totals[k] / weights
                                            : quotient_of(totals[k], weights, 1 / (float)weights);
        const real_bits is_missing = -(real_bits)(weights * row.centers[k] == 0);
        const real rest = mean - (mean + (real)VC_WHOLE(false) - (real)VC_WHOLE(false));
        doubts |= rest * rest < (real)0.249999 || sizeof(real) == 4 ? 0 : ~is_missing;
        lacks |= is_missing;
        vc_write_bits(out + k * size, size,
                      (missing & is_missing) | (rounded(mean, least, most) & ~is_missing));
    }
    vc_raise(work->spec->lacks_value, lacks);
    return !doubts;
}

/* 1 for each valid cell of a row of results, and else 0. A short window's ring may have that still.
 */
static const real *centers_of(weighted_tile *work, int64_t i, real *const totals[VC_SWEEPS]) {
    const vc_weighted_layout *layout = work->layout;
    const vc_weights *weights = work->weights;
    const int64_t row = i + weights->rows / 2;
    if (!weights->is_separable && totals[VC_SWEEP_WEIGHTS] &&
        row >= work->loaded[VC_SWEEP_WEIGHTS] - layout->slots) {
        return (const real *)(work->worker->scratch + layout->rings[VC_SWEEP_WEIGHTS]) +
               row % layout->slots * layout->ring_pitch + weights->cols / 2;
    }
    load_line(work, work->tile.row + i, work->tile.col, work->tile.cols, false, work->line);
    return work->line;
}

/* Makes a row of results, with NaN where vc_result_bits would put it. `totals` has NULL for a sweep
 * that was not made. */
static void finish_row(weighted_tile *work, int64_t i, real *const totals[VC_SWEEPS],
                       real *restrict out) {
    const vc_focal_spec spec = *work->spec;
    const vc_box tile = work->tile;
    const int64_t start = (i - work->first) * work->layout->pitch;
    const real *restrict values = totals[VC_SWEEP_VALUES] + start;
    const real divisor = spec.cells >= spec.min_valid ? (real)work->weights->divisor : 0;
    const real *restrict centers =
        work->last_holed >= work->first && !spec.fill ? centers_of(work, i, totals) : NULL;
    if (totals[VC_SWEEP_WEIGHTS]) {
        real *restrict weights = totals[VC_SWEEP_WEIGHTS] + start;
        for (int64_t k = 0; centers && k < tile.cols; k++) {
            weights[k] = centers[k] != 0 ? weights[k] : 0;
            out[k] = VC_WEIGHTED_RESULT(values[k], weights[k]);
        }
        for (int64_t k = 0; !centers && k < tile.cols; k++) {
            out[k] = VC_WEIGHTED_RESULT(values[k], weights[k]);
        }
    } else if (divisor == 1) {
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = VC_WEIGHTED_RESULT(values[k], 1);
        }
    } else if (totals[VC_SWEEP_SCALED] || !suits_correction(divisor) ||
               !divide_quickly(values, tile.cols, divisor, out)) {
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = VC_WEIGHTED_RESULT(values[k], divisor);
        }
    }
    for (int64_t k = 0; totals[VC_SWEEP_SCALED] && k < tile.cols; k++) {
        if (!isfinite(values[k])) {
            const real sum =
                totals[VC_SWEEP_WEIGHTS] ? totals[VC_SWEEP_WEIGHTS][start + k] : divisor;
            out[k] = VC_WEIGHTED_RESULT(totals[VC_SWEEP_SCALED][start + k], sum) / SCALE;
        }
    }
    if (totals[VC_SWEEP_COUNTS]) {
        const real *restrict counts = totals[VC_SWEEP_COUNTS] + start;
        const real least = spec.min_valid > spec.cells ? INFINITY : (real)spec.min_valid;
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = counts[k] >= least ? out[k] : NAN;
        }
    }
    for (int64_t k = 0; centers && !totals[VC_SWEEP_WEIGHTS] && k < tile.cols; k++) {
        out[k] = centers[k] != 0 ? out[k] : NAN;
    }
    for (int64_t k = 0; work->source->y.border == VICINAL_BORDER_SKIP && k < tile.cols; k++) {
        out[k] = vc_is_skipped(&spec, tile.row + i, tile.col + k) ? NAN : out[k];
    }
}

static void write_batch(weighted_tile *work, const vc_grid *grid, real *const totals[VC_SWEEPS]) {
    const vc_target *target = grid->targets;
    const vc_box *tile = &work->tile;
    real *results = (real *)(work->worker->scratch + work->layout->results);
    const bool rounds = work->spec->rounds;
    const vicinal_type type = rounds ? vc_unrounded_type(grid) : target->type;
    const bool narrows = vc_type_size(type) < (int)sizeof(real);
    const int size = vc_type_size(target->type);
    const bool has_holes = work->last_holed >= work->first;
    const bool rounds_at_once =
        rounds && size <= 2 && vc_type_size(type) == sizeof(real) &&
        suits_correction((real)work->weights->divisor) && !totals[VC_SWEEP_SCALED] &&
        !totals[VC_SWEEP_COUNTS] && !work->spec->collides &&
        (!has_holes || (totals[VC_SWEEP_WEIGHTS] && !work->spec->fill)) &&
        work->spec->cells >= work->spec->min_valid && work->source->y.border != VICINAL_BORDER_SKIP;
    for (int64_t i = work->first; i < work->end; i++) {
        const int64_t start = (i - work->first) * work->layout->pitch;
        if (rounds_at_once) {
            char *direct = vc_result_row(target, tile, i, results);
            const real *values = totals[VC_SWEEP_VALUES] + start;
            const holed_row row = {has_holes ? totals[VC_SWEEP_WEIGHTS] + start : NULL,
                                   has_holes ? centers_of(work, i, totals) : NULL};
            if (size == 1 ? round_quotients(work, values, row, target->type, 1, direct)
                          : round_quotients(work, values, row, target->type, 2, direct)) {
                vc_commit_results(target, tile, i, direct);
                continue;
            }
        }
        void *out =
            vc_result_row(target, tile, i, narrows || rounds ? (void *)work->raw : (void *)results);
        void *floats = !rounds ? out : narrows ? work->line : results;
        finish_row(work, i, totals, narrows ? results : floats);
        for (int64_t k = 0, cols = tile->cols; narrows && k < cols; k++) {
            ((float *)floats)[k] = (float)results[k];
        }
        if (rounds) {
            VC_THIS_LEVEL(vc_round_row)(work->spec, floats, type, tile->cols, target->type, out);
        }
        vc_commit_results(target, tile, i, out);
    }
}

#endif
