#include "ops/focal/rounding/rounding.h"

#include "base/number.h"
#include "engine/view.h"
#include "meaning/conversion.h"

#define HOST_CELLS (1 << 20) /* of a piece */
#define GPU_CELLS (1 << 25)
#define LEAST_CELLS (1 << 14)
#define PIECE_REACHES 4
#define TILE_COLS 8192
#define TILE_CELLS (1 << 16)

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    const vc_rounding *r = grid->plan;
    const vc_source *source = &grid->source;
    const char *cell = vc_cell_at(&source->cells, layer, y - source->y.first, x - source->x.first);
    const uint32_t faults = vc_round_cell(r, grid->targets->type, *(const double *)cell,
                                          vc_target_at(grid->targets, layer, y, x));
    if (faults && r->faults) {
        __atomic_fetch_or(r->faults, faults, __ATOMIC_RELAXED);
    }
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const int64_t cols = vc_min(grid->targets[0].box.cols, TILE_COLS);
    return vc_grid_tiles(context, grid, TILE_CELLS / cols, cols, (size_t)(8 * cols),
                         VC_AT_LEVEL(vc_round_tile, context->isa), grid->plan);
}

static const vc_grid_paths paths = {
    .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_round_cuda)};

/* Asking a GPU for the faults makes the host wait, so it is spared where there can be none. */
static bool may_fault(const vc_grid *grid, const vc_focal_plan *plan, bool has_nodata) {
    const vc_source *source = &grid->source;
    const vicinal_window_shape shape = plan->window.shape.shape;
    const bool holds_center = shape != VICINAL_WINDOW_FOOTPRINT &&
                              shape != VICINAL_WINDOW_ANNULUS && shape != VICINAL_WINDOW_WEIGHTS;
    return has_nodata || !holds_center || source->mask.data || source->nodata_mask ||
           vc_type_is_float(source->type) || plan->cval.kind || plan->min_valid.is_percent ||
           plan->min_valid.value > 1 || source->y.border == VICINAL_BORDER_SKIP;
}

/* The sides of a piece. */
static vc_box cut(const vicinal_context *context, const vc_grid *grid, int64_t reach) {
    const vc_box *all = &grid->targets[0].box;
    const bool is_host = grid->target_place == VICINAL_HOST;
    const int64_t usual = is_host ? HOST_CELLS * (int64_t)vc_max(context->cores / 2, 1) : GPU_CELLS;
    const size_t budget =
        is_host || !context->gpu_cap.memory ? context->memory : context->gpu_cap.memory;
    const int64_t cells = budget ? vc_clamp((int64_t)(budget / 32), LEAST_CELLS, usual) : usual;
    const int64_t rows = vc_max(cells / vc_max(all->cols, 1), PIECE_REACHES * reach + 1);
    vc_box most = {.rows = vc_clamp(all->rows, 1, rows)};
    most.cols = vc_clamp(all->cols, 1, vc_max(cells / most.rows, PIECE_REACHES * reach + 1));
    most.layers = vc_clamp(cells / (most.rows * most.cols), 1, vc_max(all->layers, 1));
    return most;
}

vicinal_status vc_focal_run_rounded(vicinal_context *context, const vc_grid *grid,
                                    const vc_focal_plan *plan, vicinal_number nodata,
                                    vc_focal_runner *run, const vicinal_focal_options *options,
                                    bool *collides) {
    const vc_box *all = &grid->targets[0].box;
    const vc_box most = cut(context, grid, plan->window.reach_rows);
    const int64_t count = vc_box_pieces(all, most.layers, most.rows, most.cols);
    const vc_part whole = context->part;
    uint32_t faults = 0;
    vc_rounding rounding = {0};
    char *memory = NULL;
    rounding.has_nodata = vc_number_bits(nodata, grid->targets->type, &rounding.nodata);
    rounding.faults = may_fault(grid, plan, rounding.has_nodata) ? &faults : NULL;
    VC_TRY(count ? vc_store_reserve(context, grid->target_place, VC_UNROUNDED_STORE,
                                    (size_t)(8 * vc_box_pieces(&most, 1, 1, 1)), &memory)
                 : VICINAL_OK);
    for (int64_t i = 0; i < count && !(faults & VC_MEETS_NODATA); i++) {
        const vc_box box = vc_box_piece(all, most.layers, most.rows, most.cols, i);
        vc_grid rounds = vc_grid_part(grid, &box);
        vc_grid exact = rounds;
        vc_focal_plan own = *plan;
        own.spec.missing_bits = vc_double_bits(NAN);
        own.spec.lacks_value = NULL;
        exact.targets[0].cells = vc_dense_cells(memory, box.rows, 8 * box.cols, 8);
        exact.targets[0].type = VICINAL_FLOAT64;
        context->part = vc_subpart(whole, i, count);
        VC_TRY(run(context, &exact, options, &own));

        rounds.source = (vc_source){.cells = exact.targets[0].cells,
                                    .y = {box.row, box.rows, grid->source.y.whole},
                                    .x = {box.col, box.cols, grid->source.x.whole},
                                    .type = VICINAL_FLOAT64};
        rounds.source_place = grid->target_place;
        rounds.cpu_cost = 0.5;
        rounds.paths = &paths;
        rounds.plan = &rounding;
        context->part = (vc_part){vc_subpart(whole, i + 1, count).start, 0};
        VC_TRY(vc_run_aside(context, &rounds));
    }
    *collides = faults & VC_MEETS_NODATA;
    if (plan->spec.lacks_value && (faults & VC_LACKS_NODATA)) {
        *plan->spec.lacks_value = 1;
    }
    return VICINAL_OK;
}
