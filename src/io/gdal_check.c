/* Checks that GDAL leaves out. Some drivers read past the end of a file as zeros, and some write a
 * place or values that their format cannot hold, without a word. */
#include "io/gdal_common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SAMPLED_COLS 8192

typedef struct header_walk {
    VSILFILE *file;
    int count_bytes; /* of lengths and counts */
    bool has_ended;
} header_walk;

static double next_number(header_walk *walk, int bytes) {
    double number = 0;
    for (int i = 0; i < bytes; i++) {
        unsigned char byte = 0;
        walk->has_ended = walk->has_ended || VSIFReadL(&byte, 1, 1, walk->file) != 1;
        number = number * 256 + byte;
    }
    return number;
}

static void skip_items(header_walk *walk, double item_bytes) {
    const double bytes =
        fmin(ceil(next_number(walk, walk->count_bytes) * item_bytes / 4) * 4, 0x1p60);
    VSIFSeekL(walk->file, VSIFTellL(walk->file) + (vsi_l_offset)bytes, SEEK_SET);
}

static int64_t list_length(header_walk *walk) {
    next_number(walk, 4);
    return (int64_t)fmin(next_number(walk, walk->count_bytes), 0x1p60);
}

static void skip_attributes(header_walk *walk) {
    static const int type_bytes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    for (int64_t left = list_length(walk); left > 0 && !walk->has_ended; left--) {
        skip_items(walk, 1);
        skip_items(walk, type_bytes[(int)fmin(next_number(walk, 4), 11)]);
    }
}

/* The least size of a classic NetCDF file, from its header; 0 for any other file. */
static double netcdf_size(VSILFILE *file) {
    char magic[4] = "";
    if (VSIFReadL(magic, 1, 4, file) != 4 || memcmp(magic, "CDF", 3) != 0) {
        return 0;
    }
    header_walk walk = {file, magic[3] == 5 ? 8 : 4, false};
    const double records = next_number(&walk, walk.count_bytes);
    double record_axis = -1;
    for (int64_t i = 0, count = list_length(&walk); i < count && !walk.has_ended; i++) {
        skip_items(&walk, 1);
        record_axis = next_number(&walk, walk.count_bytes) == 0 ? (double)i : record_axis;
    }
    skip_attributes(&walk);
    double fixed_end = 0;
    double records_start = INFINITY;
    double record_bytes = 0;
    for (int64_t left = list_length(&walk); left > 0 && !walk.has_ended; left--) {
        bool is_record = false;
        skip_items(&walk, 1);
        for (int axes = (int)fmin(next_number(&walk, walk.count_bytes), 1024); axes > 0; axes--) {
            is_record |= next_number(&walk, walk.count_bytes) == record_axis;
        }
        skip_attributes(&walk);
        next_number(&walk, 4);
        const double bytes = next_number(&walk, walk.count_bytes) - 3; /* without any padding */
        const double start = next_number(&walk, magic[3] == 1 ? 4 : 8);
        fixed_end = is_record ? fixed_end : fmax(fixed_end, start + bytes);
        records_start = is_record ? fmin(records_start, start) : records_start;
        record_bytes += is_record ? bytes : 0;
    }
    const bool has_records = record_bytes > 0 && records > 0 && records < UINT32_MAX;
    return fmax(fixed_end, has_records ? records_start + records * record_bytes : 0);
}

static double envi_size(GDALDatasetH dataset) {
    const char *offset = GDALGetMetadataItem(dataset, "header_offset", "ENVI");
    const char *compression = GDALGetMetadataItem(dataset, "file_compression", "ENVI");
    if (compression && strcmp(compression, "0") != 0) {
        return 0;
    }
    return (offset ? CPLAtof(offset) : 0) +
           (double)GDALGetRasterXSize(dataset) * GDALGetRasterYSize(dataset) *
               GDALGetRasterCount(dataset) *
               GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, 1)));
}

bool io_gdal_is_whole(GDALDatasetH dataset, const char *path) {
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    const bool is_envi = strcmp(format, "ENVI") == 0;
    VSILFILE *file =
        path && (is_envi || strcmp(format, "netCDF") == 0) ? VSIFOpenL(path, "rb") : NULL;
    if (!file) {
        return true;
    }
    const double needed = is_envi ? envi_size(dataset) : netcdf_size(file);
    const bool is_whole = VSIFSeekL(file, 0, SEEK_END) != 0 || (double)VSIFTellL(file) >= needed;
    VSIFCloseL(file);
    return is_whole;
}

/* Whether two transforms put the grid's corners within a tenth of a cell of each other. */
static bool same_corners(const double *ours, const double *theirs, const io_layout *layout,
                         bool is_flipped) {
    bool is_same = true;
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner % 2 ? (double)layout->cols : 0;
        const double y = corner / 2 ? (double)layout->rows : 0;
        const double their_y = is_flipped ? (double)layout->rows - y : y;
        for (int i = 0; i < 6; i += 3) {
            const double apart = ours[i] + x * ours[i + 1] + y * ours[i + 2] -
                                 (theirs[i] + x * theirs[i + 1] + their_y * theirs[i + 2]);
            is_same = is_same && fabs(apart) <= 0.1 * hypot(ours[i + 1], ours[i + 2]);
        }
    }
    return is_same;
}

static bool same_values(const double *written, const double *found, int64_t count,
                        double our_nodata, GDALRasterBandH band) {
    int has_nodata = 0;
    const double their_nodata = GDALGetRasterNoDataValue(band, &has_nodata);
    bool is_same = true;
    for (int64_t i = 0; i < count; i++) {
        const bool was_hole = isnan(written[i]) || written[i] == our_nodata;
        const bool is_hole = isnan(found[i]) || (has_nodata && found[i] == their_nodata);
        /* GDAL reads text formats as float32. */
        is_same = is_same && ((was_hole && is_hole) || (float)written[i] == (float)found[i]);
    }
    return is_same;
}

int64_t io_gdal_sampled_row(const io_layout *layout, int sample) {
    return (layout->rows - 1) * sample / (IO_SAMPLED_ROWS - 1);
}

int64_t io_gdal_sampled_cols(const io_layout *layout) {
    return layout->cols < MOST_SAMPLED_COLS ? layout->cols : MOST_SAMPLED_COLS;
}

io_gdal_verdict io_gdal_read_back(const io_writer *writer, double *samples) {
    const io_layout *layout = &writer->layout;
    const int cols = (int)io_gdal_sampled_cols(layout);
    GDALDatasetH dataset = io_gdal_open(writer->path);
    if (!dataset) {
        return IO_UNREADABLE;
    }
    double transform[6];
    const double *ours = layout->place.transform;
    GDALGetGeoTransform(dataset, transform);
    const bool is_placed =
        !layout->place.has_transform || same_corners(ours, transform, layout, false);
    const int bands = GDALGetRasterCount(dataset); /* 0 where each has become a variable */
    io_gdal_verdict verdict = bands == 0 || is_placed || same_corners(ours, transform, layout, true)
                                  ? IO_FAITHFUL
                                  : IO_MISPLACED;
    double *found = samples + (int64_t)IO_SAMPLED_ROWS * cols;
    for (int i = 0; i < IO_SAMPLED_ROWS && bands > 0 && verdict <= IO_ALTERED; i++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, bands);
        const int64_t row = io_gdal_sampled_row(layout, i);
        if (GDALRasterIO(band, GF_Read, (int)layout->cols - cols,
                         (int)(is_placed ? row : layout->rows - 1 - row), cols, 1, found, cols, 1,
                         GDT_Float64, 0, 0) != CE_None) {
            verdict = IO_UNREADABLE;
        } else if (!same_values(samples + (int64_t)i * cols, found, cols,
                                io_number_value(layout->nodata), band)) {
            verdict = is_placed ? IO_ALTERED : IO_MISPLACED;
        }
    }
    GDALClose(dataset);
    return verdict;
}
