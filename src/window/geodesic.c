#include "window/vincenty.h"

vc_parallel_circle vc_circle_at(vc_ellipsoid body, double latitude) {
    const vc_complex turn = vc_turn(fabs(latitude) / 360);
    const double up = copysign((1 - body.flattening) * turn.im, latitude);
    const double length = sqrt(up * up + turn.re * turn.re);
    return (vc_parallel_circle){up / length, fabs(turn.re) / length};
}

vc_geodesic vc_geodesic_between(vc_ellipsoid body, vc_parallel_circle from, vc_parallel_circle to,
                                double degrees) {
    return vc_vincenty(body, from, to, degrees);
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
