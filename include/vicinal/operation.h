/* The descriptors of the operations, from which a front end learns their options. */
#ifndef VICINAL_OPERATION_H
#define VICINAL_OPERATION_H

#include <vicinal/values.h>

/* Text can spell a value of any type, as on a command line. */
typedef enum vicinal_option_type {
    VICINAL_TAKES_SWITCH = 1,  /* 0 or 1; as text "false" or "true", or "" for true */
    VICINAL_TAKES_INTEGER = 2, /* from `least` to `most` */
    VICINAL_TAKES_SEED = 3,    /* a whole number from 0 to 2^64 − 1 */
    VICINAL_TAKES_REAL = 4,
    VICINAL_TAKES_CELL = 5,   /* a cell's value, which loses no bit */
    VICINAL_TAKES_AMOUNT = 6, /* a number, or a percentage such as "50%" */
    VICINAL_TAKES_CHOICE = 7, /* one of `choices` */
    VICINAL_TAKES_TYPE = 8,   /* such as "float32" */
    VICINAL_TAKES_TEXT = 9,
    VICINAL_TAKES_ANY = 10 /* a number, a text, a list or an array, as its help says */
} vicinal_option_type;

enum {
    VICINAL_OPTION_REQUIRED = 1,
    VICINAL_OPTION_LIST = 2,      /* a flag that is given twice adds to its list */
    VICINAL_OPTION_REPEATS = 4,   /* each time that it is given counts by itself */
    VICINAL_OPTION_NEGATABLE = 8, /* a switch that is neither on nor off by default */
    VICINAL_OPTION_NO_FLAG = 16,  /* only a program can give it */
    VICINAL_OPTION_NONZERO = 32,
    VICINAL_OPTION_MAY_BE_NAN = 64
};

/* Later releases may add fields at the end of this struct and of the next two. */
typedef struct vicinal_option_info {
    const char *name; /* as a keyword; its flag has dashes for the underscores */
    vicinal_option_type type;
    uint32_t flags;
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    const char *choices; /* parted by blanks; a dash stands for a value that has no name */
    int64_t least, most;
    size_t offset; /* for the library */
} vicinal_option_info;

typedef enum vicinal_kind {
    VICINAL_KIND_GRID = 1,
    VICINAL_KIND_TABLE = 2,
    VICINAL_KIND_CONTOURS = 3
} vicinal_kind;

/* An input or an output. */
typedef struct vicinal_port {
    const char *name;
    vicinal_kind kind;
    bool is_optional;
    bool repeats; /* there may be several, as of the results of several windows */
} vicinal_port;

/* What a result needs of the input. A plan tells how far that reaches with given options. */
typedef enum vicinal_reading {
    VICINAL_READS_NOTHING = 0,
    VICINAL_READS_HALO = 1,   /* the cells around it */
    VICINAL_READS_LINES = 2,  /* its line of samples, or a stretch of that */
    VICINAL_READS_PLANES = 3, /* the whole of its plane */
    VICINAL_READS_ALL = 4,    /* the whole of a plane or a volume, which is no batch */
    VICINAL_READS_POINTS = 5  /* contours */
} vicinal_reading;

typedef struct vicinal_operation {
    const char *name, *summary;
    vicinal_reading reading;
    const vicinal_port *inputs[3], *outputs[8]; /* each list ends in NULL */
} vicinal_operation;

/* The operation with this number, from 0, or with this name; or NULL. */
VICINAL_API const vicinal_operation *vicinal_operation_at(int index);
VICINAL_API const vicinal_operation *vicinal_find_operation(const char *name);

/* NULL past the last. */
VICINAL_API const vicinal_option_info *vicinal_option_at(const vicinal_operation *operation,
                                                         int index);

/* Writes an option's default as text. False if it has none, so that leaving it out means something
 * that no value does. */
VICINAL_API bool vicinal_option_default(const vicinal_operation *operation, int index, char *text,
                                        size_t size);

#endif
