/* One tile's steps in a volume, as a wavefront. In each round the tile takes in one layer of the
 * sources, and each step computes one layer, a radius behind the step before. So only a few layers
 * need to lie in the cache, however deep the tile is.
 *
 * Each source has a ring of sheets. An updated one has two, for the states before even and odd
 * steps. A result thus overwrites the same layer of two steps before, which the step before has
 * just read for the last time. A sheet of zeros follows the rings, for a constant border. */
#include "ops/apply/cpu/work.h"

typedef struct wave {
    vc_rule_work work;
    vc_box widest; /* of a sheet */
    vc_box read;   /* the part of that which is taken in */
    vc_axis z;     /* the whole volume's */
} wave;

static bool exists(const wave *v, int64_t layer) {
    return v->z.border == VICINAL_BORDER_WRAP || (layer >= 0 && layer < v->z.whole);
}

/* The offset of the sheet that holds a layer before a step. The layer that a border repeats is no
 * farther from a result than the one that it stands for, and so is in the ring. */
static int64_t offset_of(const wave *v, int n, int64_t layer, int64_t step) {
    const vc_rule_plan *plan = v->work.plan;
    const vc_rule_tiling *tiling = v->work.tiling;
    const int64_t is_updated = plan->is_updated >> n & 1;
    const bool is_there = exists(v, layer);
    const int64_t found = is_there ? layer : vc_locate(&v->z, layer);
    const int64_t slot = is_there || found != VC_OUTSIDE
                             ? (is_updated & step) * tiling->ring + vc_modulo(found, tiling->ring)
                             : vc_rule_rings(plan, n) * tiling->ring;
    return slot * tiling->sheet_bytes[n];
}

static vc_rule_sheet sheet_of(const wave *v, int n, int64_t layer, int64_t step) {
    vc_rule_sheet sheet = vc_own_sheet(&v->work, n, &v->widest);
    sheet.cells += offset_of(v, n, layer, step);
    return sheet;
}

static void take_in(const wave *v, int64_t layer) {
    const vc_grid *grid = v->work.grid;
    vc_box box = v->read;
    box.layer = vc_locate_layer(&grid->z, layer);
    for (int n = 0; n <= grid->other_count; n++) {
        const vc_rule_sheet sheet = sheet_of(v, n, layer, 0);
        vc_fill_sheet(vc_rule_source_at(grid, n), &box, &sheet);
    }
}

static bool compute_layer(wave *v, const vc_box *box, int64_t step) {
    vc_rule_work *w = &v->work;
    const vc_rule_plan *plan = w->plan;
    const int64_t radius = plan->radius_layers;
    int64_t *offsets = (int64_t *)(w->worker->scratch + w->tiling->offsets) + radius;
    for (int n = 0; n <= w->grid->other_count; n++, offsets += 2 * radius + 1) {
        const int64_t own = offset_of(v, n, box->layer, step);
        for (int64_t dz = -radius; dz <= radius; dz++) {
            offsets[dz] = offset_of(v, n, box->layer + dz, step) - own;
        }
        w->sources[n] = sheet_of(v, n, box->layer, step);
        w->layers[n] = offsets;
    }
    vc_rule_sheet states[VC_RULE_FIELDS];
    for (int f = 0; step + 1 < plan->steps && f < plan->field_count; f++) {
        states[f] = sheet_of(v, plan->fields[f].input, box->layer, step + 1);
    }
    const bool is_well = vc_take_step(w, box, step, states);
    /* The skip border computes nothing in the first layers. */
    w->has_scanned |= step == 0 && (v->z.border != VICINAL_BORDER_SKIP || box->layer >= radius);
    return is_well;
}

void vc_rule_volume_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                         vc_worker *worker) {
    const vc_rule_plan *plan = grid->plan;
    const int64_t radius = plan->radius_layers;
    wave v = {vc_begin_work(grid, setup, worker),
              .z = {0, grid->z.whole, grid->z.whole, grid->z.border}};
    v.widest = vc_widened(&v.work, tile, plan->steps);
    v.read = vc_read_before(&v.work, tile, plan->steps);
    for (int n = 0; v.z.border == VICINAL_BORDER_CONSTANT && n <= grid->other_count; n++) {
        const vc_rule_sheet zeros = sheet_of(&v, n, -1, 0);
        memset(zeros.cells, 0, (size_t)(v.widest.rows * zeros.pitch));
    }
    const int64_t first = tile->layer - plan->steps * radius;
    for (int64_t round = 0; round < tile->layers + 2 * plan->steps * radius; round++) {
        if (v.work.tiling->rule->has_faulted || vc_worker_cancelled(worker)) {
            return;
        }
        if (exists(&v, first + round)) {
            take_in(&v, first + round);
        }
        for (int64_t step = 0; step < plan->steps && round >= 2 * (step + 1) * radius; step++) {
            const vc_box box = {first + round - (step + 1) * radius,
                                tile->row,
                                tile->col,
                                1,
                                tile->rows,
                                tile->cols};
            if (exists(&v, box.layer) && !compute_layer(&v, &box, step)) {
                return;
            }
        }
    }
    vc_end_work(&v.work, plan->steps > 1 ? "rule_wavefront" : "rule_layers");
}
