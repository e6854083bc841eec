/* What the operations on grains share: checking and opening grids of labels, their errors, and
 * verifying. */
#include "ops/grains/plan.h"

#include "engine/view.h"

#define MOST_SIDE (1 << 30)
#define MOST_CELLS 0x1p36

/* Makes a plane of a volume that has a side of 1. Raster order stays the same. */
static vicinal_view flatten(vicinal_view view, int axes[3]) {
    const int gone = view.layers == 1 ? VC_Z : view.rows == 1 ? VC_Y : view.cols == 1 ? VC_X : VC_Z;
    axes[VC_Z] = gone;
    axes[VC_Y] = gone == VC_Z ? VC_Y : VC_Z;
    axes[VC_X] = gone == VC_X ? VC_Y : VC_X;
    const int64_t sides[3] = {view.layers, view.rows, view.cols};
    const int64_t strides[3] = {view.layer_stride, view.row_stride, view.col_stride};
    view.layers = sides[axes[VC_Z]];
    view.rows = sides[axes[VC_Y]];
    view.cols = sides[axes[VC_X]];
    view.layer_stride = strides[axes[VC_Z]];
    view.row_stride = strides[axes[VC_Y]];
    view.col_stride = strides[axes[VC_X]];
    view.whole_rows = view.whole_cols = 0;
    return view;
}

static vicinal_status check_whole(vicinal_context *context, const char *name,
                                  const vicinal_view *view) {
    VC_TRY(vc_view_check(context, name, view));
    if (view->first_row || view->first_col ||
        (view->whole_rows && view->whole_rows != view->rows) ||
        (view->whole_cols && view->whole_cols != view->cols)) {
        return VC_BAD_ARGUMENT(context, "%s must be a whole grid, not a region", name);
    }
    if (vc_type_is_complex(view->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s must be real, not complex", name);
    }
    if (!vc_view_is_empty(view) &&
        (view->cols > MOST_SIDE || view->layers * view->rows > MOST_SIDE ||
         (double)(view->layers * view->rows) * (double)view->cols > MOST_CELLS)) {
        return VC_BAD_ARGUMENT(context,
                               "%s is too large: the limits are 2^30 columns, 2^30 rows in "
                               "all layers together, and 2^36 cells",
                               name);
    }
    return VICINAL_OK;
}

static bool are_same(const vicinal_view *a, const vicinal_view *b) {
    const vc_cells first = vc_view_cells(a);
    const vc_cells second = vc_view_cells(b);
    return memcmp(&first, &second, sizeof first) == 0 && a->type == b->type &&
           a->place == b->place && a->flags == b->flags;
}

vicinal_status vc_grains_open(vicinal_context *context, vc_grid *grid, vc_grains_plan *plan,
                              const vicinal_view *labels, const vicinal_view *mask,
                              const vicinal_view *out, vicinal_boundary boundary) {
    VC_TRY(out ? check_whole(context, "out", out) : VICINAL_OK);
    VC_TRY(check_whole(context, "labels", labels));
    if ((unsigned)boundary > VICINAL_BOUNDARY_WRAP_X) {
        return VC_BAD_ARGUMENT(context, "boundary has the unknown value %d", boundary);
    }
    if (out &&
        (out->layers != labels->layers || out->rows != labels->rows || out->cols != labels->cols)) {
        return VC_BAD_ARGUMENT(context, "out must have the shape of labels");
    }
    VC_TRY(mask ? vc_view_check(context, "mask", mask) : VICINAL_OK);
    const vicinal_view input = flatten(*labels, plan->given_axes);
    const vicinal_view flat_mask = flatten(mask ? *mask : *labels, (int[3]){0});
    VC_TRY(vc_grid_open(context, grid, &input, mask ? &flat_mask : NULL, NULL, 0));
    grid->targets[0] =
        (vc_target){.box = {0, 0, 0, input.layers, input.rows, input.cols}, .type = VICINAL_UINT32};
    if (out) {
        const vicinal_view output = flatten(*out, plan->given_axes);
        VC_TRY(vc_view_check_output(context, &output));
        if (vc_views_may_overlap(&input, &output) && !are_same(&input, &output)) {
            return VC_BAD_ARGUMENT(context,
                                   "out must be labels itself, or share no memory with it");
        }
        if (mask && vc_views_may_overlap(&flat_mask, &output)) {
            return VC_BAD_ARGUMENT(context, "out must share no memory with mask");
        }
        grid->targets[0].cells = vc_view_cells(&output);
        grid->targets[0].type = output.type;
        grid->target_count = 1;
        grid->target_place = output.place;
        VC_TRY(vc_grid_check_type(context, grid, VICINAL_UINT32));
    }
    vc_lattice *l = &plan->lattice;
    *l = (vc_lattice){.sides = {(int32_t)input.layers, (int32_t)input.rows, (int32_t)input.cols},
                      .is_volume = input.layers > 1};
    for (int axis = 0; axis < 3; axis++) {
        const bool is_joined =
            boundary == VICINAL_BOUNDARY_WRAP_X && plan->given_axes[axis] == VC_X;
        l->wraps[axis] = l->sides[axis] > 1 && (is_joined || boundary == VICINAL_BOUNDARY_PERIODIC);
        l->rims[axis] = l->sides[axis] > 1 && boundary == VICINAL_BOUNDARY_FROZEN;
    }
    grid->plan = plan;
    return VICINAL_OK;
}

uint32_t *vc_labels_in_place(const vc_grid *grid, int32_t place) {
    const vc_box *box = &grid->targets[0].box;
    const bool writes = grid->target_count > 0;
    const vc_cells *cells = writes ? &grid->targets[0].cells : &grid->source.cells;
    const bool suits = writes ? grid->target_place == place
                              : grid->source_place == place &&
                                    grid->source.type == VICINAL_UINT32 && !grid->source.swapped &&
                                    !vc_may_relabel(&((const vc_grains_plan *)grid->plan)->reading);
    const bool is_dense = (uintptr_t)cells->data % 4 == 0 && cells->col_stride == 4 &&
                          (box->rows == 1 || cells->row_stride == 4 * box->cols) &&
                          (box->layers == 1 || cells->layer_stride == 4 * box->rows * box->cols);
    return suits && is_dense ? (uint32_t *)cells->data : NULL;
}

vicinal_status vc_refuse_label(vicinal_context *context, const vc_grid *grid, int64_t cell) {
    const vc_grains_plan *plan = grid->plan;
    const vc_site site = vc_site_of(&plan->lattice, cell);
    int given[3];
    given[plan->given_axes[VC_Z]] = site.z;
    given[plan->given_axes[VC_Y]] = site.y;
    given[plan->given_axes[VC_X]] = site.x;
    return VC_BAD_ARGUMENT(context, VC_NO_LABEL, UINT32_MAX, given[VC_Z], given[VC_Y], given[VC_X]);
}

vicinal_status vc_refuse_births(vicinal_context *context, const vc_lattice *l) {
    return VC_BAD_ARGUMENT(context, "labels leave no room for new grains: the largest label is %u",
                           vc_last_label(l));
}

vicinal_status vc_grains_verify(vicinal_context *context, const vc_grid *grid) {
    const uint32_t *expected = ((const vc_grains_plan *)grid->plan)->expected;
    const vc_box *box = &grid->targets[0].box;
    for (int64_t row = 0; expected && row < box->layers * box->rows; row++) {
        vc_box cell = vc_box_piece(box, 1, 1, box->cols, row);
        for (; cell.col < box->cols; cell.col++, context->report.verified++) {
            VC_TRY(vc_verify_cell(context, &grid->targets[0], &cell, expected++));
        }
    }
    return VICINAL_OK;
}

/* The reference goes first, since the result may take the input's place. */
vicinal_status vc_grains_run(vicinal_context *context, const vc_grid *grid) {
    vc_grains_plan plan = *(const vc_grains_plan *)grid->plan;
    const vc_box *box = &grid->targets[0].box;
    if (!context->verify) {
        return vc_grid_run(context, grid);
    }
    uint32_t *expected = vc_allocate(context, (size_t)vc_lattice_cells(&plan.lattice) * 4 + 4);
    if (!expected) {
        return VICINAL_ERROR_MEMORY;
    }
    const vc_device device = context->device;
    vc_grid both = *grid;
    both.plan = &plan;
    both.targets[0].cells = vc_dense_cells(expected, box->rows, 4 * box->cols, 4);
    both.target_place = VICINAL_HOST;
    context->device = VC_DEVICE_REFERENCE;
    vicinal_status status = vc_grid_run(context, &both);
    context->device = device;
    both = *grid;
    both.plan = &plan;
    plan.expected = expected;
    status = status == VICINAL_OK ? vc_grid_run(context, &both) : status;
    vc_release(context, expected);
    return status;
}

vicinal_status vc_check_steps(vicinal_context *context, const char *name, int64_t steps,
                              int64_t first_step) {
    if (steps < 0 || first_step < 0) {
        return VC_BAD_ARGUMENT(context, "%s must not be negative, but is %lld",
                               steps < 0 ? name : "first_step",
                               (long long)(steps < 0 ? steps : first_step));
    }
    return VICINAL_OK;
}
