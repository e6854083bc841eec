#include "core/platform.h"

#include <dlfcn.h>
#include <locale.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The first two integers of a small file; 0 for what is missing. */
static void read_integers(const char *path, long values[2]) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
    char *rest = NULL;
    values[0] = strtol(line, &rest, 10);
    values[1] = strtol(rest, NULL, 10);
}

static int64_t within_quota(int64_t cores, long quota, long period) {
    return quota > 0 && period > 0 ? vc_min(cores, vc_ceil_div(quota, period)) : cores;
}

/* Under version 2 of control groups, the process's group and each one above it may set a quota. */
static int64_t within_group_quotas(int64_t cores) {
    char line[512];
    char group[512] = "/";
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file) {
        while (fgets(line, sizeof line, file)) {
            if (strncmp(line, "0::/", 4) == 0) {
                snprintf(group, sizeof group, "%.*s/", (int)strcspn(line + 3, "\n"), line + 3);
            }
        }
        fclose(file);
    }
    for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
        char path[600];
        long limit[2];
        *slash = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        read_integers(path, limit);
        cores = within_quota(cores, limit[0], limit[1]);
    }
    return cores;
}

int vc_usable_cores(void) {
    cpu_set_t set;
    int64_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
    long quota[2];
    long period[2];
    read_integers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota);
    read_integers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", period);
    cores = within_group_quotas(within_quota(cores, quota[0], period[0]));
    return (int)vc_max(cores, 1);
}

long vc_process_id(void) { return (long)getpid(); }

void vc_prefer_huge_pages(void *memory, size_t bytes) {
    const size_t huge = (size_t)2 << 20;
    const size_t lead = -(uintptr_t)memory % huge;
    if (bytes >= lead + huge) {
        madvise((char *)memory + lead, (bytes - lead) / huge * huge, MADV_HUGEPAGE);
    }
}

double vc_strtod(const char *text, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return strtod(text, end);
    }
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

bool vc_load_library(const char *const *libraries, const char *const *names, void **functions) {
    for (; *libraries; libraries++) {
        void *library = dlopen(*libraries, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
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
