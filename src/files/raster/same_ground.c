/* Comparing the corners of two grids on the ground. */
#include "files/raster/same_ground.h"

#include "files/gdal.h"

#define CORNERS 4

typedef struct corners {
    double x[CORNERS], y[CORNERS];
} corners;

static corners corners_of(const io_layout *layout) {
    const double *t = layout->place.transform;
    corners found;
    for (int i = 0; i < CORNERS; i++) {
        const double col = i & 1 ? (double)layout->cols : 0;
        const double row = i & 2 ? (double)layout->rows : 0;
        found.x[i] = t[0] + col * t[1] + row * t[2];
        found.y[i] = t[3] + col * t[4] + row * t[5];
    }
    return found;
}

double io_cells_apart(const io_layout *a, const io_layout *b) {
    if (!a->place.has_transform || !b->place.has_transform) {
        return 0;
    }
    const double *t = a->place.transform;
    const corners own = corners_of(a);
    corners other = corners_of(b);
    if (a->place.dataset && b->place.dataset &&
        !io_gdal()->reproject(&b->place, &a->place, CORNERS, other.x, other.y)) {
        return INFINITY;
    }
    double most = 0;
    for (int i = 0; i < CORNERS; i++) {
        most = fmax(most, hypot(other.x[i] - own.x[i], other.y[i] - own.y[i]));
    }
    return most / fmin(hypot(t[1], t[4]), hypot(t[2], t[5]));
}
