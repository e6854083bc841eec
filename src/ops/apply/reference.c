/* The reference for `apply`: one step at a time, one cell at a time, with the border applied at
 * every read. */
#include "ops/apply/host.h"

#define TASK_CELLS 256

static uint64_t read_cell(const vc_rule_cell *cell, int n, int64_t dz, int64_t dy, int64_t dx) {
    const vc_grid *grid = cell->grid;
    const vc_source *source = vc_rule_source_at(grid, n);
    uint64_t bits = 0;
    const int64_t layer = vc_grid_is_volume(grid)
                              ? vc_locate_layer(&grid->z, cell->place.layer + dz)
                              : cell->place.layer - grid->first_layer;
    vc_volume_read(source, &grid->z, source->type, layer,
                   vc_locate(&source->y, cell->place.row + dy),
                   vc_locate(&source->x, cell->place.col + dx), &bits);
    return bits;
}

static bool is_skipped(const vc_axis *axis, int64_t at, int64_t radius) {
    return axis->border == VICINAL_BORDER_SKIP && (at < radius || at >= axis->whole - radius);
}

static void compute_cells(const vc_grid *grid, const void *setup, const vc_box *tile,
                          vc_worker *worker) {
    vc_host_rule *rule = (vc_host_rule *)setup;
    const vc_rule_plan *plan = grid->plan;
    const vc_source *source = &grid->source;
    const int64_t layer =
        plan->is_volume ? vc_modulo(tile->layer, grid->z.whole) : grid->first_layer + tile->layer;
    for (int64_t x = tile->col; x < tile->col + tile->cols && !rule->has_faulted; x++) {
        vc_rule_cell cell = {.values = &plan->values,
                             .place = {layer, vc_modulo(tile->row, source->y.whole),
                                       vc_modulo(x, source->x.whole), plan->step},
                             .read = read_cell,
                             .grid = grid};
        for (int f = 0; f < plan->field_count; f++) {
            cell.results[f] = vc_target_at(&plan->fields[f].target, tile->layer, tile->row, x);
        }
        if ((plan->is_volume && is_skipped(&grid->z, tile->layer, plan->radius_layers)) ||
            is_skipped(&source->y, tile->row, plan->radius_rows) ||
            is_skipped(&source->x, x, plan->radius_cols)) {
            for (int f = 0; f < plan->field_count; f++) {
                vc_write_bits(cell.results[f], vc_type_size(plan->fields[f].target.type), 0);
            }
        } else if (!vc_host_call(rule, &cell, worker) ||
                   (plan->text->has_loops && vc_worker_cancelled(worker))) {
            return;
        }
    }
}

static vicinal_status take_step(vicinal_context *context, const vc_grid *grid, vc_host_rule *rule) {
    vc_grid slow = *grid;
    slow.cpu_cost *= 100;
    return vc_grid_tiles(context, &slow, 1, TASK_CELLS, 0, compute_cells, rule);
}

vicinal_status vc_rule_reference(vicinal_context *context, const vc_grid *grid) {
    return vc_host_march(context, grid, VC_FRAME_CELL, 1, take_step);
}
