/* Chooses the kernels for a variance. */
#include "ops/focal/moments/gpu.h"

#include "ops/focal/moments/paths.h"

vicinal_status vc_moments_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_footprint *footprint = &plan->footprint;
    vc_focal_job job;
    VC_TRY(vc_place_focal_job(gpu, grid, &job));
    if (!vc_moment_tiles_fit(gpu, footprint)) {
        return vc_wide_moments(gpu, &job);
    }
    vc_note_method(vc_gpu_context(gpu), "focal_moments");
    return vc_moment_tiles(gpu, &job, footprint);
}
