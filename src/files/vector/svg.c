/* Contours as SVG. An image's coordinates stay as they are. A map's coordinates are counted from
 * its northwest corner, because viewers work in single precision. */
#include "base/os_stdio.h"
#include "base/portable.h"
#include "files/vector/pen.h"

#define SIDE 1000.0 /* pixels, as first shown */

static void print_subpath(io_pen *pen, int64_t contour) {
    const io_shapes *s = pen->shapes;
    const int64_t count = io_point_count(s, contour);
    for (int64_t i = 0; i < count && io_advance(pen); i++) {
        const double *point = s->points[s->offsets[contour] + i];
        vc_put_char(i == 0 ? 'M' : i == 1 ? 'L' : ' ', pen->file);
        io_print_pair(pen->file, s->is_y_up ? point[0] - s->frame[0] : point[0], ',',
                      s->is_y_up ? s->frame[3] - point[1] : point[1]);
    }
    /* Closed, a lone point shows as a dot. */
    if (count == 1 || (count > 1 && io_is_ring(s, contour))) {
        vc_put_char('Z', pen->file);
    }
}

/* Viewers that can do so keep the lines thin at any zoom; the others scale them with the frame. */
static bool begin(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const double size = io_frame_size(s);
    const double margin = size / 64;
    const double width = fmin(s->frame[2] - s->frame[0], size) + 2 * margin;
    const double height = fmin(s->frame[3] - s->frame[1], size) + 2 * margin;
    fprintf(pen->file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"",
            width / fmax(width, height) * SIDE, height / fmax(width, height) * SIDE);
    io_print_pair(pen->file, (s->is_y_up ? 0 : s->frame[0]) - margin, ' ',
                  (s->is_y_up ? 0 : s->frame[1]) - margin);
    fputc(' ', pen->file);
    io_print_pair(pen->file, width, ' ', height);
    fprintf(pen->file,
            "\" fill=\"#1e928c\" fill-opacity=\"0.3\" fill-rule=\"evenodd\" stroke=\"#24508c\" "
            "stroke-width=\"%.3g\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n"
            "<style>@supports (vector-effect: non-scaling-stroke) "
            "{ path { vector-effect: non-scaling-stroke; stroke-width: 1px } }</style>\n",
            size / SIDE);
    return true;
}

/* A table need not say which contours are holes, but in one path they show as such. */
static bool shares_path(const io_shapes *s, int64_t contour, int64_t other) {
    return s->origin == IO_FROM_CSV && !s->are_polygons && other < s->count &&
           io_is_ring(s, contour) && io_is_ring(s, other) &&
           s->contours[other].layer == s->contours[contour].layer;
}

static bool write_batch(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const io_contour *contours = s->contours;
    const bool says_holes = s->feature_count < s->count;
    for (int64_t i = 0; i < s->count && !pen->has_stopped; i++) {
        if (contours[i].is_hole) {
            continue;
        }
        vc_put_text(io_is_ring(s, i) ? "<path " : "<path fill=\"none\" ", pen->file);
        if (s->has_layers) {
            fprintf(pen->file, "class=\"layer-%lld\" ", (long long)contours[i].layer);
        }
        vc_put_text("d=\"", pen->file);
        print_subpath(pen, i);
        for (int64_t k = contours[i].next; k >= 0 && contours[k].is_hole; k = contours[k].next) {
            print_subpath(pen, k);
        }
        while (!says_holes && shares_path(s, i, i + 1)) {
            vc_put_char('\n', pen->file);
            print_subpath(pen, ++i);
        }
        vc_put_text("\"/>\n", pen->file);
    }
    return true;
}

static bool end(io_pen *pen) {
    fputs("</svg>\n", pen->file);
    return true;
}

const io_shape_format io_svg_format = {"svg", .start = io_stream_start, .begin = begin,
                                       .write = write_batch, .end = end};
