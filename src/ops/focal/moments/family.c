/* The variance and the standard deviation: their paths, cost and selftest. */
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

static const vc_fixed_case fixed_cases[] = {
    {"focal_moments_packed", VC_CIRCLE_4, VICINAL_UINT8, .bits = 8, .stat = VICINAL_STAT_VAR},
    {"focal_moments", VC_CIRCLE_4, VICINAL_FLOAT64, .bits = 53, .stat = VICINAL_STAT_STD},
    {"focal_moments_slide", VC_CIRCLE_2, VICINAL_FLOAT64, .bits = 53, .spread = 400,
     .stat = VICINAL_STAT_STD},
    {"window_transform", VC_STRIPES, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_STD},
    {"focal_wide", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_VAR},
    {0}};

static const vc_focal_variant variant = {
    .count = 2, .stats = {VICINAL_STAT_VAR, VICINAL_STAT_STD}, .fixed_cases = fixed_cases};

const vc_selftest vc_moments_selftest = {
    .name = "moments",
    .prepare = vc_prepare_focal,
    .run = vc_try_focal,
    .variant = &variant,
    .cpu_methods = "focal_moments_packed focal_moments focal_moments_slide window_transform",
    .gpu_methods = "focal_moments focal_wide window_transform"};
