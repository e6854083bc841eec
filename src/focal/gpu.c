/* Choosing the kernels for a window, and the shape of their tiles. */
#include "focal/gpu.h"

#include "focal/bounds.h"

#define STATIC_SHARED 1400   /* what the kernels declare beside their table */
#define RESERVED_SHARED 1024 /* what the driver takes for each block */
#define ROW_STEP 16          /* the warps of a block */

/* False when the window is too large for shared memory. */
static bool shape_tiles(const vc_gpu *gpu, const vc_grid *grid, int word, int most_rows,
                        int tiles_in_block, vc_tile_shape *shape) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vc_footprint *footprint = &((const vc_focal_plan *)grid->plan)->footprint;
    const vc_box *box = &grid->targets[0].box;
    const int64_t pitch = VC_TILE_COLS + 2 * (int64_t)footprint->reach_cols + 1;
    const int64_t halo = 2 * (int64_t)footprint->reach_rows + 1;
    const int64_t alone = ((int64_t)capacity->block_shared - STATIC_SHARED) / (pitch * word) - halo;
    const int64_t paired =
        ((int64_t)capacity->multiprocessor_shared / 2 - RESERVED_SHARED - STATIC_SHARED) /
            (pitch * word) -
        halo;
    if (alone < ROW_STEP || footprint->pair_count > VC_TILE_PAIRS) {
        return false;
    }
    /* Two blocks on a multiprocessor hide each other's loading, if their tiles stay tall enough. */
    int64_t rows = word == 4 && paired >= vc_max(halo, ROW_STEP) ? vc_min(paired, alone) : alone;
    rows = vc_min(rows, most_rows) / ROW_STEP * ROW_STEP;
    while (rows > ROW_STEP && (vc_box_pieces(box, 1, rows * tiles_in_block, VC_TILE_COLS) <
                                   capacity->multiprocessors ||
                               (rows - ROW_STEP) * tiles_in_block >= box->rows)) {
        rows -= ROW_STEP;
    }
    shape->rows = (int)rows;
    shape->pitch = (int)pitch;
    shape->bytes = (int)((rows + halo) * pitch * word);
    for (int32_t i = 0; i < footprint->pair_count; i++) {
        const vc_corner_pair *pair = &footprint->pairs[i];
        shape->offsets[i].plus = (pair->row * shape->pitch + pair->plus) * word;
        shape->offsets[i].minus = (pair->row * shape->pitch + pair->minus) * word;
    }
    return true;
}

static vicinal_status place_tables(vc_gpu *gpu, vc_focal_job *job) {
    vc_footprint *footprint = &job->footprint;
    vc_gpu_table tables[] = {
        {footprint->spans, (size_t)footprint->span_count * sizeof *footprint->spans, NULL},
        {footprint->pairs, (size_t)footprint->pair_count * sizeof *footprint->pairs, NULL},
        {footprint->first_pair, (2 * (size_t)footprint->reach_rows + 3) * sizeof(int32_t), NULL},
        {job->rule.ranges, (size_t)job->rule.range_count * sizeof *job->rule.ranges, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    footprint->spans = (vc_span *)tables[0].device;
    footprint->pairs = (vc_corner_pair *)tables[1].device;
    footprint->first_pair = (int32_t *)tables[2].device;
    job->rule.ranges = tables[3].device;
    return VICINAL_OK;
}

/* Whether quantizing can round a weight, which alone can leave a tile open. */
static bool may_round(const vc_focal_job *job) {
    const vicinal_type type = job->source.type;
    const float largest = fminf((float)vc_type_max(type), vc_weight_cap(&job->rule));
    return !job->rule.has_classes &&
           (vc_type_is_float(type) || largest < 1 || vc_weight_scale(largest, job->rule.cells) < 1);
}

static vicinal_status any_open(vc_gpu *gpu, const uint8_t *flags, size_t count, bool *found) {
    uint8_t copy[16384];
    *found = false;
    for (size_t at = 0; at < count && !*found; at += sizeof copy) {
        const size_t bytes = count - at < sizeof copy ? count - at : sizeof copy;
        VC_TRY(vc_gpu_read(gpu, copy, flags + at, bytes));
        *found = memchr(copy, 1, bytes) != NULL;
    }
    return VICINAL_OK;
}

vicinal_status vc_focal_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_rule *rule = &plan->rule;
    vc_focal_job job = {grid->source, grid->targets[0], *rule, plan->footprint};
    vc_tile_shape shape;
    vc_open_tiles open = {NULL, 0};
    size_t tiles = 0;
    VC_TRY(place_tables(gpu, &job));

    if (rule->is_habitat && (rule->has_classes || vc_bounds_apply(rule)) &&
        shape_tiles(gpu, grid, 4, VC_HABITAT_TILE_ROWS, rule->has_classes ? 2 : 1, &shape)) {
        context->report.kernel = rule->has_classes ? "habitat_classes" : "habitat_bounds";
        if (may_round(&job)) {
            char *flags = NULL;
            tiles = (size_t)vc_box_pieces(&job.target.box, 1, shape.rows, VC_TILE_COLS);
            VC_TRY(vc_gpu_scratch(gpu, (size_t)vc_round_up((int64_t)tiles, 4096), &flags));
            open = (vc_open_tiles){(uint8_t *)flags, shape.rows};
        }
        VC_TRY(vc_habitat_tiles_cuda(gpu, &job, &shape, open));
        if (!open.flags) {
            return VICINAL_OK;
        }
        context->part = (vc_part){context->part.start + context->part.share, 0};
    }
    if (!rule->has_classes && shape_tiles(gpu, grid, 8, VC_LIMB_TILE_ROWS, 1, &shape)) {
        context->report.kernel = open.flags ? context->report.kernel : "focal_limbs";
        return vc_limb_tiles_cuda(gpu, &job, &shape, open);
    }
    bool is_needed = true;
    if (open.flags) {
        VC_TRY(any_open(gpu, open.flags, tiles, &is_needed));
    }
    if (is_needed) {
        context->report.kernel = "focal_wide";
        VC_TRY(vc_wide_windows_cuda(gpu, &job));
    }
    return VICINAL_OK;
}
