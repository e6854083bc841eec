/* Elementary functions made of IEEE arithmetic alone, because libms differ in their last bits. */
#ifndef VC_BASE_ELEMENTARY_H
#define VC_BASE_ELEMENTARY_H

#include "base/portable.h"

#define VC_PI 0x1.921fb54442d18p+1
#define VC_LN10 0x1.26bb1bbb55516p+1

/* ln 2 in two parts. The first has 32 bits, so that its multiples are exact. */
#define VC_LN2_HIGH 0x1.62e42feep-1
#define VC_LN2_LOW 0x1.a39ef35793c76p-33

/* e^x to within 2 ulp, for |x| ≤ 700. It has no branch, so that loops of it are vectorized. */
VC_INLINE double vc_moderate_exp(double x) {
    const double nearest = (x / VC_LN2_HIGH + 0.5 + 0x1.8p52) - 0x1.8p52;
    const double doublings = nearest - (nearest > x / VC_LN2_HIGH + 0.5 ? 1 : 0);
    const double rest = x - doublings * VC_LN2_HIGH - doublings * VC_LN2_LOW;
    double sum = 1;
    VC_UNROLL for (int n = 14; n > 0; n--) { sum = 1 + sum * (rest * (1.0 / n)); }
    return sum * vc_bits_double(vc_double_bits(doublings + (0x1p52 + 1023)) << 52);
}

/* The same for any x ≤ 700; 0 below −700. */
VC_INLINE double vc_exp(double x) { return x < -700 ? 0 : vc_moderate_exp(x); }

typedef struct vc_complex {
    double re, im;
} vc_complex;

/* e^(2πi·turns), exact at whole quarters. */
VC_INLINE vc_complex vc_turn(double turns) {
    const double part = turns - floor(turns);
    const double quarters = floor(4 * part + 0.5);
    const double x = (part - quarters / 4) * (2 * VC_PI);
    double c = 1;
    double s = 1;
    VC_UNROLL for (int n = 18; n > 0; n -= 2) {
        c = 1 - c * (x * x * (1.0 / (n * (n - 1))));
        s = 1 - s * (x * x * (1.0 / (n * (n + 1))));
    }
    s *= x;
    const bool is_odd = quarters == 1 || quarters == 3;
    const double sign = quarters == 2 || quarters == 3 ? -1 : 1;
    const vc_complex found = {sign * (is_odd ? -s : c), sign * (is_odd ? c : s)};
    return found;
}

/* For finite arguments, to within 3 ulp; 0 when both are 0. */
VC_INLINE double vc_atan2(double y, double x) {
    const bool is_steep = fabs(y) > fabs(x);
    const double small = is_steep ? fabs(x) : fabs(y);
    const double large = is_steep ? fabs(y) : fabs(x);
    const bool is_wide = small > 0.41421356 * large; /* then measure from 45° */
    const double below = is_wide ? small + large : large;
    const double t = (is_wide ? small - large : small) / (below > 0 ? below : 1);
    const double half = t / (1 + sqrt(1 + t * t));
    double sum = 0;
    VC_UNROLL for (int n = 23; n > 0; n -= 2) { sum = 1.0 / n - sum * (half * half); }
    const double acute = 2 * half * sum + (is_wide ? VC_PI / 4 : 0);
    const double right = is_steep ? VC_PI / 2 - acute : acute;
    const double angle = x < 0 ? VC_PI - right : right;
    return y < 0 ? -angle : angle;
}

#endif
