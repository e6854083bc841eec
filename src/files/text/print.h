/* Numbers and strings as text that reads back the same. */
#ifndef VC_FILES_TEXT_PRINT_H
#define VC_FILES_TEXT_PRINT_H

#include <stdio.h>
#include <vicinal/view.h>

/* A float gets 7 digits and a double 15, or as many more as it takes to read back the same
 * value. */
void io_print_cell(FILE *file, uint64_t bits, vicinal_type type);

/* The same for a double, but quickly, and without locking the file. */
void io_print_number(FILE *file, double value);

/* Prints a JSON string, with its quotes. A byte that is not UTF-8 is taken for Latin-1. */
void io_print_json(FILE *file, const char *text);

#endif
