/* Reading text files in the encodings and line ends that editors and spreadsheets save. */
#ifndef VC_FILES_TEXT_TEXT_H
#define VC_FILES_TEXT_TEXT_H

#include "files/format.h"

/* Tells UTF-16 by the byte order mark in the first two bytes. */
bool io_is_utf16(const void *head);

/* The whole file, ending in a zero byte, with no byte order mark. UTF-16 becomes UTF-8. The caller
 * frees it. */
char *io_read_utf8(io_input *input, io_error *error);

/* Makes every line of such a text end in "\n", and minus signs and no-break spaces their ASCII
 * twins. */
void io_normalize_text(char *text);

/* io_read_utf8, and then io_normalize_text. */
char *io_read_text(io_input *input, io_error *error);

#endif
