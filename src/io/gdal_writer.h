/* The state of a raster that is written through GDAL. */
#ifndef VC_IO_GDAL_WRITER_H
#define VC_IO_GDAL_WRITER_H

#include "io/gdal_common.h"

typedef struct io_gdal_writer {
    GDALDriverH driver;
    GDALDatasetH dataset; /* a GeoTIFF */
    bool is_copied;
    char **creation_options; /* of the final file */
    int block_rows, block_cols;
    struct io_gdal_block **blocks; /* NULL but for those that are begun and not yet whole */
    double samples[];              /* see io_gdal_read_back */
} io_gdal_writer;

/* GDAL before 3.7 has no int8, but a few formats can mark their bytes as signed. */
static inline bool io_gdal_marks_signed(const io_layout *layout) {
    return layout->type == VICINAL_INT8 && io_gdal_type(layout->type) == GDT_Unknown;
}

static inline GDALDataType io_gdal_stored_type(const io_layout *layout) {
    return io_gdal_marks_signed(layout) ? GDT_Byte : io_gdal_type(layout->type);
}

/* Sets the functions that write cells, once the dataset is there. */
bool io_gdal_take_cells(io_writer *writer, io_error *error);
void io_gdal_drop_cells(const io_writer *writer);

#endif
