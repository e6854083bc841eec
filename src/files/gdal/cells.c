/* Writing cells to a GeoTIFF, in whole blocks that pass by GDAL's cache. There, the reading thread
 * could evict a half-written block while this one fetches it, which loses cells.
 *
 * Blocks of nothing but NoData are left out: when it closes the file, GDAL compresses one such
 * block and copies it to all that are missing. */
#include "base/cell.h"
#include "files/gdal/writer.h"

#include <stdlib.h>

typedef struct io_gdal_block {
    int64_t missing; /* cells */
    char cells[];
} io_gdal_block;

static void keep_samples(const io_writer *writer, const io_window *window, const char *cells) {
    io_gdal_writer *gdal = writer->state;
    const io_layout *layout = &writer->layout;
    const int size = vc_type_size(layout->type);
    const int64_t cols = io_gdal_sampled_cols(layout);
    const int64_t first = vc_max(window->col, layout->cols - cols);
    const int64_t count = window->col + window->cols - first;
    for (int i = 0; i < IO_SAMPLED_ROWS && count > 0 && window->band == layout->bands - 1; i++) {
        const int64_t y = io_gdal_sampled_row(layout, i) - window->row;
        if (y >= 0 && y < window->rows) {
            GDALCopyWords(cells + (y * window->cols + first - window->col) * size,
                          io_gdal_stored_type(layout), size,
                          gdal->samples + i * cols + first - (layout->cols - cols), GDT_Float64,
                          sizeof(double), (int)count);
        }
    }
}

/* What a missing block holds. False if that is not certain, as it is not under options like NBITS.
 */
static bool find_filling(const io_writer *writer, uint64_t *bits) {
    const io_gdal_writer *gdal = writer->state;
    const io_layout *layout = &writer->layout;
    const double value = layout->nodata.kind == VICINAL_NUMBER_NONE ? 0 : layout->nodata.as.real;
    const bool is_float = vc_type_is_float(layout->type);
    if ((!gdal->is_copied && gdal->creation_options) || layout->nodata.kind > VICINAL_NUMBER_REAL ||
        io_gdal_marks_signed(layout) || (!is_float && !(fabs(value) < 0x1p32))) {
        return false;
    }
    *bits = vc_value_bits(value, layout->type);
    return isnan(value) || vc_bits_value(*bits, layout->type) == value;
}

static bool is_filled(const char *cells, int64_t pitch, int64_t rows, int64_t bytes, int size,
                      uint64_t filling) {
    bool is_same = memcmp(cells, cells + size, (size_t)(bytes - size)) == 0 &&
                   vc_read_bits(cells, size) == vc_read_bits(&filling, size);
    for (int64_t y = 1; is_same && y < rows; y++) {
        is_same = memcmp(cells, cells + y * pitch, (size_t)bytes) == 0;
    }
    return is_same;
}

static int64_t count_blocks(const io_writer *writer, int64_t bands) {
    const io_gdal_writer *gdal = writer->state;
    return bands * vc_ceil_div(writer->layout.rows, gdal->block_rows) *
           vc_ceil_div(writer->layout.cols, gdal->block_cols);
}

/* Takes cells that lie within one block, and writes that once it is whole. */
static bool add_part(io_writer *writer, const io_window *part, const char *cells, int64_t pitch,
                     io_error *error) {
    io_gdal_writer *gdal = writer->state;
    const io_layout *layout = &writer->layout;
    const int size = vc_type_size(layout->type);
    const int64_t y = part->row / gdal->block_rows;
    const int64_t x = part->col / gdal->block_cols;
    const int64_t block_pitch = (int64_t)gdal->block_cols * size;
    const int64_t rows = vc_min(gdal->block_rows, layout->rows - y * gdal->block_rows);
    const int64_t cols = vc_min(gdal->block_cols, layout->cols - x * gdal->block_cols);
    io_gdal_block **held = &gdal->blocks[count_blocks(writer, part->band) +
                                         y * vc_ceil_div(layout->cols, gdal->block_cols) + x];
    if (!*held) {
        if (!(*held =
                  io_allocate(sizeof **held + (size_t)(gdal->block_rows * block_pitch), error))) {
            return false;
        }
        (*held)->missing = rows * cols;
    }
    io_gdal_block *block = *held;
    for (int64_t i = 0; i < part->rows; i++) {
        memcpy(block->cells + (part->row % gdal->block_rows + i) * block_pitch +
                   part->col % gdal->block_cols * size,
               cells + i * pitch, (size_t)(part->cols * size));
    }
    block->missing -= part->rows * part->cols;
    if (block->missing > 0) {
        return true;
    }
    uint64_t filling = 0;
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    const bool ok = (find_filling(writer, &filling) &&
                     is_filled(block->cells, block_pitch, rows, cols * size, size, filling)) ||
                    GDALWriteBlock(GDALGetRasterBand(gdal->dataset, (int)part->band + 1), (int)x,
                                   (int)y, block->cells) == CE_None;
    free(block);
    *held = NULL;
    return io_gdal_watch_end(&watch, ok, "write", writer->shown, error);
}

static bool write_window(io_writer *writer, const io_window *window, const void *cells,
                         io_error *error) {
    const io_gdal_writer *gdal = writer->state;
    const int size = vc_type_size(writer->layout.type);
    io_window part = *window;
    bool ok = true;
    keep_samples(writer, window, cells);
    for (int64_t y = 0; ok && y < window->rows; y += part.rows) {
        part.row = window->row + y;
        part.rows = vc_min(gdal->block_rows - part.row % gdal->block_rows, window->rows - y);
        for (int64_t x = 0; ok && x < window->cols; x += part.cols) {
            part.col = window->col + x;
            part.cols = vc_min(gdal->block_cols - part.col % gdal->block_cols, window->cols - x);
            ok = add_part(writer, &part, (const char *)cells + (y * window->cols + x) * size,
                          window->cols * size, error);
        }
    }
    return ok;
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    return write_window(writer, &(io_window){band, row, rows, 0, writer->layout.cols}, cells,
                        error);
}

bool io_gdal_take_cells(io_writer *writer, io_error *error) {
    io_gdal_writer *gdal = writer->state;
    GDALGetBlockSize(GDALGetRasterBand(gdal->dataset, 1), &gdal->block_cols, &gdal->block_rows);
    writer->write = write_rows;
    /* Blocks that span the panels would all be held to the end. */
    writer->write_window = gdal->block_cols <= IO_PANEL_COLS ? write_window : NULL;
    writer->held_rows = gdal->block_rows;
    gdal->blocks =
        io_allocate((size_t)count_blocks(writer, writer->layout.bands) * sizeof(void *), error);
    return gdal->blocks;
}

void io_gdal_drop_cells(const io_writer *writer) {
    const io_gdal_writer *gdal = writer->state;
    for (int64_t i = gdal->blocks ? count_blocks(writer, writer->layout.bands) : 0; i > 0; i--) {
        free(gdal->blocks[i - 1]);
    }
    free(gdal->blocks);
}
