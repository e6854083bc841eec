/* The stand-in for this folder in a build without CUDA, which refuses all work on a GPU. */
#include "engine/accelerator.h"

#include <vicinal/system.h>

static vicinal_status refuse(vicinal_context *context) {
    return VC_FAIL(
        context, VICINAL_ERROR_DEVICE,
        "no usable GPU: Vicinal was built without CUDA; rebuild it with nvcc on the PATH");
}

int vicinal_cuda_version(void) { return 0; }

bool vc_gpu_is_absent(void) { return true; }

int vc_current_device(void) { return 0; }

void vicinal_add_nvidia_folder(const char *path) { (void)path; }

vicinal_status vicinal_follow_stream(vicinal_context *context, int device, void *earlier) {
    (void)device, (void)earlier;
    return refuse(context);
}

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

vicinal_status vc_gpu_run(vicinal_context *context, int ordinal, vc_gpu_job *work,
                          const void *argument) {
    (void)ordinal, (void)work, (void)argument;
    return refuse(context);
}

vicinal_status vc_gpu_store(vicinal_context *context, int ordinal, int store, size_t bytes,
                            char **memory) {
    (void)ordinal, (void)store, (void)bytes, (void)memory;
    return refuse(context);
}

vicinal_status vc_gpu_copy(vicinal_context *context, int ordinal, void *to, const void *from,
                           size_t bytes) {
    (void)ordinal, (void)to, (void)from, (void)bytes;
    return refuse(context);
}

vicinal_status vc_gpu_check_memory(vicinal_context *context, int ordinal, const char *name,
                                   const void *memory) {
    (void)ordinal, (void)name, (void)memory;
    return refuse(context);
}

void vc_gpu_close_all(vicinal_context *context) { (void)context; }
