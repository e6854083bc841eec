#include "base/os.h"

#include "base/cgroup.h"

#include <dlfcn.h>
#include <locale.h>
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

double vc_usable_memory(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return fmin(pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY,
                vc_group_bytes(""));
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
