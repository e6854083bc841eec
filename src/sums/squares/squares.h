/* Windows of 3×3 and 5×5 cells on the CPU. These are so small that a row is best read, combined and
 * written in the cells' own size, with each column combined once for all the windows that hold it.
 */
#ifndef VC_SUMS_SQUARES_SQUARES_H
#define VC_SUMS_SQUARES_SQUARES_H
#include "base/isa.h"
#include "sums/plan.h"

/* The side of a grid's window if it is such a square, and else 0. */
VC_INLINE int vc_small_square(const vc_grid *grid) {
    const vicinal_type type = grid->source.type;
    const int64_t side = 2 * grid->reach_rows + 1;
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    return vc_type_size(type) <= 4 && type != VICINAL_BOOL && !spec->has_classes &&
                   !((const vc_focal_plan *)grid->plan)->window.is_weighted &&
                   (side == 3 || side == 5) && grid->reach_cols == grid->reach_rows &&
                   spec->cells == side * side
               ? (int)side
               : 0;
}

/* The bits of the least magnitude that leaves sums of 25 floats exact in a double, from those of
 * the greatest. */
VC_INLINE uint32_t vc_least_exact_float(uint32_t largest) {
    const uint32_t binades = 53 - 24 - 5;
    return largest >> 23 > binades ? ((largest >> 23) - binades) << 23 : 0;
}

/* Whether vc_square_means takes a grid that can roll. */
VC_INLINE bool vc_has_square_means(const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    return vc_small_square(grid) && spec->stat == VICINAL_STAT_MEAN &&
           grid->source.type == grid->targets->type;
}

/* Its setup is a vc_rolling, whose scratch comes before the rows. */
vc_tile_kernel VC_EVERY_LEVEL(vc_square_means);

#endif
