/* The three paths of the variance and the standard deviation. */
#ifndef VC_OPS_FOCAL_MOMENTS_PATHS_H
#define VC_OPS_FOCAL_MOMENTS_PATHS_H

#include "sums/plan.h"

VC_EXTERN void vc_moments_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                    vc_worker *worker);
VC_EXTERN vicinal_status vc_moments_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_moments_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
