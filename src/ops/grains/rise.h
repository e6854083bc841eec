/* The tuned paths' way to judge a flip by the energies of energy.h. A boundary's energy is found
 * once for each grain around the cell, and the exponential only for close decisions. */
#ifndef VC_OPS_GRAINS_RISE_H
#define VC_OPS_GRAINS_RISE_H

#include "ops/grains/energy.h"

#define VC_PAIR_CACHE_BITS 11

/* A CPU thread's direct-mapped cache of boundary energies. It starts as zeros, which match no pair
 * of different labels. A GPU computes an energy faster than it would fetch one. */
typedef struct vc_pair_cache {
    uint64_t pairs[1 << VC_PAIR_CACHE_BITS];
    int32_t energies[1 << VC_PAIR_CACHE_BITS];
} vc_pair_cache;

/* `cache` may be NULL. */
VC_INLINE int32_t vc_cached_energy(const vc_energies *e, vc_pair_cache *cache, uint32_t a,
                                   uint32_t b) {
    if (!cache || !e->orientations) {
        return vc_boundary_energy(e, a, b);
    }
    const uint64_t pair = (uint64_t)(a < b ? a : b) << 32 | (a < b ? b : a);
    const uint64_t slot = pair * 0x9e3779b97f4a7c15ULL >> (64 - VC_PAIR_CACHE_BITS);
    if (cache->pairs[slot] != pair) {
        cache->pairs[slot] = pair;
        cache->energies[slot] = vc_boundary_energy(e, a, b);
    }
    return cache->energies[slot];
}

/* The rise in energy between the cell's own grain and the proposed one. `surplus` is the number of
 * neighbors in the first, less those in the second. */
VC_INLINE int64_t vc_pair_rise(const vc_energies *e, vc_pair_cache *cache, uint32_t own,
                               uint32_t proposed, int surplus) {
    return (int64_t)surplus * vc_cached_energy(e, cache, own, proposed) +
           (e->stored ? e->stored[proposed] - e->stored[own] : 0);
}

/* The rise in energy toward one neighbor with a third label. An inert one adds nothing. */
VC_INLINE int32_t vc_third_rise(const vc_lattice *l, const vc_energies *e, vc_pair_cache *cache,
                                uint32_t own, uint32_t proposed, uint32_t third) {
    return vc_is_inert(l, third) ? 0
                                 : vc_cached_energy(e, cache, proposed, third) -
                                       vc_cached_energy(e, cache, own, third);
}

/* Equals vc_accepts_rise, which asks whether log₂(luck + 1) ≤ 32 − rise · halvings. A parabola
 * gives that logarithm to within 0.008, and so settles all but the closest cases. */
VC_INLINE bool vc_accepts_quickly(const vc_energies *e, int64_t rise, uint32_t luck) {
    int exponent = 0;
    const float part = vc_split_float((float)luck + 1, &exponent) - 1;
    const float margin =
        (float)(32 - exponent) - part * (1.346F - 0.346F * part) - (float)rise * e->halvings;
    return fabsf(margin) < 0.01F ? vc_accepts_rise(e, rise, luck) : (rise <= 0) | (margin > 0);
}

#endif
