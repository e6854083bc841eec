/* Files of features through GDAL. */
#ifndef VC_FILES_GDAL_FEATURES_H
#define VC_FILES_GDAL_FEATURES_H

#include "files/gdal/common.h"
#include "files/vector/wkb.h"

#define IO_SHAPEFILE "ESRI Shapefile"
#define IO_UNDEFINED_SYSTEM "Undefined Cartesian SRS" /* GeoPackage's name for none */

/* The functions of io_gdal_layer. */
bool io_gdal_names_features(const char *path, bool to_write);
bool io_gdal_read_features(const char *path, const io_shape_options *options, io_shapes *shapes,
                           io_error *error);
void io_gdal_close_features(io_shapes *shapes);
extern const io_shape_format io_gdal_feature_format;

/* features_read.c */

/* The driver for the extension of a path, or NULL. */
GDALDriverH io_gdal_feature_driver(const char *path, bool to_write);

/* Opens a local file with a driver that reads nothing but such files; or gives NULL. */
GDALDatasetH io_gdal_open_features(const char *path);

/* fields.c */

/* Makes the shapes' first fields those of a layer, in their order. */
bool io_gdal_read_fields(OGRLayerH layer, io_shapes *shapes, io_error *error);
bool io_gdal_read_values(OGRFeatureH feature, io_shapes *shapes, io_error *error);

/* Gives the layer the fields of the pen's shapes, and sets the index that each has there, or −1. */
void io_gdal_create_fields(io_pen *pen, GDALDatasetH dataset, OGRLayerH layer, int *indices);

/* False for a value that the field cannot hold. */
bool io_gdal_set_value(OGRFeatureH feature, int index, const io_shapes *shapes,
                       const io_value *value);

#endif
