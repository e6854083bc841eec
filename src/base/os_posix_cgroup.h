/* The limits that Linux's control groups set for the process, or infinity. Only os_posix_memory.c
 * and its test use this. `root` is "", or in the test a folder that stands for the file system. */
#ifndef VC_BASE_OS_POSIX_CGROUP_H
#define VC_BASE_OS_POSIX_CGROUP_H

double vc_group_bytes(const char *root);
double vc_group_cores(const char *root);

#endif
