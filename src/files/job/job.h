/* A command: its tables, from which parsing, --help, the man page and the completion come, and the
 * state of one run. */
#ifndef VC_FILES_JOB_JOB_H
#define VC_FILES_JOB_JOB_H

#include "base/os.h"
#include "files/raster.h"

/* A flag that is given twice is refused, with three exceptions. A list, whose `value` has a comma
 * and dots as in "A,B,...", grows. A flag whose `help` says "may be repeated" has an entry in
 * `given` for each time. A switch stays on. */
typedef struct cli_flag {
    const char *name;  /* without the dashes; NULL ends a list */
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;
} cli_flag;

#define CLI_MAX_GROUPS 8
#define CLI_MAX_GIVEN 256

typedef struct cli_run cli_run;

typedef struct cli_command {
    const char *name, *summary;
    const char *usage; /* after the name */
    const char *description, *example;
    int operands;
    bool may_lack_last;                    /* of its operands */
    const cli_flag *flags[CLI_MAX_GROUPS]; /* groups of them */
    bool (*run)(cli_run *run);
} cli_command;

extern const cli_command cli_habitat, cli_focal, cli_window, cli_gradient, cli_sobel, cli_canny,
    cli_hilbert, cli_envelope, cli_demodulate, cli_bmode, cli_grow, cli_coarsen, cli_contours,
    cli_simplify, cli_evolve, cli_apply, cli_info, cli_selftest, cli_manual, cli_completion;

/* All of them, and then NULL. */
extern const cli_command *const cli_commands[];

typedef struct cli_given {
    const char *name, *value;
    char *joined; /* owns the value of a list that was given in parts, for as long as the process */
} cli_given;

/* Functions that return false have set `error`. */
struct cli_run {
    const cli_command *command;
    const char *operands[2];
    cli_given given[CLI_MAX_GIVEN];
    int given_count;
    const char *creation_options[CLI_MAX_GIVEN + 1]; /* the values of --co */
    bool wants_help;

    vicinal_context *context;
    io_error error;
    char remarks[2048]; /* notes and warnings not yet shown */
    double started, progress_due;
    bool shows_progress;
};

/* arguments.c */
bool cli_parse(cli_run *run, int count, char **arguments);
void cli_print_help(const cli_command *command);

/* The flag's value, "" for a switch, or NULL when it was not given. */
const char *cli_value(const cli_run *run, const char *name);
bool cli_require(cli_run *run, const char *name, const char **value);

/* These leave *value as it is when the flag was not given. */
bool cli_real(cli_run *run, const char *name, double *value);
bool cli_integer(cli_run *run, const char *name, int64_t least, int64_t most, int64_t *value);

bool cli_number(cli_run *run, const char *name, vicinal_number *value);
bool cli_seed(cli_run *run, uint64_t *value);
/* `parse` is the library's parser of some names, such as vicinal_parse_border. */
#define CLI_CHOICE(run, name, parse, value)                                                        \
    (!cli_value(run, name) || cli_check(run, parse((run)->context, cli_value(run, name), value)))
/* ROWSxCOLS, or one number for both. It sets no error. */
bool cli_sides(const char *text, int64_t *rows, int64_t *cols);
/* Applies --device and --threads. */
bool cli_take_device(cli_run *run);

/* The items of a value such as "41,42,43". */
typedef struct cli_list {
    char **items;
    int count;
} cli_list;

/* Free `items` afterwards. */
bool cli_split(cli_run *run, const char *name, const char *text, cli_list *list);
/* By --classes. The caller frees them, whatever it returns. */
bool cli_take_classes(cli_run *run, vicinal_number **classes, size_t *count);

/* terminal.c */

/* The signal that asked the run to stop, or 0. Until cli_catch_signals, a signal ends it at once.
 */
extern volatile int cli_interrupted;
void cli_catch_signals(void);

/* Turns a library status into the run's error. */
bool cli_check(cli_run *run, vicinal_status status);

/* Zeroed memory, or NULL with the error set. */
void *cli_allocate(cli_run *run, int64_t count, size_t size);
/* A remark waits for cli_show_remarks, so that a run that is refused prints one line alone. --quiet
 * drops notes, but not warnings. */
void cli_remark(cli_run *run, bool is_warning, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void cli_note(cli_run *run, const io_note *note);
void cli_show_remarks(cli_run *run);

/* Draws a bar on a terminal. False when the run was interrupted. It takes a cli_run, and serves
 * as a context's progress callback. */
bool cli_progress(void *user, double done);
void cli_clear_progress(cli_run *run);

/* Prints a JSON string to stdout. */
void cli_print_json(const char *text);

#endif
