/* Many steps, taken as passes that alternate between two buffers (the "states"). Each pass computes
 * only the region that the remaining steps need. For a part of the output that region is a cone,
 * which narrows by the radius at each step. For the whole output it is just the grid. */
#include "engine/view.h"
#include "ops/apply/plan.h"

#define ROW_ALIGNMENT 64

static int64_t reach(int64_t steps, int64_t radius, const vc_axis *axis) {
    return radius && steps > axis->whole / radius ? axis->whole : steps * radius;
}

void vc_rule_measure(vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    const double steps = (double)plan->steps;
    const double window = (double)((2 * plan->radius_rows + 1) * (2 * plan->radius_cols + 1));
    const double tokens = (double)plan->text->tokens * (plan->text->has_loops ? window : 1);
    grid->reach_rows = reach(plan->steps, plan->radius_rows, &grid->source.y);
    grid->reach_cols = reach(plan->steps, plan->radius_cols, &grid->source.x);
    const double cone = (double)(2 * grid->reach_rows + 1) * (double)(2 * grid->reach_cols + 1);
    grid->cpu_cost = steps * (0.1 + tokens * (plan->text->has_loops ? 0.01 : 0.002));
    grid->reference_cost = (10 + tokens) * (1 + (steps - 1) * cone / 2) + 5e3 * steps;
}

bool vc_rule_advance(vc_grid *grid, vc_rule_plan *plan) {
    const vicinal_type type = grid->targets[0].type;
    vc_rule_values *values = &plan->values;
    const bool has_nodata = plan->policy.has_result_nodata;
    const bool differs = grid->source.type != type || plan->masks[0] != 0 ||
                         (plan->has_nodata & 1) != has_nodata ||
                         (has_nodata && values->nodata[0] != values->result_nodata);
    grid->other_count -= plan->masks[0] != 0;
    grid->source.type = type;
    grid->source.swapped = false;
    grid->plan = plan;
    plan->masks[0] = 0;
    values->nodata[0] = values->result_nodata;
    plan->has_nodata = (plan->has_nodata & ~1U) | has_nodata;
    return differs;
}

/* The region of a state that is needed when `steps` steps remain. */
static vc_box box_before(const vc_grid *grid, int64_t steps) {
    const vc_rule_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    if (steps == 0) {
        return *box;
    }
    const vc_axis y = vc_axis_needed(&grid->source.y, box->row, box->rows, 1,
                                     reach(steps, plan->radius_rows, &grid->source.y));
    const vc_axis x = vc_axis_needed(&grid->source.x, box->col, box->cols, 1,
                                     reach(steps, plan->radius_cols, &grid->source.x));
    return (vc_box){0, y.first, x.first, box->layers, y.length, x.length};
}

static int64_t pitch_of(const vc_grid *grid, const vc_box *box) {
    const int64_t bytes = box->cols * vc_type_size(grid->targets[0].type);
    return bytes < 8 * ROW_ALIGNMENT ? bytes : vc_round_up(bytes, ROW_ALIGNMENT);
}

typedef struct route {
    int64_t passes;
    bool starts_alone; /* the first step needs another program than the later ones */
    bool uses_target;  /* as one of the two states */
    size_t state_bytes, bytes;
} route;

static route find_route(const vc_marcher *marcher, const vc_grid *grid) {
    vc_rule_plan plan = *(const vc_rule_plan *)grid->plan;
    vc_grid later = *grid;
    route r = {.starts_alone = vc_rule_advance(&later, &plan)};
    r.passes = r.starts_alone + vc_ceil_div(plan.steps - r.starts_alone, marcher->most_steps);
    const vc_target *target = &grid->targets[0];
    const vc_box widest = box_before(grid, plan.steps - 1);
    r.uses_target = grid->target_place == marcher->place &&
                    target->cells.col_stride == vc_type_size(target->type) &&
                    memcmp(&widest, &target->box, sizeof widest) == 0;
    r.state_bytes = (size_t)vc_round_up(widest.layers * widest.rows * pitch_of(grid, &widest), 256);
    r.bytes = r.state_bytes * (size_t)vc_min(r.passes - 1, r.uses_target ? 1 : 2);
    return r;
}

static vicinal_status march(const vc_marcher *marcher, const vc_grid *grid) {
    const vc_rule_plan *whole = grid->plan;
    const route r = find_route(marcher, grid);
    const vc_part call = marcher->context->part;
    char *memory = NULL;
    VC_TRY(r.bytes ? marcher->reserve(marcher, r.bytes, &memory) : VICINAL_OK);
    vc_rule_plan plan = *whole;
    vc_grid pass = *grid;
    pass.plan = &plan;
    for (int64_t index = 0, left = whole->steps; index < r.passes; index++) {
        const int64_t later = r.passes - 1 - index;
        plan.step = whole->step + whole->steps - left;
        plan.steps = index == 0 && r.starts_alone ? 1 : vc_ceil_div(left, later + 1);
        const vc_part first = vc_subpart(call, whole->steps - left, whole->steps);
        marcher->context->part = (vc_part){first.start, first.share * (double)plan.steps};
        left -= plan.steps;

        vc_target *target = &pass.targets[0];
        *target = grid->targets[0];
        pass.target_place = grid->target_place;
        if (later % 2 == 1 || (later > 0 && !r.uses_target)) {
            target->box = box_before(grid, left);
            target->cells =
                vc_dense_cells(memory + (later % 2 ? 0 : r.state_bytes), target->box.rows,
                               pitch_of(grid, &target->box), vc_type_size(target->type));
            pass.target_place = marcher->place;
        }
        vc_rule_measure(&pass);
        VC_TRY(marcher->pass(marcher, &pass));

        vc_rule_advance(&pass, &plan);
        pass.source.cells = target->cells;
        pass.source.y.first = target->box.row;
        pass.source.y.length = target->box.rows;
        pass.source.x.first = target->box.col;
        pass.source.x.length = target->box.cols;
        pass.source_place = pass.target_place;
    }
    return VICINAL_OK;
}

static vc_grid piece_of(const vc_grid *grid, const vc_box *box) {
    vc_grid piece = vc_grid_layers(grid, box->layer, box->layers);
    piece.targets[0].cells.data = vc_target_at(&grid->targets[0], box->layer, box->row, box->col);
    piece.targets[0].box = *box;
    piece.targets[0].box.layer = 0;
    return piece;
}

/* To meet the memory budget, this takes fewer layers at a time, and then strips of rows, until most
 * of a strip's cone would be halo. */
vicinal_status vc_rule_march(const vc_marcher *marcher, const vc_grid *grid) {
    const vc_box *whole = &grid->targets[0].box;
    vc_box size = *whole;
    vc_grid piece = piece_of(grid, &size);
    while (marcher->budget && find_route(marcher, &piece).bytes > marcher->budget &&
           (size.layers > 1 || size.rows / 2 > 2 * grid->reach_rows)) {
        *(size.layers > 1 ? &size.layers : &size.rows) /= 2;
        size.row = whole->row + (whole->rows - size.rows) / 2;
        piece = piece_of(grid, &size);
    }
    const vc_part call = marcher->context->part;
    const int64_t count = vc_box_pieces(whole, size.layers, size.rows, size.cols);
    for (int64_t index = 0; index < count; index++) {
        const vc_box box = vc_box_piece(whole, size.layers, size.rows, size.cols, index);
        piece = piece_of(grid, &box);
        marcher->context->part = vc_subpart(call, index, count);
        VC_TRY(march(marcher, &piece));
    }
    return VICINAL_OK;
}
