/* Tables of numbers as text, read as float64.
 *
 * The delimiter is a semicolon, a comma, a tab or blanks, as io_find_separator finds from the last
 * line. If the delimiter is not a comma, a comma in a number is its decimal sign. Blank lines and
 * lines that start with # are skipped, and so are titles and names above the numbers. A first
 * column without a name holds row names. Thousands separators are skipped. An empty field, NA or a
 * spreadsheet's error value is NaN. */
#include "base/number.h"
#include "files/raster/pixels.h"
#include "files/text/fields.h"
#include "files/text/print.h"
#include "files/text/text.h"
#include "files/whole.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define COMPLEX_MARK "# complex:"

typedef struct number_table {
    const char *path;
    char separator; /* ' ' for any run of blanks */
    int64_t names;  /* in the last line above the numbers */
    bool has_row_names;
    bool is_complex; /* each two fields are one number */
    char line_fields[IO_MAX_NAMES + 1][32], heading[IO_MAX_NAMES + 1][32]; /* the first ones */
    const io_read_options *options;
    bool is_ambiguous; /* one column of decimal commas, or two of whole numbers */
    io_decimals decimals;
    int64_t line, rows, cols;
    int64_t stated[2];            /* a window's width and height; or 0 */
    int64_t used_rows, used_cols; /* without the empty fields that spreadsheets leave at the ends */
    double *cells;
    int64_t count, room;
    int64_t text_bytes;
    int64_t gap; /* the first blank line below some numbers, or 0 */
    io_note note;
} number_table;

/* Whether the numbers can be one column with decimal commas. Two columns of whole numbers look the
 * same, unless a fraction begins with 0 or a line with −0. */
static bool is_decimal_column(const char *text, bool *is_sure, bool *has_comma) {
    static const char digits[] = "0123456789";
    bool has_numbers = false;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        const char *at = io_skip_blanks(line);
        *is_sure |= strncmp(at, "-0,", 3) == 0;
        at += strspn(at, "+-");
        if (io_is_skipped(line) ||
            (!has_numbers && !strspn(at, digits) && line[strcspn(line, ",\n")] != ',')) {
            continue;
        }
        at += strspn(at, digits);
        const size_t fraction = *at == ',' ? strspn(at + 1, digits) : 0;
        *is_sure |= fraction > 1 && at[1] == '0';
        *has_comma |= fraction > 0;
        at += fraction + (fraction > 0);
        at += *at == 'e' || *at == 'E' ? 1 + strspn(at + 1, "+-0123456789") : 0;
        if (*io_skip_blanks(at) != '\n') {
            return false;
        }
        has_numbers = true;
    }
    return true;
}

static bool make_room(number_table *t, int64_t count, io_error *error) {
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

static bool append(number_table *t, double value, io_error *error) {
    if (!make_room(t, t->count + 1, error)) {
        return false;
    }
    t->cells[t->count++] = value;
    return true;
}

typedef struct line_summary {
    int64_t fields, filled, words; /* `filled` counts up to the last field that is not empty */
    int64_t numbers;
    bool starts_empty, starts_with_word;
    bool counts_up; /* after its first field it reads 0, 1, 2, ... */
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

static bool read_line(number_table *t, char *line, line_summary *found, io_error *error) {
    *found =
        (line_summary){.counts_up = true, .holds_units = t->names > 1, .decimals = t->decimals};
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
        if (io_parse_grouped(field, &value, &sign)) {
            io_note_decimals(&found->decimals, field, sign, t->separator, t->line);
            found->numbers += !isnan(value);
            found->has_column |=
                found->fields + 1 == t->options->column && (t->rows > 0 || !isnan(value));
        } else if (found->words++ == 0) {
            found->word = field;
            found->starts_with_word = i == 0;
        }
        found->counts_up = found->counts_up && (i == 0 || value == (double)(i - 1));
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
static void note_heading(number_table *t, const line_summary *found) {
    const char *word = found->word ? found->word : "";
    const char *digit = strpbrk(word, "0123456789");
    const unsigned char *bytes = (const unsigned char *)word;
    const bool starts_wide = /* with a full-width digit */
        bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] >= 0x90 && bytes[2] <= 0x99;
    const bool has_number = starts_wide || (digit && (digit == word || strchr(" (-", digit[-1])));
    t->note.text[0] = '\0';
    if (*word && (has_number || found->numbers)) {
        snprintf(t->note.text, sizeof t->note.text,
                 "%.100s, line %lld: taking '%.40s' for a heading", t->path, (long long)t->line,
                 word);
    }
}

static bool take_line(number_table *t, char *line, io_error *error) {
    line_summary found;
    if (!read_line(t, line, &found, error)) {
        return false;
    }
    const bool is_signal = t->options->is_signal;
    const bool is_index_header =
        found.starts_empty && found.counts_up && found.fields > 2 - is_signal && found.filled > 0;
    /* An instrument lists its settings, with numbers among the words. */
    const bool is_setting = is_signal && found.starts_with_word && found.words >= found.numbers;
    const bool is_heading =
        t->names ? found.words > 0 && found.numbers == 0 : found.words > found.numbers;
    /* Beside the one column that is wanted, a row may have a date or a remark. */
    const bool is_row =
        found.words && found.has_column &&
        (t->rows > 0 || !found.starts_with_word || isdigit((unsigned char)*found.word));
    const bool is_above = t->rows == 0 && !is_row;
    const bool may_have_words =
        is_row || (t->options->has_remarks && t->names > 1 && found.numbers > 1);
    if (is_above && is_heading && found.holds_units) {
        /* The names above stay. */
    } else if (is_above && !t->has_row_names && (is_heading || is_index_header || is_setting)) {
        t->has_row_names = found.starts_empty;
        t->names = found.filled - found.starts_empty;
        memcpy(t->heading, t->line_fields, sizeof t->heading);
        note_heading(t, &found);
    } else if (is_above && found.filled == 0 &&
               (t->names == 1 || t->names > found.fields || is_signal)) {
        /* A gap below a title. */
    } else if (found.words && !may_have_words) {
        return IO_FAIL(error, "%s, line %lld: '%.40s' is not a number", t->path, (long long)t->line,
                       found.word);
    } else if (t->rows > 0 && found.fields != t->cols) {
        return IO_FAIL(error, "%s, line %lld: %lld values, but the lines before have %lld", t->path,
                       (long long)t->line, (long long)found.fields, (long long)t->cols);
    } else {
        if (t->rows == 0 && t->names != found.fields) {
            t->note.text[0] = '\0'; /* that was a title */
        }
        if (t->gap && found.fields == 1) {
            snprintf(t->note.text, sizeof t->note.text,
                     "%.100s, line %lld: blank lines are skipped; write nan for a missing value",
                     t->path, (long long)t->gap);
        }
        t->cols = found.fields;
        t->decimals = found.decimals;
        t->rows++;
        t->used_rows =
            found.filled || (t->has_row_names && !found.starts_empty) ? t->rows : t->used_rows;
        t->used_cols = vc_max(vc_max(t->used_cols, found.filled), vc_min(t->names, t->cols));
    }
    t->count = t->rows * t->cols;
    return true;
}

/* ArcGIS begins a kernel file with its width and height. That line cannot be a row of the window,
 * because no window is two columns wide. */
static bool take_sides(number_table *t, const char *line) {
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
    if (line[strspn(line, gaps)]) {
        return false;
    }
    memcpy(t->stated, sides, sizeof sides);
    t->names = 0;
    return true;
}

static bool check_sides(const number_table *t, io_error *error) {
    return !t->stated[0] || (t->stated[0] == t->used_cols && t->stated[1] == t->used_rows) ||
           IO_MISUSE(error,
                     "%s begins with a width of %lld and a height of %lld, but then has %lld "
                     "columns and %lld rows",
                     t->path, (long long)t->stated[0], (long long)t->stated[1],
                     (long long)t->used_cols, (long long)t->used_rows);
}

static bool read_table(number_table *t, char *text, io_error *error) {
    bool is_sure = false;
    bool has_comma = false;
    io_join_quoted(text);
    t->is_complex = strncmp(text, COMPLEX_MARK, strlen(COMPLEX_MARK)) == 0;
    const bool may_be_column = !t->is_complex && is_decimal_column(text, &is_sure, &has_comma);
    t->is_ambiguous = may_be_column && has_comma && !is_sure;
    t->separator =
        (char)(may_be_column && (is_sure || t->options->prefers_column) ? ';'
                                                                        : io_find_separator(text));
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && text[4] != '\n' && text[5] == '\n') {
        t->separator = text[4];
        text[0] = '#';
    }
    for (char *line = text; *line;) {
        char *end = strchr(line, '\n');
        const bool skips = io_is_skipped(line);
        *end = '\0';
        t->line++;
        const bool is_first = !skips && t->options->is_window && t->rows == 0 && !t->stated[0];
        const bool had_rows = t->rows > 0;
        t->gap = !t->gap && had_rows && !*io_skip_blanks(line) ? t->line : t->gap;
        if (!skips && !(is_first && take_sides(t, line)) && !take_line(t, line, error)) {
            return false;
        }
        line = end + 1;
        if (!had_rows && t->rows > 0 &&
            !make_room(t, t->count + most_cells(line, t->cols), error)) {
            return false;
        }
    }
    if (t->is_complex && t->used_cols % 2) {
        return IO_FAIL(error, "%s says that it is complex, but has an odd number of columns",
                       t->path);
    }
    return t->used_rows > 0
               ? check_sides(t, error) && io_check_decimals(&t->decimals, t->path, error)
               : IO_FAIL(error, "%s holds no numbers", t->path);
}

io_reader *io_open_csv(io_input *input, io_error *error) {
    number_table t = {.path = input->path, .options = input->options, .text_bytes = input->size};
    char *text = io_read_text(input, error);
    const bool ok = text && read_table(&t, text, error);
    free(text);
    if (!ok) {
        free(t.cells);
        return NULL;
    }
    const io_layout layout = {.bands = 1,
                              .rows = t.used_rows,
                              .cols = t.used_cols / (1 + t.is_complex),
                              .type = t.is_complex ? VICINAL_COMPLEX128 : VICINAL_FLOAT64,
                              .axes = 2};
    for (int64_t y = 1; y < t.used_rows && t.used_cols < t.cols; y++) {
        memmove(t.cells + y * t.used_cols, t.cells + y * t.cols,
                (size_t)t.used_cols * sizeof(double));
    }
    io_reader *reader = io_pixels_reader(
        &(io_pixels){.path = input->path, .layout = layout, .cells = (char *)t.cells}, error);
    if (reader) {
        reader->is_text = true;
        reader->states_sides = t.stated[0] > 0;
        memcpy(reader->names, t.heading + t.has_row_names, sizeof reader->names);
        reader->is_ambiguous = t.is_ambiguous;
        reader->note = t.note;
    }
    return reader;
}

/* A complex cell is two fields, and a signal of one axis a column. */
static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    (void)band, (void)row;
    const io_layout *layout = &writer->layout;
    const vicinal_type type = vc_part_type(layout->type);
    const int size = vc_type_size(type);
    const bool is_column = layout->axes == 1 && writer->options.name;
    const int64_t cols = (is_column ? 1 : layout->cols) * (vc_type_size(layout->type) / size);
    uint64_t hole = 0;
    const bool has_holes =
        writer->missing == IO_STATES_MISSING && vc_number_bits(layout->nodata, type, &hole);
    for (int64_t y = 0;
         y < (is_column ? layout->cols : rows) && !io_is_cancelled(writer->options.job); y++) {
        for (int64_t x = 0; x < cols; x++) {
            const uint64_t bits = vc_read_bits((const char *)cells + (y * cols + x) * size, size);
            if (has_holes && bits == hole) {
                fputs("nan", writer->state);
            } else {
                io_print_cell(writer->state, bits, type);
            }
            fputc(x + 1 < cols ? ',' : '\n', writer->state);
        }
        if (ferror((FILE *)writer->state)) {
            return io_cannot_write(writer, error);
        }
    }
    return true;
}

bool io_start_csv(io_writer *writer, io_error *error) {
    const char *heading = vc_type_is_complex(writer->layout.type) ? COMPLEX_MARK
                              " each sample is two fields, I and then Q"
                                                                  : writer->options.heading;
    writer->write = write_rows;
    writer->missing =
        writer->options.result_nodata.kind ? IO_CANNOT_STATE_MISSING : IO_STATES_MISSING;
    return io_need_one_band(writer, error) && io_stream_start(writer, error) &&
           (!heading || fprintf(writer->state, "%s\n", heading) > 0 ||
            io_cannot_write(writer, error));
}
