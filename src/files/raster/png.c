/* PNG through libpng. Values are read as stored: a palette's indices, and each channel as a
 * band. */
#include "files/job/job.h"
#include "files/packed.h"
#include "files/raster/exif.h"
#include "files/raster/picture.h"
#include "files/raster/pixels.h"

#include <errno.h>
#include <png.h>
#include <string.h>

#define SUM_BYTES 4 /* after each chunk */

typedef struct png_job {
    const char *verb, *path;
    io_error *error;
    png_structp png;
    png_infop info;
    io_pixels pixels;
    int orientation;
} png_job;

static void on_error(png_structp png, png_const_charp message) {
    const png_job *job = png_get_error_ptr(png);
    const char *cause = strcmp(message, "Read Error") == 0 ? "it is truncated"
                        : strcmp(message, "Not enough image data") == 0
                            ? "it is truncated: it holds fewer cells than its header says"
                        : strcmp(message, "Write Error") == 0 ? strerror(errno)
                                                              : message;
    io_set_error(job->error, false, "cannot %s %s: %s", job->verb, job->path, cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

/* A lone transparent value is NoData, as it is to GDAL. */
static void read_colors(png_job *job) {
    io_layout *layout = &job->pixels.layout;
    png_colorp colors = NULL;
    png_bytep opacities = NULL;
    png_color_16p clear = NULL;
    int listed = 0;
    const int kind = png_get_color_type(job->png, job->info);
    const bool has_clear = png_get_tRNS(job->png, job->info, &opacities, &listed, &clear);
    if (has_clear && kind == PNG_COLOR_TYPE_GRAY) {
        layout->nodata = vicinal_integer(clear->gray);
    }
    if (has_clear && kind == PNG_COLOR_TYPE_RGB) {
        const int64_t size = vc_type_size(layout->type);
        const uint16_t key[3] = {clear->red, clear->green, clear->blue};
        for (int64_t i = 0; i < 3; i++) {
            vc_write_bits(job->pixels.key + i * size, (int)size, key[i]);
        }
        job->pixels.has_key = true;
    }
    if (kind != PNG_COLOR_TYPE_PALETTE ||
        !png_get_PLTE(job->png, job->info, &colors, &layout->palette.count)) {
        return;
    }
    int transparent = 0;
    for (int i = 0; i < layout->palette.count; i++) {
        const uint8_t color[4] = {colors[i].red, colors[i].green, colors[i].blue,
                                  i < listed ? opacities[i] : UINT8_MAX};
        memcpy(layout->palette.colors[i], color, sizeof color);
        if (color[3] == 0) {
            layout->nodata =
                transparent++ ? (vicinal_number){VICINAL_NUMBER_NONE, {0}} : vicinal_integer(i);
        }
    }
}

static void read_profile(png_job *job, io_job *keeper) {
    png_charp name = NULL;
    png_bytep profile = NULL;
    png_uint_32 size = 0;
    void *kept = keeper && png_get_iCCP(job->png, job->info, &name, &(int){0}, &profile, &size)
                     ? io_keep(keeper, size)
                     : NULL;
    job->pixels.layout.look.png_profile = kept ? memcpy(kept, profile, size) : NULL;
}

static void read_look(png_job *job) {
    io_look *look = &job->pixels.layout.look;
    png_uint_32 density[2] = {0};
    int unit = 0;
    png_uint_32 size = 0;
    png_bytep exif = NULL;
    if (png_get_pHYs(job->png, job->info, &density[0], &density[1], &unit)) {
        look->unit = unit == PNG_RESOLUTION_METER ? 3 : 1;
        look->density[0] = density[0] / (look->unit == 3 ? 100.0 : 1);
        look->density[1] = density[1] / (look->unit == 3 ? 100.0 : 1);
    }
    if (png_get_eXIf_1(job->png, job->info, &size, &exif)) {
        job->orientation = io_exif_orientation(exif, size);
    }
}

/* Whether the transparency stands for missing cells even in a picture with no place. */
static bool states_nodata(const png_job *job) {
    png_textp texts = NULL;
    bool found = false;
    for (int i = png_get_text(job->png, job->info, &texts, NULL); i > 0; i--) {
        found = found || strcmp(texts[i - 1].key, IO_NODATA_KEY) == 0;
    }
    return found;
}

/* Moves to the next chunk, if that is an IDAT. */
static bool next_pixels(io_packed *part) {
    png_byte head[8];
    const int64_t at = part->start + part->size + SUM_BYTES;
    if (vc_read_at(part->file, at, head, sizeof head) != sizeof head ||
        memcmp(head + 4, "IDAT", 4) != 0) {
        return false;
    }
    part->start = at + (int64_t)sizeof head;
    part->size = png_get_uint_32(head);
    return true;
}

/* Whether the IDAT chunks can hold as many pixels as the header says. libpng has read up to the
 * first of them. Interlacing only adds bytes. */
static bool may_hold_pixels(const png_job *job, const io_input *input) {
    const io_layout *layout = &job->pixels.layout;
    const double rows = (double)layout->rows;
    const io_packed pixels = {
        .file = input->file, .start = vc_tell(input->file) - 8 - SUM_BYTES, .next = next_pixels};
    io_packed last = pixels;
    while (next_pixels(&last)) {
    }
    return last.start + last.size + SUM_BYTES <= input->size &&
           io_may_hold(pixels, rows * (double)(png_get_rowbytes(job->png, job->info) + 1),
                       rows * (double)(layout->cols * layout->bands) *
                           (double)vicinal_type_size(layout->type));
}

/* This is not inlined, so that none of its variables lives across libpng's longjmp. */
static __attribute__((noinline)) bool decode(png_job *job, io_input *input) {
    png_structp png = job->png;
    png_init_io(png, input->file);
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(png, job->info);
    job->pixels.path = input->path;
    job->pixels.layout = (io_layout){
        .bands = png_get_channels(png, job->info),
        .rows = png_get_image_height(png, job->info),
        .cols = png_get_image_width(png, job->info),
        .type = png_get_bit_depth(png, job->info) == 16 ? VICINAL_UINT16 : VICINAL_UINT8,
        .axes = 2};
    if (!may_hold_pixels(job, input)) {
        return io_is_truncated(input->path, job->error);
    }
    if (png_get_unknown_chunks(png, job->info, &(png_unknown_chunkp){0})) {
        return IO_MISUSE(
            job->error,
            "%s is an animated PNG, whose frames cannot be read: save them as TIFF or GIF",
            input->path);
    }
    read_colors(job);
    read_look(job);
    read_profile(job, input->options->job);
    const int top = (1 << png_get_bit_depth(png, job->info)) - 1;
    if (png_get_color_type(png, job->info) == PNG_COLOR_TYPE_GRAY && top < UINT8_MAX) {
        job->pixels.layout.look.top = input->options->scales_gray ? 0 : top;
        if (input->options->scales_gray) {
            job->pixels.layout.nodata.as.integer *= UINT8_MAX / top;
            png_set_expand_gray_1_2_4_to_8(png);
        }
    }
    png_set_packing(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        png_set_swap(png);
    }
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, job->info);
    const int64_t rows = job->pixels.layout.rows;
    bool ok = io_pixels_start(&job->pixels, input, job->error);
    for (int64_t i = 0; ok && i < passes * rows; i++) {
        char *row = io_pixels_take(&job->pixels, i % rows, i >= rows, job->error);
        if (row) {
            png_read_row(png, (png_bytep)row, NULL);
        }
        ok = row && io_pixels_keep(&job->pixels, i % rows, job->error);
    }
    return ok;
}

static bool try_decode(png_job *job, io_input *input) {
    if (setjmp(png_jmpbuf(job->png))) {
        return false;
    }
    return decode(job, input);
}

static bool has_started(png_job *job) {
    job->info = job->png ? png_create_info_struct(job->png) : NULL;
    return job->info || IO_FAIL(job->error, "cannot %s %s: out of memory", job->verb, job->path);
}

io_reader *io_open_png(io_input *input, io_error *error) {
    png_job job = {.verb = "read", .path = input->path, .error = error};
    job.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
    const bool ok = has_started(&job) && try_decode(&job, input);
    const bool is_stated = ok && states_nodata(&job);
    png_destroy_read_struct(&job.png, &job.info, NULL);
    if (!ok) {
        io_pixels_release(&job.pixels);
        return NULL;
    }
    io_reader *reader = io_pixels_reader(&job.pixels, error);
    if (reader) {
        reader->has_alpha = !is_stated || reader->layout.bands > 1;
        reader->orientation = job.orientation;
    }
    return reader;
}

/* A lone transparent entry is read as NoData, so any other is left just short of transparent. */
static void set_palette(png_job *job, const io_palette *palette, int clear) {
    png_color colors[256];
    png_byte opacities[256];
    const int count = (int)vc_max(palette->count, clear + 1);
    for (int i = 0; i < count; i++) {
        colors[i] =
            (png_color){palette->colors[i][0], palette->colors[i][1], palette->colors[i][2]};
        opacities[i] = i == clear ? 0 : io_level_beside(palette->colors[i][3], 0);
    }
    png_set_PLTE(job->png, job->info, colors, count);
    png_set_tRNS(job->png, job->info, opacities, count, NULL);
}

static void set_colors(png_job *job, const io_writer *writer, const io_palette *palette) {
    const int missing = io_picture_missing(writer);
    const double stated = writer->missing == IO_STATES_MISSING && !writer->layout.is_rgb
                              ? io_number_value(writer->layout.nodata)
                              : NAN;
    const int clear = isnan(stated) ? missing : (int)stated;
    if (palette->count) {
        set_palette(job, palette, clear);
    } else if (clear >= 0) {
        png_set_tRNS(job->png, job->info, NULL, 0, &(png_color_16){.gray = (png_uint_16)clear});
    }
    if (missing >= 0) {
        char key[] = IO_NODATA_KEY;
        char value[16];
        snprintf(value, sizeof value, "%d", missing);
        const png_text text = {.compression = PNG_TEXT_COMPRESSION_NONE, .key = key, .text = value};
        png_set_text(job->png, job->info, &text, 1);
    }
}

/* Gray has depths below 8 bits. Any other picture is scaled to its type's. */
static int top_of(const io_layout *layout) {
    const int top = layout->look.top;
    return layout->bands == 1 && (top == 1 || top == 3 || top == 15)
               ? top
               : (int)vc_type_max(layout->type);
}

static int kind_of(const io_layout *layout, const io_palette *palette) {
    const bool is_rgb = layout->is_picture ? layout->bands > 2 : layout->is_rgb;
    const bool has_alpha = layout->is_picture ? layout->bands % 2 == 0 : layout->has_alpha;
    return (is_rgb           ? PNG_COLOR_TYPE_RGB
            : palette->count ? PNG_COLOR_TYPE_PALETTE
                             : PNG_COLOR_TYPE_GRAY) |
           (has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
}

static void set_resolution(png_job *job, const io_look *look) {
    const double units = look->unit == 2 ? 100 / 2.54 : look->unit == 3 ? 100 : 1; /* in a meter */
    const double x = round(look->density[0] * units);
    const double y = round(look->density[1] * units);
    if (fmin(x, y) >= 1 && fmax(x, y) <= INT32_MAX) {
        png_set_pHYs(job->png, job->info, (png_uint_32)x, (png_uint_32)y,
                     units > 1 ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
    }
}

static bool encode_rows(png_job *job, io_writer *writer, FILE *file, const io_palette *palette) {
    png_structp png = job->png;
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    png_init_io(png, file);
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    png_set_compression_level(png, 2);
    const io_layout *layout = &writer->layout;
    png_set_filter(png, 0, layout->is_rgb || layout->is_picture ? PNG_FILTER_UP : PNG_FILTER_NONE);
    png_set_IHDR(png, job->info, (png_uint_32)layout->cols, (png_uint_32)layout->rows,
                 layout->is_picture ? vc_bit_length((uint64_t)top_of(layout)) : 8,
                 kind_of(layout, palette), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    set_colors(job, writer, palette);
    set_resolution(job, &layout->look);
    if (layout->is_picture && layout->look.png_profile) {
        png_set_benign_errors(png, 1); /* a profile of colors is dropped from one channel */
        png_set_iCCP(png, job->info, "ICC", 0, layout->look.png_profile,
                     png_get_uint_32(layout->look.png_profile));
    }
    png_write_info(png, job->info);
    png_set_packing(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        png_set_swap(png);
    }
    if (writer->layout.is_rgb && !writer->layout.has_alpha) {
        png_set_filler(png, 0, PNG_FILLER_AFTER);
    }
    for (int64_t y = 0; y < writer->layout.rows; y++) {
        const uint8_t *levels = io_picture_row(writer, job->error);
        if (!levels) {
            return false;
        }
        png_write_row(png, levels);
    }
    png_write_end(png, NULL);
    return true;
}

static bool encode(io_writer *writer, FILE *file, const io_palette *palette, io_error *error) {
    png_job job = {.verb = "write", .path = writer->shown, .error = error};
    job.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
    const bool ok = has_started(&job) && encode_rows(&job, writer, file, palette);
    png_destroy_write_struct(&job.png, &job.info);
    return ok;
}

bool io_start_png(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    writer->missing =
        layout->is_picture && layout->bands > 1 ? IO_CANNOT_STATE_MISSING : IO_STATES_MISSING;
    writer->keeps =
        IO_KEEPS_RESOLUTION | IO_KEEPS_COLORS | (layout->look.png_profile ? IO_KEEPS_PROFILE : 0);
    if (layout->is_picture) {
        return io_picture_keep(writer, encode, top_of(layout), error);
    }
    return io_picture_start(writer, encode,
                            writer->layout.is_gray ? IO_GRAY_PICTURE : IO_INDEXED_PICTURE, error);
}
