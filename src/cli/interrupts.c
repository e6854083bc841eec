/* Ctrl-C and its like. The first signal asks the run to stop. If it cannot, as in a rule that never
 * returns, a second one has another thread remove the unfinished output and end the process. */
#include "files/job/job.h"
#include "files/output/workspace.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

/* Programs such as timeout send one signal twice, so the run first gets this long to stop. */
#define GRACE_NANOSECONDS 300000000L
#define GUARD_STACK_BYTES (256 << 10)

volatile sig_atomic_t cli_interrupted;

static sem_t second_signal;
static volatile sig_atomic_t has_guard;

static void end_by(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    const bool is_second = cli_interrupted;
    cli_interrupted = number;
    if (is_second && has_guard) {
        sem_post(&second_signal);
    } else if (is_second) {
        end_by(number);
    }
}

/* It takes no lock of stdio, which the thread that is stuck may hold. */
static void *guard(void *unused) {
    static const char message[] = "vicinal: interrupted; nothing was written\n";
    struct timespec grace = {0, GRACE_NANOSECONDS};
    while (sem_wait(&second_signal) != 0) {
    }
    while (nanosleep(&grace, &grace) != 0) {
    }
    io_abandon_workspaces();
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    end_by(cli_interrupted);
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

void cli_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static bool is_catching;
    if (is_catching) {
        return;
    }
    is_catching = true;
    has_guard = start_guard();
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        /* Under nohup, a hangup stays ignored. */
        if (signal(numbers[i], SIG_IGN) != SIG_IGN || numbers[i] != SIGHUP) {
            sigaction(numbers[i], &action, NULL);
        }
    }
    /* These become failed writes, which can be cleaned up after. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}
