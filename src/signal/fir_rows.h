/* The FIR filter, with a different line, or a different segment of a line, in each lane.
 *
 * A sample's neighbors are then whole, aligned vectors. A few results a tap's step apart are summed
 * at once, and the samples that they need slide through registers: two loads for each tap. */
#include "signal/runs.h"

typedef real reals __attribute__((vector_size(VC_VECTOR)));
enum { LANES = VC_VECTOR / sizeof(real), AT_ONCE = VC_VECTOR == 64 ? 8 : 4, BLOCK = 2 * AT_ONCE };

VC_INLINE reals weighted(real weight, reals values, reals sums) {
    return (reals)vc_fused((vc_vector)(weight - (reals){0}), (vc_vector)values, (vc_vector)sums,
                           sizeof(real));
}

/* Over the taps `reach`, reach − step, ... above 0, for the samples x[0], x[step], ... */
VC_INLINE void sum_taps(const reals *x, const real *weights, int64_t reach, int64_t step, bool adds,
                        reals sums[AT_ONCE]) {
    reals before[AT_ONCE];
    reals after[AT_ONCE];
    for (int64_t k = 0; k < AT_ONCE; k++) {
        sums[k] = (reals){0};
        before[k] = x[k * step - reach];
        after[k] = x[k * step + reach];
    }
#pragma GCC unroll 8
    for (int64_t j = reach; j > 0; j -= step) {
        for (int k = 0; k < AT_ONCE; k++) {
            sums[k] =
                weighted(weights[j], adds ? before[k] + after[k] : before[k] - after[k], sums[k]);
        }
        for (int k = 0; k + 1 < AT_ONCE; k++) {
            before[k] = before[k + 1];
            after[AT_ONCE - 1 - k] = after[AT_ONCE - 2 - k];
        }
        before[AT_ONCE - 1] = x[AT_ONCE * step - j];
        after[0] = x[j - step];
    }
}

/* What the next stretch will read and write, to be asked for while this one is computed. */
typedef struct lookahead {
    vc_prefetcher input, output;
} lookahead;

/* Writes `count` values from x[0] on; a complex one is two vectors. `count` is a multiple of BLOCK.
 */
VC_INLINE void filter_lanes(const vc_signal_rule *rule, bool has_band, bool is_complex,
                            const reals *x, int64_t count, reals *out, lookahead *shared) {
    const int64_t step = has_band ? 1 : 2;
    const int64_t reach = has_band || rule->reach % 2 ? rule->reach : vc_max(rule->reach - 1, 0);
    const real *sines = rule->sines;
    const real *cosines = rule->cosines;
    lookahead ahead = *shared;
    for (int64_t block = 0; block < count; block += BLOCK) {
        reals re[BLOCK];
        reals im[BLOCK];
        vc_prefetch(&ahead.input, BLOCK * VC_VECTOR / 64);
        vc_prefetch(&ahead.output, (1 + is_complex) * BLOCK * VC_VECTOR / 64);
        for (int64_t half = 0; half < 2; half++) {
            const int64_t first = has_band ? half * AT_ONCE : half;
            reals sums[AT_ONCE];
            sum_taps(x + block + first, sines, reach, step, false, sums);
            for (int64_t k = 0; k < AT_ONCE; k++) {
                im[first + k * step] = sums[k];
            }
            if (has_band) {
                sum_taps(x + block + first, cosines, reach, step, true, sums);
                for (int64_t k = 0; k < AT_ONCE; k++) {
                    re[first + k] = weighted(cosines[0], x[block + first + k], sums[k]);
                }
            }
        }
        const reals *real_parts = has_band ? re : x + block;
        for (int64_t k = 0; is_complex && k < BLOCK; k++) {
            out[2 * (block + k)] = real_parts[k];
            out[2 * (block + k) + 1] = im[k];
        }
        if (!is_complex) {
            magnitudes((const real *)real_parts, (const real *)im, 1, (int64_t)BLOCK * LANES,
                       (real *)(out + block));
        }
    }
    *shared = ahead;
}

static void filter(const tile_work *w, const reals *x, int64_t count, reals *out,
                   lookahead *ahead) {
    count = vc_round_up(count, BLOCK);
    if (w->rule->has_band) {
        filter_lanes(w->rule, true, w->parts == 2, x, count, out, ahead);
    } else {
        filter_lanes(w->rule, false, w->parts == 2, x, count, out, ahead);
    }
}

/* For the box of samples at (y, x), with the filter's reach. */
static lookahead look_at(const tile_work *w, int64_t y, int64_t x, int64_t rows, int64_t cols) {
    const vc_target *target = w->target;
    const vc_box *box = &target->box;
    const int64_t down = w->rule->along_rows ? w->rule->reach : 0;
    lookahead ahead = {vc_prefetcher_for(w->source, w->layer, y + down, x, rows, cols), {0}};
    const int size = vc_type_size(target->type);
    if (w->rule->result != VC_PEAK && w->rule->decimation == 1 &&
        target->cells.col_stride == size && y < box->row + box->rows && x < box->col + box->cols) {
        ahead.output = (vc_prefetcher){
            vc_target_at(target, w->layer, y, x), vc_min(rows, box->row + box->rows - y),
            target->cells.row_stride, vc_min(cols, box->col + box->cols - x) * size, 0};
    }
    return ahead;
}

typedef struct segment {
    int64_t line, first, count;
} segment;

static void load_segments(const tile_work *w, const segment *segments, int64_t span, real *lanes) {
    const real *runs[SQUARE];
    for (int k = 0; k < SQUARE; k++) {
        runs[k] = load_run(w, segments[k].line, segments[k].first - w->rule->reach, span,
                           vc_is_centered(w->rule), run_buffer(w, k));
    }
    runs_to_lanes(runs, span, LANES, lanes);
}

static void finish_segments(tile_work *w, const segment *segments, int64_t length,
                            const real *lanes) {
    real *runs[SQUARE];
    for (int k = 0; k < SQUARE; k++) {
        const segment *s = &segments[k];
        runs[k] = s->count == length ? place_for_run(w, s->line, s->first, run_buffer(w, k))
                                     : run_buffer(w, k);
    }
    lanes_to_runs(lanes, LANES, length * w->parts, runs);
    for (int k = 0; k < SQUARE && segments[k].count > 0; k++) {
        finish_run(w, segments[k].line, segments[k].first, segments[k].count, runs[k]);
    }
}

/* Lines lie along rows. They are cut into segments, and those are transposed into the lanes. */
static void filter_along(tile_work *w) {
    const vc_lines lines = w->lines;
    const int64_t pieces =
        vc_max(vc_ceil_div(lines.count, w->setup->segment), vc_ceil_div(LANES, lines.lines));
    const int64_t length = vc_round_up(vc_ceil_div(lines.count, pieces), BLOCK);
    const int64_t span = vc_round_up(length + 2 * (int64_t)w->rule->reach, SQUARE);
    real *samples = (real *)(w->worker->scratch + w->setup->samples);
    real *results = (real *)(w->worker->scratch + w->setup->results);
    const int64_t end = lines.first + lines.count;
    segment next = {lines.first_line, lines.first, 0};
    while (next.line < lines.first_line + lines.lines) {
        segment segments[LANES];
        for (int k = 0; k < LANES; k++) {
            const bool exists = next.line < lines.first_line + lines.lines;
            segments[k] = exists ? next : segments[0];
            segments[k].count = exists ? vc_min(length, end - next.first) : 0;
            next.first = next.first + length < end ? next.first + length : lines.first;
            next.line += next.first == lines.first;
        }
        for (int k = 0; k < LANES; k += SQUARE) {
            load_segments(w, segments + k, span, samples + k);
        }
        lookahead ahead = look_at(w, next.line, next.first, next.first == lines.first ? LANES : 1,
                                  LANES * length);
        filter(w, (const reals *)samples + w->rule->reach, length, (reals *)results, &ahead);
        for (int k = 0; k < LANES && segments[k].count > 0; k += SQUARE) {
            finish_segments(w, segments + k, length, results + k);
        }
        if (w->rule->reach > 256 && vc_worker_cancelled(w->worker)) {
            return;
        }
    }
}

static void finish_row(tile_work *w, int64_t y, const reals *results, int64_t pitch) {
    const int64_t x = w->lines.first_line;
    const int64_t lines = w->lines.lines;
    real *values = lines % LANES ? run_buffer(w, 0) : place_for_run(w, y, x, run_buffer(w, 0));
    for (int64_t at = 0; at < lines; at += LANES, results += pitch) {
        if (w->parts == 1) {
            vc_store(values + at, (vc_vector)*results);
        } else {
            interleave((const real *)results, (const real *)(results + 1), LANES, values + 2 * at);
        }
    }
    finish_run(w, y, x, lines, values);
}

/* Lines lie side by side already. Each vector's worth has its samples together, for the cache. */
static void filter_across(tile_work *w) {
    const vc_lines lines = w->lines;
    const int64_t reach = w->rule->reach;
    const int64_t length = vc_max(VC_SEGMENT / 4, vc_round_up(2 * reach, BLOCK));
    const int64_t groups = vc_ceil_div(lines.lines, LANES);
    const int64_t pitch = (length + 2 * reach) | 1;
    const int64_t result_pitch = length * w->parts + 1;
    reals *samples = (reals *)(w->worker->scratch + w->setup->samples);
    reals *results = (reals *)(w->worker->scratch + w->setup->results);
    for (int64_t done = 0; done < lines.count && !vc_worker_cancelled(w->worker); done += length) {
        const int64_t first = lines.first + done;
        const int64_t count = vc_min(length, lines.count - done);
        for (int64_t i = done ? 2 * reach : 0; i < count + 2 * reach; i++) {
            const real *run = load_run(w, first - reach + i, lines.first_line, lines.lines,
                                       vc_is_centered(w->rule), run_buffer(w, 0));
            for (int64_t g = 0; g < lines.lines / LANES; g++) {
                samples[g * pitch + i] = (reals)vc_load(run + g * LANES);
            }
            if (lines.lines % LANES) {
                samples[(groups - 1) * pitch + i] = (reals){0};
                memcpy(&samples[(groups - 1) * pitch + i], run + (groups - 1) * LANES,
                       (size_t)(lines.lines % LANES) * sizeof(real));
            }
        }
        lookahead ahead = look_at(w, first + length, lines.first_line, length, lines.lines);
        ahead.output = look_at(w, first, lines.first_line, length, lines.lines).output;
        for (int64_t g = 0; g < groups; g++) {
            filter(w, samples + g * pitch + reach, count, results + g * result_pitch, &ahead);
            memmove(samples + g * pitch, samples + g * pitch + length,
                    (size_t)(2 * reach) * sizeof(reals));
        }
        for (int64_t i = 0; i < count; i++) {
            finish_row(w, first + i, results + i * w->parts, result_pitch);
        }
    }
}

static void fir_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                     vc_worker *worker) {
    tile_work w = begin_tile(grid, setup, tile, worker);
    if (w.rule->along_rows) {
        filter_across(&w);
    } else {
        filter_along(&w);
    }
    end_tile(&w);
}
