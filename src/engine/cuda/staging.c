/* Streaming host arrays through a GPU in pieces. Two pieces are on the device at a time: while one
 * is computed, the results of the one before come down and the input of the next goes up. */
#include "base/os.h"
#include "engine/cuda/device.h"
#include "engine/view.h"

#include <vicinal/system.h>

static char *slot_of(const vc_gpu *gpu, const vc_pieces *plan, int64_t index) {
    return gpu->staging.data + index % 2 * plan->slot_bytes;
}

/* Queues the uploads of a piece, and makes the call's stream wait for them. */
static vicinal_status send_piece(vc_gpu *gpu, const vc_grid *grid, const vc_pieces *plan,
                                 int64_t index, vc_grid *piece) {
    VC_TRY(vc_send_piece(gpu, grid, plan, index, slot_of(gpu, plan, index), vc_upload, piece));
    if (grid->source_place == VICINAL_HOST) {
        VC_CUDA(gpu, cudaEventRecord(gpu->uploaded, gpu->up.stream));
        VC_CUDA(gpu, cudaStreamWaitEvent(gpu->stream, gpu->uploaded, 0));
    }
    return VICINAL_OK;
}

/* Afterwards the piece's slot is free again. */
static vicinal_status fetch_piece(vc_gpu *gpu, const vc_grid *grid, const vc_pieces *plan,
                                  int64_t index) {
    VC_CUDA(gpu, cudaEventSynchronize(gpu->computed[index % 2]));
    return vc_fetch_piece(gpu, grid, plan, index, slot_of(gpu, plan, index), vc_download);
}

static void map_page(const void *first, int64_t index, vc_worker *worker) {
    (void)worker;
    vc_prefault((char *)first + index * VC_HUGE_PAGE, VC_HUGE_PAGE);
}

/* A download covers only a few huge pages, so most of its threads would wait for their faults. */
static vicinal_status map_target(vicinal_context *context, const vc_target *target) {
    const vc_box *box = &target->box;
    const int size = vc_type_size(target->type);
    const vc_cells dense = vc_dense_cells(target->cells.data, box->rows, box->cols * size, size);
    const int64_t lead = (int64_t)(-(uintptr_t)dense.data % VC_HUGE_PAGE);
    const int64_t pages = (box->layers * dense.layer_stride - lead) / VC_HUGE_PAGE;
    if (vc_can_prefault() && pages > 1 && target->cells.col_stride == size &&
        target->cells.row_stride == dense.row_stride &&
        (box->layers == 1 || target->cells.layer_stride == dense.layer_stride)) {
        return vc_parallel(context, vicinal_threads(context), pages, 0, map_page,
                           dense.data + lead);
    }
    return VICINAL_OK;
}

static vicinal_status stream_pieces(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = gpu->context;
    size_t budget = 0;
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_TRY(vc_gpu_budget(gpu, &budget));
    /* Half of the budget goes to the two slots, and half stays for the operation's scratch. */
    const vc_pieces plan = vc_choose_pieces(grid, (int64_t)budget / 4);
    const int64_t count = vc_piece_count(grid, &plan);
    gpu->staged = (size_t)(plan.slot_bytes * vc_min(count, 2));
    VC_TRY(vc_device_reserve(gpu, &gpu->staging, gpu->staged));

    const vc_part call = context->part;
    context->part = (vc_part){call.start, 0};
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        VC_TRY(map_target(context, &grid->targets[i]));
    }
    for (int64_t index = 0; index < count; index++) {
        const vc_part part = vc_subpart(call, index, count);
        vc_grid piece;
        context->part = (vc_part){part.start, 0};
        VC_TRY(send_piece(gpu, grid, &plan, index, &piece));
        context->part = part;
        VC_TRY(grid->paths->cuda(gpu, &piece));
        VC_CUDA(gpu, cudaEventRecord(gpu->computed[index % 2], gpu->stream));
        context->part = (vc_part){part.start + part.share, 0};
        if (index > 0) {
            VC_TRY(fetch_piece(gpu, grid, &plan, index - 1));
        }
    }
    return fetch_piece(gpu, grid, &plan, count - 1);
}

vicinal_status vc_gpu_stream(vc_gpu *gpu, const vc_grid *grid) {
    const bool is_resident =
        grid->source_place != VICINAL_HOST && grid->target_place != VICINAL_HOST;
    return is_resident ? grid->paths->cuda(gpu, grid) : stream_pieces(gpu, grid);
}

static vicinal_status run_grid(vc_gpu *gpu, const void *argument) {
    const vc_grid *grid = argument;
    VC_TRY(vc_gpu_check_places(gpu, grid));
    return grid->paths->whole_reference ? grid->paths->cuda(gpu, grid) : vc_gpu_stream(gpu, grid);
}

vicinal_status vc_gpu_run_grid(vicinal_context *context, int ordinal, const vc_grid *grid) {
    return vc_gpu_run(context, ordinal, run_grid, grid);
}
