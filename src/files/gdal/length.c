/* Detecting a truncated file by the length that its header promises. Some of GDAL's drivers read
 * past the end of a file as zeros. */
#include "files/gdal/common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static int next_type_bytes(header_walk *walk) {
    static const int type_bytes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    return type_bytes[(int)fmin(next_number(walk, 4), 11)];
}

static void skip_attributes(header_walk *walk) {
    for (int64_t left = list_length(walk); left > 0 && !walk->has_ended; left--) {
        skip_items(walk, 1);
        skip_items(walk, next_type_bytes(walk));
    }
}

/* Where the last value ends. The length of the record axis is 0 among `lengths`. */
static double end_of_variables(header_walk *walk, const double *lengths, int64_t axes,
                               int offset_bytes, double records) {
    double fixed_end = 0;
    double first_record_end = 0;
    double record_bytes = 0;
    double last_bytes = 0;
    int record_variables = 0;
    for (int64_t left = list_length(walk); left > 0 && !walk->has_ended; left--) {
        bool is_record = false;
        double bytes = 1;
        skip_items(walk, 1);
        for (int rank = (int)fmin(next_number(walk, walk->count_bytes), 1024); rank > 0; rank--) {
            const double axis = next_number(walk, walk->count_bytes);
            const double length = axis < (double)axes ? lengths[(int64_t)axis] : 1;
            is_record |= length == 0;
            bytes *= fmax(length, 1);
        }
        skip_attributes(walk);
        bytes *= next_type_bytes(walk);
        next_number(walk, walk->count_bytes); /* skips vsize: the padded size, if that fits */
        const double end = next_number(walk, offset_bytes) + bytes;
        if (is_record) {
            first_record_end = fmax(first_record_end, end);
            record_bytes += ceil(bytes / 4) * 4;
            last_bytes = bytes;
            record_variables++;
        } else {
            fixed_end = fmax(fixed_end, end);
        }
    }
    const double step = record_variables == 1 ? last_bytes : record_bytes; /* one is not padded */
    return fmax(fixed_end, records > 0 ? first_record_end + (records - 1) * step : 0);
}

/* The least size of a classic NetCDF file, from its header; 0 for any other file. */
static double netcdf_size(VSILFILE *file) {
    char magic[4] = "";
    if (VSIFReadL(magic, 1, 4, file) != 4 || memcmp(magic, "CDF", 3) != 0) {
        return 0;
    }
    header_walk walk = {file, magic[3] == 5 ? 8 : 4, false};
    const double stated = next_number(&walk, walk.count_bytes);
    const double records = stated < UINT32_MAX ? stated : 0; /* a stream does not count them */
    double *lengths = NULL;
    int64_t room = 0;
    int64_t axes = 0;
    io_error ignored;
    for (const int64_t count = list_length(&walk);
         axes < count && !walk.has_ended &&
         io_grow(&lengths, &room, axes + 1, sizeof *lengths, &ignored);
         axes++) {
        skip_items(&walk, 1);
        lengths[axes] = next_number(&walk, walk.count_bytes);
    }
    skip_attributes(&walk);
    const double end = end_of_variables(&walk, lengths, axes, magic[3] == 1 ? 4 : 8, records);
    free(lengths);
    return walk.has_ended ? INFINITY : end;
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

/* The page size times the number of pages, if the header's change counters say that the number is
 * up to date. */
static double sqlite_size(VSILFILE *file) {
    header_walk walk = {file, 4, false};
    char magic[6] = "";
    if (VSIFReadL(magic, 1, sizeof magic, file) != sizeof magic ||
        memcmp(magic, "SQLite", sizeof magic) != 0) {
        return 0;
    }
    VSIFSeekL(file, 16, SEEK_SET);
    const double page = next_number(&walk, 2);
    VSIFSeekL(file, 24, SEEK_SET);
    const double changes = next_number(&walk, 4);
    const double pages = next_number(&walk, 4);
    VSIFSeekL(file, 92, SEEK_SET);
    return next_number(&walk, 4) == changes ? pages * (page == 1 ? 65536 : page) : 0;
}

bool io_gdal_is_whole(GDALDatasetH dataset, const char *path) {
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    const bool is_envi = EQUAL(format, "ENVI");
    const bool is_netcdf = EQUAL(format, "netCDF");
    const bool is_sqlite = EQUAL(format, "GPKG") || EQUAL(format, "MBTiles");
    VSILFILE *file = path && (is_envi || is_netcdf || is_sqlite) ? VSIFOpenL(path, "rb") : NULL;
    if (!file) {
        return true;
    }
    const double needed = is_envi     ? envi_size(dataset)
                          : is_netcdf ? netcdf_size(file)
                                      : sqlite_size(file);
    const bool is_whole = VSIFSeekL(file, 0, SEEK_END) != 0 || (double)VSIFTellL(file) >= needed;
    VSIFCloseL(file);
    return is_whole;
}
