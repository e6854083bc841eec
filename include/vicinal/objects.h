/* Objects: labeling and measuring them, the distance to them, and morphology.
 *
 * The layers of a view are a batch of planes unless `is_volume` is set. The input must be a whole
 * grid, but an output may be a region of it. A cell is missing when it is NaN, NoData or masked. */
#ifndef VICINAL_OBJECTS_H
#define VICINAL_OBJECTS_H

#include <vicinal/call.h>
#include <vicinal/grains.h>
#include <vicinal/window.h>

/* Each function reads the fields that its comment names, and the first five. */
typedef struct vicinal_object_options {
    size_t size;
    vicinal_number nodata;     /* default: none */
    const vicinal_view *mask;  /* bytes beside the input, nonzero where missing; default: none */
    int32_t is_volume;         /* default: 0 */
    vicinal_boundary boundary; /* open (default), periodic or wrap_x */

    int32_t connectivity; /* 4 or 8, and in a volume 6, 18 or 26; default: 0 for the usual one */
    int32_t invert;
    const vicinal_number *classes; /* the values that make up objects; default: all but 0 */
    size_t class_count;
    vicinal_number background; /* default: 0 */
    double min_size, max_size; /* default: 0 and infinity */
    int32_t sizes_are_areas;   /* those two are in the squared units of `spacing`, not in cells */
    int32_t unused;
    vicinal_spacing spacing;      /* default: cells with sides of 1 */
    double max_distance;          /* default: infinity */
    vicinal_number result_nodata; /* for missing integers; default: `nodata`, or else 0 */
    vicinal_number values_nodata;
    const vicinal_view *values_mask;
} vicinal_object_options;

/* Pass sizeof(vicinal_object_options) as `size`. `options` may be NULL in the calls below. */
VICINAL_API void vicinal_object_defaults(vicinal_object_options *options, size_t size);

/* Numbers the objects from 1, in raster order of their first cells, and writes 0 elsewhere. An
 * object is a connected set of valid cells of one value other than `background`, or else of any of
 * the `classes`. The usual `connectivity` is the greatest. Objects under `min_size` become 0. `out`
 * is uint32. Unless `count` is NULL, it gets the greatest label. */
VICINAL_API vicinal_status vicinal_label(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *out,
                                         const vicinal_object_options *options, uint32_t *count);

/* Writes 1 for the nonzero cells or those of the `classes`, and for the holes among them, up to
 * `max_size`. A hole is a set of the other cells, joined by their faces, that reaches no edge.
 * `out` is bool, or uint8 with 255 in missing cells. */
VICINAL_API vicinal_status vicinal_fill_holes(vicinal_context *context, const vicinal_view *input,
                                              const vicinal_view *out,
                                              const vicinal_object_options *options);

/* Each region of one value under `min_size` follows largest neighbors until one reaches that size,
 * and takes its value. It stays as it is if none does. Of equal neighbors, the one that begins
 * first is the largest. The usual `connectivity` is the least. `out` has the input's type, and
 * `result_nodata` in missing cells. */
VICINAL_API vicinal_status vicinal_sieve(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *out,
                                         const vicinal_object_options *options);

/* Writes the distance, by `spacing`, from each cell to the nearest target: a valid cell that is
 * nonzero or of the `classes`, or with `invert` any other valid one. `out` is float32 or float64,
 * with NaN in missing cells and infinity where no target lies within `max_distance`. With that
 * limit, the input may be a region that covers it.
 *
 * Unless `nearest` is NULL it gets the target's value, or `result_nodata`, in the input's type or a
 * float type. Of targets at one distance, that in the first column wins, then that in the first
 * row, and then that in the first layer. */
VICINAL_API vicinal_status vicinal_distance(vicinal_context *context, const vicinal_view *input,
                                            const vicinal_view *out, const vicinal_view *nearest,
                                            const vicinal_object_options *options);

/* Gives a row for each label but 0, in ascending order, with the columns that docs/objects.md
 * lists. `labels` may have any type whose valid cells are whole numbers from 0 to 2^32 − 1.
 * `values` may be NULL; it lies where the labels lie, and has `values_nodata` and `values_mask`.
 * Lengths and areas follow `spacing`. */
VICINAL_API vicinal_status vicinal_measure(vicinal_context *context, const vicinal_view *labels,
                                           const vicinal_view *values,
                                           const vicinal_object_options *options,
                                           vicinal_table *table);

typedef enum vicinal_morphology_kind {
    VICINAL_ERODE = 1,   /* the minimum over the window */
    VICINAL_DILATE = 2,  /* the maximum over the mirrored window */
    VICINAL_OPENING = 3, /* the first and then the second */
    VICINAL_CLOSING = 4  /* the second and then the first */
} vicinal_morphology_kind;

/* Works on planes. Missing cells and those outside are left out of each window. `out` has the
 * input's type, and `result_nodata` in missing cells. The input may be a region that covers the
 * window's reach, or twice that for an opening or a closing. */
VICINAL_API vicinal_status vicinal_morphology(vicinal_context *context, const vicinal_view *input,
                                              const vicinal_view *out, vicinal_morphology_kind kind,
                                              const vicinal_window *window,
                                              const vicinal_object_options *options);

#endif
