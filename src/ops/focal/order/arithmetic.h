/* The arithmetic that fixes the bits of the statistics of order and frequency. */
#ifndef VC_OPS_FOCAL_ORDER_ARITHMETIC_H
#define VC_OPS_FOCAL_ORDER_ARITHMETIC_H

#include "base/elementary.h"
#include "sums/arithmetic.h"
#include "sums/key.h"

VC_INLINE bool vc_is_quantile(vicinal_stat stat) {
    return stat == VICINAL_STAT_MEDIAN || stat == VICINAL_STAT_PERCENTILE;
}

/* A quantile lies `share` of the way from the cell of rank `low` to the next. */
typedef struct vc_position {
    uint32_t low;
    double share;
} vc_position;

VC_INLINE vc_position vc_position_of(vc_quantile quantile, uint32_t count) {
    const int32_t last = (int32_t)(count - (count > 0));
    if (quantile.picks_cell) {
        const int32_t rank = (int32_t)((int32_t)count * quantile.share / 100);
        const vc_position picked = {(uint32_t)(rank < last ? rank : last), 0};
        return picked;
    }
    const double position = quantile.share * last;
    const int32_t low = (int32_t)position;
    const vc_position found = {(uint32_t)low, position - low};
    return found;
}

/* Interpolates between two values. If their difference is infinite it takes their weighted sum
 * instead, which cannot overflow. */
VC_INLINE double vc_between(double a, double b, double share) {
    const bool weighs = fabs(b - a) == INFINITY;
    const double between = a * (weighs ? 1 - share : 1) + (weighs ? b : b - a) * share;
    return ((share == 0) | (a == b)) ? a : between;
}

/* The bits of a quantile, from the keys of the two cells that it lies between. */
VC_INLINE uint64_t vc_quantile_bits(vc_quantile quantile, uint64_t low, uint64_t high, double share,
                                    vicinal_type type, vicinal_type target) {
    return quantile.picks_cell
               ? vc_key_result(low, type, target)
               : vc_value_bits(vc_between(vc_key_value(low, type), vc_key_value(high, type), share),
                               target);
}

/* ln n for n ≥ 1, from the series of atanh, since libms differ in their last bits. */
VC_INLINE double vc_log_of_count(uint32_t n) {
    const int doublings = vc_bit_length((uint64_t)n + n / 2) - 1;
    const double rest = n * vc_power_of_two(-doublings);
    const double t = (rest - 1) / (rest + 1);
    double sum = 0;
    VC_UNROLL for (int k = 23; k > 0; k -= 2) { sum = 1.0 / k + sum * (t * t); }
    return doublings * VC_LN2_HIGH + (2 * t * sum + doublings * VC_LN2_LOW);
}

/* n·ln n, as a whole number of units, so that sums of these do not depend on their order. */
VC_INLINE int vc_entropy_shift(uint32_t cells) { return 57 - vc_bit_length(cells); }

VC_INLINE int64_t vc_entropy_term(uint32_t n, uint32_t cells) {
    return n > 1 ? (int64_t)(n * vc_log_of_count(n) * vc_power_of_two(vc_entropy_shift(cells))) : 0;
}

/* Shannon's index. `spread` is the entropy term of the window's count, minus the terms of the
 * counts of its values. */
VC_INLINE double vc_shannon(int64_t spread, uint32_t count, uint32_t cells) {
    return (double)spread * vc_power_of_two(-vc_entropy_shift(cells)) / (int32_t)(count + !count);
}

/* A key that is least for the mode: the value with the greatest count for a majority, or with the
 * least count above 0 for a minority. The lowest value wins a tie. */
VC_INLINE uint64_t vc_mode_key(uint32_t count, uint32_t id, bool is_majority) {
    return (uint64_t)(is_majority ? ~count : count - 1) << 32 | id;
}

#endif
