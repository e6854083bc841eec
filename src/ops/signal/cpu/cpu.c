/* The CPU path of the signal operations: it sizes the tiles and the scratch, and runs the passes of
 * B-mode. */
#include "ops/signal/cpu/cpu.h"

#define TILE_SAMPLES 32768
#define MOST_LANES 16
#define MEAN_LINES 64
#define FFT_BYTES (1100 << 10) /* of lines side by side that are transposed at once */

typedef struct job {
    vc_signal_setup setup;
    const vc_signal_kernels *kernels;
    int64_t lines, results; /* of a tile */
} job;

static size_t take(vc_signal_setup *s, int64_t bytes) {
    const size_t start = s->size;
    s->size += (size_t)vc_round_up(bytes, 64) + 64;
    return start;
}

/* The FIR filter's scratch does not depend on the input's shape, so a stream allocates only once.
 */
static void lay_out(const vc_grid *grid, int threads, job *j) {
    vc_signal_setup *s = &j->setup;
    const vc_signal_spec *spec = &s->spec;
    const int64_t size = spec->is_single ? 4 : 8;
    const vc_lines lines = vc_lines_of(spec, &grid->targets[0].box);
    const int64_t results = (lines.count - 1) / spec->decimation + 1;
    const int64_t all = grid->targets[0].box.layers * lines.lines * lines.count;
    const int64_t tile =
        threads > 1 ? vc_clamp(all / threads / 4, TILE_SAMPLES / 8, TILE_SAMPLES) : TILE_SAMPLES;
    int64_t side_by_side = 0;
    s->size = 0;
    s->segment = vc_max(VC_SEGMENT, vc_round_up(2 * (int64_t)spec->reach, 16));
    const int64_t span = s->segment + 2 * (int64_t)spec->reach + 16;
    if (spec->form == VC_BY_FFT) {
        s->pitch = vc_round_up(spec->points + 2, 16) | 16;
        s->run = vc_max(vc_round_up(spec->length + 2, 16) | 16, MEAN_LINES);
        side_by_side = spec->along_rows
                           ? vc_clamp(FFT_BYTES / (s->pitch * size) / 16 * 16, 16, MEAN_LINES)
                           : 1;
        s->side_by_side = side_by_side;
        s->samples = take(s, (side_by_side + 1) * s->pitch * size);
        s->results = take(s, spec->along_rows && vc_has_complex_results(spec)
                                 ? side_by_side * s->pitch * 2 * size
                                 : 0);
        s->spectra = take(s, vc_max(4 * s->pitch * size, (s->fourier.points + s->pitch) * 16));
        j->results = results;
        j->lines = vc_round_up(vc_max(tile / spec->length, 1), side_by_side);
    } else {
        side_by_side = VC_RUN_BYTES / size;
        const int64_t row_bytes = spec->along_rows ? VC_RUN_PITCH : 64;
        s->run = vc_max(span, 4096);
        s->samples = take(s, span * row_bytes);
        s->results = take(s, s->segment * 2 * row_bytes);
        s->lane_pitch = vc_round_up(vc_max(span, 2 * s->segment), 16) | 16;
        s->lanes = take(s, spec->along_rows ? 0 : s->lane_pitch * 64);
        const int64_t samples =
            spec->along_rows ? 8 * s->segment : vc_max(tile, MOST_LANES * s->segment);
        j->results = vc_min(vc_ceil_div(samples, spec->decimation), results);
        j->lines =
            spec->along_rows ? side_by_side : vc_max(samples / (j->results * spec->decimation), 1);
    }
    s->raw = take(s, s->run * 17); /* complex cells and their mask */
    s->bytes = take(s, s->run);
    s->runs = take(s, 5 * s->run * 2 * size);
}

static vicinal_status run_tiles(vicinal_context *context, const vc_grid *grid, const job *j,
                                vc_tile_kernel *kernel, int64_t lines, int64_t results) {
    const bool down = j->setup.spec.along_rows;
    return vc_grid_tiles(context, grid, down ? results : lines, down ? lines : results,
                         j->setup.size, kernel, &j->setup);
}

/* The scratch is reserved before FFTW plans, so that the test of memory sees what is left for
 * FFTW. */
static vicinal_status plan_transform(vicinal_context *context, const vc_grid *grid, job *j) {
    vc_signal_setup *s = &j->setup;
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    if (!vc_has_fftw(context, s->spec.points, s->spec.is_single)) {
        VC_TRY(vc_fourier_create(context, &s->spec, &s->fourier));
        lay_out(grid, threads, j);
        return VICINAL_OK;
    }
    lay_out(grid, threads, j);
    const int64_t tiles = box->layers * vc_ceil_div(vc_lines_of(&s->spec, box).lines, j->lines);
    const int64_t afforded = context->memory ? (int64_t)(context->memory / s->size) : threads;
    const int64_t used = vc_clamp(afforded, 1, vc_min(threads, tiles));
    VC_TRY(vc_buffer_reserve(context, &context->scratch, s->size * (size_t)used));
    return vc_fftw_plans(context, s->spec.points, s->spec.is_single, used, &s->fftw);
}

static vicinal_status begin(vicinal_context *context, const vc_grid *grid, job *j) {
    vc_signal_setup *s = &j->setup;
    vc_signal_spec *spec = &s->spec;
    *spec = *(const vc_signal_spec *)grid->plan;
    j->kernels = spec->is_single ? VC_AT_LEVEL(vc_signal_floats, context->isa)
                                 : VC_AT_LEVEL(vc_signal_doubles, context->isa);
    if (spec->form == VC_BY_FFT) {
        VC_TRY(plan_transform(context, grid, j));
    } else {
        lay_out(grid, vc_grid_threads(context, grid), j);
    }
    if (!vc_is_centered(spec)) {
        return VICINAL_OK;
    }
    const vc_box *box = &grid->targets[0].box;
    const vc_part whole = context->part;
    const int64_t lines = box->layers * vc_lines_of(spec, box).lines;
    VC_TRY(vc_buffer_reserve(context, &context->planes, (size_t)lines * 2 * sizeof(double)));
    spec->centers = context->planes.data;
    context->part.share = 0;
    VC_TRY(run_tiles(context, grid, j, j->kernels->find_centers,
                     spec->along_rows ? MEAN_LINES : vc_ceil_div(TILE_SAMPLES, spec->length),
                     spec->length));
    context->part = whole;
    return VICINAL_OK;
}

static vicinal_status run_pass(vicinal_context *context, const vc_grid *grid, const job *j) {
    return run_tiles(context, grid, j, j->kernels->by_form[j->setup.spec.form], j->lines,
                     j->results);
}

static vicinal_status find_peak(vicinal_context *context, const vc_grid *grid, job j,
                                double *found) {
    vc_peak peak = 0;
    j.setup.peak = &peak;
    j.setup.spec.result = VC_PEAK;
    VC_TRY(run_pass(context, grid, &j));
    *found = vc_bits_double(peak);
    return VICINAL_OK;
}

static vicinal_status run_passes(vicinal_context *context, const vc_grid *grid, job *j,
                                 double *peak) {
    const vc_part whole = context->part;
    VC_TRY(begin(context, grid, j));
    if (peak) {
        return find_peak(context, grid, *j, peak);
    }
    if (j->setup.spec.result == VC_LEVELS && isnan(j->setup.spec.reference)) {
        context->part = vc_subpart(whole, 0, 2);
        VC_TRY(find_peak(context, grid, *j, &j->setup.spec.reference));
        context->part = vc_subpart(whole, 1, 2);
    }
    return run_pass(context, grid, j);
}

static const char *method_of(const vc_signal_setup *s) {
    if (s->spec.form == VC_BY_FFT) {
        return s->fftw.forward.plan ? "signal_fftw" : "signal_plain_fft";
    }
    return s->spec.form == VC_GIVEN ? "signal_iq"
           : s->spec.along_rows     ? "signal_fir_across"
                                    : "signal_fir";
}

static vicinal_status run(vicinal_context *context, const vc_grid *grid, double *peak,
                          bool is_reported) {
    job j = {0};
    const vicinal_status status = run_passes(context, grid, &j, peak);
    if (status == VICINAL_OK && is_reported) {
        vc_note_method(context, method_of(&j.setup));
    }
    vc_fourier_release(context, &j.setup.fourier);
    return status;
}

vicinal_status vc_signal_cpu(vicinal_context *context, const vc_grid *grid) {
    return run(context, grid, ((const vc_signal_spec *)grid->plan)->found_peak, true);
}

vicinal_status vc_signal_cpu_unreported(vicinal_context *context, const vc_grid *grid,
                                        double *peak) {
    return run(context, grid, peak, false);
}
