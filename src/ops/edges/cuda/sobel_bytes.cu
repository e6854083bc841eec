/* The GPU's kernels for the gradients, magnitudes and edge maps of 8-bit pixels. They work on pairs
 * of pixels in exact integers (see byte_tile.cuh). */
#include "ops/edges/cuda/byte_tile.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int ROWS = 4;
constexpr double PIXEL_COST = 150;
using Tile = vc_byte_tile<ROWS, 1>;

/* A writer that zeroes the results outside the frame. */
template <int SIZE> struct Writer : vc_byte_writer<SIZE> {
    uint32_t columns, framed_rows; /* a bit for each; all are set unless the border is skipped */

    __device__ __forceinline__ Writer(const Tile &tile, int output)
        : vc_byte_writer<SIZE>(tile, output), columns(0xffff), framed_rows(~0U) {
        if (tile.job.spec.top) {
            const int64_t last = vc_clamp(tile.job.spec.bottom - tile.y(), 0, ROWS);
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

/* Turns the top bit of each half into a byte of 0 or 255, in the order of the pixels. */
__device__ __forceinline__ void pack_flags(const uint32_t (&flags)[8], uint32_t (&words)[4]) {
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const uint32_t first = vc_permute(flags[4 * i], flags[4 * i + 1], 0xfbd9);
        const uint32_t second = vc_permute(flags[4 * i + 2], flags[4 * i + 3], 0xfbd9);
        words[i] = vc_permute(first, second, 0x5410);
        words[i + 2] = vc_permute(first, second, 0x7632);
    }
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
        uint32_t words[4];
        pack_flags(pairs, words);
        writer.finish(words);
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
        vc_pair_slopes(pixels[row % 3], pixels[(row + 1) % 3], pixels[(row + 2) % 3], job.spec.side,
                       job.spec.middle, RESULT == VC_THRESHOLD && !IS_L2 ? 0 : VC_TOPS, gx, gy);
        finish_row<RESULT, IS_L2>(writer, second, job.spec.whole_low, gx, gy);
    }
}

/* With Sobel's weights, |gx| + |gy| is twice the larger difference between two of the 2 × 2 sums
 * that meet at a pixel across a diagonal. */
template <class Unpack, class Store>
__device__ __forceinline__ void map_rows(const vc_byte_job &job, Unpack unpack, Store store) {
    const uint32_t bias = VC_TOPS - ((job.spec.whole_low >> 1) + 1) * VC_BOTH;
    uint32_t twos[9] = {};
    uint32_t fours[2][9];
#pragma unroll
    for (int row = 0; row < ROWS + 2; row++) {
        uint32_t pixels[10];
        uint32_t *below = fours[row % 2];
        const uint32_t *above = fours[1 - row % 2];
        unpack(row, pixels);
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
            uint32_t words[4];
            pack_flags(flags, words);
            store(row - 2, words);
        }
    }
}

__global__ void __launch_bounds__(THREADS, 8)
    sobel_map(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const Tile tile(job, first_block, shared);
    if (!tile.load()) {
        return;
    }
    Writer<1> writer(tile, 0);
    map_rows(
        job, [&](int row, uint32_t(&pixels)[10]) { tile.unpack(row, pixels); },
        [&](int, uint32_t(&words)[4]) { writer.finish(words); });
}

/* Where all rows are whole, aligned chunks, a thread reads its pixels straight into registers. */
__global__ void __launch_bounds__(THREADS)
    sobel_map_directly(const vc_byte_job job, int64_t first_block) {
    const vc_source &source = job.source;
    const vc_target &target = job.targets[0];
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t strip = block / job.tiles_across;
    const uint32_t layer = strip / job.tiles_down;
    const int64_t col = ((int64_t)(block % job.tiles_across) * VC_WARP + vc_lane()) * VC_RUN;
    const int64_t row =
        ((int64_t)(strip % job.tiles_down) * (THREADS / VC_WARP) + vc_warp()) * ROWS;
    const int64_t own = target.box.col + col - source.x.first;
    const bool is_inner = __all_sync(VC_ALL_LANES, own > 0 && own + VC_RUN < source.x.length);
    if (col >= target.box.cols || row >= target.box.rows) {
        return;
    }
    const int64_t x = target.box.col + col;
    const int64_t top = target.box.row + row - 1 - source.y.first;

    uint4 chunks[ROWS + 2];
    uint8_t sides[ROWS + 2][2];
    if (top >= 0 && top + ROWS + 2 <= source.y.length && is_inner) {
        const char *from = vc_cell_at(&source.cells, layer, top, 0) + own;
#pragma unroll
        for (int r = 0; r < ROWS + 2; r++, from += source.cells.row_stride) {
            chunks[r] = __ldg((const uint4 *)from);
            sides[r][0] = __ldg((const uint8_t *)from - 1);
            sides[r][1] = __ldg((const uint8_t *)from + VC_RUN);
        }
    } else {
        const int64_t beside[2] = {vc_locate(&source.x, x - 1), vc_locate(&source.x, x + VC_RUN)};
#pragma unroll
        for (int r = 0; r < ROWS + 2; r++) {
            const int64_t at = vc_locate(&source.y, source.y.first + top + r);
            const uint8_t *from = (const uint8_t *)vc_cell_at(&source.cells, layer, at, 0);
            chunks[r] = at == VC_OUTSIDE ? uint4{} : __ldg((const uint4 *)(from + own));
#pragma unroll
            for (int k = 0; k < 2; k++) {
                sides[r][k] =
                    at == VC_OUTSIDE || beside[k] == VC_OUTSIDE ? 0 : __ldg(from + beside[k]);
            }
        }
    }
    char *out = vc_cell_at(&target.cells, layer, row, 0) + col;
    const int rows = (int)vc_min(target.box.rows - row, ROWS);
    map_rows(
        job,
        [&](int r, uint32_t(&pixels)[10]) {
            vc_unpack_pairs<1>((uint32_t)sides[r][0] << 24, chunks[r], sides[r][1], pixels);
        },
        [&](int r, uint32_t(&words)[4]) {
            if (r < rows) {
                *(uint4 *)(out + r * target.cells.row_stride) = {words[0], words[1], words[2],
                                                                 words[3]};
            }
        });
}

bool maps_directly(const vc_edge_job &job) {
    const vc_source &source = job.source;
    const vc_target &target = job.targets[0];
    const int64_t col = target.box.col - source.x.first;
    return source.type == VICINAL_UINT8 && !job.spec.top && target.box.cols % VC_RUN == 0 &&
           target.box.cols >= VC_WARP * VC_RUN && col >= 0 &&
           col + target.box.cols <= source.x.length && source.cells.col_stride == 1 &&
           vc_is_aligned(source.cells, col) && target.cells.col_stride == 1 &&
           vc_is_aligned(target.cells, 0);
}

auto kernel_for(const vc_edge_spec &spec) {
    if (spec.result == VC_GRADIENT) {
        return any_kernel<VC_GRADIENT, false>;
    }
    if (spec.result == VC_MAGNITUDE) {
        return spec.is_l2 ? any_kernel<VC_MAGNITUDE, true> : any_kernel<VC_MAGNITUDE, false>;
    }
    return spec.is_l2         ? any_kernel<VC_THRESHOLD, true>
           : spec.middle == 2 ? sobel_map
                              : any_kernel<VC_THRESHOLD, false>;
}

} // namespace

vicinal_status vc_sobel_of_bytes(vc_gpu *gpu, const vc_edge_job *job) {
    const auto kernel = kernel_for(job->spec);
    if (kernel == sobel_map && maps_directly(*job)) {
        const vc_box &box = job->targets[0].box;
        vc_byte_job direct = {*job};
        direct.tiles_across = (uint32_t)vc_ceil_div(box.cols, VC_WARP * VC_RUN);
        direct.tiles_down = (uint32_t)vc_ceil_div(box.rows, THREADS / VC_WARP * ROWS);
        vc_launch launch = {(const void *)sobel_map_directly,
                            box.layers * direct.tiles_across * direct.tiles_down, THREADS, 0,
                            THREADS * ROWS * VC_RUN * PIXEL_COST};
        vc_allow_repeats(launch, direct);
        vc_note_method(vc_gpu_context(gpu), "edge_registers");
        return vc_gpu_launch(gpu, &launch, &direct);
    }
    vc_note_method(vc_gpu_context(gpu), kernel == sobel_map ? "edge_diagonals" : "edge_bytes");
    return vc_launch_on_bytes(
        gpu, *job,
        {(const void *)kernel, THREADS, ROWS, 1, vc_type_size(job->targets[0].type), PIXEL_COST});
}
