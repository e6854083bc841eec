#include "base/os_process.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_overview(void) {
    puts("Usage: vicinal COMMAND [IN OUT] [options]\n\n"
         "Computations in which each cell depends on its neighbors, on the CPU or a "
         "GPU.\n\nCommands:");
    for (int i = 0; cli_command_at(i); i++) {
        printf("  %-10s %s\n", cli_command_at(i)->name, cli_summary_of(cli_command_at(i)));
    }
    puts("\nExamples:");
    for (int i = 0; cli_command_at(i); i++) {
        printf("  vicinal %s %s\n", cli_command_at(i)->name, cli_command_at(i)->example);
    }
    puts("\n`vicinal COMMAND --help` lists a command's options.");
}

static bool find_command(cli_run *run, const char *name) {
    for (int i = 0; cli_command_at(i); i++) {
        if (strcmp(cli_command_at(i)->name, name) == 0) {
            run->command = cli_command_at(i);
            return true;
        }
    }
    return CLI_MISUSE(run, "unknown command '%s': see vicinal --help", name);
}

static bool run_line(cli_run *run, int count, char **arguments) {
    if (count == 0) {
        return CLI_MISUSE(run, "a command is missing: see vicinal --help");
    }
    if (strcmp(arguments[0], "--version") == 0) {
        printf("vicinal %s\n", vicinal_version());
        return true;
    }
    run->wants_help = strcmp(arguments[0], "--help") == 0 || strcmp(arguments[0], "-h") == 0 ||
                      strcmp(arguments[0], "help") == 0;
    if (run->wants_help && count == 1) {
        print_overview();
        return true;
    }
    if (!find_command(run, arguments[run->wants_help]) ||
        (!run->wants_help && !cli_parse(run, count - 1, arguments + 1))) {
        return false;
    }
    if (run->wants_help) {
        cli_print_help(run->command);
        return true;
    }
    run->context = vicinal_context_create(NULL);
    if (!run->context) {
        return CLI_FAIL(run, "out of memory");
    }
    vicinal_context_spell_flags(run->context, true);
    return run->command->run ? run->command->run(run) : cli_run_job(run);
}

int main(int count, char **arguments) {
    static cli_run run;
    run.started = vc_now();
    const bool ok =
        run_line(&run, count - 1, arguments + 1) &&
        (fflush(stdout) == 0 || CLI_FAIL(&run, "cannot write to stdout: %s", strerror(errno)));
    vicinal_context_destroy(run.context);
    cli_clear_progress(&run);
    if (ok) {
        cli_show_remarks(&run);
        return 0;
    }
    if (cli_interrupted) {
        /* Ending by the signal lets a shell's loop stop too. */
        fputs("vicinal: interrupted; nothing was written\n", stderr);
        vc_end_by_signal(cli_interrupted);
        return 1;
    }
    for (char *at = run.error; *at; at++) {
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    }
    fprintf(stderr, "vicinal: %s\n", run.error);
    return run.is_misused ? 2 : 1;
}
