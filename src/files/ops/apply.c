#include "files/raster/same_ground.h"
#include "files/stream/rasters.h"
#include "files/text/text.h"

#include <stdlib.h>
#include <strings.h>

#define NAME_SIZE 128
#define MOST_CELLS_APART 0.05     /* more than the rounding of coordinates in text */
#define MOST_RULE_BYTES (4 << 20) /* the library's own limit is lower, but UTF-16 takes more */

typedef struct rule {
    char *source;
    int64_t radius;
    vicinal_apply_options options;
    vicinal_rule_param params[VICINAL_RULE_MAX_PARAMS];
    vicinal_rule_input layers[VICINAL_RULE_MAX_INPUTS - 1];
    char names[VICINAL_RULE_MAX_PARAMS + VICINAL_RULE_MAX_INPUTS][NAME_SIZE];
    int name_count;
    bool draws;       /* random numbers */
    bool is_unmarked; /* the result has a missing cell, and no NoData */
} rule;

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    rule *job = strips->state;
    job->options.mask = piece->masks[0];
    job->options.first_layer = strips->first_band + piece->band;
    for (size_t i = 0; i < job->options.more_count; i++) {
        job->layers[i].cells = &piece->inputs[1 + i];
        job->layers[i].mask = piece->masks[1 + i];
    }
    const vicinal_status status = vicinal_apply(strips->run->context, piece->inputs, piece->outputs,
                                                job->source, job->radius, &job->options);
    job->is_unmarked = status == VICINAL_ERROR_ROOM;
    return job->is_unmarked ? VICINAL_ERROR_ARGUMENT : status;
}

static void summarize(const cli_strips *strips, bool as_json, char *text, size_t size) {
    const rule *job = strips->state;
    snprintf(text, size, as_json ? ", \"seed\": %llu" : "; seed %llu",
             (unsigned long long)job->options.seed);
}

/* The preprocessor may also paste a name together. */
static bool may_use(const rule *job, const char *word) {
    return vicinal_rule_names(job->source, word) || strstr(job->source, "##");
}

static bool may_read(const rule *job, const char *input) {
    char validity[NAME_SIZE + sizeof "_valid"];
    snprintf(validity, sizeof validity, "%s_valid", input);
    return may_use(job, input) || may_use(job, validity);
}

static bool read_source(cli_run *run, rule *job) {
    io_input file = {0};
    if (!cli_require(run, "rule", &file.path) || !io_open_file(&file, &run->error)) {
        return false;
    }
    if (file.size > MOST_RULE_BYTES) {
        io_set_error(&run->error, true, "%s is too large for a rule", file.path);
    } else {
        job->source = io_read_text(&file, &run->error);
    }
    fclose(file.file);
    return job->source;
}

/* R, or ROWSxCOLS. */
static bool take_radius(cli_run *run, rule *job) {
    const char *text = NULL;
    if (!cli_require(run, "radius", &text)) {
        return false;
    }
    return (cli_sides(text, &job->options.radius_rows, &job->radius) && !strchr(text, '-')) ||
           IO_MISUSE(&run->error, "--radius must be a number of cells, or such as 0x31, not '%s'",
                     text);
}

/* Splits NAME=VALUE. */
static bool take_name(cli_run *run, int index, rule *job, const char **name, const char **value) {
    const char *text = run->given[index].value;
    const int length = (int)strcspn(text, "=");
    if (!text[length] || !text[length + 1]) {
        return IO_MISUSE(&run->error, "--%s must be NAME=%s, not '%s'", run->given[index].name,
                         run->given[index].name[0] == 'p' ? "NUMBER" : "FILE", text);
    }
    *name = job->names[job->name_count];
    *value = text + length + 1;
    snprintf(job->names[job->name_count++], NAME_SIZE, "%.*s", length, text);
    return true;
}

static bool take_param(cli_run *run, int index, rule *job) {
    const char *text = NULL;
    vicinal_number number;
    if (job->options.param_count == VICINAL_RULE_MAX_PARAMS) {
        return IO_MISUSE(&run->error, "more than %d of --param", VICINAL_RULE_MAX_PARAMS);
    }
    vicinal_rule_param *param = &job->params[job->options.param_count++];
    if (!take_name(run, index, job, &param->name, &text) ||
        !cli_check(run, vicinal_parse_number(run->context, "each --param", text, &number))) {
        return false;
    }
    param->value = io_number_value(number);
    return true;
}

/* What --layer-nodata says of a layer. */
static bool take_layer_nodata(cli_run *run, const char *name, io_read_options *options) {
    const size_t length = strlen(name);
    const char *text = NULL;
    for (int i = 0; i < run->given_count; i++) {
        const char *given = run->given[i].value;
        if (strcmp(run->given[i].name, "layer-nodata") == 0 && strncmp(given, name, length) == 0 &&
            given[length] == '=') {
            if (text) {
                return IO_MISUSE(&run->error, "--layer-nodata gives %s twice", name);
            }
            text = given + length + 1;
        }
    }
    options->clears_nodata = text && strcasecmp(text, "none") == 0;
    return !text || options->clears_nodata ||
           cli_check(run,
                     vicinal_parse_number(run->context, "--layer-nodata", text, &options->nodata));
}

static bool check_layer_nodata(cli_run *run, const char *text, const rule *job) {
    const size_t length = strcspn(text, "=");
    bool is_known = false;
    for (size_t i = 0; i < job->options.more_count; i++) {
        const char *name = job->layers[i].name;
        is_known |= text[length] && strlen(name) == length && strncmp(name, text, length) == 0;
    }
    return is_known ||
           IO_MISUSE(&run->error,
                     "--layer-nodata must be NAME=V with the name of a --layer, not '%s'", text);
}

static bool take_layer(cli_strips *strips, int index, rule *job) {
    cli_run *run = strips->run;
    const io_layout *first = &strips->reader->layout;
    const char *path = NULL;
    if (job->options.more_count == VICINAL_RULE_MAX_INPUTS - 1) {
        return IO_MISUSE(&run->error, "more than %d of --layer", VICINAL_RULE_MAX_INPUTS - 1);
    }
    vicinal_rule_input *layer = &job->layers[job->options.more_count];
    io_read_options options = {.cache_bytes = strips->memory / 4, .takes_all_bands = true};
    if (!take_name(run, index, job, &layer->name, &path) ||
        !take_layer_nodata(run, layer->name, &options)) {
        return false;
    }
    io_reader *reader = cli_open_path(run, path, options);
    if (!reader) {
        return false;
    }
    strips->more[job->options.more_count++] = reader;
    const io_layout *own = &reader->layout;
    layer->nodata = own->nodata;
    if (own->rows != first->rows || own->cols != first->cols ||
        (own->bands != 1 && own->bands != first->bands)) {
        return IO_MISUSE(&run->error,
                         "--layer %s has %lld x %lld x %lld cells, but %s has %lld x %lld x %lld",
                         path, (long long)own->bands, (long long)own->rows, (long long)own->cols,
                         run->operands[0], (long long)first->bands, (long long)first->rows,
                         (long long)first->cols);
    }
    return io_cells_apart(first, own) <= MOST_CELLS_APART ||
           IO_MISUSE(&run->error,
                     "--layer %s lies elsewhere on the ground than %s, so their cells cannot be "
                     "paired: bring it onto the same grid first, as with gdalwarp",
                     path, run->operands[0]);
}

/* A fresh one is short enough to type, and for JSON's numbers. */
static bool take_seed(cli_run *run, rule *job) {
    uint32_t fresh = 0;
    job->draws = may_use(job, "rand01");
    if (job->draws && !cli_value(run, "seed") && !vc_random_bytes(&fresh, sizeof fresh)) {
        return IO_FAIL(&run->error, "cannot draw a seed: pass --seed");
    }
    job->options.seed = fresh;
    return cli_seed(run, &job->options.seed);
}

/* That no flag is without effect. */
static bool check_uses(cli_run *run, const rule *job) {
    const vicinal_apply_options *options = &job->options;
    if (cli_value(run, "seed") && !job->draws) {
        return IO_MISUSE(&run->error, "--seed has no effect: the rule does not call rand01()");
    }
    if (cli_value(run, "first-step") && !job->draws && !may_use(job, "step")) {
        return IO_MISUSE(&run->error,
                         "--first-step has no effect: the rule uses neither step nor rand01()");
    }
    if (cli_value(run, "first-step") && job->draws && !cli_value(run, "seed")) {
        return IO_MISUSE(&run->error, "--first-step needs the --seed of the run that it continues");
    }
    if (options->name && !may_read(job, options->name)) {
        return IO_MISUSE(&run->error, "--name has no effect: the rule does not read '%s'",
                         options->name);
    }
    for (size_t i = 0; i < options->more_count; i++) {
        if (!may_read(job, job->layers[i].name)) {
            return IO_MISUSE(&run->error, "--layer has no effect: the rule reads no input '%s'",
                             job->layers[i].name);
        }
    }
    for (size_t i = 0; i < options->param_count; i++) {
        if (!may_use(job, job->params[i].name)) {
            return IO_MISUSE(&run->error, "--param has no effect: the rule does not use '%s'",
                             job->params[i].name);
        }
    }
    return true;
}

static bool take_options(cli_run *run, rule *job) {
    vicinal_apply_options *options = &job->options;
    options->params = job->params;
    options->more_inputs = job->layers;
    options->name = cli_value(run, "name");
    options->saturate = cli_value(run, "dtype") != NULL;
    return take_seed(run, job) && take_radius(run, job) &&
           cli_integer(run, "steps", 0, INT64_MAX, &options->steps) &&
           cli_integer(run, "first-step", 0, INT64_MAX, &options->first_step) &&
           CLI_CHOICE(run, "border", vicinal_parse_border, &options->border) &&
           CLI_CHOICE(run, "missing", vicinal_parse_missing, &options->missing) &&
           cli_number(run, "result-nodata", &options->result_nodata);
}

static bool prepare(cli_strips *strips, rule *job) {
    cli_run *run = strips->run;
    const io_layout *layout = &strips->reader->layout;
    vicinal_apply_options *options = &job->options;
    strips->type = layout->type;
    bool ok = CLI_CHOICE(run, "dtype", vicinal_parse_type, &strips->type);
    for (int i = 0; ok && i < run->given_count; i++) {
        ok = strcmp(run->given[i].name, "param") == 0   ? take_param(run, i, job)
             : strcmp(run->given[i].name, "layer") == 0 ? take_layer(strips, i, job)
                                                        : true;
    }
    for (int i = 0; ok && i < run->given_count; i++) {
        ok = strcmp(run->given[i].name, "layer-nodata") != 0 ||
             check_layer_nodata(run, run->given[i].value, job);
    }
    options->nodata = layout->nodata;
    strips->nodata = vicinal_apply_result_nodata(layout->type, strips->type, options->nodata,
                                                 options->result_nodata);
    strips->palette =
        strips->type == layout->type && layout->palette.count ? &layout->palette : NULL;
    strips->other_input = cli_value(run, "rule");
    strips->reach_rows =
        (int64_t)fmin((double)options->steps * (double)options->radius_rows, (double)layout->rows);
    strips->reach_cols =
        (int64_t)fmin((double)options->steps * (double)job->radius, (double)layout->cols);
    strips->border = options->border;
    strips->varies_by_place =
        options->more_count || job->draws || may_use(job, "row") || may_use(job, "col");
    /* Strips would compute each other's rows over and over. */
    strips->needs_whole = options->steps > 1 && 4 * strips->reach_rows >= layout->rows;
    strips->cell_scratch = (double)vicinal_type_size(strips->type);
    strips->state = job;
    strips->compute = compute;
    strips->summarize = job->draws ? summarize : NULL;
    return ok;
}

/* A file states its NoData before its cells. So an integer result without one starts over with a
 * spare value at its first missing cell, and any other keeps all its type's values. */
static bool write_result(cli_strips *strips, rule *job) {
    if (cli_strips_run(strips)) {
        return true;
    }
    strips->nodata = job->options.result_nodata = vicinal_apply_spare_nodata(strips->type);
    return job->is_unmarked && strips->nodata.kind && cli_strips_run(strips);
}

/* The library's advice names its options, which are flags here. A line that it quotes from the rule
 * follows a backtick. */
static void name_flags(io_error *error) {
    static const char *const spellings[][2] = {{"missing=\"spread\"", "--missing spread"},
                                               {"missing=\"raw\"", "--missing raw"},
                                               {" result_nodata", " --result-nodata"},
                                               {" dtype", " --dtype"}};
    const bool is_advice = strncmp(error->message, "the rule", strlen("the rule")) == 0 ||
                           strncmp(error->message, "rule, ", strlen("rule, ")) == 0;
    for (int i = 0; is_advice && i < VC_COUNT(spellings); i++) {
        const io_error said = *error;
        const char *word = strstr(said.message, spellings[i][0]);
        if (word && word < said.message + strcspn(said.message, "`")) {
            io_set_error(error, said.is_usage, "%.*s%s%s", (int)(word - said.message), said.message,
                         spellings[i][1], word + strlen(spellings[i][0]));
        }
    }
}

static bool run_apply(cli_run *run) {
    static rule job;
    cli_strips strips = {0};
    vicinal_apply_defaults(&job.options, sizeof job.options);
    const bool ok = read_source(run, &job) && take_options(run, &job) &&
                    cli_strips_open(run, &strips, CLI_ALL_BANDS) && prepare(&strips, &job) &&
                    check_uses(run, &job) && write_result(&strips, &job);
    name_flags(&run->error);
    cli_strips_close(&strips);
    free(job.source);
    return ok;
}

static const cli_flag flags[] = {
    {"rule", "FILE", "the body of a C function that returns a cell's new value"},
    {"radius", "R", "how far the rule reads, in cells; 0x31 is 0 rows and 31 columns"},
    {"steps", "N", "apply it so many times over (default 1)"},
    {"param", "NAME=NUMBER", "a double that the rule sees; may be repeated"},
    {"layer", "NAME=FILE", "a further input, read as NAME(dy, dx); may be repeated"},
    {"layer-nodata", "NAME=V", "as --nodata, for that --layer; may be repeated"},
    {"name", "NAME", "a name for IN, beside `at`"},
    {"dtype", "TYPE",
     "of the result, which is cut to fit (default: that of IN, which must hold it)"},
    {"missing", "M", "auto (default), spread to allow it over several steps, or raw"},
    {"border", "B", "nearest (default), constant, reflect, mirror, wrap or skip"},
    {"seed", "N", "for rand01() (default: a fresh one, which is printed)"},
    {"first-step", "N", "the number of the first step, to continue a run"},
    {NULL, NULL, NULL}};

const cli_command cli_apply = {
    .name = "apply",
    .summary = "run your own rule, written in C, for every cell",
    .usage = "IN OUT --rule FILE.c --radius R [options]",
    .description =
        "The rule sees at(dy, dx), valid(dy, dx), RADIUS, row, col, step, rand01(), NODATA and\n"
        "its parameters. Unless it tests cells with valid, its result is missing where it reads a\n"
        "missing cell. It is compiled to native code, and runs with all your rights: use only\n"
        "rules that you trust.",
    .example = "in.npy out.npy --rule heat.c --radius 1 --steps 100 --param k=0.2",
    .operands = 2,
    .flags = {flags, cli_raster_flags, cli_input_flags, cli_output_flags, cli_work_flags},
    .run = run_apply};
