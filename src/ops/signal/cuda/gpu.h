/* The CUDA kernels of the signal operations. */
#ifndef VC_OPS_SIGNAL_CUDA_GPU_H
#define VC_OPS_SIGNAL_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "ops/signal/arithmetic.h"

/* The spec's tables lie on the device. */
typedef struct vc_signal_job {
    vc_source source;
    vc_target target;
    vc_signal_spec spec;
    vc_lines lines;
    void *peak; /* the largest envelope so far, in the call's precision; or NULL */
} vc_signal_job;

/* Writes the spec's centers. `partial` has room for two doubles for each block of each line. */
VC_EXTERN vicinal_status vc_find_centers(vc_gpu *gpu, const vc_signal_job *job, double *partial);

/* Runs the FIR form, or takes the magnitudes of IQ or of an envelope. */
VC_EXTERN vicinal_status vc_filter_lines(vc_gpu *gpu, const vc_signal_job *job);

/* A batch of lines of the FFT form, in dense arrays. Lines are counted through all layers. */
typedef struct vc_fft_batch {
    int64_t first, count;
    int parts; /* of a sample in `re` and `im`: 2 where the transforms are complex */
    void *re, *im;
    void *spectrum, *turned; /* the second is the first times −i, and may be the same array */
} vc_fft_batch;

VC_EXTERN vicinal_status vc_load_batch(vc_gpu *gpu, const vc_signal_job *job,
                                       const vc_fft_batch *batch);
VC_EXTERN vicinal_status vc_turn_batch(vc_gpu *gpu, const vc_signal_job *job,
                                       const vc_fft_batch *batch);
VC_EXTERN vicinal_status vc_finish_batch(vc_gpu *gpu, const vc_signal_job *job,
                                         const vc_fft_batch *batch);

#endif
