/* What only a whole table shows: what its commas mean, whether its first row and column are data,
 * and where it ends. A table that has two likely readings is refused. */
#include "files/text/table.h"

#include <ctype.h>

#define DIGITS "0123456789"

/* Of lines that all read as one number with a decimal comma, such as 12,5. */
typedef struct comma_lines {
    bool has_pair, has_single; /* a line with a comma, and one without */
    bool has_name;             /* above the numbers */
    bool has_odd_zero;         /* -0,5 or 1,05, which whole numbers seldom have */
} comma_lines;

static bool is_decimal_column(const char *text, comma_lines *found) {
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        const char *at = io_skip_blanks(line);
        if (io_is_skipped(line)) {
            continue;
        }
        found->has_odd_zero |= strncmp(at, "-0,", 3) == 0;
        at += strspn(at, "+-");
        if (!strspn(at, DIGITS) && line[strcspn(line, ",\n")] != ',') {
            const bool is_below = found->has_pair || found->has_single;
            found->has_name |= !is_below;
            found->has_single |= is_below;
            if (is_below && at[strcspn(at, " \t;\n")] != '\n') {
                return false;
            }
            continue;
        }
        at += strspn(at, DIGITS);
        const size_t fraction = *at == ',' ? strspn(at + 1, DIGITS) : 0;
        found->has_odd_zero |= fraction > 1 && at[1] == '0';
        found->has_pair |= fraction > 0;
        found->has_single |= fraction == 0;
        at += fraction + (fraction > 0);
        at += *at == 'e' || *at == 'E' ? 1 + strspn(at + 1, "+-" DIGITS) : 0;
        if (*io_skip_blanks(at) != '\n') {
            return false;
        }
    }
    return found->has_pair || found->has_single;
}

/* Lines such as 12,5 are one column or two. A grid is seldom one column, and a window never two. */
static bool choose_separator(io_table *t, char *text, io_error *error) {
    const io_read_options *options = t->options;
    const char decimal = options->dialect.decimal;
    comma_lines found = {0};
    t->separator = io_find_separator(text, &options->dialect);
    if (io_stated_separator(text, &options->dialect) || t->is_complex ||
        !is_decimal_column(text, &found)) {
        return true;
    }
    bool is_column = options->prefers_column || options->is_signal;
    if (found.has_pair && decimal) {
        is_column = decimal == ',';
    } else if (found.has_pair && !is_column) {
        is_column = found.has_odd_zero && (found.has_name || found.has_single);
    } else if (found.has_pair && !found.has_single && options->is_signal) {
        is_column = options->column < 2;
        if (is_column && !found.has_odd_zero) {
            return IO_MISUSE(error,
                             "%s may be one column with decimal commas, or two columns: pass "
                             "--decimal=comma or --delimiter=comma",
                             t->path);
        }
    }
    t->separator = (char)(is_column ? '\n' : found.has_pair ? ',' : t->separator);
    return true;
}

bool io_preview_table(io_table *t, char *text, io_error *error) {
    t->has_only_words_first = true;
    for (const char *line = text; *line && t->has_only_words_first; line = strchr(line, '\n') + 1) {
        t->has_only_words_first = !isdigit((unsigned char)line[strspn(line, " \t\"+-.,;")]);
    }
    return choose_separator(t, text, error);
}

/* Keeps every `step`th row from `top` on, and the columns from `left` on, within the used ones. */
static void keep_cells(io_table *t, int64_t top, int64_t left, int64_t step) {
    const int64_t cols = t->used_cols - left;
    int64_t rows = 0;
    for (int64_t y = top; y < t->used_rows; y += step) {
        memmove(t->cells + rows++ * cols, t->cells + y * t->cols + left,
                (size_t)cols * sizeof *t->cells);
    }
    t->rows = t->used_rows = rows;
    t->cols = t->used_cols = cols;
}

/* Spreadsheets and loops leave empty fields at the right and the bottom, and pandas writes missing
 * cells so. They are cells if the table has an empty field elsewhere too. */
static bool settle_ends(io_table *t, io_error *error) {
    const bool is_padded = t->used_rows < t->rows || t->used_cols < t->cols;
    bool are_cells = t->written < t->used_rows * t->used_cols && !t->options->is_signal;
    if (t->stated[0]) {
        are_cells = t->stated[0] == t->cols && t->stated[1] == t->rows;
    } else if (t->options->is_window && is_padded) {
        const bool has_center = t->rows % 2 && t->cols % 2;
        if (has_center && !are_cells && t->used_rows % 2 && t->used_cols % 2) {
            return IO_MISUSE(error,
                             "%s ends in empty rows or columns, which leave its center in doubt: "
                             "fill them with 0, or delete them",
                             t->path);
        }
        are_cells = has_center;
    }
    if (are_cells) {
        t->used_rows = t->rows;
        t->used_cols = t->names > 1 && !t->stated[0] ? t->used_cols : t->cols;
    } else if (is_padded && !t->options->is_signal) {
        io_set_note(&t->note, false,
                    "skipping the empty rows or columns at the ends of %.100s; write nan in one "
                    "to keep it",
                    t->path);
    }
    keep_cells(t, 0, 0, 1);
    return true;
}

static bool counts_from(const double *cells, int64_t count, int64_t stride, double first) {
    bool counts = true;
    for (int64_t i = 0; counts && i < count; i++) {
        counts = cells[i * stride] == first + (double)i;
    }
    return counts;
}

static bool is_monotonic(const double *cells, int64_t count, int64_t stride) {
    bool holds = count > 1;
    for (int64_t i = 1; holds && i < count; i++) {
        holds = (cells[i * stride] - cells[(i - 1) * stride]) * (cells[stride] - cells[0]) > 0;
    }
    return holds;
}

static bool refuse_heading(const io_table *t, int64_t line, const char *what, io_error *error) {
    return IO_MISUSE(error, "%s, line %lld: %s may be a heading or a row: %s", t->path,
                     (long long)line, what,
                     t->options->dialect.can_be_stated
                         ? "pass " VC_OPTION_MARK "header=yes or " VC_OPTION_MARK "header=no"
                         : "delete it, or put a line of names above it");
}

/* Numbers that label the columns and the rows, such as years or coordinates, rise or fall. */
static bool check_headings(const io_table *t, io_error *error) {
    if (t->doubtful_line) {
        return IO_MISUSE(error, "%s, line %lld may be a heading or a mistyped number: mend it%s",
                         t->path, (long long)t->doubtful_line,
                         t->options->dialect.can_be_stated
                             ? ", or pass " VC_OPTION_MARK
                               "header with the count of lines above the rows"
                             : "");
    }
    const bool may_be_labeled = t->has_empty_corner && !t->names &&
                                !t->options->dialect.has_header && !t->options->is_window &&
                                is_monotonic(t->cells + 1, t->cols - 1, 1) &&
                                is_monotonic(t->cells + t->cols, t->rows - 1, t->cols);
    return !may_be_labeled ||
           refuse_heading(t, t->first_line, "numbers after an empty field", error);
}

/* pandas names the columns 0, 1, 2, ... Such a row is data if the next goes on counting, and in a
 * table of two columns if any number below it is whole too. A window has an odd number of rows. */
static bool settle_first_row(io_table *t, io_error *error) {
    if (!t->starts_with_count || t->names || t->stated[0] || t->options->dialect.has_header ||
        t->rows < 2 || t->cols < 2 + t->has_whole_numbers || t->is_complex) {
        return true;
    }
    if (t->options->is_window) {
        keep_cells(t, t->rows % 2 == 0, 0, 1);
        return true;
    }
    return counts_from(t->cells + t->cols, t->cols, 1, (double)t->cols) ||
           refuse_heading(t, t->first_line, "0, 1, ...", error);
}

/* R gives the column of row numbers no name. */
static void settle_first_column(io_table *t) {
    if (!t->has_row_names && t->names > 1 && t->names == t->cols - 1 && t->rows > 1 &&
        counts_from(t->cells, t->rows, t->cols, 1)) {
        io_set_note(&t->note, false, "taking the first column of %.100s for row numbers", t->path);
        keep_cells(t, 0, 1, 1);
    }
}

bool io_settle_table(io_table *t, io_error *error) {
    /* Python's csv module on Windows puts a blank line after every row. The text itself has one
     * more at its end. */
    if (t->cols == 1 && !t->is_single_spaced && (t->rows > 3 || t->blanks == 2)) {
        keep_cells(t, 0, 0, 2);
    }
    if (!settle_ends(t, error) || !check_headings(t, error) || !settle_first_row(t, error)) {
        return false;
    }
    settle_first_column(t);
    if (t->is_complex && t->cols % 2) {
        return IO_FAIL(error, "%s says that it is complex, but has an odd number of columns",
                       t->path);
    }
    return !t->stated[0] || (t->stated[0] == t->cols && t->stated[1] == t->rows) ||
           IO_MISUSE(error,
                     "%s begins with a width of %lld and a height of %lld, but then has %lld "
                     "columns and %lld rows",
                     t->path, (long long)t->stated[0], (long long)t->stated[1], (long long)t->cols,
                     (long long)t->rows);
}
