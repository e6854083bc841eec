/* Means, medians and extremes of 3×3 and 5×5 cells on the GPU. */
#ifndef VC_OPS_FOCAL_SQUARES_SQUARES_H
#define VC_OPS_FOCAL_SQUARES_SQUARES_H
#include "ops/focal/order/squares.h"

/* Whether vc_squares_cuda takes a grid. It rounds by itself. */
VC_INLINE bool vc_squares_suit_gpu(const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_source *source = &grid->source;
    const vicinal_type target = grid->targets->type;
    const bool is_extreme = spec->stat == VICINAL_STAT_MIN || spec->stat == VICINAL_STAT_MAX;
    const int64_t stride = vc_max(source->cells.col_stride, -source->cells.col_stride);
    return vc_small_square(grid) &&
           (is_extreme || spec->stat == VICINAL_STAT_MEAN || vc_has_square_medians(grid)) &&
           (vc_type_size(source->type) < 4 || source->type == VICINAL_FLOAT32) &&
           (target == source->type || (target == VICINAL_FLOAT32 && !is_extreme)) &&
           !source->swapped && stride < VC_CACHE_LINE &&
           vc_max(source->x.length, source->y.length) < INT32_MAX / VC_CACHE_LINE;
}

VC_EXTERN vicinal_status vc_squares_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
