/* Completion for bash, printed from the commands' tables. It needs no other package. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

/* The tables' part sets `commands`, `operands` (their number) and `flags`, which maps each flag to
 * its choices, or to "<switch>", "<file>" or nothing. Bash makes three words of --flag=value. */
static const char logic[] =
    "    local word=$2 flag=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    COMPREPLY=()\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$commands help --help --version\" -- "
    "\"$word\")\n"
    "    elif [[ ${COMP_WORDS[1]} == help ]]; then\n"
    "        ((COMP_CWORD > 2)) || mapfile -t COMPREPLY < <(compgen -W \"$commands\" -- "
    "\"$word\")\n"
    "    elif [[ \" ${COMP_WORDS[*]:2:COMP_CWORD - 2} \" == *' -- '* ]]; then\n"
    "        compopt -o default\n"
    "    elif [[ $flag == --* && ${flags[$flag]-<switch>} != '<switch>' ]]; then\n"
    "        if [[ ${flags[$flag]} == '<file>' ]]; then\n"
    "            compopt -o default\n"
    "        else\n"
    "            mapfile -t COMPREPLY < <(compgen -W \"${flags[$flag]}\" -- \"$word\")\n"
    "        fi\n"
    "    elif [[ $word == -* ]] || ((operands == 0)); then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"${!flags[*]} --help\" -- \"$word\")\n"
    "    else\n"
    "        compopt -o default\n"
    "    fi\n";

static bool takes_file(const cli_flag *flag) {
    return strstr(flag->value, "FILE") || strstr(flag->value, "RASTER") ||
           strncmp(flag->value, "F.", 2) == 0;
}

/* A help text that marks an item as "(default)" is a list, perhaps after a colon, whose items each
 * start with a choice: "the magnitude: l1 for |gx| + |gy| (default), or l2". */
static void print_choices(const char *help) {
    const char *colon = strstr(help, ": ");
    const char *first = colon ? colon + 2 : help;
    const char *gap = "";
    for (const char *at = first; strstr(first, "(default)") && *at; at++) {
        const bool starts_item = at == first || (at - first > 2 && strncmp(at - 2, ", ", 2) == 0) ||
                                 (at - first > 4 && strncmp(at - 4, " or ", 4) == 0);
        const size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (starts_item && length && strchr(" ,", at[length]) && strncmp(at, "or ", 3) != 0) {
            printf("%s%.*s", gap, (int)length, at);
            gap = " ";
        }
    }
}

static void print_command(const cli_command *command) {
    printf("    %s)\n        operands=%d flags=(\n", command->name, command->operands);
    cli_flag flags[CLI_MAX_FLAGS];
    const int count = cli_list_flags(command, flags);
    for (const cli_flag *flag = flags; flag < flags + count; flag++) {
        printf("            [--%s]='", flag->name);
        if (flag->value && !takes_file(flag)) {
            print_choices(flag->help);
        } else {
            fputs(flag->value ? "<file>" : "<switch>", stdout);
        }
        puts("'");
    }
    puts("        ) ;;");
}

static bool run_completion(cli_run *run) {
    (void)run;
    printf("# Bash completion for Vicinal %s.\n_vicinal() {\n    local operands=0 commands='",
           vicinal_version());
    for (int i = 0; cli_command_at(i); i++) {
        printf("%s%s", cli_command_at(i)->name, cli_command_at(i + 1) ? " " : "'\n");
    }
    puts("    local -A flags=()\n    case ${COMP_WORDS[1]} in");
    for (int i = 0; cli_command_at(i); i++) {
        print_command(cli_command_at(i));
    }
    printf("    esac\n%s}\ncomplete -F _vicinal vicinal\n", logic);
    return true;
}

const cli_command cli_completion = {
    .name = "completion",
    .summary = "print the completion script for bash",
    .usage = "",
    .description = "Prints a script that completes commands, options, their choices and files.\n"
                   "To load it in bash: source <(vicinal completion)",
    .example = "> vicinal.bash",
    .run = run_completion};
