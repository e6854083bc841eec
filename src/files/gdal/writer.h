/* The state of a raster that is written through GDAL. */
#ifndef VC_FILES_GDAL_WRITER_H
#define VC_FILES_GDAL_WRITER_H

#include "files/gdal/common.h"

/* A writer keeps the ends of a few rows of its last band, and reads them back from the finished
 * file. */
#define IO_SAMPLED_ROWS 8
int64_t io_gdal_sampled_row(const io_layout *layout, int sample);
int64_t io_gdal_sampled_cols(const io_layout *layout);

typedef struct io_gdal_writer {
    GDALDriverH driver;
    GDALDatasetH dataset; /* a GeoTIFF */
    bool is_copied;
    char **creation_options; /* of the final file */
    int block_rows, block_cols;
    struct io_gdal_block **blocks; /* NULL but for those that are begun and not yet whole */
    double samples[];              /* the sampled rows */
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

/* GeoTIFF's creation options: those given, and then the defaults. They are for CSLDestroy. */
char **io_gdal_tiff_options(const io_writer *writer, const char *const *given);

/* pages_write.c */
bool io_gdal_start_pages(io_writer *writer, io_error *error);

/* metadata.c */

void io_gdal_set_place(GDALDatasetH dataset, const io_place *place);

/* `dataset` is a GeoTIFF that has been created, and that is to become a file of that format. */
void io_gdal_describe_output(const io_writer *writer, const char *format, int64_t page,
                             GDALDatasetH dataset);

bool io_gdal_set_jpeg_resolution(const io_writer *writer, io_error *error);

/* formats.c */

/* Whether one of the user's creation options asks for values to be changed. */
bool io_gdal_asks_for_loss(const io_writer *writer);
/* The user's and our defaults, for CSLDestroy. */
char **io_gdal_creation_options(const io_writer *writer, GDALDriverH driver);
bool io_gdal_check_options(const io_writer *writer, GDALDriverH driver, io_error *error);
/* Fails if the file to be replaced holds more than a result. */
bool io_gdal_check_old_file(const io_writer *writer, GDALDriverH driver, io_error *error);
/* Makes the final file from the GeoTIFF. GDAL reports a failure. */
bool io_gdal_copy(io_writer *writer);

/* check.c */

/* Fails unless the finished file holds the result. The GeoTIFF of a copy must still be open. */
bool io_gdal_read_back(io_writer *writer, io_error *error);
bool io_gdal_refuse_loss(const io_writer *writer, io_error *error);

#endif
