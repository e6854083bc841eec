/* Netpbm's PBM, PGM and PPM, plain and raw. Values are read as stored, so in a PBM black is 1. */
#include "base/cell.h"
#include "base/os_stdio.h"
#include "files/raster/picture.h"
#include "files/raster/pixels.h"

#include <ctype.h>
#include <stdlib.h>

#define NODATA_COMMENT "\n# " IO_NODATA_KEY " "

static int next_character(FILE *file) {
    int c = vc_get_char(file);
    if (c == '#') {
        while (c != '\n' && c != '\r' && c != EOF) {
            c = vc_get_char(file);
        }
    }
    return c;
}

/* −1 when no number follows. *ending gets the character after it. */
static int64_t next_number(FILE *file, bool is_one_digit, int *ending) {
    int c = next_character(file);
    while (isspace(c)) {
        c = next_character(file);
    }
    if (is_one_digit) {
        return isdigit(c) ? c - '0' : -1;
    }
    int64_t number = isdigit(c) ? 0 : -1;
    for (; isdigit(c); c = next_character(file)) {
        number = vc_min(number * 10 + (c - '0'), INT64_MAX / 16);
    }
    *ending = c;
    return c == EOF || isspace(c) ? number : -1;
}

typedef struct pnm_header {
    io_layout layout;
    bool is_plain, is_bitmap;
    int64_t top;
} pnm_header;

/* A picture that Vicinal wrote states its NoData in a comment, right after the magic number. */
static vicinal_number read_nodata(FILE *file) {
    char text[sizeof NODATA_COMMENT + 4] = "";
    const int64_t start = vc_tell(file);
    const size_t length = strlen(NODATA_COMMENT);
    const bool is_found = fread(text, 1, sizeof text - 1, file) > length &&
                          strncmp(text, NODATA_COMMENT, length) == 0;
    char *end = NULL;
    const long level = strtol(text + length, &end, 10);
    vc_seek(file, start);
    return is_found && end > text + length && *end == '\n'
               ? vicinal_integer(level)
               : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
}

static bool read_header(io_input *input, pnm_header *header, io_error *error) {
    FILE *file = input->file;
    io_layout *layout = &header->layout;
    int ending = 0;
    getc(file);
    const int kind = getc(file) - '1';
    header->is_plain = kind < 3;
    header->is_bitmap = kind % 3 == 0;
    *layout = (io_layout){.bands = kind % 3 == 2 ? 3 : 1, .axes = 2, .nodata = read_nodata(file)};
    layout->cols = next_number(file, false, &ending);
    layout->rows = next_number(file, false, &ending);
    header->top = header->is_bitmap ? 1 : next_number(file, false, &ending);
    if (layout->cols < 1 || layout->rows < 1 || header->top < 1 || header->top > UINT16_MAX) {
        return IO_FAIL(error, "%s has a damaged PNM header", input->path);
    }
    layout->type = header->top > UINT8_MAX ? VICINAL_UINT16 : VICINAL_UINT8;
    const double row = header->is_bitmap && !header->is_plain
                           ? (double)vc_ceil_div(layout->cols, 8)
                           : (double)(layout->cols * layout->bands);
    const double count = row * (double)layout->rows;
    const double bytes = !header->is_plain   ? count * vc_type_size(layout->type)
                         : header->is_bitmap ? count
                                             : 2 * count - 1;
    const double left = (double)(input->size - vc_tell(file));
    if (!header->is_plain && ending == '\r' && left == bytes + 1) {
        getc(file); /* the header was written with Windows line ends */
    }
    return bytes <= left || io_is_truncated(input->path, error);
}

static bool read_row(io_input *input, const pnm_header *header, int64_t row, char *cells,
                     io_error *error) {
    const io_layout *layout = &header->layout;
    const int size = vc_type_size(layout->type);
    const int64_t count = layout->cols * layout->bands;
    if (!header->is_plain && !header->is_bitmap) {
        return fread(cells, (size_t)size, (size_t)count, input->file) == (size_t)count ||
               io_is_truncated(input->path, error);
    }
    int byte = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = 0;
        if (header->is_plain) {
            value = next_number(input->file, header->is_bitmap, &byte);
        } else {
            const int bit = (int)(i % 8);
            byte = bit ? byte : vc_get_char(input->file);
            value = byte >> (7 - bit) & 1;
        }
        if (value < 0 && feof(input->file)) {
            return io_is_truncated(input->path, error);
        }
        if (value < 0 || value > header->top) {
            return IO_FAIL(error, "%s: sample %lld is not a number from 0 to %lld", input->path,
                           (long long)(row * count + i + 1), (long long)header->top);
        }
        vc_write_bits(cells + i * size, size, (uint64_t)value);
    }
    return true;
}

static bool decode(io_input *input, const pnm_header *header, bool scales, io_pixels *pixels,
                   io_error *error) {
    uint8_t levels[256];
    for (int64_t i = 0; i <= UINT8_MAX; i++) {
        const int64_t value = header->is_bitmap ? !i : vc_min(i, header->top);
        levels[i] = (uint8_t)((value * UINT8_MAX + header->top / 2) / header->top);
    }
    bool ok = io_pixels_start(pixels, input, error);
    for (int64_t y = 0; ok && y < header->layout.rows; y++) {
        uint8_t *row = (uint8_t *)io_pixels_take(pixels, y, false, error);
        ok = read_row(input, header, y, (char *)row, error);
        for (int64_t i = 0; scales && i < header->layout.cols * header->layout.bands; i++) {
            row[i] = levels[row[i]];
        }
        ok = ok && io_pixels_keep(pixels, y, error);
    }
    return ok;
}

io_reader *io_open_pnm(io_input *input, io_error *error) {
    pnm_header header;
    if (!read_header(input, &header, error)) {
        return NULL;
    }
    const bool scales = input->options->scales_gray && header.top < UINT8_MAX;
    io_pixels pixels = {.path = input->path, .layout = header.layout};
    if (header.is_plain || header.is_bitmap || scales
            ? !decode(input, &header, scales, &pixels, error)
            : !io_pixels_in_place(&pixels, input, error)) {
        io_pixels_release(&pixels);
        return NULL;
    }
    io_reader *reader = io_pixels_reader(&pixels, error);
    if (reader) {
        const bool is_full = scales || header.top == (int64_t)vc_type_max(header.layout.type);
        reader->layout.look.top = is_full ? 0 : (int)header.top;
        reader->layout.look.is_inverted = header.is_bitmap && !scales;
        reader->has_alpha = !header.layout.nodata.kind;
        reader->is_swapped =
            header.top > UINT8_MAX && !header.is_plain && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    }
    return reader;
}

/* Missing pixels have one level in all three channels, and no other pixel has it in any. */
static int list_colors(const io_writer *writer, const io_palette *palette, uint8_t colors[256][3]) {
    const vicinal_number chosen = writer->options.result_nodata;
    const int missing = io_picture_missing(writer);
    const int level = missing < 0 || !palette->count ? missing
                      : chosen.kind                  ? (int)io_number_value(chosen)
                                                     : UINT8_MAX;
    for (int i = 0; i < 256; i++) {
        for (int c = 0; c < 3; c++) {
            const uint8_t own = palette->count ? palette->colors[i][c] : (uint8_t)i;
            colors[i][c] = i == missing ? (uint8_t)level : io_level_beside(own, level);
        }
    }
    return level;
}

/* `palette` is NULL for gray. */
static bool encode(io_writer *writer, FILE *file, const io_palette *palette, io_error *error) {
    const io_layout *layout = &writer->layout;
    uint8_t colors[256][3];
    const int missing = palette ? list_colors(writer, palette, colors) : io_picture_missing(writer);
    fprintf(file, "P%d", palette ? 6 : 5);
    if (missing >= 0) {
        fprintf(file, NODATA_COMMENT "%d", missing);
    }
    fprintf(file, "\n%lld %lld\n255\n", (long long)layout->cols, (long long)layout->rows);
    for (int64_t y = 0; y < layout->rows; y++) {
        const uint8_t *levels = io_picture_row(writer, error);
        if (!levels) {
            return false;
        }
        if (!palette) {
            fwrite(levels, 1, (size_t)layout->cols, file);
        }
        for (int64_t x = 0; palette && x < layout->cols; x++) {
            vc_put_bytes(layout->is_rgb ? levels + 4 * x : colors[levels[x]], 3, file);
        }
    }
    return true;
}

/* A picture's samples of 16 bits have their high byte first. */
static bool encode_picture(io_writer *writer, FILE *file, const io_palette *palette,
                           io_error *error) {
    (void)palette;
    const io_layout *layout = &writer->layout;
    const int size = vc_type_size(layout->type);
    const int missing = io_picture_missing(writer);
    fprintf(file, "P%d", layout->bands > 1 ? 6 : 5);
    if (missing >= 0) {
        fprintf(file, NODATA_COMMENT "%d", missing);
    }
    fprintf(file, "\n%lld %lld\n%d\n", (long long)layout->cols, (long long)layout->rows,
            io_top_level(layout));
    for (int64_t y = 0; y < layout->rows; y++) {
        const uint8_t *row = io_picture_row(writer, error);
        if (!row) {
            return false;
        }
        for (int64_t i = 0; i < layout->cols * layout->bands; i++) {
            const uint64_t level = vc_read_bits(row + i * size, size);
            vc_put_bytes((const uint8_t[]){(uint8_t)(level >> 8), (uint8_t)level} + 2 - size,
                         (size_t)size, file);
        }
    }
    return true;
}

static bool start_picture(io_writer *writer, io_error *error) {
    writer->missing = writer->layout.bands == 1 ? IO_STATES_MISSING : IO_CANNOT_STATE_MISSING;
    return io_picture_keep(writer, encode_picture, io_top_level(&writer->layout), error);
}

static bool encode_gray(io_writer *writer, FILE *file, const io_palette *palette, io_error *error) {
    (void)palette;
    return encode(writer, file, NULL, error);
}

static bool cannot_hold_grays(const io_writer *writer, io_error *error) {
    return IO_MISUSE(error, "%s can hold only black and white: write .pgm", writer->shown);
}

static bool encode_bits(io_writer *writer, FILE *file, const io_palette *palette, io_error *error) {
    (void)palette;
    const io_layout *layout = &writer->layout;
    int white = 0;
    fprintf(file, "P4\n%lld %lld\n", (long long)layout->cols, (long long)layout->rows);
    for (int64_t y = 0; y < layout->rows; y++) {
        const uint8_t *levels = io_picture_row(writer, error);
        if (!levels) {
            return false;
        }
        for (int64_t x = 0; x < layout->cols; x++) {
            white = white ? white : levels[x];
            if (levels[x] && levels[x] != white) {
                return cannot_hold_grays(writer, error);
            }
        }
        for (int64_t first = 0; first < layout->cols; first += 8) {
            int byte = 0;
            for (int64_t x = first; x < first + 8; x++) {
                byte = 2 * byte + (x < layout->cols && levels[x] == 0);
            }
            vc_put_char(byte, file);
        }
    }
    return true;
}

bool io_start_pbm(io_writer *writer, io_error *error) {
    if (writer->layout.is_picture && writer->layout.bands == 1) {
        return io_picture_keep(writer, encode_bits, UINT8_MAX, error);
    }
    if (writer->layout.bands == 1 &&
        (!writer->layout.is_gray || writer->layout.type != VICINAL_UINT8)) {
        return cannot_hold_grays(writer, error);
    }
    return io_picture_start(writer, encode_bits, IO_GRAY_PICTURE, error);
}

bool io_start_pgm(io_writer *writer, io_error *error) {
    if (writer->layout.is_picture &&
        (writer->layout.bands == 1 || io_has_extension(writer->shown, "pnm"))) {
        return start_picture(writer, error);
    }
    return io_picture_start(writer, encode_gray, IO_GRAY_PICTURE, error);
}

bool io_start_ppm(io_writer *writer, io_error *error) {
    if (writer->layout.is_picture) {
        return start_picture(writer, error);
    }
    return io_picture_start(writer, encode,
                            writer->layout.is_gray ? IO_GRAY_PICTURE : IO_COLOR_PICTURE, error);
}
