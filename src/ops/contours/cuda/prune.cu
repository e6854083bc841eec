/* Pruning on the GPU, with exact tests. As on the CPU, every point of a tile is first tested
 * between the two beside it in memory, and then the few at the ends of contours are tested
 * again. */
#include "ops/contours/cuda/points.cuh"

namespace {

constexpr int NOT_FINITE = 4; /* a verdict, beside VC_STAYS and VC_REPEATS */

__device__ __forceinline__ int judge(int2 a, int2 b, int2 c) {
    return (a.x == b.x) & (a.y == b.y) ? VC_REPEATS
                                       : !vc_goes_straight({a.x, a.y}, {b.x, b.y}, {c.x, c.y});
}

__device__ __forceinline__ int judge(double2 a, double2 b, double2 c) {
    const vc_point own = {b.x, b.y};
    return vc_point_fault(own, INFINITY, 0) != VC_NO_FAULT ? NOT_FINITE
           : vc_same_point({a.x, a.y}, own)                ? VC_REPEATS
                                            : vc_course({a.x, a.y}, own, {c.x, c.y}) <= 0;
}

template <class Pair> struct Prune {
    static constexpr bool IS_REAL = std::is_same_v<Pair, double2>;

    __device__ int operator()(const VcPoints &points, vc_contour c, int32_t i) const {
        if (IS_REAL) {
            vc_check_point(points, c, i, INFINITY);
        }
        return vc_prune_point(&points.batch, IS_REAL, c, i);
    }
};

/* Tests the ends of a tile's contours again, with three lanes for each contour. */
template <class Pair>
__device__ __forceinline__ void judge_ends(const VcPoints &points, int64_t first, int64_t low,
                                           int contours, uint8_t *verdicts) {
    for (int task = vc_lane(); task < 3 * contours; task += VC_WARP) {
        const vc_contour c = vc_contour_at(&points.batch, low + task / 3);
        const int32_t begin = (int32_t)vc_max(first - c.begin, 0);
        const int32_t end = (int32_t)vc_min(first + VC_TILE_POINTS - c.begin, c.count);
        const int32_t i = task % 3 ? c.count - task % 3 : 0;
        uint8_t *own = verdicts + (c.begin - first);
        if (vc_is_left_alone(&points.batch, c.number)) {
            for (int32_t at = begin + task % 3; at < end; at += 3) {
                own[at] = VC_STAYS;
            }
        } else if (i >= begin && i < end && (i > 0 || task % 3 == 0)) {
            own[i] = (uint8_t)Prune<Pair>{}(points, c, i);
        }
    }
}

template <class Pair>
__device__ __forceinline__ uint32_t vc_test_tile(const VcPoints &points, const Prune<Pair> &test,
                                                 int64_t first, int *found) {
    constexpr int WORDS = VC_TILE_POINTS / 32;
    constexpr uint64_t ONES = 0x0101010101010101;
    __shared__ uint64_t shared[VC_RANKED_POINTS / 8];
    const vc_contour_batch &batch = points.batch;
    if (first > 0 && first + VC_TILE_POINTS < batch.length) {
        const Pair *p = (const Pair *)batch.points + first + vc_lane();
        const int64_t low = points.tiles[first / VC_TILE_POINTS];
        const int64_t high = points.tiles[first / VC_TILE_POINTS + 1];
        bool is_plain = !points.tally->bad_offsets & (high - low <= VC_TILE_POINTS) &
                        (batch.offsets[0] <= first) &
                        (batch.offsets[batch.count] >= first + VC_TILE_POINTS);
        uint8_t *verdicts = (uint8_t *)(shared + threadIdx.x - vc_lane());
        Pair own[WORDS];
#pragma unroll
        for (int k = 0; k < WORDS; k++) {
            own[k] = __ldg(p + 32 * k);
        }
#pragma unroll
        for (int k = 0; k < WORDS; k++) {
            const int verdict = judge(__ldg(p + 32 * k - 1), own[k], __ldg(p + 32 * k + 1));
            verdicts[32 * k + vc_lane()] = (uint8_t)verdict;
            is_plain &= verdict != NOT_FINITE;
        }
        __syncwarp();
        if (__all_sync(VC_ALL_LANES, is_plain)) {
            judge_ends<Pair>(points, first, low, (int)(high - low) + 1, verdicts);
            __syncwarp();
            const uint64_t eight = shared[threadIdx.x];
            uint32_t bits = (uint32_t)((eight & ONES) * 0x0102040810204080 >> 56);
            *found = eight & ONES * VC_REPEATS ? VC_REPEATS : 0;
            bits |= __shfl_down_sync(VC_ALL_LANES, bits, 1) << 8;
            bits |= __shfl_down_sync(VC_ALL_LANES, bits, 2) << 16;
            bits = __shfl_sync(VC_ALL_LANES, bits, 4 * vc_lane());
            return vc_lane() < WORDS ? bits : 0;
        }
    }
    return vc_test_each(points, test, first, found);
}

} // namespace

vicinal_status vc_prune_cuda(vc_work *work, const VcPoints &points) {
    return work->batch.is_real ? vc_select(work, points, Prune<double2>{})
                               : vc_select(work, points, Prune<int2>{});
}
