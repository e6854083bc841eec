/* Splits each chord that a site is in the way of, in rounds, until a round brings no point back.
 *
 * A new chord is searched for all sites that stay. It is watched if dropped sites other than its
 * own lie near it, and later rounds then search it for those that have come back since. Rounds take
 * the arcs in alternate directions, so that a point which pushes on a row of nested lines gets
 * through all of them at once. */
#include "ops/contours/topology/chain.h"
#include "ops/contours/topology/swath.h"

#define RUN_EDGES 16
#define ROUND_TASKS 4096
#define SEARCH_COST 100.0
#define SEARCH_EFFORT 64
#define SETTLED UINT32_MAX

typedef struct box {
    vc_point least, greatest;
} box;

typedef struct chord_search {
    vc_swath swath;
    vc_chain *chain;
    const vc_point *points;
    int64_t last;
    /* A binary tree of boxes around runs of its edges, with the root at 1. It is built when a site
     * is found, so that a long chord's winding number takes few steps. */
    box *boxes;
    bool has_boxes;
} chord_search;

static int64_t middle_of(int64_t a, int64_t b) { return (a + b) / 2; }

// NOLINTNEXTLINE(misc-no-recursion): its depth is a logarithm
static box build_boxes(const chord_search *c, int64_t node, int64_t a, int64_t b) {
    box made = {c->points[a], c->points[a]};
    if (b - a > RUN_EDGES) {
        const box first = build_boxes(c, 2 * node, a, middle_of(a, b));
        const box second = build_boxes(c, 2 * node + 1, middle_of(a, b), b);
        made = (box){vc_least_corner(first.least, second.least),
                     vc_greatest_corner(first.greatest, second.greatest)};
    }
    for (int64_t i = a + 1; b - a <= RUN_EDGES && i <= b; i++) {
        made = (box){vc_least_corner(made.least, c->points[i]),
                     vc_greatest_corner(made.greatest, c->points[i])};
    }
    return c->boxes[node] = made;
}

/* The signed number of times that the edges from a to b cross the ray from p toward greater x. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is a logarithm
static int count_crossings(const chord_search *c, int64_t node, int64_t a, int64_t b, vc_point p) {
    if (b - a <= RUN_EDGES) {
        int count = 0;
        for (int64_t i = a; i < b; i++) {
            count += vc_ray_crossing(c->points[i], c->points[i + 1], p);
        }
        return count;
    }
    const box *around = c->boxes + node;
    if (p.y < around->least.y || p.y > around->greatest.y || p.x > around->greatest.x) {
        return 0;
    }
    if (p.x < around->least.x) {
        return (c->points[b].y > p.y) - (c->points[a].y > p.y);
    }
    return count_crossings(c, 2 * node, a, middle_of(a, b), p) +
           count_crossings(c, 2 * node + 1, middle_of(a, b), b, p);
}

static bool is_in_the_way(vc_swath *swath, uint32_t site) {
    chord_search *c = (chord_search *)swath;
    const vc_point p = swath->t->points[site];
    if (c->last > RUN_EDGES && !c->has_boxes) {
        build_boxes(c, 1, 0, c->last);
        c->has_boxes = true;
    }
    return vc_lies_on(c->points[0], c->points[c->last], p) ||
           count_crossings(c, 1, 0, c->last, p) !=
               vc_ray_crossing(c->points[0], c->points[c->last], p) ||
           vc_is_cancelled(c->chain, SEARCH_EFFORT);
}

typedef struct mending {
    const vc_topology *t;
    uint32_t *arcs; /* that have chords to search; a task replaces the others by SETTLED */
    int64_t count, step;
    uint32_t round;
    uint32_t *latest; /* the last round that brought a point back */
} mending;

static void bring_back(const mending *m, uint32_t root, uint32_t site) {
    const vc_topology *t = m->t;
    vc_write_stamp(&t->stamp[site], m->round);
    for (vc_bin *bin = t->bins + root;;
         bin = t->bins + bin->first + vc_bin_within(bin, t->points[site])) {
        if (vc_read_stamp(&bin->stamp) != m->round) {
            vc_write_stamp(&bin->stamp, m->round);
        }
        if (!bin->cols) {
            break;
        }
    }
    if (vc_read_stamp(m->latest) != m->round) {
        vc_write_stamp(m->latest, m->round);
    }
}

/* Returns whether the chord can stay, and then sets its flags. A site that another thread brings
 * back meanwhile is either visited or counted as dropped, so the next round cannot miss it. */
static bool search_chord(const mending *m, vc_chain *chain, uint32_t root, int64_t a, int64_t b) {
    const bool is_new = !(chain->marks[a] & VC_SEARCHED);
    chord_search c = {.swath = {.t = m->t,
                                .ends = {chain->sites[a], chain->sites[b]},
                                .since = is_new ? 1 : m->round - 1,
                                .visit = is_in_the_way,
                                .dropped = is_new ? b - a - 1 : -1},
                      .chain = chain,
                      .points = chain->points + a,
                      .last = b - a,
                      .boxes = (box *)(chain->points + chain->last + 1)};
    vc_cover_chain(&c.swath, c.points, c.last);
    if (vc_search_swath(&c.swath, root)) {
        return false;
    }
    chain->marks[a] |= VC_SEARCHED | (c.swath.dropped < 0 ? VC_WATCHED : 0);
    return true;
}

/* Returns whether a chord of the arc is watched. */
static bool mend_arc(const mending *m, vc_contour arc, vc_worker *worker) {
    vc_chain chain = vc_load_arc(m->t, arc, worker);
    const uint32_t root = m->t->arc_root[arc.number];
    int flags = 0;
    for (int64_t a = 0; a < chain.last;) {
        const int64_t b = vc_chord_end(&chain, a);
        if (vc_is_cancelled(&chain, b - a + SEARCH_EFFORT)) {
            break;
        }
        if (b == a + 1 || (chain.marks[a] & (VC_SEARCHED | VC_WATCHED)) == VC_SEARCHED ||
            search_chord(m, &chain, root, a, b)) {
            flags |= chain.marks[a];
            a = b;
            continue;
        }
        vc_split_chord(&chain, a, b);
        for (int64_t i = a + 1; i < b; i++) {
            if (chain.marks[i]) {
                bring_back(m, root, chain.sites[i]);
            }
        }
    }
    return flags & VC_WATCHED;
}

static void mend_arcs(const void *argument, int64_t index, vc_worker *worker) {
    const mending *m = argument;
    const int64_t end = vc_min((index + 1) * m->step, m->count);
    const int64_t direction = m->round % 2 ? -1 : 1;
    for (int64_t i = index * m->step; i < end; i++) {
        uint32_t *arc = m->arcs + (direction < 0 ? m->count - 1 - i : i);
        if (i + VC_ARCS_AHEAD < end) {
            vc_prefetch_arc(m->t, arc[direction * VC_ARCS_AHEAD]);
        }
        *arc = mend_arc(m, vc_contour_at(&m->t->arcs, *arc), worker) ? *arc : SETTLED;
    }
}

/* A bin's parts come after it. */
static void stamp_bins(const vc_topology *t) {
    for (int64_t number = t->bin_count - 1; number >= 0; number--) {
        vc_bin *bin = t->bins + number;
        for (uint32_t i = bin->first; !bin->stamp && i < bin->first + bin->count; i++) {
            bin->stamp = bin->cols ? t->bins[i].stamp : t->stamp[i];
        }
    }
}

vicinal_status vc_mend_chords(vc_topology *t) {
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_ODD_STORE,
                            (size_t)t->arcs.count * sizeof(uint32_t), &memory));
    uint32_t latest = 1;
    mending m = {.t = t, .arcs = (uint32_t *)memory, .round = 1, .latest = &latest};
    for (int64_t arc = 0; arc < t->arcs.count; arc++) {
        m.arcs[m.count] = (uint32_t)arc;
        m.count += vc_contour_at(&t->arcs, arc).count > 2;
    }
    stamp_bins(t);
    while (m.count > 0 && latest == m.round) {
        m.round++;
        m.step = m.count / ROUND_TASKS + 1;
        /* The boxes take less room than the points. */
        VC_TRY(vc_run_pass(
            t, SEARCH_COST * (double)t->arcs.length * (double)m.count / (double)t->arcs.count,
            vc_ceil_div(m.count, m.step), 2 * sizeof(vc_point), mend_arcs, &m));
        int64_t left = 0;
        for (int64_t i = 0; i < m.count; i++) {
            m.arcs[left] = m.arcs[i];
            left += m.arcs[i] != SETTLED;
        }
        m.count = left;
    }
    return VICINAL_OK;
}
