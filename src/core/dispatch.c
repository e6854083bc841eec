/* Choosing where a grid's work runs. */
#include "core/grid.h"
#include "cuda/gpu.h"

#include <stdio.h>
#include <vicinal/system.h>

#define CUDA_START_SECONDS 1.0
#define CUDA_CALL_SECONDS 1e-3
#define BUS_BYTES_A_SECOND 8e9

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

static vicinal_status run_on_host(vicinal_context *context, const vc_grid *grid) {
    if (context->device == VC_DEVICE_REFERENCE) {
        context->report.device = context->report.kernel = "reference";
        return grid->paths->whole_reference ? grid->paths->whole_reference(context, grid)
                                            : vc_grid_reference(context, grid);
    }
    context->report.device = "cpu";
    context->report.isa = vc_isa_name(context->isa);
    return grid->paths->cpu(context, grid);
}

/* A caller that works region by region will come back with the rest, so starting CUDA is weighed
 * against the whole grid. */
static bool gpu_pays(const vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const double cpu = grid->cpu_cost * 1e-9 / vicinal_threads(context);
    const double bus = ((1 + grid->more_channels) * vc_type_size(grid->source.type) +
                        grid->target_count * vc_type_size(grid->targets[0].type)) /
                       BUS_BYTES_A_SECOND;
    const double saved = (cpu - bus) * (double)box->layers;
    return saved * (double)(box->rows * box->cols) > CUDA_CALL_SECONDS &&
           (context->gpus[0] ||
            saved * (double)grid->source.y.whole * (double)grid->source.x.whole >
                CUDA_START_SECONDS);
}

static vicinal_status run_on_gpu(vicinal_context *context, const vc_grid *grid, int ordinal) {
    snprintf(context->report_device, sizeof context->report_device, "cuda:%d", ordinal);
    context->report.device = context->report_device;
    return vc_gpu_run_grid(context, ordinal, grid);
}

static vicinal_status run_where_best(vicinal_context *context, const vc_grid *grid) {
    if (!context->auto_gpu_failed && gpu_pays(context, grid)) {
        if (vicinal_gpu_count(context) > 0) {
            const vicinal_status status = run_on_gpu(context, grid, 0);
            /* Work in place may have lost its input to a fault, though not to a lack of memory. */
            const bool may_retry = status == VICINAL_ERROR_MEMORY ||
                                   (status == VICINAL_ERROR_DEVICE &&
                                    (context->report.launches == 0 ||
                                     grid->source.cells.data != grid->targets[0].cells.data));
            if (!may_retry) {
                return status;
            }
            snprintf(context->warning, sizeof context->warning, "using the CPU: %.480s",
                     context->error);
            context->report.warning = context->warning;
        }
        context->auto_gpu_failed = true;
    }
    return run_on_host(context, grid);
}

static vicinal_status run(vicinal_context *context, const vc_grid *grid, int place) {
    if (context->device == VC_DEVICE_CPU || context->device == VC_DEVICE_REFERENCE) {
        return place == VICINAL_HOST
                   ? run_on_host(context, grid)
                   : vc_gpu_through_host(context, place - 1, grid, false, run_on_host);
    }
    if (place != VICINAL_HOST) {
        if (context->ordinal != VC_ANY_GPU && VICINAL_CUDA(context->ordinal) != place) {
            return VC_BAD_ARGUMENT(context, "device is cuda:%d, but the array lies on cuda:%d",
                                   context->ordinal, place - 1);
        }
        return run_on_gpu(context, grid, place - 1);
    }
    return context->device == VC_DEVICE_CUDA
               ? run_on_gpu(context, grid, (int)vc_max(context->ordinal, 0))
               : run_where_best(context, grid);
}

vicinal_status vc_grid_run(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    if (box->layers == 0 || box->rows == 0 || box->cols == 0) {
        return VICINAL_OK;
    }
    VC_TRY(check_cover(
        context, "rows", &grid->source.y,
        vc_axis_needed(&grid->source.y, box->row, box->rows, grid->step_rows, grid->reach_rows)));
    VC_TRY(check_cover(
        context, "columns", &grid->source.x,
        vc_axis_needed(&grid->source.x, box->col, box->cols, grid->step_cols, grid->reach_cols)));
    const int place = (int)vc_max(grid->source_place, grid->target_place);
    if (vc_min(grid->source_place, grid->target_place) != VICINAL_HOST &&
        grid->source_place != grid->target_place) {
        return VC_BAD_ARGUMENT(context, "the input and out lie on different GPUs");
    }
    VC_TRY(run(context, grid, place));
    if (!context->verify) {
        return VICINAL_OK;
    }
    context->part = (vc_part){1, 0};
    vc_host_work *verify = grid->paths->whole_verify ? grid->paths->whole_verify : vc_grid_verify;
    return place == VICINAL_HOST ? verify(context, grid)
                                 : vc_gpu_through_host(context, place - 1, grid, true, verify);
}
