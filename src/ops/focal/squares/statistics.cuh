/* The extremes, means and medians of small squares, as statistics for descent.cuh. */
#pragma once

#include "ops/focal/squares/descent.cuh"
#include "ops/focal/squares/keys.cuh"

template <class Word, int COUNT>
__device__ __forceinline__ Word vc_sum_of(const Word (&words)[COUNT]) {
    Word sum = words[0];
    VC_UNROLL for (int i = 1; i < COUNT; i++) { sum += words[i]; }
    return sum;
}

template <int COUNT>
__device__ __forceinline__ uint32_t vc_greatest_of(const uint32_t (&words)[COUNT]) {
    uint32_t most = words[0];
    VC_UNROLL for (int i = 1; i < COUNT; i++) { most = max(most, words[i]); }
    return most;
}

/* Counts the valid cells of one column's window. A tile without holes needs no counting. */
template <int SIDE, uint32_t FILLER, bool IS_HOLED> struct VcValidCells {
    uint32_t history, count; /* the history has three bits for each row */

    __device__ __forceinline__ void push(const uint32_t (&line)[SIDE]) {
        uint32_t valid = 0;
        VC_UNROLL for (int i = 0; i < SIDE; i++) { valid += line[i] != FILLER; }
        history = history * 8 + valid;
        count = IS_HOLED ? count + valid - (history >> 3 * SIDE & 7) : SIDE * SIDE;
    }
};

template <int SIDE> struct VcSquareExtreme : VcSquare<SIDE, 4>, VcExtremeWords {
    static constexpr int COLS = 4;

    template <bool> struct Windows {
        uint32_t rows[COLS][SIDE];

        __device__ __forceinline__ void push(const uint32_t (&lines)[COLS][SIDE],
                                             const VcWordJob &) {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                vc_shift_in(rows[i], vc_greatest_of(lines[i]));
            }
        }

        __device__ __forceinline__ bool finish(const VcWordJob &job, uint32_t (&bits)[COLS],
                                               bool (&has)[COLS]) const {
            VC_UNROLL for (int i = 0; i < COLS; i++) { bits[i] = vc_greatest_of(rows[i]); }
            to_results(job, bits, has);
            return true;
        }
    };
};

/* The mean of integers, as a float or rounded to their own type. */
template <int SIDE> struct VcSquareMean : VcSquare<SIDE, 4>, VcKeyWords {
    static constexpr int COLS = 4;
    static constexpr uint32_t FILLER = 0;
    static constexpr uint32_t CELLS = SIDE * SIDE;

    /* One correction makes the quotient exact if it is a tie, and any other lies too far from one
     * for its error to matter. The result is in the low bits. */
    static __device__ __forceinline__ uint32_t rounded(uint32_t sum, uint32_t count) {
        const float whole = (float)VC_WHOLE(true);
        const float dividend = __uint_as_float(__float_as_uint(whole) + sum) - whole;
        const float divisor = __uint_as_float(__float_as_uint(whole) + count) - whole;
        return __float_as_uint(VC_QUOTIENT(fmaf, dividend, divisor, __fdividef(1, divisor)) +
                               whole);
    }

    template <bool IS_HOLED> struct Windows {
        uint32_t rows[COLS][SIDE];

        __device__ __forceinline__ void push(const uint32_t (&lines)[COLS][SIDE],
                                             const VcWordJob &) {
            VC_UNROLL for (int i = 0; i < COLS; i++) { vc_shift_in(rows[i], vc_sum_of(lines[i])); }
        }

        __device__ __forceinline__ bool finish(const VcWordJob &job, uint32_t (&bits)[COLS],
                                               bool (&has)[COLS]) const {
            uint32_t sums[COLS], counts[COLS];
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                const uint32_t word = vc_sum_of(rows[i]);
                counts[i] = IS_HOLED ? word >> VC_MARK_SHIFT : CELLS;
                sums[i] = IS_HOLED ? word % VC_KEY_MARK : word - CELLS * VC_KEY_MARK;
                has[i] = counts[i] >= job.spec.min_valid;
            }
            if (job.result_size == 4) {
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    const int32_t sum = (int32_t)(sums[i] - counts[i] * (job.flip - VC_KEY_MARK));
                    bits[i] = __float_as_uint(__fdiv_rn((float)sum, (float)counts[i]));
                }
                return true;
            }
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                bits[i] =
                    job.flip ^ (IS_HOLED ? rounded(sums[i], counts[i])
                                         : __umulhi(sums[i] + CELLS / 2, UINT32_MAX / CELLS + 1));
            }
            return true;
        }
    };
};

/* The mean of floats. Their sum in a double is exact unless they span too many binades. */
template <int SIDE> struct VcSquareFloatMean : VcSquare<SIDE, 4>, VcSummedWords {
    static constexpr int COLS = 4;
    static constexpr int BLOCKS = SIDE == 3 ? 4 : 3;
    static constexpr bool MAY_FAIL = true;

    template <bool IS_HOLED> struct Windows {
        double rows[COLS][SIDE];
        uint32_t largest[SIDE], smallest[SIDE]; /* twice the magnitudes; the second less 1 */
        VcValidCells<SIDE, FILLER, IS_HOLED> valid[COLS];

        __device__ __forceinline__ void push(const uint32_t (&lines)[COLS][SIDE],
                                             const VcWordJob &) {
            uint32_t most = 0;
            uint32_t least = UINT32_MAX;
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                double values[SIDE];
                VC_UNROLL for (int k = 0; k < SIDE; k++) {
                    values[k] = __uint_as_float(lines[i][k]);
                    most = max(most, lines[i][k] * 2);
                    least = min(least, lines[i][k] * 2 - 1);
                }
                vc_shift_in(rows[i], vc_sum_of(values));
                valid[i].push(lines[i]);
            }
            vc_shift_in(largest, most);
            vc_shift_in(smallest, least);
        }

        __device__ __forceinline__ bool finish(const VcWordJob &job, uint32_t (&bits)[COLS],
                                               bool (&has)[COLS]) const {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                const double count = valid[i].count;
                const double inverse = IS_HOLED ? 1.0 / count : 1.0 / (SIDE * SIDE);
                bits[i] =
                    __float_as_uint((float)vc_total_mean({vc_sum_of(rows[i]), 0}, count, inverse));
                has[i] = valid[i].count >= job.spec.min_valid;
            }
            const uint32_t most = vc_greatest_of(largest) / 2;
            uint32_t least = UINT32_MAX;
            VC_UNROLL for (const uint32_t own : smallest) { least = min(least, own); }
            return most < 0x7f800000U && least / 2 >= vc_least_exact_float(most);
        }
    };

    static __device__ __forceinline__ bool redo(const VcWordJob &job, const uint32_t *words,
                                                int pitch, int step, uint32_t &bits) {
        vc_exact sum;
        uint32_t count = 0;
        vc_exact_clear(&sum);
#pragma unroll 1
        for (int i = 0; i < SIDE * SIDE; i++) {
            const uint32_t word = words[i / SIDE * pitch + i % SIDE * step];
            vc_exact_add(&sum, vc_cell_term(word, VICINAL_FLOAT32), 1);
            count += word != FILLER;
        }
        bits = __float_as_uint((float)vc_total_mean(vc_exact_total(&sum, 0), count, 1.0 / count));
        return count >= job.spec.min_valid;
    }
};

/* The rows of a window take the place of the networks' columns. */
template <int SIDE> struct VcSquareMedian : VcSquare<SIDE, SIDE == 3 ? 4 : 2>, VcKeyWords {
    static constexpr int COLS = SIDE == 3 ? 4 : 2;
    static constexpr int BLOCKS = 3;
    static constexpr bool IS_LONG = SIDE == 5;
    static constexpr uint32_t FILLER = UINT32_MAX;
    using Bits = uint64_t;

#define VC_EXCHANGE(i, j)                                                                          \
    {                                                                                              \
        const uint32_t least = min(w[i], w[j]);                                                    \
        w[j] = max(w[i], w[j]);                                                                    \
        w[i] = least;                                                                              \
    }

    struct Sorted {
        uint32_t w[SIDE];

        __device__ __forceinline__ void sort() {
            if constexpr (SIDE == 3) {
                VC_SORT_3(VC_EXCHANGE)
            } else {
                VC_SORT_5(VC_EXCHANGE)
            }
        }
    };

    /* Finds the two middle keys of `count`. */
    template <bool IS_HOLED>
    static __device__ __forceinline__ void select(const Sorted (&rows)[SIDE], uint32_t count,
                                                  uint32_t &low, uint32_t &high) {
        uint32_t w[SIDE * SIDE];
        VC_UNROLL for (int i = 0; i < SIDE * SIDE; i++) { w[i] = rows[i / SIDE].w[i % SIDE]; }
        if constexpr (!IS_HOLED && SIDE == 3) {
            VC_MEDIAN_3(VC_EXCHANGE)
        } else if constexpr (!IS_HOLED) {
            VC_MEDIAN_5(VC_EXCHANGE)
        } else if constexpr (SIDE == 3) {
            VC_HALF_3(VC_EXCHANGE)
        } else {
            VC_HALF_5(VC_EXCHANGE)
        }
        constexpr int wires[2][13] = {{VC_HALF_3_WIRES}, {VC_HALF_5_WIRES}};
        low = high = w[IS_HOLED ? 0 : SIDE == 3 ? VC_MEDIAN_3_WIRE : VC_MEDIAN_5_WIRE];
        VC_UNROLL for (int rank = 1; rank <= SIDE * SIDE / 2 * IS_HOLED; rank++) {
            low = count >= 2 * rank ? high : low;
            high = count >= 2 * rank ? w[wires[SIDE == 5][rank]] : high;
        }
        low = count & 1 ? high : low;
    }
#undef VC_EXCHANGE

    template <bool IS_HOLED> struct Windows {
        Sorted rows[COLS][SIDE];
        VcValidCells<SIDE, FILLER, IS_HOLED> valid[COLS];

        __device__ __forceinline__ void push(const uint32_t (&lines)[COLS][SIDE],
                                             const VcWordJob &) {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                Sorted row;
                memcpy(row.w, lines[i], sizeof row.w);
                row.sort();
                vc_shift_in(rows[i], row);
                valid[i].push(lines[i]);
            }
        }

        __device__ __forceinline__ bool finish(const VcWordJob &job, Bits (&bits)[COLS],
                                               bool (&has)[COLS]) const {
            uint32_t low[COLS], high[COLS];
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                select<IS_HOLED>(rows[i], valid[i].count, low[i], high[i]);
                has[i] = valid[i].count >= job.spec.min_valid;
            }
            if (job.size == 4) {
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    const float a = __uint_as_float(ordered(low[i] ^ job.flip));
                    const float b = __uint_as_float(ordered(high[i] ^ job.flip));
                    bits[i] = __float_as_uint(!IS_HOLED      ? a
                                              : isinf(a + b) ? a * 0.5F + b * 0.5F
                                                             : (a + b) * 0.5F);
                }
            } else if (job.result_size < 4) {
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    const uint32_t sum = low[i] + high[i];
                    bits[i] = (IS_HOLED ? sum / 2 + (sum & sum / 2 & 1) : low[i]) ^ job.flip;
                }
            } else {
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    const float median = (float)(int32_t)(low[i] + high[i] - 2 * job.flip) * 0.5F;
                    bits[i] = job.result_size == 4 ? vc_float_bits(median) : vc_double_bits(median);
                }
            }
            return true;
        }
    };
};
