/* The lines and fields of a table, in a text from io_read_text. */
#ifndef VC_IO_FIELDS_H
#define VC_IO_FIELDS_H

#include <stdbool.h>

const char *io_skip_blanks(const char *text);

/* Whether a line is blank or a comment. */
bool io_is_skipped(const char *line);

/* By the last line; ' ' stands for any run of blanks. */
char io_find_separator(const char *text);

/* Cuts the next field off a line that ends in a zero byte, without blanks and quotes. *rest becomes
 * NULL after the last. */
char *io_next_field(char **rest, char separator);

/* False for a word. What stands for a missing value is NaN. */
bool io_parse_field(char *field, double *value);

/* The same, but also for 1,234.5 or 1.234.567 or 1 234,5. *sign is the decimal sign that the field
 * has or implies, or 0. */
bool io_parse_grouped(char *field, double *value, char *sign);

/* Whether a spreadsheet would run a name as a formula, after any apostrophes. One more apostrophe
 * before it keeps it text. */
bool io_is_formula(const char *name);

#endif
