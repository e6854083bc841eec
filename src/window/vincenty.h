/* Vincenty's inverse method (Survey Review 23, 1975): a geodesic is a great circle on the sphere of
 * reduced latitudes, whose difference in longitude is found by iteration. */
#ifndef VC_WINDOW_VINCENTY_H
#define VC_WINDOW_VINCENTY_H
#include "base/elementary.h"
#include "window/geodesic.h"

#define VC_MOST_GEODESIC_STEPS 200 /* used up only near the antipode */

/* A great circle's arc. */
typedef struct vc_arc {
    vc_direction way;
    double angle, sin, cos;
    double sin_node, cos2_node; /* of its azimuth at the equator */
    double cos_middle;          /* of twice the angle from there to its midpoint */
} vc_arc;

VC_INLINE vc_arc vc_arc_between(vc_parallel_circle from, vc_parallel_circle to, double turns) {
    const vc_complex half = vc_turn(turns / 2);
    const double versine = 2 * half.im * half.im;
    vc_arc a;
    a.way.east = to.cos * (2 * half.re * half.im);
    a.way.north = from.cos * to.sin - from.sin * to.cos + from.sin * to.cos * versine;
    a.sin = sqrt(a.way.east * a.way.east + a.way.north * a.way.north);
    a.cos = from.sin * to.sin + from.cos * to.cos * (1 - versine);
    a.angle = vc_atan2(a.sin, a.cos);
    a.sin_node = a.sin > 0 ? from.cos * a.way.east / a.sin : 0;
    a.cos2_node = 1 - a.sin_node * a.sin_node;
    a.cos_middle =
        a.cos2_node > 0 ? fmax(-1.0, fmin(1.0, a.cos - 2 * from.sin * to.sin / a.cos2_node)) : 0;
    return a;
}

/* How many more turns of longitude the arc spans than its geodesic. */
VC_INLINE double vc_excess_turns(double f, const vc_arc *a) {
    const double c = f / 16 * a->cos2_node * (4 + f * (4 - 3 * a->cos2_node));
    const double m = a->cos_middle;
    return (1 - c) * f * a->sin_node *
           (a->angle + c * a->sin * (m + c * a->cos * (2 * m * m - 1))) / (2 * VC_PI);
}

VC_INLINE double vc_arc_length(vc_ellipsoid body, const vc_arc *a) {
    const double ratio = 1 - body.flattening;
    const double u2 = a->cos2_node * (1 / (ratio * ratio) - 1);
    const double stretch = 1 + u2 / 16384 * (4096 + u2 * (-768 + u2 * (320 - 175 * u2)));
    const double b = u2 / 1024 * (256 + u2 * (-128 + u2 * (74 - 47 * u2)));
    const double m = a->cos_middle;
    const double third = b / 6 * m * (4 * a->sin * a->sin - 3) * (4 * m * m - 3);
    const double wobble = b * a->sin * (m + b / 4 * (a->cos * (2 * m * m - 1) - third));
    return body.semi_major_axis * ratio * stretch * (a->angle - wobble);
}

/* vc_geodesic_between, for the host and the device. */
VC_OUTLINE vc_geodesic vc_vincenty(vc_ellipsoid body, vc_parallel_circle from,
                                   vc_parallel_circle to, double degrees) {
    double turns = degrees / 360;
    vc_arc a = vc_arc_between(from, to, turns);
    for (int step = 0; step < VC_MOST_GEODESIC_STEPS; step++) {
        const double next = fmin(degrees / 360 + vc_excess_turns(body.flattening, &a), 0.5);
        if (fabs(next - turns) <= 1e-13 * turns) {
            break;
        }
        turns = next;
        a = vc_arc_between(from, to, turns);
    }
    const vc_geodesic found = {vc_arc_length(body, &a), a.way};
    return found;
}

#endif
