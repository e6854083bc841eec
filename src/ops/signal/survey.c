/* Two checks that only read samples on the host: a survey of their signs, which tells RF from an
 * envelope, and an estimate of how much of their energy the FIR filter loses. */
#include "ops/signal/plan.h"

#include <stdio.h>

#define STRETCH 16384
#define SAMPLES_FOR_A_STRETCH (1 << 22) /* so that the check adds little to a large call */
#define MOST_STRETCHES 8
#define MUCH 0.1
#define MUCH_FOR_A_PASSBAND 0.9 /* a passband is meant to remove something */

vicinal_bmode_input vc_survey_signs(const vc_grid *grid) {
    const vc_source *source = &grid->source;
    vicinal_bmode_input found = VICINAL_INPUT_UNSAID;
    if (grid->source_place != VICINAL_HOST || !vc_type_is_float(source->type)) {
        return VICINAL_INPUT_RF;
    }
    for (int64_t row = 0; row < grid->targets[0].box.layers * source->y.length; row++) {
        for (int64_t col = 0; col < source->x.length; col++) {
            uint64_t bits = 0;
            const bool is_valid = vc_source_read(source, source->type, row / source->y.length,
                                                 row % source->y.length, col, &bits);
            const double value = is_valid ? vc_bits_value(bits, source->type) : 0;
            if (value < 0) {
                return VICINAL_INPUT_RF;
            }
            found = value > 0 ? VICINAL_INPUT_ENVELOPE : found;
        }
    }
    return found;
}

/* Sums over the analytic signal's finite samples. */
typedef struct energy_sums {
    double count, re, re_squares, im_squares;
} energy_sums;

VC_INLINE energy_sums add_up(const char *pairs, int64_t count, vicinal_type part) {
    const int64_t size = vc_type_size(part);
    energy_sums m = {0};
    for (int64_t i = 0; i < count; i++) {
        const double re = vc_bits_value(vc_read_bits(pairs + 2 * i * size, (int)size), part);
        const double im = vc_bits_value(vc_read_bits(pairs + (2 * i + 1) * size, (int)size), part);
        if (isfinite(re + im)) {
            m = (energy_sums){m.count + 1, m.re + re, m.re_squares + re * re,
                              m.im_squares + im * im};
        }
    }
    return m;
}

static vicinal_status measure(vicinal_context *context, const vc_grid *stretch, energy_sums *m) {
    const vc_target *target = stretch->targets;
    VC_TRY(vc_signal_cpu_unreported(context, stretch, NULL));
    *m = target->type == VICINAL_COMPLEX64
             ? add_up(target->cells.data, target->box.cols, VICINAL_FLOAT32)
             : add_up(target->cells.data, target->box.cols, VICINAL_FLOAT64);
    return VICINAL_OK;
}

/* The cells of one line, from its sample `first` on. Lines are counted through all layers. */
static vc_cells line_from(const vc_cells *cells, bool down, int64_t lines, int64_t line,
                          int64_t first) {
    return (vc_cells){cells->data ? vc_cell_at(cells, line / lines, down ? first : line % lines,
                                               down ? line % lines : first)
                                  : NULL,
                      0, 0, down ? cells->row_stride : cells->col_stride};
}

/* A true Hilbert transform keeps a signal's energy, so what the filter's imaginary part lacks is
 * the energy outside its passband. Each stretch is taken as periodic. */
static vicinal_status find_loss(vicinal_context *context, const vc_grid *grid, void *pairs,
                                int64_t count, double *lost) {
    const vc_signal_spec *given = grid->plan;
    const vc_source *source = &grid->source;
    const bool down = given->along_rows;
    const int64_t length = down ? source->y.length : source->x.length;
    const int64_t lines = down ? source->x.length : source->y.length;
    const int64_t all = grid->targets[0].box.layers * lines;
    const int64_t stretches = vc_clamp(all * length / SAMPLES_FOR_A_STRETCH, 1, MOST_STRETCHES);
    const vicinal_type type = vicinal_hilbert_type(source->type);
    vc_signal_spec spec = *given;
    spec.result = VC_ANALYTIC;
    spec.along_rows = false;
    spec.length = count;
    spec.decimation = 1;
    spec.skipped = 0;
    vc_signal_spec unfiltered = spec;
    unfiltered.reach = 0;
    unfiltered.has_passband = false;
    vc_grid stretch = {.source = *source, .target_count = 1};
    stretch.source.y = (vc_axis){0, 1, 1, VICINAL_BORDER_SHRINK};
    stretch.source.x = (vc_axis){0, count, count, VICINAL_BORDER_WRAP};
    stretch.targets[0] =
        (vc_target){{pairs, 0, 0, vc_type_size(type)}, {0, 0, 0, 1, 1, count}, type};
    double before = 0;
    double after = 0;
    for (int64_t s = 0; s < stretches; s++) {
        const int64_t line = (2 * s + 1) * all / (2 * stretches);
        const int64_t first = (2 * s + 1) * (length - count) / (2 * stretches);
        stretch.source.cells = line_from(&source->cells, down, lines, line, first);
        stretch.source.mask = line_from(&source->mask, down, lines, line, first);
        energy_sums m;
        stretch.plan = &spec;
        VC_TRY(measure(context, &stretch, &m));
        if (m.count == 0) {
            continue;
        }
        after += m.im_squares / m.count;
        stretch.plan = &unfiltered;
        VC_TRY(spec.has_passband ? measure(context, &stretch, &m) : VICINAL_OK);
        /* Losing an offset does not count for B-mode, nor for a passband, since both are meant to
         * remove it. */
        const double mean = vc_is_centered(given) || spec.has_passband ? m.re / m.count : 0;
        const double energy = m.re_squares / m.count - mean * mean;
        before += energy > 1e-9 * mean * mean ? energy : 0;
    }
    *lost = before > 0 && isfinite(before) ? 1 - after / before : 0;
    return VICINAL_OK;
}

static void warn(vicinal_context *context, const vicinal_hilbert_options *o, double lost,
                 const double edges[2]) {
    char range[100] = "";
    snprintf(range, isnan(edges[0]) ? 0 : sizeof range, " (%.3g to %.3g%s)", edges[0], edges[1],
             o->fs > 0 ? "" : " fs");
    vc_warn(context, "%.0f%% of the input's energy lies outside the passband of %lld taps%s: %s",
            100 * lost, (long long)o->taps, range,
            isnan(o->band_low) ? "remove it with band and fs, use more taps, or leave taps out "
                                 "for the FFT form"
                               : "check band and fs");
}

vicinal_status vc_warn_of_loss(vicinal_context *context, const vc_grid *grid,
                               const vicinal_hilbert_options *options,
                               const vc_frequency_band *band) {
    const vc_signal_spec *spec = grid->plan;
    const int64_t count =
        vc_min(spec->along_rows ? grid->source.y.length : grid->source.x.length, STRETCH);
    if (grid->source_place != VICINAL_HOST || context->report.warning ||
        vc_box_pieces(&grid->targets[0].box, 1, 1, 1) == 0) {
        return VICINAL_OK;
    }
    char *pairs = vc_allocate(context, (size_t)count * 2 * sizeof(double));
    double lost = 0;
    context->part = (vc_part){1, 0};
    const vicinal_status status =
        pairs ? find_loss(context, grid, pairs, count, &lost) : VICINAL_ERROR_MEMORY;
    vc_release(context, pairs);
    if (status == VICINAL_OK && lost > (spec->has_passband ? MUCH_FOR_A_PASSBAND : MUCH)) {
        double edges[2];
        VC_TRY(vc_find_passband(context, options, band, VC_GAIN_TOLERANCE, edges));
        warn(context, options, lost, edges);
    }
    return status;
}
