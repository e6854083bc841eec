/* Copying a block of cells between two arrays, of which one may be in Fortran's order. That case is
 * a transpose, which is done in squares of 16 bytes a side in vector registers. */
#ifndef VC_BASE_BLOCK_H
#define VC_BASE_BLOCK_H

#include "base/cell.h"

#define VC_BLOCK_SIDE 64

typedef uint8_t vc_square_row __attribute__((vector_size(16), aligned(1), may_alias));

/* Whether the cells of a column are adjacent, while each cell of a row lies in a cache line of its
 * own. */
VC_INLINE bool vc_lies_by_columns(const vc_cells *cells, int size) {
    return cells->row_stride == size && vc_max(cells->col_stride, -cells->col_stride) >= 64;
}

VC_INLINE vc_cells vc_cells_from(const vc_cells *cells, int64_t layer, int64_t row, int64_t col) {
    return (vc_cells){vc_cell_at(cells, layer, row, col), cells->layer_stride, cells->row_stride,
                      cells->col_stride};
}

/* Interleaves the cells of the lower (0) or upper (1) halves of two rows. */
VC_INLINE vc_square_row vc_zip_cells(vc_square_row a, vc_square_row b, int size, int half) {
#define VC_BYTE(size, half, i)                                                                     \
    ((i) / (size) % 2 * 16 + (half)*8 + (i) / (size) / 2 * (size) + (i) % (size))
#define VC_FOUR(size, half, i)                                                                     \
    VC_BYTE(size, half, i), VC_BYTE(size, half, (i) + 1), VC_BYTE(size, half, (i) + 2),            \
        VC_BYTE(size, half, (i) + 3)
#define VC_HALF(size, half)                                                                        \
    __builtin_shufflevector(a, b, VC_FOUR(size, half, 0), VC_FOUR(size, half, 4),                  \
                            VC_FOUR(size, half, 8), VC_FOUR(size, half, 12))
#define VC_ZIP(size) (half ? VC_HALF(size, 1) : VC_HALF(size, 0))
    return size == 1 ? VC_ZIP(1) : size == 2 ? VC_ZIP(2) : size == 4 ? VC_ZIP(4) : VC_ZIP(8);
#undef VC_ZIP
#undef VC_HALF
#undef VC_FOUR
#undef VC_BYTE
}

/* Transposes a square of 16 bytes a side. */
VC_INLINE void vc_turn_rows(vc_square_row *rows, int size) {
    const int side = 16 / size;
    VC_UNROLL for (int run = 1; run < side; run *= 2) {
        vc_square_row zipped[16];
        VC_UNROLL for (int i = 0; i < side; i++) {
            zipped[i] = vc_zip_cells(rows[i / 2], rows[(i + side) / 2], size, i % 2);
        }
        VC_UNROLL for (int i = 0; i < side; i++) { rows[i] = zipped[i]; }
    }
}

VC_INLINE void vc_turn_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                              int size) {
    vc_square_row rows[16];
    VC_UNROLL for (int i = 0; i < 16 / size; i++) {
        rows[i] = *(const vc_square_row *)(from + i * from_pitch);
    }
    vc_turn_rows(rows, size);
    VC_UNROLL for (int i = 0; i < 16 / size; i++) {
        *(vc_square_row *)(to + i * to_pitch) = rows[i];
    }
}

VC_INLINE void vc_copy_sized_block(vc_cells to, vc_cells from, int64_t rows, int64_t cols,
                                   int size) {
    const int side = 16 / size;
    const bool turns = to.col_stride == size && from.row_stride == size && size < 16;
    for (int64_t left = 0; left < cols; left += side) {
        const int64_t right = vc_min(left + side, cols);
        int64_t y = 0;
        for (; turns && right - left == side && y + side <= rows; y += side) {
            vc_turn_square(vc_cell_at(&to, 0, y, left), to.row_stride,
                           vc_cell_at(&from, 0, y, left), from.col_stride, size);
        }
        for (; y < rows; y++) {
            for (int64_t x = left; x < right; x++) {
                memcpy(vc_cell_at(&to, 0, y, x), vc_cell_at(&from, 0, y, x), (size_t)size);
            }
        }
    }
}

/* Copies a block that starts at the first cell of each array. It is fastest from Fortran's order to
 * dense rows. */
static inline void vc_copy_block(vc_cells to, vc_cells from, int64_t rows, int64_t cols, int size) {
    for (int64_t top = 0; top < rows; top += VC_BLOCK_SIDE) {
        const int64_t count = vc_min(rows - top, VC_BLOCK_SIDE);
        if (size == 1) {
            vc_copy_sized_block(to, from, count, cols, 1);
        } else if (size == 2) {
            vc_copy_sized_block(to, from, count, cols, 2);
        } else if (size == 4) {
            vc_copy_sized_block(to, from, count, cols, 4);
        } else if (size == 8) {
            vc_copy_sized_block(to, from, count, cols, 8);
        } else {
            vc_copy_sized_block(to, from, count, cols, 16);
        }
        to.data = vc_cell_at(&to, 0, count, 0);
        from.data = vc_cell_at(&from, 0, count, 0);
    }
}

#endif
