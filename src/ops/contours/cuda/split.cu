/* The Douglas–Peucker method on the GPU, in rounds. A warp simplifies a short span completely. A
 * long span is queued for the next round in pieces, with a warp for each, and the last of those to
 * finish splits it. Distances come from vc_deviation and ties go to the earliest point, as on the
 * CPU. Uneven splits take a round each, so a contour that needs too many is left to the CPU. */
#include "ops/contours/cpu/handover.h"
#include "ops/contours/cuda/points.cuh"

namespace {

constexpr int PIECE = 256;
constexpr int THREADS = 128;
constexpr uint32_t NOWHERE = UINT32_MAX;

/* A candidate point, of which the least wins. Only the search for a closed contour's opening uses
 * the major key. */
struct Best {
    VcKeyed minor;
    uint64_t major;
};

/* Positions count on past the end of a closed contour. a = b = 0 seeks its opening instead. */
struct Piece {
    Best best;
    int64_t contour;
    uint32_t a, b;
    uint32_t number, finished; /* the first piece counts for all */
};

__device__ __forceinline__ uint64_t ordered(double value) {
    const uint64_t bits = vc_double_bits(value + 0.0);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

__device__ __forceinline__ Best better(Best a, Best b) {
    return a.major == b.major  ? Best{vc_least(a.minor, b.minor), a.major}
           : a.major < b.major ? a
                               : b;
}

__device__ __forceinline__ Best warp_best(Best own) {
    const uint64_t major = vc_warp_min(own.major);
    return {vc_warp_least(own.major == major ? own.minor : VcKeyed{UINT64_MAX, NOWHERE}), major};
}

struct Split {
    vc_contour_batch batch;
    double tolerance;
    uint8_t *stays;
    Piece *pieces, *next_pieces; /* the first is NULL in the first round, which takes contours */
    vc_counter *next_count;
    int64_t count;

    __device__ static int64_t place(vc_contour c, uint32_t i) {
        return c.begin + (i < (uint32_t)c.count ? i : i - c.count);
    }

    __device__ vc_point point(vc_contour c, uint32_t i) const {
        return vc_point_at(&batch, place(c, i));
    }

    __device__ static uint32_t piece_count(vc_contour c, uint32_t a, uint32_t b) {
        return ((b ? b - a - 1 : c.count) + PIECE - 1) / PIECE;
    }

    __device__ Best seek_opening(vc_contour c, uint32_t first) const {
        Best own = {{UINT64_MAX, NOWHERE}, UINT64_MAX};
        for (uint32_t i = first + vc_lane(); i < min(first + PIECE, c.count); i += VC_WARP) {
            const vc_point p = point(c, i);
            own = better(own, {{ordered(p.x), i}, ordered(p.y)});
        }
        return warp_best(own);
    }

    /* The farthest point of the piece that starts at `first`. Its position is NOWHERE if all are
     * within the tolerance. */
    __device__ VcKeyed seek_farthest(vc_contour c, uint32_t a, uint32_t b, uint32_t first) const {
        const vc_chord chord =
            vc_chord_between(point(c, a), point(c, b), b - a == (uint32_t)c.count ? 0 : tolerance);
        const uint32_t length = min(b - first, PIECE);
        double greatest = chord.limit;
        uint32_t farthest = NOWHERE;
        for (uint32_t i = vc_lane(); i < length; i += VC_WARP) {
            const double deviation = vc_deviation(&chord, point(c, first + i));
            farthest = deviation > greatest ? first + i : farthest;
            greatest = deviation > greatest ? deviation : greatest;
        }
        return vc_warp_least({~vc_double_bits(greatest), farthest});
    }

    __device__ void queue(vc_contour c, uint32_t a, uint32_t b) const {
        const uint32_t pieces = piece_count(c, a, b);
        const vc_counter first =
            __shfl_sync(VC_ALL_LANES, vc_lane() == 0 ? atomicAdd(next_count, pieces) : 0, 0);
        for (uint32_t i = vc_lane(); i < pieces; i += VC_WARP) {
            next_pieces[first + i] = {{}, c.number, a, b, i, 0};
        }
    }

    /* Simplifies a short span, or queues a long one. The stack of right ends is a bit for each
     * point, with a word in each lane. */
    __device__ void settle(vc_contour c, uint32_t a, uint32_t b) const {
        if (b - a > PIECE + 1) {
            queue(c, a, b);
            return;
        }
        const uint32_t first = a;
        const uint32_t last = b;
        uint32_t ends = 0;
        while (a < last) {
            const uint32_t farthest = b - a > 1 ? seek_farthest(c, a, b, a + 1).at : NOWHERE;
            if (farthest == NOWHERE) {
                a = b;
                ends &= (a - first) / 32 == vc_lane() ? ends - 1 : ends;
                b = vc_warp_min(ends ? first + 32 * vc_lane() + __ffs(ends) - 1 : last);
                continue;
            }
            b = farthest;
            if ((b - first) / 32 == vc_lane()) {
                ends |= 1U << (b - first) % 32;
                stays[place(c, b)] = VC_STAYS;
            }
        }
    }

    /* Searches one piece. The last of a span's warps to finish gets the best of all its pieces, and
     * the others return false. */
    __device__ bool seek(int64_t index, const Piece &piece, vc_contour c, Best *best) const {
        const uint32_t skipped = piece.number * PIECE;
        const uint32_t all = piece_count(c, piece.a, piece.b);
        *best = piece.b ? Best{seek_farthest(c, piece.a, piece.b, piece.a + 1 + skipped), 0}
                        : seek_opening(c, skipped);
        if (all == 1) {
            return true;
        }
        Piece *first = pieces + index - piece.number;
        uint32_t finished = 0;
        if (vc_lane() == 0) {
            pieces[index].best = *best;
            __threadfence();
            finished = atomicAdd(&first->finished, 1) + 1;
        }
        if (__shfl_sync(VC_ALL_LANES, finished, 0) < all) {
            return false;
        }
        __threadfence();
        for (uint32_t i = vc_lane(); i < all; i += VC_WARP) {
            const Best *other = &first[i].best;
            *best = better(*best, {{__ldcg(&other->minor.key), __ldcg(&other->minor.at)},
                                   __ldcg(&other->major)});
        }
        *best = warp_best(*best);
        return true;
    }

    __device__ void operator()(int64_t thread) const {
        const int64_t index = thread / VC_WARP;
        if (index >= count) {
            return;
        }
        const Piece piece = pieces ? pieces[index] : Piece{{}, index, 0, 0, 0, 0};
        const vc_contour c = vc_contour_at(&batch, piece.contour);
        uint32_t ends[3] = {0, (uint32_t)c.count - 1, (uint32_t)c.count - 1};
        Best best;
        if (c.count == 0 || vc_is_left_alone(&batch, c.number)) {
            return;
        }
        const bool has_ends = vc_has_ends(&batch, c.number);
        if (!pieces && !has_ends && c.count > PIECE) {
            queue(c, 0, 0);
            return;
        }
        if (pieces || !has_ends) {
            if (!seek(index, piece, c, &best) || best.minor.at == NOWHERE) {
                return;
            }
            ends[0] = piece.b ? piece.a : best.minor.at;
            ends[1] = best.minor.at;
            ends[2] = piece.b ? piece.b : best.minor.at + c.count;
        }
        if (vc_lane() == 0) {
            stays[place(c, ends[0])] = stays[place(c, ends[1])] = VC_STAYS;
        }
#pragma unroll 1
        for (int half = 0; half < 2; half++) {
            settle(c, half ? ends[1] : ends[0], half ? ends[2] : ends[1]);
        }
    }
};

/* Marks the contours that still have pieces. */
struct GiveUpSplitting : Split {
    __device__ void operator()(int64_t index) const {
        if (index < count) {
            stays[batch.offsets[pieces[index].contour]] = VC_UNFINISHED;
        }
    }
};

} // namespace

vicinal_status vc_split_cuda(vc_work *work, const VcPoints &points) {
    vc_gpu *gpu = work->engine->gpu;
    const vc_contour_batch &batch = work->batch;
    const double step = 100 + 40 * vc_gpu_limits(gpu)->fp64_cost; /* for a point in each lane */
    const double depth = (double)vc_min(work->longest, PIECE);
    Split split = {batch, work->plan->tolerance};
    Piece *queues[2];
    VC_TRY(VcRoom::lay_out(work->engine, VC_WORK_STORE, [&](VcRoom &room) {
        room.take(split.stays, batch.length);
        room.take(queues[0], 2 * batch.length / PIECE);
        room.take(queues[1], 2 * batch.length / PIECE);
    }));

    VC_TRY(vc_clear(gpu, split.stays, batch.length));
    work->engine->context->part = {0.5, 0};
    split.count = batch.count;
    /* These take about as long as the CPU does for the longest contour. */
    const int64_t most_rounds = vc_min(64 + work->longest / PIECE, 2048);
    for (int round = 0; split.count > 0 && round < most_rounds; round++) {
        split.next_pieces = queues[round % 2];
        VC_TRY(vc_gpu_word(gpu, (void **)&split.next_count));
        VC_TRY(vc_for_each<THREADS>(gpu, split.count * VC_WARP,
                                    step * (4 + 2 * depth * (2 + depth / 64)), split));
        VC_TRY(vc_gpu_read(gpu, &split.count, split.next_count, sizeof split.count));
        split.pieces = queues[round % 2];
    }
    if (split.count > 0) {
        VC_TRY(vc_for_each(gpu, split.count, 4 * VC_GLOBAL_COST, GiveUpSplitting{split}));
        VC_TRY(vc_finish_on_cpu(work, VC_SPLIT, split.stays));
    }
    return vc_select_bytes(work, points, split.stays);
}
