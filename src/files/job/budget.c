#include "files/job/budget.h"

/* Swap does not count: work on a whole input would thrash in it. */
bool cli_afford(cli_run *run, double bytes, const char *what) {
    const char *name = run->command->name;
    const char *text = cli_value(run, "memory");
    const double machine = vc_machine_memory();
    const double usable = vc_usable_memory();
    const double megabytes = ceil(bytes / 0x1p20);
    size_t allowed = 0;
    if (bytes > usable) {
        return IO_FAIL(&run->error, "out of memory: %s needs %.0fM to hold %s, but %s has %.0fM",
                       name, megabytes, what,
                       usable < machine ? "its control group" : "this machine",
                       floor(usable / 0x1p20));
    }
    return !text ||
           (cli_check(run, vicinal_parse_bytes(run->context, "--memory", text, &allowed)) &&
            (bytes <= (double)allowed ||
             IO_MISUSE(&run->error, "%s needs %s at once: raise --memory to %.0fM", name, what,
                       megabytes)));
}
