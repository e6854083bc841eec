/* Cutting a huge grid into parts, because kernels number their tiles and lines in 32 bits. */
#ifndef VC_ENGINE_PARTS_H
#define VC_ENGINE_PARTS_H

#include "engine/grid.h"

typedef vicinal_status vc_part_work(void *state, const vc_grid *part);

/* Calls `work` on regions of the results that have at most 2^30 rows, and as many columns, in all
 * their layers together. Nearly every grid is a single part. */
vicinal_status vc_grid_in_parts(vicinal_context *context, const vc_grid *grid, vc_part_work *work,
                                void *state);

#endif
