/* The statistics that are weighted by area: their reference, and the tiles of their CPU path. */
#include "base/rows.h"
#include "sums/areas/cpu.h"

#define LEAST_TILE_COLS 128

int vc_block_levels(const vc_footprint *footprint) {
    int highest = 0;
    for (const vc_span *s = footprint->spans; s < footprint->spans + footprint->span_count; s++) {
        highest = (int)vc_max(highest, vc_highest_block(s->last - s->first + 1));
    }
    return highest + 1;
}

// NOLINTNEXTLINE(misc-no-recursion): it is at most 31 levels deep
static vc_area_sums block_at(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, int level) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    return level <= 0 ? vc_read_area_leaf(spec, &grid->source, layer, y, x)
                      : vc_area_join(block_at(grid, layer, y, x, level - 1),
                                     block_at(grid, layer, y, x + (1LL << (level - 1)), level - 1),
                                     1, vc_needs_squares(spec));
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_spec *spec = &plan->spec;
    const bool has_squares = vc_needs_squares(spec);
    vc_area_sums total = {0};
    double cells = 0;
    for (int32_t i = 0; i < plan->footprint.span_count; i++) {
        const vc_span span = plan->footprint.spans[i];
        if (grid->reach_cols > 500 && vc_worker_cancelled(worker)) {
            return;
        }
        vc_area_sums run = {0};
        for (int32_t dx = span.first, level = 0; dx <= span.last; dx += 1 << level) {
            level = (int32_t)vc_max(vc_highest_block(span.last + 1 - dx), 0);
            const vc_area_sums block = block_at(grid, layer, y + span.dy, x + dx, level);
            run = dx == span.first ? block : vc_area_join(run, block, 1, has_squares);
        }
        cells += run.count;
        total =
            vc_area_join(total, run, plan->areas[y + span.dy - plan->first_listed], has_squares);
    }
    const vc_target *target = grid->targets;
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_area_bits(spec, target->type, y, x,
                               vc_read_center(spec, &grid->source, layer, y, x), cells,
                               vc_area_result(spec, total)));
}

static void lay_out(const vc_grid *grid, vc_area_layout *layout) {
    const int64_t results = layout->rows * layout->cols;
    size_t used = 0;
    layout->pitch = vc_odd_pitch(8 * (layout->cols + 2 * grid->reach_cols + VC_AREA_CHUNK)) / 8;
    layout->raw = vc_take_room(&used, vc_row_buffer_size(layout->pitch));
    layout->codes = vc_take_room(&used, layout->pitch);
    layout->blocks = vc_take_room(&used, 8 * layout->pitch * layout->levels * layout->planes);
    layout->totals = vc_take_room(&used, 8 * results * (layout->planes + 1));
    layout->centers = vc_take_room(&used, results);
    layout->wholes = vc_take_room(&used, 32 * layout->rows);
    layout->bytes = used;
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    vc_area_layout layout = {.rows = vc_min(vc_clamp(8 * grid->reach_rows, 64, 512), box->rows),
                             .levels = vc_block_levels(&plan->footprint),
                             .planes = vc_needs_squares(&plan->spec) ? 4 : 2};
    /* Few rows share their blocks with few results, so those tiles are wide. */
    const int64_t wanted =
        layout.rows > 2 * grid->reach_rows ? grid->reach_cols : 8 * grid->reach_cols;
    const int64_t shared =
        vc_ceil_div(box->cols, box->layers * box->rows > layout.rows ? 1 : threads);
    layout.cols = vc_round_up(vc_min(vc_max(wanted, LEAST_TILE_COLS), shared), VC_AREA_CHUNK);
    for (lay_out(grid, &layout);
         context->memory && layout.bytes > context->memory / (size_t)threads && layout.rows > 1;
         lay_out(grid, &layout)) {
        layout.rows /= 2;
    }
    VC_TRY(vc_window_afford(context, layout.bytes));
    vc_note_method(context, "focal_areas");
    return vc_grid_tiles_by_rows(context, grid, layout.rows, layout.cols, layout.bytes,
                                 VC_AT_LEVEL(vc_weigh_areas, context->isa), &layout);
}

static double cpu_cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const double per_run = grid->targets[0].box.rows > grid->reach_rows ? 0.3 : 2;
    return (2 + per_run * plan->footprint.span_count) * (vc_needs_squares(&plan->spec) ? 6 : 1);
}

const vc_focal_family vc_areas_family = {
    .paths = {.reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_areas_cuda)},
    .cpu_cost = cpu_cost};
