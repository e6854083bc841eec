/* The CUDA path: registers for a small window, tiles in shared memory for a larger one, and else
 * strips in device memory. */
#ifndef VC_OPS_FOCAL_WEIGHTED_GPU_H
#define VC_OPS_FOCAL_WEIGHTED_GPU_H

#include "engine/cuda/gpu.h"
#include "ops/focal/weighted/weights.h"

/* A grid whose weights are on the device. */
typedef struct vc_weighted_job {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    vc_weights weights;
} vc_weighted_job;

/* For a fraction in one layer: writes a byte for each cell that the windows reach to `memory`, as
 * vc_center_code does, and makes those bytes the job's source. */
VC_EXTERN vicinal_status vc_mark_classes(vc_gpu *gpu, vc_weighted_job *job, char *memory);

/* The kernels for the smallest windows take the weights from the host. They can round. */
VC_EXTERN bool vc_weighted_squares_suit(const vc_gpu *gpu, const vc_grid *grid,
                                        const vc_weights *weights);
VC_EXTERN vicinal_status vc_weighted_squares(vc_gpu *gpu, const vc_grid *grid,
                                             const vc_weights *weights);

/* Does nothing but clear `fits` when a tile would be too large or take too long. */
VC_EXTERN vicinal_status vc_weighted_tiles(vc_gpu *gpu, const vc_weighted_job *job, bool *fits);
VC_EXTERN vicinal_status vc_weighted_strips(vc_gpu *gpu, const vc_weighted_job *job);

#endif
