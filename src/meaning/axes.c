#include "meaning/axes.h"

#include <stdio.h>

void vicinal_grid_init(vicinal_grid *grid, size_t size, const void *data, vicinal_type type,
                       int64_t axis_count, const int64_t *shape) {
    const vicinal_grid made = {
        .data = (void *)data, .type = type, .axis_count = axis_count, .shape = shape};
    vc_give_options(grid, size, &made, sizeof made);
}

vicinal_status vc_take_grid(vicinal_context *context, const char *name, const vicinal_grid *given,
                            vicinal_grid *grid) {
    if (!given) {
        return VC_BAD_ARGUMENT(context, "%s must be a grid, but is NULL", name);
    }
    *grid = (vicinal_grid){0};
    VC_TRY(vc_take_options(context, name, grid, sizeof *grid, given));
    if (grid->axis_count < 1 || grid->axis_count > VICINAL_MAX_AXES || !grid->shape) {
        return VC_BAD_ARGUMENT(context, "%s must have from 1 to %d axes", name, VICINAL_MAX_AXES);
    }
    if (grid->type < VICINAL_BOOL || grid->type > VICINAL_COMPLEX128) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s has the unknown type %d", name, grid->type);
    }
    double cells = 1;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        if (grid->shape[axis] < 0 || grid->shape[axis] > vc_whole(grid, axis)) {
            return VC_BAD_ARGUMENT(context, "axis %d of %s cannot have a length of %lld", axis,
                                   name, (long long)grid->shape[axis]);
        }
        cells *= (double)vc_max(vc_whole(grid, axis), 1);
    }
    return cells < 0x1p62 ? VICINAL_OK : VC_BAD_ARGUMENT(context, "%s is too large", name);
}

int vc_axis_with_role(const vicinal_grid *grid, vicinal_role role) {
    for (int axis = 0; grid->roles && axis < grid->axis_count; axis++) {
        if (grid->roles[axis] == role) {
            return axis;
        }
    }
    return VC_NO_AXIS;
}

/* Axes without a role stand for the missing ones from the last back. */
int vc_spatial_axis(const vicinal_grid *grid, vicinal_role role) {
    int found = VC_NO_AXIS;
    int next = (int)grid->axis_count - 1;
    for (vicinal_role each = VICINAL_ROLE_X; each <= role; each++) {
        found = vc_axis_with_role(grid, each);
        while (next >= 0 && grid->roles && grid->roles[next]) {
            next--;
        }
        found = found == VC_NO_AXIS && next >= 0 ? next-- : found;
    }
    return found;
}

int vc_sample_axis(const vicinal_grid *grid) {
    const int last = (int)grid->axis_count - 1;
    int axis = vc_axis_with_role(grid, VICINAL_ROLE_SAMPLE);
    if (axis != VC_NO_AXIS || vc_whole(grid, last) != 1) {
        return axis == VC_NO_AXIS ? last : axis;
    }
    for (axis = last; axis >= 0 && vc_whole(grid, axis) <= 1;) {
        axis--;
    }
    return axis < 0 ? last : axis;
}

const char *vc_spell_shape(const int64_t *shape, int64_t count, char *text, size_t size) {
    for (size_t i = 0, used = 0; i < (size_t)count; i++, used = strlen(text)) {
        const char *end = i + 1 < (size_t)count ? "," : count == 1 ? ",)" : ")";
        snprintf(text + used, size - used, "%s%lld%s", i ? " " : "(", (long long)shape[i], end);
    }
    return text;
}
