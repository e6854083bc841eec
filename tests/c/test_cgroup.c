/* The limits of control groups, in a made-up tree of their files. */
#include "base/os_files.h"
#include "base/os_posix_cgroup.h"
#include "check.h"

static char root[] = "cgroup-XXXXXX";

static void put(const char *name, const char *text) {
    char path[200];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        vc_make_folder(path);
        *slash = '/';
    }
    FILE *file = vc_open_file(path, VC_TO_WRITE);
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

int main(void) {
    CHECK(vc_make_unique_folder(root));
    CHECK(isinf(vc_group_cores(root)) && isinf(vc_group_bytes(root)));

    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/memory.max", "4096\n");
    CHECK(vc_group_cores(root) == 3 && vc_group_bytes(root) == 4096);

    put("proc/self/cgroup", "4:memory:/job\n3:cpuset:/other\n2:cpuacct,cpu:/job/step\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1000\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "8192\n");
    CHECK(vc_group_cores(root) == 4 && vc_group_bytes(root) == 8192);

    vc_remove_tree(root);
    return 0;
}
