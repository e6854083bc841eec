/* Runs a plan whose constant border is not 0. The kernels know only zeros there, so the results
 * whose windows pass an edge come from copies that have the border written out. */
#include "base/number.h"
#include "meaning/padding.h"
#include "sums/plan.h"

#define PIECE_SIDE 2048

static vicinal_status run_copy(vicinal_context *context, vc_grid grid, vc_focal_plan plan,
                               double checked_share) {
    const int64_t above = plan.footprint.reach_rows;
    const int64_t aside = plan.footprint.reach_cols;
    vc_box *box = &grid.targets[0].box;
    const vc_axis x = plan.wrap_x ? vc_axis_needed(&grid.source.x, box->col, box->cols, 1, aside)
                                  : (vc_axis){.first = box->col - aside, box->cols + 2 * aside};
    const vc_box read = {0, box->row - above, x.first, 1, box->rows + 2 * above, x.length};
    vc_padding padding = {grid.source.type, 0};
    if (!vc_number_bits(plan.cval, padding.type, &padding.beyond)) {
        padding = (vc_padding){VICINAL_FLOAT64, vc_double_bits(vc_number_value(plan.cval))};
    }
    const size_t bytes = (size_t)vc_padded_bytes(&padding, &read);
    char *memory = NULL;
    vc_source copy;
    VC_TRY(vc_window_afford(context, bytes));
    VC_TRY(vc_store_reserve(context, grid.source_place, VC_PADDED_STORE, bytes, &memory));
    VC_TRY(vc_pad(context, &grid, &padding, &read, memory, &copy));
    grid.source = copy;
    plan.first_listed -= read.row;
    box->row = above;
    plan.spec.bottom = read.rows;
    if (plan.wrap_x) {
        grid.source.x = x;
    } else {
        box->col = aside;
        plan.spec.right = read.cols;
    }
    return vc_focal_run_footprint(context, grid, &plan, checked_share);
}

/* Where the results end whose windows pass the first edge, and where those begin that pass the
 * last. */
static void cut_axis(int64_t first, int64_t length, int64_t whole, int64_t reach, int64_t cuts[4]) {
    cuts[0] = first;
    cuts[1] = vc_clamp(reach, first, first + length);
    cuts[2] = vc_clamp(whole - reach, cuts[1], first + length);
    cuts[3] = first + length;
}

vicinal_status vc_focal_run_padded(vicinal_context *context, const vc_grid *grid,
                                   const vc_focal_plan *plan, double checked_share) {
    const vc_box *all = &grid->targets[0].box;
    const int64_t above = plan->footprint.reach_rows;
    const int64_t aside = plan->footprint.reach_cols;
    const vc_part whole = context->part;
    int64_t y[4];
    int64_t x[4];
    cut_axis(all->row, all->rows, grid->source.y.whole, above, y);
    cut_axis(all->col, all->cols, grid->source.x.whole, plan->wrap_x ? 0 : aside, x);
    const vc_box boxes[] = {{0, y[1], x[1], all->layers, y[2] - y[1], x[2] - x[1]},
                            {0, y[0], x[0], all->layers, y[1] - y[0], all->cols},
                            {0, y[2], x[0], all->layers, y[3] - y[2], all->cols},
                            {0, y[1], x[0], all->layers, y[2] - y[1], x[1] - x[0]},
                            {0, y[1], x[2], all->layers, y[2] - y[1], x[3] - x[2]}};
    int64_t done = 0;
    for (int i = 0; i < VC_COUNT(boxes); i++) {
        const vc_box *box = &boxes[i];
        const int64_t layers = i ? 1 : vc_max(box->layers, 1);
        const int64_t rows = i ? vc_max(PIECE_SIDE, above) : vc_max(box->rows, 1);
        const int64_t cols = i ? vc_max(PIECE_SIDE, aside) : vc_max(box->cols, 1);
        for (int64_t n = 0; n < vc_box_pieces(box, layers, rows, cols); n++) {
            const vc_box piece = vc_box_piece(box, layers, rows, cols, n);
            const int64_t cells = vc_box_pieces(&piece, 1, 1, 1);
            const vc_part first = vc_subpart(whole, done, vc_box_pieces(all, 1, 1, 1));
            vc_focal_plan own = *plan;
            context->part = (vc_part){first.start, first.share * (double)cells};
            done += cells;
            VC_TRY(i ? run_copy(context, vc_grid_part(grid, &piece), own, checked_share)
                     : vc_focal_run_footprint(context, vc_grid_part(grid, &piece), &own,
                                              checked_share));
        }
    }
    return VICINAL_OK;
}
