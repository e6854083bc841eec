/* Medians, percentiles, majority, minority, variety and Shannon's index.
 *
 * A tile's input is first ranked: each cell gets the number of its value among the tile's values,
 * so that one set of kernels serves every type. A window then moves over the tile, and only the
 * cells that enter or leave it are counted. Small windows are sorted instead. */
#ifndef VC_OPS_FOCAL_ORDER_ORDER_H
#define VC_OPS_FOCAL_ORDER_ORDER_H

#include "ops/focal/order/arithmetic.h"
#include "sums/plan.h"

/* The cells that enter and leave when a window moves on by one, from its new corner. */
typedef struct vc_move_lists {
    int32_t count;
    const int32_t *entering, *leaving;
} vc_move_lists;

/* A window as offsets from its upper left corner, in a tile's input. */
typedef struct vc_moves {
    const int32_t *cells; /* the first of the lists, which follow one another */
    vc_move_lists down, right;
    const int64_t *entropy; /* vc_entropy_term of 0 to the window's cells, for Shannon's index */
    size_t list_bytes, entropy_bytes;
} vc_moves;

/* Fails if a tile's input, of `rows` by `pitch`, is too large, or if the lists and the `tile_bytes`
 * that it takes on the host exceed the budget. */
VC_EXTERN vicinal_status vc_list_moves(vicinal_context *context, const vc_grid *grid, int64_t rows,
                                       int64_t pitch, size_t tile_bytes, vc_moves *moves);

/* A quad is two by two results, whose windows share most of their cells. Those are sorted once, and
 * the few that each window has besides are sorted apart. The key of rank k is then read from the
 * two lists without merging them: over all ways to take k + 1 keys from their starts, it is the
 * minimum of the greatest key taken. */
#define VC_MOST_COMMON 128
#define VC_MOST_OWN 32

typedef struct vc_quads {
    int32_t common_count, own_count;
    int32_t common[VC_MOST_COMMON], own[4][VC_MOST_OWN]; /* from the first window's corner */
} vc_quads;

/* `cells` are those of vc_moves. False if either kind of list would be too long. */
VC_EXTERN bool vc_list_quads(const int32_t *cells, uint32_t count, int32_t pitch, vc_quads *quads);

VC_EXTERN vc_host_work vc_order_cpu;
VC_EXTERN vicinal_status vc_order_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Batcher's odd-even merge sort of up to 128 items, as calls of exchange(i, j) with i < j. */
#define VC_SORTING_NETWORK(count, exchange)                                                        \
    for (int level_ = 0; level_ < 7; level_++) {                                                   \
        for (int part_ = 0; part_ < 7; part_++) {                                                  \
            const int run_ = 1 << level_;                                                          \
            const int gap_ = run_ >> part_;                                                        \
            for (int i_ = 0; i_ < (count); i_++) {                                                 \
                if (gap_ > 0 && run_ < (count) && i_ + gap_ < (count) &&                           \
                    ((i_ & gap_) != 0) == (part_ > 0) &&                                           \
                    i_ >> (level_ + 1) == (i_ + gap_) >> (level_ + 1)) {                           \
                    exchange(i_, i_ + gap_);                                                       \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

#endif
