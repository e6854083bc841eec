/* What the CPU's kernels share, in the type `real`, which the including file defines.
 *
 * A run is a stretch of a row of the grid, counted in the input's cells. It goes along one line, or
 * across lines at one sample. Its values are envelopes, or the pairs of complex results. */
#ifndef VC_OPS_SIGNAL_CPU_RUNS_H
#define VC_OPS_SIGNAL_CPU_RUNS_H

#include "base/simd.h"
#include "ops/signal/cpu/cpu.h"

#include "ops/signal/real.h"

typedef struct signal_tile {
    const vc_signal_setup *setup;
    const vc_signal_spec *spec;
    const vc_source *source;
    const vc_target *target;
    vc_worker *worker;
    int64_t layer;
    vc_lines lines;
    int parts; /* 2 if the results are complex, and else 1 */
    real peak;
} signal_tile;

VC_INLINE signal_tile begin_tile(const vc_grid *grid, const vc_signal_setup *setup,
                                 const vc_box *tile, vc_worker *worker) {
    const vc_signal_spec *spec = &setup->spec;
    return (signal_tile){
        setup,  spec,        &grid->source,           grid->targets,
        worker, tile->layer, vc_lines_of(spec, tile), 1 + vc_has_complex_results(spec),
        0};
}

VC_INLINE void end_tile(const signal_tile *w) {
    if (w->spec->result == VC_PEAK) {
        vc_raise_peak(w->setup->peak, w->peak);
    }
}

/* One of five buffers for a run: 0 to 3 are for the kernels, and 4 is for finish_iq. */
VC_INLINE real *run_buffer(const signal_tile *w, int64_t index) {
    return (real *)(w->worker->scratch + w->setup->runs) + index * 2 * w->setup->run;
}

VC_INLINE real *center_of(const signal_tile *w, int64_t line) {
    return (real *)w->spec->centers + 2 * vc_line_index(w->spec, &w->target->box, w->layer, line);
}

VC_INLINE void convert_samples(const char *restrict cells, int64_t count, vicinal_type type,
                               real *restrict out) {
    for (int64_t i = 0; vc_type_fits_float(type) == (sizeof(real) == 4) && i < count; i++) {
        out[i] = sample_value(cells + i * vc_type_size(type), type, false);
    }
}

VC_INLINE void mark_nodata(const vc_source *source, const char *restrict cells, int64_t count,
                           int size, real *restrict out) {
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        out[i] = vc_bits_are_nodata(bits, size, mask, nodata) ? (real)NAN : out[i];
    }
}

/* Puts NaN for a row's masked samples and its NoData. */
static void mark_holes(const vc_source *source, const vc_row *row, real *restrict out) {
    const int64_t count = row->end - row->begin;
    const int size = vc_type_size(source->type);
    const uint8_t *restrict mask = row->mask;
    for (int64_t i = 0; i < (mask ? count : 0); i++) {
        out[i] = mask[i] ? (real)NAN : out[i];
    }
    if (!source->nodata_mask) {
        return;
    }
    if (vc_type_is_complex(source->type)) {
        for (int64_t i = 0; i < count; i++) {
            out[i] = vc_holds_nodata(source, row->cells + i * size, false) ? (real)NAN : out[i];
        }
    } else if (size == sizeof(real)) {
        mark_nodata(source, row->cells, count, sizeof(real), out);
    } else if (size == sizeof(real) / 2) {
        mark_nodata(source, row->cells, count, sizeof(real) / 2, out);
    } else {
        mark_nodata(source, row->cells, count, 1, out);
    }
}

/* Returns a run's samples, with the border applied. They are read in place if they need no change,
 * and otherwise put into `buffer`. */
static const real *load_run(const signal_tile *w, int64_t y, int64_t x, int64_t count,
                            bool is_centered, real *restrict buffer) {
    const vicinal_type type = w->source->type;
    char *raw = w->worker->scratch + w->setup->raw;
    const vc_row row = vc_source_row(w->source, w->layer, y, x, count, raw);
    const int64_t inside = row.end - row.begin;
    if (inside == count && !is_centered && !w->spec->has_holes && vc_type_is_float(type) &&
        row.cells != raw && (uintptr_t)row.cells % sizeof(real) == 0) {
        return (const real *)row.cells;
    }
    real *out = buffer + row.begin;
    if (inside < count) {
        memset(buffer, 0, (size_t)row.begin * sizeof(real));
        memset(out + inside, 0, (size_t)(count - row.end) * sizeof(real));
    }
#define CONVERT(constant) convert_samples(row.cells, inside, constant, out)
    VC_WITH_TYPE(type, CONVERT)
#undef CONVERT
    if (w->spec->has_holes) {
        mark_holes(w->source, &row, out);
    }
    if (is_centered && w->spec->along_rows) {
        const real *restrict centers = center_of(w, x);
        for (int64_t i = 0; i < inside; i++) {
            out[i] = (out[i] - centers[2 * i]) - centers[2 * i + 1];
        }
    } else if (is_centered) {
        const real origin = center_of(w, y)[0];
        const real mean = center_of(w, y)[1];
        for (int64_t i = 0; i < inside; i++) {
            out[i] = (out[i] - origin) - mean;
        }
    }
    return buffer;
}

VC_INLINE real_bits bits_of(real value) {
    real_bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VC_OUTLINE __attribute__((noinline)) void rescale(const real *re, const real *im, int64_t step,
                                                  int64_t count, real *out) {
    real_bits is_needed = 0;
    for (int64_t i = 0; i < count; i++) {
        is_needed |=
            needs_scaling(re[i * step], im[i * step], squares_of(re[i * step], im[i * step]));
    }
    for (int64_t i = 0; is_needed && i < count; i++) {
        out[i] = magnitude_of(re[i * step], im[i * step]);
    }
}

/* Computes `count` envelopes, from real and imaginary parts whose elements lie `step` apart. */
VC_INLINE void magnitudes(const real *restrict re, const real *restrict im, int64_t step,
                          int64_t count, real *restrict out) {
    real_bits signs = 0; /* its top bit is set once a square may need scaling */
    for (int64_t i = 0; i < count; i++) {
        const real squares = squares_of(re[i * step], im[i * step]);
        const real_bits bits = bits_of(squares);
        signs |= (bits - bits_of(1 / far_value())) | (bits_of(far_value()) - bits);
        out[i] = root(squares);
    }
    if (signs >> (8 * sizeof signs - 1)) {
        rescale(re, im, step, count, out);
    }
}

VC_INLINE void interleave(const real *restrict re, const real *restrict im, int64_t count,
                          real *restrict out) {
    for (int64_t i = 0; i < count; i++) {
        out[2 * i] = re[i];
        out[2 * i + 1] = im[i];
    }
}

/* Where to put a run's values: in the target, if they are its results. */
VC_INLINE real *place_for_run(const signal_tile *w, int64_t y, int64_t x, real *buffer) {
    const bool is_plain = w->spec->result == VC_ANALYTIC || w->spec->result == VC_ENVELOPE;
    return is_plain ? vc_target_row(w->target, w->layer, y, x, buffer) : buffer;
}

/* The prefetches for the results of the box of samples at (y, x). */
VC_INLINE vc_prefetcher output_ahead(const signal_tile *w, int64_t y, int64_t x, int64_t rows,
                                     int64_t cols) {
    const bool is_in_place = w->spec->result != VC_PEAK && w->spec->decimation == 1;
    return vc_result_prefetcher(w->target,
                                &(vc_box){w->layer, y, x, 1, is_in_place ? rows : 0, cols});
}

static void finish_iq(const signal_tile *w, int64_t y, int64_t x, int64_t count,
                      const real *restrict values) {
    const int64_t step = w->spec->decimation;
    const real *restrict phases = w->spec->phases;
    real *restrict out = run_buffer(w, 4);
    if (w->spec->along_rows && y % step == 0) {
        for (int64_t i = 0; i < count; i++) {
            rotate(values[2 * i], values[2 * i + 1], phases + 2 * (y / step), out + 2 * i);
        }
        vc_target_commit(w->target, w->layer, y / step, x, out, count);
    }
    const int64_t first = vc_ceil_div(x, step);
    const int64_t results = w->spec->along_rows ? 0 : vc_ceil_div(x + count, step) - first;
    for (int64_t n = 0; n < results; n++) {
        const real *z = values + 2 * ((first + n) * step - x);
        rotate(z[0], z[1], phases + 2 * (first + n), out + 2 * n);
    }
    if (results > 0) {
        vc_target_commit(w->target, w->layer, y, first, out, results);
    }
}

static void finish_bmode(signal_tile *w, int64_t y, int64_t x, int64_t count,
                         real *restrict values) {
    const real *restrict gains = w->spec->gains;
    const int64_t gained = gains ? count : 0;
    for (int64_t i = 0; w->spec->along_rows && i < gained; i++) {
        values[i] *= gains[y];
    }
    for (int64_t i = 0; !w->spec->along_rows && i < gained; i++) {
        values[i] *= gains[x + i];
    }
    if (w->spec->result == VC_PEAK) {
        /* The maximum is taken of the bits, since a compiler does not reorder that of floats. */
        real_bits largest = 0;
        for (int64_t i = 0; i < count; i++) {
            const real_bits bits = bits_of(is_finite(values[i]) ? values[i] : 0);
            largest = bits > largest ? bits : largest;
        }
        real found;
        memcpy(&found, &largest, sizeof found);
        w->peak = found > w->peak ? found : w->peak;
        return;
    }
    uint8_t *restrict out =
        vc_target_row(w->target, w->layer, y, x, w->worker->scratch + w->setup->bytes);
    const real reference = (real)w->spec->reference;
    const real slope = (real)w->spec->slope;
    for (int64_t i = 0; i < count; i++) {
        out[i] = level_of(values[i], reference, slope);
    }
    vc_target_commit(w->target, w->layer, y, x, out, count);
}

/* Turns a run's values into the call's results, and stores those. It may change the values. */
static void finish_run(signal_tile *w, int64_t y, int64_t x, int64_t count, real *values) {
    const vc_signal_spec *spec = w->spec;
    if (spec->skipped) {
        const int64_t at = spec->along_rows ? y : x;
        const int64_t scale = spec->along_rows ? count : 1;
        const int64_t begin = vc_clamp(spec->skipped - at, 0, count / scale) * scale;
        const int64_t end = vc_clamp(spec->length - spec->skipped - at, 0, count / scale) * scale;
        memset(values, 0, (size_t)(begin * w->parts) * sizeof(real));
        memset(values + end * w->parts, 0, (size_t)((count - end) * w->parts) * sizeof(real));
    }
    if (spec->result == VC_IQ) {
        finish_iq(w, y, x, count, values);
    } else if (spec->result >= VC_PEAK) {
        finish_bmode(w, y, x, count, values);
    } else {
        vc_target_commit(w->target, w->layer, y, x, values, count);
    }
}

static void load_magnitudes(const signal_tile *w, int64_t y, int64_t x, int64_t count,
                            real *values) {
    if (!vc_type_is_complex(w->source->type)) {
        const real *samples = load_run(w, y, x, count, false, run_buffer(w, 1));
        for (int64_t i = 0; i < count; i++) {
            values[i] = sizeof(real) == 4 ? (real)fabsf((float)samples[i]) : (real)fabs(samples[i]);
        }
        return;
    }
    char *raw = w->worker->scratch + w->setup->raw;
    const vc_row row = vc_source_row(w->source, w->layer, y, x, count, raw);
    const char *cells = row.cells;
    if ((uintptr_t)cells % sizeof(real) != 0) {
        cells = memcpy(raw, cells, (size_t)count * 2 * sizeof(real));
    }
    magnitudes((const real *)cells, (const real *)cells + 1, 2, count, values);
    if (w->spec->has_holes) {
        mark_holes(w->source, &row, values);
    }
}

/* IQ and envelopes need only their magnitudes. */
static void given_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                       vc_worker *worker) {
    signal_tile w = begin_tile(grid, setup, tile, worker);
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        for (int64_t x = tile->col; x < tile->col + tile->cols; x += w.setup->run) {
            const int64_t count = vc_min(w.setup->run, tile->col + tile->cols - x);
            real *values = place_for_run(&w, y, x, run_buffer(&w, 0));
            load_magnitudes(&w, y, x, count, values);
            finish_run(&w, y, x, count, values);
        }
    }
    end_tile(&w);
}

#endif
