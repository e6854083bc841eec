/* Reading a table of numbers as float64, line by line.
 *
 * Comments are skipped, and so are titles and names above the numbers. A first column without a
 * name holds row names. An empty field, NA or a spreadsheet's error value is NaN. What only the
 * whole table can show is in csv_whole.c. */
#include "files/raster/pixels.h"
#include "files/text/table.h"
#include "files/text/text.h"
#include "files/whole.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static bool make_room(io_table *t, int64_t count, io_error *error) {
    return io_grow(&t->cells, &t->room, count, sizeof *t->cells, error) ||
           io_lacks_memory(t->path, (double)t->text_bytes + (double)count * sizeof *t->cells,
                           error);
}

/* An upper bound on the cells in the rest of the text, once the table's width is known. */
static int64_t most_cells(const char *rest, int64_t cols) {
    int64_t count = 0;
    for (const char *end = NULL; *rest; rest = end + 1) {
        end = strchr(rest, '\n');
        count += io_is_skipped(rest) ? 0 : vc_min(cols, end + 1 - rest);
    }
    return count;
}

static bool append(io_table *t, double value, io_error *error) {
    if (!make_room(t, t->count + 1, error)) {
        return false;
    }
    t->cells[t->count++] = value;
    return true;
}

typedef struct line_summary {
    int64_t fields, filled, words; /* `filled` counts up to the last field that is not empty */
    int64_t numbers;
    int64_t empties;
    int64_t fractions; /* numbers with a decimal sign or an exponent */
    bool starts_empty, starts_with_word;
    bool counts_up[2]; /* it reads 0, 1, 2, ... from its first field on, or from its second */
    bool holds_units;
    bool has_column;      /* the wanted column holds a number */
    io_decimals decimals; /* of the table with this line */
    const char *word;
} line_summary;

/* Whether a field is a unit, as in a line of units below the names. */
static bool is_unit(const char *field) {
    static const char *const units[] = {"",   "-", "px", "pixel", "pixels", "cell",      "cells",
                                        "km", "m", "cm", "mm",    "um",     "\xc2\xb5m", "nm"};
    bool found = *field == '(' || *field == '[';
    for (int i = 0; i < VC_COUNT(units); i++) {
        found = found || strcasecmp(field, units[i]) == 0;
    }
    return found;
}

static bool read_line(io_table *t, char *line, line_summary *found, io_error *error) {
    *found = (line_summary){.counts_up = {true, true},
                            .holds_units = t->names > 1 || (t->names && strcmp(line, "-") == 0),
                            .decimals = t->decimals};
    if (t->rows == 0) {
        memset(t->line_fields, 0, sizeof t->line_fields);
    }
    for (int64_t i = 0; line; i++) {
        char *field = io_next_field(&line, t->separator);
        if (t->rows == 0 && i <= IO_MAX_NAMES) {
            snprintf(t->line_fields[i], sizeof t->line_fields[i], "%s", field);
            found->holds_units = found->holds_units && is_unit(field);
        }
        double value = NAN;
        char sign = 0;
        found->starts_empty = i == 0 ? !*field : found->starts_empty;
        if (i == 0 && t->has_row_names) {
            continue;
        }
        if (io_parse_grouped(field, t->options->dialect.decimal, &value, &sign)) {
            io_note_decimals(&found->decimals, field, sign, t->separator, t->line);
            found->numbers += !isnan(value);
            found->fractions += strpbrk(field, ".,e") != NULL;
            found->has_column |=
                found->fields + 1 == t->options->column && (t->rows > 0 || !isnan(value));
        } else if (found->words++ == 0) {
            found->word = field;
            found->starts_with_word = i == 0;
        }
        for (int from = 0; from < 2; from++) {
            found->counts_up[from] &=
                i < from || (value == (double)(i - from) && !found->fractions);
        }
        found->empties += !*field;
        found->fields++;
        found->filled = *field ? found->fields : found->filled;
        if (!append(t, value, error)) {
            return false;
        }
    }
    return true;
}

/* A row of numbers with a typo in it would pass for a heading too, so a doubtful heading gets a
 * note. */
static void note_heading(io_table *t, const line_summary *found) {
    const char *word = found->word ? found->word : "";
    const char *digit = strpbrk(word, "0123456789");
    const unsigned char *bytes = (const unsigned char *)word;
    const bool starts_wide = /* with a full-width digit */
        bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] >= 0x90 && bytes[2] <= 0x99;
    const bool has_number = starts_wide || (digit && (digit == word || strchr(" (-", digit[-1])));
    t->doubtful_line =
        found->fields == 1 && (starts_wide || (digit == word && t->names == 1)) ? t->line : 0;
    t->note.text[0] = '\0';
    if (*word && (has_number || found->numbers)) {
        snprintf(t->note.text, sizeof t->note.text,
                 "%.100s, line %lld: taking '%.40s' for a heading", t->path, (long long)t->line,
                 word);
    }
}

/* R's write.table quotes the row names, and gives their column no name. */
static bool starts_with_row_name(const io_table *t, const char *line) {
    const char *end = *line == '"' ? strchr(line + 1, '"') : NULL;
    if (!end || end[1] != t->separator || !end[2] || end[2] == '"' || end == line + 1) {
        return false;
    }
    int64_t fields = 0;
    for (const char *at = end; (at = strchr(at + 1, t->separator));) {
        fields++;
    }
    const size_t digits = strspn(line + 1, "0123456789");
    return line + 1 + digits == end || (!digits && line[1] != '-' && fields == t->names);
}

static void take_heading(io_table *t, const line_summary *found) {
    t->has_row_names = t->names_row_names = found->starts_empty;
    t->names = found->filled - found->starts_empty;
    memcpy(t->heading, t->line_fields, sizeof t->heading);
}

/* The row is the last in `cells`. In a lone column, each blank line before it is a missing cell. */
static bool take_row(io_table *t, const line_summary *found, io_error *error) {
    if (t->rows == 0) {
        t->first_line = t->line;
        t->starts_with_count = found->counts_up[0];
        t->has_empty_corner = found->starts_empty && found->empties == 1;
        if (t->names != found->fields) {
            t->doubtful_line = 0;
            t->note.text[0] = '\0'; /* that was a title */
        }
    } else {
        t->has_whole_numbers |= found->fractions < found->numbers;
        t->is_single_spaced |= t->blanks != 1;
    }
    for (; t->rows > 0 && found->fields == 1 && t->blanks > 0; t->blanks--, t->rows++) {
        if (!append(t, t->cells[t->count - 1], error)) {
            return false;
        }
        t->cells[t->count - 2] = NAN;
    }
    t->blanks = 0;
    t->cols = found->fields;
    t->decimals = found->decimals;
    t->rows++;
    t->written += found->fields - found->empties;
    if (found->filled || (t->has_row_names && !found->starts_empty)) {
        t->used_rows = t->rows;
    }
    t->used_cols = vc_max(vc_max(t->used_cols, found->filled), vc_min(t->names, t->cols));
    return true;
}

static bool take_line(io_table *t, char *line, io_error *error) {
    const io_dialect *dialect = &t->options->dialect;
    const bool is_stated_heading = t->taken++ < dialect->header;
    t->has_row_names |= t->rows == 0 && !is_stated_heading && starts_with_row_name(t, line);
    line_summary found;
    if (!read_line(t, line, &found, error)) {
        return false;
    }
    const bool is_signal = t->options->is_signal;
    const bool is_index_header = found.starts_empty && found.counts_up[1] &&
                                 found.fields > 2 - is_signal && found.filled > 0;
    /* An instrument lists its settings, with numbers among the words. */
    const bool is_setting = is_signal && found.starts_with_word && found.words >= found.numbers;
    const bool is_heading =
        t->names ? found.words > 0 && found.numbers == 0 : found.words > found.numbers;
    /* Beside the one column that is wanted, a row may have a date or a remark. */
    const bool is_row = found.words && found.has_column &&
                        (t->rows > 0 || !found.starts_with_word || t->has_only_words_first ||
                         dialect->has_header || isdigit((unsigned char)*found.word));
    const bool is_above = t->rows == 0 && !is_row && !dialect->has_header;
    const bool may_have_words =
        is_row || (t->options->has_remarks && t->names > 1 && found.numbers > 1);
    bool ok = true;
    if ((is_above || is_stated_heading) && found.holds_units && found.filled) {
        /* The names above stay. */
    } else if (is_stated_heading) {
        t->has_row_names = false;
        take_heading(t, &found);
    } else if (is_above && !t->has_row_names && (is_heading || is_index_header || is_setting)) {
        note_heading(t, &found);
        take_heading(t, &found);
    } else if (is_above && found.filled == 0 && !(t->options->is_indexed && found.fields == 1) &&
               (t->names == 1 || t->names > found.fields || is_signal)) {
        /* A gap below a title. */
    } else if (found.words && !may_have_words) {
        return IO_FAIL(error, "%s, line %lld: '%.40s' is not a number", t->path, (long long)t->line,
                       found.word);
    } else if (t->rows > 0 && found.fields != t->cols) {
        return IO_FAIL(error, "%s, line %lld: %lld values, but the lines before have %lld", t->path,
                       (long long)t->line, (long long)found.fields, (long long)t->cols);
    } else {
        ok = take_row(t, &found, error);
    }
    t->count = t->rows * t->cols;
    return ok;
}

/* ArcGIS begins a kernel file with its width and height. That line cannot be a row of the window,
 * because no window is two columns wide; but 1,1 with empty fields after it can. */
static bool take_sides(io_table *t, const char *line) {
    static const char gaps[] = " \t,;\"";
    int64_t sides[2];
    for (int i = 0; i < 2; i++) {
        char *end = NULL;
        line += strspn(line, gaps);
        const double side = *line == '0' ? 0 : strtod(line, &end);
        if (!(side >= 1 && side <= INT32_MAX) || side != floor(side)) {
            return false;
        }
        sides[i] = (int64_t)side;
        line = end;
    }
    if (line[strspn(line, gaps)] || (sides[0] * sides[1] == 1 && *io_skip_blanks(line))) {
        return false;
    }
    memcpy(t->stated, sides, sizeof sides);
    t->names = 0;
    return true;
}

/* DREAM.3D puts the number of rows above the names, and again above each further table. */
static int64_t count_of_rows(const io_table *t, const char *line, const char *next) {
    line += *line == '"';
    const size_t digits = strspn(line, "0123456789");
    return t->options->lists_grains && digits && !line[digits + strspn(line + digits, " \",;\t")] &&
                   isalpha((unsigned char)next[*next == '"'])
               ? strtoll(line, NULL, 10)
               : 0;
}

/* NumPy's savetxt writes the names as a comment above the first row. */
static bool take_commented_names(io_table *t, char *line, io_error *error) {
    if (!t->options->lists_grains || t->rows > 0 || t->names > 1) {
        return true;
    }
    t->comment = *line == '#' ? line + 1 + strspn(line + 1, " ") : t->comment;
    char *names = isdigit((unsigned char)line[strspn(line, " \"+-.")]) ? t->comment : NULL;
    t->comment = names ? NULL : t->comment;
    return !names || take_line(t, names, error);
}

static bool read_table(io_table *t, char *text, io_error *error) {
    io_join_quoted(text, ' ');
    t->is_complex = strncmp(text, IO_COMPLEX_MARK, strlen(IO_COMPLEX_MARK)) == 0;
    if (!io_preview_table(t, text, error)) {
        return false;
    }
    for (char *line = text; *line;) {
        char *end = strchr(line, '\n');
        const bool is_empty_row = t->separator == '\t' && end > line &&
                                  line + strspn(line, "\t") == end &&
                                  (t->rows == 0 || end - line == t->cols - 1);
        const bool skips = io_is_skipped(line) && !is_empty_row;
        *end = '\0';
        t->line++;
        const int64_t count = count_of_rows(t, line, end + 1);
        if (count && t->stated_rows && t->rows >= t->stated_rows) {
            break;
        }
        if (count && !t->taken) {
            t->stated_rows = count;
            line = end + 1;
            continue;
        }
        if (!take_commented_names(t, line, error)) {
            return false;
        }
        const bool is_first = !skips && t->options->is_window && t->rows == 0 && !t->stated[0];
        const bool had_rows = t->rows > 0;
        t->blanks += had_rows && !*io_skip_blanks(line);
        if (!skips && !(is_first && take_sides(t, line)) && !take_line(t, line, error)) {
            return false;
        }
        line = end + 1;
        if (!had_rows && t->rows > 0 &&
            !make_room(t, t->count + most_cells(line, t->cols), error)) {
            return false;
        }
    }
    if (t->used_rows == 0 || t->used_cols == 0) {
        return IO_FAIL(error, "%s holds no numbers", t->path);
    }
    return io_check_decimals(&t->decimals, &t->options->dialect, t->path, error) &&
           io_settle_table(t, error);
}

io_reader *io_open_csv(io_input *input, io_error *error) {
    io_table t = {.path = input->path, .options = input->options, .text_bytes = input->size};
    char *text = io_read_text(input, error);
    const bool ok = text && read_table(&t, text, error);
    free(text);
    if (!ok) {
        free(t.cells);
        return NULL;
    }
    const io_layout layout = {.bands = 1,
                              .rows = t.rows,
                              .cols = t.cols / (1 + t.is_complex),
                              .type = t.is_complex ? VICINAL_COMPLEX128 : VICINAL_FLOAT64,
                              .axes = 2};
    io_reader *reader = io_pixels_reader(
        &(io_pixels){.path = input->path, .layout = layout, .cells = (char *)t.cells}, error);
    if (reader) {
        reader->is_text = true;
        reader->states_sides = t.stated[0] > 0;
        memcpy(reader->names, t.heading + t.names_row_names, sizeof reader->names);
        reader->note = t.note;
    }
    return reader;
}
