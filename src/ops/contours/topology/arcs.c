/* Cuts the contours into arcs at the nodes. An arc is taken from the first contour that has it, and
 * runs its way. A ring without a node is one arc, which ends with its first site again. An edge
 * between two nodes is an arc of each contour that has it. */
#include "ops/contours/topology/topology.h"

typedef struct arc_tally {
    int64_t arcs, points;
} arc_tally;

typedef struct cutting {
    arc_tally *tallies; /* for each contour: its own, and then the sum of those before it */
    int64_t *offsets;   /* NULL while counting */
} cutting;

/* Both directions of an arc choose the same site to tell which of them came first. */
static bool is_first(const vc_topology *t, const uint32_t *vertices, int64_t last) {
    const uint32_t a = vertices[1];
    const uint32_t b = vertices[last - 1];
    const uint32_t chosen =
        vc_is_before(vc_point_at(&t->batch, b), vc_point_at(&t->batch, a)) ? b : a;
    return last == 1 || t->first_vertex[t->site[chosen]] == chosen;
}

/* A ring without a node is simplified from the same point as it is alone. */
static int64_t find_opening(const vc_topology *t, const uint32_t *vertices, int64_t count) {
    int64_t opening = 0;
    for (int64_t i = 1; t->plan->method == VC_SPLIT && i < count; i++) {
        const vc_point least = vc_point_at(&t->batch, vertices[opening]);
        opening = vc_is_before(vc_point_at(&t->batch, vertices[i]), least) ? i : opening;
    }
    return opening;
}

static void add_arc(const vc_topology *t, const cutting *x, vc_contour c, const uint32_t *vertices,
                    int64_t last, arc_tally *made) {
    if (x->offsets) {
        x->offsets[made->arcs] = made->points;
        t->arc_root[made->arcs] = t->root[c.number];
        for (int64_t i = 0; i <= last; i++) {
            t->arc_site[made->points + i] = t->site[vertices[i]];
        }
    }
    made->arcs++;
    made->points += last + 1;
}

static void cut_contour(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    const vc_contour c = vc_contour_at(&t->batch, number);
    const cutting *x = user;
    uint32_t *vertices = (uint32_t *)worker->scratch;
    const int64_t count = vc_list_vertices(t, c, vertices);
    arc_tally made = x->tallies[c.number];
    int64_t start = 0;
    while (start < count && !t->stamp[t->site[vertices[start]]]) {
        start++;
    }
    memcpy(vertices + count, vertices, (size_t)vc_min(start + 1, count) * sizeof *vertices);
    if (start == count && t->first_vertex[t->site[*vertices]] == *vertices) {
        int64_t last = 1; /* a ring may go around more than once */
        while (t->site[vertices[last]] != t->site[*vertices]) {
            last++;
        }
        add_arc(t, x, c, vertices + find_opening(t, vertices, last), last, &made);
    }
    const int64_t end = start + count - vc_is_open(&t->batch, c.number);
    for (int64_t from = start, to = from + 1; start < count && count > 1 && to <= end; to++) {
        if (t->stamp[t->site[vertices[to]]]) {
            if (is_first(t, vertices + from, to - from)) {
                add_arc(t, x, c, vertices + from, to - from, &made);
            }
            from = to;
        }
    }
    x->tallies[c.number] = made;
}

vicinal_status vc_cut_arcs(vc_topology *t) {
    const size_t tally_bytes = (size_t)t->batch.count * sizeof(arc_tally);
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_ODD_STORE, tally_bytes, &memory));
    cutting x = {memset(memory, 0, tally_bytes), NULL};
    VC_TRY(vc_each_line(t, &t->batch, 2 * sizeof(uint32_t), cut_contour, &x));
    arc_tally all = {0, 0};
    for (int64_t number = 0; number < t->batch.count; number++) {
        const arc_tally own = x.tallies[number];
        x.tallies[number] = all;
        all = (arc_tally){all.arcs + own.arcs, all.points + own.points};
    }
    size_t bytes = 0;
    vc_take_room(&bytes, (all.arcs + 1) * (int64_t)sizeof *x.offsets);
    const size_t roots = vc_take_room(&bytes, all.arcs * (int64_t)sizeof *t->arc_root);
    const size_t sites = vc_take_room(&bytes, all.points * (int64_t)sizeof *t->arc_site);
    const size_t marks = vc_take_room(&bytes, all.points);
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_MORE_WORK_STORE, bytes, &memory));
    x.offsets = (int64_t *)memory;
    x.offsets[all.arcs] = all.points;
    t->arcs = (vc_contour_batch){.offsets = x.offsets, .count = all.arcs, .length = all.points};
    t->arc_root = (uint32_t *)(memory + roots);
    t->arc_site = (uint32_t *)(memory + sites);
    t->marks = (uint8_t *)memory + marks;
    return vc_each_line(t, &t->batch, 2 * sizeof(uint32_t), cut_contour, &x);
}
