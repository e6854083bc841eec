/* Selecting points, and packing those that stay. */
#include "ops/contours/cuda/points.cuh"

namespace {

struct Prepare {
    VcPoints points;
    vicinal_contours layout;

    __device__ void operator()(int64_t thread) const {
        const vc_contour_batch &batch = points.batch;
        int64_t count = 0;
        const int64_t fault =
            thread < batch.count ? vc_check_offsets(&layout, thread, &count) : VC_NO_FAULT;
        const uint32_t longest = ~vc_warp_min(~(uint32_t)count);
        if (fault != VC_NO_FAULT) {
            vc_atomic_raise(&points.tally->bad_offsets, ~(vc_counter)fault);
        }
        if (vc_lane() == 0 && longest > vc_atomic_read(&points.tally->longest)) {
            vc_atomic_raise(&points.tally->longest, longest);
        }
        if (thread <= batch.length / VC_TILE_POINTS + 1) {
            points.tiles[thread] =
                vc_find_contour(batch.offsets, 0, batch.count - 1, thread * VC_TILE_POINTS);
        }
    }
};

struct KeepAll {
    double limit;

    __device__ int operator()(const VcPoints &points, vc_contour c, int32_t i) const {
        if (points.batch.is_real) {
            vc_check_point(points, c, i, limit);
        }
        return VC_STAYS;
    }
};

struct Merge {
    __device__ int operator()(const VcPoints &points, vc_contour c, int32_t i) const {
        return vc_merge_point(&points.batch, c, i);
    }
};

struct ByBytes {
    const uint8_t *stays;

    __device__ int operator()(const VcPoints &points, vc_contour c, int32_t i) const {
        return stays[c.begin + i] || vc_is_left_alone(&points.batch, c.number);
    }
};

/* Packs the points that stay. Each of the first `point_threads` threads takes several points, and
 * each later one writes a contour's offset and count. */
template <class Pair> struct Emit {
    static constexpr int EACH = 4;
    VcPoints points;
    vicinal_contours to;
    int64_t point_threads;
    bool is_in_pairs; /* that are aligned as such */

    __device__ vc_contour made_of(vc_contour c) const {
        const int64_t begin = points.rank(c.begin);
        return {c.number, begin, (int32_t)(points.rank(c.begin + c.count) - begin)};
    }

    __device__ void describe(int64_t number) const {
        if (number < to.count) {
            const vc_contour made = made_of(vc_contour_at(&points.batch, number));
            vc_write_offset(&to, to.offsets, number, made.begin);
            vc_write_offset(&to, to.counts, number, made.count);
        } else if (number == to.count) {
            vc_write_offset(&to, to.offsets, number, to.length);
        }
    }

    __device__ void write(int64_t at, Pair pair) const {
        const vc_contour_batch &batch = points.batch;
        const int64_t rank = points.rank(at);
        const bool links = to.left || to.right;
        vc_contour c = {};
        if (is_in_pairs) {
            ((Pair *)to.x)[rank] = pair;
        } else if (to.x) {
            vc_copy_point(to.x, to.y, rank, batch.points, NULL, at, sizeof pair.x);
        }
        if (links || !batch.index) {
            points.find(at, &c);
        }
        if (to.index) {
            to.index[rank] = batch.index ? batch.index[at] : (int32_t)(at - c.begin);
        }
        if (links) {
            const vc_contour made = made_of(c);
            vc_write_links(&to, made, (int32_t)(rank - made.begin));
        }
    }

    __device__ void operator()(int64_t thread) const {
        if (thread >= point_threads) {
            describe(thread - point_threads);
            return;
        }
        const int64_t first = (thread - vc_lane()) * EACH + vc_lane();
        Pair pairs[EACH];
        bool stays[EACH];
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            const int64_t at = first + k * VC_WARP;
            stays[k] = points.words[at / 32].x >> vc_lane() & 1;
            pairs[k] =
                at < points.batch.length ? __ldg((const Pair *)points.batch.points + at) : Pair{};
        }
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            if (stays[k]) {
                write(first + k * VC_WARP, pairs[k]);
            }
        }
    }
};

template <class Pair>
vicinal_status emit_as(vc_gpu *gpu, const VcPoints &points, const vicinal_contours *to) {
    const bool has_points = to->x || to->index || to->left || to->right;
    const int64_t threads =
        has_points ? vc_round_up(points.batch.length, VC_TILE_POINTS) / Emit<Pair>::EACH : 0;
    const bool is_in_pairs = to->x && !to->y && (uintptr_t)to->x % sizeof(Pair) == 0;
    return vc_for_each(gpu, threads + to->count + 1, 200 * VC_GLOBAL_COST,
                       Emit<Pair>{points, vc_closed_as(&points.batch, to), threads, is_in_pairs});
}

vicinal_status emit(vc_work *work, const vicinal_contours *to) {
    VcPoints points;
    VC_TRY(vc_place_points(work, &points));
    return (work->batch.is_real ? emit_as<double2> : emit_as<int2>)(work->engine->gpu, points, to);
}

} // namespace

vicinal_status vc_place_points(const vc_work *work, VcPoints *points) {
    const int64_t blocks = work->batch.length / VC_RANKED_POINTS + 1;
    points->batch = work->batch;
    VC_TRY(VcRoom::lay_out(work->engine, VC_SELECTION_STORE, [&](VcRoom &room) {
        room.take(points->tally, 1);
        room.take(points->tiles, blocks * (VC_RANKED_POINTS / VC_TILE_POINTS) + 1);
        room.take(points->words, blocks * (VC_RANKED_POINTS / 32));
        room.take(points->sums.bases, blocks + 1);
    }));
    points->sums.finished = &points->tally->finished;
    points->sums.blocks = blocks;
    return VICINAL_OK;
}

vicinal_status vc_prepare_points(const vc_work *work, VcPoints *points) {
    const vc_contour_batch &batch = work->batch;
    vicinal_contours layout = {};
    layout.offset_type = VICINAL_INT64;
    layout.offsets = (void *)batch.offsets;
    layout.length = batch.length;
    VC_TRY(vc_place_points(work, points));
    VC_TRY(vc_clear(work->engine->gpu, points->tally, 1));
    return vc_for_each<128>(work->engine->gpu,
                            vc_max(batch.count, batch.length / VC_TILE_POINTS + 2),
                            50 * VC_GLOBAL_COST, Prepare{*points, layout});
}

vicinal_status vc_select_cuda(vc_work *work, vc_stage stage) {

    VcPoints points;

    VC_TRY(vc_prepare_points(work, &points));
    switch (stage) {
    case VC_KEEP_ALL:
        return vc_select(work, points, KeepAll{work->plan->limit});
    case VC_MERGE:
        return vc_select(work, points, Merge{});
    case VC_PRUNE:
        return vc_prune_cuda(work, points);
    case VC_SPLIT:
        return vc_split_cuda(work, points);
    default:
        return vc_greedy_cuda(work, points, stage == VC_EVOLVE);
    }
}

vicinal_status vc_select_bytes(vc_work *work, const VcPoints &points, const uint8_t *stays) {
    return vc_select(work, points, ByBytes{stays});
}

const vc_stages vc_cuda_stages = {vc_open_cuda, vc_select_cuda, emit, vc_measure_cuda};
