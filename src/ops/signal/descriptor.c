/* The descriptors of the operations on lines of samples. */
#include "base/os.h"
#include "call/options.h"

#include <vicinal/signal.h>

#define INPUTS "- rf envelope"
#define UNSAID_AXIS INT64_MIN

/* For each sample of a line that is held whole: gains or phases, or the FFT's buffers and plan. */
#define TABLE_BYTES 16
#define FFT_REALS 11

vicinal_status vicinal_parse_bmode_input(vicinal_context *context, const char *text,
                                         vicinal_bmode_input *input) {
    return vc_parse_choice(context, "input", INPUTS, text, input);
}

typedef struct signal_call {
    vicinal_hilbert_options options;
    vicinal_bmode_options levels;
    const vicinal_option *band, *gain;
    int64_t axis, decimation;
    double fc, tolerance;
    bool doubts_input, lacks_reference; /* the survey is to settle these */
} signal_call;

/* What B-mode's survey carries. */
typedef struct level_findings {
    double peak;
    bool has_negative, has_positive;
} level_findings;

#define FILTER_OPTIONS(taps_flags)                                                                 \
    {VC_OPTION(INTEGER, signal_call, options.taps, "taps", "N",                                    \
               "use an FIR filter of this odd length (default: the FFT)"),                         \
     .least = 1, .most = INT32_MAX, .flags = (taps_flags)},                                        \
        {VC_OPTION(REAL, signal_call, options.beta, "beta", "B",                                   \
                   "of the filter's Kaiser window (default 6; 0 for none)")},                      \
        {VC_OPTION(REAL, signal_call, options.fs, "fs", "HZ",                                      \
                   "the sampling rate (default: a sound file's own)"),                             \
         .flags = VICINAL_OPTION_NONZERO},                                                         \
    {                                                                                              \
        VC_OPTION(ANY, signal_call, band, "band", "LOW,HIGH", "keep only these frequencies")       \
    }
#define TRANSFORM_OPTIONS                                                                          \
    FILTER_OPTIONS(0),                                                                             \
        {VC_OPTION(CHOICE, signal_call, options.border, "border", "B",                             \
                   "constant (default), nearest, reflect, mirror, wrap or skip"),                  \
         .choices = VC_BORDERS},                                                                   \
        {VC_OPTION(INTEGER, signal_call, axis, "axis", "A",                                        \
                   "the axis of the samples (default: the last that is longer than 1)"),           \
         .least = -INT64_MAX},                                                                     \
        {VC_OPTION(SWITCH, signal_call, options.conjugate, "conjugate", NULL,                      \
                   "flip the sign of the imaginary part, in hilbert and demodulate")},             \
        VC_NODATA_OPTION

static const vicinal_option_info transform_options[] = {TRANSFORM_OPTIONS, {0}};

static const vicinal_option_info demodulate_options[] = {
    {VC_OPTION(REAL, signal_call, fc, "fc", "HZ",
               "the frequency that is moved to 0; it may lie above half of --fs"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(REAL, signal_call, options.t0, "t0", "SECONDS",
               "the time of a line's first sample (default 0)")},
    {VC_OPTION(INTEGER, signal_call, decimation, "decimation", "N",
               "keep every Nth sample, and remove what would alias (default 1)"),
     .least = 1},
    TRANSFORM_OPTIONS,
    {0}};

static const vicinal_option_info bmode_options[] = {
    {VC_OPTION(CHOICE, signal_call, levels.input, "input", "KIND",
               "rf, or envelope to only compress; floats with none negative need it"),
     .choices = INPUTS},
    {VC_OPTION(REAL, signal_call, levels.dynamic_range, "dynamic_range", "DB",
               "from white down to black (default 60)")},
    {VC_OPTION(ANY, signal_call, gain, "gain", "DB|FILE",
               "a total that rises evenly with depth, or a file with dB for each sample")},
    {VC_OPTION(REAL, signal_call, levels.reference, "reference", "E",
               "the envelope that is white (default: the largest)")},
    TRANSFORM_OPTIONS,
    {0}};

static const vicinal_option_info passband_options[] = {
    FILTER_OPTIONS(VICINAL_OPTION_REQUIRED),
    {VC_OPTION(REAL, signal_call, tolerance, "tolerance", "T",
               "how far the gain may lie from 1 (default 0.01)")},
    {0}};

static void set_defaults(void *room) {
    signal_call *s = room;
    vicinal_hilbert_defaults(&s->options, sizeof s->options);
    vicinal_bmode_defaults(&s->levels, sizeof s->levels);
    s->axis = UNSAID_AXIS;
    s->decimation = 1;
    s->tolerance = 0.01;
}

/* In text, a colon or a dash may part the two frequencies too. */
static vicinal_status take_band(vc_call *call, signal_call *s) {
    const vicinal_option *band = s->band;
    double *low = &s->options.band_low;
    double *high = &s->options.band_high;
    bool is_pair = false;
    if (band && band->text) {
        char *end = NULL;
        *low = vc_strtod(band->text, &end);
        const char *second = end > band->text && *end && strchr(",:-", *end) ? end + 1 : NULL;
        *high = second ? vc_strtod(second, &end) : NAN;
        is_pair = second && end > second && !*end;
    } else if (band && band->item_count == 2) {
        is_pair = vc_take_real(call->context, "band", &band->items[0], low) == VICINAL_OK &&
                  vc_take_real(call->context, "band", &band->items[1], high) == VICINAL_OK;
    }
    char text[VC_SPELLED_SIZE];
    return !band || (is_pair && !isnan(*low + *high))
               ? VICINAL_OK
               : VC_FAIL(call->context,
                         is_pair || band->text ? VICINAL_ERROR_ARGUMENT : VICINAL_ERROR_TYPE,
                         "--band must be a pair of frequencies, such as 2e6,8e6, not %s",
                         vc_spell_value(band, text));
}

static bool is_transformed(const vc_call *call, const signal_call *s) {
    return !vc_type_is_complex(call->inputs->type) && s->levels.input != VICINAL_INPUT_ENVELOPE;
}

/* With `cuts_lines`, a filter needs only the samples in its reach. */
static vicinal_status plan_lines(vc_call *call, const char *name, vicinal_type type,
                                 bool cuts_lines) {
    signal_call *s = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    vicinal_plan *plan = call->plan;
    char shape[VC_SPELLED_SIZE];
    if (s->axis != UNSAID_AXIS && (s->axis < -grid->axis_count || s->axis >= grid->axis_count)) {
        return VC_BAD_ARGUMENT(call->context, "--axis is %lld, but the input has the shape %s",
                               (long long)s->axis,
                               vc_spell_shape(plan->shape, plan->axis_count, shape, sizeof shape));
    }
    const int axis = call->sample_axis =
        s->axis == UNSAID_AXIS ? vc_sample_axis(grid) : (int)vc_modulo(s->axis, grid->axis_count);
    const bool by_fft = !s->options.taps && is_transformed(call, s);
    const int real_size = vc_type_size(vicinal_envelope_type(call->inputs->type));
    plan->is_whole[axis] = by_fft || !cuts_lines;
    plan->reach[axis] = is_transformed(call, s) ? s->options.taps / 2 : 0;
    plan->wraps[axis] = s->options.border == VICINAL_BORDER_WRAP;
    plan->steps[axis] = s->decimation;
    plan->shape[axis] = plan->shape[axis] ? (plan->shape[axis] - 1) / s->decimation + 1 : 0;
    plan->scratch = by_fft ? FFT_REALS * real_size * (type == VICINAL_UINT8 ? 2 : 1) : TABLE_BYTES;
    s->options.nodata = call->inputs->nodata;
    vc_plan_grid(call, name, type,
                 type == VICINAL_UINT8 ? (vicinal_number){VICINAL_NUMBER_NONE, {0}}
                                       : vicinal_real(NAN));
    return take_band(call, s);
}

static vicinal_hilbert_options *options_for(const vc_call *call, const vc_views *views) {
    signal_call *s = call->options;
    s->options.mask = views->masks[0];
    s->options.axis = views->axis;
    return &s->options;
}

static vicinal_status plan_hilbert(vc_call *call) {
    return plan_lines(call, "analytic", vicinal_hilbert_type(call->inputs->type), true);
}

static vicinal_status run_hilbert(vc_call *call, const vc_views *views) {
    return vicinal_hilbert(call->context, views->inputs, views->outputs, options_for(call, views));
}

static vicinal_status plan_envelope(vc_call *call) {
    return plan_lines(call, "envelope", vicinal_envelope_type(call->inputs->type), true);
}

static vicinal_status run_envelope(vc_call *call, const vc_views *views) {
    return vicinal_envelope(call->context, views->inputs, views->outputs, options_for(call, views));
}

static vicinal_status plan_demodulate(vc_call *call) {
    return plan_lines(call, "iq", vicinal_hilbert_type(call->inputs->type), false);
}

static vicinal_status run_demodulate(vc_call *call, const vc_views *views) {
    const signal_call *s = call->options;
    return vicinal_demodulate(call->context, views->inputs, views->outputs, s->fc, s->decimation,
                              options_for(call, views));
}

static vicinal_status take_gain(vc_call *call, signal_call *s) {
    const vicinal_view *each = s->gain ? s->gain->array : NULL;
    if (!each) {
        return s->gain ? vc_take_real(call->context, "gain", s->gain, &s->levels.gain) : VICINAL_OK;
    }
    s->levels.gains = each->data ? each->data : &s->levels.gain;
    s->levels.gain_count = each->layers * each->rows * each->cols;
    return each->type == VICINAL_FLOAT64 && each->layers * vc_min(each->rows, each->cols) <= 1
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(call->context, "--gain must have one value for each sample");
}

/* One negative sample makes all of the input RF. Under silence any reference will do. */
static vicinal_status plan_bmode(vc_call *call) {
    signal_call *s = call->options;
    const level_findings *found = vc_findings(call);
    VC_TRY(plan_lines(call, "levels", VICINAL_UINT8, false));
    VC_TRY(take_gain(call, s));
    s->doubts_input =
        s->levels.input == VICINAL_INPUT_UNSAID && vc_type_is_float(call->inputs->type);
    s->lacks_reference = isnan(s->levels.reference);
    if (!call->state->passes) {
        const bool is_open = s->doubts_input || s->lacks_reference;
        call->plan->need = is_open ? VICINAL_NEEDS_SURVEY_IF_CUT : VICINAL_NEEDS_NOTHING;
        return VICINAL_OK;
    }
    if (s->doubts_input && found->has_positive && !found->has_negative) {
        return VC_BAD_ARGUMENT(call->context,
                               "no sample is negative, so these may be an envelope already: pass "
                               "--input=envelope, or --input=rf for RF with an offset");
    }
    s->levels.input = s->doubts_input ? VICINAL_INPUT_RF : s->levels.input;
    s->levels.reference = !s->lacks_reference ? s->levels.reference
                          : found->peak > 0   ? found->peak
                                              : 1;
    return VICINAL_OK;
}

static vicinal_status survey_bmode(vc_call *call, const vc_views *views) {
    const signal_call *s = call->options;
    level_findings *found = vc_findings(call);
    if (s->doubts_input && !found->has_negative) {
        vicinal_bmode_input look = VICINAL_INPUT_UNSAID;
        VC_TRY(vicinal_bmode_survey(call->context, views->inputs, options_for(call, views), &look));
        found->has_negative = look == VICINAL_INPUT_RF;
        found->has_positive |= look == VICINAL_INPUT_ENVELOPE;
    }
    double peak = 0;
    if (s->lacks_reference) {
        VC_TRY(vicinal_bmode_peak(call->context, views->inputs, options_for(call, views),
                                  &s->levels, &peak));
    }
    found->peak = fmax(found->peak, peak);
    call->state->is_settled = !s->lacks_reference && found->has_negative;
    return VICINAL_OK;
}

static void merge_findings(void *carried, const void *other) {
    level_findings *found = carried;
    const level_findings *more = other;
    *found =
        (level_findings){fmax(found->peak, more->peak), found->has_negative || more->has_negative,
                         found->has_positive || more->has_positive};
}

static vicinal_status run_bmode(vc_call *call, const vc_views *views) {
    const signal_call *s = call->options;
    return vicinal_bmode(call->context, views->inputs, views->outputs, options_for(call, views),
                         &s->levels);
}

static vicinal_status plan_passband(vc_call *call) {
    vc_plan_other(call, "passband", VICINAL_KIND_TABLE);
    return take_band(call, call->options);
}

static vicinal_status run_passband(vc_call *call, const vc_views *views) {
    (void)views;
    const signal_call *s = call->options;
    double *ends = NULL;
    VC_TRY(vc_table_room(call, 2 * sizeof *ends, (void **)&ends));
    vicinal_table *table = vc_begin_table(call, 0, 1);
    vc_add_column(table, "low", VICINAL_FLOAT64, 1, ends);
    vc_add_column(table, "high", VICINAL_FLOAT64, 1, ends + 1);
    return vicinal_hilbert_passband(call->context, &s->options, s->tolerance, ends, ends + 1);
}

#define ON_LINES(name, summary, table)                                                             \
    .about = {name, summary, VICINAL_READS_LINES, {&vc_grid_in}, {&vc_grid_out}},                  \
    .options = (table), .options_size = sizeof(signal_call), .set_defaults = set_defaults

const vc_operation vc_hilbert_operation = {
    ON_LINES("hilbert", "the analytic signal of each line of samples", transform_options),
    .plan = plan_hilbert, .run = run_hilbert};

const vc_operation vc_envelope_operation = {
    ON_LINES("envelope", "the magnitude of the analytic signal", transform_options),
    .plan = plan_envelope, .run = run_envelope};

const vc_operation vc_demodulate_operation = {
    ON_LINES("demodulate", "IQ samples from RF lines", demodulate_options), .plan = plan_demodulate,
    .run = run_demodulate};

const vc_operation vc_bmode_operation = {
    ON_LINES("bmode", "an ultrasound picture from RF, IQ or an envelope", bmode_options),
    .plan = plan_bmode, .run = run_bmode, .survey = survey_bmode, .merge = merge_findings};

static const vicinal_port passband = {.name = "passband", .kind = VICINAL_KIND_TABLE};

const vc_operation vc_passband_operation = {.about = {"passband",
                                                      "the frequencies that an FIR filter passes",
                                                      VICINAL_READS_NOTHING,
                                                      {NULL},
                                                      {&passband}},
                                            .options = passband_options,
                                            .options_size = sizeof(signal_call),
                                            .set_defaults = set_defaults,
                                            .plan = plan_passband,
                                            .run = run_passband};
