/* A context's memory on the host. The last blocks that were released are kept, and serve later
 * requests of about their size, so that a loop over frames soon stops calling the allocator. */
#include "base/os.h"
#include "engine/accelerator.h"
#include "engine/context.h"

#include <stdlib.h>

#define MOST_SPARE_BYTES ((size_t)4 << 20) /* of all together */
#define LEAST_PADDED_BYTES ((size_t)256 << 10)
#define MOST_HEADROOM ((size_t)32 << 20)

/* What lies before each block that vc_allocate gives. */
typedef union block_header {
    size_t bytes;
    max_align_t alignment;
} block_header;

static void give_back(vicinal_context *context, void *memory) {
    if (!context->allocator.release) {
        free(memory);
    } else if (memory) {
        context->allocator.release(context->allocator.user, memory, VICINAL_HOST);
    }
}

/* The spare blocks are in the order of their release. */
static block_header *take_spare(vicinal_context *context, int index) {
    void **spares = context->spare_blocks;
    block_header *block = spares[index];
    context->spare_count--;
    memmove(spares + index, spares + index + 1,
            (size_t)(context->spare_count - index) * sizeof *spares);
    return block;
}

void *vc_allocate(vicinal_context *context, size_t bytes) {
    const vicinal_allocator *allocator = &context->allocator;
    if (bytes > LEAST_PADDED_BYTES && bytes < MOST_SPARE_BYTES / 2) {
        bytes = (size_t)vc_round_up((int64_t)bytes, LEAST_PADDED_BYTES / 2);
    }
    for (int i = context->spare_count - 1; i >= 0; i--) {
        if (((const block_header *)context->spare_blocks[i])->bytes == bytes) {
            return take_spare(context, i) + 1;
        }
    }
    const size_t whole = sizeof(block_header) + bytes;
    block_header *block = whole < bytes ? NULL
                          : allocator->allocate
                              ? allocator->allocate(allocator->user, whole, VICINAL_HOST)
                              : malloc(whole);
    if (!block) {
        vc_set_error(context, "out of memory: could not allocate %zu bytes", bytes);
        return NULL;
    }
    block->bytes = bytes;
    return block + 1;
}

void vc_release(vicinal_context *context, void *memory) {
    block_header *block = memory ? (block_header *)memory - 1 : NULL;
    if (!block || block->bytes > MOST_SPARE_BYTES / 2) {
        give_back(context, block);
        return;
    }
    size_t kept = block->bytes;
    for (int i = context->spare_count - 1, count = 1; i >= 0; i--, count++) {
        kept += ((const block_header *)context->spare_blocks[i])->bytes;
        if (kept > MOST_SPARE_BYTES || count == VC_SPARE_BLOCKS) {
            give_back(context, take_spare(context, i));
        }
    }
    context->spare_blocks[context->spare_count++] = block;
}

void vc_free_context(vicinal_context *context) {
    while (context->spare_count > 0) {
        give_back(context, take_spare(context, 0));
    }
    give_back(context, context);
}

vicinal_status vc_buffer_reserve(vicinal_context *context, vc_buffer *buffer, size_t bytes) {
    if (buffer->allocation && bytes <= buffer->size) {
        return VICINAL_OK;
    }
    vc_release(context, buffer->allocation);
    *buffer = (vc_buffer){vc_allocate(context, bytes + VC_CACHE_LINE), NULL, 0};
    if (!buffer->allocation) {
        return VICINAL_ERROR_MEMORY;
    }
    buffer->data = (char *)buffer->allocation + (-(uintptr_t)buffer->allocation % VC_CACHE_LINE);
    buffer->size = bytes;
    vc_prefer_huge_pages(buffer->data, bytes);
    return VICINAL_OK;
}

size_t vc_store_bytes(const vicinal_context *context, size_t held, size_t needed) {
    return context->memory || needed <= held
               ? needed
               : needed + (needed < MOST_HEADROOM ? needed : MOST_HEADROOM);
}

vicinal_status vc_store_reserve(vicinal_context *context, int place, int store, size_t bytes,
                                char **memory) {
    if (place != VICINAL_HOST) {
        return vc_gpu_store(context, place - 1, store, bytes, memory);
    }
    vc_buffer *buffer = &context->stores[store];
    VC_TRY(vc_buffer_reserve(context, buffer, vc_store_bytes(context, buffer->size, bytes)));
    *memory = buffer->data;
    return VICINAL_OK;
}

vicinal_status vc_copy_bytes(vicinal_context *context, int to_place, void *to, int from_place,
                             const void *from, size_t bytes) {
    if (bytes && (to_place != VICINAL_HOST || from_place != VICINAL_HOST)) {
        return vc_gpu_copy(context, (int)vc_max(to_place, from_place) - 1, to, from, bytes);
    }
    if (bytes) {
        memcpy(to, from, bytes);
    }
    return VICINAL_OK;
}
