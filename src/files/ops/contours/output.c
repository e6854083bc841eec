#include "files/ops/contours/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const vicinal_option_info io_shapes_options[] = {
    {IO_OPTION(SWITCH, "overwrite", NULL, "replace OUT if it exists")}, {0}};

bool io_shapes_begin(io_job *job, io_shapes_task *task) {
    *task = (io_shapes_task){.job = job};
    return io_choose_shape_format(job->output, &task->format, &job->error);
}

bool io_shapes_create(io_shapes_task *task, const io_reader *image) {
    io_job *job = task->job;
    const io_layout layout =
        io_shapes_layout(&task->shapes, task->format, image ? &image->layout : NULL);
    task->output = io_create_output(
        job, &layout,
        (io_write_options){.holds_shapes = true, .inputs = {image}, .other_input = job->input});
    return task->output;
}

vicinal_contours io_shapes_batch(const io_shapes *shapes, bool is_open) {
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

static void rename_contour(io_job *job, const io_shapes *s) {
    static const char word[] = "contour ";
    const io_error said = job->error;
    const char *start = strstr(said.message, word);
    char *end = NULL;
    const int64_t contour = start ? strtoll(start + strlen(word), &end, 10) : -1;
    if (contour >= 0 && contour < s->count && end > start + strlen(word)) {
        char name[80];
        io_name_contour(s, contour, name, sizeof name);
        io_set_error(&job->error, true, "%s: %.*s%s%s", job->input, (int)(start - said.message),
                     said.message, name, end);
    }
}

bool io_shapes_check(io_shapes_task *task, vicinal_status status) {
    if (!io_record(task->job, status)) {
        rename_contour(task->job, &task->shapes);
    }
    return status == VICINAL_OK;
}

/* Only GeoJSON mixes lines and rings, and it needs only areas, which are the same for both. */
static bool measure(io_shapes_task *task) {
    io_shapes *s = &task->shapes;
    if (task->format != IO_GEOJSON || s->count == 0) {
        return true;
    }
    const vicinal_contours batch = io_shapes_batch(s, s->contours[0].is_open);
    io_step(task->job, task->job->to, task->job->to);
    return (s->measures = io_calloc(task->job, s->count, sizeof *s->measures)) &&
           (io_check(task->job,
                     vicinal_measure_contours(task->job->context, &batch, *s->measures)) ||
            (rename_contour(task->job, s), false));
}

static bool summarize(io_shapes_task *task) {
    const long long count = task->shapes.count;
    const long long length = task->shapes.length;
    char what[120];
    io_add_members(task->job, ", \"contours\": %lld, \"points\": %lld", count, length);
    snprintf(what, sizeof what, "%lld contour%s of %lld point%s", count, count == 1 ? "" : "s",
             length, length == 1 ? "" : "s");
    return io_summarize(task->job, what);
}

bool io_shapes_end(io_shapes_task *task, bool is_well) {
    io_job *job = task->job;
    bool ok = is_well && measure(task);
    io_step(job, job->to, 1);
    ok = ok && io_write_shapes(task->output, &task->shapes, io_progress, job, &job->error);
    ok = io_commit_output(job, task->output, ok) && summarize(task);
    io_free_shapes(&task->shapes);
    return ok;
}
