/* The geometries of features as ISO WKB in the machine's byte order, in which GDAL takes them. */
#ifndef VC_FILES_VECTOR_WKB_H
#define VC_FILES_VECTOR_WKB_H

#include "files/vector/pen.h"

typedef struct io_wkb {
    unsigned char *bytes; /* for the caller to free */
    int64_t size, room;
} io_wkb;

#define IO_WKB_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
#define IO_WKB_Z 1000 /* these are added to a type */
#define IO_WKB_M 2000

/* Gives the last feature a geometry that GDAL has written. `path` is for messages. */
bool io_read_wkb(const unsigned char *bytes, io_shapes *shapes, const char *path, io_error *error);

/* Replaces the content of `wkb` with the geometry of one of the pen's features. */
bool io_write_wkb(io_pen *pen, int64_t feature, io_winding winding, io_wkb *wkb);

#endif
