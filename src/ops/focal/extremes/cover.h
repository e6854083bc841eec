/* A window as a cover of blocks that may overlap, which changes no extreme.
 *
 * A table starts as the keys of the input, with 0 for an invalid cell. Each step replaces every
 * word by the larger of itself and the word a fixed distance on, so that it is the maximum of a run
 * of cells up to twice as long, as in a sparse table. A span is then two taps, one at each end,
 * from the last table whose runs fit in it. The last runs grow downward too, to cover rows that are
 * alike: 6 steps and 56 taps for the circle of radius 20, and one tap for a rectangle. A minimum is
 * the maximum of the flipped keys.
 *
 * A window too tall for the table is cut into strips of rows, each with a table of its own. */
#ifndef VC_OPS_FOCAL_EXTREMES_COVER_H
#define VC_OPS_FOCAL_EXTREMES_COVER_H

#include "sums/key.h"
#include "sums/plan.h"

/* Distances count the words of a table, whose first lies reach_cols left of the first result. */
typedef struct vc_cover_step {
    int64_t first_tap, end_tap; /* to read, an even number of them */
    int64_t shift;              /* to grow by afterwards; 0 at the end of a strip */
} vc_cover_step;

typedef struct vc_cover_strip {
    int64_t top, rows; /* of the window, from its center */
    int64_t first_step, end_step;
} vc_cover_strip;

typedef struct vc_window_cover {
    int64_t strip_count, step_count, tap_count;
    vc_cover_strip *strips;
    vc_cover_step *steps;
    int64_t *taps;
} vc_window_cover;

VC_EXTERN vicinal_status vc_cover_build(vicinal_context *context, const vc_footprint *footprint,
                                        int64_t strip_rows, int64_t pitch, vc_window_cover *cover);
VC_EXTERN void vc_cover_release(vicinal_context *context, vc_window_cover *cover);

/* Whether results depend on each window's count of valid cells. If not, a valid center is all that
 * a result needs. */
VC_INLINE bool vc_extremes_need_count(const vc_focal_plan *plan) {
    return plan->spec.min_valid > 1 || plan->spec.fill || !plan->footprint.holds_center;
}

/* The statistic's bits from the highest and lowest keys. */
VC_INLINE uint64_t vc_extreme_bits(vicinal_stat stat, uint64_t high, uint64_t low,
                                   vicinal_type type, vicinal_type target) {
    if (stat != VICINAL_STAT_RANGE) {
        return vc_key_result(stat == VICINAL_STAT_MAX ? high : low, type, target);
    }
    /* The keys of integers differ as they do, also where float64 would round them. */
    const bool is_long = type == VICINAL_INT64 || type == VICINAL_UINT64;
    return vc_value_bits(is_long ? (double)(high - low)
                                 : vc_key_value(high, type) - vc_key_value(low, type),
                         target);
}

VC_EXTERN vicinal_status vc_extremes_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_extremes_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
