/* Chooses the kernels that sum a window. */
#include "sums/cuda/gpu.h"

vicinal_status vc_place_focal_job(vc_gpu *gpu, const vc_grid *grid, vc_focal_job *job) {
    const vc_focal_plan *plan = grid->plan;
    *job = (vc_focal_job){grid->source, grid->targets[0], plan->spec, plan->footprint};
    vc_footprint *footprint = &job->footprint;
    vc_gpu_table tables[] = {
        {footprint->spans, (size_t)footprint->span_count * sizeof *footprint->spans, NULL},
        {footprint->pairs, (size_t)footprint->pair_count * sizeof *footprint->pairs, NULL},
        {footprint->first_pair, (2 * (size_t)footprint->reach_rows + 3) * sizeof(int32_t), NULL},
        {job->spec.ranges, (size_t)job->spec.range_count * sizeof *job->spec.ranges, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    footprint->spans = (vc_span *)tables[0].device;
    footprint->pairs = (vc_corner_pair *)tables[1].device;
    footprint->first_pair = (int32_t *)tables[2].device;
    job->spec.ranges = tables[3].device;
    return VICINAL_OK;
}

static vicinal_status any_open(vc_gpu *gpu, const uint8_t *flags, size_t count, bool *found) {
    uint8_t copy[16384];
    *found = false;
    for (size_t at = 0; at < count && !*found; at += sizeof copy) {
        const size_t bytes = count - at < sizeof copy ? count - at : sizeof copy;
        VC_TRY(vc_gpu_read(gpu, copy, flags + at, bytes));
        *found = memchr(copy, 1, bytes) != NULL;
    }
    return VICINAL_OK;
}

vicinal_status vc_run_sum_kernels(vc_gpu *gpu, const vc_grid *grid, vc_quick_launcher *quick) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_spec *spec = &plan->spec;
    vc_focal_job job;
    vc_open_tiles open = {0};
    VC_TRY(vc_place_focal_job(gpu, grid, &job));
    VC_TRY(quick(gpu, &job, &plan->footprint, &open));
    if (open.rows) {
        if (!open.flags) {
            return VICINAL_OK;
        }
        context->part = (vc_part){context->part.start + context->part.share, 0};
    }
    if (vc_limb_tiles_fit(gpu, spec, &plan->footprint)) {
        /* The flags stay on the device, so the host does not know whether any tile is open. */
        vc_note_method(context, "focal_leftovers");
        return vc_limb_tiles(gpu, &job, &plan->footprint, open);
    }
    bool is_needed = true;
    if (open.flags) {
        VC_TRY(any_open(gpu, open.flags, open.count, &is_needed));
    }
    if (is_needed) {
        VC_TRY(vc_wide_windows(gpu, &job));
    }
    return VICINAL_OK;
}

vicinal_status vc_focal_cuda(vc_gpu *gpu, const vc_grid *grid) {
    return vc_run_sum_kernels(gpu, grid, vc_outline_tiles);
}
