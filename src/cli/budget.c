#include "cli/budget.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH_SIZE 1024

/* Infinite where the file is missing, or says "max". */
static double read_limit(const char *path) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
    const unsigned long long limit = strtoull(line, NULL, 10);
    return limit ? (double)limit : INFINITY;
}

/* A group is bound by each one above it too. In a container, only the topmost may be there. */
static double least_limit(const char *mount, const char *group, const char *name) {
    char folder[PATH_SIZE];
    double least = INFINITY;
    snprintf(folder, sizeof folder, "%.*s/", (int)strcspn(group, "\n"), group);
    for (char *slash = strrchr(folder, '/'); slash; slash = strrchr(folder, '/')) {
        char path[2 * PATH_SIZE];
        *slash = '\0';
        snprintf(path, sizeof path, "%s%s/%s", mount, folder, name);
        least = fmin(least, read_limit(path));
    }
    return least;
}

/* Under either version of control groups. */
static double group_memory(void) {
    static const char first_version[] = ":memory:";
    char line[PATH_SIZE];
    double least = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file)) {
        const char *named = strstr(line, first_version);
        if (strncmp(line, "0::", 3) == 0) {
            least = fmin(least, least_limit("/sys/fs/cgroup", line + 3, "memory.max"));
        } else if (named) {
            least = fmin(least, least_limit("/sys/fs/cgroup/memory", named + strlen(first_version),
                                            "memory.limit_in_bytes"));
        }
    }
    if (file) {
        fclose(file);
    }
    return least;
}

/* Swap does not count: work on a whole input would thrash in it. */
static double machine_memory(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
}

bool cli_afford(cli_run *run, double bytes, const char *what) {
    const char *name = run->command->name;
    const char *text = cli_value(run, "memory");
    const double machine = machine_memory();
    const double group = group_memory();
    const double megabytes = ceil(bytes / 0x1p20);
    size_t allowed = 0;
    if (bytes > fmin(machine, group)) {
        return IO_FAIL(&run->error, "out of memory: %s needs %.0fM to hold %s, but %s has %.0fM",
                       name, megabytes, what,
                       group < machine ? "its control group" : "this machine",
                       floor(fmin(machine, group) / 0x1p20));
    }
    return !text ||
           (cli_check(run, vicinal_parse_bytes(run->context, "--memory", text, &allowed)) &&
            (bytes <= (double)allowed ||
             IO_MISUSE(&run->error, "%s needs %s at once: raise --memory to %.0fM", name, what,
                       megabytes)));
}
