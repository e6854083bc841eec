/* The descriptors of morphology. */
#include "call/unused_value.h"
#include "ops/objects/descriptors.h"
#include "ops/objects/morphology/morphology.h"

static const vicinal_option_info options[] = {VC_WINDOW_OPTIONS(vc_object_call, 0),
                                              VC_OBJECT_WRAP_OPTION,
                                              VC_CHANNEL_OPTION,
                                              VC_NODATA_OPTION,
                                              {0}};

extern const vc_operation vc_erode_operation, vc_dilate_operation, vc_opening_operation,
    vc_closing_operation;

static vicinal_morphology_kind kind_of(const vc_call *call) {
    return call->operation == &vc_erode_operation     ? VICINAL_ERODE
           : call->operation == &vc_dilate_operation  ? VICINAL_DILATE
           : call->operation == &vc_opening_operation ? VICINAL_OPENING
                                                      : VICINAL_CLOSING;
}

static vicinal_status plan(vc_call *call) {
    vc_object_call *o = call->options;
    vicinal_plan *plan = call->plan;
    VC_TRY(vc_take_windows(call, &o->windows, 1, &o->made));
    VC_TRY(vc_plan_windows(call, &o->made, VICINAL_BORDER_SHRINK));
    o->options.nodata = call->inputs->nodata;
    o->options.boundary = o->made.wraps_x ? VICINAL_BOUNDARY_WRAP_X : VICINAL_BOUNDARY_OPEN;
    for (int axis = 0; kind_of(call) >= VICINAL_OPENING && axis < plan->axis_count; axis++) {
        plan->reach[axis] *= 2;
        if (axis == plan->x_axis && (o->made.wraps_x || plan->is_geodesic)) {
            plan->is_whole[axis] = true;
            plan->is_local = plan->wraps[axis] = false;
        }
    }
    return vc_plan_own_cells(call);
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    const vc_object_call *o = call->options;
    vc_begin_part(call, views);
    VC_TRY(vc_morphology(call->context, views->inputs, views->outputs, kind_of(call),
                         o->made.windows, &o->options, vc_layers_of(views)));
    return vc_pass_mask(call, views);
}

#define OPERATION(name, summary)                                                                   \
    {                                                                                              \
        .about = {name, summary, VICINAL_READS_HALO, {&vc_grid_in}, {&vc_grid_out}},               \
        VC_OBJECT_DESCRIPTOR(options), .plan = plan, .run = run, .survey = vc_survey_values        \
    }

const vc_operation vc_erode_operation = OPERATION("erode", "shrink objects by a window");
const vc_operation vc_dilate_operation = OPERATION("dilate", "grow objects by a window");
const vc_operation vc_opening_operation =
    OPERATION("opening", "remove what a window does not fit into");
const vc_operation vc_closing_operation =
    OPERATION("closing", "fill the gaps that a window does not fit into");
