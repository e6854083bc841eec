/* A long accumulator that adds any doubles and 64-bit integers without error. It is slow: the
 * reference uses it, and the tuned paths do where the data's range is too wide for limbs.h. */
#ifndef VC_SUMS_EXACT_ACCUMULATOR_H
#define VC_SUMS_EXACT_ACCUMULATOR_H

#include "base/cell.h"
#include "sums/exact/total.h"

#define VC_LEAST_EXPONENT (-1074)
#define VC_INFINITE_EXPONENT 2000
#define VC_EXACT_DIGITS 70

/* ±magnitude·2^exponent, or an infinity. */
typedef struct vc_term {
    uint64_t magnitude;
    int exponent;
    bool negative;
} vc_term;

VC_INLINE vc_term vc_integer_term(int64_t value, int exponent) {
    const vc_term term = {value < 0 ? 0 - (uint64_t)value : (uint64_t)value, exponent, value < 0};
    return term;
}

VC_INLINE vc_term vc_double_term(double value) {
    const uint64_t bits = vc_double_bits(value);
    const int biased = (int)(bits >> 52 & 0x7ff);
    const vc_term term = {(bits & ((1ULL << 52) - 1)) | (uint64_t)(biased != 0) << 52,
                          biased == 0x7ff ? VC_INFINITE_EXPONENT : biased + (biased == 0) - 1075,
                          (bits >> 63) != 0};
    return term;
}

VC_INLINE vc_term vc_cell_term(uint64_t bits, vicinal_type type) {
    if (type == VICINAL_UINT64) {
        const vc_term term = {bits, 0, false};
        return term;
    }
    return type == VICINAL_INT64 ? vc_integer_term((int64_t)bits, 0)
                                 : vc_double_term(vc_bits_value(bits, type));
}

/* Digit i counts units of 2^(32·i − 1074). Carries wait until the end: fewer than 2^31 terms cannot
 * overflow a digit. Digits outside first to last are 0, and are not stored. */
typedef struct vc_exact {
    int64_t digits[VC_EXACT_DIGITS];
    int first, last;
    int64_t infinities[2]; /* positive, negative */
} vc_exact;

VC_INLINE void vc_exact_clear(vc_exact *sum) {
    sum->first = 1;
    sum->last = 0;
    sum->infinities[0] = sum->infinities[1] = 0;
}

/* `times` is 1, or −1 to take a term out again. */
VC_OUTLINE void vc_exact_add(vc_exact *sum, vc_term term, int times) {
    if (term.exponent == VC_INFINITE_EXPONENT) {
        sum->infinities[term.negative] += times;
        return;
    }
    if (term.magnitude == 0) {
        return;
    }
    const int at = (term.exponent - VC_LEAST_EXPONENT) / 32;
    const int shift = (term.exponent - VC_LEAST_EXPONENT) % 32;
    if (sum->first > sum->last) {
        sum->first = at;
        sum->last = at - 1;
    }
    while (sum->first > at) {
        sum->digits[--sum->first] = 0;
    }
    while (sum->last < at + 2) {
        sum->digits[++sum->last] = 0;
    }
    const int64_t sign = term.negative ? -times : times;
    const uint64_t upper = term.magnitude >> (32 - shift);
    sum->digits[at] += sign * (int64_t)(uint32_t)(term.magnitude << shift);
    sum->digits[at + 1] += sign * (int64_t)(uint32_t)upper;
    sum->digits[at + 2] += sign * (int64_t)(upper >> 32);
}

/* The finite part of the sum, times 2^scale, rounded to nearest. */
VC_OUTLINE double vc_exact_round(const vc_exact *sum, int scale) {
    int64_t carry = 0;
    for (int i = sum->first; i <= sum->last; i++) {
        carry = (sum->digits[i] + carry) >> 32;
    }
    const int64_t sign = carry < 0 ? -1 : 1;

    /* Carry through the magnitude, and keep its top 96 bits and whether any lie below them. */
    uint64_t recent = 0; /* the two digits before this one */
    uint64_t top = 0;
    uint64_t below = 0;
    int top_at = 0;
    bool older = false;
    bool sticky = false;
    carry = 0;
    for (int i = sum->first; i <= sum->last || carry != 0; i++) {
        carry += i <= sum->last ? sign * sum->digits[i] : 0;
        const uint64_t digit = (uint32_t)carry;
        carry >>= 32;
        if (digit != 0) {
            top = digit;
            top_at = i;
            below = recent;
            sticky = older;
        }
        older = older || (uint32_t)recent != 0;
        recent = recent >> 32 | digit << 32;
    }
    if (top == 0) {
        return 0;
    }
    const int used = vc_bit_length(top);
    const uint64_t leading =
        top << (64 - used) | below >> used | (uint64_t)(sticky || below << (64 - used) != 0);
    /* The conversion rounds. Scaling does not: a sum too small to be normal is exact. */
    const int exponent = 32 * top_at + VC_LEAST_EXPONENT + used - 64 + scale;
    return (double)sign * (double)leading * vc_power_of_two(exponent / 2) *
           vc_power_of_two(exponent - exponent / 2);
}

/* What the infinities of a window make its sum: 0 when there are none. */
VC_INLINE double vc_infinite_sum(bool positive, bool negative) {
    if (positive) {
        return negative ? NAN : INFINITY;
    }
    return negative ? -INFINITY : 0;
}

/* The sum times 2^scale, which is 0 or negative. The accumulator's value stays as it is. */
VC_INLINE vc_total vc_exact_total(vc_exact *sum, int scale) {
    vc_total total = {vc_infinite_sum(sum->infinities[0] > 0, sum->infinities[1] > 0), 0};
    if (total.high == 0) {
        total.high = vc_exact_round(sum, scale);
    }
    if (fabs(total.high) < INFINITY) {
        vc_term high = vc_double_term(total.high);
        high.exponent -= scale;
        vc_exact_add(sum, high, -1);
        total.low = vc_exact_round(sum, scale);
        vc_exact_add(sum, high, 1);
    }
    return total;
}

#endif
