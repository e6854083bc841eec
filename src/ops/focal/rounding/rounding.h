/* The paths of a result that is rounded to integers. Where a family cannot round by itself, the
 * result is computed in floats, a piece at a time, and is then rounded. */
#ifndef VC_OPS_FOCAL_ROUNDING_ROUNDING_H
#define VC_OPS_FOCAL_ROUNDING_ROUNDING_H
#include "sums/plan.h"
#include "sums/rounding.h"

/* The grid's source holds the floats. */
VC_EXTERN vicinal_status vc_round_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* For a family's CUDA path, on a grid that none of its kernels can round. */
VC_EXTERN vicinal_status vc_round_in_pieces(struct vc_gpu *gpu, const vc_grid *grid);

#ifndef __CUDACC__
extern const vc_grid_paths vc_rounding_paths;
#endif

#endif
