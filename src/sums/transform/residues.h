/* Vectors of residues modulo the prime, and their transform. Each lane is a transform of its own.
 * Residues are reduced only so far that they fit 32 bits, as in Harvey, "Faster arithmetic for
 * number-theoretic transforms" (2014). For simd_*.c files only. */
#ifndef VC_SUMS_TRANSFORM_RESIDUES_H
#define VC_SUMS_TRANSFORM_RESIDUES_H
#include "base/simd_lanes.h"
#include "sums/transform/transform.h"

enum { VC_LANES = VC_VECTOR / 4 };

#define VC_CACHED_VECTORS                                                                          \
    (16384 / VC_VECTOR) /* a block of this size is finished in the L1 cache                        \
                         */

/* The upper 32 bits of each product. */
VC_INLINE vc_u32s vc_high_product(vc_u32s a, vc_u32s b, bool is_uniform) {
#ifdef VC_X86
    const vc_x86_words even = VC_X86(mul_epu32)((vc_x86_words)a, (vc_x86_words)b);
    const vc_x86_words odd = VC_X86(mul_epu32)(
        VC_X86(shuffle_epi32)((vc_x86_words)a, 0xf5),
        is_uniform ? (vc_x86_words)b : VC_X86(shuffle_epi32)((vc_x86_words)b, 0xf5));
#if VC_VECTOR == 64
    return (vc_u32s)_mm512_mask_shuffle_epi32(odd, 0x5555, even, 0xf5);
#else
    return (vc_u32s)_mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xf5), odd, 0xaa);
#endif
#elif defined(VC_LEVEL_NEON)
    (void)is_uniform;
    return vuzp2q_u32((vc_u32s)vmull_u32(vget_low_u32(a), vget_low_u32(b)),
                      (vc_u32s)vmull_high_u32(a, b));
#else
    (void)is_uniform;
    for (int i = 0; i < VC_LANES; i++) {
        a[i] = (uint32_t)((uint64_t)a[i] * b[i] >> 32);
    }
    return a;
#endif
}

/* From below 2·limit to below the limit. */
VC_INLINE vc_u32s vc_reduced(vc_u32s a, uint32_t limit) {
    return (vc_u32s)vc_least((vc_vector)a, (vc_vector)(a - limit), 4);
}

/* Hides the prime, since GCC would multiply by it with a slower chain of shifts. */
VC_INLINE vc_u32s vc_primes(void) {
    vc_u32s primes = (vc_u32s){0} + VC_PRIME;
    VC_KEEP_IN_REGISTER(primes);
    return primes;
}

/* Both products lie below twice the prime. */
VC_INLINE vc_u32s vc_twiddled(vc_u32s a, vc_twiddle by, vc_u32s primes) {
    return a * by.factor - vc_high_product(a, (vc_u32s){0} + by.quotient, true) * primes;
}

/* Montgomery's product, a·b/2^32, where b lies below the prime. */
VC_INLINE vc_u32s vc_residue_product(vc_u32s a, vc_u32s b, vc_u32s primes) {
    const uint32_t inverse = 3296722945U; /* of the prime, modulo 2^32 */
    return vc_high_product(a, b, false) - vc_high_product(a * b * inverse, primes, true) + primes;
}

/* One level on `blocks` blocks, each of twice `half` vectors. Forward, residues lie below four
 * times the prime, and else below twice. */
VC_INLINE void vc_butterflies(vc_u32s *v, int64_t blocks, int64_t half, const vc_twiddle *twiddles,
                              bool is_forward) {
    const vc_u32s primes = vc_primes();
    for (int64_t k = 0; k < blocks; k++, v += 2 * half) {
        const vc_twiddle by = twiddles[k];
#pragma GCC unroll 2
        for (int64_t i = 0; i < half; i++) {
            const vc_u32s a = is_forward ? vc_reduced(v[i], 2 * VC_PRIME) : v[i];
            const vc_u32s b = is_forward ? vc_twiddled(v[half + i], by, primes) : v[half + i];
            const vc_u32s difference = a - b + 2 * VC_PRIME;
            v[i] = is_forward ? a + b : vc_reduced(a + b, 2 * VC_PRIME);
            v[half + i] = is_forward ? difference : vc_twiddled(difference, by, primes);
        }
    }
}

VC_INLINE void vc_level(vc_u32s *v, int64_t count, int64_t blocks, const vc_twiddle *twiddles,
                        bool is_forward) {
    const int64_t half = count / blocks / 2;
    half == 1   ? vc_butterflies(v, blocks, 1, twiddles, is_forward)
    : half == 2 ? vc_butterflies(v, blocks, 2, twiddles, is_forward)
                : vc_butterflies(v, blocks, half, twiddles, is_forward);
}

/* Transforms block `index` of its level, which is 0 for the whole. The frequencies come in an order
 * that only vc_inverse needs to know. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves the block
static void vc_forward(vc_u32s *v, int64_t count, int64_t index, const vc_twiddle *table) {
    const bool splits = count > VC_CACHED_VECTORS;
    for (int64_t blocks = 1; blocks < (splits ? 2 : count); blocks *= 2) {
        vc_level(v, count, blocks, table + index * blocks, true);
    }
    for (int64_t part = 0; splits && part < 2; part++) {
        vc_forward(v + part * count / 2, count / 2, 2 * index + part, table);
    }
}

/* Gives `count` times the original. */
// NOLINTNEXTLINE(misc-no-recursion)
static void vc_inverse(vc_u32s *v, int64_t count, int64_t index, const vc_twiddle *table) {
    const bool splits = count > VC_CACHED_VECTORS;
    for (int64_t part = 0; splits && part < 2; part++) {
        vc_inverse(v + part * count / 2, count / 2, 2 * index + part, table);
    }
    for (int64_t blocks = splits ? 1 : count / 2; blocks > 0; blocks /= 2) {
        vc_level(v, count, blocks, table + index * blocks, false);
    }
}

/* The first (0) or second (1) half of a0 b0 a1 b1 and so on. */
VC_INLINE vc_u32s vc_zip(vc_u32s a, vc_u32s b, int half) {
#if VC_VECTOR == 64
    return half ? __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14,
                                          30, 15, 31)
                : __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                                          23);
#elif VC_VECTOR == 32
    return half ? __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
                : __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
#else
    return half ? __builtin_shufflevector(a, b, 2, 6, 3, 7)
                : __builtin_shufflevector(a, b, 0, 4, 1, 5);
#endif
}

/* Transposes a square of residues. The steps between its vectors are in vectors. */
static void vc_transpose_square(const vc_u32s *from, int64_t from_step, vc_u32s *to,
                                int64_t to_step) {
    vc_u32s v[2][VC_LANES];
    int side = 0;
    VC_UNROLL for (int64_t i = 0; i < VC_LANES; i++) { v[0][i] = from[i * from_step]; }
    VC_UNROLL for (int round = 0; round < 2 + VC_LANES / 8; round++) {
        VC_UNROLL for (int i = 0; i < VC_LANES; i++) {
            v[!side][i] = vc_zip(v[side][i / 2], v[side][(VC_LANES + i) / 2], i % 2);
        }
        side = !side;
    }
    VC_UNROLL for (int64_t i = 0; i < VC_LANES; i++) { to[i * to_step] = v[side][i]; }
}

#endif
