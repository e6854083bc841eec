/* Features from the library's batches of contours, whose points are in the cells of a grid. */
#include "files/ops/contours/output.h"
#include "files/ops/drivers.h"

#include <stdlib.h>

static void transform(const double t[6], double col, double row, double point[2]) {
    point[0] = t[0] + col * t[1] + row * t[2];
    point[1] = t[3] + col * t[4] + row * t[5];
}

/* A transform counts from the corner of the first cell. An image's points stay as they are. */
bool io_place_features(io_shapes_task *task, vicinal_grid *grid, int64_t rows, int64_t cols) {
    io_shapes *s = &task->shapes;
    const double shift = task->are_centers ? 0.5 : 0;
    s->is_y_up = s->place.has_transform && !s->backdrop.reader;
    if (s->is_y_up) {
        memcpy(task->transform, s->place.transform, sizeof task->transform);
        task->shift = shift;
    } else {
        s->place = (io_place){0};
    }
    task->counts_cells = !task->are_centers;
    for (int i = 0; i < 4; i++) {
        double corner[2];
        transform(task->transform, (i & 1 ? (double)cols : 0) + task->shift - shift,
                  (i & 2 ? (double)rows : 0) + task->shift - shift, corner);
        for (int axis = 0; axis < 2; axis++) {
            s->frame[axis] = i ? fmin(s->frame[axis], corner[axis]) : corner[axis];
            s->frame[axis + 2] = i ? fmax(s->frame[axis + 2], corner[axis]) : corner[axis];
        }
    }
    return !s->is_y_up || !task->pen.format->has_geometries || io_survey_ground(task, grid, rows);
}

static double coordinate(const vicinal_contours *batch, int64_t point, int axis) {
    return batch->type == VICINAL_INT32 ? ((const int32_t *)batch->x)[2 * point + axis]
                                        : ((const double *)batch->x)[2 * point + axis];
}

/* A closed contour among open ones is a line that returns to its first point. */
static bool take_contours(io_shapes_task *task, const vicinal_contours *batch) {
    io_shapes *s = &task->shapes;
    io_error *error = &task->job->error;
    const int64_t *offsets = batch->offsets;
    if (!io_grow(&s->points, &s->point_room, batch->length + batch->is_open * batch->count + 1,
                 sizeof *s->points, error)) {
        return false;
    }
    for (int64_t c = 0; c < batch->count; c++) {
        const io_contour contour = {.layer =
                                        task->first_layer + (batch->layer ? batch->layer[c] : 0),
                                    .type = batch->is_open ? IO_LINE : IO_POLYGON};
        if (!io_add_contour(s, contour, error)) {
            return false;
        }
        for (int64_t i = offsets[c]; i < offsets[c + 1]; i++) {
            transform(task->transform, coordinate(batch, i, 0) + task->shift,
                      coordinate(batch, i, 1) + task->shift, s->points[s->length++]);
        }
        if (batch->is_open && batch->closed && batch->closed[c] && offsets[c + 1] > offsets[c]) {
            memcpy(s->points[s->length++], s->points[s->offsets[c]], sizeof *s->points);
            task->points--;
        }
        s->offsets[c + 1] = s->length;
    }
    return true;
}

/* A ring is a hole if its parent is none. Parents mostly come first, so the walk is short. */
static bool find_shells(io_shapes_task *task, const vicinal_contours *batch, int64_t *shells) {
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t at = i;
        int64_t steps = 0;
        for (; batch->parent && !batch->is_open && at >= i && batch->parent[at] >= 0; steps++) {
            at = batch->parent[at];
            if (at >= batch->count || steps > batch->count) {
                return IO_MISUSE(&task->job->error, "the parents of contour %lld are no tree",
                                 (long long)i);
            }
        }
        const bool is_hole = (steps + (at < i && shells[at] != at)) % 2;
        shells[i] = is_hole ? batch->parent[i] : i;
        task->holes += is_hole;
    }
    return true;
}

static double count_cells(const vicinal_contours *batch, int64_t ring) {
    const int64_t *offsets = batch->offsets;
    double twice = 0;
    for (int64_t i = offsets[ring], before = offsets[ring + 1] - 1; i < offsets[ring + 1];
         before = i++) {
        twice += (coordinate(batch, i, 0) - coordinate(batch, before, 0)) *
                 (coordinate(batch, i, 1) + coordinate(batch, before, 1));
    }
    return fabs(twice) / 2;
}

enum { ID, LAYER, PARENT, VALUE, CELLS, PROPERTIES };

/* An integer beyond int64 is spelled out. */
static bool add_value(io_shapes *s, const vicinal_contours *batch, int64_t contour, int32_t field,
                      io_error *error) {
    const int size = vc_type_size(batch->value_type);
    const vicinal_number number =
        io_number_in((char *)batch->value + contour * size, batch->value_type);
    io_value value = {field, IO_INTEGER, .as.integer = number.as.integer};
    char text[32] = "";
    if (vc_type_is_float(batch->value_type)) {
        value = (io_value){field, IO_REAL, .as.real = number.as.real};
    } else if (number.kind == VICINAL_NUMBER_REAL) {
        value.as.integer = (int64_t)number.as.real;
    } else if (number.kind == VICINAL_NUMBER_UNSIGNED && number.as.integer < 0) {
        value = (io_value){field, .kind = IO_JSON};
        vc_spell_number(number, text, sizeof text);
    }
    return io_add_value(s, value, text, error);
}

static bool add_properties(io_shapes_task *task, const vicinal_contours *batch, const double *cells,
                           const int32_t fields[PROPERTIES], int64_t number) {
    io_shapes *s = &task->shapes;
    io_error *error = &task->job->error;
    const io_feature *feature = &s->features[number];
    const int64_t first = feature->first;
    const int64_t around = fields[PARENT] < 0 ? -1 : batch->parent[first];
    double count = 0;
    for (int64_t i = first; fields[CELLS] >= 0 && i >= 0; i = s->contours[i].next) {
        count += (s->contours[i].is_hole ? -1 : 1) * (cells ? cells[i] : count_cells(batch, i));
    }
    const int64_t integers[PROPERTIES] = {
        [ID] = feature->number,
        [LAYER] = s->contours[first].layer,
        [PARENT] = around < 0 ? 0 : s->features[s->contours[around].feature].number,
        [CELLS] = (int64_t)count};
    bool ok = true;
    io_begin_values(s, number);
    for (int i = 0; ok && i < PROPERTIES; i++) {
        const io_value value = {fields[i], i == PARENT && around < 0 ? IO_NULL : IO_INTEGER,
                                .as.integer = integers[i]};
        ok = fields[i] < 0 || (i == VALUE ? add_value(s, batch, first, fields[i], error)
                                          : io_add_value(s, value, NULL, error));
    }
    return ok;
}

/* Features with values are numbered in turn, and others by their first contours. */
static bool take_properties(io_shapes_task *task, const vicinal_contours *batch,
                            const double *cells) {
    static const char *const names[PROPERTIES] = {"id", "layer", "parent", "value", "cells"};
    io_shapes *s = &task->shapes;
    io_error *error = &task->job->error;
    const bool has_values = batch->value_type && (batch->value || !batch->count);
    const bool is_wanted[PROPERTIES] = {true, s->has_layers,
                                        task->has_parents && (batch->parent || !batch->count),
                                        has_values, task->counts_cells && !batch->is_open};
    int32_t fields[PROPERTIES];
    io_measure_fields measures;
    for (int i = 0; i < PROPERTIES; i++) {
        fields[i] = is_wanted[i] ? io_need_field(s, names[i], error) : -1;
        if (fields[i] >= 0) {
            s->fields[fields[i]].is_implied = i != VALUE;
            s->fields[fields[i]].is_long =
                i != LAYER && (i != VALUE || batch->value_type == VICINAL_UINT32 ||
                               vc_type_size(batch->value_type) == 8);
            s->fields[fields[i]].kind =
                i == VALUE && vc_type_is_float(batch->value_type) ? IO_REAL : IO_INTEGER;
        } else if (is_wanted[i]) {
            return false;
        }
    }
    for (int64_t i = 0; i < s->feature_count; i++) {
        io_feature *feature = &s->features[i];
        feature->number = has_values ? task->pen.features + i : task->pen.contours + feature->first;
    }
    bool ok = io_add_measure_fields(s, !batch->is_open, batch->is_open, &measures, error);
    for (int64_t i = 0; ok && i < s->feature_count; i++) {
        ok = add_properties(task, batch, cells, fields, i) &&
             io_add_measures(s, i, &measures, error);
    }
    return ok;
}

static bool take_batch(io_shapes_task *task, const vicinal_contours *batch, const double *cells) {
    io_job *job = task->job;
    io_shapes *s = &task->shapes;
    int64_t *shells = io_calloc(job, batch->count, sizeof *shells);
    s->are_polygons = batch->are_polygons;
    if (batch->count == 0 && !task->pen.has_begun) {
        task->pen.more_types |= 1U << (batch->is_open ? IO_LINE : IO_POLYGON);
    }
    const bool ok = shells && io_clear_shapes(s, &job->error) && take_contours(task, batch) &&
                    IO_GOES_ON(job, &job->error) && find_shells(task, batch, shells) &&
                    io_join_contours(s, shells, batch->feature, &job->error) &&
                    IO_GOES_ON(job, &job->error) && take_properties(task, batch, cells);
    free(shells);
    return ok;
}

bool io_write_features(io_shapes_task *task, const vicinal_contours *batch, const double *cells) {
    return take_batch(task, batch, cells) && io_shapes_write(task);
}

/* The job of writing features that a program holds. */

static bool check_features(io_job *job, const vicinal_features *given, vicinal_contours *batch) {
    vicinal_contours counted;
    vicinal_contours_defaults(&counted, sizeof counted);
    vicinal_contours_defaults(batch, sizeof *batch);
    counted.contour_room = counted.point_room = INT64_MAX;
    if (job->input || job->passed_count) {
        return IO_MISUSE(&job->error, "a job with features takes no input, and only --overwrite");
    }
    if (!io_check(job, vicinal_pack_contours(job->context, given->contours, &counted))) {
        return false;
    }
    memcpy(batch, given->contours, (size_t)vc_min((int64_t)given->contours->size, sizeof *batch));
    return (batch->place == VICINAL_HOST && !batch->y && !batch->counts &&
            batch->offset_type == VICINAL_INT64 && batch->value_type <= VICINAL_FLOAT64 &&
            (!given->grid ||
             (given->grid->size >= sizeof *given->grid && given->grid->axis_count == 2))) ||
           IO_MISUSE(&job->error,
                     "features must lie on the host, with points in pairs, int64 offsets, "
                     "no counts, and a grid of two axes if any");
}

static bool place_given(io_shapes_task *task, const vicinal_features *given,
                        const vicinal_contours *batch) {
    io_shapes *s = &task->shapes;
    task->are_centers = given->are_centers;
    task->has_parents = given->has_parents;
    s->has_layers = given->has_layers;
    if (!given->grid) {
        for (int64_t i = 0; i < 2 * batch->length; i++) {
            const double value = coordinate(batch, i / 2, (int)(i % 2));
            s->frame[i % 2] = i < 2 ? value : fmin(s->frame[i % 2], value);
            s->frame[i % 2 + 2] = i < 2 ? value : fmax(s->frame[i % 2 + 2], value);
        }
        return true;
    }
    vicinal_grid grid = *given->grid;
    if (grid.transform) {
        s->system = given->system;
        io_read_shapes_system(task);
        s->place.has_transform = true;
        memcpy(s->place.transform, grid.transform, sizeof s->place.transform);
    }
    return io_place_features(task, &grid, grid.shape[0], grid.shape[1]);
}

static bool run(io_job *job) {
    vicinal_features given = {0};
    vicinal_contours batch;
    io_shapes_task task;
    memcpy(&given, job->request.features,
           (size_t)vc_min((int64_t)job->request.features->size, sizeof given));
    io_step(job, 0, 0);
    bool ok = io_shapes_begin(job, &task) && check_features(job, &given, &batch) &&
              place_given(&task, &given, &batch) && io_shapes_create(&task, NULL);
    io_step(job, 0, 1);
    ok = ok && io_write_features(&task, &batch, given.cells);
    return io_shapes_end(&task, ok);
}

const io_driver io_features_driver = {
    .may_lack_input = true, .options = {io_shapes_options}, .run = run};
