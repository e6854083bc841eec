/* What GDAL tells of a raster as a picture, and of its classes. */
#include "files/gdal/stack_description.h"
#include "files/raster/exif.h"

#include <stdlib.h>

static const char *structure(GDALMajorObjectH object, const char *key) {
    const char *value = GDALGetMetadataItem(object, key, "IMAGE_STRUCTURE");
    return value ? value : "";
}

static GDALColorInterp color_of(GDALDatasetH dataset, int band) {
    return band > GDALGetRasterCount(dataset)
               ? GCI_Undefined
               : GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset, band));
}

static bool is_lossy(GDALDatasetH dataset, const char *format) {
    const char *codec = structure(dataset, "COMPRESSION");
    const char *stated = structure(dataset, "COMPRESSION_REVERSIBILITY");
    return *stated ? STARTS_WITH(stated, "LOSSY")
                   : EQUAL(format, "JPEG") || strstr(codec, "JPEG") || strstr(codec, "WEBP");
}

/* GDAL puts EXIF's fractions in brackets. */
static double tag_number(GDALDatasetH dataset, const char *prefix, const char *name) {
    const char *text = GDALGetMetadataItem(dataset, CPLSPrintf("%s%s", prefix, name), NULL);
    return text ? CPLAtof(text + (*text == '(')) : 0;
}

static void read_jfif(GDALDatasetH dataset, io_look *look) {
    uint8_t head[IO_JFIF_DENSITY + 5] = {0};
    const uint8_t *density = head + IO_JFIF_DENSITY;
    VSILFILE *file = VSIFOpenL(GDALGetDescription(dataset), "rb");
    if (file && VSIFReadL(head, 1, sizeof head, file) && memcmp(head + 6, "JFIF", 4) == 0 &&
        (density[0] == 1 || density[0] == 2)) {
        look->unit = density[0] + 1;
        look->density[0] = density[1] << 8 | density[2];
        look->density[1] = density[3] << 8 | density[4];
    }
    if (file) {
        VSIFCloseL(file);
    }
}

/* GDAL does not read its EXIF chunk. */
static int read_webp_orientation(GDALDatasetH dataset) {
    VSILFILE *file = VSIFOpenL(GDALGetDescription(dataset), "rb");
    uint8_t chunk[1024] = {0};
    for (vsi_l_offset at = 12; file && memcmp(chunk, "EXIF", 4) != 0 &&
                               VSIFSeekL(file, at, SEEK_SET) == 0 &&
                               VSIFReadL(chunk, 1, sizeof chunk, file) > 8;) {
        at += 8 + ((vc_read_bits(chunk + 4, 4) + 1) & ~1ULL);
    }
    if (file) {
        VSIFCloseL(file);
    }
    const size_t start = memcmp(chunk + 8, "Exif", 4) == 0 ? 14 : 8;
    return memcmp(chunk, "EXIF", 4) == 0 ? io_exif_orientation(chunk + start, sizeof chunk - start)
                                         : 0;
}

static void read_resolution(GDALDatasetH dataset, const char *format, io_look *look) {
    const char *prefix = EQUAL(format, "JPEG") ? "EXIF_" : "TIFFTAG_";
    const double unit = tag_number(dataset, prefix, "RESOLUTIONUNIT");
    look->unit = unit == 1 || unit == 3 ? (int)unit : 2;
    look->density[0] = tag_number(dataset, prefix, "XRESOLUTION");
    look->density[1] = tag_number(dataset, prefix, "YRESOLUTION");
    if (EQUAL(format, "JPEG")) {
        read_jfif(dataset, look);
    }
    if (!(look->density[0] > 0 && look->density[1] > 0 &&
          isfinite(look->density[0] + look->density[1]))) {
        look->density[0] = look->density[1] = 0;
    }
}

static void read_palette(GDALRasterBandH band, io_palette *palette) {
    GDALColorTableH table = GDALGetRasterColorTable(band);
    const int count = table ? GDALGetColorEntryCount(table) : 0;
    for (; palette->count < count && palette->count < 256; palette->count++) {
        const GDALColorEntry *entry = GDALGetColorEntry(table, palette->count);
        const uint8_t color[4] = {(uint8_t)entry->c1, (uint8_t)entry->c2, (uint8_t)entry->c3,
                                  (uint8_t)entry->c4};
        memcpy(palette->colors[palette->count], color, sizeof color);
    }
}

/* Such a table, which a gray BMP or GIF must have, says nothing. */
static bool is_plain_gray(const io_palette *palette) {
    bool is_plain = palette->count == 256;
    for (int i = 0; is_plain && i < palette->count; i++) {
        is_plain = memcmp(palette->colors[i],
                          (const uint8_t[]){(uint8_t)i, (uint8_t)i, (uint8_t)i, UINT8_MAX}, 4) == 0;
    }
    return is_plain;
}

static bool names_classes(GDALRasterBandH band) {
    GDALRasterAttributeTableH table = GDALGetDefaultRAT(band);
    bool found = CSLCount(GDALGetRasterCategoryNames(band)) > 0;
    for (int i = 0; table && i < GDALRATGetColumnCount(table); i++) {
        found |= GDALRATGetTypeOfCol(table, i) == GFT_String && GDALRATGetRowCount(table) > 0;
    }
    return found;
}

void io_gdal_describe_look(GDALDatasetH dataset, GDALRasterBandH band, io_reader *reader) {
    io_look *look = &reader->layout.look;
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    const long depth = strtol(structure(band, "NBITS"), NULL, 10);
    const char *units = GDALGetRasterUnitType(band);
    reader->is_color = color_of(dataset, 1) == GCI_RedBand &&
                       color_of(dataset, 2) == GCI_GreenBand &&
                       color_of(dataset, 3) == GCI_BlueBand;
    for (int i = 2; i <= GDALGetRasterCount(dataset); i++) {
        reader->alpha = color_of(dataset, i) == GCI_AlphaBand ? i : reader->alpha;
    }
    reader->is_lossy = is_lossy(dataset, format);
    reader->has_alpha = reader->alpha || strstr(format, "GIF");
    reader->orientation = (int)fmin(fabs(tag_number(dataset, "EXIF_", "Orientation")), 9);
    reader->orientation =
        EQUAL(format, "WEBP") ? read_webp_orientation(dataset) : reader->orientation;
    reader->names_classes = names_classes(band);
    reader->band = band;
    reader->units = units && *units ? units : NULL;
    look->top = depth > 0 && depth < 8 ? (1 << depth) - 1 : 0;
    look->is_inverted = EQUAL(structure(dataset, "MINISWHITE"), "YES");
    look->is_planar = EQUAL(format, "GTiff") && EQUAL(structure(dataset, "INTERLEAVE"), "BAND");
    look->profile = GDALGetMetadataItem(dataset, "SOURCE_ICC_PROFILE", "COLOR_PROFILE");
    look->stack = io_stack_description(dataset);
    read_resolution(dataset, format, look);
    if (!look->is_inverted) {
        read_palette(band, &reader->layout.palette);
    }
    reader->layout.palette.count *= !is_plain_gray(&reader->layout.palette);
}
