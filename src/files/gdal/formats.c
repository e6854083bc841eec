/* What GDAL's formats need so that they keep the values, hold nothing of the run, and destroy
 * nothing but the output. */
#include "files/gdal/variable.h"
#include "files/gdal/writer.h"

#include <stdlib.h>

#define CREATOR "Vicinal" /* a NetCDF file's source */

/* Each is set unless the user gave it, or one of the options that ask for a loss. */
static const struct {
    const char *format, *key, *value;
    bool is_against_loss;
} defaults[] = {{"JP2OpenJPEG", "QUALITY", "100", true},
                {"JP2OpenJPEG", "REVERSIBLE", "YES", true},
                {"WEBP", "LOSSLESS", "YES", true},
                {"JPEGXL", "LOSSLESS", "YES", true},
                {"AVIF", "QUALITY", "100", true},
                {"GPKG", "TILE_FORMAT", "PNG", true},
                {"netCDF", "WRITE_GDAL_HISTORY", "NO", false},
                {"ISIS3", "ADD_GDAL_HISTORY", "NO", false},
                {"BAG", "VAR_DATE", "1970-01-01", false},
                {"BAG", "VAR_DATETIME", "1970-01-01T00:00:00", false}};

/* With no values, any will do. */
static const struct {
    const char *key, *values;
} losses[] = {{"QUALITY", NULL},
              {"JPEG_QUALITY", NULL},
              {"WEBP_LEVEL", NULL},
              {"DISTANCE", NULL},
              {"TARGETSIZE", NULL},
              {"PSNR", NULL},
              {"NBITS", NULL},
              {"DISCARD_LSB", NULL},
              {"MAX_Z_ERROR", NULL},
              {"PRECISION", NULL},
              {"DECIMAL_PRECISION", NULL},
              {"SIGNIFICANT_DIGITS", NULL},
              {"VERTICAL_PRECISION", NULL},
              {"DECIMAL_SCALE_FACTOR", NULL},
              {"COMPRESSION_RATIO", NULL},
              {"REVERSIBLE", "NO FALSE OFF 0"},
              {"LOSSLESS", "NO FALSE OFF 0"},
              {"YCBCR420", "YES TRUE ON 1"},
              {"COMPRESS", "JPEG JPEG2000 WEBP JXL"},
              {"IC", "C3 M3 C8"},
              {"TILE_FORMAT", "AUTO PNG_JPEG PNG8 JPEG WEBP"}};

/* GeoTIFF's options that only some kinds of compression read. */
static const struct {
    const char *key, *codecs;
} codec_options[] = {{"JPEG_QUALITY", "JPEG"},
                     {"WEBP_LEVEL", "WEBP"},
                     {"WEBP_LOSSLESS", "WEBP"},
                     {"ZLEVEL", "DEFLATE LERC_DEFLATE"},
                     {"ZSTD_LEVEL", "ZSTD LERC_ZSTD"},
                     {"MAX_Z_ERROR", "LERC LERC_DEFLATE LERC_ZSTD"},
                     {"PREDICTOR", "DEFLATE LZW ZSTD LZMA"}};

static const char *given_value(const io_writer *writer, const char *key) {
    return CSLFetchNameValue((CSLConstList)writer->options.creation_options, key);
}

bool io_gdal_asks_for_loss(const io_writer *writer) {
    bool asks = false;
    for (int i = 0; i < VC_COUNT(losses); i++) {
        const char *value = given_value(writer, losses[i].key);
        asks = asks || (value && (!losses[i].values || vc_is_among(value, losses[i].values)));
    }
    return asks;
}

char **io_gdal_creation_options(const io_writer *writer, GDALDriverH driver) {
    char **options = CSLDuplicate((char **)writer->options.creation_options);
    /* NBITS only narrows the cells. */
    const bool keeps_values =
        !io_gdal_asks_for_loss(writer) || (given_value(writer, "NBITS") && CSLCount(options) == 1);
    for (int i = 0; i < VC_COUNT(defaults); i++) {
        if (EQUAL(defaults[i].format, GDALGetDriverShortName(driver)) &&
            (keeps_values || !defaults[i].is_against_loss) &&
            !given_value(writer, defaults[i].key) &&
            (!EQUAL(defaults[i].key, "TILE_FORMAT") || writer->layout.type == VICINAL_UINT8)) {
            options = CSLAddNameValue(options, defaults[i].key, defaults[i].value);
        }
    }
    return options;
}

bool io_gdal_check_options(const io_writer *writer, GDALDriverH driver, io_error *error) {
    CSLConstList given = (CSLConstList)writer->options.creation_options;
    const char *format = GDALGetDriverShortName(driver);
    if (CPLFetchBool(given, "APPEND_SUBDATASET", false)) {
        return IO_MISUSE(error,
                         "--co APPEND_SUBDATASET cannot work, since an output replaces its whole "
                         "file: write a file of its own, and add it to %s with gdal_translate",
                         writer->shown);
    }
    if (CSLCount(given) && !GDALGetMetadataItem(driver, GDAL_DMD_CREATIONOPTIONLIST, NULL)) {
        return IO_MISUSE(error, "--co does not apply: %s has no creation options", format);
    }
    const char *codec = CSLFetchNameValueDef(given, "COMPRESS", "DEFLATE");
    for (int i = 0; EQUAL(format, "GTiff") && i < VC_COUNT(codec_options); i++) {
        const char *value = given_value(writer, codec_options[i].key);
        if (value && !vc_is_among(codec, codec_options[i].codecs) &&
            !(EQUAL(codec_options[i].key, "PREDICTOR") && EQUAL(value, "1"))) {
            return IO_MISUSE(error, "--co %s has no effect with COMPRESS=%s; it needs one of: %s",
                             codec_options[i].key, codec, codec_options[i].codecs);
        }
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    const bool ok = GDALValidateCreationOptions(driver, given);
    return io_gdal_watch_end(&watch, ok, "write", writer->shown, error) ||
           IO_MISUSE(error, "--co: %s", watch.message);
}

/* Gives false, and names the table, if the old GeoPackage has one that the new one will lack. An
 * only layer that is named after its file may go, whatever the new one is named. */
static bool check_tables(const io_writer *writer, GDALDatasetH old, io_error *error) {
    const bool is_vector = writer->options.holds_shapes;
    const char *given = is_vector ? writer->options.name : given_value(writer, "RASTER_TABLE");
    OGRLayerH tables = GDALDatasetExecuteSQL(
        old,
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'gpkg*' "
        "AND name NOT GLOB 'rtree_*' AND name NOT GLOB 'sqlite_*' AND name != 'ogr_empty_table'",
        NULL, NULL);
    const bool is_alone = is_vector && tables && OGR_L_GetFeatureCount(tables, TRUE) == 1;
    bool ok = true;
    for (OGRFeatureH row = NULL; ok && tables && (row = OGR_L_GetNextFeature(tables));) {
        const char *name = OGR_F_GetFieldAsString(row, 0);
        const bool is_replaced =
            (given && EQUAL(name, given)) ||
            ((!given || is_alone) && EQUAL(name, CPLGetBasename(writer->path)));
        ok = (is_replaced && !GDALDatasetGetLayerByName(old, name) != is_vector) ||
             IO_MISUSE(error,
                       "--overwrite would destroy the table %s of %s: choose another output, or "
                       "delete the file first",
                       name, writer->shown);
        OGR_F_Destroy(row);
    }
    if (tables) {
        GDALDatasetReleaseResultSet(old, tables);
    }
    return ok;
}

/* The results in a NetCDF output are variables, which the next run may replace together, as a stack
 * may replace a stack. */
static bool check_subdatasets(const io_writer *writer, GDALDatasetH old, io_error *error) {
    const bool is_netcdf = EQUAL(GDALGetDriverShortName(GDALGetDatasetDriver(old)), "netCDF");
    const int count = writer->options.holds_shapes ? GDALDatasetGetLayerCount(old)
                      : is_netcdf                  ? io_count_foreign_arrays(writer->shown)
                                  : CSLCount(GDALGetMetadata(old, "SUBDATASETS")) / 2;
    const char *source = GDALGetMetadataItem(old, "NC_GLOBAL#source", NULL);
    return count < 2 || (!is_netcdf && writer->layout.has_pages) ||
           (source && EQUAL(source, CPLSPrintf(CREATOR ", %d bands", count))) ||
           IO_MISUSE(error,
                     "--overwrite would destroy the %d %s of %s: choose another "
                     "output, or delete the file first",
                     count, writer->options.holds_shapes ? "layers" : "variables or pages",
                     writer->shown);
}

bool io_gdal_check_old_file(const io_writer *writer, GDALDriverH driver, io_error *error) {
    const char *format = GDALGetDriverShortName(driver);
    const char *const readers[] = {EQUAL(format, "COG") ? "GTiff" : format, NULL};
    GDALDatasetH old = writer->options.overwrite && vc_inspect_file(writer->shown).kind
                           ? GDALOpenEx(writer->shown, GDAL_OF_RASTER | GDAL_OF_VECTOR, readers,
                                        NULL, (const char *const[]){NULL})
                           : NULL;
    if (!old) {
        return true;
    }
    const bool ok = EQUAL(format, "GPKG") ? check_tables(writer, old, error)
                                          : check_subdatasets(writer, old, error);
    GDALClose(old);
    return ok;
}

static int goes_on(double done, const char *message, void *writer) {
    (void)done, (void)message;
    return !io_is_cancelled(((const io_writer *)writer)->options.job);
}

/* ENVI's header describes the file by its path, of which only the name is to stay. */
static bool drop_folder(const char *header, const char *folder) {
    int64_t size = 0;
    FILE *file = vc_open_regular_file(header, &size);
    char *text = file ? calloc((size_t)size + 1, 1) : NULL;
    char *found =
        text && vc_read_at(file, 0, text, (size_t)size) == size ? strstr(text, folder) : NULL;
    bool ok = true;
    if (file) {
        fclose(file);
    }
    if (found) {
        *found = '\0';
        file = vc_open_file(header, VC_TO_WRITE);
        ok = file && fprintf(file, "%s%s", text, found + strlen(folder) + 1) > 0;
        ok = file && fclose(file) == 0 && ok;
    }
    free(text);
    return ok;
}

static bool copy_dataset(const char *folder, void *user) {
    io_writer *writer = user;
    const io_gdal_writer *gdal = writer->state;
    char path[VC_PATH_SIZE + VC_NAME_SIZE];
    char header[sizeof path + 8] = "";
    snprintf(path, sizeof path, "%s/%s", folder, CPLGetFilename(writer->path));
    GDALDatasetH copy = GDALCreateCopy(gdal->driver, path, gdal->dataset, FALSE,
                                       gdal->creation_options, goes_on, writer);
    if (copy) {
        /* JPEG holds missing cells in an exact mask, and its loss could turn others into NoData. */
        if (EQUAL(GDALGetDriverShortName(gdal->driver), "JPEG") && writer->layout.bands == 1 &&
            writer->layout.nodata.kind) {
            GDALDeleteRasterNoDataValue(GDALGetRasterBand(copy, 1));
        }
        char **files =
            EQUAL(GDALGetDriverShortName(gdal->driver), "ENVI") ? GDALGetFileList(copy) : NULL;
        for (char **file = files; file && *file; file++) {
            if (io_has_extension(*file, "hdr")) {
                snprintf(header, sizeof header, "%s", *file);
            }
        }
        CSLDestroy(files);
        GDALClose(copy);
    }
    return copy && (!*header || drop_folder(header, folder));
}

/* Some formats record the path that they are given, so they get one that hides the folder. */
bool io_gdal_copy(io_writer *writer) {
    const io_gdal_writer *gdal = writer->state;
    const char *format = GDALGetDriverShortName(gdal->driver);
    if (EQUAL(format, "netCDF") && writer->layout.bands > 1) {
        GDALSetMetadataItem(gdal->dataset, "NC_GLOBAL#source",
                            CPLSPrintf(CREATOR ", %d bands", (int)writer->layout.bands), NULL);
    }
    GDALFlushCache(gdal->dataset);
    char folder[VC_PATH_SIZE];
    snprintf(folder, sizeof folder, "%s", CPLGetPath(writer->path));
    return vc_is_among(format, "netCDF HDF4Image PCIDSK")
               ? vc_work_under_alias(folder, copy_dataset, writer)
               : copy_dataset(folder, writer);
}
