/* Reading GeoJSON. Members may come in any order, so an object is entered by the names "features",
 * "geometry" and "geometries", which the standard reserves, and checked against its type at its
 * end. A point is a contour of its own, for formats other than this one. */
#include "base/portable.h"
#include "files/text/json.h"
#include "files/vector/geojson.h"

#define MOST_NESTING 32

enum { FEATURES, GEOMETRY, GEOMETRIES, COORDINATES, CONTENTS };

static const char *const content_names[CONTENTS] = {"features", "geometry", "geometries",
                                                    "coordinates"};

typedef struct object_type {
    const char *name;
    int content;
    int depth; /* of the arrays around a position */
    io_edit_kind kind;
} object_type;

static const object_type types[] = {
    {"FeatureCollection", FEATURES, 0, IO_KEEP},    {"Feature", GEOMETRY, 0, IO_KEEP},
    {"GeometryCollection", GEOMETRIES, 0, IO_KEEP}, {"Point", COORDINATES, 0, IO_KEEP},
    {"MultiPoint", COORDINATES, 1, IO_KEEP},        {"LineString", COORDINATES, 1, IO_LINE},
    {"MultiLineString", COORDINATES, 2, IO_LINES},  {"Polygon", COORDINATES, 2, IO_POLYGON},
    {"MultiPolygon", COORDINATES, 3, IO_POLYGONS}};

typedef struct geojson_parser {
    io_json json;
    io_shapes *shapes;
    int64_t feature; /* from 1; 0 outside of "features" */
} geojson_parser;

typedef struct object {
    const char *start;
    const object_type *type;
    bool has[CONTENTS];
    json_object *coordinates;
    int64_t coordinates_edit, box_edit; /* or −1 */
} object;

static bool refuse(geojson_parser *r, const object *o, const char *cause, const char *detail) {
    char feature[40] = "";
    snprintf(feature, r->feature ? sizeof feature : 0, "feature %lld: ", (long long)r->feature);
    return io_json_fail(&r->json, o->start, "%s%s%.60s", feature, cause, detail);
}

static bool is_misshapen(geojson_parser *r, const object *o) {
    static const char *const forms[] = {"[x, y]", "[[x, y], ...]", "[[[x, y], ...], ...]",
                                        "[[[[x, y], ...], ...], ...]"};
    char cause[80];
    snprintf(cause, sizeof cause, "the coordinates of a %s must be ", o->type->name);
    return refuse(r, o, cause, forms[o->type->depth]);
}

static bool take_number(geojson_parser *r, const object *o, json_object *number, double *value) {
    const bool is_integer = json_object_is_type(number, json_type_int);
    if (json_object_is_type(number, json_type_array)) {
        return is_misshapen(r, o);
    }
    *value = is_integer || json_object_is_type(number, json_type_double)
                 ? json_object_get_double(number)
                 : NAN;
    if (is_integer && fabs(*value) >= 0x1p63) { /* json-c clips those */
        return refuse(r, o, "a coordinate has too many digits: write it with an exponent", "");
    }
    return isfinite(*value) || refuse(r, o, "a coordinate must be a finite number, not ",
                                      json_object_to_json_string(number));
}

static bool take_position(geojson_parser *r, const object *o, json_object *position) {
    io_shapes *s = r->shapes;
    io_error *error = r->json.error;
    double xy[2] = {0};
    int64_t extra = 0;
    if (!json_object_is_type(position, json_type_array) || json_object_array_length(position) < 2) {
        return is_misshapen(r, o);
    }
    for (size_t i = 0; i < json_object_array_length(position); i++) {
        json_object *number = json_object_array_get_idx(position, i);
        const bool ok = i < 2
                            ? take_number(r, o, number, &xy[i])
                            : io_add_word(s, ",", &extra, error) &&
                                  io_add_word(s, json_object_to_json_string(number), &extra, error);
        if (!ok) {
            return false;
        }
    }
    if (!io_grow(&s->extras, &s->extra_room, s->length + 1, sizeof *s->extras, error)) {
        return false;
    }
    s->extras[s->length] = extra;
    return io_add_point(s, xy[0], xy[1], error);
}

/* A ring's last position repeats its first, and is not a point of the contour. */
static void drop_closing_point(io_shapes *s) {
    const int64_t first = s->offsets[s->count - 1];
    const int64_t last = s->length - 1;
    if (last > first && s->points[first][0] == s->points[last][0] &&
        s->points[first][1] == s->points[last][1]) {
        s->offsets[s->count] = --s->length;
    }
}

/* `array` is item `index` of the one around it. */
// NOLINTNEXTLINE(misc-no-recursion): to a depth of 3
static bool take_array(geojson_parser *r, const object *o, json_object *array, int depth,
                       size_t index) {
    io_shapes *s = r->shapes;
    const bool is_ring =
        depth == 1 && (o->type->kind == IO_POLYGON || o->type->kind == IO_POLYGONS);
    const io_contour contour = {
        .label = r->feature, .is_open = !is_ring, .is_hole = is_ring && index > 0};
    if (contour.is_hole) {
        s->contours[s->count - 1].next_hole = s->count;
    }
    if (depth == (o->type->kind != IO_KEEP) && !io_add_contour(s, contour, r->json.error)) {
        return false;
    }
    if (depth == 0) {
        return take_position(r, o, array);
    }
    bool ok = json_object_is_type(array, json_type_array) || is_misshapen(r, o);
    for (size_t i = 0; ok && i < json_object_array_length(array); i++) {
        ok = take_array(r, o, json_object_array_get_idx(array, i), depth - 1, i);
    }
    if (ok && is_ring) {
        drop_closing_point(s);
    }
    return ok;
}

static bool take_coordinates(geojson_parser *r, const object *o) {
    io_shapes *s = r->shapes;
    const int64_t first = s->count;
    if (!o->coordinates || (json_object_is_type(o->coordinates, json_type_array) &&
                            json_object_array_length(o->coordinates) == 0)) {
        return true;
    }
    const bool ok = take_array(r, o, o->coordinates, o->type->depth, 0);
    io_edit *edit = &s->edits[o->coordinates_edit];
    *edit = (io_edit){o->type->kind, edit->start, edit->end, first, s->count - first};
    return ok;
}

/* Adds an edit that does nothing yet, from `start` to the end of the value before the cursor. */
static bool add_edit(geojson_parser *r, const char *start, int64_t *index) {
    io_shapes *s = r->shapes;
    if (!io_grow(&s->edits, &s->edit_room, s->edit_count + 1, sizeof *s->edits, r->json.error)) {
        return false;
    }
    *index = s->edit_count++;
    s->edits[*index] = (io_edit){.start = start, .end = io_json_behind(&r->json)};
    return true;
}

/* Marks a "bbox" member for removal, together with one comma: the one before it, or for the first
 * member the one after. */
static bool mark_box(geojson_parser *r, object *o, const char *name, const char *previous_end) {
    if (!io_json_value(&r->json, NULL) ||
        !add_edit(r, previous_end ? previous_end : name, &o->box_edit)) {
        return false;
    }
    if (!previous_end && *r->json.at == ',') {
        r->shapes->edits[o->box_edit].end = r->json.at + 1;
    }
    return true;
}

static bool read_word(geojson_parser *r, object *o, const char *name) {
    json_object *value = NULL;
    if (!io_json_value(&r->json, &value)) {
        return false;
    }
    const char *word = value ? json_object_get_string(value) : "null";
    bool ok = true;
    if (strcmp(name, IO_Y_AXIS) == 0) {
        r->shapes->is_y_up = strcmp(word, "down") != 0;
    } else {
        for (int i = 0; i < VC_COUNT(types); i++) {
            o->type = strcmp(word, types[i].name) == 0 ? &types[i] : o->type;
        }
        ok = o->type || refuse(r, o, "GeoJSON has no type ", word);
    }
    json_object_put(value);
    return ok;
}

// NOLINTBEGIN(misc-no-recursion): to MOST_NESTING
static bool read_object(geojson_parser *r, int depth);

static bool read_content(geojson_parser *r, object *o, int content, int depth) {
    io_json *json = &r->json;
    const char *start = json->at;
    if (o->has[content]) {
        return refuse(r, o, "an object has two members named ", content_names[content]);
    }
    o->has[content] = true;
    if (content == COORDINATES) {
        return io_json_value(json, &o->coordinates) && add_edit(r, start, &o->coordinates_edit);
    }
    if (content == GEOMETRY) {
        return *start == 'n' ? io_json_value(json, NULL) : read_object(r, depth + 1);
    }
    for (int64_t i = 0; io_json_next(json, "[]", i); i++) {
        r->feature = content == FEATURES ? i + 1 : r->feature;
        if (!read_object(r, depth + 1)) {
            return false;
        }
    }
    r->feature = content == FEATURES ? 0 : r->feature;
    return !json->has_failed;
}

static bool read_members(geojson_parser *r, object *o, int depth) {
    io_json *json = &r->json;
    const char *previous_end = NULL;
    for (int64_t i = 0; io_json_next(json, "{}", i); i++) {
        const char *start = json->at;
        char name[16] = "";
        int content = 0;
        if (!io_json_name(json, name, sizeof name)) {
            return false;
        }
        while (content < CONTENTS && strcmp(name, content_names[content]) != 0) {
            content++;
        }
        const bool is_word = strcmp(name, "type") == 0 || (!depth && strcmp(name, IO_Y_AXIS) == 0);
        if (!(content < CONTENTS          ? read_content(r, o, content, depth)
              : is_word                   ? read_word(r, o, name)
              : strcmp(name, "bbox") == 0 ? mark_box(r, o, start, previous_end)
                                          : io_json_value(json, NULL))) {
            return false;
        }
        previous_end = io_json_behind(json);
    }
    return !json->has_failed;
}

static bool read_object(geojson_parser *r, int depth) {
    io_shapes *s = r->shapes;
    object o = {.start = r->json.at, .coordinates_edit = -1, .box_edit = -1};
    const int64_t first_edit = s->edit_count;
    bool ok = (*o.start == '{' || refuse(r, &o, "expected a GeoJSON object, in braces", "")) &&
              (depth < MOST_NESTING || refuse(r, &o, "collections are nested too deeply", "")) &&
              read_members(r, &o, depth);
    if (ok && !o.type) {
        ok = refuse(r, &o, "this is not GeoJSON: an object lacks its ", "type");
    } else if (ok && !o.has[o.type->content] && o.type->content != GEOMETRY) {
        ok = refuse(r, &o, "an object lacks its ", content_names[o.type->content]);
    } else if (ok && o.type->content == COORDINATES) {
        ok = take_coordinates(r, &o);
    }
    json_object_put(o.coordinates);

    /* The "bbox" of anything that may lose points would go stale, so it is removed. */
    for (int64_t i = first_edit; ok && o.box_edit >= 0 && i < s->edit_count; i++) {
        if (s->edits[i].kind != IO_KEEP) {
            s->edits[o.box_edit].kind = IO_REMOVE;
        }
    }
    return ok;
}
// NOLINTEND(misc-no-recursion)

bool io_read_geojson(const io_input *input, io_shapes *shapes, io_error *error) {
    geojson_parser r = {.shapes = shapes};
    shapes->is_y_up = true;
    r.json.has_failed =
        !io_json_begin(&r.json, input->path, shapes->text, error) || !read_object(&r, 0);
    return io_json_end(&r.json);
}
