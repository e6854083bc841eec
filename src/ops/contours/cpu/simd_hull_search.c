/* Searches the tree of hulls by branch and bound.
 *
 * The bounds are on vc_deviation as it is computed, with all its roundings, since those decide
 * between points that tie or nearly tie. On a staircase half of all points do, so a bound with any
 * slack would exclude none. A bound therefore has no slack where the roundings can be foreseen: at
 * the corners of a box, since rounding is monotonic; where all products have the same error; and
 * where they are all rounded to the same unit. The code is scalar, but is compiled for each SIMD
 * level to get its fma. */
#include "ops/contours/cpu/hull_tree.h"
#include "ops/contours/host_points.h"

#define ROUNDOFF 0x1p-53
#define TINY 0x1p-900 /* The rounding error of a larger product does not underflow. */
#define GATHERED 128

typedef struct hull_search {
    const vc_hull_tree *tree;
    vc_span_scan *scan;
    vc_chord chord;
    vc_point grain;      /* of the chord's direction */
    int64_t a, farthest; /* `farthest` is a until a point is beyond the limit */
    double greatest;     /* its deviation, or the limit */
} hull_search;

/* The offsets of a node's points from the chord's start along one axis, as they are computed. */
typedef struct offsets {
    double least, greatest;
    double size; /* neither an offset nor the difference of two is larger */
    /* A power of two that divides them. It is 0 unless all have the same rounding error, in which
     * case the node's hull is also the hull of its offsets. */
    double grain;
    double step; /* a power of two that divides their differences, if `grain` is not 0 */
} offsets;

/* The unit to which all numbers are rounded whose results lie from a to b; or 0 if it varies. */
VC_INLINE double common_unit(double a, double b) {
    const uint64_t binade = vc_double_bits(a) >> 52;
    return binade == vc_double_bits(b) >> 52 && vc_lower(fabs(a), fabs(b)) > TINY
               ? fabs(vc_bits_double(binade << 52)) * 0x1p-52
               : 0;
}

VC_INLINE offsets offsets_of(double least, double greatest, double grain, double start) {
    offsets w = {least - start, greatest - start, 0, 0, grain};
    w.size = vc_higher(vc_higher(-w.least, w.greatest), greatest - least);
    w.grain = vc_lower(grain, vc_grain_of(w.least));
    if (vc_sum_error(least, -start, w.least) != 0 || w.size >= 0x1p53 * w.grain) {
        const double unit = common_unit(w.least, w.greatest);
        w.grain = unit > 0 && grain > unit ? w.grain : 0;
    }
    return w;
}

/* How the products of a node's offsets with one factor are rounded. */
typedef struct products {
    double unit;    /* to which all are rounded, or 0 */
    double step;    /* a power of two that divides their true differences */
    bool are_alike; /* all have the same error, since they differ by even multiples of the unit */
} products;

VC_INLINE bool are_exact(const offsets *w, double factor, double grain) {
    return w->size * fabs(factor) < w->grain * grain * 0x1p53;
}

VC_INLINE products products_of(const offsets *w, double factor, double grain) {
    const double unit = common_unit(w->least * factor, w->greatest * factor);
    const double step = w->step * grain;
    return (products){unit, step, are_exact(w, factor, grain) || (unit > 0 && step > unit)};
}

/* Whether adding the first products changes nothing in how the second are rounded. */
VC_INLINE bool only_shift(products first, products second) {
    return first.are_alike && (second.are_alike || (second.unit > 0 && first.step > second.unit));
}

/* The greatest computed product of u and an offset within the node's box. */
VC_INLINE double box_reach(const offsets w[2], vc_point u) {
    return vc_higher(w[0].least * u.x, w[0].greatest * u.x) +
           vc_higher(w[1].least * u.y, w[1].greatest * u.y);
}

/* Whether the exact product of two vectors is positive. */
VC_INLINE bool is_forward(vc_point edge, vc_point u) {
    const double plus = edge.x * u.x;
    const double minus = -edge.y * u.y;
    return plus != minus       ? plus > minus
           : fabs(plus) > TINY ? fma(edge.x, u.x, -plus) > fma(-edge.y, u.y, -minus)
                               : vc_side((vc_point){0, 0}, edge, (vc_point){-u.y, u.x}) > 0;
}

/* The vertex that lies farthest in the direction u. */
VC_INLINE vc_point extreme_vertex(const vc_hull_tree *tree, const vc_hull *hull, vc_point u) {
    const int32_t *chain = hull->chains[u.y > 0];
    int32_t low = 0;
    for (int32_t high = hull->lengths[u.y > 0] - 1; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        const vc_point from = vc_hull_point(tree, chain[middle]);
        const vc_point to = vc_hull_point(tree, chain[middle + 1]);
        if (is_forward((vc_point){to.x - from.x, to.y - from.y}, u)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return vc_hull_point(tree, chain[low]);
}

/* A bound on the computed product of u and the offset of any of the node's points. `grain` is that
 * of u. */
VC_INLINE double hull_reach(const hull_search *s, const vc_hull *hull, const offsets w[2],
                            vc_point u, vc_point grain) {
    const vc_point vertex = extreme_vertex(s->tree, hull, u);
    const vc_point v = {vertex.x - s->chord.start.x, vertex.y - s->chord.start.y};
    const vc_point terms = {v.x * u.x, v.y * u.y};
    const double sum = terms.x + terms.y;
    if (are_exact(&w[0], u.x, grain.x) && are_exact(&w[1], u.y, grain.y)) {
        return sum;
    }
    const double size = w[0].size * fabs(u.x) + w[1].size * fabs(u.y);
    if (w[0].grain == 0 || w[1].grain == 0) {
        /* Offsets and products are rounded, at the vertex and at the other point. So are the edges
         * by which the vertex was chosen. */
        return sum + (12 * ROUNDOFF * size + 0x1p-1000);
    }
    const products x = products_of(&w[0], u.x, grain.x);
    const products y = products_of(&w[1], u.y, grain.y);
    if (only_shift(x, y) || only_shift(y, x)) {
        return sum;
    }
    if (x.unit > 0 && x.unit == y.unit && (terms.x < 0) != (terms.y < 0)) {
        /* Each sum is a multiple of the unit, and at most one unit above its true value. It is a
         * whole unit above only if both terms were rounded to even, and then it is even too. */
        const double error = fma(v.x, u.x, -terms.x) + fma(v.y, u.y, -terms.y);
        const bool is_greatest = error < 0 || (error == 0 && vc_grain_of(sum) > x.unit);
        return sum + (is_greatest ? 0 : error < x.unit ? x.unit : 2 * x.unit);
    }
    return sum + (ROUNDOFF * (2.125 * size + 4 * fabs(sum)) + 0x1p-1000);
}

/* The true deviation is convex, so it is greatest at a vertex. */
static double bound_by_vertices(const hull_search *s, const vc_hull *hull, double size) {
    const int64_t count = (int64_t)hull->lengths[0] + hull->lengths[1];
    double x[1 + GATHERED + VC_RUN_PADDING];
    double y[1 + GATHERED + VC_RUN_PADDING];
    vc_chord chord = s->chord;
    chord.limit = 0;
    for (int64_t first = 0; first < count; first += GATHERED) {
        const int64_t taken = vc_min(count - first, GATHERED);
        for (int64_t i = 0; i < taken; i++) {
            const int32_t at = hull->chains[0][first + i];
            x[1 + i] = s->tree->x[at], y[1 + i] = s->tree->y[at];
        }
        memset(x + 1 + taken, 0, VC_RUN_PADDING * sizeof *x);
        memset(y + 1 + taken, 0, VC_RUN_PADDING * sizeof *y);
        const int64_t found = s->scan(x, y, &chord, 0, 1 + taken);
        chord.limit = found ? vc_deviation(&chord, (vc_point){x[found], y[found]}) : chord.limit;
    }
    const double distance = sqrt(chord.limit) + (32 * ROUNDOFF * size + 0x1p-500);
    return distance * distance;
}

/* The deviation that a point from `first` on must exceed. An earlier point wins a tie. */
static double to_beat(const hull_search *s, int64_t first) {
    return first < s->farthest ? vc_bits_double(vc_double_bits(s->greatest) - 1) : s->greatest;
}

VC_INLINE double deviation_of(const double reaches[4]) {
    const double across = vc_higher(reaches[0], reaches[1]);
    const double beyond = vc_higher(reaches[2], reaches[3]);
    return across * across + beyond * beyond;
}

/* A bound on the deviations of a node's points, which is refined only while it is above `enough`.
 * Copies of earlier points of the span cannot win, and do not count. */
static double bound(const hull_search *s, const vc_hull *hull, double enough) {
    if (hull->copies_from >= s->a) {
        return 0;
    }
    const vc_point start = s->chord.start;
    const vc_point d = s->chord.direction;
    const offsets w[2] = {offsets_of(hull->least.x, hull->greatest.x, hull->grain.x, start.x),
                          offsets_of(hull->least.y, hull->greatest.y, hull->grain.y, start.y)};
    /* How far points reach to both sides of the chord, past its end, and back before its start. */
    const vc_point ways[4] = {{d.y, -d.x}, {-d.y, d.x}, d, {-d.x, -d.y}};
    const double from[4] = {0, 0, s->chord.end, 0};
    const vc_point grains[2] = {{s->grain.y, s->grain.x}, s->grain};
    double reaches[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        reaches[i] = vc_higher(box_reach(w, ways[i]) - from[i], 0);
    }
    double most = deviation_of(reaches);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        if (most > enough && reaches[i] > 0) {
            const double reach = hull_reach(s, hull, w, ways[i], grains[i / 2]) - from[i];
            reaches[i] = vc_lower(reaches[i], vc_higher(reach, 0));
            most = deviation_of(reaches);
        }
    }
    return most > enough && reaches[2] + reaches[3] > 0
               ? vc_lower(most, bound_by_vertices(s, hull, w[0].size + w[1].size))
               : most;
}

static void scan_points(hull_search *s, int64_t first, int64_t end) {
    s->chord.limit = to_beat(s, first);
    const int64_t found = s->scan(s->tree->x, s->tree->y, &s->chord, first - 1, end);
    if (found >= first) {
        s->farthest = found;
        s->greatest = vc_deviation(&s->chord, vc_hull_point(s->tree, found));
    }
}

/* Searches one node or two neighbors, beginning with the one of greater bound. */
// NOLINTNEXTLINE(misc-no-recursion): the tree has fewer than 32 levels
static void search_nodes(hull_search *s, int level, int64_t node, int count) {
    const int64_t points = (int64_t)VC_HULL_LEAF << level;
    double bounds[2] = {0, 0};
    for (int i = 0; i < count; i++) {
        bounds[i] = bound(s, &s->tree->levels[level][node + i], to_beat(s, (node + i) * points));
    }
    for (int turn = 0; turn < count; turn++) {
        const int i = turn ^ (bounds[1] > bounds[0]);
        const int64_t first = (node + i) * points;
        if (bounds[i] <= to_beat(s, first)) {
            continue;
        }
        if (level == 0) {
            scan_points(s, first, first + points);
        } else {
            search_nodes(s, level - 1, 2 * (node + i), 2);
        }
    }
}

/* The search goes inward from both ends, since an uneven split lies near one. */
int64_t VC_THIS_LEVEL(vc_search_hull_tree)(const vc_hull_tree *tree, vc_span_scan *scan,
                                           const vc_chord *chord, int64_t a, int64_t b) {
    hull_search s = {
        tree, scan, *chord,      {vc_grain_of(chord->direction.x), vc_grain_of(chord->direction.y)},
        a,    a,    chord->limit};
    int64_t low = a / VC_HULL_LEAF + 1;
    int64_t high = b / VC_HULL_LEAF;
    scan_points(&s, a + 1, low * VC_HULL_LEAF);
    scan_points(&s, high * VC_HULL_LEAF, b);
    for (int level = 0; low < high; level++, low /= 2, high /= 2) {
        if (low % 2) {
            search_nodes(&s, level, low++, 1);
        }
        if (high % 2) {
            search_nodes(&s, level, --high, 1);
        }
    }
    return s.farthest;
}
