/* The points of one arc or contour, and the splitting of its chords. */
#ifndef VC_OPS_CONTOURS_TOPOLOGY_CHAIN_H
#define VC_OPS_CONTOURS_TOPOLOGY_CHAIN_H

#include "ops/contours/topology/topology.h"

/* A dropped point's mark is 0. Any other's tells of the chord that starts there: it is 1 more than
 * the number of splits that led to it, up to a limit, and may have flags. */
enum {
    VC_DEPTH_BITS = 0x3f,
    VC_SEARCHED = 0x40, /* no site was in the chord's way */
    VC_WATCHED = 0x80   /* but a dropped site would be, perhaps */
};

typedef struct vc_chain {
    const vc_topology *t;
    vc_point *points;
    uint8_t *marks;
    uint32_t *sites; /* an arc's */
    int64_t last;
    vc_worker *worker;
    int64_t effort; /* since the last poll */
} vc_chain;

/* The points go to the start of the worker's scratch. */
VC_INLINE vc_chain vc_load_arc(const vc_topology *t, vc_contour arc, vc_worker *worker) {
    const vc_chain chain = {t,
                            (vc_point *)worker->scratch,
                            t->marks + arc.begin,
                            t->arc_site + arc.begin,
                            arc.count - 1,
                            worker,
                            0};
    for (int64_t i = 0; i < arc.count; i++) {
        chain.points[i] = t->points[chain.sites[i]];
    }
    return chain;
}

#define VC_ARCS_AHEAD 6

/* Arcs are short and their sites are scattered, so a pass asks for those of a later arc. */
VC_INLINE void vc_prefetch_arc(const vc_topology *t, int64_t number) {
    __builtin_prefetch(t->points + t->arc_site[t->arcs.offsets[number]]);
    __builtin_prefetch(t->points + t->arc_site[t->arcs.offsets[number] + 1]);
    __builtin_prefetch(t->points + t->arc_site[t->arcs.offsets[number + 1] - 1]);
}

VC_INLINE int64_t vc_chord_end(const vc_chain *chain, int64_t start) {
    int64_t end = start + 1;
    while (!chain->marks[end]) {
        end++;
    }
    return end;
}

/* Adds to the effort, and now and then asks whether to stop. Once it says so, it always does. */
VC_INLINE bool vc_is_cancelled(vc_chain *chain, int64_t effort) {
    if ((chain->effort += effort) < 1 << 16) {
        return false;
    }
    const bool is_cancelled = vc_worker_cancelled(chain->worker);
    chain->effort = is_cancelled ? chain->effort : 0;
    return is_cancelled;
}

/* Whether p lies on the segment from a to b, between its ends. */
VC_INLINE bool vc_lies_on(vc_point a, vc_point b, vc_point p) { return vc_course(a, p, b) > 0; }

/* 1 or −1, by its direction, if the edge from a to b crosses the ray from p toward greater x. */
VC_INLINE int vc_ray_crossing(vc_point a, vc_point b, vc_point p) {
    const int rise = (b.y > p.y) - (a.y > p.y);
    return rise && vc_side(a, b, p) == rise ? rise : 0;
}

typedef struct vc_farthest {
    int64_t at;       /* the earliest of the points that lie farthest from a chord */
    double deviation; /* see vc_deviation; −1 if the chord has no points */
    bool is_too_far;
} vc_farthest;

vc_farthest vc_find_farthest(const vc_chain *chain, int64_t a, int64_t b);

/* The Douglas–Peucker method on the chords from a to b. */
void vc_meet_tolerance(vc_chain *chain, int64_t a, int64_t b);

/* Brings back the farthest point of a chord, and then those that the tolerance needs. In evolution
 * it brings back the point that went last. */
void vc_split_chord(vc_chain *chain, int64_t a, int64_t b);

#endif
