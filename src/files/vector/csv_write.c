/* Writing contours as a table with a row for each point. It has only the columns that they need. */
#include "base/os_stdio.h"
#include "files/vector/csv_table.h"
#include "files/vector/pen.h"

#include <stdlib.h>

#define HAS(pen, role) ((pen)->columns >> (role)&1)

static void print_text(FILE *file, const char *text, bool is_quoted) {
    const bool is_formula = io_is_formula(text);
    if (!is_quoted && !is_formula && !strpbrk(text, ",;\"\t\n#") && *text && *text != ' ' &&
        text[strlen(text) - 1] != ' ') {
        vc_put_text(text, file);
        return;
    }
    vc_put_text(is_formula ? "\"'" : "\"", file);
    for (; *text; text++) {
        vc_put_text(*text == '"' ? "\"" : "", file);
        vc_put_char(*text, file);
    }
    vc_put_char('"', file);
}

static void print_label(const io_pen *pen, int64_t label, int64_t number) {
    if (label) {
        print_text(pen->file, pen->shapes->words + label, false);
    } else {
        io_print_number(pen->file, (double)number);
    }
}

static void print_number(FILE *file, double value) {
    vc_put_char(',', file);
    if (!isnan(value)) {
        io_print_number(file, value);
    }
}

static unsigned find_columns(const io_shapes *s) {
    bool has_lines = false;
    bool has_rings = s->count == 0;
    bool has_holes = false;
    bool has_parts = false;
    for (const io_contour *c = s->contours; c < s->contours + s->count; c++) {
        has_lines |= c->type != IO_POLYGON;
        has_rings |= c->type == IO_POLYGON;
        has_holes |= c->is_hole;
        has_parts |= c->next >= 0 && !s->contours[c->next].is_hole;
    }
    const bool are_polygons = s->are_polygons && has_rings;
    return (unsigned)(s->has_z << IO_Z_COLUMN | s->has_m << IO_M_COLUMN |
                      s->has_layers << IO_LAYER_COLUMN | has_lines << IO_CLOSED_COLUMN |
                      (has_holes || are_polygons || (has_parts && has_rings)) << IO_SHELL_COLUMN |
                      (has_parts || are_polygons) << IO_FEATURE_COLUMN);
}

static bool begin(io_pen *pen) {
    static const char *const names[] = {
        [IO_LAYER_COLUMN] = ",layer", [IO_Z_COLUMN] = ",z",
        [IO_M_COLUMN] = ",m",         [IO_CLOSED_COLUMN] = ",closed",
        [IO_SHELL_COLUMN] = ",shell", [IO_FEATURE_COLUMN] = ",feature"};
    const io_shapes *s = pen->shapes;
    char renamed[IO_LIST_SIZE] = "";
    pen->columns = find_columns(s);
    fputs("contour,x,y", pen->file);
    for (int role = 0; role < VC_COUNT(names); role++) {
        fputs(HAS(pen, role) ? names[role] : "", pen->file);
    }
    for (int64_t i = 0; i < s->field_count; i++) {
        const bool is_reserved = io_is_reserved_column(io_field_name(s, i));
        char name[300];
        snprintf(name, sizeof name, "%s%s", is_reserved ? "field_" : "", io_field_name(s, i));
        if (!s->fields[i].is_implied) {
            vc_put_char(',', pen->file);
            print_text(pen->file, name, false);
        }
        if (!s->fields[i].is_implied && is_reserved) {
            io_list_name(renamed, io_field_name(s, i));
        }
    }
    vc_put_char('\n', pen->file);
    if (*renamed) {
        io_note_lost(pen, "fields of these names, so field_ comes before them: ", renamed);
    }
    if (s->system || s->place.unit > 0) {
        io_note_lost(pen, "the reference system, as .gpkg would", "");
    }
    return true;
}

/* `values` has a feature's value for each field, or NULL. */
static void print_properties(const io_pen *pen, const io_value *const *values) {
    const io_shapes *s = pen->shapes;
    for (int64_t i = 0; i < s->field_count; i++) {
        const io_value_kind kind = values[i] ? values[i]->kind : IO_NULL;
        if (s->fields[i].is_implied) {
            continue;
        }
        vc_put_char(',', pen->file);
        if (kind >= IO_TEXT) {
            print_text(pen->file, s->words + values[i]->as.word, true);
        } else if (kind != IO_NULL && !(kind == IO_REAL && isnan(values[i]->as.real))) {
            io_print_value(pen->file, values[i]);
        }
    }
}

static void print_contour(io_pen *pen, int64_t c, int64_t shell, const io_value *const *values) {
    const io_shapes *s = pen->shapes;
    const io_contour *contour = &s->contours[c];
    const io_feature *feature = &s->features[contour->feature];
    FILE *file = pen->file;
    for (int64_t i = s->offsets[c]; i < s->offsets[c + 1] && io_advance(pen); i++) {
        print_label(pen, contour->label, pen->contours + c);
        vc_put_char(',', file);
        io_print_pair(file, s->points[i][0], ',', s->points[i][1]);
        const double numbers[] = {(double)contour->layer, s->heights ? s->heights[i][0] : NAN,
                                  s->heights ? s->heights[i][1] : NAN, io_is_ring(s, c)};
        for (int role = IO_LAYER_COLUMN; role <= IO_CLOSED_COLUMN; role++) {
            if (HAS(pen, role)) {
                print_number(file, numbers[role - IO_LAYER_COLUMN]);
            }
        }
        if (HAS(pen, IO_SHELL_COLUMN)) {
            vc_put_char(',', file);
            print_label(pen, s->contours[shell].label, pen->contours + shell);
        }
        if (HAS(pen, IO_FEATURE_COLUMN)) {
            vc_put_char(',', file);
            print_label(pen, feature->label, feature->number);
        }
        print_properties(pen, values);
        vc_put_char('\n', file);
    }
}

/* Contours keep their order, in which a hole need not follow its outer ring. */
static bool write_batch(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const size_t size = (size_t)s->field_count * sizeof(io_value *);
    const io_value **values = io_allocate(size, pen->error);
    int64_t *shells = values ? io_allocate((size_t)s->count * sizeof *shells, pen->error) : NULL;
    for (int64_t f = 0; shells && f < s->feature_count; f++) {
        int64_t points = 0;
        for (int64_t i = s->features[f].first, shell = i; i >= 0; i = s->contours[i].next) {
            shells[i] = shell = s->contours[i].is_hole ? shell : i;
            points += io_point_count(s, i);
        }
        pen->nulls += points == 0;
    }
    for (int64_t c = 0; shells && c < s->count; c++) {
        const int64_t f = s->contours[c].feature;
        memset(values, 0, size);
        for (int64_t i = s->features[f].first_value; i < io_values_end(s, f); i++) {
            values[s->values[i].field] = &s->values[i];
        }
        print_contour(pen, c, shells[c], values);
    }
    const bool ok = shells;
    free(values);
    free(shells);
    return ok;
}

static bool end(io_pen *pen) {
    char count[24];
    snprintf(count, sizeof count, "%lld", (long long)pen->nulls);
    if (pen->nulls) {
        io_note_lost(pen, "features without points, and leaves out ", count);
    }
    return true;
}

const io_shape_format io_contour_csv_format = {"csv txt", .start = io_stream_start, .begin = begin,
                                               .write = write_batch, .end = end};
