/* A reader that presents a file as a gray image, converting colors and palettes. */
#include "files/format.h"

#include "base/cell.h"

#include <stdlib.h>

#define COLOR_BYTES (4 << 20) /* of the channels that are held at a time */

typedef enum image_kind { AS_STORED, BY_LEVELS, INVERTED, IN_COLOR } image_kind;

typedef struct image_reader {
    io_reader reader;
    io_reader *file;
    vicinal_context *context; /* its own, because reading has a thread to itself */
    image_kind kind;
    vicinal_number nodata[2]; /* of the stored values: the file's and the user's */
    uint8_t levels[256];
} image_reader;

static bool to_gray(const image_reader *image, const vicinal_view *red, int64_t channel_stride,
                    void *cells, io_error *error) {
    const vicinal_view gray = vicinal_host_view(cells, red->type, red->rows, red->cols);
    return vicinal_gray(image->context, red, channel_stride, &gray) == VICINAL_OK ||
           IO_FAIL(error, "%s", vicinal_context_error(image->context));
}

/* A pixel is NoData when all its channels are. */
static void mask_nodata(const image_reader *image, const vicinal_view *red, int64_t channel_stride,
                        uint8_t *mask) {
    for (int k = 0; k < 2; k++) {
        const double nodata = io_stored_value(image->nodata[k], red->type);
        for (int64_t i = 0; !isnan(nodata) && i < red->rows * red->cols; i++) {
            const char *pixel = (const char *)red->data + i * red->col_stride;
            bool is_nodata = true;
            for (int64_t c = 0; c < 3; c++) {
                is_nodata &=
                    io_value_at(pixel + c * channel_stride, 0, red->type, red->flags) == nodata;
            }
            mask[i] |= is_nodata;
        }
    }
}

static bool read_color(const image_reader *image, const io_window *window, char *stored,
                       void *cells, uint8_t *mask, io_error *error) {
    io_reader *file = image->file;
    const io_layout *layout = &image->reader.layout;
    vicinal_view red = vicinal_host_view(stored, layout->type, window->rows, window->cols);
    const int64_t stride = red.layer_stride;
    red.flags = file->is_swapped ? VICINAL_SWAPPED : 0;
    for (int64_t c = 0; c < 3; c++) {
        io_window channel = *window;
        channel.band = window->band * io_channels(&file->layout) + c;
        if (!io_read_window(file, &channel, stored + c * stride,
                            file->has_mask && c == 0 ? mask : NULL, error)) {
            return false;
        }
    }
    if (mask) {
        mask_nodata(image, &red, stride, mask);
    }
    return to_gray(image, &red, stride, cells, error);
}

static bool read_image(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                       io_error *error) {
    const image_reader *image = (const image_reader *)reader;
    io_reader *file = image->file;
    const int64_t count = window->rows * window->cols;
    if (mask && !file->has_mask) {
        memset(mask, 0, (size_t)count);
    }
    if (image->kind == IN_COLOR) {
        const int64_t row_bytes = vc_max(window->cols * vc_type_size(file->layout.type), 1);
        const int64_t rows = vc_min(vc_ceil_div(COLOR_BYTES, 4 * row_bytes), window->rows);
        char *stored = io_allocate((size_t)(4 * rows * row_bytes), error);
        bool ok = stored;
        for (int64_t y = 0; ok && y < window->rows; y += rows) {
            const io_window part = {window->band, window->row + y, vc_min(rows, window->rows - y),
                                    window->col, window->cols};
            ok = read_color(image, &part, stored, (char *)cells + y * row_bytes,
                            mask ? mask + y * window->cols : NULL, error);
        }
        free(stored);
        return ok;
    }
    if (!io_read_window(file, window, cells, file->has_mask ? mask : NULL, error)) {
        return false;
    }
    if (image->kind != AS_STORED && mask) {
        const vicinal_view indices = vicinal_host_view(cells, file->layout.type, 1, count);
        mask_nodata(image, &indices, 0, mask);
    }
    uint8_t *bytes = cells;
    for (int64_t i = 0; image->kind == BY_LEVELS && i < count; i++) {
        bytes[i] = image->levels[bytes[i]];
    }
    for (int64_t i = 0; image->kind == INVERTED && i < count; i++) {
        vc_write_bits(bytes + 2 * i, 2, ~vc_read_bits(bytes + 2 * i, 2));
    }
    return true;
}

static void close_image(io_reader *reader) {
    image_reader *image = (image_reader *)reader;
    io_close(image->file);
    vicinal_context_destroy(image->context);
    free(image);
}

static bool take_colors(image_reader *image, io_error *error) {
    const io_reader *file = image->file;
    io_layout *layout = &image->reader.layout;
    const io_look look = layout->place.has_transform ? (io_look){0} : layout->look;
    const int64_t channels = io_channels(layout);
    if (file->is_batch && layout->channels && channels != 1 && !file->is_color) {
        return IO_MISUSE(error,
                         "%s has %lld channels, but an image is gray, RGB or RGBA: choose one with "
                         "--band",
                         file->path, (long long)channels);
    }
    if (file->is_color || (file->is_batch && layout->channels)) {
        image->kind = file->is_color ? IN_COLOR : AS_STORED;
        if (layout->axes > 2) {
            io_drop_axis(layout, layout->axes - 3);
        } else {
            layout->bands = 1;
        }
        layout->channels = layout->has_pages;
        layout->ends_in_channels = false;
    } else if (layout->type == VICINAL_UINT8 && layout->palette.count) {
        vicinal_view reds = vicinal_host_view(layout->palette.colors, VICINAL_UINT8, 1, 256);
        reds.col_stride = 4;
        image->kind = BY_LEVELS;
        return to_gray(image, &reds, 1, image->levels, error);
    } else if (layout->type == VICINAL_UINT8 && (look.top || look.is_inverted) && channels == 1) {
        const int top = look.top ? look.top : UINT8_MAX;
        image->kind = BY_LEVELS;
        for (int i = 0; i <= top; i++) {
            image->levels[look.is_inverted ? top - i : i] =
                (uint8_t)((i * UINT8_MAX + top / 2) / top);
        }
    } else if (layout->type == VICINAL_UINT16 && look.is_inverted) {
        image->kind = INVERTED;
    }
    return true;
}

io_reader *io_as_image(io_reader *file, bool takes_band, vicinal_number nodata, io_error *error) {
    image_reader *image = file ? io_allocate(sizeof *image, error) : NULL;
    if (!image) {
        io_close(file);
        return NULL;
    }
    *image = (image_reader){.reader = *file, .file = file, .context = vicinal_context_create(NULL)};
    io_reader *reader = &image->reader;
    reader->read_window = read_image;
    reader->close = close_image;
    if (file->has_alpha && !file->layout.place.has_transform) {
        reader->has_mask = file->has_mask = false;
        reader->layout.nodata.kind = VICINAL_NUMBER_NONE;
    }
    bool ok = image->context || IO_FAIL(error, "out of memory");
    if (ok) {
        vicinal_context_set_device(image->context, "cpu");
        vicinal_context_set_threads(image->context, 1);
    }
    if (!ok || (!takes_band && !take_colors(image, error))) {
        close_image(reader);
        return NULL;
    }
    if (image->kind != AS_STORED) {
        reader->applies_nodata = true;
        image->nodata[0] = reader->layout.nodata;
        image->nodata[1] = nodata;
        reader->has_mask |= reader->layout.nodata.kind || nodata.kind;
        reader->layout.nodata.kind = VICINAL_NUMBER_NONE;
        reader->is_swapped = false;
    }
    reader->layout.look.top = reader->layout.look.is_inverted = false;
    return reader;
}
