/* Status codes, and the context through which every operation runs. */
#ifndef VICINAL_CONTEXT_H
#define VICINAL_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define VICINAL_API extern "C" __attribute__((visibility("default")))
#else
#define VICINAL_API extern __attribute__((visibility("default")))
#endif

/* The numbers are stable. vicinal_context_error() gives the cause in words. */
typedef enum vicinal_status {
    VICINAL_OK = 0,
    VICINAL_ERROR_ARGUMENT = 1,  /* an argument has a wrong value */
    VICINAL_ERROR_TYPE = 2,      /* an array has a wrong type */
    VICINAL_ERROR_MEMORY = 3,    /* host or device memory ran out */
    VICINAL_ERROR_DEVICE = 4,    /* no usable GPU, or a CUDA call failed */
    VICINAL_ERROR_CANCELLED = 5, /* the progress callback asked to stop */
    VICINAL_ERROR_MISMATCH = 6,  /* a tuned path differed from the reference */
    VICINAL_ERROR_ROOM = 7,      /* a result needs more room, and says how much */
    VICINAL_ERROR_COMPILER =
        8,                 /* a rule's compiler is missing, or failed for a reason of its own */
    VICINAL_ERROR_FILE = 9 /* a file cannot be read or written */
} vicinal_status;

/* A context holds settings, and keeps threads and working buffers between calls. One thread uses it
 * at a time; any number of contexts may work at once. It stays usable after an error, and on the
 * CPU after fork(). */
typedef struct vicinal_context vicinal_context;

/* Where memory lies: on the host, or on CUDA device n. */
#define VICINAL_HOST 0
#define VICINAL_CUDA(n) ((n) + 1)

/* Supplies working memory on the host or a device, aligned as by malloc or cudaMalloc; NULL when
 * there is none. It is called only from the thread that is using the context. */
typedef struct vicinal_allocator {
    void *(*allocate)(void *user, size_t bytes, int place);
    void (*release)(void *user, void *memory, int place);
    void *user;
} vicinal_allocator;

/* Called on the calling thread, about 20 times a second during long work, with the share done from
 * 0 to 1. Return false to cancel. */
typedef bool (*vicinal_progress)(void *user, double done);

/* `allocator` may be NULL. Returns NULL when memory ran out. Does not start CUDA. */
VICINAL_API vicinal_context *vicinal_context_create(const vicinal_allocator *allocator);
VICINAL_API void vicinal_context_destroy(vicinal_context *context);

/* The cause of the last failure, as one line. */
VICINAL_API const char *vicinal_context_error(const vicinal_context *context);

/* "auto" (the default), "cpu", "cuda", "cuda:N" or "reference". */
VICINAL_API vicinal_status vicinal_context_set_device(vicinal_context *context, const char *device);

/* The cudaStream_t on which device arrays are read and written; NULL is the legacy default stream.
 * A short call whose arrays all lie on the device returns without waiting for it. */
VICINAL_API void vicinal_context_set_stream(vicinal_context *context, void *stream);

/* 0 (the default) means the cores that the process may use. */
VICINAL_API vicinal_status vicinal_context_set_threads(vicinal_context *context, int64_t threads);

/* The budget for working buffers, on the host and on the device. 0 (the default) means what is
 * free. Tiles shrink to meet it, down to the least that the window needs; a GPU may always use 64
 * MiB. */
VICINAL_API void vicinal_context_set_memory(vicinal_context *context, size_t bytes);

VICINAL_API void vicinal_context_set_progress(vicinal_context *context, vicinal_progress progress,
                                              void *user);

/* When on, each call recomputes a spread of its cells with the reference, and returns
 * VICINAL_ERROR_MISMATCH on a difference. */
VICINAL_API void vicinal_context_set_verify(vicinal_context *context, bool verify);

/* Caps the SIMD level: "scalar", "avx2", "avx512" or "neon"; NULL or "" lifts the cap. A new
 * context takes its cap from the environment variable VICINAL_ISA. */
VICINAL_API vicinal_status vicinal_context_set_isa(vicinal_context *context, const char *isa);

/* Treats the GPU as a smaller one, and times each launch; for tests. `cap` lists any of
 * "shared=48K,memory=2G,cores=384,fp64=32" (shared memory for a block, device memory, CUDA cores,
 * slowness of float64); NULL or "" lifts the cap. A new context takes it from VICINAL_GPU_CAP. */
VICINAL_API vicinal_status vicinal_context_set_gpu_cap(vicinal_context *context, const char *cap);

/* Has messages spell options as the command's flags, such as --cell-size, and not as keywords. */
VICINAL_API void vicinal_context_spell_flags(vicinal_context *context, bool as_flags);

/* For a layer that works through a caller's context, as libvicinal_io does: the settings that it
 * must heed and put back. Pass sizeof(vicinal_settings) as `size`. */
typedef struct vicinal_settings {
    size_t size, memory;
    vicinal_progress progress;
    void *progress_user;
    bool verify, spells_flags;
} vicinal_settings;

VICINAL_API void vicinal_context_settings(const vicinal_context *context,
                                          vicinal_settings *settings, size_t size);

/* Sets what vicinal_context_error gives, for such a layer's own failures. */
VICINAL_API void vicinal_context_set_error(vicinal_context *context, const char *message);

/* What the last call did. Later releases may add fields at the end. */
typedef struct vicinal_report {
    const char *device;    /* "reference", "cpu" or "cuda:N" */
    const char *kernel;    /* the method, such as "habitat_bounds"; several are joined by + */
    const char *isa;       /* the SIMD level, on the CPU */
    const char *warning;   /* the first of `warnings`, or NULL */
    int64_t launches;      /* GPU launches */
    double longest_launch; /* in seconds; measured only under a GPU cap */
    int64_t verified;      /* cells compared with the reference */
    const char *const *warnings;
    int64_t warning_count;
} vicinal_report;

/* Valid until the context's next call. */
VICINAL_API const vicinal_report *vicinal_context_report(const vicinal_context *context);

#endif
