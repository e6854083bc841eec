/* Copies between host arrays of any layout and dense device memory. The context's threads fill or
 * empty one pinned chunk while the bus moves another. */
#include "base/block.h"
#include "base/rows.h"
#include "engine/cuda/device.h"

#include <vicinal/system.h>

#define MOST_CHUNK_BYTES ((int64_t)8 << 20)
#define LEAST_CHUNK_BYTES ((int64_t)64 << 10)
#define TASK_BYTES ((int64_t)128 << 10)
#define TRANSPOSING_TASK_BYTES ((int64_t)512 << 10) /* for enough rows to use whole cache lines */

/* A stretch of a transfer's cells, in dense order, and the pinned memory that holds it. */
typedef struct pinned_chunk {
    const vc_transfer *transfer;
    int64_t first, count;
    char *pinned;
    cudaEvent_t copied;
    bool to_host;
} pinned_chunk;

static bool transposes(const pinned_chunk *part) {
    const vc_transfer *transfer = part->transfer;
    return !part->to_host && !transfer->swap && vc_lies_by_columns(&transfer->host, transfer->size);
}

static int64_t task_cells(const pinned_chunk *part) {
    return (transposes(part) ? TRANSPOSING_TASK_BYTES : TASK_BYTES) / part->transfer->size;
}

static void move_cells(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const pinned_chunk *part = argument;
    const vc_transfer *transfer = part->transfer;
    const vc_box *box = &transfer->box;
    const int size = transfer->size;
    const int64_t end = vc_min((index + 1) * task_cells(part), part->count);
    for (int64_t at = index * task_cells(part); at < end;) {
        const vc_box cell = vc_box_piece(box, 1, 1, 1, part->first + at);
        const int64_t col = vc_locate(&transfer->x, cell.col);
        const int64_t length =
            vc_min(vc_min(end - at, box->col + box->cols - cell.col), transfer->x.length - col);
        const int64_t row = vc_locate(&transfer->y, cell.row);
        char *host = vc_cell_at(&transfer->host, cell.layer, row, col);
        char *pinned = part->pinned + at * size;
        int64_t rows = 1;
        if (transposes(part) && length == box->cols) {
            rows = vc_min(vc_min((end - at) / length, box->row + box->rows - cell.row),
                          transfer->y.length - row);
            vc_copy_block((vc_cells){pinned, 0, length * size, size},
                          vc_plane_from(&transfer->host, cell.layer, row, col), rows, length, size);
        } else if (part->to_host) {
            vc_copy_cells(host, transfer->host.col_stride, pinned, size, length, size, false);
        } else {
            vc_copy_cells(pinned, size, host, transfer->host.col_stride, length, size,
                          transfer->swap);
        }
        at += rows * length;
    }
}

static vicinal_status move_chunk(vicinal_context *context, const pinned_chunk *part) {
    const int64_t tasks = vc_ceil_div(part->count, task_cells(part));
    return vc_parallel(context, vicinal_threads(context), tasks, 0, move_cells, part);
}

static vicinal_status reserve_chunks(vc_gpu *gpu, vc_channel *channel, int64_t bytes) {
    const int64_t memory = (int64_t)gpu->context->memory;
    const int64_t most =
        memory ? vc_min(memory / (4 * (int64_t)VC_CHUNKS), MOST_CHUNK_BYTES) : MOST_CHUNK_BYTES;
    const size_t wanted = (size_t)vc_round_up(vc_clamp(bytes, 1, most), LEAST_CHUNK_BYTES);
    if (wanted > channel->chunk_bytes) {
        void *pinned = channel->pinned;
        VC_CUDA(gpu, cudaStreamSynchronize(channel->stream));
        channel->pinned = NULL;
        channel->chunk_bytes = 0;
        VC_CUDA(gpu, cudaFreeHost(pinned));
        VC_CUDA(gpu, cudaMallocHost(&pinned, wanted * VC_CHUNKS));
        channel->pinned = pinned;
        channel->chunk_bytes = wanted;
    }
    return VICINAL_OK;
}

static pinned_chunk next_chunk(vc_channel *channel, const vc_transfer *transfer, int64_t first,
                               int64_t cells) {
    const int slot = channel->next;
    channel->next = (slot + 1) % VC_CHUNKS;
    return (pinned_chunk){.transfer = transfer,
                          .first = first,
                          .count =
                              vc_min((int64_t)channel->chunk_bytes / transfer->size, cells - first),
                          .pinned = channel->pinned + (size_t)slot * channel->chunk_bytes,
                          .copied = channel->copied[slot]};
}

vicinal_status vc_upload(vc_gpu *gpu, const vc_transfer *transfer) {
    const int64_t cells = vc_box_pieces(&transfer->box, 1, 1, 1);
    VC_TRY(reserve_chunks(gpu, &gpu->up, cells * transfer->size));
    for (int64_t first = 0; first < cells;) {
        const pinned_chunk part = next_chunk(&gpu->up, transfer, first, cells);
        VC_CUDA(gpu, cudaEventSynchronize(part.copied));
        VC_TRY(move_chunk(gpu->context, &part));
        VC_CUDA(gpu, cudaMemcpyAsync(transfer->device + first * transfer->size, part.pinned,
                                     (size_t)(part.count * transfer->size), cudaMemcpyHostToDevice,
                                     gpu->up.stream));
        VC_CUDA(gpu, cudaEventRecord(part.copied, gpu->up.stream));
        first += part.count;
    }
    return VICINAL_OK;
}

vicinal_status vc_download(vc_gpu *gpu, const vc_transfer *transfer) {
    const int64_t cells = vc_box_pieces(&transfer->box, 1, 1, 1);
    VC_TRY(reserve_chunks(gpu, &gpu->down, cells * transfer->size));
    pinned_chunk arriving = {0};
    for (int64_t first = 0; first < cells || arriving.count;) {
        pinned_chunk part = next_chunk(&gpu->down, transfer, first, cells);
        part.to_host = true;
        if (part.count) {
            VC_CUDA(gpu, cudaMemcpyAsync(part.pinned, transfer->device + first * transfer->size,
                                         (size_t)(part.count * transfer->size),
                                         cudaMemcpyDeviceToHost, gpu->down.stream));
            VC_CUDA(gpu, cudaEventRecord(part.copied, gpu->down.stream));
        }
        if (arriving.count) {
            VC_CUDA(gpu, cudaEventSynchronize(arriving.copied));
            VC_TRY(move_chunk(gpu->context, &arriving));
        }
        arriving = part;
        first += part.count;
    }
    return VICINAL_OK;
}
