/* Reading text files in the encodings and line ends that editors and spreadsheets save. */
#ifndef VC_FILES_TEXT_TEXT_H
#define VC_FILES_TEXT_TEXT_H

#include "files/format.h"

/* Tells UTF-16 by the byte order mark in the first two bytes. */
bool io_is_utf16(const void *head);

/* The whole file, ending in a zero byte, with no byte order mark. UTF-16 becomes UTF-8. The caller
 * frees it. */
char *io_read_utf8(io_input *input, io_error *error);

/* Makes line ends "\n", and minus signs and no-break spaces their ASCII twins. The text does not
 * grow. */
void io_normalize_text(char *text);

/* The same, and it ends the last line, for which only a text from io_read_utf8 has room. */
void io_normalize_file(char *text);

/* io_read_utf8, and then io_normalize_file. */
char *io_read_text(io_input *input, io_error *error);

#endif
