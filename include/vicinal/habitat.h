/* The habitat model: is a cell habitat, and is there enough habitat around it? */
#ifndef VICINAL_HABITAT_H
#define VICINAL_HABITAT_H

#include <vicinal/classes.h>
#include <vicinal/window.h>

#define VICINAL_HABITAT_NODATA 255

typedef struct vicinal_habitat_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the input, nonzero where invalid; default: none */
    const vicinal_number *classes; /* if set, a valid cell becomes 1 if it is listed, else 0 */
    size_t class_count;
    int32_t wrap_x; /* join the east and west edges, and count a cell once */
    /* On a globe, a percentage weights cells by their areas unless this is set. */
    int32_t weighs_cells_alike;
} vicinal_habitat_options;

/* Pass sizeof(vicinal_habitat_options) as `size`. */
VICINAL_API void vicinal_habitat_defaults(vicinal_habitat_options *options, size_t size);

/* Writes uint8: 255 where the center is NaN, NoData or masked; else 1 where the center is > 0 and
 * the exact sum of the window's cells that are > 0, rounded once to float64, is ≥ `threshold`;
 * else 0. A threshold of p percent is p·n/100 for a window with n valid cells. With classes or bool
 * cells it counts cells, and is refused between 0 and 1. Cells outside the grid do not exist.
 * `options` may be NULL. */
VICINAL_API vicinal_status vicinal_habitat(vicinal_context *context, const vicinal_view *input,
                                           const vicinal_view *output, const vicinal_window *window,
                                           vicinal_amount threshold,
                                           const vicinal_habitat_options *options);

#endif
