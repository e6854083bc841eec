#include "files/transpose.h"

#include "base/block.h"

#include <errno.h>
#include <stdlib.h>

#define LEAST_BYTES (1 << 20)
#define MOST_BYTES (64 << 20)

bool io_cannot_stage(const char *path, io_error *error) {
    return IO_FAIL(error, "cannot decode %s into %s: %s; set TMPDIR to a folder with room", path,
                   vc_large_temporary_folder(), strerror(errno));
}

FILE *io_open_staging(const char *path, io_error *error) {
    FILE *file = vc_open_temporary_file(vc_large_temporary_folder());
    if (!file) {
        io_cannot_stage(path, error);
    }
    return file;
}

/* Counts `at` up within a box along the first `axes` axes. False after the last. */
static bool advance(int64_t *at, const int64_t *count, int axes) {
    for (int i = axes - 1; i >= 0; i--) {
        if (++at[i] < count[i]) {
            return true;
        }
        at[i] = 0;
    }
    return false;
}

static int64_t index_of(const io_layout *layout, const io_box *box, const int64_t *at) {
    int64_t index = 0;
    for (int i = 0; i < layout->axes; i++) {
        index = index * io_side(layout, i) + box->first[i] + at[i];
    }
    return index;
}

io_box io_window_box(const io_layout *layout, const io_window *window) {
    io_box box;
    for (int64_t i = layout->axes - 1, band = window->band; i >= 0; i--) {
        const int64_t from_last = layout->axes - 1 - i;
        box.first[i] = from_last == 0   ? window->col
                       : from_last == 1 ? window->row
                                        : band % layout->leading[i];
        box.count[i] = from_last == 0 ? window->cols : from_last == 1 ? window->rows : 1;
        band /= from_last < 2 ? 1 : layout->leading[i];
    }
    return box;
}

bool io_move_box(FILE *file, const io_layout *layout, const io_box *box, char *cells, bool writes) {
    const io_layout flat = {
        .rows = 1, .cols = layout->bands * layout->rows * layout->cols, .type = layout->type};
    int outer = layout->axes - 1;
    int64_t run = box->count[outer];
    for (; outer > 0 && box->count[outer] == io_side(layout, outer); outer--) {
        run *= box->count[outer - 1];
    }
    int64_t at[IO_MAX_AXES] = {0};
    bool ok = true;
    do {
        const io_window window = {0, 0, 1, index_of(layout, box, at), run};
        ok = io_move_window(file, 0, &flat, &window, cells, writes);
        cells += run * vc_type_size(layout->type);
    } while (ok && advance(at, box->count, outer));
    return ok;
}

bool io_next_box(const io_layout *layout, const int64_t *most, io_box *box) {
    bool found = box->count[0] == 0;
    for (int i = layout->axes - 1; !found && i >= 0; i--) {
        found = box->first[i] + most[i] < io_side(layout, i);
        box->first[i] = found ? box->first[i] + most[i] : 0;
    }
    for (int i = 0; i < layout->axes; i++) {
        box->count[i] = vc_min(most[i], io_side(layout, i) - box->first[i]);
    }
    return found && io_bytes(layout) > 0;
}

int64_t io_grow_box(const io_layout *layout, int64_t *most, int64_t bytes) {
    int64_t held = vc_type_size(layout->type);
    for (int i = 0; i < layout->axes; i++) {
        most[i] = vc_clamp(io_side(layout, i), 1, vc_max(most[i], 1));
        held *= most[i];
    }
    for (int i = layout->axes - 1; i >= 0; i--) {
        const int64_t side = vc_clamp(io_side(layout, i), 1, most[i] * vc_max(bytes / held, 1));
        held = held / most[i] * side;
        most[i] = side;
        bytes = side < io_side(layout, i) ? 0 : bytes;
    }
    return held;
}

/* Copies between the dense cells of a stored box and those of the same box when it is turned. */
// NOLINTBEGIN(readability-non-const-parameter): they are written through vc_cells
static void turn_cells(const io_transposition *t, const io_box *box, const io_box *turned,
                       char *stored_cells, char *turned_cells, bool to_turned) {
    // NOLINTEND(readability-non-const-parameter)
    const int axes = t->stored->axes;
    const int size = vc_type_size(t->stored->type);
    const int64_t rows = turned->count[axes - 2];
    const int64_t cols = turned->count[axes - 1];
    int64_t strides[IO_MAX_AXES];
    int64_t at[IO_MAX_AXES] = {0};
    for (int64_t i = axes - 1, stride = size; i >= 0; stride *= box->count[i--]) {
        strides[i] = stride;
    }
    do {
        vc_cells there = {stored_cells, 0, strides[t->sources[axes - 2]],
                          strides[t->sources[axes - 1]]};
        const vc_cells here = {turned_cells, 0, cols * size, size};
        for (int i = 0; i < axes - 2; i++) {
            there.data += at[i] * strides[t->sources[i]];
        }
        vc_copy_block(to_turned ? here : there, to_turned ? there : here, rows, cols, size);
        turned_cells += rows * cols * size;
    } while (advance(at, turned->count, axes - 2));
}

static bool move_stored(const io_transposition *t, const io_box *box, char *cells,
                        io_error *error) {
    int64_t first = index_of(t->stored, box, (const int64_t[IO_MAX_AXES]){0});
    int64_t count = 1;
    for (int i = 0; i < t->stored->axes; i++) {
        count *= box->count[i];
    }
    bool ok = true;
    while (ok && count > 0) {
        const io_window window = io_run_window(t->stored, first, count);
        const int64_t moved = window.rows * window.cols;
        ok = t->move(t->user, &window, cells, error);
        first += moved, count -= moved;
        cells += moved * vc_type_size(t->stored->type);
    }
    return ok;
}

/* A writer takes whole rows, so a box has at least one. */
bool io_transpose(const io_transposition *t, bool fills_file, io_error *error) {
    const int axes = t->stored->axes;
    int64_t most[IO_MAX_AXES] = {0};
    most[axes - 1] = t->stored->cols;
    const int64_t bytes =
        io_grow_box(t->stored, most, vc_clamp(t->bytes / 2, LEAST_BYTES, MOST_BYTES));
    char *cells = io_allocate(2 * (size_t)bytes, error);
    bool ok = cells;
    for (io_box box = {0}; ok && io_next_box(t->stored, most, &box);) {
        io_box turned = {0};
        for (int i = 0; i < axes; i++) {
            turned.first[i] = box.first[t->sources[i]];
            turned.count[i] = box.count[t->sources[i]];
        }
        ok = (!t->job || IO_GOES_ON(t->job, error)) &&
             (fills_file ? move_stored(t, &box, cells, error)
                         : io_move_box(t->file, t->turned, &turned, cells + bytes, false) ||
                               io_cannot_stage(t->path, error));
        if (ok) {
            turn_cells(t, &box, &turned, cells, cells + bytes, fills_file);
            ok = fills_file ? io_move_box(t->file, t->turned, &turned, cells + bytes, true) ||
                                  io_cannot_stage(t->path, error)
                            : move_stored(t, &box, cells, error);
        }
    }
    free(cells);
    return ok;
}
