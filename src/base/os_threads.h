/* Threads, and the means by which they wait for each other. */
#ifndef VC_BASE_OS_THREADS_H
#define VC_BASE_OS_THREADS_H

#include "base/portable.h"

/* The caller sets all but `handle`, and keeps the struct in place until the thread is joined. */
typedef struct vc_thread {
    void (*run)(void *argument);
    void *argument;
    bool blocks_signals; /* which then go to the program's own threads */
    uintptr_t handle;
} vc_thread;

/* The new thread inherits the caller's floating-point mode. */
bool vc_start_thread(vc_thread *thread);
void vc_join_thread(const vc_thread *thread);

/* Lets another thread have this core. */
void vc_yield(void);

/* A mutex that is not recursive. It starts as zeros, and needs no destruction. */
typedef struct vc_mutex {
    uint64_t room[8];
} vc_mutex;

void vc_lock(vc_mutex *mutex);
void vc_unlock(vc_mutex *mutex);

/* A condition variable. A wait may end for no reason, so the caller tests its condition again. */
typedef struct vc_condition {
    uint64_t room[8];
} vc_condition;

void vc_init_condition(vc_condition *condition);
void vc_destroy_condition(vc_condition *condition);
void vc_wake_all(vc_condition *condition);
void vc_wait(vc_condition *condition, vc_mutex *held);

/* False if the time ran out. */
bool vc_wait_at_most(vc_condition *condition, vc_mutex *held, double seconds);

/* It starts as zeros. */
typedef struct vc_once {
    uint64_t room;
} vc_once;

/* Calls `function` the first time. Other threads that come meanwhile wait until it returns. */
void vc_call_once(vc_once *once, void (*function)(void));

#endif
