/* Checks on the views that callers pass. */
#ifndef VC_ENGINE_VIEW_H
#define VC_ENGINE_VIEW_H

#include "base/cell.h"
#include "engine/context.h"

/* Far above any memory, and low enough that products of sizes and strides cannot overflow. */
#define VC_MAX_EXTENT 0x1p56

/* `name` is the argument that an error blames. */
VC_EXTERN vicinal_status vc_view_check(vicinal_context *context, const char *name,
                                       const vicinal_view *view);

/* Also checks that no two cells overlap in memory. */
VC_EXTERN vicinal_status vc_view_check_output(vicinal_context *context, const vicinal_view *view);

VC_EXTERN bool vc_view_is_empty(const vicinal_view *view);

/* False only when the two share no byte. */
VC_EXTERN bool vc_views_may_overlap(const vicinal_view *a, const vicinal_view *b);

VC_EXTERN vc_cells vc_view_cells(const vicinal_view *view);

/* The bytes that an array's cells span, counted from its first cell. */
typedef struct vc_extent {
    int64_t begin, end;
} vc_extent;

VC_EXTERN vc_extent vc_cells_extent(const vc_cells *cells, int64_t layers, int64_t rows,
                                    int64_t cols, int size);

/* Cells that follow one another in rows of `pitch` bytes, with no gap between layers. */
VC_EXTERN vc_cells vc_dense_cells(void *data, int64_t rows, int64_t pitch, int size);

#endif
