/* The CPU path of the variance: sizes its tiles, and uses slide.h on those whose range is too wide
 * for planes of digits. */
#include "ops/focal/moments/cpu.h"

#include "ops/focal/moments/paths.h"
#include "ops/focal/moments/slide.h"

#define TILE_COLS 448
#define MOST_TABLE_BYTES ((int64_t)4 << 20)

static void slide_along(vc_moment_slider *slider, int64_t cols, vc_worker *worker) {
    const vc_footprint *footprint = slider->footprint;
    const bool is_slow = footprint->cells > 10000;
    uint64_t space[3 * VC_MOST_WORDS] = {0};
    for (int32_t i = 0; i < footprint->span_count; i++) {
        vc_moments_take_span(slider, footprint->spans[i]);
        if (is_slow && vc_worker_cancelled(worker)) {
            return;
        }
    }
    vc_moments_write(slider, space);
    for (int64_t i = 1; i < cols && !(is_slow && vc_worker_cancelled(worker)); i++) {
        vc_moments_step(slider);
        vc_moments_write(slider, space);
    }
}

static bool run_tile(vc_tile_work *work) {
    const vc_box *tile = &work->tile;
    vc_cutting cut;
    if (VC_AT_LEVEL(vc_moment_planes, work->context->isa)(work, &cut)) {
        vc_note_method(work->context, cut.is_packed ? "focal_moments_packed" : "focal_moments");
        return true;
    }
    vc_note_method(work->context, "focal_moments_slide");
    vc_moment_slider slider = {work->spec,      work->source, work->target,
                               work->footprint, cut.unit,     .words = cut.words};
    for (int64_t i = 0; i < tile->rows && !vc_worker_cancelled(work->worker); i++) {
        vc_moments_place(&slider, tile->layer, tile->row + i, tile->col);
        slide_along(&slider, tile->cols, work->worker);
    }
    return true;
}

vicinal_status vc_moments_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_tile_layout direct = vc_fit_tiles(
        context, grid, vc_clamp(8 * grid->reach_rows, 32, 512), TILE_COLS, MOST_TABLE_BYTES,
        vc_type_size(grid->source.type) <= 2 ? 3 : VC_MOST_MOMENT_PLANES);
    const vc_tile_layout layout = vc_consider_transform(context, grid, direct, 8);
    return vc_run_tiles(context, grid, &layout, run_tile, NULL);
}
