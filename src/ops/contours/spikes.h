/* Drops spikes from a pruned contour, earliest first. A spike is a point at which the contour turns
 * straight back. A drop can change only the two points beside it, so each spike that was there at
 * the start sets off a chain of drops at one gap. */
#ifndef VC_OPS_CONTOURS_SPIKES_H
#define VC_OPS_CONTOURS_SPIKES_H

#include "ops/contours/batch.h"

#define VC_NONE (-1)

typedef struct vc_links {
    int32_t before, after;
} vc_links;

VC_INLINE vc_links vc_first_links(int32_t count, int32_t i) {
    const vc_links links = {(i > 0 ? i : count) - 1, i + 1 < count ? i + 1 : 0};
    return links;
}

/* The points that are left of a contour. Its arrays begin at its first point. */
typedef struct vc_point_ring {
    vc_contour contour;
    vc_links *links;
    uint8_t *stays;
    int32_t left, last;
} vc_point_ring;

VC_INLINE void vc_unlink(vc_point_ring *r, int32_t i) {
    const vc_links links = r->links[i];
    r->links[links.before].after = links.after;
    r->links[links.after].before = links.before;
    r->stays[i] = 0;
    r->left--;
    r->last = i == r->last ? links.before : r->last;
}

VC_INLINE bool vc_is_end(const vc_contour_batch *batch, vc_contour c, int32_t i) {
    return (i == 0 || i == c.count - 1) && vc_has_ends(batch, c.number);
}

/* vc_course, or 0 at an end that stays. */
VC_INLINE int vc_course_at(const vc_contour_batch *batch, vc_contour c, int32_t i, vc_links links) {
    return vc_is_end(batch, c, i) ? 0
                                  : vc_course(vc_point_at(batch, c.begin + links.before),
                                              vc_point_at(batch, c.begin + i),
                                              vc_point_at(batch, c.begin + links.after));
}

VC_INLINE bool vc_is_spike(const vc_contour_batch *batch, const vc_point_ring *r, int32_t i) {
    return r->left > 2 && r->stays[i] && vc_course_at(batch, r->contour, i, r->links[i]) < 0;
}

/* Drops a spike, and prunes beside the gap. Returns a new spike there that is now the earliest, or
 * VC_NONE. If the contour's last point has become a spike, the caller finds that at the end. */
VC_INLINE int32_t vc_drop_spike(const vc_contour_batch *batch, vc_point_ring *r, int32_t spike) {
    int32_t a = r->links[spike].before;
    int32_t c = r->links[spike].after;
    vc_unlink(r, spike);
    if (r->left > 2 && vc_same_point(vc_point_at(batch, r->contour.begin + a),
                                     vc_point_at(batch, r->contour.begin + c))) {
        const int32_t merged = a > c || vc_is_end(batch, r->contour, c) ? a : c;
        a = r->links[merged].before;
        c = r->links[merged].after;
        vc_unlink(r, merged);
    }
    const int at_a = vc_course_at(batch, r->contour, a, r->links[a]);
    const int at_c = vc_course_at(batch, r->contour, c, r->links[c]);
    if (at_a > 0) {
        vc_unlink(r, a);
    }
    if (at_c > 0) {
        vc_unlink(r, c);
    }
    return r->left <= 2 ? VC_NONE : at_a < 0 && a < c ? a : at_c < 0 ? c : VC_NONE;
}

#endif
