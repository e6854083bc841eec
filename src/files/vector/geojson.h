/* GeoJSON that was read is written back as its own text, with some spans replaced. Everything else
 * in it therefore keeps its exact spelling, which a tree of parsed values would lose. */
#ifndef VC_FILES_VECTOR_GEOJSON_H
#define VC_FILES_VECTOR_GEOJSON_H

#include "files/format.h"
#include "files/vector/shapes.h"

typedef enum io_edit_kind { IO_KEEP, IO_REMOVE, IO_NEW_COORDINATES, IO_NEW_MEASURE } io_edit_kind;

/* Edits come in the order of the text. */
typedef struct io_edit {
    io_edit_kind kind;
    io_geometry_type type;
    const char *start, *end;
    int64_t first; /* the contour, or the value, that takes the span's place */
} io_edit;

/* A foreign member (RFC 7946) that Vicinal adds to coordinates without a reference system: "down"
 * for those of an image, and else "up". */
#define IO_Y_AXIS "y_axis"

/* The properties that may be measures of the geometry. */
#define IO_MEASURE_NAMES "area perimeter length"

/* By their types. */
extern const char *const io_geometry_names[IO_COLLECTION + 1];

/* Parses the shapes' `text`. */
bool io_read_geojson(const io_input *input, io_shapes *shapes, io_error *error);

#endif
