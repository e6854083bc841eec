/* Shared libraries, through dlopen. */
#include "base/os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

/* Binding all of GDAL's functions at once would take longer than many a job. */
bool vc_load_library(const char *const *libraries, const char *const *names, void **functions) {
    for (; *libraries; libraries++) {
        void *library = dlopen(*libraries, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
        bool is_whole = library != NULL;
        for (int i = 0; is_whole && names[i]; i++) {
            functions[i] = dlsym(library, names[i]);
            is_whole = functions[i] != NULL;
        }
        if (library) {
            dlclose(library);
        }
        if (is_whole) {
            return true;
        }
    }
    return false;
}

/* Returns the descriptor of a memory file, or −1. */
static int copy_to_memory(const char *path) {
    const int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0) {
        return -1;
    }
    const int to = memfd_create("vicinal", MFD_CLOEXEC);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0) {
        sent = sendfile(to, from, NULL, 1 << 30);
    }
    close(from);
    if (sent < 0 && to >= 0) {
        close(to);
    }
    return sent < 0 ? -1 : to;
}

/* The loader tells libraries apart by their files, so a copy in a memory file is a new library. */
bool vc_make_library_private(const char *const *names, void **functions) {
    /* If the program exports the original's symbols, the copy must prefer its own, which takes
     * RTLD_DEEPBIND. A sanitizer ends a process that uses that flag. */
    const bool is_global = dlsym(RTLD_DEFAULT, names[0]) != NULL;
    if (is_global && (!RTLD_DEEPBIND || dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace"))) {
        return false;
    }
    Dl_info original;
    const int file = dladdr(functions[0], &original) ? copy_to_memory(original.dli_fname) : -1;
    if (file < 0) {
        return false;
    }
    /* The descriptor stays open. If its number were reused, the loader would take that other file
     * for this library. */
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    void *copy = dlopen(path, RTLD_NOW | RTLD_LOCAL | (is_global ? RTLD_DEEPBIND : 0));
    bool is_whole = copy != NULL;
    for (int i = 0; is_whole && names[i]; i++) {
        is_whole = dlsym(copy, names[i]) != NULL;
    }
    for (int i = 0; is_whole && names[i]; i++) {
        functions[i] = dlsym(copy, names[i]);
    }
    if (!is_whole) {
        close(file);
    }
    return is_whole;
}

void *vc_open_plugin(const char *path, const char **cause) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        *cause = dlerror();
    }
    return plugin;
}

void *vc_plugin_symbol(void *plugin, const char *name) { return dlsym(plugin, name); }

void vc_close_plugin(void *plugin) { dlclose(plugin); }
