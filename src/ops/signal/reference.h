/* The definition of the signal operations, a line at a time. */
#ifndef VC_OPS_SIGNAL_REFERENCE_H
#define VC_OPS_SIGNAL_REFERENCE_H

#include "ops/signal/fourier.h"
#include "ops/signal/plan.h"

typedef struct vc_reference_line {
    const vc_signal_spec *spec;
    const vc_source *source;
    const vc_fourier *fourier;
    int64_t layer, line;
    vc_complex *analytic; /* of the FFT form, with room for its points */

    double origin, mean;
    double largest; /* of the samples that the FFT form transforms; NaN if one is */
} vc_reference_line;

/* One for each precision. */
typedef struct vc_signal_definition {
    /* Sets the line's `origin`, `mean` and `largest`, and for the FFT form fills `analytic`. */
    void (*begin)(vc_reference_line *line);
    /* Writes result n to `cell`, and gives its envelope, gain included. `error` is added to the
     * envelope first. */
    double (*result)(const vc_reference_line *line, int64_t n, double error, void *cell);
} vc_signal_definition;

extern const vc_signal_definition vc_single_definition, vc_double_definition;

#endif
