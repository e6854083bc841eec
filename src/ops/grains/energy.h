/* The energies of coarsening with orientations or stored energy, as tables by label. */
#ifndef VC_OPS_GRAINS_ENERGY_H
#define VC_OPS_GRAINS_ENERGY_H

#include "base/elementary.h"
#include "ops/grains/lattice.h"
#include "ops/grains/orientation.h"

/* An entry that the caller gave no usable value for has this stored energy, or a w of NaN. */
#define VC_FAULTY_ENERGY INT64_MIN

typedef struct vc_energies {
    const vc_quaternion *orientations; /* or NULL, and then all boundaries have the unit energy */
    const int64_t *stored;             /* or NULL */
    vicinal_symmetry symmetry;
    float halvings; /* of a flip's chance, for each 1 / VC_ENERGY_UNIT that the energy rises */
    double kT;
} vc_energies;

VC_INLINE bool vc_is_faulty(const vc_energies *e, uint32_t label) {
    return (e->orientations && isnan(e->orientations[label].w)) ||
           (e->stored && e->stored[label] == VC_FAULTY_ENERGY);
}

/* Of one pair of cells of two different grains. */
VC_INLINE int32_t vc_boundary_energy(const vc_energies *e, uint32_t a, uint32_t b) {
    if (!e->orientations) {
        return VC_ENERGY_UNIT;
    }
    const vc_quaternion d =
        vc_misorientation(e->orientations[a < b ? a : b], e->orientations[a < b ? b : a]);
    return vc_read_shockley(vc_disorientation_distance(e->symmetry, d));
}

/* The chance of accepting a flip that raises the energy, in units of 2^-32. */
VC_INLINE uint32_t vc_flip_chance(double rise, double kT) {
    return kT > 0 ? (uint32_t)fmin(vc_exp(-rise / kT) * 0x1p32, (double)UINT32_MAX) : 0;
}

VC_INLINE bool vc_accepts_rise(const vc_energies *e, int64_t rise, uint32_t luck) {
    return rise <= 0 || luck < vc_flip_chance((double)rise * (1.0 / VC_ENERGY_UNIT), e->kT);
}

#endif
