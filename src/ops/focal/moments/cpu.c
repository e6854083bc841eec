/* The CPU path of the variance: sizes its tiles, and uses slide.h on those whose range is too wide
 * for planes of digits. */
#include "ops/focal/moments/cpu.h"

#include "ops/focal/moments/paths.h"
#include "ops/focal/moments/slide.h"

#define MOST_TABLE_BYTES ((int64_t)4 << 20)

typedef struct moments_setup {
    vicinal_context *context;
    vc_tile_layout layout;
    vc_moment_method *method;
} moments_setup;

static vc_tile_layout layout_for(const vc_grid *grid, int64_t rows, int64_t cols, int64_t table) {
    const int64_t pitch = vc_odd_pitch(cols);
    const int64_t width = vc_odd_pitch(pitch + 2 * grid->reach_cols + 1);
    const int64_t table_row = VC_TABLE_PARTS * 8 * width;
    const int size = vc_type_size(grid->source.type);
    const int planes = size <= 2 ? 3 : VC_MOST_MOMENT_PLANES;
    vc_tile_layout layout = {.rows = rows, .cols = cols, .part_pitch = width, .sums_pitch = pitch};
    layout.table_bytes =
        vc_max(vc_min(table / table_row, rows + 2 * grid->reach_rows + 1), 4) * table_row;
    const struct {
        size_t *start;
        int64_t bytes;
    } buffers[] = {{&layout.raw, vc_row_buffer_size(width)},
                   {&layout.codes, width},
                   {&layout.values, 8 * width},
                   {&layout.digits, 8 * width},
                   {&layout.lines, 2 * 8 * pitch},
                   {&layout.row_counts, 4 * pitch},
                   {&layout.centers, rows * pitch},
                   {&layout.counts, 4 * rows * pitch},
                   {&layout.table, layout.table_bytes},
                   {layout.sums, planes * 8 * rows * pitch}};
    for (int i = 0; i < VC_COUNT(buffers); i++) {
        *buffers[i].start = vc_take_room(&layout.bytes, buffers[i].bytes);
    }
    return layout;
}

static vc_tile_layout fit_layout(const vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    const int64_t budget = context->memory ? (int64_t)context->memory / threads : INT64_MAX;
    int64_t rows = vc_min(vc_clamp(8 * grid->reach_rows, 32, 512), box->rows);
    int64_t cols = vc_min(448, box->cols);
    for (;;) {
        const vc_tile_layout layout =
            layout_for(grid, rows, cols, vc_min(budget / 2, MOST_TABLE_BYTES));
        if ((vc_box_pieces(box, 1, rows, cols) >= threads && (int64_t)layout.bytes <= budget) ||
            (rows <= 16 && cols <= 64)) {
            return layout;
        }
        const bool narrows = rows <= 16 || cols > 4 * rows;
        cols = narrows ? vc_round_up(cols / 2, 64) : cols;
        rows = narrows ? rows : (rows + 1) / 2;
    }
}

static void slide_along(vc_moment_slider *slider, int64_t cols, vc_worker *worker) {
    const vc_footprint *footprint = slider->footprint;
    const bool is_slow = footprint->cells > 10000;
    uint64_t space[3 * VC_MOST_WORDS] = {0};
    for (int32_t i = 0; i < footprint->span_count; i++) {
        vc_moments_take_span(slider, footprint->spans[i]);
        if (is_slow && vc_worker_cancelled(worker)) {
            return;
        }
    }
    vc_moments_write(slider, space);
    for (int64_t i = 1; i < cols && !(is_slow && vc_worker_cancelled(worker)); i++) {
        vc_moments_step(slider);
        vc_moments_write(slider, space);
    }
}

static void run_tile(const vc_grid *grid, const void *argument, const vc_box *tile,
                     vc_worker *worker) {
    const moments_setup *given = argument;
    const vc_tile_layout *at = &given->layout;
    const vc_focal_plan *plan = grid->plan;
    vc_tile_work work = {.context = given->context,
                         .spec = &plan->spec,
                         .source = &grid->source,
                         .target = grid->targets,
                         .footprint = &plan->footprint,
                         .layout = at,
                         .worker = worker,
                         .tile = *tile};
    work.top = tile->row - grid->reach_rows;
    work.height = tile->rows + 2 * grid->reach_rows;
    work.left = tile->col - grid->reach_cols - 1;
    work.width = vc_round_up(tile->cols + 2 * grid->reach_cols + 1, 32);
    work.raw = worker->scratch + at->raw;
    work.codes = (uint8_t *)worker->scratch + at->codes;
    work.values = worker->scratch + at->values;
    work.digits = worker->scratch + at->digits;
    work.lines = (double *)(worker->scratch + at->lines);
    work.row_counts = (uint32_t *)(worker->scratch + at->row_counts);
    work.centers = (uint8_t *)worker->scratch + at->centers;
    work.counts = worker->scratch + at->counts;
    work.table = worker->scratch + at->table;
    work.sums[0] = worker->scratch + at->sums[0];
    vc_cutting cut;
    if (given->method(&work, &cut)) {
        vc_note_method(work.context, cut.is_packed ? "focal_moments_packed" : "focal_moments");
        return;
    }
    vc_note_method(work.context, "focal_moments_slide");
    vc_moment_slider slider = {work.spec,      work.source, work.target,
                               work.footprint, cut.unit,    .words = cut.words};
    for (int64_t i = 0; i < tile->rows && !vc_worker_cancelled(worker); i++) {
        vc_moments_place(&slider, tile->layer, tile->row + i, tile->col);
        slide_along(&slider, tile->cols, worker);
    }
}

vicinal_status vc_moments_cpu(vicinal_context *context, const vc_grid *grid) {
    moments_setup chosen = {context, fit_layout(context, grid),
                            VC_AT_LEVEL(vc_moment_planes, context->isa)};
    const vc_tile_layout *layout = &chosen.layout;
    VC_TRY(vc_window_afford(context, layout->bytes));
    int64_t *taps = vc_create_taps(context, grid, &chosen.layout);
    const vicinal_status status =
        taps ? vc_grid_tiles_by_rows(context, grid, layout->rows, layout->cols, layout->bytes,
                                     run_tile, &chosen)
             : VICINAL_ERROR_MEMORY;
    vc_release(context, taps);
    return status;
}
