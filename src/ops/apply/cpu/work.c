#include "ops/apply/cpu/work.h"

#include "base/block.h"
#include "base/os.h"
#include "base/rows.h"

#define PLAIN_TOKENS 2000
#define FIRST_STRETCH 16
#define STRETCH_SECONDS 2e-3

static char *sheet_at(const vc_rule_sheet *s, int64_t y, int64_t x) {
    return s->cells + (y - s->row) * s->pitch + (x - s->col) * s->size;
}

vc_box vc_widened(const vc_rule_work *w, const vc_box *box, int64_t steps) {
    const int64_t down = steps * w->tiling->radius_rows;
    const int64_t across = steps * w->plan->radius_cols;
    return (vc_box){box->layer, box->row - down,      box->col - across,
                    1,          box->rows + 2 * down, box->cols + 2 * across};
}

vc_box vc_box_overlap(const vc_box *a, const vc_box *b) {
    const int64_t row = vc_clamp(b->row, a->row, a->row + a->rows);
    const int64_t col = vc_clamp(b->col, a->col, a->col + a->cols);
    const int64_t rows = vc_clamp(b->row + b->rows, row, a->row + a->rows) - row;
    const int64_t cols = vc_clamp(b->col + b->cols, col, a->col + a->cols) - col;
    return (vc_box){a->layer, row, col, 1, cols ? rows : 0, rows ? cols : 0};
}

void vc_box_sides(const vc_box *outer, const vc_box *inner, vc_box sides[4]) {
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

vc_rule_sheet vc_own_sheet(const vc_rule_work *w, int n, const vc_box *box) {
    const int size = vc_type_size(vc_rule_source_at(w->grid, n)->type);
    const int64_t lead =
        vc_modulo(-w->plan->steps * w->plan->radius_cols * size, VC_RULE_ALIGNMENT);
    return (vc_rule_sheet){w->worker->scratch + w->tiling->copies[n] + lead, box->row, box->col,
                           w->tiling->pitches[n], size};
}

static void copy_rows(const vc_source *source, const vc_box *box, const vc_rule_sheet *copy) {
    const int size = copy->size;
    for (int64_t y = box->row; y < box->row + box->rows && box->cols > 0; y++) {
        char *to = sheet_at(copy, y, box->col);
        const vc_row row = vc_source_row(source, box->layer, y, box->col, box->cols, to);
        memmove(to + row.begin * size, row.cells, (size_t)((row.end - row.begin) * size));
        memset(to, 0, (size_t)(row.begin * size));
        memset(to + row.end * size, 0, (size_t)((box->cols - row.end) * size));
    }
}

void vc_fill_sheet(const vc_source *source, const vc_box *box, const vc_rule_sheet *copy) {
    if (source->swapped || !vc_lies_by_columns(&source->cells, copy->size)) {
        copy_rows(source, box, copy);
        return;
    }
    const vc_box held = vc_held_by(source);
    const vc_box inside = vc_box_overlap(box, &held);
    vc_copy_block(
        (vc_cells){sheet_at(copy, inside.row, inside.col), 0, copy->pitch, copy->size},
        vc_cells_from(&source->cells, box->layer, inside.row - held.row, inside.col - held.col),
        inside.rows, inside.cols, copy->size);
    vc_box sides[4];
    vc_box_sides(box, &inside, sides);
    for (int i = 0; i < 4; i++) {
        copy_rows(source, &sides[i], copy);
    }
}

/* If `results` is NULL, the rule writes to the targets. A step after the first looks for missing
 * cells only if an earlier one has met any. */
static bool call_rule(vc_rule_work *w, const vc_box *box, const vc_rule_sheet *results) {
    const vc_grid *grid = w->grid;
    const vc_rule_plan *plan = w->plan;
    const int64_t layer =
        plan->is_volume ? vc_modulo(box->layer, grid->z.whole) : grid->first_layer + box->layer;
    vc_rule_rows job;
    job.values = &w->plan->values;
    job.place = (vc_rule_place){layer, vc_modulo(box->row, grid->source.y.whole),
                                vc_modulo(box->col, grid->source.x.whole), plan->step + w->step};
    job.may_have_missing = w->step == 0 || w->has_met_missing;
    job.is_clean_behind = w->has_scanned && !w->has_met_missing;
    job.has_met_missing = &w->has_met_missing;
    job.slower_loops = &w->slower_loops;
    job.rows = box->rows;
    job.cols = box->cols;
    job.layers = w->layers;
    for (int f = 0; f < plan->field_count; f++) {
        const vc_target *target = &plan->fields[f].target;
        job.results[f] = results ? sheet_at(&results[f], box->row, box->col)
                                 : vc_target_row(target, box->layer, box->row, box->col,
                                                 w->worker->scratch + w->tiling->result_rows[f]);
        job.result_pitches[f] = results ? results[f].pitch : target->cells.row_stride;
    }
    for (int n = 0; n <= grid->other_count; n++) {
        job.cells[n] = sheet_at(&w->sources[n], box->row, box->col);
        job.pitches[n] = w->tiling->radius_rows < w->plan->radius_rows ? 0 : w->sources[n].pitch;
    }
    const bool is_well = vc_host_call(w->tiling->rule, &job, w->worker);
    for (int f = 0; !results && f < plan->field_count; f++) {
        vc_target_commit(&plan->fields[f].target, box->layer, box->row, box->col, job.results[f],
                         box->cols);
    }
    return is_well;
}

/* Calls the rule on parts of a box from the top down, since the state is overwritten in place. No
 * call spans the seam of a grid that wraps. If the cost of the rule is unknown, calls are timed and
 * kept short, so that the work can be cancelled between them. */
static bool call_in_stretches(vc_rule_work *w, const vc_box *box, const vc_rule_sheet *results) {
    const vc_source *source = &w->grid->source;
    bool takes_rows = true;
    for (int f = 0; !results && f < w->plan->field_count; f++) {
        const vc_target *target = &w->plan->fields[f].target;
        takes_rows &= vc_has_dense_rows(&target->cells, vc_type_size(target->type));
    }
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

static void clear(const vc_rule_work *w, const vc_box *box, const vc_rule_sheet *results) {
    static const char zero[8];
    for (int f = 0; f < w->plan->field_count; f++) {
        const vc_target *target = &w->plan->fields[f].target;
        const int size = vc_type_size(target->type);
        for (int64_t y = box->row; y < box->row + box->rows && box->cols > 0; y++) {
            vc_copy_cells(results ? sheet_at(&results[f], y, box->col)
                                  : vc_target_at(target, box->layer, y, box->col),
                          results ? size : target->cells.col_stride, zero, 0, box->cols, size,
                          false);
        }
    }
}

/* The part of a box that lies so many radii or more within the grid. An axis that wraps has no
 * edge. */
static vc_box away_from_edges(const vc_rule_work *w, const vc_box *box, int64_t radii) {
    const vc_source *source = &w->grid->source;
    const vc_box whole = whole_grid(source);
    vc_box inner = vc_widened(w, &whole, -radii);
    if (source->x.border == VICINAL_BORDER_WRAP) {
        inner.col = box->col, inner.cols = box->cols;
    }
    return source->y.border == VICINAL_BORDER_WRAP ? *box : vc_box_overlap(box, &inner);
}

static bool compute(vc_rule_work *w, const vc_box *box, const vc_rule_sheet *results) {
    if (w->grid->source.y.border != VICINAL_BORDER_SKIP) {
        return call_in_stretches(w, box, results);
    }
    const int64_t rim = w->plan->radius_layers;
    if (w->plan->is_volume && (box->layer < rim || box->layer >= w->grid->z.whole - rim)) {
        clear(w, box, results);
        return true;
    }
    const vc_box inner = away_from_edges(w, box, 1);
    const bool is_well = call_in_stretches(w, &inner, results);
    vc_box sides[4];
    vc_box_sides(box, &inner, sides);
    for (int i = 0; i < 4; i++) {
        clear(w, &sides[i], results);
    }
    return is_well;
}

/* Gives the cells of `box` that lie beyond the grid the border's values: first beside the rows
 * within it, and then as whole rows. */
static void renew_border(const vc_rule_work *w, const vc_box *box, const vc_rule_sheet *state) {
    static const char zero[8];
    const vc_source *source = &w->grid->source;
    const vc_axis rows = {0, source->y.whole, source->y.whole, source->y.border};
    const vc_axis cols = {0, source->x.whole, source->x.whole, source->x.border};
    if (rows.whole < 1 || cols.whole < 1) {
        return; /* an empty grid has no border */
    }
    const vc_box inner = away_from_edges(w, box, 0);
    vc_box sides[4];
    vc_box_sides(box, &inner, sides);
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

vc_box vc_read_before(const vc_rule_work *w, const vc_box *box, int64_t steps) {
    const vc_box needed = vc_widened(w, box, steps - 1);
    const vc_box computed = away_from_edges(w, &needed, 0);
    return vc_widened(w, &computed, 1);
}

bool vc_take_step(vc_rule_work *w, const vc_box *box, int64_t step, const vc_rule_sheet *states) {
    const int64_t left = w->plan->steps - 1 - step;
    w->step = step;
    if (left == 0) {
        return compute(w, box, NULL);
    }
    const vc_box needed = vc_widened(w, box, left);
    const vc_box computed = away_from_edges(w, &needed, 0);
    if (!compute(w, &computed, states)) {
        return false;
    }
    const vc_box read = vc_read_before(w, box, left);
    for (int f = 0; f < w->plan->field_count; f++) {
        renew_border(w, &read, &states[f]);
    }
    return true;
}

/* The zeros that the skip border writes may be NoData. */
vc_rule_work vc_begin_work(const vc_grid *grid, const vc_rule_tiling *tiling, vc_worker *worker) {
    const vc_rule_plan *plan = grid->plan;
    const vc_rule_text *text = plan->text;
    return (vc_rule_work){
        grid,
        plan,
        tiling,
        worker,
        .stretch = text->has_loops || text->tokens > PLAIN_TOKENS ? FIRST_STRETCH : 0,
        .has_met_missing = grid->source.y.border == VICINAL_BORDER_SKIP && plan->has_nodata};
}

void vc_end_work(const vc_rule_work *w, const char *method) {
    vicinal_context *context = w->tiling->context;
    vc_note_method(context, method);
    if (w->slower_loops & VC_LOOP_WATCHING) {
        vc_note_method(context, "rule_watching");
    }
    if (w->slower_loops & VC_LOOP_CAREFUL) {
        vc_note_method(context, "rule_careful");
    }
}
