/* Comparisons of 64 cells that give a bit for each. For simd_*.c files only. */
#ifndef VC_BASE_SIMD_BITS_H
#define VC_BASE_SIMD_BITS_H
#include "base/simd_lanes.h"

/* A bit for each lane, which is all ones or all zeros. */
VC_INLINE uint64_t vc_lane_bits(vc_vector v, int lane) {
#if VC_VECTOR == 64
    return lane == 1   ? _mm512_movepi8_mask((__m512i)v)
           : lane == 2 ? _mm512_movepi16_mask((__m512i)v)
           : lane == 4 ? _mm512_movepi32_mask((__m512i)v)
                       : _mm512_movepi64_mask((__m512i)v);
#elif VC_VECTOR == 32
    const uint32_t bytes = (uint32_t)_mm256_movemask_epi8((__m256i)v);
    return lane == 1   ? bytes
           : lane == 2 ? _pext_u32(bytes, 0x55555555)
           : lane == 4 ? (uint32_t)_mm256_movemask_ps((__m256)v)
                       : (uint32_t)_mm256_movemask_pd((__m256d)v);
#else
    const uint64_t own = lane == 1   ? 0x8040201008040201
                         : lane == 2 ? 0x0008000400020001
                         : lane == 4 ? 0x0000000200000001
                                     : 1;
    const uint64_t sum = 0x0101010101010101;
    return (v[0] & own) * sum >> 56 | (v[1] & own) * sum >> 56 << 8 / lane;
#endif
}

/* A bit for each of 64 cells of `size` bytes that equals its fellow. */
VC_INLINE uint64_t vc_equal_bits(const void *a, const void *b, int size) {
    uint64_t bits = 0;
    VC_UNROLL for (int at = 0; at < 64 * size; at += VC_VECTOR) {
        const vc_vector same =
            vc_equals(vc_load((const char *)a + at), vc_load((const char *)b + at), size);
        bits |= vc_lane_bits(same, size) << at / size;
    }
    return bits;
}

/* The same for each that equals one value. */
VC_INLINE uint64_t vc_value_matches(const void *cells, uint64_t value, int size) {
    uint64_t bits = 0;
    VC_UNROLL for (int at = 0; at < 64 * size; at += VC_VECTOR) {
        const vc_vector same =
            vc_equals(vc_load((const char *)cells + at), vc_in_all_lanes(value, size), size);
        bits |= vc_lane_bits(same, size) << at / size;
    }
    return bits;
}

#endif
