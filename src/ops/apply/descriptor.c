/* The descriptor of a user's own rule.
 *
 * An integer result that has no NoData keeps all its type's values until it meets a missing cell.
 * Then the caller gets a mask if it takes one, and otherwise the type's last value becomes the
 * NoData. */
#include "call/windows.h"
#include "ops/apply/params.h"
#include "ops/apply/plan.h"

#define MISSING_POLICIES "auto spread raw"

_Static_assert(VICINAL_RULE_MAX_INPUTS == VICINAL_MAX_INPUTS, "a call passes all inputs of a rule");

vicinal_status vicinal_parse_missing(vicinal_context *context, const char *text,
                                     vicinal_missing *missing) {
    return vc_parse_choice(context, "missing", MISSING_POLICIES, text, missing);
}

typedef struct apply_call {
    vicinal_apply_options options;
    const char *source;
    const vicinal_option *radius, *updates;
    vicinal_type dtype;
    int64_t radii[3];            /* of layers, rows and columns */
    vicinal_rule_update *fields; /* the options' updates */
    bool wraps_x;
} apply_call;

static const vicinal_option_info options[] = {
    {VC_OPTION(TEXT, apply_call, source, "source", "C",
               "the body of a C function that returns a cell's new value"),
     .flags = VICINAL_OPTION_REQUIRED | VICINAL_OPTION_NO_FLAG},
    {VC_OPTION(
         ANY, apply_call, radius, "radius", "R",
         "how far the rule reads, in cells; 0x31 is rows x columns, and 1x2x2 has layers too"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(INTEGER, apply_call, options.steps, "steps", "N",
               "apply it so many times over (default 1)")},
    {VC_OPTION(SWITCH, apply_call, options.is_volume, "volume", NULL,
               "the layers are a third axis: the rule reads at(dz, dy, dx)")},
    {VC_OPTION(ANY, apply_call, updates, "updates", "A,B",
               "the inputs for which the rule assigns next_A and next_B, instead of returning")},
    {VC_OPTION(TEXT, apply_call, options.helpers, "helpers", "C",
               "C functions that the rule may call")},
    {.name = "param",
     .type = VICINAL_TAKES_ANY,
     .flags = VICINAL_OPTION_REPEATS,
     .value = "NAME=NUMBER",
     .help = "a double that the rule sees, or an array such as 1,2,3; may be repeated",
     .offset = VC_NO_FIELD},
    {VC_OPTION(TYPE, apply_call, dtype, "dtype", "TYPE",
               "of the result, which is cut to fit (default: that of IN, which must hold it)")},
    {VC_OPTION(CHOICE, apply_call, options.missing, "missing", "M",
               "auto (default), spread to allow it over several steps, or raw"),
     .choices = MISSING_POLICIES},
    {VC_OPTION(CHOICE, apply_call, options.border, "border", "B",
               "nearest (default), constant, reflect, mirror, wrap or skip"),
     .choices = VC_BORDERS},
    {VC_OPTION(SEED, apply_call, options.seed, "seed", "N",
               "for rand01() (default: a fresh one, which is printed)")},
    {VC_OPTION(INTEGER, apply_call, options.first_step, "first_step", "N",
               "the number of the first step, to continue a run")},
    {VC_OPTION(CELL, apply_call, options.result_nodata, "result_nodata", "V",
               "the value for the result's missing cells, which no valid cell may have")},
    VC_WRAP_OPTION(apply_call, options.wrap_x),
    VC_CHANNEL_OPTION,
    VC_NODATA_OPTION,
    VC_LAYER_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    apply_call *a = room;
    vicinal_apply_defaults(&a->options, sizeof a->options);
    a->options.wrap_x = -1;
}

static vicinal_status take_radii(vc_call *call, apply_call *a) {
    const size_t count = a->options.is_volume ? 3 : 2;
    VC_TRY(vc_take_sides(call, a->radius, count, a->radii + 3 - count));
    a->options.radius_layers = a->radii[0];
    a->options.radius_rows = a->radii[1];
    return a->radii[0] < 0 || a->radii[1] < 0 || a->radii[2] < 0
               ? VC_BAD_ARGUMENT(call->context, "--radius must not be negative")
               : VICINAL_OK;
}

static void list_names(const vc_call *call, const char *names[VICINAL_MAX_INPUTS]) {
    for (int i = 0; i < call->input_count; i++) {
        names[i] = call->request.inputs[i].name;
    }
}

static bool spreads_missing(const vc_call *call, const apply_call *a) {
    const char *names[VICINAL_MAX_INPUTS];
    list_names(call, names);
    return vc_rule_spreads(a->options.missing, a->source, a->options.helpers, names,
                           call->input_count);
}

/* Pieces that must keep their plan have to agree on a NoData before any cell is seen. */
static bool needs_spare(const vc_call *call, const apply_call *a) {
    bool states_missing = false;
    for (int i = 0; i < call->input_count; i++) {
        states_missing |= call->inputs[i].grid.mask || call->inputs[i].nodata.kind;
    }
    if (call->request.flags & VICINAL_KEEPS_PLAN) {
        return call->is_in_pieces && states_missing && (a->updates || spreads_missing(call, a));
    }
    return call->state->lacks_nodata;
}

static bool knows_place(const apply_call *a) {
    const char *helpers = a->options.helpers;
    return vc_rule_may_use(a->source, helpers, "row") ||
           vc_rule_may_use(a->source, helpers, "col") ||
           vc_rule_may_use(a->source, helpers, "rand01");
}

/* Adds the result that takes the place of input `n`, and completes its `result_nodata`. */
static void plan_result(vc_call *call, const char *name, int n, vicinal_type type,
                        vicinal_number *result_nodata) {
    const vc_settled_input *input = &call->inputs[n];
    vicinal_number nodata =
        vicinal_apply_result_nodata(input->type, type, input->nodata, *result_nodata);
    if (!nodata.kind && needs_spare(call, call->options)) {
        nodata = *result_nodata = vicinal_apply_spare_nodata(type);
    }
    vc_plan_grid(call, name, type, nodata)->may_be_missing = true;
}

/* The bands of a file share one type and one NoData, which is the first that a field has. */
static vicinal_status join_fields(vc_call *call, apply_call *a) {
    vicinal_result *results = call->plan->results;
    vicinal_number nodata = results->nodata;
    for (int f = 1; f < call->plan->result_count; f++) {
        if (results[f].type != results->type) {
            return VC_BAD_ARGUMENT(
                call->context,
                "the bands of a file have one type, but %s is %s and %s is %s: pass --dtype",
                results->name, vicinal_type_name(results->type), results[f].name,
                vicinal_type_name(results[f].type));
        }
        nodata = nodata.kind ? nodata : results[f].nodata;
    }
    for (int f = 0; !vc_type_is_float(results->type) && f < call->plan->result_count; f++) {
        results[f].nodata = a->fields[f].result_nodata = nodata;
    }
    return VICINAL_OK;
}

static vicinal_status plan_fields(vc_call *call, apply_call *a) {
    const char *names[VICINAL_MAX_INPUTS];
    uint32_t taken = 0;
    vc_list list;
    list_names(call, names);
    VC_TRY(vc_take_list(call, a->updates, ",", &list));
    if (list.count == 0) {
        return VC_BAD_ARGUMENT(call->context, "--updates must list at least one input");
    }
    if (!(a->fields = vc_call_allocate(call, list.count, sizeof *a->fields))) {
        return VICINAL_ERROR_MEMORY;
    }
    a->options.update_count = list.count;
    for (size_t f = 0; f < list.count; f++) {
        int n = 0;
        VC_TRY(vc_rule_find_update(call->context, names, call->input_count, list.items[f].text,
                                   &taken, &n));
        a->fields[f] = (vicinal_rule_update){names[n], NULL, a->options.result_nodata};
        plan_result(call, names[n], n, a->dtype ? a->dtype : call->inputs[n].type,
                    &a->fields[f].result_nodata);
    }
    return call->request.flags & VICINAL_JOINS_RESULTS ? join_fields(call, a) : VICINAL_OK;
}

static vicinal_status plan_halo(vc_call *call, apply_call *a) {
    static const vicinal_role roles[] = {VICINAL_ROLE_Z, VICINAL_ROLE_Y, VICINAL_ROLE_X};
    const vicinal_apply_options *o = &a->options;
    const vicinal_grid *grid = &call->inputs->grid;
    int64_t reach[VC_COUNT(roles)];
    for (int i = 0; i < VC_COUNT(roles); i++) {
        const int64_t whole = vc_whole(grid, vc_spatial_axis(grid, roles[i]));
        reach[i] = (int64_t)fmin((double)o->steps * (double)a->radii[i], (double)whole);
    }
    call->plan->is_local = call->is_describing && call->input_count == 1 && !o->is_volume &&
                           !a->updates && !knows_place(a);
    VC_TRY(vc_plan_wrapping(call, o->wrap_x, 0, &a->wraps_x));
    vc_plan_halo(call, reach[1], reach[2], o->border, a->wraps_x);
    if (o->is_volume) {
        vc_plan_reach(call, VICINAL_ROLE_Z, reach[0], o->border == VICINAL_BORDER_WRAP);
    }
    return VICINAL_OK;
}

static vicinal_status plan(vc_call *call) {
    apply_call *a = call->options;
    vicinal_apply_options *o = &a->options;
    VC_TRY(o->is_volume ? vc_declare_volume(call) : VICINAL_OK);
    VC_TRY(take_radii(call, a));
    VC_TRY(vc_rule_take_params(call, o));
    o->saturate = a->dtype != 0;
    o->name = call->request.inputs->name;
    o->nodata = call->inputs->nodata;
    if (a->updates) {
        VC_TRY(plan_fields(call, a));
    } else {
        const vicinal_type asked = a->dtype ? a->dtype : call->request.output_type;
        plan_result(call, "result", 0, asked ? asked : call->inputs->type, &o->result_nodata);
    }
    for (int f = 0; o->steps > 1 && f < call->plan->result_count; f++) {
        call->plan->scratch += vc_type_size(call->plan->results[f].type);
    }
    return plan_halo(call, a);
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    const apply_call *a = call->options;
    vicinal_apply_options o = a->options;
    vicinal_rule_input more[VICINAL_MAX_INPUTS];
    for (int i = 1; i < call->input_count; i++) {
        more[i - 1] = (vicinal_rule_input){call->request.inputs[i].name, &views->inputs[i],
                                           views->masks[i], call->inputs[i].nodata};
    }
    o.more_inputs = more;
    o.more_count = (size_t)call->input_count - 1;
    o.mask = views->masks[0];
    o.wrap_x = a->wraps_x;
    o.first_layer = views->first_layer;
    if (o.is_volume) {
        o.input_layer = views->input_layer;
        o.output_layer = views->output_layer;
        o.whole_layers = views->whole_layers;
    }
    if (a->updates) {
        for (size_t f = 0; f < o.update_count; f++) {
            a->fields[f].output = &views->outputs[f];
        }
        o.updates = a->fields;
        return vicinal_apply(call->context, views->inputs, NULL, a->source, a->radii[2], &o);
    }
    const bool may_mask =
        !call->plan->results->nodata.kind && o.steps <= 1 && vc_takes_mask(call, 0);
    if (!may_mask || !call->outputs->mask) {
        const vicinal_status status =
            vicinal_apply(call->context, views->inputs, views->outputs, a->source, a->radii[2], &o);
        if (status != VICINAL_ERROR_ROOM || !may_mask) {
            return status;
        }
    }
    vicinal_view mask;
    VC_TRY(vc_output_mask(call, views, 0, &mask));
    o.result_mask = &mask;
    return vicinal_apply(call->context, views->inputs, views->outputs, a->source, a->radii[2], &o);
}

static const vicinal_port inputs = {.name = "input", .kind = VICINAL_KIND_GRID, .repeats = true};

const vc_operation vc_apply_operation = {
    .about = {"apply",
              "run your own rule, written in C, for every cell",
              VICINAL_READS_HALO,
              {&inputs},
              {&vc_grid_out}},
    .options = options,
    .options_size = sizeof(apply_call),
    .set_defaults = set_defaults,
    .takes_channels = true,
    .plan = plan,
    .run = run};
