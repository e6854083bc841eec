#include "ops/objects/descriptors.h"

#include "base/number.h"
#include "call/unused_value.h"
#include "meaning/ground.h"
#include "meaning/names.h"
#include "ops/objects/morphology/marks.h"

_Static_assert(sizeof(vc_object_call) <= VC_MOST_OPTION_BYTES,
               "the options have outgrown their room");

void vc_set_object_defaults(void *room) {
    vc_object_call *o = room;
    vicinal_object_defaults(&o->options, sizeof o->options);
    o->windows.wrap_x = o->volume = -1;
    o->dtype = VICINAL_FLOAT32;
}

static vicinal_status plan_volume(vc_call *call) {
    vc_object_call *o = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    const int z = vc_spatial_axis(grid, VICINAL_ROLE_Z);
    const int is_volume = o->volume < 0 ? vc_is_volume(grid) : o->volume;
    if (is_volume < 0) {
        return VC_BAD_ARGUMENT(
            call->context,
            "%s has %lld axes: pass --volume=True if the last three are a volume, "
            "or --volume=False for a batch of planes",
            vc_label(grid), (long long)grid->axis_count);
    }
    VC_TRY(is_volume ? vc_declare_volume(call) : VICINAL_OK);
    o->options.is_volume = is_volume;
    if (is_volume) {
        call->plan->is_whole[z] = true;
    }
    return VICINAL_OK;
}

vicinal_status vc_plan_objects(vc_call *call) {
    vc_object_call *o = call->options;
    vc_given_spacing given;
    bool wraps = false;
    VC_TRY(plan_volume(call));
    VC_TRY(vc_take_spacing(call, &o->windows.spacing, &given));
    VC_TRY(vc_take_classes(call, o->classes, &o->options.classes, &o->options.class_count));
    o->options.nodata = call->inputs->nodata;
    o->options.connectivity = (int32_t)o->connectivity;
    if (o->options.boundary == VICINAL_BOUNDARY_PERIODIC) {
        return o->windows.wrap_x < 0
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(call->context, "--wrap-x is for an open --boundary");
    }
    VC_TRY(vc_plan_wrapping(call, o->windows.wrap_x,
                            given.cells.is_on_globe ? given.cells.width : 0, &wraps));
    o->options.boundary = wraps ? VICINAL_BOUNDARY_WRAP_X : VICINAL_BOUNDARY_OPEN;
    return VICINAL_OK;
}

vicinal_status vc_plan_spacing(vc_call *call, const char *what, unsigned needs) {
    vc_object_call *o = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    const bool takes_map = o->windows.spacing.takes_map;
    vc_given_spacing given;
    VC_TRY(vc_take_spacing(call, &o->windows.spacing, &given));
    if (given.cells.is_on_globe && given.has_unit) {
        return VC_BAD_ARGUMENT(call->context, "with --latitude, --cell-size is in degrees");
    }
    if (given.is_given) {
        const vc_heading heading =
            given.has_each_latitude ? (vc_heading){0} : vc_find_heading(grid);
        o->options.spacing = given.cells;
        o->options.spacing.height *= given.cells.is_on_globe && heading.is_south_up ? -1 : 1;
        return VICINAL_OK;
    }
    if (!vc_is_placed(grid) && !takes_map) {
        return needs & VC_NEEDS_GROUND
                   ? VC_BAD_ARGUMENT(call->context,
                                     "%s needs the size of a cell, which %s does not give: "
                                     "pass --cell-size in meters, or count in cells",
                                     what, vc_label(grid))
                   : VICINAL_OK;
    }
    o->lacks_lengths = (needs & VC_NEEDS_AREAS) && !takes_map && vc_keeps_only_areas(grid);
    return vc_find_spacing(call, what, takes_map || o->lacks_lengths, &o->options.spacing);
}

void vc_plan_slabs(vc_call *call, vicinal_role role, int steps, int halo, double scratch) {
    const vc_object_call *o = call->options;
    vicinal_plan *plan = call->plan;
    plan->slab_axis = vc_spatial_axis(&call->inputs->grid, role);
    plan->slab_steps =
        plan->slab_axis == VC_NO_AXIS || (role == VICINAL_ROLE_X && call->period) ? 0 : steps;
    plan->scratch = scratch;
    vc_plan_reach(call, role, halo, o->options.boundary == VICINAL_BOUNDARY_PERIODIC);
}

/* Integers that have only a mask get a mask again, or else a value that the input does not use. */
vicinal_status vc_plan_own_cells(vc_call *call) {
    vc_object_call *o = call->options;
    const vc_settled_input *input = call->inputs;
    const bool is_float = vc_type_is_float(input->type);
    uint64_t bits = 0;
    vicinal_result *result =
        vc_plan_grid(call, "result", input->type,
                     is_float                                            ? vicinal_real(NAN)
                     : vc_number_bits(input->nodata, input->type, &bits) ? input->nodata
                                                                         : (vicinal_number){0});
    result->likeness = VICINAL_KEEPS_VALUES;
    result->may_be_missing |= input->grid.mask != NULL;
    if (input->grid.mask && !result->nodata.kind &&
        !(call->request.flags & (VICINAL_TAKES_MASKS | VICINAL_KEEPS_PLAN))) {
        call->plan->need = call->state->passes ? VICINAL_NEEDS_NOTHING : VICINAL_NEEDS_SURVEY;
        result->may_be_missing =
            !call->state->passes || input->type == VICINAL_BOOL || vc_has_masked_cells(call);
        VC_TRY(call->state->passes && result->may_be_missing
                   ? vc_find_unused_value(call, input->type, &result->nodata)
                   : VICINAL_OK);
    }
    o->options.result_nodata = is_float ? (vicinal_number){0} : result->nodata;
    return VICINAL_OK;
}

vc_object_setting vc_begin_part(const vc_call *call, const vc_views *views) {
    vc_object_call *o = call->options;
    o->options.mask = views->masks[0];
    return (vc_object_setting){call->request.slabs, vc_layers_of(views),
                               call->plan->y_axis == VC_NO_AXIS};
}

/* The layers of a volume's region that belong to its results. */
static vicinal_view own_layers(vicinal_view view, const vc_views *views) {
    const int64_t first = views->whole_layers ? vc_modulo(views->output_layer - views->input_layer,
                                                          views->whole_layers)
                                              : 0;
    view.data = (char *)view.data + first * view.layer_stride;
    view.layers = views->outputs->layers;
    return view;
}

vicinal_status vc_pass_mask(vc_call *call, const vc_views *views) {
    const vicinal_result *result = call->plan->results;
    if (!call->request.output_count || !views->masks[0] || result->nodata.kind ||
        !result->may_be_missing) {
        return VICINAL_OK;
    }
    if (!vc_takes_mask(call, 0)) {
        return VC_BAD_ARGUMENT(
            call->context,
            "%s has masked cells, and no value of %s is free to mark them in the "
            "result: pass one as --nodata, or --nodata=none to take them as data",
            vc_label(&call->inputs->grid), vicinal_type_name(result->type));
    }
    const vicinal_view cells = own_layers(*views->inputs, views);
    const vicinal_view given = own_layers(*views->masks[0], views);
    vicinal_view mask;
    VC_TRY(vc_output_mask(call, views, 0, &mask));
    return vc_mark_results(call->context, &cells, &given, result->nodata, &mask,
                           (vc_marking){.missing = 1});
}
