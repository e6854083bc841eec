#include "files/job/files.h"

#include "base/cell.h"
#include "cli/warnings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define DEFAULT_MEMORY ((size_t)256 << 20)

const cli_flag cli_input_flags[] = {
    {"variable", "NAME", "the variable to read from a NetCDF, HDF or MATLAB file"},
    {NULL, NULL, NULL}};

const cli_flag cli_raw_flags[] = {
    {"dtype", "TYPE", "read IN as raw samples, such as int16; int16be is big-endian"},
    {"shape", "AxB...", "of a raw file, the last axis the fastest; one length may be -1"},
    {"offset", "BYTES", "of a raw file's header, to skip"},
    {NULL, NULL, NULL}};

const cli_flag cli_float_flags[] = {
    {"dtype", "TYPE", "write float32 or float64, with NaN in missing cells"}, {NULL, NULL, NULL}};

const cli_flag cli_output_flags[] = {
    {"result-nodata", "V",
     "the value for the result's missing cells, which no valid cell may have"},
    {"format", "DRIVER", "a GDAL format such as COG (default: by the extension)"},
    {"co", "KEY=VALUE", "a GDAL creation option; may be repeated"},
    {"overwrite", NULL, "replace OUT if it exists"},
    {NULL, NULL, NULL}};

const cli_flag cli_work_flags[] = {
    {"device", "D", "auto (default), cpu, cuda, cuda:N or reference"},
    {"threads", "N", "default: the cores that the process may use"},
    {"memory", "SIZE", "the budget for working buffers (default 256M)"},
    {"verify", NULL, "recompute a spread of cells with the reference; fail on a difference"},
    {"quiet", NULL, "print only warnings and errors"},
    {"json", NULL, "print a summary as JSON on stdout"},
    {NULL, NULL, NULL}};

bool cli_take_work_flags(cli_run *run, size_t *memory) {
    vicinal_context *context = run->context;
    const char *text = cli_value(run, "memory");
    *memory = DEFAULT_MEMORY;
    if (!cli_take_device(run) ||
        (text && !cli_check(run, vicinal_parse_bytes(context, "--memory", text, memory)))) {
        return false;
    }
    /* A quarter each for the library and the block cache, and half for the strips. */
    vicinal_context_set_memory(context, text ? *memory / 4 + 1 : 0);
    vicinal_context_set_verify(context, cli_value(run, "verify") != NULL);
    return true;
}

bool cli_take_shape(const char *text, io_raw *raw) {
    int unknown = 0;
    for (const char *at = text; raw->axes < IO_MAX_AXES;) {
        char *end = NULL;
        errno = 0;
        const int64_t side = raw->shape[raw->axes++] = strtoll(at, &end, 10);
        unknown += side == -1;
        if (end == at || errno || side < -1 || side == 0 || unknown > 1 || !strchr("xX,", *end)) {
            break;
        }
        if (!*end) {
            return true;
        }
        at = end + 1;
    }
    return false;
}

bool cli_take_raw(cli_run *run, io_raw *raw) {
    const char *shape = cli_value(run, "shape");
    const char *given = NULL;
    char name[32];
    *raw = (io_raw){0};
    if (!shape && !cli_value(run, "dtype") && !cli_value(run, "offset")) {
        return true;
    }
    if (!cli_require(run, "dtype", &given)) {
        return false;
    }
    const int length = (int)strlen(given) - 2;
    const bool is_big = length > 0 && strcmp(given + length, "be") == 0;
    const bool has_order = is_big || (length > 0 && strcmp(given + length, "le") == 0);
    snprintf(name, sizeof name, "%.*s", has_order ? length : length + 2, given);
    raw->is_swapped = is_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return cli_check(run, vicinal_parse_type(run->context, name, &raw->type)) &&
           cli_integer(run, "offset", 0, INT64_MAX, &raw->offset) &&
           (cli_take_shape(shape ? shape : "-1", raw) ||
            IO_MISUSE(&run->error, "--shape must be lengths such as 128x2048 or -1x2048, not '%s'",
                      shape));
}

void cli_widen(int64_t *first, int64_t *length, int64_t reach, int64_t whole, bool wraps) {
    const int64_t begin = wraps ? *first - reach : vc_max(*first - reach, 0);
    const int64_t end = wraps ? *first + *length + reach : vc_min(*first + *length + reach, whole);
    *first = end - begin < whole ? begin : 0;
    *length = vc_min(end - begin, whole);
}

bool cli_take_nodata(cli_run *run, io_read_options *options) {
    const char *text = cli_value(run, "nodata");
    options->clears_nodata = text && strcasecmp(text, "none") == 0;
    return options->clears_nodata || cli_number(run, "nodata", &options->nodata);
}

io_reader *cli_open_path(cli_run *run, const char *path, io_read_options options) {
    io_reader *reader = io_open(path, &options, &run->error);
    if (reader && reader->pages > 1) {
        cli_remark(run, false, "reading page 1 of %d; GTIFF_DIR:2:%s names the next", reader->pages,
                   path);
    }
    if (reader) {
        cli_note(run, &reader->note);
    }
    return reader;
}

io_reader *cli_open(cli_run *run, io_read_options options) {
    options.variable = cli_value(run, "variable");
    return cli_take_nodata(run, &options) ? cli_open_path(run, run->operands[0], options) : NULL;
}

static bool take_creation_options(cli_run *run) {
    for (int i = 0, count = 0; i < run->given_count; i++) {
        const char *text = run->given[i].value;
        if (strcmp(run->given[i].name, "co") != 0) {
            continue;
        }
        const size_t key = strcspn(text, "=");
        if (!text[key]) {
            return IO_MISUSE(&run->error, "--co must be KEY=VALUE, not '%s'", text);
        }
        for (int k = 0; k < count; k++) {
            if (strncasecmp(run->creation_options[k], text, key + 1) == 0) {
                return IO_MISUSE(&run->error, "--co gives %.*s twice", (int)key, text);
            }
        }
        run->creation_options[count++] = text;
    }
    return true;
}

static bool has_float_flags(const cli_run *run) {
    bool found = false;
    for (int i = 0; i < CLI_MAX_GROUPS; i++) {
        found |= run->command->flags[i] == cli_float_flags;
    }
    return found;
}

/* Leaves *type as it is unless cli_float_flags ask for another. */
static bool take_float_type(cli_run *run, vicinal_type *type) {
    const char *text = has_float_flags(run) ? cli_value(run, "dtype") : NULL;
    return !text || (cli_check(run, vicinal_parse_type(run->context, text, type)) &&
                     (vc_type_is_float(*type) ||
                      IO_MISUSE(&run->error, "--dtype must be float32 or float64, not %s", text)));
}

io_output *cli_create_result(cli_run *run, const io_layout *layout, io_write_options options) {
    if (!take_creation_options(run) || !take_float_type(run, &options.type) ||
        !cli_number(run, "result-nodata", &options.result_nodata)) {
        return NULL;
    }
    if (layout->is_rgb && (options.type || options.result_nodata.kind)) {
        io_set_error(&run->error, true, "--%s does not apply: %s is a picture in color",
                     options.type ? "dtype" : "result-nodata", run->operands[1]);
        return NULL;
    }
    options.may_convert |= has_float_flags(run);
    options.overwrite = cli_value(run, "overwrite");
    options.format = cli_value(run, "format");
    options.creation_options = run->creation_options;
    options.threads = vicinal_threads(run->context);
    options.interrupted = &cli_interrupted;
    cli_catch_signals();
    return io_create(run->operands[1], layout, &options, &run->error);
}

io_output *cli_create(cli_run *run, const io_layout *layout, io_write_options options) {
    options.is_view = layout->is_gray || layout->is_rgb;
    return cli_create_result(run, layout, options);
}

bool cli_write_all(cli_run *run, io_output *output, const io_layout *layout, const void *cells) {
    const int64_t row_bytes = layout->cols * (int64_t)vicinal_type_size(layout->type);
    for (int64_t band = 0; band < layout->bands; band++) {
        for (int64_t row = 0; row < layout->rows && !cli_interrupted; row += IO_STRIP_ROWS) {
            if (!io_write(output, band, row, vc_min(IO_STRIP_ROWS, layout->rows - row),
                          (const char *)cells + (band * layout->rows + row) * row_bytes,
                          &run->error)) {
                return false;
            }
        }
    }
    return true;
}

bool cli_commit(cli_run *run, io_output *output, bool is_well) {
    io_note notes[IO_MAX_NOTES] = {0};
    const bool ok = is_well && io_commit(output, notes, &run->error);
    io_release(output);
    cli_clear_progress(run);
    for (int i = 0; ok && i < IO_MAX_NOTES; i++) {
        cli_note(run, &notes[i]);
    }
    return ok;
}

void cli_add_report(cli_run *run, vicinal_report *total) {
    vicinal_report sum = *vicinal_context_report(run->context);
    sum.device = sum.device[0] ? sum.device : "cpu";
    sum.launches += total->launches;
    sum.verified += total->verified;
    sum.longest_launch = fmax(sum.longest_launch, total->longest_launch);
    *total = sum;
    if (sum.warning) {
        cli_remark(run, true, "%s", sum.warning);
    }
}

void cli_print_outcome(cli_run *run, const char *what, const vicinal_report *total,
                       const char *more) {
    const double seconds = vc_now() - run->started;
    if (!cli_value(run, "json")) {
        cli_remark(run, false, "wrote %s: %s in %.2f s on %s%s", run->operands[1], what, seconds,
                   total->device, more);
        return;
    }
    printf("{\"command\": \"%s\", \"input\": ", run->command->name);
    cli_print_json(run->operands[0]);
    fputs(", \"output\": ", stdout);
    cli_print_json(run->operands[1]);
    printf("%s, \"device\": \"%s\", \"kernel\": \"%s\", \"isa\": \"%s\", \"launches\": %lld, "
           "\"longest_launch\": %.6f, \"verified\": %lld, \"seconds\": %.3f%s",
           what, total->device, total->kernel, total->isa, (long long)total->launches,
           total->longest_launch, (long long)total->verified, seconds, more);
    cli_print_warnings();
    puts("}");
}

void cli_print_summary(cli_run *run, const io_layout *layout, const vicinal_report *total,
                       const char *more) {
    const long long bands = layout->bands;
    const long long rows = layout->rows;
    const long long cols = layout->cols;
    vicinal_type type = layout->type;
    char what[160];
    take_float_type(run, &type);
    if (cli_value(run, "json")) {
        snprintf(what, sizeof what,
                 ", \"bands\": %lld, \"rows\": %lld, \"cols\": %lld, \"dtype\": \"%s\"", bands,
                 rows, cols, vicinal_type_name(type));
    } else if (layout->axes == 3) {
        snprintf(what, sizeof what, "%lld x %lld x %lld cells", bands, rows, cols);
    } else {
        snprintf(what, sizeof what, "%lld x %lld cells", rows, cols);
    }
    cli_print_outcome(run, what, total, more);
}
