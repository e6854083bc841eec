/* Contours drawn in a picture: over their grid, pixel for pixel, or on white and scaled to fit. */
#include "base/cell.h"
#include "files/vector/pen.h"

#include <stdlib.h>

#define SIDE 1024
#define MARGIN 16

#define POLL_PIXELS 65536 /* between two looks for a cancellation */

typedef struct canvas {
    uint8_t (*pixels)[4];
    int64_t rows, cols;
} canvas;

static double fit(const io_shapes *shapes, double length) {
    return fmin(length / io_frame_size(shapes), 1) * (SIDE - 1 - 2 * MARGIN);
}

io_layout io_shapes_layout(const io_shapes *shapes, const io_shape_format *format,
                           const io_layout *grid) {
    const double *frame = shapes->frame;
    io_layout layout = {
        .bands = 1,
        .rows = grid ? grid->rows : llround(fit(shapes, frame[3] - frame[1])) + 1 + 2 * MARGIN,
        .cols = grid ? grid->cols : llround(fit(shapes, frame[2] - frame[0])) + 1 + 2 * MARGIN,
        .type = VICINAL_UINT32,
        .is_rgb = format->is_picture,
        .axes = 2};
    if (grid) {
        layout.place = grid->place;
    }
    return layout;
}

/* NaN where the cell is invalid. */
static double backdrop_value(const io_backdrop *grid, int64_t i) {
    const double value = io_cell_value(grid->reader, grid->cells, i);
    return (grid->mask && grid->mask[i]) || value == grid->nodata ? NAN : value;
}

static bool has_pixel(const io_pen *pen, const canvas *c, int64_t i) {
    return i < c->rows * c->cols && (i % POLL_PIXELS || !io_is_cancelled(pen->writer->options.job));
}

/* Bytes stay as they are, unless they are only 0 and 1. Anything else is stretched. */
static void paint_backdrop(const io_pen *pen, const canvas *c) {
    const io_backdrop *grid = &pen->shapes->backdrop;
    const bool is_bytes = grid->reader->layout.type == VICINAL_UINT8;
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t i = 0; has_pixel(pen, c, i); i++) {
        const double value = backdrop_value(grid, i);
        least = isfinite(value) && value < least ? value : least;
        greatest = isfinite(value) && value > greatest ? value : greatest;
    }
    if (is_bytes) {
        least = 0;
        greatest = greatest > 1 ? UINT8_MAX : 1;
    }
    const double half_range = greatest / 2 - least / 2; /* halves cannot overflow */
    for (int64_t i = 0; has_pixel(pen, c, i); i++) {
        static const uint8_t no_data[4] = {214, 228, 240};
        const double value = backdrop_value(grid, i);
        const double share = half_range > 0 ? (value / 2 - least / 2) / half_range : value > 0;
        if (isnan(value)) {
            memcpy(c->pixels[i], no_data, sizeof no_data);
        } else if (is_bytes && grid->palette) {
            for (int channel = 0; channel < 3; channel++) { /* pale, so that the lines stand out */
                c->pixels[i][channel] = 170 + grid->palette->colors[(int)value][channel] / 3;
            }
        } else {
            const int level = share <= 0   ? 0
                              : share >= 1 ? UINT8_MAX
                                           : (int)(share * UINT8_MAX + 0.5);
            memset(c->pixels[i], level, sizeof *c->pixels);
        }
    }
}

static void locate(const io_shapes *s, const canvas *c, int64_t point, int64_t at[2]) {
    double x = s->points[point][0];
    double y = s->points[point][1];
    if (!s->backdrop.reader) {
        x = MARGIN + fit(s, x - s->frame[0]);
        y = MARGIN + fit(s, s->is_y_up ? s->frame[3] - y : y - s->frame[1]);
    }
    at[0] = vc_clamp(llround(x), 0, c->cols - 1);
    at[1] = vc_clamp(llround(y), 0, c->rows - 1);
}

static void draw_line(const canvas *c, const int64_t from[2], const int64_t to[2], bool is_hole) {
    static const uint8_t colors[2][4] = {{255, 0, 96}, {0, 128, 255}};
    const int64_t steps = vc_max(vc_max(llabs(to[0] - from[0]), llabs(to[1] - from[1])), 1);
    for (int64_t i = 0; i <= steps; i++) {
        const int64_t x = (from[0] * (steps - i) + to[0] * i + steps / 2) / steps;
        const int64_t y = (from[1] * (steps - i) + to[1] * i + steps / 2) / steps;
        memcpy(c->pixels[y * c->cols + x], colors[is_hole], sizeof *colors);
    }
}

static void draw_contour(io_pen *pen, const canvas *c, int64_t contour) {
    const io_shapes *s = pen->shapes;
    const int64_t first = s->offsets[contour];
    const int64_t last = s->offsets[contour + 1] - 1;
    for (int64_t i = first; i <= last && io_advance(pen); i++) {
        int64_t from[2];
        int64_t to[2];
        locate(s, c, i, from);
        locate(s, c, i < last ? i + 1 : io_is_ring(s, contour) ? first : last, to);
        draw_line(c, from, to, s->contours[contour].is_hole);
    }
}

static canvas canvas_of(const io_pen *pen) {
    return (canvas){pen->pixels, pen->writer->layout.rows, pen->writer->layout.cols};
}

static bool begin(io_pen *pen) {
    canvas c = canvas_of(pen);
    const size_t bytes = (size_t)(c.rows * c.cols) * sizeof *c.pixels;
    if (!(c.pixels = pen->pixels = io_allocate(bytes, pen->error))) {
        return false;
    }
    if (pen->shapes->backdrop.reader) {
        paint_backdrop(pen, &c);
    } else {
        memset(c.pixels, UINT8_MAX, bytes);
    }
    return true;
}

static bool write_batch(io_pen *pen) {
    const canvas c = canvas_of(pen);
    for (int64_t i = 0; i < pen->shapes->count; i++) {
        draw_contour(pen, &c, i);
    }
    return true;
}

static bool end(io_pen *pen) {
    io_writer *writer = pen->writer;
    return IO_GOES_ON(writer->options.job, pen->error) &&
           writer->write(writer, 0, 0, writer->layout.rows, pen->pixels, pen->error);
}

const io_shape_format io_overlay_format = {"png", .is_picture = true, .begin = begin,
                                           .write = write_batch, .end = end};
