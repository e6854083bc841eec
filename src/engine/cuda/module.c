/* Kernels that were compiled at run time. The runtime can load them only from CUDA 12.8 on, so this
 * asks the driver, whose error numbers are the runtime's. */
#include "engine/cuda/device.h"

typedef struct vc_gpu_module {
    void *handle, *kernel;
    bool is_in_graph; /* if so it must stay loaded, since the graph may outlive the context */
} vc_gpu_module;

static vicinal_status load(vicinal_context *context, const void *image, const char *name,
                           vc_gpu_module *module) {
    const vc_driver *driver = vc_cuda_driver();
    VC_TRY(vc_cuda_check(context, (cudaError_t)driver->load(&module->handle, image),
                         "cuModuleLoadData"));
    const int result = driver->find(&module->kernel, module->handle, name);
    if (result != 0) {
        driver->unload(module->handle);
    }
    return vc_cuda_check(context, (cudaError_t)result, "cuModuleGetFunction");
}

vicinal_status vc_gpu_load(vc_gpu *gpu, const void *image, const char *name, void **kernel) {
    vc_gpu_module *loaded = vc_allocate(gpu->context, sizeof *loaded);
    if (!loaded) {
        return VICINAL_ERROR_MEMORY;
    }
    *loaded = (vc_gpu_module){0};
    const vicinal_status status = load(gpu->context, image, name, loaded);
    if (status != VICINAL_OK) {
        vc_release(gpu->context, loaded);
        return status;
    }
    *kernel = loaded;
    return VICINAL_OK;
}

const void *vc_loaded_function(vc_gpu *gpu, const void *kernel) {
    vc_gpu_module *module = (vc_gpu_module *)kernel;
    module->is_in_graph |= gpu->is_capturing;
    gpu->holds_state = true;
    return module->kernel;
}

/* The kernel may still be running, for this call or an earlier one, so this waits for it. */
void vc_gpu_unload(vc_gpu *gpu, void *kernel) {
    const vc_gpu_module *loaded = kernel;
    if (!loaded->is_in_graph && !gpu->is_capturing) {
        if (gpu->entries > 0) {
            cudaStreamSynchronize(gpu->stream);
        }
        vc_wait_for_earlier_calls(gpu);
        vc_cuda_driver()->unload(loaded->handle);
    }
    vc_release(gpu->context, kernel);
}
