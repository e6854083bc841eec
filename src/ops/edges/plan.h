/* What the entry points of the edge operations share, and the paths that they lead to. A grid's
 * plan is a vc_edge_spec. */
#ifndef VC_OPS_EDGES_PLAN_H
#define VC_OPS_EDGES_PLAN_H

#include "engine/grid.h"
#include "ops/edges/arithmetic.h"
#include <vicinal/edges.h>

/* Whether the kernels for bytes can take this input wherever it holds no NoData. */
VC_INLINE bool vc_edges_fit_bytes(const vc_source *source, const vc_edge_spec *spec) {
    return vc_type_size(source->type) == 1 && !source->mask.data && spec->radius == 0;
}

/* Applies NoData, the border and the norm. The spec's `result` and `radius` must be set. */
vicinal_status vc_edge_prepare(vicinal_context *context, vc_grid *grid, vc_edge_spec *spec,
                               vicinal_number nodata, vicinal_border border, bool wrap_x,
                               vicinal_norm norm);

/* Checks a threshold, and converts it for the kernels in floating point (`level`) and for those on
 * bytes (`whole`). */
vicinal_status vc_edge_threshold(vicinal_context *context, const char *name, const vc_grid *grid,
                                 double threshold, double *level, int32_t *whole);

vicinal_type vc_edge_type(vc_edge_result result, vicinal_type input,
                          const vicinal_sobel_options *options);

/* The entry points of sobel.c, for a region of a volume's layers too. A gradient has three outputs
 * in a volume and two in a plane; the other results have one. */
vicinal_status vc_find_edges(vicinal_context *context, vc_edge_result result,
                             const vicinal_view *input, const vicinal_view *const *outputs,
                             double threshold, const vicinal_sobel_options *options,
                             vc_layer_region layers);

void vc_sobel_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                        vc_worker *worker);
vc_host_work vc_sobel_cpu, vc_canny_reference, vc_canny_verify, vc_canny_cpu;
VC_EXTERN vicinal_status vc_sobel_cuda(struct vc_gpu *gpu, const vc_grid *grid);
VC_EXTERN vicinal_status vc_canny_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Runs hysteresis on a target on the host that holds each pixel's class, and leaves the edge map
 * there. */
vc_host_work vc_canny_link_classes;

/* Runs a complete grid of Canny's detector whose east and west edges are joined. */
vicinal_status vc_canny_around(vicinal_context *context, const vc_grid *grid);

/* Follows chains from the strong pixels of one layer of classes, and leaves the edge map. `stack`
 * has room for all the pixels of a layer. */
vicinal_status vc_follow_chains(vicinal_context *context, const vc_target *classes, int64_t layer,
                                bool wrap_x, int64_t *stack);

#endif
