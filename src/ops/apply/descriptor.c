/* The descriptor of a user's own rule.
 *
 * An integer result that has no NoData keeps all its type's values until it meets a missing cell.
 * Then the caller gets a mask if it takes one, and otherwise the type's last value becomes the
 * NoData. */
#include "call/options.h"

#include <vicinal/rule.h>

#define MISSING_POLICIES "auto spread raw"

_Static_assert(VICINAL_RULE_MAX_INPUTS == VICINAL_MAX_INPUTS, "a call passes all inputs of a rule");

vicinal_status vicinal_parse_missing(vicinal_context *context, const char *text,
                                     vicinal_missing *missing) {
    return vc_parse_choice(context, "missing", MISSING_POLICIES, text, missing);
}

typedef struct apply_call {
    vicinal_apply_options options;
    const char *source;
    const vicinal_option *radius;
    vicinal_type dtype;
    int64_t radii[2];
    bool wraps_x;
} apply_call;

static const vicinal_option_info options[] = {
    {VC_OPTION(TEXT, apply_call, source, "source", "C",
               "the body of a C function that returns a cell's new value"),
     .flags = VICINAL_OPTION_REQUIRED | VICINAL_OPTION_NO_FLAG},
    {VC_OPTION(ANY, apply_call, radius, "radius", "R",
               "how far the rule reads, in cells; 0x31 is 0 rows and 31 columns"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(INTEGER, apply_call, options.steps, "steps", "N",
               "apply it so many times over (default 1)")},
    {.name = "param",
     .type = VICINAL_TAKES_ANY,
     .flags = VICINAL_OPTION_REPEATS,
     .value = "NAME=NUMBER",
     .help = "a double that the rule sees; may be repeated",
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

static vicinal_status take_params(vc_call *call, apply_call *a) {
    vc_list list;
    VC_TRY(vc_take_named(call, "param", "NAME=NUMBER", &list));
    vicinal_rule_param *params = vc_call_allocate(call, list.count, sizeof *params);
    for (size_t i = 0; params && i < list.count; i++) {
        char text[VC_SPELLED_SIZE];
        params[i].name = list.items[i].name;
        const vicinal_status status =
            vc_take_real(call->context, "", &list.items[i], &params[i].value);
        if (status != VICINAL_OK) {
            return VC_FAIL(call->context, status, "the parameter '%.80s' must be a number, not %s",
                           params[i].name, vc_spell_value(&list.items[i], text));
        }
    }
    a->options.params = params;
    a->options.param_count = list.count;
    return params ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

static bool spreads_missing(const vc_call *call, const apply_call *a) {
    const char *names[VICINAL_MAX_INPUTS];
    for (int i = 0; i < call->input_count; i++) {
        names[i] = call->request.inputs[i].name;
    }
    return a->options.missing == VICINAL_MISSING_AUTO
               ? !vicinal_rule_handles_missing(a->source, names, (size_t)call->input_count)
               : a->options.missing == VICINAL_MISSING_SPREAD;
}

/* Pieces that must keep their plan have to agree on a NoData before any cell is seen. */
static bool needs_spare(const vc_call *call, const apply_call *a) {
    bool states_missing = false;
    for (int i = 0; i < call->input_count; i++) {
        states_missing |= call->inputs[i].grid.mask || call->inputs[i].nodata.kind;
    }
    if (call->request.flags & VICINAL_KEEPS_PLAN) {
        return call->is_in_pieces && states_missing && spreads_missing(call, a);
    }
    return call->state->lacks_nodata;
}

/* The preprocessor may also paste a name together. */
static bool knows_place(const char *source) {
    return vicinal_rule_names(source, "row") || vicinal_rule_names(source, "col") ||
           vicinal_rule_names(source, "rand01") || strstr(source, "##");
}

static vicinal_status plan(vc_call *call) {
    apply_call *a = call->options;
    vicinal_apply_options *o = &a->options;
    const vicinal_grid *grid = &call->inputs->grid;
    const vicinal_type input = call->inputs->type;
    const vicinal_type type = a->dtype                    ? a->dtype
                              : call->request.output_type ? call->request.output_type
                                                          : input;
    VC_TRY(vc_take_sides(call, a->radius, 2, a->radii));
    VC_TRY(take_params(call, a));
    if (a->radii[0] < 0 || a->radii[1] < 0) {
        return VC_BAD_ARGUMENT(call->context, "--radius must not be negative");
    }
    o->radius_rows = a->radii[0];
    o->saturate = a->dtype != 0;
    o->name = call->request.inputs->name;
    o->nodata = call->inputs->nodata;
    vicinal_number nodata = vicinal_apply_result_nodata(input, type, o->nodata, o->result_nodata);
    if (!nodata.kind && needs_spare(call, a)) {
        nodata = o->result_nodata = vicinal_apply_spare_nodata(type);
    }
    vc_plan_grid(call, "result", type, nodata)->may_be_missing = true;
    int64_t reach[2];
    for (int i = 0; i < 2; i++) {
        const int64_t whole =
            vc_whole(grid, vc_spatial_axis(grid, i ? VICINAL_ROLE_X : VICINAL_ROLE_Y));
        reach[i] = (int64_t)fmin((double)o->steps * (double)a->radii[i], (double)whole);
    }
    call->plan->is_local = call->is_describing && call->input_count == 1 && !knows_place(a->source);
    VC_TRY(vc_plan_wrapping(call, o->wrap_x, 0, &a->wraps_x));
    vc_plan_halo(call, reach[0], reach[1], o->border, a->wraps_x);
    call->plan->scratch = o->steps > 1 ? vc_type_size(type) : 0;
    return VICINAL_OK;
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
    const bool may_mask =
        !call->plan->results->nodata.kind && o.steps <= 1 && vc_takes_mask(call, 0);
    if (!may_mask || !call->outputs->mask) {
        const vicinal_status status =
            vicinal_apply(call->context, views->inputs, views->outputs, a->source, a->radii[1], &o);
        if (status != VICINAL_ERROR_ROOM || !may_mask) {
            return status;
        }
    }
    vicinal_view mask;
    VC_TRY(vc_output_mask(call, views, 0, &mask));
    o.result_mask = &mask;
    return vicinal_apply(call->context, views->inputs, views->outputs, a->source, a->radii[1], &o);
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
