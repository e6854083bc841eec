/* The small values that options are made of, and their spelling as text. */
#ifndef VICINAL_VALUES_H
#define VICINAL_VALUES_H

#include <vicinal/view.h>

/* What a window finds beyond the edge, shown for the row a b c. */
typedef enum vicinal_border {
    VICINAL_BORDER_SHRINK = 0,   /* nothing: those cells do not exist */
    VICINAL_BORDER_CONSTANT = 1, /* 0 0 | a b c */
    VICINAL_BORDER_NEAREST = 2,  /* a a | a b c */
    VICINAL_BORDER_REFLECT = 3,  /* b a | a b c */
    VICINAL_BORDER_MIRROR = 4,   /* c b | a b c */
    VICINAL_BORDER_WRAP = 5,     /* b c | a b c */
    VICINAL_BORDER_SKIP = 6      /* the result is 0 where the window does not fit */
} vicinal_border;

typedef enum vicinal_number_kind {
    VICINAL_NUMBER_NONE = 0,
    VICINAL_NUMBER_REAL = 1,
    VICINAL_NUMBER_INTEGER = 2,
    VICINAL_NUMBER_UNSIGNED = 3
} vicinal_number_kind;

/* A cell value, such as NoData or a class, that loses no bit of any type. It is compared in the
 * array's own type: rounded for a float array, and matching no cell if an integer array cannot
 * hold it. */
typedef struct vicinal_number {
    vicinal_number_kind kind;
    union {
        double real;
        int64_t integer;
        uint64_t unsigned_integer;
    } as;
} vicinal_number;

VICINAL_API vicinal_number vicinal_real(double value);
VICINAL_API vicinal_number vicinal_integer(int64_t value);
VICINAL_API vicinal_number vicinal_unsigned(uint64_t value);

/* A plain value, or a percentage of a number of cells. */
typedef struct vicinal_amount {
    double value;
    int32_t is_percent;
} vicinal_amount;

VICINAL_API vicinal_amount vicinal_absolute(double value);
VICINAL_API vicinal_amount vicinal_percent(double percent);

/* Parsers, the same in every locale. `name` is the argument that an error message blames. */

/* "-9999", "1e30", "nan" */
VICINAL_API vicinal_status vicinal_parse_number(vicinal_context *context, const char *name,
                                                const char *text, vicinal_number *number);
/* "12.5" or "50%" */
VICINAL_API vicinal_status vicinal_parse_amount(vicinal_context *context, const char *name,
                                                const char *text, vicinal_amount *amount);
/* "20" as it is, or "500m", "2km", "300ft", "1mi" in meters, with `is_ground` set */
VICINAL_API vicinal_status vicinal_parse_length(vicinal_context *context, const char *name,
                                                const char *text, double *length, bool *is_ground);
/* "65536", "64K", "512M", "2GiB": powers of 1024 */
VICINAL_API vicinal_status vicinal_parse_bytes(vicinal_context *context, const char *name,
                                               const char *text, size_t *bytes);
/* "shrink", "constant", ... */
VICINAL_API vicinal_status vicinal_parse_border(vicinal_context *context, const char *text,
                                                vicinal_border *border);
/* "uint8", "float32", ... */
VICINAL_API vicinal_status vicinal_parse_type(vicinal_context *context, const char *text,
                                              vicinal_type *type);

#endif
