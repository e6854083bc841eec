/* Reading windows of cells from a reader, and moving them to and from a file of raw cells. */
#include "base/cell.h"
#include "files/format.h"

#include <errno.h>

#define SHORT_ROW_BYTES 2048
#define HELD_BYTES 32768

bool io_read_rows(io_reader *reader, int64_t band, int64_t row, int64_t rows, void *cells,
                  uint8_t *mask, io_error *error) {
    const io_window window = {band, row, rows, 0, reader->layout.cols};
    return reader->read_window(reader, &window, cells, mask, error);
}

bool io_read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                    io_error *error) {
    return reader->read_window(reader, window, cells, mask, error);
}

io_window io_run_window(const io_layout *layout, int64_t first, int64_t count) {
    const int64_t rows = layout->rows;
    const int64_t cols = layout->cols;
    io_window window = {first / cols / rows, first / cols % rows, 1, first % cols,
                        vc_min(cols - first % cols, count)};
    window.rows = window.cols < cols ? 1 : vc_min(count / cols, rows - window.row);
    return window;
}

void io_close(io_reader *reader) {
    if (reader) {
        reader->close(reader);
    }
}

static bool move_bytes(FILE *file, int64_t offset, char *bytes, int64_t count, bool writes) {
    if (writes) {
        return vc_write_at(file, offset, bytes, (size_t)count);
    }
    const int64_t done = vc_read_at(file, offset, bytes, (size_t)count);
    errno = done < 0 ? errno : 0;
    return done == count;
}

/* Reads a narrow window through whole rows, since reading the gaps costs less than a system call
 * for each row. */
static bool read_narrow(FILE *file, int64_t start, const io_layout *layout, const io_window *window,
                        char *cells) {
    const int size = vc_type_size(layout->type);
    const int64_t pitch = layout->cols * size;
    char held[HELD_BYTES];
    for (int64_t y = 0; y < window->rows; y++) {
        const int64_t at = y % (HELD_BYTES / pitch);
        if (at == 0 &&
            !move_bytes(file, start + (window->band * layout->rows + window->row + y) * pitch, held,
                        vc_min(HELD_BYTES / pitch, window->rows - y) * pitch, false)) {
            return false;
        }
        memcpy(cells + y * window->cols * size, held + at * pitch + window->col * size,
               (size_t)(window->cols * size));
    }
    return true;
}

bool io_move_window(FILE *file, int64_t start, const io_layout *layout, const io_window *window,
                    void *cells, bool writes) {
    const int size = vc_type_size(layout->type);
    const int64_t rows = window->cols == layout->cols ? window->rows : 1;
    if (!writes && window->cols < layout->cols && layout->cols * size <= SHORT_ROW_BYTES) {
        return read_narrow(file, start, layout, window, cells);
    }
    bool ok = true;
    for (int64_t y = 0; ok && y < window->rows; y += rows) {
        const int64_t line = window->band * layout->rows + window->row + y;
        ok =
            move_bytes(file, start + (line * layout->cols + window->col) * size,
                       (char *)cells + y * window->cols * size, rows * window->cols * size, writes);
    }
    return ok;
}
