/* Helpers watch for the next run for a moment, since the stages of a call follow closely, and then
 * sleep. The calling thread always works too, and never waits for a helper that has not woken yet,
 * so a short run costs little more than it would alone.
 *
 * The child of a fork has none of the threads, and locks in an unknown state. It notices its new
 * process id, drops the pool without touching them, and starts another. */
#include "engine/pool.h"

#include "base/os.h"
#include "base/os_threads.h"

#include <stdatomic.h>
#include <vicinal/system.h>

#define WAIT_SECONDS 0.02
#define WATCH_SECONDS 2e-4
#define SEAT ((uint64_t)1 << 32)

/* Waking a thread pays from about this many nanoseconds of work. */
#define WORK_FOR_A_THREAD 40e3

typedef struct vc_run {
    vicinal_context *context;
    vc_task *task;
    const void *argument;
    int64_t count;
    int threads;
    size_t scratch_bytes;
    _Atomic int64_t next, finished;
    atomic_bool cancelled;
} vc_run;

typedef struct helper {
    struct helper *next;
    vc_thread thread;
} helper;

typedef struct vc_pool {
    long process;
    helper *helpers;
    int helper_count;
    vc_run *run;
    _Atomic uint64_t
        places; /* a SEAT for each helper that may yet join the run, and 1 for each in it */
    atomic_int sleepers;
    atomic_bool caller_sleeps, closing;
    vc_mutex lock; /* for falling asleep and waking */
    vc_condition wake, idle;
} vc_pool;

int vc_threads_for(const vicinal_context *context, double nanoseconds) {
    return (int)fmax(1, fmin(vicinal_threads(context), nanoseconds / WORK_FOR_A_THREAD));
}

bool vc_worker_cancelled(vc_worker *worker) {
    vc_run *run = worker->run;
    if (worker->index == 0 && !run->cancelled &&
        vc_poll(run->context, (double)run->finished / (double)run->count) != VICINAL_OK) {
        run->cancelled = true;
    }
    return run->cancelled;
}

static void work(vc_run *run, int seat) {
    vc_worker worker = {NULL, run, seat};
    if (run->scratch_bytes) {
        worker.scratch = run->context->scratch.data + (size_t)seat * run->scratch_bytes;
    }
    for (int64_t index = run->next++; index < run->count && !vc_worker_cancelled(&worker);
         index = run->next++) {
        run->task(run->argument, index, &worker);
        run->finished++;
    }
}

static bool keeps_watch(double since) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
    return vc_now() < since + WATCH_SECONDS;
}

/* Passing the lock keeps a sleeper from missing what has changed. */
static void rouse(vc_pool *pool, vc_condition *sleepers) {
    vc_lock(&pool->lock);
    vc_unlock(&pool->lock);
    vc_wake_all(sleepers);
}

static void sleep_until_needed(vc_pool *pool) {
    vc_lock(&pool->lock);
    pool->sleepers++;
    if (pool->places < SEAT && !pool->closing) {
        vc_wait(&pool->wake, &pool->lock);
    }
    pool->sleepers--;
    vc_unlock(&pool->lock);
}

static void serve(void *argument) {
    vc_pool *pool = argument;
    for (double since = vc_now(); !pool->closing;) {
        uint64_t seen = pool->places;
        if (seen < SEAT) {
            if (!keeps_watch(since)) {
                sleep_until_needed(pool);
                since = vc_now();
            }
        } else if (atomic_compare_exchange_weak(&pool->places, &seen, seen - SEAT + 1)) {
            work(pool->run, (int)(seen / SEAT));
            if (--pool->places == 0 && pool->caller_sleeps) {
                rouse(pool, &pool->idle);
            }
            since = vc_now();
        }
    }
}

void vc_pool_destroy(vicinal_context *context) {
    vc_pool *pool = context->pool;
    if (!pool) {
        return;
    }
    if (pool->process == vc_process_id()) {
        pool->closing = true;
        rouse(pool, &pool->wake);
        for (const helper *each = pool->helpers; each; each = each->next) {
            vc_join_thread(&each->thread);
        }
        vc_destroy_condition(&pool->wake);
        vc_destroy_condition(&pool->idle);
    }
    while (pool->helpers) {
        helper *first = pool->helpers;
        pool->helpers = first->next;
        vc_release(context, first);
    }
    vc_release(context, pool);
    context->pool = NULL;
}

static vc_pool *create_pool(vicinal_context *context) {
    vc_pool *pool = vc_allocate(context, sizeof *pool);
    if (pool) {
        *pool = (vc_pool){.process = vc_process_id()};
        vc_init_condition(&pool->wake);
        vc_init_condition(&pool->idle);
    }
    return pool;
}

static bool add_helper(vicinal_context *context, vc_pool *pool) {
    helper *added = vc_allocate(context, sizeof *added);
    if (!added) {
        return false;
    }
    added->thread = (vc_thread){.run = serve, .argument = pool, .blocks_signals = true};
    if (!vc_start_thread(&added->thread)) {
        vc_release(context, added);
        return false;
    }
    added->next = pool->helpers;
    pool->helpers = added;
    pool->helper_count++;
    return true;
}

/* Returns how many helpers there are, up to `wanted`. */
static int gather_helpers(vicinal_context *context, int wanted) {
    if (context->pool && context->pool->process != vc_process_id()) {
        vc_pool_destroy(context);
    }
    if (!context->pool) {
        context->pool = create_pool(context);
    }
    vc_pool *pool = context->pool;
    while (pool && pool->helper_count < wanted && add_helper(context, pool)) {
    }
    return pool ? (int)vc_min(pool->helper_count, wanted) : 0;
}

static void sleep_until_done(vc_pool *pool, vc_run *run) {
    vc_worker caller = {NULL, run, 0};
    vc_lock(&pool->lock);
    pool->caller_sleeps = true;
    while (pool->places > 0) {
        if (!vc_wait_at_most(&pool->idle, &pool->lock, WAIT_SECONDS)) {
            vc_unlock(&pool->lock);
            vc_worker_cancelled(&caller);
            vc_lock(&pool->lock);
        }
    }
    pool->caller_sleeps = false;
    vc_unlock(&pool->lock);
}

static void work_with_helpers(vc_pool *pool, vc_run *run) {
    /* Only the caller polls, and the helpers may leave it no task. */
    if (vc_worker_cancelled(&(vc_worker){NULL, run, 0})) {
        return;
    }
    pool->run = run;
    pool->places = (uint64_t)(run->threads - 1) * SEAT;
    if (pool->sleepers > 0) {
        rouse(pool, &pool->wake);
    }
    work(run, 0);
    pool->places &= SEAT - 1;
    for (const double since = vc_now(); pool->places > 0;) {
        if (!keeps_watch(since)) {
            sleep_until_done(pool, run);
        }
    }
}

vicinal_status vc_parallel(vicinal_context *context, int threads, int64_t count,
                           size_t scratch_bytes, vc_task *task, const void *argument) {
    vc_run run = {.context = context,
                  .task = task,
                  .argument = argument,
                  .count = count,
                  .threads = (int)vc_clamp(threads, 1, count),
                  .scratch_bytes = (size_t)vc_round_up((int64_t)scratch_bytes, 64)};
    if (scratch_bytes) {
        if (context->memory) {
            run.threads =
                (int)vc_clamp((int64_t)(context->memory / run.scratch_bytes), 1, run.threads);
        }
        VC_TRY(
            vc_buffer_reserve(context, &context->scratch, run.scratch_bytes * (size_t)run.threads));
    }
    if (run.threads > 1) {
        run.threads = 1 + gather_helpers(context, run.threads - 1);
    }
    if (run.threads > 1) {
        work_with_helpers(context->pool, &run);
    } else {
        work(&run, 0);
    }
    return run.cancelled ? VICINAL_ERROR_CANCELLED : VICINAL_OK;
}
