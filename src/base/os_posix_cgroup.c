/* Reading the limits of control groups, of version 1 or of the unified version 2. */
#include "base/os_posix_cgroup.h"

#include "base/portable.h"

#include <stdio.h>
#include <stdlib.h>

#define LINE_SIZE 1024

/* The first (0) or second (1) word of a file; infinity unless that is a positive number. */
static double read_number(const char *folder, const char *name, int word) {
    char path[3 * LINE_SIZE];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    const bool is_read = file && fgets(line, sizeof line, file);
    if (file) {
        fclose(file);
    }
    const long long number =
        is_read ? strtoll(line + (word ? strcspn(line, " ") : 0), NULL, 10) : 0;
    return number > 0 ? (double)number : INFINITY;
}

static bool names_controller(const char *line, const char *end, const char *name) {
    const size_t length = strlen(name);
    while (line < end && (strcspn(line, ",:") != length || strncmp(line, name, length) != 0)) {
        line += strcspn(line, ",:") + 1;
    }
    return line < end;
}

/* A group is also bound by the limits of its ancestors. In a container, only the topmost group's
 * folder may exist. */
static double least_limit(const char *root, const char *controller,
                          double (*limit)(const char *folder, bool is_unified)) {
    char line[LINE_SIZE];
    char folder[2 * LINE_SIZE];
    double least = INFINITY;
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    FILE *file = fopen(folder, "re");
    while (file && fgets(line, sizeof line, file)) { /* such as 3:cpu,cpuacct:/a/b, or 0::/a/b */
        const char *group = strstr(line, ":/");
        const bool is_unified = strncmp(line, "0::", 3) == 0;
        if (!group || !(is_unified || names_controller(line, group, controller))) {
            continue;
        }
        const int mount = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root,
                                   is_unified ? "." : controller);
        snprintf(folder + mount, sizeof folder - (size_t)mount, "%.*s/",
                 (int)strcspn(group + 1, "\n"), group + 1);
        for (char *slash = NULL; (slash = strrchr(folder + mount, '/'));) {
            *slash = '\0';
            least = fmin(least, limit(folder, is_unified));
        }
    }
    if (file) {
        fclose(file);
    }
    return least;
}

static double folder_bytes(const char *folder, bool is_unified) {
    return read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static double folder_cores(const char *folder, bool is_unified) {
    const double quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const double period =
        read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return isinf(period) ? INFINITY : ceil(quota / period);
}

double vc_group_bytes(const char *root) { return least_limit(root, "memory", folder_bytes); }

double vc_group_cores(const char *root) { return least_limit(root, "cpu", folder_cores); }
