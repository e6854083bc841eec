/* What kernels share: reading a tile with its halo, and reductions over a block. */
#pragma once

#include "base/cell.h"

#include <type_traits>

constexpr int VC_WARP = 32;
constexpr unsigned VC_ALL_LANES = 0xffffffffU;

__device__ __forceinline__ int vc_lane() { return threadIdx.x % VC_WARP; }
__device__ __forceinline__ int vc_warp() { return threadIdx.x / VC_WARP; }
__device__ __forceinline__ int vc_warps() { return blockDim.x / VC_WARP; }

/* This block's piece of a box, one layer deep, as vc_box_piece gives it. No box has 2^32 tiles, and
 * 64-bit division would cost more than a short kernel's work. */
__device__ __forceinline__ vc_box vc_block_piece(const vc_box &box, int rows, int cols,
                                                 int64_t first_block) {
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t across = (uint32_t)vc_ceil_div(box.cols, cols);
    const uint32_t down = (uint32_t)vc_ceil_div(box.rows, rows);
    const int64_t row = (int64_t)(block / across % down) * rows;
    const int64_t col = (int64_t)(block % across) * cols;
    return {box.layer + block / across / down,
            box.row + row,
            box.col + col,
            1,
            vc_min(rows, box.rows - row),
            vc_min(cols, box.cols - col)};
}

/* A kernel whose launch has `waits_itself` calls this before it touches device memory, and reads
 * nothing by __ldg, which the compiler may move ahead. It also lets the next such kernel start. */
__device__ __forceinline__ void vc_wait_for_earlier_work() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

/* Starts an asynchronous copy of 16 aligned bytes to shared memory. Cards before sm_80 copy them at
 * once. */
__device__ __forceinline__ void vc_start_copy(void *shared, const void *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(
                     (uint32_t)__cvta_generic_to_shared(shared)),
                 "l"(from)
                 : "memory");
#else
    *(uint4 *)shared = __ldg((const uint4 *)from);
#endif
}

/* Waits for the copies that this thread has started. */
__device__ __forceinline__ void vc_finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Prefetches the cache line at this address in device memory. */
__device__ __forceinline__ void vc_prefetch_line(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/* A rectangle of input, which may overhang the region and the grid. */
struct vc_tile {
    int64_t layer, top, left;
    int rows, cols;
};

/* A warp takes a row at a time, and has all of a thread's reads in flight before it uses one. The
 * cells from `begin` to `end` of each row are dense, and the others lie outside the grid. */
template <vicinal_type TYPE, class Put>
__device__ __forceinline__ void vc_load_dense_tile(const vc_source &source, const vc_tile &tile,
                                                   int begin, int end, Put &put) {
    constexpr int READS = 6;
    const int size = vc_type_size(TYPE);
#pragma unroll 1
    for (int r = vc_warp(); r < tile.rows; r += vc_warps()) {
        const int64_t row = vc_locate(&source.y, tile.top + r);
        const unsigned inside = row == VC_OUTSIDE ? 0 : end - begin;
        const char *cells =
            vc_cell_at(&source.cells, tile.layer, row, 0) + (tile.left - source.x.first) * size;
#pragma unroll 1
        for (int first = vc_lane(); first - vc_lane() < tile.cols; first += READS * VC_WARP) {
            uint64_t bits[READS];
#pragma unroll
            for (int k = 0; k < READS; k++) {
                const bool is_inside = (unsigned)(first + k * VC_WARP - begin) < inside;
                bits[k] =
                    is_inside
                        ? vc_read_bits(cells + (int64_t)first * size + k * VC_WARP * size, size)
                        : 0;
            }
#pragma unroll
            for (int k = 0; k < READS; k++) {
                const int c = first + k * VC_WARP;
                const bool valid =
                    ((unsigned)(c - begin) < inside) &
                    !vc_bits_are_nodata(bits[k], size, source.nodata_mask, source.nodata_bits) &
                    !vc_bits_are_nan(bits[k], TYPE);
                if (c < tile.cols) {
                    put(r, c, bits[k], TYPE, valid);
                }
            }
        }
    }
}

/* Calls put(row, col, bits, type, valid) once for each cell of the tile. Row r falls to warp
 * r % vc_warps(). On the usual, dense path `type` is a constant there. */
template <class Put>
__device__ __forceinline__ void vc_load_tile(const vc_source &source, const vc_tile &tile,
                                             Put put) {
    const int begin = (int)vc_clamp(source.x.first - tile.left, 0, tile.cols);
    const int end = (int)vc_clamp(source.x.first + source.x.length - tile.left, begin, tile.cols);
    const bool ends_at_sides =
        source.x.border == VICINAL_BORDER_SHRINK || source.x.border == VICINAL_BORDER_SKIP;
    const bool has_zero_rows = source.y.border == VICINAL_BORDER_CONSTANT &&
                               (tile.top < 0 || tile.top + tile.rows > source.y.whole);
    if (!source.mask.data && source.cells.col_stride == vc_type_size(source.type) &&
        !has_zero_rows && (ends_at_sides || end - begin == tile.cols)) {
#define LOAD(type) vc_load_dense_tile<type>(source, tile, begin, end, put)
        VC_WITH_TYPE(source.type, LOAD)
#undef LOAD
        return;
    }
#pragma unroll 1
    for (int r = vc_warp(); r < tile.rows; r += vc_warps()) {
        const int64_t row = vc_locate(&source.y, tile.top + r);
#pragma unroll 1
        for (int c = vc_lane(); c < tile.cols; c += VC_WARP) {
            uint64_t bits = 0;
            const bool valid = vc_source_read(&source, source.type, tile.layer, row,
                                              vc_locate(&source.x, tile.left + c), &bits);
            put(r, c, bits, source.type, valid);
        }
    }
}

/* The sum of the lanes up to and including this one. */
template <class Word> __device__ __forceinline__ Word vc_warp_running_sum(Word value) {
#pragma unroll
    for (int distance = 1; distance < VC_WARP; distance *= 2) {
        const Word before = __shfl_up_sync(VC_ALL_LANES, value, distance);
        value += vc_lane() >= distance ? before : 0;
    }
    return value;
}

template <class Value, class Combine>
__device__ __forceinline__ Value vc_warp_reduce(Value value, Combine combine) {
#pragma unroll
    for (int distance = VC_WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(VC_ALL_LANES, value, distance));
    }
    return value;
}

/* Every thread of the block calls it and gets the answer. It is a barrier too. */
__device__ __forceinline__ uint32_t vc_block_max(uint32_t value) {
    __shared__ uint32_t of_warp[VC_WARP];
    const auto larger = [](uint32_t a, uint32_t b) { return max(a, b); };
    value = vc_warp_reduce(value, larger);
    if (vc_lane() == 0) {
        of_warp[vc_warp()] = value;
    }
    __syncthreads();
    value = vc_warp_reduce(vc_lane() < vc_warps() ? of_warp[vc_lane()] : 0, larger);
    __syncthreads();
    return value;
}
