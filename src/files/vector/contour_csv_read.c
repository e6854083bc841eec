/* Reading contours from a table with a row for each point. Columns are found by their names.
 * Without names they are x and y, after an optional label. Labels are text, so the reader of
 * numeric tables cannot serve. */
#include "base/portable.h"
#include "files/text/fields.h"
#include "files/vector/shape_format.h"

#include <stdlib.h>
#include <strings.h>

#define MOST_FIELDS 1024
#define MOST_NAMES 12
#define IMAGE_NAMES 2 /* later names of y belong to maps, whose y points up */

enum { X, Y, LABEL, LAYER, ROLES };

/* The better names come first. */
static const char *const names[ROLES][MOST_NAMES] = {
    {"x", "col", "column", "lon", "lng", "long", "longitude", "easting"},
    {"y", "row", "lat", "latitude", "northing"},
    {"contour", "contour_id", "contourid", "ring", "polygon", "line", "shape", "label", "id",
     "name"},
    {"layer"}};

typedef struct point_table {
    const char *path;
    const io_dialect *dialect;
    io_shapes *shapes;
    io_error *error;
    char separator;
    io_decimals decimals;
    int columns[ROLES]; /* or −1 */
    int width;          /* of the line of names, or else of the first row; 0 before either */
    int words_above;    /* fields in the last title */
    bool has_gap;
    long long line;
    int64_t taken; /* lines that are neither blank nor comments */
    char *fields[MOST_FIELDS];
    int count; /* of fields, up to the last that is not empty */
} point_table;

static void split(point_table *t, char *line, char separator) {
    t->count = 0;
    for (int i = 0; line && i < MOST_FIELDS; i++) {
        t->fields[i] = io_next_field(&line, separator);
        t->count = *t->fields[i] ? i + 1 : t->count;
    }
}

/* A unit may follow a name, as in "x (mm)". */
static int find_column(const point_table *t, int role, int *rank) {
    for (*rank = 0; *rank < MOST_NAMES && names[role][*rank]; ++*rank) {
        const size_t length = strlen(names[role][*rank]);
        for (int i = 0; i < t->count; i++) {
            if (strncasecmp(t->fields[i], names[role][*rank], length) == 0 &&
                strchr("([", *io_skip_blanks(t->fields[i] + length))) {
                return i;
            }
        }
    }
    return -1;
}

static bool take_names(point_table *t) {
    int ranks[ROLES];
    for (int role = 0; role < ROLES; role++) {
        t->columns[role] = find_column(t, role, &ranks[role]);
    }
    if (t->columns[X] < 0 || t->columns[Y] < 0) {
        return false;
    }
    io_shapes *s = t->shapes;
    s->is_y_up = ranks[Y] >= IMAGE_NAMES;
    s->has_layers = t->columns[LAYER] >= 0;
    t->width = t->count;
    if (t->columns[LABEL] < 0 && t->columns[X] > 0 && t->columns[Y] > 0 && *t->fields[0]) {
        t->columns[LABEL] = 0;
        snprintf(s->note.text, sizeof s->note.text,
                 "taking the column '%.40s' to name the contours", t->fields[0]);
    } else if (t->columns[LABEL] < 0 && t->count > 2 + !*t->fields[0]) {
        s->note = (io_note){true, "no column is named contour, so all rows are one contour"};
    }
    return true;
}

/* Tries a line as the column names, with each delimiter in turn. The names show the delimiter more
 * surely than a row does, whose words may hold any character. They may be in a comment, as NumPy
 * writes them. False when memory runs out. */
static bool try_names(point_table *t, const char *line) {
    const bool is_comment = *line == '#';
    const char separators[] = {t->separator, ';', ',', '\t', '|'};
    const size_t size = strlen(line + is_comment) + 1;
    char *copy = io_allocate(size, t->error);
    for (int i = 0;
         copy && !t->width && i < (is_comment || t->dialect->delimiter ? 1 : VC_COUNT(separators));
         i++) {
        split(t, memcpy(copy, line + is_comment, size), separators[i]);
        if ((!is_comment || t->count <= ROLES) && take_names(t)) {
            t->separator = separators[i];
        }
    }
    const bool ok = copy;
    free(copy);
    return ok;
}

static bool is_number(const point_table *t, char *field) {
    double value = 0;
    char sign = 0;
    return *field && io_parse_grouped(field, t->dialect->decimal, &value, &sign);
}

static bool lacks_names(const point_table *t) {
    return IO_MISUSE(t->error,
                     "%s must list points in columns named x, y and optionally contour, or as "
                     "contour,x,y with no names",
                     t->path);
}

static char *field_of(const point_table *t, int role) {
    static char none[1];
    const int column = t->columns[role];
    return column >= 0 && column < t->count ? t->fields[column] : none;
}

static bool take_number(point_table *t, int role, double *value) {
    char *field = field_of(t, role);
    char sign = 0;
    if (!io_parse_grouped(field, t->dialect->decimal, value, &sign) || !isfinite(*value)) {
        return IO_FAIL(t->error, "%s, line %lld: %s must be a finite number, not '%.40s'", t->path,
                       t->line, names[role][0], field);
    }
    io_note_decimals(&t->decimals, field, sign, t->separator, t->line);
    return true;
}

/* Whether this is a line of units below the names, such as "mm". */
static bool holds_units(const point_table *t) {
    bool has_units = t->shapes->length == 0 && !strpbrk(field_of(t, X), "0123456789");
    for (int role = X; role <= Y; role++) {
        char *field = field_of(t, role);
        has_units = has_units && *field && (!is_number(t, field) || strcmp(field, "-") == 0);
    }
    return has_units;
}

static bool take_row(point_table *t) {
    io_shapes *s = t->shapes;
    const int column = t->columns[LABEL];
    const char *label = field_of(t, LABEL);
    label += *label == '\'' && io_is_formula(label);
    double x = 0;
    double y = 0;
    double layer = 0;
    if (t->count > t->width) {
        return IO_FAIL(t->error, "%s, line %lld: %d values, but the table has %d columns", t->path,
                       t->line, t->count, t->width);
    }
    if (!take_number(t, X, &x) || !take_number(t, Y, &y)) {
        return false;
    }
    if (column >= 0 && !*label) {
        return IO_FAIL(t->error, "%s, line %lld: the point has no contour", t->path, t->line);
    }
    /* Layers that are not numbered are just another column. */
    s->has_layers = s->has_layers && io_parse_field(field_of(t, LAYER), &layer) &&
                    fabs(layer) < 0x1p53 && layer == floor(layer);
    io_contour contour = {.layer = s->has_layers ? (int64_t)layer : 0};
    const io_contour *last = s->count ? &s->contours[s->count - 1] : NULL;
    if (!last || strcmp(label, s->words + last->label) != 0 ||
        (s->has_layers && *label && last->layer != contour.layer)) {
        if ((*label && !io_add_word(s, label, &contour.label, t->error)) ||
            !io_add_contour(s, contour, t->error)) {
            return false;
        }
    } else if (column < 0 && t->has_gap) {
        s->note = (io_note){true, "blank lines do not part contours: all rows are one contour"};
    }
    return io_add_point(s, x, y, t->error);
}

/* Tries a line as the first row of a table with no names. A line of words is a title, unless it is
 * as wide as the rows. */
static bool try_first_row(point_table *t) {
    const int count = t->count;
    if (count < 2 || !is_number(t, t->fields[count - 1]) || !is_number(t, t->fields[count - 2])) {
        t->words_above = count;
        return !t->dialect->has_header || lacks_names(t);
    }
    const int columns[ROLES] = {count - 2, count - 1, count - 3, -1};
    memcpy(t->columns, columns, sizeof columns);
    t->width = count;
    /* Three numbers of which the first has a fraction are more likely x, y and z. */
    const double first = count == 3 && is_number(t, t->fields[0]) ? strtod(t->fields[0], NULL) : 0;
    return (count <= 3 && t->words_above != count && first == floor(first)) || lacks_names(t);
}

static bool take_line(point_table *t, char *line, bool is_skipped) {
    const bool may_be_label = line[0] == '#' && line[1] != ' '; /* such as #1 */
    const bool is_heading = t->taken < t->dialect->header;
    t->taken += !is_skipped;
    if (!t->width && (is_heading || !t->dialect->has_header)) {
        const bool ok = try_names(t, line);
        if (!ok || t->width) {
            return ok;
        }
    }
    if (is_heading) {
        return true;
    }
    split(t, line, t->separator);
    if (t->count == 0) {
        t->has_gap = t->shapes->length > 0;
        return true;
    }
    if (is_skipped && !(may_be_label && t->count == t->width && t->columns[LABEL] == 0)) {
        return true;
    }
    return (t->width || try_first_row(t)) && (!t->width || holds_units(t) || take_row(t));
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Separate runs of rows with the same label may be one contour or two. A wrong guess would draw a
 * wrong shape, so they are refused. */
static bool check_labels(const point_table *t) {
    const io_shapes *s = t->shapes;
    const char **labels = io_allocate((size_t)s->count * sizeof *labels, t->error);
    if (!labels) {
        return false;
    }
    for (int64_t i = 0; i < s->count; i++) {
        labels[i] = s->words + s->contours[i].label;
    }
    qsort(labels, (size_t)s->count, sizeof *labels, compare_labels);
    bool ok = true;
    for (int64_t i = 1; ok && i < s->count; i++) {
        ok = strcmp(labels[i - 1], labels[i]) != 0 ||
             IO_FAIL(t->error,
                     "%s: the rows of contour '%.60s' are apart, or in two layers: put them "
                     "together, or give each "
                     "contour its own label",
                     t->path, labels[i]);
    }
    free(labels);
    return ok;
}

static bool ends_in_total(const io_shapes *s) {
    const char *label = s->count > 1 ? s->words + s->contours[s->count - 1].label : "";
    return (io_find_any_case(label, "total") || strncasecmp(label, "sum", 3) == 0) &&
           io_point_count(s, s->count - 1) == 1;
}

bool io_read_contour_csv(const io_input *input, char *text, io_shapes *shapes, io_error *error) {
    point_table t = {
        .path = input->path, .dialect = &input->options->dialect, .shapes = shapes, .error = error};
    io_join_quoted(text);
    t.separator = io_find_separator(text, t.dialect);
    for (char *line = text, *end = NULL; *line; line = end + 1) {
        const bool is_skipped = io_is_skipped(line);
        end = strchr(line, '\n');
        *end = '\0';
        t.line++;
        if (!take_line(&t, line, is_skipped)) {
            return false;
        }
    }
    if (!(t.width || lacks_names(&t)) ||
        !io_check_decimals(&t.decimals, t.dialect, t.path, error) || !check_labels(&t)) {
        return false;
    }
    if (shapes->count > 2 && shapes->count == shapes->length) {
        shapes->note = (io_note){true, "each row has its own label, so each contour has one point"};
    } else if (ends_in_total(shapes)) {
        shapes->note = (io_note){true, "the last row looks like a total, but is read as a contour"};
    }
    return true;
}
