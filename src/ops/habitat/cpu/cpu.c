/* The CPU path of the habitat model: rolling sums for classes, integer bounds where they apply, and
 * exact sums for the tiles that they do not settle. */
#include "ops/habitat/cpu/cpu.h"

#include "ops/habitat/family.h"
#include "sums/exact/bounds.h"
#include "sums/rolling/rolling.h"

static vicinal_status run_bounds(vicinal_context *context, const vc_grid *grid) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const bool has_bounds = spec->has_classes || vc_bounds_apply(spec, grid->source.type);
    return vc_run_sum_tiles(context, grid,
                            has_bounds ? VC_AT_LEVEL(vc_habitat_bounds, context->isa) : NULL);
}

vicinal_status vc_habitat_cpu(vicinal_context *context, const vc_grid *grid) {
    const bool has_classes = ((const vc_focal_plan *)grid->plan)->spec.has_classes;
    return has_classes ? vc_roll_or_run(context, grid, run_bounds) : run_bounds(context, grid);
}
