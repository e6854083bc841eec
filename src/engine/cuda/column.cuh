/* Reading cells down a column, with several reads in flight at once. */
#pragma once

#include "engine/cuda/groups.cuh"
#include "engine/cuda/tile.cuh"

/* Whether cells beyond the grid stand for cells within it. */
__device__ __forceinline__ bool vc_border_continues(vicinal_border border) {
    return border != VICINAL_BORDER_SHRINK && border != VICINAL_BORDER_SKIP &&
           border != VICINAL_BORDER_CONSTANT;
}

/* Rows count from `top`. */
struct VcColumn {
    const vc_source &source;
    int64_t layer, top, col;
    const char *cells;
    int begin, last; /* the rows of the region, up to but not including the last */
    int end;         /* of those that can be read at once */

    __device__ __forceinline__ VcColumn(const vc_source &given, int64_t in_layer, int64_t y,
                                        int64_t x)
        : source(given), layer(in_layer), top(y), col(vc_locate(&given.x, x)) {
        const int64_t row = top - source.y.first;
        const int64_t stride = source.cells.row_stride;
        cells = vc_cell_at(&source.cells, layer, row, col);
        begin = (int)vc_clamp(-row, 0, INT32_MAX);
        last = (int)vc_clamp(source.y.length - row, 0, INT32_MAX);
        end = source.mask.data || stride != (int32_t)stride ? 0 : last;
    }

    /* Calls take(i, bits, valid) for each of COUNT cells of SIZE bytes from `row` down. */
    template <int COUNT, int SIZE, class Take>
    __device__ __forceinline__ void read(int row, Take take) const {
        const bool is_inside = row >= begin && row + COUNT <= end;
        const bool is_beyond =
            (row + COUNT <= begin || row >= last) && !vc_border_continues(source.y.border);
        if (is_beyond || (is_inside && col == VC_OUTSIDE)) {
            const bool valid = vc_outside_is_zero(&source, is_beyond ? VC_OUTSIDE : 0, col);
#pragma unroll 1
            for (int i = 0; i < COUNT; i++) {
                take(i, 0, valid);
            }
            return;
        }
        if (!is_inside) {
#pragma unroll 1
            for (int i = 0; i < COUNT; i++) {
                uint64_t bits = 0;
                const bool valid = vc_source_read(&source, source.type, layer,
                                                  vc_locate(&source.y, top + row + i), col, &bits);
                take(i, bits, valid);
            }
            return;
        }
        const int32_t stride = (int32_t)source.cells.row_stride;
        const char *first = vc_offset(cells, row, stride);
        std::conditional_t<SIZE == 8, uint64_t, uint32_t> bits[COUNT];
        VC_UNROLL for (int i = 0; i < COUNT; i++) {
            bits[i] = vc_read_bits(i ? vc_offset(first, stride, i) : first, SIZE);
        }
        constexpr vicinal_type FLOAT = SIZE == 4 ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
        const uint32_t nodata = source.nodata_mask ? (uint32_t)source.nodata_bits : UINT32_MAX;
        VC_UNROLL for (int i = 0; i < COUNT; i++) {
            take(i, bits[i],
                 SIZE < 4 ? bits[i] != nodata
                          : !((source.type == FLOAT) & vc_bits_are_nan(bits[i], FLOAT)) &
                                !vc_bits_are_nodata(bits[i], SIZE, source.nodata_mask,
                                                    source.nodata_bits));
        }
    }
};

/* Calls `act` with a cell's size as a constant. */
template <class Act> __device__ __forceinline__ void vc_with_size(int size, Act act) {
    size == 1   ? act(std::integral_constant<int, 1>())
    : size == 2 ? act(std::integral_constant<int, 2>())
    : size == 4 ? act(std::integral_constant<int, 4>())
                : act(std::integral_constant<int, 8>());
}
