/* A job: one run of an operation from file to file. Functions that return false or NULL have set
 * the job's error. */
#ifndef VC_FILES_JOB_JOB_H
#define VC_FILES_JOB_JOB_H

#include "base/os.h"
#include "files/raster.h"

#include <vicinal/io.h>

#define IO_MAX_GROUPS 8
#define IO_SUMMARY_SIZE 600

/* How the files of an operation are read and written. */
typedef struct io_driver {
    const char *operation; /* NULL for a driver that serves many */
    const char *name;      /* in messages, if it is not the operation's */
    bool may_lack_input, may_lack_output;
    const vicinal_option_info *options[IO_MAX_GROUPS]; /* groups of those for its files */
    bool (*run)(io_job *job);
} io_driver;

/* A row of such a group. */
#define IO_OPTION(takes, keyword, value_name, words)                                               \
    .name = (keyword), .type = VICINAL_TAKES_##takes, .value = (value_name), .help = (words)

typedef struct io_given {
    const char *name, *text;
} io_given;

struct io_job {
    vicinal_job request;
    vicinal_context *context;
    vicinal_settings settings; /* as the caller had them */
    const vicinal_operation *operation;
    const io_driver *driver;
    const char *name, *input, *output;
    size_t memory; /* the budget for working buffers */
    io_error error;
    void *blocks; /* of io_keep */

    /* options.c */
    io_given *given; /* all options as text, with an entry for each time that one repeats */
    size_t given_count;
    vicinal_option *passed; /* those that go to the operation */
    size_t passed_count;

    /* news.c */
    double started, done, poll_due;
    double from, to; /* the shares of the job at which the step at hand begins and ends */
    int is_cancelled;
    struct io_warning *warnings;
    vicinal_report total;
    char device[24], methods[256];
    char words[IO_SUMMARY_SIZE], members[IO_SUMMARY_SIZE];
};

/* job.c */

/* Turns a library status into the job's error. */
bool io_check(io_job *job, vicinal_status status);

/* Zeroed memory, for the caller to free. */
void *io_calloc(io_job *job, int64_t count, size_t size);

/* Zeroed memory that lasts until io_forget, with which a job ends. */
void *io_keep(io_job *job, size_t bytes);
void io_forget(io_job *job);

/* Gives the calling thread the locale and the floating-point mode that a job needs while it calls
 * `work`, and leaves GDAL as it found it. */
void io_work_as_guest(void (*work)(void *argument), void *argument);

/* drivers.c */

/* NULL for an operation that has nothing to do with files. */
const io_driver *io_find_driver(const vicinal_operation *operation);

/* options.c */

/* Checks the names of the request's options, and sorts them into `given` and `passed`. */
bool io_take_options(io_job *job);

/* An option as text; "" for a switch that is on, and NULL if it was not given. */
const char *io_option(const io_job *job, const char *name);

bool io_require(io_job *job, const char *name, const char **text);

/* These leave *value as it is if the option was not given. */
bool io_take_real(io_job *job, const char *name, double *value);
bool io_take_integer(io_job *job, const char *name, int64_t least, int64_t most, int64_t *value);
bool io_take_number(io_job *job, const char *name, vicinal_number *value);

/* `parse` is the library's parser of some names, such as vicinal_parse_border. */
#define IO_CHOICE(job, name, parse, value)                                                         \
    (!io_option(job, name) || io_check(job, parse((job)->context, io_option(job, name), value)))

/* Passes an option to the operation in place of any of its name. With no value, it passes none. */
void io_pass(io_job *job, vicinal_option option);

/* The option of that name which goes to the operation; it has no value if there is none. */
vicinal_option io_passed(const io_job *job, const char *name);

/* Gives the seed, and unless one was given passes a fresh one that is short enough to type. */
bool io_take_seed(io_job *job, uint64_t *seed);

/* A request for the job's operation with the passed options. */
vicinal_request io_request(const io_job *job, const vicinal_data *inputs, size_t count);

/* news.c */

void io_tell(const io_job *job, vicinal_news kind, const char *text);

/* Tells a note or a warning. A warning is told once. */
void io_remark(io_job *job, bool is_warning, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void io_pass_note(io_job *job, const io_note *note);

/* Checks the status of a call of the library, and adds its report and warnings to the job's. */
bool io_record(io_job *job, vicinal_status status);

/* Starts following a job's progress on the calling thread, and gives the job that was followed. */
io_job *io_follow(io_job *job);

/* Begins the step that takes the job from one share of its work to another. */
void io_step(io_job *job, double from, double to);

/* Tells the share of that step which is done. False if the job was cancelled. It takes an io_job,
 * and serves as the context's progress callback. */
bool io_progress(void *job, double done);

/* These add to the summary: words that begin with "; ", and JSON members that begin with ", ". */
void io_add_words(io_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));
void io_add_members(io_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Tells the summary of a job that has written `what`. */
bool io_summarize(io_job *job, const char *what);

#endif
