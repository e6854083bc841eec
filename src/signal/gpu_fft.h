/* cuFFT, loaded when it is first needed. A GPU keeps the plans of the last few batches. */
#ifndef VC_SIGNAL_GPU_FFT_H
#define VC_SIGNAL_GPU_FFT_H

#include "cuda/gpu.h"

typedef struct vc_cufft {
    int64_t length, lines;
    bool is_single;
    int plans[2];      /* real to complex, and back */
    size_t work_bytes; /* of scratch that they need */
} vc_cufft;

vicinal_status vc_cufft_plan(vc_gpu *gpu, int64_t length, int64_t lines, bool is_single,
                             vc_cufft *plan);

/* The way back overwrites its input. */
vicinal_status vc_cufft_run(vc_gpu *gpu, const vc_cufft *plan, bool goes_back, void *from, void *to,
                            void *work);

#endif
