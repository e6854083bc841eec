#include "cli/warnings.h"

#include "files/text/print.h"

#include <stdlib.h>
#include <string.h>

typedef struct warning {
    struct warning *next;
    char text[];
} warning;

static warning *first;

bool cli_keep_warning(const char *text) {
    warning **end = &first;
    for (; *end; end = &(*end)->next) {
        if (strcmp((*end)->text, text) == 0) {
            return false;
        }
    }
    const size_t size = strlen(text) + 1;
    *end = calloc(1, sizeof **end + size);
    if (*end) {
        memcpy((*end)->text, text, size);
    }
    return true;
}

void cli_print_warnings(void) {
    fputs(", \"warnings\": [", stdout);
    for (const warning *each = first; each; each = each->next) {
        io_print_json(stdout, each->text);
        fputs(each->next ? ", " : "", stdout);
    }
    fputs("]", stdout);
}
