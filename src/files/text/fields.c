/* Splitting the lines of a table into fields, and parsing numbers as spreadsheets write them. */
#include "files/text/fields.h"

#include "base/portable.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const char *io_skip_blanks(const char *text) { return text + strspn(text, " \t"); }

const char *io_find_any_case(const char *text, const char *word) {
    for (const size_t length = strlen(word); *text; text++) {
        if (strncasecmp(text, word, length) == 0) {
            return text;
        }
    }
    return NULL;
}

/* Whether text begins with a spreadsheet's error value, such as #N/A or #DIV/0!, which is a cell
 * and not a comment. */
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
        if (comma && (comma == line || comma == line + length - 1 || strcspn(line, ".:") < length ||
                      memchr(comma + 1, ',', length - (size_t)(comma + 1 - line)))) {
            return false;
        }
        line += length;
    }
    return fields > 1;
}

/* The closing quote of the field that opens at `field`, or NULL. */
static char *closing_quote(const char *field) {
    char *quote = strchr(field + 1, '"');
    while (quote && quote[1] == '"') {
        quote = strchr(quote + 2, '"');
    }
    return quote;
}

void io_join_quoted(char *text, char stand_in) {
    static const char bounds[] = ",;\t|\n";
    for (char *at = strpbrk(text, "\"#"); at; at = strpbrk(at + 1, "\"#")) {
        char *end = *at == '"' && (at == text || strchr(bounds, at[-1])) ? closing_quote(at) : NULL;
        if (*at == '#' && (at == text || at[-1] == '\n') && at[1] == ' ') {
            at = strchr(at, '\n');
        }
        for (; end && strchr(bounds, end[1]) && at < end; at++) {
            *at = (char)(*at == '\n' ? stand_in : *at);
        }
    }
}

/* Whether the line has `sign` outside quotes. */
static bool has_sign(const char *line, size_t length, char sign) {
    bool is_quoted = false;
    for (size_t i = 0; i < length; i++) {
        is_quoted ^= line[i] == '"' && (is_quoted || i == 0 || strchr(",;\t \"", line[i - 1]));
        if (line[i] == sign && !is_quoted) {
            return true;
        }
    }
    return false;
}

/* Whether tabs part the fields, and do not just pad commas. */
static bool has_tabs_alone(const char *line, size_t length) {
    const char *tab = memchr(line, '\t', length);
    return tab && tab[-1] != ',' && *io_skip_blanks(tab) != ',' && has_sign(line, length, '\t');
}

char io_stated_separator(char *text, const io_dialect *dialect) {
    const bool has_line = strncasecmp(text + (*text != '\0'), "ep=", 3) == 0 &&
                          strchr("sS#", *text) && text[4] && text[4] != '\n' && text[5] == '\n';
    if (has_line) {
        text[0] = '#';
    }
    return (char)(dialect->delimiter ? dialect->delimiter : has_line ? text[4] : 0);
}

char io_find_separator(char *text, const io_dialect *dialect) {
    const char stated = io_stated_separator(text, dialect);
    if (stated) {
        return stated;
    }
    const char *last = "\n";
    bool has_digit = false;
    bool quotes_numbers = false;
    bool has_tabs = false; /* after a number */
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        const bool is_numeric = line[strcspn(line, "0123456789\n")] != '\n';
        if (!io_is_skipped(line) && (is_numeric || !has_digit)) {
            last = line;
            has_digit = is_numeric;
            const char *first = io_skip_blanks(line);
            const char *gap = first + strspn(first, "+-.0123456789");
            has_tabs |= gap > first && *gap == '\t' && *io_skip_blanks(gap) != '\n';
            quotes_numbers |= *line == '"' && strspn(line + 1, "-0123456789") > 0;
        }
    }
    last = io_skip_blanks(last);
    size_t length = strcspn(last, "\n");
    while (length > 0 && strchr(" \t", last[length - 1])) {
        length--;
    }
    if (has_sign(last, length, ';')) {
        return ';';
    }
    if (has_sign(last, length, ',') && !has_decimal_commas(last) && !has_tabs_alone(last, length)) {
        return ',';
    }
    if (has_sign(last, length, '\t') || (has_tabs && !has_sign(last, length, ' '))) {
        return '\t';
    }
    /* A lone number needs quotes only if it holds a comma and commas are the delimiter. */
    return quotes_numbers && !has_sign(last, length, ' ') ? ',' : ' ';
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
    static const char *const missing[] = {"",  "NA", "N/A", "<NA>", "null", "None",
                                          "*", "-",  "--",  ".",    "?"};
    char *comma = strchr(field, ',');
    char *end = NULL;
    if (comma) {
        *comma = '.';
    }
    *value = strtod(field, &end);
    if (end > field && (*end == 'D' || *end == 'd') && (end[1] == '+' || end[1] == '-')) {
        char *letter = end; /* Fortran's exponent */
        const char typed = *letter;
        *letter = 'e';
        *value = strtod(field, &end);
        *letter = typed;
    }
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

void io_note_decimals(io_decimals *found, const char *field, char sign, char separator,
                      long long line) {
    if (!sign || found->has_both || (sign == found->sign && found->is_sure)) {
        return;
    }
    const char *digits = field + strspn(field, "+-");
    const size_t whole = strspn(digits, "0123456789");
    const bool may_be_thousands = separator != ';' && whole >= 1 && whole <= 3 && *digits != '0' &&
                                  digits[whole] == ',' && strlen(digits + whole) == 4;
    found->has_both = found->sign && sign != found->sign;
    found->is_sure = !found->has_both && !may_be_thousands;
    found->sign = sign;
    if (found->has_both || !found->line) {
        found->line = line;
        snprintf(found->field, sizeof found->field, "%s", field);
    }
}

bool io_check_decimals(const io_decimals *found, const io_dialect *dialect, const char *path,
                       io_error *error) {
    return !found->sign || found->is_sure ||
           IO_FAIL(error, "%s, line %lld: '%s' leaves the decimal sign in doubt: %s", path,
                   found->line, found->field,
                   dialect->can_be_stated
                       ? "pass " VC_OPTION_MARK "decimal=comma or " VC_OPTION_MARK "decimal=point"
                       : "save numbers with decimal points, and no sign between thousands");
}

bool io_is_formula(const char *name) {
    name += strspn(name, "' \t");
    const bool is_signed = *name == '+' || *name == '-';
    return *name == '=' || *name == '@' || (is_signed && name[1 + strspn(name + 1, "0123456789.")]);
}

bool io_parse_grouped(char *field, char decimal, double *value, char *sign) {
    static const char digits[] = "0123456789";
    char plain[64];
    const char *number = field;
    const char *other = decimal == ',' ? "." : decimal ? "," : "";
    bool ok = io_parse_field(field, value) && (isnan(*value) || !strpbrk(field, other));
    *sign = 0;
    if (!ok && strlen(field) < sizeof plain) {
        const size_t minus = *field == '-';
        const size_t leading = strspn(field + minus, digits);
        const char *at = field + minus + leading;
        const char gap = (char)(leading > 0 && leading <= 3 && strchr(",. '", *at) ? *at : 0);
        char *to = (char *)memcpy(plain, field, minus + leading) + minus + leading;
        for (; gap && *at == gap && strspn(at + 1, digits) == 3; at += 4) {
            to = (char *)memcpy(to, at + 1, 3) + 3;
        }
        memcpy(to, at, strlen(at) + 1);
        ok = *at != gap && gap != decimal && !strpbrk(plain, other) && io_parse_field(plain, value);
        *sign = (char)(gap == '.' ? ',' : gap == ',' ? '.' : 0);
        number = plain;
    }
    const char *found = strpbrk(number, ",.");
    *sign = (char)(decimal || (ok && isnan(*value)) ? 0 : found ? *found : *sign);
    *value = ok ? *value : NAN;
    return ok;
}
