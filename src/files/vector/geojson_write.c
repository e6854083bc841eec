/* Writing GeoJSON (RFC 7946), with the `crs` member of the earlier specification, which GDAL still
 * reads. */
#include "base/os_stdio.h"
#include "files/gdal.h"
#include "files/vector/geojson.h"
#include "files/vector/pen.h"

#include <stdlib.h>

const char *const io_geometry_names[] = {
    "",           "Point",           "LineString",   "Polygon",
    "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"};

static void print_position(io_pen *pen, int64_t point) {
    const io_shapes *s = pen->shapes;
    vc_put_char('[', pen->file);
    io_print_pair(pen->file, s->points[point][0], ',', s->points[point][1]);
    if (s->extras) {
        vc_put_text(s->words + s->extras[point], pen->file);
    } else if (s->heights && isfinite(s->heights[point][0])) {
        vc_put_char(',', pen->file);
        io_print_number(pen->file, s->heights[point][0]);
    }
    vc_put_char(']', pen->file);
}

static void print_positions(io_pen *pen, int64_t contour) {
    const io_positions positions = io_positions_of(pen->shapes, contour, IO_COUNTERCLOCKWISE);
    vc_put_char('[', pen->file);
    for (int64_t i = 0; i < positions.total && io_advance(pen); i++) {
        if (i > 0) {
            vc_put_char(',', pen->file);
        }
        print_position(pen, io_position(&positions, i));
    }
    vc_put_char(']', pen->file);
}

// NOLINTBEGIN(misc-no-recursion): from a collection to several parts, and from those to one
static void print_geometry(io_pen *pen, const io_geometry *g);

/* Its coordinates, or the geometries of a collection. */
static void print_content(io_pen *pen, const io_geometry *g) {
    const io_shapes *s = pen->shapes;
    if (g->type == IO_POINT && g->count && io_point_count(s, g->first)) {
        print_position(pen, s->offsets[g->first]);
        io_advance(pen);
        return;
    }
    if (g->type <= IO_LINE) {
        print_positions(pen, g->first);
        return;
    }
    vc_put_char('[', pen->file);
    for (int64_t i = 0, at = g->first; i < g->count; i++) {
        if (i > 0) {
            vc_put_char(',', pen->file);
        }
        if (g->type == IO_POLYGON) {
            print_positions(pen, at);
            at = s->contours[at].next;
        } else {
            const io_geometry member = io_member_at(s, g, at);
            (g->type == IO_COLLECTION ? print_geometry : print_content)(pen, &member);
            at = member.end;
        }
    }
    vc_put_char(']', pen->file);
}

static void print_geometry(io_pen *pen, const io_geometry *g) {
    if (g->type == IO_NO_GEOMETRY) {
        vc_put_text("null", pen->file);
        return;
    }
    vc_put_text("{\"type\":\"", pen->file);
    vc_put_text(io_geometry_names[g->type], pen->file);
    vc_put_text(g->type == IO_COLLECTION ? "\",\"geometries\":" : "\",\"coordinates\":", pen->file);
    print_content(pen, g);
    vc_put_char('}', pen->file);
}
// NOLINTEND(misc-no-recursion)

static void print_value(io_pen *pen, const io_value *value) {
    const char *words = pen->shapes->words;
    if (value->kind == IO_TEXT) {
        io_print_json(pen->file, words + value->as.word);
    } else if (value->kind == IO_JSON) {
        vc_put_text(words + value->as.word, pen->file);
    } else if (value->kind == IO_NULL || (value->kind == IO_REAL && !isfinite(value->as.real))) {
        vc_put_text("null", pen->file);
        pen->nulls += value->kind == IO_REAL && isinf(value->as.real);
    } else {
        io_print_value(pen->file, value);
    }
}

static void rewrite(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const char *rest = s->text;
    for (int64_t i = 0; i < s->edit_count && !pen->has_stopped; i++) {
        const io_edit *edit = &s->edits[i];
        const io_value *value = edit->kind == IO_NEW_MEASURE ? &s->values[edit->first] : NULL;
        if (edit->kind == IO_KEEP || (value && !s->fields[value->field].measure)) {
            continue;
        }
        vc_put_bytes(rest, (size_t)(edit->start - rest), pen->file);
        rest = edit->end;
        if (value) {
            print_value(pen, value);
        } else if (edit->kind == IO_NEW_COORDINATES) {
            const io_geometry geometry = io_geometry_at(s, edit->type, edit->first);
            print_content(pen, &geometry);
        }
    }
    fputs(rest, pen->file);
}

static void print_feature(io_pen *pen, int64_t number) {
    const io_shapes *s = pen->shapes;
    const io_feature *feature = &s->features[number];
    vc_put_text(pen->features + number ? ",\n" : "\n", pen->file);
    vc_put_text("{\"type\":\"Feature\",\"properties\":{", pen->file);
    for (int64_t i = feature->first_value; i < io_values_end(s, number); i++) {
        if (i > feature->first_value) {
            vc_put_char(',', pen->file);
        }
        io_print_json(pen->file, io_field_name(s, s->values[i].field));
        vc_put_char(':', pen->file);
        print_value(pen, &s->values[i]);
    }
    vc_put_text("},\"geometry\":", pen->file);
    const io_geometry geometry = io_geometry_at(s, feature->type, feature->first);
    print_geometry(pen, &geometry);
    vc_put_char('}', pen->file);
}

static void print_system(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    char *named = s->place.dataset ? io_gdal()->name_system(&s->place) : NULL;
    if (named || s->system) {
        fputs("\"crs\":{\"type\":\"name\",\"properties\":{\"name\":", pen->file);
        io_print_json(pen->file, named ? named : s->system);
        fputs("}},\n", pen->file);
    } else if (!s->place.is_geographic) {
        fprintf(pen->file, "\"" IO_Y_AXIS "\":\"%s\",\n", s->is_y_up ? "up" : "down");
        if (s->is_y_up && s->origin != IO_FROM_CSV) {
            io_set_note(io_next_note(pen->notes), true,
                        "the input names no reference system, so a GIS will take the coordinates "
                        "for longitude and latitude");
        }
    }
    free(named);
}

static bool begin(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    char typed[IO_LIST_SIZE] = "";
    if (s->origin == IO_FROM_GEOJSON) {
        return true;
    }
    if (s->has_m) {
        io_note_lost(pen, "the M of the points", "");
    }
    for (int64_t i = 0; i < s->field_count; i++) {
        if (s->fields[i].is_binary) {
            io_list_name(typed, io_field_name(s, i));
        }
    }
    if (*typed) {
        io_note_lost(pen, "bytes, so these fields are hexadecimal text: ", typed);
    }
    fputs("{\"type\":\"FeatureCollection\",\n", pen->file);
    print_system(pen);
    fputs("\"features\":[", pen->file);
    return true;
}

static bool write_batch(io_pen *pen) {
    if (pen->shapes->origin == IO_FROM_GEOJSON) {
        rewrite(pen);
        return true;
    }
    for (int64_t i = 0; i < pen->shapes->feature_count && !pen->has_stopped; i++) {
        print_feature(pen, i);
    }
    return true;
}

static bool end(io_pen *pen) {
    if (pen->nulls) {
        io_note_lost(pen, "infinite values, so they are null", "");
    }
    fputs(pen->shapes->origin == IO_FROM_GEOJSON ? "" : "\n]}\n", pen->file);
    return true;
}

const io_shape_format io_geojson_format = {"geojson json",           .has_geometries = true,
                                           .start = io_stream_start, .begin = begin,
                                           .write = write_batch,     .end = end};
