/* The paths of the habitat model. */
#ifndef VC_OPS_HABITAT_FAMILY_H
#define VC_OPS_HABITAT_FAMILY_H

#include "sums/plan.h"

extern const vc_focal_family vc_habitat_family;

VC_EXTERN vicinal_status vc_habitat_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_habitat_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
