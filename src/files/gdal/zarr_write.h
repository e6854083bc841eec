/* What writing Zarr needs beyond GDAL's own calls. */
#ifndef VC_FILES_GDAL_ZARR_WRITE_H
#define VC_FILES_GDAL_ZARR_WRITE_H
#include "files/gdal/common.h"

/* As GDALMDArrayWrite for dense cells, in an array that has at least one axis. */
bool io_write_zarr_box(GDALMDArrayH array, const GUInt64 *first, const size_t *count,
                       GDALExtendedDataTypeH type, const char *cells);

/* Gives each array of a group the names of its axes. */
void io_name_zarr_axes(GDALGroupH root);

#endif
