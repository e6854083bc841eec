/* Windows that roll down a column in registers.
 *
 * A thread keeps the unfinished results of all the windows that the current input row passes
 * through. It finds that row's spans, and joins each to the two windows, one above and one below,
 * that have this span there. So the window must be symmetric top to bottom.
 *
 * A span's sum is two reads of running sums: 42 for a result at r = 20. For a circle of whole
 * radius the spans are known when compiling, so a thread reads a row once for all its columns: 12
 * reads for a result. A span's maximum grows from that of the next narrower one, and so needs to
 * know its width to within a few cells: that serves any circle. */
#pragma once

#include "sums/cuda/ribbon_shape.cuh"

/* The half width of the row at this distance from the center, in a circle whose radius has this
 * square. */
__host__ __device__ constexpr int vc_half_width(int square, int distance) {
    int half = 0;
    while ((half + 1) * (half + 1) + distance * distance <= square) {
        half++;
    }
    return half;
}

/* Gives false for a footprint that cannot roll. `circle` is set if each row lies between that of
 * the circle of whole radius, and that of the circle whose square is `extra` × the radius more. */
inline bool vc_describe_rolling(const vc_footprint &footprint, int extra,
                                vc_rolling_window &window) {
    const int reach = footprint.reach_rows;
    if (reach > VC_MOST_ROLLING_REACH || footprint.reach_cols > VC_MOST_ROLLING_REACH ||
        footprint.span_count != 2 * reach + 1) {
        return false;
    }
    window = {};
    memset(window.heights, -1, sizeof window.heights);
    bool is_circle = reach <= VC_MOST_FIXED_CIRCLE;
    for (int distance = 0; distance <= reach; distance++) {
        const vc_span above = footprint.spans[reach - distance];
        const vc_span below = footprint.spans[reach + distance];
        if (above.dy != -distance || below.dy != distance || above.first != below.first ||
            above.last != below.last) {
            return false;
        }
        for (int dx = below.first; dx <= below.last; dx++) {
            if (++window.heights[footprint.reach_cols + dx] != distance) {
                return false;
            }
        }
        is_circle = is_circle && below.first == -below.last &&
                    below.last >= vc_half_width(reach * reach, distance) &&
                    below.last <= vc_half_width(reach * (reach + extra), distance);
        for (int i = 0; is_circle && i < below.last - vc_half_width(reach * reach, distance); i++) {
            window.is_wider[distance][i] = UINT32_MAX;
        }
        window.begin[distance] = below.first * (int)sizeof(uint32_t);
        window.end[distance] = (below.last + 1) * (int)sizeof(uint32_t);
    }

    window.circle = is_circle ? reach : 0;
    return true;
}

/* Rolls sums, or without SUMS maxima of signed words. The circles with radii from LEAST to the
 * shape's reach are compiled in. */
template <class Shape, int LEAST, bool SUMS> struct vc_roller {
    static constexpr int COLUMNS = Shape::COLUMNS;
    static constexpr int REACH = Shape::REACH;
    using Group = vc_group<uint32_t, COLUMNS>;

    uint32_t pending[COLUMNS][2 * REACH] = {};

    /* How many rows below a result lies the row that completes it. */
    __device__ static int delay(const vc_rolling_window &window) {
        return window.circle ? window.circle : REACH;
    }

    __device__ __forceinline__ static uint32_t join(uint32_t a, uint32_t b,
                                                    uint32_t c = SUMS ? 0 : 1U << 31) {
        return SUMS ? a + b + c : (uint32_t)__vimax3_s32((int32_t)a, (int32_t)b, (int32_t)c);
    }

    __host__ __device__ static constexpr int apart(int a, int b) { return a < b ? b - a : a - b; }

    /* Joins two rows at once, so that they share each instruction of three operands. */
    template <int R>
    __device__ __forceinline__ void join_rows(int k, const uint32_t *upper, const uint32_t *lower,
                                              uint32_t &first, uint32_t &second) {
        first = join(pending[k][0], upper[R]);
        second = join(pending[k][1], upper[R - 1], lower[R]);
#pragma unroll
        for (int i = 2; i < 2 * R; i++) {
            pending[k][i - 2] = join(pending[k][i], upper[apart(i, R)], lower[apart(i - 1, R)]);
        }
        pending[k][2 * R - 2] = join(upper[R], lower[R - 1]);
        pending[k][2 * R - 1] = lower[R];
    }

    /* `words` is at the result's column, and `widest` has the maxima of each half width. */
    template <int R, int DISTANCE = 0>
    __device__ __forceinline__ static void
    circle_spans(const vc_rolling_window &window, const uint32_t *words, const uint32_t *widest,
                 uint32_t (&spans)[R + 1]) {
        constexpr int HALF = vc_half_width(R * R, DISTANCE);
        constexpr int MOST = SUMS ? HALF : vc_half_width(R * (R + 2), DISTANCE);
        spans[DISTANCE] = SUMS ? words[HALF + 1] - words[-HALF] : widest[HALF];
#pragma unroll
        for (int half = HALF + 1; half <= MOST; half++) {
            const uint32_t takes = window.is_wider[DISTANCE][half - HALF - 1];
            spans[DISTANCE] = (widest[half] & takes) | (spans[DISTANCE] & ~takes);
        }
        if constexpr (DISTANCE < R) {
            circle_spans<R, DISTANCE + 1>(window, words, widest, spans);
        }
    }

    /* The compiler drops the reads that no span uses. */
    template <int R>
    __device__ __forceinline__ void roll_circle(const vc_rolling_window &window,
                                                typename Shape::room &room, int first) {
        constexpr int BEFORE = (R + COLUMNS - 1) / COLUMNS;
        constexpr int GROUPS = BEFORE + (R + 2 * COLUMNS) / COLUMNS;
        uint32_t spans[2][COLUMNS][R + 1];
#pragma unroll
        for (int r = 0; r < 2; r++) {
            uint32_t words[GROUPS * COLUMNS];
#pragma unroll
            for (int i = 0; i < GROUPS; i++) {
                const Group read = ((const Group *)(room.table[first + r] +
                                                    Shape::MARGIN))[(int)threadIdx.x + i - BEFORE];
                memcpy(words + i * COLUMNS, &read, sizeof read);
            }
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                const uint32_t *own = words + BEFORE * COLUMNS + k;
                uint32_t widest[R + 1] = {own[0]};
#pragma unroll
                for (int half = 1; !SUMS && half <= R; half++) {
                    widest[half] = join(widest[half - 1], own[half], own[-half]);
                }
                circle_spans<R>(window, own, widest, spans[r][k]);
            }
        }
        Group complete[2];
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            join_rows<R>(k, spans[0][k], spans[1][k], complete[0].at[k], complete[1].at[k]);
        }
        ((Group *)room.results[first])[threadIdx.x] = complete[0];
        ((Group *)room.results[first + 1])[threadIdx.x] = complete[1];
    }

    /* Here a thread's columns lie apart, so that a warp reads neighboring words. */
    __device__ __forceinline__ void roll_any(const vc_rolling_window &window,
                                             typename Shape::room &room, int first) {
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            const int column = threadIdx.x + k * Shape::THREADS;
            const char *own = (const char *)&room.table[first][Shape::MARGIN + column];

            uint32_t spans[2][REACH + 1];
#pragma unroll
            for (int d = 0; d <= REACH; d++) {
#pragma unroll
                for (int r = 0; r < 2; r++) {
                    spans[r][d] = ((const uint32_t *)(own + window.end[d]))[r * Shape::PITCH] -
                                  ((const uint32_t *)(own + window.begin[d]))[r * Shape::PITCH];
                }
            }
            join_rows<REACH>(k, spans[0], spans[1], room.results[first][column],
                             room.results[first + 1][column]);
        }
    }

    /* Rolls over a batch's table and writes its results. A thread may then read those of its own
     * neighboring columns. */
    template <int R = (REACH < VC_MOST_FIXED_CIRCLE ? REACH : VC_MOST_FIXED_CIRCLE)>
    __device__ __forceinline__ void roll(const vc_rolling_window &window,
                                         typename Shape::room &room) {
        if constexpr (R < LEAST) {
            if constexpr (SUMS) {
#pragma unroll 1
                for (int r = 0; r < VC_BATCH; r += 2) {
                    roll_any(window, room, r);
                }
                __syncthreads();
            }
        } else if (window.circle == R) {
#pragma unroll 1
            for (int r = 0; r < VC_BATCH; r += 2) {
                roll_circle<R>(window, room, r);
            }
        } else {
            roll<R - 1>(window, room);
        }
    }
};
