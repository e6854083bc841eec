/* A survey of values by many threads. Each finding is a 32-bit key, and the threads' keys are
 * combined by taking the greatest. A key keeps the upper half of a double, rounded outward, which
 * loses nothing for 16-bit integers. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "ops/focal/moments/digits.h"

struct vc_survey_keys {
    enum { LEAST, GREATEST, FINEST, SPECIALS, COUNT };
    uint32_t keys[COUNT]; /* all 0 at the start */

    /* A key that has the order of the doubles, and stands for one that is not below `value`. */
    __device__ __forceinline__ static uint32_t key_above(double value) {
        const uint32_t upper = __double2hiint(value);
        return upper >> 31 ? ~upper : (upper | 1U << 31) + (__double2loint(value) != 0);
    }

    __host__ __device__ static double value_of(uint32_t key) {
        const double value = vc_bits_double((uint64_t)(key >> 31 ? key & INT32_MAX : ~key) << 32);
        return key ? fmin(value, 0x1.fffffffffffffp1023) : -INFINITY;
    }

    __device__ __forceinline__ void add(double value, bool is_float) {
        if (fabs(value) < INFINITY) {
            keys[LEAST] = max(keys[LEAST], key_above(-value));
            keys[GREATEST] = max(keys[GREATEST], key_above(value));
            if (is_float && value != 0) {
                const vc_term term = vc_double_term(value);
                const int lowest = term.exponent + vc_lowest_bit(term.magnitude);
                keys[FINEST] = max(keys[FINEST], (uint32_t)(1024 - lowest));
            }
        } else if (!isnan(value)) {
            keys[SPECIALS] = 1;
        }
    }

    __device__ __forceinline__ void take(const vc_focal_spec &, uint64_t bits, vicinal_type type) {
        add(vc_bits_value(bits, type), vc_type_is_float(type));
    }

    /* Rounding `least` down only clears low bits, so it stays a multiple of the unit. */
    __host__ __device__ vc_moment_survey findings() const {
        const int lowest = 1024 - (int)keys[FINEST];
        return {-value_of(keys[LEAST]), value_of(keys[GREATEST]),
                vc_power_of_two(lowest / 2) * vc_power_of_two(lowest - lowest / 2),
                keys[SPECIALS] != 0};
    }
};
