/* The files of find_contours. */
#include "files/ops/contours/foreground.h"

#include "files/ops/drivers.h"

#include <stdlib.h>

static bool is_given_as(const io_job *job, const char *name, const char *value) {
    const char *text = io_passed(job, name).text;
    return text && strcmp(text, value) == 0;
}

static bool prepare(io_shapes_task *task, io_foreground *f) {
    io_job *job = task->job;
    const io_layout *layout = &f->input.reader->layout;
    if (layout->place.has_transform && !io_option(job, "outline")) {
        io_pass(job, (vicinal_option){"outline", .text = "cells"});
    }
    /* Holes are known by the tree, so even a list needs it. */
    task->shapes.has_parents = !io_option(job, "mode") || is_given_as(job, "mode", "tree");
    if (is_given_as(job, "mode", "list")) {
        io_pass(job, (vicinal_option){"mode", .text = "tree"});
    }
    task->shapes.has_layers = (f->input.reader->is_batch || layout->has_pages) && layout->axes > 2;
    if (task->format == IO_OVERLAY && f->input.bands > 1) {
        io_remark(task->job, false, "drawing image 1 of %lld; --band chooses another",
                  (long long)f->input.bands);
        f->input.bands = f->input.stream.all.layers = 1;
    }
    return task->format != IO_OVERLAY || f->input.bands > 0 ||
           IO_MISUSE(&task->job->error, "%s holds no image to draw", f->input.reader->path);
}

static bool reserve(void *user, vicinal_contours *result) {
    io_job *job = user;
    result->contour_room = result->count;
    result->point_room = result->length;
    return (result->x = io_calloc(job, result->length, 2 * sizeof(int32_t))) &&
           (result->offsets = io_calloc(job, result->count + 1, sizeof(int64_t))) &&
           (result->parent = io_calloc(job, result->count, sizeof(int64_t))) &&
           (result->layer = io_calloc(job, result->count, sizeof(int64_t)));
}

/* Gives the number of holes. A parent comes before its children. */
static int64_t link_holes(io_shapes *s, const vicinal_contours *traced, int64_t first_layer) {
    int64_t holes = 0;
    for (int64_t i = 0; i < s->count; i++) {
        const int64_t parent = traced->parent[i];
        const bool is_hole = parent >= 0 && !s->contours[parent].is_hole;
        s->contours[i] = (io_contour){.parent = parent < 0 ? -1 : traced->parent[parent],
                                      .layer = first_layer + traced->layer[i],
                                      .is_hole = is_hole};
        holes += is_hole;
    }
    for (int64_t i = s->count - 1; i >= 0; i--) {
        if (s->contours[i].is_hole) {
            io_contour *outer = &s->contours[traced->parent[i]];
            s->contours[i].next_hole = outer->next_hole;
            outer->next_hole = i;
        }
    }
    return holes;
}

static void transform(const double t[6], double col, double row, double point[2]) {
    point[0] = t[0] + col * t[1] + row * t[2];
    point[1] = t[3] + col * t[4] + row * t[5];
}

/* A transform counts from the corner of the first cell, and a pixel stands for its center. */
static void place_points(io_shapes_task *task, const io_foreground *f, const int32_t *traced) {
    io_shapes *s = &task->shapes;
    const io_layout *layout = &f->input.reader->layout;
    const double shift = is_given_as(task->job, "outline", "cells") ? 0 : 0.5;
    const double in_image[6] = {-shift, 1, 0, -shift, 0, 1};
    s->is_y_up = layout->place.has_transform && task->format != IO_OVERLAY;
    if (!layout->place.has_transform && layout->framing.named && layout->framing.named->unplaced) {
        io_remark(
            task->job, true,
            "the contours are in rows and columns, since the coordinate %s gives no transform",
            layout->framing.named->unplaced);
    }
    const double *t = s->is_y_up ? layout->place.transform : in_image;
    s->cell_area = shift > 0 ? 0 : fabs(t[1] * t[5] - t[2] * t[4]);
    for (int64_t i = 0; i < s->length; i++) {
        transform(t, traced[2 * i] + shift, traced[2 * i + 1] + shift, s->points[i]);
    }
    for (int i = 0; i < 4; i++) {
        double corner[2];
        transform(t, i & 1 ? (double)layout->cols : 0, i & 2 ? (double)layout->rows : 0, corner);
        for (int axis = 0; axis < 2; axis++) {
            s->frame[axis] = i ? fmin(s->frame[axis], corner[axis]) : corner[axis];
            s->frame[axis + 2] = i ? fmax(s->frame[axis + 2], corner[axis]) : corner[axis];
        }
    }
}

static bool trace(io_shapes_task *task, io_foreground *f) {
    io_job *job = task->job;
    io_shapes *s = &task->shapes;
    vicinal_contours traced;
    vicinal_contours_defaults(&traced, sizeof traced);
    traced.reserve = reserve;
    traced.user = job;
    vicinal_request request = io_request(job, &(vicinal_data){.grid = &f->image.grid}, 1);
    request.outputs = &(vicinal_data){.contours = &traced};
    request.output_count = 1;
    io_step(job, job->to, 0.5);
    bool ok = io_record(job, vicinal_call(job->context, &request));
    s->offsets = traced.offsets;
    ok = ok && (s->contours = io_calloc(job, traced.count, sizeof *s->contours)) &&
         (s->points = io_calloc(job, traced.length, sizeof *s->points));
    if (ok) {
        s->count = traced.count;
        s->length = traced.length;
        const long long holes = link_holes(s, &traced, f->input.first_band);
        io_add_words(job, "; holes: %lld", holes);
        io_add_members(job, ", \"holes\": %lld", holes);
        place_points(task, f, traced.x);
    }
    free(traced.x);
    free(traced.parent);
    free(traced.layer);
    return ok;
}

static bool run(io_job *job) {
    io_shapes_task task;
    io_foreground f = {0};
    bool ok = io_shapes_begin(job, &task) && io_foreground_open(job, &f) &&
              io_shapes_create(&task, f.input.reader) && prepare(&task, &f) &&
              io_foreground_read(&task, &f) && trace(&task, &f);
    ok = io_shapes_end(&task, ok);
    io_foreground_close(&f);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(ANY, "classes", "A,B,...", "foreground is the cells of these values"),
     .flags = VICINAL_OPTION_LIST},
    {0}};

const io_driver io_contours_driver = {"find_contours", "contours",
                                      .options = {options, io_channel_options, io_raster_options,
                                                  io_input_options, io_table_options,
                                                  io_shapes_options},
                                      .run = run};
