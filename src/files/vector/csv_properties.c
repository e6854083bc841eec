/* The properties of a table's features: its other columns, where each feature has one value. */
#include "files/vector/csv_table.h"

#include <stdlib.h>

#define DIGITS "0123456789"
#define MOST_DIGITS 18
#define MOST_LABEL_DIGITS 15 /* which any reader of JSON keeps */

/* A number is spelled as JSON would, so that 007 and +49 stay text. */
static io_value parse_value(const io_point_table *t, const char *text, size_t most_digits) {
    if (!text) {
        return (io_value){.kind = IO_NULL};
    }
    if (vc_is_among(text, "true false")) {
        return (io_value){.kind = IO_BOOLEAN, .as.integer = io_parse_truth(text)};
    }
    const char *start = text + (*text == '-');
    const size_t digits = strspn(start, DIGITS);
    char copy[64];
    if (!digits || (*start == '0' && digits > 1) || strlen(text) >= sizeof copy ||
        start[strspn(start, t->separator == ',' ? DIGITS ".eE+-" : DIGITS ".,eE+-")]) {
        return (io_value){.kind = IO_TEXT};
    }
    if (!start[digits]) {
        return digits > most_digits || strcmp(text, "-0") == 0
                   ? (io_value){.kind = IO_TEXT}
                   : (io_value){.kind = IO_INTEGER, .as.integer = strtoll(text, NULL, 10)};
    }
    double real = 0;
    return io_parse_field(memcpy(copy, text, strlen(text) + 1), &real)
               ? (io_value){.kind = IO_REAL, .as.real = real}
               : (io_value){.kind = IO_TEXT};
}

static bool has_role(const io_point_table *t, int column) {
    bool found = false;
    for (int role = 0; role < IO_GROUP_COLUMN; role++) {
        found |= t->roles[role] == column && (role != IO_LAYER_COLUMN || t->shapes->has_layers);
    }
    return found;
}

/* The kind of a column's values. Quotes mark text, unless the coordinates have them too. */
static io_value_kind survey_column(io_point_table *t, int column) {
    const io_shapes *s = t->shapes;
    io_column *found = &t->columns[column];
    const bool is_text = found->is_quoted && !t->columns[t->roles[IO_X_COLUMN]].is_quoted;
    io_value_kind kind = is_text ? IO_TEXT : IO_NULL;
    for (int64_t i = 0; i < s->count && !found->varies; i++) {
        const char *own = t->firsts[i * t->width + column];
        const char *first =
            t->firsts[s->features[s->contours[i].feature].first * t->width + column];
        found->varies = own && first ? strcmp(own, first) != 0 : own != first;
        kind = io_common_kind(kind, parse_value(t, own, MOST_DIGITS).kind);
    }
    return kind;
}

/* Sets the column of each field that it adds. */
static bool add_columns(io_point_table *t, int *columns) {
    io_shapes *s = t->shapes;
    char lost[IO_LIST_SIZE] = "";
    for (int i = 0; t->has_names && i < t->width; i++) {
        char name[256];
        snprintf(name, sizeof name, "%s", s->words + t->columns[i].name);
        if (!*name || has_role(t, i)) {
            continue;
        }
        const io_value_kind kind = survey_column(t, i);
        if (t->columns[i].varies || io_find_field(s, name) >= 0) {
            if (i != t->roles[IO_GROUP_COLUMN]) {
                io_list_name(lost, name);
            }
            continue;
        }
        const int32_t field = io_need_field(s, name, t->error);
        if (field < 0) {
            return false;
        }
        s->fields[field].kind = kind;
        columns[field] = i;
    }
    if (*lost) {
        io_set_note(io_next_note(s->notes), true,
                    "%sleaving out the columns that have no one value for each feature: %s",
                    t->roles[IO_LABEL_COLUMN] < 0 && s->count == 1
                        ? "no column is named contour, so all rows are one contour; "
                        : "",
                    lost);
    }
    return true;
}

static bool add_implied(io_point_table *t, const char *name, io_value_kind kind, int32_t *field) {
    io_shapes *s = t->shapes;
    for (int i = 0; t->has_names && i < t->width; i++) {
        if (strcmp(s->words + t->columns[i].name, name) == 0 && !has_role(t, i) &&
            (survey_column(t, i), !t->columns[i].varies)) {
            return true;
        }
    }
    if ((*field = io_need_field(s, name, t->error)) < 0) {
        return false;
    }
    s->fields[*field].kind = kind;
    s->fields[*field].is_implied = true;
    return true;
}

static io_value_kind kind_of_labels(const io_point_table *t) {
    const io_shapes *s = t->shapes;
    for (const io_feature *f = s->features; f < s->features + s->feature_count; f++) {
        if (f->label && parse_value(t, s->words + f->label, MOST_LABEL_DIGITS).kind != IO_INTEGER) {
            return IO_TEXT;
        }
    }
    return IO_INTEGER;
}

/* A label is among the words already, and any other text is added to them. */
static bool add_id(io_point_table *t, const io_feature *f, int32_t field) {
    io_shapes *s = t->shapes;
    const int64_t number = f->label ? strtoll(s->words + f->label, NULL, 10) : f->number;
    if (!io_add_value(s, (io_value){field, IO_INTEGER, .as.integer = number}, NULL, t->error)) {
        return false;
    }
    if (s->fields[field].kind == IO_TEXT) {
        s->values[s->value_count - 1] = (io_value){field, IO_TEXT, .as.word = f->label};
    }
    return true;
}

bool io_take_table_properties(io_point_table *t) {
    io_shapes *s = t->shapes;
    int columns[IO_MOST_COLUMNS + 2];
    int32_t id = -1;
    int32_t layer = -1;
    bool has_type[IO_POLYGON + 1] = {false};
    io_measure_fields measures;
    for (int64_t i = 0; i < s->count; i++) {
        has_type[s->contours[i].type] = true;
    }
    bool ok = add_implied(t, "id", kind_of_labels(t), &id) &&
              (!s->has_layers || add_implied(t, "layer", IO_INTEGER, &layer));
    const int32_t first = (int32_t)s->field_count;
    ok = ok && add_columns(t, columns);
    const int32_t end = (int32_t)s->field_count;
    ok = ok &&
         io_add_measure_fields(s, has_type[IO_POLYGON], has_type[IO_LINE], &measures, t->error);
    for (int64_t i = 0; ok && i < s->feature_count; i++) {
        const io_feature *f = &s->features[i];
        const io_value in_layer = {layer, IO_INTEGER, .as.integer = s->contours[f->first].layer};
        io_begin_values(s, i);
        ok = (id < 0 || add_id(t, f, id)) &&
             (layer < 0 || io_add_value(s, in_layer, NULL, t->error));
        for (int32_t field = first; ok && field < end; field++) {
            const char *text = t->firsts[f->first * t->width + columns[field]];
            io_value value = text && s->fields[field].kind == IO_TEXT
                                 ? (io_value){.kind = IO_TEXT}
                                 : parse_value(t, text, MOST_DIGITS);
            value.field = field;
            ok = io_add_value(s, value, text, t->error);
        }
        ok = ok && io_add_measures(s, i, &measures, t->error);
    }
    return ok;
}
