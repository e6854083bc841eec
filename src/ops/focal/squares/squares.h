/* Means, medians and extremes of 3×3 and 5×5 cells on the GPU, and extremes of larger rectangles.
 */
#ifndef VC_OPS_FOCAL_SQUARES_SQUARES_H
#define VC_OPS_FOCAL_SQUARES_SQUARES_H
#include "ops/focal/order/squares.h"

/* Whether vc_squares_cuda takes a grid. It rounds by itself. */
VC_EXTERN bool vc_squares_suit_gpu(const struct vc_gpu *gpu, const vc_grid *grid);
VC_EXTERN vicinal_status vc_squares_cuda(struct vc_gpu *gpu, const vc_grid *grid);

VC_EXTERN bool vc_rectangles_suit_gpu(const struct vc_gpu *gpu, const vc_grid *grid);
VC_EXTERN vicinal_status vc_rectangle_extremes(struct vc_gpu *gpu, const vc_grid *grid);

#endif
