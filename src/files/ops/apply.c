/* The files of a user's rule: its source, its helpers, its further inputs and its arrays. */
#include "files/ops/drivers.h"
#include "files/ops/rasters.h"
#include "files/text/text.h"

#include <stdlib.h>
#include <vicinal/rule.h>

#define NAME_SIZE 128
#define MOST_ELEMENTS (1 << 24)
#define ARRAY_CACHE_BYTES (16 << 20)
#define MOST_RULE_BYTES (4 << 20) /* the library's own limit is lower, but UTF-16 takes more */

typedef struct rule_files {
    io_rasters rasters;
    const char *source, *helpers;
    char *read, *read_helpers; /* those, if they came from files */
    const char *fields[VICINAL_MAX_INPUTS];
    uint64_t seed;
    vicinal_option nodata[VICINAL_MAX_INPUTS]; /* of the layers */
    size_t nodata_count;
    vicinal_option arrays[VICINAL_RULE_MAX_ARRAYS];
    vicinal_view views[VICINAL_RULE_MAX_ARRAYS];
} rule_files;

/* The preprocessor may also paste a name together. */
static bool may_use(const rule_files *rule, const char *word) {
    return vicinal_rule_names(rule->source, word) || strstr(rule->source, "##") ||
           (rule->helpers &&
            (vicinal_rule_names(rule->helpers, word) || strstr(rule->helpers, "##")));
}

static bool is_updated(const rule_files *rule, const char *input) {
    return vicinal_rule_names(io_option(rule->rasters.stream.job, "updates"), input);
}

static bool may_read(const rule_files *rule, const char *input) {
    char validity[NAME_SIZE + sizeof "_valid"];
    snprintf(validity, sizeof validity, "%.*s_valid", NAME_SIZE, input);
    return may_use(rule, input) || may_use(rule, validity) || is_updated(rule, input);
}

/* Gives the text of the option `name`, or passes that of the file which `file_option` names. */
static bool take_text(io_job *job, const char *name, const char *file_option, const char **text,
                      char **read) {
    io_input file = {.path = io_option(job, file_option)};
    if ((*text = io_option(job, name)) || !file.path) {
        return !file.path ||
               IO_MISUSE(&job->error, "pass --%s or --%s, not both", file_option, name);
    }
    if (!io_open_file(&file, &job->error)) {
        return false;
    }
    if (file.size > MOST_RULE_BYTES) {
        io_set_error(&job->error, true, "%s is too large for a rule", file.path);
    } else {
        *text = *read = io_read_text(&file, &job->error);
    }
    fclose(file.file);
    io_pass(job, (vicinal_option){name, .text = *text});
    return *text;
}

static bool take_source(io_job *job, rule_files *rule) {
    const char *path = NULL;
    return take_text(job, "source", "rule", &rule->source, &rule->read) &&
           (rule->source || io_require(job, "rule", &path)) &&
           take_text(job, "helpers", "helpers_file", &rule->helpers, &rule->read_helpers);
}

/* Splits NAME=VALUE. */
static bool split(io_job *job, const io_given *given, const char *form, vicinal_option *item) {
    const size_t length = strcspn(given->text, "=");
    if (!given->text[length] || !given->text[length + 1]) {
        return IO_MISUSE(&job->error, "--%s must be NAME=%s, not '%s'", given->name, form,
                         given->text);
    }
    char *name = io_keep(job, length + 1);
    *item = (vicinal_option){name ? memcpy(name, given->text, length) : NULL,
                             .text = given->text + length + 1};
    return name;
}

/* Gives what --layer-nodata says of an input, or NULL. With no name, it checks that each names one.
 */
static bool find_nodata(io_job *job, const io_stream *stream, const char *name, const char **text) {
    *text = NULL;
    for (size_t i = 0; i < job->given_count; i++) {
        vicinal_option item = {0};
        if (strcmp(job->given[i].name, "layer_nodata") != 0) {
            continue;
        }
        if (!split(job, &job->given[i], "V", &item)) {
            return false;
        }
        bool is_known = name;
        for (int n = 1; n < stream->source_count; n++) {
            is_known |= strcmp(stream->sources[n].name, item.name) == 0;
        }
        if (!is_known) {
            return IO_MISUSE(&job->error,
                             "--layer-nodata must be NAME=V with the name of a --layer, not '%s'",
                             job->given[i].text);
        }
        if (name && strcmp(item.name, name) == 0) {
            if (*text) {
                return IO_MISUSE(&job->error, "--layer-nodata gives %s twice", name);
            }
            *text = item.text;
        }
    }
    return true;
}

static bool open_layer(io_job *job, const io_given *given, rule_files *rule) {
    io_stream *stream = &rule->rasters.stream;
    io_read_options options = {0};
    vicinal_option layer = {0};
    const char *nodata = NULL;
    if (stream->source_count == VICINAL_MAX_INPUTS) {
        return IO_MISUSE(&job->error, "more than %d of --layer", VICINAL_MAX_INPUTS - 1);
    }
    if (!split(job, given, "FILE", &layer) || !find_nodata(job, stream, layer.name, &nodata) ||
        !io_take_nodata(job, nodata, &options) ||
        !io_open_further(&rule->rasters, VC_OPTION_MARK "layer", layer.text, options)) {
        return false;
    }
    io_source *source = &stream->sources[stream->source_count - 1];
    source->name = layer.name;
    if (nodata && !source->reader->applies_nodata) {
        rule->nodata[rule->nodata_count++] = (vicinal_option){layer.name, .text = nodata};
    }
    return true;
}

static bool open_layers(io_job *job, rule_files *rule) {
    const char *unused = NULL;
    bool ok = true;
    rule->rasters.stream.sources->name = io_option(job, "name");
    for (size_t i = 0; ok && i < job->given_count; i++) {
        ok = strcmp(job->given[i].name, "layer") != 0 || open_layer(job, &job->given[i], rule);
    }
    io_pass(job, (vicinal_option){"layer_nodata", .items = rule->nodata,
                                  .item_count = rule->nodata_count});
    return ok && find_nodata(job, &rule->rasters.stream, NULL, &unused);
}

/* A single row or column has one axis. */
static bool read_array(io_job *job, io_reader *reader, vicinal_view *array) {
    const io_layout *layout = &reader->layout;
    const int64_t count = layout->rows * layout->cols;
    if (layout->bands != 1 || count > MOST_ELEMENTS) {
        return IO_MISUSE(&job->error, "--array %s must hold one grid of at most %d values",
                         reader->path, MOST_ELEMENTS);
    }
    double *values = io_keep(job, (size_t)count * sizeof *values);
    if (!values || !io_read_rows(reader, 0, 0, layout->rows, values, NULL, &job->error)) {
        return false;
    }
    const double nodata = io_stored_value(layout->nodata, layout->type);
    /* From the end, a value covers only cells that are done with. */
    for (int64_t i = count - 1; i >= 0; i--) {
        const double value = io_cell_value(reader, values, i);
        values[i] = value == nodata ? NAN : value;
        if (reader->is_text && isnan(value)) {
            return IO_MISUSE(
                &job->error,
                "--array %s has no value in row %lld: fill it in, or delete a blank line",
                reader->path, (long long)(i / layout->cols) + 1);
        }
    }
    const bool is_line = layout->rows == 1 || layout->cols == 1;
    *array = vicinal_host_view(values, VICINAL_FLOAT64, is_line ? 1 : layout->rows,
                               is_line ? count : layout->cols);
    array->row_stride = is_line ? 0 : array->row_stride;
    return true;
}

/* Adds each --array to the parameters that are passed. */
static bool read_arrays(io_job *job, rule_files *rule) {
    const io_read_options options = {.cache_bytes = ARRAY_CACHE_BYTES, .is_indexed = true};
    size_t count = 0;
    for (const io_given *given = job->given; given < job->given + job->given_count; given++) {
        if (strcmp(given->name, "array") != 0) {
            continue;
        }
        if (count == VICINAL_RULE_MAX_ARRAYS) {
            return IO_MISUSE(&job->error, "more than %d of --array", VICINAL_RULE_MAX_ARRAYS);
        }
        vicinal_option *item = &rule->arrays[count];
        vicinal_view *view = &rule->views[count++];
        io_reader *reader =
            split(job, given, "FILE", item) ? io_open_path(job, item->text, options) : NULL;
        const bool ok = reader && read_array(job, reader, view);
        io_close(reader);
        if (!ok) {
            return false;
        }
        *item = (vicinal_option){item->name, .array = view};
    }
    if (count) {
        job->passed[job->passed_count++] =
            (vicinal_option){"param", .items = rule->arrays, .item_count = count};
    }
    return true;
}

static bool check_steps(io_job *job, const rule_files *rule) {
    const bool draws = may_use(rule, "rand01");
    if (io_option(job, "seed") && !draws) {
        return IO_MISUSE(&job->error, "--seed has no effect: the rule does not call rand01()");
    }
    if (io_option(job, "first_step") && !draws && !may_use(rule, "step")) {
        return IO_MISUSE(&job->error,
                         "--first-step has no effect: the rule uses neither step nor rand01()");
    }
    return !io_option(job, "first_step") || !draws || io_option(job, "seed") ||
           IO_MISUSE(&job->error, "--first-step needs the --seed of the run that it continues");
}

/* That each name which is given is one that the rule uses. */
static bool check_names(io_job *job, const rule_files *rule) {
    const io_stream *stream = &rule->rasters.stream;
    for (int i = 0; i < stream->source_count; i++) {
        const char *name = stream->sources[i].name;
        if (name && !may_read(rule, name) && (i || rule->read)) {
            return i ? IO_MISUSE(&job->error, "--layer has no effect: the rule reads no input '%s'",
                                 name)
                     : IO_MISUSE(&job->error, "--name has no effect: the rule does not read '%s'",
                                 name);
        }
    }
    for (const io_given *given = job->given; given < job->given + job->given_count; given++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(given->text, "="), given->text);
        if ((strcmp(given->name, "param") == 0 || strcmp(given->name, "array") == 0) &&
            !may_use(rule, name)) {
            return IO_MISUSE(&job->error, "--%s has no effect: the rule does not use '%s'",
                             given->name, name);
        }
    }
    return true;
}

/* Updated fields are bands with their names. The input's colors stay only with its own results. */
static bool begin(io_rasters *rasters, io_layout *layout) {
    const io_stream *stream = &rasters->stream;
    const io_layout *input = &rasters->reader->layout;
    const char *updates = io_option(stream->job, "updates");
    const char *own = stream->sources->name;
    if (layout->type == input->type && (!updates || (own && strcmp(updates, own) == 0))) {
        layout->palette = input->palette;
    }
    if (updates && rasters->bands == 1) {
        rasters->band_names = ((rule_files *)rasters)->fields;
        for (int i = 0; i < stream->result_count; i++) {
            rasters->band_names[i] = stream->plan.results[i].name;
        }
    }
    const rule_files *rule = (const rule_files *)rasters;
    return check_steps(rasters->stream.job, rule) && check_names(rasters->stream.job, rule);
}

static void summarize(io_rasters *rasters) {
    const unsigned long long seed = ((const rule_files *)rasters)->seed;
    io_add_words(rasters->stream.job, "; seed %llu", seed);
    io_add_members(rasters->stream.job, ", \"seed\": %llu", seed);
}

static bool run(io_job *job) {
    rule_files rule = {0};
    io_rasters *rasters = &rule.rasters;
    bool ok = take_source(job, &rule) && io_open_rasters(job, rasters, IO_AS_STORED) &&
              open_layers(job, &rule) && read_arrays(job, &rule);
    rasters->other_input = io_option(job, "rule");
    rasters->begin = begin;
    rasters->summarize = ok && may_use(&rule, "rand01") ? summarize : NULL;
    ok = ok && (!rasters->summarize || io_take_seed(job, &rule.seed)) && io_run_rasters(rasters);
    io_close_rasters(rasters);
    free(rule.read);
    free(rule.read_helpers);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(TEXT, "rule", "FILE", "the body of a C function that returns a cell's new value")},
    {IO_OPTION(TEXT, "helpers_file", "FILE", "a file that holds the helpers")},
    {IO_OPTION(ANY, "array", "NAME=FILE",
               "a parameter from a file, read as NAME(i) or NAME(i, j); may be repeated"),
     .flags = VICINAL_OPTION_REPEATS},
    {IO_OPTION(ANY, "layer", "NAME=FILE", "a further input, read as NAME(dy, dx); may be repeated"),
     .flags = VICINAL_OPTION_REPEATS},
    {IO_OPTION(TEXT, "name", "NAME", "a name for IN, beside `at`")},
    {0}};

const io_driver io_apply_driver = {"apply", .options = {options, IO_RASTER_GROUPS}, .run = run};
