/* Launching kernels. Long work is cut into short launches, so that a display's watchdog does not
 * end it and the user can cancel it. */
#include "engine/cuda/device.h"

/* How many launches' worth of work may be queued before the host waits for it. It bounds how long
 * a cancellation takes. */
#define QUEUED_LAUNCHES 3

/* The limit on shared memory belongs to the kernel, which other threads launch too, so it is always
 * set to the same value: the most that the device allows. */
static vicinal_status find_function(vc_gpu *gpu, const void *kernel, vc_known_kernel *known) {
    if (known->kernel != kernel) {
        struct cudaFuncAttributes attributes;
        known->kernel = NULL;
        VC_CUDA(gpu, cudaFuncGetAttributes(&attributes, kernel));
        const int most = (int)(gpu->full.block_shared - attributes.sharedSizeBytes);
        if (attributes.maxDynamicSharedSizeBytes < most) {
            VC_CUDA(gpu, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              most));
        }
        VC_CUDA(gpu, cudaGetFuncBySymbol(&known->function, kernel));
        known->kernel = kernel;
        known->can_wait = attributes.ptxVersion >= 90;
    }
    return VICINAL_OK;
}

/* Blocks that start early take whatever room the kernel before them has left, so a small grid would
 * crowd some multiprocessors and leave others idle. Asking for more shared memory spreads it. */
static size_t spreading_bytes(const vc_gpu *gpu, size_t needed, int64_t blocks) {
    const int64_t each = vc_ceil_div(blocks, gpu->full.multiprocessors);
    const size_t bytes = gpu->full.multiprocessor_shared / (size_t)(each + 1);
    return bytes > needed && bytes < gpu->full.block_shared ? bytes : needed;
}

/* With `overlaps`, the blocks may start while the kernel before them is still running, which hides
 * some microseconds of the launch. */
static int start(const vc_gpu *gpu, const vc_launch *launch, const void *function, int64_t blocks,
                 bool overlaps, void **arguments) {
    if (!overlaps) {
        return vc_cuda_driver()->launch(function, (unsigned)blocks, 1, 1, (unsigned)launch->threads,
                                        1, 1, (unsigned)launch->shared, gpu->stream, arguments,
                                        NULL);
    }
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const unsigned shared = (unsigned)spreading_bytes(gpu, launch->shared, blocks);
    const CUlaunchConfig config = {
        (unsigned)blocks, 1, 1, (unsigned)launch->threads, 1, 1, shared, gpu->stream, &early, 1};
    return vc_cuda_driver()->launch_with(&config, function, arguments, NULL);
}

/* The launch is timed, and so waited for, unless `seconds` is NULL. */
static vicinal_status launch_once(vc_gpu *gpu, const vc_launch *launch, const void *parameters,
                                  int64_t first, int64_t blocks, double *seconds) {
    vicinal_context *context = gpu->context;
    void *arguments[] = {(void *)parameters, &first};
    vc_known_kernel *known = &gpu->kernels[(uintptr_t)launch->kernel % VC_KNOWN_KERNELS];
    VC_TRY(launch->is_loaded ? VICINAL_OK : find_function(gpu, launch->kernel, known));
    const void *function =
        launch->is_loaded ? vc_loaded_function(gpu, launch->kernel) : known->function;
    if (seconds) {
        VC_CUDA(gpu, cudaEventRecord(gpu->timers[0], gpu->stream));
    }
    const bool overlaps = launch->waits_itself && known->can_wait && !gpu->is_capturing;
    const int result = start(gpu, launch, function, blocks, overlaps, arguments);
    VC_TRY(vc_cuda_check(context, (cudaError_t)result, "cuLaunchKernel"));
    context->report.launches++;
    if (seconds) {
        float milliseconds = 0;
        VC_CUDA(gpu, cudaEventRecord(gpu->timers[1], gpu->stream));
        VC_CUDA(gpu, cudaEventSynchronize(gpu->timers[1]));
        VC_CUDA(gpu, cudaEventElapsedTime(&milliseconds, gpu->timers[0], gpu->timers[1]));
        *seconds = 1e-3 * milliseconds;
    }
    if (seconds && context->gpu_cap.active) {
        context->report.longest_launch = fmax(context->report.longest_launch, *seconds);
    }
    return VICINAL_OK;
}

vicinal_status vc_gpu_time(vc_gpu *gpu, const vc_launch *launch, const void *parameters,
                           double *block_cost) {
    double seconds = 0;
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_TRY(launch_once(gpu, launch, parameters, 0, launch->blocks, &seconds));
    *block_cost = (seconds + 1e-6) * gpu->cores * gpu->hertz / (double)launch->blocks;
    gpu->queued = 0;
    return VICINAL_OK;
}

static void keep(const vc_launch *launch, const void *parameters, vc_kept_launch *kept) {
    kept->launch = *launch;
    kept->size = launch->parameter_bytes <= sizeof kept->parameters ? launch->parameter_bytes : 0;
    memcpy(kept->parameters, parameters, kept->size);
    memcpy(&kept->input, launch->addresses[0], sizeof kept->input);
    memcpy(&kept->output, launch->addresses[1], sizeof kept->output);
    for (int i = 0; i < VC_COUNT(kept->offsets); i++) {
        const char *field = launch->addresses[i];
        kept->offsets[i] = field ? field - (const char *)parameters : -1;
    }
}

vicinal_status vc_gpu_relaunch(vc_gpu *gpu, vc_kept_launch *kept, char *input, char *output) {
    VC_TRY(vc_gpu_check_place(gpu, "input", input));
    VC_TRY(vc_gpu_check_place(gpu, "out", output));
    for (int i = 0; i < VC_COUNT(kept->offsets) && kept->offsets[i] >= 0; i++) {
        kept->parameters[kept->offsets[i] / (ptrdiff_t)sizeof *kept->parameters] +=
            i == 1 ? (uintptr_t)output - (uintptr_t)kept->output
                   : (uintptr_t)input - (uintptr_t)kept->input;
    }
    kept->input = input;
    kept->output = output;
    return vc_gpu_launch(gpu, &kept->launch, kept->parameters);
}

vicinal_status vc_gpu_launch(vc_gpu *gpu, const vc_launch *launch, const void *parameters) {
    if (gpu->context->recording && launch->parameter_bytes && !gpu->holds_state) {
        keep(launch, parameters, gpu->context->recording);
    }
    const double budget = gpu->capacity.launch_budget;
    const double most = launch->most_blocks ? (double)launch->most_blocks : INT32_MAX;
    const int64_t step = (int64_t)fmax(1, fmin(budget / launch->block_cost, most));
    for (int64_t first = 0; first < launch->blocks; first += step) {
        const int64_t blocks = vc_min(step, launch->blocks - first);
        if (gpu->queued > QUEUED_LAUNCHES * budget && !gpu->is_capturing) {
            VC_TRY(vc_gpu_wait(gpu));
        }
        VC_TRY(vc_poll(gpu->context, (double)first / (double)launch->blocks));
        double seconds = 0;
        const bool is_timed = gpu->context->gpu_cap.active && !gpu->is_capturing;
        VC_TRY(launch_once(gpu, launch, parameters, first, blocks, is_timed ? &seconds : NULL));
        gpu->queued += (double)blocks * launch->block_cost;
    }
    return VICINAL_OK;
}
