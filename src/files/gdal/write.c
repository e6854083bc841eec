/* Writing rasters through GDAL. Strips go to a GeoTIFF. Many formats can only copy a finished
 * dataset, so any other format is copied from a GeoTIFF at the end. */
#include "files/gdal/variable.h"
#include "files/gdal/writer.h"
#include "files/raster/picture.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* These have one band, and take the order of their rows from the georeferencing. */
#define GRID_FORMATS "AAIGrid XYZ GSAG GSBG GS7BG SAGA"
#define COLORLESS_FORMATS GRID_FORMATS " netCDF Zarr"
#define SURFER_BLANK 1.701410009187828e38 /* its ASCII grid has no NaN */

static bool can_write(GDALDriverH driver) {
    return driver && GDALGetMetadataItem(driver, GDAL_DCAP_RASTER, NULL) &&
           (GDALGetMetadataItem(driver, GDAL_DCAP_CREATE, NULL) ||
            GDALGetMetadataItem(driver, GDAL_DCAP_CREATECOPY, NULL)) &&
           !vc_is_among(GDALGetDriverShortName(driver), "VRT MEM"); /* these would hold no cells */
}

static GDALDriverH find_driver(const io_writer *writer, io_error *error) {
    static const char *const usual[][2] = {{"tif", "GTiff"}, {"tiff", "GTiff"}, {"img", "HFA"},
                                           {"nc", "netCDF"}, {"nc4", "netCDF"}, {"zarr", "Zarr"},
                                           {"dat", "ENVI"}};
    const char *extension = io_extension(writer->shown);
    const char *name = writer->options.format;
    for (size_t i = 0; !name && i < sizeof usual / sizeof *usual; i++) {
        name = strcasecmp(extension, usual[i][0]) == 0 ? usual[i][1] : NULL;
    }
    if (name && can_write(GDALGetDriverByName(name))) {
        return GDALGetDriverByName(name);
    }
    for (int i = 0; !name && i < GDALGetDriverCount(); i++) {
        GDALDriverH driver = GDALGetDriver(i);
        if (can_write(driver) &&
            vc_is_among(extension, GDALGetMetadataItem(driver, GDAL_DMD_EXTENSIONS, NULL))) {
            return driver;
        }
    }
    if (name) {
        io_set_error(error, true, "--format %s is not a raster format that GDAL can write here",
                     name);
    } else {
        io_set_error(
            error, true,
            "the extension of %s names no format that can be written: try .tif, .png or .npy",
            writer->shown);
    }
    return NULL;
}

/* Left to itself, GDAL takes any three bands of bytes for colors, and a fourth for opacity. */
static bool is_in_color(const io_layout *layout) {
    GDALDatasetH source = layout->place.dataset;
    return layout->is_rgb ||
           (layout->bands == 3 && source && GDALGetRasterCount(source) >= 3 &&
            GDALGetRasterColorInterpretation(GDALGetRasterBand(source, 1)) == GCI_RedBand);
}

char **io_gdal_tiff_options(const io_writer *writer, const char *const *given) {
    char **options = CSLDuplicate((char **)given);
    const char *compress = CSLFetchNameValueDef(options, "COMPRESS", "DEFLATE");
    const io_look *look = &writer->layout.look;
    char bits[16];
    char threads[16];
    snprintf(bits, sizeof bits, "%d", vc_bit_length((uint64_t)look->top));
    snprintf(threads, sizeof threads, "%d", writer->options.threads);
    const char *const defaults[][2] = {
        {"TILED", "YES"},
        {"COMPRESS", compress},
        {"ZLEVEL", strcasecmp(compress, "DEFLATE") == 0 ? "1" : NULL},
        {"PIXELTYPE", io_gdal_marks_signed(&writer->layout) ? "SIGNEDBYTE" : NULL},
        {"NBITS", look->top && (look->top & (look->top + 1)) == 0 ? bits : NULL},
        {"PHOTOMETRIC", look->is_inverted ? "MINISWHITE"
                        : io_channels(&writer->layout) > 1 && !is_in_color(&writer->layout)
                            ? "MINISBLACK"
                            : NULL},
        {"SOURCE_ICC_PROFILE",
         writer->layout.is_picture || writer->layout.is_rgb ? look->profile : NULL},
        {"BIGTIFF", "IF_SAFER"},
        {"INTERLEAVE", "BAND"},
        {"NUM_THREADS", threads}};
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++) {
        if (defaults[i][1] && !CSLFetchNameValue(options, defaults[i][0])) {
            options = CSLAddNameValue(options, defaults[i][0], defaults[i][1]);
        }
    }
    return options;
}

static bool finish(io_writer *writer, io_error *error) {
    io_gdal_writer *gdal = writer->state;
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    const bool ok = !gdal->is_copied || io_gdal_copy(writer);
    if (!gdal->is_copied) {
        GDALClose(gdal->dataset);
        gdal->dataset = NULL;
    }
    return io_gdal_watch_end(&watch, ok, "write", writer->shown, error) &&
           (!EQUAL(GDALGetDriverShortName(gdal->driver), "JPEG") ||
            io_gdal_set_jpeg_resolution(writer, error)) &&
           io_gdal_read_back(writer, error);
}

static void close_gdal(io_writer *writer) {
    io_gdal_writer *gdal = writer->state;
    if (gdal->dataset) {
        GDALClose(gdal->dataset);
    }
    io_gdal_drop_cells(writer);
    CSLDestroy(gdal->creation_options);
    free(gdal);
}

static bool check_format(const io_writer *writer, GDALDriverH driver, io_error *error) {
    const io_layout *layout = &writer->layout;
    const char *types = GDALGetMetadataItem(driver, GDAL_DMD_CREATIONDATATYPES, NULL);
    const char *format = GDALGetDriverShortName(driver);
    /* These hold more than their drivers list: an ASCII grid is text, and TIFF has 64-bit integers.
     */
    if (io_gdal_stored_type(layout) == GDT_Unknown ||
        (io_gdal_marks_signed(layout) && !vc_is_among(format, "GTiff HFA")) ||
        layout->type >= VICINAL_COMPLEX64 ||
        (types && !vc_is_among(format, "AAIGrid GTiff COG") &&
         !vc_is_among(GDALGetDataTypeName(io_gdal_stored_type(layout)), types))) {
        return IO_MISUSE(error, "%s cannot hold %s as %s: write %s", writer->shown,
                         vicinal_type_name(layout->type), format,
                         strcmp(format, "GTiff") != 0 && layout->type < VICINAL_COMPLEX64
                             ? ".tif or .npy"
                             : ".npy");
    }
    if (vc_is_among(format, GRID_FORMATS " GIF") && !io_need_one_band(writer, error)) {
        return false;
    }
    if (layout->bands < 1 || layout->rows < 1 || layout->cols < 1 ||
        (layout->has_pages ? io_channels(layout) : layout->bands) > UINT16_MAX ||
        layout->rows > INT_MAX || layout->cols > INT_MAX) {
        return IO_MISUSE(error, "%s cannot hold %lld bands of %lld x %lld", writer->shown,
                         (long long)layout->bands, (long long)layout->rows,
                         (long long)layout->cols);
    }
    if (EQUAL(format, "JPEG") && !writer->options.is_view && !io_gdal_asks_for_loss(writer)) {
        return io_gdal_refuse_loss(writer, error);
    }
    return io_gdal_check_options(writer, driver, error) &&
           io_gdal_check_old_file(writer, driver, error);
}

/* Writes a picture's levels in the same format, as a raster of bytes. */
static bool encode_levels(io_writer *writer, FILE *file, const io_palette *palette,
                          io_error *error) {
    (void)file, (void)palette;
    const int missing = io_picture_missing(writer);
    io_writer bytes = *writer;
    bytes.layout.type = VICINAL_UINT8;
    bytes.layout.nodata =
        missing < 0 ? (vicinal_number){VICINAL_NUMBER_NONE, {0}} : vicinal_real(missing);
    bytes.layout.is_rgb = writer->layout.is_picture && bytes.layout.bands > 2;
    bytes.layout.is_picture = bytes.layout.look.is_inverted = false;
    bytes.layout.look.top = 0;
    bytes.options.is_view = true;
    bytes.options.may_convert = false;
    bytes.close = NULL;
    const int64_t channels = bytes.layout.bands;
    uint8_t *row = io_allocate((size_t)bytes.layout.cols, error);
    bool ok = row && io_gdal_start_writer(&bytes, error);
    for (int64_t y = 0; ok && y < bytes.layout.rows; y++) {
        const uint8_t *levels = io_picture_row(writer, error);
        ok = levels;
        for (int64_t channel = 0; ok && channel < channels; channel++) {
            for (int64_t x = 0; x < bytes.layout.cols; x++) {
                row[x] = levels[x * channels + channel];
            }
            ok = bytes.write(&bytes, channel, y, 1, row, error);
        }
    }
    free(row);
    ok = ok && bytes.finish(&bytes, error);
    writer->note = bytes.note.text[0] && writer->layout.is_picture ? bytes.note : writer->note;
    if (bytes.close) {
        bytes.close(&bytes);
    }
    return ok;
}

static bool is_for_pictures(GDALDriverH driver) {
    const char *types = GDALGetMetadataItem(driver, GDAL_DMD_CREATIONDATATYPES, NULL);
    return vc_is_among("Byte", types) && !vc_is_among("Int16", types);
}

/* A raster that has a place, and no axes of its own, gets its coordinates from GDAL. */
static bool is_variable(const io_layout *layout, const char *format) {
    return vc_is_among(format, "netCDF Zarr") &&
           (layout->framing.named || !layout->place.has_transform);
}

static unsigned kept_by(const io_writer *writer, const char *format) {
    const io_reader *input = writer->options.inputs[0];
    return IO_KEEPS_PLACE | (vc_is_among(format, COLORLESS_FORMATS) ? 0 : IO_KEEPS_COLORS) |
           (vc_is_among(format, "GTiff COG JPEG")
                ? IO_KEEPS_RESOLUTION | (writer->layout.look.profile ? IO_KEEPS_PROFILE : 0)
                : 0) |
           (input && input->band && vc_is_among(format, "GTiff COG HFA") ? IO_KEEPS_CLASS_NAMES
                                                                         : 0);
}

bool io_gdal_start_writer(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    GDALDriverH driver = find_driver(writer, error);
    if (!driver) {
        return false;
    }
    const char *format = GDALGetDriverShortName(driver);
    if (is_variable(layout, format)) {
        return io_start_variable(writer, driver, error);
    }
    writer->keeps = kept_by(writer, format);
    if (layout->is_picture && is_for_pictures(driver)) {
        writer->missing = layout->bands == 1 ? IO_STATES_MISSING : IO_CANNOT_STATE_MISSING;
        return io_picture_keep(writer, encode_levels, UINT8_MAX, error);
    }
    if (layout->is_gray && layout->type != VICINAL_UINT8 && is_for_pictures(driver)) {
        return io_picture_start(writer, encode_levels, IO_GRAY_PICTURE, error);
    }
    writer->missing = IO_STATES_MISSING;
    if (EQUAL(format, "GTiff") && (layout->has_pages || layout->is_picture)) {
        return check_format(writer, driver, error) && io_gdal_start_pages(writer, error);
    }
    io_gdal_writer *gdal = io_allocate(
        sizeof *gdal + IO_SAMPLED_ROWS * (size_t)io_gdal_sampled_cols(layout) * sizeof(double),
        error);
    if (!gdal) {
        return false;
    }
    GDALDriverH geotiff = GDALGetDriverByName("GTiff");
    *gdal = (io_gdal_writer){.driver = driver,
                             .is_copied = driver != geotiff,
                             .creation_options = io_gdal_creation_options(writer, driver)};
    writer->state = gdal;
    writer->finish = finish;
    writer->close = close_gdal;
    if (EQUAL(format, "GSAG") && vc_type_is_float(layout->type) &&
        !writer->options.result_nodata.kind) {
        writer->layout.nodata = vicinal_real(SURFER_BLANK);
    }
    if (!check_format(writer, driver, error)) {
        return false;
    }
    char strips[VC_PATH_SIZE + 320];
    snprintf(strips, sizeof strips, "%s/strips.tif", writer->folder);
    char **options =
        io_gdal_tiff_options(writer, gdal->is_copied ? (const char *const[]){"SPARSE_OK=TRUE", NULL}
                                                     : writer->options.creation_options);
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    gdal->dataset =
        GDALCreate(geotiff, gdal->is_copied ? strips : writer->path, (int)layout->cols,
                   (int)layout->rows, (int)layout->bands, io_gdal_stored_type(layout), options);
    CSLDestroy(options);
    if (gdal->dataset) {
        io_gdal_describe_output(writer, format, 0, gdal->dataset);
        if (!layout->place.has_transform && vc_is_among(format, GRID_FORMATS)) {
            GDALSetGeoTransform(gdal->dataset, (double[]){0, 1, 0, (double)layout->rows, 0, -1});
        }
    }
    return io_gdal_watch_end(&watch, gdal->dataset != NULL, "write", writer->shown, error) &&
           io_gdal_take_cells(writer, error);
}

bool io_gdal_write_sidecar(const io_writer *writer, io_error *error) {
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    GDALDatasetH picture = GDALOpen(writer->path, GA_ReadOnly);
    if (picture) {
        io_gdal_set_place(picture, &writer->layout.place);
        GDALClose(picture);
    }
    return io_gdal_watch_end(&watch, picture != NULL, "write", writer->shown, error);
}
