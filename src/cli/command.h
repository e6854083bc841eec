/* A command, and the state of one run. Parsing, --help, the man page and the completion all come
 * from the table of commands and from the library's descriptions of their options. */
#ifndef VC_CLI_COMMAND_H
#define VC_CLI_COMMAND_H

#include "base/os.h"

#include <vicinal/vicinal.h>

#define CLI_MAX_FLAGS 64
#define CLI_MAX_GIVEN 256

typedef struct cli_run cli_run;

typedef struct cli_command {
    const char *name;
    const char *usage; /* after the name */
    const char *description, *example;
    int operands; /* OUT, or IN and OUT */
    bool may_lack_last;

    /* A command runs the operation of its name, unless it says otherwise. */
    const char *operation, *summary;
    const vicinal_option_info *flags; /* its own, in place of the usual ones */
    bool (*run)(cli_run *run);
} cli_command;

/* A row of such flags. */
#define CLI_FLAG(keyword, value_name, words)                                                       \
    { .name = (keyword), .value = (value_name), .help = (words) }

extern const cli_command cli_info, cli_selftest, cli_manual, cli_completion;

/* commands.c. NULL past the last. */
const cli_command *cli_command_at(int index);
const char *cli_summary_of(const cli_command *command);

typedef struct cli_flag {
    char name[40];     /* without the first dashes */
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;
    const vicinal_option_info *option;
    bool negates, is_own; /* the second if it is no option of the job */
} cli_flag;

/* flags.c */

/* NULL for a command that runs none. */
const char *cli_operation_of(const cli_command *command);

/* Gives the number of a command's flags. */
int cli_list_flags(const cli_command *command, cli_flag flags[CLI_MAX_FLAGS]);

typedef struct cli_given {
    const vicinal_option_info *option;
    const char *text;
    bool is_own;
    char *joined; /* owns the text of a list that was given in parts, for as long as the process */
} cli_given;

/* Functions that return false have set `error`. */
struct cli_run {
    const cli_command *command;
    const char *operands[2];
    cli_given given[CLI_MAX_GIVEN];
    int given_count;
    bool wants_help;
    vicinal_context *context;
    char error[1200];
    bool is_misused;    /* the error is the user's, and not a failure */
    char remarks[2048]; /* notes and warnings not yet shown */
    double started, progress_due;
    bool shows_progress;
    struct cli_viewer *viewer;
};

/* arguments.c */

bool cli_parse(cli_run *run, int count, char **arguments);
void cli_print_help(const cli_command *command);

/* The text of one of the command's own flags: "" for a switch, or NULL if it was not given. */
const char *cli_value(const cli_run *run, const char *name);

/* Leaves *value as it is if the flag was not given. */
bool cli_whole_number(cli_run *run, const char *name, uint64_t least, uint64_t most,
                      uint64_t *value);

/* Applies --device and --threads. */
bool cli_take_device(cli_run *run);

/* job.c */

bool cli_run_job(cli_run *run);

/* The signal that asked the run to stop, or 0. Until a job writes, a signal ends it at once. */
extern volatile int cli_interrupted;

/* terminal.c */

void cli_set_error(cli_run *run, bool is_misused, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define CLI_FAIL(run, ...) (cli_set_error(run, false, __VA_ARGS__), false)
#define CLI_MISUSE(run, ...) (cli_set_error(run, true, __VA_ARGS__), false)

/* Turns a library status into the run's error. */
bool cli_check(cli_run *run, vicinal_status status);

/* A remark waits for cli_show_remarks, so that a run that is refused prints one line alone. --quiet
 * drops notes, but not warnings. */
void cli_remark(cli_run *run, bool is_warning, const char *text);
void cli_show_remarks(cli_run *run);

/* Draws a bar on a terminal. False when the run was interrupted. It takes a cli_run, and serves as
 * a context's progress callback. */
bool cli_progress(void *user, double done);
void cli_clear_progress(cli_run *run);

#endif
