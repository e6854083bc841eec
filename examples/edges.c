/* Sobel and Canny on an 8-bit image of a bright disc. */
#include <stdio.h>
#include <vicinal/vicinal.h>

enum { ROWS = 24, COLS = 32 };

int main(void) {
    static uint8_t image[ROWS][COLS], thick[ROWS][COLS], thin[ROWS][COLS];
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < COLS; x++) {
            image[y][x] = (y - 12) * (y - 12) + (x - 16) * (x - 16) < 80 ? 200 : 30;
        }
    }
    /* For memory on a GPU, use vicinal_cuda_view instead. */
    const vicinal_view input = vicinal_host_view(image, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view sobel = vicinal_host_view(thick, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view canny = vicinal_host_view(thin, VICINAL_UINT8, ROWS, COLS);

    vicinal_sobel_options options;
    vicinal_sobel_defaults(&options, sizeof options);
    options.border = VICINAL_BORDER_SKIP; /* inner pixels only */

    vicinal_context *context = vicinal_context_create(NULL);
    if (vicinal_sobel(context, &input, &sobel, 70, &options) != VICINAL_OK ||
        vicinal_canny(context, &input, &canny, 40, 80, NULL) != VICINAL_OK) {
        fprintf(stderr, "%s\n", vicinal_context_error(context));
        vicinal_context_destroy(context);
        return 1;
    }
    vicinal_context_destroy(context);

    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < COLS; x++) {
            fputs(thin[y][x] ? "##" : thick[y][x] ? "::" : "  ", stdout);
        }
        putchar('\n');
    }
    return 0;
}
