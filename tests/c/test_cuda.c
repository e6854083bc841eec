/* Pitched device memory on a caller's stream, from a program with a CUDA runtime of its own. */
#include "check.h"

#include <cuda_runtime_api.h>

static float cells[CELLS];
static uint8_t expected[CELLS], found[CELLS];

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    if (vicinal_gpu_count(context) == 0) {
        printf("skipped: %s\n", vicinal_context_error(context));
        vicinal_context_destroy(context);
        return SKIPPED;
    }
    const vicinal_view on_host = landscape(cells);
    CHECK(run_model_into(context, &on_host, expected) == VICINAL_OK);

    void *from = NULL;
    void *to = NULL;
    size_t from_pitch = 0;
    size_t to_pitch = 0;
    const size_t row_bytes = COLS * sizeof(float);
    cudaStream_t stream = NULL;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    CHECK(cudaMallocPitch(&from, &from_pitch, row_bytes, ROWS) == cudaSuccess);
    CHECK(cudaMallocPitch(&to, &to_pitch, COLS, ROWS) == cudaSuccess);
    CHECK(cudaMemcpy2DAsync(from, from_pitch, cells, row_bytes, row_bytes, ROWS,
                            cudaMemcpyHostToDevice, stream) == cudaSuccess);
    const vicinal_view input = vicinal_cuda_view(from, VICINAL_FLOAT32, ROWS, COLS, from_pitch, 0);
    const vicinal_view output = vicinal_cuda_view(to, VICINAL_UINT8, ROWS, COLS, to_pitch, 0);
    vicinal_context_set_stream(context, stream);
    CHECK(run_model(context, &input, &output) == VICINAL_OK);
    CHECK(strcmp(vicinal_context_report(context)->device, "cuda:0") == 0);
    CHECK(cudaMemcpy2DAsync(found, COLS, to, to_pitch, COLS, ROWS, cudaMemcpyDeviceToHost,
                            stream) == cudaSuccess);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
    CHECK(memcmp(found, expected, CELLS) == 0);

    const vicinal_view misplaced = vicinal_cuda_view(cells, VICINAL_FLOAT32, ROWS, COLS, 0, 0);
    CHECK(run_model(context, &misplaced, &output) == VICINAL_ERROR_ARGUMENT);
    vicinal_context_destroy(context);
    return 0;
}
