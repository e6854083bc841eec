/* The options of the transform, and the design of its FIR filter. */
#include "base/elementary.h"
#include "base/float_mode.h"
#include "ops/signal/plan.h"

#define MOST_TAPS 65535
#define MOST_BETA 700 /* beyond it, the window overflows */
#define STEPS_FOR_A_TAP 16
#define MOST_STEPS 4096

/* The Kaiser window blurs each edge of the passband. These are the distances from an edge, in half
 * widths of the window's main lobe, at which the gain is within 0.5% of 1, and 60 dB down. */
#define TO_PASS 0.8
#define TO_STOP 0.9

static const vicinal_hilbert_options defaults = {.size = sizeof defaults,
                                                 .beta = 6,
                                                 .band_low = NAN,
                                                 .band_high = NAN,
                                                 .border = VICINAL_BORDER_CONSTANT};

void vicinal_hilbert_defaults(vicinal_hilbert_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vc_take_transform(vicinal_context *context, const vicinal_hilbert_options *given,
                                 vicinal_hilbert_options *o) {
    *o = defaults;
    VC_TRY(vc_take_options(context, "options", o, sizeof *o, given));
    if (o->taps != 0 && (o->taps < 0 || o->taps > MOST_TAPS || o->taps % 2 == 0)) {
        return VC_BAD_ARGUMENT(context, "taps must be odd and from 1 to %d, not %lld", MOST_TAPS,
                               (long long)o->taps);
    }
    if (!(o->beta >= 0 && o->beta <= MOST_BETA)) {
        return VC_BAD_ARGUMENT(context, "beta must be from 0 to %d, not %g", MOST_BETA, o->beta);
    }
    if ((unsigned)o->axis > VICINAL_ALONG_LAYERS) {
        return VC_BAD_ARGUMENT(context, "axis has the unknown value %d", o->axis);
    }
    if (o->border == VICINAL_BORDER_SHRINK || (unsigned)o->border > VICINAL_BORDER_SKIP) {
        return VC_BAD_ARGUMENT(context,
                               "border must be constant, nearest, reflect, mirror, wrap or skip");
    }
    if (!o->taps && o->border != VICINAL_BORDER_CONSTANT && o->border != VICINAL_BORDER_WRAP) {
        return VC_BAD_ARGUMENT(context, "this border needs taps: the FFT form takes a line whole");
    }
    if (!o->taps && o->beta != defaults.beta) {
        return VC_BAD_ARGUMENT(context, "beta needs taps: the FFT form has no window");
    }
    if (!(o->fs >= 0 && o->fs < INFINITY)) {
        return VC_BAD_ARGUMENT(context, "fs must be a positive sampling rate, not %g", o->fs);
    }
    return VICINAL_OK;
}

/* The modified Bessel function I₀, by its series in the square of half its argument. */
static double bessel(double quarter_square) {
    double sum = 1;
    double term = 1;
    for (int k = 1; term > sum * 0x1p-56; k++) {
        term *= quarter_square / (k * k);
        sum += term;
    }
    return sum;
}

static double kaiser(double beta, double along) {
    return bessel(beta * beta / 4 * (1 - along * along));
}

/* Half the width of the main lobe of the window's spectrum, in cycles for each sample. */
static double lobe_of(const vicinal_hilbert_options *o) {
    return sqrt(1 + o->beta * o->beta / (VC_PI * VC_PI)) / (double)vc_max(o->taps - 1, 1);
}

/* An edge of the ideal response: a raised cosine of this width, with its middle here. */
typedef struct edge {
    double middle, width;
} edge;

/* The ideal edge takes what the window's blur leaves of the skirt, so that a long filter rings no
 * more than the FFT form. `outward` is the direction of the skirt. */
static edge place_edge(const vc_frequency_band *band, double end, double skirt, double outward,
                       double lobe) {
    if (skirt == 0) {
        return (edge){end, 0};
    }
    const bool must_stop = band->kind == VC_AGAINST_ALIASES;
    const double blur = (must_stop ? TO_STOP : TO_PASS) * lobe;
    const double width = fmax(skirt - 2 * blur, 0);
    const double shift = must_stop ? skirt - blur - width / 2 : blur + width / 2;
    return (edge){fmin(fmax(end + outward * shift, 0), 0.5), width};
}

static vc_complex edge_term(edge e, int64_t j) {
    const double u = e.width * (double)j;
    const double fade = u == 0                 ? 1
                        : fabs(u - 0.5) < 1e-8 ? VC_PI / 4
                                               : vc_turn(u / 2).re / ((1 - 2 * u) * (1 + 2 * u));
    const vc_complex turn = vc_turn(e.middle * (double)j);
    return (vc_complex){turn.re * fade, turn.im * fade};
}

/* Subtracts a multiple of the window from the cosines, so that a constant input gives 0. That
 * changes the gain only within the main lobe. */
static void remove_offset(double beta, int64_t reach, double *cosines) {
    double gain = 0;
    double area = 0;
    for (int64_t j = reach; j >= 0; j--) {
        gain += (j ? 2 : 1) * cosines[j];
        area += (j ? 2 : 1) * kaiser(beta, (double)j / (double)vc_max(reach, 1));
    }
    for (int64_t j = 0; j <= reach; j++) {
        cosines[j] -= gain * (kaiser(beta, (double)j / (double)vc_max(reach, 1)) / area);
    }
}

static void design(const vicinal_hilbert_options *o, const vc_frequency_band *band, double *sines) {
    const int64_t reach = o->taps / 2;
    double *cosines = sines + reach + 1;
    const edge low = place_edge(band, band->low, band->low_skirt, -1, lobe_of(o));
    const edge high = place_edge(band, band->high, band->high_skirt, 1, lobe_of(o));
    const double peak = kaiser(o->beta, 0);
    for (int64_t j = 0; j <= reach; j++) {
        vc_complex weight = {j ? 0 : 2 * (high.middle - low.middle), 0};
        if (j > 0 && (band->kind != VC_ALL_FREQUENCIES || j % 2)) {
            const double scale =
                kaiser(o->beta, (double)j / (double)reach) / peak / (VC_PI * (double)j);
            const vc_complex from = edge_term(low, j);
            const vc_complex to = edge_term(high, j);
            weight = (vc_complex){(to.im - from.im) * scale, (from.re - to.re) * scale};
        }
        sines[j] = vc_imaginary_sign(o, band) * weight.im;
        cosines[j] = weight.re;
    }
    if (band->low > 0) {
        remove_offset(o->beta, reach, cosines);
    }
}

static bool passes(const double *sines, int64_t reach, double frequency, double tolerance) {
    const double *cosines = sines + reach + 1;
    const vc_complex step = vc_turn(frequency);
    vc_complex turn = {1, 0};
    vc_complex gain = {cosines[0], 0};
    for (int64_t j = 1; j <= reach; j++) {
        turn = (vc_complex){turn.re * step.re - turn.im * step.im,
                            turn.re * step.im + turn.im * step.re};
        gain.re += 2 * cosines[j] * turn.re;
        gain.im += 2 * sines[j] * turn.im;
    }
    return fabs(gain.re - 1) <= tolerance && fabs(fabs(gain.im) - 1) <= tolerance;
}

/* Designs the filter, and tells whether its gain at the passband's center is 1. A passband that the
 * user gave must also be wide enough to have that gain with edges in the middle of its skirts: a
 * filter can pass a narrower one only by keeping mostly other frequencies. */
static bool is_long_enough(const vicinal_hilbert_options *o, const vc_frequency_band *band,
                           double *weights) {
    design(o, band, weights);
    return band->kind == VC_ALL_FREQUENCIES ||
           ((band->kind == VC_AGAINST_ALIASES ||
             TO_PASS * lobe_of(o) <= (0.5 + 0.125) * (band->high - band->low)) &&
            passes(weights, o->taps / 2, (band->low + band->high) / 2, VC_GAIN_TOLERANCE));
}

static vicinal_status refuse_taps(vicinal_context *context, const vicinal_hilbert_options *given,
                                  const vc_frequency_band *band) {
    vicinal_hilbert_options o = *given;
    double *weights = vc_allocate(context, (MOST_TAPS + 1) * sizeof *weights);
    if (!weights) {
        return VICINAL_ERROR_MEMORY;
    }
    bool is_found = false;
    while (!is_found && o.taps < MOST_TAPS) {
        o.taps = vc_min(o.taps + 2 + o.taps / 32 * 2, MOST_TAPS);
        is_found = is_long_enough(&o, band, weights);
    }
    vc_release(context, weights);
    const char *what = band->kind == VC_GIVEN_PASSBAND ? "band" : "what decimation keeps around fc";
    return is_found ? VC_BAD_ARGUMENT(context,
                                      "%lld taps would do, but %lld are too few for a gain within "
                                      "1%% at the center of %s",
                                      (long long)o.taps, (long long)given->taps, what)
                    : VC_BAD_ARGUMENT(context,
                                      "no number of taps gives a gain within 1%% at the center of "
                                      "%s: is it in the unit of fs?",
                                      what);
}

vicinal_status vc_design_filter(vicinal_context *context, const vicinal_hilbert_options *o,
                                const vc_frequency_band *band, vicinal_type type, void *weights) {
    if (!is_long_enough(o, band, weights)) {
        return refuse_taps(context, o, band);
    }
    for (int64_t j = 0; type == VICINAL_FLOAT32 && j <= o->taps; j++) { /* narrowed in place */
        const double weight = vc_bits_double(vc_read_bits((char *)weights + 8 * j, 8));
        vc_write_bits((char *)weights + 4 * j, 4, vc_value_bits(weight, type));
    }
    return VICINAL_OK;
}

/* Finds where the gain leaves the tolerance, by walking outward from the passband's middle, at most
 * to `limit`. For a long filter, only the part near the passband's `end` needs a close look. */
static double passband_edge(const double *weights, int64_t reach, double middle, double end,
                            double limit, double tolerance) {
    const double step = copysign(1 / (STEPS_FOR_A_TAP * (2.0 * (double)reach + 1)), limit - middle);
    const int64_t steps = (int64_t)((limit - middle) / step);
    int64_t at = vc_max((int64_t)((end - middle) / step) - MOST_STEPS, 0);
    while (at < steps && passes(weights, reach, middle + (double)(at + 1) * step, tolerance)) {
        at++;
    }
    double found = middle + (double)at * step;
    for (int i = 1; i < 20; i++) {
        found += passes(weights, reach, found + ldexp(step, -i), tolerance) ? ldexp(step, -i) : 0;
    }
    return found;
}

vicinal_status vc_find_passband(vicinal_context *context, const vicinal_hilbert_options *o,
                                const vc_frequency_band *band, double tolerance, double edges[2]) {
    double *weights = vc_allocate(context, vc_filter_bytes(o));
    if (!weights) {
        return VICINAL_ERROR_MEMORY;
    }
    const double middle = (band->low + band->high) / 2;
    const bool has_one =
        is_long_enough(o, band, weights) && passes(weights, o->taps / 2, middle, tolerance);
    for (int side = 0; side < 2; side++) {
        const double end = side ? band->high : band->low;
        const double found =
            has_one ? passband_edge(weights, o->taps / 2, middle, end, 0.5 * side, tolerance) : NAN;
        edges[side != vc_is_inverted(band)] =
            (o->fs > 0 ? o->fs : 1) *
            (0.5 * (double)band->zone + (vc_is_inverted(band) ? 0.5 - found : found));
    }
    vc_release(context, weights);
    return VICINAL_OK;
}

vicinal_status vicinal_hilbert_passband(vicinal_context *context,
                                        const vicinal_hilbert_options *options, double tolerance,
                                        double *low, double *high) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_hilbert_options o;
    vc_frequency_band band;
    double edges[2];
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_transform(context, options, &o));
    VC_TRY(vc_find_frequency_band(context, &o, NULL, 1, &band));
    if (!o.taps || !(tolerance > 0 && tolerance < 1) || !low || !high) {
        return VC_BAD_ARGUMENT(context, "a passband needs taps, and a tolerance between 0 and 1");
    }
    VC_TRY(vc_find_passband(context, &o, &band, tolerance, edges));
    *low = edges[0];
    *high = edges[1];
    return VICINAL_OK;
}
