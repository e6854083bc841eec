/* Evolving and dropping spikes on the GPU. Both are greedy: they drop the point of least key again
 * and again, where a key depends on a point and its two neighbors. A warp does that for one span,
 * which is a whole contour or a window of a long one.
 *
 * Windows overlap, and their two end points are held fixed. In one phase, each window drops points
 * until its least key is above a level that is the same for the whole contour. What happens between
 * two points that both stay depends on nothing outside them, and whether a point stays depends only
 * on the stretches on its two sides. So two windows that have kept two points in common can be
 * joined there, and if all can, the result is exactly the contour at that level. If not, the phase
 * is discarded ("void") for that contour, and the next phase has wider windows. */
#pragma once

#include "ops/contours/cuda/spatial_index.cuh"

struct alignas(16) VcVertex {
    vc_point point;
    vc_links links;
    double length; /* to the next */
};

struct VcSpanState {
    int32_t left;
    uint32_t unbuilt; /* each tree's nodes up to this one are still to be built */
    int32_t waking;   /* the dropped point whose waiters have yet to be tried, or VC_NONE */
};

/* A span's points are numbered in the contour's order, also if it runs over the contour's end. */
struct VcSpan {
    vc_contour c;
    int32_t window, windows;
    int32_t first, count, wrapped; /* `wrapped` counts the points at the contour's start */
    int64_t base;                  /* of its part of the arrays */

    __device__ int32_t position(int32_t i) const { return i < wrapped ? i : first + (i - wrapped); }
    __device__ int32_t number(int32_t at) const { return at < wrapped ? at : at - first + wrapped; }
};

/* What is known of a contour from phase to phase. */
struct VcProgress {
    uint32_t is_done;
    uint32_t is_void, reaches_goal, survivors; /* in the phase at hand */
};

struct VcGreedy {
    VcPoints points;
    vc_thinning plan;
    bool evolves;
    int32_t least_points;
    int64_t core; /* the least length of a window without its halos; 0 for whole contours */
    int64_t spans;
    const vc_measures *measures; /* of the contours as they came; or NULL */
    VcProgress *progress;
    VcVertex *vertices;
    uint4 *nodes;
    uint8_t *stays;
    VcSpanState *states;
    VcSpatialIndexes indexes;

    /* Each halo is half a core long, so a window's arrays take twice the room of its core. */
    static constexpr int ROOM = 2;

    __host__ __device__ bool is_long(int64_t count) const {
        return count >= 8 * core && count - least_points >= 4 * core;
    }

    __device__ bool has_work(vc_contour c) const {
        return c.count > least_points && !progress[c.number].is_done && (!core || is_long(c.count));
    }

    __device__ static int64_t core_start(vc_contour c, int64_t window, int32_t windows) {
        return window * c.count / windows;
    }

    __device__ VcSpan window_of(vc_contour c, int32_t window) const {
        const int32_t windows = (int32_t)(c.count / core);
        const int64_t start = core_start(c, window, windows);
        int64_t begin = start - core / 2;
        int64_t end = core_start(c, window + 1, windows) + core / 2;
        if (vc_has_ends(&points.batch, c.number)) {
            begin = vc_max(begin, 0);
            end = vc_min(end, c.count);
        }
        return {c,
                window,
                windows,
                (int32_t)(begin < 0 ? begin + c.count : begin),
                (int32_t)(end - begin),
                (int32_t)(begin < 0 ? end : vc_max(end - c.count, 0)),
                ROOM * (c.begin + start)};
    }

    /* Finds the span with this index. Returns false if there is none, or it has no work. */
    __device__ bool find_span(int64_t index, VcSpan *span) const {
        vc_contour c;
        if (index >= spans) {
            return false;
        }
        if (!core) {
            c = vc_contour_at(&points.batch, index);
            *span = {c, 0, 1, 0, c.count, 0, c.begin};
            return has_work(c);
        }
        const int64_t at = (index + 1) * core - 1;
        if (!points.find(at, &c) || !has_work(c) || (at - c.begin) / core >= c.count / core) {
            return false;
        }
        *span = window_of(c, (int32_t)((at - c.begin) / core));
        return true;
    }
};

/* Drops the points of all spans, and clears their bytes in `stays`. */
vicinal_status vc_drop_least(const vc_work *work, const VcGreedy &greedy);
