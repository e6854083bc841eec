/* Reading a layer of features. */
#include "files/gdal/features.h"
#include "files/vector/geojson.h"

#include <stdlib.h>

/* These read other files, or run programs, as a file's content tells them to. */
#define INDIRECT_DRIVERS "OGR_VRT VRT GDALG GTI GPSBabel WFS HTTP"
/* These hold pictures of features, or tables without them. */
#define UNFIT_DRIVERS                                                                              \
    "MVT MBTiles PMTiles PDF XLSX ODS netCDF PCIDSK PDS4 VICAR FITS BAG JP2OpenJPEG"

static bool is_for_features(GDALDriverH driver) {
    return GDALGetMetadataItem(driver, GDAL_DCAP_VECTOR, NULL) &&
           GDALGetMetadataItem(driver, GDAL_DMD_EXTENSIONS, NULL) &&
           !vc_is_among(GDALGetDriverShortName(driver), INDIRECT_DRIVERS " CSV");
}

GDALDriverH io_gdal_feature_driver(const char *path, bool to_write) {
    for (int i = 0; i < GDALGetDriverCount(); i++) {
        GDALDriverH driver = GDALGetDriver(i);
        if (is_for_features(driver) &&
            io_has_extension(path, GDALGetMetadataItem(driver, GDAL_DMD_EXTENSIONS, NULL)) &&
            (!to_write || (GDALGetMetadataItem(driver, GDAL_DCAP_CREATE, NULL) &&
                           !vc_is_among(GDALGetDriverShortName(driver), UNFIT_DRIVERS) &&
                           !io_has_extension(path, "dbf")))) {
            return driver;
        }
    }
    return NULL;
}

bool io_gdal_names_features(const char *path, bool to_write) {
    return io_gdal_feature_driver(path, to_write);
}

/* GML would leave a file of its schema beside the input. */
GDALDatasetH io_gdal_open_features(const char *path) {
    const char *const *options =
        io_has_extension(path, "gml xml") ? (const char *const[]){"@WRITE_GFS=NO", NULL} : NULL;
    char real[VC_PATH_SIZE];
    char name[VC_PATH_SIZE + 16];
    char **drivers = NULL;
    if (!vc_real_path(path, real) || STARTS_WITH(real, "/vsi")) {
        return NULL;
    }
    for (int i = 0; i < GDALGetDriverCount(); i++) {
        if (is_for_features(GDALGetDriver(i))) {
            drivers = CSLAddString(drivers, GDALGetDriverShortName(GDALGetDriver(i)));
        }
    }
    snprintf(name, sizeof name, io_has_extension(real, "zip") ? "/vsizip/{%s}" : "%s", real);
    GDALDatasetH dataset =
        GDALOpenEx(name, GDAL_OF_VECTOR, (const char *const *)drivers, options, NULL);
    CSLDestroy(drivers);
    return dataset;
}

static bool choose_layer(const char *path, const char *wanted, io_shapes *s, io_error *error) {
    char names[IO_LIST_SIZE] = "";
    char tables[IO_LIST_SIZE] = "";
    int count = 0;
    for (int i = 0; i < GDALDatasetGetLayerCount(s->source.dataset); i++) {
        OGRLayerH layer = GDALDatasetGetLayer(s->source.dataset, i);
        const bool has_geometry = OGR_FD_GetGeomFieldCount(OGR_L_GetLayerDefn(layer)) > 0;
        io_list_name(has_geometry ? names : tables, OGR_L_GetName(layer));
        if (has_geometry && (!wanted || strcmp(wanted, OGR_L_GetName(layer)) == 0)) {
            s->source.layer = layer;
            count++;
        }
    }
    if (!*names) {
        return IO_MISUSE(error, "%s has no layer of geometries", path);
    }
    if (count != 1) {
        return wanted ? IO_MISUSE(error, "--layer is '%s', but %s has %s", wanted, path, names)
                      : IO_MISUSE(error, "%s has %d layers: choose one with --layer, from %s", path,
                                  count, names);
    }
    if (*tables && !wanted) {
        io_set_note(io_next_note(s->notes), true, "leaving out the tables %s", tables);
    }
    if (OGR_FD_GetGeomFieldCount(OGR_L_GetLayerDefn(s->source.layer)) > 1) {
        io_set_note(io_next_note(s->notes), true, "leaving out all columns of geometry but %.60s",
                    OGR_L_GetGeometryColumn(s->source.layer));
    }
    return true;
}

static bool read_feature(OGRFeatureH feature, const char *path, io_wkb *wkb, io_shapes *s,
                         io_error *error) {
    OGRGeometryH geometry = OGR_F_GetGeometryRef(feature);
    return io_add_feature(s, (io_feature){.number = OGR_F_GetFID(feature)}, error) &&
           io_gdal_read_values(feature, s, error) &&
           (!geometry ||
            (io_grow(&wkb->bytes, &wkb->room, OGR_G_WkbSize(geometry), 1, error) &&
             (OGR_G_ExportToIsoWkb(geometry, IO_WKB_ORDER, wkb->bytes) == OGRERR_NONE ||
              IO_FAIL(error, "%s has a geometry that cannot be read", path)) &&
             io_read_wkb(wkb->bytes, s, path, error)));
}

static bool read_layer(const char *path, io_job *job, io_shapes *s, io_error *error) {
    OGRLayerH layer = s->source.layer;
    OGRSpatialReferenceH system = OGR_L_GetSpatialRef(layer);
    const char *name = system ? OSRGetName(system) : NULL;
    const char *y_axis = GDALGetMetadataItem(layer, IO_Y_AXIS, NULL);
    io_wkb wkb = {0};
    s->is_y_up = !vc_is_among(y_axis, "down");
    s->are_polygons = true;
    s->source.name =
        EQUAL(OGR_L_GetName(layer), CPLGetBasename(path)) ? NULL : OGR_L_GetName(layer);
    bool ok = io_gdal_read_fields(layer, s, error) &&
              (!system || (name && STARTS_WITH_CI(name, "Undefined")) ||
               io_gdal_hold_system(system, &s->place) || IO_FAIL(error, "out of memory"));
    for (OGRFeatureH feature = NULL; ok && (feature = OGR_L_GetNextFeature(layer));) {
        ok = read_feature(feature, path, &wkb, s, error) && IO_GOES_ON(job, error);
        OGR_F_Destroy(feature);
    }
    free(wkb.bytes);
    return ok;
}

bool io_gdal_read_features(const char *path, const io_shape_options *options, io_shapes *s,
                           io_error *error) {
    io_gdal_watch watch;
    io_gdal_go_offline();
    io_gdal_watch_begin(&watch);
    s->source.dataset = io_gdal_open_features(path);
    bool ok = true;
    if (s->source.dataset) {
        s->source.files = (io_reader){path, .files = GDALGetFileList(s->source.dataset)};
        ok = choose_layer(path, options->layer, s, error) &&
             read_layer(path, options->job, s, error);
    } else if (!watch.failed) {
        ok =
            IO_MISUSE(error,
                      "%s is not GeoJSON, CSV or a local vector file of GDAL's; `vicinal contours` "
                      "traces images",
                      path);
    }
    io_error ignored;
    ok = io_gdal_watch_end(&watch, true, "read", path, ok ? error : &ignored) && ok;
    io_gdal_go_online();
    return ok;
}

void io_gdal_close_features(io_shapes *s) {
    CSLDestroy(s->source.files.files);
    GDALClose(s->source.dataset);
}
