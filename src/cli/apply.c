#include "cli/strips.h"
#include "io/text.h"

#include <stdlib.h>

#define NAME_SIZE 128
#define MOST_RULE_BYTES (4 << 20) /* the library's own limit is lower, but UTF-16 takes more */

typedef struct rule {
    char *source;
    int64_t radius;
    vicinal_apply_options options;
    vicinal_rule_param params[VICINAL_RULE_MAX_PARAMS];
    vicinal_rule_input layers[VICINAL_RULE_MAX_INPUTS - 1];
    char names[VICINAL_RULE_MAX_PARAMS + VICINAL_RULE_MAX_INPUTS][NAME_SIZE];
    int name_count;
} rule;

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    rule *job = strips->state;
    job->options.mask = piece->masks[0];
    job->options.first_layer = strips->first_band + piece->band;
    for (size_t i = 0; i < job->options.more_count; i++) {
        job->layers[i].cells = &piece->inputs[1 + i];
        job->layers[i].mask = piece->masks[1 + i];
    }
    return vicinal_apply(strips->run->context, piece->inputs, piece->outputs, job->source,
                         job->radius, &job->options);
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

static bool lie_alike(const io_place *a, const io_place *b) {
    const double tolerance = 1e-3 * (fabs(a->transform[1]) + fabs(a->transform[2]));
    bool agree = true;
    for (int i = 0; i < 6 && a->has_transform && b->has_transform; i++) {
        agree &= fabs(a->transform[i] - b->transform[i]) <= tolerance * (i % 3 ? 1e-3 : 1);
    }
    return agree;
}

static bool take_layer(cli_strips *strips, int index, rule *job) {
    cli_run *run = strips->run;
    const io_layout *first = &strips->reader->layout;
    const char *path = NULL;
    if (job->options.more_count == VICINAL_RULE_MAX_INPUTS - 1) {
        return IO_MISUSE(&run->error, "more than %d of --layer", VICINAL_RULE_MAX_INPUTS - 1);
    }
    vicinal_rule_input *layer = &job->layers[job->options.more_count];
    const io_read_options options = {.cache_bytes = strips->memory / 4, .takes_all_bands = true};
    io_reader *reader =
        take_name(run, index, job, &layer->name, &path) ? cli_open_path(run, path, options) : NULL;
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
    if (!lie_alike(&first->place, &own->place)) {
        cli_remark(run, true, "%s lies elsewhere on the ground than %s; cells are paired by index",
                   path, run->operands[0]);
    }
    return true;
}

static bool take_options(cli_run *run, rule *job) {
    vicinal_apply_options *options = &job->options;
    options->params = job->params;
    options->more_inputs = job->layers;
    options->name = cli_value(run, "name");
    return cli_seed(run, &options->seed) && take_radius(run, job) &&
           cli_integer(run, "steps", 0, INT64_MAX, &options->steps) &&
           cli_integer(run, "first-step", 0, INT64_MAX, &options->first_step) &&
           CLI_CHOICE(run, "border", vicinal_parse_border, &options->border) &&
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
    options->nodata = layout->nodata;
    strips->nodata =
        vicinal_apply_nodata(layout->type, strips->type, options->nodata, options->result_nodata);
    strips->palette =
        strips->type == layout->type && layout->palette.count ? &layout->palette : NULL;
    strips->other_input = cli_value(run, "rule");
    strips->reach_rows =
        (int64_t)fmin((double)options->steps * (double)options->radius_rows, (double)layout->rows);
    strips->reach_cols =
        (int64_t)fmin((double)options->steps * (double)job->radius, (double)layout->cols);
    strips->border = options->border;
    strips->varies_by_place = options->more_count || strstr(job->source, "row") ||
                              strstr(job->source, "col") || strstr(job->source, "rand01") ||
                              strchr(job->source, '#');
    /* Strips would compute each other's rows over and over. */
    strips->needs_whole = options->steps > 1 && 4 * strips->reach_rows >= layout->rows;
    strips->cell_scratch = (double)vicinal_type_size(strips->type);
    strips->state = job;
    strips->compute = compute;
    return ok;
}

static bool run_apply(cli_run *run) {
    static rule job;
    cli_strips strips = {0};
    vicinal_apply_defaults(&job.options, sizeof job.options);
    const bool ok = read_source(run, &job) && take_options(run, &job) &&
                    cli_strips_open(run, &strips, CLI_ALL_BANDS) && prepare(&strips, &job) &&
                    cli_strips_run(&strips);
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
    {"name", "NAME", "a name for IN, beside `at`"},
    {"dtype", "TYPE", "of the result, such as float32 (default: that of IN)"},
    {"result-nodata", "V", "the result's NoData (default: that of IN if the type stays, or NaN)"},
    {"border", "B", "nearest (default), constant, reflect, mirror, wrap or skip"},
    {"seed", "N", "for rand01() (default 0)"},
    {"first-step", "N", "the number of the first step, to continue a run"},
    {NULL, NULL, NULL}};

const cli_command cli_apply = {
    .name = "apply",
    .summary = "run your own rule, written in C, for every cell",
    .usage = "IN OUT --rule FILE.c --radius R [options]",
    .description =
        "The rule sees at(dy, dx), valid(dy, dx), RADIUS, row, col, step, rand01(), NODATA and "
        "its\n"
        "parameters. What it returns is converted to the result's type with saturation. It is\n"
        "compiled to native code, and runs with all your rights: use only rules that you trust.",
    .example = "in.npy out.npy --rule heat.c --radius 1 --steps 100 --param k=0.2",
    .operands = 2,
    .flags = {flags, cli_raster_flags, cli_input_flags, cli_output_flags, cli_work_flags},
    .run = run_apply};
