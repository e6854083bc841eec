/* The CPU path of the shares: sets up the window sums that they need. */
#include "ops/focal/shares/cpu.h"

#include "sums/rolling/rolling.h"

static vicinal_status run_pairs(vicinal_context *context, const vc_grid *grid,
                                const vc_tile_layout *layout, vc_pair_windows *pairs,
                                void *taps[VC_PAIR_KINDS]) {
    VC_TRY(vc_pair_footprints(context, grid, pairs->footprints));
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        vc_focal_plan plan = *(const vc_focal_plan *)grid->plan;
        vc_grid of_pairs = *grid;
        plan.footprint = pairs->footprints[kind];
        of_pairs.plan = &plan;
        pairs->layouts[kind] = *layout;
        VC_TRY(vc_create_taps(context, &of_pairs, &pairs->layouts[kind], &taps[kind]));
    }
    return vc_run_tiles(context, grid, layout, VC_AT_LEVEL(vc_edge_density_tile, context->isa),
                        pairs);
}

static vicinal_status run_tiles(vicinal_context *context, const vc_grid *grid) {
    const vc_tile_layout layout = vc_lay_out_sums(context, grid);
    vc_note_method(context, "share_tables");
    if (((const vc_focal_plan *)grid->plan)->spec.stat == VICINAL_STAT_FRACTION) {
        return vc_run_tiles(context, grid, &layout, VC_AT_LEVEL(vc_fraction_tile, context->isa),
                            NULL);
    }
    vc_pair_windows pairs = {0};
    void *taps[VC_PAIR_KINDS] = {NULL};
    const vicinal_status status = run_pairs(context, grid, &layout, &pairs, taps);
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        vc_release(context, taps[kind]);
        vc_footprint_release(context, &pairs.footprints[kind]);
    }
    return status;
}

vicinal_status vc_shares_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_roll_or_run(context, grid, run_tiles);
}
