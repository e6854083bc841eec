/* Exact float sums from integer sums.
 *
 * A tile's values are cut into limbs, from the top. Adding the constant M = 1.5·2^52·u to a value
 * rounds it to a multiple of the unit u, and leaves that multiple in the low bits of the sum as an
 * integer digit; what is left of the value is exact, and goes to the next limb. The unit follows
 * from the largest magnitude left in the tile, so empty stretches of the range cost nothing. Digits
 * are small enough that a window's sum stays below 2^51, and so turns back into a double the same
 * way. At r = 20 a limb holds 40 bits. Tiles that need more than three use accumulator.h. */
#ifndef VC_SUMS_EXACT_LIMBS_H
#define VC_SUMS_EXACT_LIMBS_H

#include "base/cell.h"
#include "sums/exact/accumulator.h"

#define VC_MAX_LIMBS 3

/* Above this, M or a window's sum could overflow. */
#define VC_LIMB_EXPONENT_LIMIT 960

VC_INLINE int vc_limb_bits(uint32_t cells) { return 51 - vc_bit_length(cells); }

/* Whether limbs can take a tile with this largest finite magnitude. */
VC_INLINE bool vc_limbs_can_hold(double largest, vicinal_type type) {
    return largest < (vc_type_is_float(type) ? vc_power_of_two(VC_LIMB_EXPONENT_LIMIT) : 0x1p53);
}

/* The constant M for a limb whose values have this largest magnitude. */
VC_INLINE double vc_limb_constant(double largest, uint32_t cells) {
    const int unit = vc_exponent_above(largest) - vc_limb_bits(cells);
    return 1.5 * vc_power_of_two((int)vc_max(unit, VC_LEAST_EXPONENT) + 52);
}

/* Takes a limb off a value, and gives its digit. */
VC_INLINE uint64_t vc_limb_take(double *value, double constant) {
    const double shifted = *value + constant;
    *value -= shifted - constant;
    return vc_double_bits(shifted) - vc_double_bits(constant);
}

/* The value that a sum of digits stands for. */
VC_INLINE double vc_limb_value(uint64_t sum, double constant) {
    return vc_bits_double(vc_double_bits(constant) + sum) - constant;
}

VC_INLINE double vc_finite_or_zero(double value) { return fabs(value) < INFINITY ? value : 0; }

/* Infinities have a digit of their own, whose low half counts the positive ones and whose high half
 * counts the negative ones. */
VC_INLINE uint64_t vc_infinity_digit(double value) {
    return (uint64_t)(value == INFINITY) | (uint64_t)(value == -INFINITY) << 32;
}

VC_INLINE vc_total vc_total_with_infinities(vc_total total, uint64_t counts) {
    const vc_total infinite = {vc_infinite_sum((uint32_t)counts != 0, counts >> 32 != 0), 0};
    return counts ? infinite : total;
}

#endif
