/* Computing a piece, less the blocks that have nothing but one missing value in reach. All results
 * of such an empty block are the same, so one is computed and copied. Each other stretch of blocks
 * is one call. */
#include "files/stream/stream.h"

#define BLOCK_COLS 256
#define BLOCK_REACHES 4

static bool is_uniform(const char *first, int64_t size, const vc_box *held, int64_t cols) {
    bool is_same = memcmp(first, first + size, (size_t)((cols - 1) * size)) == 0;
    for (int64_t y = 1; is_same && y < held->rows; y++) {
        is_same = memcmp(first, first + y * held->cols * size, (size_t)(cols * size)) == 0;
    }
    return is_same;
}

/* `col` counts from the piece's first result. */
static bool is_empty(const io_stream *stream, const io_piece *piece, int64_t col, int64_t cols) {
    const vicinal_plan *plan = &stream->plan;
    const vicinal_grid *input = piece->inputs->grid;
    vc_box block = piece->box;
    block.col += col;
    block.cols = cols;
    const vc_box needed = io_needed_by(stream, block);
    const bool meets_edge = needed.rows < block.rows + 2 * plan->reach[1] ||
                            needed.cols < block.cols + 2 * plan->reach[2];
    const int64_t left = needed.col - piece->needed.col;
    if (left < 0 || left + needed.cols > piece->needed.cols || (meets_edge && plan->minds_edges)) {
        return false;
    }
    const int size = vc_type_size(input->type);
    const char *cells = (const char *)input->data + left * size;
    const char *mask = input->mask ? (const char *)input->mask + left : NULL;
    const double value = io_value_at(cells, 0, input->type, input->flags);
    const bool is_exact = vc_type_is_float(input->type) || fabs(value) < 0x1p53;
    const bool is_missing = isnan(value) || (mask && *mask) ||
                            (is_exact && value == io_stored_value(plan->nodata, input->type));
    return is_missing && is_uniform(cells, size, &piece->needed, needed.cols) &&
           (!mask || is_uniform(mask, 1, &piece->needed, needed.cols));
}

static void spread_first(char *first, size_t size, const vc_box *made, int64_t cols) {
    const size_t bytes = (size_t)cols * size;
    for (size_t done = size; done < bytes; done *= 2) {
        memcpy(first + done, first, done < bytes - done ? done : bytes - done);
    }
    for (int64_t y = 1; y < made->rows; y++) {
        memcpy(first + (size_t)(y * made->cols) * size, first, bytes);
    }
}

static bool compute_stretch(io_stream *stream, const io_piece *piece, int64_t col, int64_t cols,
                            bool is_copied) {
    const vc_box *made = &piece->made;
    const int64_t size = vc_type_size(stream->plan.results->type);
    const int64_t strides[] = {made->rows * made->cols * size, made->cols * size, size, size};
    const int64_t origins[] = {made->layer, made->row, made->col + col, stream->volume};
    const int64_t shape[] = {made->layers, is_copied ? 1 : made->rows, is_copied ? 1 : cols, 1};
    vicinal_grid grids[VICINAL_MAX_OUTPUTS];
    vicinal_data outputs[VICINAL_MAX_OUTPUTS];
    for (int i = 0; i < stream->result_count; i++) {
        vicinal_grid_init(&grids[i], sizeof *grids,
                          piece->results + (i * io_box_cells(made) + col) * size,
                          stream->plan.results->type, stream->plan.axis_count, shape);
        grids[i].strides = strides;
        grids[i].origins = origins;
        grids[i].wholes = stream->plan.shape;
        outputs[i] = (vicinal_data){.grid = &grids[i]};
    }
    vicinal_request request = io_stream_request(stream, piece->inputs);
    request.outputs = outputs;
    request.output_count = (size_t)stream->result_count;
    const bool ok = io_record(stream->job, vicinal_call(stream->job->context, &request));
    for (int i = 0; ok && is_copied && i < stream->result_count; i++) {
        spread_first(grids[i].data, (size_t)size, made, cols);
    }
    return ok;
}

/* Neighboring empty blocks overlap in what they read, so they hold the same value. */
bool io_compute_piece(io_stream *stream, const io_piece *piece) {
    const int64_t cols = piece->made.cols;
    const int64_t block = vc_max(BLOCK_COLS, BLOCK_REACHES * stream->plan.reach[2]);
    if (!stream->plan.is_local || piece->needed.layers > 1) {
        return compute_stretch(stream, piece, 0, cols, false);
    }
    bool ok = true;
    bool are_empty = is_empty(stream, piece, 0, vc_min(block, cols));
    for (int64_t start = 0, end = 0; ok && start < cols; start = end) {
        bool next = false;
        do {
            end = vc_min(end + block, cols);
            next = end < cols && is_empty(stream, piece, end - 1, vc_min(block, cols - end) + 1);
        } while (end < cols && next == are_empty);
        ok = compute_stretch(stream, piece, start, end - start, are_empty);
        are_empty = next;
    }
    return ok;
}
