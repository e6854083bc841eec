/* A cursor in a JSON text. json-c parses each name and value; the cursor only steps through the
 * outer objects and arrays, since json-c tells no positions, and a whole tree of a map is too
 * large. */
#ifndef VC_FILES_TEXT_JSON_H
#define VC_FILES_TEXT_JSON_H

#include "files/format.h"

#include <json-c/json.h>

typedef struct io_json {
    const char *path, *text, *end;
    const char *at; /* never at a blank */
    json_tokener *tokener;
    io_error *error;
    bool has_failed;
} io_json;

/* The text ends in a zero byte. Whatever it returns, end with io_json_end. */
bool io_json_begin(io_json *json, const char *path, const char *text, io_error *error);

/* True if nothing has failed, and no text is left. */
bool io_json_end(io_json *json);

/* Sets the error, with the line and column of `at`, and returns false. */
bool io_json_fail(io_json *json, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Parses a value, which the caller releases with json_object_put; null is NULL. If `value` is NULL,
 * the value is skipped. */
bool io_json_value(io_json *json, json_object **value);

/* Steps to item `index` of the array or object that `brackets` ("[]" or "{}") encloses. False past
 * its end, or on a failure. */
bool io_json_next(io_json *json, const char *brackets, int64_t index);

/* Parses a member's name and colon. A long name is cut short. */
bool io_json_name(io_json *json, char *name, size_t size);

/* The end of the value or sign before the cursor. */
const char *io_json_behind(const io_json *json);

#endif
