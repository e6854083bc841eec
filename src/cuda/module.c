/* Kernels that were compiled at run time. The runtime can load them only from CUDA 12.8 on, so this
 * asks the driver, whose error numbers are the runtime's. */
#include "core/platform.h"
#include "cuda/device.h"

vicinal_status vc_gpu_load(vc_gpu *gpu, const void *image, const char *name, void **module,
                           void **kernel) {
    static const char *const files[] = {"libcuda.so.1", NULL};
    static const char *const names[] = {"cuModuleLoadData", "cuModuleGetFunction", "cuModuleUnload",
                                        "cuLaunchKernel", NULL};
    vc_driver *driver = &gpu->driver;
    if (!driver->call.launch && !vc_load_library(files, names, driver->functions)) {
        return VC_FAIL(gpu->context, VICINAL_ERROR_DEVICE, "cannot load the driver's %s", files[0]);
    }
    VC_TRY(vc_cuda_check(gpu->context, (cudaError_t)driver->call.load(module, image), names[0]));
    const int result = driver->call.find(kernel, *module, name);
    if (result != 0) {
        driver->call.unload(*module);
    }
    return vc_cuda_check(gpu->context, (cudaError_t)result, names[1]);
}

/* Its kernels may still be running, for this call or the last. */
void vc_gpu_unload(vc_gpu *gpu, void *module) {
    if (gpu->entries > 0) {
        cudaStreamSynchronize(gpu->stream);
    }
    gpu->driver.call.unload(module);
}
