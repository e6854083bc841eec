/* What reading and writing through GDAL share. */
#ifndef VC_FILES_GDAL_COMMON_H
#define VC_FILES_GDAL_COMMON_H

#include "files/format.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal.h>
#include <ogr_srs_api.h>

/* Registers the drivers, and keeps GDAL from printing. */
void io_gdal_start(void);

/* Keeps the first failure that GDAL reports on this thread, between the two calls below. Some calls
 * tell of a failure in no other way. */
typedef struct io_gdal_watch {
    bool failed;
    bool has_lost_tags; /* libtiff only warns of tags that lie beyond the end of the file */
    char message[600];
} io_gdal_watch;

void io_gdal_watch_begin(io_gdal_watch *watch);

/* False, with an error such as "cannot read PATH: cause", unless `ok` and nothing failed. */
bool io_gdal_watch_end(io_gdal_watch *watch, bool ok, const char *verb, const char *path,
                       io_error *error);

/* Opens a raster so that its values read as they are stored; or gives NULL. */
GDALDatasetH io_gdal_open(const char *name);

/* GDT_Unknown for a type that this GDAL lacks. Before GDAL 3.7, int8 is a marked kind of byte. */
GDALDataType io_gdal_type(vicinal_type type);

/* False when the dataset's main file is shorter than its header says. */
bool io_gdal_is_whole(GDALDatasetH dataset, const char *path);

void io_gdal_describe_place(GDALDatasetH dataset, io_place *place);

#endif
