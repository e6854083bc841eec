/* Choosing the size of a grid's pieces, and laying one out in a slot. */
#include "engine/pieces.h"

#include "engine/view.h"

/* A piece of this size is small enough for copies to overlap with kernels, and large enough to use
 * the bus well. */
#define PIECE_BYTES ((int64_t)12 << 20)
#define PIECE_REACHES 8 /* rows of a piece, in reaches, so that halos stay cheap */

/* Packing a row takes as long to start as it takes to copy about this many bytes. */
#define ROW_START_BYTES 512

/* Cutting a volume only so that copies and kernels overlap may raise the uploads by this factor. */
#define CHEAP_HALOS 1.25

static int64_t padded(int64_t bytes) { return vc_round_up(bytes, 256); }

/* The most input cells along an axis that `length` results need. */
static int64_t input_length(const vc_axis *axis, int64_t length, int64_t step, int64_t reach) {
    return vc_min(length * step + 2 * reach, axis->whole);
}

static int64_t input_layers(const vc_grid *grid, int64_t layers) {
    return vc_grid_is_volume(grid) ? input_length(&grid->z, layers, 1, grid->reach_layers) : layers;
}

static int64_t input_rows(const vc_grid *grid, int64_t rows) {
    return input_length(&grid->source.y, rows, grid->step_rows, grid->reach_rows);
}

static int64_t input_cols(const vc_grid *grid, int64_t cols) {
    return input_length(&grid->source.x, cols, grid->step_cols, grid->reach_cols);
}

static vc_pieces measure(const vc_grid *grid, int64_t layers, int64_t rows, int64_t cols) {
    const vc_source *source = &grid->source;
    vc_pieces plan = {.layers = layers, .rows = rows, .cols = cols};
    if (grid->source_place == VICINAL_HOST) {
        const int64_t cells =
            input_layers(grid, layers) * input_rows(grid, rows) * input_cols(grid, cols);
        plan.channel = padded(cells * vc_type_size(source->type));
        plan.mask = plan.channel * (1 + grid->more_channels);
        plan.slot_bytes = plan.mask + (source->mask.data ? padded(cells) : 0);
        for (int i = 0; i < grid->other_count; i++) {
            plan.others[i] = plan.slot_bytes;
            plan.slot_bytes += padded(cells * vc_type_size(grid->others[i].type));
        }
    }
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        plan.targets[i] = plan.slot_bytes;
        plan.slot_bytes += padded(layers * rows * cols * vc_type_size(grid->targets[i].type));
    }
    return plan;
}

static int64_t widest_cell(const vc_grid *grid) {
    return vc_max(vc_type_size(grid->source.type), vc_type_size(grid->targets[0].type));
}

/* Layers that need no halo are cut apart first, then strips of rows, and then columns. */
static vc_pieces cut_planes(const vc_grid *grid, int64_t slot_budget) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t row_bytes = box->cols * widest_cell(grid);
    const int64_t rows =
        vc_max(vc_ceil_div(PIECE_BYTES, row_bytes), PIECE_REACHES * grid->reach_rows);
    vc_pieces plan = measure(grid, vc_clamp(PIECE_BYTES / (row_bytes * box->rows), 1, box->layers),
                             vc_min(rows, box->rows), box->cols);
    /* Where results need whole lines, only cuts between the lines save anything. */
    const bool needs_rows = grid->reach_cols >= grid->source.x.whole;
    const bool needs_cols = grid->reach_rows >= grid->source.y.whole;
    const int64_t least_rows = needs_rows == needs_cols ? 16 : needs_rows ? 1 : box->rows;
    const int64_t least_cols = needs_rows == needs_cols ? 2 * (int64_t)VC_PIECE_COLS
                               : needs_cols             ? 1
                                                        : box->cols;
    while (plan.slot_bytes > slot_budget &&
           (plan.layers > 1 || plan.rows > least_rows || plan.cols > least_cols)) {
        if (plan.layers > 1) {
            plan = measure(grid, plan.layers / 2, plan.rows, plan.cols);
        } else if (plan.rows > least_rows &&
                   (plan.rows > 2 * grid->reach_rows || plan.rows * 8 > plan.cols ||
                    plan.cols <= least_cols)) {
            plan = measure(grid, 1, vc_ceil_div(plan.rows, 2), plan.cols);
        } else {
            plan =
                measure(grid, 1, plan.rows,
                        vc_round_up(plan.cols / 2, plan.cols > VC_PIECE_COLS ? VC_PIECE_COLS : 1));
        }
    }
    return plan;
}

/* The cost of uploading a piece's input, halos included, in bytes for each result. */
static double upload_cost(const vc_grid *grid, const vc_pieces *plan) {
    const int64_t row_bytes =
        input_cols(grid, plan->cols) * vc_type_size(grid->source.type) + ROW_START_BYTES;
    return (double)(input_layers(grid, plan->layers) * input_rows(grid, plan->rows)) *
           (double)row_bytes / (double)(plan->layers * plan->rows * plan->cols);
}

/* Halves a piece along the axis that leaves the uploads cheapest, and says whether any axis could
 * be. A side that is no longer than its reach is not halved: the input is then mostly halo, so that
 * would nearly double the uploads and save little memory. This also keeps lines whole where the
 * results need whole lines. */
static bool halve(const vc_grid *grid, vc_pieces *plan) {
    const int64_t layers = plan->layers;
    const int64_t rows = plan->rows;
    const int64_t cols = plan->cols;
    vc_pieces halves[3];
    int count = 0;
    if (layers > grid->reach_layers) {
        halves[count++] = measure(grid, vc_ceil_div(layers, 2), rows, cols);
    }
    if (rows > vc_max(grid->reach_rows / grid->step_rows, 1)) {
        halves[count++] = measure(grid, layers, vc_ceil_div(rows, 2), cols);
    }
    const bool holds_lines =
        grid->reach_layers >= grid->z.whole || grid->reach_rows >= grid->source.y.whole;
    const int64_t unit = cols <= VC_PIECE_COLS && holds_lines && count == 0 ? 1 : VC_PIECE_COLS;
    if (cols > vc_max(grid->reach_cols / grid->step_cols, unit)) {
        halves[count++] = measure(grid, layers, rows, vc_round_up(vc_ceil_div(cols, 2), unit));
    }
    for (int i = 0; i < count; i++) {
        if (i == 0 || upload_cost(grid, &halves[i]) < upload_cost(grid, plan)) {
            *plan = halves[i];
        }
    }
    return count > 0;
}

/* With a halo of layers, thin slabs would be uploaded many times over. So the whole box is halved
 * along any axis until a piece fits the budget, and on toward PIECE_BYTES while halos stay cheap.
 */
static vc_pieces cut_volume(const vc_grid *grid, int64_t slot_budget) {
    const vc_box *box = &grid->targets[0].box;
    vc_pieces plan = measure(grid, box->layers, box->rows, box->cols);
    const double cheap = CHEAP_HALOS * upload_cost(grid, &plan);
    for (vc_pieces half = plan; halve(grid, &half); plan = half) {
        const bool is_large = plan.layers * plan.rows * plan.cols * widest_cell(grid) > PIECE_BYTES;
        if (plan.slot_bytes <= slot_budget && (!is_large || upload_cost(grid, &half) > cheap)) {
            break;
        }
    }
    return plan;
}

vc_pieces vc_choose_pieces(const vc_grid *grid, int64_t slot_budget) {
    return grid->reach_layers > 0 ? cut_volume(grid, slot_budget) : cut_planes(grid, slot_budget);
}

static vc_box piece_box(const vc_grid *grid, const vc_pieces *plan, int64_t index) {
    return vc_box_piece(&grid->targets[0].box, plan->layers, plan->rows, plan->cols, index);
}

/* What the uploads of one piece have in common. */
typedef struct piece_upload {
    struct vc_gpu *gpu;
    vc_piece_copy *copy;
    vc_axis z;  /* the layers that the host's arrays hold */
    vc_box box; /* of the input that the piece needs */
    char *slot;
} piece_upload;

/* Uploads `cells`, which hold the region of `source`, and points them at their copy. */
static vicinal_status send_cells(const piece_upload *up, const vc_source *source, vc_cells *cells,
                                 int size, int64_t offset) {
    const vc_transfer transfer = {.host = *cells,
                                  .z = up->z,
                                  .y = source->y,
                                  .x = source->x,
                                  .size = size,
                                  .swap = source->swapped,
                                  .box = up->box,
                                  .device = up->slot + offset};
    *cells = vc_dense_cells(transfer.device, up->box.rows, up->box.cols * size, size);
    return up->copy(up->gpu, &transfer);
}

static vicinal_status send_inputs(const piece_upload *up, const vc_pieces *plan, vc_grid *piece) {
    vc_source *source = &piece->source;
    const int size = vc_type_size(source->type);
    for (int i = 1; i <= piece->more_channels; i++) {
        vc_cells channel = source->cells;
        channel.data += i * piece->channel_stride;
        VC_TRY(send_cells(up, source, &channel, size, i * plan->channel));
    }
    piece->channel_stride = plan->channel;
    VC_TRY(send_cells(up, source, &source->cells, size, 0));
    if (source->mask.data) {
        VC_TRY(send_cells(up, source, &source->mask, 1, plan->mask));
    }
    for (int i = 0; i < piece->other_count; i++) {
        vc_source *other = &piece->others[i];
        VC_TRY(send_cells(up, other, &other->cells, vc_type_size(other->type), plan->others[i]));
    }
    return VICINAL_OK;
}

vicinal_status vc_send_piece(struct vc_gpu *gpu, const vc_grid *grid, const vc_pieces *plan,
                             int64_t index, char *slot, vc_piece_copy *upload, vc_grid *piece) {
    const vc_box box = piece_box(grid, plan, index);
    *piece = vc_grid_part(grid, &box);
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        const int size = vc_type_size(grid->targets[i].type);
        piece->targets[i].cells =
            vc_dense_cells(slot + plan->targets[i], box.rows, box.cols * size, size);
    }
    if (grid->source_place != VICINAL_HOST) {
        return VICINAL_OK;
    }
    /* The piece of a batch has only its own layers already, numbered from 0. */
    vc_axis held = {.length = box.layers};
    vc_axis z = held;
    if (vc_grid_is_volume(grid)) {
        held = grid->z;
        piece->z = z = vc_axis_needed(&held, box.layer, box.layers, 1, grid->reach_layers);
    }
    const vc_axis y =
        vc_axis_needed(&grid->source.y, box.row, box.rows, grid->step_rows, grid->reach_rows);
    const vc_axis x =
        vc_axis_needed(&grid->source.x, box.col, box.cols, grid->step_cols, grid->reach_cols);
    const piece_upload up = {
        gpu, upload, held, {z.first, y.first, x.first, z.length, y.length, x.length}, slot};
    VC_TRY(send_inputs(&up, plan, piece));
    for (int i = -1; i < grid->other_count; i++) {
        vc_source *sent = i < 0 ? &piece->source : &piece->others[i];
        sent->y = y;
        sent->x = x;
        sent->swapped = false;
    }
    return VICINAL_OK;
}

// NOLINTBEGIN(readability-non-const-parameter): a transfer has one type for both directions
vicinal_status vc_fetch_piece(struct vc_gpu *gpu, const vc_grid *grid, const vc_pieces *plan,
                              int64_t index, char *slot, vc_piece_copy *download) {
    // NOLINTEND(readability-non-const-parameter)
    const vc_box *whole = &grid->targets[0].box;
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        const vc_transfer transfer = {.host = grid->targets[i].cells,
                                      .z = {.first = whole->layer, .length = whole->layers},
                                      .y = {.first = whole->row, .length = whole->rows},
                                      .x = {.first = whole->col, .length = whole->cols},
                                      .size = vc_type_size(grid->targets[i].type),
                                      .box = piece_box(grid, plan, index),
                                      .device = slot + plan->targets[i]};
        VC_TRY(download(gpu, &transfer));
    }
    return VICINAL_OK;
}
