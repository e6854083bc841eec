/* Catching the signals with which native code crashes, and jumping out of that code. */
#include "base/os_process.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_BYTES (128 << 10)

static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
static struct sigaction earlier[VC_COUNT(numbers)];
static vc_crash_handler *_Atomic callback;
static pthread_key_t stack_key;
static bool has_stack_key;

struct vc_escape {
    jmp_buf place;
};

bool vc_call_with_escape(bool (*work)(vc_escape *escape, void *argument), void *argument) {
    vc_escape escape;
    if (setjmp(escape.place) != 0) {
        return false;
    }
    return work(&escape, argument);
}

void vc_take_escape(vc_escape *escape) { longjmp(escape->place, 1); }

const char *vc_crash_name(int crash) { return strsignal(crash); }

/* A signal that another process sent is no crash. It goes straight to the earlier handler. */
static void on_signal(int number, siginfo_t *cause, void *state) {
    const bool is_own = cause->si_code > 0 || (number == SIGABRT && cause->si_pid == getpid());
    if (is_own) {
        callback(number);
    }
    const struct sigaction *before = earlier;
    while (numbers[before - earlier] != number) {
        before++;
    }
    if (before->sa_handler == SIG_DFL || (before->sa_handler == SIG_IGN && is_own)) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (before->sa_handler == SIG_IGN) {
        return;
    } else if (before->sa_flags & SA_SIGINFO) {
        before->sa_sigaction(number, cause, state);
    } else {
        before->sa_handler(number);
    }
}

static void release_stack(void *memory) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(memory);
}

/* SA_NODEFER leaves no signal blocked after a longjmp. */
static void install(void) {
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    has_stack_key = pthread_key_create(&stack_key, release_stack) == 0;
    for (int i = 0; i < VC_COUNT(numbers); i++) {
        sigaction(numbers[i], &action, &earlier[i]);
    }
}

/* The library may be unloaded while the process goes on. */
static __attribute__((destructor)) void uninstall(void) {
    for (int i = 0; callback && i < VC_COUNT(numbers); i++) {
        struct sigaction now;
        if (sigaction(numbers[i], NULL, &now) == 0 && now.sa_sigaction == on_signal) {
            sigaction(numbers[i], &earlier[i], NULL);
        }
    }
    if (has_stack_key) {
        pthread_key_delete(stack_key);
    }
}

/* A rule that overflows its thread's stack leaves no room there for the handler. */
static void provide_stack(void) {
    stack_t stack;
    if (!has_stack_key || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) {
        return;
    }
    stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    if (stack.ss_sp && pthread_setspecific(stack_key, stack.ss_sp) == 0) {
        sigaltstack(&stack, NULL);
    } else {
        free(stack.ss_sp);
    }
}

/* The pool's threads start with all signals blocked, and a crash whose signal is blocked ends the
 * process, so these signals are unblocked. */
void vc_catch_crashes(vc_crash_handler *handler) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local bool is_ready;
    if (is_ready) {
        return;
    }
    is_ready = true;
    callback = handler;
    pthread_once(&once, install);
    provide_stack();
    sigset_t crashes;
    sigemptyset(&crashes);
    for (int i = 0; i < VC_COUNT(numbers); i++) {
        sigaddset(&crashes, numbers[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &crashes, NULL);
}
