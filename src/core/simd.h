/* Vectors of the width of the level being compiled. For simd_*.c files only. */
#ifndef VC_CORE_SIMD_H
#define VC_CORE_SIMD_H

#include "core/isa.h"

#if defined(VC_LEVEL_AVX512)
#define VC_VECTOR 64
#elif defined(VC_LEVEL_AVX2)
#define VC_VECTOR 32
#else
#define VC_VECTOR 16
#endif

typedef uint16_t vc_u16s __attribute__((vector_size(VC_VECTOR)));
typedef uint32_t vc_u32s __attribute__((vector_size(VC_VECTOR)));
typedef uint64_t vc_u64s __attribute__((vector_size(VC_VECTOR)));

/* Below, a vector holds unsigned lanes of `lane` bytes, a constant, and arithmetic wraps. */
typedef vc_u64s vc_vector;
typedef vc_u64s vc_loose_vector __attribute__((aligned(1), may_alias));

VC_INLINE vc_vector vc_load(const void *from) { return *(const vc_loose_vector *)from; }
VC_INLINE void vc_store(void *to, vc_vector v) { *(vc_loose_vector *)to = v; }

VC_INLINE vc_vector vc_add(vc_vector a, vc_vector b, int lane) {
    if (lane == 2) {
        return (vc_vector)((vc_u16s)a + (vc_u16s)b);
    }
    return lane == 4 ? (vc_vector)((vc_u32s)a + (vc_u32s)b) : a + b;
}

VC_INLINE vc_vector vc_subtract(vc_vector a, vc_vector b, int lane) {
    if (lane == 2) {
        return (vc_vector)((vc_u16s)a - (vc_u16s)b);
    }
    return lane == 4 ? (vc_vector)((vc_u32s)a - (vc_u32s)b) : a - b;
}

/* The running sums of a vector's lanes, continued from `carry`, which is advanced. It sums within
 * each 64-bit word by shifts, and then across the words by shuffles. */
VC_INLINE vc_vector vc_running_sums(vc_vector v, vc_vector *carry, int lane) {
    const vc_vector zero = {0};
    if (lane == 2) {
        v = vc_add(v, v << 16, lane);
    }
    if (lane <= 4) {
        v = vc_add(v, v << 32, lane);
    }
    vc_vector own = v; /* each word's total, in all its lanes */
    if (lane <= 4) {
        own >>= 64 - 8 * lane;
        own |= lane == 2 ? own << 16 : zero;
        own |= own << 32;
    }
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
