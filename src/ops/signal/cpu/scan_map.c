/* Sizes the tiles of a scan conversion, keeps their maps, and runs them. */
#include "ops/signal/cpu/scan_map.h"

#define MOST_KEPT_BYTES ((size_t)128 << 20)
#define TILE_LAYERS 16

typedef struct kept_maps {
    vc_scan scan;
    vc_box box; /* empty unless the maps are complete */
    vc_buffer maps;
} kept_maps;

static void release_maps(vicinal_context *context, void *state) {
    vc_release(context, ((kept_maps *)state)->maps.allocation);
    vc_release(context, state);
}

static bool are_for(const kept_maps *kept, const vc_scan *scan, const vc_box *box) {
    const vc_scan *own = &kept->scan;
    return own->is_sector == scan->is_sector && own->lines == scan->lines &&
           own->samples == scan->samples && own->left == scan->left && own->top == scan->top &&
           own->pixel == scan->pixel && own->radius == scan->radius &&
           own->line_rate == scan->line_rate && kept->box.row == box->row &&
           kept->box.col == box->col && kept->box.rows == box->rows && kept->box.cols == box->cols;
}

/* Gives the setup its maps, unless they are too large to keep. */
static vicinal_status provide_maps(vicinal_context *context, const vc_grid *grid,
                                   vc_scan_setup *setup) {
    const vc_grid plane = vc_grid_layers(grid, grid->targets->box.layer, 1);
    const vc_box *box = &plane.targets->box;
    const size_t bytes =
        (size_t)vc_box_pieces(box, 1, setup->side, setup->side) * vc_tile_map_bytes(setup->side);
    kept_maps *kept = context->scan_map.state;
    if (bytes > MOST_KEPT_BYTES || (context->memory && bytes > context->memory / 2)) {
        return VICINAL_OK;
    }
    if (!kept) {
        if (!(kept = vc_allocate(context, sizeof *kept))) {
            return VICINAL_ERROR_MEMORY;
        }
        *kept = (kept_maps){0};
        context->scan_map = (vc_kept){kept, release_maps};
    }
    if (!are_for(kept, grid->plan, box)) {
        const vc_part all = context->part;
        kept->box = (vc_box){0};
        VC_TRY(vc_buffer_reserve(context, &kept->maps, bytes));
        setup->maps = kept->maps.data;
        context->part.share = 0;
        const vicinal_status status =
            vc_grid_tiles(context, &plane, setup->side, setup->side, sizeof(vc_scan_scratch),
                          VC_AT_LEVEL(vc_map_tile, context->isa), setup);
        context->part = all;
        VC_TRY(status);
        kept->scan = *(const vc_scan *)grid->plan;
        kept->box = *box;
    }
    setup->maps = kept->maps.data;
    return VICINAL_OK;
}

/* Coarse pixels get small tiles, so that the samples under one can still be copied. */
vicinal_status vc_scan_cpu(vicinal_context *context, const vc_grid *grid) {
    const double pixel = ((const vc_scan *)grid->plan)->pixel;
    vc_scan_setup setup = {VC_SCAN_SIDE / (pixel <= 3 ? 1 : pixel <= 12 ? 2 : 4), NULL};
    vc_note_method(context, "scan");
    VC_TRY(provide_maps(context, grid, &setup));
    return vc_grid_deep_tiles(context, grid, TILE_LAYERS, setup.side, setup.side,
                              sizeof(vc_scan_scratch) +
                                  (setup.maps ? 0 : vc_tile_map_bytes(setup.side)),
                              VC_AT_LEVEL(vc_scan_tile, context->isa), &setup);
}
