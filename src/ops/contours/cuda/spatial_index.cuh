/* The spatial indexes of all a batch's contours, on the GPU; see spatial_index.h. */
#pragma once

#include "ops/contours/cuda/points.cuh"
#include "ops/contours/spatial_index.h"

struct VcSpatialIndexes {
    vc_spatial_index all;

    /* A contour that can evolve has four points or more, and fewer nodes than a quarter of them. */
    static constexpr int POINTS_TO_A_NODE = 4;

    __device__ vc_spatial_index of(vc_contour c) const {
        return {c.count,
                all.ranks + c.begin,
                all.order + c.begin,
                all.sorted + c.begin,
                all.nodes + c.begin / POINTS_TO_A_NODE,
                all.waiters + 2 * c.begin};
    }
};

vicinal_status vc_build_indexes(const vc_work *work, const VcPoints &points,
                                const vc_measures *measures, VcSpatialIndexes *indexes);
