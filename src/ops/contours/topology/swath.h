/* Searching the index for the sites near a chain of points. */
#ifndef VC_OPS_CONTOURS_TOPOLOGY_SWATH_H
#define VC_OPS_CONTOURS_TOPOLOGY_SWATH_H

#include "ops/contours/topology/topology.h"

/* A region that holds a chain's convex hull: the part of its bounding box that lies between two
 * lines beside its chord. */
typedef struct vc_swath {
    vc_point least, greatest;
    vc_point start, direction;
    double low, high; /* of vc_across */

    /* `visit` gets the sites in it whose stamp is at least `since`, other than the chord's ends.
     * It ends the search by returning true. */
    const vc_topology *t;
    uint32_t ends[2], since;
    bool (*visit)(struct vc_swath *swath, uint32_t site);
    /* Each dropped site in it lowers this by 1, until it is negative. */
    int64_t dropped;
} vc_swath;

/* Rounding keeps this monotonic in x and in y, so a box has its extremes at its corners. */
VC_INLINE double vc_across(const vc_swath *s, double x, double y) {
    return (x - s->start.x) * s->direction.y - (y - s->start.y) * s->direction.x;
}

/* Sets the region, for the points from 0 to `last`. */
VC_INLINE void vc_cover_chain(vc_swath *s, const vc_point *p, int64_t last) {
    s->least = s->greatest = s->start = p[0];
    s->direction = (vc_point){p[last].x - p[0].x, p[last].y - p[0].y};
    double low = 0;
    double high = 0;
    for (int64_t i = 1; i <= last; i++) {
        const double across = vc_across(s, p[i].x, p[i].y);
        low = across < low ? across : low;
        high = across > high ? across : high;
        s->least = vc_least_corner(s->least, p[i]);
        s->greatest = vc_greatest_corner(s->greatest, p[i]);
    }
    /* This is more than twice the rounding error of vc_across within the box. */
    const double slack = ((s->greatest.x - s->least.x) * fabs(s->direction.y) +
                          (s->greatest.y - s->least.y) * fabs(s->direction.x)) *
                             0x1p-48 +
                         0x1p-1000;
    s->low = low - slack;
    s->high = high + slack;
}

/* Returns whether `visit` ended the search. */
bool vc_search_swath(vc_swath *swath, uint32_t root);

/* The column or row of a bin's grid in which a coordinate lies, or the nearest. */
VC_INLINE int vc_bin_along(double coordinate, double least, double scale, int count) {
    const double at = (coordinate - least) * scale;
    const double positive = at > 0 ? at : 0;
    return (int)(positive < count - 1 ? positive : count - 1);
}

/* The number of a point's bin within a bin's grid. */
VC_INLINE int vc_bin_within(const vc_bin *bin, vc_point p) {
    return vc_bin_along(p.y, bin->least.y, bin->scale.y, bin->rows) * bin->cols +
           vc_bin_along(p.x, bin->least.x, bin->scale.x, bin->cols);
}

#endif
