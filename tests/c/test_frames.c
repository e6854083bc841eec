/* After its first frames, a loop over frames that differ calls the allocator no more. */
#include "check.h"

#include <math.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { FIRST_FRAMES = 3, FRAMES = 24, PICTURE = 1 << 20 };

static int allocations;
static float rf[CELLS];
static uint8_t cells[CELLS], levels[CELLS], picture[PICTURE];

static void *count_allocation(void *user, size_t bytes, int place) {
    (void)user;
    allocations++;
#ifdef WITH_CUDA
    if (place != VICINAL_HOST) {
        void *memory = NULL;
        return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : NULL;
    }
#endif
    CHECK(place == VICINAL_HOST);
    return malloc(bytes);
}

static void release(void *user, void *memory, int place) {
    (void)user, (void)place;
#ifdef WITH_CUDA
    if (place != VICINAL_HOST) {
        CHECK(cudaFree(memory) == cudaSuccess);
        return;
    }
#endif
    free(memory);
}

/* Blobs that drift and multiply, under noise. */
static void draw_frame(uint32_t frame) {
    for (uint32_t i = 0; i < CELLS; i++) {
        const float noise = (float)((i + frame) * i * 2654435761U >> 8) * 0x1p-24F;
        const float rate = 0.1F + 0.002F * (float)frame;
        const uint32_t row = i / COLS;
        rf[i] = sinf(rate * (float)(i % COLS + frame)) * sinf(rate * (float)row) + 0.2F * noise;
        cells[i] = (uint8_t)(110 + 100 * rf[i]);
    }
}

static vicinal_contours with_room(int32_t *points, int64_t *offsets) {
    vicinal_contours contours;
    vicinal_contours_defaults(&contours, sizeof contours);
    contours.x = points;
    contours.offsets = offsets;
    contours.contour_room = contours.point_room = CELLS;
    return contours;
}

static void outline_frame(vicinal_context *context, int variant) {
    static int32_t points[2][2 * CELLS];
    static int64_t offsets[2][CELLS + 1];
    const vicinal_view frame = vicinal_host_view(cells, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view smooth = vicinal_host_view(levels, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view edges = vicinal_host_view(picture, VICINAL_UINT8, ROWS, COLS);
    vicinal_contours traced = with_room(points[0], offsets[0]);
    vicinal_contours simple = with_room(points[1], offsets[1]);
    vicinal_window window;
    vicinal_canny_options canny;
    vicinal_canny_defaults(&canny, sizeof canny);
    canny.sigma = variant == 2;
    variant ? vicinal_window_rectangle(&window, sizeof window, 3, 3)
            : vicinal_window_gaussian(&window, sizeof window, 1.5);
    CHECK(vicinal_focal(context, &frame, &smooth,
                        variant == 1 ? VICINAL_STAT_MEDIAN : VICINAL_STAT_MEAN, &window,
                        NULL) == VICINAL_OK);
    CHECK(vicinal_canny(context, &smooth, &edges, 20, 50, &canny) == VICINAL_OK);
    CHECK(vicinal_find_contours(context, &edges, &traced, NULL) == VICINAL_OK);
    CHECK(vicinal_simplify(context, &traced, &simple, 1.5, NULL) == VICINAL_OK);
    CHECK(simple.count > 10 && simple.length < traced.length);
}

static void scan_frame(vicinal_context *context, int variant) {
    const vicinal_view lines = vicinal_host_view(rf, VICINAL_FLOAT32, ROWS, COLS);
    const vicinal_view compressed = vicinal_host_view(levels, VICINAL_UINT8, ROWS, COLS);
    vicinal_hilbert_options filter;
    vicinal_bmode_options options;
    vicinal_probe probe;
    int64_t rows = 0;
    int64_t cols = 0;
    vicinal_hilbert_defaults(&filter, sizeof filter);
    vicinal_bmode_defaults(&options, sizeof options);
    vicinal_probe_defaults(&probe, sizeof probe);
    filter.taps = variant == 1 ? 63 : 0;
    options.gain = variant == 2 ? 10 : 0;
    probe.sample_spacing = 1;
    probe.angle = 75;
    CHECK(vicinal_scan_shape(context, &probe, ROWS, COLS, &rows, &cols, NULL) == VICINAL_OK);
    CHECK(rows * cols <= PICTURE);
    const vicinal_view sector = vicinal_host_view(picture, VICINAL_UINT8, rows, cols);
    CHECK(vicinal_bmode(context, &lines, &compressed, &filter, &options) == VICINAL_OK);
    CHECK(vicinal_scan_convert(context, &compressed, &sector, &probe) == VICINAL_OK);
}

static void run_loop(void (*step)(vicinal_context *context, int variant), int variant,
                     const char *device) {
    vicinal_context *context =
        vicinal_context_create(&(vicinal_allocator){count_allocation, release, NULL});
    CHECK(vicinal_context_set_device(context, device) == VICINAL_OK);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        allocations = 0;
        draw_frame(frame);
        step(context, variant);
        if (frame >= FIRST_FRAMES && allocations > 0) {
            printf("%d allocations in frame %u of variant %d on %s\n", allocations, frame, variant,
                   device);
        }
        CHECK(frame == 0 ? allocations > 0 : frame < FIRST_FRAMES || allocations == 0);
    }
    vicinal_context_destroy(context);
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    const int devices = vicinal_gpu_count(context) > 0 ? 2 : 1;
    if (devices == 1) {
        printf("skipped on the GPU: %s\n", vicinal_context_error(context));
    }
    vicinal_context_destroy(context);
    for (int device = 0; device < devices; device++) {
        for (int variant = 0; variant < 3; variant++) {
            run_loop(outline_frame, variant, device ? "cuda" : "cpu");
            run_loop(scan_frame, variant, device ? "cuda" : "cpu");
        }
    }
    return 0;
}
