/* The habitat model needs a decision, not a sum, and 32-bit bounds settle nearly every cell.
 *
 * A cell's weight is its value as a float, raised to 0 and cut off at a cap no less than the
 * threshold; a cell that is cut off decides its windows alone, so no decision changes. A tile's
 * weights are scaled by a power of two and rounded to integers, whose window sum Q is within a
 * slack of the true scaled sum. The slack is 0 when nothing was rounded, so ties in integer or
 * binary data cost nothing. A cell within the slack of the threshold is summed again in float64,
 * and if even that cannot tell, its tile is summed exactly. */
#ifndef VC_FOCAL_BOUNDS_H
#define VC_FOCAL_BOUNDS_H

#include "focal/rule.h"

#include <float.h>

#define VC_UNDECIDED 2

/* The largest threshold that a window can have. */
VC_INLINE double vc_top_threshold(const vc_focal_rule *rule) {
    return vc_habitat_threshold(rule, rule->cells);
}

VC_INLINE bool vc_bounds_apply(const vc_focal_rule *rule) {
    return vc_top_threshold(rule) < 0x1p120 && rule->cells < 1U << 20;
}

VC_INLINE float vc_weight_cap(const vc_focal_rule *rule) {
    return (float)vc_power_of_two(vc_exponent_above(fmax(vc_top_threshold(rule), 0x1p-100)));
}

/* Sets *rounded when the weight differs from the capped value. A positive value keeps a positive
 * weight. */
VC_INLINE float vc_weight(uint64_t bits, vicinal_type type, bool valid, float cap,
                          uint32_t *rounded) {
    if (vc_type_fits_float(type)) {
        const float value = vc_bits_float_value(bits, type);
        const float capped = value < cap ? value : cap;
        return valid & (value > 0) ? capped : 0;
    }
    const double value = vc_bits_value(bits, type);
    const double capped = valid & (value > 0) ? (value < cap ? value : cap) : 0;
    const float weight = (float)((capped > 0) & (capped < FLT_MIN) ? FLT_MIN : capped);
    *rounded |= weight != capped;
    return weight;
}

/* Scaled weights are at most 2^22, so narrowing a double moves one by a quarter at most. */
VC_INLINE float vc_weight_scale(float largest, uint32_t cells) {
    const double below = vc_bits_double(vc_double_bits(fmax(largest, FLT_MIN)) - 1);
    const int64_t bits = vc_min(22, 32 - vc_bit_length(cells));
    return (float)vc_power_of_two((int)vc_min(bits - vc_exponent_above(below), 120));
}

/* `inverse` is 1/scale. */
VC_INLINE uint32_t vc_weight_digit(float weight, float scale, float inverse, uint32_t *rounded) {
    const float shifted = weight * scale + 0x1p23F;
    *rounded |= (shifted - 0x1p23F) * inverse != weight;
    return vc_float_bits(shifted) - vc_float_bits(0x1p23F);
}

VC_INLINE double vc_bounds_slack(vicinal_type type, uint32_t cells, bool rounded) {
    return rounded ? ceil((vc_type_fits_float(type) ? 0.5 : 0.8) * cells) : 0;
}

/* A window is habitat when Q ≥ sure, and is not when Q < possible. */
typedef struct vc_limits {
    uint32_t possible, sure;
} vc_limits;

VC_INLINE uint32_t vc_saturate_limit(double limit) {
    return (uint32_t)(limit > 0 ? (limit < UINT32_MAX ? limit : UINT32_MAX) : 0);
}

VC_INLINE vc_limits vc_bounds_limits(double threshold, float scale, double slack) {
    const double needed = ceil(threshold * scale);
    const vc_limits limits = {vc_saturate_limit(needed - slack),
                              vc_saturate_limit(threshold > 0 ? needed + slack : 0)};
    return limits;
}

/* 1, 0 or VC_UNDECIDED from a float64 sum of the window's positive cells, added in any order: its
 * relative error is below cells·2^-53, conversions included. */
VC_INLINE int vc_decide_from_estimate(double sum, uint32_t cells, double threshold) {
    const double error = sum * ((cells + 4.0) * 0x1p-52);
    if (sum - error >= threshold) {
        return 1;
    }
    return sum + error < threshold ? 0 : VC_UNDECIDED;
}

#endif
