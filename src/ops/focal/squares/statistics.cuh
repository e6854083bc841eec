/* What a thread keeps of each row of a small square, and how it makes a result of those rows.
 *
 * Each statistic has the key that stands for an invalid cell, a `Part` for the cells of one row of
 * one window, `part` to make that, and `result`, which gives the bits to store. Cells of 4 bytes
 * are float32. */
#pragma once

#include "ops/focal/squares/squares.h"

/* How keys stand to the cells and to the results. */
struct VcKeying {
    uint32_t flip;     /* an integer's sign bit; for a minimum, all the other bits */
    bool gives_floats; /* of integers */
};

template <int SIZE> struct VcOrderedKeys {
    static __device__ __forceinline__ uint32_t key(uint32_t bits, VcKeying k) {
        return (SIZE < 4 ? bits : bits >> 31 ? 0 - bits : bits + 0x80000000U) ^ k.flip;
    }

    static __device__ __forceinline__ uint32_t bits(uint32_t key, VcKeying k) {
        key ^= k.flip;
        return SIZE < 4 ? key : key >> 31 ? key - 0x80000000U : 0 - key;
    }
};

template <int SIZE, int SIDE> struct VcSquareExtreme : VcOrderedKeys<SIZE> {
    static constexpr uint32_t FILLER = 0;
    static constexpr int COLS = SIZE == 1 && SIDE == 3 ? 8 : 4;
    static constexpr bool MAY_ROUND = false;
    using Part = uint32_t;

    static __device__ __forceinline__ Part part(const uint32_t *keys) {
        uint32_t most = keys[0];
        VC_UNROLL for (int i = 1; i < SIDE; i++) { most = max(most, keys[i]); }
        return most;
    }

    template <bool IS_HOLED>
    static __device__ __forceinline__ uint32_t result(const Part *parts, int, VcKeying k) {
        return VcOrderedKeys<SIZE>::bits(part(parts), k);
    }
};

template <int SIZE, int SIDE> struct VcSquareMean : VcOrderedKeys<SIZE> {
    static constexpr uint32_t FILLER = 0;
    static constexpr int COLS = SIZE == 1 && SIDE == 3 ? 8 : 4;
    static constexpr bool MAY_ROUND = false;
    using Part = uint32_t;

    static __device__ __forceinline__ Part part(const uint32_t *keys) {
        uint32_t sum = 0;
        VC_UNROLL for (int i = 0; i < SIDE; i++) { sum += keys[i]; }
        return sum;
    }

    /* A quotient of such small numbers is too far from a tie for float32 to mislead. */
    template <bool IS_HOLED>
    static __device__ __forceinline__ uint32_t result(const Part *parts, int count, VcKeying k) {
        const uint32_t sum = part(parts);
        if (k.gives_floats) {
            return __float_as_uint(__fdiv_rn((float)(int32_t)(sum - count * k.flip), (float)count));
        }
        return (IS_HOLED ? __float2uint_rn(__fdiv_rn((float)sum, (float)max(count, 1)))
                         : (sum + SIDE * SIDE / 2) / (SIDE * SIDE)) ^
               k.flip;
    }
};

template <int SIDE> struct VcSquareMean<4, SIDE> {
    static constexpr uint32_t FILLER = 0;
    static constexpr int COLS = 4;
    static constexpr bool MAY_ROUND = true;
    using Part = double;

    static __device__ __forceinline__ uint32_t key(uint32_t bits, VcKeying) { return bits; }

    static __device__ __forceinline__ Part part(const uint32_t *keys) {
        double sum = __uint_as_float(keys[0]);
        VC_UNROLL for (int i = 1; i < SIDE; i++) { sum += __uint_as_float(keys[i]); }
        return sum;
    }

    template <bool IS_HOLED>
    static __device__ __forceinline__ uint32_t result(const Part *parts, int count, VcKeying) {
        double sum = parts[0];
        VC_UNROLL for (int i = 1; i < SIDE; i++) { sum += parts[i]; }
        return __float_as_uint((float)vc_total_mean({sum, 0}, count, 1.0 / count));
    }
};

/* The rows of a window take the place of the networks' columns. */
template <int SIZE, int SIDE> struct VcSquareMedian : VcOrderedKeys<SIZE> {
    static constexpr uint32_t FILLER = UINT32_MAX;
    static constexpr int COLS = SIDE == 3 ? 4 : 2;
    static constexpr bool MAY_ROUND = false;
    struct Part {
        uint32_t keys[SIDE];
    };

#define VC_EXCHANGE(i, j)                                                                          \
    {                                                                                              \
        const uint32_t least = min(w[i], w[j]);                                                    \
        w[j] = max(w[i], w[j]);                                                                    \
        w[i] = least;                                                                              \
    }

    static __device__ __forceinline__ Part part(const uint32_t *keys) {
        Part sorted;
        uint32_t *w = sorted.keys;
        VC_UNROLL for (int i = 0; i < SIDE; i++) { w[i] = keys[i]; }
        if constexpr (SIDE == 3) {
            VC_SORT_3(VC_EXCHANGE)
        } else {
            VC_SORT_5(VC_EXCHANGE)
        }
        return sorted;
    }

    static __device__ __forceinline__ uint32_t between(uint32_t low, uint32_t high, VcKeying k) {
        if (SIZE == 4) {
            const float a = __uint_as_float(VcOrderedKeys<SIZE>::bits(low, k));
            const float b = __uint_as_float(VcOrderedKeys<SIZE>::bits(high, k));
            return __float_as_uint(isinf(a + b) ? a * 0.5F + b * 0.5F : (a + b) * 0.5F);
        }
        const uint32_t sum = low + high;
        return k.gives_floats ? __float_as_uint((float)(int32_t)(sum - 2 * k.flip) * 0.5F)
                              : (sum / 2 + (sum & sum / 2 & 1)) ^ k.flip;
    }

    template <bool IS_HOLED>
    static __device__ __forceinline__ uint32_t result(const Part *parts, int count, VcKeying k) {
        uint32_t w[SIDE * SIDE];
        VC_UNROLL for (int i = 0; i < SIDE * SIDE; i++) { w[i] = parts[i / SIDE].keys[i % SIDE]; }
        if constexpr (!IS_HOLED && SIDE == 3) {
            VC_MEDIAN_3(VC_EXCHANGE)
        } else if constexpr (!IS_HOLED) {
            VC_MEDIAN_5(VC_EXCHANGE)
        } else if constexpr (SIDE == 3) {
            VC_HALF_3(VC_EXCHANGE)
        } else {
            VC_HALF_5(VC_EXCHANGE)
        }
        if constexpr (!IS_HOLED) {
            const uint32_t median = w[SIDE == 3 ? VC_MEDIAN_3_WIRE : VC_MEDIAN_5_WIRE];
            return k.gives_floats ? between(median, median, k)
                                  : VcOrderedKeys<SIZE>::bits(median, k);
        } else {
            constexpr int wires[2][13] = {{VC_HALF_3_WIRES}, {VC_HALF_5_WIRES}};
            uint32_t low = w[0];
            uint32_t high = w[0];
            VC_UNROLL for (int rank = 1; rank <= SIDE * SIDE / 2; rank++) {
                low = count > 2 * rank ? w[wires[SIDE == 5][rank]] : low;
                high = count >= 2 * rank ? w[wires[SIDE == 5][rank]] : high;
            }
            return between(low, high, k);
        }
    }
#undef VC_EXCHANGE
};
