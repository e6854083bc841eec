/* Finding GPUs, and creating and destroying a context's state on each. */
#include "engine/cuda/device.h"

#include "base/os.h"

#include <stdio.h>
#include <vicinal/system.h>

/* A launch is sized to take this long at the device's peak rate. A display's watchdog allows 2 s.
 */
#define LAUNCH_SECONDS 0.05

static const char forked[] =
    "CUDA cannot be used in the forked child of a process that has used it; "
    "start workers with 'spawn', or use the CPU";

vicinal_status vc_cuda_check(vicinal_context *context, cudaError_t error, const char *call) {
    if (error == cudaSuccess) {
        return VICINAL_OK;
    }
    cudaGetLastError();
    if (error == cudaErrorNoKernelImageForDevice) {
        return VC_FAIL(
            context, VICINAL_ERROR_DEVICE,
            "this build has no code for the GPU: rebuild with CMAKE_CUDA_ARCHITECTURES set "
            "to its architecture (CUDA 12 for cards before sm_75)");
    }
    return VC_FAIL(
        context, error == cudaErrorMemoryAllocation ? VICINAL_ERROR_MEMORY : VICINAL_ERROR_DEVICE,
        "CUDA failed in %.*s: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

int vicinal_cuda_version(void) { return CUDART_VERSION; }

/* The runtime gives the same error for a driver that is too old and for no driver. This tells them
 * apart: without a driver the version is 0. */
static int driver_version(void) {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

bool vc_gpu_is_absent(void) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess) {
        return count == 0;
    }
    cudaGetLastError();
    return error == cudaErrorNoDevice || error == cudaErrorStubLibrary ||
           (error == cudaErrorInsufficientDriver && driver_version() == 0);
}

int vicinal_gpu_count(vicinal_context *context) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0) {
        return (int)vc_min(count, VC_MAX_GPUS);
    }
    cudaGetLastError();
    if (error == cudaErrorInitializationError) {
        vc_set_error(context, "no usable GPU: the driver did not start. %s", forked);
    } else if (error == cudaErrorInsufficientDriver && driver_version() > 0) {
        vc_set_error(context, "no usable GPU: the NVIDIA driver is for CUDA %d, and too old for %d",
                     driver_version() / 1000, CUDART_VERSION / 1000);
    } else if (error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary) {
        vc_set_error(context, "no usable GPU: there is no NVIDIA driver for CUDA %d",
                     CUDART_VERSION / 1000);
    } else {
        vc_set_error(context, "no usable GPU: %s", cudaGetErrorString(error));
    }
    return 0;
}

static vicinal_status check_ordinal(vicinal_context *context, int ordinal) {
    const int count = vicinal_gpu_count(context);
    if (count == 0) {
        return VICINAL_ERROR_DEVICE;
    }
    if (ordinal < 0 || ordinal >= count) {
        return VC_FAIL(context, VICINAL_ERROR_DEVICE, "no GPU cuda:%d: this machine has %d",
                       ordinal, count);
    }
    return VICINAL_OK;
}

vicinal_status vicinal_gpu_describe(vicinal_context *context, int device, char *text, size_t size) {
    struct cudaDeviceProp gpu;
    VC_TRY(check_ordinal(context, device));
    VC_TRY(
        vc_cuda_check(context, cudaGetDeviceProperties(&gpu, device), "cudaGetDeviceProperties"));
    snprintf(text, size, "%s, sm_%d%d, %d multiprocessors, %.1f GiB", gpu.name, gpu.major,
             gpu.minor, gpu.multiProcessorCount, (double)gpu.totalGlobalMem * 0x1p-30);
    return VICINAL_OK;
}

static vicinal_status measure(vc_gpu *gpu) {
    enum { COUNT, KILOHERTZ, BLOCK_SHARED, SHARED, FP64, MAJOR, MINOR, POOL, ATTRIBUTES };
    static const enum cudaDeviceAttr attributes[ATTRIBUTES] = {
        cudaDevAttrMultiProcessorCount,
        cudaDevAttrClockRate,
        cudaDevAttrMaxSharedMemoryPerBlockOptin,
        cudaDevAttrMaxSharedMemoryPerMultiprocessor,
        cudaDevAttrSingleToDoublePrecisionPerfRatio,
        cudaDevAttrComputeCapabilityMajor,
        cudaDevAttrComputeCapabilityMinor,
        cudaDevAttrMemoryPoolsSupported};
    int value[ATTRIBUTES];
    for (int i = 0; i < ATTRIBUTES; i++) {
        VC_CUDA(gpu, cudaDeviceGetAttribute(&value[i], attributes[i], gpu->ordinal));
    }
    const bool is_narrow =
        value[MAJOR] == 7 || (value[MAJOR] <= 8 && value[MAJOR] >= 6 && value[MINOR] == 0);
    gpu->cores = value[COUNT] * (is_narrow ? 64.0 : 128.0);
    gpu->has_pool = value[POOL];
    gpu->hertz = 1e3 * value[KILOHERTZ];
    gpu->full =
        (vc_gpu_capacity){value[COUNT],          (size_t)vc_max(value[BLOCK_SHARED], 48 << 10),
                          (size_t)value[SHARED], gpu->cores * gpu->hertz * LAUNCH_SECONDS,
                          value[FP64],           10 * value[MAJOR] + value[MINOR]};
    return VICINAL_OK;
}

static void apply_cap(vc_gpu *gpu) {
    const vc_gpu_cap *cap = &gpu->context->gpu_cap;
    gpu->capacity = gpu->full;
    if (cap->shared && cap->shared < gpu->full.block_shared) {
        gpu->capacity.block_shared = cap->shared;
        gpu->capacity.multiprocessor_shared = cap->shared + cap->shared / 3;
    }
    if (cap->cores && (double)cap->cores < gpu->cores) {
        gpu->capacity.multiprocessors = (int)vc_ceil_div((int64_t)cap->cores, 128);
        gpu->capacity.launch_budget = (double)cap->cores * 1e9 * LAUNCH_SECONDS;
    }
    gpu->capacity.fp64_cost = fmax(gpu->full.fp64_cost, (double)cap->fp64);
}

#define EVENTS (6 + 2 * VC_CHUNKS)

static void list_events(vc_gpu *gpu, cudaEvent_t *events[EVENTS]) {
    cudaEvent_t *const single[] = {&gpu->timers[0], &gpu->timers[1],   &gpu->handover,
                                   &gpu->uploaded,  &gpu->computed[0], &gpu->computed[1]};
    memcpy(events, single, sizeof single);
    for (int i = 0; i < VC_CHUNKS; i++) {
        events[VC_COUNT(single) + i] = &gpu->up.copied[i];
        events[VC_COUNT(single) + VC_CHUNKS + i] = &gpu->down.copied[i];
    }
}

static vicinal_status create_queues(vc_gpu *gpu) {
    cudaEvent_t *events[EVENTS];
    list_events(gpu, events);
    for (int i = 0; i < EVENTS; i++) {
        VC_CUDA(gpu, cudaEventCreateWithFlags(events[i], i < 2 ? 0 : cudaEventDisableTiming));
    }
    VC_CUDA(gpu, cudaStreamCreateWithFlags(&gpu->up.stream, cudaStreamNonBlocking));
    VC_CUDA(gpu, cudaStreamCreateWithFlags(&gpu->down.stream, cudaStreamNonBlocking));
    return VICINAL_OK;
}

/* Failures are ignored: the driver may already have shut down with the process. */
static void release_on_device(vc_gpu *gpu) {
    vc_wait_for_earlier_calls(gpu);
    vc_kept_release(gpu->context, &gpu->transforms);
    vc_kept_release(gpu->context, &gpu->rules);
    vc_release_stream_buffers(gpu);
    vc_device_release(gpu, &gpu->staging);
    cudaFreeHost(gpu->mailbox);
    vc_channel *const channels[] = {&gpu->up, &gpu->down};
    for (int i = 0; i < 2; i++) {
        cudaFreeHost(channels[i]->pinned);
        if (channels[i]->stream) {
            cudaStreamDestroy(channels[i]->stream);
        }
    }
    cudaEvent_t *events[EVENTS];
    list_events(gpu, events);
    for (int i = 0; i < EVENTS && *events[i]; i++) {
        cudaEventDestroy(*events[i]);
    }
}

/* If the caller has destroyed the CUDA context, all that lay on the device has gone with it, and
 * only host memory is left to free. */
static void destroy(vc_gpu *gpu) {
    if (gpu->process == vc_process_id() && vc_scope_resume(&gpu->scope)) {
        release_on_device(gpu);
        vc_scope_end(&gpu->scope);
    }
    for (int i = 0; i < gpu->set_count; i++) {
        vc_release(gpu->context, gpu->sets[i].table_copy.allocation);
    }
    vc_release(gpu->context, gpu->graph_set.table_copy.allocation);
    vc_release(gpu->context, gpu);
}

void vc_gpu_close_all(vicinal_context *context) {
    for (int i = 0; i < VC_MAX_GPUS; i++) {
        if (context->gpus[i]) {
            destroy(context->gpus[i]);
            context->gpus[i] = NULL;
        }
    }
}

static vicinal_status open_gpu(vicinal_context *context, int ordinal, const vc_cuda_scope *scope) {
    vc_gpu *gpu = vc_allocate(context, sizeof *gpu);
    if (!gpu) {
        return VICINAL_ERROR_MEMORY;
    }
    *gpu = (vc_gpu){
        .context = context, .ordinal = ordinal, .process = vc_process_id(), .scope = *scope};
    vicinal_status status = measure(gpu);
    status = status == VICINAL_OK ? create_queues(gpu) : status;
    if (status == VICINAL_OK) {
        context->gpus[ordinal] = gpu;
    } else {
        destroy(gpu);
    }
    return status;
}

/* Streams, events and memory belong to one CUDA context, so they are created again when the
 * thread's context has changed. */
static vicinal_status begin_work(vicinal_context *context, int ordinal,
                                 const vc_cuda_scope *scope) {
    if (context->gpus[ordinal] && context->gpus[ordinal]->scope.id != scope->id) {
        destroy(context->gpus[ordinal]);
        context->gpus[ordinal] = NULL;
    }
    VC_TRY(context->gpus[ordinal] ? VICINAL_OK : open_gpu(context, ordinal, scope));
    vc_gpu *gpu = context->gpus[ordinal];
    gpu->scope = *scope;
    gpu->queued = 0;
    gpu->staged = 0;
    apply_cap(gpu);
    return vc_join_stream(gpu);
}

vicinal_status vc_gpu_enter(vicinal_context *context, int ordinal, vc_gpu **gpu) {
    if (ordinal < 0 || ordinal >= VC_MAX_GPUS || !context->gpus[ordinal]) {
        VC_TRY(check_ordinal(context, ordinal));
    } else if (context->gpus[ordinal]->entries > 0) {
        *gpu = context->gpus[ordinal];
        (*gpu)->entries++;
        return VICINAL_OK;
    } else if (context->gpus[ordinal]->process != vc_process_id()) {
        return VC_FAIL(context, VICINAL_ERROR_DEVICE, "%s", forked);
    }
    vc_cuda_scope scope;
    const cudaError_t error = vc_scope_begin(&scope, ordinal);
    if (error == cudaErrorInitializationError) {
        return VC_FAIL(context, VICINAL_ERROR_DEVICE, "%s", forked);
    }
    VC_TRY(vc_cuda_check(context, error, "cudaSetDevice"));
    const vicinal_status status = begin_work(context, ordinal, &scope);
    if (status != VICINAL_OK) {
        vc_scope_end(&scope);
        return status;
    }
    *gpu = context->gpus[ordinal];
    (*gpu)->entries = 1;
    return VICINAL_OK;
}

vc_gpu *vc_gpu_if_current(vicinal_context *context, int ordinal) {
    vc_gpu *gpu = context->gpus[ordinal];
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
    if (!gpu || gpu->process != vc_process_id() || !vc_scope_is_current(&gpu->scope) ||
        cudaStreamIsCapturing(context->stream, &capture) != cudaSuccess ||
        capture != cudaStreamCaptureStatusNone) {
        return NULL;
    }
    gpu->stream = context->stream;
    gpu->queued = 0;
    apply_cap(gpu);
    return gpu;
}

vicinal_status vc_gpu_leave(vc_gpu *gpu, vicinal_status status) {
    if (--gpu->entries > 0) {
        return status;
    }
    const cudaError_t error = vc_leave_stream(gpu, status != VICINAL_OK);
    status = status != VICINAL_OK ? status : vc_cuda_check(gpu->context, error, "cudaEventRecord");
    vc_scope_end(&gpu->scope);
    return status;
}

vicinal_status vc_gpu_run(vicinal_context *context, int ordinal, vc_gpu_job *work,
                          const void *argument) {
    vc_gpu *gpu = NULL;
    VC_TRY(vc_gpu_enter(context, ordinal, &gpu));
    return vc_gpu_leave(gpu, work(gpu, argument));
}

/* Nothing is checked during graph capture, since memory that the graph will allocate has no place
 * yet. Nor are the last few addresses that passed, since a loop gives the same arrays again. */
vicinal_status vc_gpu_check_place(vc_gpu *gpu, const char *name, const void *data) {
    bool is_known = false;
    for (int i = 0; i < VC_KNOWN_ARRAYS; i++) {
        is_known |= gpu->placed[i] == data;
    }
    if (gpu->is_capturing || (is_known && data)) {
        return VICINAL_OK;
    }
    struct cudaPointerAttributes found;
    VC_CUDA(gpu, cudaPointerGetAttributes(&found, data));
    if (found.type == cudaMemoryTypeUnregistered ||
        (found.type == cudaMemoryTypeDevice && found.device != gpu->ordinal)) {
        return VC_BAD_ARGUMENT(gpu->context, "%s is said to lie on cuda:%d, but does not", name,
                               gpu->ordinal);
    }
    if (found.type == cudaMemoryTypeDevice) {
        gpu->placed[gpu->placed_count] = data;
        gpu->placed_count = (gpu->placed_count + 1) % VC_KNOWN_ARRAYS;
    }
    return VICINAL_OK;
}

vicinal_status vc_gpu_check_memory(vicinal_context *context, int ordinal, const char *name,
                                   const void *memory) {
    vc_gpu *gpu = NULL;
    VC_TRY(vc_gpu_enter(context, ordinal, &gpu));
    return vc_gpu_leave(gpu, vc_gpu_check_place(gpu, name, memory));
}

vicinal_status vc_gpu_check_places(vc_gpu *gpu, const vc_grid *grid) {
    if (grid->source_place != VICINAL_HOST) {
        VC_TRY(vc_gpu_check_place(gpu, "input", grid->source.cells.data));
        if (grid->source.mask.data) {
            VC_TRY(vc_gpu_check_place(gpu, "mask", grid->source.mask.data));
        }
        for (int i = 0; i < grid->other_count; i++) {
            VC_TRY(vc_gpu_check_place(gpu, "a further input", grid->others[i].cells.data));
        }
    }
    for (int i = 0; grid->target_place != VICINAL_HOST && i < grid->target_count; i++) {
        VC_TRY(vc_gpu_check_place(gpu, "out", grid->targets[i].cells.data));
    }
    return VICINAL_OK;
}

vicinal_context *vc_gpu_context(const vc_gpu *gpu) { return gpu->context; }

int vc_gpu_place(const vc_gpu *gpu) { return VICINAL_CUDA(gpu->ordinal); }

const vc_gpu_capacity *vc_gpu_limits(const vc_gpu *gpu) { return &gpu->capacity; }

void *vc_gpu_queue(const vc_gpu *gpu) { return gpu->stream; }

vc_kept *vc_gpu_transforms(vc_gpu *gpu) {
    gpu->holds_state = true;
    return &gpu->transforms;
}

vc_kept *vc_gpu_rules(vc_gpu *gpu) { return &gpu->rules; }
