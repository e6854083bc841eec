/* Discrete curve evolution of one contour on the CPU. A tournament tree holds the least relevance
 * at its root, and climbing it takes no branch that depends on the data. The code is scalar, but is
 * compiled for each SIMD level to get its fma. */
#include "ops/contours/cpu/cpu.h"
#include "ops/contours/cpu/partition_tree.h"

#define NEVER (UINT64_MAX - 1)
#define POLLED_EFFORT (1 << 16)

/* A search is expected to take this much effort. The partition tree is built, or built again, once
 * the excess comes to about the cost of that: BUILDING_EFFORT for each point that is left. That
 * doubles each time, since no tree helps on some contours. */
#define USUAL_EFFORT 12
#define BUILDING_EFFORT 4
#define FEWEST_PARTITIONED 512

_Static_assert(FEWEST_PARTITIONED > VC_MOST_LEAF, "the tree's root is not a leaf");

/* A key is the bits of a relevance. Relevances are not negative, so their bits compare as their
 * values do. */
typedef struct tree_entry {
    uint64_t key;
    int64_t at;
} tree_entry;

typedef struct evolution {
    vc_vertex *vertices;
    tree_entry *tree;
    int64_t leaves;      /* a power of two, so that the earlier point is always the left child */
    int32_t first, last; /* the range of the points that may be dropped */
} evolution;

VC_INLINE uint64_t key_of(const evolution *e, int32_t i) {
    const vc_vertex *b = &e->vertices[i];
    const vc_vertex *a = &e->vertices[b->links.before];
    const double relevance =
        vc_relevance(a->point, b->point, e->vertices[b->links.after].point, a->length, b->length);
    return i < e->first || i > e->last ? NEVER : vc_double_bits(relevance);
}

VC_INLINE void set_key(const evolution *e, int32_t i, uint64_t key) {
    tree_entry *tree = e->tree;
    uint64_t at = (uint64_t)i;
    uint64_t node = (uint64_t)e->leaves + at;
    for (; node > 1; node /= 2) {
        const tree_entry other = tree[node ^ 1];
        const uint64_t loses = -(uint64_t)(other.key < key + (node & 1));
        tree[node] = (tree_entry){key, (int64_t)at};
        at ^= (at ^ (uint64_t)other.at) & loses;
        key = other.key < key ? other.key : key;
    }
    tree[1] = (tree_entry){key, (int64_t)at};
}

/* The condition of the loops that set up a contour, which also polls for cancelling. Once one loop
 * is cancelled, the later ones do not begin. */
VC_INLINE bool goes_on(vc_worker *worker, int64_t i, int64_t end) {
    return i < end && (i % POLLED_EFFORT || end < POLLED_EFFORT || !vc_worker_cancelled(worker));
}

static evolution begin(const vc_contour_batch *batch, vc_contour c, vc_worker *worker) {
    const int64_t leaves = (int64_t)1 << vc_bit_length((uint64_t)c.count - 1);
    vc_vertex *vertices = (vc_vertex *)worker->scratch;
    const bool has_ends = vc_has_ends(batch, c.number);
    const evolution e = {vertices, (tree_entry *)(vertices + c.count), leaves, has_ends,
                         c.count - 1 - has_ends};
    for (int32_t i = 0; goes_on(worker, i, c.count); i++) {
        const vc_links links = vc_first_links(c.count, i);
        const vc_point own = vc_point_at(batch, c.begin + i);
        vertices[i] =
            (vc_vertex){own, vc_distance(own, vc_point_at(batch, c.begin + links.after)), links};
    }
    for (int32_t i = 0; goes_on(worker, i, c.count); i++) {
        e.tree[leaves + i] = (tree_entry){key_of(&e, i), i};
    }
    for (int64_t i = c.count; i < leaves; i++) {
        e.tree[leaves + i] = (tree_entry){NEVER, i};
    }
    for (int64_t i = 0; goes_on(worker, i, leaves) && i < leaves - 1; i++) {
        const tree_entry *children = &e.tree[2 * (leaves - 1 - i)];
        e.tree[leaves - 1 - i] = children[children[1].key < children[0].key];
    }
    return e;
}

static vc_spatial_index build_index(const evolution *e, int32_t count, const vc_measures *measures,
                                    vc_worker *worker) {
    vc_spatial_index index = {.count = count, .sorted = (vc_point *)(e->tree + 2 * e->leaves)};
    index.nodes = (vc_bounds *)(index.sorted + count);
    index.waiters = (vc_waiter *)(index.nodes + vc_level_start(count, vc_top_level(count)) + 1);
    index.ranks = (int32_t *)(index.waiters + 2 * (int64_t)count);
    index.order = index.ranks + count;
    int32_t *starts = memset(index.order + count, 0, ((size_t)count + 1) * sizeof *starts);
    for (int32_t i = 0; goes_on(worker, i, count); i++) {
        index.ranks[i] = vc_cell_of(e->vertices[i].point, measures, count);
        starts[index.ranks[i] + 1]++;
    }
    for (int32_t i = 0; i < count; i++) {
        starts[i + 1] += starts[i];
    }
    for (int32_t i = 0; goes_on(worker, i, count); i++) {
        vc_add_to_index(&index, i, e->vertices[i].point, starts[index.ranks[i]]++);
    }
    for (int level = 1; level <= vc_top_level(count) && goes_on(worker, 0, count); level++) {
        for (int32_t node = 0; node < vc_level_nodes(count, level); node++) {
            vc_bound_node(&index, level, node);
        }
    }
    return index;
}

VC_INLINE void drop(const evolution *e, int32_t i) {
    const vc_links links = e->vertices[i].links;
    vc_vertex *a = &e->vertices[links.before];
    vc_vertex *c = &e->vertices[links.after];
    a->links.after = links.after;
    c->links.before = links.before;
    a->length = vc_distance(a->point, c->point);
    const uint64_t keys[2] = {key_of(e, links.before), key_of(e, links.after)};
    set_key(e, i, NEVER);
    set_key(e, links.before, keys[0]);
    set_key(e, links.after, keys[1]);
}

/* A long contour does not fit the cache, and its points come up in no order. So while one is tried,
 * the memory of the likely next one is fetched: first its own, and later what that refers to. */
VC_INLINE void prefetch_own(const evolution *e, const vc_spatial_index *index,
                            const vc_partition_tree *partitions, int32_t i) {
    __builtin_prefetch(&partitions->index.ranks[i]);
    __builtin_prefetch(&e->vertices[i].links);
    __builtin_prefetch(&index->ranks[i]);
    __builtin_prefetch(&partitions->homes[i]);
    __builtin_prefetch(&index->waiters[i]);
    __builtin_prefetch(&index->waiters[(int64_t)index->count + i]);
    for (int level = 0; level < 8; level++) {
        __builtin_prefetch(&e->tree[(e->leaves + i) >> level]);
    }
}

VC_INLINE void prefetch_around(const evolution *e, const vc_spatial_index *index,
                               const vc_partition_tree *partitions, int32_t i) {
    const vc_links links = e->vertices[i].links;
    __builtin_prefetch(&e->vertices[links.before]);
    __builtin_prefetch(&e->vertices[links.after]);
    __builtin_prefetch(&e->vertices[vc_max(links.before - 1, 0)]);
    __builtin_prefetch(&e->vertices[links.after + 1]);
    __builtin_prefetch(&index->nodes[index->ranks[i] / VC_FAN].children);
    vc_prefetch_partitions(partitions, i);
}

/* Drops a point unless its triangle holds another. Returns false if the point must wait. */
static bool drop_if_free(const evolution *e, const vc_spatial_index *index,
                         const vc_partition_tree *partitions, int32_t i, int64_t *effort) {
    const vc_vertex *b = &e->vertices[i];
    int32_t blocker = VC_UNDECIDED;
    if (partitions->node_count) {
        set_key(e, i, NEVER); /* ahead of time, to learn which point comes next */
        const int32_t next = e->tree[1].key == NEVER ? i : (int32_t)e->tree[1].at;
        prefetch_own(e, index, partitions, next);
        blocker = vc_find_in_partitions(partitions, i, effort);
        prefetch_around(e, index, partitions, next);
    }
    if (blocker == VC_UNDECIDED) {
        blocker = vc_find_blocker(index, i, e->vertices[b->links.before].point, b->point,
                                  e->vertices[b->links.after].point, effort);
    }
    if (blocker != VC_NONE) {
        vc_wait_for(index, i, blocker);
        set_key(e, i, NEVER);
        return false;
    }
    drop(e, i);
    if (partitions->node_count) {
        vc_remove_from_partitions(partitions, i);
    }
    vc_remove_from_index(index, i);
    for (int32_t waiter = 0; (waiter = vc_first_waiter(index, i)) != VC_NONE;) {
        vc_stop_waiting(index, (uint32_t)waiter);
        set_key(e, waiter, key_of(e, waiter));
        /* The first index may give a point its blockers in the very order in which they go. */
        *effort += partitions->node_count ? 0 : USUAL_EFFORT;
    }
    return true;
}

static void evolve_simply(const vc_selecting *s, vc_contour c, const evolution *e,
                          const vc_spatial_index *index, uint64_t most, vc_worker *worker) {
    vc_partition_tree partitions =
        vc_place_partitions(e->vertices, c.count, index->order + c.count);
    uint8_t *stays = s->stays + c.begin;
    const int32_t fewest = s->plan->points;
    int64_t unpolled = 0;
    int64_t excess = 0;
    int64_t patience = BUILDING_EFFORT;
    for (int64_t left = c.count; left > fewest && e->tree[1].key <= most;) {
        const int32_t i = (int32_t)e->tree[1].at;
        int64_t effort = 0;
        if (drop_if_free(e, index, &partitions, i, &effort)) {
            stays[i] = 0;
            left--;
        }
        excess = vc_max(excess + effort - USUAL_EFFORT, 0);
        if (excess > patience * left && left >= FEWEST_PARTITIONED) {
            excess = 0;
            patience *= 2;
            if (s->context) {
                vc_note_method(s->context, "partition_tree");
            }
            if (!vc_build_partitions(&partitions, stays, worker)) {
                return;
            }
        }
        if ((unpolled += effort + 1) > POLLED_EFFORT) {
            unpolled = 0;
            if (vc_worker_cancelled(worker)) {
                return;
            }
        }
    }
}

void VC_THIS_LEVEL(vc_evolve_contour)(const vc_selecting *s, vc_contour c, vc_worker *worker) {
    const vc_thinning plan = *s->plan;
    if (c.count <= plan.points) {
        return;
    }

    const evolution e = begin(&s->batch, c, worker);
    const vc_measures measures = plan.keeps_simple || plan.relevance < INFINITY
                                     ? vc_measure_contour(&s->batch, c)
                                     : (vc_measures){0};
    const uint64_t most = vc_double_bits(vc_most_relevance(plan.relevance, measures.perimeter));
    const vc_spatial_index spatial_index =
        plan.keeps_simple ? build_index(&e, c.count, &measures, worker) : (vc_spatial_index){0};
    if (!goes_on(worker, 0, c.count)) {
        return;
    }
    if (plan.keeps_simple) {
        evolve_simply(s, c, &e, &spatial_index, most, worker);
        return;
    }
    for (int32_t n = 0; goes_on(worker, n, c.count - plan.points) && e.tree[1].key <= most; n++) {
        const int32_t i = (int32_t)e.tree[1].at;
        drop(&e, i);
        s->stays[c.begin + i] = 0;
    }
}
