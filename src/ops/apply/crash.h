/* Catching the signals with which a rule's native code crashes. */
#ifndef VC_OPS_APPLY_CRASH_H
#define VC_OPS_APPLY_CRASH_H

/* Runs in a signal handler, on the thread that crashed. It may leave by longjmp. If it returns, the
 * signal goes where it went before. */
typedef void vc_crash_handler(int signal);

/* From now on, crashes of the calling thread go to `handler`, which must always be the same. Only
 * a thread's first call costs anything. */
void vc_catch_crashes(vc_crash_handler *handler);

#endif
