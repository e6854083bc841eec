/* Finds each contour's vertices, and then the sites that are nodes, which get the stamp 1. */
#include "ops/contours/topology/lattice.h"
#include "ops/contours/topology/swath.h"

#include <stdlib.h>

/* A site's `neighbors` are two sites, each in a half. With this bit, they are the ends of an edge
 * that it lies within, or else they are one of the two values after it. */
#define MEETING (1ULL << 63)
#define JUNCTION UINT64_MAX
#define CROSSING (JUNCTION - 1) /* it lies within edges that are not on one line */

#define POLLED_EDGES 256

static bool is_spike(const vc_contour_batch *batch, uint32_t a, uint32_t b, uint32_t c) {
    return vc_course(vc_point_at(batch, a), vc_point_at(batch, b), vc_point_at(batch, c)) < 0;
}

static void mark_vertices(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    const vc_contour_batch batch = t->batch;
    const bool drops_spikes = t->plan->drops_spikes && !vc_is_left_alone(&batch, number);
    uint32_t *first = (uint32_t *)worker->scratch;
    uint32_t *last = first;
    *first = (uint32_t)c.begin;
    for (uint32_t at = *first + 1, end = *first + (uint32_t)c.count; at < end; at++) {
        while (drops_spikes && last > first && (last - first) + (end - at) > 2 &&
               is_spike(&batch, last[-1], *last, at)) {
            last--;
        }
        last[1] = at;
        last += !vc_are_same(&batch, batch.is_real, *last, at);
    }
    while (!vc_is_open(&batch, number) && last > first) {
        const bool may_drop = drops_spikes && last - first > 1 && !vc_has_ends(&batch, number);
        if (vc_are_same(&batch, batch.is_real, *last, *first) ||
            (may_drop && is_spike(&batch, last[-1], *last, *first))) {
            last--;
        } else if (may_drop && is_spike(&batch, *last, *first, first[1])) {
            first++;
        } else {
            break;
        }
    }
    memset(t->stays + c.begin, 0, (size_t)c.count);
    for (; first <= last; first++) {
        t->stays[*first] = 1;
    }
}

vicinal_status vc_find_vertices(vc_topology *t) {
    return vc_each_line(t, &t->batch, sizeof(uint32_t), mark_vertices, NULL);
}

/* A site is a junction unless all contours pass it between the same two other sites. */
static void find_junctions(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    uint32_t *vertices = (uint32_t *)worker->scratch;
    const int64_t last = vc_list_vertices(t, c, vertices) - 1;
    const bool is_left_alone = vc_is_left_alone(&t->batch, number);
    const bool keeps_first = vc_has_ends(&t->batch, number);
    const bool keeps_last = keeps_first && vc_are_same(&t->batch, t->batch.is_real, vertices[last],
                                                       c.begin + c.count - 1);
    uint32_t before = t->site[vertices[last]];
    for (int64_t i = 0; i <= last; i++) {
        const uint32_t site = t->site[vertices[i]];
        const uint32_t after = t->site[vertices[i < last ? i + 1 : 0]];
        const vc_counter pair = (vc_counter)vc_min(before, after) << 32 | vc_max(before, after);
        vc_counter *neighbors = &t->notes[site].neighbors;
        vc_counter seen = vc_atomic_read(neighbors);
        seen = seen ? seen : vc_atomic_replace(neighbors, 0, pair);
        if ((seen && seen != pair) || before == after || is_left_alone || (i == 0 && keeps_first) ||
            (i == last && keeps_last)) {
            __atomic_store_n(neighbors, JUNCTION, __ATOMIC_RELAXED);
            vc_write_stamp(&t->stamp[site], 1);
        }
        before = site;
    }
}

/* Whether a site is off the line of the edge that a node's `neighbors` name. */
static bool is_off_line(const vc_topology *t, vc_counter neighbors, uint32_t site) {
    return neighbors != CROSSING && vc_side(t->points[(neighbors - MEETING) >> 32],
                                            t->points[(uint32_t)neighbors], t->points[site]) != 0;
}

void vc_pin_touch(const vc_topology *t, uint32_t from, uint32_t to, uint32_t site) {
    vc_write_stamp(&t->stamp[from], 1);
    vc_write_stamp(&t->stamp[to], 1);
    vc_write_stamp(&t->stamp[site], 1);
    vc_counter *neighbors = &t->notes[site].neighbors;
    vc_counter seen = vc_atomic_read(neighbors);
    if (seen < MEETING || seen == JUNCTION) {
        const vc_counter edge = MEETING | (vc_counter)from << 32 | to;
        const vc_counter found = vc_atomic_replace(neighbors, seen, edge);
        seen = found == seen ? edge : found;
    }
    if (is_off_line(t, seen, from) || is_off_line(t, seen, to)) {
        __atomic_store_n(neighbors, CROSSING, __ATOMIC_RELAXED);
    }
}

bool vc_runs_along_edge(const vc_topology *t, uint32_t node, uint32_t other) {
    const vc_counter neighbors = t->notes[node].neighbors;
    return neighbors >= MEETING && neighbors != JUNCTION && !is_off_line(t, neighbors, other);
}

static bool pin_touch(vc_swath *s, uint32_t site) {
    const vc_point *points = s->t->points;
    if (vc_side(points[s->ends[0]], points[s->ends[1]], points[site]) == 0) {
        vc_pin_touch(s->t, s->ends[0], s->ends[1], site);
    }
    return false;
}

/* Of the contours that share an edge, one is enough to search along it. */
static bool needs_search(const vc_topology *t, uint32_t root, uint32_t from, uint32_t to) {
    const vc_pixel *p = t->batch.points;
    if (t->lattice.tiles && !vc_lattice_may_touch(&t->lattice, root, p[from], p[to])) {
        return false;
    }
    if (!t->batch.is_real &&
        (llabs((int64_t)p[to].x - p[from].x) == 1 || llabs((int64_t)p[to].y - p[from].y) == 1)) {
        return false; /* no whole numbers lie between */
    }
    return t->first_vertex[t->site[from]] == from || t->first_vertex[t->site[to]] == to ||
           (vc_atomic_read(&t->notes[t->site[from]].neighbors) &
            vc_atomic_read(&t->notes[t->site[to]].neighbors) & MEETING);
}

static void find_touches(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    uint32_t *vertices = (uint32_t *)worker->scratch;
    const int64_t count = vc_list_vertices(t, c, vertices);
    vertices[count] = vertices[0];
    for (int64_t i = 0; count > 1 && i < count - vc_is_open(&t->batch, number); i++) {
        const uint32_t from = t->site[vertices[i]];
        const uint32_t to = t->site[vertices[i + 1]];
        if (t->is_reference) {
            vc_pin_touches_plainly(t, t->root[number], from, to);
        } else if (needs_search(t, t->root[number], vertices[i], vertices[i + 1])) {
            vc_swath s = {.t = t, .ends = {from, to}, .visit = pin_touch, .dropped = -1};
            vc_cover_chain(&s, (vc_point[]){t->points[from], t->points[to]}, 1);
            vc_search_swath(&s, t->root[number]);
        }
        if ((t->is_reference || i % POLLED_EDGES == POLLED_EDGES - 1) &&
            vc_worker_cancelled(worker)) {
            return;
        }
    }
}

vicinal_status vc_find_nodes(vc_topology *t) {
    VC_TRY(vc_each_line(t, &t->batch, sizeof(uint32_t), find_junctions, NULL));
    return vc_each_line(t, &t->batch, sizeof(uint32_t), find_touches, NULL);
}
