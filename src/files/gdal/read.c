/* Reading rasters through GDAL. */
#include "files/gdal/common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A float32 NoData this far out is the type's limit, rounded in text by someone along the way. */
#define NEAR_FLOAT_LIMIT 3.39e38

#define LEAST_CACHE (8 << 20)
#define KEPT_BLOCK_ROWS 4

typedef struct gdal_reader {
    io_reader reader;
    GDALDatasetH dataset;
    GDALDatasetH cells; /* if they are read from another one; else NULL */
    GDALRasterBandH band;
    GDALDataType read_as;
    bool is_signed_byte; /* which GDAL before 3.7 reports as unsigned */
    bool is_mixed;       /* its bands differ, so each is decoded as a scaled one */
    vicinal_number given_nodata;
    bool clears_nodata, is_unscaled;
    double scale, offset;
    /* The band's NoData and the user's, as stored, where decoding makes them NaN; else NaN. */
    double holes[2];
} gdal_reader;

/* `limit` is 1 or −1 if the hole stands for all finite values near that end of float32, else 0. */
static bool is_hole(double value, double hole, double limit) {
    return value == hole || (limit * value > NEAR_FLOAT_LIMIT && isfinite(value));
}

static void decode_cells(const gdal_reader *gdal, void *cells, int64_t count) {
    const bool is_scaled = gdal->reader.is_scaled;
    const bool is_single = GDALGetRasterDataType(gdal->band) == GDT_Float32;
    const double *holes = gdal->holes;
    double *doubles = cells;
    float *floats = cells;
    float limits[2];
    for (int k = 0; k < 2; k++) {
        const bool is_limit = is_single && isfinite(holes[k]) && fabs(holes[k]) > NEAR_FLOAT_LIMIT;
        const float sign = limits[k] = is_limit ? (float)copysign(1, holes[k]) : 0;
        for (int64_t i = 0; is_limit && !is_scaled && i < count; i++) {
            const float outward = sign * floats[i];
            floats[i] = outward > (float)NEAR_FLOAT_LIMIT && outward < INFINITY ? NAN : floats[i];
        }
    }
    for (int64_t i = 0; is_scaled && i < count; i++) {
        const double stored =
            gdal->is_signed_byte && doubles[i] > INT8_MAX ? doubles[i] - 256 : doubles[i];
        doubles[i] = is_hole(stored, holes[0], limits[0]) || is_hole(stored, holes[1], limits[1])
                         ? NAN
                         : stored * gdal->scale + gdal->offset;
    }
}

static GDALRasterBandH band_at(const gdal_reader *gdal, int64_t index) {
    return GDALGetRasterBand(gdal->cells ? gdal->cells : gdal->dataset, (int)index + 1);
}

static void close_gdal(io_reader *reader) {
    const gdal_reader *gdal = (gdal_reader *)reader;
    if (gdal->cells) {
        GDALClose(gdal->cells);
    }
    GDALClose(gdal->dataset);
    CSLDestroy(reader->files);
    free(reader);
}

static vicinal_number band_nodata(const gdal_reader *gdal) {
    int has_one = 0;
    vicinal_number nodata;
    if (gdal->reader.layout.type == VICINAL_INT64 || gdal->reader.layout.type == VICINAL_UINT64) {
        nodata = gdal->reader.layout.type == VICINAL_INT64
                     ? vicinal_integer(GDALGetRasterNoDataValueAsInt64(gdal->band, &has_one))
                     : vicinal_unsigned(GDALGetRasterNoDataValueAsUInt64(gdal->band, &has_one));
        return has_one ? nodata : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    }
    nodata = vicinal_real(GDALGetRasterNoDataValue(gdal->band, &has_one));
    if (gdal->is_signed_byte && nodata.as.real > INT8_MAX && nodata.as.real <= UINT8_MAX) {
        nodata.as.real -= 256;
    }
    return has_one ? nodata : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
}

static bool describe_cells(gdal_reader *gdal, io_error *error) {
    io_layout *layout = &gdal->reader.layout;
    const char *pixel_type = GDALGetMetadataItem(gdal->band, "PIXELTYPE", "IMAGE_STRUCTURE");
    gdal->read_as = GDALGetRasterDataType(gdal->band);
    gdal->is_signed_byte =
        gdal->read_as == GDT_Byte && pixel_type && strcasecmp(pixel_type, "SIGNEDBYTE") == 0;
    if (GDALDataTypeIsComplex(gdal->read_as)) {
        return IO_MISUSE(error, "%s holds complex numbers", gdal->reader.path);
    }
    layout->type = VICINAL_UINT8;
    while (layout->type < VICINAL_FLOAT64 && io_gdal_type(layout->type) != gdal->read_as) {
        layout->type++;
    }
    layout->nodata =
        gdal->clears_nodata ? (vicinal_number){VICINAL_NUMBER_NONE, {0}} : band_nodata(gdal);
    gdal->scale = gdal->is_unscaled ? 1 : GDALGetRasterScale(gdal->band, NULL);
    gdal->offset = gdal->is_unscaled ? 0 : GDALGetRasterOffset(gdal->band, NULL);
    if (gdal->scale != 1 || gdal->offset != 0) {
        gdal->reader.scale = gdal->scale;
        gdal->reader.offset = gdal->offset;
    }
    const bool is_scaled = gdal->is_mixed || gdal->scale != 1 || gdal->offset != 0;
    const bool is_single = layout->type == VICINAL_FLOAT32;
    for (int k = 0; k < 2; k++) {
        const double nodata = io_number_value(k ? gdal->given_nodata : layout->nodata);
        const bool is_limit = is_single && isfinite(nodata) && fabs(nodata) > NEAR_FLOAT_LIMIT;
        gdal->holes[k] = is_limit ? nodata : !is_scaled ? NAN : is_single ? (float)nodata : nodata;
    }
    gdal->reader.is_scaled = gdal->reader.applies_nodata = is_scaled;
    if (is_scaled) {
        layout->type = VICINAL_FLOAT64;
        layout->nodata.kind = VICINAL_NUMBER_NONE;
    }
    gdal->read_as = io_gdal_type(layout->type);
    layout->type = gdal->is_signed_byte && !is_scaled ? VICINAL_INT8 : layout->type;
    const int masks = GDALGetMaskFlags(gdal->band);
    gdal->reader.has_mask = masks != GMF_ALL_VALID && masks != GMF_NODATA;
    gdal->reader.has_alpha |= (masks & GMF_ALPHA) != 0;
    return true;
}

static bool is_same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool describe_all_cells(gdal_reader *gdal, io_error *error) {
    gdal_reader other = *gdal;
    for (int i = 2; i <= gdal->reader.layout.bands; i++) {
        other.band = GDALGetRasterBand(gdal->dataset, i);
        if (!describe_cells(&other, error)) {
            return false;
        }
        const io_layout *first = &gdal->reader.layout;
        const io_layout *layout = &other.reader.layout;
        gdal->is_mixed |=
            layout->type != first->type || other.scale != gdal->scale ||
            other.offset != gdal->offset || !is_same_number(other.holes[0], gdal->holes[0]) ||
            !is_same_number(io_number_value(layout->nodata), io_number_value(first->nodata));
    }
    return describe_cells(gdal, error);
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    gdal_reader own = *(const gdal_reader *)reader;
    const gdal_reader *gdal = &own;
    const int row = (int)window->row;
    const int col = (int)window->col;
    const int rows = (int)window->rows;
    const int cols = (int)window->cols;
    const int64_t count = window->rows * window->cols;
    GDALRasterBandH source = band_at(gdal, window->band);
    if (own.is_mixed) {
        own.band = source;
        if (!describe_cells(&own, error)) {
            return false;
        }
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    const bool ok = GDALRasterIO(source, GF_Read, col, row, cols, rows, cells, cols, rows,
                                 gdal->read_as, 0, 0) == CE_None &&
                    (!mask || GDALRasterIO(GDALGetMaskBand(source), GF_Read, col, row, cols, rows,
                                           mask, cols, rows, GDT_Byte, 0, 0) == CE_None);
    if (!io_gdal_watch_end(&watch, ok, "read the truncated or damaged file", reader->path, error)) {
        return false;
    }
    decode_cells(gdal, cells, count);
    for (int64_t i = 0; mask && i < count; i++) {
        mask[i] = mask[i] == 0;
    }
    return true;
}

static bool is_color(GDALDatasetH dataset) {
    static const GDALColorInterp colors[] = {GCI_RedBand, GCI_GreenBand, GCI_BlueBand};
    bool matches = GDALGetRasterCount(dataset) >= 3;
    for (int i = 0; matches && i < 3; i++) {
        matches = GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset, i + 1)) == colors[i];
    }
    return matches;
}

static bool is_lossy(GDALDatasetH dataset) {
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    const char *codec = GDALGetMetadataItem(dataset, "COMPRESSION", "IMAGE_STRUCTURE");
    const char *stated =
        GDALGetMetadataItem(dataset, "COMPRESSION_REVERSIBILITY", "IMAGE_STRUCTURE");
    return stated ? STARTS_WITH(stated, "LOSSY")
                  : EQUAL(format, "JPEG") ||
                        (codec && (strstr(codec, "JPEG") || strstr(codec, "WEBP")));
}

static void describe_picture(gdal_reader *gdal) {
    io_reader *reader = &gdal->reader;
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(gdal->dataset));
    const char *bits = GDALGetMetadataItem(gdal->band, "NBITS", "IMAGE_STRUCTURE");
    const char *turn = GDALGetMetadataItem(gdal->dataset, "EXIF_Orientation", NULL);
    const long depth = bits ? strtol(bits, NULL, 10) : 8;
    reader->is_color = is_color(gdal->dataset);
    reader->is_lossy = is_lossy(gdal->dataset);
    reader->has_alpha = strstr(format, "GIF") != NULL;
    reader->white = depth > 0 && depth < 8 ? (1 << depth) - 1 : 0;
    reader->orientation = turn ? (int)strtol(turn, NULL, 10) : 0;
    if (strcmp(format, "GTiff") == 0) {
        reader->pages = CSLCount(GDALGetMetadata(gdal->dataset, "SUBDATASETS")) / 2;
    }
}

/* The blocks of a GeoTIFF of one band are done with once the strips have passed them. Keeping them
 * would only touch fresh memory, which costs more than reading them does. */
static double useful_cache(const gdal_reader *gdal) {
    const io_reader *reader = &gdal->reader;
    const bool is_plain =
        GDALGetRasterCount(gdal->dataset) == 1 &&
        strcmp(GDALGetDriverShortName(GDALGetDatasetDriver(gdal->dataset)), "GTiff") == 0;
    const double across = (double)vc_ceil_div(reader->layout.cols, vc_max(reader->block_cols, 1));
    return is_plain ? LEAST_CACHE + KEPT_BLOCK_ROWS * across * (double)reader->block_bytes
                    : INFINITY;
}

static void describe_blocks(gdal_reader *gdal, size_t cache_bytes) {
    io_reader *reader = &gdal->reader;
    const char *order = GDALGetMetadataItem(gdal->dataset, "INTERLEAVE", "IMAGE_STRUCTURE");
    int rows = 0;
    int cols = 0;
    GDALGetBlockSize(gdal->band, &cols, &rows);
    reader->block_cols = cols;
    reader->block_bytes = (int64_t)fmin(
        (double)rows * cols * GDALGetDataTypeSizeBytes(GDALGetRasterDataType(gdal->band)) *
            (order && strcmp(order, "PIXEL") == 0 ? (double)reader->layout.bands : 1),
        0x1p60);
    io_gdal_size_cache(cache_bytes, reader->block_bytes, useful_cache(gdal));
}

static void describe_palette(GDALRasterBandH band, io_palette *palette) {
    GDALColorTableH table = GDALGetRasterColorTable(band);
    const int count = table ? GDALGetColorEntryCount(table) : 0;
    for (; palette->count < count && palette->count < 256; palette->count++) {
        const GDALColorEntry *entry = GDALGetColorEntry(table, palette->count);
        const uint8_t color[4] = {(uint8_t)entry->c1, (uint8_t)entry->c2, (uint8_t)entry->c3,
                                  (uint8_t)entry->c4};
        memcpy(palette->colors[palette->count], color, sizeof color);
    }
}

static GDALDatasetH open_dataset(const char *name, const char *path, io_error *error) {
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    GDALDatasetH dataset = io_gdal_open(name);
    watch.failed = false; /* a complaint about a file that opens is not about its cells */
    io_gdal_watch_end(&watch, dataset != NULL, "read", path, error);
    if (dataset && watch.has_lost_tags) {
        GDALClose(dataset);
        io_set_error(error, false, "%s is truncated: some of its tags lie beyond its end", path);
        return NULL;
    }
    return dataset;
}

/* Swaps a file of several variables for the one named. */
static bool choose_variable(gdal_reader *gdal, const char *wanted, io_error *error) {
    char names[600] = "";
    for (char **item = GDALGetMetadata(gdal->dataset, "SUBDATASETS"); item && *item; item++) {
        const char *full = strstr(*item, "_NAME=");
        const char *colon = full ? strrchr(full, ':') : NULL;
        if (!colon) {
            continue;
        }
        const char *name = colon + 1 + strspn(colon + 1, "/");
        if (wanted && strcmp(name, wanted) == 0) {
            GDALDatasetH variable = open_dataset(full + strlen("_NAME="), gdal->reader.path, error);
            if (variable) {
                GDALClose(gdal->dataset);
                gdal->dataset = variable;
            }
            return variable;
        }
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", names[0] ? ", " : "",
                 name);
    }
    if (names[0]) {
        return IO_MISUSE(error, "%s holds several variables: pass --variable with one of %s",
                         gdal->reader.path, names);
    }
    GDALRasterBandH only =
        GDALGetRasterCount(gdal->dataset) ? GDALGetRasterBand(gdal->dataset, 1) : NULL;
    const char *own = only ? GDALGetMetadataItem(only, "NETCDF_VARNAME", NULL) : NULL;
    return (own && wanted && strcmp(own, wanted) == 0) ||
           IO_MISUSE(error, "%s holds no %s%s", gdal->reader.path, wanted ? "variable " : "raster",
                     wanted ? wanted : "");
}

static bool describe(gdal_reader *gdal, const io_read_options *options, io_error *error) {
    if ((options->variable || GDALGetRasterCount(gdal->dataset) == 0) &&
        !choose_variable(gdal, options->variable, error)) {
        return false;
    }
    io_layout *layout = &gdal->reader.layout;
    *layout = (io_layout){.bands = GDALGetRasterCount(gdal->dataset),
                          .rows = GDALGetRasterYSize(gdal->dataset),
                          .cols = GDALGetRasterXSize(gdal->dataset),
                          .axes = 2};
    if (options->band >= layout->bands) {
        return IO_MISUSE(error, "--band is %lld, but %s has %lld", (long long)options->band + 1,
                         gdal->reader.path, (long long)layout->bands);
    }
    if (io_gdal_is_ascii_grid(GDALGetDatasetDriver(gdal->dataset)) &&
        !io_gdal_open_words(gdal->reader.path, &gdal->cells, error)) {
        return false;
    }
    gdal->band = band_at(gdal, options->band);
    gdal->reader.files = GDALGetFileList(gdal->dataset);
    if (gdal->reader.files && !io_gdal_is_whole(gdal->dataset, gdal->reader.files[0])) {
        return io_is_truncated(gdal->reader.path, error);
    }
    describe_palette(gdal->band, &layout->palette);
    describe_picture(gdal);
    describe_blocks(gdal, options->cache_bytes);
    io_gdal_describe_place(gdal->dataset, &layout->place);
    gdal->given_nodata = options->nodata;
    gdal->clears_nodata = options->clears_nodata;
    gdal->is_unscaled = options->is_unscaled;
    return describe_cells(gdal, error) &&
           (!options->takes_all_bands || describe_all_cells(gdal, error));
}

/* GDAL would take any three columns of numbers for points. Only the extension may say that. */
static bool is_plain_table(const char *path, GDALDriverH driver) {
    return driver && strcmp(GDALGetDriverShortName(driver), "XYZ") == 0 &&
           strcasecmp(io_extension(path), "xyz") != 0;
}

io_reader *io_gdal_open_reader(const char *path, const io_read_options *options, bool *is_known,
                               io_error *error) {
    GDALDatasetH dataset = open_dataset(path, path, error);
    GDALDriverH driver = dataset ? GDALGetDatasetDriver(dataset)
                                 : GDALIdentifyDriverEx(path, GDAL_OF_RASTER, NULL, NULL);
    *is_known = driver && !is_plain_table(path, driver);
    gdal_reader *gdal = dataset && *is_known ? io_allocate(sizeof *gdal, error) : NULL;
    if (!gdal) {
        if (dataset) {
            GDALClose(dataset);
        }
        return NULL;
    }
    *gdal = (gdal_reader){.reader = {.path = path, .close = close_gdal, .read_window = read_window},
                          .dataset = dataset};
    if (!describe(gdal, options, error)) {
        close_gdal(&gdal->reader);
        return NULL;
    }
    return &gdal->reader;
}
