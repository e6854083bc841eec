/* Runs a large Gaussian on a globe by power sums, a band of rows at a time. */
#ifndef VC_SUMS_POWERS_BANDS_H
#define VC_SUMS_POWERS_BANDS_H
#include "sums/powers/arithmetic.h"

/* The answer depends only on the whole grid and its window, so that it is the same for every
 * region. */
bool vc_powers_suit(const vc_focal_plan *plan, const vc_globe_row *globe);

/* The grid's target is not empty. If `verifies` is set, it checks the results instead. */
vicinal_status vc_run_power_bands(vicinal_context *context, const vc_grid *grid,
                                  const vc_focal_plan *plan, vc_globe_row *globe, bool verifies);

#endif
