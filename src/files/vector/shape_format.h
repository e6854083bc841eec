/* What each format of contours offers, and what those formats share. */
#ifndef VC_FILES_VECTOR_SHAPE_FORMAT_H
#define VC_FILES_VECTOR_SHAPE_FORMAT_H

#include "files/format.h"
#include "files/text/print.h"
#include "files/vector/shapes.h"

/* For readers. A point joins the contour that was added last. */
bool io_add_contour(io_shapes *shapes, io_contour contour, io_error *error);
bool io_add_point(io_shapes *shapes, double x, double y, io_error *error);

/* Adds a string to `words`, and gives its place. If *place is not 0, the last string grows. */
bool io_add_word(io_shapes *shapes, const char *word, int64_t *place, io_error *error);

/* Parses CSV, and changes `text` in doing so. */
bool io_read_contour_csv(const io_input *input, char *text, io_shapes *shapes, io_error *error);

static inline int64_t io_point_count(const io_shapes *shapes, int64_t contour) {
    return shapes->offsets[contour + 1] - shapes->offsets[contour];
}

/* The state while shapes are written. A format's code need not check the file for errors: its
 * caller does. */
typedef struct io_pen {
    io_writer *writer;
    FILE *file; /* of a text format */
    const io_shapes *shapes;
    vicinal_progress progress;
    void *user;
    int64_t done; /* points */
    bool has_stopped;
} io_pen;

/* Counts a point as written. False once there is no use in going on. */
bool io_advance(io_pen *pen);

/* Prints x, the separator and y. */
void io_print_pair(FILE *file, double x, char separator, double y);

void io_write_contour_csv(io_pen *pen);
void io_write_geojson(io_pen *pen);
void io_write_svg(io_pen *pen);
bool io_write_overlay(io_pen *pen, io_error *error);

/* The longer side of a drawing's frame, which is above 0. */
double io_frame_size(const io_shapes *shapes);

#endif
