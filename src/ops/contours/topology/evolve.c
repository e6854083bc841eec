/* Discrete curve evolution of arcs. Nodes stay, so an arc drops its points in the same order in
 * every contour that has it, and is evolved once, to its end. A point's level is the greatest
 * relevance that was met up to its drop. A contour alone would drop its points in the order of
 * their levels, so each asks for those that it would keep, and a point stays if any does. */
#include "ops/contours/spikes.h"
#include "ops/contours/topology/chain.h"

#define NEVER INFINITY
#define LEAST_POINTS 3
#define DROP_EFFORT 16
#define POLLED_POINTS 4096

typedef struct entrant {
    double key;
    uint32_t tie, item;
} entrant;

/* A tournament of `count` entrants, which follow as many places for the winners. The least key
 * wins, and then the least tie. The winner of all is at 1. */
typedef struct tournament {
    entrant *places;
    int64_t count;
} tournament;

VC_INLINE void play(const tournament *games, int64_t place) {
    const entrant *pair = games->places + 2 * place;
    games->places[place] = pair[(pair[1].key < pair[0].key) |
                                ((pair[1].key == pair[0].key) & (pair[1].tie < pair[0].tie))];
}

static void play_all(const tournament *games) {
    for (int64_t place = games->count - 1; place > 0; place--) {
        play(games, place);
    }
}

static void change_key(const tournament *games, int64_t item, double key) {
    games->places[games->count + item].key = key;
    for (int64_t place = (games->count + item) / 2; place > 0; place /= 2) {
        play(games, place);
    }
}

static double relevance(const vc_chain *chain, const vc_links *links, int32_t i) {
    const vc_point a = chain->points[links[i].before];
    const vc_point b = chain->points[i];
    const vc_point c = chain->points[links[i].after];
    return vc_relevance(a, b, c, vc_distance(a, b), vc_distance(b, c));
}

static void reverse(const vc_chain *chain, int64_t first, int64_t last) {
    for (; first < last; first++, last--) {
        const uint32_t site = chain->sites[first];
        chain->sites[first] = chain->sites[last];
        chain->sites[last] = site;
    }
}

/* Makes an arc that has no node start and end at another of its points. */
static void turn_arc(const vc_chain *chain, int64_t start) {
    reverse(chain, 0, start - 1);
    reverse(chain, start, chain->last - 1);
    reverse(chain, 0, chain->last - 1);
    chain->sites[chain->last] = chain->sites[0];
}

static void evolve_arc(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour arc = vc_contour_at(&t->arcs, number);
    if (arc.count == 2) {
        return;
    }
    vc_chain chain = vc_load_arc(t, arc, worker);
    const bool is_loop = chain.sites[0] == chain.sites[chain.last];
    const int32_t count = arc.count - is_loop;
    /* The points from `first` up to `end` are no nodes. */
    const int32_t first = t->stamp[chain.sites[0]] != 0;
    const int32_t end = arc.count - 1;
    const tournament games = {(entrant *)(chain.points + arc.count), end};
    vc_links *links = (vc_links *)(games.places + 2 * games.count);
    for (int32_t i = 0; i < count; i++) {
        links[i] = vc_first_links(count, i);
    }
    games.places[end] = (entrant){NEVER, 0, 0};
    for (int32_t i = first; i < end; i++) {
        games.places[end + i] = (entrant){relevance(&chain, links, i), (uint32_t)i, (uint32_t)i};
        t->notes[chain.sites[i]].level = NEVER;
    }
    play_all(&games);
    double level = 0;
    for (int32_t left = count; left > (is_loop ? LEAST_POINTS : 2); left--) {
        const entrant least = games.places[1];
        const vc_links gap = links[least.item];
        level = least.key > level ? least.key : level;
        t->notes[chain.sites[least.item]].level = level;
        t->rank[chain.sites[least.item]] = (uint32_t)(arc.begin + count - left);
        links[gap.before].after = gap.after;
        links[gap.after].before = gap.before;
        change_key(&games, least.item, NEVER);
        if (gap.before >= first) {
            change_key(&games, gap.before, relevance(&chain, links, gap.before));
        }
        if (gap.after >= first && gap.after < end) {
            change_key(&games, gap.after, relevance(&chain, links, gap.after));
        }
        if (vc_is_cancelled(&chain, DROP_EFFORT)) {
            return;
        }
    }
    if (!first) {
        turn_arc(&chain, games.places[1].item);
    }
}

/* A site that a contour asks for gets the stamp 2, since nodes have no level and must be told from
 * it. */
static void ask_for_points(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    entrant *room = (entrant *)worker->scratch;
    uint32_t *vertices = (uint32_t *)(room + 2 * (int64_t)c.count);
    const int64_t count = vc_list_vertices(t, c, vertices);
    const double share = t->plan->relevance;
    const double most = share < INFINITY
                            ? vc_most_relevance(share, vc_measure_contour(&t->batch, c).perimeter)
                            : INFINITY;
    int64_t optional = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t site = t->site[vertices[i]];
        if (vc_read_stamp(&t->stamp[site]) == 1) {
            continue;
        }
        if (count <= t->plan->points || t->notes[site].level == NEVER ||
            t->notes[site].level > most) {
            vc_write_stamp(&t->stamp[site], 2);
        } else {
            room[optional] = (entrant){-t->notes[site].level, ~t->rank[site], (uint32_t)optional};
            vertices[optional++] = site;
        }
    }
    const int64_t wanted = t->plan->points - (count - optional);
    if (wanted <= 0 || optional == 0) {
        return;
    }
    const tournament games = {room, optional};
    memcpy(room + optional, room, (size_t)optional * sizeof *room);
    play_all(&games);
    for (int64_t i = 0; i < wanted && (i % POLLED_POINTS || i == 0 || !vc_worker_cancelled(worker));
         i++) {
        vc_write_stamp(&t->stamp[vertices[room[1].item]], 2);
        change_key(&games, room[1].item, NEVER);
    }
}

vicinal_status vc_evolve_arcs(vc_topology *t) {
    VC_TRY(vc_each_line(t, &t->arcs, sizeof(vc_point) + 2 * sizeof(entrant) + sizeof(vc_links),
                        evolve_arc, NULL));
    return vc_each_line(t, &t->batch, 2 * sizeof(entrant) + sizeof(uint32_t), ask_for_points, NULL);
}
