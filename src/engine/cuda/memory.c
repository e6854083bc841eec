/* Device memory: the budget, scratch and tables. */
#include "engine/cuda/device.h"

#define TABLE_ALIGNMENT 16

/* A smaller budget from the user is raised to this. Every card has this much, and with less the
 * work for a large window is cut into millions of launches. */
#define LEAST_BUDGET ((int64_t)64 << 20)

void vc_device_release(vc_gpu *gpu, vc_device_buffer *buffer) {
    const vicinal_allocator *allocator = &gpu->context->allocator;
    if (buffer->is_pooled) {
        cudaFreeAsync(buffer->data, gpu->stream);
    } else if (buffer->data && allocator->release) {
        allocator->release(allocator->user, buffer->data, VICINAL_CUDA(gpu->ordinal));
    } else if (buffer->data) {
        cudaFree(buffer->data);
    }
    *buffer = (vc_device_buffer){0};
}

/* What was freed in stream order may make room only once the stream has got that far. */
static cudaError_t take_from_pool(vc_gpu *gpu, size_t bytes, void **memory) {
    const cudaError_t error = cudaMallocAsync(memory, bytes, gpu->stream);
    if (error != cudaErrorMemoryAllocation || gpu->is_capturing) {
        return error;
    }
    cudaGetLastError();
    cudaStreamSynchronize(gpu->stream);
    return cudaMallocAsync(memory, bytes, gpu->stream);
}

vicinal_status vc_device_reserve(vc_gpu *gpu, vc_device_buffer *buffer, size_t bytes) {
    vicinal_context *context = gpu->context;
    const size_t cap = context->gpu_cap.memory;
    gpu->holds_state = true;
    const bool is_staging = buffer == &gpu->staging;
    const bool is_over_cap = cap && bytes + (is_staging ? 0 : gpu->staged) > cap;
    if (bytes <= buffer->size && !is_over_cap) {
        return VICINAL_OK;
    }
    if (buffer->data && !buffer->is_pooled) {
        VC_TRY(vc_gpu_wait(gpu));
    }
    vc_device_release(gpu, buffer);
    /* Staging is used on several streams, and a graph's memory must be its own. */
    const bool is_pooled =
        gpu->has_pool && !is_staging && (gpu->is_capturing || !context->allocator.allocate);
    void *memory = NULL;
    if (!is_over_cap && !is_pooled && context->allocator.allocate) {
        memory =
            context->allocator.allocate(context->allocator.user, bytes, VICINAL_CUDA(gpu->ordinal));
    } else if (!is_over_cap) {
        const cudaError_t error =
            is_pooled ? take_from_pool(gpu, bytes, &memory) : cudaMalloc(&memory, bytes);
        const vicinal_status status = vc_cuda_check(context, error, "cudaMalloc");
        if (status == VICINAL_ERROR_DEVICE) {
            return status;
        }
        memory = status == VICINAL_OK ? memory : NULL;
    }
    if (!memory) {
        return VC_FAIL(context, VICINAL_ERROR_MEMORY,
                       "out of memory on cuda:%d: could not allocate %zu bytes", gpu->ordinal,
                       bytes);
    }
    *buffer = (vc_device_buffer){memory, bytes, is_pooled};
    return VICINAL_OK;
}

vicinal_status vc_gpu_budget(vc_gpu *gpu, size_t *bytes) {
    size_t free_bytes = 0;
    size_t total = 0;
    VC_CUDA(gpu, cudaMemGetInfo(&free_bytes, &total));
    /* A quarter stays for the display, the driver and the caller. */
    *bytes = (free_bytes + gpu->buffers->scratch.size + gpu->staging.size) / 4 * 3;
    const int64_t asked = (int64_t)gpu->context->memory;
    const size_t limits[] = {(size_t)(asked ? vc_max(asked, LEAST_BUDGET) : 0),
                             gpu->context->gpu_cap.memory / 4 * 3};
    for (int i = 0; i < VC_COUNT(limits); i++) {
        *bytes = limits[i] && limits[i] < *bytes ? limits[i] : *bytes;
    }
    return VICINAL_OK;
}

vicinal_status vc_gpu_scratch_budget(vc_gpu *gpu, size_t *bytes) {
    VC_TRY(vc_gpu_budget(gpu, bytes));
    *bytes -= gpu->staged < *bytes ? gpu->staged : *bytes;
    return VICINAL_OK;
}

/* Asking the driver for its free memory takes longer than a short call does. So the driver is not
 * asked if the scratch is large enough already and no limit is set. */
vicinal_status vc_gpu_can_hold(vc_gpu *gpu, size_t bytes, bool *answer) {
    size_t budget = 2 * gpu->buffers->scratch.size;
    if (bytes > budget / 2 || gpu->context->memory || gpu->context->gpu_cap.memory) {
        VC_TRY(vc_gpu_budget(gpu, &budget));
    }
    *answer = bytes <= budget / 2;
    return VICINAL_OK;
}

vicinal_status vc_gpu_scratch(vc_gpu *gpu, size_t bytes, char **memory) {
    VC_TRY(vc_device_reserve(gpu, &gpu->buffers->scratch, bytes));
    *memory = gpu->buffers->scratch.data;
    return VICINAL_OK;
}

vicinal_status vc_gpu_store(vicinal_context *context, int ordinal, int store, size_t bytes,
                            char **memory) {
    vc_gpu *gpu = NULL;
    VC_TRY(vc_gpu_enter(context, ordinal, &gpu));
    vc_device_buffer *buffer = &gpu->buffers->stores[store];
    context->has_gpu_stores = true;
    /* A store that is reserved outside other work on the GPU is refused during graph capture: the
     * graph's buffers are freed on leaving, and only copies, which must wait, could use it. */
    vicinal_status status = gpu->entries > 1 ? VICINAL_OK : vc_gpu_may_wait(gpu);
    bytes = context->gpu_cap.memory ? bytes : vc_store_bytes(context, buffer->size, bytes);
    status = status == VICINAL_OK ? vc_device_reserve(gpu, buffer, bytes + !bytes) : status;
    *memory = buffer->data;
    return vc_gpu_leave(gpu, status);
}

static vicinal_status copy(vc_gpu *gpu, void *to, const void *from, size_t bytes) {
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_CUDA(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream));
    return vc_gpu_wait(gpu);
}

vicinal_status vc_gpu_copy(vicinal_context *context, int ordinal, void *to, const void *from,
                           size_t bytes) {
    vc_gpu *gpu = NULL;
    VC_TRY(vc_gpu_enter(context, ordinal, &gpu));
    return vc_gpu_leave(gpu, copy(gpu, to, from, bytes));
}

/* With unified addresses, kernels reach pinned memory by the host's pointer. */
vicinal_status vc_gpu_mailbox(vc_gpu *gpu, void **mailbox) {
    VC_TRY(vc_gpu_may_wait(gpu));
    if (!gpu->mailbox) {
        VC_CUDA(gpu, cudaHostAlloc(&gpu->mailbox, VC_MAILBOX_BYTES, cudaHostAllocMapped));
    }
    *mailbox = gpu->mailbox;
    return VICINAL_OK;
}

vicinal_status vc_gpu_fill(vc_gpu *gpu, void *device, int byte, size_t bytes) {
    VC_CUDA(gpu, cudaMemsetAsync(device, byte, bytes, gpu->stream));
    return VICINAL_OK;
}

static vicinal_status clear_word(vc_gpu *gpu, int index, void **word) {
    VC_TRY(vc_device_reserve(gpu, &gpu->buffers->word, 2 * sizeof(uint64_t)));
    *word = (uint64_t *)gpu->buffers->word.data + index;
    return vc_gpu_fill(gpu, *word, 0, sizeof(uint64_t));
}

vicinal_status vc_gpu_word(vc_gpu *gpu, void **word) { return clear_word(gpu, 0, word); }

vicinal_status vc_gpu_outer_word(vc_gpu *gpu, void **word) { return clear_word(gpu, 1, word); }

static size_t padded(size_t bytes) { return (size_t)vc_round_up((int64_t)bytes, TABLE_ALIGNMENT); }

vicinal_status vc_gpu_tables(vc_gpu *gpu, vc_gpu_table *tables, int count) {
    vc_stream_buffers *kept = gpu->buffers;
    size_t total = 0;
    bool is_there = true;
    gpu->holds_state = true;
    for (int i = 0; i < count; i++) {
        const size_t bytes = tables[i].bytes;
        is_there = is_there && total + bytes <= kept->table_bytes &&
                   (!bytes || memcmp(kept->table_copy.data + total, tables[i].host, bytes) == 0);
        total += padded(bytes);
    }
    if (!is_there) {
        kept->table_bytes = 0;
        const size_t room = (size_t)vc_round_up((int64_t)total, 4096);
        VC_TRY(vc_buffer_reserve(gpu->context, &kept->table_copy, room));
        VC_TRY(vc_device_reserve(gpu, &kept->tables, room));
        memset(kept->table_copy.data, 0, total);
    }
    size_t at = 0;
    for (int i = 0; i < count; i++) {
        if (!is_there && tables[i].bytes) {
            memcpy(kept->table_copy.data + at, tables[i].host, tables[i].bytes);
        }
        tables[i].device = tables[i].bytes ? kept->tables.data + at : NULL;
        at += padded(tables[i].bytes);
    }
    if (!is_there) {
        VC_TRY(vc_gpu_write(gpu, kept->tables.data, kept->table_copy.data, total));
        kept->table_bytes = total;
    }
    return VICINAL_OK;
}

vicinal_status vc_gpu_read(vc_gpu *gpu, void *host, const void *device, size_t bytes) {
    return copy(gpu, host, device, bytes);
}
