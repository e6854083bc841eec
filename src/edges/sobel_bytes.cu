/* Gradients, magnitudes and edge maps of 8-bit pixels, in pairs (see byte_tile.cuh). */
#include "edges/byte_tile.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int ROWS = 4;
using Tile = vc_byte_tile<ROWS, 1>;

/* A writer that zeroes the results outside the frame. */
template <int SIZE> struct Writer : vc_byte_writer<SIZE> {
    uint32_t columns, framed_rows; /* a bit for each; all are set unless the border is skipped */

    __device__ __forceinline__ Writer(const Tile &tile, int output)
        : vc_byte_writer<SIZE>(tile, output), columns(0xffff), framed_rows(~0U) {
        if (tile.job.rule.top) {
            const int64_t last = vc_clamp(tile.job.rule.bottom - tile.y(), 0, ROWS);
            columns = tile.framed_columns(0);
            framed_rows = ((1U << last) - 1) & ~(tile.y() == 0);
        }
    }

    __device__ __forceinline__ void finish(uint32_t (&words)[4 * SIZE]) {
        const uint32_t keep = framed_rows & 1 ? columns : 0;
        if (keep != 0xffff) {
#pragma unroll
            for (int i = 0; i < VC_RUN; i++) {
                const uint32_t cell = (0xffffffffU >> (32 - 8 * SIZE)) << (i * SIZE % 4 * 8);
                words[i * SIZE / 4] &= keep >> i & 1 ? ~0U : ~cell;
            }
        }
        framed_rows >>= 1;
        this->store(words);
    }
};

__device__ __forceinline__ void finish_pairs(Writer<2> &writer, const uint32_t (&pairs)[8],
                                             uint32_t flip) {
    uint32_t words[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        words[i] =
            vc_permute(pairs[i % 4 * 2], pairs[i % 4 * 2 + 1], i < 4 ? 0x5410 : 0x7632) ^ flip;
    }
    writer.finish(words);
}

/* From the top bits of the halves. */
__device__ __forceinline__ void finish_flags(Writer<1> &writer, const uint32_t (&flags)[8]) {
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const uint32_t first = vc_permute(flags[4 * i], flags[4 * i + 1], 0xfbd9);
        const uint32_t second = vc_permute(flags[4 * i + 2], flags[4 * i + 3], 0xfbd9);
        words[i] = vc_permute(first, second, 0x5410);
        words[i + 2] = vc_permute(first, second, 0x7632);
    }
    writer.finish(words);
}

template <vc_edge_result RESULT, bool IS_L2, int SIZE>
__device__ __forceinline__ void finish_row(Writer<SIZE> &writer, Writer<SIZE> &second, int level,
                                           const uint32_t (&gx)[8], const uint32_t (&gy)[8]) {
    uint32_t pairs[8];
    if constexpr (RESULT == VC_GRADIENT) {
        finish_pairs(writer, gx, VC_TOPS);
        finish_pairs(second, gy, VC_TOPS);
    } else if constexpr (RESULT == VC_MAGNITUDE && IS_L2) {
        uint32_t words[VC_RUN];
#pragma unroll
        for (int i = 0; i < VC_RUN; i++) {
            words[i] = __float_as_uint(sqrtf((float)vc_half_squares(gx[i % 8], gy[i % 8], i / 8)));
        }
        writer.finish(words);
    } else if constexpr (RESULT == VC_MAGNITUDE) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            pairs[i] = vc_pair_absolute(gx[i]) + vc_pair_absolute(gy[i]) - 2 * VC_TOPS;
        }
        finish_pairs(writer, pairs, 0);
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
        finish_flags(writer, pairs);
    }
}

template <vc_edge_result RESULT, bool IS_L2>
__global__ void __launch_bounds__(THREADS) any_kernel(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const Tile tile(job, first_block, shared);
    if (!tile.load()) {
        return;
    }
    constexpr int SIZE = RESULT == VC_THRESHOLD ? 1 : IS_L2 ? 4 : 2;
    Writer<SIZE> writer(tile, 0);
    Writer<SIZE> second(tile, 1);
    uint32_t pixels[3][10];
    tile.unpack(0, pixels[0]);
    tile.unpack(1, pixels[1]);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        uint32_t gx[8];
        uint32_t gy[8];
        tile.unpack(row + 2, pixels[(row + 2) % 3]);
        vc_pair_slopes(pixels[row % 3], pixels[(row + 1) % 3], pixels[(row + 2) % 3], job.rule.side,
                       job.rule.middle, RESULT == VC_THRESHOLD && !IS_L2 ? 0 : VC_TOPS, gx, gy);
        finish_row<RESULT, IS_L2>(writer, second, job.rule.whole_low, gx, gy);
    }
}

/* With Sobel's weights, |gx| + |gy| is twice the larger difference between two of the 2 × 2 sums
 * that meet at a pixel across a diagonal. */
__global__ void __launch_bounds__(THREADS, 8)
    sobel_map(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const Tile tile(job, first_block, shared);
    if (!tile.load()) {
        return;
    }
    Writer<1> writer(tile, 0);
    const uint32_t bias = VC_TOPS - ((job.rule.whole_low >> 1) + 1) * VC_BOTH;
    uint32_t twos[9] = {};
    uint32_t fours[2][9];
#pragma unroll
    for (int row = 0; row < ROWS + 2; row++) {
        uint32_t pixels[10];
        uint32_t *below = fours[row % 2];
        const uint32_t *above = fours[1 - row % 2];
        tile.unpack(row, pixels);
#pragma unroll
        for (int i = 0; i < 9; i++) {
            below[i] = twos[i] + (pixels[i] + pixels[i + 1]);
            twos[i] = pixels[i] + pixels[i + 1];
        }
        if (row >= 2) {
            uint32_t flags[8];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                flags[i] = (bias + below[i + 1] - above[i]) | (bias - below[i + 1] + above[i]) |
                           (bias + above[i + 1] - below[i]) | (bias - above[i + 1] + below[i]);
            }
            finish_flags(writer, flags);
        }
    }
}

auto kernel_for(const vc_edge_rule &rule) {
    if (rule.result == VC_GRADIENT) {
        return any_kernel<VC_GRADIENT, false>;
    }
    if (rule.result == VC_MAGNITUDE) {
        return rule.is_l2 ? any_kernel<VC_MAGNITUDE, true> : any_kernel<VC_MAGNITUDE, false>;
    }
    return rule.is_l2         ? any_kernel<VC_THRESHOLD, true>
           : rule.middle == 2 ? sobel_map
                              : any_kernel<VC_THRESHOLD, false>;
}

} // namespace

vicinal_status vc_sobel_of_bytes(vc_gpu *gpu, const vc_edge_job *job) {
    return vc_launch_on_bytes(gpu, *job,
                              {(const void *)kernel_for(job->rule), THREADS, ROWS, 1,
                               vc_type_size(job->targets[0].type), 150});
}
