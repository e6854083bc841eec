/* The inside of a context: settings, errors, memory and progress. */
#ifndef VC_ENGINE_CONTEXT_H
#define VC_ENGINE_CONTEXT_H

#include "base/isa.h"
#include "base/portable.h"
#include <vicinal/context.h>

typedef enum vc_device {
    VC_DEVICE_AUTO,
    VC_DEVICE_CPU,
    VC_DEVICE_CUDA,
    VC_DEVICE_REFERENCE
} vc_device;

#define VC_ANY_GPU (-1)
#define VC_MAX_GPUS 64
#define VC_MESSAGE_SIZE 1200
#define VC_MOST_WARNINGS 8
#define VC_MOST_METHODS 12
#define VC_SPARE_BLOCKS 16

/* Operations use the stores below VC_SETTLED_STORE, and the steps around them the others. */
enum {
    VC_SETTLED_STORE = 16,
    VC_VALID_COUNT_STORE,
    VC_UNROUNDED_STORE,
    VC_PADDED_STORE,
    VC_STORES
};

/* The limits of VICINAL_GPU_CAP, which make a GPU act as a smaller one. 0 means no limit. */
typedef struct vc_gpu_cap {
    bool active;
    size_t shared, memory, cores, fp64;
} vc_gpu_cap;

/* Host memory that is kept between calls, and only grows. */
typedef struct vc_buffer {
    void *allocation;
    char *data; /* aligned to a cache line */
    size_t size;
} vc_buffer;

/* What an operation keeps between calls, such as a library's plans. */
typedef struct vc_kept {
    void *state;
    void (*release)(vicinal_context *context, void *state);
} vc_kept;

VC_INLINE void vc_kept_release(vicinal_context *context, const vc_kept *kept) {
    if (kept->state) {
        kept->release(context, kept->state);
    }
}

/* The interval of a call's progress, from 0 to 1, that the current work covers. */
typedef struct vc_part {
    double start, share;
} vc_part;

/* Interval `index` of the `count` equal intervals that make up `whole`. */
VC_INLINE vc_part vc_subpart(vc_part whole, int64_t index, int64_t count) {
    const double share = whole.share / (double)count;
    const vc_part part = {whole.start + share * (double)index, share};
    return part;
}

struct vicinal_context {
    vicinal_allocator allocator;
    vc_device device;
    int ordinal; /* of "cuda:N", or VC_ANY_GPU */
    void *stream;
    int threads, cores;

    size_t memory;
    bool verify;
    vc_isa isa;
    vc_gpu_cap gpu_cap;
    char isa_error[VC_MESSAGE_SIZE], gpu_cap_error[VC_MESSAGE_SIZE]; /* from the environment */

    vicinal_progress progress;
    void *progress_user;
    double progress_due; /* when to call `progress` next; 0 before the first poll */
    vc_part part;

    struct vc_pool *pool;
    vc_buffer scratch; /* cut up among the threads */
    vc_buffer planes;  /* the planes or tables that one stage of an operation leaves to the next */
    vc_buffer stores[VC_STORES];
    vc_kept transforms, rules, scan_map;
    void *spare_blocks[VC_SPARE_BLOCKS]; /* see host_memory.c */
    int spare_count;
    struct vc_gpu *gpus[VC_MAX_GPUS];
    bool auto_gpu_failed;
    bool has_gpu_stores; /* one has been reserved since vicinal_call was last entered */

    /* See call/repeat.h. A launch that can be repeated is written to `recording`, unless it is
     * NULL. */
    struct vc_repeats *repeats;
    struct vc_kept_launch *recording;

    vicinal_report report;
    char report_device[24], kernel[200], error[VC_MESSAGE_SIZE];
    const char *methods[VC_MOST_METHODS]; /* that have run in this call; the rest are NULL */
    const char *warnings[VC_MOST_WARNINGS];
    char warning_texts[VC_MOST_WARNINGS][VC_MESSAGE_SIZE];
    bool spells_flags;

    /* Within vicinal_call, each entry point adds to one report, and is one step of the progress. */
    bool is_in_call;
    vc_part step;
    struct vicinal_plan *plan; /* what vicinal_describe gave last, or NULL */
};

VC_EXTERN void vc_set_error(vicinal_context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a warning to the call's report, unless it is there already. Both functions spell the options
 * in a format as base/spelling.h describes. */
VC_EXTERN void vc_warn(vicinal_context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records that a method has computed results, for the report's `kernel`. Any thread may call it,
 * and `name` must be a constant. */
VC_EXTERN void vc_note_method(vicinal_context *context, const char *name);

/* Records a message and gives `status`. */
#define VC_FAIL(context, status, ...) (vc_set_error(context, __VA_ARGS__), (status))
#define VC_BAD_ARGUMENT(context, ...) VC_FAIL(context, VICINAL_ERROR_ARGUMENT, __VA_ARGS__)

#define VC_TRY(call)                                                                               \
    do {                                                                                           \
        const vicinal_status status_ = (call);                                                     \
        if (status_ != VICINAL_OK) {                                                               \
            return status_;                                                                        \
        }                                                                                          \
    } while (0)

/* Every operation starts with this. */
VC_EXTERN vicinal_status vc_begin_call(vicinal_context *context);

/* Copies a caller's options over `defaults`, which is `size` bytes and at least as new. Both begin
 * with their size. `given` may be NULL. */
VC_EXTERN vicinal_status vc_take_options(vicinal_context *context, const char *name, void *defaults,
                                         size_t size, const void *given);

/* The reverse: fills a caller's struct of `size` bytes from ours. */
VC_EXTERN void vc_give_options(void *given, size_t size, const void *defaults, size_t our_size);

/* NULL, with the error recorded, when memory ran out. */
VC_EXTERN void *vc_allocate(vicinal_context *context, size_t bytes);
VC_EXTERN void vc_release(vicinal_context *context, void *memory);

/* The last step of destroying a context. */
VC_EXTERN void vc_free_context(vicinal_context *context);

/* Makes a buffer at least this large. Its contents are lost when it grows. */
VC_EXTERN vicinal_status vc_buffer_reserve(vicinal_context *context, vc_buffer *buffer,
                                           size_t bytes);

/* A store is numbered working memory on the host or a GPU, for an operation that learns its sizes
 * as it goes. It is aligned to a cache line, and is valid until the same store is reserved again.
 */
VC_EXTERN vicinal_status vc_store_reserve(vicinal_context *context, int place, int store,
                                          size_t bytes, char **memory);

/* Copies within a place, or between the host and a GPU. The host's memory is no longer in use when
 * it returns. */
VC_EXTERN vicinal_status vc_copy_bytes(vicinal_context *context, int to_place, void *to,
                                       int from_place, const void *from, size_t bytes);

/* Reports progress if a report is due, and fails if the user cancels. `done` is the finished
 * fraction of the current work. Only the thread that called the library may poll. */
VC_EXTERN vicinal_status vc_poll(vicinal_context *context, double done);

#endif
