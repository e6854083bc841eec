/* The entry point of `apply`, which runs a user's own rule: it checks the arguments and makes a
 * plan. */
#include "base/float_mode.h"
#include "base/number.h"
#include "engine/view.h"
#include "ops/apply/plan.h"

#define MOST_WINDOW_CELLS (1 << 24)
#define MOST_STEPS ((int64_t)1 << 48)
#define MOST_ELEMENTS (1 << 24) /* of an array parameter */
#define VERIFIED_REACH 32       /* radius times steps, between two verifications */
#define VERIFIED_VOLUME_REACH 8

_Static_assert(VC_RULE_PARAMS == VICINAL_RULE_MAX_PARAMS &&
                   VC_RULE_SOURCES == 2 * VICINAL_RULE_MAX_INPUTS &&
                   VC_RULE_SOURCES == VC_MAX_OTHERS + 1 &&
                   VC_RULE_FIELDS == VICINAL_RULE_MAX_INPUTS,
               "the limits must agree");
_Static_assert(VC_RULE_ARRAYS == VICINAL_RULE_MAX_ARRAYS, "and so must this one");

static const vicinal_apply_options defaults = {.size = sizeof defaults,
                                               .border = VICINAL_BORDER_NEAREST,
                                               .radius_rows = -1,
                                               .steps = 1,
                                               .radius_layers = -1};

static const vc_grid_paths paths = {
    .whole_reference = vc_rule_reference, .cpu = vc_rule_cpu, .cuda = VC_IF_CUDA(vc_rule_cuda)};

void vicinal_apply_defaults(vicinal_apply_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static vicinal_status take_sizes(vicinal_context *context, int64_t radius,
                                 const vicinal_apply_options *options, vc_rule_plan *plan) {
    plan->radius_cols = radius;
    plan->radius_rows = options->radius_rows == -1 ? radius : options->radius_rows;
    plan->is_volume = options->is_volume;
    plan->radius_layers = !plan->is_volume               ? 0
                          : options->radius_layers == -1 ? radius
                                                         : options->radius_layers;
    plan->step = options->first_step;
    plan->steps = options->steps;
    if (plan->radius_cols < 0 || plan->radius_rows < 0 || plan->radius_layers < 0) {
        return VC_BAD_ARGUMENT(context, "radius must not be negative");
    }
    if ((2 * (double)plan->radius_layers + 1) * (2 * (double)plan->radius_rows + 1) *
            (2 * (double)radius + 1) >
        MOST_WINDOW_CELLS) {
        return VC_BAD_ARGUMENT(context,
                               "radius is too large: a rule's window holds at most %d cells",
                               MOST_WINDOW_CELLS);
    }
    const int64_t counts[] = {options->steps, options->first_step, options->first_layer};
    static const char *const names[] = {"steps", "first_step", "first_layer"};
    for (int i = 0; i < VC_COUNT(counts); i++) {
        if (counts[i] < 0 || counts[i] > MOST_STEPS) {
            return VC_BAD_ARGUMENT(context, "%s must be from 0 to 2^48, not %lld", names[i],
                                   (long long)counts[i]);
        }
    }
    return options->border == VICINAL_BORDER_SHRINK
               ? VC_BAD_ARGUMENT(context, "border must be constant, nearest, reflect, mirror, wrap "
                                          "or skip for a rule, not shrink")
               : VICINAL_OK;
}

static vicinal_status take_params(vicinal_context *context, const vicinal_apply_options *options,
                                  vc_rule_plan *plan) {
    if (options->param_count > VICINAL_RULE_MAX_PARAMS ||
        (options->param_count && !options->params)) {
        return VC_BAD_ARGUMENT(context, "params must be a list of at most %d",
                               VICINAL_RULE_MAX_PARAMS);
    }
    plan->params = options->params;
    plan->param_count = (int)options->param_count;
    for (int i = 0; i < plan->param_count; i++) {
        plan->values.params[i] = options->params[i].value;
    }
    return VICINAL_OK;
}

static vicinal_status take_arrays(vicinal_context *context, const vicinal_apply_options *options,
                                  vc_rule_plan *plan) {
    if (options->array_count > VICINAL_RULE_MAX_ARRAYS ||
        (options->array_count && !options->arrays)) {
        return VC_BAD_ARGUMENT(context, "a rule takes at most %d arrays as parameters",
                               VICINAL_RULE_MAX_ARRAYS);
    }
    plan->arrays = options->arrays;
    plan->array_count = (int)options->array_count;
    for (int i = 0; i < plan->array_count; i++) {
        const vicinal_rule_array *array = &options->arrays[i];
        if (!array->values || array->rows < 0 || array->cols < 1 ||
            array->cols > MOST_ELEMENTS / vc_max(array->rows, 1)) {
            return VC_BAD_ARGUMENT(context, "the parameter '%.80s' must have from 1 to %d values",
                                   array->name ? array->name : "", MOST_ELEMENTS);
        }
        plan->values.arrays[i] = array->values;
    }
    return VICINAL_OK;
}

/* The arrays of a call. */
typedef struct arrays {
    vicinal_rule_input inputs[VICINAL_RULE_MAX_INPUTS];
    const vicinal_view *outputs[VC_RULE_FIELDS];
    vc_layer_region layers;
} arrays;

static vicinal_status list_inputs(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_apply_options *options, vc_rule_plan *plan,
                                  arrays *all) {
    if (options->more_count >= VICINAL_RULE_MAX_INPUTS ||
        (options->more_count && !options->more_inputs)) {
        return VC_BAD_ARGUMENT(context, "a rule takes at most %d inputs", VICINAL_RULE_MAX_INPUTS);
    }
    const vicinal_rule_input first = {options->name, input, options->mask, options->nodata};
    plan->inputs = 1 + (int)options->more_count;
    for (int n = 0; n < plan->inputs; n++) {
        all->inputs[n] = n ? options->more_inputs[n - 1] : first;
        plan->names[n] = all->inputs[n].name;
    }
    all->layers =
        (vc_layer_region){options->input_layer, options->output_layer, options->whole_layers};
    return VICINAL_OK;
}

static vicinal_status list_fields(vicinal_context *context, const vicinal_view *output,
                                  const vicinal_apply_options *options, vc_rule_plan *plan,
                                  arrays *all) {
    if (!options->update_count) {
        all->outputs[0] = output;
        plan->fields[0].result_nodata = options->result_nodata;
        plan->field_count = 1;
        plan->is_updated = 1;
        return VICINAL_OK;
    }
    if (!options->updates || output || options->result_mask) {
        return VC_BAD_ARGUMENT(
            context, "updates must be a list, beside which output and result_mask are NULL");
    }
    for (size_t f = 0; f < options->update_count; f++) {
        const vicinal_rule_update *update = &options->updates[f];
        int n = 0;
        VC_TRY(vc_rule_find_update(context, plan->names, plan->inputs, update->name,
                                   &plan->is_updated, &n));
        all->outputs[f] = update->output;
        plan->fields[plan->field_count++] = (vc_rule_field){
            n, .result_nodata =
                   update->result_nodata.kind ? update->result_nodata : options->result_nodata};
    }
    return VICINAL_OK;
}

static vicinal_status open_grid(vicinal_context *context, const vc_rule_plan *plan,
                                const arrays *all, const vicinal_view *const *outputs, int count,
                                vc_grid *grid) {
    const vicinal_view *input = all->inputs->cells;
    return plan->is_volume
               ? vc_grid_open_volume(context, grid, input, NULL, outputs, count, all->layers)
               : vc_grid_open(context, grid, input, NULL, outputs, count);
}

/* Checks an output beside the first, which `grid` has. */
static vicinal_status open_further(vicinal_context *context, const vc_rule_plan *plan,
                                   const arrays *all, const vicinal_view *output,
                                   vc_target *target) {
    const vicinal_view *const outputs[] = {all->outputs[0], output};
    vc_grid both;
    VC_TRY(open_grid(context, plan, all, outputs, 2, &both));
    *target = both.targets[1];
    return VICINAL_OK;
}

static vicinal_status take_outputs(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                   const arrays *all) {
    VC_TRY(open_grid(context, plan, all, all->outputs, 1, grid));
    plan->fields[0].target = grid->targets[0];
    for (int f = 1; f < plan->field_count; f++) {
        VC_TRY(open_further(context, plan, all, all->outputs[f], &plan->fields[f].target));
        for (int other = 0; other < f; other++) {
            if (vc_views_may_overlap(all->outputs[f], all->outputs[other])) {
                return VC_BAD_ARGUMENT(context, "the outputs must not share memory");
            }
        }
    }
    return VICINAL_OK;
}

static vicinal_status add_source(vicinal_context *context, vc_grid *grid, const vc_rule_plan *plan,
                                 const arrays *all, const char *name, const vicinal_view *view) {
    const vicinal_view *first = all->inputs->cells;
    VC_TRY(vc_view_check(context, name, view));
    if (vc_type_is_complex(view->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s must be real, not complex", name);
    }
    if (view->layers != first->layers || view->rows != first->rows || view->cols != first->cols ||
        view->place != first->place) {
        return VC_BAD_ARGUMENT(context,
                               "%s must have the first input's shape and lie where it lies", name);
    }
    for (int f = 0; f < plan->field_count; f++) {
        if (vc_views_may_overlap(view, all->outputs[f])) {
            return VC_BAD_ARGUMENT(context, "out must not share memory with %s", name);
        }
    }
    vc_source *source = &grid->others[grid->other_count++];
    *source = grid->source;
    source->cells = vc_view_cells(view);
    source->type = view->type;
    source->swapped = (view->flags & VICINAL_SWAPPED) != 0;
    return VICINAL_OK;
}

static vicinal_status take_missing(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                   const arrays *all, int n) {
    const vicinal_rule_input *input = &all->inputs[n];
    const vicinal_view *mask = input->mask;
    VC_TRY(mask ? add_source(context, grid, plan, all, "mask", mask) : VICINAL_OK);
    if (mask && vc_type_size(mask->type) != 1) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "mask must be bool or 8-bit, not %s",
                       vicinal_type_name(mask->type));
    }
    plan->masks[n] = mask ? grid->other_count : n;
    plan->has_nodata |=
        (uint32_t)vc_number_bits(input->nodata, input->cells->type, &plan->values.nodata[n]) << n;
    return VICINAL_OK;
}

static vicinal_status take_inputs(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                  const arrays *all) {
    for (int n = 1; n < plan->inputs; n++) {
        VC_TRY(add_source(context, grid, plan, all, all->inputs[n].name, all->inputs[n].cells));
    }
    for (uint32_t is_updated = 0; is_updated < 2; is_updated++) {
        for (int n = 0; n < plan->inputs; n++) {
            VC_TRY((plan->is_updated >> n & 1) == is_updated
                       ? take_missing(context, grid, plan, all, n)
                       : VICINAL_OK);
        }
    }
    return VICINAL_OK;
}

static vicinal_status reserve_round(const vc_marcher *marcher, size_t bytes, char **memory) {
    return vc_store_reserve(marcher->context, marcher->place, 0, bytes, memory);
}

static vicinal_status run_grid(const vc_marcher *marcher, const vc_grid *grid) {
    return vc_grid_run(marcher->context, grid);
}

static vicinal_status run_round(const vc_marcher *marcher, const vc_grid *grid) {
    return vc_rule_hand_over(marcher, grid, run_grid);
}

/* Verifying a cell means computing every cell that it depends on, a cone that widens with each
 * step. So a long run is verified in rounds of a few steps. */
static vicinal_status run(vicinal_context *context, vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    const int64_t reach = plan->radius_layers ? VERIFIED_VOLUME_REACH : VERIFIED_REACH;
    const vc_marcher rounds = {.context = context,
                               .place = grid->source_place,
                               .most_steps = vc_max(reach / vc_max(vc_rule_radius(plan), 1), 1),
                               .reserve = reserve_round,
                               .pass = run_round};
    const vc_box *box = &grid->targets[0].box;
    vc_rule_measure(grid);
    if (!context->verify || plan->steps <= rounds.most_steps || !box->layers || !box->rows ||
        !box->cols) {
        return run_round(&rounds, grid);
    }
    VC_TRY(vc_grid_check_cover(context, grid));
    return vc_rule_march(&rounds, grid);
}

static vicinal_status open_result_mask(vicinal_context *context, const vc_rule_plan *plan,
                                       const arrays *all, const vicinal_view *mask,
                                       vc_target *target) {
    VC_TRY(open_further(context, plan, all, mask, target));
    bool overlaps = vc_views_may_overlap(all->outputs[0], mask);
    for (const vicinal_rule_input *input = all->inputs; input < all->inputs + plan->inputs;
         input++) {
        overlaps |= vc_views_may_overlap(input->cells, mask) ||
                    (input->mask && vc_views_may_overlap(input->mask, mask));
    }
    return target->type == VICINAL_BOOL && !overlaps
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "result_mask must be bool, and share no memory");
}

/* The rule runs a second time for the mask. */
static vicinal_status run_with_mask(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                    const vc_target *mask) {
    const vc_part call = context->part;
    context->part = vc_subpart(call, 0, 2);
    VC_TRY(run(context, grid));
    context->part = vc_subpart(call, 1, 2);
    plan->policy.gives_mask = true;
    plan->fields[0].is_exact = false;
    plan->fields[0].target = grid->targets[0] = *mask;
    return run(context, grid);
}

/* With no steps to take, a rule of our own converts the input. */
static vicinal_status plan_copy(vicinal_context *context, const vc_grid *grid,
                                const vicinal_apply_options *options, vc_rule_text *text,
                                vc_rule_plan *plan) {
    static const char *const copies[2][2] = {
        {"return at(0, 0);", "if (!valid(0, 0)) return NODATA; return at(0, 0);"},
        {"return at(0, 0, 0);", "if (!valid(0, 0, 0)) return NODATA; return at(0, 0, 0);"}};
    const char *source =
        text->kind == VC_TEXT_ASSIGNS
            ? ""
            : copies[plan->is_volume][plan->fields[0].can_mark && !options->result_mask];
    vc_builder_release(&text->body);
    VC_TRY(vc_rule_read(context, source, text->kind, text));
    plan->steps = 1;
    plan->radius_layers = plan->radius_rows = plan->radius_cols = 0;
    return vc_rule_take_policy(context, grid, options, plan);
}

static vicinal_status apply(vicinal_context *context, const vicinal_view *input,
                            const vicinal_view *output, vc_rule_text *text, int64_t radius,
                            const vicinal_apply_options *options) {
    vc_rule_plan plan = {.text = text, .values = {.seed = options->seed}};
    arrays all;
    vc_grid grid;
    VC_TRY(take_sizes(context, radius, options, &plan));
    VC_TRY(take_params(context, options, &plan));
    VC_TRY(take_arrays(context, options, &plan));
    VC_TRY(list_inputs(context, input, options, &plan, &all));
    VC_TRY(list_fields(context, output, options, &plan, &all));
    VC_TRY(take_outputs(context, &grid, &plan, &all));
    VC_TRY(vc_rule_check_names(context, &plan));
    VC_TRY(vc_grid_set_border(context, &grid, options->border));
    grid.source.x.border = options->wrap_x ? VICINAL_BORDER_WRAP : options->border;
    VC_TRY(take_inputs(context, &grid, &plan, &all));
    VC_TRY(vc_rule_take_policy(context, &grid, options, &plan));
    VC_TRY(plan.steps ? VICINAL_OK : plan_copy(context, &grid, options, text, &plan));
    plan.values.whole_layers = grid.z.whole;
    plan.values.layers_before = (int64_t)((uint64_t)options->first_layer * (uint64_t)grid.z.whole);
    plan.values.whole_rows = grid.source.y.whole;
    plan.values.whole_cols = grid.source.x.whole;
    plan.values.last_step = plan.step + plan.steps - 1;
    grid.first_layer = plan.is_volume ? 0 : options->first_layer;
    grid.paths = &paths;
    grid.plan = &plan;
    if (!options->result_mask) {
        return run(context, &grid);
    }
    vc_target mask;
    VC_TRY(open_result_mask(context, &plan, &all, options->result_mask, &mask));
    return run_with_mask(context, &grid, &plan, &mask);
}

vicinal_status vicinal_apply(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, const char *source, int64_t radius,
                             const vicinal_apply_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_apply_options taken = defaults;
    vc_rule_text text;
    vc_rule_text helpers = {.body = {.context = context}};
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    vicinal_status status = vc_rule_read(
        context, source, taken.update_count ? VC_TEXT_ASSIGNS : VC_TEXT_RETURNS, &text);
    if (status == VICINAL_OK && taken.helpers) {
        status = vc_rule_add_helpers(context, taken.helpers, &helpers, &text);
    }
    status = status == VICINAL_OK ? apply(context, input, output, &text, radius, &taken) : status;
    vc_builder_release(&text.body);
    vc_builder_release(&helpers.body);
    return status;
}
