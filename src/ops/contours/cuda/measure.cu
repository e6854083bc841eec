/* Measures contours on the GPU: first with a thread for each run of a contour's points, and then
 * with one for each contour, which adds its runs in order, as the CPU does.
 *
 * A tile of points is as long as a run. So apart from contours' first runs, only one run can begin
 * in a tile, and it belongs to the contour that holds the tile's first point. */
#include "ops/contours/cuda/points.cuh"

static_assert(VC_TILE_POINTS == VC_MEASURED_RUN, "see above");

namespace {

struct Measuring {
    VcPoints points;
    vc_measures *runs, *measures;
};

struct MeasureRuns : Measuring {
    __device__ void operator()(int64_t tile) const {
        vc_contour c;
        if (points.find(tile * VC_TILE_POINTS, &c)) {
            const int64_t run = vc_ceil_div(tile * VC_TILE_POINTS - c.begin, VC_MEASURED_RUN);
            if (run > 0 && run * VC_MEASURED_RUN < c.count) {
                runs[tile] = vc_measure_run(&points.batch, c, (int32_t)run);
            }
        }
    }
};

struct JoinRuns : Measuring {
    __device__ void operator()(int64_t number) const {
        if (number >= points.batch.count) {
            return;
        }
        const vc_contour c = vc_contour_at(&points.batch, number);
        const int32_t count = (int32_t)vc_ceil_div(c.count, VC_MEASURED_RUN);
        vc_measures sums = count ? vc_measure_run(&points.batch, c, 0) : vc_measures{};
#pragma unroll 4
        for (int32_t run = 1; run < count; run++) {
            sums = vc_join_measures(sums, runs[c.begin / VC_TILE_POINTS + run]);
        }
        measures[number] = sums;
    }
};

} // namespace

/* The batch's points have been prepared. */
vicinal_status vc_measure_cuda(vc_work *work, vc_measures *measures) {
    vc_gpu *gpu = work->engine->gpu;
    const int64_t tiles = vc_ceil_div(work->batch.length, VC_TILE_POINTS);
    const double cost = VC_MEASURED_RUN * (2 * VC_GLOBAL_COST + 40 * vc_gpu_limits(gpu)->fp64_cost);
    Measuring m = {{}, NULL, measures};
    VC_TRY(vc_place_points(work, &m.points));
    VC_TRY(VcRoom::lay_out(work->engine, VC_MORE_WORK_STORE,
                           [&](VcRoom &room) { room.take(m.runs, tiles); }));
    VC_TRY(vc_for_each<64>(gpu, tiles, cost, MeasureRuns{m}));
    return vc_for_each<64>(gpu, work->batch.count, cost, JoinRuns{m});
}
