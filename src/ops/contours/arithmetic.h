/* The arithmetic of simplifying, evolving and measuring contours. All paths share it, and so give
 * the same bits. */
#ifndef VC_OPS_CONTOURS_ARITHMETIC_H
#define VC_OPS_CONTOURS_ARITHMETIC_H

#include "base/elementary.h"
#include "ops/contours/side.h"

/* Distances are squared, so they need coordinates below this. Exact tests take any. */
#define VC_MOST_COORDINATE 1e150

VC_INLINE bool vc_same_point(vc_point a, vc_point b) { return (a.x == b.x) & (a.y == b.y); }

/* How the path from a through b to c behaves at b: 1 if it goes straight on, −1 if it turns
 * straight back, and otherwise 0. */
VC_INLINE int vc_course(vc_point a, vc_point b, vc_point c) {
    const int in_x = vc_sign(b.x - a.x);
    const int in_y = vc_sign(b.y - a.y);
    const int out_x = vc_sign(c.x - b.x);
    const int out_y = vc_sign(c.y - b.y);
    const int course = ((in_x == out_x) & (in_y == out_y)) - ((in_x == -out_x) & (in_y == -out_y));
    return course && in_x && in_y && vc_side(a, b, c) ? 0 : course;
}

/* A segment, for the Douglas–Peucker method. Its direction is scaled by a power of two, so that
 * products with it neither overflow nor underflow. */
typedef struct vc_chord {
    vc_point start, direction;
    double end;   /* the product of the direction and the segment */
    double limit; /* the tolerance, in the measure of vc_deviation */
} vc_chord;

VC_INLINE vc_chord vc_chord_between(vc_point a, vc_point b, double tolerance) {
    const vc_point d = {b.x - a.x, b.y - a.y};
    const double size = fabs(d.x) + fabs(d.y);
    const double scale = vc_power_of_two(-vc_exponent_above(size));
    const vc_point unit = {size == 0 ? 1 : d.x * scale, d.y * scale};
    const vc_chord chord = {a, unit, unit.x * d.x + unit.y * d.y,
                            tolerance * tolerance * (unit.x * unit.x + unit.y * unit.y)};
    return chord;
}

/* The squared distance from the segment, times the squared length of its direction. */
VC_INLINE double vc_deviation(const vc_chord *chord, vc_point p) {
    const vc_point w = {p.x - chord->start.x, p.y - chord->start.y};
    const double across = w.x * chord->direction.y - w.y * chord->direction.x;
    const double along = w.x * chord->direction.x + w.y * chord->direction.y;
    const double from_start = along > 0 ? along : 0;
    const double beyond = along - (from_start < chord->end ? from_start : chord->end);
    return across * across + beyond * beyond;
}

/* The Douglas–Peucker method opens a closed contour at the point that comes first in this order. */
VC_INLINE bool vc_is_before(vc_point a, vc_point b) {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

VC_INLINE double vc_distance(vc_point a, vc_point b) {
    return sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y));
}

/* atan2 for y ≥ 0. Every step of evolution waits for it, so unlike vc_atan2 it has one division and
 * a short dependency chain: the angle is measured from the nearest of five slopes. Whole numbers in
 * the same ratio give the same bits, and multiples of 45° give the bits of libm. */
VC_INLINE double vc_angle(double y, double x) {
    const bool is_steep = y > fabs(x);
    const double small = is_steep ? fabs(x) : y;
    const double large = is_steep ? y : fabs(x);
    const bool above[4] = {small > 0.125 * large, small > 0.375 * large, small > 0.625 * large,
                           small > 0.875 * large};
    const double slope = above[1] ? (above[3] ? 1 : above[2] ? 0.75 : 0.5) : (above[0] ? 0.25 : 0);
    const double base = above[1] ? (above[3]   ? VC_PI / 4
                                    : above[2] ? 0x1.4978fa3269ee1p-1
                                               : 0x1.dac670561bb4fp-2)
                                 : (above[0] ? 0x1.f5b75f92c80ddp-3 : 0);
    const double t = fma(-slope, large, small) / (large > 0 ? fma(slope, small, large) : 1);
    const double t2 = t * t;
    const double t4 = t2 * t2;
    const double first = fma(fma(-1.0 / 9, t2, 1.0 / 7), t4, fma(-1.0 / 5, t2, 1.0 / 3));
    const double second = fma(fma(-1.0 / 17, t2, 1.0 / 15), t4, fma(-1.0 / 13, t2, 1.0 / 11));
    const double acute = base + fma(-(t * t2), fma(second, t4 * t4, first), t);
    const double from = is_steep ? VC_PI / 2 : x < 0 ? VC_PI : 0;
    return from + (is_steep == (x < 0) ? acute : -acute);
}

/* The relevance K of the point b in discrete curve evolution, given its distances to a and to c. */
VC_INLINE double vc_relevance(vc_point a, vc_point b, vc_point c, double before, double after) {
    const vc_point u = {b.x - a.x, b.y - a.y};
    const vc_point v = {c.x - b.x, c.y - b.y};
    const double turn = vc_angle(fabs(u.x * v.y - u.y * v.x), u.x * v.x + u.y * v.y);
    return turn * ((before * after) / (before + after > 0 ? before + after : 1));
}

/* The relevance above which evolution stops. */
VC_INLINE double vc_most_relevance(double share, double perimeter) {
    return share < INFINITY ? share * perimeter + 0.0 : INFINITY;
}

/* The triangle that dropping the point b cuts off from a contour, or adds to it. */
typedef struct vc_triangle {
    vc_point a, b, c;
    int side; /* vc_side of the three */
} vc_triangle;

/* Whether a triangle holds a point. Its edges count, but not the corners a and c, which stay. A
 * triangle without area holds nothing. */
VC_INLINE bool vc_triangle_holds(const vc_triangle *t, vc_point p) {
    return t->side && !vc_same_point(p, t->a) && !vc_same_point(p, t->c) &&
           vc_side(t->c, t->a, p) != -t->side && vc_side(t->a, t->b, p) != -t->side &&
           vc_side(t->b, t->c, p) != -t->side;
}

/* A contour's sums are taken over runs of this many points, and then over the runs, in order. */
#define VC_MEASURED_RUN 256

typedef struct vc_measures {
    double area, perimeter;
    vc_point least, greatest;
} vc_measures;

/* The measures of the edge from a to b, in a contour that starts at `origin`. */
VC_INLINE vc_measures vc_measure_edge(vc_point origin, vc_point a, vc_point b) {
    const vc_measures edge = {
        0.5 * ((a.y - origin.y) * (b.x - origin.x) - (a.x - origin.x) * (b.y - origin.y)) + 0.0,
        vc_distance(a, b), a, a};
    return edge;
}

VC_INLINE vc_point vc_least_corner(vc_point a, vc_point b) {
    const vc_point corner = {b.x < a.x ? b.x : a.x, b.y < a.y ? b.y : a.y};
    return corner;
}

VC_INLINE vc_point vc_greatest_corner(vc_point a, vc_point b) {
    const vc_point corner = {b.x > a.x ? b.x : a.x, b.y > a.y ? b.y : a.y};
    return corner;
}

VC_INLINE vc_measures vc_join_measures(vc_measures a, vc_measures b) {
    const vc_measures both = {a.area + b.area, a.perimeter + b.perimeter,
                              vc_least_corner(a.least, b.least),
                              vc_greatest_corner(a.greatest, b.greatest)};
    return both;
}

#endif
