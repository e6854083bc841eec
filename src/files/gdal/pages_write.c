/* Writing a TIFF file as viewers want it: in strips, page after page, with a picture's channels
 * side by side. GDAL takes the pages only in turn, so the cells wait in a temporary file. */
#include "files/gdal/writer.h"

#include <stdlib.h>

#define STRIP_BYTES (1 << 16)
#define MOST_PLAIN_BYTES 4e9 /* without BigTIFF */

static char **page_options(const io_writer *writer, int64_t page, int strip_rows) {
    const io_layout *layout = &writer->layout;
    const int64_t channels = io_channels(layout);
    const bool is_pixel = (layout->is_picture || layout->look.stack) && !layout->look.is_planar;
    char rows[16];
    snprintf(rows, sizeof rows, "%d", strip_rows);
    const char *const own[][2] = {
        {"TILED", "NO"},
        {"BLOCKYSIZE", rows},
        {"INTERLEAVE", is_pixel ? "PIXEL" : "BAND"},
        {"PHOTOMETRIC", layout->is_picture && channels > 2 ? "RGB" : NULL},
        {"ALPHA", layout->is_picture && channels % 2 == 0 ? "YES" : NULL},
        {"BIGTIFF", (double)io_bytes(layout) > MOST_PLAIN_BYTES ? "YES" : "NO"},
        {"APPEND_SUBDATASET", page ? "YES" : NULL}};
    char **options = CSLDuplicate((char **)writer->options.creation_options);
    for (int i = 0; i < VC_COUNT(own); i++) {
        if (own[i][1] && !CSLFetchNameValue(options, own[i][0]) &&
            !(i == 1 && CPLFetchBool((CSLConstList)options, "TILED", false))) {
            options = CSLAddNameValue(options, own[i][0], own[i][1]);
        }
    }
    char **all = io_gdal_tiff_options(writer, (const char *const *)options);
    CSLDestroy(options);
    return all;
}

static bool write_page(io_writer *writer, int64_t page, int strip_rows, char *cells,
                       io_error *error) {
    const io_layout *layout = &writer->layout;
    const int channels = (int)io_channels(layout);
    const int cols = (int)layout->cols;
    const GDALDataType type = io_gdal_stored_type(layout);
    char **options = page_options(writer, page, strip_rows);
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    GDALDatasetH dataset = GDALCreate(GDALGetDriverByName("GTiff"), writer->path, cols,
                                      (int)layout->rows, channels, type, options);
    CSLDestroy(options);
    bool is_read = true;
    bool ok = dataset;
    if (ok) {
        io_gdal_describe_output(writer, "GTiff", page, dataset);
    }
    for (int row = 0; ok && is_read && row < layout->rows; row += strip_rows) {
        const int rows = (int)vc_min(strip_rows, layout->rows - row);
        for (int64_t c = 0; is_read && c < channels; c++) {
            const io_window window = {page * channels + c, row, rows, 0, cols};
            is_read =
                IO_GOES_ON(writer->options.job, error) &&
                (io_move_window(writer->state, 0, layout, &window,
                                cells + c * rows * cols * vc_type_size(layout->type), false) ||
                 io_cannot_write(writer, error));
        }
        ok = GDALDatasetRasterIO(dataset, GF_Write, 0, row, cols, rows, cells, cols, rows, type,
                                 channels, NULL, 0, 0, 0) == CE_None;
    }
    GDALClose(dataset);
    return io_gdal_watch_end(&watch, ok, "write", writer->shown, error) && is_read;
}

static bool finish(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const int64_t row_bytes = io_channels(layout) * layout->cols * vc_type_size(layout->type);
    const int64_t strip_rows =
        vc_min(vc_round_up(vc_ceil_div(STRIP_BYTES, row_bytes), 16), layout->rows);
    char *cells = io_allocate((size_t)(strip_rows * row_bytes), error);
    bool ok = cells;
    for (int64_t page = 0; ok && page < layout->bands / io_channels(layout); page++) {
        ok = write_page(writer, page, (int)strip_rows, cells, error);
    }
    free(cells);
    if (io_gdal_asks_for_loss(writer)) {
        io_set_note(&writer->note, true,
                    "the output may not hold the exact values with these options");
    }
    return ok;
}

bool io_gdal_start_pages(io_writer *writer, io_error *error) {
    return io_spool_start(writer, finish, error);
}
