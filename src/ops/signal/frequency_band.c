/* Works out a call's passband from its options.
 *
 * Sampling folds each Nyquist zone, from k·fs/2 to (k + 1)·fs/2, onto the first, and reverses those
 * with an odd k. The analytic signal of a reversed zone is the conjugate of that of its samples. */
#include "ops/signal/frequency_band.h"

#include "base/elementary.h"

#define SKIRT 0.25 /* a skirt's width, as a share of the given passband's */
#define FLAT 0.8   /* the share of the decimated spectrum that keeps a gain of 1 */
#define SLACK 1e-9 /* for rounding, in zones or bins */
#define MOST_ZONES 1e6

static double folded(double frequency, double zone) {
    const double within = frequency - zone / 2;
    const double found = fmod(zone, 2) == 0 ? within : 0.5 - within;
    return found < SLACK * 1e-3 ? 0 : found > 0.5 - SLACK * 1e-3 ? 0.5 : found;
}

static vicinal_status take_band(vicinal_context *context, const vicinal_hilbert_options *o,
                                const double *fc, vc_frequency_band *band) {
    if (o->fs == 0) {
        return VC_BAD_ARGUMENT(context, "band needs fs, the sampling rate");
    }
    const double low = o->band_low / o->fs;
    const double high = o->band_high / o->fs;
    const double zone = floor(2 * low + SLACK);
    if (!(low >= 0 && low < high && 2 * high <= zone + 1 + SLACK && zone < MOST_ZONES)) {
        return VC_BAD_ARGUMENT(context,
                               "band must rise within 0 to fs/2 = %g, or between two later "
                               "multiples of that, not from %g to %g",
                               o->fs / 2, o->band_low, o->band_high);
    }
    if (fc && fabs(2 * fmax(*fc, 0) / o->fs - zone - 0.5) > 0.5 + SLACK) {
        return VC_BAD_ARGUMENT(context,
                               "fc (%g) and band (%g to %g) must lie between the same multiples of "
                               "fs/2 = %g: give both as the true frequencies",
                               *fc, o->band_low, o->band_high, o->fs / 2);
    }
    band->kind = VC_GIVEN_PASSBAND;
    band->zone = (int64_t)zone;
    band->low = folded(vc_is_inverted(band) ? high : low, zone);
    band->high = folded(vc_is_inverted(band) ? low : high, zone);
    /* A skirt is narrower where it must be to end at 0 or fs/2, so that an offset is removed. */
    band->low_skirt = fmin(SKIRT * (high - low), band->low);
    band->high_skirt = fmin(SKIRT * (high - low), 0.5 - band->high);
    return VICINAL_OK;
}

static vicinal_status take_carrier(vicinal_context *context, double fc, double fs,
                                   int64_t decimation, vc_frequency_band *band) {
    const double zones = 2 * fc / fs;
    if (zones > 0.5 && fabs(zones - round(zones)) <= SLACK) {
        return VC_BAD_ARGUMENT(context,
                               "fc is a multiple of fs/2 = %g, so the samples cannot tell the "
                               "frequencies above it from those below: give band",
                               fs / 2);
    }
    const double zone = fmax(floor(zones), 0);
    band->zone = (int64_t)zone;
    if (decimation == 1) {
        return VICINAL_OK;
    }
    if (fc < 0) {
        return VC_BAD_ARGUMENT(context, "decimation around a negative fc (%g) needs band", fc);
    }
    /* A side on which the zone ends before any frequency would alias needs no filter. */
    const double center = folded(fc / fs, zone);
    const double half = 0.5 / (double)decimation;
    const bool cuts_low = center >= half * (1 - SLACK);
    const bool cuts_high = 0.5 - center >= half * (1 - SLACK);
    band->kind = VC_AGAINST_ALIASES;
    band->low = cuts_low ? center - FLAT * half : 0;
    band->high = cuts_high ? center + FLAT * half : 0.5;
    band->low_skirt = cuts_low ? (1 - FLAT) * half : 0;
    band->high_skirt = cuts_high ? (1 - FLAT) * half : 0;
    return VICINAL_OK;
}

vicinal_status vc_find_frequency_band(vicinal_context *context, const vicinal_hilbert_options *o,
                                      const double *fc, int64_t decimation,
                                      vc_frequency_band *band) {
    *band = (vc_frequency_band){.kind = VC_ALL_FREQUENCIES, .high = 0.5};
    if (fc && o->fs == 0) {
        return VC_BAD_ARGUMENT(context, "demodulating needs fs, the sampling rate");
    }
    if (fc && !(fabs(2 * *fc / o->fs) < MOST_ZONES)) {
        return VC_BAD_ARGUMENT(context, "fc must be a finite frequency in the unit of fs, not %g",
                               *fc);
    }
    if (!isnan(o->band_low) || !isnan(o->band_high)) {
        return take_band(context, o, fc, band);
    }
    return fc ? take_carrier(context, *fc, o->fs, decimation, band) : VICINAL_OK;
}

double vc_passband_gain(const vc_frequency_band *band, double frequency) {
    const double beyond = fmax(band->low - frequency, frequency - band->high);
    const double skirt = frequency < band->low ? band->low_skirt : band->high_skirt;
    return beyond <= 0 ? 1 : beyond >= skirt ? 0 : (1 + vc_turn(beyond / skirt / 2).re) / 2;
}

vicinal_status vc_check_bins(vicinal_context *context, const vicinal_hilbert_options *o,
                             const vc_frequency_band *band, int64_t length) {
    const double bins = (double)length;
    /* Bin 0 is the line's mean, which alone makes no passband. */
    const double first = fmax(ceil(band->low * bins - SLACK), length > 1);
    if (length == 0 || first <= band->high * bins + SLACK) {
        return VICINAL_OK;
    }
    if (band->kind == VC_AGAINST_ALIASES) {
        return VC_BAD_ARGUMENT(context,
                               "decimation is too large for lines of %lld samples: what it keeps "
                               "around fc holds no bin of their spectrum",
                               (long long)length);
    }
    return VC_BAD_ARGUMENT(context,
                           "band (%g to %g) holds no bin of these lines' spectrum, whose bins are "
                           "%g apart: widen it, and give it in the unit of fs",
                           o->band_low, o->band_high, o->fs / bins);
}
