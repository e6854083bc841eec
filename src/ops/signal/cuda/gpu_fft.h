/* cuFFT, loaded when it is first needed. A GPU keeps the plans of the last few batches. */
#ifndef VC_OPS_SIGNAL_CUDA_GPU_FFT_H
#define VC_OPS_SIGNAL_CUDA_GPU_FFT_H

#include "engine/cuda/gpu.h"

/* cuFFT may transform two real lines as the parts of one complex line, which gives each the other's
 * rounding errors and NaNs. So real transforms are used only at the lengths that it takes line by
 * line. Lines of any other length are made complex, which leaves it no free part for a second
 * line. */
typedef struct vc_cufft {
    int64_t length, lines;
    bool is_single, is_complex;
    int plans[2];      /* real to complex, and back; or one complex plan for both ways */
    size_t work_bytes; /* of scratch that they need */
} vc_cufft;

bool vc_has_cufft(void);

vicinal_status vc_cufft_plan(vc_gpu *gpu, int64_t length, int64_t lines, bool is_single,
                             vc_cufft *plan);

/* The inverse transform (`goes_back`) overwrites its input, which for a complex plan may also be
 * its output. */
vicinal_status vc_cufft_run(vc_gpu *gpu, const vc_cufft *plan, bool goes_back, void *from, void *to,
                            void *work);

#endif
