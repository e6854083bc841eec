/* The kernels of wide_windows.cu that survey the data, and that build a strip of one digit's
 * summed-area table. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "sums/cuda/gpu.h"
#include "sums/exact/limbs.h"

namespace {

constexpr int THREADS = 256;
constexpr int SURVEY_ROWS = 32;
constexpr int SURVEY_COLS = 192;

/* The finite values are multiples of 2^low, and below 2^high. */
struct bit_range {
    int low, high, has_infinities;
};

/* The planes are the digits from the lowest up, then the infinities, then the counts. */
struct plane_list {
    int low, bits, digits;
    bool has_infinities, has_counts, is_narrow;

    __host__ __device__ int count() const { return digits + has_infinities + has_counts; }
};

struct wide_parameters {
    vc_focal_job job;
    plane_list planes;
    vc_box piece; /* of the results; for the survey, of the input */
    bit_range *range;
    int64_t *sums;       /* one plane after another */
    void *table, *above; /* the strip, and the row above it */
    int64_t width;       /* of the table */
    int plane;
    int64_t first, last; /* the table rows of the strip */
    int64_t first_result;
};

__global__ void __launch_bounds__(THREADS) survey(const wide_parameters p, int64_t first_block) {
    const vc_box box =
        vc_box_piece(&p.piece, 1, SURVEY_ROWS, SURVEY_COLS, first_block + blockIdx.x);
    const vc_tile tile = {box.layer, box.row, box.col, (int)box.rows, (int)box.cols};
    int low = INT32_MAX;
    int high = INT32_MIN;
    vc_load_tile(p.job.source, tile, [&](int, int, uint64_t bits, vicinal_type type, bool valid) {
        const vc_term term = vc_cell_term(bits, type);
        if (!valid || term.magnitude == 0 || (p.job.spec.is_habitat && term.negative)) {
            return;
        }
        if (term.exponent == VC_INFINITE_EXPONENT) {
            p.range->has_infinities = 1;
            return;
        }
        low = min(low, term.exponent + __ffsll((long long)term.magnitude) - 1);
        high = max(high, term.exponent + vc_bit_length(term.magnitude));
    });
    low = vc_warp_reduce(low, [](int a, int b) { return min(a, b); });
    high = vc_warp_reduce(high, [](int a, int b) { return max(a, b); });
    if (vc_lane() == 0 && (low < p.range->low || high > p.range->high)) {
        atomicMin(&p.range->low, low);
        atomicMax(&p.range->high, high);
    }
}

__device__ __forceinline__ uint64_t digit_of(const plane_list &planes, int plane, vc_term term,
                                             bool valid) {
    const bool is_infinite = term.exponent == VC_INFINITE_EXPONENT;
    if (plane >= planes.digits + planes.has_infinities) {
        return valid;
    }
    if (plane == planes.digits) {
        return (uint64_t)is_infinite << 32 * term.negative;
    }
    const int shift = term.exponent - (planes.low + plane * planes.bits);
    if (is_infinite || shift >= 64 || shift <= -64) {
        return 0;
    }
    const uint64_t digit = (shift < 0 ? term.magnitude >> -shift : term.magnitude << shift) &
                           ((1ULL << planes.bits) - 1);
    return term.negative ? 0 - digit : digit;
}

/* A block makes the running sums along one row of the strip. */
template <class Word>
__global__ void __launch_bounds__(THREADS) sum_rows(const wide_parameters p, int64_t first_block) {
    __shared__ Word totals[2][THREADS / VC_WARP];
    const int64_t row = first_block + blockIdx.x;
    const int64_t y = p.piece.row - p.job.footprint.reach_rows - 1 + p.first + row;
    const int64_t left = p.piece.col - p.job.footprint.reach_cols - 1;
    constexpr int EACH = 4; /* neighboring cells of a thread, of which a row has a multiple */
    const vc_source &source = p.job.source;
    const int64_t located = vc_locate(&source.y, y);
    Word carry = 0;
    int turn = 0;
    for (int64_t c = threadIdx.x * EACH; c - threadIdx.x * EACH < p.width;
         c += THREADS * EACH, turn ^= 1) {
        uint64_t bits[EACH];
        bool valid[EACH];
        const auto read = [&](vicinal_type type) {
#pragma unroll
            for (int k = 0; k < EACH; k++) {
                valid[k] = vc_source_read(&source, type, p.piece.layer, located,
                                          vc_locate(&source.x, left + c + k), bits + k);
            }
        };
        source.type == VICINAL_FLOAT32 ? read(VICINAL_FLOAT32) : read(source.type);
        struct alignas(16) {
            Word at[EACH];
        } sums;
        Word own = 0;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            const vc_term term =
                valid[k] ? vc_term_of(&p.job.spec, bits[k], source.type) : vc_integer_term(0, 0);
            sums.at[k] = own += (Word)digit_of(p.planes, p.plane, term, valid[k]);
        }
        Word before = vc_warp_running_sum(own);
        if (vc_lane() == VC_WARP - 1) {
            totals[turn][vc_warp()] = before;
        }
        __syncthreads();
        before -= own;
#pragma unroll
        for (int warp = 0; warp < THREADS / VC_WARP; warp++) {
            before += warp == vc_warp() ? carry : 0;
            carry += totals[turn][warp];
        }
        for (Word &sum : sums.at) {
            sum += before;
        }
        if (c < p.width) {
            *(decltype(sums) *)((Word *)p.table + row * p.width + c) = sums;
        }
    }
}

/* A block runs down a warp's width of the strip's columns. Its warps take a few rows each in turn.
 */
template <class Word>
__global__ void __launch_bounds__(THREADS, 2)
    sum_columns(const wide_parameters p, int64_t first_block) {
    constexpr int WARPS = THREADS / VC_WARP;
    constexpr int BATCH = 16;
    const int64_t c = (first_block + blockIdx.x) * VC_WARP + vc_lane();
    const int rows = c < p.width ? (int)(p.last - p.first) : 0;
    __shared__ Word totals[WARPS][VC_WARP];
    Word carry = p.first && rows ? ((Word *)p.above)[c] : 0;
    for (int r = vc_warp() * BATCH; r - vc_warp() * BATCH < p.last - p.first; r += WARPS * BATCH) {
        Word *column = (Word *)p.table + r * p.width + c;
        Word sums[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            sums[k] = r + k < rows ? column[k * p.width] : 0;
        }
#pragma unroll
        for (int k = 1; k < BATCH; k++) {
            sums[k] += sums[k - 1];
        }
        totals[vc_warp()][vc_lane()] = sums[BATCH - 1];
        __syncthreads();
        Word before = 0;
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            before = warp == vc_warp() ? carry : before;
            carry += totals[warp][vc_lane()];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (r + k < rows) {
                column[k * p.width] = before + sums[k];
            }
        }
    }
    if (rows && vc_warp() == 0) {
        ((Word *)p.above)[c] = carry;
    }
}

} // namespace
