/* Loading, storing and arithmetic for the GPU's kernels on 8-bit pixels. A thread takes 16 columns
 * of a few rows. `across` threads side by side make a group, and a block's groups lie one below the
 * other. Narrow images get narrow groups.
 *
 * The arithmetic is exact, and works on pairs: pixels i and i + 8 lie in the 16-bit halves of a
 * word, so that a pair's left and right neighbors are whole words too. Carries and borrows may pass
 * between the halves, and cancel once a bias has made both halves positive. With a bias of 2^15,
 * the top bit of each half is the result of a comparison. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "ops/edges/cuda/gpu.h"

constexpr int VC_RUN = 16;
constexpr uint32_t VC_BOTH = 0x00010001, VC_TOPS = 0x80008000;

struct vc_byte_job : vc_edge_job {
    int across_bits, groups;
    uint32_t tiles_across, tiles_down;
    bool reads_aligned, writes_aligned; /* every row of a tile starts on 16 bytes */
};

static bool vc_is_aligned(const vc_cells &cells, int64_t col) {
    return ((uintptr_t)(cells.data + col) | cells.row_stride | cells.layer_stride) % 16 == 0;
}

static void vc_allow_repeats(vc_launch &launch, const vc_byte_job &job) {
    launch.parameter_bytes = sizeof job;
    launch.addresses[0] = &job.source.cells.data;
    launch.addresses[1] = &job.targets[0].cells.data;
}

/* What a kernel needs for its launch. Its shared memory holds the tile, and then a line for each
 * group's stores. */
struct vc_byte_kernel {
    const void *kernel;
    int threads, rows, halo, result_size;
    double pixel_cost;
};

static vicinal_status vc_launch_on_bytes(vc_gpu *gpu, const vc_edge_job &given,
                                         const vc_byte_kernel &needs) {
    vc_byte_job job = {given};
    const vc_box &box = job.targets[0].box;
    job.across_bits = (int)vc_clamp(vc_bit_length(vc_ceil_div(box.cols, VC_RUN) - 1), 2, 5);
    const int across = 1 << job.across_bits;
    const int64_t wanted =
        vc_round_up(vc_max(vc_ceil_div(box.rows, needs.rows), 4) * across, VC_WARP);
    const int threads = (int)vc_min(wanted, needs.threads);
    job.groups = threads / across;
    job.tiles_across = (uint32_t)vc_ceil_div(box.cols, across * VC_RUN);
    job.tiles_down = (uint32_t)vc_ceil_div(box.rows, job.groups * needs.rows);
    job.reads_aligned = vc_is_aligned(job.source.cells, box.col - job.source.x.first);
    job.writes_aligned =
        job.targets[0].cells.col_stride == 1 && vc_is_aligned(job.targets[0].cells, 0);
    const int tile_rows = needs.halo ? job.groups * needs.rows + 2 * needs.halo : 0;
    const bool needs_lines = needs.result_size > 1 || !job.writes_aligned || box.cols % VC_RUN;
    const int chunks = tile_rows * (across + 2) + needs_lines * (threads * needs.result_size + 1);
    vc_launch launch = {needs.kernel, box.layers * job.tiles_across * job.tiles_down, threads,
                        (size_t)chunks * 16, threads * needs.rows * VC_RUN * needs.pixel_cost};
    vc_allow_repeats(launch, job);
    return vc_gpu_launch(gpu, &launch, &job);
}

/* PTX's byte permutation: each hexadecimal digit of `selector` picks one of the eight bytes of b:a.
 * Adding 8 to a digit gives that byte's sign in all bits instead. */
__device__ __forceinline__ uint32_t vc_permute(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(selector));
    return result;
}

/* The 16 bytes at any address, from the five words that hold them. */
__device__ __forceinline__ uint4 vc_shift_words(const uint32_t (&w)[5], int bytes) {
    return make_uint4(
        __funnelshift_r(w[0], w[1], 8 * bytes), __funnelshift_r(w[1], w[2], 8 * bytes),
        __funnelshift_r(w[2], w[3], 8 * bytes), __funnelshift_r(w[3], w[4], 8 * bytes));
}

/* Unpacks 16 pixels into pairs, with HALO more on each side, which come from the words `before` and
 * `after`. */
template <int HALO>
__device__ __forceinline__ void vc_unpack_pairs(uint32_t before, uint4 w, uint32_t after,
                                                uint32_t (&pairs)[8 + 2 * HALO]) {
    const uint32_t twos[6] = {vc_permute(before, w.y, 0x7632), vc_permute(w.x, w.z, 0x5410),
                              vc_permute(w.x, w.z, 0x7632),    vc_permute(w.y, w.w, 0x5410),
                              vc_permute(w.y, w.w, 0x7632),    vc_permute(w.z, after, 0x5410)};
#pragma unroll
    for (int i = 0; i < 8 + 2 * HALO; i++) {
        const int at = i + 2 - HALO;
        pairs[i] = at % 2 ? vc_permute(twos[at / 2], 0, 0x4341) : twos[at / 2] & 0x00ff00ff;
    }
}

template <int ROWS, int HALO> struct vc_byte_tile {
    const vc_byte_job &job;
    uint4 *shared;
    int64_t layer, top, left;
    int across, rows, cols; /* `rows` and `cols` end where the box does */
    int lane, group;
    bool has_inner_rows; /* all the tile's rows, with the halo, lie within the source */

    __device__ __forceinline__ vc_byte_tile(const vc_byte_job &job, int64_t first_block,
                                            uint4 *shared)
        : job(job), shared(shared), across(1 << job.across_bits) {
        const vc_box &box = job.targets[0].box;
        const uint32_t block = (uint32_t)first_block + blockIdx.x;
        const uint32_t strip = block / job.tiles_across;
        layer = strip / job.tiles_down;
        top = box.row + (int64_t)(strip % job.tiles_down) * (job.groups * ROWS);
        left = box.col + (int64_t)(block % job.tiles_across) * (across * VC_RUN);
        rows = (int)vc_min(box.row + box.rows - top, job.groups * ROWS);
        cols = (int)vc_min(box.col + box.cols - left, across * VC_RUN);
        lane = threadIdx.x & (across - 1);
        group = threadIdx.x >> job.across_bits;
        const int64_t first = top - HALO - job.source.y.first;
        has_inner_rows = first >= 0 && first + rows + 2 * HALO <= job.source.y.length;
    }

    __device__ __forceinline__ int64_t x() const { return left + lane * VC_RUN; }
    __device__ __forceinline__ int64_t y() const { return top + group * ROWS; }

    /* A chunk is 16 pixels in shared memory. Rows count from the halo's first. */
    __device__ __forceinline__ uint4 *chunk(int row, int index) const {
        return shared + row * (across + 2) + 1 + index;
    }

    /* Loads the left halo, and the columns from chunk `end` on, one pixel at a time. */
    template <int AT_ONCE> __device__ __forceinline__ void load_by_pixel(int end) const {
        const vc_source &source = job.source;
        const int count = HALO + cols + HALO - end * VC_RUN;
        const int bits = vc_bit_length(count - 1);
        const int total = (rows + 2 * HALO) << bits;
#pragma unroll 1
        for (int first = threadIdx.x; first < total; first += AT_ONCE * blockDim.x) {
            uint8_t *places[AT_ONCE];
            uint8_t pixels[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                const int i = min(first + n * (int)blockDim.x, total - 1);
                const int r = i >> bits;
                const int k = min(i - (r << bits), count - 1);
                const int c = k - HALO + (k < HALO ? 0 : end * VC_RUN);
                const int64_t row = vc_locate(&source.y, top - HALO + r);
                const int64_t col = vc_locate(&source.x, left + c);
                const bool exists = row != VC_OUTSIDE && col != VC_OUTSIDE;
                pixels[n] = exists ? __ldg(vc_cell_at(&source.cells, layer, row, col)) : 0;
                places[n] = (r << bits) + k == first + n * blockDim.x ? (uint8_t *)chunk(r, 0) + c
                                                                      : nullptr;
            }
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                if (places[n]) {
                    *places[n] = vc_edge_byte(pixels[n], source.type);
                }
            }
        }
    }

    /* Where the thread's chunk of a row lies, or NULL for zeros. */
    template <bool IS_INNER>
    __device__ __forceinline__ const char *address(const char *origin, int r) const {
        const vc_axis *axis = &job.source.y;
        if (IS_INNER) {
            const int64_t stride = job.source.cells.row_stride;
            return origin + (top - HALO - axis->first) * stride + r * stride;
        }
        const int64_t row = vc_locate(axis, top - HALO + r);
        return row == VC_OUTSIDE ? nullptr : origin + row * job.source.cells.row_stride;
    }

    __device__ __forceinline__ void copy_chunks(const char *origin) const {
        const char *from = address<true>(origin, group);
        uint4 *to = chunk(group, lane);
#pragma unroll
        for (int i = 0; i <= ROWS; i++) {
            if (group + i * job.groups < rows + 2 * HALO) {
                vc_start_copy(to, from);
            }
            from += job.groups * job.source.cells.row_stride;
            to += job.groups * (across + 2);
        }
    }

    template <bool IS_INNER> __device__ __forceinline__ void load_chunks(const char *origin) const {
        constexpr int AT_ONCE = 5;
        const vicinal_type type = job.source.type;
#pragma unroll 1
        for (int first = group; first < rows + 2 * HALO; first += AT_ONCE * job.groups) {
            uint32_t words[AT_ONCE][5];
            int offsets[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const int r = first + i * job.groups;
                const char *from = address<IS_INNER>(origin, min(r, rows + 2 * HALO - 1));
                offsets[i] = (uintptr_t)from & 3;
#pragma unroll
                for (int k = 0; k < 5; k++) {
                    words[i][k] = (IS_INNER || from) && (k < 4 || offsets[i])
                                      ? __ldg((const uint32_t *)(from - offsets[i]) + k)
                                      : 0;
                }
            }
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (type != VICINAL_UINT8) {
                    for (uint32_t &word : words[i]) {
                        word = type == VICINAL_BOOL ? __vsetne4(word, 0) : word ^ 0x80808080;
                    }
                }
                if (first + i * job.groups < rows + 2 * HALO) {
                    *chunk(first + i * job.groups, lane) = vc_shift_words(words[i], offsets[i]);
                }
            }
        }
    }

    /* Loads the tile: by whole chunks as far as their words end within the source's rows, and the
     * rest pixel by pixel. Returns false if the thread's warp then has nothing to do. */
    __device__ __forceinline__ bool load() const {
        const vc_source &source = job.source;
        const bool copies = job.reads_aligned && has_inner_rows && source.type == VICINAL_UINT8;
        const int64_t col = left - source.x.first;
        const int64_t room = source.x.length - col - (job.reads_aligned ? 0 : 3);
        const bool is_dense = source.cells.col_stride == 1 && col >= 0;
        const int end = is_dense ? (int)(vc_clamp(room, 0, cols) / VC_RUN) : 0;
        const char *origin = vc_cell_at(&source.cells, layer, 0, col + lane * VC_RUN);
        if (lane < end) {
            copies           ? copy_chunks(origin)
            : has_inner_rows ? load_chunks<true>(origin)
                             : load_chunks<false>(origin);
        }
        end *VC_RUN == cols ? load_by_pixel<1>(end) : load_by_pixel<4>(end);
        vc_finish_copies();
        __syncthreads();
        return __any_sync(VC_ALL_LANES, group * ROWS < rows);
    }

    /* Unpacks one of the thread's rows into pairs, starting HALO pixels to its left. */
    __device__ __forceinline__ void unpack(int row, uint32_t (&pairs)[8 + 2 * HALO]) const {
        const uint4 *own = chunk(group * ROWS + row, lane);
        vc_unpack_pairs<HALO>(((const uint32_t *)own)[-1], *own, ((const uint32_t *)own)[4], pairs);
    }

    /* A bit for each of the thread's columns, from `margin` to its left, that is in the frame. */
    __device__ __forceinline__ uint32_t framed_columns(int margin) const {
        const int count = VC_RUN + 2 * margin;
        const int begin = (int)vc_clamp(job.spec.left - x() + margin, 0, count);
        return (1U << vc_clamp(job.spec.right - x() + margin, begin, count)) - (1U << begin);
    }
};

/* Stores a thread's results, a row of 16 at a time, each of SIZE bytes. The whole warp must call
 * it. Unless the results are single bytes in aligned rows, they pass through shared memory, so that
 * they can be stored as aligned chunks. */
template <int SIZE> struct vc_byte_writer {
    const vc_cells &cells;
    char *out;
    uint4 *line;
    int lane, across, cols, rows_left;
    bool is_direct;

    template <int ROWS, int HALO>
    __device__ __forceinline__ vc_byte_writer(const vc_byte_tile<ROWS, HALO> &tile, int output)
        : cells(tile.job.targets[output].cells),
          out(vc_target_at(&tile.job.targets[output], tile.layer, tile.y(), tile.left)),
          line(tile.chunk(HALO ? tile.job.groups * ROWS + 2 * HALO : 0, -1) +
               tile.group * tile.across * SIZE),
          lane(tile.lane), across(tile.across), cols(tile.cols),
          rows_left(tile.rows - tile.group * ROWS),
          is_direct(SIZE == 1 && tile.job.writes_aligned && cols % VC_RUN == 0) {
        if (is_direct) {
            out += lane * VC_RUN;
            rows_left = lane * VC_RUN < cols ? rows_left : 0;
        }
    }

    __device__ __forceinline__ void store(const uint32_t (&w)[4 * SIZE]) {
        if (!is_direct) {
            __syncwarp();
#pragma unroll
            for (int i = 0; i < SIZE; i++) {
                line[lane * SIZE + i] =
                    make_uint4(w[4 * i], w[4 * i + 1], w[4 * i + 2], w[4 * i + 3]);
            }
            __syncwarp();
            if (rows_left > 0) {
                store_line();
            }
        } else if (rows_left > 0) {
            *(uint4 *)out = make_uint4(w[0], w[1], w[2], w[3]);
        }
        rows_left--;
        out += cells.row_stride;
    }

    __device__ __forceinline__ void store_line() const {
        const unsigned bytes = cols * SIZE;
        const unsigned head =
            cells.col_stride == SIZE ? min(-(unsigned)(uintptr_t)out % 16, bytes) : bytes;
        const int chunks = (bytes - head) / 16;
#pragma unroll
        for (int i = 0; i < SIZE; i++) {
            const int index = lane + i * across;
            if (SIZE > 1 && index < chunks && head == 0) {
                ((uint4 *)out)[index] = line[index];
            } else if (index < chunks) {
                const uint32_t *from = (const uint32_t *)(line + index) + head / 4;
                const uint32_t words[5] = {from[0], from[1], from[2], from[3],
                                           head % 4 ? from[4] : 0};
                ((uint4 *)(out + head))[index] = vc_shift_words(words, head % 4);
            }
        }
#pragma unroll 1
        for (int i = lane; i < cols - chunks * (16 / SIZE); i += across) {
            const unsigned at = i * SIZE < head ? i : i + chunks * (16 / SIZE);
            vc_write_bits(out + at * cells.col_stride, SIZE,
                          vc_read_bits((const char *)line + at * SIZE, SIZE));
        }
    }
};

/* The gradients of COUNT pairs, from three rows of COUNT + 2 pairs. `bias` is added to both gx and
 * gy. */
template <int COUNT>
__device__ __forceinline__ void
vc_pair_slopes(const uint32_t *above, const uint32_t *row, const uint32_t *below, uint32_t side,
               uint32_t middle, uint32_t bias, uint32_t (&gx)[COUNT], uint32_t (&gy)[COUNT]) {
    uint32_t sums[COUNT + 2];
    uint32_t rises[COUNT + 2];
#pragma unroll
    for (int i = 0; i < COUNT + 2; i++) {
        sums[i] = (above[i] + below[i]) * side + row[i] * middle;
        rises[i] = below[i] - above[i];
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        gx[i] = sums[i + 2] - sums[i] + bias;
        gy[i] = (rises[i] + rises[i + 2]) * side + bias + rises[i + 1] * middle;
    }
}

/* The absolute values of two halves that have a bias of 2^15. The results have that bias too. */
__device__ __forceinline__ uint32_t vc_pair_absolute(uint32_t biased) {
    return __vmaxu2(biased, 2 * VC_TOPS - biased);
}

/* gx² + gy² of one half of such a pair. */
__device__ __forceinline__ int vc_half_squares(uint32_t gx, uint32_t gy, int half) {
    const int x = (int)(half ? gx >> 16 : gx & 0xffff) - 0x8000;
    const int y = (int)(half ? gy >> 16 : gy & 0xffff) - 0x8000;
    return x * x + y * y;
}
