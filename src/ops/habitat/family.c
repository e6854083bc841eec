/* The paths of the habitat model, and their cost. Its reference is that of the sums. */
#include "ops/habitat/family.h"

static double cpu_cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const bool is_narrow = plan->spec.has_classes || vc_type_size(grid->source.type) == 1;
    return (is_narrow ? 0.5 : 1.6) * vc_outline_cost(&plan->footprint);
}

const vc_focal_family vc_habitat_family = {.paths = {.reference = vc_focal_reference,
                                                     .cpu = vc_habitat_cpu,
                                                     .cuda = VC_IF_CUDA(vc_habitat_cuda)},
                                           .cpu_cost = cpu_cost};
