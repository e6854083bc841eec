/* A second spatial index for evolution that keeps a contour simple, for contours whose triangles
 * are so long and thin that each crosses many boxes of the first (spatial_index.h).
 *
 * It is a binary space partition of the points that are left. Each dividing line is chosen to cut
 * few of their triangles, so the lines come to run along the contour's long edges, and a search
 * mostly follows one path. The lines bear only on the speed: a blocker is found whenever there is
 * one, also in a contour that crosses itself. */
#ifndef VC_OPS_CONTOURS_CPU_PARTITION_TREE_H
#define VC_OPS_CONTOURS_CPU_PARTITION_TREE_H

#include "engine/pool.h"
#include "ops/contours/spatial_index.h"

typedef struct vc_vertex {
    vc_point point;
    double length; /* to the next */
    vc_links links;
} vc_vertex;

/* An inner node. Its points are a range of the index's `sorted`, which `middle` cuts in two. */
typedef struct vc_partition {
    vc_point normal;
    double limits[2]; /* the greatest height along the normal in side 0, and the least in side 1 */
    int32_t children[2]; /* or VC_NONE for a leaf, whose points that are left come first in it */
    int32_t left[2];     /* the number of points that are left on each side */
    int32_t middle;
} vc_partition;

/* What a node's points lie in: a box, and a parallelogram between the box's left and right sides,
 * which fits a slanting row of points closely. */
typedef struct vc_enclosure {
    vc_bounds box;
    double bottom[2], top[2]; /* the y of its corners, at the left and at the right */
} vc_enclosure;

typedef struct vc_partition_tree {
    vc_spatial_index index; /* without nodes or waiters */
    const vc_vertex *vertices;
    vc_partition *nodes;
    vc_enclosure *enclosures; /* for each node */
    int32_t *homes;           /* for each point: the node above its leaf */
    int32_t node_count;       /* 0 until it is built */
} vc_partition_tree;

/* The points of a leaf. A tree has fewer nodes than its points over the first. */
#define VC_LEAST_LEAF 4
#define VC_MOST_LEAF 16

/* Lays out a tree for a contour of `count` points, in no more than 60 bytes for each. */
vc_partition_tree vc_place_partitions(const vc_vertex *vertices, int32_t count, void *memory);

/* Builds the tree of the points whose bytes in `stays` are set, which must be more than a leaf
 * holds. Returns false if the work is cancelled. */
bool vc_build_partitions(vc_partition_tree *tree, const uint8_t *stays, vc_worker *worker);

/* As vc_find_blocker. `effort` counts the nodes at which the search went both ways. Where the
 * lines do not suit the triangle, it gives up and returns VC_UNDECIDED. */
#define VC_UNDECIDED (-2)
int32_t vc_find_in_partitions(const vc_partition_tree *tree, int32_t i, int64_t *effort);

/* Asks for the memory at the end of a point's path, to which a search for it would come last. Nodes
 * are numbered in preorder, so the lowest ones of a path lie close together. */
VC_INLINE void vc_prefetch_partitions(const vc_partition_tree *tree, int32_t i) {
    const vc_spatial_index *index = &tree->index;
    for (int32_t back = 0; back < 8; back++) {
        __builtin_prefetch(&tree->nodes[vc_max(tree->homes[i] - back, 0)].left);
    }
    __builtin_prefetch(&tree->enclosures[tree->homes[i]]);
    __builtin_prefetch(&index->order[index->ranks[i]]);
    for (int64_t step = -8; step <= 8; step += 4) {
        __builtin_prefetch(&index->sorted[vc_clamp(index->ranks[i] + step, 0, index->count - 1)]);
    }
}

void vc_remove_from_partitions(const vc_partition_tree *tree, int32_t i);

#endif
