/* Animated GIF through giflib. Each write is a whole frame of palette indices. */
#include "files/format.h"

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

static bool write_frame(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                        const void *cells, io_error *error) {
    (void)band, (void)row;
    animation *a = writer->state;
    const int cols = (int)writer->layout.cols;
    const GifByteType control[4] = {DISPOSE_DO_NOT << 2, FRAME_CENTISECONDS, 0, 0};
    bool ok = EGifPutExtension(a->gif, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
              EGifPutImageDesc(a->gif, 0, 0, cols, (int)rows, false, NULL);
    for (int64_t y = 0; ok && y < rows && !io_is_cancelled(writer->options.job); y++) {
        ok =
            EGifPutLine(a->gif, memcpy(a->row, (const char *)cells + y * cols, (size_t)cols), cols);
    }
    return ok || io_cannot_write(writer, error);
}

static bool finish(io_writer *writer, io_error *error) {
    animation *a = writer->state;
    int code = 0;
    const bool is_whole = EGifCloseFile(a->gif, &code) && fflush(a->file) == 0 && !ferror(a->file);
    a->gif = NULL;
    return is_whole || io_cannot_write(writer, error);
}

static void close_animation(io_writer *writer) {
    animation *a = writer->state;
    int code = 0;
    if (a->gif) {
        EGifCloseFile(a->gif, &code);
    }
    if (a->file) {
        fclose(a->file);
    }
    free(a);
}

bool io_start_animation(io_writer *writer, io_error *error) {
    static const GifByteType forever[3] = {1, 0, 0};
    const io_layout *layout = &writer->layout;
    GifColorType colors[256];
    const ColorMapObject map = {.ColorCount = 256, .BitsPerPixel = 8, .Colors = colors};
    int code = 0;
    if (vc_min(layout->rows, layout->cols) < 1 || vc_max(layout->rows, layout->cols) > UINT16_MAX) {
        return IO_MISUSE(error, "%s cannot hold a picture of %lld x %lld", writer->shown,
                         (long long)layout->rows, (long long)layout->cols);
    }
    for (int i = 0; i < 256; i++) {
        const uint8_t *color = layout->palette.colors[i];
        colors[i] = (GifColorType){color[0], color[1], color[2]};
    }
    animation *a = writer->state = io_allocate(sizeof *a + (size_t)layout->cols, error);
    if (!a) {
        return false;
    }
    writer->write = write_frame;
    writer->finish = finish;
    writer->close = close_animation;
    if (!(a->file = vc_open_file(writer->path, VC_TO_WRITE)) ||
        !(a->gif = EGifOpen(a->file, put_bytes, &code))) {
        return io_cannot_write(writer, error);
    }
    EGifSetGifVersion(a->gif, true);
    return (EGifPutScreenDesc(a->gif, (int)layout->cols, (int)layout->rows, 8, 0, &map) &&
            EGifPutExtensionLeader(a->gif, APPLICATION_EXT_FUNC_CODE) &&
            EGifPutExtensionBlock(a->gif, 11, "NETSCAPE2.0") &&
            EGifPutExtensionBlock(a->gif, sizeof forever, forever) &&
            EGifPutExtensionTrailer(a->gif)) ||
           io_cannot_write(writer, error);
}
