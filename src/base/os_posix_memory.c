/* How many cores and how much memory there are, and the pages behind a buffer. */
#include "base/os.h"
#include "base/os_posix_cgroup.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int vc_usable_cores(void) {
    cpu_set_t set;
    const long cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(fmin((double)cores, vc_group_cores("")), 1);
}

double vc_machine_memory(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
}

double vc_usable_memory(void) { return fmin(vc_machine_memory(), vc_group_bytes("")); }

bool vc_could_allocate(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED) {
        return false;
    }
    munmap(trial, bytes);
    return true;
}

void vc_prefer_huge_pages(void *memory, size_t bytes) {
    const size_t huge = VC_HUGE_PAGE;
    const size_t lead = -(uintptr_t)memory % huge;
    if (bytes >= lead + huge) {
        madvise((char *)memory + lead, (bytes - lead) / huge * huge, MADV_HUGEPAGE);
    }
}

void *vc_allocate_huge(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, VC_HUGE_PAGE, bytes) != 0) {
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

#ifdef MADV_POPULATE_WRITE
bool vc_can_prefault(void) { return true; }
void vc_prefault(void *pages, size_t bytes) { madvise(pages, bytes, MADV_POPULATE_WRITE); }
#else
bool vc_can_prefault(void) { return false; }
void vc_prefault(void *pages, size_t bytes) { (void)pages, (void)bytes; }
#endif
