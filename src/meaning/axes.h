/* The axes of a described grid. */
#ifndef VC_MEANING_AXES_H
#define VC_MEANING_AXES_H

#include "engine/context.h"

#include <vicinal/grid.h>

#define VC_NO_AXIS (-1)

/* Checks a caller's description, and copies it into one of this release's size. */
vicinal_status vc_take_grid(vicinal_context *context, const char *name, const vicinal_grid *given,
                            vicinal_grid *grid);

VC_INLINE int64_t vc_origin(const vicinal_grid *grid, int axis) {
    return grid->origins ? grid->origins[axis] : 0;
}

/* The length of the whole grid; 1 for VC_NO_AXIS. */
VC_INLINE int64_t vc_whole(const vicinal_grid *grid, int axis) {
    return axis == VC_NO_AXIS ? 1 : (grid->wholes ? grid->wholes : grid->shape)[axis];
}

VC_INLINE const char *vc_label(const vicinal_grid *grid) {
    return grid && grid->label ? grid->label : "the input";
}

/* Or VC_NO_AXIS. */
int vc_axis_with_role(const vicinal_grid *grid, vicinal_role role);

/* The axis that has the role x, y or z, or else stands in its usual place; or VC_NO_AXIS. */
int vc_spatial_axis(const vicinal_grid *grid, vicinal_role role);

/* The axis that has the role of the samples, or else the last that is longer than 1. */
int vc_sample_axis(const vicinal_grid *grid);

/* Writes a shape as Python does, such as (3, 4). */
const char *vc_spell_shape(const int64_t *shape, int64_t count, char *text, size_t size);

#endif
