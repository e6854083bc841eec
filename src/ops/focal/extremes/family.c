/* The minimum, maximum and range: their definition, paths and selftest. */
#include "ops/focal/extremes/cover.h"
#include "ops/focal/families.h"
#include "ops/focal/selftest.h"
#include "ops/focal/squares/squares.h"

typedef struct window_extremes {
    vicinal_type type;
    uint32_t count;
    uint64_t high, low; /* keys */
} window_extremes;

static void compare_cell(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    (void)dy, (void)dx;
    window_extremes *s = state;
    const uint64_t key = vc_key_of(bits, s->type);
    s->high = s->count == 0 || key > s->high ? key : s->high;
    s->low = s->count == 0 || key < s->low ? key : s->low;
    s->count++;
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_target *target = &grid->targets[0];
    window_extremes s = {.type = grid->source.type};
    if (vc_visit_window(grid, layer, y, x, worker, compare_cell, &s)) {
        const uint8_t center = vc_read_center(spec, &grid->source, layer, y, x);
        vc_write_bits(
            vc_target_at(target, layer, y, x), vc_type_size(target->type),
            vc_result_bits(spec, y, x, center != VICINAL_HABITAT_NODATA, s.count,
                           vc_extreme_bits(spec->stat, s.high, s.low, s.type, target->type)));
    }
}

static double cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const double one = vc_type_size(grid->source.type) * (0.4 + 0.015 * plan->footprint.pair_count);
    return plan->spec.stat == VICINAL_STAT_RANGE ? 2 * one : one;
}

#ifdef VC_HAVE_CUDA
static vicinal_status on_gpu(struct vc_gpu *gpu, const vc_grid *grid) {
    return (vc_squares_suit_gpu(gpu, grid)      ? vc_squares_cuda
            : vc_rectangles_suit_gpu(gpu, grid) ? vc_rectangle_extremes
                                                : vc_extremes_cuda)(gpu, grid);
}
#endif

const vc_focal_family vc_extremes_family = {
    .paths = {.reference = reference, .cpu = vc_extremes_cpu, .cuda = VC_IF_CUDA(on_gpu)},
    .cpu_cost = cost};

/* With `fill`, a GPU first counts the valid cells of each window, by the methods of a fraction. */
static const vc_fixed_case fixed_cases[] = {
    {"focal_extremes", VC_ANNULUS, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MIN},
    {"focal_extreme_strips", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MAX},
    {"focal_extremes_wide", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_RANGE},
    {"outline_tiles", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MAX,
     .fill = true},
    {"focal_wide", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MAX,
     .fill = true},
    {"window_transform", VC_STRIPES, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MAX,
     .fill = true},
    {"square_extremes", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MAX},
    {"rectangle_extremes", VC_SQUARE_15, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MIN},
    {"square_windows", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MIN},
    {"mask_extremes", VC_WIDE_ANNULUS, VICINAL_UINT8, .bits = 1, .stat = VICINAL_STAT_MIN},
    {0}};

static const vc_focal_variant variant = {
    .count = 3,
    .stats = {VICINAL_STAT_MIN, VICINAL_STAT_MAX, VICINAL_STAT_RANGE},
    .fixed_cases = fixed_cases};

const vc_selftest vc_extremes_selftest = {
    .name = "extremes",
    .prepare = vc_prepare_focal,
    .run = vc_try_focal,
    .variant = &variant,
    .cpu_methods = "square_extremes focal_extremes mask_extremes",
    .gpu_methods = "square_windows rectangle_extremes focal_extreme_strips focal_extremes "
                   "focal_extremes_wide outline_tiles "
                   "focal_wide window_transform"};
