/* Draws each arc's first chords, with no regard to the sites around them. An arc that ends where it
 * starts keeps a triangle. Of the arcs between the same two nodes, only the straightest may become
 * a single chord, and a hash table of the pairs of nodes finds it. None may if the chord would lie
 * within a longer edge. */
#include "ops/contours/topology/chain.h"

#define NEAR_TRIES 4

/* An entry is an arc's number, below a measure of its straightness that is never 0. */
typedef struct straight_arcs {
    vc_counter *entries;
    uint64_t mask, spread;
} straight_arcs;

static uint64_t ends_of(const vc_topology *t, int64_t arc) {
    const uint32_t a = t->arc_site[t->arcs.offsets[arc]];
    const uint32_t b = t->arc_site[t->arcs.offsets[arc + 1] - 1];
    return (uint64_t)vc_min(a, b) << 32 | (uint64_t)vc_max(a, b);
}

/* Sites that lie together have close numbers, so the first place to try follows the number, which
 * spares the cache. */
static uint64_t first_place(const straight_arcs *table, uint64_t ends) {
    return ((ends >> 32) * table->spread >> 32) + (ends & (NEAR_TRIES - 1));
}

/* The entry of an arc's ends, which becomes `entry` if it is new. */
static vc_counter *find_entry(const vc_topology *t, const straight_arcs *table, int64_t arc,
                              vc_counter entry) {
    const uint64_t ends = ends_of(t, arc);
    uint64_t at = first_place(table, ends);
    for (int tries = 1;; at += tries++ < NEAR_TRIES ? 1 : vc_mix(ends) | 1) {
        vc_counter *place = table->entries + (at & table->mask);
        vc_counter seen = vc_atomic_read(place);
        seen = seen ? seen : vc_atomic_replace(place, 0, entry);
        if (!seen || (uint32_t)seen == arc || ends_of(t, (uint32_t)seen) == ends) {
            return place;
        }
    }
}

static void enter(const vc_topology *t, const straight_arcs *table, int64_t arc, uint32_t bend) {
    const vc_counter entry = (vc_counter)~bend << 32 | (vc_counter)arc;
    vc_atomic_raise(find_entry(t, table, arc, entry), entry);
}

static void stamp_sites(const vc_chain *chain) {
    for (int64_t i = 0; i < chain->last; i++) {
        if (chain->marks[i]) {
            vc_write_stamp(&chain->t->stamp[chain->sites[i]], 1);
        }
    }
}

static void simplify_loop(vc_chain *chain) {
    const int64_t middle = vc_find_farthest(chain, 0, chain->last).at;
    chain->marks[middle] = 1;
    if (vc_find_farthest(chain, 0, middle).deviation >=
        vc_find_farthest(chain, middle, chain->last).deviation) {
        vc_split_chord(chain, 0, middle);
        vc_meet_tolerance(chain, middle, chain->last);
    } else {
        vc_meet_tolerance(chain, 0, middle);
        vc_split_chord(chain, middle, chain->last);
    }
}

static void draw_arc(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    const vc_contour arc = vc_contour_at(&t->arcs, number);
    const straight_arcs *table = user;
    if (number + VC_ARCS_AHEAD < t->arcs.count) {
        const uint64_t ends = ends_of(t, number + VC_ARCS_AHEAD);
        __builtin_prefetch(table->entries + (first_place(table, ends) & table->mask), 1);
        vc_prefetch_arc(t, number + VC_ARCS_AHEAD);
    }
    if (arc.count == 2) {
        t->marks[arc.begin] = t->marks[arc.begin + 1] = 1;
        enter(t, table, number, 0);
        return;
    }
    vc_chain chain = vc_load_arc(t, arc, worker);
    const bool evolves = t->plan->method == VC_EVOLVE;
    for (int64_t i = 1; i < chain.last; i++) {
        chain.marks[i] = evolves && t->stamp[chain.sites[i]];
    }
    chain.marks[0] = chain.marks[chain.last] = 1;
    if (!evolves && chain.sites[0] == chain.sites[chain.last]) {
        simplify_loop(&chain);
    } else if (vc_chord_end(&chain, 0) == chain.last) {
        const vc_farthest farthest = vc_find_farthest(&chain, 0, chain.last);
        if (evolves || !farthest.is_too_far) {
            enter(t, table, number, vc_float_bits((float)farthest.deviation) + 1);
            return;
        }
        chain.marks[farthest.at] = 1;
        vc_meet_tolerance(&chain, 0, chain.last);
    }
    stamp_sites(&chain);
}

static void bend_arc(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    const vc_contour arc = vc_contour_at(&t->arcs, number);
    const vc_chain marked = {.marks = t->marks + arc.begin};
    if (arc.count == 2 || vc_chord_end(&marked, 0) < arc.count - 1) {
        return;
    }
    const uint32_t a = t->arc_site[arc.begin];
    const uint32_t b = t->arc_site[arc.begin + arc.count - 1];
    if (vc_runs_along_edge(t, a, b) || vc_runs_along_edge(t, b, a) ||
        (uint32_t)*find_entry(t, user, number, 0) != number) {
        vc_chain chain = vc_load_arc(t, arc, worker);
        vc_split_chord(&chain, 0, chain.last);
        stamp_sites(&chain);
    }
}

vicinal_status vc_draw_chords(vc_topology *t) {
    const uint64_t size = 1ULL << vc_bit_length((uint64_t)(t->arcs.count + t->arcs.count / 4));
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_ODD_STORE, size * sizeof(vc_counter),
                            &memory));
    straight_arcs table = {memset(memory, 0, size * sizeof(vc_counter)), size - 1,
                           (size << 31) / (uint64_t)(t->site_count / 2 + 1)};
    VC_TRY(vc_each_line(t, &t->arcs, sizeof(vc_point), draw_arc, &table));
    return vc_each_line(t, &t->arcs, sizeof(vc_point), bend_arc, &table);
}
