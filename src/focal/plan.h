/* What the entry points hand to the three paths. */
#ifndef VC_FOCAL_PLAN_H
#define VC_FOCAL_PLAN_H

#include "core/grid.h"
#include "focal/footprint.h"
#include "focal/rule.h"

typedef struct vc_focal_plan {
    vc_focal_rule rule;
    vc_window window;
    bool wrap_x;
    vc_footprint footprint;
} vc_focal_plan;

/* Completes a plan whose window and rule are checked, and runs it. */
VC_EXTERN vicinal_status vc_focal_run(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan);

VC_EXTERN void vc_focal_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                  vc_worker *worker);
VC_EXTERN vicinal_status vc_focal_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_focal_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
