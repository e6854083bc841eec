#include "files/stream/pieces.h"

#include "base/cell.h"

#define LEAST_STRIP_CELLS (1 << 20)
#define STRIP_REACHES 4 /* rows of a strip, in reaches, so that halos stay cheap */
#define LEAST_COLS 256

io_window cli_needed_by(const cli_strips *strips, const io_window *results) {
    const io_layout *layout = &strips->reader->layout;
    const bool wraps = strips->border == VICINAL_BORDER_WRAP;
    io_window needed = *results;
    cli_widen(&needed.row, &needed.rows, strips->reach_rows, layout->rows, wraps);
    cli_widen(&needed.col, &needed.cols, strips->reach_cols, layout->cols,
              wraps || strips->wraps_cols);
    return needed;
}

io_window cli_results_of(const cli_cut *cut, int64_t index) {
    const io_layout *layout = &cut->strips->reader->layout;
    const int64_t row = index % cut->down * cut->rows;
    const int64_t col = index / cut->down % cut->across * cut->cols;
    return (io_window){index / cut->down / cut->across, row, vc_min(cut->rows, layout->rows - row),
                       col, vc_min(cut->cols, layout->cols - col)};
}

size_t cli_lay_out_slot(const cli_cut *cut, char *memory, cli_slot *slot) {
    const cli_strips *strips = cut->strips;
    const io_layout *layout = &strips->reader->layout;
    const int64_t cells = vc_min(cut->rows + 2 * strips->reach_rows, layout->rows) *
                          vc_min(cut->cols + 2 * strips->reach_cols, layout->cols);
    size_t used = 0;
    vc_take_room(&used, cut->rows * cut->cols * strips->results * vc_type_size(strips->type));
    slot->results = memory;
    for (int i = 0; cli_input(strips, i); i++) {
        const io_reader *reader = cli_input(strips, i);
        const size_t values = vc_take_room(&used, cells * vc_type_size(reader->layout.type));
        const size_t mask = vc_take_room(&used, reader->has_mask ? cells : 0);
        slot->cells[i] = memory ? memory + values : NULL;
        slot->masks[i] = memory && reader->has_mask ? (uint8_t *)memory + mask : NULL;
    }
    return used;
}

/* The rows of blocks that two strips share are kept: by the writer, and by the cache, or else they
 * are decoded over and over. */
static double cached_bytes(const cli_cut *cut, int64_t held_rows) {
    const cli_strips *strips = cut->strips;
    double bytes = (double)held_rows * (double)cut->cols * vc_type_size(strips->type);
    bytes *= held_rows && cut->rows % held_rows ? strips->results : 1;
    for (int i = 0; cli_input(strips, i); i++) {
        const io_reader *reader = cli_input(strips, i);
        if (reader->block_cols > 0 && reader->block_cols < cut->cols) {
            bytes += (double)reader->block_bytes * (double)cut->cols / (double)reader->block_cols;
        }
    }
    return bytes;
}

static bool fits(const cli_cut *cut, int64_t held_rows) {
    const double memory = (double)cut->strips->memory;
    const double cells = (double)(cut->rows + 2 * cut->strips->reach_rows) * (double)cut->cols;
    cli_slot slot;
    return cells < 0x1p48 && CLI_SLOTS * (double)cli_lay_out_slot(cut, NULL, &slot) <= memory / 2 &&
           cached_bytes(cut, held_rows) <= memory / 4;
}

/* Shortens the strips until they fit, but not below `least`. */
static bool shorten(cli_cut *cut, int64_t least, int64_t held_rows) {
    while (!fits(cut, held_rows)) {
        const int64_t rows =
            cut->rows > IO_STRIP_ROWS
                ? vc_round_up(cut->rows - vc_max(cut->rows / 8, IO_STRIP_ROWS), IO_STRIP_ROWS)
                : cut->rows / 2;
        if (rows < least) {
            return false;
        }
        cut->rows = rows;
    }
    return true;
}

/* Panels cost little, but for a file in strips, which each of them decodes anew. Below half the
 * reach, a smaller piece saves little and costs much. */
static void fit(cli_cut *cut, int64_t held_rows) {
    const cli_strips *strips = cut->strips;
    const int64_t whole = cut->cols;
    const int64_t least_rows = vc_max(strips->reach_rows / 2, 1);
    const int64_t good_rows = vc_max(strips->reach_rows, IO_STRIP_ROWS);
    const bool has_strips = strips->reader->block_cols >= whole;
    const int64_t wanted = cut->rows;
    for (int64_t panels = 1;; panels += 1 + panels / 4) {
        const int64_t cols = vc_ceil_div(whole, panels);
        cut->cols =
            vc_min(vc_round_up(cols, cols > IO_PANEL_COLS / 2 ? IO_PANEL_COLS : LEAST_COLS), whole);
        cut->rows = wanted;
        const bool is_last = cols <= vc_max(LEAST_COLS, strips->reach_cols / 2);
        if (shorten(cut, has_strips || is_last ? least_rows : good_rows, held_rows) || is_last) {
            return;
        }
    }
}

cli_cut cli_cut_grid(const cli_strips *strips, int64_t held_rows) {
    const io_layout *layout = &strips->reader->layout;
    cli_cut cut = {strips, layout->rows, layout->cols, 0, 0, 0, 0};
    if (!strips->needs_whole) {
        const int64_t rows =
            vc_max(LEAST_STRIP_CELLS / cut.cols, STRIP_REACHES * strips->reach_rows);
        cut.rows = vc_min(vc_round_up(vc_max(rows, 1), IO_STRIP_ROWS), layout->rows);
        fit(&cut, held_rows);
    }
    cli_slot slot;
    cut.down = vc_ceil_div(layout->rows, cut.rows);
    cut.across = vc_ceil_div(layout->cols, cut.cols);
    cut.count = cut.down * cut.across * strips->bands;
    cut.slot_bytes = cli_lay_out_slot(&cut, NULL, &slot);
    return cut;
}
