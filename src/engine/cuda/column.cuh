/* Reading a few cells down a column, with all the reads in flight at once. */
#pragma once

#include "engine/cuda/tile.cuh"

/* Calls take(i, bits, valid) for each of COUNT cells from `top` down, in the located column `col`.
 * The cells have SIZE bytes. */
template <int COUNT, int SIZE, class Take>
__device__ __forceinline__ void vc_read_column(const vc_source &source, int64_t layer, int64_t top,
                                               int64_t col, Take take) {
    const int64_t row = top - source.y.first;
    if (row < 0 || row + COUNT > source.y.length || source.mask.data) {
#pragma unroll 1
        for (int i = 0; i < COUNT; i++) {
            uint64_t bits = 0;
            const bool valid = vc_source_read(&source, source.type, layer,
                                              vc_locate(&source.y, top + i), col, &bits);
            take(i, bits, valid);
        }
        return;
    }
    if (col == VC_OUTSIDE) {
#pragma unroll 1
        for (int i = 0; i < COUNT; i++) {
            take(i, 0, source.x.border == VICINAL_BORDER_CONSTANT);
        }
        return;
    }
    const char *cell = vc_cell_at(&source.cells, layer, row, col);
    std::conditional_t<SIZE == 8, uint64_t, uint32_t> bits[COUNT];
    VC_UNROLL for (int i = 0; i < COUNT; i++, cell += source.cells.row_stride) {
        bits[i] = vc_read_bits(cell, SIZE);
    }
    constexpr vicinal_type FLOAT = SIZE == 4 ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    VC_UNROLL for (int i = 0; i < COUNT; i++) {
        const bool is_nan = SIZE >= 4 && (source.type == FLOAT) & vc_bits_are_nan(bits[i], FLOAT);
        take(i, bits[i],
             !is_nan & !vc_bits_are_nodata(bits[i], SIZE < 4 ? 4 : SIZE, source.nodata_mask,
                                           source.nodata_bits));
    }
}

/* Calls `act` with a cell's size as a constant. */
template <class Act> __device__ __forceinline__ void vc_with_size(int size, Act act) {
    size == 1   ? act(std::integral_constant<int, 1>())
    : size == 2 ? act(std::integral_constant<int, 2>())
    : size == 4 ? act(std::integral_constant<int, 4>())
                : act(std::integral_constant<int, 8>());
}
