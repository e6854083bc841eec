/* One cell's attempt to flip in Potts coarsening, with all its neighbors read at once. */
#ifndef VC_OPS_GRAINS_FLIP_H
#define VC_OPS_GRAINS_FLIP_H

#include "ops/grains/arithmetic.h"
#include "ops/grains/rise.h"

typedef struct vc_flip {
    uint32_t unlike; /* the directions to the neighbors that had another label */
    uint32_t left;   /* if it flipped: the directions to the neighbors with its old label */
} vc_flip;

/* The coordinates around a cell, by axis and step; VC_OUTSIDE where there are none. */
typedef struct vc_around {
    int32_t at[3][3];
} vc_around;

VC_INLINE vc_around vc_look_around(const vc_lattice *l, vc_site s) {
    const int32_t own[3] = {s.z, s.y, s.x};
    vc_around around;
    VC_UNROLL for (int axis = 0; axis < 3; axis++) {
        const int32_t last = l->sides[axis] - 1;
        around.at[axis][0] = own[axis] > 0 ? own[axis] - 1 : l->wraps[axis] ? last : VC_OUTSIDE;
        around.at[axis][1] = own[axis];
        around.at[axis][2] = own[axis] < last ? own[axis] + 1 : l->wraps[axis] ? 0 : VC_OUTSIDE;
    }
    return around;
}

/* `direction` should be a constant. */
VC_INLINE vc_site vc_toward(const vc_around *around, bool is_volume, int direction) {
    const vc_site s = {around->at[VC_Z][1 + vc_step_along(is_volume, VC_Z, direction)],
                       around->at[VC_Y][1 + vc_step_along(is_volume, VC_Y, direction)],
                       around->at[VC_X][1 + vc_step_along(is_volume, VC_X, direction)]};
    return s;
}

/* The rise in energy toward the neighbors that have neither label. It takes one grain at a time,
 * and indexes `labels` only by constants, so that they stay in a GPU's registers. */
VC_INLINE int32_t vc_rise_toward_thirds(const vc_lattice *l, bool is_volume, const vc_energies *e,
                                        vc_pair_cache *cache, const uint32_t *labels, uint32_t own,
                                        uint32_t proposed) {
    const int directions = vc_directions(is_volume);
    uint32_t left = 0;
    int32_t rise = 0;
    VC_UNROLL for (int d = 0; d < directions; d++) {
        left |= (uint32_t)((labels[d] != own) & (labels[d] != proposed)) << d;
    }
    while (left) {
        uint32_t third = 0;
        uint32_t same = 0;
        VC_UNROLL for (int d = 0; d < directions; d++) {
            third = left >> d & 1 ? labels[d] : third;
        }
        VC_UNROLL for (int d = 0; d < directions; d++) {
            same |= (uint32_t)(labels[d] == third) << d;
        }
        rise += vc_count_bits(same) * vc_third_rise(l, e, cache, own, proposed, third);
        left &= ~same;
    }
    return rise;
}

/* It goes by `e` and `cache` if `has_energies`, which should be a constant, and else by `chances`.
 */
VC_INLINE vc_flip vc_try_flip(const vc_lattice *l, bool is_volume, bool has_energies,
                              const uint32_t *chances, const vc_energies *e, vc_pair_cache *cache,
                              uint64_t key, vc_site s) {
    const vc_around around = vc_look_around(l, s);
    const vc_attempt attempt = vc_attempt_at(l, is_volume, key, s);
    uint32_t *cell = vc_label_at(l, s.z, s.y, s.x);
    const uint32_t own = *cell;
    const int directions = vc_directions(is_volume);
    uint32_t labels[26];
    uint32_t proposed = own;
    uint32_t alike = 0;
    vc_flip flip = {0, 0};
    VC_UNROLL for (int d = 0; d < directions; d++) {
        const vc_site n = vc_toward(&around, is_volume, d);
        const bool exists = (n.z | n.y | n.x) >= 0;
        labels[d] = exists ? *vc_label_at(l, n.z, n.y, n.x) : own;
        proposed = d == attempt.direction ? labels[d] : proposed;
        alike |= (uint32_t)(exists & (labels[d] == own)) << d;
        flip.unlike |= (uint32_t)(labels[d] != own) << d;
    }

    int rise = vc_count_bits(alike);
    VC_UNROLL for (int d = 0; d < directions; d++) { rise -= labels[d] == proposed; }
    bool flips = proposed != own && (has_energies || rise <= 0 || attempt.luck < chances[rise]) &&
                 !vc_is_inert(l, own) && !vc_is_inert(l, proposed);
    if (has_energies && flips) {
        const int32_t thirds =
            e->orientations ? vc_rise_toward_thirds(l, is_volume, e, cache, labels, own, proposed)
                            : 0;
        flips = vc_accepts_quickly(e, vc_pair_rise(e, cache, own, proposed, rise) + thirds,
                                   attempt.luck);
    }
    if (flips) {
        *cell = proposed;
        flip.left = alike;
    }
    return flip;
}

#endif
