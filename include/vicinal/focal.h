/* Statistics over a moving window. */
#ifndef VICINAL_FOCAL_H
#define VICINAL_FOCAL_H

#include <vicinal/values.h>
#include <vicinal/window.h>

typedef enum vicinal_stat {
    VICINAL_STAT_SUM = 1,  /* the exact sum, rounded once */
    VICINAL_STAT_MEAN = 2, /* from the exact sum */
    VICINAL_STAT_COUNT = 3 /* the number of valid cells */
} vicinal_stat;

/* A cell is invalid when it is NaN, NoData or masked. Invalid neighbors are left out. */
typedef struct vicinal_focal_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the input, nonzero where invalid; default: none */
    vicinal_border border;    /* default: shrink */
    int32_t wrap_x;           /* join the east and west edges, and count a cell once */
    vicinal_amount min_valid; /* a count, or a percentage of the whole window; default: 1 */
    int32_t fill;             /* compute where the center is invalid too */
} vicinal_focal_options;

/* Pass sizeof(vicinal_focal_options) as `size`. */
VICINAL_API void vicinal_focal_defaults(vicinal_focal_options *options, size_t size);

/* Sums and means go to float32 or float64; a count to any type that can hold it. Where there is no
 * result, a float output gets NaN and an integer output 0. `options` may be NULL. */
VICINAL_API vicinal_status vicinal_focal(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, vicinal_stat stat,
                                         const vicinal_window *window,
                                         const vicinal_focal_options *options);

/* The usual output type: uint32 for a count; else float32 for float32 input, and float64. */
VICINAL_API vicinal_type vicinal_focal_type(vicinal_stat stat, vicinal_type input);

/* "sum", "mean", "count" */
VICINAL_API vicinal_status vicinal_parse_stat(vicinal_context *context, const char *text,
                                              vicinal_stat *stat);

#endif
