/* Writing animated GIF through giflib. */
#include "files/raster/picture.h"

#include "base/portable.h"

#include <gif_lib.h>
#include <stdlib.h>

#define FRAME_CENTISECONDS 5

typedef struct animation {
    FILE *file;
    GifFileType *gif;
    GifPixelType row[];
} animation;

static int put_bytes(GifFileType *gif, const GifByteType *bytes, int count) {
    return (int)fwrite(bytes, 1, (size_t)count, gif->UserData);
}

/* Without a palette it is gray. */
static bool begin_file(animation *a, const io_layout *layout, const io_palette *palette) {
    const int repeats = layout->look.repeats;
    const GifByteType loop[3] = {1, (GifByteType)repeats, (GifByteType)(repeats >> 8)};
    GifColorType colors[256];
    const ColorMapObject map = {.ColorCount = 256, .BitsPerPixel = 8, .Colors = colors};
    int code = 0;
    for (int i = 0; i < 256; i++) {
        const uint8_t *color =
            palette->count ? palette->colors[i] : (uint8_t[]){(uint8_t)i, (uint8_t)i, (uint8_t)i};
        colors[i] = (GifColorType){color[0], color[1], color[2]};
    }
    if (!(a->gif = EGifOpen(a->file, put_bytes, &code))) {
        return false;
    }
    EGifSetGifVersion(a->gif, true);
    return EGifPutScreenDesc(a->gif, (int)layout->cols, (int)layout->rows, 8, 0, &map) &&
           (repeats < 0 ||
            (EGifPutExtensionLeader(a->gif, APPLICATION_EXT_FUNC_CODE) &&
             EGifPutExtensionBlock(a->gif, 11, "NETSCAPE2.0") &&
             EGifPutExtensionBlock(a->gif, sizeof loop, loop) && EGifPutExtensionTrailer(a->gif)));
}

/* `clear` is the transparent index, or −1. */
static bool begin_frame(const animation *a, const io_layout *layout, int64_t index, int clear) {
    const int delay = layout->look.delays ? layout->look.delays[index] : FRAME_CENTISECONDS;
    const GraphicsControlBlock block = {clear < 0 ? DISPOSE_DO_NOT : DISPOSE_BACKGROUND, false,
                                        delay, clear};
    GifByteType control[4];
    return EGifPutExtension(a->gif, GRAPHICS_EXT_FUNC_CODE,
                            (int)EGifGCBToExtension(&block, control), control) &&
           EGifPutImageDesc(a->gif, 0, 0, (int)layout->cols, (int)layout->rows, false, NULL);
}

static bool put_row(animation *a, const void *indices, int64_t cols) {
    return EGifPutLine(a->gif, memcpy(a->row, indices, (size_t)cols), (int)cols);
}

static bool end_file(animation *a) {
    int code = 0;
    const bool is_whole =
        !a->gif || (EGifCloseFile(a->gif, &code) && fflush(a->file) == 0 && !ferror(a->file));
    a->gif = NULL;
    return is_whole;
}

static bool check_size(const io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    return (vc_min(layout->rows, layout->cols) >= 1 &&
            vc_max(layout->rows, layout->cols) <= UINT16_MAX) ||
           IO_MISUSE(error, "%s cannot hold a picture of %lld x %lld", writer->shown,
                     (long long)layout->rows, (long long)layout->cols);
}

/* Each write of a recording is a whole frame of palette indices. */
static bool write_frame(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                        const void *cells, io_error *error) {
    (void)band, (void)row;
    const int64_t cols = writer->layout.cols;
    bool ok = begin_frame(writer->state, &writer->layout, 0, -1);
    for (int64_t y = 0; ok && y < rows && !io_is_cancelled(writer->options.job); y++) {
        ok = put_row(writer->state, (const char *)cells + y * cols, cols);
    }
    return ok || io_cannot_write(writer, error);
}

static bool finish(io_writer *writer, io_error *error) {
    return end_file(writer->state) || io_cannot_write(writer, error);
}

static void close_animation(io_writer *writer) {
    animation *a = writer->state;
    end_file(a);
    if (a->file) {
        fclose(a->file);
    }
    free(a);
}

bool io_start_animation(io_writer *writer, io_error *error) {
    animation *a = check_size(writer, error)
                       ? io_allocate(sizeof *a + (size_t)writer->layout.cols, error)
                       : NULL;
    if (!a) {
        return false;
    }
    writer->state = a;
    writer->write = write_frame;
    writer->finish = finish;
    writer->close = close_animation;
    return ((a->file = vc_open_file(writer->path, VC_TO_WRITE)) &&
            begin_file(a, &writer->layout, &writer->layout.palette)) ||
           io_cannot_write(writer, error);
}

static bool encode_pages(io_writer *writer, FILE *file, const io_palette *palette,
                         io_error *error) {
    const io_layout *layout = &writer->layout;
    animation *a = io_allocate(sizeof *a + (size_t)layout->cols, error);
    if (!a) {
        return false;
    }
    a->file = file;
    bool ok = begin_file(a, layout, palette) || io_cannot_write(writer, error);
    for (int64_t i = 0; ok && i < layout->bands * layout->rows; i++) {
        const uint8_t *levels = io_picture_row(writer, error);
        ok = levels && (((i % layout->rows ||
                          begin_frame(a, layout, i / layout->rows, io_picture_missing(writer))) &&
                         put_row(a, levels, layout->cols)) ||
                        io_cannot_write(writer, error));
    }
    ok = (end_file(a) || (ok && io_cannot_write(writer, error))) && ok;
    free(a);
    return ok;
}

bool io_start_gif(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    if (io_channels(layout) > 1) {
        return IO_MISUSE(error, "%s can hold only 256 colors in one channel: write .tif",
                         writer->shown);
    }
    writer->missing = IO_STATES_MISSING;
    return check_size(writer, error) &&
           (layout->is_picture
                ? io_picture_keep(writer, encode_pages, UINT8_MAX, error)
                : io_picture_start(writer, encode_pages,
                                   layout->is_gray ? IO_GRAY_PICTURE : IO_INDEXED_PICTURE, error));
}
