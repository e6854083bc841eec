/* Window sums that roll down a column in registers.
 *
 * A thread keeps the unfinished sums of all the windows that the current input row passes through.
 * It reads that row's spans from its running sums, and adds each to the two windows, one above and
 * one below, that have this span there. So the window must be symmetric top to bottom, and a result
 * costs one pair of reads for each distance from the center row: 42 reads at r = 20.
 *
 * For a circle of whole radius the spans are known when compiling. Equal spans are then read once,
 * and neighboring columns share their reads: 18 at r = 20. */
#pragma once

#include "focal/gpu.h"

constexpr int VC_MOST_ROLLING_REACH = 64;
constexpr int VC_MOST_FIXED_CIRCLE = 30;

struct vc_rolling_window {
    int circle; /* the radius, if the window is a fixed circle; else 0 */
    /* For each distance from the center row, the bytes from a result's column to the span's ends.
     * They are equal beyond the window. */
    int plus[VC_MOST_ROLLING_REACH + 1], minus[VC_MOST_ROLLING_REACH + 1];
    /* For each column from the left: how far it reaches up and down, or −1. */
    int8_t heights[2 * VC_MOST_ROLLING_REACH + 1];
};

__host__ __device__ constexpr int vc_circle_half_width(int radius, int distance) {
    int half = 0;
    while ((half + 1) * (half + 1) + distance * distance <= radius * radius) {
        half++;
    }
    return half;
}

/* False unless the footprint is symmetric top to bottom, and has one span in each row and column.
 */
inline bool vc_describe_rolling(const vc_footprint &footprint, vc_rolling_window &window) {
    const int reach = footprint.reach_rows;
    if (reach > VC_MOST_ROLLING_REACH || footprint.reach_cols > VC_MOST_ROLLING_REACH ||
        footprint.span_count != 2 * reach + 1) {
        return false;
    }
    window = {};
    memset(window.heights, -1, sizeof window.heights);
    bool is_circle = reach <= VC_MOST_FIXED_CIRCLE && reach == footprint.reach_cols;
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
        const int half = vc_circle_half_width(reach, distance);
        is_circle = is_circle && below.first == -half && below.last == half;
        window.plus[distance] = vc_span_ends(&footprint, below).plus * (int)sizeof(uint32_t);
        window.minus[distance] = vc_span_ends(&footprint, below).minus * (int)sizeof(uint32_t);
    }
    window.circle = is_circle ? reach : 0;
    return true;
}

/* WIDTH columns of windows that reach up to REACH rows, and fixed circles from LEAST to REACH. */
template <int LEAST, int REACH, int WIDTH> struct vc_roller {
    static constexpr int COLUMNS = WIDTH;
    static constexpr int THREADS = VC_STRIP_COLS / COLUMNS;

    uint32_t sums[COLUMNS][2 * REACH + 1] = {};

    /* How many rows below a result lies the row that completes it. */
    __device__ static int delay(const vc_rolling_window &window) {
        return window.circle ? window.circle : REACH;
    }

    __device__ static int column(const vc_rolling_window &window, int k) {
        return window.circle ? threadIdx.x * COLUMNS + k : threadIdx.x + k * THREADS;
    }

    template <int R>
    __device__ __forceinline__ uint32_t add_spans(int k, const uint32_t (&spans)[R + 1]) {
        const uint32_t complete = sums[k][0] + spans[R];
#pragma unroll
        for (int i = 1; i < 2 * R; i++) {
            sums[k][i - 1] = sums[k][i] + spans[i < R ? R - i : i - R];
        }
        sums[k][2 * R - 1] = spans[R];
        return complete;
    }

    template <int R, int DISTANCE = 0>
    __device__ __forceinline__ static void circle_spans(const uint32_t *words,
                                                        uint32_t (&spans)[R + 1]) {
        constexpr int HALF = vc_circle_half_width(R, DISTANCE);
        spans[DISTANCE] = words[R + HALF + 1] - words[R - HALF];
        if constexpr (DISTANCE < R) {
            circle_spans<R, DISTANCE + 1>(words, spans);
        }
    }

    /* The compiler drops the reads that no span uses. */
    template <int R>
    __device__ __forceinline__ void roll_circle(const uint32_t *row, uint32_t (&results)[COLUMNS]) {
        struct alignas(4 * COLUMNS) group {
            uint32_t words[COLUMNS];
        };
        constexpr int GROUPS = (2 * R + 2 * COLUMNS) / COLUMNS;
        uint32_t words[GROUPS * COLUMNS];
#pragma unroll
        for (int i = 0; i < GROUPS; i++) {
            const group read = ((const group *)row)[threadIdx.x + i];
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                words[i * COLUMNS + k] = read.words[k];
            }
        }
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            uint32_t spans[R + 1];
            circle_spans<R>(words + k, spans);
            results[k] = add_spans<R>(k, spans);
        }
    }

    __device__ __forceinline__ void roll_any(const vc_rolling_window &window, const uint32_t *row,
                                             uint32_t (&results)[COLUMNS]) {
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            const char *own = (const char *)(row + threadIdx.x + k * THREADS);
            uint32_t spans[REACH + 1];
#pragma unroll
            for (int d = 0; d <= REACH; d++) {
                spans[d] = *(const uint32_t *)(own + window.plus[d]) -
                           *(const uint32_t *)(own + window.minus[d]);
            }
            results[k] = add_spans<REACH>(k, spans);
        }
    }

    /* Takes rows of running sums, and calls finish(results) after each. */
    template <int R = (REACH < VC_MOST_FIXED_CIRCLE ? REACH : VC_MOST_FIXED_CIRCLE), class Finish>
    __device__ __forceinline__ void roll(const vc_rolling_window &window, const uint32_t *table,
                                         int pitch, int rows, Finish finish) {
        uint32_t results[COLUMNS];
        if constexpr (R < LEAST) {
#pragma unroll 1
            for (int r = 0; r < rows; r++) {
                roll_any(window, table + r * pitch, results);
                finish(results);
            }
        } else if (window.circle == R) {
#pragma unroll 2 /* lets two rows share each addition */
            for (int r = 0; r < rows; r++) {
                roll_circle<R>(table + r * pitch, results);
                finish(results);
            }
        } else {
            roll<R - 1>(window, table, pitch, rows, finish);
        }
    }
};
