/* Chooses the kernels for a variance. */
#include "ops/focal/moments/gpu.h"

#include "ops/focal/moments/paths.h"

vicinal_status vc_moments_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_footprint *footprint = &plan->footprint;
    vc_focal_job job = {grid->source, grid->targets[0], plan->spec, *footprint};
    vc_gpu_table spans = {footprint->spans, (size_t)footprint->span_count * sizeof(vc_span), NULL};
    VC_TRY(vc_gpu_tables(gpu, &spans, 1));
    job.footprint.spans = (vc_span *)spans.device;
    const bool fits = vc_moment_tiles_fit(gpu, footprint);
    vc_note_method(vc_gpu_context(gpu), fits ? "focal_moments" : "focal_moments_wide");
    return (fits ? vc_moment_tiles : vc_moment_strips)(gpu, &job, footprint);
}
