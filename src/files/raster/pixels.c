/* Holding decoded pixels, and reading single bands from them. */
#include "files/raster/pixels.h"

#include "base/cell.h"
#include "files/transpose.h"
#include "files/whole.h"

#include <errno.h>
#include <stdlib.h>

#define ALWAYS_HELD (1 << 20)

static int64_t row_bytes(const io_layout *layout) {
    return layout->cols * layout->bands * vc_type_size(layout->type);
}

bool io_pixels_start(io_pixels *pixels, const io_input *input, io_error *error) {
    const int64_t bytes = io_bytes(&pixels->layout);
    const size_t cache = input->options->cache_bytes;
    if (!cache || bytes <= ALWAYS_HELD || (size_t)bytes <= cache) {
        pixels->cells = io_hold(pixels->path, bytes, 0, error);
        return pixels->cells;
    }
    pixels->file = io_open_staging(pixels->path, error);
    if (!pixels->file) {
        return false;
    }
    pixels->cells = io_allocate((size_t)row_bytes(&pixels->layout), error);
    return pixels->cells;
}

bool io_pixels_in_place(io_pixels *pixels, io_input *input, io_error *error) {
    pixels->start = vc_tell(input->file);
    pixels->file = input->file;
    input->file = NULL;
    pixels->cells = io_allocate((size_t)row_bytes(&pixels->layout), error);
    return pixels->cells;
}

/* Reads or writes a window, between the file and `cells`. */
static bool move(const io_pixels *pixels, const io_window *window, void *cells, bool writes) {
    const io_layout *layout = &pixels->layout;
    const io_layout stored = {
        .rows = layout->rows, .cols = layout->cols * layout->bands, .type = layout->type};
    const io_window samples = {0, window->row, window->rows, window->col * layout->bands,
                               window->cols * layout->bands};
    return io_move_window(pixels->file, pixels->start, &stored, &samples, cells, writes);
}

static bool fetch(const io_pixels *pixels, const io_window *window, void *cells, io_error *error) {
    return move(pixels, window, cells, false) ||
           (errno ? io_cannot_read(pixels->path, error) : io_is_truncated(pixels->path, error));
}

char *io_pixels_take(const io_pixels *pixels, int64_t row, bool was_kept, io_error *error) {
    if (!pixels->file) {
        return pixels->cells + row * row_bytes(&pixels->layout);
    }
    const io_window window = {0, row, 1, 0, pixels->layout.cols};
    return !was_kept || fetch(pixels, &window, pixels->cells, error) ? pixels->cells : NULL;
}

bool io_pixels_keep(const io_pixels *pixels, int64_t row, io_error *error) {
    const io_window window = {0, row, 1, 0, pixels->layout.cols};
    return !pixels->file || move(pixels, &window, pixels->cells, true) ||
           io_cannot_stage(pixels->path, error);
}

void io_pixels_release(const io_pixels *pixels) {
    io_dense_release(&(io_dense){.cells = pixels->cells, .file = pixels->file});
}

typedef struct pixel_reader {
    io_reader reader;
    io_pixels pixels;
} pixel_reader;

VC_INLINE void gather(char *restrict to, const char *from, int64_t stride, int64_t count,
                      int size) {
    for (int64_t x = 0; x < count; x++) {
        vc_write_bits(to + x * size, size, vc_read_bits(from + x * stride, size));
    }
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    const io_pixels *pixels = &((const pixel_reader *)reader)->pixels;
    const int size = vc_type_size(reader->layout.type);
    const int64_t stride = reader->layout.bands * size;
    const int64_t cols = window->cols;
    for (int64_t y = 0; y < window->rows; y++) {
        const io_window line = {0, window->row + y, 1, window->col, cols};
        const char *first = pixels->cells;
        if (!pixels->file) {
            first += (line.row * reader->layout.cols + line.col) * stride;
        } else if (!fetch(pixels, &line, pixels->cells, error)) {
            return false;
        }
        const char *from = first + window->band * size;
        const char *opacity = first + stride - size;
        char *to = (char *)cells + y * cols * size;
        for (int64_t x = 0; mask && x < cols; x++) {
            mask[y * cols + x] =
                pixels->has_key ? memcmp(first + x * stride, pixels->key, (size_t)stride) == 0
                                : opacity != from && vc_read_bits(opacity + x * stride, size) == 0;
        }
        if (stride == size) {
            memcpy(to, from, (size_t)(cols * size));
        } else if (size == 1) {
            gather(to, from, stride, cols, 1);
        } else {
            gather(to, from, stride, cols, size);
        }
    }
    return true;
}

static void close_pixels(io_reader *reader) {
    io_pixels_release(&((pixel_reader *)reader)->pixels);
    free(reader);
}

io_reader *io_pixels_reader(const io_pixels *pixels, io_error *error) {
    pixel_reader *held = io_allocate(sizeof *held, error);
    if (!held) {
        io_pixels_release(pixels);
        return NULL;
    }
    const bool has_opacity = pixels->layout.bands % 2 == 0;
    *held = (pixel_reader){{.path = pixels->path,
                            .layout = pixels->layout,
                            .has_mask = has_opacity || pixels->has_key,
                            .alpha = has_opacity ? (int)pixels->layout.bands : 0,
                            .is_color = pixels->layout.bands >= 3,
                            .has_alpha = true,
                            .close = close_pixels,
                            .read_window = read_window},
                           *pixels};
    return &held->reader;
}
