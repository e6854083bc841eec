/* The analytic signal of 32 RF lines by a plain, truncated Hilbert filter. Build it with
 * -DWITH_CUDA and the CUDA runtime to do the same on pitched GPU memory. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <vicinal/vicinal.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { LINES = 32, SAMPLES = 1000, WIDTH = 16 };

typedef struct sample {
    double real, imag;
} sample;

static double rf[LINES][SAMPLES];
static sample analytic[LINES][SAMPLES];

static bool transform(vicinal_context *context, vicinal_view input, vicinal_view output) {
    vicinal_hilbert_options options;
    vicinal_hilbert_defaults(&options, sizeof options);
    options.taps = 2 * WIDTH - 1;
    options.beta = 0;
    options.conjugate = true;
    options.border = VICINAL_BORDER_SKIP;
    if (vicinal_hilbert(context, &input, &output, &options) != VICINAL_OK) {
        fprintf(stderr, "%s\n", vicinal_context_error(context));
        return false;
    }
    return true;
}

#ifdef WITH_CUDA
/* Each of the four arrays has a pitch of its own. */
static bool transform_on_gpu(vicinal_context *context) {
    static sample same[LINES][SAMPLES];
    void *from = NULL;
    void *to = NULL;
    size_t from_pitch = 0;
    size_t to_pitch = 0;
    const bool ok =
        cudaMallocPitch(&from, &from_pitch, sizeof rf[0], LINES) == cudaSuccess &&
        cudaMallocPitch(&to, &to_pitch, sizeof same[0], LINES) == cudaSuccess &&
        cudaMemcpy2D(from, from_pitch, rf, sizeof rf[0], sizeof rf[0], LINES,
                     cudaMemcpyHostToDevice) == cudaSuccess &&
        transform(context, vicinal_cuda_view(from, VICINAL_FLOAT64, LINES, SAMPLES, from_pitch, 0),
                  vicinal_cuda_view(to, VICINAL_COMPLEX128, LINES, SAMPLES, to_pitch, 0)) &&
        cudaMemcpy2D(same, sizeof same[0], to, to_pitch, sizeof same[0], LINES,
                     cudaMemcpyDeviceToHost) == cudaSuccess &&
        memcmp((const void *)same, (const void *)analytic, sizeof same) == 0;
    cudaFree(from);
    cudaFree(to);
    puts(ok ? "The GPU gives the same bits." : "The GPU failed.");
    return ok;
}
#endif

int main(void) {
    for (int line = 0; line < LINES; line++) {
        for (int i = 0; i < SAMPLES; i++) {
            rf[line][i] = cos(1.5 * i + line);
        }
    }
    vicinal_context *context = vicinal_context_create(NULL);
    bool ok = transform(context, vicinal_host_view(rf, VICINAL_FLOAT64, LINES, SAMPLES),
                        vicinal_host_view(analytic, VICINAL_COMPLEX128, LINES, SAMPLES));
    printf("%.3f %+.3fi\n", analytic[0][500].real, analytic[0][500].imag);
#ifdef WITH_CUDA
    if (ok && vicinal_gpu_count(context) > 0) {
        ok = transform_on_gpu(context);
    }
#endif
    vicinal_context_destroy(context);
    return !ok;
}
