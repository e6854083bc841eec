/* Numbers and strings as text that reads back the same. */
#ifndef VC_FILES_TEXT_PRINT_H
#define VC_FILES_TEXT_PRINT_H

#include <stdio.h>
#include <vicinal/view.h>

/* With the fewest digits, from the usual number up, that read back as the same value. */
void io_print_cell(FILE *file, uint64_t bits, vicinal_type type);

/* The same for a double, but quickly, and without locking the file. */
void io_print_number(FILE *file, double value);

/* In quotes. A byte that is not UTF-8 is taken for Latin-1. */
void io_print_json(FILE *file, const char *text);

#endif
