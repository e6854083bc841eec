/* A table of numbers while it is read. */
#ifndef VC_FILES_TEXT_TABLE_H
#define VC_FILES_TEXT_TABLE_H
#include "files/format.h"
#include "files/text/fields.h"

#define IO_COMPLEX_MARK "# complex:"

typedef struct io_table {
    const char *path;
    const io_read_options *options;
    int64_t text_bytes;
    char separator;            /* ' ' for any run of blanks, and '\n' for a lone column */
    bool is_complex;           /* each two fields are one number */
    bool has_only_words_first; /* no line begins with a number */

    int64_t line;
    int64_t taken;  /* the lines so far that are neither blank nor comments */
    int64_t blanks; /* the blank lines since the last row */
    io_decimals decimals;
    char line_fields[IO_MAX_NAMES + 1][32], heading[IO_MAX_NAMES + 1][32]; /* the first ones */
    int64_t names;                       /* in the last line above the numbers */
    bool has_row_names, names_row_names; /* the second: the heading has a field for them */
    int64_t stated[2];                   /* a window's width and height; or 0 */

    int64_t stated_rows; /* of a table of grains; or 0 */
    char *comment;       /* the last one above its rows, after the mark; or NULL */

    int64_t rows, cols;
    int64_t used_rows, used_cols; /* without the empty fields at the bottom and the right */
    int64_t written;              /* the fields that are not empty */
    int64_t first_line;           /* of the rows */
    bool starts_with_count;       /* the first row reads 0, 1, 2, ... */
    bool has_empty_corner;        /* its first field is the only empty one */
    int64_t doubtful_line;        /* a heading just above the rows that may be one; or 0 */
    bool has_whole_numbers;       /* a later row has a number with no decimal sign */
    bool is_single_spaced;        /* not every row follows one blank line */
    double *cells;
    int64_t count, room;
    io_note note;
} io_table;

/* Before the lines are read: finds the delimiter, and whether any begins with a number. */
bool io_preview_table(io_table *table, char *text, io_error *error);

/* After them: drops what is not data, and leaves `rows` and `cols` of dense cells. */
bool io_settle_table(io_table *table, io_error *error);

#endif
