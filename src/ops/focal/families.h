/* The families of focal statistics. Each has a folder here, with its paths and its selftest. */
#ifndef VC_OPS_FOCAL_FAMILIES_H
#define VC_OPS_FOCAL_FAMILIES_H

#include "sums/plan.h"

extern const vc_focal_family vc_sum_family, vc_extremes_family, vc_moments_family, vc_order_family,
    vc_shares_family, vc_weighted_family;

/* The family that computes a statistic under a window that has been checked. */
const vc_focal_family *vc_family_of(vicinal_stat stat, const vc_window *window);

#endif
