/* The two shares. A fraction is the share of the valid cells that are in some classes, and edge
 * density is the share of the valid pairs of neighbors that differ. Each is two exact window sums
 * of zeros and ones, divided once. */
#ifndef VC_OPS_FOCAL_SHARES_SHARES_H
#define VC_OPS_FOCAL_SHARES_SHARES_H

#include "sums/key.h"
#include "sums/plan.h"

/* A pair is counted at its left or its upper cell. */
enum { VC_PAIRS_ACROSS, VC_PAIRS_DOWN, VC_PAIR_KINDS };

/* The two cells of a pair differ if these do. With classes, a cell is just listed or not. */
VC_INLINE uint64_t vc_pair_key(const vc_focal_spec *spec, uint64_t bits, vicinal_type type) {
    return spec->has_classes ? vc_in_classes(spec, bits) : vc_key_of(bits, type);
}

/* Whether a window's first and last columns are side by side, around a cylinder. */
VC_INLINE bool vc_window_closes(const vc_grid *grid) {
    const int64_t period = grid->source.x.whole;
    return ((const vc_focal_plan *)grid->plan)->wrap_x && period > 2 &&
           period <= 2 * grid->reach_cols + 1;
}

/* The offsets of the pairs of each kind that a grid's window holds, with the window's own reach.
 * Release them whatever the status. */
VC_EXTERN vicinal_status vc_pair_footprints(vicinal_context *context, const vc_grid *grid,
                                            vc_footprint footprints[VC_PAIR_KINDS]);

VC_EXTERN vicinal_status vc_shares_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_shares_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
