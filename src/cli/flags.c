/* The flags of a command: the options of its job, and its own. */
#include "cli/command.h"

#include <stdio.h>

static const vicinal_option_info work_flags[] = {
    CLI_FLAG("device", "D", "auto (default), cpu, cuda, cuda:N or reference"),
    CLI_FLAG("threads", "N", "default: the cores that the process may use"),
    CLI_FLAG("memory", "SIZE", "the budget for working buffers (default 256M)"),
    CLI_FLAG("verify", NULL,
             "recompute a spread of cells with the reference; fail on a difference"),
    CLI_FLAG("quiet", NULL, "print only warnings and errors"),
    CLI_FLAG("json", NULL, "print a summary as JSON on stdout"),
    {0}};

const char *cli_operation_of(const cli_command *command) {
    return command->run ? NULL : command->operation ? command->operation : command->name;
}

static cli_flag flag_of(const vicinal_option_info *option, bool negates, bool is_own) {
    cli_flag flag = {"",     option->value, negates ? "turn that off" : option->help,
                     option, negates,       is_own};
    snprintf(flag.name, sizeof flag.name, "%s%s", negates ? "no-" : "", option->name);
    for (char *at = flag.name; (at = strchr(at, '_'));) {
        *at = '-';
    }
    return flag;
}

int cli_list_flags(const cli_command *command, cli_flag flags[CLI_MAX_FLAGS]) {
    const vicinal_option_info *option = NULL;
    int count = 0;
    for (int i = 0; (option = vicinal_job_option_at(cli_operation_of(command), i)); i++) {
        if (!(option->flags & VICINAL_OPTION_NO_FLAG)) {
            flags[count++] = flag_of(option, false, false);
        }
        if (option->flags & VICINAL_OPTION_NEGATABLE) {
            flags[count++] = flag_of(option, true, false);
        }
    }
    for (option = command->flags || command->run ? command->flags : work_flags;
         option && option->name; option++) {
        flags[count++] = flag_of(option, false, true);
    }
    return count;
}
