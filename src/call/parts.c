#include "call/parts.h"

#include "base/number.h"
#include "call/fold.h"
#include "engine/view.h"

#define SHAPE_SIZE 200

static vicinal_status check_shape(const vc_call *call, const vicinal_grid *out) {
    const vicinal_plan *plan = call->plan;
    bool fits = out->axis_count == plan->axis_count;
    for (int axis = 0; fits && axis < out->axis_count; axis++) {
        fits = vc_whole(out, axis) == plan->shape[axis];
    }
    char texts[2][SHAPE_SIZE];
    return fits ? VICINAL_OK
                : VC_BAD_ARGUMENT(
                      call->context, "out must have the shape %s, not %s",
                      vc_spell_shape(plan->shape, plan->axis_count, texts[0], SHAPE_SIZE),
                      vc_spell_shape(out->wholes ? out->wholes : out->shape, out->axis_count,
                                     texts[1], SHAPE_SIZE));
}

static vicinal_status take_output(vc_call *call, const vicinal_data *given,
                                  const vicinal_result *result, vicinal_grid *out) {
    out->axis_count = 0;
    if (result->kind != VICINAL_KIND_GRID) {
        const bool is_table = result->kind == VICINAL_KIND_TABLE;
        return (is_table ? (void *)given->table : (void *)given->contours)
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(call->context, "the output %s must be %s", result->name,
                                     is_table ? "a table" : "contours");
    }
    VC_TRY(vc_take_grid(call->context, "out", given->grid, out));
    VC_TRY(check_shape(call, out));
    if (out->type != result->type) {
        return VC_FAIL(call->context, VICINAL_ERROR_TYPE, "out must be %s, not %s",
                       vicinal_type_name(result->type), vicinal_type_name(out->type));
    }
    return !out->mask || !out->mask_strides
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(call->context, "an output's mask must be dense");
}

static size_t least_outputs(const vc_call *call) {
    const vicinal_port *const *ports = call->operation->about.outputs;
    size_t count = (size_t)call->plan->result_count;
    for (int i = 0; ports[i]; i++) {
        count -= ports[i]->is_optional;
    }
    return count;
}

vicinal_status vc_take_outputs(vc_call *call) {
    vicinal_request *request = &call->request;
    const size_t count = (size_t)call->plan->result_count;
    if (request->supply && !request->supply(request->user, call->plan, request)) {
        return VC_FAIL(call->context, VICINAL_ERROR_MEMORY, VC_NOT_SUPPLIED);
    }
    if (request->output_count > count || request->output_count < least_outputs(call) ||
        !request->outputs) {
        return VC_BAD_ARGUMENT(call->context, "%s has %zu outputs here, not %zu",
                               call->operation->about.name, count, request->output_count);
    }
    if (!call->outputs && !(call->outputs = vc_call_allocate(call, count, sizeof *call->outputs))) {
        return VICINAL_ERROR_MEMORY;
    }
    for (size_t i = 0; i < request->output_count; i++) {
        VC_TRY(take_output(call, &request->outputs[i], &call->plan->results[i], &call->outputs[i]));
    }
    return VICINAL_OK;
}

/* Along the axes of a batch, an output has the layers of the input. The entry points check the
 * other axes, and within one part they also check that an output does not overlap an input. */
static vicinal_status check_batch(const vc_call *call, const vc_fold *fold,
                                  const vicinal_grid *out) {
    for (int axis = 0; axis < out->axis_count; axis++) {
        const bool is_kept =
            axis == fold->kept[0] || axis == fold->kept[1] || axis == fold->kept[2];
        if (!is_kept && (out->shape[axis] != fold->grid->shape[axis] ||
                         vc_origin(out, axis) != vc_origin(fold->grid, axis))) {
            return VC_BAD_ARGUMENT(call->context, "out must be the input's region along axis %d",
                                   axis);
        }
    }
    const int x = fold->kept[VC_COLS];
    if (call->period &&
        ((out->axis_count && out->shape[x] < vc_whole(out, x)) ||
         fold->grid->shape[x] < vc_whole(fold->grid, x) || vc_origin(fold->grid, x) != 0)) {
        return VC_BAD_ARGUMENT(call->context,
                               "a grid that repeats a meridian must come in whole rows");
    }
    for (int i = 0; out->axis_count && fold->parts > 1 && i < call->input_count; i++) {
        if (vc_grids_may_overlap(out, &call->inputs[i].grid)) {
            return VC_BAD_ARGUMENT(call->context, "out must not share memory with the input");
        }
    }
    return VICINAL_OK;
}

static int64_t dense_bytes(const vicinal_view *view, vicinal_type type) {
    return view->layers * view->rows * view->cols * vc_type_size(type);
}

/* Replaces the views of the inputs that need it with converted copies. */
static vicinal_status convert_inputs(const vc_call *call, vc_views *views) {
    size_t starts[VICINAL_MAX_INPUTS] = {0};
    size_t bytes = 0;
    for (int i = 0; i < call->input_count; i++) {
        const vc_settled_input *input = &call->inputs[i];
        starts[i] = vc_take_room(
            &bytes, vc_needs_converting(input) ? dense_bytes(&views->inputs[i], input->type) : 0);
    }
    char *memory = NULL;
    VC_TRY(bytes ? vc_store_reserve(call->context, views->inputs->place, VC_SETTLED_STORE, bytes,
                                    &memory)
                 : VICINAL_OK);
    for (int i = 0; i < call->input_count; i++) {
        if (vc_needs_converting(&call->inputs[i])) {
            const vicinal_view region = views->inputs[i];
            vicinal_view stored = region;
            stored.first_row = stored.first_col = stored.whole_rows = stored.whole_cols = 0;
            vicinal_view *copy = &views->inputs[i];
            *copy = vicinal_host_view(memory ? memory + starts[i] : NULL, call->inputs[i].type,
                                      region.rows, region.cols);
            copy->layers = region.layers;
            copy->place = views->inputs->place = i ? views->inputs->place : region.place;
            VC_TRY(memory ? vc_convert_input(call->context, &call->inputs[i], &stored, copy)
                          : VICINAL_OK);
            copy->first_row = region.first_row, copy->whole_rows = region.whole_rows;
            copy->first_col = region.first_col, copy->whole_cols = region.whole_cols;
        }
    }
    return VICINAL_OK;
}

/* A view of the columns that go once around the globe, as a grid of its own. For the outputs there
 * is a second turn, in which the columns that repeat the first ones stand for those. */
static vicinal_view one_turn(const vc_call *call, vicinal_view view, bool is_second) {
    if (call->period) {
        view.data =
            is_second && view.data ? (char *)view.data + call->period * view.col_stride : view.data;
        view.cols = is_second ? view.cols - call->period : call->period;
        view.whole_cols = call->period;
        view.whole_rows = view.whole_rows ? view.whole_rows : view.rows;
    }
    return view;
}

static vicinal_status view_part(const vc_call *call, int64_t part, vc_views *views) {
    const vc_fold *fold = call->fold;
    const int z = fold->kept[VC_LAYERS];
    views->index = part;
    views->count = fold->parts;
    views->first_layer = vc_first_layer(fold, part);
    views->axis = fold->kept[VC_COLS] == VC_NO_AXIS ? VICINAL_ALONG_ROWS : VICINAL_ALONG_COLS;
    views->input_layer = views->output_layer = z == VC_NO_AXIS ? 0 : vc_origin(fold->grid, z);
    views->whole_layers = z == VC_NO_AXIS ? 0 : vc_whole(fold->grid, z);
    for (int i = 0; i < call->input_count; i++) {
        const vicinal_grid *grid = &call->inputs[i].grid;
        views->inputs[i] = one_turn(call, vc_fold_view(fold, grid, false, part), false);
        views->masks[i] = grid->mask ? &views->mask_views[i] : NULL;
        if (grid->mask) {
            views->mask_views[i] = one_turn(call, vc_fold_view(fold, grid, true, part), false);
        }
    }
    for (size_t i = 0; call->outputs && i < call->request.output_count; i++) {
        if (call->outputs[i].axis_count) {
            views->outputs[i] = one_turn(call, vc_fold_view(fold, &call->outputs[i], false, part),
                                         views->is_second_turn);
            views->output_layer = z == VC_NO_AXIS ? 0 : vc_origin(&call->outputs[i], z);
        }
    }
    vc_call_step(call, views, 0, 1);
    return convert_inputs(call, views);
}

void vc_call_step(const vc_call *call, const vc_views *views, int index, int count) {
    const vc_part part = vc_subpart((vc_part){0, 1}, views->index, call->fold->parts);
    call->context->step = views->is_second_turn ? (vc_part){part.start + part.share, 0}
                                                : vc_subpart(part, index, count);
}

bool vc_takes_mask(const vc_call *call, int output) {
    return call->outputs[output].mask ||
           ((call->request.flags & VICINAL_TAKES_MASKS) && call->request.supply);
}

vicinal_status vc_output_mask(vc_call *call, const vc_views *views, int output,
                              vicinal_view *mask) {
    if (!call->outputs[output].mask) {
        call->plan->results[output].needs_mask = 1;
        VC_TRY(vc_take_outputs(call));
    }
    *mask = one_turn(call, vc_fold_view(call->fold, &call->outputs[output], true, views->index),
                     views->is_second_turn);
    return mask->data ? VICINAL_OK : VC_BAD_ARGUMENT(call->context, "a mask was not supplied");
}

/* Fills the mask of an output whose missing cells are NaN or its NoData. */
static vicinal_status mask_output(vc_call *call, const vc_views *views, int output) {
    const vicinal_result *result = &call->plan->results[output];
    const vicinal_view *cells = &views->outputs[output];
    if (result->kind != VICINAL_KIND_GRID || !result->may_be_missing || !result->nodata.kind ||
        vc_type_is_complex(result->type) || !vc_takes_mask(call, output)) {
        return VICINAL_OK;
    }
    bool is_needed = call->outputs[output].mask;
    if (!is_needed && cells->place == VICINAL_HOST && !vc_type_is_float(result->type)) {
        VC_TRY(vc_find_missing(call->context, cells, result->nodata, &is_needed));
    }
    vicinal_view mask;
    VC_TRY(is_needed ? vc_output_mask(call, views, output, &mask) : VICINAL_OK);
    return is_needed ? vc_mask_missing(call->context, cells, result->nodata, &mask) : VICINAL_OK;
}

static bool has_grids(const vc_call *call) {
    return call->input_count || (call->outputs && call->outputs->axis_count);
}

bool vc_has_several_parts(const vc_call *call) {
    vc_fold fold;
    vc_fold_grids(call, false, &fold);
    return fold.parts > 1;
}

static vicinal_status run_part(vc_call *call, int64_t part, bool is_second_turn) {
    vc_views views;
    views.is_second_turn = is_second_turn;
    VC_TRY(view_part(call, part, &views));
    VC_TRY(call->operation->run(call, &views));
    for (size_t i = 0; i < call->request.output_count; i++) {
        VC_TRY(mask_output(call, &views, (int)i));
    }
    return VICINAL_OK;
}

vicinal_status vc_run_parts(vc_call *call) {
    vc_fold fold;
    if (!has_grids(call)) {
        return call->operation->run(call, NULL);
    }
    vc_fold_grids(call, false, &fold);
    call->fold = &fold;
    vicinal_status status = VICINAL_OK;
    for (size_t i = 0; status == VICINAL_OK && i < call->request.output_count; i++) {
        status = check_batch(call, &fold, &call->outputs[i]);
        if (status == VICINAL_OK && fold.parts > 1 &&
            call->plan->results[i].kind == VICINAL_KIND_CONTOURS) {
            status = VC_BAD_ARGUMENT(call->context, "the leading axes of the input must be dense");
        }
    }
    for (int64_t part = 0; status == VICINAL_OK && part < fold.parts; part++) {
        status = run_part(call, part, false);
        status = status == VICINAL_OK && call->period ? run_part(call, part, true) : status;
        status = status == VICINAL_OK && part + 1 < fold.parts ? vc_poll(call->context, 1) : status;
    }
    call->fold = NULL;
    return status;
}

vicinal_status vc_survey_parts(vc_call *call) {
    vc_fold fold;
    vc_views views;
    views.is_second_turn = false;
    call->period = 0; /* a survey sees all columns, and the plan is made again after it */
    vc_fold_grids(call, false, &fold);
    call->fold = &fold;
    vicinal_status status = VICINAL_OK;
    for (int64_t part = 0; status == VICINAL_OK && part < fold.parts && !call->state->is_settled;
         part++) {
        status = view_part(call, part, &views);
        status = status == VICINAL_OK ? call->operation->survey(call, &views) : status;
    }
    call->fold = NULL;
    return status;
}

vicinal_status vc_run_slab(vc_call *call) {
    vc_fold fold;
    vc_fold_grids(call, false, &fold);
    if (fold.parts > 1) {
        return VC_BAD_ARGUMENT(call->context, "a slab must be of one plane or one volume");
    }
    call->fold = &fold;
    call->request.output_count = 0;
    const vicinal_status status = run_part(call, 0, false);
    call->fold = NULL;
    return status;
}

vicinal_status vc_join_slabs(vc_call *call) {
    const vicinal_grid *grid = &call->inputs->grid;
    vc_views views = {.whole_layers = call->is_volume
                                          ? vc_whole(grid, vc_spatial_axis(grid, VICINAL_ROLE_Z))
                                          : 0};
    for (int i = 0; i < call->input_count; i++) {
        views.inputs[i] = vicinal_host_view(NULL, call->inputs[i].type, 0, 0);
        views.inputs[i].whole_rows = vc_whole(grid, call->plan->y_axis);
        views.inputs[i].whole_cols =
            call->period ? call->period : vc_whole(grid, call->plan->x_axis);
    }
    call->request.output_count = 0;
    call->context->step = (vc_part){0, 1};
    return call->operation->run(call, &views);
}

vicinal_status vc_run_empty_part(vc_call *call) {
    const vicinal_plan *plan = call->plan;
    const int count = plan->results->kind == VICINAL_KIND_GRID ? plan->result_count : 0;
    if (!call->input_count || !count) {
        return VICINAL_OK;
    }
    vicinal_grid *outputs = vc_call_allocate(call, (size_t)count, sizeof *outputs);
    if (!outputs) {
        return VICINAL_ERROR_MEMORY;
    }
    call->request.output_count = 0;
    for (int i = 0; i < count && plan->results[i].kind == VICINAL_KIND_GRID; i++) {
        vicinal_grid_init(&outputs[i], sizeof *outputs, NULL, plan->results[i].type,
                          plan->axis_count, plan->shape);
        call->request.output_count++;
    }
    for (int i = 0; i < call->input_count; i++) {
        const vicinal_grid given = call->inputs[i].grid;
        vicinal_grid_init(&call->inputs[i].grid, sizeof given, NULL, given.type, given.axis_count,
                          given.wholes ? given.wholes : given.shape);
        call->inputs[i].grid.roles = given.roles;
    }
    vc_fold fold;
    call->outputs = outputs;
    call->request.flags &= ~(uint32_t)VICINAL_TAKES_MASKS;
    vc_fold_grids(call, true, &fold);
    call->fold = &fold;
    const vicinal_status status = run_part(call, 0, false);
    call->fold = NULL;
    return status;
}

vicinal_table *vc_begin_table(const vc_call *call, int output, int64_t rows) {
    vicinal_table *table = call->request.outputs[output].table;
    table->rows = rows;
    table->column_count = 0;
    return table;
}

void vc_add_column(vicinal_table *table, const char *name, vicinal_type type, int64_t width,
                   const void *values) {
    table->columns[table->column_count++] = (vicinal_column){name, type, width, values};
}

vicinal_status vc_table_room(const vc_call *call, size_t bytes, void **room) {
    return vc_store_reserve(call->context, VICINAL_HOST, VC_VALID_COUNT_STORE, bytes,
                            (char **)room);
}
