/* The entry point of a job, and the memory and the errors of one. */
#include "files/job/job.h"

#include "base/float_mode.h"
#include "base/spelling.h"
#include "files/gdal.h"
#include "files/ops/drivers.h"
#include "files/output/workspace.h"

#include <stdlib.h>

#define DEFAULT_MEMORY ((size_t)256 << 20)
#define BLOCK_HEADER 16 /* which holds the address of the block before */
#define NO_MEMORY "out of memory"

bool io_check(io_job *job, vicinal_status status) {
    if (status != VICINAL_OK) {
        io_set_error(&job->error, false, "%s", vicinal_context_error(job->context));
        job->error.status = status;
    }
    return status == VICINAL_OK;
}

void *io_calloc(io_job *job, int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        io_set_error(&job->error, false, NO_MEMORY ": could not allocate %.0f MB",
                     (double)count * (double)size / 1e6);
    }
    return memory;
}

void *io_keep(io_job *job, size_t bytes) {
    char *block = io_calloc(job, (int64_t)(BLOCK_HEADER + bytes), 1);
    if (!block) {
        return NULL;
    }
    *(void **)block = job->blocks;
    job->blocks = block;
    return block + BLOCK_HEADER;
}

void io_forget(io_job *job) {
    for (void *block = job->blocks; block; block = job->blocks) {
        job->blocks = *(void **)block;
        free(block);
    }
}

void io_work_as_guest(void (*work)(void *argument), void *argument) {
    VC_USE_C_LOCALE;
    VC_USE_DEFAULT_FLOAT_MODE;
    work(argument);
    io_leave_gdal();
}

static bool check_paths(io_job *job) {
    if (!job->input && !job->driver->may_lack_input) {
        return IO_MISUSE(&job->error, "%s needs the path of its input", job->name);
    }
    return job->output || job->driver->may_lack_output ||
           IO_MISUSE(&job->error, "%s needs the path of its output", job->name);
}

static bool begin(io_job *job) {
    const char *name = job->request.operation;
    job->operation = vicinal_find_operation(name);
    job->driver = io_find_driver(job->operation);
    if (!job->driver) {
        return IO_MISUSE(&job->error, "no operation on files is named '%s'", name ? name : "");
    }
    job->name = job->driver->name ? job->driver->name : name;
    job->driver = job->request.features ? &io_features_driver : job->driver;
    job->input = job->request.input;
    job->output = job->request.output;
    return check_paths(job) && io_take_options(job);
}

/* A quarter of the budget goes to the library, a quarter to GDAL's cache, and half to the pieces.
 */
static void run(void *argument) {
    io_job *job = argument;
    const vicinal_settings *settings = &job->settings;
    io_job *outer = io_follow(job);
    job->memory = settings->memory ? settings->memory : DEFAULT_MEMORY;
    vicinal_context_set_memory(job->context, settings->memory ? settings->memory / 4 + 1 : 0);
    vicinal_context_set_progress(job->context, io_progress, job);
    if (begin(job) && job->driver->run(job)) {
        job->error.status = VICINAL_OK;
    } else if (job->is_cancelled) {
        job->error = (io_error){VICINAL_ERROR_CANCELLED, "the job was cancelled"};
    } else if (strncmp(job->error.message, NO_MEMORY, strlen(NO_MEMORY)) == 0) {
        job->error.status = VICINAL_ERROR_MEMORY;
    } else if (job->error.status == VICINAL_ERROR_ROOM) {
        job->error.status = VICINAL_ERROR_ARGUMENT;
    }
    vicinal_context_set_memory(job->context, settings->memory);
    vicinal_context_set_progress(job->context, settings->progress, settings->progress_user);
    io_follow(outer);
}

vicinal_status vicinal_run_job(vicinal_context *context, const vicinal_job *given) {
    if (!context) {
        return VICINAL_ERROR_ARGUMENT;
    }
    if (!given || given->size < offsetof(vicinal_job, tell) ||
        (given->option_count && !given->options)) {
        vicinal_context_set_error(context, "the job must have its size, and the options it counts");
        return VICINAL_ERROR_ARGUMENT;
    }
    io_job job = {.context = context,
                  .started = vc_now(),
                  .to = 1,
                  .device = "cpu",
                  .total.isa = "",
                  .error.status = VICINAL_ERROR_FILE};
    memcpy(&job.request, given, given->size < sizeof *given ? given->size : sizeof *given);
    vicinal_context_settings(context, &job.settings, sizeof job.settings);
    io_work_as_guest(run, &job);
    io_forget(&job);
    if (job.error.status != VICINAL_OK) {
        vc_respell(job.error.message, sizeof job.error.message, job.settings.spells_flags);
        vicinal_context_set_error(context, job.error.message);
    }
    return job.error.status;
}

void vicinal_io_abandon(void) { io_abandon_workspaces(); }
