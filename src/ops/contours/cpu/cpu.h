/* The CPU's tasks for the stages. A task takes a block of points, whatever contours they are in. In
 * a stage that must go through a contour in order, it takes the contours that begin in its
 * block. */
#ifndef VC_OPS_CONTOURS_CPU_CPU_H
#define VC_OPS_CONTOURS_CPU_CPU_H

#include "engine/pool.h"
#include "ops/contours/cpu/hull_tree.h"
#include "ops/contours/stages.h"

#define VC_BLOCK_POINTS 4096

typedef struct vc_block {
    int64_t begin, end;  /* points */
    int64_t first, last; /* the contours that begin in it are those from `first` up to `last` */
} vc_block;

VC_INLINE int64_t vc_block_count(const vc_contour_batch *batch) {
    return batch->length / VC_BLOCK_POINTS + 1;
}

VC_INLINE vc_block vc_block_at(const vc_contour_batch *batch, int64_t index) {
    const int64_t begin = index * VC_BLOCK_POINTS;
    const int64_t end = begin + VC_BLOCK_POINTS;
    return (vc_block){begin, vc_min(end, batch->length),
                      vc_find_contour(batch->offsets, -1, batch->count - 1, begin - 1) + 1,
                      vc_find_contour(batch->offsets, -1, batch->count - 1, end - 1) + 1};
}

/* The points of a contour that lie in a block. */
typedef struct vc_piece {
    int32_t begin, end;
} vc_piece;

VC_INLINE vc_piece vc_piece_of(const vc_block *block, vc_contour c) {
    return (vc_piece){(int32_t)vc_clamp(block->begin - c.begin, 0, c.count),
                      (int32_t)vc_clamp(block->end - c.begin, 0, c.count)};
}

/* A task's argument. It sets each of its points' bytes to 0 or VC_STAYS. */
typedef struct vc_selecting {
    vc_contour_batch batch;
    const vc_thinning *plan;
    vc_stage stage;
    uint8_t *stays;
    int64_t *kept;            /* for each block, once it is counted; −1 for VC_REPEATS */
    vicinal_context *context; /* only for vc_note_method; or NULL */
} vc_selecting;

/* Works on a contour that is not left alone, whose bytes are all VC_STAYS at first. */
typedef void vc_contour_task(const vc_selecting *s, vc_contour c, vc_worker *worker);

/* A run of points for the Douglas–Peucker method, of which the first and the last stay. */
typedef struct vc_point_run {
    const double *x, *y; /* each is followed by VC_RUN_PADDING more numbers, which do not matter */
    int64_t last;        /* the position of the last point, from 1 up to 2^31 − 1 */
    double tolerance;
    bool is_ring;  /* the point farthest from the ends stays, even within the tolerance */
    char *scratch; /* VC_RUN_BYTES(last) of it, aligned for doubles */
    vicinal_context *context; /* only for vc_note_method; or NULL */
} vc_point_run;

/* Gives the number of points that stay after the first, and leaves their positions at the start of
 * the scratch, as ascending int32. If the work is cancelled, some are missing. */
typedef int64_t vc_run_splitter(const vc_point_run *run, vc_worker *worker);

/* The bytes of scratch for a run, and for the tasks on a contour of `count` points. */
#define VC_RUN_BYTES(last) (4 * (last) + 8 + vc_hull_tree_bytes(last))
#define VC_SPLIT_BYTES(count) (16 * ((count) + 1 + VC_RUN_PADDING) + VC_RUN_BYTES(count))
#define VC_EVOLVE_BYTES(count, keeps_simple) (((keeps_simple) ? 208 : 96) * (count) + 1024)

vc_task VC_EVERY_LEVEL(vc_prune_block);
vc_run_splitter VC_EVERY_LEVEL(vc_split_run);
vc_contour_task VC_EVERY_LEVEL(vc_split_contour), VC_EVERY_LEVEL(vc_evolve_contour);

#endif
