/* One step of a rule on one layer of a tile, which planes and volumes share. Each step computes
 * only the cells that a result depends on, from the same neighbors as in the reference, so the
 * results are the same. */
#ifndef VC_OPS_APPLY_CPU_WORK_H
#define VC_OPS_APPLY_CPU_WORK_H

#include "ops/apply/cpu/cpu.h"

/* A block of dense rows that is addressed by the coordinates of the whole grid. */
typedef struct vc_rule_sheet {
    char *cells;
    int64_t row, col, pitch;
    int size;
} vc_rule_sheet;

/* A thread's work on one tile. Its boxes are one layer deep. */
typedef struct vc_rule_work {
    const vc_grid *grid;
    const vc_rule_plan *plan;
    const vc_rule_tiling *tiling;
    vc_worker *worker;
    int64_t step;         /* within the pass */
    int64_t stretch;      /* the cells for one call of a rule whose cost is unknown; else 0 */
    bool has_met_missing; /* see vc_rule_rows */
    int slower_loops;     /* likewise */

    /* The caller sets these before each step. */
    bool has_scanned; /* the first step has computed the layer before */
    vc_rule_sheet sources[VC_RULE_SOURCES];
    const int64_t *layers[VC_RULE_SOURCES]; /* see vc_rule_rows */
} vc_rule_work;

vc_rule_work vc_begin_work(const vc_grid *grid, const vc_rule_tiling *tiling, vc_worker *worker);

/* Notes `method`, and the slower loops that were needed. */
void vc_end_work(const vc_rule_work *w, const char *method);

/* A box with the rows and columns that so many steps reach. */
vc_box vc_widened(const vc_rule_work *w, const vc_box *box, int64_t steps);

/* The cells that are read when so many steps remain, which lie at most a radius beyond the grid. */
vc_box vc_read_before(const vc_rule_work *w, const vc_box *box, int64_t steps);

vc_box vc_box_overlap(const vc_box *a, const vc_box *b);

/* The four boxes of `outer` above, below, left and right of `inner`. */
void vc_box_sides(const vc_box *outer, const vc_box *inner, vc_box sides[4]);

VC_INLINE vc_box vc_held_by(const vc_source *source) {
    return (vc_box){0, source->y.first, source->x.first, 1, source->y.length, source->x.length};
}

VC_INLINE bool vc_has_dense_rows(const vc_cells *cells, int size) {
    const uint64_t offsets =
        (uintptr_t)cells->data | (uint64_t)cells->row_stride | (uint64_t)cells->layer_stride;
    return cells->col_stride == size && offsets % (uint64_t)size == 0;
}

/* The thread's first copy of a source, placed at a box. */
vc_rule_sheet vc_own_sheet(const vc_rule_work *w, int n, const vc_box *box);

/* Copies a box of a source, with the border applied. Its layer is an index in the source. */
void vc_fill_sheet(const vc_source *source, const vc_box *box, const vc_rule_sheet *copy);

/* Takes one of the pass's steps, counted from 0, for the results in `box`. The last step writes the
 * targets. Any other writes a sheet of `states` for each field, with its border. False if the rule
 * has given up. */
bool vc_take_step(vc_rule_work *w, const vc_box *box, int64_t step, const vc_rule_sheet *states);

#endif
