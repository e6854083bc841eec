/* Disorientations, and the energy of a grain boundary. All of it is float32 in one order of
 * operations, which every path shares. None of it may change: a seed must give the same grains in
 * later releases. */
#ifndef VC_OPS_GRAINS_ORIENTATION_H
#define VC_OPS_GRAINS_ORIENTATION_H

#include "base/portable.h"

#include <vicinal/grains.h>

/* Energies are integers, so that their sums do not depend on the order. This is the energy of one
 * pair of cells across a high-angle boundary. */
#define VC_ENERGY_UNIT (1 << 24)

/* A GPU reads an aligned quaternion with one load. */
#ifdef __CUDACC__
#define VC_QUATERNION_ALIGNMENT 16
#else
#define VC_QUATERNION_ALIGNMENT 4
#endif

typedef struct __attribute__((aligned(VC_QUATERNION_ALIGNMENT))) vc_quaternion {
    float w, x, y, z;
} vc_quaternion;

/* The magnitudes of the components of conj(a)·b. No symmetry here depends on their signs. The terms
 * are paired so that equal orientations give a rotation by exactly 0. */
VC_INLINE vc_quaternion vc_misorientation(vc_quaternion a, vc_quaternion b) {
    const vc_quaternion d = {fabsf((a.w * b.w + a.x * b.x) + (a.y * b.y + a.z * b.z)),
                             fabsf((a.w * b.x - a.x * b.w) - (a.y * b.z - a.z * b.y)),
                             fabsf((a.w * b.y - a.y * b.w) - (a.z * b.x - a.x * b.z)),
                             fabsf((a.w * b.z - a.z * b.w) - (a.x * b.y - a.y * b.x))};
    return d;
}

VC_INLINE float vc_lesser(float a, float b) { return a < b ? a : b; }

VC_INLINE void vc_put_larger_first(float *a, float *b) {
    const float larger = *a > *b ? *a : *b;
    *b = vc_lesser(*a, *b);
    *a = larger;
}

/* With sorted components, the nearest of the cube's 24 rotations is (1, 0, 0, 0), (1, 1, 0, 0)/√2
 * or (1, 1, 1, 1)/2. */
VC_INLINE float vc_cubic_distance(vc_quaternion d) {
    vc_put_larger_first(&d.w, &d.x);
    vc_put_larger_first(&d.y, &d.z);
    vc_put_larger_first(&d.w, &d.y);
    vc_put_larger_first(&d.x, &d.z);
    vc_put_larger_first(&d.x, &d.y);
    const float rest = d.y * d.y + d.z * d.z;
    const float upper = d.w - d.x;
    const float lower = d.y - d.z;
    const float across = (d.w + d.x) - (d.y + d.z);
    return vc_lesser(vc_lesser(d.x * d.x, 0.5F * (upper * upper)) + rest,
                     0.25F * (across * across) + 0.5F * (upper * upper + lower * lower));
}

/* The rotations of a dihedral group lie on evenly spaced lines in the planes (w, z) and (x, y).
 * This is the squared distance of the point (u, v) from the nearest line in one of them. */
VC_INLINE float vc_line_distance(vicinal_symmetry symmetry, float u, float v) {
    vc_put_larger_first(&u, &v);
    const float slanted = symmetry == VICINAL_SYMMETRY_HEXAGONAL    ? 0.5F * u - 0.8660254F * v
                          : symmetry == VICINAL_SYMMETRY_TETRAGONAL ? 0.70710678F * (u - v)
                                                                    : v;
    return vc_lesser(v * v, slanted * slanted);
}

/* sin²(θ/2) for the disorientation θ. Unlike the cosine, it resolves small angles. */
VC_INLINE float vc_disorientation_distance(vicinal_symmetry symmetry, vc_quaternion d) {
    if (symmetry == VICINAL_SYMMETRY_CUBIC) {
        return vc_cubic_distance(d);
    }
    const float tilt = d.x * d.x + d.y * d.y;
    return symmetry == VICINAL_SYMMETRY_NONE
               ? tilt + d.z * d.z
               : vc_lesser(vc_line_distance(symmetry, d.w, d.z) + tilt,
                           vc_line_distance(symmetry, d.x, d.y) + (d.w * d.w + d.z * d.z));
}

/* Splits a positive normal float into a power of 2 and a factor from 1 up to 2. */
VC_INLINE float vc_split_float(float value, int *exponent) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    *exponent = (int)(bits >> 23) - 127;
    bits = (bits & 0x7fffff) | 0x3f800000;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Read and Shockley's t·(1 − ln t) for t = θ/15°, from sin²(θ/2). The arcsine and the logarithm
 * are series, whose errors are below those of float32. */
VC_INLINE int32_t vc_read_shockley(float distance) {
    if (distance >= 0.017037087F) { /* sin²(7.5°) */
        return VC_ENERGY_UNIT;
    }
    if (distance < 1e-24F) {
        return 0;
    }
    const float series = 1 + distance * (1 / 6.0F + distance * (0.075F + distance * (5 / 112.0F)));
    const float t = sqrtf(distance) * series * 7.6394373F; /* 1 / 7.5° */
    int exponent = 0;
    const float factor = vc_split_float(t, &exponent);
    const float u = (factor - 1.4142135F) / (factor + 1.4142135F);
    const float uu = u * u;
    const float logarithm = ((float)exponent + 0.5F) * 0.69314718F +
                            u * (2 + uu * (2 / 3.0F + uu * (0.4F + uu * (2 / 7.0F))));
    return (int32_t)(vc_lesser(t * (1 - logarithm), 1) * VC_ENERGY_UNIT);
}

#endif
