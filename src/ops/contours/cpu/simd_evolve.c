/* Discrete curve evolution of one contour on the CPU. A tournament tree holds the least relevance
 * at its root, and climbing it takes no branch that depends on the data. The code is scalar, but is
 * compiled for each SIMD level to get its fma. */
#include "ops/contours/cpu/cpu.h"
#include "ops/contours/spatial_index.h"

#define NEVER (UINT64_MAX - 1)
#define POLLED_EFFORT (1 << 16)

typedef struct vertex {
    vc_point point;
    double length; /* to the next */
    vc_links links;
} vertex;

/* A key is the bits of a relevance. Relevances are not negative, so their bits compare as their
 * values do. */
typedef struct tree_entry {
    uint64_t key;
    int64_t at;
} tree_entry;

typedef struct evolution {
    vertex *vertices;
    tree_entry *tree;
    int64_t leaves;      /* a power of two, so that the earlier point is always the left child */
    int32_t first, last; /* the range of the points that may be dropped */
} evolution;

VC_INLINE uint64_t key_of(const evolution *e, int32_t i) {
    const vertex *b = &e->vertices[i];
    const vertex *a = &e->vertices[b->links.before];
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
    vertex *vertices = (vertex *)worker->scratch;
    const bool has_ends = vc_has_ends(batch, c.number);
    const evolution e = {vertices, (tree_entry *)(vertices + c.count), leaves, has_ends,
                         c.count - 1 - has_ends};
    for (int32_t i = 0; goes_on(worker, i, c.count); i++) {
        const vc_links links = vc_first_links(c.count, i);
        const vc_point own = vc_point_at(batch, c.begin + i);
        vertices[i] =
            (vertex){own, vc_distance(own, vc_point_at(batch, c.begin + links.after)), links};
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
    vertex *a = &e->vertices[links.before];
    vertex *c = &e->vertices[links.after];
    a->links.after = links.after;
    c->links.before = links.before;
    a->length = vc_distance(a->point, c->point);
    const uint64_t keys[2] = {key_of(e, links.before), key_of(e, links.after)};
    set_key(e, i, NEVER);
    set_key(e, links.before, keys[0]);
    set_key(e, links.after, keys[1]);
}

/* Drops a point unless its triangle holds another. Returns false if the point must wait. */
static bool drop_if_free(const evolution *e, const vc_spatial_index *index, int32_t i,
                         int64_t *effort) {
    const vertex *b = &e->vertices[i];
    const int32_t blocker = vc_find_blocker(index, i, e->vertices[b->links.before].point, b->point,
                                            e->vertices[b->links.after].point, effort);
    if (blocker != VC_NONE) {
        vc_wait_for(index, i, blocker);
        set_key(e, i, NEVER);
        return false;
    }
    drop(e, i);
    vc_remove_from_index(index, i);
    for (int32_t waiter = 0; (waiter = vc_first_waiter(index, i)) != VC_NONE;) {
        vc_stop_waiting(index, (uint32_t)waiter);
        set_key(e, waiter, key_of(e, waiter));
    }
    return true;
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
    int64_t effort = 0;
    for (int32_t left = c.count; left > plan.points && e.tree[1].key <= most;) {
        const int32_t i = (int32_t)e.tree[1].at;
        if (!plan.keeps_simple) {
            drop(&e, i);
        }
        if (!plan.keeps_simple || drop_if_free(&e, &spatial_index, i, &effort)) {
            s->stays[c.begin + i] = 0;
            left--;
        }
        if (++effort > POLLED_EFFORT) {
            effort = 0;
            if (vc_worker_cancelled(worker)) {
                return;
            }
        }
    }
}
