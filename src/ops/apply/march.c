/* Many steps, taken as passes that alternate between two buffers (the "states"). Each pass computes
 * only the region that the remaining steps need. For a part of the output that region is a cone,
 * which narrows by the radius at each step. For the whole output it is just the grid. */
#include "base/block.h"
#include "engine/view.h"
#include "ops/apply/plan.h"

#define ROW_ALIGNMENT 64

static int64_t reach(int64_t steps, int64_t radius, const vc_axis *axis) {
    return radius && steps > axis->whole / radius ? axis->whole : steps * radius;
}

void vc_rule_measure(vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    const double steps = (double)plan->steps;
    const double window = (double)((2 * plan->radius_layers + 1) * (2 * plan->radius_rows + 1) *
                                   (2 * plan->radius_cols + 1));
    const double tokens = (double)plan->text->tokens * (plan->text->has_loops ? window : 1);
    grid->reach_layers = reach(plan->steps, plan->radius_layers, &grid->z);
    grid->reach_rows = reach(plan->steps, plan->radius_rows, &grid->source.y);
    grid->reach_cols = reach(plan->steps, plan->radius_cols, &grid->source.x);
    const double cone = (double)(2 * grid->reach_layers + 1) * (double)(2 * grid->reach_rows + 1) *
                        (double)(2 * grid->reach_cols + 1);
    grid->cpu_cost = steps * (0.1 + tokens * (plan->text->has_loops ? 0.01 : 0.002));
    grid->reference_cost = (10 + tokens) * (1 + (steps - 1) * cone / 2) + 5e3 * steps;
}

static vc_source *source_at(vc_grid *grid, int n) {
    return n == 0 ? &grid->source : &grid->others[n - 1];
}

bool vc_rule_advance(vc_grid *grid, vc_rule_plan *plan) {
    vc_rule_values *values = &plan->values;
    bool differs = false;
    for (int f = 0; f < plan->field_count; f++) {
        const vc_rule_field *field = &plan->fields[f];
        const int n = field->input;
        vc_source *source = source_at(grid, n);
        differs |= source->type != field->target.type || plan->masks[n] != n ||
                   (plan->has_nodata >> n & 1) != field->has_nodata ||
                   (field->has_nodata && values->nodata[n] != values->result_nodata[f]);
        grid->other_count -= plan->masks[n] != n;
        source->type = field->target.type;
        source->swapped = false;
        plan->masks[n] = n;
        values->nodata[n] = values->result_nodata[f];
        plan->has_nodata = (plan->has_nodata & ~(1U << n)) | (uint32_t)field->has_nodata << n;
    }
    grid->plan = plan;
    return differs;
}

static bool keeps_sources(const vc_rule_plan *plan) { return plan->inputs > plan->field_count; }

/* All sources of a volume share one range of layers, so a state's range must lie in one piece in
 * the sources that stay. Where it would cross their seam, it is all that they hold. */
static vc_axis layers_before(const vc_grid *grid, int64_t steps) {
    const vc_rule_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    if (!plan->is_volume) {
        return (vc_axis){.length = box->layers};
    }
    const vc_axis *held = &grid->z;
    const vc_axis z =
        vc_axis_needed(held, box->layer, box->layers, 1, reach(steps, plan->radius_layers, held));
    return keeps_sources(plan) && vc_locate(held, z.first) + z.length > held->length ? *held : z;
}

/* The region of a state that is needed when `steps` steps remain. */
static vc_box box_before(const vc_grid *grid, int64_t steps) {
    const vc_rule_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    if (steps == 0) {
        return *box;
    }
    const vc_axis z = layers_before(grid, steps);
    const vc_axis y = vc_axis_needed(&grid->source.y, box->row, box->rows, 1,
                                     reach(steps, plan->radius_rows, &grid->source.y));
    const vc_axis x = vc_axis_needed(&grid->source.x, box->col, box->cols, 1,
                                     reach(steps, plan->radius_cols, &grid->source.x));
    return (vc_box){z.first, y.first, x.first, z.length, y.length, x.length};
}

static int64_t pitch_of(vicinal_type type, const vc_box *box) {
    const int64_t bytes = box->cols * vc_type_size(type);
    return bytes < 8 * ROW_ALIGNMENT ? bytes : vc_round_up(bytes, ROW_ALIGNMENT);
}

typedef struct route {
    int64_t passes;
    bool starts_alone;             /* the first step needs another program than the later ones */
    bool uses_targets;             /* as one of the two states */
    size_t starts[VC_RULE_FIELDS]; /* within a state */
    size_t state_bytes, bytes;
} route;

/* A field that is not wanted ends in the second state. */
static route find_route(const vc_marcher *marcher, const vc_grid *grid) {
    vc_rule_plan plan = *(const vc_rule_plan *)grid->plan;
    vc_grid later = *grid;
    route r = {.starts_alone = vc_rule_advance(&later, &plan)};
    r.passes = r.starts_alone + vc_ceil_div(plan.steps - r.starts_alone, marcher->most_steps);
    const vc_box widest = box_before(grid, plan.steps - 1);
    bool wants_all = true;
    r.uses_targets = grid->target_place == marcher->place &&
                     memcmp(&widest, &grid->targets[0].box, sizeof widest) == 0;
    for (int f = 0; f < plan.field_count; f++) {
        const vc_target *target = &plan.fields[f].target;
        wants_all &= target->cells.data != NULL;
        r.uses_targets &= wants_all && target->cells.col_stride == vc_type_size(target->type);
        r.starts[f] = r.state_bytes;
        r.state_bytes +=
            (size_t)vc_round_up(widest.layers * widest.rows * pitch_of(target->type, &widest), 256);
    }
    r.bytes =
        r.state_bytes * (size_t)(wants_all ? vc_min(r.passes - 1, r.uses_targets ? 1 : 2) : 2);
    return r;
}

/* Makes the results of a pass the sources of the next. */
static void step_on(const vc_grid *grid, vc_grid *pass, vc_rule_plan *plan) {
    const vc_box box = pass->targets[0].box;
    vc_rule_advance(pass, plan);
    if (plan->is_volume) {
        pass->z.first = box.layer;
        pass->z.length = box.layers;
        for (int n = 0; n <= pass->other_count; n++) {
            source_at(pass, n)->cells = vc_cells_from(&vc_rule_source_at(grid, n)->cells,
                                                      vc_locate(&grid->z, box.layer), 0, 0);
        }
    }
    for (int f = 0; f < plan->field_count; f++) {
        vc_source *source = source_at(pass, plan->fields[f].input);
        source->cells = plan->fields[f].target.cells;
        source->y.first = box.row;
        source->y.length = box.rows;
        source->x.first = box.col;
        source->x.length = box.cols;
    }
    pass->source_place = pass->target_place;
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

        const bool takes_state = later % 2 == 1 || (later > 0 && !r.uses_targets);
        for (int f = 0; f < plan.field_count; f++) {
            vc_target *target = &plan.fields[f].target;
            *target = whole->fields[f].target;
            if (takes_state || !target->cells.data) {
                target->box = box_before(grid, left);
                target->cells = vc_dense_cells(
                    memory + (later % 2 ? 0 : r.state_bytes) + r.starts[f], target->box.rows,
                    pitch_of(target->type, &target->box), vc_type_size(target->type));
            }
        }
        pass.targets[0] = plan.fields[0].target;
        pass.target_place = takes_state ? marcher->place : grid->target_place;
        vc_rule_measure(&pass);
        VC_TRY(marcher->pass(marcher, &pass));
        if (later > 0) {
            step_on(grid, &pass, &plan);
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_rule_hand_over(const vc_marcher *marcher, const vc_grid *grid,
                                 vicinal_status (*pass)(const vc_marcher *, const vc_grid *)) {
    vicinal_context *context = marcher->context;
    const vc_part call = context->part;
    vc_rule_plan plan = *(const vc_rule_plan *)grid->plan;
    vc_grid some = *grid;
    bool is_complete = false;
    some.plan = &plan;
    plan.is_complete = &is_complete;
    const int64_t turns = vc_ceil_div(plan.field_count, VC_MAX_OUTPUTS);
    for (int turn = 0; turn < turns && (!is_complete || context->verify); turn++) {
        plan.first_field = turn * VC_MAX_OUTPUTS;
        some.target_count = (int)vc_min(plan.field_count - plan.first_field, VC_MAX_OUTPUTS);
        for (int i = 0; i < some.target_count; i++) {
            some.targets[i] = plan.fields[plan.first_field + i].target;
        }
        context->part = turns > 1 ? vc_subpart(call, turn, turns) : call;
        VC_TRY(pass(marcher, &some));
    }
    return VICINAL_OK;
}

/* A box of a grid's results, with a plan of its own. If the engine has moved or cut the targets
 * that it knows of, the other fields are not wanted. */
static void take_piece(const vc_grid *grid, const vc_box *box, vc_grid *piece, vc_rule_plan *plan) {
    *plan = *(const vc_rule_plan *)grid->plan;
    *piece = vc_grid_layers(grid, box->layer, box->layers);
    const vc_target *own = &plan->fields[plan->first_field].target;
    const bool is_in_place = own->cells.data == grid->targets[0].cells.data &&
                             memcmp(&own->box, &grid->targets[0].box, sizeof own->box) == 0;
    for (int f = 0; f < plan->field_count; f++) {
        vc_target *target = &plan->fields[f].target;
        const int known = f - plan->first_field;
        const bool is_known = known >= 0 && known < grid->target_count;
        *target = is_known ? grid->targets[known] : *target;
        target->cells.data =
            is_known || is_in_place ? vc_target_at(target, box->layer, box->row, box->col) : NULL;
        target->box = *box;
        target->box.layer = plan->is_volume ? box->layer : 0;
    }
    if (is_in_place && plan->is_complete) {
        *plan->is_complete = true;
    }
    piece->plan = plan;
    piece->targets[0] = plan->fields[0].target;
    piece->target_count = 1;
}

/* To meet the memory budget, this takes fewer layers at a time, and then strips of rows, until most
 * of a piece's cone would be halo. */
vicinal_status vc_rule_march(const vc_marcher *marcher, const vc_grid *grid) {
    const vc_box *whole = &grid->targets[0].box;
    vc_box size = *whole;
    vc_grid piece;
    vc_rule_plan plan;
    while (marcher->budget) {
        const bool cuts_layers = size.layers / 2 > 2 * grid->reach_layers;
        take_piece(grid, &size, &piece, &plan);
        if (find_route(marcher, &piece).bytes <= marcher->budget ||
            (!cuts_layers && size.rows / 2 <= 2 * grid->reach_rows)) {
            break;
        }
        *(cuts_layers ? &size.layers : &size.rows) /= 2;
        size.layer = whole->layer + (whole->layers - size.layers) / 2;
        size.row = whole->row + (whole->rows - size.rows) / 2;
    }
    const vc_part call = marcher->context->part;
    const int64_t count = vc_box_pieces(whole, size.layers, size.rows, size.cols);
    for (int64_t index = 0; index < count; index++) {
        const vc_box box = vc_box_piece(whole, size.layers, size.rows, size.cols, index);
        take_piece(grid, &box, &piece, &plan);
        marcher->context->part = vc_subpart(call, index, count);
        VC_TRY(march(marcher, &piece));
    }
    return VICINAL_OK;
}
