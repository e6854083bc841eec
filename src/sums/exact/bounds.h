/* Integer bounds for the habitat model. The model needs a decision and not a sum, and 32-bit bounds
 * on the sum settle nearly every cell.
 *
 * A cell's weight is its value as a float, raised to 0 and cut off at a cap no less than the
 * threshold. A cell that is cut off decides its windows alone, so no decision changes. A tile's
 * weights are scaled by a power of two (guessed from a sample, and chosen again if a weight
 * outgrows it) and rounded to integers, whose window sum Q is within a slack of the true scaled
 * sum. The slack is 0 when nothing was rounded, so ties in integer or binary data cost nothing. A
 * cell within the slack of the threshold is summed again in float64, and if even that cannot tell,
 * its tile is summed exactly. */
#ifndef VC_SUMS_EXACT_BOUNDS_H
#define VC_SUMS_EXACT_BOUNDS_H

#include "sums/arithmetic.h"

#include <float.h>

#define VC_UNDECIDED 2

/* The largest threshold that a window can have. */
VC_INLINE double vc_top_threshold(const vc_focal_spec *spec) {
    return vc_habitat_threshold(spec, spec->cells);
}

/* Whether bounds can serve this call. Any 64-bit integer that a double would round must lie above
 * the cap. */
VC_INLINE bool vc_bounds_apply(const vc_focal_spec *spec, vicinal_type type) {
    const bool is_long = type == VICINAL_INT64 || type == VICINAL_UINT64;
    return vc_top_threshold(spec) < (is_long ? 0x1p53 : 0x1p120) && spec->cells < 1U << 20;
}

VC_INLINE float vc_weight_cap(const vc_focal_spec *spec) {
    return (float)vc_power_of_two(vc_exponent_above(fmax(vc_top_threshold(spec), 0x1p-100)));
}

/* Sets *rounded when the weight differs from the capped value. A positive value keeps a positive
 * weight. It compares bits, since positive floats have the order of their bits, and NaN lies above
 * them all. */
VC_INLINE float vc_weight(uint64_t bits, vicinal_type type, bool valid, float cap,
                          uint32_t *rounded) {
    if (vc_type_fits_float(type)) {

        const int32_t value = (int32_t)vc_float_bits(vc_bits_float_value(bits, type));
        const int32_t top = (int32_t)vc_float_bits(cap);
        const int32_t raised = value > 0 ? value : 0;
        const int32_t kept = -(int32_t)(valid & (value <= 0x7f800000));
        return vc_bits_float((uint32_t)((raised < top ? raised : top) & kept));
    }
    const int64_t value = (int64_t)vc_double_bits(vc_bits_value(bits, type));
    const int64_t kept = -(int64_t)(valid & (value <= 0x7ff0000000000000));
    const int64_t capped = vc_clamp(value, 0, (int64_t)vc_double_bits(cap)) & kept;
    const int64_t least = -(int64_t)(capped != 0) & (int64_t)vc_double_bits(FLT_MIN);
    const int64_t raised = vc_max(capped, least);
    /* The rounding is found from the bits and not by widening the float again, since GCC 12 may
     * drop that round trip. */
    const uint64_t change = (uint64_t)((raised ^ capped) | (raised & ((1 << 29) - 1)));
    *rounded |= (uint32_t)change | (uint32_t)(change >> 32);
    return (float)vc_bits_double((uint64_t)raised);
}

/* Guesses a tile's largest weight from the largest of a sample. The further that exceeds the mean
 * of a window at the threshold, the longer a tail the weights are taken to have. */
VC_INLINE float vc_expected_weight(const vc_focal_spec *spec, float sampled, float cap) {
    const double threshold = vc_top_threshold(spec);
    const double expected =
        sampled * fmax(4.0, threshold > 0 ? (double)sampled * spec->cells / threshold : 0);
    return sampled > 0 && expected < cap ? (float)expected : cap;
}

/* The power of two that weights are scaled by. Scaled weights are at most 2^22, so rounding a
 * double to a float moves one by a quarter at most. */
VC_INLINE float vc_weight_scale(float largest, uint32_t cells) {
    const double below = vc_bits_double(vc_double_bits(fmaxf(largest, FLT_MIN)) - 1);
    const int64_t bits = vc_min(22, 32 - vc_bit_length(cells));
    return (float)vc_power_of_two((int)vc_min(bits - vc_exponent_above(below), 120));
}

/* Scales a weight and rounds it to an integer, and sets *rounded if that changes it. `inverse` is
 * 1/scale. */
VC_INLINE uint32_t vc_weight_digit(float weight, float scale, float inverse, uint32_t *rounded) {
    const float shifted = weight * scale + 0x1p23F;
    *rounded |= (shifted - 0x1p23F) * inverse != weight;
    return vc_float_bits(shifted) - vc_float_bits(0x1p23F);
}

/* The most that Q can differ from the true scaled sum. A threshold that is not positive needs no
 * slack, since every sum reaches it however it was rounded. `is_narrowed` says that weights were
 * rounded to float first. */
VC_INLINE double vc_bounds_slack(const vc_focal_spec *spec, bool is_narrowed, bool rounded) {
    return rounded && spec->threshold.value > 0 ? ceil((is_narrowed ? 0.8 : 0.5) * spec->cells) : 0;
}

/* A window is habitat when Q ≥ sure, and is not when Q < possible. */
typedef struct vc_limits {
    uint32_t possible, sure;
} vc_limits;

VC_INLINE uint32_t vc_saturate_limit(double limit) {
    return (uint32_t)(limit > 0 ? (limit < UINT32_MAX ? limit : UINT32_MAX) : 0);
}

VC_INLINE vc_limits vc_bounds_limits(double threshold, double scale, double slack) {
    const double needed = ceil(threshold * scale);
    const vc_limits limits = {vc_saturate_limit(needed - slack), vc_saturate_limit(needed + slack)};
    return limits;
}

/* 1, 0 or VC_UNDECIDED from a float64 sum of the window's positive cells, added in any order: its
 * relative error is below cells·2^-53, conversions included, and 0 for small integers. */
VC_INLINE int vc_decide_from_estimate(const vc_focal_spec *spec, vicinal_type type, double sum,
                                      uint32_t count) {
    const bool is_exact = (spec->has_classes || !vc_type_is_float(type)) && sum < 0x1p53;
    const double error = is_exact ? 0 : sum * ((spec->cells + 4.0) * 0x1p-52);
    const double threshold = vc_habitat_threshold(spec, count);
    if (sum - error >= threshold) {
        return 1;
    }
    return sum + error < threshold ? 0 : VC_UNDECIDED;
}

#endif
