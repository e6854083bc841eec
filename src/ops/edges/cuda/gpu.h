/* The CUDA kernels of the edge operations. */
#ifndef VC_OPS_EDGES_CUDA_GPU_H
#define VC_OPS_EDGES_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "ops/edges/arithmetic.h"

/* Canny's ridges in a box, a bit for each pixel, in rows of whole words. */
typedef struct vc_bit_planes {
    uint32_t *weak, *strong; /* the weak ones include the strong */
    vc_box box;
    int64_t pitch;
} vc_bit_planes;

VC_INLINE int64_t vc_word_index(const vc_bit_planes *planes, int64_t layer, int64_t y, int64_t x) {
    const vc_box *box = &planes->box;
    return ((layer - box->layer) * box->rows + y - box->row) * planes->pitch +
           ((x - box->col) >> 5);
}

/* All kernels work on the box of targets[0]. Those for Canny write the planes instead. */
typedef struct vc_edge_job {
    vc_source source;
    vc_target targets[2];
    vc_edge_spec spec;
    vc_bit_planes planes;
} vc_edge_job;

VC_EXTERN vicinal_status vc_sobel_of_bytes(vc_gpu *gpu, const vc_edge_job *job);
VC_EXTERN vicinal_status vc_ridges_of_bytes(vc_gpu *gpu, const vc_edge_job *job);
VC_EXTERN vicinal_status vc_edges_of_reals(vc_gpu *gpu, const vc_edge_job *job);

/* Smooths the job's box and a margin of 2 pixels into `scratch`, and makes the result the job's
 * source. */
VC_EXTERN vicinal_status vc_smooth(vc_gpu *gpu, vc_edge_job *job, char *scratch);
VC_EXTERN int64_t vc_smooth_bytes(const vc_edge_job *job, const vc_box *box);

/* Hysteresis: makes strong every weak pixel that a chain joins to a strong one. */
VC_EXTERN vicinal_status vc_link_ridges(vc_gpu *gpu, const vc_bit_planes *planes, char *scratch);

/* The bytes of scratch that vc_link_ridges needs. */
VC_INLINE int64_t vc_link_bytes(const vc_bit_planes *planes) {
    return planes->box.layers * vc_ceil_div(planes->box.rows, 2) * planes->pitch * 16 * 4;
}
#define VC_MOST_LINK_BYTES ((int64_t)UINT32_MAX * 4)

/* Writes the strong pixels to the target as an edge map, or all ridges as their classes. */
VC_EXTERN vicinal_status vc_draw_ridges(vc_gpu *gpu, const vc_edge_job *job, bool as_classes);

#endif
