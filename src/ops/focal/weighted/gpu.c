/* Chooses the kernels for a weighted sum. */
#include "ops/focal/weighted/gpu.h"

#include "ops/focal/rounding/rounding.h"
#include "sums/cuda/gpu.h"

static vicinal_status run_job(vc_gpu *gpu, vc_weighted_job job) {
    bool fits = true;
    VC_TRY(vc_weighted_tiles(gpu, &job, &fits));
    vc_note_method(vc_gpu_context(gpu), !fits                      ? "focal_weighted_wide"
                                        : job.weights.is_separable ? "focal_separable"
                                                                   : "focal_weighted");
    return fits ? VICINAL_OK : vc_weighted_strips(gpu, &job);
}

static vicinal_status run_fraction(vc_gpu *gpu, const vc_grid *piece, char *memory,
                                   const void *state) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    vc_weighted_job job = *(const vc_weighted_job *)state;
    job.source = piece->source;
    job.target = piece->targets[0];
    context->part.share = 0;
    VC_TRY(vc_mark_classes(gpu, &job, memory));
    context->part = part;
    return run_job(gpu, job);
}

static vicinal_status place_and_run(vc_gpu *gpu, const vc_grid *grid, vc_weighted_job job) {
    vc_gpu_table tables[] = {
        {job.weights.memory, job.weights.bytes, NULL},
        {job.spec.ranges, (size_t)job.spec.range_count * sizeof *job.spec.ranges, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    job.weights.memory = (char *)tables[0].device;
    job.spec.ranges = tables[1].device;
    return job.spec.has_classes ? vc_run_pieces(gpu, grid, 0, 1, run_fraction, &job)
                                : run_job(gpu, job);
}

vicinal_status vc_weighted_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    vc_weighted_job job = {grid->source, grid->targets[0], .spec = plan->spec};
    vicinal_status status = vc_weights_build(vc_gpu_context(gpu), grid, &job.weights);
    if (status == VICINAL_OK) {
        status = vc_weighted_squares_suit(gpu, grid, &job.weights)
                     ? vc_weighted_squares(gpu, grid, &job.weights)
                 : job.spec.rounds ? vc_round_in_pieces(gpu, grid)
                                   : place_and_run(gpu, grid, job);
    }
    vc_release(vc_gpu_context(gpu), job.weights.memory);
    return status;
}
