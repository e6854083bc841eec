/* Lists the reads of a window's outline, and chooses the tile. */
#include "sums/cuda/outline.h"

#define MOST_CELLS INT16_MAX /* so that 16 bits hold a count, and 32 a sum of 16-bit cells */
#define LEAST_WARPS 8
#define MOST_STRIPS 6
#define MOST_CORNERS (4 * VC_OUTLINE_TAPS)
#define DECLARED 2304  /* shared memory beside the table */
#define LEAST_USE 0.14 /* of the largest table for results; with less, a transform is quicker */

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
        if (vc_run_length(pair) == 1) {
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

/* What a tile is chosen for. */
typedef struct tile_search {
    const vc_gpu_capacity *capacity;
    const vc_footprint *footprint;
    const vc_box *box;
    int lanes, most_warps, taps;
} tile_search;

/* Completes a tile with as many bands as it has warps and room for, and gives its time; or
 * infinity. The time is in reads of shared memory, with factors that were fitted on an H200, so
 * that the choice is within 5% of the best on average for radii from 4 to 55. A block waits for
 * the threads that walk down its columns. Few tiles on a multiprocessor cannot fill each other's
 * waits, and the last ones leave the device partly idle. */
static double try_tile(const tile_search *s, vc_outline_tile *t) {
    const int halo = 2 * s->footprint->reach_rows;
    const int warps = t->threads / 32;
    t->cols = t->strips * t->strip_cols;
    t->width = t->cols + 2 * s->footprint->reach_cols + 1;
    const int room = ((int)s->capacity->block_shared - DECLARED) / 4 / (t->width + 1) - 1 -
                     (int)vc_round_up(halo, VC_OUTLINE_RUN);
    const int needed = (int)vc_min(s->box->rows / s->lanes + t->band_rows, room);
    t->bands = (int)vc_min(warps / t->strips, needed / t->band_rows);
    t->rows = t->bands * t->band_rows;
    t->height = t->rows + halo + 1;
    t->pitch = (int)vc_round_up(t->height - 1, VC_OUTLINE_RUN) + 1;
    const int words = t->pitch * (t->width + 1);
    if (t->bands < 1 || t->width >= t->threads) {
        return INFINITY;
    }
    const double resident =
        (double)vc_min(2 * s->most_warps / warps,
                       (int)s->capacity->multiprocessor_shared / (4 * words + DECLARED));
    const double tiles = (double)vc_box_pieces(s->box, 1, (int64_t)s->lanes * t->rows, t->cols);
    const double table = (13.6 + 11.3 * s->lanes) * words +
                         3.6 * s->lanes * (double)vc_round_up(t->width, 32) * t->pitch;
    const double reads = (2.0 * s->taps + 35.7 * s->lanes) * t->rows * t->strips * 32;
    const double waits = (239 + s->lanes * (4.6 * t->pitch + 20.4 * t->band_rows)) * t->threads;
    return (table + reads + waits) * (tiles / s->capacity->multiprocessors + 0.5 * resident) *
           (1 + 1 / resident) * (1 + 4.9 / (resident * t->strips * t->bands));
}

static bool choose_tile(const tile_search *s, int strip_cols, vc_outline_tile *best) {
    const int most_rows = s->lanes == 4 ? 3 * VC_OUTLINE_RUN : VC_OUTLINE_WARP_ROWS;
    double least = INFINITY;
    for (int warps = LEAST_WARPS; warps <= s->most_warps; warps += s->most_warps - LEAST_WARPS) {
        for (int strips = 1; strips <= MOST_STRIPS; strips++) {
            for (int rows = VC_OUTLINE_RUN; rows <= most_rows; rows += VC_OUTLINE_RUN) {
                vc_outline_tile tile = {32 * warps, strip_cols, strips, .band_rows = rows};
                const double time = try_tile(s, &tile);
                if (time < least) {
                    least = time;
                    *best = tile;
                }
            }
        }
    }
    return least < INFINITY;
}

static vc_tap tap_of(const vc_outline_tile *o, corner plus, corner minus) {
    return (vc_tap){4 * (uint32_t)(plus.col * o->pitch + plus.row),
                    4 * (uint32_t)(minus.col * o->pitch + minus.row)};
}

bool vc_plan_outline(const vc_gpu *gpu, const vc_footprint *footprint, const vc_box *box, int lanes,
                     int most_warps, vc_outline *outline) {
    corner_lists lists;
    const double side = sqrt((double)vc_gpu_limits(gpu)->block_shared / 4);
    const double use =
        fmax(1 - 2 * footprint->reach_rows / side, 0) * (1 - 2 * footprint->reach_cols / side);
    if (use < LEAST_USE || footprint->pair_count > 2 * VC_OUTLINE_TAPS ||
        footprint->cells > MOST_CELLS ||
        vc_max(footprint->reach_rows, footprint->reach_cols) > UINT8_MAX / 2) {
        return false;
    }
    const int taps = list_corners(footprint, &lists);
    const int strip_cols = 32 - (lists.counts[VC_STEPS_ACROSS][0] > 0);
    const tile_search search = {vc_gpu_limits(gpu), footprint, box, lanes, most_warps, taps};
    if (taps + footprint->span_count > VC_OUTLINE_TAPS ||
        !choose_tile(&search, strip_cols, &outline->tile)) {
        return false;
    }
    vc_tap *next = outline->taps;
    for (int kind = 0; kind < VC_TAP_KINDS; kind++) {
        for (int i = 0; i < lists.counts[kind][0]; i++) {
            *next++ = tap_of(&outline->tile, lists.at[kind][1][i], lists.at[kind][0][i]);
        }
        outline->ends[kind] = (int)(next - outline->taps);
    }
    for (int i = 0; i < footprint->span_count; i++) {
        const vc_corner_pair ends = vc_span_ends(footprint, footprint->spans[i]);
        *next++ = tap_of(&outline->tile, (corner){(uint8_t)ends.row, (uint8_t)ends.plus},
                         (corner){(uint8_t)ends.row, (uint8_t)ends.minus});
    }
    return true;
}
