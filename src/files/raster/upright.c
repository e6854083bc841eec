/* A photograph turned as its EXIF orientation asks. */
#include "base/cell.h"
#include "files/whole.h"

#include <stdlib.h>

typedef struct upright_reader {
    io_reader reader;
    io_reader *stored;
    char *cells; /* of the band that was read last, and then its mask */
    int64_t band;
} upright_reader;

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
    const int turn = u->stored->orientation;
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

io_reader *io_upright(io_reader *stored, io_error *error) {
    if (stored->orientation < 2 || stored->orientation > 8 || stored->layout.place.has_transform) {
        return stored;
    }
    upright_reader *u = io_allocate(sizeof *u, error);
    if (!u) {
        io_close(stored);
        return NULL;
    }
    *u = (upright_reader){*stored, stored, NULL, 0};
    u->reader.read_window = read_upright;
    u->reader.close = close_upright;
    if (stored->orientation > 4) {
        u->reader.layout.rows = stored->layout.cols;
        u->reader.layout.cols = stored->layout.rows;
    }
    return &u->reader;
}
