/* Parsing a command line by a command's flags, and printing them as help. */
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Python spells a name with underscores, so those are taken too. */
static bool is_named(const cli_flag *flag, const char *name, size_t length) {
    size_t same = 0;
    while (same < length && flag->name[same] == (name[same] == '_' ? '-' : name[same])) {
        same++;
    }
    return same == length && !flag->name[same];
}

static bool add_to_list(cli_run *run, cli_given *earlier, const char *text) {
    const size_t size = strlen(earlier->text) + strlen(text) + 2;
    char *joined = malloc(size);
    if (joined) {
        snprintf(joined, size, "%s,%s", earlier->text, text);
        free(earlier->joined);
        earlier->text = earlier->joined = joined;
    }
    return joined || CLI_FAIL(run, "out of memory");
}

/* A flag that is given twice adds to its list, repeats, or else must be the same switch. */
static bool record_flag(cli_run *run, const cli_flag *flag, const char *text) {
    const uint32_t traits = flag->option->flags;
    for (int i = 0; !(traits & VICINAL_OPTION_REPEATS) && i < run->given_count; i++) {
        cli_given *earlier = &run->given[i];
        if (earlier->option != flag->option) {
            continue;
        }
        if (!flag->value) {
            const char *name = flag->name + (flag->negates ? strlen("no-") : 0);
            return strcmp(earlier->text, text) == 0 ||
                   CLI_MISUSE(run, "pass --%s or --no-%s, not both", name, name);
        }
        return traits & VICINAL_OPTION_LIST
                   ? add_to_list(run, earlier, text)
                   : CLI_MISUSE(run, "--%s takes one value, but is given twice: '%s' and '%s'",
                                flag->name, earlier->text, text);
    }
    if (run->given_count == CLI_MAX_GIVEN) {
        return CLI_MISUSE(run, "more than %d options", CLI_MAX_GIVEN);
    }
    run->given[run->given_count++] = (cli_given){flag->option, text, flag->is_own, NULL};
    return true;
}

/* Takes the flag at *index, and its value. */
static bool take_flag(cli_run *run, int count, char **arguments, int *index) {
    const char *argument = arguments[*index];
    const int length = (int)strcspn(argument, "=");
    cli_flag flags[CLI_MAX_FLAGS];
    const cli_flag *flag = NULL;
    for (int i = argument[1] == '-' ? cli_list_flags(run->command, flags) : 0; i-- > 0;) {
        flag = is_named(&flags[i], argument + 2, (size_t)length - 2) ? &flags[i] : flag;
    }
    if (!flag) {
        return CLI_MISUSE(run, "unknown option %.*s: see vicinal %s --help", length, argument,
                          run->command->name);
    }
    const char *text = argument[length] ? argument + length + 1 : NULL;
    if (text && !flag->value) {
        return CLI_MISUSE(run, "--%s takes no value", flag->name);
    }
    if (!text && flag->value) {
        if (*index + 1 == count || strncmp(arguments[*index + 1], "--", 2) == 0) {
            return CLI_MISUSE(run, "--%s needs a value: %s", flag->name, flag->value);
        }
        text = arguments[++*index];
    }
    return record_flag(run, flag, text ? text : flag->negates ? "false" : "");
}

static bool check_required(cli_run *run) {
    const cli_command *command = run->command;
    cli_flag flags[CLI_MAX_FLAGS];
    for (int i = 0, count = cli_list_flags(command, flags); i < count; i++) {
        bool is_met = !(flags[i].option->flags & VICINAL_OPTION_REQUIRED);
        for (int k = 0; k < run->given_count; k++) {
            is_met |= run->given[k].option == flags[i].option;
        }
        if (!is_met) {
            return CLI_MISUSE(run, "--%s is missing; usage: vicinal %s %s", flags[i].name,
                              command->name, command->usage);
        }
    }
    return true;
}

bool cli_parse(cli_run *run, int count, char **arguments) {
    const cli_command *command = run->command;
    int operands = 0;
    bool takes_flags = true;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (takes_flags && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)) {
            run->wants_help = true;
            return true;
        }
        if (takes_flags && strcmp(argument, "--") == 0) {
            takes_flags = false;
        } else if (takes_flags && argument[0] == '-' && argument[1]) {
            if (!take_flag(run, count, arguments, &i)) {
                return false;
            }
        } else if (operands == command->operands) {
            return CLI_MISUSE(run, "unexpected argument '%s'; usage: vicinal %s %s", argument,
                              command->name, command->usage);
        } else {
            run->operands[operands++] = argument;
        }
    }
    return operands >= command->operands - command->may_lack_last
               ? check_required(run)
               : CLI_MISUSE(run, "%s missing; usage: vicinal %s %s",
                            operands + 1 == command->operands ? "OUT is" : "IN and OUT are",
                            command->name, command->usage);
}

void cli_print_help(const cli_command *command) {
    cli_flag flags[CLI_MAX_FLAGS];
    const int count = cli_list_flags(command, flags);
    printf("Usage: vicinal %s %s\n\n%s\n%s", command->name, command->usage, command->description,
           count ? "\nOptions:\n" : "");
    for (const cli_flag *flag = flags; flag < flags + count; flag++) {
        char spelled[64];
        snprintf(spelled, sizeof spelled, "--%.39s %.20s", flag->name,
                 flag->value ? flag->value : "");
        printf("  %-22s %s\n", spelled, flag->help);
    }
    printf("\nExample:\n  vicinal %s %s\n", command->name, command->example);
}

const char *cli_value(const cli_run *run, const char *name) {
    for (int i = 0; i < run->given_count; i++) {
        if (run->given[i].is_own && strcmp(run->given[i].option->name, name) == 0) {
            return run->given[i].text;
        }
    }
    return NULL;
}

bool cli_whole_number(cli_run *run, const char *name, uint64_t least, uint64_t most,
                      uint64_t *value) {
    const char *text = cli_value(run, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (end > text && !*end && !errno && !strchr(text, '-') && *value >= least &&
            *value <= most) ||
           CLI_MISUSE(run, "--%s must be a whole number from %llu to %llu, not '%s'", name,
                      (unsigned long long)least, (unsigned long long)most, text);
}

bool cli_take_device(cli_run *run) {
    const char *device = cli_value(run, "device");
    uint64_t threads = 0;
    return cli_whole_number(run, "threads", 1, INT32_MAX, &threads) &&
           cli_check(run, vicinal_context_set_threads(run->context, (int64_t)threads)) &&
           cli_check(run, vicinal_context_set_device(run->context, device ? device : "auto"));
}
