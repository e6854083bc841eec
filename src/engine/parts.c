#include "engine/parts.h"

#define MOST_LINES ((int64_t)1 << 30)

vicinal_status vc_grid_in_parts(vicinal_context *context, const vc_grid *grid, vc_part_work *work,
                                void *state) {
    const vc_box *whole = &grid->targets[0].box;
    const int64_t rows = vc_min(whole->rows, MOST_LINES);
    const int64_t cols = vc_min(whole->cols, MOST_LINES);
    const int64_t layers = MOST_LINES / vc_max(rows, cols);
    const int64_t count = vc_box_pieces(whole, layers, rows, cols);
    if (count == 1) {
        return work(state, grid);
    }
    const vc_part call = context->part;
    for (int64_t i = 0; i < count; i++) {
        const vc_box box = vc_box_piece(whole, layers, rows, cols, i);
        const vc_grid part = vc_grid_part(grid, &box);
        context->part = vc_subpart(call, i, count);
        VC_TRY(work(state, &part));
    }
    return VICINAL_OK;
}
