/* The files of measuring: labels and values in, and a table out. */
#include "base/os_stdio.h"
#include "files/format.h"
#include "files/ops/drivers.h"
#include "files/ops/objects/objects.h"
#include "files/text/print.h"

bool io_create_table(const io_stream *stream, const char *option, const char *path,
                     io_object_table *table) {
    io_job *job = stream->job;
    const io_layout layout = {.bands = 1, .cols = 1, .type = VICINAL_FLOAT64, .axes = 2};
    io_write_options options = {.overwrite = io_option(job, "overwrite"), .job = job};
    for (int i = 0; i < stream->source_count; i++) {
        options.inputs[i] = stream->sources[i].reader;
    }
    if (!io_has_extension(path, "csv txt")) {
        return IO_MISUSE(&job->error, "%s must name a .csv file, not '%s'", option, path);
    }
    io_tell(job, VICINAL_NEWS_WRITING, "");
    return (table->output = io_create(path, &layout, &options, &job->error));
}

/* A centroid has a field for each axis, and a box has two. */
static void print_heading(FILE *file, const vicinal_table *rows) {
    static const char *const axes[] = {"layer", "row", "col"};
    for (const vicinal_column *c = rows->columns; c < rows->columns + rows->column_count; c++) {
        const int64_t count = strcmp(c->name, "bbox") == 0 ? c->width / 2 : c->width;
        for (int64_t i = 0; i < c->width; i++) {
            fprintf(file, "%s%s", c > rows->columns || i ? "," : "", c->name);
            if (c->width > 1) {
                fprintf(file, "_%s%s", i < count ? "" : "end_", axes[3 - count + i % count]);
            }
        }
    }
    fputc('\n', file);
}

static bool take_rows(io_stream *stream, const vicinal_table *rows, io_error *error) {
    io_object_table *table = stream->user;
    io_writer *writer = io_writer_of(stream->output);
    FILE *file = writer->state;
    const bool is_batch =
        stream->plan.is_whole[0] ? stream->volumes.count > 1 : stream->all.layers > 1;
    if (!table->has_heading) {
        fputs(is_batch ? "layer," : "", file);
        print_heading(file, rows);
    }
    for (int64_t row = 0; row < rows->rows; row++) {
        if (is_batch) {
            fprintf(file, "%lld,", (long long)stream->slab_grid);
        }
        for (int64_t k = 0; k < rows->column_count; k++) {
            const vicinal_column *c = &rows->columns[k];
            for (int64_t i = 0; i < c->width; i++) {
                io_print_number(file, io_value_at(c->values, row * c->width + i, c->type, false));
                vc_put_char(k + 1 == rows->column_count && i + 1 == c->width ? '\n' : ',', file);
            }
        }
    }
    table->has_heading = true;
    table->rows += rows->rows;
    return !ferror(file) || io_cannot_write(writer, error);
}

static bool begin(io_stream *stream) {
    io_object_table *table = stream->user;
    if (!table->output && !io_create_table(stream, "OUT", stream->job->output, table)) {
        return false;
    }
    stream->output = table->output;
    table->output = NULL;
    return true;
}

bool io_measure_stream(io_stream *stream, io_object_table *table) {
    stream->user = table;
    stream->begin = begin;
    stream->take_rows = take_rows;
    return io_stream_job(stream);
}

static bool open_values(io_job *job, io_rasters *rasters) {
    const char *path = io_option(job, "values");
    io_stream *stream = &rasters->stream;
    io_read_options options = {.variable = io_option(job, "values_variable")};
    if (!path) {
        const char *idle = io_option(job, "values_nodata") ? "values_nodata"
                           : options.variable              ? "values_variable"
                           : io_option(job, "as_values")   ? "as_values"
                                                           : NULL;
        return !idle || IO_MISUSE(&job->error, "--%s has no effect without --values", idle);
    }
    if (!io_take_nodata(job, io_option(job, "values_nodata"), &options) ||
        !io_open_further(rasters, VC_OPTION_MARK "values", path, options)) {
        return false;
    }
    const io_reader *values = stream->sources[1].reader;
    if (values->applies_nodata) {
        io_pass(job, (vicinal_option){.name = "values_nodata"});
    }
    return true;
}

static bool run(io_job *job) {
    io_rasters rasters;
    io_object_table table = {0};
    char what[64];
    bool ok = io_open_objects(job, &rasters) && io_pass_spacing(&rasters) &&
              open_values(job, &rasters) && io_measure_stream(&rasters.stream, &table);
    snprintf(what, sizeof what, "%lld object%s", (long long)table.rows, table.rows == 1 ? "" : "s");
    io_add_members(job, ", \"objects\": %lld", (long long)table.rows);
    ok = ok && io_summarize(job, what);
    io_close_rasters(&rasters);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(TEXT, "values", "RASTER",
               "add the sum, mean, std, min and max of its cells in each object")},
    {IO_OPTION(TEXT, "values_variable", "NAME", "as --variable, for the values")},
    {IO_OPTION(SWITCH, "overwrite", NULL, "replace OUT if it exists")},
    {0}};

const io_driver io_measure_driver = {
    "measure",
    .options = {options, io_batch_options, io_raster_options, io_input_options, io_table_options},
    .run = run};
