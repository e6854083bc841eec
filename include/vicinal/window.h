/* Windows: which neighbors a cell depends on. */
#ifndef VICINAL_WINDOW_H
#define VICINAL_WINDOW_H

#include <vicinal/context.h>

typedef enum vicinal_window_shape {
    VICINAL_WINDOW_CIRCLE = 1,
    VICINAL_WINDOW_RECTANGLE = 2,
    VICINAL_WINDOW_FOOTPRINT = 3
} vicinal_window_shape;

/* Fill it with one of the three functions below, passing sizeof(vicinal_window) as `size`: the
 * struct can then grow without breaking compiled programs. */
typedef struct vicinal_window {
    size_t size;
    vicinal_window_shape shape;
    double radius;                  /* of a circle, in the units of the cell sizes */
    double cell_height, cell_width; /* 1 unless you set them, so that the radius counts cells */
    int64_t rows, cols;             /* of a rectangle or footprint; odd */
    const uint8_t *cells;           /* of a footprint: rows × cols on the host, nonzero inside */
} vicinal_window;

/* The offsets with (dx·width)² + (dy·height)² ≤ radius²·(1 + 1e-9). */
VICINAL_API void vicinal_window_circle(vicinal_window *window, size_t size, double radius);
VICINAL_API void vicinal_window_rectangle(vicinal_window *window, size_t size, int64_t rows,
                                          int64_t cols);
/* `cells` is not copied and not mirrored: its first row lies above the center. */
VICINAL_API void vicinal_window_footprint(vicinal_window *window, size_t size, const uint8_t *cells,
                                          int64_t rows, int64_t cols);

/* Checks a window, and gives how many rows and columns it reaches from its center, and how many
 * cells it holds. Any of the three may be NULL. */
VICINAL_API vicinal_status vicinal_window_measure(vicinal_context *context,
                                                  const vicinal_window *window, int64_t *reach_rows,
                                                  int64_t *reach_cols, int64_t *cells);

#endif
