/* A void is a block of results that has nothing but one invalid value in reach. All its results are
 * the same, so one is computed and copied. Each other stretch of blocks is one call. */
#include "base/cell.h"
#include "files/stream/pieces.h"

#define BLOCK_COLS 256
#define BLOCK_REACHES 4

static const char *cell_at(const vicinal_view *view, int64_t row, int64_t col) {
    return (const char *)view->data + row * view->row_stride + col * view->col_stride;
}

static bool is_uniform(const vicinal_view *view, int64_t col, int64_t cols) {
    const char *first = cell_at(view, 0, col);
    const size_t size = (size_t)view->col_stride;
    bool is_same = memcmp(first, first + size, (size_t)(cols - 1) * size) == 0;
    for (int64_t y = 1; is_same && y < view->rows; y++) {
        is_same = memcmp(first, cell_at(view, y, col), (size_t)cols * size) == 0;
    }
    return is_same;
}

/* `col` counts from the piece's first result. */
static bool is_void(const cli_strips *strips, const cli_piece *piece, int64_t col, int64_t cols) {
    const io_reader *reader = strips->reader;
    const vicinal_view *input = piece->inputs;
    const vicinal_view *output = piece->outputs;
    const vicinal_view *mask = piece->masks[0];
    const io_window results = {0, output->first_row, output->rows, output->first_col + col, cols};
    const io_window needed = cli_needed_by(strips, &results);
    const bool meets_rim = needed.rows < results.rows + 2 * strips->reach_rows ||
                           needed.cols < results.cols + 2 * strips->reach_cols;
    const int64_t left = needed.col - input->first_col;
    if (left < 0 || left + needed.cols > input->cols ||
        (meets_rim &&
         (strips->border == VICINAL_BORDER_CONSTANT || strips->border == VICINAL_BORDER_SKIP))) {
        return false;
    }
    const double value = io_cell_value(reader, cell_at(input, 0, left), 0);
    const bool is_exact = vc_type_is_float(input->type) || fabs(value) < 0x1p53;
    const bool is_invalid =
        isnan(value) || (mask && *cell_at(mask, 0, left)) ||
        (is_exact && value == io_stored_value(reader->layout.nodata, input->type));
    return is_invalid && is_uniform(input, left, needed.cols) &&
           (!mask || is_uniform(mask, left, needed.cols));
}

static void spread_first(const vicinal_view *view) {
    char *first = view->data;
    const size_t bytes = (size_t)(view->cols * view->col_stride);
    for (size_t done = (size_t)view->col_stride; done < bytes; done *= 2) {
        memcpy(first + done, first, done < bytes - done ? done : bytes - done);
    }
    for (int64_t y = 1; y < view->rows; y++) {
        memcpy(first + y * view->row_stride, first, bytes);
    }
}

static vicinal_status compute_stretch(const cli_strips *strips, const cli_piece *piece, int64_t col,
                                      int64_t cols, bool are_voids, vicinal_report *total) {
    cli_piece part = *piece;
    const int64_t rows = piece->outputs->rows;
    for (int i = 0; i < strips->results_at_once; i++) {
        part.outputs[i] = vicinal_view_region(&piece->outputs[i], 0, col, are_voids ? 1 : rows,
                                              are_voids ? 1 : cols);
    }
    const vicinal_status status = strips->compute(strips, &part);
    cli_add_report(strips->run, total);
    for (int i = 0; are_voids && i < strips->results_at_once; i++) {
        const vicinal_view all = vicinal_view_region(&piece->outputs[i], 0, col, rows, cols);
        spread_first(&all);
    }
    return status;
}

/* Neighboring voids overlap in what they read, so they hold the same value. */
vicinal_status cli_compute_piece(const cli_strips *strips, const cli_piece *piece,
                                 vicinal_report *total) {
    const int64_t cols = piece->outputs->cols;
    const int64_t block = vc_max(BLOCK_COLS, BLOCK_REACHES * strips->reach_cols);
    if (strips->varies_by_place || strips->needs_whole) {
        return compute_stretch(strips, piece, 0, cols, false, total);
    }
    vicinal_status status = VICINAL_OK;
    bool are_voids = is_void(strips, piece, 0, vc_min(block, cols));
    for (int64_t start = 0, end = 0; status == VICINAL_OK && start < cols; start = end) {
        bool next = false;
        do {
            end = vc_min(end + block, cols);
            next = end < cols && is_void(strips, piece, end - 1, vc_min(block, cols - end) + 1);
        } while (end < cols && next == are_voids);
        status = compute_stretch(strips, piece, start, end - start, are_voids, total);
        are_voids = next;
    }
    return status;
}
