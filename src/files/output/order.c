#include "files/output/order.h"

#include "files/transpose.h"

#include <stdlib.h>

#define TRANSPOSED_BYTES (16 << 20)
#define FLIPPED_BYTES (1 << 20)

static bool holds_arrays(const io_writer *writer) {
    return writer->options.format ? vc_is_among(writer->options.format, "netCDF Zarr")
                                  : io_path_is(writer->shown, IO_OF_ARRAYS);
}

/* Sorts the axes by their sources. That of several results stands before the rows and columns. */
static void restore_axes(io_order *order, io_layout *stored) {
    io_layout *given = &order->turned;
    for (int i = given->axes - 1; i >= 0; i--) {
        if (given->framing.sources[i] == IO_ADDED_AXIS) {
            io_drop_axis(given, i);
        }
    }
    const int axes = given->axes;
    const io_framing framing = given->framing;
    int keys[IO_MAX_AXES];
    int64_t shape[IO_MAX_AXES];
    for (int i = axes - 1, least = 2 * IO_MAX_AXES; i >= 0; i--) {
        keys[i] = framing.sources[i] == IO_RESULTS_AXIS ? least - 1 : 2 * framing.sources[i];
        least = (int)vc_min(least, keys[i]);
    }
    for (int i = 0; i < axes; i++) {
        int place = 0;
        for (int other = 0; other < axes; other++) {
            place += keys[other] < keys[i];
        }
        shape[place] = io_side(given, i);
        stored->framing.sources[place] = framing.sources[i];
        given->framing.sources[i] = (int8_t)place;
        order->transposes |= place != i;
    }
    order->transposes |= axes != stored->axes;
    stored->framing.axes = axes;
    io_set_shape(stored, shape, axes);
}

void io_order_begin(io_order *order, io_writer *writer) {
    io_layout *layout = &writer->layout;
    double *t = layout->place.transform;
    *order = (io_order){.given = *layout, .turned = *layout};
    if (layout->framing.axes != layout->axes) {
        layout->framing = (io_framing){0};
    }
    if (holds_arrays(writer) && layout->framing.axes) {
        restore_axes(order, layout);
    } else if (!holds_arrays(writer) && layout->place.is_south_up &&
               !writer->options.holds_shapes) {
        order->flips = true;
        t[3] += t[5] * (double)layout->rows;
        t[5] = -t[5];
    }
}

static bool write_spool(io_order *order, io_writer *writer, const io_window *window,
                        const void *cells, io_error *error) {
    order->given.type = order->turned.type = writer->layout.type;
    order->spool = order->spool ? order->spool : io_open_spool(writer, error);
    return order->spool &&
           (io_move_window(order->spool, 0, &order->given, window, (void *)cells, true) ||
            io_cannot_write(writer, error));
}

static bool write_anywhere(io_order *order, io_writer *writer, const io_window *window,
                           const void *cells, io_error *error) {
    return writer->write_window && !order->transposes
               ? writer->write_window(writer, window, cells, error)
               : write_spool(order, writer, window, cells, error);
}

static bool write_flipped(io_order *order, io_writer *writer, const io_window *window,
                          const char *cells, io_error *error) {
    const int64_t row_bytes = window->cols * vc_type_size(writer->layout.type);
    const int64_t most = vc_min(vc_ceil_div(FLIPPED_BYTES, row_bytes), window->rows);
    bool ok = io_grow(&order->rows, &order->room, most * row_bytes, 1, error);
    io_window part = *window;
    for (int64_t y = 0; ok && y < window->rows; y += most) {
        part.rows = vc_min(most, window->rows - y);
        part.row = writer->layout.rows - window->row - y - part.rows;
        memcpy(order->rows, cells + y * row_bytes, (size_t)(part.rows * row_bytes));
        io_reverse_rows(order->rows, part.rows, row_bytes);
        ok = write_anywhere(order, writer, &part, order->rows, error);
    }
    return ok;
}

bool io_order_write(io_order *order, io_writer *writer, const io_window *window, const void *cells,
                    io_error *error) {
    if (order->flips) {
        return write_flipped(order, writer, window, cells, error);
    }
    const bool is_next = window->band * writer->layout.rows + window->row == order->written;
    if (order->spool || order->transposes || window->cols != writer->layout.cols ||
        (writer->is_serial && !is_next)) {
        return write_anywhere(order, writer, window, cells, error);
    }
    order->written += writer->is_serial ? window->rows : 0;
    return writer->write(writer, window->band, window->row, window->rows, cells, error);
}

typedef struct passage {
    io_writer *writer;
    int64_t written;
} passage;

static bool pass_on(void *user, const io_window *window, char *cells, io_error *error) {
    const passage *p = user;
    const io_layout *layout = &p->writer->layout;
    const int64_t skipped = vc_max(p->written - window->band * layout->rows - window->row, 0);
    return skipped >= window->rows ||
           p->writer->write(p->writer, window->band, window->row + skipped, window->rows - skipped,
                            cells + skipped * layout->cols * vc_type_size(layout->type), error);
}

bool io_order_finish(io_order *order, io_writer *writer, io_error *error) {
    io_layout stored = writer->layout;
    if (!order->spool) {
        return true;
    }
    if (!order->transposes || stored.axes < 2) {
        io_set_shape(&stored, (const int64_t[]){stored.bands, stored.rows, stored.cols}, 3);
        io_frame_as_stored(&stored, NULL);
        order->turned = stored;
    }
    const io_transposition t = {&stored,
                                &order->turned,
                                order->turned.framing.sources,
                                order->spool,
                                writer->shown,
                                order->transposes * TRANSPOSED_BYTES,
                                writer->options.job,
                                pass_on,
                                &(passage){writer, order->written}};
    return io_transpose(&t, false, error);
}

void io_order_release(const io_order *order) {
    if (order->spool) {
        fclose(order->spool);
    }
    free(order->rows);
}
