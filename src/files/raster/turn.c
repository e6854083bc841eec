/* A raster that is turned or mirrored. */
#include "base/cell.h"
#include "files/whole.h"

#include <stdlib.h>

typedef struct upright_reader {
    io_reader reader;
    io_reader *stored;
    char *cells; /* of the band that was read last, and then its mask */
    int64_t band;
    int turn; /* as in EXIF */
} upright_reader;

static bool read_upside_down(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                             io_error *error) {
    io_window stored = *window;
    stored.row = reader->layout.rows - window->row - window->rows;
    if (!io_read_window(((upright_reader *)reader)->stored, &stored, cells, mask, error)) {
        return false;
    }
    io_reverse_rows(cells, window->rows, window->cols * vc_type_size(reader->layout.type));
    io_reverse_rows(mask, mask ? window->rows : 0, window->cols);
    return true;
}

/* This holds a whole band. */
static bool read_upright(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                         io_error *error) {
    upright_reader *u = (upright_reader *)reader;
    const io_layout *layout = &u->stored->layout;
    const int size = vc_type_size(layout->type);
    const int64_t count = layout->rows * layout->cols;
    if (!u->cells || u->band != window->band) {
        u->cells = u->cells ? u->cells : io_hold(reader->path, count * (size + 1), 0, error);
        u->band = window->band;
        if (!u->cells || !io_read_rows(u->stored, window->band, 0, layout->rows, u->cells,
                                       mask ? (uint8_t *)u->cells + count * size : NULL, error)) {
            return false;
        }
    }
    const int turn = u->turn;
    const bool flips_x = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    const bool flips_y = turn == 3 || turn == 4 || turn == 6 || turn == 7;
    const int64_t x_step = flips_x ? -1 : 1;
    const int64_t y_step = flips_y ? -layout->cols : layout->cols;
    const int64_t corner = flips_x * (layout->cols - 1) + flips_y * (count - layout->cols);
    for (int64_t y = window->row, i = 0; y < window->row + window->rows; y++) {
        for (int64_t x = window->col; x < window->col + window->cols; x++, i++) {
            const int64_t at =
                corner + (turn > 4 ? y * x_step + x * y_step : y * y_step + x * x_step);
            vc_write_bits((char *)cells + i * size, size, vc_read_bits(u->cells + at * size, size));
            if (mask) {
                mask[i] = (uint8_t)u->cells[count * size + at];
            }
        }
    }
    return true;
}

static void close_upright(io_reader *reader) {
    upright_reader *u = (upright_reader *)reader;
    io_close(u->stored);
    free(u->cells);
    free(u);
}

void io_reverse_rows(void *cells, int64_t rows, int64_t row_bytes) {
    for (int64_t y = 0; y < rows / 2; y++) {
        char *restrict upper = (char *)cells + y * row_bytes;
        char *restrict lower = (char *)cells + (rows - 1 - y) * row_bytes;
        for (int64_t i = 0; i < row_bytes; i++) {
            const char held = upper[i];
            upper[i] = lower[i];
            lower[i] = held;
        }
    }
}

io_reader *io_turn(io_reader *file, int orientation, io_error *error) {
    if (!file || orientation < 2 || orientation > 8) {
        return file;
    }
    upright_reader *u = io_allocate(sizeof *u, error);
    if (!u) {
        io_close(file);
        return NULL;
    }
    *u = (upright_reader){*file, file, NULL, 0, orientation};
    io_layout *layout = &u->reader.layout;
    u->reader.read_window = orientation == 4 ? read_upside_down : read_upright;
    u->reader.close = close_upright;
    if (orientation > 4) {
        layout->rows = file->layout.cols;
        layout->cols = file->layout.rows;
        layout->look.density[0] = file->layout.look.density[1];
        layout->look.density[1] = file->layout.look.density[0];
        layout->look.stack = NULL;
    }
    return &u->reader;
}
