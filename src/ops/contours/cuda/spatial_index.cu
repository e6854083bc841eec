/* Builds the spatial indexes of all contours at once, by a counting sort of their points. A contour
 * has no more grid cells than points, so its cells' counts are kept in the places of its points,
 * and one prefix sum serves the whole batch. */
#include "ops/contours/cuda/spatial_index.cuh"

namespace {

constexpr int SUMMED = 512;

struct CellSorting {
    VcSpatialIndexes indexes;
    const vc_measures *measures;
    int32_t *cells, *turns; /* for each point: its cell, and which of that cell's points it is */
    vc_counter *starts;     /* for each cell: its count, and then the sum within a block */
    vc_sums sums;
    int64_t length;

    __device__ int64_t start_of(int64_t cell) const {
        return (int64_t)(sums.bases[cell / SUMMED] + starts[cell]);
    }
};

struct CountCells : CellSorting {
    __device__ void operator()(const vc_contour_batch &batch, vc_contour c, int32_t i) const {
        const int64_t at = c.begin + i;
        cells[at] = vc_cell_of(vc_point_at(&batch, at), &measures[c.number], c.count);
        turns[at] = (int32_t)atomicAdd(starts + c.begin + cells[at], 1);
    }
};

struct SumCells : CellSorting {
    __device__ void operator()(int64_t cell) const {
        const vc_counter before =
            vc_launch_sums(sums, cell / SUMMED, cell < length ? starts[cell] : 0, NULL);
        if (cell < length) {
            starts[cell] = before;
        }
    }
};

struct Scatter : CellSorting {
    __device__ void operator()(const vc_contour_batch &batch, vc_contour c, int32_t i) const {
        const int64_t at = c.begin + i;
        const vc_spatial_index spatial_index = indexes.of(c);
        vc_add_to_index(&spatial_index, i, vc_point_at(&batch, at),
                        (int32_t)(start_of(c.begin + cells[at]) - start_of(c.begin)) + turns[at]);
    }
};

struct Bound {
    VcSpatialIndexes indexes;
    int level;

    __device__ void operator()(const vc_contour_batch &, vc_contour c, int32_t i) const {
        if (c.count >= VcSpatialIndexes::POINTS_TO_A_NODE && level <= vc_top_level(c.count) &&
            i < vc_level_nodes(c.count, level)) {
            const vc_spatial_index spatial_index = indexes.of(c);
            vc_bound_node(&spatial_index, level, i);
        }
    }
};

} // namespace

vicinal_status vc_build_indexes(const vc_work *work, const VcPoints &points,
                                const vc_measures *measures, VcSpatialIndexes *indexes) {
    vc_gpu *gpu = work->engine->gpu;
    const int64_t length = work->batch.length;
    const double cost = 20 * VC_GLOBAL_COST + 100 * vc_gpu_limits(gpu)->fp64_cost;
    CellSorting s = {{}, measures, NULL, NULL, NULL, {NULL, NULL, length / SUMMED + 1}, length};
    vc_spatial_index &all = s.indexes.all;
    VC_TRY(VcRoom::lay_out(work->engine, VC_SPATIAL_INDEX_STORE, [&](VcRoom &room) {
        room.take(all.ranks, length);
        room.take(all.order, length);
        room.take(all.sorted, length);
        room.take(all.nodes, length / VcSpatialIndexes::POINTS_TO_A_NODE);
        room.take(all.waiters, 2 * length);
        room.take(s.starts, length + 1);
        room.take(s.sums.bases, s.sums.blocks + 1);
        room.take(s.cells, length);
        room.take(s.turns, length);
    }));
    s.sums.finished = s.starts + length;
    *indexes = s.indexes;
    VC_TRY(vc_clear(gpu, s.starts, length + 1));
    VC_TRY(vc_for_points(work, points, cost, CountCells{s}));
    VC_TRY(vc_for_each<SUMMED>(gpu, length + 1, 400, SumCells{s}));
    VC_TRY(vc_for_points(work, points, cost, Scatter{s}));
    for (int level = 1; level <= vc_top_level((int32_t)vc_max(work->longest, 1)); level++) {
        VC_TRY(vc_for_points(work, points, cost, Bound{s.indexes, level}));
    }
    return VICINAL_OK;
}
