/* Reading contours from a table with a row for each point. Columns are found by their names.
 * Without names they are x and y, after an optional label. Labels are text, so the reader of
 * numeric tables cannot serve. */
#include "files/vector/csv_table.h"

#include <stdlib.h>
#include <strings.h>

#define LINES_BETWEEN_POLLS 65536
#define MOST_NAMES 12
#define MOST_COMMENTED_NAMES 4 /* a comment of more words is taken for prose */
#define IMAGE_NAMES 2          /* later names of y belong to maps, whose y points up */
#define LATITUDE_NAMES 2       /* of those, the first */
#define QUOTED_BREAK '\r'      /* stands for a line's end within quotes; normalized text has none */

/* The better names come first. */
static const char *const names[IO_COLUMN_ROLES][MOST_NAMES] = {
    [IO_X_COLUMN] = {"x", "col", "column", "lon", "lng", "long", "longitude", "easting"},
    [IO_Y_COLUMN] = {"y", "row", "lat", "latitude", "northing"},
    [IO_LABEL_COLUMN] = {"contour", "contour_id", "contourid", "ring", "polygon", "line", "shape",
                         "label", "id", "name"},
    [IO_LAYER_COLUMN] = {"layer"},
    [IO_Z_COLUMN] = {"z"},
    [IO_M_COLUMN] = {"m"},
    [IO_CLOSED_COLUMN] = {"closed"},
    [IO_SHELL_COLUMN] = {"shell"},
    [IO_FEATURE_COLUMN] = {"feature"},
    [IO_HOLE_COLUMN] = {"hole"},
    [IO_ORDER_COLUMN] = {"order"},
    [IO_PIECE_COLUMN] = {"piece", "subgroup"},
    [IO_GROUP_COLUMN] = {"group"}};

/* Text gets its line breaks back. In a name or a coordinate they are blanks. */
static void restore_breaks(const io_point_table *t, int column) {
    const bool is_text =
        t->has_names && column != t->roles[IO_X_COLUMN] && column != t->roles[IO_Y_COLUMN];
    for (char *at = t->fields[column]; (at = strchr(at, QUOTED_BREAK));) {
        *at = is_text ? '\n' : ' ';
    }
}

static void split(io_point_table *t, char *line, char separator) {
    const bool has_breaks = strchr(line, QUOTED_BREAK);
    int i = 0;
    t->count = 0;
    for (; line && i < IO_MOST_COLUMNS; i++) {
        t->is_in_quotes[i] = line[strspn(line, " ")] == '"';
        t->fields[i] = io_next_field(&line, separator);
        t->count = *t->fields[i] ? i + 1 : t->count;
        if (has_breaks) {
            restore_breaks(t, i);
        }
    }
    for (; i < t->width; i++) {
        t->is_in_quotes[i] = false;
    }
}

/* A unit may follow a name, as in "x (mm)". */
static bool is_named(const char *field, const char *name) {
    return name && strncasecmp(field, name, strlen(name)) == 0 &&
           strchr("([", *io_skip_blanks(field + strlen(name)));
}

/* The first names of x, y and the label win over their others. */
bool io_is_reserved_column(const char *name) {
    bool found = is_named(name, names[IO_PIECE_COLUMN][1]);
    for (int role = 0; role < IO_GROUP_COLUMN; role++) {
        found |= is_named(name, names[role][0]);
    }
    return found;
}

static int find_column(const io_point_table *t, int role, int *rank) {
    for (*rank = 0; *rank < MOST_NAMES; ++*rank) {
        for (int i = 0; i < t->count; i++) {
            if (is_named(t->fields[i], names[role][*rank])) {
                return i;
            }
        }
    }
    return -1;
}

/* Sets the width if the fields are names. False when memory runs out. */
static bool take_names(io_point_table *t) {
    io_shapes *s = t->shapes;
    int ranks[IO_COLUMN_ROLES];
    for (int role = 0; role < IO_COLUMN_ROLES; role++) {
        t->roles[role] = find_column(t, role, &ranks[role]);
    }
    if (t->roles[IO_X_COLUMN] < 0 || t->roles[IO_Y_COLUMN] < 0) {
        return true;
    }
    s->is_y_up = ranks[IO_Y_COLUMN] >= IMAGE_NAMES;
    s->is_lon_lat = s->is_y_up && ranks[IO_Y_COLUMN] < IMAGE_NAMES + LATITUDE_NAMES;
    s->has_layers = t->roles[IO_LAYER_COLUMN] >= 0;
    t->has_names = true;
    t->width = t->count;
    bool ok = true;
    for (int i = 0; ok && i < t->width; i++) {
        ok = io_add_word(s, t->fields[i], &t->columns[i].name, t->error);
    }
    return ok;
}

/* Tries a line as the column names, with each delimiter in turn. The names show the delimiter more
 * surely than a row does, whose words may hold any character. They may be in a comment, as NumPy
 * writes them. False when memory runs out. */
static bool try_names(io_point_table *t, const char *line) {
    const bool is_comment = *line == '#';
    const char separators[] = {t->separator, ';', ',', '\t', '|'};
    const size_t size = strlen(line + is_comment) + 1;
    char *copy = io_allocate(size, t->error);
    const int tries = is_comment || t->options->dialect.delimiter ? 1 : VC_COUNT(separators);
    bool ok = copy;
    for (int i = 0; ok && !t->width && i < tries; i++) {
        split(t, memcpy(copy, line + is_comment, size), separators[i]);
        ok = (is_comment && t->count > MOST_COMMENTED_NAMES) || take_names(t);
        if (t->width) {
            t->separator = separators[i];
        }
    }
    free(copy);
    return ok;
}

static bool is_number(const io_point_table *t, char *field) {
    double value = 0;
    char sign = 0;
    return *field && io_parse_grouped(field, t->options->dialect.decimal, &value, &sign);
}

static bool lacks_names(const io_point_table *t) {
    return IO_MISUSE(t->error,
                     "%s must list points in columns named x, y and optionally contour, or as "
                     "contour,x,y with no names",
                     t->path);
}

/* Whether this is a line of units below the names, such as "mm". */
static bool holds_units(const io_point_table *t) {
    bool has_units = t->shapes->length == 0;
    for (int role = IO_X_COLUMN; has_units && role <= IO_Y_COLUMN; role++) {
        char *field = t->roles[role] < t->count ? t->fields[t->roles[role]] : NULL;
        has_units = field && *field && (role == IO_Y_COLUMN || !strpbrk(field, "0123456789")) &&
                    (!is_number(t, field) || strcmp(field, "-") == 0);
    }
    return has_units;
}

/* Tries a line as the first row of a table with no names. A line of words is a title, unless it is
 * as wide as the rows. */
static bool try_first_row(io_point_table *t) {
    const int count = t->count;
    if (count < 2 || !is_number(t, t->fields[count - 1]) || !is_number(t, t->fields[count - 2])) {
        t->words_above = count;
        return !t->options->dialect.has_header || lacks_names(t);
    }
    memset(t->roles, -1, sizeof t->roles);
    t->roles[IO_X_COLUMN] = count - 2;
    t->roles[IO_Y_COLUMN] = count - 1;
    t->roles[IO_LABEL_COLUMN] = count - 3;
    t->width = count;
    /* Three numbers of which the first has a fraction are more likely x, y and z. */
    const double first = count == 3 && is_number(t, t->fields[0]) ? strtod(t->fields[0], NULL) : 0;
    return (count <= 3 && t->words_above != count && first == floor(first)) || lacks_names(t);
}

static bool take_line(io_point_table *t, char *line, bool is_skipped) {
    const bool may_be_label = line[0] == '#' && line[1] != ' '; /* such as #1 */
    const bool is_heading = t->taken < t->options->dialect.header;
    t->taken += !is_skipped;
    if (!t->width && (is_heading || !t->options->dialect.has_header)) {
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
    const int *roles = t->roles;
    const bool begins_with_label =
        roles[IO_LABEL_COLUMN] == 0 || (t->shapes->length == 0 && roles[IO_LABEL_COLUMN] < 0 &&
                                        roles[IO_X_COLUMN] > 0 && roles[IO_Y_COLUMN] > 0);
    if (is_skipped && !(may_be_label && t->count == t->width && begins_with_label)) {
        return true;
    }
    return (t->width || try_first_row(t)) && (!t->width || holds_units(t) || io_take_point_row(t));
}

static bool ends_in_total(const io_shapes *s) {
    const char *label = s->count > 1 ? s->words + s->contours[s->count - 1].label : "";
    return (io_find_any_case(label, "total") || strncasecmp(label, "sum", 3) == 0) &&
           io_point_count(s, s->count - 1) == 1;
}

/* A blank line after every row is double spacing. */
static void review(io_point_table *t) {
    io_shapes *s = t->shapes;
    if (s->count > 1 && s->count == s->length && t->roles[IO_LABEL_COLUMN] < 0) {
        s->count = 1;
        s->offsets[1] = s->length;
        for (int i = 0; i < t->width; i++) {
            t->columns[i].varies = true;
        }
    } else if (s->count > 2 && s->count == s->length && t->roles[IO_CLOSED_COLUMN] < 0) {
        io_set_note(io_next_note(s->notes), true,
                    "each row has its own label, so each contour has one point");
    } else if (ends_in_total(s)) {
        io_set_note(io_next_note(s->notes), true,
                    "the last row looks like a total, but is read as a contour");
    }
}

static bool read_lines(io_point_table *t, char *text) {
    io_join_quoted(text, QUOTED_BREAK);
    t->separator = io_find_separator(text, &t->options->dialect);
    for (char *line = text, *end = NULL; *line; line = end + 1) {
        const bool is_skipped = io_is_skipped(line);
        end = strchr(line, '\n');
        *end = '\0';
        if ((++t->line % LINES_BETWEEN_POLLS == 0 && !IO_GOES_ON(t->options->job, t->error)) ||
            !take_line(t, line, is_skipped)) {
            return false;
        }
    }
    if (!(t->width || lacks_names(t)) ||
        !io_check_decimals(&t->decimals, &t->options->dialect, t->path, t->error)) {
        return false;
    }
    review(t);
    return true;
}

bool io_read_contour_csv(const io_input *input, bool is_open, char *text, io_shapes *shapes,
                         io_error *error) {
    io_point_table t = {input->path, input->options, shapes, error, .is_open = is_open};
    const bool ok =
        read_lines(&t, text) && io_make_table_features(&t) && io_take_table_properties(&t);
    free(t.firsts);
    free(t.orders);
    return ok;
}
