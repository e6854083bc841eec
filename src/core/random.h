/* Counter-based random numbers: a draw depends only on its seed and its number. */
#ifndef VC_CORE_RANDOM_H
#define VC_CORE_RANDOM_H

#include "core/portable.h"

/* The output function of SplitMix64. */
VC_INLINE uint64_t vc_mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

typedef struct vc_random {
    uint64_t state;
} vc_random;

VC_INLINE uint64_t vc_random_bits(vc_random *random) {
    random->state += 0x9e3779b97f4a7c15ULL;
    return vc_mix(random->state);
}

/* From low to high, both included. */
VC_INLINE int64_t vc_random_between(vc_random *random, int64_t low, int64_t high) {
    return low + (int64_t)(vc_random_bits(random) % (uint64_t)(high - low + 1));
}

VC_INLINE bool vc_random_one_in(vc_random *random, int n) {
    return vc_random_between(random, 1, n) == 1;
}

/* In [0, 1), with 53 random bits. */
VC_INLINE double vc_random_unit(vc_random *random) {
    return (double)(vc_random_bits(random) >> 11) * 0x1p-53;
}

#endif
