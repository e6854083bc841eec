/* One tile's steps on a plane. The rule reads the sources in place if it can, and otherwise reads
 * copies that have the border applied. */
#include "ops/apply/cpu/work.h"

#define EDGE_COLS 64 /* so that the ribbon along an edge is at least a vector wide */

static vc_rule_sheet place_source(const vc_rule_work *w, int n, const vc_box *box) {
    const vc_source *source = vc_rule_source_at(w->grid, n);
    const vc_rule_sheet copy = vc_own_sheet(w, n, box);
    const vc_box held = vc_held_by(source);
    const vc_box inside = vc_box_overlap(box, &held);
    if (inside.rows == box->rows && inside.cols == box->cols && !source->swapped &&
        vc_has_dense_rows(&source->cells, copy.size)) {
        return (vc_rule_sheet){vc_cell_at(&source->cells, box->layer, 0, 0), held.row, held.col,
                               source->cells.row_stride, copy.size};
    }
    vc_fill_sheet(source, box, &copy);
    return copy;
}

/* Each step's results overwrite the previous state, shifted up by enough rows that no cell is lost
 * before it is read. */
static bool take_steps(vc_rule_work *w, const vc_box *box) {
    const vc_rule_plan *plan = w->plan;
    const vc_box widest = vc_widened(w, box, plan->steps);
    vc_rule_sheet states[VC_RULE_FIELDS];
    for (int n = 0; n <= w->grid->other_count; n++) {
        w->sources[n] = place_source(w, n, &widest);
    }
    for (int64_t step = 0; step < plan->steps; step++) {
        for (int f = 0; f < plan->field_count; f++) {
            states[f] = vc_own_sheet(w, plan->fields[f].input, &widest);
            states[f].row += (step + 1) * (w->tiling->radius_rows + 1);
        }
        if (!vc_take_step(w, box, step, states)) {
            return false;
        }
        for (int f = 0; f < plan->field_count; f++) {
            w->sources[plan->fields[f].input] = states[f];
        }
    }
    return true;
}

/* The part of a tile that can be read in place. For a single step, only the margins along the
 * source's edges are worth a copy. */
static vc_box uncopied_part(const vc_rule_work *w, const vc_box *tile) {
    const vc_box held = vc_held_by(&w->grid->source);
    vc_box inner = vc_widened(w, &held, -1);
    const int64_t more = vc_modulo(-w->plan->radius_cols, EDGE_COLS);
    inner.col += more;
    inner.cols -= 2 * more;
    inner = vc_box_overlap(tile, &inner);
    return w->plan->steps == 1 && inner.cols >= 16 * EDGE_COLS ? inner : *tile;
}

void vc_rule_tile(const vc_grid *grid, const void *setup, const vc_box *tile, vc_worker *worker) {
    vc_rule_work w = vc_begin_work(grid, setup, worker);
    vc_box parts[5] = {uncopied_part(&w, tile)};
    vc_box_sides(tile, &parts[0], parts + 1);
    for (int i = 0; i < VC_COUNT(parts) && !w.tiling->rule->has_faulted; i++) {
        if (parts[i].rows > 0 && parts[i].cols > 0 && !take_steps(&w, &parts[i])) {
            return;
        }
    }
    vc_end_work(&w, w.plan->steps > 1 ? "rule_fused" : "rule_rows");
}
