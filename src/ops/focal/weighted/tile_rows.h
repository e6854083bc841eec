/* The weighted sums of a tile, in the order of arithmetic.h. The including file defines the types
 * `real` and `real_bits`, and the names FMA and WEIGH_TILE.
 *
 * Three rows of results, four vectors wide, are summed in registers at once, so that each load
 * serves three products. Where the three do not all use a cell, the table has zeros. Those would
 * turn an infinity into NaN, so rows with huge values take a variant that passes over them. */
#ifndef VC_OPS_FOCAL_WEIGHTED_TILE_ROWS_H
#define VC_OPS_FOCAL_WEIGHTED_TILE_ROWS_H
#include "ops/focal/weighted/results.h"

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
                VC_KEEP_IN_REGISTER(sums[j][v]);
            }
        }
    }
}

/* Adds the taps from `first` to `end`. A vector of a whole cache line is slow to load across two,
 * so that level makes every other tap by moving lanes in registers. */
VC_INLINE void add_along_line(const real *line, const real *factors, int64_t first, int64_t end,
                              reals sums[2 * VECTORS]) {
#if VC_VECTOR == VC_CACHE_LINE
    while (end - first >= 2) {
        __m512i cells[2 * VECTORS + 1];
        VC_UNROLL for (int64_t v = 0; v <= 2 * VECTORS; v++) {
            cells[v] = (__m512i)vc_load(line + first + v * LANES);
        }
        for (const int64_t last = vc_min(first + LANES, end - 1); first < last; first += 2) {
            VC_UNROLL for (int64_t v = 0; v < 2 * VECTORS; v++) {
                sums[v] = weigh(factors[first + 1], (reals)vc_load(line + first + 1 + v * LANES),
                                weigh(factors[first], (reals)cells[v], sums[v]));
            }
            VC_UNROLL for (int v = 0; v <= 2 * VECTORS; v++) {
                cells[v] =
                    _mm512_alignr_epi32(cells[v + (v < 2 * VECTORS)], cells[v], sizeof(real) / 2);
                VC_HOLD_IN_ORDER(cells[v]);
            }
        }
    }
#endif
    for (; first < end; first++) {
        VC_UNROLL for (int64_t v = 0; v < 2 * VECTORS; v++) {
            sums[v] = weigh(factors[first], (reals)vc_load(line + first + v * LANES), sums[v]);
        }
    }
}

static void sum_along_line(const weighted_tile *work, const real *factors, real *out) {
    const vc_columns used = *vc_weights_columns(work->weights);
    const real *line = work->line;
    for (int64_t x = 0, cols = work->tile.cols; x < cols; x += 2 * RIBBON) {
        reals sums[2 * VECTORS] = {{0}};
        add_along_line(line + x, factors, used.first, used.end, sums);
        VC_UNROLL for (int v = 0; v < 2 * VECTORS; v++) { ((reals *)(out + x))[v] = sums[v]; }
    }
}

/* Adds input rows to the totals of a group of results, whose first is row y. The rows lie one after
 * another. */
VC_INLINE void add_rows(const weighted_tile *w, int sweep, const real *cells, int64_t first,
                        int64_t end, int64_t y, reals totals[GROUP][VECTORS], bool is_separable,
                        bool skips_zeros) {
    const int64_t pitch = w->layout->ring_pitch;
    const int64_t apart = w->weights->pitch;
    if (is_separable) {
        add_taps(totals, cells, pitch,
                 (const real *)vc_weights_down(w->weights, sweep) + (first - y), 1, end - first,
                 skips_zeros);
    }
    for (int64_t t = first - y; !is_separable && t < end - y; t++, cells += pitch) {
        const vc_columns *used = vc_weights_columns(w->weights) + t;
        const int64_t left = vc_min(used[0].first, vc_min(used[-1].first, used[-2].first));
        reals sums[GROUP][VECTORS] = {{{0}}};
        add_taps(sums, cells + left, 1,
                 (const real *)vc_weights_across(w->weights, sweep) + t * apart + left, apart,
                 vc_max(used[0].end, vc_max(used[-1].end, used[-2].end)) - left, skips_zeros);
        VC_UNROLL for (int k = 0; k < GROUP * VECTORS; k++) {
            totals[k / VECTORS][k % VECTORS] += sums[k / VECTORS][k % VECTORS];
        }
    }
}

/* Adds the input rows from `top` to `bottom`, which are in the ring, to the batch's totals. */
VC_INLINE void spread_ring(weighted_tile *work, int sweep, int64_t top, int64_t bottom,
                           bool is_separable, bool skips_zeros) {
    weighted_tile w = *work;
    const vc_weighted_layout *layout = w.layout;
    const int64_t taps = w.weights->rows;
    const int64_t pitch = layout->pitch;
    const real *ring = (const real *)(w.worker->scratch + layout->rings[sweep]);
    const int64_t turn = top - top % layout->slots + layout->slots; /* the next row in slot 0 */
    const int64_t lines = vc_ceil_div(w.ahead.bytes * GROUP * RIBBON, w.tile.cols * VC_CACHE_LINE);
    for (int64_t x = 0; x < w.tile.cols; x += RIBBON) {
        for (int64_t y = w.first + vc_max(top - w.first + 1 - taps, 0) / GROUP * GROUP;
             y < vc_min(bottom, w.end); y += GROUP) {
            real *out =
                (real *)(w.worker->scratch + layout->totals[sweep]) + (y - w.first) * pitch + x;
            const int64_t end = vc_min(bottom, y + taps + GROUP - 1);
            reals totals[GROUP][VECTORS];
            VC_UNROLL for (int k = 0; k < GROUP * VECTORS; k++) {
                const reals *kept = (reals *)(out + k / VECTORS * pitch) + k % VECTORS;
                totals[k / VECTORS][k % VECTORS] = y < top ? *kept : (reals){0};
            }
            vc_prefetch(&w.ahead, lines);
            for (int64_t first = vc_max(top, y); first < end; first = first < turn ? turn : end) {
                const int64_t slot = first - turn + (first < turn ? layout->slots : 0);
                add_rows(&w, sweep, ring + slot * layout->ring_pitch + x, first,
                         first < turn ? vc_min(end, turn) : end, y, totals, is_separable,
                         skips_zeros);
            }
            VC_UNROLL for (int k = 0; k < GROUP * VECTORS; k++) {
                ((reals *)(out + k / VECTORS * pitch))[k % VECTORS] =
                    totals[k / VECTORS][k % VECTORS];
            }
        }
        if (!is_separable && w.weights->cols > 30 && vc_worker_cancelled(w.worker)) {
            return;
        }
    }
    work->ahead = w.ahead;
}

/* The same for a tile of one row, as windows on a globe have, whose weights are dense. */
static void spread_to_row(const weighted_tile *work, int sweep, int64_t top, int64_t bottom) {
    const vc_weighted_layout *layout = work->layout;
    const real *ring = (const real *)(work->worker->scratch + layout->rings[sweep]);
    reals *totals = (reals *)(work->worker->scratch + layout->totals[sweep]);
    for (int64_t t = top; t < bottom; t++) {
        const vc_columns used = vc_weights_columns(work->weights)[t];
        const real *line = ring + t % layout->slots * layout->ring_pitch;
        const real *factors =
            (const real *)vc_weights_across(work->weights, sweep) + t * work->weights->pitch;
        for (int64_t x = 0; x < work->tile.cols; x += 2 * RIBBON) {
            reals sums[2 * VECTORS] = {{0}};
            reals *out = totals + x / LANES;
            add_along_line(line + x, factors, used.first, used.end, sums);
            VC_UNROLL for (int v = 0; v < 2 * VECTORS; v++) {
                out[v] = t ? out[v] + sums[v] : sums[v];
            }
        }
    }
}

static void load_slot(weighted_tile *work, int sweep, int64_t i) {
    const vc_weights *weights = work->weights;
    const vc_weighted_layout *layout = work->layout;
    const int64_t width = work->tile.cols + weights->cols - 1;
    real *slot = (real *)(work->worker->scratch + layout->rings[sweep]) +
                 i % layout->slots * layout->ring_pitch;
    real *line = weights->is_separable ? work->line : slot;
    const int met =
        load_line(work, work->tile.row - weights->rows / 2 + i, work->tile.col - weights->cols / 2,
                  width, sweep <= VC_SWEEP_SCALED, line);
    work->last_holed = met & MET_HOLE ? vc_max(work->last_holed, i) : work->last_holed;
    work->last_huge = met & MET_HUGE ? vc_max(work->last_huge, i) : work->last_huge;
    for (int64_t k = 0; sweep == VC_SWEEP_SCALED && k < width; k++) {
        line[k] *= SCALE;
    }
    if (weights->is_separable) {
        sum_along_line(work, vc_weights_across(weights, sweep), slot);
    } else {
        /* Whatever lay beyond the row could be a slow, subnormal number. */
        memset(line + width, 0, (size_t)(-work->tile.cols & (2 * RIBBON - 1)) * sizeof(real));
    }
}

/* False when the call was cancelled. */
static bool run_sweep(weighted_tile *work, int sweep) {
    const vc_weights *weights = work->weights;
    const int64_t end = work->end + weights->rows - 1;
    for (int64_t top = work->first, bottom = 0; top < end; top = bottom) {
        bottom = vc_min(top + work->layout->slots, end);
        for (int64_t i = vc_max(top, work->loaded[sweep]); i < bottom; i++) {
            if ((i % 64 == 0 || weights->cols > 100) && vc_worker_cancelled(work->worker)) {
                return false;
            }
            load_slot(work, sweep, i);
        }
        work->loaded[sweep] = bottom;
        if (sweep == VC_SWEEP_VALUES) {
            work->ahead = vc_prefetcher_for(
                work->source, work->tile.layer, work->tile.row - weights->rows / 2 + bottom,
                work->tile.col - weights->cols / 2, work->layout->batch,
                work->tile.cols + weights->cols + 64 / vc_type_size(work->source->type));
        }
#define SPREAD(is_separable, skips) spread_ring(work, sweep, top, bottom, is_separable, skips)
        if (work->last_huge >= top) {
            SPREAD(weights->is_separable, true);
        } else if (work->tile.rows == 1 && !weights->is_separable) {
            spread_to_row(work, sweep, top, bottom);
        } else {
            weights->is_separable ? SPREAD(true, false) : SPREAD(false, false);
        }
    }
    return weights->rows <= 100 || !vc_worker_cancelled(work->worker);
}

void WEIGH_TILE(const vc_grid *grid, const void *setup, const vc_box *tile, vc_worker *worker) {
    const vc_weighted_layout *layout = setup;
    weighted_tile work = {.spec = &((const vc_focal_plan *)grid->plan)->spec,
                          .source = &grid->source,
                          .layout = layout,
                          .weights = &layout->weights,
                          .worker = worker,
                          .tile = *tile,
                          .raw = worker->scratch + layout->raw,
                          .codes = (uint8_t *)worker->scratch + layout->codes,
                          .line = (real *)(worker->scratch + layout->line),
                          .last_holed = -1,
                          .last_huge = -1};
    memset(work.line, 0, layout->results - layout->line);
    for (; work.first < tile->rows; work.first = work.end) {
        real *totals[VC_SWEEPS] = {NULL};
        work.end = vc_min(work.first + layout->batch, tile->rows);
        for (int sweep = 0; sweep < VC_SWEEPS; sweep++) {
            const bool is_needed = sweep == VC_SWEEP_SCALED
                                       ? !layout->weights.is_modest || work.last_huge >= work.first
                                       : work.last_holed >= work.first;
            if (sweep == VC_SWEEP_VALUES || (is_needed && layout->weights.sweeps[sweep])) {
                totals[sweep] = (real *)(worker->scratch + layout->totals[sweep]);
                if (!run_sweep(&work, sweep)) {
                    return;
                }
            }
        }
        write_batch(&work, grid, totals);
    }
}

#endif
