/* The calling thread's CUDA context. The runtime cannot ask for it or restore it without creating
 * one, so this uses the driver's own calls. */
#include "base/os.h"
#include "base/os_threads.h"
#include "engine/cuda/device.h"

static union {
    vc_driver call;
    void *functions[sizeof(vc_driver) / sizeof(void *)];
} driver;
static bool is_loaded;

static void load(void) {
    static const char *const files[] = {"libcuda.so.1", NULL};
    static const char *const names[] = {"cuCtxGetCurrent",  "cuCtxSetCurrent",
                                        "cuCtxGetDevice",   "cuCtxGetId",
                                        "cuModuleLoadData", "cuModuleGetFunction",
                                        "cuModuleUnload",   "cuLaunchKernel",
                                        "cuLaunchKernelEx", NULL};
    is_loaded = vc_load_library(files, names, driver.functions);
}

const vc_driver *vc_cuda_driver(void) {
    static vc_once once;
    vc_call_once(&once, load);
    return is_loaded ? &driver.call : NULL;
}

/* Asking for the device without a context is an error, which compute-sanitizer would report. */
int vc_current_device(void) {
    void *context = NULL;
    int ordinal = 0;
    if (vc_cuda_driver()) {
        driver.call.get_context(&context);
    }
    return context && driver.call.get_device(&ordinal) == 0 ? ordinal : 0;
}

/* While any thread captures a graph, CUDA forbids the others to allocate or to wait, unless they
 * are in the relaxed mode. */
static void relax(vc_cuda_scope *scope) {
    scope->callers_mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&scope->callers_mode);
}

cudaError_t vc_scope_begin(vc_cuda_scope *scope, int ordinal) {
    int current = -1;
    *scope = (vc_cuda_scope){0};
    if (!vc_cuda_driver()) {
        return cudaErrorInsufficientDriver;
    }
    driver.call.get_context(&scope->callers_context);
    scope->context = scope->callers_context;
    if (!scope->context || driver.call.get_device(&current) != 0 || current != ordinal) {
        const cudaError_t error = cudaSetDevice(ordinal);
        if (error != cudaSuccess) {
            return error;
        }
        driver.call.get_context(&scope->context);
    }
    driver.call.get_id(scope->context, &scope->id);
    relax(scope);
    return cudaSuccess;
}

bool vc_scope_is_current(const vc_cuda_scope *scope) {
    void *context = NULL;
    unsigned long long id = 0;
    driver.call.get_context(&context);
    return context == scope->context && driver.call.get_id(context, &id) == 0 && id == scope->id;
}

bool vc_scope_resume(vc_cuda_scope *scope) {
    unsigned long long id = 0;
    if (driver.call.get_id(scope->context, &id) != 0 || id != scope->id ||
        driver.call.get_context(&scope->callers_context) != 0 ||
        driver.call.set_context(scope->context) != 0) {
        return false;
    }
    relax(scope);
    return true;
}

void vc_scope_end(vc_cuda_scope *scope) {
    cudaThreadExchangeStreamCaptureMode(&scope->callers_mode);
    if (scope->callers_context != scope->context) {
        driver.call.set_context(scope->callers_context);
    }
}
