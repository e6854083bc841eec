/* The statistics that have methods of their own in a volume. */
#ifndef VC_OPS_FOCAL_VOLUME_PATHS_H
#define VC_OPS_FOCAL_VOLUME_PATHS_H
#include "sums/plan.h"

/* The `volume_paths` of a plan whose spec is set; NULL for one that is unfolded into planes. */
const vc_grid_paths *vc_choose_volume_paths(const vc_grid *grid, const vc_focal_plan *plan);

#endif
