/* Growing an array that came from vc_allocate. */
#ifndef VC_ENGINE_REALLOCATE_H
#define VC_ENGINE_REALLOCATE_H
#include "engine/context.h"

#include <string.h>

/* Moves the first `used` bytes to a new allocation. If that fails it gives NULL, and `old` stays.
 */
static inline void *vc_reallocate(vicinal_context *context, void *old, size_t used, size_t bytes) {
    void *memory = vc_allocate(context, bytes);
    if (memory && old) {
        memcpy(memory, old, used);
        vc_release(context, old);
    }
    return memory;
}

#endif
