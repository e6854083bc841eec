/* Arrays whose cells follow one another, in C's order or Fortran's, in a file or in memory. */
#include "core/cell.h"
#include "io/format.h"

#include <stdlib.h>
#include <unistd.h>

#define MOST_CELLS 0x1p56
#define TRANSPOSED_ROWS 64

bool io_set_shape(io_layout *layout, const int64_t *shape, int axes) {
    double room = 1;
    layout->axes = axes;
    layout->bands = layout->rows = layout->cols = 1;
    for (int i = 0; i < axes; i++) {
        room *= (double)vc_max(shape[i], 1);
        if (room > MOST_CELLS || shape[i] < 0 || axes > IO_MAX_AXES) {
            return false;
        }
        if (i < axes - 2) {
            layout->leading[i] = shape[i];
        }
        *(i == axes - 1   ? &layout->cols
          : i == axes - 2 ? &layout->rows
                          : &layout->bands) *= shape[i];
    }
    return true;
}

int64_t io_side(const io_layout *layout, int axis) {
    return axis == layout->axes - 1   ? layout->cols
           : axis == layout->axes - 2 ? layout->rows
                                      : layout->leading[axis];
}

int64_t io_bytes(const io_layout *layout) {
    return layout->bands * layout->rows * layout->cols * vc_type_size(layout->type);
}

/* The band's index, with the leading axes reversed. */
static int64_t reversed_band(const io_layout *layout, int64_t band) {
    int64_t index = 0;
    for (int i = layout->axes - 3; i >= 0; i--) {
        index = index * layout->leading[i] + band % layout->leading[i];
        band /= layout->leading[i];
    }
    return index;
}

VC_INLINE void copy_transposed(const io_layout *layout, char *fortran, int64_t row, int64_t rows,
                               char *cells, int64_t size, bool to_fortran) {
    for (int64_t top = 0; top < rows; top += TRANSPOSED_ROWS) {
        for (int64_t x = 0; x < layout->cols; x++) {
            for (int64_t y = top; y < vc_min(top + TRANSPOSED_ROWS, rows); y++) {
                char *there = fortran + (x * layout->rows + row + y) * layout->bands * size;
                char *here = cells + (y * layout->cols + x) * size;
                memcpy(to_fortran ? there : here, to_fortran ? here : there, (size_t)size);
            }
        }
    }
}

static void transpose(const io_layout *layout, char *fortran, int64_t band, int64_t row,
                      int64_t rows, char *cells, bool to_fortran) {
    const int size = vc_type_size(layout->type);
    fortran += reversed_band(layout, band) * size;
    if (size == 2) {
        copy_transposed(layout, fortran, row, rows, cells, 2, to_fortran);
    } else if (size == 4) {
        copy_transposed(layout, fortran, row, rows, cells, 4, to_fortran);
    } else if (size == 8) {
        copy_transposed(layout, fortran, row, rows, cells, 8, to_fortran);
    } else {
        copy_transposed(layout, fortran, row, rows, cells, size, to_fortran);
    }
}

typedef struct dense_reader {
    io_reader reader;
    io_dense dense;
    char *files[2];
    char other_path[];
} dense_reader;

static bool read_bytes(const dense_reader *d, int64_t offset, int64_t bytes, char *to,
                       io_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(fileno(d->dense.file), to + done, (size_t)(bytes - done),
                                  d->dense.start + offset + done);
        if (got <= 0) {
            return got ? io_cannot_read(d->reader.path, error)
                       : io_is_truncated(d->reader.path, error);
        }
        done += got;
    }
    return true;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_rows(io_reader *reader, int64_t band, int64_t row, int64_t rows, void *cells,
                      uint8_t *mask, io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    const dense_reader *d = (const dense_reader *)reader;
    const io_layout *layout = &reader->layout;
    const int64_t row_bytes = layout->cols * vc_type_size(layout->type);
    const int64_t offset = (band * layout->rows + row) * row_bytes;
    if (d->dense.is_fortran) {
        transpose(layout, d->dense.cells, band, row, rows, cells, false);
    } else if (d->dense.cells) {
        memcpy(cells, d->dense.cells + offset, (size_t)(rows * row_bytes));
    } else if (!read_bytes(d, offset, rows * row_bytes, cells, error)) {
        return false;
    }
    const int part = vc_type_size(vc_part_type(layout->type));
    for (int64_t at = 0; d->dense.is_swapped && !reader->is_swapped && at < rows * row_bytes;
         at += part) {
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
                         .read = read_rows,
                         .close = close_dense},
                        *dense,
                        {NULL}};
    if (length) {
        d->files[0] = memcpy(d->other_path, dense->other_path, length + 1);
        d->reader.files = d->files;
    }
    if (dense->is_fortran && !dense->cells) {
        d->dense.cells = io_allocate((size_t)io_bytes(layout), error);
        if (!d->dense.cells || !read_bytes(d, 0, io_bytes(layout), d->dense.cells, error)) {
            close_dense(&d->reader);
            return NULL;
        }
    }
    return &d->reader;
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    const io_layout *layout = &writer->layout;
    const int64_t row_bytes = layout->cols * vc_type_size(layout->type);
    return (fseeko(writer->state, writer->header_bytes + (band * layout->rows + row) * row_bytes,
                   SEEK_SET) == 0 &&
            fwrite(cells, 1, (size_t)(rows * row_bytes), writer->state) ==
                (size_t)(rows * row_bytes)) ||
           io_cannot_write(writer, error);
}

bool io_dense_start(io_writer *writer, const char *header, int64_t bytes, io_error *error) {
    writer->write = write_rows;
    writer->header_bytes = bytes;
    return io_stream_start(writer, error) &&
           (fwrite(header, 1, (size_t)bytes, writer->state) == (size_t)bytes ||
            io_cannot_write(writer, error));
}

static bool gather_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                        const void *cells, io_error *error) {
    (void)error;
    transpose(&writer->layout, writer->state, band, row, rows, (char *)cells, true);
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
