/* Building and changing shapes in memory. */
#include "files/vector/shapes.h"

#include "files/gdal.h"

#include <stdlib.h>

bool io_clear_shapes(io_shapes *s, io_error *error) {
    int64_t place = 0;
    s->count = s->length = s->words_length = 0;
    s->feature_count = s->field_count = s->value_count = 0;
    if (!io_grow(&s->offsets, &s->offset_room, 1, sizeof *s->offsets, error) ||
        !io_grow(&s->contours, &s->contour_room, 1, sizeof *s->contours, error) ||
        !io_grow(&s->features, &s->feature_room, 1, sizeof *s->features, error) ||
        !io_grow(&s->values, &s->value_room, 1, sizeof *s->values, error)) {
        return false;
    }
    s->offsets[0] = 0;
    return io_add_word(s, "", &place, error);
}

void io_free_shapes(io_shapes *s) {
    if (s->source.dataset) {
        io_gdal()->close_features(s);
    }
    void *const arrays[] = {s->contours, s->offsets,  s->points, s->heights,     s->closings,
                            s->measures, s->features, s->fields, s->values,      s->words,
                            s->extras,   s->text,     s->edits,  s->named_system};
    for (int i = 0; i < VC_COUNT(arrays); i++) {
        free(arrays[i]);
    }
}

bool io_add_feature(io_shapes *s, io_feature feature, io_error *error) {
    if (!io_grow(&s->features, &s->feature_room, s->feature_count + 1, sizeof feature, error)) {
        return false;
    }
    feature.first = -1;
    feature.first_value = s->value_count;
    s->features[s->feature_count++] = feature;
    return true;
}

bool io_add_contour(io_shapes *s, io_contour contour, io_error *error) {
    if (!io_grow(&s->contours, &s->contour_room, s->count + 1, sizeof *s->contours, error) ||
        !io_grow(&s->offsets, &s->offset_room, s->count + 2, sizeof *s->offsets, error)) {
        return false;
    }
    contour.feature = s->feature_count - 1;
    contour.next = -1;
    if (s->feature_count) {
        int64_t *first = &s->features[contour.feature].first;
        *(*first < 0 ? first : &s->contours[s->count - 1].next) = s->count;
    }
    s->contours[s->count++] = contour;
    s->offsets[s->count] = s->length;
    return true;
}

bool io_add_point(io_shapes *s, double x, double y, io_error *error) {
    if (!io_grow(&s->points, &s->point_room, s->length + 1, sizeof *s->points, error)) {
        return false;
    }
    double *point = s->points[s->length];
    point[0] = x;
    point[1] = y;
    for (int axis = 0; axis < 2; axis++) {
        double *ends = s->frame + axis;
        ends[0] = s->length && ends[0] < point[axis] ? ends[0] : point[axis];
        ends[2] = s->length && ends[2] > point[axis] ? ends[2] : point[axis];
    }
    s->offsets[s->count] = ++s->length;
    return true;
}

bool io_add_heights(io_shapes *s, double z, double m, io_error *error) {
    const int64_t first = s->heights ? s->length - 1 : 0;
    if (!s->heights && isnan(z) && isnan(m)) {
        return true;
    }
    if (!io_grow(&s->heights, &s->height_room, s->length, sizeof *s->heights, error)) {
        return false;
    }
    for (int64_t i = first; i < s->length; i++) {
        s->heights[i][0] = i == s->length - 1 ? z : NAN;
        s->heights[i][1] = i == s->length - 1 ? m : NAN;
    }
    s->has_z |= !isnan(z);
    s->has_m |= !isnan(m);
    return true;
}

bool io_add_word(io_shapes *s, const char *word, int64_t *place, io_error *error) {
    const int64_t start = s->words_length - (*place != 0);
    const size_t size = strlen(word) + 1;
    if (!io_grow(&s->words, &s->word_room, start + (int64_t)size, 1, error)) {
        return false;
    }
    memcpy(s->words + start, word, size);
    s->words_length = start + (int64_t)size;
    *place = *place ? *place : start;
    return true;
}

void io_drop_closing_point(io_shapes *s) {
    const int64_t first = s->offsets[s->count - 1];
    const int64_t last = s->length - 1;
    if (last > first && s->points[first][0] == s->points[last][0] &&
        s->points[first][1] == s->points[last][1]) {
        s->offsets[s->count] = --s->length;
    }
}

static void move_point(io_shapes *s, int64_t from, int64_t to) {
    memmove(s->points[to], s->points[from], sizeof *s->points);
    if (s->heights) {
        memmove(s->heights[to], s->heights[from], sizeof *s->heights);
    }
    if (s->extras) {
        s->extras[to] = s->extras[from];
    }
}

void io_keep_points(io_shapes *s, const uint8_t *kept) {
    s->length = 0;
    for (int64_t contour = 0, i = 0; contour < s->count; contour++) {
        const bool loses_first = i < s->offsets[contour + 1] && !kept[i];
        for (; i < s->offsets[contour + 1]; i++) {
            if (kept[i]) {
                move_point(s, i, s->length++);
            }
        }
        s->offsets[contour + 1] = s->length;
        if (loses_first && s->closings && s->heights && io_point_count(s, contour)) {
            memcpy(s->closings[contour], s->heights[s->offsets[contour]], sizeof *s->closings);
        }
    }
}

void io_name_contour(const io_shapes *shapes, int64_t contour, char *name, size_t size) {
    const io_contour *c = &shapes->contours[contour];
    if (c->label) {
        snprintf(name, size, "contour '%.60s'", shapes->words + c->label);
    } else if (shapes->origin == IO_FROM_GEOJSON || shapes->origin == IO_FROM_GDAL) {
        snprintf(name, size, "feature %lld", (long long)c->feature + 1);
    } else {
        snprintf(name, size, "contour %lld", (long long)contour);
    }
}

io_note *io_next_note(io_note notes[IO_SHAPE_NOTES]) {
    int i = 0;
    while (i < IO_SHAPE_NOTES - 1 && *notes[i].text) {
        i++;
    }
    return &notes[i];
}
