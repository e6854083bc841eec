/* Shapes in memory, and the choice of their formats. */
#include "base/os_stdio.h"
#include "base/portable.h"
#include "files/formats.h"
#include "files/text/text.h"
#include "files/vector/geojson.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>

#define POINTS_BETWEEN_REPORTS 16384

bool io_add_contour(io_shapes *s, io_contour contour, io_error *error) {
    if (!io_grow(&s->contours, &s->contour_room, s->count + 1, sizeof *s->contours, error) ||
        !io_grow(&s->offsets, &s->offset_room, s->count + 2, sizeof *s->offsets, error)) {
        return false;
    }
    s->contours[s->count++] = contour;
    s->offsets[s->count] = s->length;
    return true;
}

bool io_add_point(io_shapes *s, double x, double y, io_error *error) {
    if (!io_grow(&s->points, &s->point_room, s->length + 1, sizeof *s->points, error)) {
        return false;
    }
    double *point = s->points[s->length];
    point[0] = x;
    point[1] = y;
    for (int axis = 0; axis < 2; axis++) {
        double *ends = s->frame + axis;
        ends[0] = s->length && ends[0] < point[axis] ? ends[0] : point[axis];
        ends[2] = s->length && ends[2] > point[axis] ? ends[2] : point[axis];
    }
    s->offsets[s->count] = ++s->length;
    return true;
}

bool io_add_word(io_shapes *s, const char *word, int64_t *place, io_error *error) {
    const int64_t start = s->words_length - (*place != 0);
    const size_t size = strlen(word) + 1;
    if (!io_grow(&s->words, &s->word_room, start + (int64_t)size, 1, error)) {
        return false;
    }
    memcpy(s->words + start, word, size);
    s->words_length = start + (int64_t)size;
    *place = *place ? *place : start;
    return true;
}

static bool read_by_content(io_input *input, io_shapes *shapes, io_error *error) {
    unsigned char head[IO_HEAD_BYTES] = {0};
    bool is_text = false;
    if (!io_peek(input, head, &is_text, error)) {
        return false;
    }
    if (!is_text || head[0] == '<') {
        return IO_MISUSE(error, "%s is neither GeoJSON nor CSV; `vicinal contours` traces images",
                         input->path);
    }
    char *text = shapes->text = io_read_utf8(input, error);
    if (!text) {
        return false;
    }
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '{' || (*start == '[' && !isalpha((unsigned char)start[1])) ||
        strstr(start, "\"coordinates\":")) {
        shapes->origin = IO_FROM_GEOJSON;
        if (!io_refuse_dialect(&input->options->dialect, input->path, error)) {
            return false;
        }
#ifdef VC_HAVE_JSONC
        return io_read_geojson(input, shapes, error);
#else
        return io_lacks_library(input->path, "json-c", error);
#endif
    }
    shapes->origin = IO_FROM_CSV;
    shapes->text = NULL;
    io_normalize_text(text);
    const bool ok = io_read_contour_csv(input, text, shapes, error);
    free(text);
    return ok;
}

bool io_read_shapes(const char *path, const io_dialect *dialect, io_shapes *shapes,
                    io_error *error) {
    io_input input = {.path = path, .options = &(io_read_options){.dialect = *dialect}};
    int64_t place = 0;
    if (!(shapes->offsets = io_allocate(sizeof *shapes->offsets, error)) ||
        !io_add_word(shapes, "", &place, error) || !io_open_file(&input, error)) {
        return false;
    }
    const bool ok = read_by_content(&input, shapes, error);
    fclose(input.file);
    return ok;
}

void io_free_shapes(io_shapes *s) {
    void *const arrays[] = {s->contours, s->offsets, s->points, s->measures,
                            s->words,    s->extras,  s->text,   s->edits};
    for (int i = 0; i < VC_COUNT(arrays); i++) {
        free(arrays[i]);
    }
}

void io_name_contour(const io_shapes *shapes, int64_t contour, char *name, size_t size) {
    const int64_t label = shapes->contours[contour].label;
    if (!label) {
        snprintf(name, size, "contour %lld", (long long)contour);
    } else if (shapes->origin == IO_FROM_CSV) {
        snprintf(name, size, "contour '%.60s'", shapes->words + label);
    } else {
        snprintf(name, size, "feature %lld", (long long)label);
    }
}

void io_keep_points(io_shapes *s, const uint8_t *kept) {
    s->length = 0;
    for (int64_t contour = 0, i = 0; contour < s->count; contour++) {
        for (; i < s->offsets[contour + 1]; i++) {
            if (kept[i] && s->extras) {
                s->extras[s->length] = s->extras[i];
            }
            if (kept[i]) {
                memmove(s->points[s->length++], s->points[i], sizeof *s->points);
            }
        }
        s->offsets[contour + 1] = s->length;
    }
}

bool io_choose_shape_format(const char *path, io_shape_format *format, io_error *error) {
    static const char *const extensions[] = {[IO_GEOJSON] = "geojson json",
                                             [IO_CONTOUR_CSV] = "csv txt",
                                             [IO_SVG] = "svg",
                                             [IO_OVERLAY] = "png"};
    for (int i = 0; i < VC_COUNT(extensions); i++) {
        if (io_has_extension(path, extensions[i])) {
            *format = (io_shape_format)i;
            return true;
        }
    }
    return IO_MISUSE(error,
                     "cannot write contours to %s: name a .geojson, .json, .csv, .svg or .png file",
                     path);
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

void io_print_pair(FILE *file, double x, char separator, double y) {
    io_print_number(file, x);
    vc_put_char(separator, file);
    io_print_number(file, y);
}

bool io_write_shapes(io_output *output, const io_shapes *shapes, vicinal_progress progress,
                     void *user, io_error *error) {
    static void (*const printers[])(io_pen *) = {[IO_GEOJSON] = io_write_geojson,
                                                 [IO_CONTOUR_CSV] = io_write_contour_csv,
                                                 [IO_SVG] = io_write_svg};
    io_writer *writer = io_writer_of(output);
    io_pen pen = {.writer = writer, .shapes = shapes, .progress = progress, .user = user};
    io_shape_format format = IO_GEOJSON;
    if (!io_choose_shape_format(writer->shown, &format, error)) {
        return false;
    }
    if (format == IO_OVERLAY) {
        return io_write_overlay(&pen, error);
    }
    pen.file = writer->state;
    printers[format](&pen);
    return (!ferror(pen.file) || io_cannot_write(writer, error)) &&
           (!pen.has_stopped || IO_FAIL(error, "interrupted"));
}
