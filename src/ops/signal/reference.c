/* The reference of the signal operations, which runs the definition over all lines. Verifying
 * checks some lines of a finished call against it. */
#include "ops/signal/reference.h"

#include "ops/signal/cpu/cpu.h"

#define VERIFIED_LINES 16
#define VERIFY_NANOSECONDS 1e8

typedef struct line_walk {
    const vc_grid *grid;
    vc_signal_spec spec;
    vc_fourier fourier;
    vc_lines lines;
    vc_peak *peak;
} line_walk;

static const vc_signal_definition *definition_of(const line_walk *w) {
    return w->spec.is_single ? &vc_single_definition : &vc_double_definition;
}

static vc_reference_line begin_line(const line_walk *w, int64_t index, void *scratch) {
    vc_reference_line line = {.spec = &w->spec,
                              .source = &w->grid->source,
                              .fourier = &w->fourier,
                              .layer = index / w->lines.lines,
                              .line = w->lines.first_line + index % w->lines.lines,
                              .analytic = scratch};
    definition_of(w)->begin(&line);
    return line;
}

static vicinal_status begin_walk(vicinal_context *context, const vc_grid *grid, line_walk *w) {
    *w = (line_walk){.grid = grid, .spec = *(const vc_signal_spec *)grid->plan};
    w->lines = vc_lines_of(&w->spec, &grid->targets[0].box);
    return w->spec.form == VC_BY_FFT ? vc_fourier_create(context, &w->spec, &w->fourier)
                                     : VICINAL_OK;
}

static void run_line(const void *argument, int64_t index, vc_worker *worker) {
    const line_walk *w = argument;
    const vc_reference_line line = begin_line(w, index, worker->scratch);
    double largest = 0;
    for (int64_t i = 0; i < w->lines.count; i += w->spec.decimation) {
        const int64_t n = (w->lines.first + i) / w->spec.decimation;
        const double envelope = definition_of(w)->result(
            &line, n, 0, vc_result_at(&w->spec, w->grid->targets, line.layer, line.line, n));
        largest = isfinite(envelope) ? fmax(largest, envelope) : largest;
        if (n % 64 == 0 && vc_worker_cancelled(worker)) {
            return;
        }
    }
    vc_raise_peak(w->peak, largest);
}

static vicinal_status run_lines(vicinal_context *context, const line_walk *w) {
    vc_grid slow = *w->grid;
    slow.cpu_cost = slow.reference_cost;
    return vc_parallel(context, vc_grid_threads(context, &slow),
                       slow.targets[0].box.layers * w->lines.lines,
                       (size_t)w->fourier.points * sizeof(vc_complex), run_line, w);
}

vicinal_status vc_signal_reference(vicinal_context *context, const vc_grid *grid) {
    line_walk w;
    vc_peak peak = 0;
    VC_TRY(begin_walk(context, grid, &w));
    vicinal_status status = VICINAL_OK;
    w.peak = &peak;
    if (w.spec.result == VC_LEVELS && isnan(w.spec.reference)) {
        const vc_part whole = context->part;
        w.spec.result = VC_PEAK;
        context->part = vc_subpart(whole, 0, 2);
        status = run_lines(context, &w);
        w.spec.result = VC_LEVELS;
        w.spec.reference = vc_bits_double(peak);
        context->part = vc_subpart(whole, 1, 2);
    }
    if (w.spec.found_peak) {
        *w.spec.found_peak = w.spec.reference;
    } else if (status == VICINAL_OK) {
        status = run_lines(context, &w);
    }
    vc_fourier_release(context, &w.fourier);
    return status;
}

/* Whether a result of the FFT form is within its tolerance. Any result passes if the transform's
 * sums may overflow. */
static bool is_close(const line_walk *w, const vc_reference_line *line, int64_t n,
                     const char *found) {
    const bool is_single = w->spec.is_single;
    const double error = line->largest * (is_single ? 1e-5 : 1e-12) + (is_single ? 1e-37 : 1e-300);
    if (!(line->largest < (is_single ? 1e20 : 1e280))) {
        return true;
    }
    double expected[2] = {0};
    if (w->spec.result == VC_LEVELS) {
        uint8_t bounds[2] = {0};
        definition_of(w)->result(line, n, -error, &bounds[0]);
        definition_of(w)->result(line, n, error, &bounds[1]);
        return (*(const uint8_t *)found + 1 >= bounds[0] &&
                *(const uint8_t *)found - 1 <= bounds[1]) ||
               w->spec.reference < 1000 * error;
    }
    const vicinal_type type = w->grid->targets[0].type;
    const vicinal_type part = vc_part_type(type);
    bool all = true;
    definition_of(w)->result(line, n, 0, expected);
    for (int at = 0; at < vc_type_size(type); at += vc_type_size(part)) {
        all &= fabs(vc_cell_value(found + at, part) - vc_cell_value((char *)expected + at, part)) <=
               error;
    }
    return all;
}

static vicinal_status check_line(vicinal_context *context, const line_walk *w, int64_t index) {
    const vc_target *target = w->grid->targets;
    const vc_reference_line line = begin_line(w, index, context->scratch.data);
    const int64_t last = (w->lines.count - 1) / w->spec.decimation;
    const int64_t steps =
        vc_min(last, (int64_t)(VERIFY_NANOSECONDS / VERIFIED_LINES / w->grid->reference_cost));
    for (int64_t i = 0; i <= steps; i++) {
        const int64_t n = w->lines.first / w->spec.decimation + i * last / vc_max(steps, 1);
        const vc_box cell = {line.layer,
                             w->spec.along_rows ? n : line.line,
                             w->spec.along_rows ? line.line : n,
                             1,
                             1,
                             1};
        if (w->spec.form != VC_BY_FFT ||
            !is_close(w, &line, n, vc_target_at(target, cell.layer, cell.row, cell.col))) {
            double expected[2] = {0};
            definition_of(w)->result(&line, n, 0, expected);
            VC_TRY(vc_verify_cell(context, target, &cell, expected));
        }
        context->report.verified++;
    }
    return vc_poll(context, 1);
}

/* B-mode's reference level is taken from the CPU path, since the definition would have to read
 * every sample to find it. */
static vicinal_status check_lines(vicinal_context *context, line_walk *w) {
    if (w->spec.result == VC_LEVELS && isnan(w->spec.reference)) {
        VC_TRY(vc_signal_cpu_unreported(context, w->grid, &w->spec.reference));
    }
    VC_TRY(vc_buffer_reserve(context, &context->scratch,
                             (size_t)w->fourier.points * sizeof(vc_complex)));
    const int64_t last = w->grid->targets[0].box.layers * w->lines.lines - 1;
    const int64_t steps = vc_min(last, VERIFIED_LINES - 1);
    for (int64_t i = 0; i <= steps; i++) {
        VC_TRY(check_line(context, w, i * last / vc_max(steps, 1)));
    }
    return VICINAL_OK;
}

vicinal_status vc_signal_verify(vicinal_context *context, const vc_grid *grid) {
    line_walk w;
    VC_TRY(begin_walk(context, grid, &w));
    const vicinal_status status = check_lines(context, &w);
    vc_fourier_release(context, &w.fourier);
    return status;
}
