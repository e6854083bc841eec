/* Finding NVIDIA's libraries, which come with the toolkit or in pip's `nvidia-*` wheels. Those put
 * them in site-packages/nvidia/NAME/lib, where the system's loader does not look. */
#include "base/os.h"
#include "base/os_process.h"
#include "engine/cuda/gpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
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

/* The first file that matches `pattern`, starting from the folder that holds `file`. */
static bool find_beside(const char *file, const char *pattern, char path[VC_PATH_SIZE]) {
    char start[VC_PATH_SIZE];
    snprintf(start, sizeof start, "%.*s", (int)(strrchr(file, '/') - file), file);
    return vc_find_file(start, pattern, path);
}

static bool find_in_wheels(const char *name, char path[VC_PATH_SIZE]) {
    char pattern[VC_NAME_SIZE];
    snprintf(pattern, sizeof pattern, "*/lib/%s", name);
    for (const folder *at = atomic_load(&folders); at; at = at->next) {
        if (vc_find_file(at->path, pattern, path)) {
            return true;
        }
    }
    /* pip installs the command into the `bin` of an environment. */
    char program[VC_PATH_SIZE] = "";
    snprintf(pattern, sizeof pattern, "../lib/python3*/site-packages/nvidia/*/lib/%s", name);
    return vc_own_program(program) && find_beside(program, pattern, path);
}

static bool open_file(const char *path, const char *companion, const char *const *names,
                      void **functions) {
    char beside[VC_PATH_SIZE];
    if (companion && strchr(path, '/') && find_beside(path, companion, beside)) {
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
        char path[VC_PATH_SIZE];
        if (!strchr(*file, '/') && find_in_wheels(*file, path) &&
            open_file(path, companion, names, functions)) {
            return true;
        }
    }
    return false;
}
