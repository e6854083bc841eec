/* The files of a user's rule: its source, and its further inputs. */
#include "files/ops/drivers.h"
#include "files/ops/rasters.h"
#include "files/text/text.h"

#include <stdlib.h>

#define NAME_SIZE 128
#define MOST_RULE_BYTES (4 << 20) /* the library's own limit is lower, but UTF-16 takes more */

typedef struct rule_files {
    io_rasters rasters;
    const char *source;
    char *read; /* the source, if it came from a file */
    uint64_t seed;
    vicinal_option nodata[VICINAL_MAX_INPUTS]; /* of the layers */
    size_t nodata_count;
} rule_files;

/* The preprocessor may also paste a name together. */
static bool may_use(const rule_files *rule, const char *word) {
    return vicinal_rule_names(rule->source, word) || strstr(rule->source, "##");
}

static bool may_read(const rule_files *rule, const char *input) {
    char validity[NAME_SIZE + sizeof "_valid"];
    snprintf(validity, sizeof validity, "%.*s_valid", NAME_SIZE, input);
    return may_use(rule, input) || may_use(rule, validity);
}

static bool take_source(io_job *job, rule_files *rule) {
    io_input file = {0};
    if ((rule->source = io_option(job, "source"))) {
        return !io_option(job, "rule") ||
               IO_MISUSE(&job->error, "pass --rule or --source, not both");
    }
    if (!io_require(job, "rule", &file.path) || !io_open_file(&file, &job->error)) {
        return false;
    }
    if (file.size > MOST_RULE_BYTES) {
        io_set_error(&job->error, true, "%s is too large for a rule", file.path);
    } else {
        rule->source = rule->read = io_read_text(&file, &job->error);
    }
    fclose(file.file);
    io_pass(job, (vicinal_option){"source", .text = rule->source});
    return rule->source;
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
    bool ok = true;
    for (size_t i = 0; ok && i < job->given_count; i++) {
        vicinal_option param = {0};
        ok = strcmp(job->given[i].name, "param") != 0 ||
             (split(job, &job->given[i], "NUMBER", &param) &&
              (may_use(rule, param.name) ||
               IO_MISUSE(&job->error, "--param has no effect: the rule does not use '%s'",
                         param.name)));
    }
    return ok;
}

static bool begin(io_rasters *rasters, io_layout *layout) {
    const io_layout *input = &rasters->reader->layout;
    if (layout->type == input->type) {
        layout->palette = input->palette;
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
              open_layers(job, &rule);
    rasters->other_input = io_option(job, "rule");
    rasters->begin = begin;
    rasters->summarize = ok && may_use(&rule, "rand01") ? summarize : NULL;
    ok = ok && (!rasters->summarize || io_take_seed(job, &rule.seed)) && io_run_rasters(rasters);
    io_close_rasters(rasters);
    free(rule.read);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(TEXT, "rule", "FILE", "the body of a C function that returns a cell's new value")},
    {IO_OPTION(ANY, "layer", "NAME=FILE", "a further input, read as NAME(dy, dx); may be repeated"),
     .flags = VICINAL_OPTION_REPEATS},
    {IO_OPTION(TEXT, "name", "NAME", "a name for IN, beside `at`")},
    {0}};

const io_driver io_apply_driver = {"apply", .options = {options, IO_RASTER_GROUPS}, .run = run};
