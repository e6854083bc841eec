/* A window's spread from its two sums, as integers of several words, the lowest first. Σx has
 * `words` of them, in two's complement, and Σx² twice as many. If `words` is a constant, the
 * numbers stay in registers. */
#ifndef VC_OPS_FOCAL_MOMENTS_WORDS_H
#define VC_OPS_FOCAL_MOMENTS_WORDS_H

#include "ops/focal/moments/arithmetic.h"

/* Enough for 2^31 doubles of any size. */
#define VC_MOST_WORDS 34

/* Gives the low word of a·b + *carry, and leaves the high one as the next carry. */
VC_INLINE uint64_t vc_multiply_word(uint64_t a, uint64_t b, uint64_t *carry) {
#ifdef __CUDA_ARCH__
    const uint64_t low = a * b + *carry;
    *carry = __umul64hi(a, b) + (low < *carry);
    return low;
#else
    const __uint128_t product = (__uint128_t)a * b + *carry;
    *carry = (uint64_t)(product >> 64);
    return (uint64_t)product;
#endif
}

/* Shifts a number up by 1 to 63 bits, and adds a signed digit. */
VC_INLINE void vc_append_digit(uint64_t *number, int words, int bits, int64_t digit) {
    uint64_t below = 0;
    int64_t rest = digit;
    for (int i = 0; i < words; i++) {
        const uint64_t shifted = number[i] << bits | below;
        below = number[i] >> (64 - bits);
        number[i] = shifted + (uint64_t)rest;
        rest = (rest >> 63) + (number[i] < shifted);
    }
}

/* The sums count units of 2^unit and 4^unit. Both are overwritten. */
VC_INLINE vc_spread vc_words_spread(uint64_t *sum, uint64_t *squares, int words, int unit,
                                    uint32_t count) {
    const uint64_t sign = (uint64_t)((int64_t)sum[words - 1] >> 63);
    uint64_t carry = sign & 1;
    for (int i = 0; i < words; i++) {
        sum[i] = (sum[i] ^ sign) + carry;
        carry &= sum[i] == 0;
    }
    carry = 0;
    for (int i = 0; i < 2 * words; i++) {
        squares[i] = vc_multiply_word(squares[i], count, &carry);
    }
    for (int i = 0; i < words; i++) {
        if (words > 2 && sum[i] == 0) {
            continue;
        }
        carry = 0;
        for (int j = 0; i + j < 2 * words; j++) {
            const uint64_t product = vc_multiply_word(sum[i], j < words ? sum[j] : 0, &carry);
            carry += squares[i + j] < product;
            squares[i + j] -= product;
        }
    }

    /* The top two words, and whether anything lies below them. */
    uint64_t top = squares[0];
    uint64_t next = 0;
    uint64_t rest = 0;
    uint64_t older = 0;
    int top_at = 0;
    for (int i = 1; i < 2 * words; i++) {
        const bool is_used = squares[i] != 0;
        top = is_used ? squares[i] : top;
        next = is_used ? squares[i - 1] : next;
        rest = is_used ? older : rest;
        top_at = is_used ? i : top_at;
        older |= squares[i - 1];
    }
    const int gap = (64 - vc_bit_length(top | 1)) & ~1;
    const uint64_t leading = top << gap | next >> 1 >> (63 - gap);
    const bool is_inexact = ((leading & 3) | next << gap | rest) != 0;
    const vc_spread spread = {(double)(int64_t)(leading >> 2 | is_inexact),
                              unit + 32 * top_at - gap / 2 + 1};
    return spread;
}

#endif
