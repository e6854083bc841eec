/* Grains that grow a step for each frame of a display. Build it with -DWITH_CUDA and the CUDA
 * runtime to keep the state and the frame in GPU memory, as for a mapped OpenGL buffer. */
#include <stdio.h>
#include <string.h>
#include <vicinal/vicinal.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { SIDE = 400, NUCLEI = 100 };

static uint32_t labels[SIDE][SIDE], pixels[SIDE][SIDE];

static bool play(vicinal_context *context, vicinal_view state, vicinal_view frame) {
    vicinal_grow_options options;
    vicinal_grow_defaults(&options, sizeof options);
    options.rule = VICINAL_RULE_FIRST;
    options.boundary = VICINAL_BOUNDARY_FROZEN;
    bool ok = vicinal_nucleate(context, &state, NUCLEI, 0) == VICINAL_OK;
    for (int64_t taken = 1; ok && taken; options.first_step += taken) {
        ok = vicinal_grow(context, &state, &state, 1, &options, &taken) == VICINAL_OK &&
             vicinal_color_grains(context, &state, &frame, true) == VICINAL_OK;
        /* Show the frame here. */
    }
    if (ok) {
        printf("Full after %lld steps on %s.\n", (long long)options.first_step,
               vicinal_context_report(context)->device);
    } else {
        fprintf(stderr, "%s\n", vicinal_context_error(context));
    }
    return ok;
}

#ifdef WITH_CUDA
static bool play_on_gpu(vicinal_context *context) {
    static uint32_t same[SIDE][SIDE];
    void *state = NULL;
    void *frame = NULL;
    size_t pitch = 0;
    const bool ok = cudaMallocPitch(&state, &pitch, sizeof same[0], SIDE) == cudaSuccess &&
                    cudaMalloc(&frame, sizeof same) == cudaSuccess &&
                    play(context, vicinal_cuda_view(state, VICINAL_UINT32, SIDE, SIDE, pitch, 0),
                         vicinal_cuda_view(frame, VICINAL_UINT32, SIDE, SIDE, 0, 0)) &&
                    cudaMemcpy(same, frame, sizeof same, cudaMemcpyDeviceToHost) == cudaSuccess &&
                    memcmp(same, pixels, sizeof same) == 0;
    cudaFree(state);
    cudaFree(frame);
    return ok;
}
#endif

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    bool ok = play(context, vicinal_host_view(labels, VICINAL_UINT32, SIDE, SIDE),
                   vicinal_host_view(pixels, VICINAL_UINT32, SIDE, SIDE));
#ifdef WITH_CUDA
    ok = ok && (vicinal_gpu_count(context) == 0 || play_on_gpu(context));
#endif
    vicinal_context_destroy(context);
    return !ok;
}
