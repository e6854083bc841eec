#include "files/gdal/common.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void on_error(CPLErr level, CPLErrorNum number, const char *message) {
    (void)number;
    io_gdal_watch *watch = CPLGetErrorHandlerUserData();
    const bool is_full = errno == ENOSPC || errno == EFBIG || errno == EDQUOT;
    watch->has_lost_tags |= strstr(message, "IO error during reading of") != NULL;
    if (!watch->failed && level >= CE_Warning) {
        watch->failed = level >= CE_Failure;
        watch->has_warned = true;
        snprintf(watch->message, sizeof watch->message, "%s", is_full ? strerror(errno) : message);
    }
}

void io_gdal_watch_begin(io_gdal_watch *watch) {
    *watch = (io_gdal_watch){.message = "GDAL gave no cause"};
    io_enter_gdal();
    errno = 0;
    CPLPushErrorHandlerEx(on_error, watch);
}

bool io_gdal_watch_end(io_gdal_watch *watch, bool ok, const char *verb, const char *path,
                       io_error *error) {
    CPLPopErrorHandler();
    return (ok && !watch->failed) || IO_FAIL(error, "cannot %s %s: %s", verb, path, watch->message);
}

bool io_gdal_is_ascii_grid(GDALDriverH driver) {
    const char *name = driver ? GDALGetDriverShortName(driver) : "";
    return strcmp(name, "AAIGrid") == 0 || strcmp(name, "GRASSASCIIGrid") == 0;
}

/* GDAL would round an ASCII grid's decimals to float32, and wrap its large integers. */
GDALDatasetH io_gdal_open(const char *name) {
    const unsigned flags = GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR;
    GDALDatasetH dataset = GDALOpenEx(name, flags, NULL, NULL, NULL);
    if (dataset && io_gdal_is_ascii_grid(GDALGetDatasetDriver(dataset))) {
        GDALClose(dataset);
        dataset =
            GDALOpenEx(name, flags, NULL, (const char *const[]){"DATATYPE=Float64", NULL}, NULL);
    }
    return dataset;
}

int64_t io_gdal_parse_numbers(const char *text, vicinal_number *numbers, int64_t room) {
    char **words = text ? CSLTokenizeString2(text, " ,{}[]()", 0) : NULL;
    int64_t count = 0;
    for (char **word = words; word && *word; word++) {
        char *end = NULL;
        const double value = strtod(*word, &end);
        const bool is_whole =
            strspn(*word, "+-0123456789") == strlen(*word) && fabs(value) < 0x1p63;
        if (end > *word && count < room) {
            numbers[count] =
                is_whole ? vicinal_integer(strtoll(*word, NULL, 10)) : vicinal_real(value);
        }
        count += end > *word;
    }
    CSLDestroy(words);
    return count;
}

GDALDataType io_gdal_type(vicinal_type type) {
    static const char *const names[] = {NULL,      "Byte",    "Byte",     "Int8",    "UInt16",
                                        "Int16",   "UInt32",  "Int32",    "UInt64",  "Int64",
                                        "Float32", "Float64", "CFloat32", "CFloat64"};
    return GDALGetDataTypeByName(names[type]);
}

char *io_gdal_describe(const char *path) {
    GDALDatasetH dataset = io_gdal_open(path);
    if (!dataset) {
        return NULL;
    }
    char without_files[] = "-nofl";
    GDALInfoOptions *options = GDALInfoOptionsNew((char *[]){without_files, NULL}, NULL);
    char *text = GDALInfo(dataset, options);
    char *description = text ? strdup(text) : NULL;
    VSIFree(text);
    GDALInfoOptionsFree(options);
    GDALClose(dataset);
    return description;
}

char *io_gdal_name_system(const io_place *place) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(place->dataset);
    if (!system) {
        return NULL;
    }
    const char *authority = OSRGetAuthorityName(system, NULL);
    const char *code = OSRGetAuthorityCode(system, NULL);
    if (authority && code && strcmp(authority, "EPSG") == 0) {
        /* EPSG:4326 itself has the latitude first. */
        return strdup(strcmp(code, "4326") == 0 ? "urn:ogc:def:crs:OGC:1.3:CRS84"
                                                : CPLSPrintf("urn:ogc:def:crs:EPSG::%s", code));
    }
    char *wkt = NULL;
    OSRExportToWktEx(system, &wkt, (const char *const[]){"FORMAT=WKT2_2018", NULL});
    char *name = wkt && *wkt ? strdup(wkt) : NULL;
    VSIFree(wkt);
    return name;
}
