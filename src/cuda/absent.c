/* What stands in for this folder in a build without CUDA. */
#include "cuda/gpu.h"

#include <vicinal/system.h>

static vicinal_status refuse(vicinal_context *context) {
    return VC_FAIL(
        context, VICINAL_ERROR_DEVICE,
        "no usable GPU: Vicinal was built without CUDA; rebuild it with nvcc on the PATH");
}

int vicinal_cuda_version(void) { return 0; }

int vicinal_gpu_count(vicinal_context *context) {
    refuse(context);
    return 0;
}

vicinal_status vicinal_gpu_describe(vicinal_context *context, int device, char *text, size_t size) {
    (void)device;
    memset(text, 0, size);
    return refuse(context);
}

vicinal_status vc_gpu_run_grid(vicinal_context *context, int ordinal, const vc_grid *grid) {
    (void)ordinal, (void)grid;
    return refuse(context);
}

vicinal_status vc_gpu_through_host(vicinal_context *context, int ordinal, const vc_grid *grid,
                                   bool reads_targets, vc_host_work *work) {
    (void)ordinal, (void)grid, (void)reads_targets, (void)work;
    return refuse(context);
}

void vc_gpu_close_all(vicinal_context *context) { (void)context; }
