/* Error messages that quote the faulty line of a rule, also from a compiler's log. */
#include "base/spelling.h"
#include "ops/apply/source.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_QUOTED 160

/* Where a line starts, or NULL if the text has fewer. */
static const char *find_line(const char *text, int line) {
    for (; line > 1; line--) {
        text += strcspn(text, "\r\n");
        if (!*text) {
            return NULL;
        }
        text += 1 + (text[0] == '\r' && text[1] == '\n');
    }
    return text + strspn(text, " \t");
}

/* It is also the name of the file that the compilers see. */
static const char *title_of(const vc_rule_text *text) {
    return text->kind == VC_TEXT_HELPERS ? "helpers" : "rule";
}

vicinal_status vc_rule_blame(vicinal_context *context, const vc_rule_text *text, int line,
                             const char *format, ...) {
    char cause[300];
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (line < 0 && text->helpers) {
        text = text->helpers;
        line = -line;
    }
    const char *title = title_of(text);
    const char *quoted = find_line(text->given, line);
    if (!quoted) { /* the rule has renumbered its lines */
        return VC_BAD_ARGUMENT(context, "%s: %s", title, cause);
    }
    const int whole = (int)strcspn(quoted, "\r\n");
    int length = (int)vc_min(whole, MOST_QUOTED);
    while (length > 0 && (quoted[length] & 0xc0) == 0x80) { /* within a UTF-8 character */
        length--;
    }
    return VC_BAD_ARGUMENT(context, "%s, line %d: %s: `%.*s%s`", title, line, cause, length, quoted,
                           length < whole ? "..." : "");
}

/* The last line before this one that has code, or 1. */
static int line_before(const vc_rule_text *text, int line) {
    int found = 1;
    int at_line = 1;
    for (const char *at = text->body.data; *at && at_line < line; at++) {
        at_line += *at == '\n';
        found = *at != '\n' && *at != ' ' ? at_line : found;
    }
    return found;
}

static bool heads_statement(const char *line) {
    line += strspn(line, "} ");
    return strncmp(line, "if", 2) == 0 || strncmp(line, "for", 3) == 0 ||
           strncmp(line, "else", 4) == 0 || strncmp(line, "while", 5) == 0;
}

/* A compiler often notices a missing semicolon only at the next statement. */
static int line_at_fault(const vc_rule_text *text, int line, const char *message) {
    if (!find_line(text->body.data, line)) {
        return line_before(text, line);
    }
    if (line == 1 || !strstr(message, "expected") ||
        (!strstr(message, "';'") && !strstr(message, "\";\""))) {
        return line;
    }
    const int before = line_before(text, line);
    const char *start = find_line(text->body.data, before);
    size_t length = strcspn(start, "\n");
    while (length > 0 && start[length - 1] == ' ') {
        length--;
    }
    const bool ends_open = length > 0 && start[0] != '#' && !strchr(";{}:,", start[length - 1]);
    return ends_open && !heads_statement(start) ? before : line;
}

/* GCC and Clang say "rule:3:9: error: …", and NVRTC says "rule(3): error: …". */
vicinal_status vc_rule_diagnose(vicinal_context *context, const vc_rule_text *text,
                                const char *compiler, const char *log) {
    char message[280];
    for (const char *at = log; *at; at += strcspn(at, "\n"), at += *at != '\0') {
        snprintf(message, sizeof message, "%.*s", (int)strcspn(at, "\n"), at);
        const char *error = strstr(message, ": error");
        const char *undefined = strstr(message, "undefined reference");
        const vc_rule_text *part = text->helpers && *message == 'h' ? text->helpers : text;
        const size_t length = strlen(title_of(part));
        if (error && strncmp(message, title_of(part), length) == 0 &&
            strchr(":(", message[length])) {
            const char *cause = error + 1 + strcspn(error + 1, ":");
            const int line =
                line_at_fault(part, (int)strtol(message + length + 1, NULL, 10), cause);
            return vc_rule_blame(context, part, line, "%s", cause + strspn(cause, ": "));
        }
        if (undefined || (undefined = strstr(message, "Unresolved extern"))) {
            return VC_BAD_ARGUMENT(context, "rule: %s", undefined);
        }
    }
    const char *error = strstr(log, "error:");
    while (error && error > log && error[-1] != '\n') {
        error--;
    }
    error = error ? error : *log ? log : "it gave no reason";
    return VC_FAIL(context, VICINAL_ERROR_COMPILER, "%s could not compile the rule: %.*s", compiler,
                   (int)strcspn(error, "\n"), error);
}
