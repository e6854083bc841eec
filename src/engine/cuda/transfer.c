/* Copies between host arrays of any layout and dense device memory. The context's threads fill or
 * empty one pinned chunk while the bus moves another. */
#include "engine/cuda/device.h"

#define MOST_CHUNK_BYTES ((int64_t)8 << 20)
#define LEAST_CHUNK_BYTES ((int64_t)64 << 10)

/* A stretch of a transfer's cells, in dense order, and the pinned memory that holds it. */
typedef struct pinned_chunk {
    int64_t first, count;
    char *pinned;
    cudaEvent_t copied;
} pinned_chunk;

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
    return (pinned_chunk){.first = first,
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
        VC_TRY(vc_pack_box(gpu->context, transfer, part.first, part.count, part.pinned));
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
        const pinned_chunk part = next_chunk(&gpu->down, transfer, first, cells);
        if (part.count) {
            VC_CUDA(gpu, cudaMemcpyAsync(part.pinned, transfer->device + first * transfer->size,
                                         (size_t)(part.count * transfer->size),
                                         cudaMemcpyDeviceToHost, gpu->down.stream));
            VC_CUDA(gpu, cudaEventRecord(part.copied, gpu->down.stream));
        }
        if (arriving.count) {
            VC_CUDA(gpu, cudaEventSynchronize(arriving.copied));
            VC_TRY(vc_unpack_box(gpu->context, transfer, arriving.first, arriving.count,
                                 arriving.pinned));
        }
        arriving = part;
        first += part.count;
    }
    return VICINAL_OK;
}
