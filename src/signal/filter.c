/* The options of the transform, and the design of its FIR filter. */
#include "core/elementary.h"
#include "signal/plan.h"

#define MOST_TAPS 65535
#define MOST_BETA 700 /* beyond it, the window overflows */
#define STEPS_FOR_A_TAP 16
#define MOST_STEPS 4096

static const vicinal_hilbert_options defaults = {.size = sizeof defaults,
                                                 .beta = 6,
                                                 .band_low = NAN,
                                                 .band_high = NAN,
                                                 .border = VICINAL_BORDER_CONSTANT};

void vicinal_hilbert_defaults(vicinal_hilbert_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static vicinal_status check_band(vicinal_context *context, const vicinal_hilbert_options *o) {
    if (!(o->fs >= 0 && o->fs < INFINITY)) {
        return VC_BAD_ARGUMENT(context, "fs must be a positive sampling rate, not %g", o->fs);
    }
    if (isnan(o->band_low) && isnan(o->band_high)) {
        return VICINAL_OK;
    }
    if (o->fs == 0) {
        return VC_BAD_ARGUMENT(context, "band needs fs, the sampling rate");
    }
    if (!(o->band_low >= 0 && o->band_low < o->band_high && o->band_high <= o->fs / 2)) {
        return VC_BAD_ARGUMENT(context, "band must rise within 0 to fs/2 = %g, not from %g to %g",
                               o->fs / 2, o->band_low, o->band_high);
    }
    return VICINAL_OK;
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
        return VC_BAD_ARGUMENT(context,
                               "this border needs taps: the FFT form takes a line as periodic");
    }
    return check_band(context, o);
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

void vc_design_filter(const vicinal_hilbert_options *o, vicinal_type type, void *weights) {
    const int64_t size = vc_type_size(type);
    const int64_t reach = o->taps / 2;
    const bool has_band = !isnan(o->band_low);
    const double low = has_band ? o->band_low / o->fs : 0;
    const double high = has_band ? o->band_high / o->fs : 0.5;
    const double top = o->beta * o->beta / 4;
    const double peak = bessel(top);
    for (int64_t j = 0; j <= reach; j++) {
        vc_complex weight = {j ? 0 : 2 * (high - low), 0};
        if (j > 0 && (has_band || j % 2)) {
            const double along = (double)j / (double)reach;
            const double scale = bessel(top * (1 - along * along)) / peak / (VC_PI * (double)j);
            const vc_complex from = vc_turn(low * (double)j);
            const vc_complex to = vc_turn(high * (double)j);
            weight = (vc_complex){(to.im - from.im) * scale, (from.re - to.re) * scale};
        }
        vc_write_bits((char *)weights + j * size, (int)size,
                      vc_value_bits(o->conjugate ? -weight.im : weight.im, type));
        vc_write_bits((char *)weights + (reach + 1 + j) * size, (int)size,
                      vc_value_bits(weight.re, type));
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

/* Walks outward from the middle of the band. Only the ends of a long filter's need a close look. */
static double band_edge(const double *weights, int64_t reach, double middle, double end,
                        double tolerance) {
    const double step = copysign(1 / (STEPS_FOR_A_TAP * (2.0 * (double)reach + 1)), end - middle);
    const int64_t steps = (int64_t)((end - middle) / step);
    int64_t at = vc_max(steps - MOST_STEPS, 0);
    while (at < steps && passes(weights, reach, middle + (double)(at + 1) * step, tolerance)) {
        at++;
    }
    double edge = middle + (double)at * step;
    for (int i = 1; i < 20; i++) {
        edge += passes(weights, reach, edge + ldexp(step, -i), tolerance) ? ldexp(step, -i) : 0;
    }
    return edge;
}

vicinal_status vicinal_hilbert_passband(vicinal_context *context,
                                        const vicinal_hilbert_options *options, double tolerance,
                                        double *low, double *high) {
    vicinal_hilbert_options o;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_transform(context, options, &o));
    if (!o.taps || !(tolerance > 0 && tolerance < 1) || !low || !high) {
        return VC_BAD_ARGUMENT(context, "a passband needs taps, and a tolerance between 0 and 1");
    }
    double *weights = vc_allocate(context, vc_filter_bytes(&o));
    if (!weights) {
        return VICINAL_ERROR_MEMORY;
    }
    vc_design_filter(&o, VICINAL_FLOAT64, weights);
    const double rate = o.fs > 0 ? o.fs : 1;
    const double from = isnan(o.band_low) ? 0 : o.band_low / rate;
    const double to = isnan(o.band_low) ? 0.5 : o.band_high / rate;
    const double middle = (from + to) / 2;
    const bool has_one = passes(weights, o.taps / 2, middle, tolerance);
    *low = has_one ? rate * band_edge(weights, o.taps / 2, middle, from, tolerance) : NAN;
    *high = has_one ? rate * band_edge(weights, o.taps / 2, middle, to, tolerance) : NAN;
    vc_release(context, weights);
    return VICINAL_OK;
}
