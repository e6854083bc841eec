/* What a plane of rolling sums keeps in its ring, and the taps that read it. */
#ifndef VC_SUMS_ROLLING_TAPS_H
#define VC_SUMS_ROLLING_TAPS_H
#include "sums/rolling/rolling.h"

/* `largest` is the greatest magnitude of a digit, or 0 for floats. It marks the parts of a row that
 * are needed, but does not place them. */
void vc_choose_lanes(const vc_footprint *footprint, int64_t largest, bool is_signed,
                     bool needs_centers, vc_rolled_plane *p);

/* Lists a plane's taps, or without room for them only counts them. */
int32_t vc_list_taps(const vc_footprint *footprint, int64_t largest, bool is_signed,
                     vc_rolled_plane *p);

#endif
