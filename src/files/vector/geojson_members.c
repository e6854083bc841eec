#include "files/vector/geojson_members.h"

#include <errno.h>
#include <stdlib.h>

#define NAME_SIZE 1024
#define IDS "\x7f" /* the name of that field until then */

bool io_add_edit(io_json *json, io_shapes *s, const char *start, int64_t *index) {
    if (!io_grow(&s->edits, &s->edit_room, s->edit_count + 1, sizeof *s->edits, json->error)) {
        return false;
    }
    *index = s->edit_count++;
    s->edits[*index] = (io_edit){.start = start, .end = io_json_behind(json)};
    return true;
}

/* json-c clips an integer that is too long. */
static io_value_kind kind_of(const json_object *parsed, const char *text) {
    errno = 0;
    switch (json_object_get_type(parsed)) {
    case json_type_null:
        return IO_NULL;
    case json_type_boolean:
        return IO_BOOLEAN;
    case json_type_int:
        return strtoll(text, NULL, 10) && errno ? IO_JSON : IO_INTEGER;
    case json_type_double:
        return IO_REAL;
    case json_type_string:
        return IO_TEXT;
    default:
        return IO_JSON;
    }
}

static bool read_value(io_json *json, io_shapes *s, const char *name) {
    const char *start = json->at;
    json_object *parsed = NULL;
    if (!io_json_value(json, &parsed)) {
        return false;
    }
    io_value value = {io_need_field(s, name, json->error), .kind = kind_of(parsed, start)};
    if (value.kind == IO_REAL) {
        value.as.real = json_object_get_double(parsed);
    } else if (value.kind < IO_REAL) {
        value.as.integer = json_object_get_int64(parsed);
    }
    /* The text is the shapes' own, so it can end after the value for a moment. */
    char *end = s->text + (io_json_behind(json) - s->text);
    const char following = *end;
    *end = '\0';
    bool ok = io_add_value(s, value, value.kind == IO_TEXT ? json_object_get_string(parsed) : start,
                           json->error);
    *end = following;
    json_object_put(parsed);
    int64_t edit = 0;
    if (ok && vc_is_among(name, IO_MEASURE_NAMES) && (ok = io_add_edit(json, s, start, &edit))) {
        s->edits[edit].kind = IO_NEW_MEASURE;
        s->edits[edit].first = s->value_count - 1;
    }
    return ok;
}

bool io_read_properties(io_json *json, io_shapes *s) {
    if (*json->at != '{') {
        return io_json_value(json, NULL);
    }
    for (int64_t i = 0; io_json_next(json, "{}", i); i++) {
        char name[NAME_SIZE];
        if (!io_json_name(json, name, sizeof name) || !read_value(json, s, name)) {
            return false;
        }
    }
    return !json->has_failed;
}

bool io_read_feature_id(io_json *json, io_shapes *s) { return read_value(json, s, IDS); }

bool io_name_feature_ids(io_shapes *s, io_error *error) {
    const int32_t field = io_find_field(s, IDS);
    const char *name = io_find_field(s, "id") < 0 ? "id" : "feature_id";
    if (field >= 0) {
        s->fields[field].name = 0;
    }
    return field < 0 || io_add_word(s, name, &s->fields[field].name, error);
}

/* A system that is only linked to is not fetched, and so stays unknown. */
bool io_read_crs(io_json *json, io_shapes *s) {
    json_object *crs = NULL;
    if (!io_json_value(json, &crs)) {
        return false;
    }
    const json_object *properties = json_object_object_get(crs, "properties");
    const char *name = json_object_get_string(json_object_object_get(properties, "name"));
    const char *code = json_object_get_string(json_object_object_get(properties, "code"));
    const size_t size = strlen(name ? name : code ? code : "") + sizeof "EPSG:";
    free(s->named_system);
    s->system = s->named_system = name || code ? io_allocate(size, json->error) : NULL;
    if (s->named_system) {
        snprintf(s->named_system, size, "%s%s", name ? "" : "EPSG:", name ? name : code);
    }
    s->is_lon_lat &= !crs;
    json_object_put(crs);
    return s->named_system || !(name || code);
}
