/* The order of a weighted sum, which fixes its bits.
 *
 * Each row of the window is summed from the left, starting at 0: sum = fma(w, x, sum). The rows'
 * sums are then added from the top: total = fma(v, sum, total). A separable window has its factors
 * for w and v; any other has v = 1. Σw is the same with x = 1 for each valid cell.
 *
 * A product of 0 changes only the sign of a zero, which the last step drops. So a path may take an
 * invalid cell as 0, and may use a weight of 0 where the cell is finite.
 *
 * Where the total is not finite, the sum is taken again with each x multiplied by
 * VC_OVERFLOW_SCALE, and the result is divided by that. So huge values still give a finite mean or
 * difference.
 *
 * A fraction is the mean with x = 1 for a cell that is in the classes, and else 0. */
#ifndef VC_OPS_FOCAL_WEIGHTED_ARITHMETIC_H
#define VC_OPS_FOCAL_WEIGHTED_ARITHMETIC_H

#include "sums/plan.h"

/* Whether the arithmetic is in float32, and not in float64. */
VC_EXTERN bool vc_weighs_in_singles(const vc_grid *grid);

/* The weights w and v of an offset within the grid's reach. Where wrap_x folds a window, a cell
 * takes the weight of its nearest offset that has one, and east wins a tie. */
VC_EXTERN double vc_weight_across(const vc_grid *grid, int64_t dy, int64_t dx);
VC_EXTERN double vc_weight_down(const vc_grid *grid, int64_t dy);

VC_INLINE double vc_weigh(double weight, double x, double sum, bool is_single) {
    return is_single ? fmaf((float)weight, (float)x, (float)sum) : fma(weight, x, sum);
}

#define VC_OVERFLOW_SCALE(is_single) ((is_single) ? 0x1p-96 : 0x1p-512)

/* The last step, in either precision. A sum has 1 for `weights`. */
#define VC_WEIGHTED_RESULT(total, weights) ((weights) != 0 ? (total) / (weights) + 0 : NAN)

VC_EXTERN void vc_weighted_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                     vc_worker *worker);
VC_EXTERN vicinal_status vc_weighted_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_weighted_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
