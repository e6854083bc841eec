/* What the entry points of the edge operations share, and the paths that they lead to. A grid's
 * plan is a vc_edge_spec. */
#ifndef VC_OPS_EDGES_PLAN_H
#define VC_OPS_EDGES_PLAN_H

#include "engine/grid.h"
#include "ops/edges/arithmetic.h"
#include <vicinal/edges.h>

/* Whether all but the NoData value allows the kernels for bytes. */
VC_INLINE bool vc_edges_fit_bytes(const vc_source *source, const vc_edge_spec *spec) {
    return vc_type_size(source->type) == 1 && !source->mask.data && spec->radius == 0;
}

/* Applies NoData, the border and the norm, to a spec whose result and radius are set. */
vicinal_status vc_edge_prepare(vicinal_context *context, vc_grid *grid, vc_edge_spec *spec,
                               vicinal_number nodata, vicinal_border border, vicinal_norm norm);

/* Checks a threshold, and gives its two forms for the spec. */
vicinal_status vc_edge_threshold(vicinal_context *context, const char *name, const vc_grid *grid,
                                 double threshold, double *level, int32_t *whole);

void vc_sobel_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                        vc_worker *worker);
vc_host_work vc_sobel_cpu, vc_canny_reference, vc_canny_verify, vc_canny_cpu;
VC_EXTERN vicinal_status vc_sobel_cuda(struct vc_gpu *gpu, const vc_grid *grid);
VC_EXTERN vicinal_status vc_canny_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Turns classes in a target on the host into the edge map. */
vc_host_work vc_canny_link_classes;

#endif
