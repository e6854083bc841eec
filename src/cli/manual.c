/* The man page, printed from the commands' tables. */
#include "files/job/job.h"

#include <stdio.h>
#include <string.h>

static const cli_flag variables[] = {
    {"VICINAL_ISA", NULL, "caps the SIMD level: scalar, neon, avx2 or avx512"},
    {"VICINAL_FFTW", NULL, "0 keeps FFTW from being used"},
    {"VICINAL_CC", NULL, "the C compiler for the rules of apply"},
    {"VICINAL_NVRTC", NULL, "the NVRTC library, which compiles rules for the GPU"},
    {"VICINAL_CACHE_DIR", NULL, "where compiled rules are kept"},
    {"VICINAL_GPU_CAP", NULL, "treats the GPU as a smaller one, such as shared=48K,memory=2G"},
    {NULL, NULL, NULL}};

/* Prints the UTF-8 sequence at `at` as an escape, and returns what follows it. */
static const char *put_wide(const char *at) {
    const int length = __builtin_clz(~((unsigned)(unsigned char)*at << 24));
    unsigned code = (unsigned char)*at++ & (0x7fU >> length);
    while (((unsigned char)*at & 0xc0) == 0x80) {
        code = code << 6 | ((unsigned char)*at++ & 0x3f);
    }
    printf("\\[u%04X]", code);
    return at;
}

/* Prints the text's first line so that roff shows it as it is, and returns that line's end. */
static const char *put_line(const char *at) {
    static const char special[] = "\\-'`^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
    fputs(*at == '.' ? "\\&" : "", stdout);
    while (*at && *at != '\n') {
        const char *found = strchr(special, *at);
        if (found) {
            fputs(escapes[found - special], stdout);
            at++;
        } else if ((unsigned char)*at > 0x7f) {
            at = put_wide(at);
        } else {
            putchar(*at++);
        }
    }
    return at;
}

static void put(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    put_line(text);
    fputs(after, stdout);
}

/* An indented line is a paragraph of its own. */
static void print_description(const char *at) {
    for (bool starts_paragraph = true; *at; at += *at == '\n') {
        const bool is_indented = *at == ' ';
        fputs(is_indented ? ".IP\n" : starts_paragraph ? ".PP\n" : "", stdout);
        at = put_line(at + strspn(at, " "));
        putchar('\n');
        starts_paragraph = is_indented;
    }
}

static void print_entries(const char *prefix, const cli_flag *flag) {
    for (; flag->name; flag++) {
        printf(".TP\n\\fB%s", prefix);
        put("", flag->name, "\\fR");
        if (flag->value) {
            put(" \\fI", flag->value, "\\fR");
        }
        put("\n", flag->help, "\n");
    }
}

/* The first command that takes a group of flags, under which the page describes them. */
static const cli_command *first_with(const cli_flag *flags) {
    for (const cli_command *const *command = cli_commands; *command; command++) {
        for (int group = 0; group < CLI_MAX_GROUPS; group++) {
            if ((*command)->flags[group] == flags) {
                return *command;
            }
        }
    }
    return NULL;
}

static void print_shared_flags(const cli_command *command, const cli_command *earlier) {
    bool has_any = false;
    for (int group = 0; group < CLI_MAX_GROUPS && command->flags[group]; group++) {
        const cli_flag *flag = command->flags[group];
        for (const bool is_shared = first_with(flag) == earlier; is_shared && flag->name; flag++) {
            if (!has_any) {
                printf(".PP\nAs for \\fB%s\\fR:\n", earlier->name);
            }
            put(has_any ? ",\n\\fB\\-\\-" : "\\fB\\-\\-", flag->name, "\\fR");
            has_any = true;
        }
    }
    fputs(has_any ? ".\n" : "", stdout);
}

static void print_command(const cli_command *command) {
    printf(".SS %s\n\\fBvicinal %s\\fR", command->name, command->name);
    put(" ", command->usage, "\n");
    print_description(command->description);
    for (int group = 0; group < CLI_MAX_GROUPS && command->flags[group]; group++) {
        if (first_with(command->flags[group]) == command) {
            print_entries("\\-\\-", command->flags[group]);
        }
    }
    for (const cli_command *const *earlier = cli_commands; *earlier != command; earlier++) {
        print_shared_flags(command, *earlier);
    }
    printf(".PP\nExample:\n.IP\nvicinal %s", command->name);
    put(" ", command->example, "\n");
}

static bool run_manual(cli_run *run) {
    (void)run;
    printf(".TH VICINAL 1 \"\" \"Vicinal %s\" \"User Commands\"\n", vicinal_version());
    puts(".nh\n.ad l\n.SH NAME\n"
         "vicinal \\- computations in which each cell depends on its neighbors\n"
         ".SH SYNOPSIS\n\\fBvicinal\\fR \\fICOMMAND\\fR [\\fIIN OUT\\fR] [\\fIoptions\\fR]\n"
         ".br\n\\fBvicinal\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n"
         ".br\n\\fBvicinal \\-\\-version\\fR\n.SH DESCRIPTION\n"
         "Vicinal works on rasters, images, signals and contours, on the CPU or a GPU.\n"
         "An input's format is known by its content, and an output's by its extension;\n"
         "\\fBvicinal info\\fR lists the formats of this build.");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf(".TP 12\n.B %s\n", (*command)->name);
        put("", (*command)->summary, "\n");
    }
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        print_command(*command);
    }
    puts(".SH ENVIRONMENT");
    print_entries("", variables);
    puts(".SH EXIT STATUS\n"
         "0 for success, 2 for bad use, and 1 for a failure. One line on stderr names the cause.\n"
         "A run that fails leaves no partial output, and an old file untouched.");
    return true;
}

const cli_command cli_manual = {.name = "manual",
                                .summary = "print the man page",
                                .usage = "",
                                .description = "Prints the source of the man page.",
                                .example = "| man -l -",
                                .run = run_manual};
