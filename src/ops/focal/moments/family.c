#include "ops/focal/families.h"
#include "ops/focal/moments/paths.h"
#include "ops/focal/selftest.h"

static double cpu_cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const double planes = vc_type_size(grid->source.type) / 2.0 + 0.5;
    return planes * (4 + 0.08 * plan->footprint.pair_count);
}

const vc_focal_family vc_moments_family = {.paths = {.reference = vc_moments_reference,
                                                     .cpu = vc_moments_cpu,
                                                     .cuda = VC_IF_CUDA(vc_moments_cuda)},
                                           .cpu_cost = cpu_cost};

static const vc_focal_variant variant = {2, {VICINAL_STAT_VAR, VICINAL_STAT_STD}, NULL};
const vc_selftest vc_moments_selftest = {
    .name = "moments", .prepare = vc_prepare_focal, .run = vc_try_focal, .variant = &variant};
