/* The descriptor of distances. With a short limit they need only a halo, and else slabs. */
#include "base/number.h"
#include "base/spelling.h"
#include "ops/objects/descriptors.h"
#include "ops/objects/distance/distance.h"

#define MOST_HALO_ROWS 256
#define MOST_HALO_LAYERS 16

static const vicinal_option_info options[] = {
    VC_CLASSES_OPTION("the values of the targets (default: all but 0)"),
    {VC_OPTION(SWITCH, vc_object_call, options.invert, "invert", NULL,
               "swap the targets and the rest, to measure the depth within objects")},
    {VC_OPTION(ANY, vc_object_call, limit, "max_distance", "D",
               "give infinity beyond this: in the units of the result, or such as 500m")},
    {VC_OPTION(SWITCH, vc_object_call, nearest, "nearest", NULL,
               "give the nearest target's value too")},
    {VC_OPTION(TYPE, vc_object_call, dtype, "dtype", "TYPE", "float32 (default) or float64")},
    VC_OBJECT_OPTIONS};

static bool is_class(const vicinal_object_options *o, double value) {
    bool found = !o->classes && value != 0;
    for (size_t i = 0; o->classes && i < o->class_count; i++) {
        found |= vc_number_value(o->classes[i]) == value;
    }
    return found;
}

/* The input's NoData, or else a value that no target has: 0, one of the greatest, or a class. */
static vicinal_number nearest_nodata(const vc_call *call, const vicinal_object_options *o) {
    const vicinal_type type = call->inputs->type;
    uint64_t bits = 0;
    if (vc_number_bits(call->inputs->nodata, type, &bits)) {
        return call->inputs->nodata;
    }
    if (o->invert && o->classes) {
        return *o->classes;
    }
    for (uint64_t i = 0; i <= (vc_type_max(type) & UINT8_MAX); i++) {
        const vicinal_number value = vicinal_unsigned(i ? vc_type_max(type) + 1 - i : 0);
        if (is_class(o, vc_number_value(value)) == (o->invert != 0)) {
            return value;
        }
    }
    return (vicinal_number){0};
}

static vicinal_status plan_results(vc_call *call) {
    vc_object_call *o = call->options;
    const vicinal_type input = call->inputs->type;
    const bool joins = o->nearest && (call->request.flags & VICINAL_JOINS_RESULTS);
    vicinal_type type = o->dtype == VICINAL_FLOAT32 && call->request.output_type
                            ? call->request.output_type
                            : o->dtype;
    type = joins && type == VICINAL_FLOAT32 && !vc_type_fits_float(input) ? VICINAL_FLOAT64 : type;
    vc_plan_grid(call, "distance", type, vicinal_real(NAN));
    if (!o->nearest) {
        return VICINAL_OK;
    }
    const bool is_float = joins || vc_type_is_float(input);
    o->options.result_nodata = is_float ? vicinal_real(NAN) : nearest_nodata(call, &o->options);
    vicinal_result *result = vc_plan_grid(
        call, "nearest", joins ? type : input,
        input == VICINAL_BOOL && !joins ? (vicinal_number){0} : o->options.result_nodata);
    result->likeness = VICINAL_KEEPS_VALUES;
    return o->options.result_nodata.kind
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(
                     call->context,
                     "--classes leaves no value to mark the cells that have no nearest target");
}

static vicinal_status take_limit(vc_call *call) {
    vc_object_call *o = call->options;
    bool is_ground = false;
    VC_TRY(o->limit ? vc_take_length(call->context, "max_distance", o->limit,
                                     &o->options.max_distance, &is_ground)
                    : VICINAL_OK);
    VC_TRY(vc_plan_spacing(call, is_ground ? VC_OPTION_MARK "max_distance" : "a distance",
                           is_ground ? VC_NEEDS_GROUND : 0));
    const bool wraps = o->options.boundary == VICINAL_BOUNDARY_WRAP_X;
    o->options.boundary = VICINAL_BOUNDARY_OPEN;
    return wraps && !o->options.spacing.is_on_globe
               ? VC_BAD_ARGUMENT(call->context,
                                 "%s goes around the globe, so its distances must be geodesic: "
                                 "leave out --cell-size and --distance",
                                 vc_label(&call->inputs->grid))
               : VICINAL_OK;
}

static vicinal_status plan(vc_call *call) {
    const vc_object_call *o = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    VC_TRY(vc_plan_objects(call));
    VC_TRY(take_limit(call));
    VC_TRY(plan_results(call));
    const bool is_on_globe = o->options.spacing.is_on_globe;
    const vicinal_role first = call->is_volume ? VICINAL_ROLE_Z : VICINAL_ROLE_Y;
    const int64_t whole = vc_whole(grid, vc_spatial_axis(grid, first));
    const int64_t reach = vc_distance_reach(&o->options, call->is_volume ? VC_Z : VC_Y, whole);
    if (reach >= whole || reach > (call->is_volume ? MOST_HALO_LAYERS : MOST_HALO_ROWS)) {
        vc_plan_slabs(call, is_on_globe ? VICINAL_ROLE_X : first, VC_DISTANCE_STEPS, 0, 1);
        return VICINAL_OK;
    }
    for (vicinal_role role = is_on_globe ? VICINAL_ROLE_Y : VICINAL_ROLE_X; role <= first; role++) {
        const int axis = vc_spatial_axis(grid, role);
        if (axis != VC_NO_AXIS && !(role == VICINAL_ROLE_X && call->period)) {
            call->plan->is_whole[axis] = false;
            vc_plan_reach(call, role,
                          vc_distance_reach(&o->options, 3 - (int)role, vc_whole(grid, axis)),
                          false);
        }
    }
    return VICINAL_OK;
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    const vc_object_setting setting = vc_begin_part(call, views);
    const vc_object_call *o = call->options;
    return vc_run_distance(call->context, views->inputs, vc_first_output(call, views),
                           call->request.output_count > 1 ? &views->outputs[1] : NULL, &o->options,
                           &setting);
}

static const vicinal_port results = {.name = "result", .kind = VICINAL_KIND_GRID, .repeats = true};

const vc_operation vc_distance_operation = {.about = {"distance",
                                                      "find the distance to the nearest target",
                                                      VICINAL_READS_PLANES,
                                                      {&vc_grid_in},
                                                      {&results}},
                                            VC_OBJECT_DESCRIPTOR(options),
                                            .plan = plan,
                                            .run = run};
