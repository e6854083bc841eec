/* The entry points of the analytic signal, its envelope, IQ and B-mode. */
#include "base/elementary.h"
#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/signal/plan.h"

#define MOST_GAIN 600 /* dB, which float32 can hold */

static const vicinal_bmode_options bmode_defaults = {
    .size = sizeof bmode_defaults, .dynamic_range = 60, .reference = NAN};

void vicinal_bmode_defaults(vicinal_bmode_options *options, size_t size) {
    vc_give_options(options, size, &bmode_defaults, sizeof bmode_defaults);
}

/* A call, and the tables that it has allocated. */
typedef struct call {
    vicinal_context *context;
    vicinal_hilbert_options options;
    const double *fc; /* of demodulation; else NULL */
    vc_frequency_band band;
    vc_signal_spec spec;
    vc_grid grid;
    vicinal_type real;
    void *weights, *bin_gains, *table;
} call;

static vicinal_status create_table(const call *c, int64_t count, void **table) {
    *table = vc_allocate(c->context, (size_t)(count * vc_type_size(c->real)));
    return *table ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

static vicinal_status set_entry(const call *c, void *table, int64_t index, double value) {
    const int size = vc_type_size(c->real);
    vc_write_bits((char *)table + index * size, size, vc_value_bits(value, c->real));
    return (index + 1) % (1 << 20) ? VICINAL_OK : vc_poll(c->context, 0);
}

static vicinal_status take_bins(call *c) {
    const vc_signal_spec *spec = &c->spec;
    const int64_t count = spec->last_bin - spec->first_bin + 1;
    VC_TRY(vc_check_bins(c->context, &c->options, &c->band, spec->length));
    VC_TRY(create_table(c, count, &c->bin_gains));
    for (int64_t i = 0; i < count; i++) {
        const double frequency = (double)(spec->first_bin + i) / (double)vc_max(spec->points, 1);
        VC_TRY(set_entry(c, c->bin_gains, i, vc_passband_gain(&c->band, frequency)));
    }
    c->spec.bin_gains = c->bin_gains;
    return VICINAL_OK;
}

static vicinal_status begin(call *c, const vicinal_view *input, const vicinal_view *output,
                            const vicinal_hilbert_options *options) {
    const vicinal_hilbert_options *o = &c->options;
    VC_TRY(vc_begin_call(c->context));
    VC_TRY(vc_take_transform(c->context, options, &c->options));
    if (!c->fc && o->t0 != 0) {
        return VC_BAD_ARGUMENT(c->context, "t0 applies only to demodulating");
    }
    VC_TRY(vc_find_frequency_band(c->context, o, c->fc, vc_max(c->spec.decimation, 1), &c->band));
    if (o->taps && !(c->weights = vc_allocate(c->context, vc_filter_bytes(o)))) {
        return VICINAL_ERROR_MEMORY;
    }
    VC_TRY(vc_signal_open(c->context, &c->grid, &c->spec, input, output, o, &c->band, c->weights));
    c->real = vicinal_envelope_type(input->type);
    return o->taps                ? vc_design_filter(c->context, o, &c->band, c->real, c->weights)
           : c->spec.has_passband ? take_bins(c)
                                  : VICINAL_OK;
}

static vicinal_status release(const call *c, vicinal_status status) {
    if (c->context) {
        vc_release(c->context, c->weights);
        vc_release(c->context, c->bin_gains);
        vc_release(c->context, c->table);
    }
    return status;
}

/* Runs the call if `status` is OK, and releases its tables. */
static vicinal_status end(call *c, vicinal_status status) {
    status = status == VICINAL_OK ? vc_grid_run(c->context, &c->grid) : status;
    if (status == VICINAL_OK && c->spec.form == VC_BY_FIR && !c->spec.found_peak) {
        status = vc_warn_of_loss(c->context, &c->grid, &c->options, &c->band);
    }
    return release(c, status);
}

vicinal_status vicinal_hilbert(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *output, const vicinal_hilbert_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    call c = {.context = context, .spec.result = VC_ANALYTIC};
    return end(&c, begin(&c, input, output, options));
}

vicinal_status vicinal_envelope(vicinal_context *context, const vicinal_view *input,
                                const vicinal_view *output,
                                const vicinal_hilbert_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    call c = {.context = context, .spec.result = VC_ENVELOPE};
    return end(&c, begin(&c, input, output, options));
}

static vicinal_status take_carrier(call *c, double fc) {
    const double start = fc * c->options.t0;
    if (!isfinite(start)) {
        return VC_BAD_ARGUMENT(c->context, "t0 must be a finite time, not %g", c->options.t0);
    }
    const int64_t count = vc_ceil_div(c->spec.length, c->spec.decimation);
    VC_TRY(create_table(c, 2 * count, &c->table));
    for (int64_t n = 0; n < count; n++) {
        const vc_complex phase =
            vc_turn(fc / c->options.fs * (double)(n * c->spec.decimation) + (start - floor(start)));
        VC_TRY(set_entry(c, c->table, 2 * n, phase.re));
        VC_TRY(set_entry(c, c->table, 2 * n + 1, c->options.conjugate ? phase.im : -phase.im));
    }
    c->spec.phases = c->table;
    return VICINAL_OK;
}

vicinal_status vicinal_demodulate(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_view *output, double fc, int64_t decimation,
                                  const vicinal_hilbert_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (context && decimation < 1) {
        return VC_BAD_ARGUMENT(context, "decimation must be at least 1, not %lld",
                               (long long)decimation);
    }
    call c = {.context = context, .fc = &fc, .spec = {.result = VC_IQ, .decimation = decimation}};
    const vicinal_status status = begin(&c, input, output, options);
    return end(&c, status == VICINAL_OK ? take_carrier(&c, fc) : status);
}

static vicinal_status take_gain(call *c, const vicinal_bmode_options *o) {
    const int64_t length = c->spec.length;
    if (o->gains && o->gain_count != length) {
        return VC_BAD_ARGUMENT(c->context, "gain has %lld values, but a line has %lld samples",
                               (long long)o->gain_count, (long long)length);
    }
    if (!o->gains && o->gain == 0) {
        return VICINAL_OK;
    }
    VC_TRY(create_table(c, length, &c->table));
    for (int64_t i = 0; i < length; i++) {
        const double given = o->gains ? o->gains[i] : o->gain;
        if (!(fabs(given) <= MOST_GAIN)) {
            return VC_BAD_ARGUMENT(c->context, "gain must be within %d dB of 0, not %g", MOST_GAIN,
                                   given);
        }
        const double share = o->gains ? 1 : (double)i / (double)vc_max(length - 1, 1);
        VC_TRY(set_entry(c, c->table, i, vc_exp(given * share * (VC_LN10 / 20))));
    }
    c->spec.gains = c->table;
    return VICINAL_OK;
}

static vicinal_status take_levels(call *c, const vicinal_bmode_options *o) {
    if (!(o->dynamic_range > 0 && o->dynamic_range < INFINITY)) {
        return VC_BAD_ARGUMENT(c->context, "dynamic_range must be a positive number of dB, not %g",
                               o->dynamic_range);
    }
    if (o->reference <= 0 || o->reference == INFINITY) {
        return VC_BAD_ARGUMENT(c->context, "reference must be a positive envelope, not %g",
                               o->reference);
    }
    const vc_box *box = &c->grid.targets[0].box;
    if (isnan(o->reference) &&
        (box->rows != c->grid.source.y.whole || box->cols != c->grid.source.x.whole)) {
        return VC_BAD_ARGUMENT(c->context, "a region of a B-mode image needs a reference");
    }
    c->spec.slope = fmin(255 * 20 * (VC_LN2_HIGH + VC_LN2_LOW) / VC_LN10 / o->dynamic_range, 1e30);
    c->spec.reference = o->reference;
    c->grid.cpu_cost = (c->grid.cpu_cost + 0.5) * (isnan(o->reference) ? 2 : 1);
    return take_gain(c, o);
}

/* Sets up a call of B-mode. With `only_reads` the call has no output, as when it finds the peak. */
static vicinal_status begin_levels(call *c, const vicinal_view *input, const vicinal_view *output,
                                   const vicinal_hilbert_options *transform,
                                   const vicinal_bmode_options *given, bool only_reads) {
    vicinal_bmode_options o = bmode_defaults;
    VC_TRY(vc_begin_call(c->context));
    VC_TRY(vc_view_check(c->context, "input", input));
    VC_TRY(vc_take_options(c->context, "options", &o, sizeof o, given));
    if ((unsigned)o.input > VICINAL_INPUT_ENVELOPE) {
        return VC_BAD_ARGUMENT(c->context, "input has the unknown value %d", o.input);
    }
    if (o.input != VICINAL_INPUT_UNSAID && vc_type_is_complex(input->type)) {
        return VC_BAD_ARGUMENT(c->context, "complex samples are IQ, so leave input out");
    }
    c->spec.result = VC_LEVELS;
    c->spec.form = o.input == VICINAL_INPUT_ENVELOPE ? VC_GIVEN : c->spec.form;
    if (only_reads) {
        /* A grid needs an output. This one is never touched, and claims a place other than the
         * input's, so that the two cannot overlap. */
        vicinal_view unwritten = vicinal_host_view(c, VICINAL_UINT8, input->rows, input->cols);
        unwritten.layers = input->layers;
        unwritten.place = input->place == VICINAL_HOST ? VICINAL_CUDA(0) : VICINAL_HOST;
        VC_TRY(begin(c, input, &unwritten, transform));
        c->grid.target_place = VICINAL_HOST;
        o.reference = NAN;
        return take_levels(c, &o);
    }
    VC_TRY(begin(c, input, output, transform));
    VC_TRY(take_levels(c, &o));
    if (o.input == VICINAL_INPUT_UNSAID && vc_survey_signs(&c->grid) == VICINAL_INPUT_ENVELOPE) {
        return VC_BAD_ARGUMENT(c->context,
                               "no sample is negative, so these may be an envelope already: pass "
                               "--input=envelope, or --input=rf for RF with an offset");
    }
    return VICINAL_OK;
}

vicinal_status vicinal_bmode(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, const vicinal_hilbert_options *transform,
                             const vicinal_bmode_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    call c = {.context = context};
    return end(&c, begin_levels(&c, input, output, transform, options, false));
}

vicinal_status vicinal_bmode_peak(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_hilbert_options *transform,
                                  const vicinal_bmode_options *options, double *peak) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (!context || !peak) {
        return context ? VC_BAD_ARGUMENT(context, "peak is NULL") : VICINAL_ERROR_ARGUMENT;
    }
    const bool verify = context->verify;
    call c = {.context = context, .spec.found_peak = peak};
    *peak = 0;
    context->verify = false;
    const vicinal_status status = end(&c, begin_levels(&c, input, NULL, transform, options, true));
    context->verify = verify;
    return status;
}

vicinal_status vicinal_bmode_survey(vicinal_context *context, const vicinal_view *input,
                                    const vicinal_hilbert_options *transform,
                                    vicinal_bmode_input *found) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (!context || !found) {
        return context ? VC_BAD_ARGUMENT(context, "found is NULL") : VICINAL_ERROR_ARGUMENT;
    }
    call c = {.context = context};
    const vicinal_status status = begin_levels(&c, input, NULL, transform, NULL, true);
    *found = status == VICINAL_OK ? vc_survey_signs(&c.grid) : VICINAL_INPUT_UNSAID;
    return release(&c, status);
}
