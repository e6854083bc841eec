/* The CPU path: each thread takes a tile, and sums its windows from summed-area tables. */
#ifndef VC_FOCAL_CPU_H
#define VC_FOCAL_CPU_H

#include "core/rows.h"
#include "focal/limbs.h"
#include "focal/plan.h"

/* Where a pair's two corners lie in the table, in words. */
typedef struct vc_pair_offsets {
    int64_t plus, minus;
} vc_pair_offsets;

/* The same for all tiles of a call. */
typedef struct vc_tile_layout {
    int64_t rows, cols;              /* of a full tile */
    int64_t table_pitch, sums_pitch; /* in words */
    int64_t table_bytes;
    const vc_pair_offsets *offsets;
    /* Where the buffers of vc_tile_work start in a thread's scratch. */
    size_t raw, codes, values, digits, lines, table, counts, sums[VC_MAX_LIMBS + 1];
    size_t bytes;
} vc_tile_layout;

/* One tile on one thread. */
typedef struct vc_tile_work {
    const vc_focal_rule *rule;
    const vc_source *source;
    const vc_target *target;
    const vc_footprint *footprint;
    const vc_tile_layout *layout;
    vc_worker *worker;
    vc_box tile;
    int64_t top, left, height, width; /* the input, with a spare column on the left */

    /* Each of these holds one row of input. */
    char *raw;
    uint8_t *codes;
    void *values, *digits;

    double *lines; /* two rows of results in the making, and one to commit */
    char *table;
    uint32_t *counts;             /* a plane: the valid cells of each window */
    char *sums[VC_MAX_LIMBS + 1]; /* planes: one for each limb, and one for infinities */
} vc_tile_work;

VC_INLINE vc_row vc_work_row(const vc_tile_work *work, int64_t y, int64_t x, int64_t count) {
    return vc_source_row(work->source, work->tile.layer, y, x, count, work->raw);
}

/* Fills work->digits with the words to be summed for input row y. */
typedef void vc_digit_source(vc_tile_work *work, int64_t y, void *state);

/* Sums the windows of the tile into a plane, in words of `lane` bytes: 2, 4 or 8. False when the
 * call was cancelled. */
typedef bool vc_window_summer(vc_tile_work *work, int lane, vc_digit_source *source, void *state,
                              void *plane);

/* Each loader converts `count` cells from (y, x). */
/* To work->codes, as vc_center_code. */
typedef void vc_code_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count);
/* To work->values as doubles: NaN where invalid, and not negative for the habitat model. */
typedef void vc_value_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count);
/* To work->values as floats, by vc_weight. Gives the bits of the largest. */
typedef uint32_t vc_weight_loader(vc_tile_work *work, int64_t y, int64_t x, int64_t count,
                                  uint32_t *rounded);

/* Sets *counts to the plane of counts, or to NULL when the rule's `cells` serves for every window.
 * False when the call was cancelled. */
typedef bool vc_valid_counter(vc_tile_work *work, const uint32_t **counts);

/* False when the method cannot settle this tile. */
typedef bool vc_tile_method(vc_tile_work *work);

vc_code_loader VC_EVERY_LEVEL(vc_load_codes);
vc_value_loader VC_EVERY_LEVEL(vc_load_values);
vc_weight_loader VC_EVERY_LEVEL(vc_load_weights);
vc_window_summer VC_EVERY_LEVEL(vc_sum_windows);
vc_valid_counter VC_EVERY_LEVEL(vc_count_valid);
vc_tile_method VC_EVERY_LEVEL(vc_habitat_bounds);
vc_tile_method VC_EVERY_LEVEL(vc_focal_limbs);

#endif
