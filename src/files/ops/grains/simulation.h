/* A run of growth or coarsening: straight through, frame by frame, or in a window. */
#ifndef VC_FILES_OPS_GRAINS_SIMULATION_H
#define VC_FILES_OPS_GRAINS_SIMULATION_H

#include "files/ops/grains/results.h"

typedef struct io_simulation {
    io_results results;
    bool grows;
    int64_t first_step;
    int64_t steps; /* that were asked for */
    int64_t every;

    int64_t done, recorded; /* steps: in the state, and in the animation and the series */
    bool has_ended;
} io_simulation;

/* Has the library give the masked cells their label, or refuse the grid for them. */
bool io_settle_missing(io_simulation *simulation);

bool io_simulate(io_simulation *simulation);

#endif
