#include "ops/focal/rounding/rounding.h"

#include "base/rows.h"
#include "engine/cuda/gpu.h"
#include "engine/view.h"

#define HOST_CELLS (1 << 20) /* of a piece */
#define GPU_CELLS (1 << 25)
#define LEAST_CELLS (1 << 14)
#define PIECE_REACHES 4
#define TILE_COLS 8192
#define TILE_CELLS (1 << 16)

/* The same work with a dense target of floats, and a plan of its own. */
static vc_grid unrounded(const vc_grid *grid, char *memory, vc_focal_plan *plan) {
    vc_grid exact = *grid;
    vc_target *target = exact.targets;
    *plan = *(const vc_focal_plan *)grid->plan;
    target->type = vc_unrounded_type(grid);
    const int size = vc_type_size(target->type);
    target->cells = vc_dense_cells(memory, target->box.rows, size * target->box.cols, size);
    plan->spec.rounds = false;
    plan->spec.missing_bits = vc_value_bits(NAN, target->type);
    plan->spec.lacks_value = plan->spec.collides = NULL;
    exact.plan = plan;
    return exact;
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_target *target = grid->targets;
    char cell[8] = {0};
    vc_focal_plan plan;
    vc_grid exact = unrounded(grid, cell, &plan);
    const vicinal_type type = exact.targets->type;
    exact.targets->box = (vc_box){layer, y, x, 1, 1, 1};
    plan.family->paths.reference(&exact, layer, y, x, worker);
    const double value = vc_bits_value(vc_read_bits(cell, vc_type_size(type)), type);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_round_result(&((const vc_focal_plan *)grid->plan)->spec, value, target->type));
}

static void round_tile(const vc_grid *grid, const void *isa, const vc_box *tile,
                       vc_worker *worker) {
    const vc_source *source = &grid->source;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        char *out = vc_target_row(grid->targets, tile->layer, y, tile->col, worker->scratch);
        VC_AT_LEVEL(vc_round_row, *(const vc_isa *)isa)
        (&((const vc_focal_plan *)grid->plan)->spec,
         vc_cell_at(&source->cells, tile->layer, y - source->y.first, tile->col - source->x.first),
         source->type, tile->cols, grid->targets->type, out);
        vc_target_commit(grid->targets, tile->layer, y, tile->col, out, tile->cols);
    }
}

/* The sides of a piece. */
static vc_box cut(const vicinal_context *context, const vc_grid *grid, bool is_host) {
    const vc_box *all = &grid->targets[0].box;
    const int64_t least = PIECE_REACHES * grid->reach_rows + 1;
    const int64_t usual = is_host ? HOST_CELLS * (int64_t)vc_max(context->cores / 2, 1) : GPU_CELLS;
    const size_t budget =
        is_host || !context->gpu_cap.memory ? context->memory : context->gpu_cap.memory;
    const int64_t cells = budget ? vc_clamp((int64_t)(budget / 32), LEAST_CELLS, usual) : usual;
    vc_box most = {.rows = vc_min(all->rows, vc_max(cells / all->cols, least))};
    most.cols = vc_min(all->cols, vc_max(cells / most.rows, least));
    most.layers = vc_clamp(cells / (most.rows * most.cols), 1, all->layers);
    return most;
}

/* `gpu` is NULL on the CPU. */
static vicinal_status run_in_pieces(vicinal_context *context, struct vc_gpu *gpu,
                                    const vc_grid *grid) {
    const vc_box *all = &grid->targets[0].box;
    const vc_box most = cut(context, grid, !gpu);
    const int64_t count = vc_box_pieces(all, most.layers, most.rows, most.cols);
    const vc_part whole = context->part;
    vc_grid_paths paths = {.cuda = VC_IF_CUDA(vc_round_cuda)};
    char *memory = NULL;
    int place = VICINAL_HOST;
#ifdef VC_HAVE_CUDA
    place = gpu ? vc_gpu_place(gpu) : place;
#endif
    VC_TRY(vc_store_reserve(context, place, VC_UNROUNDED_STORE,
                            (size_t)(8 * vc_box_pieces(&most, 1, 1, 1)), &memory));
    for (int64_t i = 0; i < count; i++) {
        const vc_box box = vc_box_piece(all, most.layers, most.rows, most.cols, i);
        vc_focal_plan plan;
        vc_grid part = vc_grid_part(grid, &box);
        const vc_grid exact = unrounded(&part, memory, &plan);
        context->part = vc_subpart(whole, i, count);
        VC_TRY(gpu ? plan.family->paths.cuda(gpu, &exact)
                   : plan.family->paths.cpu(context, &exact));
        part.source = (vc_source){.cells = exact.targets->cells,
                                  .y.first = box.row,
                                  .x.first = box.col,
                                  .type = exact.targets->type};
        part.cpu_cost = 0.5;
        context->part = (vc_part){vc_subpart(whole, i + 1, count).start, 0};
        const int64_t cols = vc_min(box.cols, TILE_COLS);
        VC_TRY(gpu && paths.cuda ? paths.cuda(gpu, &part)
                                 : vc_grid_tiles(context, &part, TILE_CELLS / cols, cols,
                                                 (size_t)(8 * cols), round_tile, &context->isa));
    }
    context->part = whole;
    return VICINAL_OK;
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_focal_family *family = ((const vc_focal_plan *)grid->plan)->family;
    return family->rounds_on_cpu && family->rounds_on_cpu(context, grid)
               ? family->paths.cpu(context, grid)
               : run_in_pieces(context, NULL, grid);
}

#ifdef VC_HAVE_CUDA
vicinal_status vc_round_in_pieces(vc_gpu *gpu, const vc_grid *grid) {
    return run_in_pieces(vc_gpu_context(gpu), gpu, grid);
}

static vicinal_status on_gpu(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_family *family = ((const vc_focal_plan *)grid->plan)->family;
    return (family->rounds_on_gpu ? family->paths.cuda : vc_round_in_pieces)(gpu, grid);
}
#endif

const vc_grid_paths vc_rounding_paths = {
    .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(on_gpu)};
