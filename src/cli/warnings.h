/* The warnings of a run, which --json lists. */
#ifndef VC_CLI_WARNINGS_H
#define VC_CLI_WARNINGS_H

#include <stdbool.h>

/* Adds a warning to the list. False if the list has it already. */
bool cli_keep_warning(const char *text);

/* Prints the JSON member "warnings" to stdout, with a comma before it. */
void cli_print_warnings(void);

#endif
