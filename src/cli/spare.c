#include "cli/spare.h"

#include "core/cell.h"

#include <stdlib.h>

/* From the greatest value down, or with a sign from the least up. They stop short of 0, which a
 * border may add. */
#define CANDIDATES 255
#define COUNTED_COLS 2048

typedef struct census {
    bool is_signed, has_masked;
    uint64_t limit; /* the stored bits of the first candidate */
    bool is_used[CANDIDATES];
} census;

static void count_cells(const io_reader *reader, const char *cells, const uint8_t *mask,
                        int64_t count, census *c) {
    const int size = vc_type_size(reader->layout.type);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const uint64_t index = c->is_signed ? bits - c->limit : c->limit - bits;
        c->has_masked |= mask[i] != 0;
        if (!mask[i] && index < CANDIDATES) {
            c->is_used[index] = true;
        }
    }
}

static bool count_file(const cli_strips *strips, census *c) {
    io_reader *reader = strips->reader;
    const io_layout *layout = &reader->layout;
    const vc_box all = {strips->first_band, 0, 0, strips->bands, layout->rows, layout->cols};
    const int64_t most = (int64_t)IO_STRIP_ROWS * COUNTED_COLS;
    const int size = vc_type_size(layout->type);
    /* A file in strips is read in whole rows. */
    const int64_t cols =
        reader->block_cols < layout->cols ? COUNTED_COLS : vc_clamp(layout->cols, 1, most);
    char *cells = cli_allocate(strips->run, most, (size_t)size + 1);
    bool ok = cells;
    for (int64_t i = 0; ok && i < vc_box_pieces(&all, 1, most / cols, cols); i++) {
        const vc_box box = vc_box_piece(&all, 1, most / cols, cols, i);
        const io_window window = {box.layer, box.row, box.rows, box.col, box.cols};
        uint8_t *mask = (uint8_t *)cells + most * size;
        ok = io_read_window(reader, &window, cells, mask, &strips->run->error);
        count_cells(reader, cells, mask, ok ? box.rows * box.cols : 0, c);
    }
    free(cells);
    return ok;
}

bool cli_find_spare_value(const cli_strips *strips, vicinal_number *nodata) {
    const vicinal_type type = strips->reader->layout.type;
    const uint64_t greatest = vc_type_max(type);
    census c = {.is_signed = vc_type_is_signed(type)};
    c.limit = c.is_signed ? greatest + 1 : greatest;
    if (!count_file(strips, &c)) {
        return false;
    }
    for (int i = 0; c.has_masked && i < (c.is_signed ? CANDIDATES / 2 : CANDIDATES); i++) {
        if (!c.is_used[i]) {
            *nodata = c.is_signed ? vicinal_integer(i - (int64_t)greatest - 1)
                                  : vicinal_unsigned(greatest - (uint64_t)i);
            break;
        }
    }
    return true;
}
