/* The options of a job. The operation gets its own as they were given, and a driver reads any of
 * them as text. */
#include "base/spelling.h"
#include "files/job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define NUMBER_SIZE 32
#define ADDED_OPTIONS 8 /* that a driver may pass besides those given */

static bool has_value(const vicinal_option *option) {
    return option->text || option->number.kind || option->items || option->array;
}

static bool is_own(const io_job *job, const char *name) {
    const vicinal_option_info *row = NULL;
    for (int i = 0; (row = vicinal_option_at(job->operation, i)) && strcmp(row->name, name) != 0;) {
        i++;
    }
    return row;
}

static const vicinal_option_info *find_row(const io_job *job, const char *name) {
    const vicinal_option_info *row = NULL;
    for (int i = 0; (row = vicinal_job_option_at(job->operation->name, i)); i++) {
        if (name && strcmp(row->name, name) == 0) {
            break;
        }
    }
    return row;
}

/* Joins items with commas. With `is_named`, an item that has a name becomes NAME=VALUE. */
static const char *spell(io_job *job, const vicinal_option *items, size_t count, bool is_named) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++) {
        size += (items[i].text ? strlen(items[i].text) : NUMBER_SIZE) + 2 +
                (is_named && items[i].name ? strlen(items[i].name) : 0);
    }
    char *text = io_keep(job, size);
    for (size_t i = 0, used = 0; text && i < count; i++) {
        const char *name = is_named ? items[i].name : NULL;
        char number[NUMBER_SIZE] = "";
        if (items[i].number.kind) {
            vc_spell_number(items[i].number, number, sizeof number);
        }
        used +=
            (size_t)snprintf(text + used, size - used, "%s%s%s%s", i ? "," : "", name ? name : "",
                             name ? "=" : "", items[i].text ? items[i].text : number);
    }
    return text;
}

static bool add_given(io_job *job, const char *name, const char *text) {
    job->given[job->given_count++] = (io_given){name, text};
    return text;
}

static bool take_option(io_job *job, const vicinal_option_info *row, const vicinal_option *option) {
    if (!(row->flags & VICINAL_OPTION_REPEATS) && io_option(job, row->name)) {
        return IO_MISUSE(&job->error, "--%s is given twice", row->name);
    }
    if (is_own(job, row->name)) {
        job->passed[job->passed_count++] = *option;
    }
    if (row->type == VICINAL_TAKES_SWITCH) {
        const char *text = option->text;
        const bool is_on =
            text ? !*text || strcmp(text, "true") == 0 : io_number_value(option->number) != 0;
        if (!option->number.kind && !(text && (is_on || strcmp(text, "false") == 0))) {
            return IO_MISUSE(&job->error, "--%s must be true or false", row->name);
        }
        return !is_on || add_given(job, row->name, "");
    }
    if (!option->items || !(row->flags & VICINAL_OPTION_REPEATS)) {
        return add_given(job, row->name,
                         option->items ? spell(job, option->items, option->item_count, false)
                                       : spell(job, option, 1, false));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < option->item_count; i++) {
        ok = add_given(job, row->name, spell(job, &option->items[i], 1, true));
    }
    return ok;
}

bool io_take_options(io_job *job) {
    const vicinal_option *options = job->request.options;
    const size_t count = job->request.option_count;
    size_t entries = count;
    for (size_t i = 0; i < count; i++) {
        entries += options[i].item_count;
    }
    bool ok = (job->given = io_keep(job, entries * sizeof *job->given)) &&
              (job->passed = io_keep(job, (count + ADDED_OPTIONS) * sizeof *job->passed));
    for (size_t i = 0; ok && i < count; i++) {
        const char *name = options[i].name;
        const vicinal_option_info *row = find_row(job, name);
        if (!row) {
            io_set_error(&job->error, true, "%s has no option '%s' for files", job->name,
                         name ? name : "");
            job->error.status = VICINAL_ERROR_TYPE;
        }
        ok = row && (!has_value(&options[i]) || take_option(job, row, &options[i]));
    }
    return ok;
}

const char *io_option(const io_job *job, const char *name) {
    for (size_t i = 0; i < job->given_count; i++) {
        if (strcmp(job->given[i].name, name) == 0) {
            return job->given[i].text;
        }
    }
    return NULL;
}

bool io_require(io_job *job, const char *name, const char **text) {
    *text = io_option(job, name);
    return *text || IO_MISUSE(&job->error, "--%s is missing", name);
}

bool io_take_integer(io_job *job, const char *name, int64_t least, int64_t most, int64_t *value) {
    const char *text = io_option(job, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end > text && !*end && !errno && *value >= least && *value <= most) ||
           IO_MISUSE(&job->error, "--%s must be a whole number from %lld to %lld, not '%s'", name,
                     (long long)least, (long long)most, text);
}

bool io_take_real(io_job *job, const char *name, double *value) {
    const char *text = io_option(job, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    *value = strtod(text, &end);
    return (end > text && !*end && !isnan(*value)) ||
           IO_MISUSE(&job->error, "--%s must be a number, not '%s'", name, text);
}

bool io_take_number(io_job *job, const char *name, vicinal_number *value) {
    const char *text = io_option(job, name);
    char marked[64];
    snprintf(marked, sizeof marked, VC_OPTION_MARK "%s", name);
    return !text || io_check(job, vicinal_parse_number(job->context, marked, text, value));
}

void io_pass(io_job *job, vicinal_option option) {
    size_t kept = 0;
    for (size_t i = 0; i < job->passed_count; i++) {
        if (strcmp(job->passed[i].name, option.name) != 0) {
            job->passed[kept++] = job->passed[i];
        }
    }
    job->passed[kept] = option;
    job->passed_count = kept + has_value(&option);
}

vicinal_option io_passed(const io_job *job, const char *name) {
    for (size_t i = 0; i < job->passed_count; i++) {
        if (strcmp(job->passed[i].name, name) == 0) {
            return job->passed[i];
        }
    }
    return (vicinal_option){.name = name};
}

/* The operation refuses a seed that is not a whole number. */
bool io_take_seed(io_job *job, uint64_t *seed) {
    const char *text = io_option(job, "seed");
    uint32_t fresh = 0;
    if (text) {
        *seed = strtoull(text, NULL, 10);
        return true;
    }
    if (!vc_random_bytes(&fresh, sizeof fresh)) {
        return IO_FAIL(&job->error, "cannot draw a seed: pass --seed");
    }
    *seed = fresh;
    io_pass(job, (vicinal_option){"seed", .number = vicinal_integer(fresh)});
    return true;
}

vicinal_request io_request(const io_job *job, const vicinal_data *inputs, size_t count) {
    return (vicinal_request){.size = sizeof(vicinal_request),
                             .operation = job->operation->name,
                             .inputs = inputs,
                             .input_count = count,
                             .options = job->passed,
                             .option_count = job->passed_count};
}
