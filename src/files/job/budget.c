#include "files/job/budget.h"

/* Swap does not count: work on a whole input would thrash in it. */
bool io_afford(io_job *job, double bytes, const char *what) {
    const double machine = vc_machine_memory();
    const double usable = vc_usable_memory();
    const double megabytes = ceil(bytes / 0x1p20);
    if (bytes > usable) {
        return IO_FAIL(&job->error, "out of memory: %s needs %.0fM to hold %s, but %s has %.0fM",
                       job->name, megabytes, what,
                       usable < machine ? "its control group" : "this machine",
                       floor(usable / 0x1p20));
    }
    return !job->settings.memory || bytes <= (double)job->memory ||
           IO_MISUSE(&job->error, "%s needs %s at once: raise --memory to %.0fM", job->name, what,
                     megabytes);
}
