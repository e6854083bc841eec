/* Counts each window's cells into device memory, for kernels that need the counts as an input. */
#include "engine/cuda/device.h"
#include "sums/cuda/gpu.h"

#define MOST_PIECE_BYTES ((int64_t)256 << 20)
#define LEAST_PIECE_SIDE 64

vicinal_status vc_tally_windows(vc_gpu *gpu, const vc_source *source, const vc_box *box,
                                const vc_footprint *footprint, const vc_class_range *listed,
                                uint64_t *tallies) { // NOLINT(readability-non-const-parameter)
    const vc_focal_plan plan = {.spec = {.stat = VICINAL_STAT_FRACTION,
                                         .cells = footprint->cells,
                                         .needs_count = true,
                                         .has_classes = true,
                                         .range_count = listed != NULL,
                                         .ranges = listed},
                                .footprint = *footprint};
    vc_grid grid = {.source = *source, .plan = &plan};
    grid.targets[0] = (vc_target){{(char *)tallies, 0, 8 * box->cols, 8}, *box, VICINAL_UINT64};
    return vc_focal_cuda(gpu, &grid);
}

vicinal_status vc_run_pieces(vc_gpu *gpu, const vc_grid *grid, int result_bytes, int input_bytes,
                             vc_piece_work *work, const void *state) {
    vicinal_context *context = gpu->context;
    const vc_part call = context->part;
    const vc_target *target = &grid->targets[0];
    size_t budget = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    int64_t rows = target->box.rows;
    int64_t cols = target->box.cols;
    int64_t bytes = 0;
    for (;;) {
        bytes = result_bytes * rows * cols +
                input_bytes * (rows + 2 * grid->reach_rows) * (cols + 2 * grid->reach_cols);
        if (bytes <= vc_min((int64_t)budget / 4, MOST_PIECE_BYTES) ||
            vc_max(rows, cols) <= vc_max(LEAST_PIECE_SIDE, grid->reach_rows / 8)) {
            break;
        }
        int64_t *longer = rows > cols ? &rows : &cols;
        *longer = vc_ceil_div(*longer, 2);
    }
    VC_TRY(vc_device_reserve(gpu, &gpu->buffers->stores[0], (size_t)bytes));
    const int64_t pieces = vc_box_pieces(&target->box, 1, rows, cols);
    for (int64_t i = 0; i < pieces; i++) {
        const vc_box box = vc_box_piece(&target->box, 1, rows, cols, i);
        vc_grid piece = vc_grid_layers(grid, box.layer, 1);
        piece.targets[0].cells.data = vc_target_at(target, box.layer, box.row, box.col);
        piece.targets[0].box = (vc_box){0, box.row, box.col, 1, box.rows, box.cols};
        context->part = vc_subpart(call, i, pieces);
        VC_TRY(work(gpu, &piece, gpu->buffers->stores[0].data, state));
    }
    return VICINAL_OK;
}
