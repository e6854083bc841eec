/* The kinds of cells that outline_tiles.cu sums. Each loads the table with words in which invalid
 * cells can still be told, and says how many passes they take and what each pass adds up.
 *
 *   LANES               the cells in a word
 *   HOLDS_CLASSES       whether each counts as 0 or 1
 *   WRAPS               whether the sums of several lanes must be widened
 *   WARPS               the most in a block, which leaves each thread its registers
 *   prepare(job)        comes before a barrier and the first load
 *   load(table, box, is_first)  gives whether the thread met an invalid cell
 *   valid(word)         1 in each lane whose cell is valid
 *   positive(word)      the same for a cell that is above 0
 *   digit(word, pass)   what the word adds in a pass */
#pragma once

#include "engine/cuda/each.cuh"
#include "sums/cuda/outline_packed.cuh"

struct VcSingleCells {
    static constexpr int LANES = 1;
    static constexpr int WARPS = VC_OUTLINE_WARPS;
    static constexpr bool HOLDS_CLASSES = false;
    static constexpr bool WRAPS = false;
};

/* Integers of up to 16 bits, whose sums fit a word. A word is twice the value, plus 1. */
struct VcShortCells : VcSingleCells {
    static constexpr int passes = 1;

    __device__ __forceinline__ static void prepare(const vc_focal_job &) {}

    __device__ __forceinline__ bool load(const VcOutlineTable &table, const vc_box &box,
                                         bool) const {
        const vicinal_type type = table.job.source.type;
        const int32_t sign = vc_type_is_signed(type) ? (int32_t)vc_type_max(type) + 1 : 0;
        const int32_t least = table.job.spec.is_habitat ? 0 : INT32_MIN;
        const int32_t most = (int32_t)vc_type_max(type);
        uint32_t least_word = UINT32_MAX;
        const auto put = [&](uint32_t &word, uint64_t bits, bool valid) {
            const int32_t value = min(max(((int32_t)bits ^ sign) - sign, least), most);
            const uint32_t kept = word = valid ? 2 * value + 1 : 0;
            least_word = min(least_word, kept);
        };
        vc_type_size(type) == 1 ? table.load<1>(box, put) : table.load<2>(box, put);
        return least_word == 0;
    }

    __device__ __forceinline__ static uint32_t valid(uint32_t word) { return word & 1; }
    __device__ __forceinline__ static uint32_t positive(uint32_t word) { return (int32_t)word > 1; }
    __device__ __forceinline__ uint32_t digit(uint32_t word, int) const {
        return (uint32_t)((int32_t)word >> 1);
    }
};

/* Cells that a float holds. The first load finds the tile's highest and lowest bits, and the range
 * between them is cut into digits, which are summed from the highest down. A digit is so short that
 * a window's sum changes by less than 2^31 from cell to cell. The 32-bit sums may therefore wrap,
 * since their changes add up to the whole sum again in 64 bits. */
struct VcFloatCells : VcSingleCells {
    static constexpr uint32_t INVALID = 0x80000000U; /* −0, which no valid cell has as its word */

    int digit_bits, most_bits; /* set by the host */
    int passes, bits, low;     /* passes is 0 if the tile is left open */

    __device__ __forceinline__ static void prepare(const vc_focal_job &) {}

    enum { LARGEST, FINEST, MOST_WORD, FINDINGS };

    __device__ __forceinline__ void plan(const uint32_t (&own)[FINDINGS]) {
        __shared__ uint32_t of_warps[FINDINGS][VC_OUTLINE_WARPS];
        uint32_t found[FINDINGS];
        VC_UNROLL for (int i = 0; i < FINDINGS; i++) {
            const uint32_t least = vc_warp_min(~own[i]);
            if (vc_lane() == 0) {
                of_warps[i][vc_warp()] = least;
            }
        }
        __syncthreads();
        VC_UNROLL for (int i = 0; i < FINDINGS; i++) {
            found[i] = ~vc_warp_min(of_warps[i][vc_lane() < vc_warps() ? vc_lane() : 0]);
        }
        low = found[LARGEST] ? (int)((0 - found[FINEST]) >> 23) - 127 : 0;
        bits = max((int)(found[LARGEST] >> 23) - 126 - low, 1) + (found[MOST_WORD] > INVALID);
        const bool fits = found[LARGEST] < 0x7f800000U && abs(low) <= 126 && bits <= most_bits;
        passes = fits ? 1 + (bits > digit_bits) + (bits > 2 * digit_bits) : 0;
    }

    /* A cell that a float does not hold counts as infinite, which leaves the tile open. */
    __device__ __forceinline__ static float narrow(uint64_t bits, vicinal_type type) {
        const double value = vc_bits_value(bits, type);
        const bool is_exact =
            (float)value == value && (type == VICINAL_FLOAT64 || fabs(value) < 0x1p53);
        return is_exact ? (float)value : INFINITY;
    }

    __device__ __forceinline__ bool load(const VcOutlineTable &table, const vc_box &box,
                                         bool is_first) {
        const vicinal_type type = table.job.source.type;
        const float least = table.job.spec.is_habitat ? 0 : -INFINITY;
        uint32_t own[FINDINGS] = {};
        uint32_t least_bit = UINT32_MAX; /* less 1, so that 0 does not count */
        uint32_t least_word = UINT32_MAX;
        const auto word_of = [&](float cell, bool valid) {
            return valid ? __float_as_uint(fmaxf(cell, least) + 0.0F) : INVALID;
        };
        const auto survey = [&](uint32_t &word, float cell, bool valid) {
            const uint32_t kept = word = word_of(cell, valid);
            const uint32_t size = kept & INT32_MAX;
            const float finest = __uint_as_float(size) - __uint_as_float(size & (size - 1));
            own[LARGEST] = max(own[LARGEST], size);
            least_bit = min(least_bit, __float_as_uint(finest) - 1);
            own[MOST_WORD] = max(own[MOST_WORD], kept);
            least_word = min(least_word, kept - INVALID);
        };
        const auto any = [&](uint32_t &word, uint64_t cell, bool valid) {
            survey(word, narrow(cell, type), valid);
        };
        if (type != VICINAL_FLOAT32) {
            vc_type_size(type) == 4 ? table.load<4>(box, any) : table.load<8>(box, any);
        } else if (is_first) {
            table.load<4>(box, [&](uint32_t &word, uint64_t cell, bool valid) {
                survey(word, __uint_as_float((uint32_t)cell), valid);
            });
        } else {
            table.load<4>(box, [&](uint32_t &word, uint64_t cell, bool valid) {
                word = word_of(__uint_as_float((uint32_t)cell), valid);
            });
        }
        if (is_first) {
            own[FINEST] = ~least_bit;
            plan(own);
        }
        return least_word == 0;
    }

    __device__ __forceinline__ static uint32_t valid(uint32_t word) { return word != INVALID; }
    __device__ __forceinline__ static uint32_t positive(uint32_t word) { return (int32_t)word > 0; }

    /* The highest digit keeps the sign. */
    __device__ __forceinline__ uint32_t digit(uint32_t word, int pass) const {
        const float scale = __uint_as_float((uint32_t)(127 - low) << 23);
        const int64_t whole = __float2ll_rn(__uint_as_float(word) * scale);
        return (uint32_t)(whole >> (passes - 1 - pass) * digit_bits) &
               (pass ? (1U << digit_bits) - 1 : UINT32_MAX);
    }
};
