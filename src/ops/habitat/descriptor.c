/* The descriptor of the habitat model. */
#include "base/spelling.h"
#include "call/windows.h"
#include "meaning/classes.h"
#include "ops/habitat/habitat.h"

typedef struct habitat_call {
    vicinal_habitat_options options;
    vc_window_options windows;
    vicinal_amount threshold;
    const vicinal_option *classes;
    int32_t as_values;
    vc_windows made;
} habitat_call;

static const vicinal_option_info options[] = {
    VC_WINDOW_OPTIONS(habitat_call, 0),
    {VC_OPTION(AMOUNT, habitat_call, threshold, "threshold", "T",
               "the least sum: a number, or as 50% of the window's valid cells"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(ANY, habitat_call, classes, "classes", "A,B,...",
               "count cells of these values as 1, and all others as 0; 41-43 is a range"),
     .flags = VICINAL_OPTION_LIST},
    {VC_OPTION(SWITCH, habitat_call, as_values, "as_values", NULL,
               "sum the values of a raster that marks them as classes")},
    VC_AREA_OPTION(habitat_call, options.weighs_cells_alike),
    VC_WRAP_OPTION(habitat_call, windows.wrap_x),
    VC_CHANNEL_OPTION,
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    habitat_call *h = room;
    vicinal_habitat_defaults(&h->options, sizeof h->options);
    h->windows.wrap_x = -1;
}

static vicinal_status plan(vc_call *call) {
    habitat_call *h = call->options;
    const vc_settled_input *input = call->inputs;
    if (h->classes && h->as_values) {
        return VC_BAD_ARGUMENT(call->context, "pass --classes or --as-values, not both");
    }
    VC_TRY(vc_take_windows(call, &h->windows, 1, &h->made));
    VC_TRY(vc_plan_windows(call, &h->made, VICINAL_BORDER_SHRINK));
    if (call->is_describing) {
        VC_TRY(vicinal_window_measure(call->context, h->made.windows, NULL, NULL,
                                      &call->plan->window_cells));
    }
    VC_TRY(vc_take_classes(call, h->classes, &h->options.classes, &h->options.class_count));
    h->options.nodata = input->nodata;
    h->options.wrap_x = h->made.wraps_x;
    vc_plan_grid(call, "habitat", VICINAL_UINT8, vicinal_integer(VICINAL_HABITAT_NODATA))
        ->may_be_missing = vc_states_missing(input) || vc_type_is_float(input->type);
    if (input->grid.holds_classes && !h->classes && !h->as_values && !call->state->passes) {
        call->plan->need = VICINAL_NEEDS_SURVEY;
    }
    return VICINAL_OK;
}

static vicinal_status survey(vc_call *call, const vc_views *views) {
    return vc_refuse_codes(call->context, call->inputs, views->inputs, views->masks[0],
                           "list those that count with " VC_OPTION_MARK "classes");
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    habitat_call *h = call->options;
    h->options.mask = views->masks[0];
    return vc_habitat(call->context, views->inputs, views->outputs, h->made.windows, h->threshold,
                      &h->options, vc_layers_of(views));
}

const vc_operation vc_habitat_operation = {
    .about = {"habitat",
              "mark the cells that are habitat and have enough habitat around them",
              VICINAL_READS_HALO,
              {&vc_grid_in},
              {&vc_grid_out}},
    .options = options,
    .options_size = sizeof(habitat_call),
    .set_defaults = set_defaults,
    .takes_channels = true,
    .plan = plan,
    .run = run,
    .survey = survey};
