/* What only C offers of the edge operations: regions, BGR, and checks of views. */
#include "check.h"

static uint8_t pixels[CELLS], whole[CELLS], parts[CELLS];

static void regions_equal_one_call(vicinal_context *context, vicinal_border border) {
    const vicinal_view input = vicinal_host_view(pixels, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view output = vicinal_host_view(whole, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view pieces = vicinal_host_view(parts, VICINAL_UINT8, ROWS, COLS);
    vicinal_sobel_options options;
    vicinal_sobel_defaults(&options, sizeof options);
    options.border = border;
    CHECK(vicinal_sobel(context, &input, &output, 400, &options) == VICINAL_OK);
    for (int64_t row = 0; row < ROWS; row += 40) {
        for (int64_t col = 0; col < COLS; col += 111) {
            const vicinal_view part = vicinal_view_region(&pieces, row, col, 40, 111);
            CHECK(vicinal_sobel(context, &input, &part, 400, &options) == VICINAL_OK);
            CHECK(vicinal_canny(context, &input, &part, 1, 2, NULL) == VICINAL_ERROR_ARGUMENT);
        }
    }
    CHECK(memcmp(whole, parts, CELLS) == 0 && memchr(whole, 0, CELLS) && memchr(whole, 255, CELLS));
}

static void blue_green_red(vicinal_context *context) {
    const uint8_t primaries[3][3] = {{0, 0, 255}, {0, 255, 0}, {255, 0, 0}};
    uint8_t grays[3] = {0};
    vicinal_view red = vicinal_host_view(&primaries[0][2], VICINAL_UINT8, 1, 3);
    vicinal_view output = vicinal_host_view(grays, VICINAL_UINT8, 1, 3);
    red.col_stride = 3;
    CHECK(vicinal_gray(context, &red, -1, &output) == VICINAL_OK);
    CHECK(grays[0] == 76 && grays[1] == 150 && grays[2] == 29);
    CHECK(vicinal_magnitude(context, &red, &output, NULL) == VICINAL_ERROR_TYPE);
    CHECK(vicinal_gradient(context, &red, &output, NULL, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_gray(context, NULL, 1, &output) == VICINAL_ERROR_ARGUMENT);
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    for (uint32_t i = 0; i < CELLS; i++) {
        pixels[i] = (uint8_t)(i * i * 2654435761U >> 24);
    }
    for (int on_gpu = 0; on_gpu <= (vicinal_gpu_count(context) > 0); on_gpu++) {
        CHECK(vicinal_context_set_device(context, on_gpu ? "cuda" : "cpu") == VICINAL_OK);
        for (int border = VICINAL_BORDER_CONSTANT; border <= VICINAL_BORDER_SKIP; border++) {
            regions_equal_one_call(context, (vicinal_border)border);
        }
        blue_green_red(context);
    }
    vicinal_context_destroy(context);
    return 0;
}
