/* Reading animated GIF through giflib. Each frame is drawn over those before it, as a viewer does,
 * and is a page in gray or in color. A GIF of one frame is GDAL's. */
#include "files/transpose.h"
#include "files/whole.h"

#include <gif_lib.h>
#include <stdlib.h>

enum { OPACITY = 3, PLANES };

typedef struct frames {
    io_reader reader;
    FILE *file;       /* the red, green, blue and opacity of each frame */
    io_layout stored; /* of that */
    int delays[];
} frames;

typedef struct player {
    GifFileType *gif;
    GraphicsControlBlock control; /* of the next frame */
    int64_t rows, cols, pixels, count;
    uint8_t *screen, *saved, *row; /* the first two have all planes */
    bool has_colors, has_clear;
    int *delays, repeats;
    int64_t room; /* for delays */
} player;

static int take_bytes(GifFileType *gif, GifByteType *bytes, int count) {
    return (int)fread(bytes, 1, (size_t)count, gif->UserData);
}

static bool read_extension(player *p) {
    int code = 0;
    GifByteType *block = NULL;
    bool ok = DGifGetExtension(p->gif, &code, &block);
    if (ok && block && code == GRAPHICS_EXT_FUNC_CODE) {
        ok = DGifExtensionToGCB(block[0], block + 1, &p->control);
    }
    const bool is_loop = ok && block && block[0] == 11 && memcmp(block + 1, "NETSCAPE", 8) == 0;
    while (ok && block) {
        ok = DGifGetExtensionNext(p->gif, &block);
        p->repeats =
            ok && is_loop && block && block[0] == 3 ? block[2] | block[3] << 8 : p->repeats;
    }
    return ok;
}

static void draw_row(const player *p, const ColorMapObject *map, int64_t y) {
    const GifImageDesc *image = &p->gif->Image;
    uint8_t *first = p->screen + (image->Top + y) * p->gif->SWidth + image->Left;
    for (int64_t x = 0; x < image->Width; x++) {
        if (p->row[x] != p->control.TransparentColor && p->row[x] < map->ColorCount) {
            const GifColorType color = map->Colors[p->row[x]];
            first[x] = color.Red;
            first[x + p->pixels] = color.Green;
            first[x + 2 * p->pixels] = color.Blue;
            first[x + OPACITY * p->pixels] = UINT8_MAX;
        }
    }
}

static bool draw_frame(player *p) {
    static const int passes[][2] = {
        {0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}}; /* first row and step */
    const GifImageDesc *image = &p->gif->Image;
    bool ok = DGifGetImageDesc(p->gif);
    const ColorMapObject *map = image->ColorMap ? image->ColorMap : p->gif->SColorMap;
    ok = ok && map && image->Left + image->Width <= p->gif->SWidth &&
         image->Top + image->Height <= p->gif->SHeight;
    if (p->control.DisposalMode == DISPOSE_PREVIOUS) {
        memcpy(p->saved, p->screen, (size_t)(PLANES * p->pixels));
    }
    for (int i = image->Interlace ? 0 : 4; i < (image->Interlace ? 4 : 5); i++) {
        for (int y = passes[i][0]; ok && y < image->Height; y += passes[i][1]) {
            if ((ok = DGifGetLine(p->gif, p->row, image->Width))) {
                draw_row(p, map, y);
            }
        }
    }
    const size_t pixels = (size_t)p->pixels;
    p->has_colors |= memcmp(p->screen, p->screen + pixels, 2 * pixels) != 0;
    p->has_clear |= memchr(p->screen + OPACITY * pixels, 0, pixels) != NULL;
    return ok;
}

static void dispose(player *p) {
    const GifImageDesc *image = &p->gif->Image;
    if (p->control.DisposalMode == DISPOSE_PREVIOUS) {
        memcpy(p->screen, p->saved, (size_t)(PLANES * p->pixels));
    }
    for (int64_t i = 0;
         p->control.DisposalMode == DISPOSE_BACKGROUND && i < (int64_t)PLANES * image->Height;
         i++) {
        memset(p->screen + i % PLANES * p->pixels + (image->Top + i / PLANES) * p->gif->SWidth +
                   image->Left,
               0, (size_t)image->Width);
    }
    p->control = (GraphicsControlBlock){.DelayTime = p->control.DelayTime,
                                        .TransparentColor = NO_TRANSPARENT_COLOR};
}

/* Steps over a frame without decoding it. */
static bool skip_frame(GifFileType *gif) {
    int size = 0;
    GifByteType *block = NULL;
    bool ok = DGifGetImageDesc(gif) && DGifGetCode(gif, &size, &block);
    while (ok && block) {
        ok = DGifGetCodeNext(gif, &block);
    }
    return ok;
}

/* Without a `file` to keep the frames in, it only counts them. */
static bool play(const io_input *input, player *p, FILE *file, io_error *error) {
    int code = 0;
    GifRecordType kind = UNDEFINED_RECORD_TYPE;
    bool ok = vc_seek(input->file, 0) && (p->gif = DGifOpen(input->file, take_bytes, &code));
    bool is_kept = true;
    p->count = 0;
    p->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    while (ok && is_kept && (ok = DGifGetRecordType(p->gif, &kind)) &&
           kind != TERMINATE_RECORD_TYPE) {
        const bool is_frame = kind == IMAGE_DESC_RECORD_TYPE;
        ok = !is_frame ? read_extension(p) : file ? draw_frame(p) : skip_frame(p->gif);
        p->count += is_frame;
        if (ok && is_frame && file) {
            is_kept = (fwrite(p->screen, PLANES, (size_t)p->pixels, file) == (size_t)p->pixels &&
                       fflush(file) == 0) ||
                      io_cannot_stage(input->path, error);
            is_kept = is_kept && (!input->options->job || IO_GOES_ON(input->options->job, error));
            p->delays[vc_min(p->count, p->room) - 1] = p->control.DelayTime;
            dispose(p);
        }
    }
    if (p->gif) {
        p->rows = p->gif->SHeight;
        p->cols = p->gif->SWidth;
        p->pixels = p->rows * p->cols;
        DGifCloseFile(p->gif, &code);
    }
    return is_kept &&
           (ok || p->count < 2 || IO_FAIL(error, "%s is truncated or damaged", input->path));
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    const frames *f = (const frames *)reader;
    const int64_t channels = reader->layout.channels;
    const int64_t channel = window->band % channels;
    const bool is_opacity = channels % 2 == 0 && channel == channels - 1;
    io_window plane = *window;
    io_window opacity = *window;
    plane.band = window->band / channels * PLANES + (is_opacity ? OPACITY : channel);
    opacity.band = window->band / channels * PLANES + OPACITY;
    const bool ok = io_move_window(f->file, 0, &f->stored, &plane, cells, false) &&
                    (!mask || io_move_window(f->file, 0, &f->stored, &opacity, mask, false));
    for (int64_t i = 0; mask && i < window->rows * window->cols; i++) {
        mask[i] = !mask[i] && !is_opacity;
    }
    return ok || io_cannot_stage(reader->path, error);
}

static void close_frames(io_reader *reader) {
    if (((frames *)reader)->file) {
        fclose(((frames *)reader)->file);
    }
    free(reader);
}

static void describe(const player *p, frames *f) {
    io_reader *reader = &f->reader;
    const int channels = (p->has_colors ? 3 : 1) + p->has_clear;
    reader->layout = (io_layout){.type = VICINAL_UINT8,
                                 .has_pages = true,
                                 .channels = channels,
                                 .look = {.delays = p->delays, .repeats = p->repeats}};
    io_set_shape(&reader->layout, (const int64_t[]){p->count, p->rows, p->cols}, 3);
    f->stored = reader->layout;
    if (channels > 1) {
        io_insert_axis(&reader->layout, 1, channels, 0);
    }
    reader->is_color = p->has_colors;
    reader->has_mask = reader->has_alpha = p->has_clear;
    reader->alpha = p->has_clear * channels;
}

io_reader *io_open_gif(io_input *input, io_error *error) {
    player p = {.repeats = -1};
    if (!play(input, &p, NULL, error) || p.count < 2) {
        return NULL;
    }
    /* The first frame covers the screen, and its codes stand for no more than this. */
    if (p.pixels > 4096 * input->size) {
        io_is_truncated(input->path, error);
        return NULL;
    }
    frames *f = io_allocate(sizeof *f + (size_t)p.count * sizeof *f->delays, error);
    if (!f) {
        return NULL;
    }
    f->reader = (io_reader){.path = input->path, .read_window = read_window, .close = close_frames};
    p.delays = f->delays;
    p.room = p.count;
    p.screen = io_hold(input->path, 2 * PLANES * p.pixels + p.cols, 0, error);
    p.saved = p.screen ? p.screen + PLANES * p.pixels : NULL;
    p.row = p.screen ? p.saved + PLANES * p.pixels : NULL;
    const bool ok = p.screen && (f->file = io_open_staging(input->path, error)) &&
                    play(input, &p, f->file, error) &&
                    (p.count == p.room || io_is_truncated(input->path, error));
    free(p.screen);
    if (!ok) {
        close_frames(&f->reader);
        return NULL;
    }
    describe(&p, f);
    return &f->reader;
}
