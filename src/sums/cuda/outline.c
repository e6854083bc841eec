/* Lists the reads of a window's outline, and chooses the tile. */
#include "sums/cuda/outline.h"

#include <stdlib.h>

#define MOST_CELLS INT16_MAX /* so that 16 bits hold a count, and 32 a sum of 16-bit cells */
#define MOST_CORNERS (4 * VC_OUTLINE_TAPS)
#define DECLARED 1536       /* shared memory beside the table */
#define MOST_TABLE_SHARE 10 /* words of the table for each result of a large grid */
#define RESIDENT_WARPS 32   /* on a multiprocessor */

typedef struct corner {
    uint8_t row, col;
} corner;

/* For each kind, the corners that are subtracted and those that are added. */
typedef struct corner_lists {
    int counts[VC_TAP_KINDS][2];
    corner at[VC_TAP_KINDS][2][MOST_CORNERS];
} corner_lists;

static void add(corner_lists *lists, int kind, bool is_plus, int row, int col) {
    lists->at[kind][is_plus][lists->counts[kind][is_plus]++] = (corner){(uint8_t)row, (uint8_t)col};
}

/* A lone corner becomes a step down if the row above has its opposite. */
static void add_corner(corner_lists *lists, bool is_plus, int row, int col) {
    corner *opposites = lists->at[VC_LONE_CORNERS][!is_plus];
    int *count = &lists->counts[VC_LONE_CORNERS][!is_plus];
    for (int i = *count - 1; i >= 0 && opposites[i].row >= row - 1; i--) {
        if (opposites[i].row == row - 1 && opposites[i].col == col) {
            memmove(opposites + i, opposites + i + 1, (size_t)(--*count - i) * sizeof *opposites);
            add(lists, VC_STEPS_DOWN, is_plus, row - 1, col);
            return;
        }
    }
    add(lists, VC_LONE_CORNERS, is_plus, row, col);
}

/* Gives the number of taps. A step without a partner of the other sign is two corners again. */
static int list_corners(const vc_footprint *footprint, corner_lists *lists) {
    memset(lists->counts, 0, sizeof lists->counts);
    for (int i = 0; i < footprint->pair_count; i++) {
        const vc_corner_pair pair = footprint->pairs[i];
        if (abs(pair.plus - pair.minus) == 1) {
            add(lists, VC_STEPS_ACROSS, pair.plus > pair.minus, pair.row,
                (int)vc_min(pair.plus, pair.minus));
        } else {
            add_corner(lists, true, pair.row, pair.plus);
            add_corner(lists, false, pair.row, pair.minus);
        }
    }
    int taps = 0;
    for (int kind = 0; kind < VC_TAP_KINDS; kind++) {
        int *counts = lists->counts[kind];
        while (kind != VC_LONE_CORNERS && counts[0] != counts[1]) {
            const bool is_plus = counts[1] > counts[0];
            const corner first = lists->at[kind][is_plus][--counts[is_plus]];
            add(lists, VC_LONE_CORNERS, !is_plus, first.row, first.col);
            add(lists, VC_LONE_CORNERS, is_plus, first.row + (kind == VC_STEPS_DOWN),
                first.col + (kind == VC_STEPS_ACROSS));
        }
        taps += counts[0];
    }
    return taps;
}

static void size_table(const vc_footprint *footprint, vc_outline *o) {
    o->rows = o->bands * o->band_rows;
    o->cols = o->strips * o->strip_cols;
    o->height = o->rows + 2 * footprint->reach_rows + 1;
    o->width = o->cols + 2 * footprint->reach_cols + 1;
    o->pitch = (int)vc_round_up(o->height - 1, VC_OUTLINE_RUN) + 1;
}

/* Tries tiles of 8 warps, of which four share a multiprocessor, and two and one of 16. The time is
 * in reads of shared memory, of which there are about twelve for each word that is loaded. Few
 * tiles on a multiprocessor cannot fill each other's waits. */
static bool choose_tile(const vc_gpu *gpu, const vc_footprint *footprint, const vc_box *box,
                        int lanes, int taps, vc_outline *o) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    int best[4] = {0};
    double least = INFINITY;
    for (int resident = 4; resident > 0; resident /= 2) {
        const int warps = (int)vc_min(RESIDENT_WARPS / resident, VC_OUTLINE_WARPS);
        const int room = (int)vc_min((int64_t)capacity->block_shared,
                                     (int64_t)capacity->multiprocessor_shared / resident) -
                         DECLARED;
        for (o->strips = 1; o->strips <= warps / 2; o->strips++) {
            const int width = o->strips * o->strip_cols + 2 * footprint->reach_cols + 2;
            const int most = (room / 4 / width - 1) / VC_OUTLINE_RUN -
                             (2 * footprint->reach_rows + VC_OUTLINE_RUN - 1) / VC_OUTLINE_RUN;
            const int wanted = (int)vc_ceil_div(box->rows, (int64_t)lanes * VC_OUTLINE_RUN);
            const int runs = (int)vc_min(most, wanted);
            if (runs < 1 || width > 32 * warps || width > MOST_TABLE_SHARE * o->strips * o->strip_cols /
                                        (1 + 2.0 * footprint->reach_rows / VC_OUTLINE_RUN / most)) {
                continue;
            }
            o->bands = (int)vc_min(warps / o->strips, runs);
            o->band_rows = (int)vc_min(runs / o->bands * VC_OUTLINE_RUN, VC_OUTLINE_WARP_ROWS);
            size_table(footprint, o);
            const double tiles = (double)vc_box_pieces(box, 1, (int64_t)lanes * o->rows, o->cols);
            const int loading = 32 * warps / width * width;
            const double time = ((6.0 + 6.0 * 32 * warps / loading) * o->pitch * o->width +
                                 (2.0 * taps + 16) * o->rows * o->strips * 32) *
                                (tiles / capacity->multiprocessors + resident / 2.0) *
                                (1 + 0.3 / resident) * (1 + 4.0 / (resident * o->strips * o->bands));
            if (time < least) {
                least = time;
                memcpy(best, (int[]){o->strips, o->bands, o->band_rows, 32 * warps}, sizeof best);
            }
        }
    }
    o->strips = best[0];
    o->bands = best[1];
    o->band_rows = best[2];
    o->threads = best[3];
    size_table(footprint, o);
    return least < INFINITY;
}

bool vc_plan_outline(const vc_gpu *gpu, const vc_footprint *footprint, const vc_box *box, int lanes,
                     vc_outline *outline) {
    corner_lists lists;
    if (footprint->pair_count > 2 * VC_OUTLINE_TAPS || footprint->cells > MOST_CELLS ||
        vc_max(footprint->reach_rows, footprint->reach_cols) > UINT8_MAX / 2) {
        return false;
    }
    const int taps = list_corners(footprint, &lists);
    outline->strip_cols = 32 - (lists.counts[VC_STEPS_ACROSS][0] > 0);
    if (taps > VC_OUTLINE_TAPS || !choose_tile(gpu, footprint, box, lanes, taps, outline)) {
        return false;
    }
    for (int kind = 0, count = 0; kind < VC_TAP_KINDS; kind++) {
        for (int i = 0; i < lists.counts[kind][0]; i++) {
            const corner plus = lists.at[kind][1][i];
            const corner minus = lists.at[kind][0][i];
            outline->taps[count++] = (vc_tap){(uint16_t)(plus.col * outline->pitch + plus.row),
                                              (uint16_t)(minus.col * outline->pitch + minus.row)};
        }
        outline->ends[kind] = count;
    }
    return true;
}
