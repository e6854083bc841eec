/* The FFT form on the CPU, which finishes one line at a time while it is in the cache. Each part of
 * the analytic signal is one inverse real transform of the line's spectrum. Without a passband, the
 * real part is the line itself. The bits depend on the FFT library, so this form is held to a
 * tolerance. */
#include "ops/signal/cpu/runs.h"
#include "ops/signal/cpu/squares.h"

/* Returns the real part of a line's analytic signal, and sets *im to the imaginary part. Both last
 * until the next line. */
static const real *transform_line(const signal_tile *w, const real *line, const real **im) {
    const vc_signal_setup *s = w->setup;
    const vc_signal_spec *spec = w->spec;
    const int64_t n = spec->points;
    real *parts = (real *)(w->worker->scratch + s->spectra);
    *im = parts + s->pitch;
    if (n > spec->length) { /* such lines are centered, and so lie in the scratch */
        memset((real *)line + spec->length, 0, (size_t)(n - spec->length) * sizeof(real));
    }
    if (!s->fftw.forward.plan) {
        vc_complex *z = (vc_complex *)(parts + 2 * s->pitch);
        for (int64_t i = 0; i < n; i++) {
            z[i] = (vc_complex){line[i], 0};
        }
        vc_fourier_apply(&s->fourier, z, n);
        for (int64_t i = 0; i < n; i++) {
            parts[i] = (real)z[i].re;
            parts[s->pitch + i] = (real)z[i].im;
        }
        return spec->has_passband ? parts : line;
    }
    real *restrict spectrum = parts + 2 * s->pitch;
    real *restrict turned = parts + 3 * s->pitch;
    const int64_t bins = n / 2 + 1;
    const int64_t first = vc_min(spec->first_bin, bins);
    const int64_t end = vc_max(spec->last_bin + 1, first);
    const real scale = (real)(1 / (double)n);
    const real signed_scale = (real)spec->sign * scale;
    s->fftw.forward.run(s->fftw.forward.plan, (real *)line, spectrum);
    memset(spectrum, 0, (size_t)first * 2 * sizeof(real));
    memset(spectrum + 2 * end, 0, (size_t)(bins - end) * 2 * sizeof(real));
    const real *restrict gains = spec->bin_gains;
    for (int64_t k = first; spec->has_passband && k < end; k++) {
        spectrum[2 * k] *= gains[k - first];
        spectrum[2 * k + 1] *= gains[k - first];
    }
    /* Multiplies the spectrum by −i. The inverse transform ignores the imaginary parts at 0 and
     * fs/2. */
    for (int64_t k = 0; k < bins; k++) {
        turned[2 * k] = spectrum[2 * k + 1] * signed_scale;
        turned[2 * k + 1] = spectrum[2 * k] * -signed_scale;
    }
    s->fftw.backward.run(s->fftw.backward.plan, turned, parts + s->pitch);
    if (!spec->has_passband) {
        return line;
    }
    for (int64_t k = 2 * first; k < 2 * end; k++) {
        spectrum[k] *= scale;
    }
    s->fftw.backward.run(s->fftw.backward.plan, spectrum, parts);
    return parts;
}

static void line_values(const signal_tile *w, const real *line, real *values) {
    const real *im = NULL;
    const real *re = transform_line(w, line, &im);
    if (w->parts == 2) {
        interleave(re + w->lines.first, im + w->lines.first, w->lines.count, values);
    } else {
        magnitudes(re + w->lines.first, im + w->lines.first, 1, w->lines.count, values);
    }
}

static void transform_along(signal_tile *w, int64_t y) {
    real *aligned = (real *)(w->worker->scratch + w->setup->samples);
    const real *line = load_run(w, y, 0, w->spec->length, vc_is_centered(w->spec), aligned);
    if ((uintptr_t)line % 16 != 0) {
        line = memcpy(aligned, line, (size_t)w->spec->length * sizeof(real));
    }
    real *values = place_for_run(w, y, w->lines.first, run_buffer(w, 0));
    line_values(w, line, values);
    finish_run(w, y, w->lines.first, w->lines.count, values);
}

#define ROWS_AHEAD 12

static void transform_across(signal_tile *w, int64_t x, int64_t lines) {
    const int64_t pitch = w->setup->pitch;
    const int64_t length = w->spec->length;
    real *samples = (real *)(w->worker->scratch + w->setup->samples) + pitch;
    /* A line's envelope overwrites the samples of the line before it. */
    real *results =
        w->parts == 1 ? samples - pitch : (real *)(w->worker->scratch + w->setup->results);
    vc_prefetcher ahead = vc_prefetcher_for(w->source, w->layer, ROWS_AHEAD, x, length, lines);
    ahead.bytes += 63; /* its last cache line too */
    for (int64_t y = 0; y < length; y += SQUARE) {
        const real *runs[SQUARE];
        vc_prefetch(&ahead, SQUARE * vc_ceil_div(ahead.bytes, 64));
        for (int k = 0; k < SQUARE; k++) {
            real *buffer = run_buffer(w, k);
            runs[k] =
                load_run(w, vc_min(y + k, length - 1), x, lines, vc_is_centered(w->spec), buffer);
            runs[k] =
                lines % SQUARE ? memmove(buffer, runs[k], (size_t)lines * sizeof(real)) : runs[k];
        }
        runs_to_lanes(runs, vc_round_up(lines, SQUARE), pitch, samples + y);
    }
    for (int64_t i = 0; i < lines; i++) {
        line_values(w, samples + i * pitch, results + i * pitch * w->parts);
    }
    ahead = output_ahead(w, w->lines.first + ROWS_AHEAD, x, length, lines);
    ahead.bytes += 63;
    for (int64_t done = 0; done < w->lines.count; done += SQUARE) {
        const int64_t rows = vc_min(SQUARE, w->lines.count - done);
        real *runs[SQUARE];
        for (int k = 0; k < SQUARE; k++) {
            const bool is_whole = k < rows && lines % SQUARE == 0;
            runs[k] = is_whole ? place_for_run(w, w->lines.first + done + k, x, run_buffer(w, k))
                               : run_buffer(w, k);
        }
        vc_prefetch(&ahead, SQUARE * vc_ceil_div(ahead.bytes, 64));
        if (w->parts == 1) {
            lanes_to_runs(results + done, pitch, vc_round_up(lines, SQUARE), runs);
        }
        for (int64_t k = 0; k < rows; k++) {
            for (int64_t i = 0; w->parts == 2 && i < lines; i++) {
                memcpy(runs[k] + 2 * i, results + 2 * (i * pitch + done + k), 2 * sizeof(real));
            }
            finish_run(w, w->lines.first + done + k, x, lines, runs[k]);
        }
    }
}

static void fft_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                     vc_worker *worker) {
    signal_tile w = begin_tile(grid, setup, tile, worker);
    const int64_t end = w.lines.first_line + w.lines.lines;
    for (int64_t line = w.lines.first_line; line < end; line += w.setup->side_by_side) {
        if (w.spec->along_rows) {
            transform_across(&w, line, vc_min(w.setup->side_by_side, end - line));
        } else {
            transform_along(&w, line);
        }
    }
    end_tile(&w);
}
