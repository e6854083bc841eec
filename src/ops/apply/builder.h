/* A growing buffer of text or bytes, from the context's allocator. */
#ifndef VC_OPS_APPLY_BUILDER_H
#define VC_OPS_APPLY_BUILDER_H

#include "engine/context.h"

/* Initialize only `context`. `data` ends in a zero byte, which `size` does not count. */
typedef struct vc_builder {
    vicinal_context *context;
    char *data;
    size_t size, room;
    bool has_failed; /* memory ran out, and all that came since was dropped */
} vc_builder;

/* Adds room for the caller to fill; NULL when memory ran out. */
char *vc_append_room(vc_builder *builder, size_t size);
void vc_append_bytes(vc_builder *builder, const void *bytes, size_t size);
void vc_append(vc_builder *builder, const char *text);
void vc_append_format(vc_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails if memory ran out. Call it before using `data`. */
VC_INLINE vicinal_status vc_built(const vc_builder *builder) {
    return builder->has_failed || !builder->data ? VICINAL_ERROR_MEMORY : VICINAL_OK;
}

/* Leaves it empty, and ready for use. */
void vc_builder_release(vc_builder *builder);

#endif
