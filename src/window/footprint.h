/* A window in the two forms that the tuned paths use: runs along rows, and corners.
 *
 * Let T be the summed-area table of a tile that starts one row and one column beyond the window's
 * reach: T[s][t] is the sum of the tile's cells up to and including row s and column t. The sum
 * over the window of the output cell (y, x) is then the sum over all corner pairs of
 * T[y + row][x + plus] − T[y + row][x + minus]. Only the corners of the outline appear: 2 pairs for
 * a rectangle, and about 2.4·r for a circle. Unsigned words may wrap within the table, as long as a
 * window's own sum fits.
 *
 * Each pair is a run of cells that enters (plus > minus) or leaves the window when it moves down a
 * row. So from running sums along rows alone, the same pairs give the change of the window's sum.
 */
#ifndef VC_WINDOW_FOOTPRINT_H
#define VC_WINDOW_FOOTPRINT_H

#include "base/cell.h"
#include "window/window.h"

/* The offsets (dy, first) to (dy, last). */
typedef struct vc_span {
    int32_t dy, first, last;
} vc_span;

typedef struct vc_corner_pair {
    int32_t row, plus, minus;
} vc_corner_pair;

VC_INLINE int64_t vc_run_length(vc_corner_pair pair) {
    return vc_max(pair.plus, pair.minus) - vc_min(pair.plus, pair.minus);
}

typedef struct vc_footprint {
    int32_t reach_rows, reach_cols;
    int32_t span_count, pair_count;
    uint32_t cells;
    uint32_t turnover; /* the cells that enter the window when it moves down a row */
    bool holds_center;
    vc_span *spans;        /* by row, then by column */
    vc_corner_pair *pairs; /* by row, which runs from 0 to 2·reach_rows + 1 */
    int32_t *first_pair;   /* for each of those rows and one more: its first pair */
} vc_footprint;

/* Leaves out the offsets that can meet no cell of `source`. With `wrap_x`, offsets that meet the
 * same column become one. */
VC_EXTERN vicinal_status vc_footprint_build(vicinal_context *context, const vc_window *window,
                                            const vc_source *source, bool wrap_x,
                                            vc_footprint *footprint);
VC_EXTERN void vc_footprint_release(vicinal_context *context, vc_footprint *footprint);

/* A span's sum from running sums along rows, in the coordinates of that table. */
VC_INLINE vc_corner_pair vc_span_ends(const vc_footprint *footprint, vc_span span) {
    const vc_corner_pair ends = {span.dy + footprint->reach_rows + 1,
                                 footprint->reach_cols + span.last + 1,
                                 footprint->reach_cols + span.first};
    return ends;
}

/* The first pair whose row is `row` or later. */
VC_INLINE int32_t vc_first_pair(const vc_footprint *footprint, int64_t row) {
    return footprint->first_pair[vc_clamp(row, 0, 2 * footprint->reach_rows + 2)];
}

#endif
