/* Choosing the reference, the CPU or a GPU for a job, and falling back from a GPU that fails. */
#include "engine/dispatch.h"

#include "engine/accelerator.h"

#include <stdio.h>
#include <vicinal/system.h>

#define CUDA_START_SECONDS 1.0
#define CUDA_CALL_SECONDS 2e-4
#define BUS_BYTES_A_SECOND 13e9
#define FURTHER_THREAD 0.7 /* the speed that each further thread adds, where the first has 1 */

double vc_seconds_saved(const vicinal_context *context, double nanoseconds, double bytes) {
    const double speed = 1 + FURTHER_THREAD * (vicinal_threads(context) - 1);
    return nanoseconds * 1e-9 / speed - bytes / BUS_BYTES_A_SECOND;
}

static vicinal_status run_on_host(vicinal_context *context, const vc_job *job) {
    if (context->device == VC_DEVICE_REFERENCE) {
        context->report.device = context->report.kernel = "reference";
    } else {
        context->report.device = "cpu";
        context->report.isa = vc_isa_name(context->isa);
    }
    return job->run(context, VICINAL_HOST, job->argument);
}

static vicinal_status run_on_gpu(vicinal_context *context, const vc_job *job, int ordinal) {
    if (ordinal != 0) {
        snprintf(context->report_device, sizeof context->report_device, "cuda:%d", ordinal);
    }
    context->report.device = ordinal != 0 ? context->report_device : "cuda:0";
    return job->run(context, VICINAL_CUDA(ordinal), job->argument);
}

/* Whether the CPU may redo a job that failed on a GPU. A job that works in place may have
 * overwritten its input before a device error, but not before it ran out of memory. */
static bool may_retry(const vicinal_context *context, const vc_job *job, vicinal_status status) {
    return status == VICINAL_ERROR_MEMORY ||
           (status == VICINAL_ERROR_DEVICE && (context->report.launches == 0 || !job->is_in_place));
}

/* Asking for the current device loads the driver, which short work on the CPU must not pay for. */
static bool has_started_gpu(const vicinal_context *context) {
    for (int i = 0; i < VC_MAX_GPUS; i++) {
        if (context->gpus[i]) {
            return context->gpus[vc_current_device() % VC_MAX_GPUS];
        }
    }
    return false;
}

/* After a GPU fails, the context warns once and stays on the CPU. It does not warn on a machine
 * that has no GPU. */
static vicinal_status run_where_best(vicinal_context *context, const vc_job *job) {
    const bool gpu_pays = job->saved > CUDA_CALL_SECONDS &&
                          (job->saved_in_all > CUDA_START_SECONDS || has_started_gpu(context));
    if (context->auto_gpu_failed || !gpu_pays) {
        return run_on_host(context, job);
    }
    if (!vc_gpu_is_absent()) {
        const vc_part part = context->part;
        const vicinal_status status = run_on_gpu(context, job, vc_current_device());
        if (!may_retry(context, job, status)) {
            return status;
        }
        vc_warn(context, "using the CPU: %s", context->error);
        context->error[0] = '\0';
        context->part = part;
        memset((void *)context->methods, 0, sizeof context->methods);
    }
    context->auto_gpu_failed = true;
    return run_on_host(context, job);
}

vicinal_status vc_dispatch(vicinal_context *context, const vc_job *job) {
    if (context->device == VC_DEVICE_CPU || context->device == VC_DEVICE_REFERENCE) {
        return run_on_host(context, job);
    }
    if (job->place != VICINAL_HOST) {
        if (context->ordinal != VC_ANY_GPU && VICINAL_CUDA(context->ordinal) != job->place) {
            return VC_BAD_ARGUMENT(context, "device is cuda:%d, but the array lies on cuda:%d",
                                   context->ordinal, job->place - 1);
        }
        return run_on_gpu(context, job, job->place - 1);
    }
    if (context->device == VC_DEVICE_AUTO) {
        return run_where_best(context, job);
    }
    return run_on_gpu(context, job,
                      context->ordinal == VC_ANY_GPU ? vc_current_device() : context->ordinal);
}
