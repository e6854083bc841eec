/* Finding and running other programs, through posix_spawn. */
#include "base/os.h"
#include "base/os_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MILLISECONDS 50

bool vc_own_program(char path[VC_PATH_SIZE]) {
    const ssize_t length = readlink("/proc/self/exe", path, VC_PATH_SIZE - 1);
    path[vc_max(length, 0)] = '\0';
    return length > 0;
}

static bool is_program(const char *path) {
    return vc_inspect_file(path).kind == VC_REGULAR_FILE && access(path, X_OK) == 0;
}

bool vc_find_program(const char *name, char path[VC_PATH_SIZE]) {
    if (strchr(name, '/')) {
        return snprintf(path, VC_PATH_SIZE, "%s", name) < VC_PATH_SIZE && is_program(path);
    }
    const char *folders = vc_trusted_variable("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
        const int length = (int)strcspn(at, ":");
        if (length > 0 &&
            snprintf(path, VC_PATH_SIZE, "%.*s/%s", length, at, name) < VC_PATH_SIZE &&
            is_program(path)) {
            return true;
        }
        at += length;
    }
    return false;
}

/* This process's environment with LC_ALL and TMPDIR replaced. The caller frees the list. */
static const char **make_environment(const char *temporary) {
    size_t count = 0;
    while (environ && environ[count]) {
        count++;
    }
    const char **list = malloc((count + 3) * sizeof *list);
    if (!list) {
        return NULL;
    }
    size_t used = 0;
    list[used++] = "LC_ALL=C";
    list[used++] = temporary;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], "LC_ALL=", 7) != 0 && strncmp(environ[i], "TMPDIR=", 7) != 0) {
            list[used++] = environ[i];
        }
    }
    list[used] = NULL;
    return list;
}

/* Starts the program in a process group of its own, so that all its children can be killed with it.
 * Returns 0 or an errno. */
static int start(const char *const *arguments, const char *const *environment, int output,
                 pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    error = error
                ? error
                : posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    error = error ? error
                  : posix_spawn(child, arguments[0], &files, &attributes, (char *const *)arguments,
                                (char *const *)environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* If this process ignores SIGCHLD, no exit status is left, and the program counts as successful. A
 * fork on another thread may keep the pipe open, so the child's exit ends the wait too. */
static bool follow(pid_t child, int input, vc_listener *listen, void *user) {
    int outcome = 0;
    bool has_ended = false;
    bool is_wanted = true;
    for (bool goes_on = true; goes_on && is_wanted;) {
        struct pollfd watched = {input, POLLIN, 0};
        char text[4096];
        ssize_t size = 0;
        text[0] = '\0';
        if (poll(&watched, 1, has_ended ? 0 : POLL_MILLISECONDS) > 0) {
            size = read(input, text, sizeof text);
            goes_on = size > 0 || (size < 0 && errno == EINTR);
        } else {
            goes_on = !has_ended;
            has_ended = has_ended || waitpid(child, &outcome, WNOHANG) != 0;
        }
        is_wanted = listen(user, text, (size_t)vc_max(size, 0));
    }
    if (!is_wanted && !has_ended) {
        kill(-child, SIGKILL);
    }
    while (!has_ended && waitpid(child, &outcome, 0) < 0 && errno == EINTR) {
    }
    return outcome == 0;
}

bool vc_run_program(const char *const *arguments, const char *folder, vc_listener *listen,
                    void *user, bool *has_succeeded) {
    char temporary[sizeof "TMPDIR=" + VC_PATH_SIZE];
    snprintf(temporary, sizeof temporary, "TMPDIR=%s", folder);
    const char **environment = make_environment(temporary);
    int ends[2];
    if (!environment || pipe2(ends, O_CLOEXEC) != 0) {
        free(environment);
        return false;
    }
    pid_t child = 0;
    const int error = start(arguments, environment, ends[1], &child);
    close(ends[1]);
    free(environment);
    *has_succeeded = !error && follow(child, ends[0], listen, user);
    close(ends[0]);
    errno = error;
    return !error;
}
