/* Giving a raster that is written all that is known of it beside its cells. */
#include "files/gdal/stack_description.h"
#include "files/gdal/writer.h"

void io_gdal_set_place(GDALDatasetH dataset, const io_place *place) {
    double transform[6];
    GDALDatasetH source = place->dataset;
    const char *area_or_point =
        source ? GDALGetMetadataItem(source, GDALMD_AREA_OR_POINT, NULL) : NULL;
    if (area_or_point) {
        GDALSetMetadataItem(dataset, GDALMD_AREA_OR_POINT, area_or_point, NULL);
    }
    if (place->has_transform) {
        memcpy(transform, place->transform, sizeof transform);
        GDALSetGeoTransform(dataset, transform);
    }
    if (!source) {
        return;
    }
    if (!place->has_transform && GDALGetGCPCount(source) > 0) {
        GDALSetGCPs2(dataset, GDALGetGCPCount(source), GDALGetGCPs(source),
                     GDALGetGCPSpatialRef(source));
    }
    /* Without the coordinates of an array, its reference system would place it wrongly. */
    if (GDALGetSpatialRef(source) && (place->has_transform || GDALGetRasterCount(source))) {
        GDALSetSpatialRef(dataset, GDALGetSpatialRef(source));
    }
    if (GDALGetMetadata(source, "RPC")) {
        GDALSetMetadata(dataset, GDALGetMetadata(source, "RPC"), "RPC");
    }
}

/* The counts of cells in an attribute table are those of the input, and are left out. */
static void copy_classes(GDALRasterBandH from, GDALRasterBandH to) {
    GDALRasterAttributeTableH table = GDALGetDefaultRAT(from);
    if (GDALGetRasterCategoryNames(from)) {
        GDALSetRasterCategoryNames(to, GDALGetRasterCategoryNames(from));
    }
    if (!table) {
        return;
    }
    GDALRasterAttributeTableH copy = GDALCreateRasterAttributeTable();
    double first = 0;
    double step = 0;
    if (GDALRATGetLinearBinning(table, &first, &step)) {
        GDALRATSetLinearBinning(copy, first, step);
    }
    for (int col = 0, kept = 0; col < GDALRATGetColumnCount(table); col++) {
        const char *name = GDALRATGetNameOfCol(table, col);
        if (GDALRATGetUsageOfCol(table, col) == GFU_PixelCount ||
            vc_is_among(name, "count histogram")) {
            continue;
        }
        GDALRATCreateColumn(copy, name, GDALRATGetTypeOfCol(table, col),
                            GDALRATGetUsageOfCol(table, col));
        GDALRATSetRowCount(copy, GDALRATGetRowCount(table));
        for (int row = 0; row < GDALRATGetRowCount(table); row++) {
            GDALRATSetValueAsString(copy, row, kept, GDALRATGetValueAsString(table, row, col));
        }
        kept++;
    }
    GDALSetDefaultRAT(to, copy);
    GDALDestroyRasterAttributeTable(copy);
}

/* The band of the input that a band of the output comes from, or NULL. */
static GDALRasterBandH source_band(const io_writer *writer, int index) {
    const io_reader *input = writer->options.inputs[0];
    GDALDatasetH source = input && input->band ? GDALGetBandDataset(input->band) : NULL;
    const int64_t results = vc_max(writer->options.result_count, 1);
    if (!source || writer->layout.bands == results) {
        return source ? input->band : NULL;
    }
    return writer->layout.bands == results * GDALGetRasterCount(source)
               ? GDALGetRasterBand(source, (int)(index / results) + 1)
               : NULL;
}

/* Those that tell how the input was stored, or what was measured of its values, are left out. */
static void copy_tags(GDALMajorObjectH from, GDALMajorObjectH to, vicinal_likeness likeness) {
    for (char **item = GDALGetMetadata(from, NULL); item && *item; item++) {
        char *key = NULL;
        const char *value = CPLParseNameValue(*item, &key);
        const bool is_credit = vc_is_among(key, "TIFFTAG_COPYRIGHT TIFFTAG_ARTIST");
        if (key && (is_credit ||
                    (likeness >= VICINAL_KEEPS_RANGE && !STARTS_WITH(key, "TIFFTAG_") &&
                     !STARTS_WITH(key, "STATISTICS_") && !STARTS_WITH(key, "EXIF_") &&
                     !vc_is_among(key, "AREA_OR_POINT _FillValue missing_value valid_min valid_max "
                                       "valid_range actual_range scale_factor add_offset")))) {
            GDALSetMetadataItem(to, key, value, NULL);
        }
        VSIFree(key);
    }
}

static void describe_values(const io_writer *writer, int index, GDALRasterBandH band) {
    const io_reader *input = writer->options.inputs[0];
    const vicinal_likeness likeness = writer->layout.likeness;
    GDALRasterBandH source = source_band(writer, index);
    const char *units = source ? GDALGetRasterUnitType(source) : input ? input->units : NULL;
    if (units && *units && likeness >= VICINAL_KEEPS_UNITS) {
        GDALSetRasterUnitType(band, units);
    }
    if (source && writer->keeps & IO_KEEPS_CLASS_NAMES) {
        copy_tags(source, band, likeness);
        if (*GDALGetDescription(source) && !GDALGetMetadataItem(source, "source_band", NULL)) {
            GDALSetMetadataItem(band, "source_band", GDALGetDescription(source), NULL);
        }
    }
    if (index == 0 && writer->keeps & IO_KEEPS_CLASS_NAMES) {
        copy_tags(GDALGetBandDataset(input->band), GDALGetBandDataset(band), likeness);
    }
    if (input && input->names_classes && input->band && likeness == VICINAL_KEEPS_VALUES) {
        copy_classes(input->band, band);
    }
}

static void set_nodata(const io_layout *layout, const char *format, GDALRasterBandH band) {
    /* GDAL fails to copy the NoData of 64-bit integers to an ASCII grid, unless it is a real. */
    const vicinal_number nodata = layout->nodata.kind && strcmp(format, "AAIGrid") == 0
                                      ? vicinal_real(io_number_value(layout->nodata))
                                      : layout->nodata;
    if (nodata.kind == VICINAL_NUMBER_REAL) {
        GDALSetRasterNoDataValue(band, nodata.as.real);
    } else if (nodata.kind == VICINAL_NUMBER_INTEGER && layout->type == VICINAL_INT64) {
        GDALSetRasterNoDataValueAsInt64(band, nodata.as.integer);
    } else if (nodata.kind == VICINAL_NUMBER_UNSIGNED && layout->type == VICINAL_UINT64) {
        GDALSetRasterNoDataValueAsUInt64(band, nodata.as.unsigned_integer);
    }
}

static void set_palette(const io_palette *palette, GDALRasterBandH band) {
    GDALColorTableH table = GDALCreateColorTable(GPI_RGB);
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        GDALSetColorEntry(table, i, &(GDALColorEntry){color[0], color[1], color[2], color[3]});
    }
    GDALSetRasterColorTable(band, table);
    GDALDestroyColorTable(table);
}

static void set_tiff_tags(const io_layout *layout, int64_t page, GDALDatasetH dataset) {
    const io_look *look = &layout->look;
    if (look->density[0] > 0) {
        GDALSetMetadataItem(dataset, "TIFFTAG_XRESOLUTION", CPLSPrintf("%.9g", look->density[0]),
                            NULL);
        GDALSetMetadataItem(dataset, "TIFFTAG_YRESOLUTION", CPLSPrintf("%.9g", look->density[1]),
                            NULL);
        GDALSetMetadataItem(dataset, "TIFFTAG_RESOLUTIONUNIT", CPLSPrintf("%d", look->unit), NULL);
    }
    if (look->stack && page == 0) {
        io_write_stack_description(layout, dataset);
    }
}

void io_gdal_describe_output(const io_writer *writer, const char *format, int64_t page,
                             GDALDatasetH dataset) {
    const io_layout *layout = &writer->layout;
    const char *const *names =
        layout->has_pages || layout->is_picture ? NULL : writer->options.band_names;
    io_gdal_set_place(dataset, &layout->place);
    if (vc_is_among(format, "GTiff COG")) {
        set_tiff_tags(layout, page, dataset);
    }
    for (int i = 0; i < GDALGetRasterCount(dataset); i++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, i + 1);
        set_nodata(layout, format, band);
        describe_values(writer, i, band);
        if (names) {
            GDALSetDescription(band, names[i]);
        }
        if (names && strcmp(format, "netCDF") == 0) {
            GDALSetMetadataItem(band, "NETCDF_VARNAME", names[i], NULL);
            GDALSetMetadataItem(band, "long_name", names[i], NULL);
        }
    }
    if (layout->palette.count && GDALGetRasterCount(dataset) == 1 &&
        (writer->keeps & IO_KEEPS_COLORS)) {
        set_palette(&layout->palette, GDALGetRasterBand(dataset, 1));
    }
}

/* GDAL writes a JFIF header, but no resolution into it. */
bool io_gdal_set_jpeg_resolution(const io_writer *writer, io_error *error) {
    const io_look *look = &writer->layout.look;
    const double to_inch = look->unit == 3 ? 2.54 : 1; /* whole numbers are finer there */
    const double x = round(look->density[0] * to_inch);
    const double y = round(look->density[1] * to_inch);
    if (!(fmin(x, y) >= 1 && fmax(x, y) <= UINT16_MAX)) {
        return true;
    }
    const uint8_t density[] = {look->unit > 1, (uint8_t)(x / 256), (uint8_t)(int)x,
                               (uint8_t)(y / 256), (uint8_t)(int)y};
    char head[IO_JFIF_DENSITY];
    VSILFILE *file = VSIFOpenL(writer->path, "r+b");
    const bool ok = file && VSIFReadL(head, 1, sizeof head, file) == sizeof head &&
                    (memcmp(head + 6, "JFIF", 4) != 0 ||
                     (VSIFSeekL(file, sizeof head, SEEK_SET) == 0 &&
                      VSIFWriteL(density, 1, sizeof density, file) == sizeof density));
    return (file && VSIFCloseL(file) == 0 && ok) || io_cannot_write(writer, error);
}
