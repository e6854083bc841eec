#include "files/vector/pen.h"

#include "base/os_stdio.h"
#include "files/gdal.h"

#include <float.h>

#define POINTS_BETWEEN_REPORTS 16384

const io_shape_format *io_choose_shape_format(const char *path, io_error *error) {
    static const io_shape_format *const own[] = {&io_geojson_format, &io_contour_csv_format,
                                                 &io_svg_format, &io_overlay_format};
    for (int i = 0; i < VC_COUNT(own); i++) {
        if (io_has_extension(path, own[i]->extensions)) {
            return own[i];
        }
    }
    const io_gdal_layer *gdal = io_gdal();
    if (gdal->names_features(path, true)) {
        return gdal->feature_format;
    }
    io_set_error(error, true,
                 "cannot write contours to %s: name a .geojson, .json, .csv, .svg or .png file, or "
                 "%s .gpkg, .shp or another vector format",
                 path, gdal->version() ? "one of GDAL's:" : "install GDAL for");
    return NULL;
}

double io_frame_size(const io_shapes *shapes) {
    const double *frame = shapes->frame;
    const double size = fmax(frame[2] - frame[0], frame[3] - frame[1]);
    return size > DBL_MIN ? fmin(size, DBL_MAX / 2) : 1;
}

bool io_advance(io_pen *pen) {
    if (++pen->done % POINTS_BETWEEN_REPORTS == 0) {
        const double share = fmin((double)pen->done / (double)pen->shapes->length, 1);
        pen->has_stopped = !pen->progress(pen->user, share) || (pen->file && ferror(pen->file));
    }
    return !pen->has_stopped;
}

void io_note_lost(io_pen *pen, const char *what, const char *names) {
    io_set_note(io_next_note(pen->notes), true, "%.60s cannot hold %s%s", pen->writer->shown, what,
                names);
}

void io_print_pair(FILE *file, double x, char separator, double y) {
    io_print_number(file, x);
    vc_put_char(separator, file);
    io_print_number(file, y);
}

void io_print_value(FILE *file, const io_value *value) {
    if (value->kind == IO_BOOLEAN) {
        vc_put_text(value->as.integer ? "true" : "false", file);
    } else if (value->kind == IO_INTEGER && fabs((double)value->as.integer) < 0x1p53) {
        io_print_number(file, (double)value->as.integer);
    } else if (value->kind == IO_INTEGER) {
        io_print_cell(file, (uint64_t)value->as.integer, VICINAL_INT64);
    } else if (fabs(value->as.real) >= 0x1p53) {
        fprintf(file, "%.16e", value->as.real);
    } else {
        const double real = value->as.real + 0.0; /* which is never −0 */
        io_print_number(file, real);
        vc_put_text(real == floor(real) ? ".0" : "", file);
    }
}

static bool goes_on(const io_pen *pen) {
    return (!pen->file || !ferror(pen->file) || io_cannot_write(pen->writer, pen->error)) &&
           (!pen->has_stopped || IO_FAIL(pen->error, "interrupted"));
}

bool io_write_shapes(io_pen *pen) {
    const io_shape_format *format = pen->format;
    io_shapes *s = pen->shapes;
    if (format->has_geometries && (s->origin == IO_TRACED || s->origin == IO_FROM_CSV)) {
        pen->short_rings += io_settle_types(s);
    }
    pen->done = 0;
    pen->file = format->start == io_stream_start ? pen->writer->state : NULL;
    const bool ok = (pen->has_begun || format->begin(pen)) && format->write(pen) && goes_on(pen);
    pen->has_begun = true;
    pen->contours += s->count;
    pen->features += s->feature_count;
    return ok;
}

bool io_end_shapes(io_pen *pen) {
    if (pen->short_rings) {
        io_set_note(io_next_note(pen->notes), false,
                    "%lld %s of one or two points became a Point or a LineString",
                    (long long)pen->short_rings, pen->short_rings == 1 ? "contour" : "contours");
    }
    return (!pen->format->end || pen->format->end(pen)) && goes_on(pen);
}
