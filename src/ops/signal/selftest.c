/* Seeded options for the signal operations. */
#include "engine/selftest.h"

#include "ops/signal/cpu/fftw.h"
#include "ops/signal/cuda/gpu_fft.h"

#include <stdio.h>
#include <vicinal/signal.h>

typedef enum operation { HILBERT, ENVELOPE, DEMODULATE, BMODE } operation;

typedef struct signal_case {
    operation operation;
    vicinal_hilbert_options options;
    vicinal_bmode_options levels;
    double fc;
    int64_t decimation;
} signal_case;

static bool seeks(const vc_trial *trial, const char *part_of_name) {
    return strstr(trial->sought, part_of_name);
}

/* Frequencies lie in any of the first three Nyquist zones. */
static void draw_frequencies(vc_random *random, int64_t length, signal_case *c) {
    vicinal_hilbert_options *o = &c->options;
    const double zone = vc_random_one_in(random, 2) ? 0 : (double)vc_random_between(random, 1, 2);
    const bool can_filter = o->taps || length >= 20;
    double least_taps = 0;
    if (can_filter && vc_random_one_in(random, 3)) {
        o->band_low = zone / 2 + (double)vc_random_between(random, 0, 4) / 20;
        o->band_high = zone / 2 + (double)vc_random_between(random, 6, 10) / 20;
        least_taps = fmax(3 / (o->band_high - o->band_low), 20);
    }
    if (c->operation == DEMODULATE) {
        c->fc = zone / 2 + 0.173;
        o->t0 = vc_random_one_in(random, 2) ? 0 : 12.3;
    }
    if (c->operation == DEMODULATE && can_filter && o->axis != VICINAL_ALONG_LAYERS) {
        c->decimation = vc_random_between(random, 1, 9);
        least_taps = fmax(least_taps, c->decimation > 1 ? 10 * (double)c->decimation : 0);
    }
    if (o->taps && least_taps > 0) {
        o->taps = vc_max(o->taps, (int64_t)least_taps | 1);
        o->beta = 6;
    }
}

static signal_case draw_signal(const vc_trial *trial) {
    vc_random random = {trial->seed};
    signal_case c = {.operation = (operation)vc_random_between(&random, HILBERT, BMODE),
                     .decimation = 1};
    vicinal_hilbert_options *o = &c.options;
    vicinal_hilbert_defaults(o, sizeof *o);
    vicinal_bmode_defaults(&c.levels, sizeof c.levels);
    const bool is_small = trial->input.rows * trial->input.cols < 2000;
    o->fs = 1;
    o->axis = (vicinal_axis)vc_random_between(&random, 0, 1 + vc_random_one_in(&random, 4));
    o->nodata = trial->nodata;
    o->mask = trial->mask;
    o->conjugate =
        (c.operation == HILBERT || c.operation == DEMODULATE) && vc_random_one_in(&random, 3);
    if (seeks(trial, "_fir") || seeks(trial, "fft")) {
        c.operation = ENVELOPE;
        o->conjugate = false;
        o->axis = seeks(trial, "_across") ? VICINAL_ALONG_ROWS : VICINAL_ALONG_COLS;
        o->taps = seeks(trial, "_fir") ? 31 : 0;
    } else if (seeks(trial, "_iq")) {
        c.operation = BMODE;
        o->conjugate = false;
        c.levels.input = VICINAL_INPUT_ENVELOPE;
    } else if (vc_type_is_complex(trial->input.type)) {
        c.operation = c.operation % 2 ? BMODE : ENVELOPE;
        o->conjugate = false;
    } else if (c.operation == BMODE && vc_random_one_in(&random, 5)) {
        c.levels.input = VICINAL_INPUT_ENVELOPE;
    } else {
        const int64_t lengths[] = {trial->input.cols, trial->input.rows, trial->input.layers};
        c.levels.input = VICINAL_INPUT_RF;
        if (!vc_random_one_in(&random, 6)) {
            o->taps = 1 + 2 * vc_random_between(
                                  &random, 0, is_small && vc_random_one_in(&random, 3) ? 3000 : 40);
            o->beta = vc_random_one_in(&random, 4) ? 0 : o->beta;
            o->border = (vicinal_border)vc_random_between(&random, VICINAL_BORDER_CONSTANT,
                                                          VICINAL_BORDER_SKIP);
        } else if (vc_random_one_in(&random, 4)) {
            o->border = VICINAL_BORDER_WRAP;
        }
        draw_frequencies(&random, lengths[o->axis], &c);
    }
    c.levels.gain = vc_random_one_in(&random, 2) ? 0 : 25;
    c.levels.dynamic_range = (double)vc_random_between(&random, 10, 120);
    if (vc_random_one_in(&random, 3) && trial->typical > 0 && trial->typical < 1e30) {
        c.levels.reference = trial->typical;
    }
    return c;
}

static void prepare_signal(vc_trial *trial) {
    vicinal_view *input = &trial->input;
    if (seeks(trial, "cufft") || seeks(trial, "_aligned")) {
        /* Such rows are aligned on a GPU, and cuFFT takes them as real lines. Odd ones it does not.
         */
        const int64_t cols = vc_min(input->cols, 256) / 4 * 4;
        input->cols = vc_max(cols - seeks(trial, "_complex"), 1);
    } else if (!*trial->sought && trial->seed % 4 == 0 && vc_type_is_float(input->type) &&
               !input->flags && input->cols > 1 && input->col_stride == vc_type_size(input->type)) {
        input->type = vicinal_hilbert_type(input->type);
        input->cols /= 2;
        input->col_stride *= 2;
    }
    if (trial->mask) {
        ((vicinal_view *)trial->mask)->cols = input->cols;
    }
    signal_case c = draw_signal(trial);
    const vicinal_hilbert_options *o = &c.options;
    trial->output_count = 1;
    trial->output_types[0] = c.operation == BMODE      ? VICINAL_UINT8
                             : c.operation == ENVELOPE ? vicinal_envelope_type(input->type)
                                                       : vicinal_hilbert_type(input->type);
    trial->output_rows = vc_ceil_div(input->rows, o->axis == VICINAL_ALONG_ROWS ? c.decimation : 1);
    trial->output_cols = vc_ceil_div(input->cols, o->axis == VICINAL_ALONG_COLS ? c.decimation : 1);
    trial->is_approximate = o->taps == 0 && !vc_type_is_complex(input->type) &&
                            c.levels.input != VICINAL_INPUT_ENVELOPE;
    /* B-mode, and lines along layers, cannot be cut into regions, so the reference takes them
     * whole. */
    trial->reference_cost =
        c.operation == BMODE || o->axis == VICINAL_ALONG_LAYERS ? 0 : 10 + (double)o->taps;
    snprintf(trial->options, sizeof trial->options,
             "operation %d, taps %lld, axis %d, border %d, band %g to %g, decimation %lld",
             c.operation, (long long)o->taps, o->axis, o->border, o->band_low, o->band_high,
             (long long)c.decimation);
}

static vicinal_status transform(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const signal_case c = draw_signal(trial);
    vicinal_view out = *outputs;
    if (c.options.axis == VICINAL_ALONG_LAYERS) {
        out.whole_rows = out.whole_cols = 0;
    }
    switch (c.operation) {
    case HILBERT:
        return vicinal_hilbert(context, &trial->input, &out, &c.options);
    case ENVELOPE:
        return vicinal_envelope(context, &trial->input, &out, &c.options);
    case DEMODULATE:
        return vicinal_demodulate(context, &trial->input, &out, c.fc, c.decimation, &c.options);
    default:
        return vicinal_bmode(context, &trial->input, &out, &c.options, &c.levels);
    }
}

static bool has_cufft(void) {
#ifdef VC_HAVE_CUDA
    return vc_has_cufft();
#else
    return false;
#endif
}

/* FFTW and cuFFT are optional, so on a machine that lacks one, its methods count as reached. Where
 * there is FFTW, a quarter of the cases of the FFT form do without it. */
static vicinal_status run_signal(vicinal_context *context, const vc_trial *trial,
                                 const vicinal_view *outputs) {
    if (!trial->is_approximate) {
        return transform(context, trial, outputs);
    }
    if (context->device == VC_DEVICE_CUDA && !has_cufft()) {
        VC_TRY(vc_begin_call(context));
        vc_note_method(context, "signal_cufft");
        vc_note_method(context, "signal_cufft_in_place");
        vc_note_method(context, "signal_cufft_complex");
        return VICINAL_OK;
    }
    const bool is_single = vicinal_envelope_type(trial->input.type) == VICINAL_FLOAT32;
    const bool lacks_fftw = context->device == VC_DEVICE_CPU && !vc_has_fftw(context, 1, is_single);
    VC_TRY(vc_withhold_fftw(context,
                            *trial->sought ? seeks(trial, "plain") : trial->seed / 4 % 4 == 0));
    const vicinal_status status = transform(context, trial, outputs);
    VC_TRY(vc_withhold_fftw(context, false));
    if (lacks_fftw) {
        vc_note_method(context, "signal_fftw");
    }
    return status;
}

static vicinal_probe draw_probe(const vc_trial *trial) {
    vc_random random = {trial->seed};
    vicinal_probe probe;
    vicinal_probe_defaults(&probe, sizeof probe);
    probe.axis = (vicinal_axis)vc_random_between(&random, 0, 1);
    probe.sample_spacing = 0.1 + vc_random_unit(&random);
    if (vc_min(trial->input.rows, trial->input.cols) < 2 || vc_random_one_in(&random, 2)) {
        probe.line_spacing = probe.sample_spacing * (double)vc_random_between(&random, 1, 8) / 2;
    } else {
        probe.angle = 30 * (double)vc_random_between(&random, 1, 12);
        probe.radius = vc_random_one_in(&random, 2) ? 0 : 20;
    }
    probe.pixel = probe.sample_spacing *
                  fmax(0.7, (double)vc_max(trial->input.rows, trial->input.cols) / 100);
    probe.fill = vc_random_one_in(&random, 2) ? probe.fill : 7;
    probe.nodata = trial->nodata;
    probe.mask = trial->mask;
    return probe;
}

static void prepare_scan(vc_trial *trial) {
    if (!vc_type_is_float(trial->input.type)) {
        trial->input.type = VICINAL_UINT8;
    }
    const vicinal_probe probe = draw_probe(trial);
    vicinal_scan_shape(trial->context, &probe, trial->input.rows, trial->input.cols,
                       &trial->output_rows, &trial->output_cols, NULL);
    trial->output_types[0] = trial->input.type;
    trial->output_count = 1;
    trial->reference_cost = 30;
    snprintf(trial->options, sizeof trial->options, "axis %d, angle %g, radius %g", probe.axis,
             probe.angle, probe.radius);
}

static vicinal_status run_scan(vicinal_context *context, const vc_trial *trial,
                               const vicinal_view *outputs) {
    const vicinal_probe probe = draw_probe(trial);
    return vicinal_scan_convert(context, &trial->input, outputs, &probe);
}

const vc_selftest vc_signal_selftest = {
    .name = "signal",
    .usual_type = VICINAL_FLOAT32,
    .prepare = prepare_signal,
    .run = run_signal,
    .cpu_methods = "signal_fir signal_fir_across signal_fftw signal_plain_fft signal_iq",
    .gpu_methods =
        "signal_fir signal_fir_aligned signal_fir_across signal_fir_across_aligned "
        "signal_fir_plain signal_cufft signal_cufft_in_place signal_cufft_complex signal_iq"};
const vc_selftest vc_scan_selftest = {.name = "scan",
                                      .usual_type = VICINAL_UINT8,
                                      .prepare = prepare_scan,
                                      .run = run_scan,
                                      .cpu_methods = "scan",
                                      .gpu_methods = "scan"};
