/* Lengths and areas on the ground, of contours in the coordinates of a map. */
#ifndef VICINAL_RULER_H
#define VICINAL_RULER_H

#include <vicinal/grid.h>

/* How the coordinates of a map give meters and square meters. */
typedef struct vicinal_ruler {
    double unit; /* of the coordinates, in meters or in degrees; 1 if it is not known */
    double semi_major_axis, flattening;
    int32_t is_geographic;

    /* Each is 0 where a measure in the plane serves, times the unit or its square. Otherwise the
     * measure must be taken on the ellipsoid. */
    int32_t distorts_areas, distorts_lengths;
    int32_t unused;

    /* For a projection, the caller sets these before measuring on the ellipsoid. */
    vicinal_unproject unproject;
    void *user;
} vicinal_ruler;

/* Finds the ruler for the map that a grid covers. Its reference system must have been read. */
VICINAL_API void vicinal_find_ruler(const vicinal_grid *grid, vicinal_ruler *ruler);

/* Measures `count` pairs of x and y, between which the edges are straight on the map. The area, of
 * a closed contour, has no sign. Both are NaN if a point is not on the Earth. */
VICINAL_API void vicinal_measure_on_ellipsoid(const vicinal_ruler *ruler, const double *points,
                                              int64_t count, bool is_closed, double *area,
                                              double *length);

#endif
