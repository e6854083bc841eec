/* Turns a window's outline into taps. Where the outline is steep, a column adds one cell, which is
 * one tap. Where it is flat, the runs of successive rows form a chain, each ending where the next
 * begins. The two running sums at such a link are one tap of their difference, the step. So a
 * circle of radius r takes about 2.4·r taps. */
#include "sums/rolling/taps.h"

#include <stdlib.h>

#define GROUP_TAPS 64 /* the lines under these stay in the L1 cache from row to row */
#define FEW_CELLS 128 /* up to these, the first window of a tile may be summed cell by cell */
#define SHORT_RUN 5   /* if no run is longer, running sums do not pay */
#define FEW_LINKS 10  /* nor do steps, with fewer links at longer runs than this */
#define NEARBY 8      /* bounds each search, among a row's runs or along a chain */

/* The run in the row above (−1) or below (1) that a run is linked to; or NULL. */
static const vc_corner_pair *linked_run(const vc_footprint *footprint, const vc_corner_pair *run,
                                        int way) {
    const int32_t first = vc_first_pair(footprint, run->row + way);
    const int64_t end = vc_min(vc_first_pair(footprint, run->row + way + 1), first + NEARBY);
    for (const vc_corner_pair *other = footprint->pairs + first; other < footprint->pairs + end;
         other++) {
        if (other->plus == run->minus || other->minus == run->plus) {
            return other;
        }
    }
    return NULL;
}

static bool is_in_flat_chain(const vc_footprint *footprint, const vc_corner_pair *run) {
    for (int way = -1; way <= 1; way += 2) {
        const vc_corner_pair *other = run;
        for (int i = 0; i < NEARBY && (other = linked_run(footprint, other, way)); i++) {
            if (vc_run_length(*other) > 1) {
                return true;
            }
        }
    }
    return false;
}

void vc_choose_lanes(const vc_footprint *footprint, int64_t largest, bool is_signed,
                     bool needs_centers, vc_rolled_plane *p) {
    const int64_t total = largest * footprint->cells;
    int32_t longest = 0;
    int32_t links = 0;
    bool has_singles = false;
    for (int32_t i = 0; i < footprint->pair_count; i++) {
        longest = (int32_t)vc_max(longest, vc_run_length(footprint->pairs[i]));
        has_singles |= vc_run_length(footprint->pairs[i]) == 1;
        links += vc_run_length(footprint->pairs[i]) > 1 &&
                 linked_run(footprint, footprint->pairs + i, 1);
    }
    for (int32_t i = 0; footprint->cells > FEW_CELLS && i < footprint->span_count; i++) {
        longest =
            (int32_t)vc_max(longest, footprint->spans[i].last + 1 - footprint->spans[i].first);
    }
    p->digit = largest == 0 ? 8 : largest == 1 ? 1 : largest <= UINT8_MAX ? 2 : 4;
    p->sum = largest == 0 || total > INT32_MAX                  ? 8
             : total > UINT16_MAX || is_signed || p->digit == 4 ? 4
                                                                : 2;
    p->running = longest > SHORT_RUN ? 0 : -1;
    p->steps = p->running == 0 && links >= FEW_LINKS;
    p->keeps_digits = needs_centers || has_singles || p->running < 0;
}

typedef struct tap_lister {
    vc_rolled_plane *plane;
    int64_t most_cells; /* that may enter or leave within a group */
    int64_t pending[2][GROUP_TAPS + SHORT_RUN];
    int32_t counts[2], taps;
    int64_t cells[2];
} tap_lister;

/* Moves to the list those pending taps of one side that lie `rest` bytes into a unit. */
static int32_t take_pending(tap_lister *l, int side, int64_t unit, int64_t rest) {
    for (int32_t i = 0; i < l->counts[side]; i++) {
        if (l->pending[side][i] % unit == rest) {
            if (l->plane->taps) {
                l->plane->taps[l->taps] = l->pending[side][i] - rest;
            }
            l->taps++;
        }
    }
    return l->taps;
}

static void end_group(tap_lister *l) {
    vc_rolled_plane *p = l->plane;
    const int64_t unit = p->aligns ? VC_CACHE_LINE : 1;
    uint64_t rests = l->counts[0] + l->counts[1] == 0;
    for (int side = 0; side < 2; side++) {
        for (int32_t i = 0; i < l->counts[side]; i++) {
            rests |= 1ULL << l->pending[side][i] % unit;
        }
    }
    for (; rests; p->set_count++) {
        const int rest = vc_bit_length(rests) - 1;
        vc_aligned_taps set = {.first = l->taps};
        rests &= vc_bit_range(0, rest);
        set.middle = take_pending(l, 0, unit, rest);
        set.end = take_pending(l, 1, unit, rest);
        set.shift = (int16_t)(rest + 1 - vc_bit_length(rests | 1));
        set.ends_group = !rests;
        if (p->taps) {
            p->sets[p->set_count] = set;
        }
    }
    l->counts[0] = l->counts[1] = 0;
    l->cells[0] = l->cells[1] = 0;
}

/* Joins a running sum with its opposite in the row above, if that was listed lately. */
static void list_running_sum(tap_lister *l, int side, int64_t at) {
    const vc_rolled_plane *p = l->plane;
    int64_t *opposite = l->pending[!side];
    int32_t *count = &l->counts[!side];
    for (int32_t i = *count - 1; p->steps && i >= 0 && i >= *count - NEARBY; i--) {
        if (opposite[i] == at + p->running - p->pitch) {
            memmove(opposite + i, opposite + i + 1, (size_t)(--*count - i) * sizeof *opposite);
            l->pending[side][l->counts[side]++] = at + p->steps;
            return;
        }
    }
    l->pending[side][l->counts[side]++] = at + p->running;
}

static void list_run(tap_lister *l, vc_corner_pair run, bool is_chained) {
    const vc_rolled_plane *p = l->plane;
    const int side = run.plus < run.minus;
    const int64_t end = vc_max(run.plus, run.minus);
    for (int64_t before = vc_min(run.plus, run.minus), length = 0; before < end; before += length) {
        length = vc_min(end - before, p->running < 0 ? SHORT_RUN : l->most_cells);
        if (l->cells[side] + length > l->most_cells || l->counts[0] + l->counts[1] >= GROUP_TAPS) {
            end_group(l);
        }
        const int64_t at = run.row * p->pitch + VC_CACHE_LINE + (before - 1) * p->digit;
        const bool is_by_cell = p->running < 0 || (length == 1 && p->keeps_digits && !is_chained);
        l->cells[side] += length;
        for (int64_t i = 1; is_by_cell && i <= length; i++) {
            l->pending[side][l->counts[side]++] = at + i * p->digit;
        }
        if (!is_by_cell) {
            list_running_sum(l, side, at + length * p->digit);
            list_running_sum(l, !side, at);
        }
    }
}

int32_t vc_list_taps(const vc_footprint *footprint, int64_t largest, bool is_signed,
                     vc_rolled_plane *p) {
    tap_lister l = {p, INT32_MAX, {{0}}, {0}, 0, {0}};
    if (p->digit < p->sum) {
        l.most_cells = ((1LL << (8 * p->digit - 1)) - 1) / largest / (1 + is_signed);
    }
    p->set_count = 0;
    for (int32_t i = 0; i < footprint->span_count; i++) {
        list_run(&l, vc_span_ends(footprint, footprint->spans[i]), false);
    }
    end_group(&l);
    p->whole_sets = p->set_count;
    for (int32_t i = 0; i < footprint->pair_count; i++) {
        list_run(&l, footprint->pairs[i],
                 p->steps && is_in_flat_chain(footprint, footprint->pairs + i));
    }
    end_group(&l);
    return l.taps;
}
