/* The analytic signal by a plain FFT in float64, for the reference and for machines without FFTW.
 * It is the circular convolution with the transform's kernel, on a power of two of points. */
#ifndef VC_OPS_SIGNAL_FOURIER_H
#define VC_OPS_SIGNAL_FOURIER_H

#include "base/elementary.h"
#include "engine/context.h"
#include "ops/signal/arithmetic.h"

typedef struct vc_fourier {
    int64_t points;
    vc_complex *turns, *kernel;
} vc_fourier;

vicinal_status vc_fourier_create(vicinal_context *context, const vc_signal_spec *spec,
                                 vc_fourier *fourier);
void vc_fourier_release(vicinal_context *context, vc_fourier *fourier);

/* Turns a line of `length` samples into its analytic signal, in place. `line` has room for all the
 * points. */
void vc_fourier_apply(const vc_fourier *fourier, vc_complex *line, int64_t length);

#endif
