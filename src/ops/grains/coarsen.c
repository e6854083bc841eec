/* The entry point of Potts coarsening. */
#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/grains/energies.h"

#define MOST_SWEEPS ((int64_t)1 << 56)

static const vicinal_coarsen_options defaults = {.size = sizeof defaults, .kT = 0.5};

static const vc_grid_paths paths = {.cpu = vc_coarsen_cpu,
                                    .cuda = VC_IF_CUDA(vc_coarsen_cuda),
                                    .whole_reference = vc_coarsen_reference,
                                    .whole_verify = vc_grains_verify};

void vicinal_coarsen_defaults(vicinal_coarsen_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vicinal_coarsen(vicinal_context *context, const vicinal_view *labels,
                               const vicinal_view *out, int64_t sweeps,
                               const vicinal_coarsen_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_coarsen_options chosen = defaults;
    vc_grains_plan plan = {.count = sweeps};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &chosen, sizeof chosen, options));
    VC_TRY(vc_view_check(context, "out", out));
    VC_TRY(vc_grains_open(context, &grid, &plan, labels, chosen.mask, out, chosen.boundary));
    VC_TRY(vc_check_steps(context, "sweeps", sweeps, chosen.first_step));
    if (sweeps > MOST_SWEEPS) {
        return VC_BAD_ARGUMENT(context, "sweeps must be at most 2^56, not %lld", (long long)sweeps);
    }
    if (!(chosen.kT >= 0)) {
        return VC_BAD_ARGUMENT(context, "kT must be 0 or more, not %g", chosen.kT);
    }
    VC_TRY(vc_check_energy_options(context, &chosen));
    if (chosen.orientations || chosen.random_orientations || chosen.stored_energy) {
        plan.energy_options = &chosen;
    }
    VC_TRY(vc_begin_reading(context, &grid.source, chosen.nodata, chosen.zero, &plan.reading));
    if (chosen.result_nodata) {
        *chosen.result_nodata = (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    }
    vc_keep_missing(&plan, &grid.source, chosen.nodata, chosen.result_nodata);
    /* A 0 that is the NoData is missing, and so is never found as a label. */
    plan.refuses_zero = chosen.zero == VICINAL_ZERO_EMPTY && plan.reading.marker != 0;
    plan.zero_is_inert = chosen.zero == VICINAL_ZERO_INERT;
    vc_potts *potts = &plan.potts;
    *potts = (vc_potts){.seed = chosen.seed, .first_step = (uint64_t)chosen.first_step};
    for (int axis = 0; axis < 3; axis++) {
        potts->parities = 2 * potts->parities + (plan.lattice.sides[axis] > 1);
    }
    for (int rise = 1; rise < VC_COUNT(potts->chances); rise++) {
        potts->chances[rise] = vc_flip_chance(rise, chosen.kT);
    }
    grid.cpu_cost =
        2 + (plan.lattice.is_volume ? 4 : 1) * (plan.energy_options ? 2 : 1) * (double)sweeps;
    grid.paths = &paths;
    return vc_grains_run(context, &grid);
}
