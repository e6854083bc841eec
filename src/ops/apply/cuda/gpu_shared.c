/* Raising a compiled kernel's limit on shared memory, which only the driver can do. */
#include "base/os.h"
#include "base/os_threads.h"
#include "engine/cuda/device.h"
#include "ops/apply/cuda/gpu.h"

static union {
    int (*set_attribute)(const void *kernel, int attribute, int value);
    void *functions[1];
} driver;

static void load(void) {
    static const char *const files[] = {"libcuda.so.1", NULL};
    static const char *const names[] = {"cuFuncSetAttribute", NULL};
    vc_load_library(files, names, driver.functions);
}

vicinal_status vc_rule_allow_shared(vc_gpu *gpu, const vc_rule_kernel *kernel) {
    static vc_once once;
    vc_call_once(&once, load);
    const int result =
        driver.set_attribute
            ? driver.set_attribute(vc_loaded_function(gpu, kernel->entry),
                                   cudaFuncAttributeMaxDynamicSharedMemorySize, (int)kernel->shared)
            : cudaErrorInsufficientDriver;
    return vc_cuda_check(vc_gpu_context(gpu), (cudaError_t)result, "cuFuncSetAttribute");
}
