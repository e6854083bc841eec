/* The orientation test, which tells on which side of a line a point lies. It is exact for any
 * finite coordinates. */
#ifndef VC_OPS_CONTOURS_SIDE_H
#define VC_OPS_CONTOURS_SIDE_H

#include "base/portable.h"

/* A double holds any int32, so one type serves both kinds of coordinates. */
typedef struct vc_point {
    double x, y;
} vc_point;

VC_INLINE int vc_sign(double value) { return (value > 0) - (value < 0); }

/* The rounding error of `sum`, which is a + b (the TwoSum algorithm). */
VC_INLINE double vc_sum_error(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

/* The slow case of vc_side. The determinant is a sum of six products, and each is split into an
 * exponent and an exact pair of doubles. Where a gap between exponents is so wide that the lower
 * terms cannot outweigh any bit of the higher ones, it is narrowed. That keeps the sign, and brings
 * all terms within the range of a double. They are then added without loss, into a nonoverlapping
 * expansion, whose largest part has the sign. */
VC_OUTLINE int vc_side_of_any(vc_point a, vc_point b, vc_point c) {
    enum { TERMS = 6, WIDEST_GAP = 120 };
    double left[TERMS] = {a.x, -a.x, -a.y, a.y, b.x, -b.y};
    double right[TERMS] = {b.y, c.y, b.x, c.x, c.y, c.x};
    int exponents[TERMS];
    for (int i = 0; i < TERMS; i++) {
        int more = 0;
        left[i] = frexp(left[i], &exponents[i]);
        right[i] = frexp(right[i], &more);
        exponents[i] += more;
    }
    double parts[2 * TERMS];
    int scale = 0;
    for (int done = 0, taken = 0, below = 0; done < TERMS; done++) {
        int least = -1;
        for (int i = 0; i < TERMS; i++) {
            least = !(taken >> i & 1) && (least < 0 || exponents[i] < exponents[least]) ? i : least;
        }
        taken |= 1 << least;
        scale += done ? (int)vc_min(exponents[least] - below, WIDEST_GAP) : 0;
        below = exponents[least];
        const double high = left[least] * right[least];
        for (int half = 0; half < 2; half++) {
            double sum =
                (half ? fma(left[least], right[least], -high) : high) * vc_power_of_two(scale);
            for (int i = 0; i < 2 * done + half; i++) {
                const double larger = sum + parts[i];
                parts[i] = vc_sum_error(sum, parts[i], larger);
                sum = larger;
            }
            parts[2 * done + half] = sum;
        }
    }
    int sign = 0;
    for (int i = 0; i < 2 * TERMS; i++) {
        sign = parts[i] != 0 ? vc_sign(parts[i]) : sign;
    }
    return sign;
}

/* Whether to − from is exact, and far enough from both ends of the range for exact products. */
VC_INLINE bool vc_is_plain_difference(double to, double from) {
    const double size = fabs(to - from);
    return (vc_sum_error(to, -from, to - from) == 0) & (size < 0x1p400) &
           ((size > 0x1p-400) | (size == 0));
}

/* The sign of the cross product of b − a and c − a. */
VC_INLINE int vc_side(vc_point a, vc_point b, vc_point c) {
    const vc_point u = {b.x - a.x, b.y - a.y};
    const vc_point v = {c.x - a.x, c.y - a.y};
    const double plus = u.x * v.y;
    const double minus = u.y * v.x;
    if (fabs(plus - minus) > (fabs(plus) + fabs(minus)) * 0x1p-50 + 0x1p-960) {
        return vc_sign(plus - minus);
    }
    if (((u.x == 0) | (v.y == 0)) & ((u.y == 0) | (v.x == 0))) {
        return 0;
    }
    if (vc_is_plain_difference(b.x, a.x) & vc_is_plain_difference(b.y, a.y) &
        vc_is_plain_difference(c.x, a.x) & vc_is_plain_difference(c.y, a.y)) {
        return vc_sign(plus != minus ? plus - minus : fma(u.x, v.y, -plus) - fma(u.y, v.x, -minus));
    }
    return vc_side_of_any(a, b, c);
}

#endif
