/* The sum, mean and count: their paths, which are the engines in src/sums, and their selftest. */
#include "ops/focal/families.h"
#include "ops/focal/selftest.h"

static double cpu_cost(const vc_grid *grid) {
    return 4 * vc_outline_cost(&((const vc_focal_plan *)grid->plan)->footprint);
}

const vc_focal_family vc_sum_family = {.paths = {.reference = vc_focal_reference,
                                                 .cpu = vc_focal_cpu,
                                                 .cuda = VC_IF_CUDA(vc_focal_cuda)},
                                       .cpu_cost = cpu_cost};

static const vc_focal_variant variant = {.count = 5,
                                         .stats = {VICINAL_STAT_SUM, VICINAL_STAT_SUM,
                                                   VICINAL_STAT_MEAN, VICINAL_STAT_MEAN,
                                                   VICINAL_STAT_COUNT}};
const vc_selftest vc_focal_selftest = {
    .name = "focal", .prepare = vc_prepare_focal, .run = vc_try_focal, .variant = &variant};
