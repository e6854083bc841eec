/* A cursor in a JSON text, with errors that give the line and column. */
#include "files/text/json.h"

#include "base/portable.h"

#include <limits.h>
#include <stdarg.h>

#define BLANKS " \t\r\n"
#define MOST_DEPTH 256

static void step(io_json *json, size_t bytes) {
    json->at += bytes + strspn(json->at + bytes, BLANKS);
}

bool io_json_begin(io_json *json, const char *path, const char *text, io_error *error) {
    *json = (io_json){.path = path,
                      .text = text,
                      .end = text + strlen(text),
                      .at = text,
                      .tokener = json_tokener_new_ex(MOST_DEPTH),
                      .error = error};
    if (!json->tokener) {
        return io_json_fail(json, text, "out of memory");
    }
    json_tokener_set_flags(json->tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    step(json, 0);
    return true;
}

bool io_json_end(io_json *json) {
    if (json->tokener) {
        json_tokener_free(json->tokener);
    }
    return !json->has_failed &&
           (!*json->at || io_json_fail(json, json->at, "more text follows the end of the JSON"));
}

bool io_json_fail(io_json *json, const char *at, const char *format, ...) {
    char cause[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    long long line = 1;
    long long column = 1;
    for (const char *c = json->text; c < at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    json->has_failed = true;
    return IO_FAIL(json->error, "%s, line %lld, column %lld: %s", json->path, line, column,
                   at >= json->end ? "the JSON is truncated" : cause);
}

bool io_json_value(io_json *json, json_object **value) {
    json_tokener_reset(json->tokener);
    json_object *found = json_tokener_parse_ex(json->tokener, json->at,
                                               (int)vc_min(json->end - json->at + 1, INT_MAX));
    const enum json_tokener_error cause = json_tokener_get_error(json->tokener);
    const size_t used =
        (size_t)vc_min((int64_t)json_tokener_get_parse_end(json->tokener), json->end - json->at);
    if (cause != json_tokener_success) {
        return io_json_fail(json, json->at + used, "bad JSON: %s",
                            cause == json_tokener_continue ? "a value is longer than 2 GB"
                                                           : json_tokener_error_desc(cause));
    }
    if (value) {
        *value = found;
    } else {
        json_object_put(found);
    }
    step(json, used);
    return true;
}

static bool expect(io_json *json, char sign) {
    if (*json->at != sign) {
        return io_json_fail(json, json->at, "expected '%c'", sign);
    }
    step(json, 1);
    return true;
}

bool io_json_next(io_json *json, const char *brackets, int64_t index) {
    if (json->has_failed || (index == 0 && !expect(json, brackets[0]))) {
        return false;
    }
    if (*json->at == brackets[1]) {
        step(json, 1);
        return false;
    }
    if (index > 0 && *json->at != ',') {
        return io_json_fail(json, json->at, "expected ',' or '%c'", brackets[1]);
    }
    step(json, index > 0);
    return true;
}

bool io_json_name(io_json *json, char *name, size_t size) {
    json_object *string = NULL;
    if (*json->at != '"') {
        return io_json_fail(json, json->at, "expected a name in double quotes");
    }
    if (!io_json_value(json, &string)) {
        return false;
    }
    snprintf(name, size, "%s", json_object_get_string(string));
    json_object_put(string);
    return expect(json, ':');
}

const char *io_json_behind(const io_json *json) {
    const char *at = json->at;
    while (at > json->text && strchr(BLANKS, at[-1])) {
        at--;
    }
    return at;
}
