/* Option values from text, for the command and Python alike. */
#include "engine/text.h"

#include "base/float_mode.h"
#include "base/os.h"
#include "engine/context.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <vicinal/values.h>

#define MOST_CHOICES 16
#define CHOICE_SIZE 32

int vc_find_name(const char *const *names, int count, const char *text) {
    for (int i = 0; text && i < count; i++) {
        if (names[i] && strcmp(names[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

vicinal_status vc_parse_name(vicinal_context *context, const char *argument,
                             const char *const *names, int count, const char *text, int *index) {
    const int found = vc_find_name(names, count, text);
    if (found >= 0) {
        *index = found;
        return VICINAL_OK;
    }
    char choices[256] = "";
    for (int i = 0; i < count; i++) {
        if (names[i]) {
            const size_t used = strlen(choices);
            const char *joint = i == count - 1 ? " or " : ", ";
            snprintf(choices + used, sizeof choices - used, "%s%s", used ? joint : "", names[i]);
        }
    }
    return VC_BAD_ARGUMENT(context, "%s must be %s, not '%s'", argument, choices, text ? text : "");
}

vicinal_status vc_parse_choice(vicinal_context *context, const char *argument, const char *choices,
                               const char *text, void *value) {
    const size_t length = text && *text != '-' ? strlen(text) : 0;
    int index = 0;
    for (const char *at = choices; length && *at; index++, at += *at == ' ') {
        const char *name = at;
        while (*at && *at != ' ') {
            at++;
        }
        if ((size_t)(at - name) == length && memcmp(name, text, length) == 0) {
            *(int *)value = index;
            return VICINAL_OK;
        }
    }
    char texts[MOST_CHOICES][CHOICE_SIZE];
    const char *names[MOST_CHOICES];
    int count = 0;
    for (int i = 0; i < MOST_CHOICES; i++) {
        names[i] = vc_name_choice(choices, i, texts[i], CHOICE_SIZE) ? texts[i] : NULL;
        count = names[i] ? i + 1 : count;
    }
    return vc_parse_name(context, argument, names, count, text, value);
}

bool vc_name_choice(const char *choices, int value, char *text, size_t size) {
    for (int i = 0; i < value && *choices; i++) {
        choices += strcspn(choices, " ");
        choices += *choices == ' ';
    }
    snprintf(text, size, "%.*s", (int)strcspn(choices, " "), choices);
    return value >= 0 && *choices && *choices != '-';
}

/* Splits text into a number and the unit after it, without blanks. */
static bool split_unit(const char *text, double *value, char unit[16]) {
    char *end = NULL;
    *value = vc_strtod(text, &end);
    if (end == text) {
        return false;
    }
    end += strspn(end, " \t");
    const size_t length = strcspn(end, " \t");
    if (length > 15 || end[length + strspn(end + length, " \t")] != '\0') {
        return false;
    }
    memcpy(unit, end, length);
    unit[length] = '\0';
    return true;
}

vicinal_status vicinal_parse_number(vicinal_context *context, const char *name, const char *text,
                                    vicinal_number *number) {
    VC_USE_DEFAULT_FLOAT_MODE;
    double value = 0;
    char unit[16];
    if (!split_unit(text, &value, unit) || unit[0]) {
        return VC_BAD_ARGUMENT(context, "%s must be a number, not '%s'", name, text);
    }
    char *end = NULL;
    errno = 0;
    *number = value < 0 ? vicinal_integer(strtoll(text, &end, 10))
                        : vicinal_unsigned(strtoull(text, &end, 10));
    if (errno || end[strspn(end, " \t")] != '\0') {
        *number = vicinal_real(value);
    }
    return VICINAL_OK;
}

vicinal_status vicinal_parse_amount(vicinal_context *context, const char *name, const char *text,
                                    vicinal_amount *amount) {
    VC_USE_DEFAULT_FLOAT_MODE;
    double value = 0;
    char unit[16];
    if (!split_unit(text, &value, unit) || (unit[0] && strcmp(unit, "%") != 0)) {
        return VC_BAD_ARGUMENT(
            context, "%s must be a number or a percentage such as 50%%, not '%s'", name, text);
    }
    *amount = unit[0] ? vicinal_percent(value) : vicinal_absolute(value);
    return VICINAL_OK;
}

typedef struct named_unit {
    const char *name;
    double factor;
} named_unit;

/* The first of the units is the lack of one. */
static bool parse_measure(const char *text, const named_unit *units, int count, double *value,
                          bool *has_unit) {
    char unit[16];
    const bool is_split = split_unit(text, value, unit);
    for (int i = 0; is_split && i < count; i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *value *= units[i].factor;
            *has_unit = i > 0;
            return true;
        }
    }
    return false;
}

vicinal_status vicinal_parse_length(vicinal_context *context, const char *name, const char *text,
                                    double *length, bool *is_ground) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const named_unit units[] = {{"", 1},          {"m", 1},     {"km", 1000}, {"ft", 0.3048},
                                       {"mi", 1609.344}, {"cm", 1e-2}, {"mm", 1e-3}, {"um", 1e-6},
                                       {"µm", 1e-6},     {"μm", 1e-6}, {"nm", 1e-9}};
    return parse_measure(text, units, VC_COUNT(units), length, is_ground)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context,
                                 "%s must be a number of cells or a distance in m, km, ft, mi, cm, "
                                 "mm, um or nm, not '%s'",
                                 name, text);
}

vicinal_status vc_parse_area(vicinal_context *context, const char *name, const char *text,
                             double *area, bool *is_ground) {
    static const named_unit units[] = {{"", 1},
                                       {"m2", 1},
                                       {"m²", 1},
                                       {"m^2", 1},
                                       {"ha", 1e4},
                                       {"km2", 1e6},
                                       {"km²", 1e6},
                                       {"km^2", 1e6},
                                       {"ac", 4046.8564224},
                                       {"acre", 4046.8564224},
                                       {"acres", 4046.8564224}};
    return parse_measure(text, units, VC_COUNT(units), area, is_ground)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(
                     context,
                     "--%s must be a number of cells or an area in m2, ha, km2 or acres, not '%s'",
                     name, text);
}

vicinal_status vicinal_parse_bytes(vicinal_context *context, const char *name, const char *text,
                                   size_t *bytes) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const char prefixes[] = "KkMmGgTt";
    double value = 0;
    char unit[16];
    if (split_unit(text, &value, unit)) {
        const char *prefix = unit[0] ? strchr(prefixes, unit[0]) : NULL;
        const char *rest = unit + (prefix != NULL);
        value *= prefix ? vc_power_of_two(10 * (int)((prefix - prefixes) / 2 + 1)) : 1;
        if (value >= 1 && value < 0x1p62 &&
            (!*rest || strcasecmp(rest, "B") == 0 || (prefix && strcasecmp(rest, "iB") == 0))) {
            *bytes = (size_t)value;
            return VICINAL_OK;
        }
    }
    return VC_BAD_ARGUMENT(context, "%s must be a size such as 512M or 2G, not '%s'", name, text);
}

vicinal_status vicinal_parse_border(vicinal_context *context, const char *text,
                                    vicinal_border *border) {
    return vc_parse_choice(context, "border", VC_BORDERS, text, border);
}

static const char *const type_names[] = {NULL,      "bool",    "uint8",     "int8",      "uint16",
                                         "int16",   "uint32",  "int32",     "uint64",    "int64",
                                         "float32", "float64", "complex64", "complex128"};

const char *vicinal_type_name(vicinal_type type) {
    return (unsigned)type < VC_COUNT(type_names) ? type_names[type] : NULL;
}

vicinal_status vicinal_parse_type(vicinal_context *context, const char *text, vicinal_type *type) {
    return vc_parse_name(context, "dtype", type_names, VC_COUNT(type_names), text, (int *)type);
}
