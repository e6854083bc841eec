/* Cells and their keys (see key.h) in vectors, with `lane` bytes to each. For simd_*.c files only.
 */
#ifndef VC_SUMS_CPU_LANES_H
#define VC_SUMS_CPU_LANES_H

#include "base/simd_lanes.h"
#include "sums/key.h"

typedef int64_t vc_i64s __attribute__((vector_size(VC_VECTOR)));

/* Compares signed lanes of 4 or 8 bytes. */
VC_INLINE vc_vector vc_greater_lanes(vc_vector a, vc_vector b, int lane) {
    return lane == 4 ? (vc_vector)((vc_i32s)a > (vc_i32s)b) : (vc_vector)((vc_i64s)a > (vc_i64s)b);
}

/* As vc_widen, for 32-bit lanes. */
VC_INLINE vc_vector vc_widen_words(vc_vector v, int half) {
#if VC_VECTOR == 64
    return (vc_vector)_mm512_cvtepi32_epi64(half ? _mm512_extracti64x4_epi64((__m512i)v, 1)
                                                 : _mm512_castsi512_si256((__m512i)v));
#elif VC_VECTOR == 32
    return (vc_vector)_mm256_cvtepi32_epi64(half ? _mm256_extracti128_si256((__m256i)v, 1)
                                                 : _mm256_castsi256_si128((__m256i)v));
#else
    const vc_i32s words = (vc_i32s)v;
    return (vc_vector)(half ? __builtin_shufflevector(words, words >> 31, 2, 6, 3, 7)
                            : __builtin_shufflevector(words, words >> 31, 0, 4, 1, 5));
#endif
}

VC_INLINE vc_vector vc_larger_keys(vc_vector a, vc_vector b, int lane) {
    if (lane < 8) {
        return vc_greatest(a, b, lane);
    }
#if VC_VECTOR == 64
    return (vc_vector)_mm512_max_epu64((__m512i)a, (__m512i)b);
#elif VC_VECTOR == 32 /* where the top bits differ, the signed order is reversed */
    const vc_vector is_less = vc_greater_lanes(b, a, 8) ^ a ^ b;
    return (vc_vector)_mm256_blendv_pd((__m256d)a, (__m256d)b, (__m256d)is_less);
#else
    return vc_select(vc_exceeds(a, b, 8), a, b);
#endif
}

/* From a float's sign and magnitude to two's complement, or back. */
VC_INLINE vc_vector vc_negate_below_zero(vc_vector v, vc_vector sign, int lane) {
    const vc_vector is_negative = vc_greater_lanes((vc_vector){0}, v, lane);
    return vc_subtract(v ^ (is_negative & ~sign), is_negative, lane);
}

/* As vc_key_of. */
VC_INLINE vc_vector vc_keys_of(vc_vector bits, vicinal_type type) {
    const int lane = vc_type_size(type);
    const vc_vector sign = vc_in_all_lanes(vc_sign_bit(type), lane);
    if (type == VICINAL_BOOL) {
        return ~vc_equals(bits, (vc_vector){0}, 1) & vc_in_all_lanes(1, 1);
    }
    return vc_type_is_float(type)    ? vc_negate_below_zero(bits, sign, lane) ^ sign
           : vc_type_is_signed(type) ? bits ^ sign
                                     : bits;
}

/* As vc_key_bits. */
VC_INLINE vc_vector vc_keys_bits(vc_vector keys, vicinal_type type) {
    const int lane = vc_type_size(type);
    const vc_vector sign = vc_in_all_lanes(vc_sign_bit(type), lane);
    return vc_type_is_float(type)    ? vc_negate_below_zero(keys ^ sign, sign, lane)
           : vc_type_is_signed(type) ? keys ^ sign
                                     : keys;
}

#endif
