/* Calls each function in the docs' C blocks, which test_docs.py compiles ahead of this file. */
#include "check.h"

enum { BLOCK = 37 };

static float cells[CELLS], whole[ROWS][COLS], part[ROWS][COLS];
static int16_t samples[ROWS][COLS];
static int64_t acquired, used;

static bool agree(int64_t first_row, int64_t rows) {
    return memcmp((const void *)part[first_row], whole[first_row], rows * sizeof whole[0]) == 0;
}

static void check_summits(vicinal_context *context) {
    const int16_t heights[] = {1, 2, -9999, 9, 3};
    int16_t highest[5];
    uint8_t is_missing[5];
    CHECK(find_summits(context, heights, highest, is_missing, (const int64_t[]){1, 5},
                       (const double[]){0, 125, 0, 0, 0, -125}) == VICINAL_OK);
    CHECK(highest[0] == 2 && highest[1] == 9 && !is_missing[1] && is_missing[2]);
}

static void check_region(vicinal_context *context) {
    const vicinal_view input = landscape(cells);
    const vicinal_view sums = vicinal_host_view(whole, VICINAL_FLOAT32, ROWS, COLS);
    vicinal_window circle;
    vicinal_window_circle(&circle, sizeof circle, 12);
    CHECK(vicinal_focal(context, &input, &sums, VICINAL_STAT_SUM, &circle, NULL) == VICINAL_OK);
    CHECK(sum_strip(context, &circle, 12, &cells[(100 - 12) * COLS], part[100], 100, 30, ROWS,
                    COLS) == VICINAL_OK);
    CHECK(agree(100, 30));
}

/* One cell near the pole shows across the date line, and not 10° further south. */
static void check_globe(vicinal_context *context) {
    static float world[40][720], means[40][720];
    world[15][0] = 1;
    const vicinal_view input = vicinal_host_view(world, VICINAL_FLOAT32, 40, 720);
    const vicinal_view output = vicinal_host_view(means, VICINAL_FLOAT32, 40, 720);
    CHECK(smooth_world(context, &input, &output) == VICINAL_OK);
    CHECK(means[15][700] > 0 && means[35][0] == 0);
}

static bool next_block(vicinal_view *block) {
    *block = vicinal_host_view(&samples[0][acquired], VICINAL_INT16, ROWS, BLOCK);
    block->row_stride = sizeof samples[0];
    acquired += BLOCK;
    return acquired <= COLS;
}

static void keep(const vicinal_view *out, int64_t count) {
    for (int y = 0; y < ROWS; y++) {
        memcpy(&part[y][used], (char *)out->data + y * out->row_stride, count * sizeof(float));
    }
    used += count;
}

static void check_stream(vicinal_context *context) {
    static float room[ROWS][BLOCK];
    for (int i = 0; i < CELLS; i++) {
        samples[i / COLS][i % COLS] = (int16_t)(1000 * cells[i]);
    }
    const vicinal_view input = vicinal_host_view(samples, VICINAL_INT16, ROWS, COLS);
    const vicinal_view output = vicinal_host_view(whole, VICINAL_FLOAT32, ROWS, COLS);
    const vicinal_view out = vicinal_host_view(room, VICINAL_FLOAT32, ROWS, BLOCK);
    vicinal_hilbert_options options;
    vicinal_hilbert_defaults(&options, sizeof options);
    options.taps = 63;
    CHECK(vicinal_envelope(context, &input, &output, &options) == VICINAL_OK);
    CHECK(follow(context, &out, next_block, keep) == VICINAL_OK);
    CHECK(used == COLS && agree(0, ROWS));
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    check_summits(context);
    check_region(context);
    check_globe(context);
    check_stream(context);
    vicinal_context_destroy(context);
    return 0;
}
