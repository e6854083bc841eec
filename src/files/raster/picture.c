/* Spooling a result, and stretching it to the 8-bit levels that an encoder writes. */
#include "files/raster/picture.h"

#include "files/gdal.h"

#include "base/cell.h"

#include <stdlib.h>

#define NODATA_LEVEL 255

typedef struct picture {
    io_encoder *encode;
    bool in_color, is_stretched, has_missing;
    FILE *spool;
    double least, greatest, nodata;
    char *cells; /* one row */
    uint8_t *levels;
    int top;      /* of io_picture_keep, or 0 */
    int64_t next; /* the rows that the encoder has had */
} picture;

/* NaN for NoData. */
static double value_at(const io_writer *writer, const void *cells, int64_t index) {
    const double value = io_value_at(cells, index, writer->layout.type, false);
    return value == ((const picture *)writer->state)->nodata ? NAN : value;
}

static bool spool_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    picture *p = writer->state;
    const int64_t count = rows * writer->layout.cols;
    p->nodata = io_number_value(writer->layout.nodata);
    const bool is_marked = !p->is_stretched && !writer->layout.is_rgb && !isnan(p->nodata);
    if (is_marked && writer->layout.type == VICINAL_UINT8) {
        p->has_missing = p->has_missing || memchr(cells, (int)p->nodata, (size_t)count);
    }
    for (int64_t i = 0; is_marked && writer->layout.type != VICINAL_UINT8 && i < count; i++) {
        p->has_missing |= isnan(value_at(writer, cells, i));
    }
    for (int64_t i = 0; p->is_stretched && i < count; i++) {
        const double value = value_at(writer, cells, i);
        p->has_missing |= isnan(value);
        if (isfinite(value)) {
            p->least = value < p->least ? value : p->least;
            p->greatest = value > p->greatest ? value : p->greatest;
        }
    }
    const io_window window = {band, row, rows, 0, writer->layout.cols};
    return io_move_window(p->spool, 0, &writer->layout, &window, (void *)cells, true) ||
           io_cannot_write(writer, error);
}

static int kept_level(const io_layout *layout, int top, int stored) {
    const int64_t own = io_top_level(layout);
    const int64_t level = vc_min(stored, own);
    return (int)(((layout->look.is_inverted ? own - level : level) * top + own / 2) / own);
}

int io_picture_missing(const io_writer *writer) {
    const picture *p = writer->state;
    const vicinal_number chosen = writer->options.result_nodata;
    return !p->has_missing          ? -1
           : p->top                 ? kept_level(&writer->layout, p->top, (int)p->nodata)
           : !p->is_stretched       ? (int)p->nodata
           : chosen.kind            ? (int)io_number_value(chosen)
           : writer->layout.is_gray ? 0
                                    : NODATA_LEVEL;
}

static bool fetch_row(io_writer *writer, int64_t channel, io_error *error) {
    const picture *p = writer->state;
    const io_layout *layout = &writer->layout;
    const io_window window = {p->next / layout->rows * io_channels(layout) + channel,
                              p->next % layout->rows, 1, 0, layout->cols};
    return IO_GOES_ON(writer->options.job, error) &&
           (io_move_window(p->spool, 0, layout, &window, p->cells, false) ||
            io_cannot_write(writer, error));
}

static const uint8_t *kept_row(io_writer *writer, io_error *error) {
    picture *p = writer->state;
    const io_layout *layout = &writer->layout;
    const int64_t channels = io_channels(layout);
    const int size = vc_type_size(layout->type);
    const int new_size = 1 + (p->top > UINT8_MAX);
    const bool changes = layout->look.is_inverted || p->top != io_top_level(layout);
    for (int64_t channel = 0; channel < channels; channel++) {
        if (!fetch_row(writer, channel, error)) {
            return NULL;
        }
        for (int64_t x = 0; x < layout->cols; x++) {
            const int stored = (int)vc_read_bits(p->cells + x * size, size);
            vc_write_bits(p->levels + (x * channels + channel) * new_size, new_size,
                          (uint64_t)(changes ? kept_level(layout, p->top, stored) : stored));
        }
    }
    p->next++;
    return p->levels;
}

const uint8_t *io_picture_row(io_writer *writer, io_error *error) {
    picture *p = writer->state;
    const size_t cols = (size_t)writer->layout.cols;
    if (p->top) {
        return kept_row(writer, error);
    }
    if (!fetch_row(writer, 0, error)) {
        return NULL;
    }
    p->next++;
    if (!p->is_stretched) {
        return (const uint8_t *)p->cells;
    }
    const double top = p->in_color ? NODATA_LEVEL - 1 : UINT8_MAX;
    const double half_range = p->greatest / 2 - p->least / 2; /* halves cannot overflow */
    const int missing = io_picture_missing(writer);
    for (size_t x = 0; x < cols; x++) {
        const double value = value_at(writer, p->cells, (int64_t)x);
        const double share = half_range > 0 ? (value / 2 - p->least / 2) / half_range : value > 0;
        const uint8_t level = (uint8_t)(fmin(fmax(share, 0), 1) * top + 0.5);
        p->levels[x] = isnan(value) ? (uint8_t)missing : io_level_beside(level, missing);
    }
    return p->levels;
}

/* From dark blue through teal to pale yellow, getting lighter all the way. */
static io_palette color_ramp(void) {
    static const int stops[][3] = {
        {24, 20, 70}, {36, 80, 140}, {30, 146, 140}, {130, 200, 100}, {252, 242, 160}};
    io_palette palette = {.count = 256, .colors[NODATA_LEVEL] = {255, 255, 255, 0}};
    const int span = NODATA_LEVEL - 1;
    for (int level = 0; level <= span; level++) {
        const int stop = (int)vc_min(level * (VC_COUNT(stops) - 1) / span, VC_COUNT(stops) - 2);
        const int along = level * (VC_COUNT(stops) - 1) - stop * span;
        for (int c = 0; c < 3; c++) {
            palette.colors[level][c] =
                (uint8_t)((stops[stop][c] * (span - along) + stops[stop + 1][c] * along) / span);
        }
        palette.colors[level][3] = UINT8_MAX;
    }
    return palette;
}

static bool finish(io_writer *writer, io_error *error) {
    const picture *p = writer->state;
    const io_palette palette =
        p->is_stretched && p->in_color ? color_ramp() : writer->layout.palette;
    if (p->is_stretched && p->least <= p->greatest) {
        snprintf(writer->note.text, sizeof writer->note.text,
                 "the picture is scaled from %.6g (dark) to %.6g (light); write .tif or .npy for "
                 "the values",
                 p->least, p->greatest);
    }
    FILE *file = vc_open_file(writer->path, VC_TO_WRITE);
    if (!file) {
        return io_cannot_write(writer, error);
    }
    const bool is_encoded = p->encode(writer, file, &palette, error) &&
                            (!ferror(file) || io_cannot_write(writer, error));
    const bool is_closed = fclose(file) == 0;
    return is_encoded && (is_closed || io_cannot_write(writer, error)) &&
           (!writer->layout.place.has_transform || io_gdal()->write_sidecar(writer, error));
}

static void close_picture(io_writer *writer) {
    picture *p = writer->state;
    if (p->spool) {
        fclose(p->spool);
    }
    free(p);
}

static bool start(io_writer *writer, io_encoder *encode, io_picture_kind kind, int top,
                  io_error *error) {
    const bool in_color = kind != IO_GRAY_PICTURE;
    const io_layout *layout = &writer->layout;
    const size_t cols = (size_t)layout->cols;
    if (vc_type_is_complex(layout->type)) {
        return IO_MISUSE(error, "%s cannot hold complex numbers: write .npy, or draw the envelope",
                         writer->shown);
    }
    if (layout->rows < 1 || layout->cols < 1 || layout->rows > INT32_MAX ||
        layout->cols > INT32_MAX) {
        return IO_MISUSE(error, "%s cannot hold a picture of %lld x %lld", writer->shown,
                         (long long)layout->rows, (long long)layout->cols);
    }
    const bool takes_pages = layout->has_pages && io_path_is(writer->shown, IO_OF_PAGES);
    const bool is_one = layout->bands == (top ? io_channels(layout) : 1) ||
                        (takes_pages && io_channels(layout) == 1);
    picture *p = is_one || io_need_one_band(writer, error)
                     ? io_allocate(sizeof *p + cols * 16, error)
                     : NULL;
    if (!p) {
        return false;
    }
    const bool is_indexed =
        layout->palette.count && (layout->type == VICINAL_UINT8 || layout->type == VICINAL_BOOL);
    char path[VC_PATH_SIZE + 320];
    snprintf(path, sizeof path, "%s/rows", writer->folder);
    *p = (picture){.encode = encode,
                   .in_color = in_color,
                   .top = top,
                   .is_stretched = !top && !layout->is_rgb &&
                                   (in_color ? !is_indexed : layout->type != VICINAL_UINT8),
                   .spool = vc_open_file(path, VC_TO_WRITE_AND_READ),
                   .least = layout->is_gray ? 0 : INFINITY,
                   .greatest = -INFINITY,
                   .cells = (char *)(p + 1),
                   .levels = (uint8_t *)(p + 1) + cols * 8};
    writer->missing =
        p->is_stretched || kind == IO_COLOR_PICTURE ? IO_DRAWS_MISSING : writer->missing;
    writer->keeps |= IO_KEEPS_PLACE | IO_KEEPS_COLORS;
    writer->state = p;
    writer->write = spool_rows;
    writer->finish = finish;
    writer->close = close_picture;
    return p->spool || io_cannot_write(writer, error);
}

bool io_picture_start(io_writer *writer, io_encoder *encode, io_picture_kind kind,
                      io_error *error) {
    return start(writer, encode, kind, 0, error);
}

bool io_picture_keep(io_writer *writer, io_encoder *encode, int top, io_error *error) {
    const io_layout *layout = &writer->layout;
    if (io_channels(layout) % 2 == 0 && !io_path_is(writer->shown, IO_WITH_ALPHA)) {
        return IO_MISUSE(error, "%s cannot hold a channel of opacity: write .png or .tif",
                         writer->shown);
    }
    if (top < io_top_level(layout) && top == UINT8_MAX) {
        io_set_note(&writer->note, true, "%.100s holds only 8 bits of each level, and .png all",
                    writer->shown);
    }
    return start(writer, encode, IO_GRAY_PICTURE, top, error);
}
