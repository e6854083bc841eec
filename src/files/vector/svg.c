/* Contours as SVG. An image's coordinates stay as they are. A map's coordinates are counted from
 * its northwest corner, because viewers work in single precision. */
#include "base/os_stdio.h"
#include "base/portable.h"
#include "files/vector/shape_format.h"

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
    if (count == 1 || (count > 1 && !s->contours[contour].is_open)) {
        vc_put_char('Z', pen->file);
    }
}

/* Viewers that can do so keep the lines thin at any zoom; the others scale them with the frame. */
static void print_head(io_pen *pen) {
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
}

void io_write_svg(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    const io_contour *contours = s->contours;
    print_head(pen);
    for (int64_t i = 0; i < s->count && !pen->has_stopped; i++) {
        if (contours[i].is_hole) {
            continue;
        }
        vc_put_text(contours[i].is_open ? "<path fill=\"none\" " : "<path ", pen->file);
        if (s->has_layers) {
            fprintf(pen->file, "class=\"layer-%lld\" ", (long long)contours[i].layer);
        }
        vc_put_text("d=\"", pen->file);
        print_subpath(pen, i);
        for (int64_t hole = contours[i].next_hole; hole; hole = contours[hole].next_hole) {
            print_subpath(pen, hole);
        }
        /* A table does not say which contours are holes, but in one path they show as such. */
        while (s->origin == IO_FROM_CSV && !contours[i].is_open && i + 1 < s->count &&
               contours[i + 1].layer == contours[i].layer) {
            vc_put_char('\n', pen->file);
            print_subpath(pen, ++i);
        }
        vc_put_text("\"/>\n", pen->file);
    }
    fputs("</svg>\n", pen->file);
}
