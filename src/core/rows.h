/* Rows of cells on the host, in the form that SIMD loops want, whatever the strides. */
#ifndef VC_CORE_ROWS_H
#define VC_CORE_ROWS_H

#include "core/cell.h"

/* A stretch of a row. Only positions begin to end hold cells; the others lie outside the grid. */
typedef struct vc_row {
    const char *cells;   /* from position `begin`: dense, in native byte order, maybe unaligned */
    const uint8_t *mask; /* likewise, or NULL */
    int64_t begin, end;
    bool outside_is_zero; /* else the cells outside do not exist */
} vc_row;

/* The bytes of `buffer` that vc_source_row needs. */
VC_INLINE int64_t vc_row_buffer_size(int64_t count) { return count * 9; }

/* The `count` cells from (y, x), with the border applied. Points into the source where it can. */
VC_EXTERN vc_row vc_source_row(const vc_source *source, int64_t layer, int64_t y, int64_t x,
                               int64_t count, char *buffer);

/* Copies cells of `size` bytes between any strides, and swaps their bytes if asked. */
VC_EXTERN void vc_copy_cells(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t count, int size, bool swap);

/* Where to compute the row of results from (y, x): in the target if it is dense and aligned there,
 * else in `buffer`. Pass the answer to vc_target_commit afterwards. */
VC_INLINE void *vc_target_row(const vc_target *target, int64_t layer, int64_t y, int64_t x,
                              void *buffer) {
    char *place = vc_target_at(target, layer, y, x);
    const int size = vc_type_size(target->type);
    return target->cells.col_stride == size && ((uintptr_t)place & (size - 1U)) == 0 ? place
                                                                                     : buffer;
}

VC_INLINE void vc_target_commit(const vc_target *target, int64_t layer, int64_t y, int64_t x,
                                const void *row, int64_t count) {
    char *place = vc_target_at(target, layer, y, x);
    if (place != row) {
        const int size = vc_type_size(target->type);
        vc_copy_cells(place, target->cells.col_stride, (const char *)row, size, count, size, false);
    }
}

#endif
