/* Streaming host arrays through a GPU in pieces. Two pieces are on the device at a time: while one
 * is computed, the results of the one before come down and the input of the next goes up. */
#include "engine/cuda/device.h"
#include "engine/view.h"

#include <sys/mman.h>

#include <vicinal/system.h>

/* Small enough to overlap well, large enough for the bus. */
#define PIECE_BYTES ((int64_t)12 << 20)
#define PIECE_REACHES 8 /* rows of a piece, in reaches, so that halos stay cheap */

typedef struct pieces {
    int64_t layers, rows, cols;
    int64_t channel, mask, others[VC_MAX_OTHERS],
        targets[VC_MAX_OUTPUTS]; /* where they start in a slot, after the input */
    int64_t slot_bytes;
} pieces;

static int64_t padded(int64_t bytes) { return vc_round_up(bytes, 256); }

static pieces measure(const vc_grid *grid, int64_t layers, int64_t rows, int64_t cols) {
    const vc_source *source = &grid->source;
    pieces plan = {.layers = layers, .rows = rows, .cols = cols};
    if (grid->source_place == VICINAL_HOST) {
        const int64_t cells =
            layers * vc_min(rows * grid->step_rows + 2 * grid->reach_rows, source->y.whole) *
            vc_min(cols * grid->step_cols + 2 * grid->reach_cols, source->x.whole);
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

static pieces choose_pieces(const vc_grid *grid, int64_t slot_budget) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t row_bytes =
        box->cols * vc_max(vc_type_size(grid->source.type), vc_type_size(grid->targets[0].type));
    const int64_t rows =
        vc_max(vc_ceil_div(PIECE_BYTES, row_bytes), PIECE_REACHES * grid->reach_rows);
    pieces plan = measure(grid, vc_clamp(PIECE_BYTES / (row_bytes * box->rows), 1, box->layers),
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

static vicinal_status upload_cells(vc_gpu *gpu, const vc_source *source, vc_cells *cells, int size,
                                   const vc_box *box, char *device) {
    const vc_transfer transfer = {*cells,          source->y, source->x, size,
                                  source->swapped, *box,      device};
    *cells = vc_dense_cells(device, box->rows, box->cols * size, size);
    return vc_upload(gpu, &transfer);
}

/* Makes `piece` the grid of one box, with its input on the way to the device. */
static vicinal_status send_piece(vc_gpu *gpu, const vc_grid *grid, const pieces *plan,
                                 const vc_box *box, char *slot, vc_grid *piece) {
    vc_source *source = &piece->source;
    *piece = vc_grid_layers(grid, box->layer, box->layers);
    for (int i = 0; i < grid->target_count; i++) {
        vc_target *target = &piece->targets[i];
        const int size = vc_type_size(target->type);
        target->cells.data = vc_target_at(target, 0, box->row, box->col);
        target->box = *box;
        target->box.layer = 0;
        if (grid->target_place == VICINAL_HOST) {
            target->cells =
                vc_dense_cells(slot + plan->targets[i], box->rows, box->cols * size, size);
        }
    }
    if (grid->source_place != VICINAL_HOST) {
        return VICINAL_OK;
    }
    const vc_axis y =
        vc_axis_needed(&source->y, box->row, box->rows, grid->step_rows, grid->reach_rows);
    const vc_axis x =
        vc_axis_needed(&source->x, box->col, box->cols, grid->step_cols, grid->reach_cols);
    const vc_box input = {0, y.first, x.first, box->layers, y.length, x.length};
    for (int i = 1; i <= grid->more_channels; i++) {
        vc_cells channel = source->cells;
        channel.data += i * grid->channel_stride;
        VC_TRY(upload_cells(gpu, source, &channel, vc_type_size(source->type), &input,
                            slot + i * plan->channel));
    }
    piece->channel_stride = plan->channel;
    VC_TRY(upload_cells(gpu, source, &source->cells, vc_type_size(source->type), &input, slot));
    if (source->mask.data) {
        VC_TRY(upload_cells(gpu, source, &source->mask, 1, &input, slot + plan->mask));
    }
    for (int i = 0; i < grid->other_count; i++) {
        vc_source *other = &piece->others[i];
        VC_TRY(upload_cells(gpu, other, &other->cells, vc_type_size(other->type), &input,
                            slot + plan->others[i]));
    }
    for (int i = -1; i < grid->other_count; i++) {
        vc_source *sent = i < 0 ? source : &piece->others[i];
        sent->y = y;
        sent->x = x;
        sent->swapped = false;
    }
    VC_CUDA(gpu, cudaEventRecord(gpu->uploaded, gpu->up.stream));
    VC_CUDA(gpu, cudaStreamWaitEvent(gpu->stream, gpu->uploaded, 0));
    return VICINAL_OK;
}

/* Afterwards the piece's slot is free again. */
static vicinal_status fetch_piece(vc_gpu *gpu, const vc_grid *grid, const pieces *plan,
                                  int64_t index) {
    const vc_box *whole = &grid->targets[0].box;
    char *slot = gpu->staging.data + index % 2 * plan->slot_bytes;
    VC_CUDA(gpu, cudaEventSynchronize(gpu->computed[index % 2]));
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        const vc_transfer transfer = {
            .host = grid->targets[i].cells,
            .y = {.first = whole->row, .length = whole->rows},
            .x = {.first = whole->col, .length = whole->cols},
            .size = vc_type_size(grid->targets[i].type),
            .box = vc_box_piece(whole, plan->layers, plan->rows, plan->cols, index),
            .device = slot + plan->targets[i]};
        VC_TRY(vc_download(gpu, &transfer));
    }
    return VICINAL_OK;
}

#ifdef MADV_POPULATE_WRITE
#define HUGE_PAGE ((int64_t)2 << 20)

static void map_page(const void *first, int64_t index, vc_worker *worker) {
    (void)worker;
    madvise((char *)first + index * HUGE_PAGE, HUGE_PAGE, MADV_POPULATE_WRITE);
}
#endif

/* A download covers only a few huge pages, so most of its threads would wait for their faults. */
static vicinal_status map_target(vicinal_context *context, const vc_target *target) {
#ifdef MADV_POPULATE_WRITE
    const vc_box *box = &target->box;
    const int size = vc_type_size(target->type);
    const vc_cells dense = vc_dense_cells(target->cells.data, box->rows, box->cols * size, size);
    const int64_t lead = (int64_t)(-(uintptr_t)dense.data % HUGE_PAGE);
    const int64_t pages = (box->layers * dense.layer_stride - lead) / HUGE_PAGE;
    if (pages > 1 && target->cells.col_stride == size &&
        target->cells.row_stride == dense.row_stride &&
        (box->layers == 1 || target->cells.layer_stride == dense.layer_stride)) {
        return vc_parallel(context, vicinal_threads(context), pages, 0, map_page,
                           dense.data + lead);
    }
#endif
    (void)context, (void)target;
    return VICINAL_OK;
}

static vicinal_status stream_pieces(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = gpu->context;
    const vc_box *whole = &grid->targets[0].box;
    size_t budget = 0;
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_TRY(vc_gpu_budget(gpu, &budget));
    /* Half of the budget goes to the two slots, and half stays for the operation's scratch. */
    const pieces plan = choose_pieces(grid, (int64_t)budget / 4);
    const int64_t count = vc_box_pieces(whole, plan.layers, plan.rows, plan.cols);
    gpu->staged = (size_t)(plan.slot_bytes * vc_min(count, 2));
    VC_TRY(vc_device_reserve(gpu, &gpu->staging, gpu->staged));

    const vc_part call = context->part;
    context->part = (vc_part){call.start, 0};
    for (int i = 0; grid->target_place == VICINAL_HOST && i < grid->target_count; i++) {
        VC_TRY(map_target(context, &grid->targets[i]));
    }
    for (int64_t index = 0; index < count; index++) {
        const vc_box box = vc_box_piece(whole, plan.layers, plan.rows, plan.cols, index);
        const vc_part part = vc_subpart(call, index, count);
        vc_grid piece;
        context->part = (vc_part){part.start, 0};
        VC_TRY(send_piece(gpu, grid, &plan, &box, gpu->staging.data + index % 2 * plan.slot_bytes,
                          &piece));
        context->part = part;
        VC_TRY(grid->paths->cuda(gpu, &piece));
        VC_CUDA(gpu, cudaEventRecord(gpu->computed[index % 2], gpu->stream));
        context->part = (vc_part){part.start + part.share, 0};
        if (index > 0) {
            VC_TRY(fetch_piece(gpu, grid, &plan, index - 1));
        }
    }
    return fetch_piece(gpu, grid, &plan, count - 1);
}

vicinal_status vc_gpu_stream(vc_gpu *gpu, const vc_grid *grid) {
    const bool is_resident =
        grid->source_place != VICINAL_HOST && grid->target_place != VICINAL_HOST;
    return is_resident ? grid->paths->cuda(gpu, grid) : stream_pieces(gpu, grid);
}

static vicinal_status run_grid(vc_gpu *gpu, const void *argument) {
    const vc_grid *grid = argument;
    VC_TRY(vc_gpu_check_places(gpu, grid));
    return grid->paths->whole_reference ? grid->paths->cuda(gpu, grid) : vc_gpu_stream(gpu, grid);
}

vicinal_status vc_gpu_run_grid(vicinal_context *context, int ordinal, const vc_grid *grid) {
    return vc_gpu_run(context, ordinal, run_grid, grid);
}
