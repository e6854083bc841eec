/* The order statistics: their reference, which sorts each window, their paths and their
 * selftest. */
#include "ops/focal/families.h"
#include "ops/focal/order/order.h"
#include "ops/focal/rounding/rounding.h"
#include "ops/focal/selftest.h"
#include "ops/focal/squares/squares.h"

#include <stdlib.h>

typedef struct gathered {
    vicinal_type type;
    uint64_t *keys;
    uint32_t count;
} gathered;

static void gather(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    (void)dy, (void)dx;
    gathered *g = state;
    g->keys[g->count++] = vc_key_of(bits, g->type);
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t statistic(const vc_focal_spec *spec, const gathered *g, vicinal_type target) {
    if (vc_is_quantile(spec->stat)) {
        const vc_position p = vc_position_of(spec->quantile, g->count);
        return vc_quantile_bits(spec->quantile, g->keys[p.low], g->keys[p.low + (p.share > 0)],
                                p.share, g->type, target);
    }
    uint32_t variety = 0;
    uint32_t most = 0;
    uint32_t fewest = UINT32_MAX;
    uint64_t majority = 0;
    uint64_t minority = 0;
    int64_t spread = vc_entropy_term(g->count, spec->cells);
    for (uint32_t first = 0, run = 0; first < g->count; first += run, variety++) {
        for (run = 1; first + run < g->count && g->keys[first + run] == g->keys[first];) {
            run++;
        }
        if (run > most) {
            most = run, majority = g->keys[first];
        }
        if (run < fewest) {
            fewest = run, minority = g->keys[first];
        }
        spread -= vc_entropy_term(run, spec->cells);
    }
    if (vicinal_stat_is_cell(spec->stat)) {
        return vc_key_result(spec->stat == VICINAL_STAT_MAJORITY ? majority : minority, g->type,
                             target);
    }
    return vc_value_bits(
        spec->stat == VICINAL_STAT_VARIETY ? variety : vc_shannon(spread, g->count, spec->cells),
        target);
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_target *target = &grid->targets[0];
    gathered g = {grid->source.type, (uint64_t *)worker->scratch, 0};
    if (!vc_visit_window(grid, layer, y, x, worker, gather, &g)) {
        return;
    }
    if (g.count > 0) {
        qsort(g.keys, g.count, sizeof *g.keys, compare_keys);
    }
    const bool is_valid =
        vc_read_center(spec, &grid->source, layer, y, x) != VICINAL_HABITAT_NODATA;
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_result_bits(spec, y, x, is_valid, g.count,
                                 g.count ? statistic(spec, &g, target->type) : 0));
}

static double cpu_cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    return vc_type_size(grid->source.type) == 1 ? 5 + 0.15 * plan->footprint.turnover
                                                : 20 + 2.0 * plan->footprint.span_count;
}

static bool interpolates(const vicinal_context *context, const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    (void)context;
    return vc_is_quantile(spec->stat) && !spec->quantile.picks_cell;
}

#ifdef VC_HAVE_CUDA
static vicinal_status on_gpu(struct vc_gpu *gpu, const vc_grid *grid) {
    const bool rounds = ((const vc_focal_plan *)grid->plan)->spec.rounds;
    return (vc_squares_suit_gpu(gpu, grid) ? vc_squares_cuda
            : rounds                       ? vc_round_in_pieces
                                           : vc_order_cuda)(gpu, grid);
}
#endif

const vc_focal_family vc_order_family = {
    {.reference = reference, .cpu = vc_order_cpu, .cuda = VC_IF_CUDA(on_gpu)},
    cpu_cost,
    true,
    .rounds_on_cpu = interpolates,
    .rounds_on_gpu = true};

static const vc_fixed_case fixed_cases[] = {
    {"order_network", VC_CIRCLE_2, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_quads", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_planes", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_MAJORITY},
    {"square_medians", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_histograms", VC_SQUARE_15, VICINAL_UINT8, .bits = 8, .stat = VICINAL_STAT_MEDIAN},
    {"order_pivots", VC_CIRCLE_12, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_ranks", VC_WIDE_ANNULUS, VICINAL_FLOAT64, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_ranks_wide", VC_CIRCLE_12, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"order_bins", VC_CIRCLE_12, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {"square_windows", VC_SQUARE_3, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_MEDIAN},
    {0}};

static const vc_focal_variant variant = {.count = 6,
                                         .stats = {VICINAL_STAT_MEDIAN, VICINAL_STAT_PERCENTILE,
                                                   VICINAL_STAT_MAJORITY, VICINAL_STAT_MINORITY,
                                                   VICINAL_STAT_VARIETY, VICINAL_STAT_SHANNON},
                                         .fixed_cases = fixed_cases};

const vc_selftest vc_order_selftest = {
    .name = "order",
    .prepare = vc_prepare_focal,
    .run = vc_try_focal,
    .variant = &variant,
    .cpu_methods =
        "square_medians order_network order_planes order_histograms order_pivots order_ranks",
    .gpu_methods =
        "square_windows order_network order_quads order_bins order_ranks order_ranks_wide"};
