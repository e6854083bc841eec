/* Parsing a command line by a command's tables, and printing them as help. */
#include "files/job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vicinal/classes.h>

/* Python spells a name with underscores, so those are taken too. */
static const cli_flag *find_flag(const cli_command *command, const char *name, size_t length) {
    for (int group = 0; group < CLI_MAX_GROUPS && command->flags[group]; group++) {
        for (const cli_flag *flag = command->flags[group]; flag->name; flag++) {
            size_t same = 0;
            while (same < length && flag->name[same] == (name[same] == '_' ? '-' : name[same])) {
                same++;
            }
            if (same == length && !flag->name[same]) {
                return flag;
            }
        }
    }
    return NULL;
}

static bool takes_list(const cli_flag *flag) {
    return strchr(flag->value, ',') && strstr(flag->value, "...");
}

static bool add_to_list(cli_run *run, cli_given *earlier, const char *value) {
    const size_t size = strlen(earlier->value) + strlen(value) + 2;
    char *joined = cli_allocate(run, (int64_t)size, 1);
    if (joined) {
        snprintf(joined, size, "%s,%s", earlier->value, value);
        free(earlier->joined);
        earlier->value = earlier->joined = joined;
    }
    return joined;
}

static bool record_flag(cli_run *run, const cli_flag *flag, const char *value) {
    const bool may_repeat = !flag->value || strstr(flag->help, "may be repeated");
    for (int i = 0; !may_repeat && i < run->given_count; i++) {
        cli_given *earlier = &run->given[i];
        if (strcmp(earlier->name, flag->name) == 0) {
            return takes_list(flag)
                       ? add_to_list(run, earlier, value)
                       : IO_MISUSE(&run->error,
                                   "--%s takes one value, but is given twice: '%s' and '%s'",
                                   flag->name, earlier->value, value);
        }
    }
    if (run->given_count == CLI_MAX_GIVEN) {
        return IO_MISUSE(&run->error, "more than %d options", CLI_MAX_GIVEN);
    }
    run->given[run->given_count++] = (cli_given){flag->name, value, NULL};
    return true;
}

/* Takes the flag at *index, and its value. */
static bool take_flag(cli_run *run, int count, char **arguments, int *index) {
    const char *argument = arguments[*index];
    const int length = (int)strcspn(argument, "=");
    const cli_flag *flag =
        argument[1] == '-' ? find_flag(run->command, argument + 2, (size_t)length - 2) : NULL;
    if (!flag) {
        return IO_MISUSE(&run->error, "unknown option %.*s: see vicinal %s --help", length,
                         argument, run->command->name);
    }
    const char *value = argument[length] ? argument + length + 1 : NULL;
    if (value && !flag->value) {
        return IO_MISUSE(&run->error, "--%s takes no value", flag->name);
    }
    if (!value && flag->value) {
        if (*index + 1 == count || strncmp(arguments[*index + 1], "--", 2) == 0) {
            return IO_MISUSE(&run->error, "--%s needs a value: %s", flag->name, flag->value);
        }
        value = arguments[++*index];
    }
    return record_flag(run, flag, value ? value : "");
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
            return IO_MISUSE(&run->error, "unexpected argument '%s'; usage: vicinal %s %s",
                             argument, command->name, command->usage);
        } else {
            run->operands[operands++] = argument;
        }
    }
    return operands >= command->operands - command->may_lack_last ||
           IO_MISUSE(&run->error, "%s missing; usage: vicinal %s %s",
                     operands + 1 == command->operands ? "OUT is" : "IN and OUT are", command->name,
                     command->usage);
}

void cli_print_help(const cli_command *command) {
    printf("Usage: vicinal %s %s\n\n%s\n%s", command->name, command->usage, command->description,
           command->flags[0] ? "\nOptions:\n" : "");
    for (int group = 0; group < CLI_MAX_GROUPS && command->flags[group]; group++) {
        for (const cli_flag *flag = command->flags[group]; flag->name; flag++) {
            char spelled[64];
            snprintf(spelled, sizeof spelled, "--%s %s", flag->name,
                     flag->value ? flag->value : "");
            printf("  %-22s %s\n", spelled, flag->help);
        }
    }
    printf("\nExample:\n  vicinal %s %s\n", command->name, command->example);
}

const char *cli_value(const cli_run *run, const char *name) {
    for (int i = run->given_count - 1; i >= 0; i--) {
        if (strcmp(run->given[i].name, name) == 0) {
            return run->given[i].value;
        }
    }
    return NULL;
}

bool cli_require(cli_run *run, const char *name, const char **value) {
    *value = cli_value(run, name);
    return *value || IO_MISUSE(&run->error, "--%s is missing; usage: vicinal %s %s", name,
                               run->command->name, run->command->usage);
}

bool cli_integer(cli_run *run, const char *name, int64_t least, int64_t most, int64_t *value) {
    const char *text = cli_value(run, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end > text && !*end && !errno && *value >= least && *value <= most) ||
           IO_MISUSE(&run->error, "--%s must be a whole number from %lld to %lld, not '%s'", name,
                     (long long)least, (long long)most, text);
}

bool cli_real(cli_run *run, const char *name, double *value) {
    const char *text = cli_value(run, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    *value = strtod(text, &end);
    return (end > text && !*end && !isnan(*value)) ||
           IO_MISUSE(&run->error, "--%s must be a number, not '%s'", name, text);
}

bool cli_number(cli_run *run, const char *name, vicinal_number *value) {
    const char *text = cli_value(run, name);
    char flag[32];
    snprintf(flag, sizeof flag, "--%s", name);
    return !text || cli_check(run, vicinal_parse_number(run->context, flag, text, value));
}

bool cli_seed(cli_run *run, uint64_t *value) {
    const char *text = cli_value(run, "seed");
    if (!text) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (end > text && !*end && !errno && !strchr(text, '-')) ||
           IO_MISUSE(&run->error, "--seed must be a whole number from 0 to 2^64 - 1, not '%s'",
                     text);
}

bool cli_sides(const char *text, int64_t *rows, int64_t *cols) {
    char *end = NULL;
    *rows = strtoll(text, &end, 10);
    const char *second = end > text && *end && strchr("xX,", *end) ? end + 1 : text;
    *cols = strtoll(second, &end, 10);
    return end > second && !*end;
}

bool cli_take_device(cli_run *run) {
    const char *device = cli_value(run, "device");
    int64_t threads = 0;
    return cli_integer(run, "threads", 1, INT32_MAX, &threads) &&
           cli_check(run, vicinal_context_set_threads(run->context, threads)) &&
           cli_check(run, vicinal_context_set_device(run->context, device ? device : "auto"));
}

bool cli_split(cli_run *run, const char *name, const char *text, cli_list *list) {
    const size_t length = strlen(text) + 1;
    *list = (cli_list){cli_allocate(run, (int64_t)length, sizeof(char *) + 1), 0};
    if (!list->items) {
        return false;
    }
    char *rest = memcpy(list->items + length, text, length);
    while (rest) {
        char *item = rest;
        rest = strchr(item, ',');
        if (rest) {
            *rest++ = '\0';
        }
        item += strspn(item, " ");
        if (!*item) {
            return IO_MISUSE(&run->error, "--%s has an empty item: '%s'", name, text);
        }
        list->items[list->count++] = item;
    }
    return true;
}

bool cli_take_classes(cli_run *run, vicinal_number **classes, size_t *count) {
    vicinal_context *context = run->context;
    const char *text = cli_value(run, "classes");
    if (!text) {
        return true;
    }
    if (!cli_check(run, vicinal_parse_classes(context, "--classes", text, NULL, 0, count))) {
        return false;
    }
    *classes = cli_allocate(run, (int64_t)*count, sizeof **classes);
    return *classes && cli_check(run, vicinal_parse_classes(context, "--classes", text, *classes,
                                                            *count, count));
}
