/* Finding the members among a thread's cells, 16 at a time. */
#pragma once

#include "engine/cuda/each.cuh"
#include "ops/objects/field.h"

constexpr int VC_CELL_GROUP = 16;

template <int SIZE>
using VcCell = std::conditional_t<SIZE == 8, uint64_t, uint32_t>; /* as a register holds it */

/* Reads up to 16 cells that lie `stride` bytes apart. The others become 0. */
template <int SIZE>
__device__ __forceinline__ void vc_load_group(const char *from, int64_t stride, int count,
                                              VcCell<SIZE> (&cells)[VC_CELL_GROUP]) {
    if (stride != SIZE || count < VC_CELL_GROUP || (uintptr_t)from % 16) {
#pragma unroll
        for (int k = 0; k < VC_CELL_GROUP; k++) {
            cells[k] = k < count ? (VcCell<SIZE>)vc_read_bits(from + k * stride, SIZE) : 0;
        }
        return;
    }
    uint32_t words[4 * SIZE];
#pragma unroll
    for (int i = 0; i < SIZE; i++) {
        const uint4 four = __ldg((const uint4 *)from + i);
        words[4 * i] = four.x, words[4 * i + 1] = four.y;
        words[4 * i + 2] = four.z, words[4 * i + 3] = four.w;
    }
#pragma unroll
    for (int k = 0; k < VC_CELL_GROUP; k++) {
        if constexpr (SIZE == 8) {
            cells[k] = words[2 * k] | (uint64_t)words[2 * k + 1] << 32;
        } else {
            cells[k] = words[k * SIZE / 4] >> k * SIZE % 4 * 8 & (uint32_t)((1ULL << 8 * SIZE) - 1);
        }
    }
}

/* Where a thread's cells lie: from one of them on, along an axis. */
struct VcLine {
    const char *cells, *mask;
    int64_t stride, mask_stride;

    __device__ VcLine(const vc_field &f, int32_t z, int32_t y, int32_t x, int axis) {
        const vc_cells &c = f.source.cells;
        const vc_cells &m = f.source.mask;
        const int64_t layer = vc_field_index(&f, VC_Z, z);
        const int64_t row = vc_field_index(&f, VC_Y, y);
        const int64_t col = vc_field_index(&f, VC_X, x);
        cells = vc_cell_at(&c, layer, row, col);
        mask = m.data ? vc_cell_at(&m, layer, row, col) : nullptr;
        stride = axis == VC_Z ? c.layer_stride : axis == VC_Y ? c.row_stride : c.col_stride;
        mask_stride = axis == VC_Z ? m.layer_stride : axis == VC_Y ? m.row_stride : m.col_stride;
    }
};

/* Gives a bit for each member among up to 16 cells of a line from `first` on, and reads them. */
template <vicinal_type TYPE, int SIZE>
__device__ __forceinline__ uint32_t vc_mark_group(const vc_field &f, const VcLine &line, int first,
                                                  int count, VcCell<SIZE> (&cells)[VC_CELL_GROUP]) {
    using Cell = VcCell<SIZE>;
    const vc_members &m = f.members;
    uint32_t missing = 0;
    uint32_t listed = 0;
    vc_load_group<SIZE>(line.cells + first * line.stride, line.stride, count, cells);
    if (vc_type_is_float(TYPE) || f.source.nodata_mask) {
#pragma unroll
        for (int k = 0; k < VC_CELL_GROUP; k++) {
            const bool is_nodata =
                (cells[k] & (Cell)f.source.nodata_mask) == (Cell)f.source.nodata_bits;
            missing |= (uint32_t)(is_nodata | vc_bits_are_nan(cells[k], TYPE)) << k;
        }
    }
#pragma unroll 1
    for (int k = 0; line.mask && k < min(count, VC_CELL_GROUP); k++) {
        missing |= (uint32_t)(line.mask[(first + k) * line.mask_stride] != 0) << k;
    }
#pragma unroll 1
    for (int i = 0; m.range_count <= VC_FEW_RANGES && i < m.range_count; i++) {
        const vc_class_range range = m.ranges[i];
#pragma unroll
        for (int k = 0; k < VC_CELL_GROUP; k++) {
            listed |= (uint32_t)((Cell)(cells[k] - (Cell)range.first) <= (Cell)range.extra) << k;
        }
    }
#pragma unroll 1
    for (int k = 0; m.range_count > VC_FEW_RANGES && k < min(count, VC_CELL_GROUP); k++) {
        const uint64_t bits = vc_read_bits(line.cells + (first + k) * line.stride, SIZE);
        listed |= (uint32_t)vc_in_ranges(m.ranges, m.range_count, bits) << k;
    }
    return (uint32_t)vc_member_bits(&m, ~missing, listed) & ((1U << min(count, VC_CELL_GROUP)) - 1);
}

template <vicinal_type TYPE>
constexpr int VC_SIZE_OF = TYPE <= VICINAL_INT8                               ? 1
                           : TYPE <= VICINAL_INT16                            ? 2
                           : TYPE <= VICINAL_INT32 || TYPE == VICINAL_FLOAT32 ? 4
                                                                              : 8;
