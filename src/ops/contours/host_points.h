/* What the CPU's spatial indexes share. */
#ifndef VC_OPS_CONTOURS_HOST_POINTS_H
#define VC_OPS_CONTOURS_HOST_POINTS_H

#include "base/random.h"
#include "ops/contours/arithmetic.h"

/* Unlike fmin and fmax, these take no care of NaN, and so are one instruction. */
VC_INLINE double vc_lower(double a, double b) { return a < b ? a : b; }
VC_INLINE double vc_higher(double a, double b) { return a > b ? a : b; }

/* Equal points have the same hash, whatever the signs of their zeros. */
VC_INLINE uint64_t vc_hash_point(vc_point p) {
    return vc_mix(vc_mix(vc_double_bits(p.x + 0.0)) + vc_double_bits(p.y + 0.0));
}

#endif
