/* The operating system's basic services: time, cores, memory, libraries and the locale.
 *
 * The headers named os*.h are the only way to the system, and use none of its types. The files
 * named os_posix*.c implement them for Linux. Each part of Vicinal links a copy of its own. */
#ifndef VC_BASE_OS_H
#define VC_BASE_OS_H

#include "base/portable.h"

/* Seconds on a monotonic clock. */
VC_EXTERN double vc_now(void);

/* Sleeps for the whole time, even if a signal arrives. */
VC_EXTERN void vc_sleep(double seconds);

/* The id changes in the child of a fork. State that depends on threads records the id, and so can
 * tell when those threads no longer exist. */
VC_EXTERN long vc_process_id(void);

/* The name of this machine, or "". */
#define VC_HOST_NAME_SIZE 256
VC_EXTERN void vc_host_name(char name[VC_HOST_NAME_SIZE]);

/* Fills up to 256 bytes unpredictably, for a seed. */
VC_EXTERN bool vc_random_bytes(void *bytes, size_t count);

/* An environment variable that decides which code runs. It is NULL if unset, and also in a process
 * that has more privileges than the user who started it. */
VC_EXTERN const char *vc_trusted_variable(const char *name);

VC_EXTERN bool vc_stderr_is_terminal(void);

/* Writes to stderr without taking stdio's lock, which a thread that is stuck may hold. */
VC_EXTERN void vc_print_last_words(const char *text);

/* Cores and memory */

/* The cores that the process may use, by its affinity and its control group's quota. */
VC_EXTERN int vc_usable_cores(void);

/* The bytes of physical memory, without swap; infinity if that is not known. */
VC_EXTERN double vc_machine_memory(void);

/* The lesser of vc_machine_memory and the limit of the process's control group. */
VC_EXTERN double vc_usable_memory(void);

/* Whether the system would grant an allocation of this size now. No memory is touched. */
VC_EXTERN bool vc_could_allocate(size_t bytes);

#define VC_HUGE_PAGE ((int64_t)2 << 20)

/* Asks for huge pages in the aligned part of a buffer. */
VC_EXTERN void vc_prefer_huge_pages(void *memory, size_t bytes);

/* Like malloc, but aligned to huge pages and backed by them where the system allows it. The memory
 * may be passed to realloc and free. */
VC_EXTERN void *vc_allocate_huge(size_t bytes);

/* vc_prefault maps whole pages for writing, without changing their content, so that later writes
 * cause no page faults. It does nothing unless vc_can_prefault. */
VC_EXTERN bool vc_can_prefault(void);
VC_EXTERN void vc_prefault(void *pages, size_t bytes);

/* Shared libraries */

/* Looks up all `names` in the first of `libraries` that has them, and leaves it loaded. Both lists
 * end in NULL. */
VC_EXTERN bool vc_load_library(const char *const *libraries, const char *const *names,
                               void **functions);

/* Loads a second copy of the library from which vc_load_library took `functions`, and replaces them
 * with the copy's, whose global state no other code shares. The copy stays for the life of the
 * process. False, with `functions` unchanged, where the system does not allow it. */
VC_EXTERN bool vc_make_library_private(const char *const *names, void **functions);

/* Loads a library that will be unloaded again. If it returns NULL, *cause is the loader's message,
 * which lasts until this thread next loads a library. */
VC_EXTERN void *vc_open_plugin(const char *path, const char **cause);
VC_EXTERN void *vc_plugin_symbol(void *plugin, const char *name);
VC_EXTERN void vc_close_plugin(void *plugin);

/* The locale. Vicinal may run in a program that has set any, such as one with a decimal comma. */

typedef struct vc_locale {
    void *entered, *earlier;
} vc_locale;

/* Gives the calling thread alone the "C" locale, until it passes the result to vc_restore_locale.
 * Calls may nest. A new thread does not inherit the locale. */
VC_EXTERN vc_locale vc_enter_c_locale(void);
VC_EXTERN void vc_restore_locale(const vc_locale *locale);

/* Sets the "C" locale until the enclosing block is left, by whichever return. */
#define VC_USE_C_LOCALE                                                                            \
    const vc_locale callers_locale __attribute__((cleanup(vc_restore_locale), unused)) =           \
        vc_enter_c_locale()

/* strtod in the "C" locale. */
VC_EXTERN double vc_strtod(const char *text, char **end);

#endif
