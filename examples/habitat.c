/* The habitat model from C: forest cells with at least 60% forest within 60 m.
 *     cc habitat.c $(pkg-config --cflags --libs vicinal) */
#include <stdio.h>
#include <vicinal/vicinal.h>

enum { ROWS = 5, COLS = 8 };

int main(void) {
    const uint8_t cover[ROWS][COLS] = {{41, 41, 42, 42, 71, 71, 71, 41},
                                       {41, 42, 42, 42, 71, 71, 71, 71},
                                       {41, 41, 42, 42, 42, 71, 11, 11},
                                       {71, 41, 41, 71, 71, 71, 11, 11},
                                       {71, 71, 41, 71, 71, 42, 71, 11}};
    uint8_t marks[ROWS][COLS] = {{0}};
    const vicinal_view input = vicinal_host_view(cover, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view output = vicinal_host_view(marks, VICINAL_UINT8, ROWS, COLS);

    vicinal_window circle;
    vicinal_window_circle(&circle, sizeof circle, 60);
    circle.cell_height = circle.cell_width = 30;

    const vicinal_number forest[] = {vicinal_integer(41), vicinal_integer(42)};
    vicinal_habitat_options options;
    vicinal_habitat_defaults(&options, sizeof options);
    options.classes = forest;
    options.class_count = 2;

    vicinal_context *context = vicinal_context_create(NULL);
    const vicinal_status status =
        vicinal_habitat(context, &input, &output, &circle, vicinal_percent(60), &options);
    if (status != VICINAL_OK) {
        fprintf(stderr, "%s\n", vicinal_context_error(context));
    }
    for (int y = 0; status == VICINAL_OK && y < ROWS; y++) {
        for (int x = 0; x < COLS; x++) {
            putchar(marks[y][x] ? '#' : '.');
        }
        putchar('\n');
    }
    vicinal_context_destroy(context);
    return status != VICINAL_OK;
}
