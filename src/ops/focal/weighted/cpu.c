/* The CPU path of a weighted sum: sizes its tiles, and runs them. */
#include "ops/focal/weighted/cpu.h"

#include "base/rows.h"

#define RIBBON_COLS 128
#define SHORT_WINDOW 64 /* in rows */
#define USUAL_SLOTS 48
#define LEAST_BATCH 9
#define ROW_BYTES 4096

static void lay_out(vc_weighted_layout *layout) {
    const vc_weights *weights = &layout->weights;
    const int64_t size = weights->is_single ? 4 : 8;
    /* Whole ribbons, and a cache line more, so that a column spreads over the cache's sets. */
    layout->pitch = vc_round_up(layout->cols, RIBBON_COLS) + 64 / size;
    const int64_t width = vc_odd_pitch((layout->pitch + weights->cols) * size) / size;
    const int64_t group = VC_SPARE_ROWS + 1;
    const bool is_short = weights->rows <= SHORT_WINDOW;
    layout->ring_pitch = weights->is_separable ? layout->pitch : width;
    layout->batch = vc_min(
        is_short ? vc_round_up(weights->rows / 4 + LEAST_BATCH, group) : INT64_MAX, layout->rows);
    layout->slots = is_short ? layout->batch + weights->rows - 1
                             : vc_clamp(USUAL_SLOTS * ROW_BYTES / (layout->ring_pitch * size),
                                        group, USUAL_SLOTS);
    size_t used = 0;
    layout->raw = vc_take_room(&used, vc_row_buffer_size(width));
    layout->codes = vc_take_room(&used, width);
    layout->line = vc_take_room(&used, width * size);
    layout->results = vc_take_room(&used, layout->pitch * size);
    for (int i = 0; i < VC_SWEEPS; i++) {
        layout->rings[i] =
            vc_take_room(&used, weights->sweeps[i] * layout->slots * layout->ring_pitch * size);
        layout->totals[i] = vc_take_room(
            &used, weights->sweeps[i] * (layout->batch + VC_SPARE_ROWS) * layout->pitch * size);
    }
    layout->bytes = used;
}

/* A separable window sums the rows of its halo again for each tile, so its tiles are tall. */
static void size_tiles(const vicinal_context *context, const vc_grid *grid,
                       vc_weighted_layout *layout) {
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    const bool is_short = layout->weights.rows <= SHORT_WINDOW;
    const int64_t rows =
        layout->weights.is_separable ? vc_clamp(18 * grid->reach_rows, 144, 768) : 96;
    const int64_t cols = is_short ? ROW_BYTES / (layout->weights.is_single ? 4 : 8) : 512;
    layout->rows = vc_ceil_div(box->rows, vc_ceil_div(box->rows, rows));
    layout->cols = vc_min(cols, box->cols);
    for (lay_out(layout); layout->rows > 6 || layout->cols > 128; lay_out(layout)) {
        if (vc_box_pieces(box, 1, layout->rows, layout->cols) >= threads &&
            (!context->memory || layout->bytes <= context->memory / (size_t)threads)) {
            return;
        }
        if (layout->cols > 128) {
            layout->cols = vc_round_up(layout->cols / 2, 128);
        } else {
            layout->rows /= 2;
        }
    }
}

/* A tile with a window that overhangs the grid must sum the weights too, so its part at the grid's
 * sides is cut off. */
static void run_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                     vc_worker *worker) {
    const vc_weighted_layout *layout = setup;
    const vc_axis *x = &grid->source.x;
    const int64_t margin = x->border == VICINAL_BORDER_SHRINK && tile->cols > 2 * RIBBON_COLS
                               ? vc_round_up(grid->reach_cols, RIBBON_COLS)
                               : 0;
    const int64_t end = tile->col + tile->cols;
    int64_t cuts[4] = {tile->col, vc_clamp(margin, tile->col, end), end, end};
    cuts[2] = vc_clamp(x->whole - margin, cuts[1], end);
    for (int i = 0; i < 3; i++) {
        const vc_box part = {tile->layer, tile->row, cuts[i], 1, tile->rows, cuts[i + 1] - cuts[i]};
        if (part.cols > 0) {
            layout->weigh(grid, layout, &part, worker);
        }
    }
}

vicinal_status vc_weighted_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_weighted_layout layout;
    vicinal_status status = vc_weights_build(context, grid, &layout.weights);
    if (status == VICINAL_OK) {
        size_tiles(context, grid, &layout);
        status = vc_window_afford(context, layout.weights.bytes + layout.bytes);
    }
    if (status == VICINAL_OK) {
        vc_note_method(context, layout.weights.is_separable ? "focal_separable" : "focal_weighted");
        layout.weigh = layout.weights.is_single ? VC_AT_LEVEL(vc_weigh_floats, context->isa)
                                                : VC_AT_LEVEL(vc_weigh_doubles, context->isa);
        status = vc_grid_tiles_by_rows(context, grid, layout.rows, layout.cols, layout.bytes,
                                       run_tile, &layout);
    }
    vc_release(context, layout.weights.memory);
    return status;
}
