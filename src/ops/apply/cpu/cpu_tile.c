/* One tile's steps on the CPU. The rule reads the sources in place if it can, and otherwise reads
 * copies that have the border applied. Each step computes only the cells that a result depends on,
 * from the same neighbors as in the reference, so the results are the same. */
#include "base/block.h"
#include "base/os.h"
#include "base/rows.h"
#include "ops/apply/cpu/cpu.h"

#define EDGE_COLS 64 /* so that the ribbon along an edge is at least a vector wide */
#define PLAIN_TOKENS 2000
#define FIRST_STRETCH 16
#define STRETCH_SECONDS 2e-3

/* A block of dense rows that is addressed by the coordinates of the whole grid. */
typedef struct sheet {
    char *cells;
    int64_t row, col, pitch;
    int size;
} sheet;

static char *sheet_at(const sheet *s, int64_t y, int64_t x) {
    return s->cells + (y - s->row) * s->pitch + (x - s->col) * s->size;
}

typedef struct work {
    const vc_grid *grid;
    const vc_rule_plan *plan;
    const vc_rule_tiling *tiling;
    vc_worker *worker;
    int64_t step;
    int64_t stretch; /* the cells for one call of a rule whose cost is unknown; else 0 */
    bool may_have_missing, has_met_missing; /* see vc_rule_rows */
    int slower_loops;                       /* likewise */
    sheet sources[VC_RULE_SOURCES];
} work;

static vc_box widened(const work *w, const vc_box *box, int64_t steps) {
    const int64_t down = steps * w->tiling->radius_rows;
    const int64_t across = steps * w->plan->radius_cols;
    return (vc_box){box->layer, box->row - down,      box->col - across,
                    1,          box->rows + 2 * down, box->cols + 2 * across};
}

static vc_box overlap(const vc_box *a, const vc_box *b) {
    const int64_t row = vc_clamp(b->row, a->row, a->row + a->rows);
    const int64_t col = vc_clamp(b->col, a->col, a->col + a->cols);
    const int64_t rows = vc_clamp(b->row + b->rows, row, a->row + a->rows) - row;
    const int64_t cols = vc_clamp(b->col + b->cols, col, a->col + a->cols) - col;
    return (vc_box){a->layer, row, col, 1, cols ? rows : 0, rows ? cols : 0};
}

/* The four boxes of `outer` above, below, left and right of `inner`. */
static void frame(const vc_box *outer, const vc_box *inner, vc_box sides[4]) {
    const int64_t bottom = inner->row + inner->rows;
    const int64_t right = inner->col + inner->cols;
    sides[0] = sides[1] = *outer;
    sides[2] = sides[3] = *inner;
    sides[0].rows = inner->row - outer->row;
    sides[1].row = bottom;
    sides[1].rows = outer->row + outer->rows - bottom;
    sides[2].col = outer->col;
    sides[2].cols = inner->col - outer->col;
    sides[3].col = right;
    sides[3].cols = outer->col + outer->cols - right;
}

static vc_box whole_grid(const vc_source *source) {
    return (vc_box){0, 0, 0, 1, source->y.whole, source->x.whole};
}

static vc_box held_by(const vc_source *source) {
    return (vc_box){0, source->y.first, source->x.first, 1, source->y.length, source->x.length};
}

static bool is_dense(const vc_cells *cells, int size) {
    const uint64_t offsets =
        (uintptr_t)cells->data | (uint64_t)cells->row_stride | (uint64_t)cells->layer_stride;
    return cells->col_stride == size && offsets % (uint64_t)size == 0;
}

static sheet own_sheet(const work *w, int n, const vc_box *box) {
    const int size = vc_type_size(vc_rule_source_at(w->grid, n)->type);
    const int64_t lead =
        vc_modulo(-w->plan->steps * w->plan->radius_cols * size, VC_RULE_ALIGNMENT);
    return (sheet){w->worker->scratch + w->tiling->copies[n] + lead, box->row, box->col,
                   w->tiling->pitches[n], size};
}

static void copy_rows(const vc_source *source, const vc_box *box, const sheet *copy) {
    const int size = copy->size;
    for (int64_t y = box->row; y < box->row + box->rows && box->cols > 0; y++) {
        char *to = sheet_at(copy, y, box->col);
        const vc_row row = vc_source_row(source, box->layer, y, box->col, box->cols, to);
        memmove(to + row.begin * size, row.cells, (size_t)((row.end - row.begin) * size));
        memset(to, 0, (size_t)(row.begin * size));
        memset(to + row.end * size, 0, (size_t)((box->cols - row.end) * size));
    }
}

static sheet place_source(const work *w, int n, const vc_box *box) {
    const vc_source *source = vc_rule_source_at(w->grid, n);
    const sheet copy = own_sheet(w, n, box);
    const vc_box held = held_by(source);
    const vc_box inside = overlap(box, &held);
    if (inside.rows == box->rows && inside.cols == box->cols && !source->swapped &&
        is_dense(&source->cells, copy.size)) {
        return (sheet){vc_cell_at(&source->cells, box->layer, 0, 0), held.row, held.col,
                       source->cells.row_stride, copy.size};
    }
    if (source->swapped || !vc_lies_by_columns(&source->cells, copy.size)) {
        copy_rows(source, box, &copy);
        return copy;
    }
    vc_copy_block(
        (vc_cells){sheet_at(&copy, inside.row, inside.col), 0, copy.pitch, copy.size},
        vc_cells_from(&source->cells, box->layer, inside.row - held.row, inside.col - held.col),
        inside.rows, inside.cols, copy.size);
    vc_box sides[4];
    frame(box, &inside, sides);
    for (int i = 0; i < 4; i++) {
        copy_rows(source, &sides[i], &copy);
    }
    return copy;
}

/* If `results` is NULL, the rule writes to the target. */
static bool call_rule(work *w, const vc_box *box, const sheet *results) {
    const vc_grid *grid = w->grid;
    const vc_target *target = &grid->targets[0];
    vc_rule_rows job;
    job.values = &w->plan->values;
    job.place =
        (vc_rule_place){grid->first_layer + box->layer, vc_modulo(box->row, grid->source.y.whole),
                        vc_modulo(box->col, grid->source.x.whole), w->step};
    job.may_have_missing = w->may_have_missing;
    job.has_met_missing = &w->has_met_missing;
    job.slower_loops = &w->slower_loops;
    job.rows = box->rows;
    job.cols = box->cols;
    job.results = results ? sheet_at(results, box->row, box->col)
                          : vc_target_row(target, box->layer, box->row, box->col,
                                          w->worker->scratch + w->tiling->row);
    job.result_pitch = results ? results->pitch : target->cells.row_stride;
    for (int n = 0; n <= grid->other_count; n++) {
        job.cells[n] = sheet_at(&w->sources[n], box->row, box->col);
        job.pitches[n] = w->tiling->radius_rows < w->plan->radius_rows ? 0 : w->sources[n].pitch;
    }
    const bool is_well = vc_host_call(w->tiling->rule, &job, w->worker);
    if (!results) {
        vc_target_commit(target, box->layer, box->row, box->col, job.results, box->cols);
    }
    return is_well;
}

/* Calls the rule on parts of a box from the top down, since the state is overwritten in place. No
 * call spans the seam of a grid that wraps. If the cost of the rule is unknown, calls are timed and
 * kept short, so that the work can be cancelled between them. */
static bool call_in_stretches(work *w, const vc_box *box, const sheet *results) {
    const vc_source *source = &w->grid->source;
    const vc_target *target = &w->grid->targets[0];
    const bool takes_rows = results || is_dense(&target->cells, vc_type_size(target->type));
    vc_box part = *box;
    while (part.row < box->row + box->rows && box->cols > 0) {
        const int64_t most = w->stretch ? w->stretch : INT64_MAX;
        part.cols = vc_min(vc_min(box->col + box->cols - part.col, most),
                           source->x.whole - vc_modulo(part.col, source->x.whole));
        part.rows = part.cols < box->cols || !takes_rows
                        ? 1
                        : vc_min(vc_min(box->row + box->rows - part.row, most / part.cols),
                                 source->y.whole - vc_modulo(part.row, source->y.whole));
        const double start = w->stretch ? vc_now() : 0;
        if (!call_rule(w, &part, results) || (w->stretch && vc_worker_cancelled(w->worker))) {
            return false;
        }
        if (w->stretch) {
            const double cells = (double)(part.rows * part.cols);
            const double affordable = cells * STRETCH_SECONDS / (vc_now() - start + 1e-9);
            w->stretch = 1 + (int64_t)fmin(affordable, fmax(16 * cells, (double)w->stretch));
        }
        part.col += part.cols;
        if (part.col == box->col + box->cols) {
            part.col = box->col;
            part.row += part.rows;
        }
    }
    return true;
}

static void clear(const work *w, const vc_box *box, const sheet *results) {
    static const char zero[8];
    const vc_target *target = &w->grid->targets[0];
    const int size = vc_type_size(target->type);
    for (int64_t y = box->row; y < box->row + box->rows && box->cols > 0; y++) {
        vc_copy_cells(results ? sheet_at(results, y, box->col)
                              : vc_target_at(target, box->layer, y, box->col),
                      results ? size : target->cells.col_stride, zero, 0, box->cols, size, false);
    }
}

/* The part of a box that lies so many radii or more within the grid. An axis that wraps has no
 * edge. */
static vc_box away_from_edges(const work *w, const vc_box *box, int64_t radii) {
    const vc_source *source = &w->grid->source;
    const vc_box whole = whole_grid(source);
    vc_box inner = widened(w, &whole, -radii);
    if (source->x.border == VICINAL_BORDER_WRAP) {
        inner.col = box->col, inner.cols = box->cols;
    }
    return source->y.border == VICINAL_BORDER_WRAP ? *box : overlap(box, &inner);
}

static bool take_step(work *w, const vc_box *box, const sheet *results) {
    if (w->grid->source.y.border != VICINAL_BORDER_SKIP) {
        return call_in_stretches(w, box, results);
    }
    const vc_box inner = away_from_edges(w, box, 1);
    const bool is_well = call_in_stretches(w, &inner, results);
    vc_box sides[4];
    frame(box, &inner, sides);
    for (int i = 0; i < 4; i++) {
        clear(w, &sides[i], results);
    }
    return is_well;
}

/* Gives the cells of `box` that lie beyond the grid the border's values: first beside the rows
 * within it, and then as whole rows. */
static void renew_border(const work *w, const vc_box *box, const sheet *state) {
    static const char zero[8];
    const vc_source *source = &w->grid->source;
    const vc_axis rows = {0, source->y.whole, source->y.whole, source->y.border};
    const vc_axis cols = {0, source->x.whole, source->x.whole, source->x.border};
    const vc_box inner = away_from_edges(w, box, 0);
    vc_box sides[4];
    frame(box, &inner, sides);
    for (int i = 2; i < 4; i++) {
        for (int64_t x = sides[i].col; x < sides[i].col + sides[i].cols; x++) {
            const int64_t found = vc_locate(&cols, x);
            vc_copy_cells(sheet_at(state, inner.row, x), state->pitch,
                          found == VC_OUTSIDE ? zero : sheet_at(state, inner.row, found),
                          found == VC_OUTSIDE ? 0 : state->pitch, inner.rows, state->size, false);
        }
    }
    for (int i = 0; i < 2; i++) {
        for (int64_t y = sides[i].row; y < sides[i].row + sides[i].rows; y++) {
            const int64_t found = vc_locate(&rows, y);
            vc_copy_cells(sheet_at(state, y, box->col), state->size,
                          found == VC_OUTSIDE ? zero : sheet_at(state, found, box->col),
                          found == VC_OUTSIDE ? 0 : state->size, box->cols, state->size, false);
        }
    }
}

/* Each step's results overwrite the previous state, shifted up by enough rows that no cell is lost
 * before it is read. A later step looks for missing cells only if an earlier one has met any, or if
 * the zeros that the skip border writes may be NoData. */
static bool take_steps(work *w, const vc_box *box) {
    const int64_t steps = w->plan->steps;
    const vc_box widest = widened(w, box, steps);
    sheet state = own_sheet(w, 0, &widest);
    for (int n = 0; n <= w->grid->other_count; n++) {
        w->sources[n] = place_source(w, n, &widest);
    }
    w->step = w->plan->step;
    w->may_have_missing = true;
    w->has_met_missing = w->grid->source.y.border == VICINAL_BORDER_SKIP && w->plan->has_nodata;
    for (int64_t left = steps - 1; left > 0; left--, w->step++) {
        const vc_box needed = widened(w, box, left);
        const vc_box computed = away_from_edges(w, &needed, 0);
        state.row += w->tiling->radius_rows + 1;
        if (!take_step(w, &computed, &state)) {
            return false;
        }
        const vc_box next = widened(w, box, left - 1);
        const vc_box next_computed = away_from_edges(w, &next, 0);
        const vc_box read = widened(w, &next_computed, 1);
        renew_border(w, &read, &state);
        w->sources[0] = state;
        w->may_have_missing = w->has_met_missing;
    }
    return take_step(w, box, NULL);
}

/* The part of a tile that can be read in place. For a single step, only the margins along the
 * source's edges are worth a copy. */
static vc_box uncopied_part(const work *w, const vc_box *tile) {
    const vc_box held = held_by(&w->grid->source);
    vc_box inner = widened(w, &held, -1);
    const int64_t more = vc_modulo(-w->plan->radius_cols, EDGE_COLS);
    inner.col += more;
    inner.cols -= 2 * more;
    inner = overlap(tile, &inner);
    return w->plan->steps == 1 && inner.cols >= 16 * EDGE_COLS ? inner : *tile;
}

static void note_methods(const work *w) {
    vicinal_context *context = w->tiling->context;
    vc_note_method(context, w->plan->steps > 1 ? "rule_fused" : "rule_rows");
    if (w->slower_loops & VC_LOOP_WATCHING) {
        vc_note_method(context, "rule_watching");
    }
    if (w->slower_loops & VC_LOOP_CAREFUL) {
        vc_note_method(context, "rule_careful");
    }
}

void vc_rule_tile(const vc_grid *grid, const void *setup, const vc_box *tile, vc_worker *worker) {
    work w = {.grid = grid, .plan = grid->plan, .tiling = setup, .worker = worker};
    const vc_rule_text *text = w.plan->text;
    w.stretch = text->has_loops || text->tokens > PLAIN_TOKENS ? FIRST_STRETCH : 0;
    vc_box parts[5] = {uncopied_part(&w, tile)};
    frame(tile, &parts[0], parts + 1);
    for (int i = 0; i < VC_COUNT(parts) && !w.tiling->rule->has_faulted; i++) {
        if (parts[i].rows > 0 && parts[i].cols > 0 && !take_steps(&w, &parts[i])) {
            return;
        }
    }
    note_methods(&w);
}
