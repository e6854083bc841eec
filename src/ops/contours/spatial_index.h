/* The spatial index that finds a point within a triangle, for evolution that keeps a contour
 * simple.
 *
 * A contour's points are sorted by the cells of a grid, in Z order, under a tree of bounding boxes
 * whose nodes know which children still have points. A point may not be dropped while its triangle
 * holds another point, its blocker. It then waits in a list that belongs to the blocker. Which
 * blocker is found does not change the result.
 *
 * On the GPU a warp searches together, with one child for each lane. */
#ifndef VC_OPS_CONTOURS_SPATIAL_INDEX_H
#define VC_OPS_CONTOURS_SPATIAL_INDEX_H

#include "ops/contours/spikes.h"

#ifdef __CUDACC__
#define VC_FAN_BITS 5
#else
#define VC_FAN_BITS 3
#endif
#define VC_FAN (1 << VC_FAN_BITS)

typedef struct vc_bounds {
    vc_point least, greatest;
    uint32_t children;
} vc_bounds;

/* A link in a circular list of waiting points. Entry i is point i itself, and entry count + i is
 * the head of the list of those that wait for it. */
typedef struct vc_waiter {
    uint32_t before, after;
} vc_waiter;

typedef struct vc_spatial_index {
    int32_t count;
    int32_t *ranks, *order; /* from a point to its place in `sorted`, and back */
    vc_point *sorted;
    vc_bounds *nodes; /* level 1, whose children are points, and then each level above */
    vc_waiter *waiters;
} vc_spatial_index;

VC_INLINE int32_t vc_level_nodes(int32_t count, int level) {
    return (int32_t)(((count - 1LL) >> vc_min(VC_FAN_BITS * level, 32)) + 1);
}

VC_INLINE int vc_top_level(int32_t count) {
    return (vc_bit_length((uint64_t)(count - 1) | 1) + VC_FAN_BITS - 1) / VC_FAN_BITS;
}

VC_INLINE int32_t vc_level_start(int32_t count, int level) {
    int32_t start = 0;
    for (int below = 1; below < level; below++) {
        start += vc_level_nodes(count, below);
    }
    return start;
}

VC_INLINE uint32_t vc_spread_coordinate(double value, double least, double greatest, int bits) {
    const double share = greatest > least ? (value - least) / (greatest - least) : 0;
    uint32_t spread = (uint32_t)vc_min((int32_t)(share * (1 << bits)), (1 << bits) - 1);
    spread = (spread | spread << 8) & 0x00ff00ff;
    spread = (spread | spread << 4) & 0x0f0f0f0f;
    spread = (spread | spread << 2) & 0x33333333;
    return (spread | spread << 1) & 0x55555555;
}

/* A point's grid cell, in Z order. There are no more cells than points. */
VC_INLINE int32_t vc_cell_of(vc_point p, const vc_measures *m, int32_t count) {
    const int bits = (vc_bit_length((uint64_t)count) - 1) / 2;
    return (int32_t)(vc_spread_coordinate(p.x, m->least.x, m->greatest.x, bits) |
                     vc_spread_coordinate(p.y, m->least.y, m->greatest.y, bits) << 1);
}

VC_INLINE void vc_add_to_index(const vc_spatial_index *index, int32_t i, vc_point p, int32_t rank) {
    const uint32_t head = (uint32_t)index->count + (uint32_t)i;
    index->ranks[i] = rank;
    index->order[rank] = i;
    index->sorted[rank] = p;
    index->waiters[i].before = index->waiters[i].after = (uint32_t)i;
    index->waiters[head].before = index->waiters[head].after = head;
}

/* Sets a node's bounding box. The level below must be done. */
VC_INLINE void vc_bound_node(const vc_spatial_index *index, int level, int32_t node) {
    const int32_t first = node * VC_FAN;
    const int32_t children =
        (int32_t)vc_min(vc_level_nodes(index->count, level - 1) - first, VC_FAN);
    const vc_bounds *below = index->nodes + vc_level_start(index->count, level - 1);
    vc_bounds all = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, UINT32_MAX >> (32 - children)};
    for (int32_t i = first; i < first + children; i++) {
        all.least = vc_least_corner(all.least, level == 1 ? index->sorted[i] : below[i].least);
        all.greatest =
            vc_greatest_corner(all.greatest, level == 1 ? index->sorted[i] : below[i].greatest);
    }
    index->nodes[vc_level_start(index->count, level) + node] = all;
}

typedef struct vc_search {
    vc_triangle triangle;
    vc_point least, greatest;
    int32_t own_rank;
} vc_search;

VC_INLINE vc_search vc_search_for(const vc_spatial_index *index, int32_t i, vc_point a, vc_point b,
                                  vc_point c) {
    const vc_search s = {{a, b, c, vc_side(a, b, c)},
                         vc_least_corner(vc_least_corner(a, b), c),
                         vc_greatest_corner(vc_greatest_corner(a, b), c),
                         index->ranks[i]};
    return s;
}

VC_INLINE bool vc_boxes_meet(const vc_search *s, vc_point least, vc_point greatest) {
    return (least.x <= s->greatest.x) & (least.y <= s->greatest.y) & (greatest.x >= s->least.x) &
           (greatest.y >= s->least.y);
}

/* Whether the triangle may meet a box. It does not if even the box's innermost corner lies outside
 * one of its edges. */
VC_INLINE bool vc_triangle_meets(const vc_search *s, const vc_bounds *box) {
    vc_triangle t = s->triangle;
    for (int edge = 0; edge < 3; edge++) {
        const vc_point corner = {(t.a.y > t.c.y) == (t.side > 0) ? box->least.x : box->greatest.x,
                                 (t.a.x > t.c.x) == (t.side > 0) ? box->greatest.y : box->least.y};
        if (vc_side(t.c, t.a, corner) == -t.side) {
            return false;
        }
        const vc_triangle turned = {t.b, t.c, t.a, t.side};
        t = turned;
    }
    return true;
}

/* Whether a box may hold a blocker. `is_own` says that it is known to hold the triangle's point. */
VC_INLINE bool vc_box_is_hit(const vc_search *s, const vc_bounds *box, bool is_own) {
    if (vc_same_point(box->least, box->greatest) &&
        (vc_same_point(box->least, s->triangle.a) || vc_same_point(box->least, s->triangle.c))) {
        return false; /* however many copies of a corner it holds */
    }
    return vc_boxes_meet(s, box->least, box->greatest) && (is_own || vc_triangle_meets(s, box));
}

/* Whether a child may hold a blocker. `start` is the index of the first node of the child's
 * level. */
VC_INLINE bool vc_child_is_hit(const vc_spatial_index *index, const vc_search *s, int level,
                               int32_t start, int32_t child) {
    if (level == 1) {
        const vc_point p = index->sorted[child];
        return vc_boxes_meet(s, p, p) & (child != s->own_rank) &&
               vc_triangle_holds(&s->triangle, p);
    }
    return vc_box_is_hit(s, &index->nodes[start + child],
                         child == (int32_t)((int64_t)s->own_rank >> VC_FAN_BITS * (level - 1)));
}

VC_INLINE uint32_t vc_children_hit(const vc_spatial_index *index, const vc_search *s, int level,
                                   int32_t start, int32_t node) {
    const uint32_t children = index->nodes[start + node].children;
    const int32_t below = start - vc_level_nodes(index->count, level - 1);
#ifdef __CUDA_ARCH__
    const int lane = threadIdx.x % VC_FAN;
    return __ballot_sync(UINT32_MAX, children >> lane & 1 && vc_child_is_hit(index, s, level, below,
                                                                             node * VC_FAN + lane));
#else
    uint32_t hit = 0;
    for (uint32_t rest = children; rest; rest &= rest - 1) {
        hit |= vc_child_is_hit(index, s, level, below, node * VC_FAN + vc_lowest_bit(rest))
                   ? rest & -rest
                   : 0;
    }
    return hit;
#endif
}

/* Finds a point within the triangle of point i, or returns VC_NONE. It prefers late points, since
 * on a tie the early ones are dropped first. `effort` counts the nodes that are visited. */
VC_INLINE int32_t vc_find_blocker(const vc_spatial_index *index, int32_t i, vc_point a, vc_point b,
                                  vc_point c, int64_t *effort) {
    const vc_search s = vc_search_for(index, i, a, b, c);
    const int top = vc_top_level(index->count);
    uint32_t pending[32 / VC_FAN_BITS + 2];
    int32_t start = vc_level_start(index->count, top);
    int32_t node = 0;
    for (int level = top; s.triangle.side;) {
        pending[level] = vc_children_hit(index, &s, level, start, node);
        ++*effort;
        for (; !pending[level]; node /= VC_FAN) {
            if (level == top) {
                return VC_NONE;
            }
            start += vc_level_nodes(index->count, level++);
        }
        const int child = vc_bit_length(pending[level]) - 1;
        node = node * VC_FAN + child;
        if (level == 1) {
            return index->order[node];
        }
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): some bit is pending
        pending[level] ^= 1U << child;
        start -= vc_level_nodes(index->count, --level);
    }
    return VC_NONE;
}

VC_INLINE void vc_stop_waiting(const vc_spatial_index *index, uint32_t i) {
    const vc_waiter own = index->waiters[i];
    index->waiters[own.before].after = own.after;
    index->waiters[own.after].before = own.before;
    index->waiters[i].before = index->waiters[i].after = i;
}

VC_INLINE void vc_wait_for(const vc_spatial_index *index, int32_t i, int32_t blocker) {
    const uint32_t head = (uint32_t)index->count + (uint32_t)blocker;
    vc_stop_waiting(index, (uint32_t)i);
    const vc_waiter own = {head, index->waiters[head].after};
    index->waiters[i] = own;
    index->waiters[head].after = index->waiters[own.after].before = (uint32_t)i;
}

/* The first point that waits for `blocker`, or VC_NONE. */
VC_INLINE int32_t vc_first_waiter(const vc_spatial_index *index, int32_t blocker) {
    const uint32_t first = index->waiters[(uint32_t)index->count + (uint32_t)blocker].after;
    return first < (uint32_t)index->count ? (int32_t)first : VC_NONE;
}

VC_INLINE void vc_remove_from_index(const vc_spatial_index *index, int32_t i) {
    const int top = vc_top_level(index->count);
    int32_t child = index->ranks[i];
    vc_stop_waiting(index, (uint32_t)i);
    for (int32_t level = 1, start = 0; level <= top; child /= VC_FAN) {
        if (index->nodes[start + child / VC_FAN].children &= ~(1U << child % VC_FAN)) {
            break;
        }
        start += vc_level_nodes(index->count, level++);
    }
}

#endif
