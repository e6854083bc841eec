/* The rows of a table of points: their numbers, and where one contour ends and the next begins. */
#include "files/vector/csv_table.h"

#include <stdlib.h>

int io_parse_truth(const char *field) {
    return vc_is_among(field, "1 true t yes") ? 1 : vc_is_among(field, "0 false f no") ? 0 : -1;
}

static char *field_of(const io_point_table *t, io_column_role role) {
    static char none[1];
    const int column = t->roles[role];
    return column >= 0 && column < t->count ? t->fields[column] : none;
}

/* Only x and y cannot be missing. */
static bool take_number(io_point_table *t, io_column_role role, const char *name, double *value) {
    char *field = field_of(t, role);
    char sign = 0;
    *value = NAN;
    if (t->roles[role] < 0) {
        return true;
    }
    if (!io_parse_grouped(field, t->options->dialect.decimal, value, &sign) ||
        (role <= IO_Y_COLUMN && !isfinite(*value))) {
        return IO_FAIL(t->error, "%s, line %lld: %s must be a finite number, not '%.40s'", t->path,
                       t->line, name, field);
    }
    io_note_decimals(&t->decimals, field, sign, t->separator, t->line);
    return true;
}

/* Without a column that is named for it, the first names the contours, unless it is ggplot2's. */
static void choose_label(io_point_table *t) {
    int *roles = t->roles;
    const char *first = t->shapes->words + t->columns[0].name;
    bool is_free = *first && roles[IO_X_COLUMN] > 0 && roles[IO_Y_COLUMN] > 0;
    for (int role = IO_CLOSED_COLUMN; role < IO_COLUMN_ROLES; role++) {
        is_free &= roles[role] != 0;
    }
    int *label = &roles[IO_LABEL_COLUMN];
    *label = roles[IO_GROUP_COLUMN] >= 0     ? roles[IO_GROUP_COLUMN]
             : is_free                       ? 0
             : roles[IO_FEATURE_COLUMN] >= 0 ? roles[IO_FEATURE_COLUMN]
                                             : roles[IO_PIECE_COLUMN];
    if (*label == roles[IO_FEATURE_COLUMN]) {
        roles[IO_FEATURE_COLUMN] = -1;
    }
    if (*label >= 0) {
        io_set_note(io_next_note(t->shapes->notes), false,
                    "taking the column '%.40s' to name the contours",
                    t->shapes->words + t->columns[*label].name);
    }
}

/* A column whose first value does not suit its name is just another column. */
static void settle_roles(io_point_table *t) {
    for (int role = IO_Z_COLUMN; role < IO_COLUMN_ROLES; role++) {
        char *field = field_of(t, role);
        double value = 0;
        char sign = 0;
        const bool is_truth = role == IO_CLOSED_COLUMN || role == IO_HOLE_COLUMN;
        const bool is_number = role <= IO_M_COLUMN || role == IO_ORDER_COLUMN;
        if ((is_truth && io_parse_truth(field) < 0) ||
            (is_number && !io_parse_grouped(field, t->options->dialect.decimal, &value, &sign)) ||
            (role == IO_SHELL_COLUMN && t->roles[IO_LABEL_COLUMN] < 0)) {
            t->roles[role] = -1;
        }
    }
    if (t->has_names && t->roles[IO_LABEL_COLUMN] < 0) {
        choose_label(t);
    }
}

/* NULL for a missing one. Text that a spreadsheet would run has an apostrophe before it. */
static const char *value_of(const io_point_table *t, int column) {
    const char *field = column < t->count ? t->fields[column] : "";
    const bool is_in_quotes = t->is_in_quotes[column];
    const bool is_missing =
        !is_in_quotes &&
        (!*field || (strcmp(field, "NA") == 0 && column != t->roles[IO_LABEL_COLUMN]));
    return is_missing ? NULL : field + (*field == '\'' && io_is_formula(field));
}

static bool differs(const io_point_table *t, int column) {
    if (column < 0) {
        return false;
    }
    const char *first = t->firsts[(t->shapes->count - 1) * t->width + column];
    const char *own = value_of(t, column);
    return first && own ? strcmp(first, own) != 0 : first != own;
}

/* The later pieces of a label get .2, .3 and so on after it. */
static bool begin_contour(io_point_table *t, int64_t layer) {
    io_shapes *s = t->shapes;
    const int label = t->roles[IO_LABEL_COLUMN];
    const int says_closed = io_parse_truth(field_of(t, IO_CLOSED_COLUMN));
    const bool is_closed = says_closed < 0 ? !t->is_open : says_closed;
    io_contour contour = {.layer = layer, .type = is_closed ? IO_POLYGON : IO_LINE};
    char suffix[24] = "";
    snprintf(suffix, t->piece > 1 ? sizeof suffix : 0, ".%lld", (long long)t->piece);
    if ((label >= 0 && !(io_add_word(s, value_of(t, label), &contour.label, t->error) &&
                         io_add_word(s, suffix, &contour.label, t->error))) ||
        !io_grow(&t->firsts, &t->first_room, (s->count + 1) * t->width, sizeof *t->firsts,
                 t->error)) {
        return false;
    }
    for (int i = 0; i < t->width; i++) {
        t->firsts[s->count * t->width + i] = value_of(t, i);
    }
    return io_add_contour(s, contour, t->error);
}

/* Blank lines part contours that have no labels. */
static bool find_contour(io_point_table *t) {
    io_shapes *s = t->shapes;
    const int *roles = t->roles;
    const bool has_labels = roles[IO_LABEL_COLUMN] >= 0;
    double layer = 0;
    if (has_labels && !*field_of(t, IO_LABEL_COLUMN)) {
        return IO_FAIL(t->error, "%s, line %lld: the point has no contour", t->path, t->line);
    }
    /* Layers that are not numbered are just another column. */
    s->has_layers = s->has_layers && io_parse_field(field_of(t, IO_LAYER_COLUMN), &layer) &&
                    fabs(layer) < 0x1p53 && layer == floor(layer);
    const int64_t number = s->has_layers ? (int64_t)layer : 0;
    const bool is_new = !s->count || differs(t, roles[IO_LABEL_COLUMN]) ||
                        (!has_labels && t->has_gap) ||
                        (has_labels && s->has_layers && s->contours[s->count - 1].layer != number);
    t->has_gap = false;
    if (is_new || differs(t, roles[IO_GROUP_COLUMN]) || differs(t, roles[IO_PIECE_COLUMN])) {
        t->piece = is_new ? 1 : t->piece + 1;
        return begin_contour(t, number);
    }
    for (int i = 0; i < t->width; i++) {
        t->columns[i].varies = t->columns[i].varies || differs(t, i);
    }
    return true;
}

bool io_take_point_row(io_point_table *t) {
    io_shapes *s = t->shapes;
    double x = 0;
    double y = 0;
    double z = 0;
    double m = 0;
    if (t->count > t->width) {
        return IO_FAIL(t->error, "%s, line %lld: %d values, but the table has %d columns", t->path,
                       t->line, t->count, t->width);
    }
    if (s->length == 0) {
        settle_roles(t);
    }
    for (int i = 0; i < t->count; i++) {
        t->columns[i].is_quoted |= t->is_in_quotes[i];
    }
    return take_number(t, IO_X_COLUMN, "x", &x) && take_number(t, IO_Y_COLUMN, "y", &y) &&
           take_number(t, IO_Z_COLUMN, "z", &z) && take_number(t, IO_M_COLUMN, "m", &m) &&
           (t->roles[IO_ORDER_COLUMN] < 0 ||
            (io_grow(&t->orders, &t->order_room, s->length + 1, sizeof *t->orders, t->error) &&
             take_number(t, IO_ORDER_COLUMN, "order", &t->orders[s->length]))) &&
           find_contour(t) && io_add_point(s, x, y, t->error) && io_add_heights(s, z, m, t->error);
}
