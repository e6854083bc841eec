#include "ops/contours/cpu/partition_tree.h"

#include "ops/contours/host_points.h"

#define MOST_SAMPLES 64
#define MOST_EFFORT 64
#define POLLED_POINTS 4096

#define LEAST_SHARE 8 /* Each side of a node has an eighth of its points at least. */

typedef struct line {
    vc_point normal; /* neither part is larger than 1 */
    double height;
} line;

static double height_of(vc_point normal, vc_point p) { return normal.x * p.x + normal.y * p.y; }

typedef struct extent {
    double least, greatest;
} extent;

VC_INLINE extent extent_of(const vc_triangle *t, vc_point normal) {
    const double a = height_of(normal, t->a);
    const double b = height_of(normal, t->b);
    const double c = height_of(normal, t->c);
    return (extent){vc_lower(vc_lower(a, b), c), vc_higher(vc_higher(a, b), c)};
}

static vc_triangle triangle_of(const vc_partition_tree *tree, int32_t i) {
    const vc_vertex *b = &tree->vertices[i];
    return (vc_triangle){tree->vertices[b->links.before].point, b->point,
                         tree->vertices[b->links.after].point, 0};
}

static vc_triangle draw_triangle(const vc_partition_tree *tree, vc_random *random, int32_t first,
                                 int32_t count) {
    return triangle_of(tree, tree->index.order[first + vc_random_between(random, 0, count - 1)]);
}

/* The normal of the longer of the two edges at b. */
static vc_point edge_normal(const vc_triangle *t) {
    const vc_point u = {t->a.y - t->b.y, t->b.x - t->a.x};
    const vc_point v = {t->c.y - t->b.y, t->b.x - t->c.x};
    const vc_point longer = height_of(u, u) > height_of(v, v) ? u : v;
    const double size = vc_higher(fabs(longer.x), fabs(longer.y));
    return size > 0 ? (vc_point){longer.x / size, longer.y / size} : (vc_point){1, 0};
}

/* A line is the better the fewer triangles it cuts, and the more evenly it parts their points. */
static double merit_of(line l, const vc_triangle *sample, int count) {
    int cut = 0;
    int below = 0;
    for (int i = 0; i < count; i++) {
        const extent e = extent_of(&sample[i], l.normal);
        cut += (e.least <= l.height) & (e.greatest >= l.height);
        below += height_of(l.normal, sample[i].b) < l.height;
    }
    return below * (count - below) / (cut + count / 16.0);
}

/* Tries lines through a few points, along an edge and along the axes, on a sample of triangles. */
static line choose_line(const vc_partition_tree *tree, int32_t first, int32_t count) {
    const int samples = (int)vc_clamp(count / 16, 8, MOST_SAMPLES);
    const int tries = 3 + samples / 8;
    vc_random random = {(uint64_t)first << 32 | (uint64_t)count};
    vc_triangle sample[MOST_SAMPLES];
    for (int i = 0; i < samples; i++) {
        sample[i] = draw_triangle(tree, &random, first, count);
    }
    line best = {{1, 0}, 0};
    double most = -1;
    for (int i = 0; i < tries; i++) {
        const vc_triangle pivot = draw_triangle(tree, &random, first, count);
        const vc_point normals[3] = {edge_normal(&pivot), {1, 0}, {0, 1}};
        for (int k = 0; k < 3; k++) {
            const line l = {normals[k], height_of(normals[k], pivot.b)};
            const double merit = merit_of(l, sample, samples) * (k ? 1 : 2);
            best = merit > most ? l : best;
            most = vc_higher(merit, most);
        }
    }
    return best;
}

/* Moves the points below a line to the front, and counts them. */
static int32_t part_points(const vc_spatial_index *index, int32_t first, int32_t count, line l) {
    vc_point *points = index->sorted + first;
    int32_t *order = index->order + first;
    int32_t below = 0;
    for (int32_t i = 0; i < count; i++) {
        const vc_point p = points[i];
        const int32_t own = order[i];
        points[i] = points[below], order[i] = order[below];
        points[below] = p, order[below] = own;
        below += height_of(l.normal, p) < l.height;
    }
    return below;
}

/* Orders a range of points for a line, and counts those for side 0. The points on the line stay
 * together unless that leaves a side too few, so that copies of a point get nodes of their own. */
static int32_t divide(const vc_spatial_index *index, int32_t first, int32_t count, line l) {
    const int64_t fewest = vc_max(count / LEAST_SHARE, VC_LEAST_LEAF);
    int32_t below = part_points(index, first, count, l);
    if (below < fewest) {
        l.height = nextafter(l.height, INFINITY);
        below += part_points(index, first + below, count - below, l);
    }
    return (int32_t)vc_clamp(below, fewest, count - fewest);
}

static vc_enclosure enclose(const vc_point *points, int32_t count) {
    vc_bounds box = {points[0], points[0], 0};
    vc_point left = points[0];
    vc_point right = points[0];
    for (int32_t i = 1; i < count; i++) {
        left = points[i].x < left.x ? points[i] : left;
        right = points[i].x > right.x ? points[i] : right;
        box.least = vc_least_corner(box.least, points[i]);
        box.greatest = vc_greatest_corner(box.greatest, points[i]);
    }
    const double width = right.x > left.x ? right.x - left.x : 1;
    extent off = {0, 0};
    for (int32_t i = 0; i < count; i++) {
        const double y = left.y + (points[i].x - left.x) / width * (right.y - left.y);
        off = (extent){vc_lower(off.least, points[i].y - y),
                       vc_higher(off.greatest, points[i].y - y)};
    }
    const double slack = vc_higher(-box.least.y, box.greatest.y) * 0x1p-47 + 0x1p-1000;
    off = (extent){off.least - slack, off.greatest + slack};
    return (vc_enclosure){box,
                          {left.y + off.least, right.y + off.least},
                          {left.y + off.greatest, right.y + off.greatest}};
}

/* Whether the parallelogram lies wholly outside the edge from a to b of a triangle. */
VC_INLINE bool is_outside(const vc_enclosure *e, vc_point a, vc_point b, int side) {
    const double *inner = (b.x > a.x) == (side > 0) ? e->top : e->bottom;
    return vc_side(a, b, (vc_point){e->box.least.x, inner[0]}) == -side &&
           vc_side(a, b, (vc_point){e->box.greatest.x, inner[1]}) == -side;
}

static bool may_block(const vc_search *s, const vc_enclosure *e, bool is_own) {
    const vc_triangle *t = &s->triangle;
    return vc_box_is_hit(s, &e->box, is_own) &&
           (is_own || !(is_outside(e, t->c, t->a, t->side) || is_outside(e, t->a, t->b, t->side) ||
                        is_outside(e, t->b, t->c, t->side)));
}

/* Gives the node for a range of points, or VC_NONE for a leaf. */
// NOLINTNEXTLINE(misc-no-recursion): LEAST_SHARE bounds the depth
static int32_t build(vc_partition_tree *tree, int32_t parent, int32_t first, int32_t count,
                     vc_worker *worker) {
    const vc_spatial_index *index = &tree->index;
    if (count <= VC_MOST_LEAF) {
        for (int32_t rank = first; rank < first + count; rank++) {
            index->ranks[index->order[rank]] = rank;
            tree->homes[index->order[rank]] = parent;
        }
        return VC_NONE;
    }
    if (count > POLLED_POINTS && vc_worker_cancelled(worker)) {
        return VC_NONE;
    }
    const int32_t number = tree->node_count++;
    const line l = choose_line(tree, first, count);
    const int32_t below = divide(index, first, count, l);
    vc_partition node = {
        l.normal, {-INFINITY, INFINITY}, {0, 0}, {below, count - below}, first + below};
    for (int32_t rank = first; rank < node.middle; rank++) {
        node.limits[0] = vc_higher(node.limits[0], height_of(l.normal, index->sorted[rank]));
    }
    for (int32_t rank = node.middle; rank < first + count; rank++) {
        node.limits[1] = vc_lower(node.limits[1], height_of(l.normal, index->sorted[rank]));
    }
    tree->enclosures[number] = enclose(index->sorted + first, count);
    node.children[0] = build(tree, number, first, below, worker);
    node.children[1] = build(tree, number, node.middle, count - below, worker);
    tree->nodes[number] = node;
    return number;
}

vc_partition_tree vc_place_partitions(const vc_vertex *vertices, int32_t count, void *memory) {
    vc_partition_tree tree = {.index = {.count = count}, .vertices = vertices, .nodes = memory};
    tree.enclosures = (vc_enclosure *)(tree.nodes + count / VC_LEAST_LEAF);
    tree.index.sorted = (vc_point *)(tree.enclosures + count / VC_LEAST_LEAF);
    tree.index.ranks = (int32_t *)(tree.index.sorted + count);
    tree.index.order = tree.index.ranks + count;
    tree.homes = tree.index.order + count;
    return tree;
}

bool vc_build_partitions(vc_partition_tree *tree, const uint8_t *stays, vc_worker *worker) {
    const vc_spatial_index *index = &tree->index;
    int32_t count = 0;
    for (int32_t i = 0; i < index->count; i++) {
        if (stays[i]) {
            index->order[count] = i;
            index->sorted[count++] = tree->vertices[i].point;
        }
    }
    tree->node_count = 0;
    build(tree, VC_NONE, 0, count, worker);
    return !vc_worker_cancelled(worker);
}

/* One side of a node. */
typedef struct branch {
    int32_t node, first, left;
} branch;

static branch branch_of(const vc_partition *node, int32_t first, int side) {
    return (branch){node->children[side], side ? node->middle : first, node->left[side]};
}

/* The side to search first is drawn, in proportion to its points. A point then waits for a random
 * one of its blockers, and is tried again only about log n times while n of them go. */
static int draw_side(const vc_partition *node, int32_t i) {
    const uint64_t all = (uint64_t)node->left[0] + (uint64_t)node->left[1];
    return (vc_mix(all << 32 | (uint64_t)i) >> 32) * all >> 32 < (uint64_t)node->left[1];
}

int32_t vc_find_in_partitions(const vc_partition_tree *tree, int32_t i, int64_t *effort) {
    const vc_triangle t = triangle_of(tree, i);
    const vc_search s = vc_search_for(&tree->index, i, t.a, t.b, t.c);
    /* This is more than the rounding errors of the heights of a corner and of a point within. */
    const double slack =
        (vc_higher(-s.least.x, s.greatest.x) + vc_higher(-s.least.y, s.greatest.y)) * 0x1p-50 +
        0x1p-1000;
    const int64_t most_effort = *effort + MOST_EFFORT;
    branch pending[MOST_EFFORT + 1];
    pending[0] = (branch){0, 0, 0};
    for (int depth = s.triangle.side != 0; depth > 0;) {
        branch at = pending[--depth];
        while (at.node != VC_NONE) {
            const vc_partition *node = &tree->nodes[at.node];
            const extent e = extent_of(&t, node->normal);
            const bool meets[2] = {(e.least - slack <= node->limits[0]) & (node->left[0] > 0),
                                   (e.greatest + slack >= node->limits[1]) & (node->left[1] > 0)};
            int side = meets[1];
            if (meets[0] == meets[1]) {
                const bool is_own =
                    s.own_rank >= at.first && s.own_rank < node->middle + node->left[1];
                if (!meets[0] || !may_block(&s, &tree->enclosures[at.node], is_own)) {
                    at.left = 0;
                    break;
                }
                side = draw_side(node, i);
                pending[depth++] = branch_of(node, at.first, !side);
                if (++*effort > most_effort) {
                    return VC_UNDECIDED;
                }
            }
            at = branch_of(node, at.first, side);
        }
        for (int32_t rank = at.first; rank < at.first + at.left; rank++) {
            if (vc_child_is_hit(&tree->index, &s, 1, 0, rank)) {
                return tree->index.order[rank];
            }
        }
    }
    return VC_NONE;
}

void vc_remove_from_partitions(const vc_partition_tree *tree, int32_t i) {
    const vc_spatial_index *index = &tree->index;
    const int32_t rank = index->ranks[i];
    branch at = {0, 0, 0};
    while (at.node != VC_NONE) {
        vc_partition *node = &tree->nodes[at.node];
        node->left[rank >= node->middle]--;
        at = branch_of(node, at.first, rank >= node->middle);
    }
    const int32_t last = at.first + at.left;
    index->sorted[rank] = index->sorted[last];
    index->order[rank] = index->order[last];
    index->ranks[index->order[rank]] = rank;
}
