/* Views: how arrays are passed in and out. */
#ifndef VICINAL_VIEW_H
#define VICINAL_VIEW_H

#include <vicinal/context.h>

typedef enum vicinal_type {
    VICINAL_BOOL = 1,
    VICINAL_UINT8 = 2,
    VICINAL_INT8 = 3,
    VICINAL_UINT16 = 4,
    VICINAL_INT16 = 5,
    VICINAL_UINT32 = 6,
    VICINAL_INT32 = 7,
    VICINAL_UINT64 = 8,
    VICINAL_INT64 = 9,
    VICINAL_FLOAT32 = 10,
    VICINAL_FLOAT64 = 11,
    /* For signals only: the real part, and then the imaginary part. */
    VICINAL_COMPLEX64 = 12,
    VICINAL_COMPLEX128 = 13
} vicinal_type;

/* A flag: the cells are in the other byte order. For inputs on the host only. */
#define VICINAL_SWAPPED 1U

/* A stack of `layers` grids, each worked on by itself. The view does not own its data.
 *
 * A view may be a region of a larger grid: `first_row` and `first_col` then place it, and
 * `whole_rows` and `whole_cols` give the larger grid's shape (0: the view is whole on that axis).
 * An operation computes the output's region. Borders apply only at the whole grid's edges, so the
 * input must cover the output and the window's reach around it. On an axis that wraps, an input
 * region may start below 0 or run past the end, and holds the cells of the far side there. */
typedef struct vicinal_view {
    void *data;
    vicinal_type type;
    int32_t place; /* VICINAL_HOST or VICINAL_CUDA(n) */
    int64_t layers, rows, cols;
    int64_t layer_stride, row_stride, col_stride; /* in bytes; may be negative */
    int64_t first_row, first_col;
    int64_t whole_rows, whole_cols;
    uint64_t flags;
} vicinal_view;

/* Making a view reads no cell, so an output need not be initialized. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
#define VICINAL_DATA_UNREAD __attribute__((access(none, 1)))
#else
#define VICINAL_DATA_UNREAD
#endif

/* A view of one dense grid on the host, row after row. */
VICINAL_API vicinal_view vicinal_host_view(const void *data, vicinal_type type, int64_t rows,
                                           int64_t cols) VICINAL_DATA_UNREAD;

/* A view of one grid on a CUDA device. `pitch` is as from cudaMallocPitch, or 0 for dense rows. */
VICINAL_API vicinal_view vicinal_cuda_view(const void *data, vicinal_type type, int64_t rows,
                                           int64_t cols, size_t pitch, int device);

/* A part of `view`, counted from its own corner, as a region of the same whole. */
VICINAL_API vicinal_view vicinal_view_region(const vicinal_view *view, int64_t row, int64_t col,
                                             int64_t rows, int64_t cols);

/* The bytes of a cell and NumPy's name for its type; 0 and NULL for no type. */
VICINAL_API size_t vicinal_type_size(vicinal_type type);
VICINAL_API const char *vicinal_type_name(vicinal_type type);

#endif
