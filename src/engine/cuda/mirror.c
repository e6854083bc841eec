/* Host copies of device arrays, with the same strides, for the CPU paths and for verifying. */
#include "engine/cuda/device.h"
#include "engine/view.h"

#include <stdlib.h>

typedef struct mirrors {
    void *memory[2 + VC_MAX_OTHERS + VC_MAX_OUTPUTS];
    int count;
} mirrors;

/* Points `cells` at new host memory, which gets the device's bytes if `fetch` is set. `shift` is
 * how far the last channel lies from the first. */
static vicinal_status mirror(vc_gpu *gpu, mirrors *held, vc_cells *cells, const vc_box *box,
                             int size, int64_t shift, bool fetch) {
    vc_extent extent = vc_cells_extent(cells, box->layers, box->rows, box->cols, size);
    *(shift < 0 ? &extent.begin : &extent.end) += shift;
    const size_t bytes = (size_t)(extent.end - extent.begin);
    char *host = vc_allocate(gpu->context, bytes);
    if (!host) {
        return VICINAL_ERROR_MEMORY;
    }
    held->memory[held->count++] = host;
    const char *device = cells->data + extent.begin;
    cells->data = host - extent.begin;
    return fetch ? vc_gpu_read(gpu, host, device, bytes) : VICINAL_OK;
}

/* Writes the cells alone, and not the gaps between them, which may belong to another array. */
static vicinal_status send_back(vc_gpu *gpu, const vc_target *target, const vc_cells *host) {
    const vc_box *box = &target->box;
    const int size = vc_type_size(target->type);
    const bool has_rows = host->col_stride == size;
    const int64_t lines = has_rows ? box->rows : box->cols;
    const int64_t stride = has_rows ? host->row_stride : host->col_stride;
    const size_t width = (size_t)(has_rows ? box->cols * size : size);
    const size_t pitch = lines > 1 ? (size_t)llabs(stride) : width;
    const int64_t lowest = vc_min((lines - 1) * stride, 0);
    for (int64_t layer = 0; layer < box->layers; layer++) {
        for (int64_t row = 0; row < (has_rows ? 1 : box->rows); row++) {
            VC_CUDA(gpu,
                    cudaMemcpy2DAsync(vc_cell_at(&target->cells, layer, row, 0) + lowest, pitch,
                                      vc_cell_at(host, layer, row, 0) + lowest, pitch, width,
                                      (size_t)lines, cudaMemcpyHostToDevice, gpu->stream));
        }
    }
    VC_CUDA(gpu, cudaStreamSynchronize(gpu->stream));
    return VICINAL_OK;
}

static vicinal_status work_on_mirrors(vc_gpu *gpu, mirrors *held, const vc_grid *grid,
                                      bool reads_targets, vc_host_work *work) {
    vc_grid copy = *grid;
    vc_source *source = &copy.source;
    const vc_box *box = &grid->targets[0].box;
    const int targets = grid->target_place == VICINAL_HOST ? 0 : grid->target_count;
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_TRY(vc_gpu_check_places(gpu, grid));
    if (grid->source_place != VICINAL_HOST) {
        const int64_t layers = vc_grid_is_volume(grid) ? grid->z.length : box->layers;
        const vc_box input = {0, 0, 0, layers, source->y.length, source->x.length};
        VC_TRY(mirror(gpu, held, &source->cells, &input, vc_type_size(source->type),
                      grid->more_channels * grid->channel_stride, true));
        if (source->mask.data) {
            VC_TRY(mirror(gpu, held, &source->mask, &input, 1, 0, true));
        }
        for (int i = 0; i < grid->other_count; i++) {
            vc_source *other = &copy.others[i];
            const vc_box region = {0, 0, 0, layers, other->y.length, other->x.length};
            VC_TRY(mirror(gpu, held, &other->cells, &region, vc_type_size(other->type), 0, true));
        }
    }
    for (int i = 0; i < targets; i++) {
        vc_target *target = &copy.targets[i];
        VC_TRY(
            mirror(gpu, held, &target->cells, box, vc_type_size(target->type), 0, reads_targets));
    }
    copy.source_place = copy.target_place = VICINAL_HOST;
    VC_TRY(work(gpu->context, &copy));
    for (int i = 0; i < targets && !reads_targets; i++) {
        VC_TRY(send_back(gpu, &grid->targets[i], &copy.targets[i].cells));
    }
    return VICINAL_OK;
}

vicinal_status vc_gpu_through_host(vicinal_context *context, int ordinal, const vc_grid *grid,
                                   bool reads_targets, vc_host_work *work) {
    vc_gpu *gpu = NULL;
    mirrors held = {0};
    VC_TRY(vc_gpu_enter(context, ordinal, &gpu));
    const vicinal_status status =
        vc_gpu_leave(gpu, work_on_mirrors(gpu, &held, grid, reads_targets, work));
    for (int i = 0; i < held.count; i++) {
        vc_release(context, held.memory[i]);
    }
    return status;
}
