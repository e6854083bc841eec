#include "files/ops/contours/output.h"

#include <stdlib.h>

const vicinal_option_info io_shapes_options[] = {
    {IO_OPTION(SWITCH, "overwrite", NULL, "replace OUT if it exists")}, {0}};

bool io_shapes_begin(io_job *job, io_shapes_task *task) {
    *task = (io_shapes_task){.job = job, .ruler.unit = 1, .transform = {0, 1, 0, 0, 0, 1}};
    task->pen = (io_pen){io_choose_shape_format(job->output, &job->error), .shapes = &task->shapes,
                         .progress = io_progress, .user = job, .error = &job->error};
    return task->pen.format;
}

bool io_shapes_create(io_shapes_task *task, const io_reader *image) {
    io_job *job = task->job;
    const io_shapes *s = &task->shapes;
    const io_layout layout = io_shapes_layout(s, task->pen.format, image ? &image->layout : NULL);
    task->output = io_create_output(
        job, &layout,
        (io_write_options){.holds_shapes = true,
                           .start = task->pen.format->start,
                           .name = s->source.name,
                           .inputs = {s->source.dataset ? &s->source.files : image},
                           .other_input = job->input});
    task->pen.writer = task->output ? io_writer_of(task->output) : NULL;
    return task->output;
}

vicinal_contours io_shapes_batch(io_job *job, const io_shapes *shapes) {
    vicinal_contours batch;
    vicinal_contours_defaults(&batch, sizeof batch);
    batch.type = VICINAL_FLOAT64;
    batch.count = shapes->count;
    batch.length = shapes->length;
    batch.x = shapes->points;
    batch.offsets = shapes->offsets;
    batch.closed = io_calloc(job, shapes->count, 1);
    for (int64_t i = 0; batch.closed && i < shapes->count; i++) {
        batch.closed[i] = io_is_ring(shapes, i);
        batch.is_open |= !batch.closed[i];
        batch.are_polygons |= batch.closed[i] && shapes->are_polygons;
    }
    return batch;
}

bool io_shapes_check(io_shapes_task *task, vicinal_status status) {
    static const char word[] = "contour ";
    io_job *job = task->job;
    if (io_check(job, status)) {
        return true;
    }
    const io_error said = job->error;
    const char *start = strstr(said.message, word);
    char *end = NULL;
    const int64_t contour = start ? strtoll(start + strlen(word), &end, 10) : -1;
    if (job->input && contour >= 0 && contour < task->shapes.count && end > start + strlen(word)) {
        char name[80];
        io_name_contour(&task->shapes, contour, name, sizeof name);
        io_set_error(&job->error, true, "%s: %.*s%s%s", job->input, (int)(start - said.message),
                     said.message, name, end);
    }
    return false;
}

bool io_shapes_write(io_shapes_task *task) {
    io_job *job = task->job;
    const double from = job->from;
    const double to = job->to;
    io_step(job, from, from);
    const bool ok = io_update_measures(task);
    io_step(job, from, to);
    task->points += task->shapes.length;
    return ok && io_write_shapes(&task->pen);
}

static bool summarize(io_shapes_task *task) {
    const long long count = task->pen.contours;
    const long long length = task->points;
    char what[120];
    if (task->shapes.origin == IO_TRACED && strcmp(task->job->operation->name, "isolines") != 0) {
        io_add_words(task->job, "; holes: %lld", (long long)task->holes);
        io_add_members(task->job, ", \"holes\": %lld", (long long)task->holes);
    }
    io_add_members(task->job, ", \"features\": %lld, \"contours\": %lld, \"points\": %lld",
                   (long long)task->pen.features, count, length);
    snprintf(what, sizeof what, "%lld contour%s of %lld point%s", count, count == 1 ? "" : "s",
             length, length == 1 ? "" : "s");
    return io_summarize(task->job, what);
}

bool io_shapes_end(io_shapes_task *task, bool is_well) {
    io_job *job = task->job;
    const bool ok = io_commit_output(job, task->output, is_well && io_end_shapes(&task->pen));
    for (int i = 0; ok && i < IO_SHAPE_NOTES; i++) {
        io_pass_note(job, &task->pen.notes[i]);
    }
    io_close_ground(task);
    io_free_shapes(&task->shapes);
    free(task->pen.pixels);
    return ok && summarize(task);
}
