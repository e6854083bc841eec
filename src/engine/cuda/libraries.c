/* Finding NVIDIA's libraries, which come with the toolkit or in pip's `nvidia-*` wheels. Those put
 * them in site-packages/nvidia/NAME/lib, where the system's loader does not look. */
#include "base/os.h"
#include "engine/cuda/gpu.h"

#include <glob.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <vicinal/system.h>

typedef struct folder {
    const struct folder *next;
    char path[];
} folder;

static _Atomic(const folder *) folders;

void vicinal_add_nvidia_folder(const char *path) {
    folder *added = malloc(sizeof *added + strlen(path) + 1);
    if (added) {
        memcpy(added->path, path, strlen(path) + 1);
        added->next = atomic_load(&folders);
        while (!atomic_compare_exchange_weak(&folders, &added->next, added)) {
        }
    }
}

/* The first file that matches `pattern` below the first `length` characters of `start`, which are
 * taken literally. */
static bool find_file(const char *start, size_t length, const char *pattern, char path[PATH_MAX]) {
    char whole[3 * PATH_MAX];
    size_t used = 0;
    for (size_t i = 0; i < length && i < PATH_MAX; i++) {
        if (strchr("*?[\\", start[i])) {
            whole[used++] = '\\';
        }
        whole[used++] = start[i];
    }
    snprintf(whole + used, sizeof whole - used, "/%s", pattern);
    glob_t matches = {0};
    const bool found = glob(whole, 0, NULL, &matches) == 0;
    if (found) {
        snprintf(path, PATH_MAX, "%s", matches.gl_pathv[0]);
    }
    globfree(&matches);
    return found;
}

static size_t folder_length(const char *path) { return (size_t)(strrchr(path, '/') - path); }

static bool find_in_wheels(const char *name, char path[PATH_MAX]) {
    char pattern[NAME_MAX];
    snprintf(pattern, sizeof pattern, "*/lib/%s", name);
    for (const folder *at = atomic_load(&folders); at; at = at->next) {
        if (find_file(at->path, strlen(at->path), pattern, path)) {
            return true;
        }
    }
    /* pip installs the command into the `bin` of an environment. */
    char program[PATH_MAX] = "";
    snprintf(pattern, sizeof pattern, "../lib/python3*/site-packages/nvidia/*/lib/%s", name);
    return readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
           find_file(program, folder_length(program), pattern, path);
}

static bool open_file(const char *path, const char *companion, const char *const *names,
                      void **functions) {
    char beside[PATH_MAX];
    if (companion && strchr(path, '/') && find_file(path, folder_length(path), companion, beside)) {
        vc_load_library((const char *const[]){beside, NULL}, (const char *const[]){NULL}, NULL);
    }
    return vc_load_library((const char *const[]){path, NULL}, names, functions);
}

bool vc_gpu_open_library(const char *const *files, const char *companion, const char *const *names,
                         void **functions) {
    for (const char *const *file = files; *file; file++) {
        if (open_file(*file, companion, names, functions)) {
            return true;
        }
    }
    for (const char *const *file = files; *file; file++) {
        char path[PATH_MAX];
        if (!strchr(*file, '/') && find_in_wheels(*file, path) &&
            open_file(path, companion, names, functions)) {
            return true;
        }
    }
    return false;
}
