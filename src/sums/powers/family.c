/* Large Gaussians on a globe: their reference, and the tiles of their CPU path. */
#include "base/rows.h"
#include "sums/powers/cpu.h"

#define TILE_COLS 256

static vc_power_total sum_plane(const vc_grid *grid, const vc_box *cell, vc_power_plane plane) {
    const vc_focal_plan *plan = grid->plan;
    const vc_power_tables *t = plan->powers;
    const int64_t row = cell->row - plan->first_listed;
    vc_power_total total = {0};
    for (int64_t dy = -t->reach; dy <= t->reach; dy++) {
        const int64_t input_row = row + t->reach + dy;
        const uint64_t *stop = vc_stops_of(t, input_row);
        while (*stop != VC_NO_MORE_STOPS && (uint32_t)*stop != row) {
            stop++;
        }
        if (*stop == VC_NO_MORE_STOPS) {
            continue;
        }
        double sums[VC_SERIES_TERMS] = {0};
        for (int64_t step = 0; step <= (int64_t)(*stop >> 32); step++) {
            double cells = 0;
            for (int side = 1; side >= (vc_is_one_cell(t, step) ? 1 : -1); side -= 2) {
                cells += vc_in_plane(vc_read_power_cell(&plan->spec, &grid->source, cell->layer,
                                                        cell->row + dy, cell->col + side * step),
                                     plane);
            }
            vc_add_powers(sums, t->haversines[step] * t->scales[input_row], cells);
        }
        total = vc_add_series(total, vc_terms_of(t, row, input_row), sums);
    }
    return total;
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_spec spec =
        vc_spec_of_row(&plan->spec, &plan->powers->limits[y - plan->first_listed]);
    const vc_box cell = {layer, y, x, 1, 1, 1};
    const vc_power_total values = sum_plane(grid, &cell, VC_VALUES);
    const vc_power_plane plane = isfinite(values.weighted) ? VC_VALUES : VC_SCALED_VALUES;
    if (!vc_worker_cancelled(worker)) {
        vc_store_powers(&spec, grid->targets, &cell,
                        !isnan(vc_read_power_cell(&spec, &grid->source, layer, y, x)),
                        plane == VC_VALUES ? values : sum_plane(grid, &cell, plane), plane,
                        sum_plane(grid, &cell, VC_VALIDITY));
    }
}

static void lay_out(const vc_grid *grid, vc_power_layout *layout) {
    const int64_t width = layout->cols + 2 * grid->reach_cols;
    size_t used = 0;
    layout->open_rows = vc_min(layout->rows, 2 * grid->reach_rows + 1);
    layout->raw = vc_take_room(&used, vc_row_buffer_size(width));
    layout->valid = vc_take_room(&used, width);
    layout->cells = vc_take_room(&used, 8 * width);
    layout->powers = vc_take_room(&used, 8 * (grid->reach_cols + 1) * VC_SERIES_TERMS);
    layout->stops = vc_take_room(&used, layout->open_rows * (int64_t)sizeof(vc_power_stop));
    layout->totals = vc_take_room(&used, layout->open_rows * layout->cols * 32);
    layout->centers = vc_take_room(&used, layout->open_rows * layout->cols);
    layout->bytes = used;
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets->box;
    const int threads = vc_grid_threads(context, grid);
    const int64_t across =
        vc_round_up(vc_ceil_div(box->cols, TILE_COLS), box->layers > 1 ? 1 : threads);
    vc_power_layout layout = {.rows = box->rows,
                              .cols = vc_round_up(vc_ceil_div(box->cols, across), VC_POWER_CHUNK)};
    for (lay_out(grid, &layout);
         context->memory && layout.bytes > context->memory / 2 / (size_t)threads &&
         layout.cols > VC_POWER_CHUNK;
         lay_out(grid, &layout)) {
        layout.cols = vc_round_up(layout.cols / 2, VC_POWER_CHUNK);
    }
    VC_TRY(vc_window_afford(context, layout.bytes));
    vc_note_method(context, "focal_power_sums");
    return vc_grid_tiles_by_rows(context, grid, layout.rows, layout.cols, layout.bytes,
                                 VC_AT_LEVEL(vc_sum_powers, context->isa), &layout);
}

static double cpu_cost(const vc_grid *grid) {
    return 2 * (double)grid->reach_rows + 0.5 * (double)grid->reach_cols;
}

const vc_focal_family vc_powers_family = {
    .paths = {.reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_powers_cuda)},
    .cpu_cost = cpu_cost};
