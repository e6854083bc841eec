/* Gaussians in a volume, in floats. */
typedef float real;
#include "ops/focal/volume/gaussian_rows.h"

void VC_THIS_LEVEL(vc_bell_floats)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                   vc_worker *worker) {
    run_tile(grid, setup, tile, worker);
}
