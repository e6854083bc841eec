/* The weighted sums of a tile, in the order of arithmetic.h. The including file defines the type
 * `real` and the name WEIGH_TILE.
 *
 * Three rows of results, four vectors wide, are summed in registers at once, so that each load
 * serves three products. Where the three do not all use a cell, the table has zeros. Those would
 * turn an infinity into NaN, so rows with huge values take a variant that passes over them. */
#include "base/rows.h"
#include "base/simd.h"
#include "ops/focal/weighted/cpu.h"
#include "sums/cpu/cpu.h"
#include "sums/cpu/result_rows.h"
#include "sums/rounding.h"

typedef real reals __attribute__((vector_size(VC_VECTOR)));

enum {
    LANES = VC_VECTOR / sizeof(real),
    GROUP = VC_SPARE_ROWS + 1,
    VECTORS = 4,
    RIBBON = VECTORS * LANES
};

/* No sum of smaller values can overflow under VC_MODEST_WEIGHTS. */
#define HUGE_VALUE ((real)(sizeof(real) == 4 ? 0x1p100 : 0x1p990))
#define SCALE ((real)VC_OVERFLOW_SCALE(sizeof(real) == 4))

typedef struct weighted_tile {
    const vc_focal_spec *spec;
    const vc_source *source;
    const vc_weights *weights;
    vc_worker *worker;
    vc_box tile;
    int64_t pitch;
    char *raw;
    uint8_t *codes;
    real *line, *strip;
    bool has_holes, may_overflow; /* by all the values loaded so far */
    bool has_huge;                /* among those that are not yet added to the totals */
} weighted_tile;

/* Gives flags: 1 if it met an invalid cell, and 2 if it met a huge value. */
VC_INLINE int convert(const char *restrict cells, int64_t count, vicinal_type type,
                      const vc_source *source, bool wants_values, real *restrict line) {
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    const int size = vc_type_size(type);
    int found = 0;
    if (sizeof(real) == 4 && !vc_type_fits_float(type)) {
        return 0;
    }
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const real value = vc_type_fits_float(type) ? (real)vc_bits_float_value(bits, type)
                                                    : (real)vc_bits_value(bits, type);
        const bool valid = !vc_bits_are_nodata(bits, size, mask, nodata) &
                           !(vc_type_is_float(type) && isnan(value));
        const real kept = valid ? (wants_values ? value : 1) : 0;
        line[i] = kept;
        found |= !valid;
        found |= vc_type_is_float(type) && (kept > HUGE_VALUE) | (kept < -HUGE_VALUE) ? 2 : 0;
    }
    return found;
}

static void load_classes(weighted_tile *work, int64_t y, int64_t x, int64_t count,
                         bool wants_values) {
    vc_tile_work coding = {.spec = work->spec,
                           .source = work->source,
                           .tile = work->tile,
                           .raw = work->raw,
                           .codes = work->codes};
    VC_THIS_LEVEL(vc_load_codes)(&coding, y, x, count);
    const uint8_t *restrict codes = work->codes;
    real *restrict line = work->line;
    const uint8_t least = wants_values;
    for (int64_t i = 0; i < count; i++) {
        line[i] = (real)((codes[i] >= least) & (codes[i] != VICINAL_HABITAT_NODATA));
    }
    work->has_holes |= memchr(codes, VICINAL_HABITAT_NODATA, (size_t)count) != NULL;
}

/* Loads a row into the work's line: 0 for an invalid cell, and for a valid one its value, or 1
 * without `wants_values`. */
static void load_line(weighted_tile *work, int64_t y, int64_t x, int64_t count, bool wants_values) {
    if (work->spec->has_classes) {
        load_classes(work, y, x, count, wants_values);
        return;
    }
    const vc_source *source = work->source;
    const vc_row row = vc_source_row(source, work->tile.layer, y, x, count, work->raw);
    const int64_t inside = row.end - row.begin;
    real *restrict line = work->line;
    int found = inside < count && !row.outside_is_zero;
    for (int64_t i = 0; inside < count && i < count; i++) {
        line[i] = (real)(row.outside_is_zero && !wants_values);
    }
    line += row.begin;
#define CONVERT(type) found |= convert(row.cells, inside, type, source, WANTS_VALUES, line)
    if (wants_values) {
        enum { WANTS_VALUES = true };
        VC_WITH_TYPE(source->type, CONVERT)
    } else {
        enum { WANTS_VALUES = false };
        VC_WITH_TYPE(source->type, CONVERT)
    }
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        line[i] = row.mask[i] ? 0 : line[i];
        found |= row.mask[i] != 0;
    }
    work->has_holes |= (found & 1) != 0;
    work->has_huge |= (found & 2) != 0;
    work->may_overflow |= work->has_huge;
}

VC_INLINE reals weigh(real weight, reals cells, reals sums) {
    return (reals)vc_fused((vc_vector)(weight - (reals){0}), (vc_vector)cells, (vc_vector)sums,
                           sizeof(real));
}

/* Tap t takes the cells at t·step, and for row j of the results the weight at t − j·apart. */
VC_INLINE void add_taps(reals sums[GROUP][VECTORS], const real *cells, int64_t step,
                        const real *weights, int64_t apart, int64_t count, bool skips_zeros) {
    for (int64_t t = 0; t < count; t++, cells += step) {
        VC_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
            reals read = (reals)vc_load(cells + v * LANES);
            VC_HOLD_IN_ORDER(read);
            VC_UNROLL for (int j = 0; j < GROUP; j++) {
                const real weight = weights[t - j * apart];
                sums[j][v] =
                    skips_zeros && weight == 0 ? sums[j][v] : weigh(weight, read, sums[j][v]);
            }
        }
    }
}

/* Adds the line, which is input row i, to the totals under a window that is not separable. */
VC_INLINE void spread_line(const weighted_tile *work, int64_t i, const real *table, real *totals,
                           bool skips_zeros) {
    const weighted_tile w = *work;
    const int64_t apart = w.weights->pitch;
    const int64_t end = vc_min(i + 1, w.tile.rows);
    for (int64_t y = vc_max(i + 1 - w.weights->rows, 0); y < end; y += GROUP) {
        const vc_columns *used = vc_weights_columns(w.weights) + (i - y);
        const int64_t first = vc_min(used[0].first, vc_min(used[-1].first, used[-2].first));
        const int64_t count = vc_max(used[0].end, vc_max(used[-1].end, used[-2].end)) - first;
        for (int64_t x = 0; count > 0 && x < w.tile.cols; x += RIBBON) {
            reals sums[GROUP][VECTORS] = {{{0}}};
            add_taps(sums, w.line + x + first, 1, table + (i - y) * apart + first, apart, count,
                     skips_zeros);
            VC_UNROLL for (int j = 0; j < GROUP; j++) {
                reals *out = (reals *)(totals + (y + j) * w.pitch + x);
                VC_UNROLL for (int v = 0; v < VECTORS; v++) { out[v] += sums[j][v]; }
            }
        }
    }
}

static void sum_along_line(const weighted_tile *work, const real *factors, real *out) {
    const weighted_tile w = *work;
    const vc_columns used = *vc_weights_columns(w.weights);
    for (int64_t x = 0; x < w.tile.cols; x += 2 * RIBBON) {
        reals sums[2 * VECTORS] = {{0}};
        for (int64_t t = used.first; t < used.end; t++) {
            VC_UNROLL for (int64_t v = 0; v < 2 * VECTORS; v++) {
                sums[v] = weigh(factors[t], (reals)vc_load(w.line + x + t + v * LANES), sums[v]);
            }
        }
        VC_UNROLL for (int v = 0; v < 2 * VECTORS; v++) { ((reals *)(out + x))[v] = sums[v]; }
    }
}

/* Adds the strip, which holds the sums along input rows `top` to `bottom`, to the totals. */
VC_INLINE void spread_strip(const weighted_tile *work, int64_t top, int64_t bottom,
                            const real *factors, real *totals, bool skips_zeros) {
    const weighted_tile w = *work;
    const int64_t taps = w.weights->rows;
    const int64_t end = vc_min(bottom, w.tile.rows);
    for (int64_t x = 0; x < w.tile.cols; x += RIBBON) {
        for (int64_t y = vc_max(top + 1 - taps, 0) / GROUP * GROUP; y < end; y += GROUP) {
            const int64_t first = vc_max(top, y);
            real *out = totals + y * w.pitch + x;
            reals sums[GROUP][VECTORS];
            VC_UNROLL for (int k = 0; k < GROUP * VECTORS; k++) {
                const reals *kept = (reals *)(out + k / VECTORS * w.pitch) + k % VECTORS;
                sums[k / VECTORS][k % VECTORS] = y < top ? *kept : (reals){0};
            }
            add_taps(sums, w.strip + (first - top) * w.pitch + x, w.pitch, factors + (first - y), 1,
                     vc_min(bottom, y + taps + GROUP - 1) - first, skips_zeros);
            VC_UNROLL for (int k = 0; k < GROUP * VECTORS; k++) {
                ((reals *)(out + k / VECTORS * w.pitch))[k % VECTORS] =
                    sums[k / VECTORS][k % VECTORS];
            }
        }
    }
}

static void scale_line(real *line, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        line[i] *= SCALE;
    }
}

/* False when the call was cancelled. */
static bool run_sweep(weighted_tile *work, int sweep, real *totals) {
    const vc_weights *weights = work->weights;
    const vc_box *tile = &work->tile;
    const real *across = vc_weights_across(weights, sweep);
    const real *down = vc_weights_down(weights, sweep);
    const int64_t height = tile->rows + weights->rows - 1;
    const int64_t width = tile->cols + weights->cols - 1;
    const int64_t y = tile->row - weights->rows / 2;
    const int64_t x = tile->col - weights->cols / 2;
    if (!weights->is_separable) {
        memset(totals, 0, (size_t)((tile->rows + VC_SPARE_ROWS) * work->pitch) * sizeof(real));
    }
    work->has_huge = false;
    for (int64_t i = 0; i < height; i++) {
        const int64_t in_strip = i % VC_STRIP_ROWS;
        if ((in_strip == 0 || weights->cols > 30) && vc_worker_cancelled(work->worker)) {
            return false;
        }
        load_line(work, y + i, x, width, sweep <= VC_SWEEP_SCALED);
        if (sweep == VC_SWEEP_SCALED) {
            scale_line(work->line, width);
        }
        vc_prefetcher ahead = vc_prefetcher_for(work->source, tile->layer, y + i + 1, x, 1, width);
        vc_prefetch(&ahead, width);
        if (!weights->is_separable) {
            if (work->has_huge) {
                spread_line(work, i, across, totals, true);
            } else {
                spread_line(work, i, across, totals, false);
            }
            work->has_huge = false;
            continue;
        }
        sum_along_line(work, across, work->strip + in_strip * work->pitch);
        if (in_strip == VC_STRIP_ROWS - 1 || i == height - 1) {
            if (work->has_huge) {
                spread_strip(work, i - in_strip, i + 1, down, totals, true);
            } else {
                spread_strip(work, i - in_strip, i + 1, down, totals, false);
            }
            work->has_huge = false;
        }
    }
    return true;
}

/* Makes a row of results, with NaN where vc_result_bits would put it. `totals` has NULL for a sweep
 * that was not made. */
static void finish_row(weighted_tile *work, int64_t i, real *const totals[VC_SWEEPS],
                       real *restrict out) {
    const vc_focal_spec spec = *work->spec;
    const vc_box tile = work->tile;
    const int64_t start = i * work->pitch;
    const real *restrict values = totals[VC_SWEEP_VALUES] + start;
    const real divisor = spec.cells >= spec.min_valid ? (real)work->weights->divisor : 0;
    if (totals[VC_SWEEP_WEIGHTS]) {
        const real *restrict weights = totals[VC_SWEEP_WEIGHTS] + start;
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = VC_WEIGHTED_RESULT(values[k], weights[k]);
        }
    } else if (divisor == 1) {
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = VC_WEIGHTED_RESULT(values[k], 1);
        }
    } else {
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
    if (work->has_holes && !spec.fill) {
        load_line(work, tile.row + i, tile.col, tile.cols, false);
        const real *restrict centers = work->line;
        for (int64_t k = 0; k < tile.cols; k++) {
            out[k] = centers[k] != 0 ? out[k] : NAN;
        }
    }
    for (int64_t k = 0; work->source->y.border == VICINAL_BORDER_SKIP && k < tile.cols; k++) {
        out[k] = vc_is_skipped(&spec, tile.row + i, tile.col + k) ? NAN : out[k];
    }
}

void WEIGH_TILE(const vc_grid *grid, const void *setup, const vc_box *tile, vc_worker *worker) {
    const vc_weighted_layout *layout = setup;
    const vc_target *target = grid->targets;
    weighted_tile work = {.spec = &((const vc_focal_plan *)grid->plan)->spec,
                          .source = &grid->source,
                          .weights = &layout->weights,
                          .worker = worker,
                          .tile = *tile,
                          .pitch = layout->pitch,
                          .raw = worker->scratch + layout->raw,
                          .codes = (uint8_t *)worker->scratch + layout->codes,
                          .line = (real *)(worker->scratch + layout->line),
                          .strip = (real *)(worker->scratch + layout->strip),
                          .may_overflow = !layout->weights.is_modest};
    real *results = (real *)(worker->scratch + layout->results);
    real *totals[VC_SWEEPS] = {NULL};
    memset(work.line, 0, layout->results - layout->line);
    for (int sweep = 0; sweep < VC_SWEEPS; sweep++) {
        const bool is_needed = sweep == VC_SWEEP_SCALED ? work.may_overflow : work.has_holes;
        if (sweep == VC_SWEEP_VALUES || (is_needed && layout->weights.sweeps[sweep])) {
            totals[sweep] = (real *)(worker->scratch + layout->totals[sweep]);
            if (!run_sweep(&work, sweep, totals[sweep])) {
                return;
            }
        }
    }
    const bool rounds = work.spec->rounds;
    const vicinal_type type = rounds ? vc_unrounded_type(grid) : target->type;
    const bool narrows = vc_type_size(type) < (int)sizeof(real);
    for (int64_t i = 0; i < tile->rows; i++) {
        void *out =
            vc_result_row(target, tile, i, narrows || rounds ? (void *)work.raw : (void *)results);
        void *floats = !rounds ? out : narrows ? work.line : results;
        finish_row(&work, i, totals, narrows ? results : floats);
        for (int64_t k = 0, cols = tile->cols; narrows && k < cols; k++) {
            ((float *)floats)[k] = (float)results[k];
        }
        if (rounds) {
            VC_THIS_LEVEL(vc_round_row)(work.spec, floats, type, tile->cols, target->type, out);
        }
        vc_commit_results(target, tile, i, out);
    }
}
