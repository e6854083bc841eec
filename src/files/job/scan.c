#include "files/job/scan.h"

#include <stdlib.h>

#define BLOCK_COLS 2048
#define BLOCK_CELLS ((int64_t)IO_STRIP_ROWS * BLOCK_COLS)

bool cli_scan_input(const cli_strips *strips, cli_block_visitor *visit, void *state) {
    io_reader *reader = strips->reader;
    io_error *error = &strips->run->error;
    const io_layout *layout = &reader->layout;
    const vc_box all = {strips->first_band, 0, 0, strips->bands, layout->rows, layout->cols};
    const int size = vc_type_size(layout->type);
    /* A file in strips is read in whole rows. */
    const int64_t cols =
        reader->block_cols < layout->cols ? BLOCK_COLS : vc_clamp(layout->cols, 1, BLOCK_CELLS);
    char *memory = cli_allocate(strips->run, BLOCK_CELLS, (size_t)size + 1);
    bool ok = memory;
    for (int64_t i = 0; ok && i < vc_box_pieces(&all, 1, BLOCK_CELLS / cols, cols); i++) {
        const vc_box box = vc_box_piece(&all, 1, BLOCK_CELLS / cols, cols, i);
        const io_window window = {box.layer, box.row, box.rows, box.col, box.cols};
        vicinal_view cells = vicinal_host_view(memory, layout->type, box.rows, box.cols);
        const vicinal_view mask =
            vicinal_host_view(memory + BLOCK_CELLS * size, VICINAL_BOOL, box.rows, box.cols);
        cells.flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
        ok = (!cli_interrupted || IO_FAIL(error, "interrupted")) &&
             io_read_window(reader, &window, memory, reader->has_mask ? mask.data : NULL, error) &&
             visit(strips, &cells, reader->has_mask ? &mask : NULL, state);
    }
    free(memory);
    return ok;
}
