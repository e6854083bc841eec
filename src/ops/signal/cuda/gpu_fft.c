/* Loads cuFFT at run time, and keeps each GPU's plans. */
#include "ops/signal/cuda/gpu_fft.h"

#include <cuda_runtime_api.h>

#define KEPT_PLANS 8
#define OUT_OF_MEMORY 2
#define LARGEST_RADIX 127 /* of cuFFT's Cooley-Tukey method */

typedef union library {
    struct {
        int (*create)(int *plan);
        int (*set_auto_allocation)(int plan, int is_on);
        int (*make)(int plan, int rank, long long *lengths, long long *from_shape,
                    long long from_stride, long long from_distance, long long *to_shape,
                    long long to_stride, long long to_distance, int type, long long batch,
                    size_t *work_bytes);
        int (*set_stream)(int plan, void *stream);
        int (*set_work_area)(int plan, void *work);
        int (*destroy)(int plan);
        int (*run[2][2])(int plan, void *from, void *to); /* by is_single, and by goes_back */
        int (*run_complex[2])(int plan, void *from, void *to, int sign); /* by is_single */
    } call;
    void *functions[12];
} library;

typedef struct kept_cufft_plans {
    library cufft;
    vc_cufft entries[KEPT_PLANS];
    int made[KEPT_PLANS];         /* how many of each entry's two plans exist */
    bool is_captured[KEPT_PLANS]; /* a CUDA graph may use its tables at any time to come */
    int next;
} kept_cufft_plans;

static void forget(kept_cufft_plans *kept, int slot) {
    while (kept->made[slot] > 0 && !kept->is_captured[slot]) {
        kept->cufft.call.destroy(kept->entries[slot].plans[--kept->made[slot]]);
    }
    kept->entries[slot] = (vc_cufft){0};
    kept->made[slot] = 0;
    kept->is_captured[slot] = false;
}

static void release(vicinal_context *context, void *state) {
    for (int i = 0; i < KEPT_PLANS; i++) {
        forget(state, i);
    }
    vc_release(context, state);
}

/* Any release that the process has loaded, or that the loader finds, will do. */
static const char *const files[] = {CUDART_VERSION >= 13000 ? "libcufft.so.12" : "libcufft.so.11",
                                    CUDART_VERSION >= 13000 ? "libcufft.so.11" : "libcufft.so.12",
                                    (VC_CUDA_LIBRARIES "/libcufft.so"),
                                    "/usr/local/cuda/lib64/libcufft.so", NULL};

static bool open_library(library *cufft) {
    static const char *const names[] = {"cufftCreate",
                                        "cufftSetAutoAllocation",
                                        "cufftMakePlanMany64",
                                        "cufftSetStream",
                                        "cufftSetWorkArea",
                                        "cufftDestroy",
                                        "cufftExecD2Z",
                                        "cufftExecZ2D",
                                        "cufftExecR2C",
                                        "cufftExecC2R",
                                        "cufftExecZ2Z",
                                        "cufftExecC2C",
                                        NULL};
    return vc_gpu_open_library(files, NULL, names, cufft->functions);
}

bool vc_has_cufft(void) {
    library cufft;
    return open_library(&cufft);
}

static vicinal_status load(vc_gpu *gpu) {
    vicinal_context *context = vc_gpu_context(gpu);
    library cufft;
    if (!open_library(&cufft)) {
        return VC_FAIL(context, VICINAL_ERROR_DEVICE,
                       "the FFT form on a GPU needs cuFFT (%s): install it, as with pip's "
                       "nvidia-cufft, or give taps",
                       files[0]);
    }
    kept_cufft_plans *kept = vc_allocate(context, sizeof *kept);
    if (!kept) {
        return VICINAL_ERROR_MEMORY;
    }
    *kept = (kept_cufft_plans){.cufft = cufft};
    *vc_gpu_transforms(gpu) = (vc_kept){kept, release};
    return VICINAL_OK;
}

static vicinal_status check(vc_gpu *gpu, int result, const vc_cufft *plan) {
    return result == 0
               ? VICINAL_OK
               : VC_FAIL(vc_gpu_context(gpu),
                         result == OUT_OF_MEMORY ? VICINAL_ERROR_MEMORY : VICINAL_ERROR_DEVICE,
                         "cuFFT %s on lines of %lld samples (status %d)",
                         result == OUT_OF_MEMORY ? "ran out of memory" : "failed",
                         (long long)plan->length, result);
}

/* At these lengths, cuFFT splits a real line into its own even and odd samples. */
static bool takes_real_lines_alone(int64_t length) {
    int64_t rest = length;
    for (int factor = 2; factor <= LARGEST_RADIX; factor++) {
        while (rest % factor == 0) {
            rest /= factor;
        }
    }
    return length % 4 == 0 && rest == 1;
}

static int make_plans(kept_cufft_plans *kept, int slot) {
    /* By is_single: real to complex, complex to real, and complex to complex. */
    static const int types[2][3] = {{0x6a, 0x6c, 0x69}, {0x2a, 0x2c, 0x29}};
    vc_cufft *e = &kept->entries[slot];
    int result = 0;
    for (int i = 0; i < 2 - e->is_complex && result == 0; i++) {
        long long length = e->length;
        size_t bytes = 0;
        result = kept->cufft.call.create(&e->plans[i]);
        kept->made[slot] += result == 0;
        result = result ? result : kept->cufft.call.set_auto_allocation(e->plans[i], 0);
        result = result ? result
                        : kept->cufft.call.make(e->plans[i], 1, &length, NULL, 1, 0, NULL, 1, 0,
                                                types[e->is_single][e->is_complex ? 2 : i],
                                                e->lines, &bytes);
        e->work_bytes = bytes > e->work_bytes ? bytes : e->work_bytes;
    }
    return result;
}

vicinal_status vc_cufft_plan(vc_gpu *gpu, int64_t length, int64_t lines, bool is_single,
                             vc_cufft *plan) {
    const bool is_capturing = vc_gpu_is_capturing(gpu);
    VC_TRY(vc_gpu_transforms(gpu)->state || is_capturing ? VICINAL_OK : load(gpu));
    kept_cufft_plans *kept = vc_gpu_transforms(gpu)->state;
    for (int i = 0; kept && i < KEPT_PLANS; i++) {
        *plan = kept->entries[i];
        if (plan->length == length && plan->lines == lines && plan->is_single == is_single) {
            kept->is_captured[i] |= is_capturing;
            return VICINAL_OK;
        }
    }
    if (is_capturing || !kept) {
        return VC_FAIL(vc_gpu_context(gpu), VICINAL_ERROR_DEVICE,
                       "the FFT form cannot make a plan while a CUDA graph is captured: make the "
                       "same call once before the capture");
    }
    const int slot = kept->next;
    kept->next = (slot + 1) % KEPT_PLANS;
    VC_TRY(kept->made[slot] ? vc_gpu_wait(gpu) : VICINAL_OK);
    forget(kept, slot);
    kept->entries[slot] = (vc_cufft){.length = length,
                                     .lines = lines,
                                     .is_single = is_single,
                                     .is_complex = !takes_real_lines_alone(length)};
    const int result = make_plans(kept, slot);
    *plan = kept->entries[slot];
    if (result != 0) {
        forget(kept, slot);
    }
    return check(gpu, result, plan);
}

vicinal_status vc_cufft_run(vc_gpu *gpu, const vc_cufft *plan, bool goes_back, void *from, void *to,
                            void *work) {
    const library *cufft = &((const kept_cufft_plans *)vc_gpu_transforms(gpu)->state)->cufft;
    const int handle = plan->plans[goes_back && !plan->is_complex];
    VC_TRY(check(gpu, cufft->call.set_stream(handle, vc_gpu_queue(gpu)), plan));
    VC_TRY(check(gpu, plan->work_bytes ? cufft->call.set_work_area(handle, work) : 0, plan));
    vc_gpu_context(gpu)->report.launches++;
    return check(gpu,
                 plan->is_complex ? cufft->call.run_complex[plan->is_single](handle, from, to,
                                                                             goes_back ? 1 : -1)
                                  : cufft->call.run[plan->is_single][goes_back](handle, from, to),
                 plan);
}
