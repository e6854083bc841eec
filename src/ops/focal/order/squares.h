/* Medians of 3×3 and 5×5 cells by selection networks, on keys of the cells' own size.
 *
 * Each column of a window is sorted once, for all the windows that hold it. An invalid cell has the
 * greatest key, so a window with holes has its median in the sorted lower half. */
#ifndef VC_OPS_FOCAL_ORDER_SQUARES_H
#define VC_OPS_FOCAL_ORDER_SQUARES_H
#include "ops/focal/order/arithmetic.h"
#include "sums/squares/squares.h"

/* clang-format off */
/* A network is a list of X(i, j), after which wire i has the lesser key and wire j the greater. In
 * those for a window, wire side·c + r starts with the key of rank r in column c. */
#define VC_SORT_3(X) X(0, 1) X(1, 2) X(0, 1)
#define VC_SORT_5(X) X(0, 1) X(3, 4) X(2, 4) X(2, 3) X(1, 4) X(0, 3) X(0, 2) X(1, 3) X(1, 2)

/* These leave the median on the wire named. */
#define VC_MEDIAN_3(X) \
    X(0, 3) X(3, 6) X(1, 4) X(4, 7) X(1, 4) X(5, 8) X(2, 5) X(6, 2) X(4, 6) X(2, 6)
#define VC_MEDIAN_3_WIRE 2
#define VC_MEDIAN_5(X) \
    X(5, 20) X(0, 10) X(5, 15) X(10, 20) X(15, 20) X(1, 16) X(1, 11) X(6, 16) X(11, 21) X(6, 11) \
    X(16, 21) X(11, 16) X(7, 22) X(2, 17) X(12, 22) X(7, 17) X(17, 22) X(2, 12) X(12, 17) \
    X(7, 12) X(8, 23) X(13, 23) X(8, 18) X(18, 23) X(3, 13) X(13, 18) X(3, 8) X(8, 13) X(9, 24) \
    X(4, 19) X(14, 24) X(9, 19) X(4, 14) X(4, 9) X(9, 14) X(10, 2) X(3, 15) X(4, 16) X(8, 12) \
    X(20, 8) X(12, 8) X(4, 20) X(8, 20) X(16, 12) X(9, 21) X(13, 9) X(0, 1) X(2, 11) X(7, 15) \
    X(15, 11) X(17, 13) X(16, 8) X(11, 1) X(17, 1) X(1, 8) X(17, 1)
#define VC_MEDIAN_5_WIRE 1

/* These leave the lower half, up to the median, in order on the wires named. */
#define VC_HALF_3(X) \
    X(3, 6) X(0, 3) X(3, 6) X(1, 4) X(4, 7) X(1, 4) X(5, 8) X(2, 5) X(1, 3) X(2, 4) X(4, 6) \
    X(4, 2) X(3, 4)
#define VC_HALF_3_WIRES 0, 1, 3, 4, 2
#define VC_HALF_5(X) \
    X(5, 20) X(0, 15) X(10, 20) X(5, 15) X(15, 20) X(0, 10) X(10, 15) X(0, 5) X(5, 10) X(1, 16) \
    X(6, 21) X(1, 11) X(6, 16) X(1, 6) X(11, 21) X(6, 11) X(16, 21) X(11, 16) X(7, 22) X(2, 17) \
    X(7, 17) X(17, 22) X(2, 12) X(12, 17) X(2, 7) X(7, 12) X(8, 23) X(13, 23) X(8, 18) X(3, 13) \
    X(13, 18) X(3, 8) X(8, 13) X(4, 19) X(9, 24) X(4, 14) X(9, 19) X(4, 9) X(14, 24) X(9, 14) \
    X(2, 10) X(10, 6) X(15, 11) X(3, 15) X(7, 15) X(12, 20) X(4, 8) X(16, 4) X(8, 4) X(12, 16) \
    X(4, 16) X(20, 8) X(20, 4) X(21, 9) X(21, 13) X(5, 1) X(23, 22) X(6, 3) X(11, 7) X(10, 6) \
    X(11, 3) X(7, 15) X(17, 21) X(4, 23) X(1, 2) X(17, 7) X(7, 15) X(17, 12) X(2, 17) X(15, 4) \
    X(11, 17) X(7, 20) X(3, 7) X(23, 20) X(10, 2) X(6, 11) X(3, 17) X(7, 12) X(23, 15)
#define VC_HALF_5_WIRES 0, 5, 1, 10, 2, 6, 11, 3, 17, 7, 12, 23, 15
/* clang-format on */

/* Whether the networks take a grid. */
VC_INLINE bool vc_has_square_medians(const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    return vc_small_square(grid) && vc_is_quantile(spec->stat) && !spec->quantile.picks_cell &&
           spec->quantile.share == 0.5;
}

#endif
