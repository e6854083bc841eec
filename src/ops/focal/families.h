/* The families of focal statistics. Each has a folder here, with its paths and its selftest. */
#ifndef VC_OPS_FOCAL_FAMILIES_H
#define VC_OPS_FOCAL_FAMILIES_H

#include "sums/plan.h"
#include <vicinal/call.h>

extern const vc_focal_family vc_sum_family, vc_extremes_family, vc_moments_family, vc_order_family,
    vc_shares_family, vc_weighted_family;

/* The family that computes a statistic under a window that has been checked. */
const vc_focal_family *vc_family_of(vicinal_stat stat, const vc_window *window);

vicinal_likeness vc_focal_likeness(vicinal_stat stat, const vicinal_focal_options *options);

/* Whether the result is computed in float64, and then rounded to the output's integers. */
bool vc_focal_rounds(vicinal_stat stat, const vicinal_focal_options *options, vicinal_type input,
                     vicinal_type output);

/* vicinal_focal, for a region of a volume's layers too. */
vicinal_status vc_focal(vicinal_context *context, const vicinal_view *input,
                        const vicinal_view *output, vicinal_stat stat, const vicinal_window *window,
                        const vicinal_focal_options *options, vc_layer_region layers);

#endif
