/* Comparisons and conversions of vectors, whose lanes are floats or unsigned integers of 1, 2 or 4
 * bytes, and where it says so of 8. For simd_*.c files only. */
#ifndef VC_BASE_SIMD_LANES_H
#define VC_BASE_SIMD_LANES_H
#include "base/simd.h"

#include <string.h>

/* The intrinsics that AVX2 and AVX-512 have alike. */
#if VC_VECTOR == 64
#define VC_X86(name) _mm512_##name
typedef __m512i vc_x86_words;
#elif VC_VECTOR == 32
#define VC_X86(name) _mm256_##name
typedef __m256i vc_x86_words;
#endif

#define VC_BY_LANE(lane, form)                                                                     \
    ((lane) == 1   ? (vc_vector)(form(vc_u8s, 8))                                                  \
     : (lane) == 2 ? (vc_vector)(form(vc_u16s, 16))                                                \
                   : (vc_vector)(form(vc_u32s, 32)))

/* Also for lanes of 8 bytes. */
VC_INLINE vc_vector vc_in_all_lanes(uint64_t value, int lane) {
#define VC_FORM(type, bits) ((type){0} + (uint##bits##_t)value)
    return lane == 8 ? (vc_vector){0} + value : VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
}

/* These two give all ones where the relation holds, also in lanes of 8 bytes. */
VC_INLINE vc_vector vc_equals(vc_vector a, vc_vector b, int lane) {
#define VC_FORM(type, bits) (type) a == (type)b
    return lane == 8 ? (vc_vector)(a == b) : VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
}

VC_INLINE vc_vector vc_exceeds(vc_vector a, vc_vector b, int lane) {
#define VC_FORM(type, bits) (type) a > (type)b
    return lane == 8 ? (vc_vector)(a > b) : VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
}

VC_INLINE vc_vector vc_halved(vc_vector v, int lane) {
#define VC_FORM(type, bits) (type) v >> 1
    return VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
}

VC_INLINE vc_vector vc_select(vc_vector mask, vc_vector set, vc_vector clear) {
    return (set & mask) | (clear & ~mask);
}

VC_INLINE uint64_t vc_drop_lowest_bits(uint64_t bits, int count) {
#if VC_VECTOR > 16
    return _pdep_u64(UINT64_MAX << count, bits);
#else
    for (int i = 0; i < count; i++) {
        bits &= bits - 1;
    }
    return bits;
#endif
}

#ifdef VC_X86
#define VC_EXTREME(which, type, bits) VC_X86(which##_epu##bits)((vc_x86_words)a, (vc_x86_words)b)
#elif defined(VC_LEVEL_NEON)
#define VC_EXTREME(which, type, bits) v##which##q_u##bits((type)a, (type)b)
#endif

VC_INLINE vc_vector vc_least(vc_vector a, vc_vector b, int lane) {
#ifdef VC_EXTREME
#define VC_FORM(type, bits) VC_EXTREME(min, type, bits)
    return VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
#else
    return a ^ ((a ^ b) & vc_exceeds(a, b, lane));
#endif
}

VC_INLINE vc_vector vc_greatest(vc_vector a, vc_vector b, int lane) {
#ifdef VC_EXTREME
#define VC_FORM(type, bits) VC_EXTREME(max, type, bits)
    return VC_BY_LANE(lane, VC_FORM);
#undef VC_FORM
#else
    return b ^ ((a ^ b) & vc_exceeds(a, b, lane));
#endif
}

/* These two are for floats that are neither NaN nor −0. */
VC_INLINE vc_vector vc_least_floats(vc_vector a, vc_vector b) {
#ifdef VC_X86
    return (vc_vector)VC_X86(min_ps)((vc_f32s)a, (vc_f32s)b);
#elif defined(VC_LEVEL_NEON)
    return (vc_vector)vminq_f32((vc_f32s)a, (vc_f32s)b);
#else
    return vc_select((vc_vector)((vc_f32s)a < (vc_f32s)b), a, b);
#endif
}

VC_INLINE vc_vector vc_greatest_floats(vc_vector a, vc_vector b) {
#ifdef VC_X86
    return (vc_vector)VC_X86(max_ps)((vc_f32s)a, (vc_f32s)b);
#elif defined(VC_LEVEL_NEON)
    return (vc_vector)vmaxq_f32((vc_f32s)a, (vc_f32s)b);
#else
    return vc_select((vc_vector)((vc_f32s)a < (vc_f32s)b), b, a);
#endif
}

/* Bytes with the signs of two vectors' 16-bit lanes, in an order that depends on the level. */
VC_INLINE vc_vector vc_sign_bytes(vc_i16s a, vc_i16s b) {
#ifdef VC_X86
    return (vc_vector)VC_X86(packs_epi16)((vc_x86_words)a, (vc_x86_words)b);
#else
    return (vc_vector)(((vc_u16s)a & 0x8000) | (vc_u16s)b >> 8);
#endif
}

typedef float vc_half_floats __attribute__((vector_size(VC_VECTOR / 2), aligned(1), may_alias));

/* Loads half a vector of floats. */
VC_INLINE vc_f64s vc_widen_floats(const void *from) {
#ifdef VC_X86
    return VC_X86(cvtps_pd)(*(const vc_half_floats *)from);
#else
    return __builtin_convertvector(*(const vc_half_floats *)from, vc_f64s);
#endif
}

VC_INLINE vc_f32s vc_narrow_doubles(vc_f64s first, vc_f64s second) {
    const vc_half_floats a = __builtin_convertvector(first, vc_half_floats);
    const vc_half_floats b = __builtin_convertvector(second, vc_half_floats);
#if VC_VECTOR == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(a), b, 1);
#elif VC_VECTOR == 32
    return _mm256_set_m128(b, a);
#else
    return (vc_f32s){a[0], a[1], b[0], b[1]};
#endif
}

/* Stores the first bytes of a vector, and gives a mask of them. */
VC_INLINE vc_vector vc_store_part(void *to, vc_vector v, int64_t bytes) {
    const uint64_t bits = (1ULL << bytes) - 1;
#if VC_VECTOR == 64
    _mm512_mask_storeu_epi8(to, bits, (__m512i)v);
#else
    memcpy(to, &v, (size_t)bytes);
#endif
    return vc_spread_bits(bits);
}

#endif
