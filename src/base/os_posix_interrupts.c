/* Ctrl-C and similar signals. A handler may do almost nothing safely, so for a second signal it
 * only wakes a guard thread, which cleans up and ends the process. */
#include "base/os.h"
#include "base/os_process.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* Programs such as timeout send one signal twice, so the run first gets this long to stop. */
#define GRACE_SECONDS 0.3
#define GUARD_STACK_BYTES (256 << 10)

static volatile sig_atomic_t *last_signal;
static void (*last_act)(void);
static sem_t second_signal;
static volatile sig_atomic_t has_guard;

void vc_end_by_signal(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    const bool is_second = *last_signal;
    *last_signal = number;
    if (is_second && has_guard) {
        sem_post(&second_signal);
    } else if (is_second) {
        vc_end_by_signal(number);
    }
}

static void *guard(void *unused) {
    while (sem_wait(&second_signal) != 0) {
    }
    vc_sleep(GRACE_SECONDS);
    last_act();
    vc_end_by_signal(*last_signal);
    return unused;
}

static bool start_guard(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, GUARD_STACK_BYTES);
    const bool has_started = sem_init(&second_signal, 0, 0) == 0 &&
                             pthread_create(&thread, &attributes, guard, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

void vc_catch_interrupts(volatile int *interrupted, void (*clean_up)(void)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (last_signal) {
        return;
    }
    last_signal = interrupted;
    last_act = clean_up;
    has_guard = start_guard();
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (int i = 0; i < VC_COUNT(numbers); i++) {
        /* Under nohup, a hangup stays ignored. */
        if (signal(numbers[i], SIG_IGN) != SIG_IGN || numbers[i] != SIGHUP) {
            sigaction(numbers[i], &action, NULL);
        }
    }
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}
