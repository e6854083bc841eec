/* Threads through pthreads. On Linux, PTHREAD_MUTEX_INITIALIZER and PTHREAD_ONCE_INIT are all
 * zeros, as os_threads.h needs. */
#include "base/os_threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

_Static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "a handle must hold a pthread_t");
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(vc_mutex), "vc_mutex is too small");
_Static_assert(sizeof(pthread_cond_t) <= sizeof(vc_condition), "vc_condition is too small");
_Static_assert(sizeof(pthread_once_t) <= sizeof(vc_once), "vc_once is too small");

static void *run_thread(void *argument) {
    const vc_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

bool vc_start_thread(vc_thread *thread) {
    sigset_t all;
    sigset_t before;
    pthread_t started;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, thread->blocks_signals ? &all : NULL, &before);
    const bool ok = pthread_create(&started, NULL, run_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (ok) {
        memcpy(&thread->handle, &started, sizeof(pthread_t));
    }
    return ok;
}

void vc_join_thread(const vc_thread *thread) {
    pthread_t started;
    memcpy(&started, &thread->handle, sizeof(pthread_t));
    pthread_join(started, NULL);
}

void vc_yield(void) { sched_yield(); }

void vc_lock(vc_mutex *mutex) { pthread_mutex_lock((pthread_mutex_t *)mutex); }

void vc_unlock(vc_mutex *mutex) { pthread_mutex_unlock((pthread_mutex_t *)mutex); }

void vc_init_condition(vc_condition *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init((pthread_cond_t *)condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void vc_destroy_condition(vc_condition *condition) {
    pthread_cond_destroy((pthread_cond_t *)condition);
}

void vc_wake_all(vc_condition *condition) { pthread_cond_broadcast((pthread_cond_t *)condition); }

void vc_wait(vc_condition *condition, vc_mutex *held) {
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)held);
}

bool vc_wait_at_most(vc_condition *condition, vc_mutex *held, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const int64_t nanoseconds = until.tv_nsec + (int64_t)(seconds * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)held, &until) ==
           0;
}

void vc_call_once(vc_once *once, void (*function)(void)) {
    pthread_once((pthread_once_t *)once, function);
}
