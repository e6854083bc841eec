/* The stages on the GPU. Most take a thread for each point, whatever contour it is in: a table
 * gives the contours at the ends of each tile of points, and a thread searches between those.
 * A selection is a bit for each point, with counts from which any point's rank follows. */
#pragma once

#include "ops/contours/cuda/room.cuh"
#include "ops/contours/stages.h"

constexpr int VC_TILE_POINTS = 256;                  /* that a warp selects from */
constexpr int VC_RANKED_POINTS = 8 * VC_TILE_POINTS; /* and a block */

struct VcTally {
    vc_counter finished;
    vc_counter bad_offsets, bad_points; /* the bitwise complement of the first fault, or 0 */
    vc_counter longest, repeats, kept;
};

struct VcPoints {
    vc_contour_batch batch;
    VcTally *tally;
    int64_t *tiles; /* the contour of each tile's first point */
    uint2 *words; /* For each 32 points: their bits, and the rank of the first within its block. */
    vc_sums sums;

    /* Finds a point's contour. Returns false if it is in none. */
    __device__ __forceinline__ bool find(int64_t at, vc_contour *c) const {
        const int64_t *tile = tiles + at / VC_TILE_POINTS;
        if (at >= batch.length) {
            return false;
        }
        *c = vc_contour_at(&batch, vc_find_contour(batch.offsets, tile[0], tile[1], at));
        return (uint64_t)(at - c->begin) < (uint64_t)c->count;
    }

    __device__ __forceinline__ int64_t rank(int64_t at) const {
        const uint2 word = words[at / 32];
        return (int64_t)sums.bases[at / VC_RANKED_POINTS] + word.y +
               __popc(word.x & ((1U << at % 32) - 1));
    }
};

/* Records a point's fault, if it has one. */
__device__ __forceinline__ void vc_check_point(const VcPoints &points, vc_contour c, int32_t i,
                                               double limit) {
    const int64_t fault = vc_point_fault(vc_point_at(&points.batch, c.begin + i), limit, c.number);
    if (fault != VC_NO_FAULT) {
        vc_atomic_raise(&points.tally->bad_points, ~(vc_counter)fault);
    }
}

/* Places the arrays of `points` in the selection's store. For one batch, they always get the same
 * addresses. */
vicinal_status vc_place_points(const vc_work *work, VcPoints *points);

/* Does the same, and also checks the offsets and fills the table of tiles. */
vicinal_status vc_prepare_points(const vc_work *work, VcPoints *points);

/* Calls body(contour, i) for each point. */
template <class Body> struct VcEachPoint {
    VcPoints points;
    Body body;

    __device__ void operator()(int64_t at) const {
        vc_contour c;
        if (points.find(at, &c)) {
            body(points.batch, c, (int32_t)(at - c.begin));
        }
    }
};

template <class Body>
static vicinal_status vc_for_points(const vc_work *work, const VcPoints &points, double cost,
                                    const Body &body) {
    return vc_for_each(work->engine->gpu, points.batch.length, cost + 20 * VC_GLOBAL_COST,
                       VcEachPoint<Body>{points, body});
}

/* Tests a tile's points one by one. Lane k gets the bits of word k, and `found` any verdicts. */
template <class Test>
__device__ __forceinline__ uint32_t vc_test_each(const VcPoints &points, const Test &test,
                                                 int64_t first, int *found) {
    const bool is_refused = points.tally->bad_offsets;
    uint32_t own = 0;
#pragma unroll 2
    for (int k = 0; k < VC_TILE_POINTS / 32 && !is_refused; k++) {
        const int64_t at = first + 32 * k + vc_lane();
        vc_contour c;
        const int verdict = points.find(at, &c) ? test(points, c, (int32_t)(at - c.begin)) : 0;
        const uint32_t word = __ballot_sync(VC_ALL_LANES, verdict & VC_STAYS);
        own = vc_lane() == k ? word : own;
        *found |= verdict;
    }
    return own;
}

/* A test returns VC_STAYS and VC_REPEATS as flags. It may overload this function to test a tile
 * more quickly. */
template <class Test>
__device__ __forceinline__ uint32_t vc_test_tile(const VcPoints &points, const Test &test,
                                                 int64_t first, int *found) {
    return vc_test_each(points, test, first, found);
}

/* Tests all points and counts those that stay. The last block to finish sends the tally to the
 * host. */
template <class Test> struct VcSelect {
    VcPoints points;
    Test test;
    VcTally *answer;

    __device__ void operator()(int64_t thread) const {
        const int64_t first = thread / VC_WARP * VC_TILE_POINTS;
        int found = 0;
        const uint32_t own = vc_test_tile(points, test, first, &found);
        if (found & VC_REPEATS) {
            points.tally->repeats = 1;
        }
        vc_counter total = 0;
        const vc_counter before = vc_block_sums(__popc(own), &total);
        if (vc_lane() < VC_TILE_POINTS / 32) {
            points.words[first / 32 + vc_lane()] = {own, (uint32_t)before};
        }
        if (vc_finish_sums(points.sums, first / VC_RANKED_POINTS, &total)) {
            const VcTally *t = points.tally;
            *answer = {0,
                       __ldcg(&t->bad_offsets),
                       __ldcg(&t->bad_points),
                       __ldcg(&t->longest),
                       __ldcg(&t->repeats),
                       total};
        }
    }
};

/* Waits for the selection, and sets what the work knows of it. */
template <class Test>
static vicinal_status vc_select(vc_work *work, const VcPoints &points, const Test &test) {
    vc_gpu *gpu = work->engine->gpu;
    const double cost = 30 * VC_GLOBAL_COST + 100 * vc_gpu_limits(gpu)->fp64_cost;
    VcTally *answer = NULL;
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&answer));
    VC_TRY(vc_for_each(gpu, points.sums.blocks * 256, cost * VC_TILE_POINTS / VC_WARP,
                       VcSelect<Test>{points, test, answer}));
    VC_TRY(vc_gpu_wait(gpu));
    const vc_counter fault = answer->bad_offsets ? answer->bad_offsets : answer->bad_points;
    work->fault = fault ? (int64_t)~fault : VC_NO_FAULT;
    work->longest = (int64_t)answer->longest;
    work->repeats = answer->repeats;
    work->kept = (int64_t)answer->kept;
    return VICINAL_OK;
}

/* Selects the points whose bytes are set, and those of contours that are left alone. */
vicinal_status vc_select_bytes(vc_work *work, const VcPoints &points, const uint8_t *stays);

/* These end with a selection. */
vicinal_status vc_prune_cuda(vc_work *work, const VcPoints &points);
vicinal_status vc_split_cuda(vc_work *work, const VcPoints &points);
vicinal_status vc_greedy_cuda(vc_work *work, const VcPoints &points, bool evolves);

vicinal_status vc_open_cuda(vc_work *work, const vicinal_contours *input, bool prunes_first);
vicinal_status vc_select_cuda(vc_work *work, vc_stage stage);
vicinal_status vc_measure_cuda(vc_work *work, vc_measures *measures);
