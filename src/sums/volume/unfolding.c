#include "sums/volume/unfolding.h"

#include "base/number.h"
#include "engine/cuda/gpu.h"
#include "engine/view.h"

#define HOST_BYTES (8 << 20) /* of a copy, so that it stays in the last cache */
#define GPU_BYTES (256 << 20)
#define MOST_COLS 2048
#define HOST_ROWS 48
#define GPU_ROWS 1024
#define GPU_TILE_REACH                                                                             \
    72 /* beyond it, a GPU's kernels for planes read little from shared memory                     \
        */

static const vc_class_range differing = {1, 0};

static bool has_pairs(const vc_focal_plan *plan) {
    return plan->spec.stat == VICINAL_STAT_EDGE_DENSITY;
}

static int fields_of(const vc_focal_plan *plan) { return has_pairs(plan) ? VC_PAIR_FIELDS : 1; }

/* The fields, each as tall as a layer, that lie above the one with a window's center. */
static int64_t fields_above(const vc_focal_plan *plan) {
    return fields_of(plan) * plan->window.reach_layers + has_pairs(plan) * VC_PAIR_CENTERS;
}

static double field_weight(const vc_focal_plan *plan, int64_t index, int64_t dy, int64_t dx) {
    const vc_window *w = &plan->window;
    const int64_t dz = index / fields_of(plan) - w->reach_layers;
    const int64_t field = index % VC_PAIR_FIELDS;
    const double weight = w->is_separable ? 1 : vc_volume_weight(w, dz, dy, dx);
    return !has_pairs(plan)
               ? weight
               : weight != 0 && field != VC_PAIR_CENTERS &&
                     vc_volume_weight(w, dz + (field == VC_PAIRS_Z), dy + (field == VC_PAIRS_Y),
                                      dx + (field == VC_PAIRS_X)) != 0;
}

vicinal_status vc_stack_window(vicinal_context *context, const vc_focal_plan *plan, int64_t rows,
                               vc_window *stacked) {
    const vc_window *w = &plan->window;
    const bool is_weighted = w->is_weighted && plan->spec.stat != VICINAL_STAT_COUNT;
    const int64_t reach = fields_above(plan) * rows + w->reach_rows;
    const int64_t cols = 2 * w->reach_cols + 1;
    const size_t bytes = (size_t)((2 * reach + 1) * cols) * (is_weighted ? sizeof(double) : 1);
    VC_TRY(vc_window_afford(context, bytes));
    void *memory = vc_allocate(context, bytes);
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    memset(memory, 0, bytes);
    for (int64_t field = 0; field <= 2 * fields_above(plan); field++) {
        for (int64_t i = 0; i < (2 * w->reach_rows + 1) * cols; i++) {
            const double weight =
                field_weight(plan, field, i / cols - w->reach_rows, i % cols - w->reach_cols);
            if (is_weighted) {
                ((double *)memory)[field * rows * cols + i] = weight;
            } else {
                ((uint8_t *)memory)[field * rows * cols + i] = weight != 0;
            }
        }
    }
    *stacked = (vc_window){
        .shape = {.shape = is_weighted ? VICINAL_WINDOW_WEIGHTS : VICINAL_WINDOW_FOOTPRINT,
                  .rows = 2 * reach + 1,
                  .cols = cols,
                  .cells = memory,
                  .weights = memory},
        .reach_rows = reach,
        .reach_cols = w->reach_cols,
        .is_weighted = is_weighted,
        .has_negative_weights = w->has_negative_weights};
    return VICINAL_OK;
}

/* Describes the copy for some results, with layers of `rows` rows. Gives its bytes, and places it
 * unless `memory` is NULL. */
static size_t lay_out(const vc_grid *grid, const vc_box *results, int64_t rows, char *memory,
                      vc_unfolding *u) {
    const vc_focal_plan *plan = grid->plan;
    const vc_source *source = &grid->source;
    const vicinal_border border = source->y.border;
    *u = (vc_unfolding){vc_voxels_of(grid),
                        {results->layer - grid->reach_layers, results->row - grid->reach_rows,
                         results->col - grid->reach_cols, results->layers + 2 * grid->reach_layers,
                         rows, results->cols + 2 * grid->reach_cols},
                        .type = source->type,
                        .hole = source->nodata_bits,
                        .are_pairs = has_pairs(plan),
                        .fills = plan->spec.fill};
    if (plan->cval.kind && !vc_number_bits(plan->cval, u->type, &u->beyond)) {
        u->type = VICINAL_FLOAT64;
        u->beyond = vc_double_bits(vc_number_value(plan->cval));
    }
    u->hole = vc_type_is_float(u->type) ? vc_value_bits(NAN, u->type) : u->hole;
    const bool has_mask =
        !u->are_pairs && !vc_type_is_float(u->type) &&
        (source->nodata_mask ? border == VICINAL_BORDER_CONSTANT
                             : source->mask.data || border == VICINAL_BORDER_SHRINK);
    const int size = u->are_pairs ? 1 : vc_type_size(u->type);
    const int64_t pitch = vc_round_up(u->box.cols, 16);
    const int64_t cells = u->box.layers * fields_of(plan) * rows * pitch;
    u->cells = vc_dense_cells(memory, fields_of(plan) * rows, pitch * size, size);
    u->mask = vc_dense_cells(has_mask && memory ? memory + cells * size : NULL, rows, pitch, 1);
    return (size_t)(cells * (size + has_mask));
}

/* The plan for the planes of a copy. It lacks only its footprint. */
static vc_focal_plan plane_plan(const vc_focal_plan *plan, const vc_window *stacked) {
    vc_focal_plan own = {plan->family, plan->paths, plan->spec, *stacked,
                         .zero_fills = plan->zero_fills};
    vc_focal_spec *spec = &own.spec;
    spec->top = spec->left = 0;
    spec->bottom = spec->right = INT32_MAX;
    if (has_pairs(plan)) {
        spec->stat = VICINAL_STAT_FRACTION;
        spec->has_classes = spec->needs_count = true;
        spec->fill = false;
        spec->min_valid = spec->range_count = 1;
        spec->ranges = &differing;
    }
    return own;
}

/* Some of a grid's results as a batch of planes in their copy. */
static vc_grid planes_of(const vc_grid *grid, const vc_box *results, const vc_unfolding *u,
                         const vc_focal_plan *plan) {
    const vc_focal_plan *given = grid->plan;
    const int64_t rows = (2 * fields_above(given) + 1) * u->box.rows;
    vc_target target = grid->targets[0];
    target.cells.data = vc_target_at(&target, results->layer, results->row, results->col);
    target.box = (vc_box){0,
                          plan->window.reach_rows,
                          plan->window.reach_cols,
                          results->layers,
                          results->rows,
                          results->cols};
    vc_grid planes = {.source = {u->cells,
                                 u->mask,
                                 {0, rows, rows, VICINAL_BORDER_SHRINK},
                                 {0, u->box.cols, u->box.cols, VICINAL_BORDER_SHRINK},
                                 .type = u->are_pairs ? VICINAL_UINT8 : u->type},
                      .targets = {target},
                      .target_count = 1,
                      .source_place = grid->source_place,
                      .target_place = grid->target_place,
                      .reach_rows = plan->window.reach_rows,
                      .reach_cols = plan->window.reach_cols,
                      .step_rows = 1,
                      .step_cols = 1,
                      .cpu_cost = grid->cpu_cost,
                      .paths = plan->paths ? plan->paths : &plan->family->paths,
                      .plan = plan};
    vc_source_set_nodata(&planes.source, u->are_pairs ? vicinal_integer(VC_NO_PAIR)
                                                      : (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    if (!u->are_pairs && !u->mask.data && !vc_type_is_float(u->type)) {
        planes.source.nodata_mask = grid->source.nodata_mask;
        planes.source.nodata_bits = grid->source.nodata_bits;
    }
    return planes;
}

static size_t sorting_bytes(const vc_focal_plan *plan) {
    return (size_t)vc_round_up(plan->family->needs_cells * 8 * (int64_t)plan->footprint.cells, 64);
}

size_t vc_stacked_scratch(const vc_focal_plan *plan) {
    const double rows = vc_volume_box(&plan->window) / (2.0 * (double)plan->window.reach_cols + 1);
    return sorting_bytes(plan) +
           9 * (size_t)rows * (size_t)vc_round_up(2 * plan->window.reach_cols + 1, 16);
}

/* Edge density needs `min_valid` cells, while its plane counts pairs. */
static bool has_enough(const vc_grid *grid, int64_t z, int64_t y, int64_t x) {
    const vc_focal_plan *plan = grid->plan;
    const vc_voxels voxels = vc_voxels_of(grid);
    uint32_t count = 0;
    for (int64_t dz = -grid->reach_layers; dz <= grid->reach_layers; dz++) {
        for (int64_t dy = -grid->reach_rows; dy <= grid->reach_rows; dy++) {
            for (int64_t dx = -grid->reach_cols; dx <= grid->reach_cols; dx++) {
                count += vc_volume_weight(&plan->window, dz, dy, dx) != 0 &&
                         !isnan(vc_voxel(&voxels, z + dz, y + dy, x + dx));
            }
        }
    }
    return count >= plan->spec.min_valid && (plan->spec.fill || !isnan(vc_voxel(&voxels, z, y, x)));
}

/* The definition: a statistic in a volume is that of its window's layers, one below another. */
void vc_unfolded_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                           vc_worker *worker) {
    const vc_focal_plan *given = grid->plan;
    const vc_focal_plan plan = plane_plan(given, given->stacked);
    const vc_box cell = {layer, y, x, 1, 1, 1};
    float count = has_pairs(given) && has_enough(grid, layer, y, x) ? 1 : NAN;
    vc_unfolding u;
    lay_out(grid, &cell, 2 * grid->reach_rows + 1, worker->scratch + sorting_bytes(given), &u);
    u.counts = (vc_target){{(char *)&count, 0, 0, 0}, cell, VICINAL_FLOAT32};
    for (int64_t i = 0; i < vc_box_pieces(&u.box, 1, 1, 1); i++) {
        const vc_box at = vc_box_piece(&u.box, 1, 1, 1, i);
        vc_unfold_cell(&u, at.layer, at.row, at.col);
    }
    const vc_grid plane = planes_of(grid, &cell, &u, &plan);
    plane.paths->reference(&plane, 0, plane.reach_rows, plane.reach_cols, worker);
}

/* The sides of a strip's results. Each of its layers is read once for each layer of the window, so
 * they should be much taller than their halo. But the taller they are, the farther the footprint
 * reaches. */
static vc_box cut(const vicinal_context *context, const vc_grid *grid, bool on_gpu) {
    const vc_focal_plan *plan = grid->plan;
    const vc_box *all = &grid->targets[0].box;
    const int64_t halo = 2 * grid->reach_rows;
    const int64_t tiled = GPU_TILE_REACH / vc_max(fields_above(plan), 1) - halo;
    const int64_t usual = !on_gpu             ? vc_max(HOST_ROWS, 4 * halo)
                          : tiled >= 8 + halo ? tiled
                                              : GPU_ROWS;
    const int64_t fitting =
        VC_MOST_VOLUME_CELLS / (2 * grid->reach_layers + 1) / (2 * grid->reach_cols + 1);
    const size_t budget =
        on_gpu && context->gpu_cap.memory ? context->gpu_cap.memory : context->memory;
    const size_t most_bytes = on_gpu ? GPU_BYTES : HOST_BYTES;
    const size_t bytes = budget && budget / 8 < most_bytes ? budget / 8 : most_bytes;
    const int64_t rows = vc_clamp(fitting - halo, 1, usual);
    vc_box most = {.layers = all->layers,
                   .rows = vc_ceil_div(all->rows, vc_ceil_div(all->rows, rows)),
                   .cols = vc_ceil_div(all->cols, vc_ceil_div(all->cols, MOST_COLS))};
    vc_unfolding u;
    while (lay_out(grid, &most, most.rows + halo, NULL, &u) > bytes) {
        int64_t *side = most.layers > vc_max(2 * grid->reach_layers, 4) ? &most.layers
                        : most.cols > vc_max(8 * grid->reach_cols, 128) ? &most.cols
                                                                        : &most.rows;
        if (side == &most.rows && most.rows <= vc_max(halo, 8)) {
            break;
        }
        *side = vc_ceil_div(*side, 2);
    }
    return most;
}

static vicinal_status run_strips(vicinal_context *context, struct vc_gpu *gpu, const vc_grid *grid);

static int place_of(const struct vc_gpu *gpu) {
#ifdef VC_HAVE_CUDA
    return gpu ? vc_gpu_place(gpu) : VICINAL_HOST;
#else
    (void)gpu;
    return VICINAL_HOST;
#endif
}

// NOLINTBEGIN(misc-no-recursion): a count needs no further count
static vicinal_status count_cells(vicinal_context *context, struct vc_gpu *gpu, const vc_grid *grid,
                                  const vc_box *box, vc_target *counts) {
    static const vc_focal_family sums = {
        .paths = {.cpu = vc_focal_cpu, .cuda = VC_IF_CUDA(vc_focal_cuda)}};
    vc_focal_plan plan = *(const vc_focal_plan *)grid->plan;
    vc_grid counting = *grid;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(context, place_of(gpu), VC_UNROUNDED_STORE,
                            4 * (size_t)vc_box_pieces(box, 1, 1, 1), &memory));
    plan.family = &sums;
    plan.paths = NULL;
    plan.spec = (vc_focal_spec){.stat = VICINAL_STAT_COUNT,
                                .needs_count = true,
                                .min_valid = plan.spec.min_valid,
                                .fill = plan.spec.fill,
                                .missing_bits = vc_float_bits(NAN)};
    counting.plan = &plan;
    counting.targets[0] = *counts =
        (vc_target){vc_dense_cells(memory, box->rows, 4 * box->cols, 4), *box, VICINAL_FLOAT32};
    return run_strips(context, gpu, &counting);
}

static vicinal_status run_strip(vicinal_context *context, struct vc_gpu *gpu, const vc_grid *grid,
                                const vc_box *box, int64_t rows, vc_focal_plan *plan) {
    const vc_focal_plan *given = grid->plan;
    const vc_part part = context->part;
    vicinal_status (*const unfold_on_gpu)(struct vc_gpu *, vc_unfolding) =
        VC_IF_CUDA(vc_unfold_cuda);
    vc_target counts = {0};
    vc_unfolding u;
    char *memory = NULL;
    context->part.share = 0;
    if (has_pairs(given) && given->spec.min_valid > 1) {
        VC_TRY(count_cells(context, gpu, grid, box, &counts));
    }
    const size_t bytes = lay_out(grid, box, rows, NULL, &u);
    VC_TRY(vc_window_afford(context, bytes));
    VC_TRY(vc_store_reserve(context, place_of(gpu), VC_PADDED_STORE, bytes, &memory));
    lay_out(grid, box, rows, memory, &u);
    u.counts = counts;
    VC_TRY(gpu && unfold_on_gpu ? unfold_on_gpu(gpu, u) : vc_unfold_on_host(context, &u));
    const vc_grid planes = planes_of(grid, box, &u, plan);
    if (!plan->footprint.spans) {
        VC_TRY(vc_footprint_build(context, &plan->window, &planes.source, false, &plan->footprint));
        plan->spec.cells = plan->footprint.cells;
    }
    context->part = part;
    return gpu ? planes.paths->cuda(gpu, &planes) : planes.paths->cpu(context, &planes);
}

static vicinal_status run_strips(vicinal_context *context, struct vc_gpu *gpu,
                                 const vc_grid *grid) {
    const vc_box *all = &grid->targets[0].box;
    const vc_box most = cut(context, grid, gpu);
    const int64_t rows = most.rows + 2 * grid->reach_rows;
    const int64_t count = vc_box_pieces(all, most.layers, most.rows, most.cols);
    const vc_part whole = context->part;
    vc_window stacked;
    VC_TRY(vc_stack_window(context, grid->plan, rows, &stacked));
    vc_focal_plan plan = plane_plan(grid->plan, &stacked);
    vicinal_status status = VICINAL_OK;
    const char *methods[VC_MOST_METHODS]; /* those of the planes are not reported */
    vc_note_method(context, "volume_strips");
    memcpy((void *)methods, (const void *)context->methods, sizeof methods);
    for (int64_t i = 0; status == VICINAL_OK && i < count; i++) {
        const vc_box box = vc_box_piece(all, most.layers, most.rows, most.cols, i);
        context->part = vc_subpart(whole, i, count);
        status = run_strip(context, gpu, grid, &box, rows, &plan);
    }
    memcpy((void *)context->methods, (const void *)methods, sizeof methods);
    context->part = whole;
    vc_footprint_release(context, &plan.footprint);
    vc_release(context, (void *)stacked.shape.cells);
    return status;
}
// NOLINTEND(misc-no-recursion)

vicinal_status vc_unfolded_cpu(vicinal_context *context, const vc_grid *grid) {
    return run_strips(context, NULL, grid);
}

#ifdef VC_HAVE_CUDA
vicinal_status vc_unfolded_cuda(struct vc_gpu *gpu, const vc_grid *grid) {
    return run_strips(vc_gpu_context(gpu), gpu, grid);
}
#endif
