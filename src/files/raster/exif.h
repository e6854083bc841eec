/* The chain of directories in a TIFF file, which EXIF data shares. GDAL tells neither their offsets
 * nor their orientation. */
#ifndef VC_FILES_RASTER_EXIF_H
#define VC_FILES_RASTER_EXIF_H
#include "files/format.h"

typedef struct io_directories {
    int64_t *offsets; /* of the pages, without overviews and masks; the caller frees them */
    int64_t count, room;
    int orientation; /* of the first, or 0 */
} io_directories;

bool io_list_directories(FILE *file, io_directories *found, io_error *error);

/* 0 if it states none. */
int io_exif_orientation(const void *exif, size_t size);

#endif
