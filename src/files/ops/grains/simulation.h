/* A run of growth or coarsening: straight through, frame by frame, or in a window. */
#ifndef VC_FILES_OPS_GRAINS_SIMULATION_H
#define VC_FILES_OPS_GRAINS_SIMULATION_H

#include "files/ops/grains/results.h"

typedef struct cli_simulation {
    cli_results results;
    bool grows;
    vicinal_grow_options growth; /* its seed, first step and boundary serve coarsening too */
    double kT;
    int64_t steps; /* that were asked for */
    int64_t every;

    int64_t done, recorded; /* steps: in the state, and in the animation */
    bool has_ended;
    vicinal_report report;
} cli_simulation;

/* Has the library give the masked cells their label, or refuse the grid for them. */
bool cli_settle_missing(cli_simulation *simulation);

bool cli_simulate(cli_simulation *simulation);

#endif
