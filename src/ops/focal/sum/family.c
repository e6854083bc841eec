/* The sum, mean and count: their paths, which are the engines in src/sums, and their selftest. */
#include "ops/focal/families.h"
#include "ops/focal/rounding/rounding.h"
#include "ops/focal/selftest.h"
#include "ops/focal/squares/squares.h"
#include "sums/cuda/gpu.h"
#include "sums/rolling/rolling.h"

static double cpu_cost(const vc_grid *grid) {
    return 4 * vc_outline_cost(&((const vc_focal_plan *)grid->plan)->footprint);
}

#ifdef VC_HAVE_CUDA
static vicinal_status on_gpu(struct vc_gpu *gpu, const vc_grid *grid) {
    if (vc_squares_suit_gpu(gpu, grid)) {
        return vc_squares_cuda(gpu, grid);
    }
    const bool rounds = ((const vc_focal_plan *)grid->plan)->spec.rounds;
    return (rounds && !vc_outline_tiles_round(gpu, grid) ? vc_round_in_pieces
                                                         : vc_focal_cuda)(gpu, grid);
}
#endif

const vc_focal_family vc_sum_family = {
    .paths = {.reference = vc_focal_reference, .cpu = vc_focal_cpu, .cuda = VC_IF_CUDA(on_gpu)},
    .cpu_cost = cpu_cost,
    .rounds_on_cpu = vc_can_roll,
    .rounds_on_gpu = true};

static const vc_fixed_case fixed_cases[] = {
    {"focal_counts", VC_CIRCLE_4, VICINAL_UINT8, .bits = 8, .stat = VICINAL_STAT_COUNT},
    {"square_means", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 12, .stat = VICINAL_STAT_MEAN},
    {"rolling_integers", VC_CIRCLE_4, VICINAL_UINT8, .bits = 8, .stat = VICINAL_STAT_MEAN},
    {"rolling_floats", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .spread = 28,
     .stat = VICINAL_STAT_SUM},
    {"focal_floats", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_SUM},
    {"focal_integers", VC_CIRCLE_4, VICINAL_INT32, .bits = 8, .stat = VICINAL_STAT_SUM},
    {"focal_limbs", VC_ANNULUS, VICINAL_FLOAT64, .bits = 53, .stat = VICINAL_STAT_MEAN},
    {"focal_slide", VC_CIRCLE_2, VICINAL_FLOAT64, .bits = 53, .spread = 400,
     .stat = VICINAL_STAT_SUM},
    {"window_transform", VC_STRIPES, VICINAL_FLOAT64, .bits = 53, .stat = VICINAL_STAT_MEAN},
    {"outline_tiles", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEAN},
    {"focal_leftovers", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .spread = 100,
     .stat = VICINAL_STAT_SUM},
    {"focal_wide", VC_CIRCLE_4, VICINAL_FLOAT64, .bits = 53, .stat = VICINAL_STAT_SUM},
    {"square_windows", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEAN},
    {0}};

static const vc_focal_variant variant = {.count = 5,
                                         .stats = {VICINAL_STAT_SUM, VICINAL_STAT_SUM,
                                                   VICINAL_STAT_MEAN, VICINAL_STAT_MEAN,
                                                   VICINAL_STAT_COUNT},
                                         .fixed_cases = fixed_cases};

const vc_selftest vc_focal_selftest = {
    .name = "focal",
    .prepare = vc_prepare_focal,
    .run = vc_try_focal,
    .variant = &variant,
    .cpu_methods = "square_means rolling_integers rolling_floats focal_counts focal_integers "
                   "focal_floats focal_limbs focal_slide window_transform",
    .gpu_methods = "square_windows outline_tiles focal_leftovers "
                   "focal_wide window_transform"};
