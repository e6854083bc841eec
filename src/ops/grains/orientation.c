/* The public functions on single orientations. */
#include "base/float_mode.h"
#include "ops/grains/energies.h"

/* Shoemake's method: two uniform angles, on circles whose squared radii are uniform and add up
 * to 1. */
void vicinal_random_orientation(uint64_t seed, uint32_t label, double quaternion[4]) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_random random = {vc_step_key(seed, VC_FOR_ORIENTATIONS, label)};
    const double share = vc_random_unit(&random);
    for (int i = 0; i < 4; i += 2) {
        const double radius = sqrt(i ? share : 1 - share);
        const vc_complex point = vc_turn(vc_random_unit(&random));
        quaternion[i] = radius * point.re;
        quaternion[i + 1] = radius * point.im;
    }
}

void vicinal_euler_orientation(const double degrees[3], double quaternion[4]) {
    VC_USE_DEFAULT_FLOAT_MODE;
    const vc_complex tilt = vc_turn(degrees[1] / 720);
    const vc_complex sum = vc_turn((degrees[0] + degrees[2]) / 720);
    const vc_complex difference = vc_turn((degrees[0] - degrees[2]) / 720);
    quaternion[0] = tilt.re * sum.re;
    quaternion[1] = tilt.im * difference.re;
    quaternion[2] = tilt.im * difference.im;
    quaternion[3] = tilt.re * sum.im;
}

double vicinal_disorientation(const double a[4], const double b[4], vicinal_symmetry symmetry) {
    VC_USE_DEFAULT_FLOAT_MODE;
    const vc_quaternion d = vc_misorientation(vc_take_quaternion(a), vc_take_quaternion(b));
    if (isnan(d.w) || (unsigned)symmetry > VICINAL_SYMMETRY_NONE) {
        return NAN;
    }
    const double distance = vc_disorientation_distance(symmetry, d);
    const double cosine = symmetry == VICINAL_SYMMETRY_NONE ? d.w : sqrt(1 - distance);
    return vc_atan2(sqrt(distance), cosine) * (360 / VC_PI);
}
