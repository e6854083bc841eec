/* The basics of headers that both the C compiler and nvcc compile. */
#ifndef VC_BASE_PORTABLE_H
#define VC_BASE_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define VC_INLINE static __host__ __device__ __forceinline__
#define VC_OUTLINE static __host__ __device__ __noinline__ __attribute__((unused))
#ifdef __CUDA_ARCH__
#define VC_UNROLL _Pragma("unroll")
#else
#define VC_UNROLL
#endif
#else
#define VC_INLINE static inline __attribute__((always_inline, unused))
#define VC_OUTLINE static __attribute__((unused))
#define VC_UNROLL _Pragma("GCC unroll 32")
#endif

#ifdef __cplusplus
#define VC_EXTERN extern "C"
#else
#define VC_EXTERN extern
#endif

#define VC_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

VC_INLINE int64_t vc_min(int64_t a, int64_t b) { return a < b ? a : b; }
VC_INLINE int64_t vc_max(int64_t a, int64_t b) { return a > b ? a : b; }
VC_INLINE int64_t vc_clamp(int64_t a, int64_t low, int64_t high) {
    return vc_max(low, vc_min(a, high));
}
VC_INLINE int64_t vc_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
VC_INLINE int64_t vc_round_up(int64_t a, int64_t b) { return vc_ceil_div(a, b) * b; }

/* Lays out buffers one after another: gives where the next one starts, and adds it to *used. Each
 * is aligned for any vector, on the host or the device. */
VC_INLINE size_t vc_take_room(size_t *used, int64_t bytes) {
    const size_t start = *used;
    *used += (size_t)vc_round_up(bytes, 64);
    return start;
}

/* The remainder in [0, b), also for negative a. */
VC_INLINE int64_t vc_modulo(int64_t a, int64_t b) {
    const int64_t rest = a % b;
    return rest < 0 ? rest + b : rest;
}

/* The number of bits needed to write a; 0 for 0. */
VC_INLINE int vc_bit_length(uint64_t a) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)a);
#else
    return a ? 64 - __builtin_clzll(a) : 0;
#endif
}

VC_INLINE int vc_count_bits(uint64_t a) {
#ifdef __CUDA_ARCH__
    return __popcll(a);
#else
    return __builtin_popcountll(a);
#endif
}

/* The position of the lowest set bit; a is not 0. */
VC_INLINE int vc_lowest_bit(uint64_t a) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)a) - 1;
#else
    return __builtin_ctzll(a);
#endif
}

/* The bits from `first` up to `end`, each of them first clamped to 0 to 64. */
VC_INLINE uint64_t vc_bit_range(int64_t first, int64_t end) {
    const uint64_t below_end = end >= 64 ? UINT64_MAX : end <= 0 ? 0 : (1ULL << end) - 1;
    return first >= 64 ? 0 : first <= 0 ? below_end : below_end >> first << first;
}

VC_INLINE uint64_t vc_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VC_INLINE double vc_bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

VC_INLINE uint32_t vc_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VC_INLINE float vc_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* 2^exponent, for -1022 ≤ exponent ≤ 1023. */
VC_INLINE double vc_power_of_two(int exponent) {
    return vc_bits_double((uint64_t)(exponent + 1023) << 52);
}

/* The least e ≥ -1022 with |value| < 2^e. */
VC_INLINE int vc_exponent_above(double value) {
    return (int)((vc_double_bits(value) >> 52) & 0x7ff) - 1022;
}

#endif
