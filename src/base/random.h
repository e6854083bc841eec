/* Counter-based random numbers: a draw depends only on its seed and its number. */
#ifndef VC_BASE_RANDOM_H
#define VC_BASE_RANDOM_H

#include "base/portable.h"

#define VC_GOLDEN 0x9e3779b97f4a7c15ULL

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
    random->state += VC_GOLDEN;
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

/* Users' results depend on what follows, and on vc_mix and vc_random_unit: none may ever change. */

/* The key from which one step of a simulation draws its numbers, for one purpose. */
VC_INLINE uint64_t vc_step_key(uint64_t seed, uint64_t purpose, uint64_t step) {
    return vc_mix(vc_mix(vc_mix(seed + VC_GOLDEN) + purpose) + step * VC_GOLDEN);
}

/* Mixes a uint32_t, or a vector of them, in place. The constants are those of Wellons' lowbias32.
 */
#define VC_MIX_32(z)                                                                               \
    ((z) ^= (z) >> 16, (z) *= 0x7feb352dU, (z) ^= (z) >> 15, (z) *= 0x846ca68bU, (z) ^= (z) >> 16)

/* Turns a column, or a vector of them, into the 32 random bits of that cell. */
#define VC_DRAW_IN_PLACE(col, row, key)                                                            \
    ((col) ^= (uint32_t)(key), VC_MIX_32(col),                                                     \
     (col) += (row)*0x9e3779b9U + (uint32_t)((key) >> 32), VC_MIX_32(col))

VC_INLINE uint32_t vc_cell_draw(uint64_t key, uint32_t row, uint32_t col) {
    VC_DRAW_IN_PLACE(col, row, key);
    return col;
}

#endif
