/* GeoJSON that was read is written back as its own text, with some spans replaced. Everything else
 * in it therefore keeps its exact spelling, which a tree of parsed values would lose. */
#ifndef VC_FILES_VECTOR_GEOJSON_H
#define VC_FILES_VECTOR_GEOJSON_H

#include "files/vector/shape_format.h"

typedef enum io_edit_kind {
    IO_KEEP,
    IO_REMOVE,
    IO_LINE,
    IO_LINES,
    IO_POLYGON,
    IO_POLYGONS
} io_edit_kind;

/* Edits come in the order of the text. */
typedef struct io_edit {
    io_edit_kind kind;
    const char *start, *end;
    int64_t first, count; /* the contours that take the span's place */
} io_edit;

/* A foreign member (RFC 7946) that Vicinal adds, with the value "down" for the coordinates of an
 * image. */
#define IO_Y_AXIS "y_axis"

/* Parses the shapes' `text`. */
bool io_read_geojson(const io_input *input, io_shapes *shapes, io_error *error);

#endif
