/* Copying between host arrays and dense buffers. Each thread takes a stretch of the buffer, and
 * copies it row by row, or in blocks if the array is in Fortran's order. */
#include "engine/packing.h"

#include "base/block.h"
#include "base/rows.h"
#include "engine/pool.h"

#include <vicinal/system.h>

#define TASK_BYTES ((int64_t)128 << 10)
/* A task that transposes needs enough rows to use whole cache lines. */
#define TRANSPOSING_TASK_BYTES ((int64_t)512 << 10)

typedef struct packing {
    const vc_transfer *transfer;
    int64_t first, count;
    char *buffer;
    bool to_host;
} packing;

static bool transposes(const packing *part) {
    const vc_transfer *transfer = part->transfer;
    return !part->to_host && !transfer->swap && vc_lies_by_columns(&transfer->host, transfer->size);
}

static int64_t task_cells(const packing *part) {
    return (transposes(part) ? TRANSPOSING_TASK_BYTES : TASK_BYTES) / part->transfer->size;
}

static void move_cells(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const packing *part = argument;
    const vc_transfer *transfer = part->transfer;
    const vc_box *box = &transfer->box;
    const int size = transfer->size;
    const int64_t end = vc_min((index + 1) * task_cells(part), part->count);
    for (int64_t at = index * task_cells(part); at < end;) {
        const vc_box cell = vc_box_piece(box, 1, 1, 1, part->first + at);
        const int64_t col = vc_locate(&transfer->x, cell.col);
        const int64_t length =
            vc_min(vc_min(end - at, box->col + box->cols - cell.col), transfer->x.length - col);
        const int64_t layer = vc_locate(&transfer->z, cell.layer);
        const int64_t row = vc_locate(&transfer->y, cell.row);
        char *host = vc_cell_at(&transfer->host, layer, row, col);
        char *dense = part->buffer + at * size;
        int64_t rows = 1;
        if (transposes(part) && length == box->cols) {
            rows = vc_min(vc_min((end - at) / length, box->row + box->rows - cell.row),
                          transfer->y.length - row);
            vc_copy_block((vc_cells){dense, 0, length * size, size},
                          vc_cells_from(&transfer->host, layer, row, col), rows, length, size);
        } else if (part->to_host) {
            vc_copy_cells(host, transfer->host.col_stride, dense, size, length, size, false);
        } else {
            vc_copy_cells(dense, size, host, transfer->host.col_stride, length, size,
                          transfer->swap);
        }
        at += rows * length;
    }
}

static vicinal_status move_in_parallel(vicinal_context *context, const packing *part) {
    const int64_t tasks = vc_ceil_div(part->count, task_cells(part));
    return vc_parallel(context, vicinal_threads(context), tasks, 0, move_cells, part);
}

vicinal_status vc_pack_box(vicinal_context *context, const vc_transfer *transfer, int64_t first,
                           int64_t count, char *buffer) {
    return move_in_parallel(context, &(packing){transfer, first, count, buffer, false});
}

vicinal_status vc_unpack_box(vicinal_context *context, const vc_transfer *transfer, int64_t first,
                             int64_t count, const char *buffer) {
    return move_in_parallel(context, &(packing){transfer, first, count, (char *)buffer, true});
}
