/* Writing shapes, one batch of features after another. */
#ifndef VC_FILES_VECTOR_PEN_H
#define VC_FILES_VECTOR_PEN_H

#include "files/format.h"
#include "files/text/print.h"
#include "files/vector/shapes.h"

typedef struct io_pen io_pen;

typedef struct io_shape_format {
    const char *extensions; /* NULL for those of GDAL */
    bool has_geometries;    /* its features have types and properties, and so need their measures */
    bool is_picture;

    bool (*start)(io_writer *writer, io_error *error); /* NULL for a raster's format */

    /* `begin` sees the first batch, with which all others share their fields. Those that write to
     * the pen's `file` need not check it for errors. `end` may be NULL. */
    bool (*begin)(io_pen *pen);
    bool (*write)(io_pen *pen);
    bool (*end)(io_pen *pen);
} io_shape_format;

extern const io_shape_format io_geojson_format, io_contour_csv_format, io_svg_format,
    io_overlay_format;

/* The caller sets the fields down to `more_types`, and the others start as zeros. */
struct io_pen {
    const io_shape_format *format;
    io_writer *writer;
    io_shapes *shapes; /* the batch at hand */
    vicinal_progress progress;
    void *user;
    io_error *error;
    unsigned more_types; /* a bit for each type of geometry that later batches may add */

    FILE *file;                 /* of a text format */
    int64_t contours, features; /* in the batches before */
    int64_t done;               /* points of the batch */
    int64_t short_rings, nulls; /* that have become points or lines, and that a format lacks */
    bool has_begun, has_stopped;
    unsigned columns;              /* of a table */
    uint8_t (*pixels)[4];          /* of a picture, for the caller to free */
    io_note notes[IO_SHAPE_NOTES]; /* on what the format cannot hold */
};

/* By the extension; or NULL. */
const io_shape_format *io_choose_shape_format(const char *path, io_error *error);

/* The layout to create an output with, which `holds_shapes`. `grid` is what a picture shows under
 * the contours, or NULL. */
io_layout io_shapes_layout(const io_shapes *shapes, const io_shape_format *format,
                           const io_layout *grid);

/* Writes the batch. An overlay of a grid takes points in its columns and rows. */
bool io_write_shapes(io_pen *pen);

/* Completes the file, after one batch at least. */
bool io_end_shapes(io_pen *pen);

/* For formats. */

/* Counts a point as written. False once there is no use in going on. */
bool io_advance(io_pen *pen);

/* Warns that the format cannot hold `what`, and then `names`. */
void io_note_lost(io_pen *pen, const char *what, const char *names);

/* Prints x, the separator and y. */
void io_print_pair(FILE *file, double x, char separator, double y);

/* Prints a boolean or a number, as both JSON and CSV spell it. A real has a point or an exponent.
 */
void io_print_value(FILE *file, const io_value *value);

/* The longer side of a drawing's frame, which is above 0. */
double io_frame_size(const io_shapes *shapes);

#endif
