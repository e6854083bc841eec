/* Arrays whose cells follow one another, in C's order or Fortran's, in a file or in memory. */
#include "base/block.h"
#include "files/format.h"

#include <errno.h>
#include <stdlib.h>

#define TRANSPOSED_BYTES (256 << 10)
#define MOST_INTERLEAVED 4 /* bands of a file in Fortran's order that is not read whole */

/* The band's index, with the leading axes reversed. */
static int64_t reversed_band(const io_layout *layout, int64_t band) {
    int64_t index = 0;
    for (int i = layout->axes - 3; i >= 0; i--) {
        index = index * layout->leading[i] + band % layout->leading[i];
        band /= layout->leading[i];
    }
    return index;
}

/* Copies a window between an array in Fortran's order and rows that are `pitch` cells apart. */
// NOLINTBEGIN(readability-non-const-parameter): they are written through vc_cells
static void transpose(const io_layout *layout, char *fortran, const io_window *window, char *cells,
                      int64_t pitch, bool to_fortran) {
    // NOLINTEND(readability-non-const-parameter)
    const int size = vc_type_size(layout->type);
    const vc_cells whole = {fortran, size, layout->bands * size,
                            layout->rows * layout->bands * size};
    const vc_cells there =
        vc_cells_from(&whole, reversed_band(layout, window->band), window->row, window->col);
    const vc_cells here = {cells, 0, pitch * size, size};
    vc_copy_block(to_fortran ? there : here, to_fortran ? here : there, window->rows, window->cols,
                  size);
}

typedef struct dense_reader {
    io_reader reader;
    io_dense dense;
    char *files[2];
    char other_path[];
} dense_reader;

static bool read_stored(const dense_reader *d, const io_layout *stored, const io_window *window,
                        void *cells, io_error *error) {
    return io_move_window(d->dense.file, d->dense.start, stored, window, cells, false) ||
           (errno ? io_cannot_read(d->reader.path, error) : io_is_truncated(d->reader.path, error));
}

/* In Fortran's order, a file has a row for each column, with the bands side by side. */
static bool read_columns(const dense_reader *d, const io_window *window, char *cells,
                         io_error *error) {
    const io_layout *layout = &d->reader.layout;
    const io_layout stored = {
        .rows = layout->cols, .cols = layout->rows * layout->bands, .type = layout->type};
    const int size = vc_type_size(layout->type);
    io_layout part = *layout;
    part.rows = window->rows;
    part.cols =
        vc_clamp(TRANSPOSED_BYTES / vc_max(part.rows * part.bands * size, 1), 1, window->cols);
    char *held = io_allocate((size_t)io_bytes(&part), error);
    bool ok = held;
    for (int64_t x = 0; ok && x < window->cols; x += part.cols) {
        part.cols = vc_min(part.cols, window->cols - x);
        const io_window columns = {0, window->col + x, part.cols, window->row * layout->bands,
                                   window->rows * layout->bands};
        const io_window all = {window->band, 0, part.rows, 0, part.cols};
        ok = read_stored(d, &stored, &columns, held, error);
        transpose(&part, held, &all, cells + x * size, window->cols, false);
    }
    free(held);
    return ok;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    const dense_reader *d = (const dense_reader *)reader;
    const io_layout *layout = &reader->layout;
    const int size = vc_type_size(layout->type);
    const int64_t row_bytes = window->cols * size;
    if (!d->dense.cells) {
        if (!(d->dense.is_fortran ? read_columns(d, window, cells, error)
                                  : read_stored(d, layout, window, cells, error))) {
            return false;
        }
    } else if (d->dense.is_fortran) {
        transpose(layout, d->dense.cells, window, cells, window->cols, false);
    } else {
        for (int64_t y = 0; y < window->rows; y++) {
            const int64_t line = window->band * layout->rows + window->row + y;
            memcpy((char *)cells + y * row_bytes,
                   d->dense.cells + (line * layout->cols + window->col) * size, (size_t)row_bytes);
        }
    }
    const int part = vc_type_size(vc_part_type(layout->type));
    for (int64_t at = 0;
         d->dense.is_swapped && !reader->is_swapped && at < window->rows * row_bytes; at += part) {
        char *cell = (char *)cells + at;
        vc_write_bits(cell, part, vc_swap_bytes(vc_read_bits(cell, part), part));
    }
    return true;
}

void io_dense_release(const io_dense *dense) {
    if (dense->file) {
        fclose(dense->file);
    }
    free(dense->cells);
}

static void close_dense(io_reader *reader) {
    io_dense_release(&((dense_reader *)reader)->dense);
    free(reader);
}

io_reader *io_dense_reader(const char *path, const io_layout *layout, const io_dense *dense,
                           io_error *error) {
    const size_t length = dense->other_path ? strlen(dense->other_path) : 0;
    dense_reader *d = io_allocate(sizeof *d + length + 1, error);
    if (!d) {
        io_dense_release(dense);
        return NULL;
    }
    *d = (dense_reader){{.path = path,
                         .layout = *layout,
                         .is_batch = true,
                         .is_swapped = dense->is_swapped && !vc_type_is_complex(layout->type),
                         .close = close_dense,
                         .read_window = read_window},
                        *dense,
                        {NULL}};
    if (length) {
        d->files[0] = memcpy(d->other_path, dense->other_path, length + 1);
        d->reader.files = d->files;
    }
    /* In Fortran's order the bands are interleaved, so reading one costs as much as reading all. A
     * file with many is read once, whole. */
    if (dense->is_fortran && !dense->cells && layout->bands > MOST_INTERLEAVED) {
        const io_layout flat = {
            .rows = 1, .cols = layout->bands * layout->rows * layout->cols, .type = layout->type};
        const io_window all = {0, 0, 1, 0, flat.cols};
        d->dense.cells = io_allocate((size_t)io_bytes(layout), error);
        if (!d->dense.cells || !read_stored(d, &flat, &all, d->dense.cells, error)) {
            close_dense(&d->reader);
            return NULL;
        }
    }
    return &d->reader;
}

static bool write_window(io_writer *writer, const io_window *window, const void *cells,
                         io_error *error) {
    return (fflush(writer->state) == 0 &&
            io_move_window(writer->state, writer->header_bytes, &writer->layout, window,
                           (void *)cells, true)) ||
           io_cannot_write(writer, error);
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    return write_window(writer, &(io_window){band, row, rows, 0, writer->layout.cols}, cells,
                        error);
}

bool io_dense_start(io_writer *writer, const char *header, int64_t bytes, io_error *error) {
    writer->write = write_rows;
    writer->write_window = write_window;
    writer->header_bytes = bytes;
    return io_stream_start(writer, error) &&
           (fwrite(header, 1, (size_t)bytes, writer->state) == (size_t)bytes ||
            io_cannot_write(writer, error));
}

static void close_spool(io_writer *writer) { fclose(writer->state); }

bool io_spool_start(io_writer *writer, bool (*finish)(io_writer *, io_error *), io_error *error) {
    writer->state = io_open_spool(writer, error);
    writer->write = write_rows;
    writer->write_window = write_window;
    writer->finish = finish;
    writer->close = writer->state ? close_spool : NULL;
    return writer->state;
}

static bool gather_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                        const void *cells, io_error *error) {
    (void)error;
    const io_window window = {band, row, rows, 0, writer->layout.cols};
    transpose(&writer->layout, writer->state, &window, (char *)cells, window.cols, true);
    return true;
}

static void free_state(io_writer *writer) { free(writer->state); }

bool io_fortran_start(io_writer *writer, bool (*finish)(io_writer *, io_error *), io_error *error) {
    writer->state = io_allocate((size_t)io_bytes(&writer->layout), error);
    writer->write = gather_rows;
    writer->finish = finish;
    writer->close = free_state;
    return writer->state;
}
