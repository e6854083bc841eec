/* The entry point of `apply`, which runs a user's own rule: it checks the arguments and makes a
 * plan. */
#include "base/float_mode.h"
#include "base/number.h"
#include "engine/view.h"
#include "ops/apply/plan.h"

#define MOST_WINDOW_CELLS (1 << 24)
#define MOST_STEPS ((int64_t)1 << 48)
#define VERIFIED_REACH 32 /* radius times steps, between two verifications */

_Static_assert(VC_RULE_PARAMS == VICINAL_RULE_MAX_PARAMS &&
                   VC_RULE_SOURCES == 2 * VICINAL_RULE_MAX_INPUTS &&
                   VC_RULE_SOURCES == VC_MAX_OTHERS + 1,
               "the limits must agree");

static const vicinal_apply_options defaults = {
    .size = sizeof defaults, .border = VICINAL_BORDER_NEAREST, .radius_rows = -1, .steps = 1};

static const vc_grid_paths paths = {
    .whole_reference = vc_rule_reference, .cpu = vc_rule_cpu, .cuda = VC_IF_CUDA(vc_rule_cuda)};

void vicinal_apply_defaults(vicinal_apply_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static vicinal_status take_sizes(vicinal_context *context, int64_t radius,
                                 const vicinal_apply_options *options, vc_rule_plan *plan) {
    plan->radius_cols = radius;
    plan->radius_rows = options->radius_rows == -1 ? radius : options->radius_rows;
    plan->step = options->first_step;
    plan->steps = options->steps;
    if (plan->radius_cols < 0 || plan->radius_rows < 0) {
        return VC_BAD_ARGUMENT(context, "radius must not be negative");
    }
    if ((2 * (double)plan->radius_rows + 1) * (2 * (double)radius + 1) > MOST_WINDOW_CELLS) {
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

static bool names_validity(const char *name, const char *input) {
    const size_t length = strlen(input);
    return strncmp(name, input, length) == 0 && strcmp(name + length, "_valid") == 0;
}

/* Compares each name with those before it: the inputs' names come first, and then the
 * parameters'. */
static vicinal_status check_names(vicinal_context *context, const vc_rule_plan *plan) {
    const char *names[VICINAL_RULE_MAX_INPUTS + VICINAL_RULE_MAX_PARAMS];
    const int first = plan->names[0] ? 0 : 1;
    for (int i = first; i < plan->inputs + plan->param_count; i++) {
        const bool is_input = i < plan->inputs;
        names[i] = is_input ? plan->names[i] : plan->params[i - plan->inputs].name;
        VC_TRY(vc_rule_check_name(context, is_input ? "input" : "parameter", names[i]));
        for (int j = first; j < i; j++) {
            if (strcmp(names[i], names[j]) == 0 ||
                (j < plan->inputs && names_validity(names[i], names[j])) ||
                (is_input && names_validity(names[j], names[i]))) {
                return VC_BAD_ARGUMENT(context, "the name '%s' is taken twice", names[i]);
            }
        }
    }
    return VICINAL_OK;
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

static vicinal_status add_source(vicinal_context *context, vc_grid *grid, const char *name,
                                 const vicinal_view *view, const vicinal_view *first,
                                 const vicinal_view *output) {
    VC_TRY(vc_view_check(context, name, view));
    if (vc_type_is_complex(view->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s must be real, not complex", name);
    }
    if (view->layers != first->layers || view->rows != first->rows || view->cols != first->cols ||
        view->place != first->place) {
        return VC_BAD_ARGUMENT(context,
                               "%s must have the first input's shape and lie where it lies", name);
    }
    if (vc_views_may_overlap(view, output)) {
        return VC_BAD_ARGUMENT(context, "out must not share memory with %s", name);
    }
    vc_source *source = &grid->others[grid->other_count++];
    *source = grid->source;
    source->cells = vc_view_cells(view);
    source->type = view->type;
    source->swapped = (view->flags & VICINAL_SWAPPED) != 0;
    return VICINAL_OK;
}

static vicinal_status take_inputs(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                  const vicinal_view *input, const vicinal_view *output,
                                  const vicinal_apply_options *options) {
    if (options->more_count >= VICINAL_RULE_MAX_INPUTS ||
        (options->more_count && !options->more_inputs)) {
        return VC_BAD_ARGUMENT(context, "a rule takes at most %d inputs", VICINAL_RULE_MAX_INPUTS);
    }
    vicinal_rule_input all[VICINAL_RULE_MAX_INPUTS] = {
        {options->name, input, options->mask, options->nodata}};
    plan->inputs = 1 + (int)options->more_count;
    for (int n = 0; n < plan->inputs; n++) {
        all[n] = n ? options->more_inputs[n - 1] : all[0];
        plan->names[n] = all[n].name;
    }
    VC_TRY(check_names(context, plan));
    for (int n = 1; n < plan->inputs; n++) {
        VC_TRY(add_source(context, grid, all[n].name, all[n].cells, input, output));
    }
    for (int n = plan->inputs - 1; n >= 0; n--) {
        const vicinal_view *mask = all[n].mask;
        VC_TRY(mask ? add_source(context, grid, "mask", mask, input, output) : VICINAL_OK);
        if (mask && vc_type_size(mask->type) != 1) {
            return VC_FAIL(context, VICINAL_ERROR_TYPE, "mask must be bool or 8-bit, not %s",
                           vicinal_type_name(mask->type));
        }
        plan->masks[n] = mask ? grid->other_count : n;
        const bool has_nodata =
            vc_number_bits(all[n].nodata, all[n].cells->type, &plan->values.nodata[n]);
        plan->has_nodata |= (uint32_t)has_nodata << n;
    }
    return VICINAL_OK;
}

static vicinal_status reserve_round(const vc_marcher *marcher, size_t bytes, char **memory) {
    return vc_store_reserve(marcher->context, marcher->place, 0, bytes, memory);
}

static vicinal_status run_round(const vc_marcher *marcher, const vc_grid *grid) {
    return vc_grid_run(marcher->context, grid);
}

/* Verifying a cell means computing every cell that it depends on, a cone that widens with each
 * step. So a long run is verified in rounds of a few steps. */
static vicinal_status run(vicinal_context *context, vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    const vc_marcher rounds = {.context = context,
                               .place = grid->source_place,
                               .most_steps =
                                   vc_max(VERIFIED_REACH / vc_max(vc_rule_radius(plan), 1), 1),
                               .reserve = reserve_round,
                               .pass = run_round};
    const vc_box *box = &grid->targets[0].box;
    vc_rule_measure(grid);
    if (!context->verify || plan->steps <= rounds.most_steps || !box->layers || !box->rows ||
        !box->cols) {
        return vc_grid_run(context, grid);
    }
    VC_TRY(vc_grid_check_cover(context, grid));
    return vc_rule_march(&rounds, grid);
}

static vicinal_status open_result_mask(vicinal_context *context, const vicinal_view *input,
                                       const vicinal_view *output,
                                       const vicinal_apply_options *options, vc_target *target) {
    const vicinal_view *const outputs[] = {output, options->result_mask};
    vc_grid both;
    VC_TRY(vc_grid_open(context, &both, input, options->mask, outputs, 2));
    *target = both.targets[1];
    bool overlaps = vc_views_may_overlap(output, options->result_mask);
    for (size_t i = 0; i < options->more_count; i++) {
        const vicinal_rule_input *more = &options->more_inputs[i];
        overlaps |= vc_views_may_overlap(more->cells, options->result_mask) ||
                    (more->mask && vc_views_may_overlap(more->mask, options->result_mask));
    }
    return target->type == VICINAL_BOOL && !overlaps
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "result_mask must be bool, and share no memory");
}

/* A kernel has one result, so the rule runs a second time for the mask. */
static vicinal_status run_with_mask(vicinal_context *context, vc_grid *grid, vc_rule_plan *plan,
                                    const vc_target *mask) {
    const vc_part call = context->part;
    context->part = vc_subpart(call, 0, 2);
    VC_TRY(run(context, grid));
    context->part = vc_subpart(call, 1, 2);
    plan->policy.gives_mask = true;
    plan->policy.is_exact = false;
    grid->targets[0] = *mask;
    return run(context, grid);
}

/* With no steps to take, a rule of our own converts the input. */
static vicinal_status plan_copy(vicinal_context *context, const vc_grid *grid,
                                const vicinal_apply_options *options, vc_rule_text *text,
                                vc_rule_plan *plan) {
    vc_builder_release(&text->body);
    VC_TRY(vc_rule_read(context,
                        plan->policy.can_mark && !options->result_mask
                            ? "if (!valid(0, 0)) return NODATA; return at(0, 0);"
                            : "return at(0, 0);",
                        text));
    plan->steps = 1;
    plan->radius_rows = plan->radius_cols = 0;
    return vc_rule_take_policy(context, grid, options, plan);
}

static vicinal_status apply(vicinal_context *context, const vicinal_view *input,
                            const vicinal_view *output, vc_rule_text *text, int64_t radius,
                            const vicinal_apply_options *options) {
    vc_rule_plan plan = {.text = text, .values = {.seed = options->seed}};
    vc_grid grid;
    VC_TRY(take_sizes(context, radius, options, &plan));
    VC_TRY(take_params(context, options, &plan));
    VC_TRY(vc_grid_open(context, &grid, input, NULL, &output, 1));
    VC_TRY(vc_grid_set_border(context, &grid, options->border));
    grid.source.x.border = options->wrap_x ? VICINAL_BORDER_WRAP : options->border;
    VC_TRY(take_inputs(context, &grid, &plan, input, output, options));
    VC_TRY(vc_rule_take_policy(context, &grid, options, &plan));
    VC_TRY(plan.steps ? VICINAL_OK : plan_copy(context, &grid, options, text, &plan));
    plan.values.whole_rows = grid.source.y.whole;
    plan.values.whole_cols = grid.source.x.whole;
    plan.values.last_step = plan.step + plan.steps - 1;
    grid.first_layer = options->first_layer;
    grid.paths = &paths;
    grid.plan = &plan;
    if (!options->result_mask) {
        return run(context, &grid);
    }
    vc_target mask;
    VC_TRY(open_result_mask(context, input, output, options, &mask));
    return run_with_mask(context, &grid, &plan, &mask);
}

vicinal_status vicinal_apply(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, const char *source, int64_t radius,
                             const vicinal_apply_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_apply_options taken = defaults;
    vc_rule_text text;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    vicinal_status status = vc_rule_read(context, source, &text);
    status = status == VICINAL_OK ? apply(context, input, output, &text, radius, &taken) : status;
    vc_builder_release(&text.body);
    return status;
}
