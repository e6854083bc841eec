/* Canny's detector on an image whose east and west edges are joined. A copy is widened by the
 * columns from the other side, and two runs on that, each with one threshold, give every pixel's
 * class. The host then follows the chains, which may cross the seam any number of times. */
#include "engine/view.h"
#include "meaning/padding.h"
#include "ops/edges/plan.h"

/* The source is the map of all ridges, and the other input that of the strong ones. */
static vicinal_status link_around(vicinal_context *context, const vc_grid *grid) {
    const vc_target *target = grid->targets;
    const int64_t rows = target->box.rows;
    const int64_t cols = grid->source.x.length;
    int64_t *stack = vc_allocate(context, (size_t)(rows * cols) * (sizeof *stack + 1));
    if (!stack) {
        return VICINAL_ERROR_MEMORY;
    }
    char *pixels = (char *)(stack + rows * cols);
    const vc_target classes = {
        vc_dense_cells(pixels, rows, cols, 1), {0, 0, 0, 1, rows, cols}, VICINAL_UINT8};
    for (int64_t y = 0; y < rows; y++) {
        const char *weak = vc_cell_at(&grid->source.cells, 0, y, 0);
        const char *strong = vc_cell_at(&grid->others[0].cells, 0, y, 0);
        for (int64_t x = 0; x < cols; x++) {
            pixels[y * cols + x] = (char)(strong[x] ? VC_STRONG : weak[x] ? VC_WEAK : VC_NO_EDGE);
        }
    }
    const vicinal_status status = vc_follow_chains(context, &classes, 0, true, stack);
    for (int64_t y = 0; status == VICINAL_OK && y < rows; y++) {
        for (int64_t x = target->box.col; x < target->box.col + target->box.cols; x++) {
            *vc_target_at(target, 0, y, x) = pixels[y * cols + x];
        }
    }
    vc_release(context, stack);
    return status;
}

static vicinal_status run_layer(vicinal_context *context, const vc_grid *grid) {
    const vc_edge_spec *given = grid->plan;
    const vc_part all = context->part;
    const int64_t margin = grid->reach_cols;
    const vc_box box = {0, 0, -margin, 1, grid->source.y.whole, grid->source.x.whole + 2 * margin};
    const vc_padding padding = {grid->source.type, 0};
    const int64_t copy_bytes = vc_padded_bytes(&padding, &box);
    const int64_t map_bytes = vc_round_up(box.rows * box.cols, 256);
    char *memory = NULL;
    vc_grid wide = *grid;
    vc_grid maps = *grid;
    VC_TRY(vc_store_reserve(context, grid->source_place, VC_PADDED_STORE,
                            (size_t)(copy_bytes + 2 * map_bytes), &memory));
    VC_TRY(vc_pad(context, grid, &padding, &box, memory, &wide.source));
    wide.target_place = grid->source_place;
    maps.other_count = 1;
    for (int is_strong = 0; is_strong < 2; is_strong++) {
        char *map = memory + copy_bytes + is_strong * map_bytes;
        vc_edge_spec spec = *given;
        spec.low = spec.high = is_strong ? given->high : given->low;
        spec.whole_low = spec.whole_high = is_strong ? given->whole_high : given->whole_low;
        spec.right = box.cols;
        wide.plan = &spec;
        wide.targets[0] = (vc_target){vc_dense_cells(map, box.rows, box.cols, 1),
                                      {0, 0, 0, 1, box.rows, box.cols},
                                      VICINAL_UINT8};
        context->part = vc_subpart(all, is_strong, 2);
        VC_TRY(vc_grid_run(context, &wide));
        *(is_strong ? maps.others : &maps.source) =
            (vc_source){.cells = vc_dense_cells(map + margin, box.rows, box.cols, 1),
                        .y = grid->source.y,
                        .x = grid->source.x,
                        .type = VICINAL_UINT8};
    }
    context->part = (vc_part){all.start + all.share, 0};
    return vc_grid_on_host(context, &maps, false, link_around);
}

vicinal_status vc_canny_around(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const vc_part all = context->part;
    for (int64_t layer = 0; box->rows > 0 && box->cols > 0 && layer < box->layers; layer++) {
        const vc_grid one = vc_grid_layers(grid, layer, 1);
        context->part = vc_subpart(all, layer, box->layers);
        VC_TRY(run_layer(context, &one));
    }
    return VICINAL_OK;
}
