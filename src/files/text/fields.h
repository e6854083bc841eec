/* The lines and fields of a table, in a text from io_read_text. */
#ifndef VC_FILES_TEXT_FIELDS_H
#define VC_FILES_TEXT_FIELDS_H

#include "files/raster.h"

const char *io_skip_blanks(const char *text);

/* strstr, but in any letter case. */
const char *io_find_any_case(const char *text, const char *word);

/* Whether a line is blank or a comment. */
bool io_is_skipped(const char *line);

/* A cell in quotes may hold line breaks. This replaces them, so that each row is a line. */
void io_join_quoted(char *text, char stand_in);

/* The delimiter that the user gave, or else that of Excel's first line "sep=;", or 0. It makes that
 * line a comment. ' ' stands for any run of blanks. */
char io_stated_separator(char *text, const io_dialect *dialect);

/* That one, or else the delimiter of the last line that has a digit. */
char io_find_separator(char *text, const io_dialect *dialect);

/* Cuts the next field off a line that ends in a zero byte, without blanks and quotes. *rest becomes
 * NULL after the last. */
char *io_next_field(char **rest, char separator);

/* False if the field is not a number. An empty field, NA and the like give NaN. */
bool io_parse_field(char *field, double *value);

/* The same, but also for 1,234.5 or 1.234.567 or 1 234,5. `decimal` is the decimal sign, if it is
 * known. If not, *sign is the one that the field has or implies; else it is 0. */
bool io_parse_grouped(char *field, char decimal, double *value, char *sign);

/* What the numbers of a table have shown of its decimal sign. It starts as zeros. */
typedef struct io_decimals {
    char sign;
    bool has_both, is_sure;
    long long line; /* of the field below, or 0 */
    char field[44]; /* one that leaves the sign in doubt, unless it `is_sure` */
} io_decimals;

/* Records a number that io_parse_grouped has parsed with this `sign`. */
void io_note_decimals(io_decimals *found, const char *field, char sign, char separator,
                      long long line);

/* Fails if the decimal sign is in doubt. 1,234 could be a thousand or about one, unless semicolons
 * are the delimiter; and so could 1.234 in a table that has both signs. */
bool io_check_decimals(const io_decimals *found, const io_dialect *dialect, const char *path,
                       io_error *error);

/* Whether a spreadsheet would run a name as a formula, after any apostrophes. One more apostrophe
 * before it keeps it text. */
bool io_is_formula(const char *name);

#endif
