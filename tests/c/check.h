/* What the C tests share. */
#ifndef VICINAL_TESTS_CHECK_H
#define VICINAL_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vicinal/vicinal.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)

static inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
        exit(1);
    }
}

#define SKIPPED 77

enum { ROWS = 200, COLS = 333, CELLS = ROWS * COLS };

/* Scattered values from 0 to 1. */
static inline vicinal_view landscape(float cells[CELLS]) {
    for (uint32_t i = 0; i < CELLS; i++) {
        cells[i] = (float)(i * i * 2654435761U >> 8) * 0x1p-24F;
    }
    return vicinal_host_view(cells, VICINAL_FLOAT32, ROWS, COLS);
}

static inline vicinal_status run_model(vicinal_context *context, const vicinal_view *input,
                                       const vicinal_view *output) {
    vicinal_window circle;
    vicinal_window_circle(&circle, sizeof circle, 12);
    return vicinal_habitat(context, input, output, &circle, vicinal_percent(50), NULL);
}

static inline vicinal_status run_model_into(vicinal_context *context, const vicinal_view *input,
                                            void *results) {
    const vicinal_view output = vicinal_host_view(results, VICINAL_UINT8, ROWS, COLS);
    return run_model(context, input, &output);
}

#endif
