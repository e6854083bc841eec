#include "files/ops/contours/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const cli_flag cli_shapes_flags[] = {{"overwrite", NULL, "replace OUT if it exists"},
                                     {NULL, NULL, NULL}};

bool cli_shapes_begin(cli_run *run, cli_shapes *job) {
    *job = (cli_shapes){.run = run, .total = {.device = "cpu", .kernel = "", .isa = ""}};
    return io_choose_shape_format(run->operands[1], &job->format, &run->error);
}

bool cli_shapes_create(cli_shapes *job, const io_reader *image) {
    cli_run *run = job->run;
    const io_layout layout =
        io_shapes_layout(&job->shapes, job->format, image ? &image->layout : NULL);
    job->output = cli_create(
        run, &layout,
        (io_write_options){.holds_shapes = true, .input = image, .other_input = run->operands[0]});
    vicinal_context_set_progress(run->context, cli_shapes_progress, job);
    return job->output;
}

void cli_shapes_step(cli_shapes *job, double to) {
    job->from = job->to;
    job->to = to;
}

bool cli_shapes_progress(void *user, double done) {
    const cli_shapes *job = user;
    return cli_progress(job->run, job->from + done * (job->to - job->from));
}

vicinal_contours cli_shapes_batch(const io_shapes *shapes, bool is_open) {
    vicinal_contours batch;
    vicinal_contours_defaults(&batch, sizeof batch);
    batch.type = VICINAL_FLOAT64;
    batch.is_open = is_open;
    batch.count = shapes->count;
    batch.length = shapes->length;
    batch.x = shapes->points;
    batch.offsets = shapes->offsets;
    return batch;
}

static void rename_contour(cli_run *run, const io_shapes *s) {
    static const char word[] = "contour ";
    const io_error said = run->error;
    const char *start = strstr(said.message, word);
    char *end = NULL;
    const int64_t contour = start ? strtoll(start + strlen(word), &end, 10) : -1;
    if (contour >= 0 && contour < s->count && end > start + strlen(word)) {
        char name[80];
        io_name_contour(s, contour, name, sizeof name);
        io_set_error(&run->error, said.is_usage, "%s: %.*s%s%s", run->operands[0],
                     (int)(start - said.message), said.message, name, end);
    }
}

bool cli_shapes_check(cli_shapes *job, vicinal_status status) {
    if (!cli_check(job->run, status)) {
        rename_contour(job->run, &job->shapes);
    }
    return status == VICINAL_OK;
}

/* Only GeoJSON mixes lines and rings, and it needs only areas, which are the same for both. */
static bool measure(cli_shapes *job) {
    io_shapes *s = &job->shapes;
    if (job->format != IO_GEOJSON || s->count == 0) {
        return true;
    }
    const vicinal_contours batch = cli_shapes_batch(s, s->contours[0].is_open);
    cli_shapes_step(job, job->to);
    return (s->measures = cli_allocate(job->run, s->count, sizeof *s->measures)) &&
           cli_shapes_check(job, vicinal_measure_contours(job->run->context, &batch, *s->measures));
}

static void print_summary(cli_shapes *job, const char *more) {
    const long long count = job->shapes.count;
    const long long length = job->shapes.length;
    char what[120];
    if (cli_value(job->run, "json")) {
        snprintf(what, sizeof what, ", \"contours\": %lld, \"points\": %lld", count, length);
    } else {
        snprintf(what, sizeof what, "%lld contour%s of %lld point%s", count, count == 1 ? "" : "s",
                 length, length == 1 ? "" : "s");
    }
    cli_print_outcome(job->run, what, &job->total, more);
}

bool cli_shapes_end(cli_shapes *job, bool is_well, const char *more) {
    cli_run *run = job->run;
    bool ok = is_well && measure(job);
    cli_shapes_step(job, 1);
    ok = ok && io_write_shapes(job->output, &job->shapes, cli_shapes_progress, job, &run->error);
    ok = cli_commit(run, job->output, ok);
    if (ok) {
        print_summary(job, more);
    }
    vicinal_context_set_progress(run->context, NULL, NULL);
    io_free_shapes(&job->shapes);
    return ok;
}
