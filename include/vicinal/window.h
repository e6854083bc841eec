/* Windows: which neighbors a cell depends on. */
#ifndef VICINAL_WINDOW_H
#define VICINAL_WINDOW_H

#include <vicinal/context.h>

typedef enum vicinal_window_shape {
    VICINAL_WINDOW_CIRCLE = 1,
    VICINAL_WINDOW_RECTANGLE = 2,
    VICINAL_WINDOW_FOOTPRINT = 3,
    VICINAL_WINDOW_ANNULUS = 4,
    VICINAL_WINDOW_WEDGE = 5,
    VICINAL_WINDOW_GAUSSIAN = 6,
    VICINAL_WINDOW_EXPONENTIAL = 7,
    VICINAL_WINDOW_WEIGHTS = 8
} vicinal_window_shape;

/* Fill it with one of the functions below, passing sizeof(vicinal_window) as `size`: the
 * struct can then grow without breaking compiled programs. */
typedef struct vicinal_window {
    size_t size;
    vicinal_window_shape shape;
    double radius;                  /* or sigma, or scale; in the units of the cell sizes */
    double cell_height, cell_width; /* 1 unless you set them, so that the radius counts cells */
    int64_t rows, cols;             /* of a rectangle or an array; odd */
    const uint8_t *cells;           /* of a footprint: rows × cols on the host, nonzero inside */
    const double *weights;          /* rows × cols on the host */
    double inner_radius;            /* of an annulus */
    double start, end;              /* of a wedge, in degrees */

    /* See vicinal_window_on_globe. */
    double latitude, latitude_step, longitude_step;
    double semi_major_axis; /* 0 on a plane */
    double flattening;
    const double *latitudes; /* of all rows, if those are unevenly spaced; else NULL */
    int64_t latitude_count;
    int64_t first_latitude; /* the index among them of the grid's first row */

    /* See vicinal_window_in_volume. */
    int64_t layers;    /* 0 in a plane. Of a box or an array, it is odd. */
    double cell_depth; /* 1 unless you set it */
} vicinal_window;

/* The offsets with (dx·width)² + (dy·height)² ≤ radius²·(1 + 1e-9). */
VICINAL_API void vicinal_window_circle(vicinal_window *window, size_t size, double radius);
VICINAL_API void vicinal_window_rectangle(vicinal_window *window, size_t size, int64_t rows,
                                          int64_t cols);
/* `cells` is not copied and not mirrored: its first row lies above the center. */
VICINAL_API void vicinal_window_footprint(vicinal_window *window, size_t size, const uint8_t *cells,
                                          int64_t rows, int64_t cols);

/* The offsets of the outer circle that the inner one lacks. */
VICINAL_API void vicinal_window_annulus(vicinal_window *window, size_t size, double inner,
                                        double outer);
/* The center, and the circle's offsets from `start` counterclockwise to `end`, both included. 0° is
 * toward later columns, and 90° toward earlier rows. */
VICINAL_API void vicinal_window_wedge(vicinal_window *window, size_t size, double radius,
                                      double start, double end);

/* Windows with weights serve sums, means, counts and fractions. They hold no offset of weight 0. */

/* exp(−d²/2σ²) at the distance d, to ceil(4σ) cells on each axis. */
VICINAL_API void vicinal_window_gaussian(vicinal_window *window, size_t size, double sigma);
/* exp(−d/scale), within the circle of 8 scales. */
VICINAL_API void vicinal_window_exponential(vicinal_window *window, size_t size, double scale);
/* `weights` is finite, not copied and not mirrored. If all are 0 or 1, it is a footprint. */
VICINAL_API void vicinal_window_weights(vicinal_window *window, size_t size, const double *weights,
                                        int64_t rows, int64_t cols);

/* A window in three dimensions makes the layers of a view a volume. These two are a circle and a
 * rectangle there. */
VICINAL_API void vicinal_window_ball(vicinal_window *window, size_t size, double radius);
VICINAL_API void vicinal_window_box(vicinal_window *window, size_t size, int64_t layers,
                                    int64_t rows, int64_t cols);

/* Gives any window but a wedge a third dimension. A rectangle or an array then has `layers`, the
 * first of which lies before the center. For the others, pass 1. A Gaussian with a sigma for each
 * axis has a `radius` of 1, and the inverses of those sigmas for the sides of its cells. */
VICINAL_API void vicinal_window_in_volume(vicinal_window *window, int64_t layers);

/* Lays a window that has a radius, sigma or scale on a grid of longitude and latitude. Its lengths
 * are then meters along geodesics and its angles count from true east, so each row has a window of
 * its own; a Gaussian ends on the circle of 4σ. `latitude` is that of the centers of the whole
 * grid's first row, and the steps are the signed degrees to the next row and column. The ellipsoid
 * is WGS 84 unless you then set another. */
VICINAL_API void vicinal_window_on_globe(vicinal_window *window, double latitude,
                                         double latitude_step, double longitude_step);

/* The same for rows that are unevenly spaced, as on a Mercator map. The `latitudes` of their
 * centers must rise or fall throughout, and are not copied. */
VICINAL_API void vicinal_window_on_parallels(vicinal_window *window, const double *latitudes,
                                             int64_t count, double longitude_step);

/* Whether such columns go once around the globe, and so call for `wrap_x`. */
VICINAL_API bool vicinal_spans_globe(int64_t cols, double longitude_step);

/* Checks a window, and gives how many rows and columns it reaches from its center, and how many
 * cells it holds. Any of the three may be NULL. On a globe, `reach_rows` is enough for every row,
 * and the other two are of the first row's window. */
VICINAL_API vicinal_status vicinal_window_measure(vicinal_context *context,
                                                  const vicinal_window *window, int64_t *reach_rows,
                                                  int64_t *reach_cols, int64_t *cells);

/* The same for the layers that it reaches, which are 0 in a plane. */
VICINAL_API vicinal_status vicinal_window_measure_layers(vicinal_context *context,
                                                         const vicinal_window *window,
                                                         int64_t *reach_layers);

/* Writes the (2·reach_rows + 1) × (2·reach_cols + 1) weights of each layer of the window that was
 * measured: 0 outside, and 1 inside a window that has none. */
VICINAL_API vicinal_status vicinal_window_draw(vicinal_context *context,
                                               const vicinal_window *window, double *weights);

#endif
