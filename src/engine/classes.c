/* Parsing and checking lists of classes, for every front end. */
#include "base/float_mode.h"
#include "base/number.h"
#include "base/spelling.h"
#include "engine/context.h"

#include <stdio.h>
#include <vicinal/classes.h>

#define MAX_CLASSES (1 << 24)
#define TEXT_SIZE 96

static bool is_whole(vicinal_number number) { return number.kind != VICINAL_NUMBER_REAL; }

static bool is_negative(vicinal_number whole) {
    return whole.kind == VICINAL_NUMBER_INTEGER && whole.as.integer < 0;
}

/* The dash between the ends of a range, or NULL. It follows a digit, as no sign does. */
static char *find_dash(char *item) {
    char last = '\0';
    for (char *at = item; *at; at++) {
        if (*at == '-' && last >= '0' && last <= '9') {
            return at;
        }
        last = (char)(*at == ' ' ? last : *at);
    }
    return NULL;
}

/* Parses a number or a range. `more` is the number of values that follow the first. */
static bool parse_item(vicinal_context *context, const char *text, size_t length,
                       vicinal_number *first, uint64_t *more) {
    char item[TEXT_SIZE];
    snprintf(item, sizeof item, "%.*s", (int)length, text);
    char *dash = find_dash(item);
    if (dash) {
        *dash = '\0';
    }
    *more = 0;
    if (length >= sizeof item || vicinal_parse_number(context, "", item, first) != VICINAL_OK) {
        return false;
    }
    if (!dash) {
        return true;
    }
    vicinal_number last;
    if (vicinal_parse_number(context, "", dash + 1, &last) != VICINAL_OK || !is_whole(*first) ||
        !is_whole(last)) {
        return false;
    }
    const uint64_t low = first->as.unsigned_integer;
    const uint64_t high = last.as.unsigned_integer;
    if (is_negative(*first) == is_negative(last)) {
        *more = high - low;
        return low <= high;
    }
    *more = high > MAX_CLASSES ? high : high - low; /* so that it cannot wrap */
    return is_negative(*first);
}

vicinal_status vicinal_parse_classes(vicinal_context *context, const char *name, const char *text,
                                     vicinal_number *classes, size_t capacity, size_t *count) {
    *count = 0;
    for (const char *item = text;; item++) {
        const size_t length = strcspn(item, ",");
        vicinal_number value;
        uint64_t more = 0;
        if (!parse_item(context, item, length, &value, &more)) {
            return VC_BAD_ARGUMENT(context,
                                   "each of %s must be a number, or a rising range of whole "
                                   "numbers such as 41-43, not '%.*s'",
                                   name, (int)length, item);
        }
        if (more >= MAX_CLASSES - *count) {
            return VC_BAD_ARGUMENT(context, "%s lists more than %d values", name, MAX_CLASSES);
        }
        for (size_t i = *count; i <= *count + more && i < capacity; i++) {
            classes[i] = value;
            value.as.unsigned_integer++;
        }
        *count += more + 1;
        item += length;
        if (!*item) {
            return VICINAL_OK;
        }
    }
}

/* A real number is rounded for a float type, but an integer must not turn into its neighbor. */
static bool can_hold(vicinal_type type, vicinal_number number, uint64_t *bits) {
    if (!vc_number_bits(number, type, bits)) {
        return false;
    }
    uint64_t word = 0;
    return !vc_type_is_float(type) || !is_whole(number) ||
           (vc_number_bits(vicinal_real(vc_bits_value(*bits, type)),
                           is_negative(number) ? VICINAL_INT64 : VICINAL_UINT64, &word) &&
            word == number.as.unsigned_integer);
}

vicinal_status vicinal_check_classes(vicinal_context *context, const vicinal_number *classes,
                                     size_t count, vicinal_type type, vicinal_number nodata) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (!classes || count < 1 || count > MAX_CLASSES) {
        return VC_BAD_ARGUMENT(context, "classes must list from 1 to %d values, not %zu",
                               MAX_CLASSES, classes ? count : 0);
    }
    if (type < VICINAL_BOOL || type > VICINAL_FLOAT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "classes need cells of a real type");
    }
    uint64_t nodata_bits = 0;
    const bool has_nodata = vc_number_bits(nodata, type, &nodata_bits);
    char text[TEXT_SIZE];
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (!can_hold(type, classes[i], &bits)) {
            return VC_BAD_ARGUMENT(context, "classes lists %s, which no valid cell of %s can hold",
                                   vc_spell_number(classes[i], text, sizeof text),
                                   vicinal_type_name(type));
        }
        if (has_nodata && bits == nodata_bits) {
            return VC_BAD_ARGUMENT(context,
                                   "classes lists %s, which is the input's NoData: leave it out, "
                                   "or pass --nodata=none",
                                   vc_spell_number(classes[i], text, sizeof text));
        }
    }
    return VICINAL_OK;
}
