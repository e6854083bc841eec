/* Writing GeoJSON (RFC 7946), with the `crs` member of the earlier specification, which GDAL still
 * reads. */
#include "base/os_stdio.h"
#include "base/portable.h"
#include "files/gdal.h"
#include "files/vector/geojson.h"

#include <stdlib.h>

enum { AREA, PERIMETER };

static void print_position(io_pen *pen, int64_t point) {
    const io_shapes *s = pen->shapes;
    vc_put_char('[', pen->file);
    io_print_pair(pen->file, s->points[point][0], ',', s->points[point][1]);
    if (s->extras) {
        vc_put_text(s->words + s->extras[point], pen->file);
    }
    vc_put_char(']', pen->file);
}

/* A ring needs 4 positions and a line 2, so the first point is repeated as often as that takes. */
static void print_positions(io_pen *pen, int64_t contour, bool is_ring, bool is_reversed) {
    const int64_t count = io_point_count(pen->shapes, contour);
    const int64_t total = count == 0 ? 0 : is_ring ? vc_max(count + 1, 4) : vc_max(count, 2);
    vc_put_char('[', pen->file);
    for (int64_t i = 0; i < total && io_advance(pen); i++) {
        if (i > 0) {
            vc_put_char(',', pen->file);
        }
        const int64_t at = i == 0 || i >= count ? 0 : is_reversed ? count - i : i;
        print_position(pen, pen->shapes->offsets[contour] + at);
    }
    vc_put_char(']', pen->file);
}

/* With y up, the library's area is positive for a clockwise ring, which a hole must be. */
static void print_polygon(io_pen *pen, int64_t contour) {
    const io_shapes *s = pen->shapes;
    do {
        const bool is_hole = s->contours[contour].is_hole;
        const double area = s->measures[contour][AREA];
        vc_put_char(is_hole ? ',' : '[', pen->file);
        print_positions(pen, contour, true, is_hole ? area < 0 : area > 0);
        contour = s->contours[contour].next_hole;
    } while (contour);
    vc_put_char(']', pen->file);
}

static void print_edit(io_pen *pen, const io_edit *edit) {
    const bool is_multiple = edit->kind == IO_LINES || edit->kind == IO_POLYGONS;
    vc_put_text(is_multiple ? "[" : "", pen->file);
    for (int64_t i = edit->first; i < edit->first + edit->count; i++) {
        const io_contour *contour = &pen->shapes->contours[i];
        vc_put_text(i > edit->first && !contour->is_hole ? "," : "", pen->file);
        if (contour->is_open) {
            print_positions(pen, i, false, false);
        } else if (!contour->is_hole) {
            print_polygon(pen, i);
        }
    }
    vc_put_text(is_multiple ? "]" : "", pen->file);
}

static void rewrite(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const char *rest = s->text;
    for (int64_t i = 0; i < s->edit_count && !pen->has_stopped; i++) {
        const io_edit *edit = &s->edits[i];
        if (edit->kind != IO_KEEP) {
            vc_put_bytes(rest, (size_t)(edit->start - rest), pen->file);
            print_edit(pen, edit);
            rest = edit->end;
        }
    }
    fputs(rest, pen->file);
}

static void print_property(FILE *file, const char *name, double value) {
    vc_put_text(",\"", file);
    vc_put_text(name, file);
    vc_put_text(isfinite(value) ? "\":" : "\":null", file);
    if (isfinite(value)) {
        io_print_number(file, value);
    }
}

/* Whether every label is a whole number, spelled so that any reader of JSON keeps it. */
static bool are_labels_numbers(const io_shapes *s) {
    bool all = true;
    for (int64_t i = 0; all && i < s->count; i++) {
        const char *label = s->contours[i].label ? s->words + s->contours[i].label : "0";
        label += *label == '-' && label[1] != '0';
        const size_t digits = strspn(label, "0123456789");
        all = !label[digits] && digits > 0 && digits < 16 && (*label != '0' || digits == 1);
    }
    return all;
}

static void print_properties(io_pen *pen, int64_t outer, bool quotes_labels) {
    const io_shapes *s = pen->shapes;
    const io_contour *contour = &s->contours[outer];
    FILE *file = pen->file;
    double area = fabs(s->measures[outer][AREA]);
    double perimeter = s->measures[outer][PERIMETER];
    for (int64_t i = contour->next_hole; i; i = s->contours[i].next_hole) {
        area -= fabs(s->measures[i][AREA]);
        perimeter += s->measures[i][PERIMETER];
    }
    vc_put_text("{\"id\":", file);
    if (quotes_labels) {
        io_print_json(file, s->words + contour->label);
    } else if (contour->label) {
        vc_put_text(s->words + contour->label, file);
    } else {
        io_print_number(file, (double)outer);
    }
    if (s->has_layers) {
        print_property(file, "layer", (double)contour->layer);
    }
    if (s->has_parents) {
        print_property(file, "parent", contour->parent < 0 ? NAN : (double)contour->parent);
    }
    if (s->cell_area > 0) {
        print_property(file, "cells", nearbyint(area / s->cell_area));
    }
    if (!contour->is_open) {
        print_property(file, "area", area);
    }
    print_property(file, contour->is_open ? "length" : "perimeter", perimeter);
    vc_put_char('}', file);
}

/* False for a contour that is too short for its kind. */
static bool print_geometry(io_pen *pen, int64_t contour) {
    const int64_t count = io_point_count(pen->shapes, contour);
    const bool is_open = pen->shapes->contours[contour].is_open;
    if (count == 1) {
        vc_put_text("{\"type\":\"Point\",\"coordinates\":", pen->file);
        print_position(pen, pen->shapes->offsets[contour]);
        io_advance(pen);
    } else if (count == 2 || is_open) {
        vc_put_text("{\"type\":\"LineString\",\"coordinates\":", pen->file);
        print_positions(pen, contour, false, false);
    } else {
        vc_put_text("{\"type\":\"Polygon\",\"coordinates\":", pen->file);
        print_polygon(pen, contour);
    }
    vc_put_char('}', pen->file);
    return count > 2 - is_open;
}

static void print_system(io_pen *pen) {
    const io_place *place = &pen->writer->layout.place;
    char *system = place->has_transform && place->dataset ? io_gdal()->name_system(place) : NULL;
    if (system) {
        fputs("\"crs\":{\"type\":\"name\",\"properties\":{\"name\":", pen->file);
        io_print_json(pen->file, system);
        fputs("}},\n", pen->file);
    } else if (!pen->shapes->is_y_up) {
        fputs("\"" IO_Y_AXIS "\":\"down\",\n", pen->file);
    } else if (place->has_transform && !place->is_geographic) {
        pen->writer->note = (io_note){true, "the input names no reference system, so a GIS will "
                                            "take the coordinates for longitude and latitude"};
    }
    free(system);
}

static void print_features(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const bool quotes_labels = !are_labels_numbers(s);
    io_note *note = &pen->writer->note;
    long long short_ones = 0;
    fputs("{\"type\":\"FeatureCollection\",\n", pen->file);
    print_system(pen);
    fputs("\"features\":[", pen->file);
    for (int64_t i = 0; i < s->count && !pen->has_stopped; i++) {
        if (!s->contours[i].is_hole) {
            vc_put_text(i ? ",\n" : "\n", pen->file);
            vc_put_text("{\"type\":\"Feature\",\"properties\":", pen->file);
            print_properties(pen, i, quotes_labels);
            vc_put_text(",\"geometry\":", pen->file);
            short_ones += !print_geometry(pen, i);
            vc_put_char('}', pen->file);
        }
    }
    fputs("\n]}\n", pen->file);
    if (short_ones) {
        const size_t used = strlen(note->text);
        snprintf(note->text + used, sizeof note->text - used,
                 "%s%lld %s of one or two points became a Point or a LineString", used ? "; " : "",
                 short_ones, short_ones == 1 ? "contour" : "contours");
    }
}

void io_write_geojson(io_pen *pen) {
    if (pen->shapes->origin == IO_FROM_GEOJSON) {
        rewrite(pen);
    } else {
        print_features(pen);
    }
}
