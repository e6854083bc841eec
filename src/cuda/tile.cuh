/* What kernels share: reading a tile with its halo, and reductions over a block. */
#pragma once

#include "core/cell.h"

constexpr int VC_WARP = 32;
constexpr unsigned VC_ALL_LANES = 0xffffffffU;

__device__ __forceinline__ int vc_lane() { return threadIdx.x % VC_WARP; }
__device__ __forceinline__ int vc_warp() { return threadIdx.x / VC_WARP; }
__device__ __forceinline__ int vc_warps() { return blockDim.x / VC_WARP; }

/* A rectangle of input, which may overhang the region and the grid. */
struct vc_tile {
    int64_t layer, top, left;
    int rows, cols;
};

/* A warp takes a row at a time, and has all of a thread's reads in flight before it uses one. The
 * border costs nothing in the loop: each thread locates its columns once. */
template <vicinal_type TYPE, class Put>
__device__ __forceinline__ void vc_load_typed_tile(const vc_source &source, const vc_tile &tile,
                                                   Put &put) {
    constexpr int READS = 6;
    const int size = vc_type_size(TYPE);
    const bool zero_beside = source.x.border == VICINAL_BORDER_CONSTANT;
    for (int first = vc_lane(); first < tile.cols; first += READS * VC_WARP) {
        int64_t offsets[READS];
        unsigned present = 0;
#pragma unroll
        for (int k = 0; k < READS; k++) {
            const int c = first + k * VC_WARP;
            const int64_t col = c < tile.cols ? vc_locate(&source.x, tile.left + c) : VC_OUTSIDE;
            present |= (col != VC_OUTSIDE) << k;
            offsets[k] = vc_max(col, 0) * source.cells.col_stride;
        }
#pragma unroll 1
        for (int r = vc_warp(); r < tile.rows; r += vc_warps()) {
            const int64_t row = vc_locate(&source.y, tile.top + r);
            const char *cells = vc_plane_at(&source.cells, tile.layer, vc_max(row, 0), 0);
            const unsigned inside = row != VC_OUTSIDE ? present : 0;
            const bool zero_row = row != VC_OUTSIDE || source.y.border == VICINAL_BORDER_CONSTANT;
            const unsigned zeros = zero_row ? (zero_beside ? ~0U : present) : 0;
            uint64_t bits[READS];
#pragma unroll
            for (int k = 0; k < READS; k++) {
                bits[k] = vc_read_bits(cells + offsets[k], size);
            }
#pragma unroll
            for (int k = 0; k < READS; k++) {
                const bool is_inside = inside >> k & 1;
                const bool holds_data =
                    !vc_bits_are_nodata(bits[k], size, source.nodata_mask, source.nodata_bits) &
                    !vc_bits_are_nan(bits[k], TYPE);
                if (first + k * VC_WARP < tile.cols) {
                    put(r, first + k * VC_WARP, is_inside ? bits[k] : 0, TYPE,
                        is_inside ? holds_data : (zeros >> k & 1) != 0);
                }
            }
        }
    }
}

/* Calls put(row, col, bits, type, valid) once for each cell of the tile, from some thread of the
 * block. Unless there is a mask, `type` is a constant there. */
template <class Put>
__device__ __forceinline__ void vc_load_tile(const vc_source &source, const vc_tile &tile,
                                             Put put) {
    if (!source.mask.data) {
#define LOAD(type) vc_load_typed_tile<type>(source, tile, put)
        VC_WITH_TYPE(source.type, LOAD)
#undef LOAD
        return;
    }
    for (int r = vc_warp(); r < tile.rows; r += vc_warps()) {
        const int64_t row = vc_locate(&source.y, tile.top + r);
        for (int c = vc_lane(); c < tile.cols; c += VC_WARP) {
            uint64_t bits = 0;
            const bool valid = vc_source_read(&source, source.type, tile.layer, row,
                                              vc_locate(&source.x, tile.left + c), &bits);
            put(r, c, bits, source.type, valid);
        }
    }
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
