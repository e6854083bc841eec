/* Finding, reading and writing one cell, on the host and on the device. Coordinates count from the
 * corner of the whole grid, whichever region of it is at hand. */
#ifndef VC_BASE_CELL_H
#define VC_BASE_CELL_H

#include "base/portable.h"
#include <vicinal/values.h>

/* One axis of an input region, which holds `length` cells from `first` on, of `whole` in the grid.
 */
typedef struct vc_axis {
    int64_t first, length, whole;
    vicinal_border border;
} vc_axis;

/* A pointer to cells, with strides in bytes. */
typedef struct vc_cells {
    char *data;
    int64_t layer_stride, row_stride, col_stride;
} vc_cells;

/* An input region, with all that is needed to tell what any coordinate holds. */
typedef struct vc_source {
    vc_cells cells;
    vc_cells mask; /* data is NULL when there is none */
    vc_axis y, x;
    uint64_t nodata_mask, nodata_bits; /* a cell is NoData when (bits & mask) == nodata_bits */
    vicinal_type type;
    bool swapped;
} vc_source;

/* A box of cells in the whole grid. */
typedef struct vc_box {
    int64_t layer, row, col;
    int64_t layers, rows, cols;
} vc_box;

/* A box is cut into equal pieces in raster order, those at the far edges being smaller. */
VC_INLINE int64_t vc_box_pieces(const vc_box *box, int64_t layers, int64_t rows, int64_t cols) {
    return vc_ceil_div(box->layers, layers) * vc_ceil_div(box->rows, rows) *
           vc_ceil_div(box->cols, cols);
}

VC_INLINE vc_box vc_box_piece(const vc_box *box, int64_t layers, int64_t rows, int64_t cols,
                              int64_t index) {
    const int64_t across = vc_ceil_div(box->cols, cols);
    const int64_t down = vc_ceil_div(box->rows, rows);
    const int64_t col = index % across * cols;
    const int64_t row = index / across % down * rows;
    const int64_t layer = index / across / down * layers;
    const vc_box piece = {box->layer + layer,
                          box->row + row,
                          box->col + col,
                          vc_min(layers, box->layers - layer),
                          vc_min(rows, box->rows - row),
                          vc_min(cols, box->cols - col)};
    return piece;
}

/* An output region. `cells.data` is the box's first cell. */
typedef struct vc_target {
    vc_cells cells;
    vc_box box;
    vicinal_type type;
} vc_target;

VC_INLINE int vc_type_size(vicinal_type type) {
    switch (type) {
    case VICINAL_UINT16:
    case VICINAL_INT16:
        return 2;
    case VICINAL_UINT32:
    case VICINAL_INT32:
    case VICINAL_FLOAT32:
        return 4;
    case VICINAL_UINT64:
    case VICINAL_INT64:
    case VICINAL_FLOAT64:
    case VICINAL_COMPLEX64:
        return 8;
    case VICINAL_COMPLEX128:
        return 16;
    default:
        return 1;
    }
}

VC_INLINE bool vc_type_is_float(vicinal_type type) {
    return type == VICINAL_FLOAT32 || type == VICINAL_FLOAT64;
}

/* The functions below that read or write cells take the two parts of a complex cell one at a time.
 */
VC_INLINE bool vc_type_is_complex(vicinal_type type) { return type >= VICINAL_COMPLEX64; }

VC_INLINE vicinal_type vc_part_type(vicinal_type type) {
    return type == VICINAL_COMPLEX64    ? VICINAL_FLOAT32
           : type == VICINAL_COMPLEX128 ? VICINAL_FLOAT64
                                        : type;
}

VC_INLINE bool vc_type_is_signed(vicinal_type type) {
    return type == VICINAL_INT8 || type == VICINAL_INT16 || type == VICINAL_INT32 ||
           type == VICINAL_INT64;
}

/* The largest value of a bool or integer type. */
VC_INLINE uint64_t vc_type_max(vicinal_type type) {
    const int bits =
        type == VICINAL_BOOL ? 1 : 8 * vc_type_size(vc_part_type(type)) - vc_type_is_signed(type);
    return UINT64_MAX >> (64 - bits);
}

VC_INLINE int64_t vc_type_min(vicinal_type type) {
    return vc_type_is_signed(type) ? -(int64_t)vc_type_max(type) - 1 : 0;
}

#define VC_OUTSIDE (-1)

VC_OUTLINE int64_t vc_locate_beyond(vc_axis axis, int64_t at) {
    const int64_t n = axis.whole;
    int64_t index = VC_OUTSIDE;
    if (axis.border == VICINAL_BORDER_WRAP) {
        index = vc_modulo(at - axis.first, n);
    } else if (axis.border == VICINAL_BORDER_NEAREST) {
        index = vc_clamp(at, 0, n - 1) - axis.first;
    } else if (axis.border == VICINAL_BORDER_REFLECT) {
        const int64_t phase = vc_modulo(at, 2 * n);
        index = vc_min(phase, 2 * n - 1 - phase) - axis.first;
    } else if (axis.border == VICINAL_BORDER_MIRROR) {
        const int64_t phase = n > 1 ? vc_modulo(at, 2 * n - 2) : 0;
        index = vc_min(phase, 2 * n - 2 - phase) - axis.first;
    }
    return index >= 0 && index < axis.length ? index : VC_OUTSIDE;
}

/* The index in the region of the cell that a coordinate stands for, or VC_OUTSIDE. No coordinate
 * leads out of the region, so a tile may overhang it. */
VC_INLINE int64_t vc_locate(const vc_axis *axis, int64_t at) {
    const int64_t index = at - axis->first;
    return (uint64_t)index < (uint64_t)axis->length ? index : vc_locate_beyond(*axis, at);
}

VC_INLINE char *vc_cell_at(const vc_cells *cells, int64_t layer, int64_t row, int64_t col) {
    return cells->data + layer * cells->layer_stride + row * cells->row_stride +
           col * cells->col_stride;
}

VC_INLINE char *vc_target_at(const vc_target *target, int64_t layer, int64_t y, int64_t x) {
    const vc_box *box = &target->box;
    return vc_cell_at(&target->cells, layer - box->layer, y - box->row, x - box->col);
}

/* Cells on the device are aligned. On the host they need not be. */
#ifdef __CUDA_ARCH__
#define VC_ANY_ALIGNMENT
#else
#define VC_ANY_ALIGNMENT __attribute__((aligned(1), may_alias))
#endif
typedef uint16_t vc_cell16 VC_ANY_ALIGNMENT;
typedef uint32_t vc_cell32 VC_ANY_ALIGNMENT;
typedef uint64_t vc_cell64 VC_ANY_ALIGNMENT;

/* A cell's stored bits, extended with zeros. */
VC_INLINE uint64_t vc_read_bits(const void *cell, int size) {
    switch (size) {
    case 1:
        return *(const uint8_t *)cell;
    case 2:
        return *(const vc_cell16 *)cell;
    case 4:
        return *(const vc_cell32 *)cell;
    default:
        return *(const vc_cell64 *)cell;
    }
}

VC_INLINE void vc_write_bits(void *cell, int size, uint64_t bits) {
    switch (size) {
    case 1:
        *(uint8_t *)cell = (uint8_t)bits;
        break;
    case 2:
        *(vc_cell16 *)cell = (uint16_t)bits;
        break;
    case 4:
        *(vc_cell32 *)cell = (uint32_t)bits;
        break;
    default:
        *(vc_cell64 *)cell = bits;
    }
}

VC_INLINE uint64_t vc_swap_bytes(uint64_t bits, int size) {
#ifdef __CUDA_ARCH__
    (void)size;
    return bits; /* staging puts cells in the device's order */
#else
    return __builtin_bswap64(bits) >> (64 - 8 * size);
#endif
}

/* A 64-bit integer as a double. AVX2 has no such conversion, so there each 32-bit half is put into
 * the bits of a double, and the two are added. That rounds once, as the conversion does. */
VC_INLINE double vc_long_value(uint64_t bits, bool is_signed) {
#if defined(__AVX2__) && !defined(__AVX512DQ__)
    const uint64_t raised = bits ^ (uint64_t)is_signed << 63;
    const double high = vc_bits_double(raised >> 32 | vc_double_bits(0x1p84));
    const double low = vc_bits_double((raised & UINT32_MAX) | vc_double_bits(0x1p52));
    return high - (0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)) + low;
#else
    return is_signed ? (double)(int64_t)bits : (double)bits;
#endif
}

/* The value of stored bits. Exact, except for 64-bit integers beyond 2^53. */
VC_INLINE double vc_bits_value(uint64_t bits, vicinal_type type) {
    switch (type) {
    case VICINAL_BOOL:
        return (uint8_t)bits != 0;
    case VICINAL_UINT8:
        return (uint8_t)bits;
    case VICINAL_INT8:
        return (int8_t)bits;
    case VICINAL_UINT16:
        return (uint16_t)bits;
    case VICINAL_INT16:
        return (int16_t)bits;
    case VICINAL_UINT32:
        return (uint32_t)bits;
    case VICINAL_INT32:
        return (int32_t)bits;
    case VICINAL_UINT64:
        return vc_long_value(bits, false);
    case VICINAL_INT64:
        return vc_long_value(bits, true);
    case VICINAL_FLOAT32:
        return vc_bits_float((uint32_t)bits);
    default:
        return vc_bits_double(bits);
    }
}

/* Whether a float holds every value of the type exactly, as vc_bits_float_value needs. */
VC_INLINE bool vc_type_fits_float(vicinal_type type) {
    return vc_type_size(type) <= 2 || type == VICINAL_FLOAT32;
}

VC_INLINE float vc_bits_float_value(uint64_t bits, vicinal_type type) {
    switch (type) {
    case VICINAL_BOOL:
        return (uint8_t)bits != 0 ? 1.0F : 0.0F;
    case VICINAL_UINT8:
        return (uint8_t)bits;
    case VICINAL_INT8:
        return (int8_t)bits;
    case VICINAL_UINT16:
        return (uint16_t)bits;
    case VICINAL_INT16:
        return (int16_t)bits;
    default:
        return vc_bits_float((uint32_t)bits);
    }
}

/* The bits that store a value, which an integer type must be able to hold. */
VC_INLINE uint64_t vc_value_bits(double value, vicinal_type type) {
    if (type == VICINAL_FLOAT32) {
        return vc_float_bits((float)value);
    }
    if (type == VICINAL_FLOAT64) {
        return vc_double_bits(value);
    }
    return type == VICINAL_UINT64 ? (uint64_t)value : (uint64_t)(int64_t)value;
}

VC_INLINE bool vc_bits_are_nan(uint64_t bits, vicinal_type type) {
    return (type == VICINAL_FLOAT32 && ((uint32_t)bits & 0x7fffffffU) > 0x7f800000U) ||
           (type == VICINAL_FLOAT64 && (bits & (UINT64_MAX >> 1)) > 0x7ff0000000000000ULL);
}

/* The bits are compared at the cell's own width, which lets vectorized loops use narrow lanes. */
VC_INLINE bool vc_bits_are_nodata(uint64_t bits, int size, uint64_t mask, uint64_t nodata) {
    switch (size) {
    case 1:
        return (uint8_t)((uint8_t)bits & (uint8_t)mask) == (uint8_t)nodata;
    case 2:
        return (uint16_t)((uint16_t)bits & (uint16_t)mask) == (uint16_t)nodata;
    case 4:
        return ((uint32_t)bits & (uint32_t)mask) == (uint32_t)nodata;
    default:
        return (bits & mask) == nodata;
    }
}

/* Whether the cells at these located indices, one of them VC_OUTSIDE, are zeros or do not exist. */
VC_INLINE bool vc_outside_is_zero(const vc_source *source, int64_t row, int64_t col) {
    return (row != VC_OUTSIDE || source->y.border == VICINAL_BORDER_CONSTANT) &&
           (col != VC_OUTSIDE || source->x.border == VICINAL_BORDER_CONSTANT);
}

/* Reads the cell at located indices. False when it is invalid or does not exist. `type` is the
 * source's: pass a constant to get code for that type alone. */
VC_INLINE bool vc_source_read(const vc_source *source, vicinal_type type, int64_t layer,
                              int64_t row, int64_t col, uint64_t *bits) {
    if (row == VC_OUTSIDE || col == VC_OUTSIDE) {
        *bits = 0;
        return vc_outside_is_zero(source, row, col);
    }
    const int size = vc_type_size(type);
    *bits = vc_read_bits(vc_cell_at(&source->cells, layer, row, col), size);
    if (source->swapped) {
        *bits = vc_swap_bytes(*bits, size);
    }
    return !(source->mask.data && *vc_cell_at(&source->mask, layer, row, col)) &&
           !vc_bits_are_nodata(*bits, size, source->nodata_mask, source->nodata_bits) &&
           !vc_bits_are_nan(*bits, type);
}

/* Runs the statement `call(T)` with T the constant equal to `type`, so that an inlined loop is
 * compiled once for each type. */
#define VC_WITH_TYPE(type, call)                                                                   \
    switch (type) {                                                                                \
        VC_TYPE_CASE(VICINAL_BOOL, call)                                                           \
        VC_TYPE_CASE(VICINAL_UINT8, call)                                                          \
        VC_TYPE_CASE(VICINAL_INT8, call)                                                           \
        VC_TYPE_CASE(VICINAL_UINT16, call)                                                         \
        VC_TYPE_CASE(VICINAL_INT16, call)                                                          \
        VC_TYPE_CASE(VICINAL_UINT32, call)                                                         \
        VC_TYPE_CASE(VICINAL_INT32, call)                                                          \
        VC_TYPE_CASE(VICINAL_UINT64, call)                                                         \
        VC_TYPE_CASE(VICINAL_INT64, call)                                                          \
        VC_TYPE_CASE(VICINAL_FLOAT32, call)                                                        \
        VC_TYPE_CASE(VICINAL_FLOAT64, call)                                                        \
    default:                                                                                       \
        break;                                                                                     \
    }
#define VC_TYPE_CASE(constant, call)                                                               \
    case constant:                                                                                 \
        call(constant);                                                                            \
        break;

#endif
