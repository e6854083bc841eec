/* Running a grid's work on the path that the context chooses. */
#include "engine/accelerator.h"
#include "engine/dispatch.h"
#include "engine/parts.h"

static vicinal_status check_cover(vicinal_context *context, const char *what, const vc_axis *axis,
                                  vc_axis needed) {
    bool covers = false;
    if (axis->border == VICINAL_BORDER_WRAP) {
        covers = axis->length >= axis->whole ||
                 vc_modulo(needed.first - axis->first, axis->whole) + needed.length <= axis->length;
    } else if (axis->first < 0 || axis->first + axis->length > axis->whole) {
        return VC_BAD_ARGUMENT(context, "the input region's %s run past the whole grid", what);
    } else {
        covers = axis->first <= needed.first &&
                 needed.first + needed.length <= axis->first + axis->length;
    }
    if (!covers) {
        return VC_BAD_ARGUMENT(
            context, "the input region holds %s %lld to %lld, but out needs %lld to %lld", what,
            (long long)axis->first, (long long)(axis->first + axis->length - 1),
            (long long)needed.first, (long long)(needed.first + needed.length - 1));
    }
    return VICINAL_OK;
}

vicinal_status vc_grid_check_cover(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    if (vc_grid_is_volume(grid)) {
        VC_TRY(
            check_cover(context, "layers", &grid->z,
                        vc_axis_needed(&grid->z, box->layer, box->layers, 1, grid->reach_layers)));
    }
    VC_TRY(check_cover(
        context, "rows", &grid->source.y,
        vc_axis_needed(&grid->source.y, box->row, box->rows, grid->step_rows, grid->reach_rows)));
    return check_cover(
        context, "columns", &grid->source.x,
        vc_axis_needed(&grid->source.x, box->col, box->cols, grid->step_cols, grid->reach_cols));
}

static int place_of(const vc_grid *grid) {
    return (int)vc_max(grid->source_place, grid->target_place);
}

typedef struct gpu_run {
    vicinal_context *context;
    int ordinal;
} gpu_run;

static vicinal_status run_on_gpu(void *state, const vc_grid *grid) {
    const gpu_run *run = state;
    return vc_gpu_run_grid(run->context, run->ordinal, grid);
}

static vicinal_status run_on(vicinal_context *context, int side, const void *argument) {
    const vc_grid *grid = argument;
    const vc_grid_paths *paths = grid->paths;
    if (side != VICINAL_HOST) {
        gpu_run run = {context, side - 1};
        return paths->whole_reference ? run_on_gpu(&run, grid)
                                      : vc_grid_in_parts(context, grid, run_on_gpu, &run);
    }
    vc_host_work *reference = paths->whole_reference ? paths->whole_reference : vc_grid_reference;
    return vc_grid_on_host(context, grid, false,
                           context->device == VC_DEVICE_REFERENCE ? reference : paths->cpu);
}

vicinal_status vc_grid_on_host(vicinal_context *context, const vc_grid *grid, bool reads_targets,
                               vc_host_work *work) {
    return place_of(grid) == VICINAL_HOST
               ? work(context, grid)
               : vc_gpu_through_host(context, place_of(grid) - 1, grid, reads_targets, work);
}

static vc_job job_of(const vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    int bytes = (1 + grid->more_channels) * vc_type_size(grid->source.type) +
                grid->target_count * vc_type_size(grid->targets[0].type);
    for (int i = 0; i < grid->other_count; i++) {
        bytes += vc_type_size(grid->others[i].type);
    }
    const double saved = vc_seconds_saved(context, grid->cpu_cost, bytes);
    const int64_t all_layers = vc_grid_is_volume(grid) ? grid->z.whole : box->layers;
    return (vc_job){.place = place_of(grid),
                    .saved = saved * (double)box->layers * (double)(box->rows * box->cols),
                    .saved_in_all = saved * (double)all_layers * (double)grid->source.y.whole *
                                    (double)grid->source.x.whole,
                    .is_in_place = grid->source.cells.data == grid->targets[0].cells.data,
                    .run = run_on,
                    .argument = grid};
}

vicinal_status vc_grid_run(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    if (box->layers == 0 || box->rows == 0 || box->cols == 0) {
        return VICINAL_OK;
    }
    VC_TRY(vc_grid_check_cover(context, grid));
    if (vc_min(grid->source_place, grid->target_place) != VICINAL_HOST &&
        grid->source_place != grid->target_place) {
        return VC_BAD_ARGUMENT(context, "the input and out lie on different GPUs");
    }
    const vc_job job = job_of(context, grid);
    const vc_part part = context->part;
    VC_TRY(vc_dispatch(context, &job));
    if (!context->verify) {
        return VICINAL_OK;
    }
    context->part = (vc_part){part.start + part.share, 0};
    return vc_grid_on_host(context, grid, true,
                           grid->paths->whole_verify ? grid->paths->whole_verify : vc_grid_verify);
}
