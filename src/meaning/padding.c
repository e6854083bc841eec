#include "meaning/padding.h"

#include "base/number.h"
#include "engine/view.h"

#define TILE_ROWS 16
#define TILE_COLS 2048

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    vc_pad_cell(grid->plan, &grid->source, grid->targets, grid->target_count, layer, y, x);
}

static void pad_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                     vc_worker *worker) {
    (void)setup;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        for (int64_t x = tile->col; x < tile->col + tile->cols; x++) {
            reference(grid, tile->layer, y, x, worker);
        }
    }
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_grid_tiles(context, grid, TILE_ROWS, TILE_COLS, 0, pad_tile, NULL);
}

static const vc_grid_paths paths = {
    .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_pad_cuda)};

int64_t vc_padded_bytes(const vc_padding *padding, const vc_box *box) {
    return vc_round_up(box->layers * box->rows * box->cols * (vc_type_size(padding->type) + 1),
                       256);
}

vicinal_status vc_pad(vicinal_context *context, const vc_grid *grid, const vc_padding *padding,
                      const vc_box *box, char *memory, vc_source *copy) {
    const int size = vc_type_size(padding->type);
    const bool has_mask = grid->source.mask.data || grid->source.nodata_mask;
    char *mask = memory + box->layers * box->rows * box->cols * size;
    const vc_grid copying = {
        .source = grid->source,
        .targets = {{vc_dense_cells(memory, box->rows, box->cols * size, size), *box,
                     padding->type},
                    {vc_dense_cells(mask, box->rows, box->cols, 1), *box, VICINAL_BOOL}},
        .target_count = 1 + has_mask,
        .source_place = grid->source_place,
        .target_place = grid->source_place,
        .step_rows = 1,
        .step_cols = 1,
        .cpu_cost = 3,
        .reference_cost = 3,
        .paths = &paths,
        .plan = padding};
    *copy = (vc_source){.cells = copying.targets[0].cells,
                        .mask = has_mask ? copying.targets[1].cells : (vc_cells){0},
                        .y = {0, box->rows, box->rows, grid->source.y.border},
                        .x = {0, box->cols, box->cols, grid->source.y.border},
                        .type = padding->type};
    vc_source_set_nodata(copy, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    return vc_run_aside(context, &copying);
}
