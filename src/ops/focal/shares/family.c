/* The fraction and the edge density: their definitions, paths and selftest. */
#include "ops/focal/families.h"
#include "ops/focal/selftest.h"
#include "ops/focal/shares/shares.h"

typedef struct counting {
    const vc_grid *grid;
    int64_t layer, y, x;
    uint32_t cells;       /* that are valid */
    uint32_t part, whole; /* of the share */
} counting;

static void count_cell(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    (void)dy, (void)dx;
    counting *c = state;
    c->cells++;
    c->whole++;
    c->part += vc_in_classes(&((const vc_focal_plan *)c->grid->plan)->spec, bits);
}

static void count_pair(counting *c, uint64_t bits, int64_t dy, int64_t dx) {
    const vc_source *source = &c->grid->source;
    const vc_focal_spec *spec = &((const vc_focal_plan *)c->grid->plan)->spec;
    uint64_t other = 0;
    if (dy <= c->grid->reach_rows && dx <= c->grid->reach_cols && vc_plan_holds(c->grid, dy, dx) &&
        vc_source_read(source, source->type, c->layer, vc_locate(&source->y, c->y + dy),
                       vc_locate(&source->x, c->x + dx), &other)) {
        c->whole++;
        c->part += vc_pair_key(spec, bits, source->type) != vc_pair_key(spec, other, source->type);
    }
}

static void count_pairs(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    counting *c = state;
    const int64_t first = -c->grid->reach_cols;
    const bool is_last = vc_window_closes(c->grid) && dx + 1 == first + c->grid->source.x.whole;
    c->cells++;
    count_pair(c, bits, dy, is_last ? first : dx + 1);
    count_pair(c, bits, dy + 1, dx);
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_target *target = &grid->targets[0];
    counting c = {.grid = grid, .layer = layer, .y = y, .x = x};
    if (vc_visit_window(grid, layer, y, x, worker,
                        spec->stat == VICINAL_STAT_FRACTION ? count_cell : count_pairs, &c)) {
        const uint8_t center = vc_read_center(spec, &grid->source, layer, y, x);
        const double share = c.whole ? (double)c.part / c.whole : NAN;
        vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                      vc_result_bits(spec, y, x, center != VICINAL_HABITAT_NODATA, c.cells,
                                     vc_value_bits(share, target->type)));
    }
}

static double cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    return (plan->spec.stat == VICINAL_STAT_FRACTION ? 1 : 2) *
           (1 + 0.02 * plan->footprint.pair_count);
}

const vc_focal_family vc_shares_family = {
    .paths = {.reference = reference, .cpu = vc_shares_cpu, .cuda = VC_IF_CUDA(vc_shares_cuda)},
    .cpu_cost = cost};

static const vc_fixed_case fixed_cases[] = {
    {"outline_tiles", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_FRACTION,
     .has_classes = true},
    {"rolling_integers", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_FRACTION,
     .has_classes = true},
    {"share_tables", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_EDGE_DENSITY},
    {"window_transform", VC_STRIPES, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_EDGE_DENSITY},
    {"focal_wide", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .stat = VICINAL_STAT_EDGE_DENSITY},
    {0}};

static const vc_focal_variant variant = {
    .count = 2,
    .stats = {VICINAL_STAT_FRACTION, VICINAL_STAT_EDGE_DENSITY},
    .fixed_cases = fixed_cases};

const vc_selftest vc_shares_selftest = {.name = "shares",
                                        .prepare = vc_prepare_focal,
                                        .run = vc_try_focal,
                                        .variant = &variant,
                                        .cpu_methods =
                                            "rolling_integers share_tables window_transform",
                                        .gpu_methods = "outline_tiles focal_wide window_transform"};
