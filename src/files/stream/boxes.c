#include "files/stream/boxes.h"

#include <stdlib.h>

#define READ_CELLS (1 << 24) /* between two looks for a cancellation */
#define HELD_CELLS (1 << 18) /* of columns that wrap around */

/* Moves cells from a reader, or else to an output. */
typedef struct mover {
    io_job *job;
    io_reader *reader;
    io_output *output;
    const io_layout *layout;
    char *cells;   /* the next ones */
    uint8_t *mask; /* likewise, or NULL */
    io_error *error;
    io_layering layering;
} mover;

static void advance(mover *m, int64_t count) {
    m->mask = m->mask ? m->mask + count : NULL;
    m->cells += count * vc_type_size(m->layout->type);
}

static bool move_window(mover *m, io_window window) {
    const int64_t most = m->reader ? vc_ceil_div(READ_CELLS, window.cols) : window.rows;
    bool ok = true;
    for (const int64_t end = window.row + window.rows; ok && window.row < end; window.row += most) {
        window.rows = vc_min(most, end - window.row);
        ok = IO_GOES_ON(m->job, m->error) &&
             (m->reader ? io_read_window(m->reader, &window, m->cells, m->mask, m->error)
                        : io_write_window(m->output, &window, m->cells, m->error));
        advance(m, window.rows * window.cols);
    }
    return ok;
}

/* Cells that follow one another in the file. */
static bool move_run(mover *m, int64_t first, int64_t count) {
    bool ok = true;
    for (const int64_t end = first + count; ok && first < end;) {
        const io_window window = io_run_window(m->layout, first, end - first);
        ok = move_window(m, window);
        first += window.rows * window.cols;
    }
    return ok;
}

static bool move_box(mover *m, const vc_box *all, const vc_box *box) {
    const int64_t area = all->rows * all->cols;
    if (box->rows * box->cols == area && !m->layering.gap) {
        return move_run(m, io_stored_layer(m->layering, box->layer) * area, box->layers * area);
    }
    const int64_t rows = box->cols == all->cols ? box->rows : 1;
    bool ok = true;
    for (int64_t z = 0; ok && z < box->layers; z++) {
        const int64_t layer = io_stored_layer(m->layering, box->layer + z);
        if (all->rows == m->layout->rows && all->cols == m->layout->cols) {
            ok = move_window(m, (io_window){layer, box->row, box->rows, box->col, box->cols});
            continue;
        }
        for (int64_t row = box->row; ok && row < box->row + box->rows; row += rows) {
            ok = move_run(m, layer * area + row * all->cols + box->col, rows * box->cols);
        }
    }
    return ok;
}

/* Reads rows of one layer whose columns wrap around, each part into a buffer of its own. */
static bool read_around(mover *m, const vc_box *all, const vc_box *box) {
    const int size = vc_type_size(m->layout->type);
    const int64_t count = box->rows * box->cols;
    char *held = malloc((size_t)(count * (size + 1)));
    uint8_t *held_mask = held && m->mask ? (uint8_t *)held + count * size : NULL;
    vc_box part = *box;
    bool ok = held || IO_FAIL(m->error, "out of memory");
    for (int64_t x = 0; ok && x < box->cols; x += part.cols) {
        part.col = vc_modulo(box->col + x, all->cols);
        part.cols = vc_min(box->cols - x, all->cols - part.col);
        mover into_held = *m;
        into_held.cells = held;
        into_held.mask = held_mask;
        ok = move_box(&into_held, all, &part);
        for (int64_t y = 0; ok && y < part.rows; y++) {
            memcpy(m->cells + (y * box->cols + x) * size, held + y * part.cols * size,
                   (size_t)(part.cols * size));
            if (held_mask) {
                memcpy(m->mask + y * box->cols + x, held_mask + y * part.cols, (size_t)part.cols);
            }
        }
    }
    advance(m, count);
    free(held);
    return ok;
}

static bool lies_within(int64_t first, int64_t length, int64_t whole) {
    return first >= 0 && first + length <= whole;
}

// NOLINTBEGIN(readability-non-const-parameter): the mover writes to them
bool io_read_box(io_job *job, const io_source *source, const vc_box *box, char *cells,
                 uint8_t *mask, io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    const vc_box *all = &source->stored;
    mover m = {job,   source->reader, NULL,  &source->reader->layout,
               cells, mask,           error, source->layering};
    vc_box part = *box;
    part.col += source->column;
    const bool wraps_cols = !lies_within(part.col, part.cols, all->cols);
    if (!wraps_cols && lies_within(box->row, box->rows, all->rows) &&
        lies_within(box->layer, box->layers, all->layers)) {
        return move_box(&m, all, &part);
    }
    const int64_t most = wraps_cols ? vc_ceil_div(HELD_CELLS, box->cols) : box->rows;
    bool ok = true;
    part.layers = 1;
    for (int64_t z = 0; z < box->layers; z++) {
        part.layer = vc_modulo(box->layer + z, all->layers);
        for (int64_t y = 0; ok && y < box->rows; y += part.rows) {
            part.row = vc_modulo(box->row + y, all->rows);
            part.rows = vc_min(vc_min(box->rows - y, all->rows - part.row), most);
            ok = wraps_cols ? read_around(&m, all, &part) : move_box(&m, all, &part);
        }
    }
    return ok;
}

bool io_write_box(io_job *job, io_output *output, const io_layout *layout, const vc_box *all,
                  const vc_box *box, const char *cells, io_error *error) {
    return move_box(&(mover){job, NULL, output, layout, (char *)cells, NULL, .error = error}, all,
                    box);
}
