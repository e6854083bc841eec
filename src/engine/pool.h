/* A context's threads. */
#ifndef VC_ENGINE_POOL_H
#define VC_ENGINE_POOL_H

#include "engine/context.h"

/* One thread's part in a parallel run. */
typedef struct vc_worker {
    char *scratch; /* the thread's own, aligned to a cache line */
    struct vc_run *run;
    int index; /* 0 is the calling thread */
} vc_worker;

typedef void vc_task(const void *argument, int64_t index, vc_worker *worker);

/* Runs tasks 0 to count − 1, each once, on up to `threads` threads, and reports progress. It uses
 * fewer threads when their scratch would exceed the memory budget, or the system gives no more. */
VC_EXTERN vicinal_status vc_parallel(vicinal_context *context, int threads, int64_t count,
                                     size_t scratch_bytes, vc_task *task, const void *argument);

/* The number of threads that it pays to use for work that takes one core `nanoseconds`. */
VC_EXTERN int vc_threads_for(const vicinal_context *context, double nanoseconds);

/* A task that may take long asks this now and then, and returns at once when it is true. */
VC_EXTERN bool vc_worker_cancelled(vc_worker *worker);

VC_EXTERN void vc_pool_destroy(vicinal_context *context);

#endif
