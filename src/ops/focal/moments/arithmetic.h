/* From a window's spread to its variance. The spread of n cells is n·Σx² − (Σx)². Every path finds
 * it exactly, rounds it to 53 bits and ends here, which fixes the bits. */
#ifndef VC_OPS_FOCAL_MOMENTS_ARITHMETIC_H
#define VC_OPS_FOCAL_MOMENTS_ARITHMETIC_H

#include "sums/arithmetic.h"

/* A spread is rounded·4^unit, where `rounded` is 0, from 1 to 2^128, or NaN for a window with an
 * infinity. */
typedef struct vc_spread {
    double rounded;
    int unit;
} vc_spread;

/* Only the last product can overflow or underflow, so it does not matter which unit a path uses. */
VC_INLINE double vc_spread_result(vc_spread spread, double count, bool takes_root) {
    const double variance = spread.rounded / (count * count);
    const int scale = takes_root ? spread.unit : 2 * spread.unit;
    const int exponent = scale < -1400 ? -1400 : scale > 1400 ? 1400 : scale;
    return (takes_root ? sqrt(variance) : variance) * vc_power_of_two(exponent / 2) *
           vc_power_of_two(exponent - exponent / 2);
}

VC_INLINE void vc_store_moment(const vc_focal_spec *spec, const vc_target *target, int64_t layer,
                               int64_t y, int64_t x, bool is_center_valid, uint32_t count,
                               double result) {
    char *cell = vc_target_at(target, layer, y, x);
    if (target->type == VICINAL_FLOAT32) {
        const uint64_t bits = vc_float_bits((float)result);
        vc_write_bits(cell, 4, vc_result_bits(spec, y, x, is_center_valid, count, bits));
    } else {
        const uint64_t bits = vc_double_bits(result);
        vc_write_bits(cell, 8, vc_result_bits(spec, y, x, is_center_valid, count, bits));
    }
}

#endif
