/* Vectors of the width of the level being compiled. For simd_*.c files only. */
#ifndef VC_BASE_SIMD_H
#define VC_BASE_SIMD_H

#include "base/isa.h"

#if defined(VC_LEVEL_AVX2) || defined(VC_LEVEL_AVX512)
#include <immintrin.h>
#elif defined(VC_LEVEL_NEON)
#include <arm_neon.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

#if defined(VC_LEVEL_AVX512)
#define VC_VECTOR 64
#elif defined(VC_LEVEL_AVX2)
#define VC_VECTOR 32
#else
#define VC_VECTOR 16
#endif

typedef uint8_t vc_u8s __attribute__((vector_size(VC_VECTOR)));
typedef uint16_t vc_u16s __attribute__((vector_size(VC_VECTOR)));
typedef uint32_t vc_u32s __attribute__((vector_size(VC_VECTOR)));
typedef uint64_t vc_u64s __attribute__((vector_size(VC_VECTOR)));

/* Below, a vector holds unsigned lanes of `lane` bytes, a constant, and arithmetic wraps. */
typedef vc_u64s vc_vector;
typedef vc_u64s vc_loose_vector __attribute__((aligned(1), may_alias));

/* VC_KEEP_IN_REGISTER stops the compiler from loading a vector again for each use. VC_HOLD_IN_ORDER
 * also stops it from reordering steps so far that their values no longer fit in registers. */
#ifdef __x86_64__
#define VC_KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#define VC_HOLD_IN_ORDER(vector) __asm__ volatile("" : "+v"(vector))
#elif defined(VC_LEVEL_NEON)
#define VC_KEEP_IN_REGISTER(vector) __asm__("" : "+w"(vector))
#define VC_HOLD_IN_ORDER(vector) __asm__ volatile("" : "+w"(vector))
#else
#define VC_KEEP_IN_REGISTER(vector) (void)(vector)
#define VC_HOLD_IN_ORDER(vector) (void)(vector)
#endif

/* Before a loop whose turns touch different memory, which the compiler cannot see. */
#ifdef __clang__
#define VC_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define VC_INDEPENDENT _Pragma("GCC ivdep")
#endif

VC_INLINE vc_vector vc_load(const void *from) { return *(const vc_loose_vector *)from; }
VC_INLINE void vc_store(void *to, vc_vector v) { *(vc_loose_vector *)to = v; }

/* A non-temporal store, which bypasses the cache and so saves reading the line first. The address
 * must be aligned, and vc_end_streaming must follow before other threads read it. */
VC_INLINE void vc_stream(void *to, vc_vector v) {
#if VC_VECTOR == 64
    _mm512_stream_si512(to, (__m512i)v);
#elif VC_VECTOR == 32
    _mm256_stream_si256(to, (__m256i)v);
#else
    vc_store(to, v);
#endif
}

/* Streams the whole cache lines of a stretch, and copies its ends. */
VC_INLINE void vc_stream_bytes(char *to, const char *from, int64_t bytes) {
    const int64_t begin = vc_min((int64_t)(-(uintptr_t)to % VC_CACHE_LINE), bytes);
    const int64_t end = bytes - (bytes - begin) % VC_CACHE_LINE;
    memcpy(to, from, (size_t)begin);
    for (int64_t at = begin; at < end; at += VC_VECTOR) {
        vc_stream(to + at, vc_load(from + at));
    }
    memcpy(to + end, from + end, (size_t)(bytes - end));
}

VC_INLINE void vc_end_streaming(void) {
#if VC_VECTOR > 16
    _mm_sfence();
#endif
}

VC_INLINE vc_vector vc_add(vc_vector a, vc_vector b, int lane) {
    if (lane == 1) {
        return (vc_vector)((vc_u8s)a + (vc_u8s)b);
    }
    if (lane == 2) {
        return (vc_vector)((vc_u16s)a + (vc_u16s)b);
    }
    return lane == 4 ? (vc_vector)((vc_u32s)a + (vc_u32s)b) : a + b;
}

VC_INLINE vc_vector vc_subtract(vc_vector a, vc_vector b, int lane) {
    if (lane == 1) {
        return (vc_vector)((vc_u8s)a - (vc_u8s)b);
    }
    if (lane == 2) {
        return (vc_vector)((vc_u16s)a - (vc_u16s)b);
    }
    return lane == 4 ? (vc_vector)((vc_u32s)a - (vc_u32s)b) : a - b;
}

/* The lower (0) or upper (1) half of a vector's signed 8- or 16-bit lanes, at twice their width. */
VC_INLINE vc_vector vc_widen(vc_vector v, int half, int lane) {
#if VC_VECTOR == 64
    const __m256i part =
        half ? _mm512_extracti64x4_epi64((__m512i)v, 1) : _mm512_castsi512_si256((__m512i)v);
    return (vc_vector)(lane == 1 ? _mm512_cvtepi8_epi16(part) : _mm512_cvtepi16_epi32(part));
#elif VC_VECTOR == 32
    const __m128i part =
        half ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v);
    return (vc_vector)(lane == 1 ? _mm256_cvtepi8_epi16(part) : _mm256_cvtepi16_epi32(part));
#elif defined(VC_LEVEL_NEON)
    if (lane == 1) {
        return (vc_vector)vmovl_s8(half ? vget_high_s8((int8x16_t)v) : vget_low_s8((int8x16_t)v));
    }
    return (vc_vector)vmovl_s16(half ? vget_high_s16((int16x8_t)v) : vget_low_s16((int16x8_t)v));
#else
    typedef int16_t i16s __attribute__((vector_size(16)));
    typedef int32_t i32s __attribute__((vector_size(16)));
    const vc_u8s bytes = (vc_u8s)(half ? __builtin_shufflevector(v, v, 1, 1) : v);
    const vc_u16s pairs = (vc_u16s)bytes;
    if (lane == 1) {
        return (vc_vector)((i16s)__builtin_shufflevector(bytes, bytes, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4,
                                                         5, 5, 6, 6, 7, 7) >>
                           8);
    }
    return (vc_vector)((i32s)__builtin_shufflevector(pairs, pairs, 0, 0, 1, 1, 2, 2, 3, 3) >> 16);
#endif
}

typedef int16_t vc_i16s __attribute__((vector_size(VC_VECTOR)));
typedef int32_t vc_i32s __attribute__((vector_size(VC_VECTOR)));

VC_INLINE vc_i16s vc_absolute(vc_i16s v) {
#if VC_VECTOR == 64
    return (vc_i16s)_mm512_abs_epi16((__m512i)v);
#elif VC_VECTOR == 32
    return (vc_i16s)_mm256_abs_epi16((__m256i)v);
#elif defined(VC_LEVEL_NEON)
    return vabsq_s16(v);
#else
    return (v ^ (v >> 15)) - (v >> 15);
#endif
}

/* The sum of the two bytes of each 16-bit lane. */
VC_INLINE vc_i16s vc_pair_sums(vc_vector v) {
#if VC_VECTOR == 64
    return (vc_i16s)_mm512_maddubs_epi16((__m512i)v, _mm512_set1_epi8(1));
#elif VC_VECTOR == 32
    return (vc_i16s)_mm256_maddubs_epi16((__m256i)v, _mm256_set1_epi8(1));
#elif defined(VC_LEVEL_NEON)
    return (vc_i16s)vpaddlq_u8((vc_u8s)v);
#else
    return (vc_i16s)(((vc_u16s)v & 255) + ((vc_u16s)v >> 8));
#endif
}

VC_INLINE vc_i16s vc_larger(vc_i16s a, vc_i16s b) {
#if VC_VECTOR == 64
    return (vc_i16s)_mm512_max_epi16((__m512i)a, (__m512i)b);
#elif VC_VECTOR == 32
    return (vc_i16s)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(VC_LEVEL_NEON)
    return vmaxq_s16(a, b);
#else
    return b ^ ((a ^ b) & (a > b));
#endif
}

/* The upper 16 bits of each product. */
VC_INLINE vc_u16s vc_multiply_high(vc_u16s v, uint16_t factor) {
#if VC_VECTOR == 64
    return (vc_u16s)_mm512_mulhi_epu16((__m512i)v, _mm512_set1_epi16((short)factor));
#elif VC_VECTOR == 32
    return (vc_u16s)_mm256_mulhi_epu16((__m256i)v, _mm256_set1_epi16((short)factor));
#elif defined(VC_LEVEL_NEON)
    return vuzp2q_u16((vc_u16s)vmull_n_u16(vget_low_u16(v), factor),
                      (vc_u16s)vmull_high_n_u16(v, factor));
#elif defined(__SSE2__)
    return (vc_u16s)_mm_mulhi_epu16((__m128i)v, _mm_set1_epi16((short)factor));
#else
    for (int i = 0; i < VC_VECTOR / 2; i++) {
        v[i] = (uint16_t)((uint32_t)v[i] * factor >> 16);
    }
    return v;
#endif
}

/* Below, lanes of `lane` bytes are floats or doubles. */
typedef float vc_f32s __attribute__((vector_size(VC_VECTOR)));
typedef double vc_f64s __attribute__((vector_size(VC_VECTOR)));

/* a·b + c, rounded once. */
VC_INLINE vc_vector vc_fused(vc_vector a, vc_vector b, vc_vector c, int lane) {
#if VC_VECTOR == 64
    return lane == 4 ? (vc_vector)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)c)
                     : (vc_vector)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)c);
#elif VC_VECTOR == 32
    return lane == 4 ? (vc_vector)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)c)
                     : (vc_vector)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)c);
#elif defined(VC_LEVEL_NEON)
    return lane == 4 ? (vc_vector)vfmaq_f32((vc_f32s)c, (vc_f32s)a, (vc_f32s)b)
                     : (vc_vector)vfmaq_f64((vc_f64s)c, (vc_f64s)a, (vc_f64s)b);
#else
    vc_f32s singles = (vc_f32s)c;
    vc_f64s doubles = (vc_f64s)c;
    for (int i = 0; i < VC_VECTOR / lane; i++) {
        if (lane == 4) {
            singles[i] = fmaf(((vc_f32s)a)[i], ((vc_f32s)b)[i], singles[i]);
        } else {
            doubles[i] = fma(((vc_f64s)a)[i], ((vc_f64s)b)[i], doubles[i]);
        }
    }
    return lane == 4 ? (vc_vector)singles : (vc_vector)doubles;
#endif
}

VC_INLINE vc_vector vc_roots(vc_vector v, int lane) {
#if VC_VECTOR == 64
    return lane == 4 ? (vc_vector)_mm512_sqrt_ps((__m512)v) : (vc_vector)_mm512_sqrt_pd((__m512d)v);
#elif VC_VECTOR == 32
    return lane == 4 ? (vc_vector)_mm256_sqrt_ps((__m256)v) : (vc_vector)_mm256_sqrt_pd((__m256d)v);
#elif defined(VC_LEVEL_NEON)
    return lane == 4 ? (vc_vector)vsqrtq_f32((vc_f32s)v) : (vc_vector)vsqrtq_f64((vc_f64s)v);
#else
    const vc_f32s s = (vc_f32s)v;
    const vc_f64s d = (vc_f64s)v;
    return lane == 4 ? (vc_vector)(vc_f32s){sqrtf(s[0]), sqrtf(s[1]), sqrtf(s[2]), sqrtf(s[3])}
                     : (vc_vector)(vc_f64s){sqrt(d[0]), sqrt(d[1])};
#endif
}

/* Of doubles, a > b ? a : b and a < b ? a : b. */
VC_INLINE vc_f64s vc_greatest_doubles(vc_f64s a, vc_f64s b) {
#if VC_VECTOR == 64
    return _mm512_max_pd(a, b);
#elif VC_VECTOR == 32
    return _mm256_max_pd(a, b);
#else
    return (vc_f64s)((vc_vector)b ^ (((vc_vector)a ^ (vc_vector)b) & (vc_vector)(a > b)));
#endif
}

VC_INLINE vc_f64s vc_least_doubles(vc_f64s a, vc_f64s b) {
#if VC_VECTOR == 64
    return _mm512_min_pd(a, b);
#elif VC_VECTOR == 32
    return _mm256_min_pd(a, b);
#else
    return (vc_f64s)((vc_vector)b ^ (((vc_vector)a ^ (vc_vector)b) & (vc_vector)(a < b)));
#endif
}

/* The greatest double, in all lanes. */
VC_INLINE vc_f64s vc_greatest_lane(vc_f64s v) {
#if VC_VECTOR == 64
    v = vc_greatest_doubles(v, __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3));
    v = vc_greatest_doubles(v, __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5));
    return vc_greatest_doubles(v, __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6));
#elif VC_VECTOR == 32
    v = vc_greatest_doubles(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return vc_greatest_doubles(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
#else
    return vc_greatest_doubles(v, __builtin_shufflevector(v, v, 1, 0));
#endif
}

VC_INLINE bool vc_has_bits(vc_vector v) {
#if VC_VECTOR == 64
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v) != 0;
#elif VC_VECTOR == 32
    return !_mm256_testz_si256((__m256i)v, (__m256i)v);
#else
    return (v[0] | v[1]) != 0;
#endif
}

/* Whether any lane has its top bit set. */
VC_INLINE bool vc_has_sign(vc_vector v, int lane) {
    return vc_has_bits(v & (lane == 4 ? 0x8000000080000000 : 0x8000000000000000));
}

/* A bit for each of 32 words that is 0. */
VC_INLINE uint32_t vc_zero_bits(const uint32_t *words) {
    uint32_t bits = 0;
    for (int at = 0; at < 32; at += VC_VECTOR / 4) {
        const vc_i32s zeros = (vc_u32s)vc_load(words + at) == 0;
#if VC_VECTOR == 64
        bits |= (uint32_t)_mm512_movepi32_mask((__m512i)zeros) << at;
#elif VC_VECTOR == 32
        bits |= (uint32_t)_mm256_movemask_ps((__m256)zeros) << at;
#elif defined(VC_LEVEL_NEON)
        bits |= vaddvq_u32((vc_u32s)zeros & (vc_u32s){1, 2, 4, 8}) << at;
#else
        bits |= (uint32_t)((zeros[0] & 1) | (zeros[1] & 2) | (zeros[2] & 4) | (zeros[3] & 8)) << at;
#endif
    }
    return bits;
}

/* Stores a value in those of 32 words whose bit is set, and touches no other. */
VC_INLINE void vc_store_where(uint32_t *words, uint32_t bits, uint32_t value) {
    const vc_vector values = (vc_vector)((vc_u32s){0} + value);
#if VC_VECTOR == 64
    _mm512_mask_storeu_epi32(words, (__mmask16)bits, (__m512i)values);
    _mm512_mask_storeu_epi32(words + 16, (__mmask16)(bits >> 16), (__m512i)values);
#else
    /* AVX2's masked store is slow on Zen, so each run is written by stores that may overlap. */
    while (bits) {
        const int first = vc_lowest_bit(bits);
        const int end = first + vc_lowest_bit(~((uint64_t)bits >> first));
        if (end - first >= VC_VECTOR / 4) {
            for (int at = first; at < end - VC_VECTOR / 4; at += VC_VECTOR / 4) {
                vc_store(words + at, values);
            }
            vc_store(words + end - VC_VECTOR / 4, values);
        } else {
            VC_UNROLL for (int i = 0; i < VC_VECTOR / 4 - 1; i++) {
                words[first + i < end ? first + i : first] = value;
            }
        }
        bits = (uint32_t)((uint64_t)bits >> end << end);
    }
#endif
}

/* The top bits of 64 bytes, the first lowest. `shift` moves a lower bit there first. */
VC_INLINE uint64_t vc_gather_bits(const uint8_t *bytes, int shift) {
    uint64_t bits = 0;
    for (int at = 0; at < 64; at += VC_VECTOR) {
        const vc_vector v = vc_load(bytes + at) << shift;
#if VC_VECTOR == 64
        bits = _mm512_movepi8_mask((__m512i)v);
#elif VC_VECTOR == 32
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)v) << at;
#else
        for (int i = 0; i < 2; i++) {
            bits |= ((v[i] >> 7 & 0x0101010101010101) * 0x0102040810204080 >> 56) << (at + 8 * i);
        }
#endif
    }
    return bits;
}

/* A byte of 255 or 0 for each of the lowest bits. */
VC_INLINE vc_vector vc_spread_bits(uint64_t bits) {
#if VC_VECTOR == 64
    return (vc_vector)_mm512_movm_epi8(bits);
#else
#if VC_VECTOR == 32
    const vc_vector bytes = (vc_vector)_mm256_shuffle_epi8(
        _mm256_set1_epi32((int)bits),
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303));
#else
    const vc_vector bytes = {(bits & 255) * 0x0101010101010101,
                             (bits >> 8 & 255) * 0x0101010101010101};
#endif
    const vc_vector own = (vc_vector){0} + 0x8040201008040201;
    return (vc_vector)((vc_u8s)(bytes & own) == (vc_u8s)own);
#endif
}

/* Four vectors of 32-bit lanes from −128 to 127, as one of bytes. */
VC_INLINE vc_u8s vc_pack_bytes(const vc_i32s v[4]) {
#if VC_VECTOR == 64
    const __m512i packed = _mm512_packs_epi16(_mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]),
                                              _mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]));
    return (vc_u8s)_mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), packed);
#elif VC_VECTOR == 32
    const __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]),
                                              _mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]));
    return (vc_u8s)_mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#elif defined(VC_LEVEL_NEON)
    return vuzp1q_u8((vc_u8s)vuzp1q_u16((vc_u16s)v[0], (vc_u16s)v[1]),
                     (vc_u8s)vuzp1q_u16((vc_u16s)v[2], (vc_u16s)v[3]));
#else
    vc_u8s packed;
    for (int i = 0; i < VC_VECTOR; i++) {
        packed[i] = (uint8_t)v[i / 4][i % 4];
    }
    return packed;
#endif
}

/* The lower (0) or upper (1) half of a0 b0 a1 b1 ..., for 16-bit lanes. */
VC_INLINE vc_vector vc_interleave(vc_u16s a, vc_u16s b, int half) {
#if VC_VECTOR == 64
    const __m512i order = half ? _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15)
                               : _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    return (vc_vector)_mm512_permutex2var_epi64(_mm512_unpacklo_epi16((__m512i)a, (__m512i)b),
                                                order,
                                                _mm512_unpackhi_epi16((__m512i)a, (__m512i)b));
#elif VC_VECTOR == 32
    const __m256i low = _mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
    const __m256i high = _mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
    return (vc_vector)(half ? _mm256_permute2x128_si256(low, high, 0x31)
                            : _mm256_permute2x128_si256(low, high, 0x20));
#else
    return (vc_vector)(half ? __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
                            : __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11));
#endif
}

/* Each 64-bit word's highest lane, in all of the word's lanes. */
VC_INLINE vc_vector vc_spread_last(vc_vector v, int lane) {
#if VC_VECTOR > 16
    const long long low = lane == 1   ? 0x0707070707070707
                          : lane == 2 ? 0x0706070607060706
                                      : 0x0706050407060504;
    const __m128i order = _mm_set_epi64x(low + 0x0808080808080808, low);
#if VC_VECTOR == 64
    return (vc_vector)_mm512_shuffle_epi8((__m512i)v, _mm512_broadcast_i32x4(order));
#else
    return (vc_vector)_mm256_shuffle_epi8((__m256i)v, _mm256_broadcastsi128_si256(order));
#endif
#else
    v >>= 64 - 8 * lane;
    for (int bits = 8 * lane; bits < 64; bits *= 2) {
        v |= v << bits;
    }
    return v;
#endif
}

/* The prefix sums of a vector's lanes, continued from `carry`, which is advanced. It sums within
 * each 64-bit word by shifts, and then across the words by shuffles. */
VC_INLINE vc_vector vc_running_sums(vc_vector v, vc_vector *carry, int lane) {
    const vc_vector zero = {0};
    for (int bits = 8 * lane; bits < 64; bits *= 2) {
        v = vc_add(v, v << bits, lane);
    }
    const vc_vector own = lane < 8 ? vc_spread_last(v, lane) : v; /* each word's total */
    vc_vector t = own;
#if VC_VECTOR == 64
    t = vc_add(t, __builtin_shufflevector(zero, t, 7, 8, 9, 10, 11, 12, 13, 14), lane);
    t = vc_add(t, __builtin_shufflevector(zero, t, 6, 7, 8, 9, 10, 11, 12, 13), lane);
    t = vc_add(t, __builtin_shufflevector(zero, t, 4, 5, 6, 7, 8, 9, 10, 11), lane);
    const vc_vector total = __builtin_shufflevector(t, t, 7, 7, 7, 7, 7, 7, 7, 7);
#elif VC_VECTOR == 32
    t = vc_add(t, __builtin_shufflevector(zero, t, 0, 4, 2, 6), lane);
    t = vc_add(t, __builtin_shufflevector(zero, t, 0, 1, 5, 5), lane);
    const vc_vector total = __builtin_shufflevector(t, t, 3, 3, 3, 3);
#else
    t = vc_add(t, __builtin_shufflevector(zero, t, 0, 2), lane);
    const vc_vector total = __builtin_shufflevector(t, t, 1, 1);
#endif
    v = vc_add(lane == 8 ? t : vc_add(v, vc_subtract(t, own, lane), lane), *carry, lane);
    *carry = vc_add(*carry, total, lane);
    return v;
}

#endif
