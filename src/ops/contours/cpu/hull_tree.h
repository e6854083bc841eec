/* A tree of convex hulls over ranges of a run's points, which finds the point farthest from a chord
 * without looking at them all. The Douglas–Peucker method turns to it when its splits are so uneven
 * that scanning would take quadratic time. It finds the very point that a scan finds. */
#ifndef VC_OPS_CONTOURS_CPU_HULL_TREE_H
#define VC_OPS_CONTOURS_CPU_HULL_TREE_H

#include "engine/pool.h"
#include "ops/contours/arithmetic.h"

#define VC_HULL_LEAF 64   /* points */
#define VC_SHORT_SPAN 512 /* A span of no more points than this is quicker to scan. */

/* A node of level k holds VC_HULL_LEAF · 2^k consecutive points. */
typedef struct vc_hull {
    vc_point least, greatest;
    /* For each axis, a power of two that divides the difference of any two coordinates. It is 0
     * unless all those differences are exact. */
    vc_point grain;
    /* The lower and the upper chain of the hull, as positions of points in ascending order of x.
     * The upper follows the lower in memory. */
    const int32_t *chains[2];
    int32_t lengths[2];
    /* Each point has an earlier copy at this position or after it. It is −1 if one has no copy. */
    int32_t copies_from;
} vc_hull;

typedef struct vc_hull_tree {
    const double *x, *y;
    vc_hull *levels[32]; /* of whole nodes only */
} vc_hull_tree;

/* The memory for a tree of `count` points. Little of it is touched unless most lie on the hulls. */
VC_INLINE int64_t vc_hull_tree_bytes(int64_t count) {
    const int64_t leaves = count / VC_HULL_LEAF;
    const int64_t positions = (vc_bit_length((uint64_t)leaves) + 1) * count + 4 * leaves;
    return count > VC_SHORT_SPAN
               ? 2 * leaves * (int64_t)sizeof(vc_hull) + positions * (int64_t)sizeof(int32_t)
               : 0;
}

VC_INLINE vc_point vc_hull_point(const vc_hull_tree *tree, int64_t at) {
    return (vc_point){tree->x[at], tree->y[at]};
}

/* The greatest power of two that divides a number; infinity for 0. */
VC_INLINE double vc_grain_of(double value) {
    const uint64_t bits = vc_double_bits(fabs(value));
    return !bits ? INFINITY : fabs(value) - (bits << 12 ? vc_bits_double(bits & (bits - 1)) : 0);
}

/* Builds the tree of the points at tree->x and tree->y. Returns false if the work is cancelled. */
bool vc_build_hull_tree(vc_hull_tree *tree, int64_t count, char *memory, vc_worker *worker);

/* Gives the earliest of the points between a and b that are farthest from the chord; or a, if none
 * is beyond its limit. It may read up to VC_RUN_PADDING numbers from b on. */
#define VC_RUN_PADDING 8
typedef int64_t vc_span_scan(const double *x, const double *y, const vc_chord *chord, int64_t a,
                             int64_t b);

/* Gives what `scan` would give for a span longer than VC_SHORT_SPAN, whose chord starts at a. */
typedef int64_t vc_hull_search(const vc_hull_tree *tree, vc_span_scan *scan, const vc_chord *chord,
                               int64_t a, int64_t b);
vc_hull_search VC_EVERY_LEVEL(vc_search_hull_tree);

#endif
