/* Gradients, magnitudes and edge maps of 8-bit pixels, in pairs (see byte_tile.cuh). */
#include "edges/byte_tile.cuh"

namespace {

#ifndef SOBEL_THREADS
#define SOBEL_THREADS 128
#define SOBEL_ROWS 8
#endif
constexpr int THREADS = SOBEL_THREADS;
constexpr int ROWS = SOBEL_ROWS;
using Tile = vc_byte_tile<ROWS, 1>;

/* Zeroes the results whose bit in `keep` is clear, and stores them. */
template <int SIZE>
__device__ __forceinline__ void finish(const Tile &tile, int output, int row, uint32_t keep,
                                       uint32_t (&words)[4 * SIZE]) {
    if (keep != 0xffff) {
#pragma unroll
        for (int i = 0; i < VC_RUN; i++) {
            const uint32_t cell = (0xffffffffU >> (32 - 8 * SIZE)) << (i * SIZE % 4 * 8);
            words[i * SIZE / 4] &= keep >> i & 1 ? ~0U : ~cell;
        }
    }
    tile.store<SIZE>(tile.job.targets[output], row, words);
}

__device__ __forceinline__ void finish_pairs(const Tile &tile, int output, int row, uint32_t keep,
                                             const uint32_t (&pairs)[8], uint32_t flip) {
    uint32_t words[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        words[i] =
            vc_permute(pairs[i % 4 * 2], pairs[i % 4 * 2 + 1], i < 4 ? 0x5410 : 0x7632) ^ flip;
    }
    finish<2>(tile, output, row, keep, words);
}

/* From the top bits of the halves. */
__device__ __forceinline__ void finish_flags(const Tile &tile, int row, uint32_t keep,
                                             const uint32_t (&flags)[8]) {
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const uint32_t first = vc_permute(flags[4 * i], flags[4 * i + 1], 0xfbd9);
        const uint32_t second = vc_permute(flags[4 * i + 2], flags[4 * i + 3], 0xfbd9);
        words[i] = vc_permute(first, second, 0x5410);
        words[i + 2] = vc_permute(first, second, 0x7632);
    }
    finish<1>(tile, 0, row, keep, words);
}

template <vc_edge_result RESULT, bool IS_L2>
__device__ __forceinline__ void finish_row(const Tile &tile, int row, uint32_t keep,
                                           const uint32_t (&gx)[8], const uint32_t (&gy)[8]) {
    const int level = tile.job.rule.whole_low;
    uint32_t pairs[8];
    if (RESULT == VC_GRADIENT) {
        finish_pairs(tile, 0, row, keep, gx, VC_TOPS);
        finish_pairs(tile, 1, row, keep, gy, VC_TOPS);
    } else if (RESULT == VC_MAGNITUDE && IS_L2) {
        uint32_t words[VC_RUN];
#pragma unroll
        for (int i = 0; i < VC_RUN; i++) {
            words[i] = __float_as_uint(sqrtf((float)vc_half_squares(gx[i % 8], gy[i % 8], i / 8)));
        }
        finish<4>(tile, 0, row, keep, words);
    } else if (RESULT == VC_MAGNITUDE) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            pairs[i] = vc_pair_absolute(gx[i]) + vc_pair_absolute(gy[i]) - 2 * VC_TOPS;
        }
        finish_pairs(tile, 0, row, keep, pairs, 0);
    } else {
        /* |gx| + |gy| is the largest of ±gx ± gy. */
        const uint32_t bias = VC_TOPS - (level + 1) * VC_BOTH;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            pairs[i] = IS_L2 ? vc_permute(level - vc_half_squares(gx[i], gy[i], 0),
                                          level - vc_half_squares(gx[i], gy[i], 1), 0x7632)
                             : (bias + gx[i] + gy[i]) | (bias + gx[i] - gy[i]) |
                                   (bias - gx[i] + gy[i]) | (bias - gx[i] - gy[i]);
        }
        finish_flags(tile, row, keep, pairs);
    }
}

template <vc_edge_result RESULT, bool IS_L2, bool IS_SOBEL>
__global__ void __launch_bounds__(THREADS) sobel_bytes(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const Tile tile(job, first_block, shared);
    if (!tile.load()) {
        return;
    }
    const vc_edge_rule &rule = job.rule;
    const uint32_t columns = rule.top ? tile.framed_columns(0) : 0xffff;
    const int first = (int)vc_clamp(rule.top - tile.y(), 0, ROWS);
    const int last = rule.top ? (int)vc_clamp(rule.bottom - tile.y(), 0, ROWS) : ROWS;
    uint32_t pixels[3][10];
    tile.unpack(0, pixels[0]);
    tile.unpack(1, pixels[1]);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        uint32_t gx[8];
        uint32_t gy[8];
        tile.unpack(row + 2, pixels[(row + 2) % 3]);
        vc_pair_slopes(pixels[row % 3], pixels[(row + 1) % 3], pixels[(row + 2) % 3],
                       IS_SOBEL ? 1 : rule.side, IS_SOBEL ? 2 : rule.middle,
                       RESULT == VC_THRESHOLD && !IS_L2 ? 0 : VC_TOPS, gx, gy);
        finish_row<RESULT, IS_L2>(tile, row, row >= first && row < last ? columns : 0, gx, gy);
    }
}

auto kernel_for(const vc_edge_rule &rule) {
    if (rule.result == VC_GRADIENT) {
        return sobel_bytes<VC_GRADIENT, false, false>;
    }
    if (rule.result == VC_MAGNITUDE) {
        return rule.is_l2 ? sobel_bytes<VC_MAGNITUDE, true, false>
                          : sobel_bytes<VC_MAGNITUDE, false, false>;
    }
    return rule.is_l2         ? sobel_bytes<VC_THRESHOLD, true, false>
           : rule.middle == 2 ? sobel_bytes<VC_THRESHOLD, false, true>
                              : sobel_bytes<VC_THRESHOLD, false, false>;
}

} // namespace

vicinal_status vc_sobel_of_bytes(vc_gpu *gpu, const vc_edge_job *job) {
    return vc_launch_on_bytes(gpu, *job,
                              {(const void *)kernel_for(job->rule), THREADS, ROWS, 1,
                               vc_type_size(job->targets[0].type), 150});
}
