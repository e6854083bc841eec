/* The CUDA path: tiles in shared memory, or for a larger window planes in device memory. */
#ifndef VC_OPS_FOCAL_MOMENTS_GPU_H
#define VC_OPS_FOCAL_MOMENTS_GPU_H

#include "sums/cuda/gpu.h"

/* `footprint` is the host's copy. */
VC_EXTERN bool vc_moment_tiles_fit(const vc_gpu *gpu, const vc_footprint *footprint);
VC_EXTERN vicinal_status vc_moment_tiles(vc_gpu *gpu, const vc_focal_job *job,
                                         const vc_footprint *footprint);
VC_EXTERN vicinal_status vc_wide_moments(vc_gpu *gpu, const vc_focal_job *job);

#endif
