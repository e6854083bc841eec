/* Reading GeoJSON. Members may come in any order, so an object is entered by the names "features",
 * "geometry" and "geometries", which the standard reserves, and checked against its type at its
 * end. A geometry outside of any feature counts as one. */
#include "files/vector/geojson_members.h"

#define MOST_NESTING 32

enum { FEATURES, GEOMETRY, GEOMETRIES, COORDINATES, CONTENTS };

static const char *const content_names[CONTENTS] = {"features", "geometry", "geometries",
                                                    "coordinates"};

typedef struct object_type {
    const char *name;
    int content;
    int depth; /* of the arrays around a position */
    io_geometry_type geometry;
} object_type;

static const object_type types[] = {
    {"FeatureCollection", FEATURES, 0, IO_NO_GEOMETRY},   {"Feature", GEOMETRY, 0, IO_NO_GEOMETRY},
    {"GeometryCollection", GEOMETRIES, 0, IO_COLLECTION}, {"Point", COORDINATES, 0, IO_POINT},
    {"MultiPoint", COORDINATES, 1, IO_MULTI_POINT},       {"LineString", COORDINATES, 1, IO_LINE},
    {"MultiLineString", COORDINATES, 2, IO_MULTI_LINE},   {"Polygon", COORDINATES, 2, IO_POLYGON},
    {"MultiPolygon", COORDINATES, 3, IO_MULTI_POLYGON}};

typedef struct geojson_parser {
    io_json json;
    io_shapes *shapes;
    io_job *job;
    int64_t feature;   /* from 1; 0 outside of "features" */
    int feature_depth; /* of the object of the feature at hand, or −1 */
} geojson_parser;

typedef struct object {
    const char *start;
    const object_type *type;
    bool has[CONTENTS];
    json_object *coordinates;
    int64_t coordinates_edit, box_edit; /* or −1 */
    int64_t first_contour;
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
    json_object *third = json_object_array_get_idx(position, 2);
    const bool has_z =
        json_object_is_type(third, json_type_int) || json_object_is_type(third, json_type_double);
    s->features[s->feature_count - 1].has_z |= has_z;
    s->features[s->feature_count - 1].has_m |= json_object_array_length(position) > 3;
    json_object *fourth = json_object_array_get_idx(position, 3);
    s->extras[s->length] = extra;
    return io_add_point(s, xy[0], xy[1], error) &&
           io_add_heights(s, has_z ? json_object_get_double(third) : NAN,
                          fourth ? json_object_get_double(fourth) : NAN, error);
}

/* `array` is item `index` of the one around it. */
// NOLINTNEXTLINE(misc-no-recursion): to a depth of 3
static bool take_array(geojson_parser *r, const object *o, json_object *array, int depth,
                       size_t index) {
    io_shapes *s = r->shapes;
    const bool is_multi = o->type->geometry > IO_POLYGON;
    const uint8_t type = (uint8_t)(o->type->geometry - is_multi * IO_TO_MULTI);
    const bool is_ring = depth == 1 && type == IO_POLYGON;
    const bool is_array = json_object_is_type(array, json_type_array);
    const bool is_empty_polygon =
        type == IO_POLYGON && depth == 2 && is_array && !json_object_array_length(array);
    const io_contour contour = {.type = type,
                                .multi = !is_multi                      ? IO_STANDS_ALONE
                                         : s->count == o->first_contour ? IO_BEGINS_MULTI
                                                                        : IO_CONTINUES_MULTI,
                                .is_hole = is_ring && index > 0};
    if ((depth == (type != IO_POINT) || is_empty_polygon) &&
        !io_add_contour(s, contour, r->json.error)) {
        return false;
    }
    if (depth == 0) {
        return take_position(r, o, array);
    }
    bool ok = is_array || is_misshapen(r, o);
    for (size_t i = 0; ok && i < json_object_array_length(array); i++) {
        ok = take_array(r, o, json_object_array_get_idx(array, i), depth - 1, i);
    }
    if (ok && is_ring) {
        io_drop_closing_point(s);
    }
    return ok;
}

static bool take_coordinates(geojson_parser *r, object *o) {
    io_shapes *s = r->shapes;
    const io_geometry_type type = o->type->geometry;
    o->first_contour = s->count;
    if (!o->coordinates || (json_object_is_type(o->coordinates, json_type_array) &&
                            json_object_array_length(o->coordinates) == 0)) {
        return true;
    }
    io_edit *edit = &s->edits[o->coordinates_edit];
    const bool stays = type == IO_POINT || type == IO_MULTI_POINT;
    *edit = (io_edit){stays ? IO_KEEP : IO_NEW_COORDINATES, type, edit->start, edit->end, s->count};
    return take_array(r, o, o->coordinates, o->type->depth, 0);
}

/* Marks a "bbox" member for removal, together with one comma: the one before it, or for the first
 * member the one after. */
static bool mark_box(geojson_parser *r, object *o, const char *name, const char *previous_end) {
    if (!io_json_value(&r->json, NULL) ||
        !io_add_edit(&r->json, r->shapes, previous_end ? previous_end : name, &o->box_edit)) {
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
        r->shapes->is_lon_lat = false;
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

/* The outermost object was taken for a feature until now. */
static bool read_features(geojson_parser *r) {
    io_shapes *s = r->shapes;
    if (s->count) {
        return io_json_fail(&r->json, r->json.at, "an object has both a geometry and features");
    }
    s->feature_count = s->field_count = s->value_count = 0;
    for (int64_t i = 0; i < s->edit_count; i++) {
        s->edits[i].kind = IO_KEEP;
    }
    r->feature_depth = 1;
    for (int64_t i = 0; io_json_next(&r->json, "[]", i); i++) {
        r->feature = i + 1;
        if (!IO_GOES_ON(r->job, r->json.error) ||
            !io_add_feature(s, (io_feature){.number = i}, r->json.error) || !read_object(r, 1)) {
            return false;
        }
    }
    r->feature = 0;
    r->feature_depth = -1;
    return !r->json.has_failed;
}

static bool read_content(geojson_parser *r, object *o, int content, int depth) {
    io_json *json = &r->json;
    const char *start = json->at;
    if (o->has[content]) {
        return refuse(r, o, "an object has two members named ", content_names[content]);
    }
    if (content != FEATURES && r->feature_depth < 0) {
        return refuse(r, o, "an object has both features and ", content_names[content]);
    }
    o->has[content] = true;
    if (content == COORDINATES) {
        return io_json_value(json, &o->coordinates) &&
               io_add_edit(json, r->shapes, start, &o->coordinates_edit);
    }
    if (content == GEOMETRY) {
        return *start == 'n' ? io_json_value(json, NULL) : read_object(r, depth + 1);
    }
    if (content == FEATURES) {
        return depth == 0 ? read_features(r)
                          : refuse(r, o, "only the outermost object may have ", "features");
    }
    for (int64_t i = 0; io_json_next(json, "[]", i); i++) {
        if (!read_object(r, depth + 1)) {
            return false;
        }
    }
    return !json->has_failed;
}

static bool read_other(geojson_parser *r, const char *name, int depth) {
    const bool is_feature = depth == r->feature_depth;
    return is_feature && strcmp(name, "properties") == 0 ? io_read_properties(&r->json, r->shapes)
           : is_feature && strcmp(name, "id") == 0       ? io_read_feature_id(&r->json, r->shapes)
           : depth == 0 && strcmp(name, "crs") == 0      ? io_read_crs(&r->json, r->shapes)
                                                         : io_json_value(&r->json, NULL);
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
                                          : read_other(r, name, depth))) {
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
    } else if (ok && o.type->geometry && r->feature_depth < 0) {
        ok = refuse(r, &o, "an object has both features and ", content_names[o.type->content]);
    } else if (ok && o.type->geometry) {
        s->features[s->feature_count - 1].type = o.type->geometry;
        ok = o.type->content != COORDINATES || take_coordinates(r, &o);
    }
    json_object_put(o.coordinates);

    /* The "bbox" of anything that may lose points would go stale, so it is removed. */
    for (int64_t i = first_edit; ok && o.box_edit >= 0 && i < s->edit_count; i++) {
        if (s->edits[i].kind == IO_NEW_COORDINATES) {
            s->edits[o.box_edit].kind = IO_REMOVE;
        }
    }
    return ok;
}
// NOLINTEND(misc-no-recursion)

bool io_read_geojson(const io_input *input, io_shapes *shapes, io_error *error) {
    geojson_parser r = {.shapes = shapes, .job = input->options->job};
    shapes->is_y_up = shapes->is_lon_lat = shapes->are_polygons = true;
    r.json.has_failed = !io_json_begin(&r.json, input->path, shapes->text, error) ||
                        !io_add_feature(shapes, (io_feature){0}, error) || !read_object(&r, 0);
    return io_json_end(&r.json) && io_name_feature_ids(shapes, error);
}
