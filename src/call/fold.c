#include "call/fold.h"

static int64_t stride_of(const vicinal_grid *grid, bool of_mask, int axis) {
    const int64_t *strides = of_mask ? grid->mask_strides : grid->strides;
    if (strides) {
        return strides[axis];
    }
    int64_t stride = of_mask ? 1 : vc_type_size(grid->type);
    for (int later = axis + 1; later < grid->axis_count; later++) {
        stride *= grid->shape[later];
    }
    return stride;
}

static bool continues_in(const vicinal_grid *grid, vc_axis_group group, int axis) {
    bool continues = true;
    for (int of_mask = 0; grid->axis_count && of_mask <= (grid->mask != NULL); of_mask++) {
        continues &=
            stride_of(grid, of_mask, axis) == stride_of(grid, of_mask, group.axis) * group.length;
    }
    return continues;
}

static bool continues(const vc_call *call, vc_axis_group group, int axis) {
    bool in_all = true;
    for (int i = 0; i < call->input_count; i++) {
        in_all &= continues_in(&call->inputs[i].grid, group, axis);
    }
    for (size_t i = 0; call->outputs && i < call->request.output_count; i++) {
        in_all &= continues_in(&call->outputs[i], group, axis);
    }
    return in_all;
}

static void keep_axes(const vc_call *call, vc_fold *fold) {
    const vicinal_grid *grid = fold->grid;
    const vicinal_reading reading = call->operation->about.reading;
    fold->kept[VC_LAYERS] = fold->kept[VC_ROWS] = fold->kept[VC_COLS] = VC_NO_AXIS;
    if (reading == VICINAL_READS_LINES) {
        const bool is_last = call->sample_axis == grid->axis_count - 1;
        fold->kept[is_last ? VC_COLS : VC_ROWS] = call->sample_axis;
        return;
    }
    fold->kept[VC_COLS] = vc_spatial_axis(grid, VICINAL_ROLE_X);
    fold->kept[VC_ROWS] = vc_spatial_axis(grid, VICINAL_ROLE_Y);
    if (call->is_volume || reading == VICINAL_READS_ALL || reading == VICINAL_READS_NOTHING) {
        fold->kept[VC_LAYERS] = vc_spatial_axis(grid, VICINAL_ROLE_Z);
    }
}

static bool is_kept(const vc_fold *fold, int axis) {
    return axis == fold->kept[0] || axis == fold->kept[1] || axis == fold->kept[2];
}

/* The layers of a view must follow one another in the whole batch, since a rule's random numbers
 * depend on that count. So a group ends at an axis of which the grid is only a region. */
static int group_axes(const vc_call *call, const vc_fold *fold, vc_axis_group *groups) {
    const vicinal_grid *grid = fold->grid;
    int count = 0;
    bool is_open = false;
    for (int axis = (int)grid->axis_count - 1; axis >= 0; axis--) {
        const int64_t length = grid->shape[axis];
        if (is_kept(fold, axis)) {
            is_open = false;
        } else if (vc_whole(grid, axis) != 1) {
            if (is_open && (length == 1 || continues(call, groups[count - 1], axis))) {
                groups[count - 1].length *= length;
            } else {
                groups[count++] = (vc_axis_group){axis, length};
            }
            is_open = length == vc_whole(grid, axis);
        }
    }
    return count;
}

void vc_fold_grids(const vc_call *call, bool is_empty, vc_fold *fold) {
    const bool is_lines = call->operation->about.reading == VICINAL_READS_LINES;
    vc_axis_group groups[VICINAL_MAX_AXES];
    fold->grid = call->input_count ? &call->inputs->grid : call->outputs;
    keep_axes(call, fold);
    const int count = group_axes(call, fold, groups);
    int next = 0;
    for (int place = VC_COLS; place >= 0; place--) {
        const bool is_free = fold->kept[place] == VC_NO_AXIS && (is_lines || place == VC_LAYERS);
        fold->filled[place] =
            is_free && next < count ? groups[next++] : (vc_axis_group){VC_NO_AXIS, 1};
    }
    fold->parts = 1;
    for (fold->loop_count = 0; next < count; next++) {
        fold->loops[fold->loop_count++] = groups[next];
        fold->parts *= groups[next].length;
    }
    if (is_empty || fold->parts == 0) {
        fold->kept[VC_LAYERS] = VC_NO_AXIS;
        fold->filled[VC_LAYERS] = (vc_axis_group){VC_NO_AXIS, 0};
        fold->loop_count = 0;
        fold->parts = 1;
    }
}

vicinal_view vc_fold_view(const vc_fold *fold, const vicinal_grid *grid, bool of_mask,
                          int64_t part) {
    int64_t lengths[VC_PLACES];
    int64_t strides[VC_PLACES];
    int64_t firsts[VC_PLACES] = {0};
    int64_t wholes[VC_PLACES] = {0};
    for (int place = 0; place < VC_PLACES; place++) {
        const int kept = fold->kept[place];
        const int axis = kept == VC_NO_AXIS ? fold->filled[place].axis : kept;
        lengths[place] = kept == VC_NO_AXIS ? fold->filled[place].length : grid->shape[kept];
        strides[place] = axis == VC_NO_AXIS ? 0 : stride_of(grid, of_mask, axis);
        if (kept != VC_NO_AXIS && grid->wholes) {
            firsts[place] = vc_origin(grid, kept);
            wholes[place] = grid->wholes[kept];
        }
    }
    int64_t offset = 0;
    for (int i = 0; i < fold->loop_count; i++) {
        offset += part % fold->loops[i].length * stride_of(grid, of_mask, fold->loops[i].axis);
        part /= fold->loops[i].length;
    }
    char *data = of_mask ? grid->mask : grid->data;
    return (vicinal_view){data ? data + offset : NULL,
                          of_mask ? VICINAL_BOOL : grid->type,
                          grid->place,
                          lengths[VC_LAYERS],
                          lengths[VC_ROWS],
                          lengths[VC_COLS],
                          strides[VC_LAYERS],
                          strides[VC_ROWS],
                          strides[VC_COLS],
                          firsts[VC_ROWS],
                          firsts[VC_COLS],
                          wholes[VC_ROWS],
                          wholes[VC_COLS],
                          of_mask ? 0 : grid->flags};
}

int64_t vc_first_layer(const vc_fold *fold, int64_t part) {
    const vicinal_grid *grid = fold->grid;
    int64_t layer = 0;
    int64_t inner = 1; /* the layers that one step along the axis passes */
    for (int axis = (int)grid->axis_count - 1, loop = 0; axis >= 0; axis--) {
        if (is_kept(fold, axis)) {
            continue;
        }
        layer += inner * vc_origin(grid, axis);
        if (loop < fold->loop_count && fold->loops[loop].axis == axis) {
            layer += inner * (part % fold->loops[loop].length);
            part /= fold->loops[loop++].length;
        }
        inner *= vc_whole(grid, axis);
    }
    return layer;
}

static void find_extent(const vicinal_grid *grid, uintptr_t ends[2]) {
    ends[0] = (uintptr_t)grid->data;
    ends[1] = ends[0] + (uintptr_t)vc_type_size(grid->type);
    for (int axis = 0; axis < grid->axis_count; axis++) {
        const int64_t span = (grid->shape[axis] - 1) * stride_of(grid, false, axis);
        ends[span > 0] += (uintptr_t)span;
    }
}

bool vc_grids_may_overlap(const vicinal_grid *a, const vicinal_grid *b) {
    uintptr_t first[2];
    uintptr_t second[2];
    find_extent(a, first);
    find_extent(b, second);
    return a->place == b->place && first[0] < second[1] && second[0] < first[1];
}
