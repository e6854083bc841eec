/* The man page, printed from the commands' tables. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

static const char *const variables[][2] = {
    {"VICINAL_ISA", "caps the SIMD level: scalar, neon, avx2 or avx512"},
    {"VICINAL_GDAL", "the GDAL library, through which most raster formats are read and written"},
    {"VICINAL_FFTW", "0 keeps FFTW from being used"},
    {"VICINAL_CC", "the C compiler for the rules of apply"},
    {"VICINAL_NVRTC", "the NVRTC library, which compiles rules for the GPU"},
    {"VICINAL_CACHE_DIR", "where compiled rules are kept"},
    {"VICINAL_GPU_CAP", "treats the GPU as a smaller one, such as shared=48K,memory=2G"}};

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

static void print_entry(const char *prefix, const char *name, const char *value, const char *help) {
    printf(".TP\n\\fB%s", prefix);
    put("", name, "\\fR");
    if (value) {
        put(" \\fI", value, "\\fR");
    }
    put("\n", help, "\n");
}

/* The number of the first command that has this very flag, under which the page describes it. */
static int first_with(const cli_flag *flag) {
    for (int number = 0;; number++) {
        cli_flag flags[CLI_MAX_FLAGS];
        for (int i = cli_list_flags(cli_command_at(number), flags); i-- > 0;) {
            if (strcmp(flags[i].name, flag->name) == 0 && strcmp(flags[i].help, flag->help) == 0 &&
                (!flag->value || strcmp(flags[i].value, flag->value) == 0)) {
                return number;
            }
        }
    }
}

static void print_command(int number) {
    const cli_command *command = cli_command_at(number);
    cli_flag flags[CLI_MAX_FLAGS];
    int homes[CLI_MAX_FLAGS];
    const int count = cli_list_flags(command, flags);
    printf(".SS %s\n\\fBvicinal %s\\fR", command->name, command->name);
    put(" ", command->usage, "\n");
    print_description(command->description);
    for (int i = 0; i < count; i++) {
        if ((homes[i] = first_with(&flags[i])) == number) {
            print_entry("\\-\\-", flags[i].name, flags[i].value, flags[i].help);
        }
    }
    for (int earlier = 0; earlier < number; earlier++) {
        bool has_any = false;
        for (int i = 0; i < count; i++) {
            if (homes[i] == earlier && !has_any) {
                printf(".PP\nAs for \\fB%s\\fR:\n", cli_command_at(earlier)->name);
            }
            if (homes[i] == earlier) {
                put(has_any ? ",\n\\fB\\-\\-" : "\\fB\\-\\-", flags[i].name, "\\fR");
                has_any = true;
            }
        }
        fputs(has_any ? ".\n" : "", stdout);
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
    for (int i = 0; cli_command_at(i); i++) {
        printf(".TP 12\n.B %s\n", cli_command_at(i)->name);
        put("", cli_summary_of(cli_command_at(i)), "\n");
    }
    puts(".SH COMMANDS");
    for (int i = 0; cli_command_at(i); i++) {
        print_command(i);
    }
    puts(".SH ENVIRONMENT");
    for (int i = 0; i < VC_COUNT(variables); i++) {
        print_entry("", variables[i][0], NULL, variables[i][1]);
    }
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
