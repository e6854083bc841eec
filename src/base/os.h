/* What the library asks of the operating system, apart from threads. */
#ifndef VC_BASE_OS_H
#define VC_BASE_OS_H

#include "base/portable.h"

#include <time.h>

/* Seconds on a clock that never goes back. Inline, because the command uses it too. */
VC_INLINE double vc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The cores that the process may use, by its affinity and its control group's quota. */
VC_EXTERN int vc_usable_cores(void);

/* The bytes that the process may use, by the machine's memory and its control group's limit. */
VC_EXTERN double vc_usable_memory(void);

/* Changes in the child of a fork. */
VC_EXTERN long vc_process_id(void);

VC_EXTERN void vc_prefer_huge_pages(void *memory, size_t bytes);

/* Looks up all `names` in the first of `libraries` that has them, and leaves it loaded. Both lists
 * end in NULL. */
VC_EXTERN bool vc_load_library(const char *const *libraries, const char *const *names,
                               void **functions);

/* strtod with a decimal point, whatever the locale. */
VC_EXTERN double vc_strtod(const char *text, char **end);

#endif
