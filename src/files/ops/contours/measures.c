/* The properties area, perimeter and length. A file does not say who wrote them, so a field of such
 * a name follows the geometry only if its values show that it measures it. */
#include "files/ops/contours/output.h"
#include "files/vector/geojson.h"

#include <stdlib.h>

#define ROUNDING 1e-6 /* the share by which a format may have changed a value */
#define MOST_DRIFT 2  /* by which a total may be stale, and still be in the same units */
#define FEATURES_BETWEEN_POLLS 65536

enum { IN_PLANE, ON_GROUND, WAYS };

/* By the way, and by io_measure. */
typedef struct feature_measures {
    double of[WAYS][IO_LENGTH + 1];
} feature_measures;

static bool measure_contours(io_shapes_task *task) {
    io_job *job = task->job;
    io_shapes *s = &task->shapes;
    const vicinal_contours batch = io_shapes_batch(job, s);
    free(s->measures);
    s->measures = batch.closed ? io_calloc(job, s->count, sizeof *s->measures) : NULL;
    const bool ok =
        s->measures &&
        (!s->count ||
         io_shapes_check(task, vicinal_measure_contours(job->context, &batch, *s->measures)));
    free(batch.closed);
    return ok;
}

static feature_measures measure_feature(const io_shapes_task *task, int64_t feature) {
    const io_shapes *s = &task->shapes;
    const vicinal_ruler *ruler = &task->ruler;
    feature_measures m = {0};
    for (int64_t i = s->features[feature].first; i >= 0; i = s->contours[i].next) {
        const double sign = !io_is_ring(s, i) ? 0 : s->contours[i].is_hole ? -1 : 1;
        const double area = fabs(s->measures[i][0]);
        const double length = s->measures[i][1];
        double true_area = 0;
        double true_length = 0;
        if ((ruler->distorts_areas || ruler->distorts_lengths) && io_point_count(s, i)) {
            vicinal_measure_on_ellipsoid(ruler, s->points[s->offsets[i]], io_point_count(s, i),
                                         io_is_ring(s, i), &true_area, &true_length);
        }
        m.of[IN_PLANE][IO_AREA] += sign * area;
        m.of[IN_PLANE][IO_LENGTH] += length;
        m.of[ON_GROUND][IO_AREA] +=
            sign * (ruler->distorts_areas ? true_area : area * ruler->unit * ruler->unit);
        m.of[ON_GROUND][IO_LENGTH] += ruler->distorts_lengths ? true_length : length * ruler->unit;
    }
    return m;
}

static io_measure measure_named(const io_shapes *s, int64_t field) {
    const char *name = io_field_name(s, field);
    const io_value_kind kind = s->fields[field].kind;
    return (kind != IO_INTEGER && kind != IO_REAL) || !vc_is_among(name, IO_MEASURE_NAMES)
               ? IO_NO_MEASURE
           : vc_is_among(name, "area") ? IO_AREA
                                       : IO_LENGTH;
}

bool io_may_have_measures(const io_shapes *s) {
    bool found = false;
    for (int64_t i = 0; i < s->field_count; i++) {
        found |= measure_named(s, i) != IO_NO_MEASURE;
    }
    return found;
}

static bool is_missing(const io_value *value) {
    return value->kind == IO_NULL || (value->kind == IO_REAL && isnan(value->as.real));
}

/* How the values of a field compare with the measures. */
typedef struct field_evidence {
    bool differs[WAYS];
    double stated, totals[WAYS];
} field_evidence;

static bool gather(io_shapes_task *task, field_evidence *evidence) {
    const io_shapes *s = &task->shapes;
    for (int64_t f = 0; f < s->feature_count; f++) {
        const feature_measures m = measure_feature(task, f);
        for (int64_t i = s->features[f].first_value; i < io_values_end(s, f); i++) {
            const io_value *value = &s->values[i];
            const io_measure measure = measure_named(s, value->field);
            field_evidence *e = &evidence[value->field];
            if (!measure || is_missing(value)) {
                continue;
            }
            const double stated =
                value->kind == IO_REAL ? value->as.real : (double)value->as.integer;
            e->stated += stated;
            for (int way = 0; way < WAYS; way++) {
                e->differs[way] |= !(fabs(stated - m.of[way][measure]) <= ROUNDING * fabs(stated));
                e->totals[way] += m.of[way][measure];
            }
        }
        if (!IO_GOES_ON(task->job, &task->job->error)) {
            return false;
        }
    }
    return true;
}

/* Vicinal's own property `layer` tells the images of a batch apart. */
static void take_layers(io_shapes *s) {
    const int32_t field = io_find_field(s, "layer");
    if (field < 0 || s->fields[field].kind != IO_INTEGER) {
        return;
    }
    s->has_layers = s->fields[field].is_implied = true;
    for (int64_t f = 0; f < s->feature_count; f++) {
        for (int64_t i = s->features[f].first_value; i < io_values_end(s, f); i++) {
            for (int64_t c = s->features[f].first; s->values[i].field == field && c >= 0;
                 c = s->contours[c].next) {
                s->contours[c].layer = s->values[i].as.integer;
            }
        }
    }
}

/* Vicinal writes `id` beside its measures. With `cells` or `parent` too the file is surely its own,
 * even if the values have gone stale. Another tool's field keeps its units. */
bool io_claim_measures(io_shapes_task *task) {
    io_shapes *s = &task->shapes;
    bool has_unclaimed = false;
    for (int64_t i = 0; i < s->field_count; i++) {
        has_unclaimed |= measure_named(s, i) && !s->fields[i].measure;
    }
    if (!has_unclaimed) {
        return true;
    }
    field_evidence *evidence = io_keep(task->job, (size_t)s->field_count * sizeof *evidence);
    if (!evidence || !measure_contours(task) || !gather(task, evidence)) {
        return false;
    }
    const bool has_all = io_find_field(s, "id") >= 0 &&
                         (io_find_field(s, "length") >= 0 ||
                          (io_find_field(s, "area") >= 0 && io_find_field(s, "perimeter") >= 0));
    const bool is_own =
        has_all && (io_find_field(s, "cells") >= 0 || io_find_field(s, "parent") >= 0);
    for (int64_t i = 0; i < s->field_count; i++) {
        const field_evidence *e = &evidence[i];
        io_field *field = &s->fields[i];
        bool fits = false;
        for (int way = 0; way < WAYS && e->stated > 0 && !field->measure; way++) {
            fits |= !e->differs[way] || (is_own && e->stated < MOST_DRIFT * e->totals[way] &&
                                         e->totals[way] < MOST_DRIFT * e->stated);
        }
        if (fits) {
            *field =
                (io_field){field->name, IO_REAL, measure_named(s, i),
                           .is_planar = !has_all && e->differs[ON_GROUND], .is_implied = has_all};
        }
        if (fits && has_all && !s->has_layers) {
            take_layers(s);
        }
    }
    return true;
}

bool io_update_measures(io_shapes_task *task) {
    io_shapes *s = &task->shapes;
    const io_shape_format *format = task->pen.format;
    bool has_any = false;
    for (int64_t i = 0; i < s->field_count; i++) {
        has_any |= s->fields[i].measure && (format->has_geometries || !s->fields[i].is_implied);
    }
    if ((has_any || format->has_geometries) && !measure_contours(task)) {
        return false;
    }
    for (int64_t f = 0; has_any && f < s->feature_count; f++) {
        const feature_measures m = measure_feature(task, f);
        for (int64_t i = s->features[f].first_value; i < io_values_end(s, f); i++) {
            io_value *value = &s->values[i];
            const io_field *field = &s->fields[value->field];
            if (field->measure && !is_missing(value)) {
                value->kind = IO_REAL;
                value->as.real = m.of[field->is_planar ? IN_PLANE : ON_GROUND][field->measure];
            }
        }
        if ((task->ruler.distorts_lengths || f % FEATURES_BETWEEN_POLLS == 0) &&
            !IO_GOES_ON(task->job, &task->job->error)) {
            return false;
        }
    }
    return true;
}
