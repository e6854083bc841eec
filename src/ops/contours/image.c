#include "ops/contours/image.h"

#include "base/number.h"
#include "engine/cuda/gpu.h"
#include "engine/view.h"
#include "ops/objects/job.h"

#define MOST_SIDE (1 << 30)

vicinal_status vc_open_image(vicinal_context *context, vc_grid *grid, const vicinal_view *image,
                             const vicinal_view *mask, vicinal_number nodata) {
    VC_TRY(vc_grid_open(context, grid, image, mask, NULL, 0));
    const vc_source *source = &grid->source;
    if (source->y.first || source->x.first || source->y.whole != image->rows ||
        source->x.whole != image->cols) {
        return VC_BAD_ARGUMENT(context, "image must be whole, not a region: a contour may run "
                                        "anywhere");
    }
    if (vc_type_is_complex(image->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "image must be real, not complex");
    }
    if (vc_view_is_empty(image)) {
        grid->source_place = VICINAL_HOST;
    } else if (image->rows > MOST_SIDE || image->cols > MOST_SIDE) {
        return VC_BAD_ARGUMENT(context, "image is too large: the limit is 2^30 rows and columns");
    } else {
        grid->targets[0].box = (vc_box){0, 0, 0, image->layers, image->rows, image->cols};
    }
    vc_source_set_nodata(&grid->source, nodata);
    return VICINAL_OK;
}

vc_contour_call vc_call_on_image(const vc_grid *grid, double cost) {
    const double cells = (double)vc_box_pieces(&grid->targets[0].box, 1, 1, 1);
    return (vc_contour_call){.place = grid->source_place,
                             .cpu_cost = cells * cost,
                             .bytes = cells * vc_type_size(grid->source.type),
                             .plan = grid};
}

typedef struct image_job {
    const vc_engine *engine;
    const vc_grid *grid;
    vc_image_work *work;
    vc_result *result;
} image_job;

static vicinal_status work_on(const image_job *job, const vc_source *brought) {
    vc_grid grid = *job->grid;
    grid.source.cells = brought->cells;
    grid.source.mask = brought->mask;
    grid.source.swapped = brought->swapped;
    grid.source_place = job->engine->place;
    return job->work(job->engine, &grid, job->result);
}

static vicinal_status on_host(vicinal_context *context, const vc_grid *stage) {
    (void)context;
    return work_on(stage->plan, &stage->source);
}

#ifdef VC_HAVE_CUDA
static vicinal_status on_gpu(vc_gpu *gpu, const vc_grid *piece) {
    (void)gpu;
    return work_on(((const vc_grid *)piece->plan)->plan, &piece->source);
}
#endif

vicinal_status vc_with_whole_image(const vc_engine *engine, const vc_grid *grid,
                                   vc_image_work *work, vc_result *result) {
    const image_job job = {engine, grid, work, result};
    vc_grid stage = *grid;
    stage.plan = &job;
    if (grid->targets->box.layers == 0) {
        return work_on(&job, &grid->source);
    }
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        static const vc_grid_paths paths = {.cuda = on_gpu};
        stage.target_place = grid->source_place;
        VC_TRY(grid->source_place == VICINAL_HOST
                   ? VICINAL_OK
                   : vc_gpu_check_memory(engine->context, engine->place - 1, "image",
                                         grid->source.cells.data));
        return vc_stream_whole(engine->gpu, &stage, &paths);
    }
#endif
    return vc_grid_on_host(engine->context, &stage, false, on_host);
}
