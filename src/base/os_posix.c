/* The clock, the identity and environment of the process, and its terminal. */
#include "base/os.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

double vc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void vc_sleep(double seconds) {
    struct timespec left = {(time_t)seconds, 0};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

/* It is kept, because a system call would be a good part of a short call's time. */
static long process_id;

static void note_process_id(void) { process_id = (long)getpid(); }

static void follow_forks(void) {
    if (pthread_atfork(NULL, NULL, note_process_id) == 0) {
        note_process_id();
    }
}

long vc_process_id(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    return process_id ? process_id : (long)getpid();
}

void vc_host_name(char name[VC_HOST_NAME_SIZE]) {
    memset(name, 0, VC_HOST_NAME_SIZE);
    gethostname(name, VC_HOST_NAME_SIZE - 1);
}

bool vc_random_bytes(void *bytes, size_t count) {
    return getrandom(bytes, count, 0) == (ssize_t)count;
}

const char *vc_trusted_variable(const char *name) { return secure_getenv(name); }

bool vc_stderr_is_terminal(void) { return isatty(STDERR_FILENO); }

void vc_print_last_words(const char *text) {
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}
