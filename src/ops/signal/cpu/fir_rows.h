/* The FIR filter on the CPU, with a different line, or a different segment of a line, in each lane.
 *
 * A sample's neighbors are then whole, aligned vectors. Several results that lie one tap's step
 * apart are summed at once, and the samples that they need slide through registers, so each tap
 * costs two loads. Every result still adds its taps in the order of the definition, and so has the
 * same bits. */
#include "ops/signal/cpu/runs.h"
#include "ops/signal/cpu/squares.h"

typedef real reals __attribute__((vector_size(VC_VECTOR)));
enum { AT_ONCE = VC_VECTOR == 64 ? 8 : 4, BLOCK = 2 * AT_ONCE };
enum { ROW_PITCH = VC_RUN_PITCH / VC_VECTOR };

VC_INLINE reals weighted(real weight, reals a, reals b, bool adds, reals sums) {
    const reals values = adds ? a + b : a - b;
    return (reals)vc_fused((vc_vector)(weight - (reals){0}), (vc_vector)values, (vc_vector)sums,
                           sizeof(real));
}

/* Sums of squares whose roots are still to be taken, in place. Square roots are slow: one at a time
 * among the next results' taps they cost nothing, but all at once they would stall the pipeline. */
typedef struct backlog {
    reals *next, *end;
} backlog;

VC_INLINE void take_root(backlog *b, int64_t stride) {
    *b->next = (reals)vc_roots((vc_vector)*b->next, sizeof(real));
    b->next += stride;
}

VC_INLINE void take_roots(backlog *b, int64_t stride) {
    while (b->next != b->end) {
        take_root(b, stride);
    }
}

/* Sums the taps `reach`, reach − step, ... down to the last above 0, for the results at samples 0,
 * step, 2·step, ... Consecutive samples lie `pitch` vectors apart. */
VC_INLINE void sum_taps(const reals *x, int64_t pitch, const real *weights, int64_t reach,
                        int64_t step, bool adds, backlog *roots, reals sums[AT_ONCE]) {
    const int64_t stride = step * pitch;
    int64_t j = reach;
    for (int k = 0; k < AT_ONCE; k++) {
        sums[k] = (reals){0};
    }
    for (; (uint64_t)(j + step - 1) / step % AT_ONCE != 0; j -= step) {
        for (int64_t k = 0; k < AT_ONCE; k++) {
            sums[k] = weighted(weights[j], x[k * stride - j * pitch], x[k * stride + j * pitch],
                               adds, sums[k]);
        }
    }
    /* The samples before and after the results lie in two rings of registers, which are back in
     * their places after AT_ONCE taps. */
    reals before[AT_ONCE];
    reals after[AT_ONCE];
    const reals *left = x - j * pitch;
    const reals *right = x + j * pitch;
    for (int64_t k = 1; k < AT_ONCE; k++) {
        before[k - 1] = left[(k - 1) * stride];
        after[k] = right[k * stride];
    }
    for (const real *weight = weights + j; left < x; weight -= AT_ONCE * step) {
        for (int k = 0; k < AT_ONCE / 4 && roots->next != roots->end; k++) {
            take_root(roots, stride);
        }
#pragma GCC unroll 8
        for (int64_t t = 0; t < AT_ONCE; t++) {
            before[(t + AT_ONCE - 1) % AT_ONCE] = left[(t + AT_ONCE - 1) * stride];
            after[(AT_ONCE - t) % AT_ONCE] = right[-t * stride];
            VC_HOLD_IN_ORDER(before[(t + AT_ONCE - 1) % AT_ONCE]);
            VC_HOLD_IN_ORDER(after[(AT_ONCE - t) % AT_ONCE]);
#pragma GCC unroll 8
            for (int64_t k = 0; k < AT_ONCE; k++) {
                sums[k] = weighted(weight[-t * step], before[(t + k) % AT_ONCE],
                                   after[(AT_ONCE - t + k) % AT_ONCE], adds, sums[k]);
                VC_HOLD_IN_ORDER(sums[k]);
            }
        }
        left += AT_ONCE * stride;
        right -= AT_ONCE * stride;
    }
}

/* Computes envelopes as `magnitudes` does, but from registers. Unless they need scaling, it leaves
 * their roots for later. */
VC_INLINE backlog put_squares(const reals re[AT_ONCE], const reals im[AT_ONCE], reals *out,
                              int64_t stride) {
    typedef real_bits bit_lanes __attribute__((vector_size(VC_VECTOR)));
    bit_lanes signs = {0};
    for (int64_t k = 0; k < AT_ONCE; k++) {
        const vc_vector squares =
            vc_fused((vc_vector)re[k], (vc_vector)re[k], (vc_vector)(im[k] * im[k]), sizeof(real));
        signs |= ((bit_lanes)squares - bits_of(1 / far_value())) |
                 (bits_of(far_value()) - (bit_lanes)squares);
        out[k * stride] = (reals)squares;
    }
    backlog roots = {out, out + AT_ONCE * stride};
    if (__builtin_expect(vc_has_sign((vc_vector)signs, sizeof(real)), 0)) {
        reals parts[2][AT_ONCE];
        take_roots(&roots, stride);
        for (int64_t k = 0; k < AT_ONCE; k++) {
            parts[0][k] = re[k];
            parts[1][k] = im[k];
        }
#pragma GCC unroll 1
        for (int64_t k = 0; k < AT_ONCE; k++) {
            rescale((const real *)&parts[0][k], (const real *)&parts[1][k], 1, LANES,
                    (real *)(out + k * stride));
        }
    }
    return roots;
}

/* What the next stretch will read and write, to be asked for while this one is computed. */
typedef struct lookahead {
    vc_prefetcher input, output;
} lookahead;

/* Writes `count` results, a multiple of BLOCK. A complex result takes two vectors, so those lie
 * twice as far apart. */
VC_INLINE void filter_lanes(const vc_signal_spec *spec, bool has_passband, bool is_complex,
                            const reals *x, int64_t pitch, int64_t count, reals *out,
                            lookahead *shared) {
    const int64_t step = has_passband ? 1 : 2;
    const int64_t reach =
        has_passband || spec->reach % 2 ? spec->reach : vc_max(spec->reach - 1, 0);
    const real *sines = spec->sines;
    const real *cosines = spec->cosines;
    lookahead ahead = *shared;
    backlog roots = {out, out};
    for (int64_t block = 0; block < count; block += BLOCK) {
#pragma GCC unroll 1
        for (int64_t half = 0; half < 2; half++) {
            const int64_t first = block + (has_passband ? half * AT_ONCE : half);
            vc_prefetch_bytes(&ahead.input, (int64_t)AT_ONCE * VC_VECTOR);
            for (int part = 0; part <= is_complex; part++) {
                vc_prefetch_bytes(&ahead.output, (int64_t)AT_ONCE * VC_VECTOR);
            }
            reals re[AT_ONCE];
            reals im[AT_ONCE];
            sum_taps(x + first * pitch, pitch, sines, reach, step, false, &roots, im);
            if (has_passband) {
                sum_taps(x + first * pitch, pitch, cosines, reach, step, true, &roots, re);
            }
            for (int64_t k = 0; k < AT_ONCE; k++) {
                const reals own = x[(first + k * step) * pitch];
                re[k] = has_passband ? weighted(cosines[0], own, (reals){0}, false, re[k]) : own;
            }
            for (int64_t k = 0; is_complex && k < AT_ONCE; k++) {
                out[2 * (first + k * step) * pitch] = re[k];
                out[2 * (first + k * step) * pitch + 1] = im[k];
            }
            if (!is_complex) {
                take_roots(&roots, step * pitch);
                roots = put_squares(re, im, out + first * pitch, step * pitch);
            }
        }
    }
    take_roots(&roots, step * pitch);
    *shared = ahead;
}

VC_INLINE void filter(const signal_tile *w, const reals *x, int64_t pitch, int64_t count,
                      reals *out, lookahead *ahead) {
    count = vc_round_up(count, BLOCK);
    if (w->spec->has_passband) {
        filter_lanes(w->spec, true, w->parts == 2, x, pitch, count, out, ahead);
    } else if (w->parts == 2) {
        filter_lanes(w->spec, false, true, x, pitch, count, out, ahead);
    } else {
        filter_lanes(w->spec, false, false, x, pitch, count, out, ahead);
    }
}

/* The prefetches for the box of samples at (y, x), allowing for the filter's reach. */
static lookahead look_at(const signal_tile *w, int64_t y, int64_t x, int64_t rows, int64_t cols) {
    const int64_t down = w->spec->along_rows ? w->spec->reach : 0;
    return (lookahead){vc_prefetcher_for(w->source, w->layer, y + down, x, rows, cols),
                       output_ahead(w, y, x, rows, cols)};
}

typedef struct segment {
    int64_t line, first, count;
} segment;

static real *lane_buffer(const signal_tile *w, int64_t lane) {
    return (real *)(w->worker->scratch + w->setup->lanes) + lane * w->setup->lane_pitch;
}

static void load_segments(const signal_tile *w, const segment *segments, int64_t span,
                          vc_vector *lanes) {
    const real *runs[LANES];
    for (int k = 0; k < LANES; k++) {
        runs[k] = load_run(w, segments[k].line, segments[k].first - w->spec->reach, span,
                           vc_is_centered(w->spec), lane_buffer(w, k));
    }
    for (int64_t i = 0; i < span; i += LANES) {
        vc_vector v[LANES];
        VC_UNROLL for (int k = 0; k < LANES; k++) { v[k] = vc_load(runs[k] + i); }
        transpose_vectors(v);
        VC_UNROLL for (int k = 0; k < LANES; k++) { lanes[i + k] = v[k]; }
    }
}

VC_INLINE void store_lanes(const vc_vector *lanes, int64_t count, bool streams,
                           real *const runs[LANES]) {
    for (int64_t i = 0; i < count; i += LANES) {
        vc_vector v[LANES];
        VC_UNROLL for (int k = 0; k < LANES; k++) { v[k] = lanes[i + k]; }
        transpose_vectors(v);
        VC_UNROLL for (int k = 0; k < LANES; k++) {
            streams ? vc_stream(runs[k] + i, v[k]) : vc_store(runs[k] + i, v[k]);
        }
    }
}

static void finish_segments(signal_tile *w, const segment *segments, int64_t length, bool streams,
                            const vc_vector *lanes) {
    real *runs[LANES];
    for (int k = 0; k < LANES; k++) {
        const segment *s = &segments[k];
        runs[k] = s->count == length ? place_for_run(w, s->line, s->first, lane_buffer(w, k))
                                     : lane_buffer(w, k);
        streams &= runs[k] != lane_buffer(w, k) && (uintptr_t)runs[k] % VC_VECTOR == 0;
    }
    if (streams) {
        store_lanes(lanes, length * w->parts, true, runs);
    } else {
        store_lanes(lanes, length * w->parts, false, runs);
    }
    for (int k = 0; k < LANES && segments[k].count > 0; k++) {
        finish_run(w, segments[k].line, segments[k].first, segments[k].count, runs[k]);
    }
}

/* Whether to use non-temporal stores: the results outgrow the cache, and their rows start on cache
 * lines. */
static bool streams_results(const signal_tile *w) {
    const vc_target *target = w->target;
    const vc_cells *cells = &target->cells;
    return VC_VECTOR == 64 && !w->spec->skipped &&
           (w->spec->result == VC_ENVELOPE || w->spec->result == VC_ANALYTIC) &&
           vc_outgrows_cache(target) &&
           ((uintptr_t)cells->data | (uint64_t)cells->row_stride) % 64 == 0;
}

/* Filters lines that lie along rows. They are cut into segments, which are transposed into the
 * lanes. */
static void filter_along(signal_tile *w) {
    const vc_lines lines = w->lines;
    const int64_t pieces =
        vc_max(vc_ceil_div(lines.count, w->setup->segment), vc_ceil_div(LANES, lines.lines));
    const int64_t length = vc_round_up(vc_ceil_div(lines.count, pieces), BLOCK);
    const int64_t span = vc_round_up(length + 2 * (int64_t)w->spec->reach, LANES);
    vc_vector *samples = (vc_vector *)(w->worker->scratch + w->setup->samples);
    vc_vector *results = (vc_vector *)(w->worker->scratch + w->setup->results);
    const bool streams = streams_results(w);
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
        load_segments(w, segments, span, samples);
        lookahead ahead = look_at(w, next.line, next.first, next.first == lines.first ? LANES : 1,
                                  LANES * length);
        ahead.output.rows = streams ? 0 : ahead.output.rows;
        filter(w, (const reals *)samples + w->spec->reach, 1, length, (reals *)results, &ahead);
        finish_segments(w, segments, length, streams, results);
        if (w->spec->reach > 256 && vc_worker_cancelled(w->worker)) {
            return;
        }
    }
}

static void finish_row(signal_tile *w, int64_t y, real *values) {
    const int64_t x = w->lines.first_line;
    const int64_t lines = w->lines.lines;
    if (w->parts == 2) {
        real *pairs = lines % LANES ? run_buffer(w, 0) : place_for_run(w, y, x, run_buffer(w, 0));
        for (int64_t at = 0; at < 2 * lines; at += (int64_t)2 * LANES) {
            interleave(values + at, values + at + LANES, LANES, pairs + at);
        }
        values = pairs;
    }
    finish_run(w, y, x, lines, values);
}

/* Filters lines that already lie side by side. Their rows are still copied, since the input's own
 * pitch may put them all into one set of the cache. */
static void filter_across(signal_tile *w) {
    const vc_lines lines = w->lines;
    const int64_t reach = w->spec->reach;
    const int64_t length = vc_max(VC_SEGMENT / 4, vc_round_up(2 * reach, BLOCK));
    const int64_t vectors = vc_ceil_div(lines.lines, LANES);
    reals *samples = (reals *)(w->worker->scratch + w->setup->samples);
    reals *results = (reals *)(w->worker->scratch + w->setup->results);
    for (int64_t done = 0; done < lines.count && !vc_worker_cancelled(w->worker); done += length) {
        const int64_t first = lines.first + done;
        const int64_t count = vc_min(length, lines.count - done);
        if (done) {
            memcpy(samples, samples + length * ROW_PITCH, (size_t)(2 * reach) * VC_RUN_PITCH);
        }
        for (int64_t i = done ? 2 * reach : 0; i < count + 2 * reach; i++) {
            reals *row = samples + i * ROW_PITCH;
            row[vectors - 1] = (reals){0};
            const real *run = load_run(w, first - reach + i, lines.first_line, lines.lines,
                                       vc_is_centered(w->spec), (real *)row);
            if (run != (real *)row) {
                memcpy(row, run, (size_t)lines.lines * sizeof(real));
            }
        }
        lookahead ahead = look_at(w, first + length, lines.first_line, length, lines.lines);
        ahead.output = look_at(w, first, lines.first_line, length, lines.lines).output;
        for (int64_t v = 0; v < vectors; v++) {
            filter(w, samples + reach * ROW_PITCH + v, ROW_PITCH, count, results + v * w->parts,
                   &ahead);
        }
        for (int64_t i = 0; i < count; i++) {
            finish_row(w, first + i, (real *)(results + i * w->parts * ROW_PITCH));
        }
    }
}

static void fir_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                     vc_worker *worker) {
    signal_tile w = begin_tile(grid, setup, tile, worker);
    if (w.spec->along_rows) {
        filter_across(&w);
    } else {
        filter_along(&w);
        vc_end_streaming();
    }
    end_tile(&w);
}
