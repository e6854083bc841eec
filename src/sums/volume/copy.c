/* Copies a strip of a volume on the host, a row at a time where the cells stay as they are. */
#include "base/rows.h"
#include "sums/volume/unfolding.h"

/* Whether the cells that exist can be copied as they are, since what marks them still does. */
static bool keeps_cells(const vc_unfolding *u) {
    const vc_source *source = &u->voxels.source;
    const bool marks_nodata =
        !source->nodata_mask ||
        (vc_type_is_float(u->type) ? vc_bits_are_nan(source->nodata_bits, u->type) : !u->mask.data);
    return !u->are_pairs && u->type == source->type && marks_nodata &&
           (!source->mask.data || u->mask.data);
}

static void copy_layer(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_unfolding *u = argument;
    const vc_source *source = &u->voxels.source;
    const vc_box *box = &u->box;
    const int size = vc_type_size(u->type);
    const int64_t layer = vc_locate_layer(&u->voxels.z, box->layer + index);
    const int64_t first = box->col - source->x.first;
    for (int64_t y = 0; y < box->rows; y++) {
        const int64_t row = vc_locate(&source->y, box->row + y);
        const bool is_copied = keeps_cells(u) && layer != VC_OUTSIDE && row != VC_OUTSIDE;
        const int64_t begin = is_copied ? vc_clamp(-first, 0, box->cols) : 0;
        const int64_t end = is_copied ? vc_clamp(source->x.length - first, begin, box->cols) : 0;
        if (end > begin) {
            vc_copy_cells(vc_cell_at(&u->cells, index, y, begin), size,
                          vc_cell_at(&source->cells, layer, row, first + begin),
                          source->cells.col_stride, end - begin, size, source->swapped);
        }
        if (end > begin && source->mask.data) {
            vc_copy_cells(vc_cell_at(&u->mask, index, y, begin), 1,
                          vc_cell_at(&source->mask, layer, row, first + begin),
                          source->mask.col_stride, end - begin, 1, false);
        } else if (u->mask.data) {
            memset(vc_cell_at(&u->mask, index, y, begin), 0, (size_t)(end - begin));
        }
        for (int64_t x = begin ? 0 : end; x < box->cols; x = x + 1 == begin ? end : x + 1) {
            vc_unfold_cell(u, box->layer + index, box->row + y, box->col + x);
        }
    }
}

vicinal_status vc_unfold_on_host(vicinal_context *context, const vc_unfolding *u) {
    const double cells = (double)vc_box_pieces(&u->box, 1, 1, 1);
    return vc_parallel(context, vc_threads_for(context, cells * (keeps_cells(u) ? 0.5 : 10)),
                       u->box.layers, 0, copy_layer, u);
}
