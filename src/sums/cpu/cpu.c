/* Sizes the CPU's tiles, and tries the methods on each tile from the quickest to the most
 * general. */
#include "sums/cpu/cpu.h"

#include "sums/exact/slide.h"
#include "sums/rolling/rolling.h"

#define TABLE_BYTES ((int64_t)4 << 20)
#define LEAST_STRIP_ROWS 4
#define MOST_TILE_SIDE 512
#define NARROW_REACHES 18 /* a tile of narrow sums is this many times the reach high */
#define TABLE_COST 1.5    /* of a tap, beside one of the rolling sums */
#define TILES_FOR_A_THREAD 8

typedef struct tile_methods {
    vicinal_context *context;
    vc_tile_layout layout;
    vc_tile_method *shortcut, *exact; /* the first is NULL where it does not apply */
    const void *state;
} tile_methods;

static vc_tile_layout lay_out(const vc_footprint *footprint, int64_t most_table, int planes,
                              int64_t rows, int64_t cols) {
    vc_tile_layout layout = {.rows = rows, .cols = cols, .planes = planes};
    /* Both pitches hold whole vectors, even of the narrowest words. */
    layout.sums_pitch = vc_odd_pitch(cols);
    layout.part_pitch =
        vc_odd_pitch(vc_round_up(cols, 64) + 2 * (int64_t)footprint->reach_cols + 1);
    const int64_t row_bytes = 8 * layout.part_pitch;
    layout.table_bytes =
        vc_clamp(most_table, LEAST_STRIP_ROWS * row_bytes * VC_TABLE_PARTS,
                 (rows + 2 * (int64_t)footprint->reach_rows + 1) * row_bytes * VC_TABLE_PARTS);
    layout.raw = vc_take_room(&layout.bytes, vc_row_buffer_size(layout.part_pitch));
    layout.codes = vc_take_room(&layout.bytes, layout.part_pitch);
    layout.marks = vc_take_room(&layout.bytes, layout.part_pitch);
    layout.values = vc_take_room(&layout.bytes, row_bytes + 64);
    layout.digits = vc_take_room(&layout.bytes, row_bytes + 64);
    layout.lines = vc_take_room(&layout.bytes, layout.sums_pitch * 3 * 8);
    layout.row_counts = vc_take_room(&layout.bytes, layout.sums_pitch * 4);
    layout.centers = vc_take_room(&layout.bytes, rows * layout.sums_pitch);
    layout.table = vc_take_room(&layout.bytes, layout.table_bytes);
    layout.sums = vc_take_room(&layout.bytes, planes * rows * layout.sums_pitch * 8);
    layout.counts = vc_take_room(&layout.bytes, rows * layout.sums_pitch * 4);
    return layout;
}

vc_tile_layout vc_fit_tiles(const vicinal_context *context, const vc_grid *grid, int64_t rows,
                            int64_t cols, int64_t most_table, int planes) {
    const vc_footprint *footprint = &((const vc_focal_plan *)grid->plan)->footprint;
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    rows = vc_ceil_div(box->rows, vc_ceil_div(box->rows, rows));
    cols = vc_min(cols, box->cols);
    if (context->memory) {
        most_table = vc_min((int64_t)context->memory / threads / 2, most_table);
    }
    for (;;) {
        const vc_tile_layout layout = lay_out(footprint, most_table, planes, rows, cols);
        const bool too_few = threads > 1 && vc_box_pieces(box, 1, rows, cols) < threads;
        const bool too_large = context->memory && layout.bytes * (size_t)threads > context->memory;
        if ((!too_few && !too_large) || (rows <= 16 && cols <= 64)) {
            return layout;
        }
        if (cols > 4 * rows || rows <= 16) {
            cols = vc_round_up(cols / 2, 64);
        } else {
            rows = vc_ceil_div(rows, 2);
        }
    }
}

vc_tile_layout vc_consider_transform(const vicinal_context *context, const vc_grid *grid,
                                     vc_tile_layout layout, int lane) {
    const vc_footprint *footprint = &((const vc_focal_plan *)grid->plan)->footprint;
    const vc_box *box = &grid->targets[0].box;
    vc_transform t = {0};
    if (vc_choose_transform(context, grid, lane == 8 ? 2 : 1, 8 * layout.planes + 5, &t) >=
        TABLE_COST * vc_tap_cost(footprint, lane)) {
        return layout;
    }
    const int64_t rows =
        vc_ceil_div(box->rows, vc_ceil_div(box->rows, t.rows - 2 * grid->reach_rows));
    const int64_t cols =
        vc_ceil_div(box->cols, vc_ceil_div(box->cols, t.cols - 2 * grid->reach_cols - 1));
    layout = lay_out(footprint, 0, layout.planes, rows, cols);
    layout.transform = t;
    layout.table = vc_take_room(&layout.bytes, vc_plane_bytes(&t) + vc_line_bytes(&t));
    return layout;
}

/* Tiles are large enough that their halo is a small part of the work. Narrow sums afford larger
 * ones, as long as enough are left for the threads to finish together. */
vc_tile_layout vc_lay_out_sums(const vicinal_context *context, const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_box *box = &grid->targets[0].box;
    const bool is_narrow = spec->is_habitat || spec->has_classes;
    const int threads = vc_grid_threads(context, grid);
    const int64_t wanted = threads > 1 ? threads * TILES_FOR_A_THREAD : 1;
    int64_t rows =
        vc_clamp((is_narrow ? NARROW_REACHES : 6) * grid->reach_rows, 32, MOST_TILE_SIDE);
    int64_t cols = is_narrow ? 2 * MOST_TILE_SIDE : MOST_TILE_SIDE;
    if (vc_box_pieces(box, 1, rows, cols) < wanted &&
        MOST_TILE_SIDE >= NARROW_REACHES * grid->reach_cols) {
        cols = MOST_TILE_SIDE;
    }
    if (vc_box_pieces(box, 1, rows, cols) < wanted && rows >= NARROW_REACHES * grid->reach_rows) {
        rows /= 2;
    }
    const int lane = spec->has_classes || spec->stat == VICINAL_STAT_COUNT ||
                             spec->stat == VICINAL_STAT_EDGE_DENSITY
                         ? 2
                     : spec->is_habitat || vc_type_size(grid->source.type) <= 2 ? 4
                                                                                : 8;
    return vc_consider_transform(
        context, grid, vc_fit_tiles(context, grid, rows, cols, TABLE_BYTES, VC_MAX_LIMBS + 1),
        lane);
}

static void slide_over_tile(const vc_tile_work *work) {
    const vc_box *tile = &work->tile;
    vc_slider slider = {.spec = work->spec,
                        .source = work->source,
                        .target = work->target,
                        .spans = work->footprint->spans,
                        .span_count = work->footprint->span_count};
    const bool is_slow = work->spec->cells > 10000;
    for (int64_t y = tile->row; y < tile->row + tile->rows && !vc_worker_cancelled(work->worker);
         y++) {
        vc_slider_place(&slider, tile->layer, y, tile->col);
        for (int32_t i = 0; i < slider.span_count; i++) {
            vc_slider_add_span(&slider, slider.spans[i]);
            if (is_slow && vc_worker_cancelled(work->worker)) {
                return;
            }
        }
        for (int64_t i = 0; i < tile->cols && !(is_slow && vc_worker_cancelled(work->worker));
             i++) {
            vc_slider_step(&slider);
        }
    }
}

static void run_box(const vc_grid *grid, const tile_methods *methods, const vc_box *tile,
                    vc_worker *worker) {
    const vc_tile_layout *layout = &methods->layout;
    const vc_focal_plan *plan = grid->plan;
    char *scratch = worker->scratch;
    vc_tile_work work = {.context = methods->context,
                         .spec = &plan->spec,
                         .source = &grid->source,
                         .target = &grid->targets[0],
                         .footprint = &plan->footprint,
                         .layout = layout,
                         .state = methods->state,
                         .worker = worker,
                         .tile = *tile,
                         .top = tile->row - grid->reach_rows,
                         .left = tile->col - grid->reach_cols - 1,
                         .height = tile->rows + 2 * grid->reach_rows,
                         .width = vc_round_up(tile->cols + 2 * grid->reach_cols + 1, 32),
                         .raw = scratch + layout->raw,
                         .codes = (uint8_t *)scratch + layout->codes,
                         .marks = (uint8_t *)scratch + layout->marks,
                         .values = scratch + layout->values,
                         .digits = scratch + layout->digits,
                         .lines = (double *)(scratch + layout->lines),
                         .table = scratch + layout->table,
                         .centers = (uint8_t *)scratch + layout->centers,
                         .row_counts = (uint32_t *)(scratch + layout->row_counts),
                         .counts = scratch + layout->counts};
    for (int i = 0; i <= VC_MAX_LIMBS && i < layout->planes; i++) {
        work.sums[i] = scratch + layout->sums + i * layout->rows * layout->sums_pitch * 8;
    }
    if (!(methods->shortcut && methods->shortcut(&work)) && !methods->exact(&work)) {
        slide_over_tile(&work);
        vc_note_method(work.context, "focal_slide");
    }
}

/* Cuts a tile along one axis into the part whose windows lie within the grid and a margin on each
 * side, if the tile is long enough for that to pay. */
static void cut_margins(const vc_axis *axis, int64_t first, int64_t length, int64_t margin,
                        int64_t cuts[4]) {
    const bool pays = axis->border == VICINAL_BORDER_SHRINK && length > 4 * margin;
    cuts[0] = first;
    cuts[3] = first + length;
    cuts[1] = pays ? vc_clamp(margin, first, cuts[3]) : first;
    cuts[2] = pays ? vc_clamp(axis->whole - margin, cuts[1], cuts[3]) : cuts[3];
}

/* Only windows in the grid's margins overhang it, so a tile is cut up there, and its inner part
 * need not count valid cells. The variance has so many other sums that the cuts would cost more. */
static void run_tile(const vc_grid *grid, const void *methods, const vc_box *tile,
                     vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    if (!spec->needs_count || spec->stat == VICINAL_STAT_VAR || spec->stat == VICINAL_STAT_STD ||
        ((const tile_methods *)methods)->layout.transform.rows) {
        run_box(grid, methods, tile, worker);
        return;
    }
    int64_t rows[4];
    int64_t cols[4];
    cut_margins(&grid->source.y, tile->row, tile->rows, grid->reach_rows, rows);
    cut_margins(&grid->source.x, tile->col, tile->cols, grid->reach_cols, cols);
    for (int i = 0; i < 9; i++) {
        const vc_box box = {tile->layer,
                            rows[i / 3],
                            cols[i % 3],
                            1,
                            rows[i / 3 + 1] - rows[i / 3],
                            cols[i % 3 + 1] - cols[i % 3]};
        if (box.rows > 0 && box.cols > 0) {
            run_box(grid, methods, &box, worker);
        }
    }
}

static vicinal_status run_methods(vicinal_context *context, const vc_grid *grid,
                                  tile_methods methods) {
    VC_TRY(vc_window_afford(context, methods.layout.bytes));
    void *taps = NULL;
    vicinal_status status = vc_create_taps(context, grid, &methods.layout, &taps);
    if (status == VICINAL_OK) {
        status = vc_grid_tiles_by_rows(context, grid, methods.layout.rows, methods.layout.cols,
                                       methods.layout.bytes, run_tile, &methods);
    }
    vc_release(context, taps);
    return status;
}

vicinal_status vc_run_tiles(vicinal_context *context, const vc_grid *grid,
                            const vc_tile_layout *layout, vc_tile_method *method,
                            const void *state) {
    return run_methods(context, grid, (tile_methods){context, *layout, NULL, method, state});
}

vicinal_status vc_run_sum_tiles(vicinal_context *context, const vc_grid *grid,
                                vc_tile_method *shortcut) {
    return run_methods(context, grid,
                       (tile_methods){context, vc_lay_out_sums(context, grid), shortcut,
                                      VC_AT_LEVEL(vc_focal_limbs, context->isa), NULL});
}

static vicinal_status sum_by_limbs(vicinal_context *context, const vc_grid *grid) {
    return vc_run_sum_tiles(context, grid, NULL);
}

vicinal_status vc_focal_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_roll_or_run(context, grid, sum_by_limbs);
}
