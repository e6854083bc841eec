/* Making views, and checking those that callers pass. */
#include "engine/view.h"

#include <stdlib.h>

size_t vicinal_type_size(vicinal_type type) {
    return vicinal_type_name(type) ? (size_t)vc_type_size(type) : 0;
}

vicinal_view vicinal_host_view(const void *data, vicinal_type type, int64_t rows, int64_t cols) {
    const int64_t size = vc_type_size(type);
    return (vicinal_view){.data = (void *)data,
                          .type = type,
                          .place = VICINAL_HOST,
                          .layers = 1,
                          .rows = rows,
                          .cols = cols,
                          .layer_stride =
                              (int64_t)((uint64_t)rows * (uint64_t)cols * (uint64_t)size),
                          .row_stride = (int64_t)((uint64_t)cols * (uint64_t)size),
                          .col_stride = size};
}

vicinal_view vicinal_cuda_view(const void *data, vicinal_type type, int64_t rows, int64_t cols,
                               size_t pitch, int device) {
    vicinal_view view = vicinal_host_view(data, type, rows, cols);
    view.place = VICINAL_CUDA(device);
    if (pitch) {
        view.row_stride = (int64_t)pitch;
        view.layer_stride = (int64_t)((uint64_t)rows * pitch);
    }
    return view;
}

vicinal_view vicinal_view_region(const vicinal_view *view, int64_t row, int64_t col, int64_t rows,
                                 int64_t cols) {
    vicinal_view region = *view;
    region.data = (char *)view->data + row * view->row_stride + col * view->col_stride;
    region.rows = rows;
    region.cols = cols;
    region.first_row += row;
    region.first_col += col;
    region.whole_rows = view->whole_rows ? view->whole_rows : view->rows;
    region.whole_cols = view->whole_cols ? view->whole_cols : view->cols;
    return region;
}

bool vc_view_is_empty(const vicinal_view *view) {
    return view->layers == 0 || view->rows == 0 || view->cols == 0;
}

vc_cells vc_view_cells(const vicinal_view *view) {
    return (vc_cells){view->data, view->layers > 1 ? view->layer_stride : 0,
                      view->rows > 1 ? view->row_stride : 0,
                      view->cols > 1 ? view->col_stride : vc_type_size(view->type)};
}

vc_cells vc_dense_cells(void *data, int64_t rows, int64_t pitch, int size) {
    return (vc_cells){data, rows * pitch, pitch, size};
}

vicinal_status vc_view_check(vicinal_context *context, const char *name, const vicinal_view *view) {
    if (!view) {
        return VC_BAD_ARGUMENT(context, "%s is NULL", name);
    }
    if (!vicinal_type_name(view->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s has the unknown type %d", name, view->type);
    }
    if (view->layers < 0 || view->rows < 0 || view->cols < 0 || view->whole_rows < 0 ||
        view->whole_cols < 0) {
        return VC_BAD_ARGUMENT(context, "%s has a negative size", name);
    }
    if (view->place < VICINAL_HOST || (view->flags & ~(uint64_t)VICINAL_SWAPPED)) {
        return VC_BAD_ARGUMENT(context, "%s has an unknown place or flag", name);
    }
    if (view->flags && vc_type_is_complex(view->type)) {
        return VC_BAD_ARGUMENT(context, "%s is complex, and so must be in native byte order", name);
    }
    if (vc_view_is_empty(view)) {
        return VICINAL_OK;
    }
    if (!view->data) {
        return VC_BAD_ARGUMENT(context, "%s has no data", name);
    }
    const vc_cells cells = vc_view_cells(view);
    const double extent = (double)view->layers * fabs((double)cells.layer_stride) +
                          (double)view->rows * fabs((double)cells.row_stride) +
                          (double)view->cols * fabs((double)cells.col_stride) +
                          (double)view->layers * (double)view->rows * (double)view->cols +
                          (double)view->whole_rows + (double)view->whole_cols +
                          fabs((double)view->first_row) + fabs((double)view->first_col);
    if (extent > VC_MAX_EXTENT) {
        return VC_BAD_ARGUMENT(context, "%s is larger than any memory", name);
    }
    const uint64_t offsets = (uintptr_t)cells.data | (uint64_t)cells.layer_stride |
                             (uint64_t)cells.row_stride | (uint64_t)cells.col_stride;
    if (view->place != VICINAL_HOST &&
        (view->flags || offsets % (uint64_t)vc_type_size(view->type))) {
        return VC_BAD_ARGUMENT(context, "%s on a GPU must be aligned and in native byte order",
                               name);
    }
    return VICINAL_OK;
}

vicinal_status vc_view_check_output(vicinal_context *context, const vicinal_view *view) {
    VC_TRY(vc_view_check(context, "out", view));
    if (view->flags & VICINAL_SWAPPED) {
        return VC_BAD_ARGUMENT(context, "out must be in native byte order");
    }
    if (vc_view_is_empty(view)) {
        return VICINAL_OK;
    }
    const int64_t lengths[3] = {view->layers, view->rows, view->cols};
    const int64_t strides[3] = {view->layer_stride, view->row_stride, view->col_stride};
    for (int i = 0; i < 3; i++) {
        /* A step along an axis must clear all the axes with smaller steps. */
        int64_t inner = vc_type_size(view->type);
        for (int j = 0; j < 3 && lengths[i] > 1; j++) {
            if (j != i && lengths[j] > 1 && llabs(strides[j]) <= llabs(strides[i])) {
                inner += (lengths[j] - 1) * llabs(strides[j]);
            }
        }
        if (lengths[i] > 1 && llabs(strides[i]) < inner) {
            return VC_BAD_ARGUMENT(context, "out has strides under which its cells overlap");
        }
    }
    return VICINAL_OK;
}

vc_extent vc_cells_extent(const vc_cells *cells, int64_t layers, int64_t rows, int64_t cols,
                          int size) {
    const int64_t spans[3] = {(layers - 1) * cells->layer_stride, (rows - 1) * cells->row_stride,
                              (cols - 1) * cells->col_stride};
    vc_extent extent = {0, size};
    for (int i = 0; i < 3; i++) {
        *(spans[i] < 0 ? &extent.begin : &extent.end) += spans[i];
    }
    return extent;
}

static vc_extent address_range(const vicinal_view *view) {
    const vc_cells cells = vc_view_cells(view);
    const vc_extent extent =
        vc_cells_extent(&cells, view->layers, view->rows, view->cols, vc_type_size(view->type));
    return (vc_extent){(intptr_t)view->data + extent.begin, (intptr_t)view->data + extent.end};
}

bool vc_views_may_overlap(const vicinal_view *a, const vicinal_view *b) {
    if (a->place != b->place || vc_view_is_empty(a) || vc_view_is_empty(b)) {
        return false;
    }
    const vc_extent first = address_range(a);
    const vc_extent second = address_range(b);
    return first.begin < second.end && second.begin < first.end;
}
