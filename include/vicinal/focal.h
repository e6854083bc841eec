/* Statistics over a moving window. */
#ifndef VICINAL_FOCAL_H
#define VICINAL_FOCAL_H

#include <vicinal/classes.h>
#include <vicinal/window.h>

typedef enum vicinal_stat {
    VICINAL_STAT_SUM = 1,   /* the exact sum, rounded once */
    VICINAL_STAT_MEAN = 2,  /* from the exact sum */
    VICINAL_STAT_COUNT = 3, /* the number of valid cells */
    VICINAL_STAT_VAR = 4,   /* of the population, from the exact sums of x and x² */
    VICINAL_STAT_STD = 5,
    VICINAL_STAT_MIN = 6,
    VICINAL_STAT_MAX = 7,
    VICINAL_STAT_RANGE = 8,
    VICINAL_STAT_MEDIAN = 9,
    VICINAL_STAT_PERCENTILE = 10, /* between two cells, at NumPy's default position */
    VICINAL_STAT_MAJORITY = 11,   /* the most frequent value; a tie takes the lowest */
    VICINAL_STAT_MINORITY = 12,
    VICINAL_STAT_VARIETY = 13,     /* the number of distinct values */
    VICINAL_STAT_FRACTION = 14,    /* the share of the valid cells that are in `classes` */
    VICINAL_STAT_SHANNON = 15,     /* −Σ p·ln p over the shares of the distinct values */
    VICINAL_STAT_EDGE_DENSITY = 16 /* the share of side-by-side valid pairs that differ */
} vicinal_stat;

/* The border that vicinal_focal_defaults sets. It is `mirror` for a sum or mean with negative
 * weights, and else `shrink`. */
#define VICINAL_FOCAL_USUAL_BORDER ((vicinal_border)7)

/* A cell is invalid when it is NaN, NoData or masked. Invalid neighbors are left out, except
 * that a sum or mean with negative weights has no result unless its whole window is valid. */
typedef struct vicinal_focal_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the input, nonzero where invalid; default: none */
    vicinal_border border;    /* default: VICINAL_FOCAL_USUAL_BORDER */
    int32_t wrap_x;           /* join the east and west edges, and count a cell once */
    vicinal_amount min_valid; /* a count, or a percentage of the whole window; default: 1 */
    int32_t fill;             /* compute where the center is invalid too */
    int32_t zero_fills;       /* write 0 where an integer needs a NoData and there is none */
    double percentile;        /* from 0 to 100; default: 50 */
    const vicinal_number *classes; /* for a fraction, or the edges between them and the rest */
    size_t class_count;
    vicinal_number result_nodata; /* no valid result may equal it; default: vicinal_focal_nodata */
    int32_t
        *lacks_nodata;   /* unless NULL, set to 1 if an integer needs a NoData and there is none */
    vicinal_number cval; /* the value beyond a constant border; default: 0 */
    /* With 0, a median or percentile p of n cells is the sorted cell at floor(n·p/100), or the
     * last. It is then a cell's own value. Default: 1. */
    int32_t interpolate;
    /* On a globe, a mean, variance or fraction weights cells by their areas unless this is set. */
    int32_t weighs_cells_alike;
} vicinal_focal_options;

/* Pass sizeof(vicinal_focal_options) as `size`. */
VICINAL_API void vicinal_focal_defaults(vicinal_focal_options *options, size_t size);

/* Any statistic goes to any real type. For an integer type it is computed in float64, rounded to
 * the nearest with ties to even, and stops at the type's limits. A cell's own value (min, max,
 * majority, minority) goes to the input's type exactly.
 *
 * Cells that have no result, skipped ones too, get the value that vicinal_focal_nodata gives. If
 * one is needed and there is none, that is an error, unless `zero_fills` is set. So is a rounded
 * result that equals it, which also sets `lacks_nodata`. `options` may be NULL. */
VICINAL_API vicinal_status vicinal_focal(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, vicinal_stat stat,
                                         const vicinal_window *window,
                                         const vicinal_focal_options *options);

/* The value that marks a missing result in an output of that type, and that no valid result equals.
 * It is `result_nodata` if that is set; for integers, NaN there means none. Otherwise it is NaN in
 * floats, and 0 for a count or variety, but the type's greatest value if a valid count can be 0. A
 * cell's own value, a mean or a percentile has the input's `nodata` in an integer type that can
 * hold it, unless a constant border brings that in as a valid value. Any other has none. */
VICINAL_API vicinal_status vicinal_focal_nodata(vicinal_context *context, vicinal_type output,
                                                vicinal_stat stat, const vicinal_window *window,
                                                const vicinal_focal_options *options,
                                                vicinal_number *nodata);

#define VICINAL_SPARE_CANDIDATES 255

/* Finds a `result_nodata` for integers: the value nearest the type's limit that is not 0, and that
 * no cell outside `mask` holds. The limit is the greatest value, or with a sign the least. `spare`
 * is none if all the candidates occur. `seen` has a byte for each candidate, and starts as zeros;
 * pass it on from call to call to search an input in parts. It works where the input lies, and
 * waits for a GPU. `mask` may be NULL. */
VICINAL_API vicinal_status vicinal_find_spare_value(vicinal_context *context,
                                                    const vicinal_view *input,
                                                    const vicinal_view *mask, uint8_t *seen,
                                                    vicinal_number *spare);

/* The usual output type: the input's for a cell's own value; uint32 for a count or variety; float32
 * for a fraction, Shannon's index and edge density; else float32 for float32 input, and float64. */
VICINAL_API vicinal_type vicinal_focal_type(vicinal_stat stat, vicinal_type input);

/* Whether the result is one of the window's cells, so that NoData and a color table still apply. */
VICINAL_API bool vicinal_stat_is_cell(vicinal_stat stat);

/* Whether a statistic uses `classes`. The others refuse them. */
VICINAL_API bool vicinal_stat_takes_classes(vicinal_stat stat);

/* "sum", "mean", "count", "var", "std", "min", "max", "range", "median", "majority", "minority",
 * "variety", "fraction", "shannon", "edge_density" */
VICINAL_API vicinal_status vicinal_parse_stat(vicinal_context *context, const char *text,
                                              vicinal_stat *stat);

/* The same, or a percentile such as "p90" or "p2.5", which sets `percentile`. */
VICINAL_API vicinal_status vicinal_parse_statistic(vicinal_context *context, const char *text,
                                                   vicinal_stat *stat, double *percentile);

#endif
