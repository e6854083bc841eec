/* The CPU path: threads take tiles of results. */
#ifndef VC_OPS_SIGNAL_CPU_CPU_H
#define VC_OPS_SIGNAL_CPU_CPU_H

#include "base/rows.h"
#include "ops/signal/cpu/fftw.h"
#include "ops/signal/fourier.h"
#include "ops/signal/plan.h"

#include <stdatomic.h>

/* The largest envelope so far, as the bits of a double. It is not negative, so its bits compare as
 * its value does. */
typedef _Atomic uint64_t vc_peak;

VC_INLINE void vc_raise_peak(vc_peak *peak, double value) {
    uint64_t seen = *peak;
    while (seen < vc_double_bits(value) &&
           !atomic_compare_exchange_weak(peak, &seen, vc_double_bits(value))) {
    }
}

#define VC_SEGMENT 256    /* samples that the FIR filter takes from a line at once, at least */
#define VC_RUN_BYTES 1024 /* of lines side by side that it takes at once */
#define VC_RUN_PITCH (VC_RUN_BYTES + 64)

/* What is the same for all tiles of a call. The size_t fields are offsets into a thread's scratch,
 * and its size. */
typedef struct vc_signal_setup {
    vc_signal_spec spec;
    int64_t segment;
    int64_t run;          /* the most cells of a grid's row that are taken at once */
    int64_t pitch;        /* of the FFT form's lines, in samples */
    int64_t side_by_side; /* the lines that the FFT form takes at once */
    int64_t lane_pitch;   /* of the buffers for the FIR filter's lanes, in samples */
    size_t raw, bytes, runs, lanes, samples, results, spectra, size;
    vc_fftw fftw;
    vc_fourier fourier; /* where there is no FFTW */
    vc_peak *peak;
} vc_signal_setup;

typedef struct vc_signal_kernels {
    vc_tile_kernel *find_centers;
    vc_tile_kernel *by_form[3];
} vc_signal_kernels;

extern const vc_signal_kernels VC_EVERY_LEVEL(vc_signal_floats), VC_EVERY_LEVEL(vc_signal_doubles);

#endif
