/* Builds the tree of hulls from its leaves up, by Andrew's monotone chains and exact tests. */
#include "ops/contours/cpu/hull_tree.h"

#include "ops/contours/host_points.h"

#define POLLED_LEAVES 1024

static bool is_left_of(const vc_hull_tree *tree, int32_t i, int32_t j) {
    return tree->x[i] < tree->x[j] || (tree->x[i] == tree->x[j] && tree->y[i] < tree->y[j]);
}

/* Adds a point to the right end of the lower or the upper chain, and gives the new length. */
static int32_t extend(const vc_hull_tree *tree, int32_t *chain, int32_t length, int is_upper,
                      int32_t at) {
    const vc_point p = vc_hull_point(tree, at);
    if (length > 0 && vc_same_point(vc_hull_point(tree, chain[length - 1]), p)) {
        return length;
    }
    while (length > 1 && vc_side(vc_hull_point(tree, chain[length - 2]),
                                 vc_hull_point(tree, chain[length - 1]), p) != 1 - 2 * is_upper) {
        length--;
    }
    chain[length] = at;
    return length + 1;
}

static double step_grain(double from, double to) {
    return vc_sum_error(to, -from, to - from) == 0 ? vc_grain_of(to - from) : 0;
}

/* Widens a node to hold other points too. */
static void take_in(vc_hull *hull, vc_point least, vc_point greatest, vc_point grain) {
    grain.x = vc_lower(vc_lower(grain.x, hull->grain.x), step_grain(hull->least.x, least.x));
    grain.y = vc_lower(vc_lower(grain.y, hull->grain.y), step_grain(hull->least.y, least.y));
    hull->least = vc_least_corner(hull->least, least);
    hull->greatest = vc_greatest_corner(hull->greatest, greatest);
    hull->grain.x = hull->greatest.x - hull->least.x < 0x1p53 * grain.x ? grain.x : 0;
    hull->grain.y = hull->greatest.y - hull->least.y < 0x1p53 * grain.y ? grain.y : 0;
}

/* Gives a leaf's `copies_from`. The hash table has the latest position of each earlier point. */
static int32_t find_copies(const vc_hull_tree *tree, int32_t first, int32_t *table, uint64_t size) {
    int32_t from = INT32_MAX;
    for (int32_t i = 0; i < VC_HULL_LEAF; i++) {
        const vc_point p = vc_hull_point(tree, first + i);
        uint64_t slot = (vc_hash_point(p) >> 32) * size;
        for (slot >>= 32;
             table[slot] >= 0 && !vc_same_point(vc_hull_point(tree, table[slot]), p);) {
            slot = slot + 1 < size ? slot + 1 : 0;
        }
        from = (int32_t)vc_min(from, table[slot]);
        table[slot] = first + i;
    }
    return from;
}

/* This and the next write a node's chains at `room`, and return the room that is left. */
static int32_t *make_leaf(const vc_hull_tree *tree, vc_hull *leaf, int32_t first, int32_t *room) {
    const vc_point any = {INFINITY, INFINITY};
    const bool is_backward = is_left_of(tree, first + (VC_HULL_LEAF - 1), first);
    int32_t sorted[VC_HULL_LEAF];
    leaf->least = leaf->greatest = vc_hull_point(tree, first);
    leaf->grain = any;
    for (int32_t i = 0; i < VC_HULL_LEAF; i++) {
        const int32_t at = first + (is_backward ? VC_HULL_LEAF - 1 - i : i);
        int32_t place = i;
        for (; place > 0 && is_left_of(tree, at, sorted[place - 1]); place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = at;
        take_in(leaf, vc_hull_point(tree, at), vc_hull_point(tree, at), any);
    }
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        int32_t length = 0;
        for (int32_t i = 0; i < VC_HULL_LEAF; i++) {
            length = extend(tree, room, length, is_upper, sorted[i]);
        }
        leaf->chains[is_upper] = room;
        leaf->lengths[is_upper] = length;
        room += length;
    }
    return room;
}

static int32_t *join(const vc_hull_tree *tree, vc_hull *parent, const vc_hull children[2],
                     int32_t *room) {
    *parent = children[0];
    take_in(parent, children[1].least, children[1].greatest, children[1].grain);
    parent->copies_from = (int32_t)vc_min(parent->copies_from, children[1].copies_from);
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        const int32_t *next[2] = {children[0].chains[is_upper], children[1].chains[is_upper]};
        const int32_t *const ends[2] = {next[0] + children[0].lengths[is_upper],
                                        next[1] + children[1].lengths[is_upper]};
        int32_t length = 0;
        while (next[0] < ends[0] || next[1] < ends[1]) {
            const bool which =
                next[0] == ends[0] || (next[1] < ends[1] && is_left_of(tree, *next[1], *next[0]));
            length = extend(tree, room, length, is_upper, *next[which]++);
        }
        parent->chains[is_upper] = room;
        parent->lengths[is_upper] = length;
        room += length;
    }
    return room;
}

bool vc_build_hull_tree(vc_hull_tree *tree, int64_t count, char *memory, vc_worker *worker) {
    const int32_t leaves = (int32_t)(count / VC_HULL_LEAF);
    vc_hull *nodes = (vc_hull *)memory;
    int32_t *room = (int32_t *)(nodes + 2 * leaves);
    memset(room, 0xff, 2 * (size_t)count * sizeof *room); /* the hash table, until chains come */
    for (int32_t i = 0; i < leaves; i++) {
        nodes[i].copies_from = find_copies(tree, i * VC_HULL_LEAF, room, 2 * (uint64_t)count);
        if (i % POLLED_LEAVES == 0 && vc_worker_cancelled(worker)) {
            return false;
        }
    }
    for (int level = 0; leaves >> level; nodes += leaves >> level++) {
        tree->levels[level] = nodes;
        for (int32_t i = 0; i < leaves >> level; i++) {
            room = level ? join(tree, &nodes[i], &tree->levels[level - 1][2 * i], room)
                         : make_leaf(tree, &nodes[i], i * VC_HULL_LEAF, room);
            if ((i << level) % POLLED_LEAVES == 0 && vc_worker_cancelled(worker)) {
                return false;
            }
        }
    }
    return true;
}
