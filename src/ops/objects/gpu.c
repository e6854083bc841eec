/* Brings each plane or volume to the GPU whole, and runs its job there. */
#include "engine/cuda/gpu.h"
#include "ops/objects/job.h"

static vicinal_status run_job(vc_gpu *gpu, const vc_grid *piece) {
    vc_grid grid = *(const vc_grid *)piece->plan;
    for (int i = -1; i < grid.other_count; i++) {
        vc_source *to = i < 0 ? &grid.source : &grid.others[i];
        const vc_source *sent = i < 0 ? &piece->source : &piece->others[i];
        to->cells = sent->cells;
        to->mask = sent->mask;
        to->swapped = sent->swapped;
    }
    for (int i = 0; i < grid.target_count; i++) {
        grid.targets[i].cells = piece->targets[i].cells;
    }
    vc_object_job job = vc_begin_job(vc_gpu_context(gpu), &grid, 0, VC_ON_GPU);
    vc_members *members = &job.field.members;
    vc_gpu_table ranges = {members->ranges, (size_t)members->range_count * sizeof *members->ranges,
                           NULL};
    VC_TRY(vc_gpu_tables(gpu, &ranges, 1));
    members->ranges = ranges.device;
    job.gpu = gpu;
    job.place = vc_gpu_place(gpu);
    return job.plan->work(&job);
}

static vc_axis as_whole(int64_t length) {
    return (vc_axis){0, length, length, VICINAL_BORDER_SHRINK};
}

/* The stage is a volume whose results all need all of its input, and so it is never cut. */
vicinal_status vc_stream_whole(vc_gpu *gpu, const vc_grid *grid, const vc_grid_paths *paths) {
    vc_grid stage = *grid;
    stage.z = as_whole(vc_grid_is_volume(grid) ? grid->z.length : grid->targets->box.layers);
    for (int i = -1; i < grid->other_count; i++) {
        vc_source *source = i < 0 ? &stage.source : &stage.others[i];
        source->y = as_whole(source->y.length);
        source->x = as_whole(source->x.length);
    }
    stage.reach_layers = stage.reach_rows = stage.reach_cols = INT32_MAX;
    stage.paths = paths;
    stage.plan = grid;
    return vc_gpu_stream(gpu, &stage);
}

vicinal_status vc_objects_cuda(vc_gpu *gpu, const vc_grid *grid) {
    static const vc_grid_paths paths = {.cuda = run_job};
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part all = context->part;
    for (int64_t i = 0; i < vc_job_count(grid); i++) {
        vc_grid one = *grid;
        if (!vc_grid_is_volume(grid)) {
            one = vc_grid_layers(grid, i, 1);
            one.targets->box.layers = 1; /* also where there is no output */
        }
        context->part = vc_subpart(all, i, vc_job_count(grid));
        VC_TRY(vc_stream_whole(gpu, &one, &paths));
    }
    return VICINAL_OK;
}
