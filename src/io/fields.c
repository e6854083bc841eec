#include "io/fields.h"

#include "core/portable.h"

#include <stdlib.h>
#include <strings.h>

const char *io_skip_blanks(const char *text) { return text + strspn(text, " \t"); }

/* Whether text begins with such as #N/A or #DIV/0!, which is a cell and not a comment. */
static bool is_error_value(const char *text) {
    static const char *const names[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                        "#NUM!", "#NAME?",  "#NULL!"};
    bool found = false;
    for (int i = 0; i < VC_COUNT(names); i++) {
        found = found || strncmp(text, names[i], strlen(names[i])) == 0;
    }
    return found;
}

bool io_is_skipped(const char *line) {
    const char first = *io_skip_blanks(line);
    return first == '\n' || (first == '#' && !is_error_value(io_skip_blanks(line)));
}

/* Whether a line reads as "1,5 2,5": blanks between fields, and commas only between digits. */
static bool has_decimal_commas(const char *line) {
    int fields = 0;
    for (line = io_skip_blanks(line); *line != '\n'; line = io_skip_blanks(line), fields++) {
        const size_t length = strcspn(line, " \t\n");
        const char *comma = memchr(line, ',', length);
        if (comma && (comma == line || comma == line + length - 1 || memchr(line, '.', length) ||
                      memchr(comma + 1, ',', length - (size_t)(comma + 1 - line)))) {
            return false;
        }
        line += length;
    }
    return fields > 1;
}

char io_find_separator(const char *text) {
    const char *last = "\n";
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        last = io_is_skipped(line) ? last : line;
    }
    last = io_skip_blanks(last);
    size_t length = strcspn(last, "\n");
    while (length > 0 && strchr(" \t", last[length - 1])) {
        length--;
    }
    if (memchr(last, ';', length)) {
        return ';';
    }
    if (memchr(last, ',', length) && !has_decimal_commas(last)) {
        return ',';
    }
    return memchr(last, '\t', length) ? '\t' : ' ';
}

/* Makes each doubled quote single, and gives the closing quote, which stays in its place. */
static char *unescape(char *field) {
    char *to = field + 1;
    char *from = to;
    for (; *from && (*from != '"' || from[1] == '"'); from += 1 + (*from == '"')) {
        *to++ = *from;
    }
    if (to < from) {
        *to = '\0';
    }
    return *from ? from : NULL;
}

char *io_next_field(char **rest, char separator) {
    const char *blanks = separator == '\t' ? " " : " \t";
    char *field = *rest + strspn(*rest, blanks);
    char *quote = *field == '"' ? unescape(field) : NULL;
    const char stops[] = {separator, separator == ' ' ? '\t' : '\0', '\0'};
    char *end = (quote ? quote : field) + strcspn(quote ? quote : field, stops);
    *rest = *end && (separator != ' ' || *io_skip_blanks(end)) ? end + 1 : NULL;
    while (end > field && strchr(" \t", end[-1])) {
        end--;
    }
    *end = '\0';
    if (quote && quote + 1 == end) {
        *quote = '\0';
        field++;
    }
    return field;
}

bool io_parse_field(char *field, double *value) {
    static const char *const missing[] = {"", "NA", "N/A", "null", "None"};
    char *comma = strchr(field, ',');
    char *end = NULL;
    if (comma) {
        *comma = '.';
    }
    *value = strtod(field, &end);
    if (comma) {
        *comma = ',';
    }
    if (end > field) {
        return *io_skip_blanks(end) == '\0';
    }
    *value = strcasecmp(field, "true") == 0 ? 1 : strcasecmp(field, "false") == 0 ? 0 : NAN;
    bool is_known = !isnan(*value) || is_error_value(field);
    for (int i = 0; i < VC_COUNT(missing); i++) {
        is_known = is_known || strcasecmp(field, missing[i]) == 0;
    }
    return is_known;
}

bool io_is_formula(const char *name) {
    name += strspn(name, "' \t");
    const bool is_signed = *name == '+' || *name == '-';
    return *name == '=' || *name == '@' || (is_signed && name[1 + strspn(name + 1, "0123456789.")]);
}

bool io_parse_grouped(char *field, double *value, char *sign) {
    static const char digits[] = "0123456789";
    char plain[64];
    const char *number = field;
    bool ok = io_parse_field(field, value);
    *sign = 0;
    if (!ok && strlen(field) < sizeof plain) {
        const size_t minus = *field == '-';
        const size_t leading = strspn(field + minus, digits);
        const char *at = field + minus + leading;
        const char gap = (char)(leading > 0 && leading <= 3 && strchr(",. '", *at) ? *at : 0);
        char *to = mempcpy(plain, field, minus + leading);
        for (; gap && *at == gap && strspn(at + 1, digits) == 3; at += 4) {
            to = mempcpy(to, at + 1, 3);
        }
        memcpy(to, at, strlen(at) + 1);
        ok = *at != gap && io_parse_field(plain, value);
        *sign = (char)(gap == '.' ? ',' : gap == ',' ? '.' : 0);
        number = plain;
    }
    const char *found = strpbrk(number, ",.");
    *sign = (char)(found ? *found : *sign);
    return ok;
}
