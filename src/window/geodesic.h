/* Geodesics: the shortest way between two points of an ellipsoid, in IEEE arithmetic alone. */
#ifndef VC_WINDOW_GEODESIC_H
#define VC_WINDOW_GEODESIC_H

#include "window/window.h"

typedef struct vc_ellipsoid {
    double semi_major_axis, flattening;
} vc_ellipsoid;

/* A circle of latitude, by the sine and cosine of its reduced latitude. */
typedef struct vc_parallel_circle {
    double sin, cos;
} vc_parallel_circle;

vc_parallel_circle vc_circle_at(vc_ellipsoid body, double latitude);

typedef struct vc_geodesic {
    double length;
    vc_direction way; /* at its start, of any length; none if both ends are one point */
} vc_geodesic;

/* The geodesic to the point that lies `degrees` farther east, from 0 to 180. On the Earth it is
 * right to 0.1 mm, up to a length of 19,900 km. */
vc_geodesic vc_geodesic_between(vc_ellipsoid body, vc_parallel_circle from, vc_parallel_circle to,
                                double degrees);

/* A length, and a chord whose geodesic cannot be longer than that. */
typedef struct vc_range {
    double length, sure_chord;
} vc_range;

vc_range vc_range_of(vc_ellipsoid body, double length);

/* Whether that geodesic is no longer than the range. Most points need only their chord. */
bool vc_is_in_range(vc_ellipsoid body, vc_parallel_circle from, vc_parallel_circle to,
                    double degrees, vc_range range);

/* No curve of the surface that is a geodesic bends more tightly than this. */
VC_INLINE double vc_least_radius(vc_ellipsoid body) {
    return body.semi_major_axis * (1 - body.flattening) * (1 - body.flattening);
}

#endif
