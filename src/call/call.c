/* The entry points that describe, survey and run a request. */
#include "base/float_mode.h"
#include "call/options.h"
#include "call/parts.h"
#include "call/repeat.h"
#include "meaning/ground.h"
#include "meaning/names.h"

#include <stdio.h>

#define BLOCK_HEADER 16 /* which holds the address of the block before */

void *vc_call_allocate(vc_call *call, size_t count, size_t size) {
    vc_arena *arena = &call->arena;
    const size_t bytes = (count * size + 15) / 16 * 16;
    if (bytes <= sizeof arena->room - arena->used) {
        arena->used += bytes;
        return memset(arena->room + arena->used - bytes, 0, bytes);
    }
    char *block = vc_allocate(call->context, BLOCK_HEADER + bytes);
    if (!block) {
        return NULL;
    }
    *(void **)block = arena->blocks;
    arena->blocks = block;
    return memset(block + BLOCK_HEADER, 0, bytes);
}

vicinal_result *vc_plan_grid(vc_call *call, const char *name, vicinal_type type,
                             vicinal_number nodata) {
    vicinal_result *result = &call->plan->results[call->plan->result_count++];
    *result = (vicinal_result){.kind = VICINAL_KIND_GRID,
                               .type = type,
                               .nodata = nodata,
                               .may_be_missing = nodata.kind != VICINAL_NUMBER_NONE};
    memcpy(result->name, name, (size_t)vc_min((int64_t)strlen(name), sizeof result->name - 1));
    return result;
}

void vc_plan_other(vc_call *call, const char *name, vicinal_kind kind) {
    vc_plan_grid(call, name, 0, (vicinal_number){VICINAL_NUMBER_NONE, {0}})->kind = kind;
}

void vc_plan_reach(vc_call *call, vicinal_role role, int64_t reach, bool wraps) {
    const int axis = vc_spatial_axis(&call->inputs->grid, role);
    if (axis != VC_NO_AXIS) {
        call->plan->reach[axis] = vc_max(call->plan->reach[axis], reach);
        call->plan->wraps[axis] = wraps;
    }
}

void vc_plan_halo(vc_call *call, int64_t rows, int64_t cols, vicinal_border border, bool wraps_x) {
    vc_plan_reach(call, VICINAL_ROLE_Y, rows, border == VICINAL_BORDER_WRAP);
    vc_plan_reach(call, VICINAL_ROLE_X, cols, border == VICINAL_BORDER_WRAP || wraps_x);
    call->plan->minds_edges = border == VICINAL_BORDER_CONSTANT || border == VICINAL_BORDER_SKIP;
}

/* The columns that repeat others are computed from the first ones, so a row cannot be cut. */
vicinal_status vc_plan_wrapping(vc_call *call, int32_t wrap_x, double longitude_step, bool *wraps) {
    const vicinal_grid *grid = &call->inputs->grid;
    const int x = call->plan->x_axis;
    bool needs_system = false;
    int64_t period = 0;
    if (wrap_x && x != VC_NO_AXIS && longitude_step != 0) {
        period = vc_columns_around(vc_whole(grid, x), longitude_step);
    } else if (wrap_x && x != VC_NO_AXIS && (grid->transform || grid->centers)) {
        period = vc_goes_around(grid, &needs_system);
    }
    *wraps = wrap_x > 0 || period;
    if (period && period < vc_whole(grid, x)) {
        call->period = period;
        call->plan->is_whole[x] = true;
        call->plan->is_local = false;
    }
    return needs_system && wrap_x < 0 ? vc_ask_for_system(call) : VICINAL_OK;
}

vicinal_status vc_ask_for_system(vc_call *call) {
    call->plan->need = VICINAL_NEEDS_SYSTEM;
    return VC_BAD_ARGUMENT(call->context, "the reference system of %s must be read first",
                           vc_label(&call->inputs->grid));
}

static bool is_same_region(const vicinal_grid *a, const vicinal_grid *b) {
    bool is_same = a->axis_count == b->axis_count;
    for (int axis = 0; is_same && axis < a->axis_count; axis++) {
        is_same = a->shape[axis] == b->shape[axis] && vc_whole(a, axis) == vc_whole(b, axis);
    }
    return is_same;
}

static vicinal_status take_inputs(vc_call *call) {
    const vc_operation *operation = call->operation;
    const vicinal_port *port = operation->about.inputs[0];
    const size_t count = call->request.input_count;
    const size_t most = !port           ? 0
                        : port->repeats ? VICINAL_MAX_INPUTS
                                        : 1 + (operation->about.inputs[1] != NULL);
    if (count > most || (count && !call->request.inputs) ||
        (port && !port->is_optional && !count)) {
        return VC_BAD_ARGUMENT(call->context, "%s takes %s%zu input%s, not %zu",
                               operation->about.name, most > 1 ? "at most " : "", most,
                               most == 1 ? "" : "s", count);
    }
    if (port && port->kind == VICINAL_KIND_CONTOURS) {
        return call->request.inputs->contours
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(call->context, "the input must be contours");
    }
    const bool zero_is_empty = operation->is_zero_empty && operation->is_zero_empty(call->options);
    call->input_count = (int)count;
    for (int i = 0; i < call->input_count; i++) {
        const vicinal_data *given = &call->request.inputs[i];
        const char *name = given->name ? given->name : "the input";
        vc_settled_input *input = &call->inputs[i];
        vc_given_nodata nodata;
        VC_TRY(vc_take_grid(call->context, name, given->grid, &input->grid));
        if (operation->about.reading == VICINAL_READS_LINES) {
            vc_find_sample_role(&input->grid, input->roles);
        } else if (!operation->goes_by_position) {
            vc_find_spatial_roles(&input->grid, input->roles);
        }
        if (i > 0 && !is_same_region(&input->grid, &call->inputs->grid)) {
            return VC_BAD_ARGUMENT(call->context, "%s must have the first input's shape", name);
        }
        VC_TRY(vc_take_nodata(call, i, &nodata));
        VC_TRY(vc_settle_input(call->context, nodata, zero_is_empty, input));
    }
    return operation->takes_channels ? vc_take_channel_axis(call) : VICINAL_OK;
}

static vicinal_status make_plan(vc_call *call) {
    vicinal_plan *plan = call->plan;
    const vicinal_grid *grid = &call->inputs->grid;
    const vicinal_reading reading = call->operation->about.reading;
    plan->need = VICINAL_NEEDS_NOTHING;
    plan->is_local = reading == VICINAL_READS_HALO;
    plan->nodata = call->input_count ? call->inputs->nodata : (vicinal_number){0};
    plan->scratch = plan->pixel = plan->origin[0] = plan->origin[1] = 0;
    plan->window_cells = plan->minds_edges = plan->is_geodesic = plan->result_count = 0;
    plan->slab_axis = plan->slab_steps = 0;
    plan->axis_count = call->input_count ? grid->axis_count : 0;
    plan->y_axis = call->input_count ? vc_spatial_axis(grid, VICINAL_ROLE_Y) : VC_NO_AXIS;
    plan->x_axis = call->input_count ? vc_spatial_axis(grid, VICINAL_ROLE_X) : VC_NO_AXIS;
    for (int axis = 0; axis < plan->axis_count; axis++) {
        plan->shape[axis] = vc_whole(grid, axis);
        plan->steps[axis] = 1;
        plan->reach[axis] = plan->wraps[axis] = 0;
        plan->is_whole[axis] =
            reading == VICINAL_READS_ALL ||
            (reading == VICINAL_READS_PLANES && (axis == plan->x_axis || axis == plan->y_axis));
    }
    return call->operation->plan(call);
}

/* Whatever it returns, end with end_call. `room` is for the options. */
static vicinal_status begin_call(vicinal_context *context, const vicinal_request *given,
                                 vc_call *call, void *room, vicinal_state *own_state) {
    call->context = context;
    call->request = (vicinal_request){0};
    call->arena.blocks = NULL;
    call->arena.used = 0;
    call->outputs = NULL;
    call->fold = NULL;
    call->options = room;
    call->input_count = call->sample_axis = 0;
    call->is_volume = false;
    call->period = 0;
    VC_TRY(vc_begin_call(context));
    context->is_in_call = true;
    context->has_gpu_stores = false;
    vicinal_request *request = &call->request;
    VC_TRY(vc_take_options(context, "request", request, sizeof *request, given));
    call->operation = (const vc_operation *)vicinal_find_operation(request->operation);
    if (!call->operation || (request->option_count && !request->options)) {
        return VC_BAD_ARGUMENT(context,
                               "the request must name an operation and its options, not '%s'",
                               request->operation ? request->operation : "");
    }
    request->output_type = vc_output_type(request);
    call->is_in_pieces = request->state;
    call->state = request->state ? request->state : own_state;
    if (!request->state) {
        memset(own_state, 0,
               call->operation->survey ? sizeof *own_state : offsetof(vicinal_state, carried));
    }
    VC_TRY(vc_take_call_options(call));
    VC_TRY(take_inputs(call));
    return make_plan(call);
}

static vicinal_status end_call(vc_call *call, vicinal_status status) {
    for (void *block = call->arena.blocks; block; block = call->arena.blocks) {
        call->arena.blocks = *(void **)block;
        vc_release(call->context, block);
    }
    if (call->context) {
        call->context->is_in_call = false;
        call->context->recording = NULL;
    }
    return status;
}

/* The large parts of a call, which are not cleared. */
typedef struct call_frame {
    vc_call call;
    vicinal_state state;
    _Alignas(16) char options[VC_MOST_OPTION_BYTES];
} call_frame;

vicinal_status vicinal_describe(vicinal_context *context, const vicinal_request *request,
                                const vicinal_plan **plan) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (!context || !plan) {
        return context ? VC_BAD_ARGUMENT(context, "plan is NULL") : VICINAL_ERROR_ARGUMENT;
    }
    if (!context->plan && !(context->plan = vc_allocate(context, sizeof *context->plan))) {
        return VICINAL_ERROR_MEMORY;
    }
    call_frame frame;
    *plan = frame.call.plan = memset(context->plan, 0, sizeof *context->plan);
    frame.call.is_describing = true;
    vicinal_status status = begin_call(context, request, &frame.call, frame.options, &frame.state);
    if ((*plan)->need == VICINAL_NEEDS_SYSTEM) {
        status = VICINAL_OK;
    } else if (status == VICINAL_OK) {
        status = vc_run_empty_part(&frame.call);
    }
    return end_call(&frame.call, status);
}

static vicinal_status work_on(vicinal_context *context, const vicinal_request *request,
                              vicinal_status (*work)(vc_call *call)) {
    VC_USE_DEFAULT_FLOAT_MODE;
    call_frame frame;
    vicinal_plan plan;
    frame.call.plan = &plan;
    frame.call.is_describing = false;
    const vicinal_status status =
        begin_call(context, request, &frame.call, frame.options, &frame.state);
    return end_call(&frame.call, status == VICINAL_OK ? work(&frame.call) : status);
}

static vicinal_status survey(vc_call *call) {
    return call->is_in_pieces && call->plan->need != VICINAL_NEEDS_NOTHING
               ? vc_survey_parts(call)
               : VC_BAD_ARGUMENT(call->context,
                                 "a survey needs a state, and a plan that asks for it");
}

vicinal_status vicinal_survey(vicinal_context *context, const vicinal_request *request) {
    return work_on(context, request, survey);
}

static vicinal_status take_step(vc_call *call) {
    const vicinal_slabs *slabs = call->request.slabs;
    if (!slabs || slabs->step < 0 || slabs->step >= call->plan->slab_steps) {
        return VC_BAD_ARGUMENT(call->context, "a step needs slabs, and a plan that has that step");
    }
    return slabs->step % 2 ? vc_join_slabs(call) : vc_run_slab(call);
}

vicinal_status vicinal_slab_step(vicinal_context *context, const vicinal_request *request) {
    return work_on(context, request, take_step);
}

static bool has_all_input(const vc_call *call) {
    const vicinal_grid *grid = &call->inputs->grid;
    bool has_all = true;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        has_all &= grid->shape[axis] == vc_whole(grid, axis);
    }
    return has_all;
}

/* Runs the surveys that the plan needs, as a call can that has all of its input. */
static vicinal_status settle_plan(vc_call *call) {
    while (call->plan->need != VICINAL_NEEDS_NOTHING) {
        if (!has_all_input(call)) {
            return VC_BAD_ARGUMENT(call->context, "%s needs a survey of all pieces first",
                                   call->operation->about.name);
        }
        if (call->plan->need == VICINAL_NEEDS_SURVEY_IF_CUT && !vc_has_several_parts(call)) {
            break;
        }
        VC_TRY(vc_survey_parts(call));
        vicinal_end_survey(call->state);
        VC_TRY(make_plan(call));
    }
    return VICINAL_OK;
}

static vicinal_status attempt(vc_call *call) {
    VC_TRY(settle_plan(call));
    VC_TRY(vc_take_outputs(call));
    VC_TRY(settle_plan(call)); /* the outputs' strides may take more parts */
    return vc_run_parts(call);
}

static vicinal_status run(vc_call *call) {
    vicinal_status status = attempt(call);
    const bool is_first_lack = status == VICINAL_ERROR_ROOM && !call->state->lacks_nodata &&
                               call->plan->results->kind == VICINAL_KIND_GRID;
    call->state->lacks_nodata |= is_first_lack;
    if (is_first_lack && !call->is_in_pieces && !(call->request.flags & VICINAL_KEEPS_PLAN)) {
        VC_TRY(make_plan(call));
        status = attempt(call);
    }
    for (size_t i = 0; status == VICINAL_OK && i < call->request.output_count; i++) {
        if (call->plan->results[i].kind == VICINAL_KIND_GRID) {
            call->request.outputs[i].grid->nodata = call->plan->results[i].nodata;
        }
    }
    if (status == VICINAL_OK) {
        vc_keep_call(call);
    }
    return status;
}

vicinal_status vicinal_call(vicinal_context *context, const vicinal_request *request) {
    vicinal_status status = VICINAL_OK;
    return vc_repeat_call(context, request, &status) ? status : work_on(context, request, run);
}
