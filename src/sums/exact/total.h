/* A window's exact sum as two doubles, and the routines that round it to a result. Every path
 * arrives at the same two doubles and ends here, which fixes the bits. */
#ifndef VC_SUMS_EXACT_TOTAL_H
#define VC_SUMS_EXACT_TOTAL_H

#include "base/portable.h"

/* For the exact sum S, high is S rounded to nearest, and low is S − high rounded to nearest. When
 * high is not finite, low is 0. */
typedef struct vc_total {
    double high, low;
} vc_total;

/* Knuth's error-free sum (TwoSum). */
VC_INLINE vc_total vc_total_of_two(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    const vc_total total = {sum, (a - (sum - b_part)) + (b - b_part)};
    return total;
}

/* Rounds to odd: gives S itself if it is a double, and else the one of its two neighbors whose last
 * bit is odd. Rounding that again, to two or more bits fewer, gives what rounding S once would. */
VC_INLINE double vc_round_to_odd(vc_total total) {
    const uint64_t bits = vc_double_bits(total.high);
    const uint64_t toward_zero = (bits ^ vc_double_bits(total.low)) >> 63;
    return vc_bits_double(total.low != 0 ? (bits - toward_zero) | 1 : bits);
}

/* Boldo and Melquiond's correctly rounded sum of three, applied again to the remainder for
 * `low`. */
VC_INLINE vc_total vc_total_of_three(double a, double b, double c) {
    const vc_total u = vc_total_of_two(b, c);
    const vc_total t = vc_total_of_two(a, u.high);
    const vc_total small = vc_total_of_two(t.low, u.low);
    const double high = t.high + vc_round_to_odd(small);
    const vc_total rest = vc_total_of_two(t.high - high, small.high);
    const vc_total total = {high,
                            rest.high + vc_round_to_odd(vc_total_of_two(rest.low, small.low))};
    return total;
}

VC_INLINE float vc_total_float(vc_total total) { return (float)vc_round_to_odd(total); }

/* The mean, by one step of Newton's method on the quotient with the exact remainder. It is within
 * an ulp, and a constant window gives its constant. `inverse` is 1/count. */
VC_INLINE double vc_total_mean(vc_total total, double count, double inverse) {
    const double quotient = total.high * inverse;
    const double remainder = fma(-quotient, count, total.high) + total.low;
    const double mean = fma(remainder, inverse, quotient);
    return fabs(quotient) < INFINITY ? mean : quotient;
}

#endif
