/* Reading rasters through GDAL. */
#include "files/decoder.h"
#include "files/gdal/variable.h"

#include <stdlib.h>
#include <strings.h>

#define LEAST_CACHE (8 << 20)
#define KEPT_BLOCK_ROWS 4
#define ALPHA_CELLS 4096 /* that are read at a time */

typedef struct gdal_reader {
    io_reader reader;
    GDALDatasetH dataset;
    GDALDatasetH cells; /* if they are read from another one; else NULL */
    GDALRasterBandH band;
    GDALDataType read_as;
    bool is_mixed; /* its bands differ, so each is decoded as a scaled one */
    io_read_options options;
    io_decoder decoder;
} gdal_reader;

static GDALRasterBandH band_at(const gdal_reader *gdal, int64_t index) {
    return GDALGetRasterBand(gdal->cells ? gdal->cells : gdal->dataset, (int)index + 1);
}

static void close_gdal(io_reader *reader) {
    const gdal_reader *gdal = (gdal_reader *)reader;
    if (gdal->cells) {
        GDALClose(gdal->cells);
    }
    GDALClose(gdal->dataset);
    vicinal_context_destroy(gdal->decoder.context);
    CSLDestroy(reader->files);
    free(reader);
}

static vicinal_number band_nodata(GDALRasterBandH band, vicinal_type type) {
    int has_one = 0;
    vicinal_number nodata = type == VICINAL_INT64
                                ? vicinal_integer(GDALGetRasterNoDataValueAsInt64(band, &has_one))
                            : type == VICINAL_UINT64
                                ? vicinal_unsigned(GDALGetRasterNoDataValueAsUInt64(band, &has_one))
                                : vicinal_real(GDALGetRasterNoDataValue(band, &has_one));
    if (type == VICINAL_INT8 && nodata.as.real > INT8_MAX && nodata.as.real <= UINT8_MAX) {
        nodata.as.real -= 256;
    }
    return has_one ? nodata : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
}

/* GDAL before 3.7 reports signed bytes as unsigned. */
static bool describe_cells(gdal_reader *gdal, io_error *error) {
    static const char *const attributes[] = {IO_MISSING_ATTRIBUTES};
    const char *pixel_type = GDALGetMetadataItem(gdal->band, "PIXELTYPE", "IMAGE_STRUCTURE");
    const GDALDataType own = GDALGetRasterDataType(gdal->band);
    if (GDALDataTypeIsComplex(own)) {
        return IO_MISUSE(error, "%s holds complex numbers", gdal->reader.path);
    }
    vicinal_type type = VICINAL_UINT8;
    while (type < VICINAL_FLOAT64 && io_gdal_type(type) != own) {
        type++;
    }
    gdal->read_as = io_gdal_type(type);
    type = own == GDT_Byte && vc_is_among(pixel_type, "SIGNEDBYTE") ? VICINAL_INT8 : type;
    gdal->decoder.stated = (vicinal_grid){.type = type,
                                          .nodata = band_nodata(gdal->band, type),
                                          .scale = GDALGetRasterScale(gdal->band, NULL),
                                          .offset = GDALGetRasterOffset(gdal->band, NULL)};
    bool ok = true;
    for (int i = 0; ok && !gdal->options.clears_nodata && i < VC_COUNT(attributes); i++) {
        const char *text = GDALGetMetadataItem(gdal->band, attributes[i], NULL);
        vicinal_number numbers[VICINAL_MORE_NODATA];
        text = text ? text : GDALGetMetadataItem(gdal->dataset, attributes[i], NULL);
        ok = io_take_missing(&gdal->decoder, gdal->reader.path, attributes[i], numbers,
                             io_gdal_parse_numbers(text, numbers, VC_COUNT(numbers)), error);
    }
    const int masks = GDALGetMaskFlags(gdal->band);
    gdal->reader.has_mask = gdal->reader.alpha || (masks != GMF_ALL_VALID && masks != GMF_NODATA);
    return ok &&
           io_plan_decoding(&gdal->decoder, &gdal->options, gdal->is_mixed, &gdal->reader, error);
}

static bool is_same_number(vicinal_number a, vicinal_number b) {
    const double values[2] = {io_number_value(a), io_number_value(b)};
    return values[0] == values[1] || (isnan(values[0]) && isnan(values[1]));
}

static bool states_the_same(const vicinal_grid *a, const vicinal_grid *b) {
    return a->type == b->type &&
           (a->is_unscaled || (a->scale == b->scale && a->offset == b->offset)) &&
           is_same_number(a->nodata, b->nodata) &&
           is_same_number(*a->more_nodata, *b->more_nodata) &&
           is_same_number(a->valid_min, b->valid_min) && is_same_number(a->valid_max, b->valid_max);
}

static bool describe_all_cells(gdal_reader *gdal, io_error *error) {
    gdal_reader other = *gdal;
    for (int i = 2; i <= gdal->reader.layout.bands; i++) {
        other.band = GDALGetRasterBand(gdal->dataset, i);
        if (!describe_cells(&other, error)) {
            return false;
        }
        gdal->is_mixed |= !states_the_same(&other.decoder.stated, &gdal->decoder.stated);
    }
    return describe_cells(gdal, error);
}

static bool read_band(GDALRasterBandH band, const vc_box *box, void *cells, GDALDataType type) {
    return GDALRasterIO(band, GF_Read, (int)box->col, (int)box->row, (int)box->cols, (int)box->rows,
                        cells, (int)box->cols, (int)box->rows, type, 0, 0) == CE_None;
}

/* GDAL itself heeds a band of opacity only as the second of two or the fourth of four, and only
 * without a NoData. */
static bool read_mask(const gdal_reader *gdal, const vc_box *box, uint8_t *mask) {
    const int alpha = gdal->reader.alpha;
    const int64_t count = box->rows * box->cols;
    if (!alpha || GDALGetMaskFlags(band_at(gdal, box->layer)) & GMF_PER_DATASET) {
        const bool ok = read_band(GDALGetMaskBand(band_at(gdal, box->layer)), box, mask, GDT_Byte);
        for (int64_t i = 0; i < count; i++) {
            mask[i] = mask[i] == 0;
        }
        return ok;
    }
    const int64_t cols = vc_min(box->cols, ALPHA_CELLS);
    bool ok = true;
    for (int64_t n = 0; ok && count && n < vc_box_pieces(box, 1, ALPHA_CELLS / cols, cols); n++) {
        const vc_box part = vc_box_piece(box, 1, ALPHA_CELLS / cols, cols, n);
        float opacity[ALPHA_CELLS];
        ok = read_band(band_at(gdal, alpha - 1), &part, opacity, GDT_Float32);
        for (int64_t i = 0; ok && i < part.rows * part.cols; i++) {
            *mask++ = opacity[i] == 0 && box->layer != alpha - 1;
        }
    }
    return ok;
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    gdal_reader *gdal = (gdal_reader *)reader;
    const vc_box box = {window->band, window->row, window->col, 1, window->rows, window->cols};
    const int64_t count = window->rows * window->cols;
    gdal_reader own;
    if (gdal->is_mixed) {
        own = *gdal;
        own.band = band_at(gdal, window->band);
        if (!describe_cells(gdal = &own, error)) {
            return false;
        }
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    const bool ok = read_band(band_at(gdal, window->band), &box,
                              io_stored_place(&gdal->decoder, cells, count), gdal->read_as) &&
                    (!mask || read_mask(gdal, &box, mask));
    return io_gdal_watch_end(&watch, ok, "read the truncated or damaged file", reader->path,
                             error) &&
           io_decode(&gdal->decoder, cells, count, error);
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
    return IO_MISUSE(error, "%s holds no %s%s", gdal->reader.path, wanted ? "variable " : "raster",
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
    if (io_gdal_is_ascii_grid(GDALGetDatasetDriver(gdal->dataset)) &&
        !io_gdal_open_words(gdal->reader.path, &gdal->cells, error)) {
        return false;
    }
    gdal->band = band_at(gdal, options->band % layout->bands);
    gdal->reader.has_variables = options->variable;
    gdal->reader.files = GDALGetFileList(gdal->dataset);
    if (gdal->reader.files && !io_gdal_is_whole(gdal->dataset, gdal->reader.files[0])) {
        return io_is_truncated(gdal->reader.path, error);
    }
    io_gdal_describe_look(gdal->dataset, gdal->band, &gdal->reader);
    describe_blocks(gdal, options->cache_bytes);
    io_gdal_describe_place(gdal->dataset, &layout->place);
    gdal->options = *options;
    return describe_cells(gdal, error) &&
           (!options->takes_all_bands || describe_all_cells(gdal, error));
}

/* GDAL would take any three columns of numbers for points. Only the extension may say that. */
static bool is_plain_table(const char *path, GDALDriverH driver) {
    return driver && strcmp(GDALGetDriverShortName(driver), "XYZ") == 0 &&
           strcasecmp(io_extension(path), "xyz") != 0;
}

io_reader *io_gdal_open_raster(const char *name, const char *path, const io_read_options *options,
                               bool *is_known, io_error *error) {
    GDALDatasetH dataset = open_dataset(name, path, error);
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

io_reader *io_gdal_open_reader(const char *path, const io_read_options *options, bool *is_known,
                               io_error *error) {
    io_reader *reader = io_open_variable(path, options, is_known, error);
    if (*is_known) {
        return reader;
    }
    reader = io_gdal_open_raster(path, path, options, is_known, error);
    const bool is_tiff =
        reader && !STARTS_WITH_CI(path, "GTIFF_") &&
        EQUAL(GDALGetDriverShortName(GDALGetDatasetDriver(reader->layout.place.dataset)), "GTiff");
    return is_tiff ? io_gdal_stack_pages(reader, options, error) : reader;
}
