#include "files/job/files.h"
#include "files/job/voxel_size.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const vicinal_option_info io_input_options[] = {
    {IO_OPTION(TEXT, "variable", "NAME",
               "the array to read from a file of several, such as NetCDF, HDF5, .npz or MATLAB")},
    {IO_OPTION(SWITCH, "unscaled", NULL, "take the stored values, without their scale and offset")},
    {0}};

const vicinal_option_info io_table_options[] = {
    {IO_OPTION(TEXT, "delimiter", "SIGN",
               "between a table's fields: one character, tab or space (default: found)")},
    {IO_OPTION(TEXT, "decimal", "SIGN", "a table's decimal sign: point or comma (default: found)")},
    {IO_OPTION(ANY, "header", "N",
               "the lines above a table's numbers: a count, yes or no (default: found)")},
    {0}};

const vicinal_option_info io_raw_options[] = {
    {IO_OPTION(TEXT, "dtype", "TYPE",
               "read IN as raw samples, such as int16; int16be is big-endian")},
    {IO_OPTION(ANY, "shape", "AxB...",
               "of a raw file, the last axis the fastest; one length may be -1")},
    {IO_OPTION(INTEGER, "offset", "BYTES", "of a raw file's header, to skip")},
    {0}};

const vicinal_option_info io_float_options[] = {
    {IO_OPTION(TYPE, "dtype", "TYPE", "write float32 or float64, with NaN in missing cells")}, {0}};

const vicinal_option_info io_output_options[] = {
    {IO_OPTION(CELL, "result_nodata", "V",
               "the value for the result's missing cells, which no valid cell may have")},
    {IO_OPTION(TEXT, "format", "DRIVER", "a GDAL format such as COG (default: by the extension)")},
    {IO_OPTION(ANY, "co", "KEY=VALUE", "a GDAL creation option; may be repeated"),
     .flags = VICINAL_OPTION_REPEATS},
    {IO_OPTION(SWITCH, "overwrite", NULL, "replace OUT if it exists")},
    {0}};

bool io_take_shape(const char *text, io_raw *raw) {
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

bool io_take_raw(io_job *job, io_raw *raw) {
    const char *shape = io_option(job, "shape");
    const char *given = NULL;
    char name[32];
    *raw = (io_raw){0};
    if (!shape && !io_option(job, "dtype") && !io_option(job, "offset")) {
        return true;
    }
    if (!io_require(job, "dtype", &given)) {
        return false;
    }
    const int length = (int)strlen(given) - 2;
    const bool is_big = length > 0 && strcmp(given + length, "be") == 0;
    const bool has_order = is_big || (length > 0 && strcmp(given + length, "le") == 0);
    snprintf(name, sizeof name, "%.*s", has_order ? length : length + 2, given);
    raw->is_swapped = is_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return io_check(job, vicinal_parse_type(job->context, name, &raw->type)) &&
           io_take_integer(job, "offset", 0, INT64_MAX, &raw->offset) &&
           (io_take_shape(shape ? shape : "-1", raw) ||
            IO_MISUSE(&job->error, "--shape must be lengths such as 128x2048 or -1x2048, not '%s'",
                      shape));
}

bool io_take_nodata(io_job *job, const char *text, io_read_options *options) {
    options->clears_nodata = text && strcasecmp(text, "none") == 0;
    return !text || options->clears_nodata ||
           vicinal_parse_number(job->context, "", text, &options->nodata) == VICINAL_OK ||
           IO_MISUSE(&job->error, "--nodata must be a number or none, not '%s'", text);
}

/* The character that a text is or names, or 0. */
static char sign_of(const char *text) {
    static const char *const names[][2] = {{"comma", ","}, {"semicolon", ";"}, {"tab", "\t"},
                                           {"\\t", "\t"},  {"space", " "},     {"point", "."},
                                           {"dot", "."}};
    for (int i = 0; text && i < VC_COUNT(names); i++) {
        text = strcasecmp(text, names[i][0]) == 0 ? names[i][1] : text;
    }
    return (char)(text && text[0] && !text[1] ? text[0] : 0);
}

bool io_take_dialect(io_job *job, io_dialect *dialect) {
    const char *delimiter = io_option(job, "delimiter");
    const char *decimal = io_option(job, "decimal");
    const char *header = io_option(job, "header");
    const char sign = sign_of(delimiter);
    *dialect = (io_dialect){sign, sign_of(decimal), header != NULL, .can_be_stated = true};
    if (delimiter && (sign <= 0 || isalnum(sign) || strchr("\".+-#\r\n", sign))) {
        return IO_MISUSE(&job->error,
                         "--delimiter must be tab, space or a character that is in no number, "
                         "such as ';', not '%s'",
                         delimiter);
    }
    if (decimal && dialect->decimal != '.' && dialect->decimal != ',') {
        return IO_MISUSE(&job->error, "--decimal must be point or comma, not '%s'", decimal);
    }
    if (header && (strcasecmp(header, "yes") == 0 || strcasecmp(header, "true") == 0)) {
        dialect->header = 1;
        return true;
    }
    return !header || strcasecmp(header, "no") == 0 || strcasecmp(header, "none") == 0 ||
           strcasecmp(header, "false") == 0 ||
           io_take_integer(job, "header", 0, INT32_MAX, &dialect->header) ||
           IO_MISUSE(&job->error, "--header must be yes, no or a count of lines, not '%s'", header);
}

io_reader *io_open_path(io_job *job, const char *path, io_read_options options) {
    options.job = job;
    io_reader *reader = io_open(path, &options, &job->error);
    if (reader) {
        io_pass_note(job, &reader->note);
        io_find_sides(job, &reader->layout);
    }
    return reader;
}

io_reader *io_open_input(io_job *job, io_read_options options) {
    options.variable = io_option(job, "variable");
    options.is_unscaled = io_option(job, "unscaled");
    const bool ok = io_take_dialect(job, &options.dialect) &&
                    io_take_nodata(job, io_option(job, "nodata"), &options);
    io_reader *reader = ok ? io_open_path(job, job->input, options) : NULL;
    if (reader && reader->scale != 0 && isfinite(reader->scale + reader->offset)) {
        io_add_words(job, "; read with a scale of %.9g and an offset of %.9g", reader->scale,
                     reader->offset);
        io_add_members(job, ", \"scale\": %.17g, \"offset\": %.17g", reader->scale, reader->offset);
    }
    return reader;
}

/* The list ends in NULL. */
static const char **list_creation_options(io_job *job) {
    const char **list = io_keep(job, (job->given_count + 1) * sizeof *list);
    for (size_t i = 0, count = 0; list && i < job->given_count; i++) {
        const char *text = job->given[i].text;
        const size_t key = strcspn(text, "=");
        if (strcmp(job->given[i].name, "co") != 0) {
            continue;
        }
        if (!text[key]) {
            io_set_error(&job->error, true, "--co must be KEY=VALUE, not '%s'", text);
            return NULL;
        }
        for (size_t k = 0; k < count; k++) {
            if (strncasecmp(list[k], text, key + 1) == 0) {
                io_set_error(&job->error, true, "--co gives %.*s twice", (int)key, text);
                return NULL;
            }
        }
        list[count++] = text;
    }
    return list;
}

static bool has_float_options(const io_job *job) {
    bool found = false;
    for (int i = 0; i < IO_MAX_GROUPS; i++) {
        found |= job->driver->options[i] == io_float_options;
    }
    return found;
}

/* Leaves *type as it is unless io_float_options ask for another. */
static bool take_float_type(io_job *job, vicinal_type *type) {
    const char *text = has_float_options(job) ? io_option(job, "dtype") : NULL;
    return !text || (io_check(job, vicinal_parse_type(job->context, text, type)) &&
                     (vc_type_is_float(*type) ||
                      IO_MISUSE(&job->error, "--dtype must be float32 or float64, not %s", text)));
}

io_output *io_create_result(io_job *job, const io_layout *layout, io_write_options options) {
    if (!(options.creation_options = list_creation_options(job)) ||
        !take_float_type(job, &options.type) ||
        !io_take_number(job, "result_nodata", &options.result_nodata)) {
        return NULL;
    }
    if (layout->is_rgb && (options.type || options.result_nodata.kind)) {
        io_set_error(&job->error, true, "--%s does not apply: %s is a picture in color",
                     options.type ? "dtype" : "result-nodata", job->output);
        return NULL;
    }
    options.may_convert |= has_float_options(job);
    options.overwrite = io_option(job, "overwrite");
    options.format = io_option(job, "format");
    options.threads = vicinal_threads(job->context);
    options.job = job;
    io_tell(job, VICINAL_NEWS_WRITING, "");
    return io_create(job->output, layout, &options, &job->error);
}

io_output *io_create_output(io_job *job, const io_layout *layout, io_write_options options) {
    options.is_view = layout->is_gray || layout->is_rgb;
    return io_create_result(job, layout, options);
}

bool io_write_all(io_job *job, io_output *output, const io_layout *layout, const void *cells) {
    const int64_t row_bytes = layout->cols * (int64_t)vicinal_type_size(layout->type);
    for (int64_t band = 0; band < layout->bands; band++) {
        for (int64_t row = 0; row < layout->rows && !io_is_cancelled(job); row += IO_STRIP_ROWS) {
            if (!io_write(output, band, row, vc_min(IO_STRIP_ROWS, layout->rows - row),
                          (const char *)cells + (band * layout->rows + row) * row_bytes,
                          &job->error)) {
                return false;
            }
        }
    }
    return true;
}

bool io_commit_output(io_job *job, io_output *output, bool is_well) {
    io_note notes[IO_MAX_NOTES] = {0};
    const bool ok = is_well && io_commit(output, notes, &job->error);
    io_release(output);
    for (int i = 0; ok && i < IO_MAX_NOTES; i++) {
        io_pass_note(job, &notes[i]);
    }
    return ok;
}

bool io_summarize_grid(io_job *job, const io_layout *layout) {
    const long long bands = layout->bands;
    const long long rows = layout->rows;
    const long long cols = layout->cols;
    vicinal_type type = layout->type;
    char what[96];
    take_float_type(job, &type);
    io_add_members(job, ", \"bands\": %lld, \"rows\": %lld, \"cols\": %lld, \"dtype\": \"%s\"",
                   bands, rows, cols, vicinal_type_name(type));
    if (layout->axes >= 3) {
        snprintf(what, sizeof what, "%lld x %lld x %lld cells", bands, rows, cols);
    } else {
        snprintf(what, sizeof what, "%lld x %lld cells", rows, cols);
    }
    return io_summarize(job, what);
}
