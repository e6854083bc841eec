/* Chooses the family of a statistic. */
#include "ops/focal/families.h"

const vc_focal_family *vc_family_of(vicinal_stat stat, const vc_window *window) {
    if (window->is_weighted && stat != VICINAL_STAT_COUNT) {
        return &vc_weighted_family;
    }
    switch (stat) {
    case VICINAL_STAT_MIN:
    case VICINAL_STAT_MAX:
    case VICINAL_STAT_RANGE:
        return &vc_extremes_family;
    case VICINAL_STAT_VAR:
    case VICINAL_STAT_STD:
        return &vc_moments_family;
    case VICINAL_STAT_MEDIAN:
    case VICINAL_STAT_PERCENTILE:
    case VICINAL_STAT_MAJORITY:
    case VICINAL_STAT_MINORITY:
    case VICINAL_STAT_VARIETY:
    case VICINAL_STAT_SHANNON:
        return &vc_order_family;
    case VICINAL_STAT_FRACTION:
    case VICINAL_STAT_EDGE_DENSITY:
        return &vc_shares_family;
    default:
        return &vc_sum_family;
    }
}
