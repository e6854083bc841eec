/* The CPU path of the extremes: sizes the tiles and the table, and runs them. */
#include "ops/focal/extremes/cpu.h"

#include "sums/squares/tiles.h"

/* With these, the table and the results at a radius of 20 stay in a small L2 cache. */
#define LEAST_ROWS 64
#define LEAST_ROW_BYTES 1024
#define LEAST_COLS 256

#define MOST_ROWS 256
#define MOST_COLS 4096
#define MOST_TABLE_BYTES ((int64_t)16 << 20)

vicinal_status vc_extremes_cpu(vicinal_context *context, const vc_grid *shared_grid) {
    vc_focal_plan plan = *(const vc_focal_plan *)shared_grid->plan;
    vc_grid grid = *shared_grid;
    if (vc_small_square(&grid) && plan.spec.stat != VICINAL_STAT_RANGE &&
        grid.source.type == grid.targets->type) {
        vc_note_method(context, "square_extremes");
        return vc_run_squares(context, &grid, VC_AT_LEVEL(vc_square_extremes, context->isa), 0,
                              NULL);
    }
    plan.spec.needs_count = vc_extremes_need_count(&plan);
    grid.plan = &plan;

    const int lane = vc_type_size(grid.source.type);
    const int64_t rows = vc_clamp(5 * grid.reach_rows, LEAST_ROWS, MOST_ROWS);
    const int64_t cols = vc_clamp(vc_round_up(4 * grid.reach_cols, 64),
                                  vc_max(LEAST_ROW_BYTES / lane, LEAST_COLS), MOST_COLS);
    const int64_t wanted =
        (rows + 2 * grid.reach_rows + 2) * (cols + 2 * grid.reach_cols + 256) * (int64_t)lane;
    const vc_tile_layout layout =
        vc_fit_tiles(context, &grid, rows, cols, vc_min(wanted, MOST_TABLE_BYTES), 2);

    /* The last rows are spare, for vectors that overshoot. */
    const int64_t row_bytes = vc_odd_pitch((layout.cols + 2 * grid.reach_cols) * lane);
    const int64_t room = layout.table_bytes / row_bytes - 2;
    vc_extremes_setup setup = {.pitch = row_bytes / lane, .batch_rows = layout.rows};
    if (layout.rows + 2 * grid.reach_rows > room) {
        setup.batch_rows = vc_min(layout.rows, room / 2);
    }
    VC_TRY(vc_cover_build(context, &plan.footprint, room - setup.batch_rows + 1, setup.pitch,
                          &setup.cover));
    vc_note_method(context, "focal_extremes");
    const vicinal_status status =
        vc_run_tiles(context, &grid, &layout, VC_AT_LEVEL(vc_extremes_tile, context->isa), &setup);
    vc_cover_release(context, &setup.cover);
    return status;
}
