#include "ops/apply/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MILLISECONDS 50
#define MOST_LOG_BYTES (1 << 20)

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool vc_find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/')) {
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    }
    const char *folders = secure_getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
        const int length = (int)strcspn(at, ":");
        if (length > 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
            is_program(path)) {
            return true;
        }
        at += length;
    }
    return false;
}

/* The caller releases it. */
static const char **make_environment(vicinal_context *context, const char *temporary) {
    size_t count = 0;
    while (environ && environ[count]) {
        count++;
    }
    const char **list = vc_allocate(context, (count + 3) * sizeof *list);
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

/* In a process group of its own, so that all its children can be ended with it. Gives an errno. */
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

/* False at the end of the output. */
static bool take_output(int input, vc_builder *log) {
    char text[4096];
    const ssize_t size = read(input, text, sizeof text);
    if (size > 0 && log->size < MOST_LOG_BYTES) {
        vc_append_bytes(log, text, (size_t)size);
    }
    return size > 0 || (size < 0 && errno == EINTR);
}

/* Where the caller ignores SIGCHLD no status is left, and the program counts as successful. A fork
 * on another thread may keep the pipe open, so the child's end ends the wait too. */
static vicinal_status follow(vicinal_context *context, pid_t child, int input, vc_builder *log,
                             bool *has_succeeded) {
    vicinal_status status = VICINAL_OK;
    int outcome = 0;
    bool has_ended = false;
    for (bool goes_on = true; goes_on && status == VICINAL_OK;) {
        struct pollfd watched = {input, POLLIN, 0};
        if (poll(&watched, 1, has_ended ? 0 : POLL_MILLISECONDS) > 0) {
            goes_on = take_output(input, log);
        } else {
            goes_on = !has_ended;
            has_ended = has_ended || waitpid(child, &outcome, WNOHANG) != 0;
        }
        status = vc_poll(context, 0);
    }
    if (status != VICINAL_OK && !has_ended) {
        kill(-child, SIGKILL);
    }
    while (!has_ended && waitpid(child, &outcome, 0) < 0 && errno == EINTR) {
    }
    *has_succeeded = outcome == 0;
    return status;
}

vicinal_status vc_run_program(vicinal_context *context, const char *const *arguments,
                              const vc_workshop *shop, vc_builder *log, bool *has_succeeded) {
    vc_path temporary;
    snprintf(temporary.text, sizeof temporary.text, "TMPDIR=%s", shop->path);
    const char **environment = make_environment(context, temporary.text);
    if (!environment) {
        return VICINAL_ERROR_MEMORY;
    }
    int ends[2] = {-1, -1};
    pid_t child = 0;
    int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (ends[1] >= 0) {
        error = start(arguments, environment, ends[1], &child);
        close(ends[1]);
    }
    vc_release(context, environment);
    vc_append(log, "");
    const vicinal_status status =
        error ? VC_FAIL(context, VICINAL_ERROR_COMPILER, "cannot start %s: %s", arguments[0],
                        strerror(error))
              : follow(context, child, ends[0], log, has_succeeded);
    if (ends[0] >= 0) {
        close(ends[0]);
    }
    return status == VICINAL_OK ? vc_built(log) : status;
}
