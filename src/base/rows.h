/* Rows of cells on the host, in the form that SIMD loops want, whatever the strides. */
#ifndef VC_BASE_ROWS_H
#define VC_BASE_ROWS_H

#include "base/cell.h"

/* A stretch of a row. Only positions begin to end hold cells; the others lie outside the grid. */
typedef struct vc_row {
    const char *cells;   /* from position `begin`: dense, in native byte order, maybe unaligned */
    const uint8_t *mask; /* likewise, or NULL */
    int64_t begin, end;
    bool outside_is_zero; /* else the cells outside do not exist */
} vc_row;

/* The bytes of `buffer` that vc_source_row needs for real cells. */
VC_INLINE int64_t vc_row_buffer_size(int64_t count) { return count * 9; }

VC_EXTERN vc_row vc_assemble_row(const vc_source *source, int64_t layer, int64_t y, int64_t x,
                                 int64_t count, char *buffer);

/* The `count` cells from (y, x), with the border applied. Points into the source where it can. */
VC_INLINE vc_row vc_source_row(const vc_source *source, int64_t layer, int64_t y, int64_t x,
                               int64_t count, char *buffer) {
    const int64_t row = y - source->y.first;
    const int64_t col = x - source->x.first;
    if (row < 0 || row >= source->y.length || col < 0 || col + count > source->x.length ||
        source->mask.data || source->swapped ||
        source->cells.col_stride != vc_type_size(source->type)) {
        return vc_assemble_row(source, layer, y, x, count, buffer);
    }
    const vc_row direct = {vc_cell_at(&source->cells, layer, row, col), NULL, 0, count, false};
    return direct;
}

/* Software prefetching of rows that will soon be read, a few cache lines at a time between other
 * work. The processor's own prefetching does not follow a tile from row to row. */
typedef struct vc_prefetcher {
    const char *row;
    int64_t rows, stride, bytes, at;
} vc_prefetcher;

VC_INLINE vc_prefetcher vc_prefetcher_for(const vc_source *source, int64_t layer, int64_t y,
                                          int64_t x, int64_t rows, int64_t cols) {
    const int size = vc_type_size(source->type);
    const int64_t top = vc_clamp(y - source->y.first, 0, source->y.length - 1);
    const int64_t left = vc_clamp(x - source->x.first, 0, source->x.length - 1);
    const vc_prefetcher ahead = {
        vc_cell_at(&source->cells, layer, top, left),
        source->cells.col_stride == size ? vc_min(rows, source->y.length - top) : 0,
        source->cells.row_stride, vc_min(cols, source->x.length - left) * size, 0};
    return ahead;
}

/* A prefetcher for a box of results, clipped to the target. */
VC_INLINE vc_prefetcher vc_result_prefetcher(const vc_target *target, const vc_box *box) {
    const int size = vc_type_size(target->type);
    const int64_t rows = vc_min(box->rows, target->box.row + target->box.rows - box->row);
    const int64_t cols = vc_min(box->cols, target->box.col + target->box.cols - box->col);
    if (target->cells.col_stride != size || rows <= 0 || cols <= 0) {
        return (vc_prefetcher){0};
    }
    return (vc_prefetcher){vc_target_at(target, box->layer, box->row, box->col), rows,
                           target->cells.row_stride, cols * size, 0};
}

VC_INLINE void vc_prefetch(vc_prefetcher *ahead, int64_t lines) {
    for (; lines > 0 && ahead->rows > 0; lines--) {
        __builtin_prefetch(ahead->row + ahead->at, 0, 2);
        ahead->at += 64;
        if (ahead->at >= ahead->bytes) {
            ahead->at = 0;
            ahead->row += --ahead->rows ? ahead->stride : 0;
        }
    }
}

/* Like vc_prefetch, but for a constant number of bytes, without a test for each line. It may run
 * past the end of a row. */
VC_INLINE void vc_prefetch_bytes(vc_prefetcher *ahead, int64_t bytes) {
    if (ahead->rows > 0) {
        for (int64_t at = 0; at < bytes; at += 64) {
            __builtin_prefetch(ahead->row + ahead->at + at, 0, 2);
        }
        ahead->at += bytes;
        if (ahead->at >= ahead->bytes) {
            ahead->at = 0;
            ahead->row += --ahead->rows ? ahead->stride : 0;
        }
    }
}

/* Copies cells of `size` bytes between any strides, and swaps their bytes if asked. */
VC_EXTERN void vc_copy_cells(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t count, int size, bool swap);

/* Whether the results are too many to stay in a cache, and so are better stored by vc_stream. */
VC_INLINE bool vc_outgrows_cache(const vc_target *target) {
    return vc_box_pieces(&target->box, 1, 1, 1) * vc_type_size(target->type) > (32 << 20);
}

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
