/* Vincenty's inverse method (Survey Review 23, 1975): a geodesic is a great circle on the sphere of
 * reduced latitudes, whose difference in longitude is found by iteration. */
#include "window/geodesic.h"

#include "base/elementary.h"

#define MOST_STEPS 200 /* used up only near the antipode */

vc_parallel_circle vc_circle_at(vc_ellipsoid body, double latitude) {
    const vc_complex turn = vc_turn(fabs(latitude) / 360);
    const double up = copysign((1 - body.flattening) * turn.im, latitude);
    const double length = sqrt(up * up + turn.re * turn.re);
    return (vc_parallel_circle){up / length, fabs(turn.re) / length};
}

/* A great circle's arc. */
typedef struct arc {
    vc_direction way;
    double angle, sin, cos;
    double sin_node, cos2_node; /* of its azimuth at the equator */
    double cos_middle;          /* of twice the angle from there to its midpoint */
} arc;

static arc arc_between(vc_parallel_circle from, vc_parallel_circle to, double turns) {
    const vc_complex half = vc_turn(turns / 2);
    const double versine = 2 * half.im * half.im;
    arc a = {.way = {to.cos * (2 * half.re * half.im),
                     from.cos * to.sin - from.sin * to.cos + from.sin * to.cos * versine}};
    a.sin = sqrt(a.way.east * a.way.east + a.way.north * a.way.north);
    a.cos = from.sin * to.sin + from.cos * to.cos * (1 - versine);
    a.angle = vc_atan2(a.sin, a.cos);
    a.sin_node = a.sin > 0 ? from.cos * a.way.east / a.sin : 0;
    a.cos2_node = 1 - a.sin_node * a.sin_node;
    a.cos_middle =
        a.cos2_node > 0 ? fmax(-1, fmin(1, a.cos - 2 * from.sin * to.sin / a.cos2_node)) : 0;
    return a;
}

/* How many more turns of longitude the arc spans than its geodesic. */
static double excess_turns(double f, const arc *a) {
    const double c = f / 16 * a->cos2_node * (4 + f * (4 - 3 * a->cos2_node));
    const double m = a->cos_middle;
    return (1 - c) * f * a->sin_node *
           (a->angle + c * a->sin * (m + c * a->cos * (2 * m * m - 1))) / (2 * VC_PI);
}

static double length_of(vc_ellipsoid body, const arc *a) {
    const double ratio = 1 - body.flattening;
    const double u2 = a->cos2_node * (1 / (ratio * ratio) - 1);
    const double stretch = 1 + u2 / 16384 * (4096 + u2 * (-768 + u2 * (320 - 175 * u2)));
    const double b = u2 / 1024 * (256 + u2 * (-128 + u2 * (74 - 47 * u2)));
    const double m = a->cos_middle;
    const double third = b / 6 * m * (4 * a->sin * a->sin - 3) * (4 * m * m - 3);
    const double wobble = b * a->sin * (m + b / 4 * (a->cos * (2 * m * m - 1) - third));
    return body.semi_major_axis * ratio * stretch * (a->angle - wobble);
}

vc_geodesic vc_geodesic_between(vc_ellipsoid body, vc_parallel_circle from, vc_parallel_circle to,
                                double degrees) {
    double turns = degrees / 360;
    arc a = arc_between(from, to, turns);
    for (int step = 0; step < MOST_STEPS; step++) {
        const double next = fmin(degrees / 360 + excess_turns(body.flattening, &a), 0.5);
        if (fabs(next - turns) <= 1e-13 * turns) {
            break;
        }
        turns = next;
        a = arc_between(from, to, turns);
    }
    return (vc_geodesic){length_of(body, &a), a.way};
}

/* By Schur's theorem, of two curves of one length the one that bends less has the longer chord. */
vc_range vc_range_of(vc_ellipsoid body, double length) {
    const double radius = vc_least_radius(body);
    return (vc_range){length, 2 * radius * vc_turn(fmin(length / radius, 3) / (4 * VC_PI)).im};
}

bool vc_is_in_range(vc_ellipsoid body, vc_parallel_circle from, vc_parallel_circle to,
                    double degrees, vc_range range) {
    const double outward = from.cos - to.cos;
    const double upward = (1 - body.flattening) * (from.sin - to.sin);
    const double around = 2 * vc_turn(degrees / 720).im;
    const double chord = body.semi_major_axis * sqrt(outward * outward + upward * upward +
                                                     from.cos * to.cos * around * around);
    return chord <= range.sure_chord ||
           (chord <= range.length &&
            vc_geodesic_between(body, from, to, degrees).length <= range.length);
}
