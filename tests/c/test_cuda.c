/* Pitched device memory on a caller's stream, in a graph and in a driver context of the caller's,
 * from a program with a CUDA runtime of its own. */
#include "check.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

static float cells[CELLS];
static uint8_t expected[CELLS], found[CELLS];

static void run_on_stream(vicinal_context *context, bool as_graph) {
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
    CHECK(!as_graph || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(run_model(context, &input, &output) == VICINAL_OK);
    if (as_graph) {
        cudaGraph_t graph = NULL;
        cudaGraphExec_t ready = NULL;
        CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
        CHECK(cudaGraphInstantiate(&ready, graph, 0) == cudaSuccess);
        CHECK(cudaGraphLaunch(ready, stream) == cudaSuccess);
    }
    memset(found, UINT8_MAX - 1, sizeof found);
    CHECK(strcmp(vicinal_context_report(context)->device, "cuda:0") == 0);
    CHECK(cudaMemcpy2DAsync(found, COLS, to, to_pitch, COLS, ROWS, cudaMemcpyDeviceToHost,
                            stream) == cudaSuccess);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
    CHECK(memcmp(found, expected, CELLS) == 0);

    const vicinal_view misplaced = vicinal_cuda_view(cells, VICINAL_FLOAT32, ROWS, COLS, 0, 0);
    CHECK(run_model(context, &misplaced, &output) == VICINAL_ERROR_ARGUMENT);
}

static void run_in_own_context(vicinal_context *context) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(driver);
    int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
    int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
    int (*destroy)(void *) = dlsym(driver, "cuCtxDestroy_v2");
    void *own = NULL;
    void *current = NULL;
    CHECK(create(&own, 0, 0) == 0);
    run_on_stream(context, false);
    CHECK(get_current(&current) == 0 && current == own);
    CHECK(destroy(own) == 0);
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    if (vicinal_gpu_count(context) == 0) {
        printf("skipped: %s\n", vicinal_context_error(context));
        vicinal_context_destroy(context);
        return SKIPPED;
    }
    const vicinal_view on_host = landscape(cells);
    CHECK(run_model_into(context, &on_host, expected) == VICINAL_OK);
    run_on_stream(context, true);
    run_on_stream(context, false);
    run_in_own_context(context);
    run_on_stream(context, false);
    vicinal_context_destroy(context);
    return 0;
}
