/* A growing buffer of text or bytes. */
#include "ops/apply/builder.h"

#include <stdarg.h>
#include <stdio.h>

#define LEAST_ROOM 2048

char *vc_append_room(vc_builder *builder, size_t size) {
    const size_t needed = builder->size + size + 1;
    if (!builder->has_failed && (!builder->data || needed > builder->room)) {
        const size_t room = needed + needed / 2 + LEAST_ROOM;
        char *data = vc_allocate(builder->context, room);
        builder->has_failed = !data;
        if (data) {
            memcpy(data, builder->data ? builder->data : "", builder->size);
            vc_release(builder->context, builder->data);
            builder->data = data;
            builder->room = room;
        }
    }
    if (builder->has_failed) {
        return NULL;
    }
    builder->size += size;
    builder->data[builder->size] = '\0';
    return builder->data + builder->size - size;
}

void vc_append_bytes(vc_builder *builder, const void *bytes, size_t size) {
    char *room = vc_append_room(builder, size);
    if (room) {
        memcpy(room, bytes, size);
    }
}

void vc_append(vc_builder *builder, const char *text) {
    vc_append_bytes(builder, text, strlen(text));
}

void vc_append_format(vc_builder *builder, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *room = vc_append_room(builder, size);
    if (room && size < sizeof line) {
        memcpy(room, line, size);
    } else if (room) {
        va_start(arguments, format);
        vsnprintf(room, size + 1, format, arguments);
        va_end(arguments);
    }
}

void vc_builder_release(vc_builder *builder) {
    vc_release(builder->context, builder->data);
    *builder = (vc_builder){.context = builder->context};
}
