/* The frequency band that a call keeps, as it appears in the samples. */
#ifndef VC_OPS_SIGNAL_FREQUENCY_BAND_H
#define VC_OPS_SIGNAL_FREQUENCY_BAND_H

#include "engine/context.h"
#include <vicinal/signal.h>

/* Frequencies are in cycles for each sample, from 0 to 0.5. */
typedef struct vc_frequency_band {
    enum {
        VC_ALL_FREQUENCIES,
        VC_GIVEN_PASSBAND,  /* the gain must be 1 up to `low` and `high` */
        VC_AGAINST_ALIASES, /* the gain must be 0 beyond the skirts */
    } kind;
    double low, high;
    double low_skirt, high_skirt; /* the widths over which the gain falls to 0 */
    int64_t zone;                 /* the true frequencies lie from zone·fs/2 to (zone + 1)·fs/2 */
} vc_frequency_band;

/* Whether sampling has reversed the order of the true frequencies. */
VC_INLINE bool vc_is_inverted(const vc_frequency_band *band) { return band->zone % 2 != 0; }

/* Takes the passband from the option `band`, or else from demodulation's carrier and decimation.
 * Calls that do not demodulate pass NULL for `fc` and 1 for `decimation`. */
vicinal_status vc_find_frequency_band(vicinal_context *context,
                                      const vicinal_hilbert_options *options, const double *fc,
                                      int64_t decimation, vc_frequency_band *band);

/* The gain at a frequency: 1 within the passband, and a raised cosine over each skirt. */
double vc_passband_gain(const vc_frequency_band *band, double frequency);

/* Refuses a passband that holds no bin of the FFT of lines of this length. */
vicinal_status vc_check_bins(vicinal_context *context, const vicinal_hilbert_options *options,
                             const vc_frequency_band *band, int64_t length);

/* The sign of the result's imaginary part, relative to that of the samples' own analytic signal. */
VC_INLINE int vc_imaginary_sign(const vicinal_hilbert_options *options,
                                const vc_frequency_band *band) {
    return (options->conjugate != 0) != vc_is_inverted(band) ? -1 : 1;
}

#endif
