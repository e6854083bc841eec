/* A leap of growth in one tile on the CPU; front.h says why it is exact. Each step dilates every
 * grain's board into the empty cells. Only a cell that two grains reach at once needs the growth
 * rule. */
#include "base/simd.h"
#include "ops/grains/cpu/cpu.h"

#define SIDE (VC_TILE + 2 * VC_LEAP)
#define ROWS_AT_ONCE (VC_VECTOR / 8)

/* Row y of the region is at rows[y], and there is a spare vector on either side. */
typedef struct board {
    uint64_t above[ROWS_AT_ONCE], rows[SIDE], below[ROWS_AT_ONCE];
} __attribute__((aligned(VC_VECTOR))) board;

typedef struct region {
    board empty;                     /* the cells that are empty and may change */
    board fronts[2][VC_MOST_BOARDS]; /* what each grain filled in the last step, and in this one */
    uint32_t won[VC_MOST_BOARDS][VC_TILE];
    uint32_t labels[VC_MOST_BOARDS];
    int grains;
} region;

VC_INLINE vc_vector reached(const uint64_t *rows, bool by_faces) {
    const vc_vector others = vc_load(rows - 1) | vc_load(rows + 1);
    const vc_vector wide = by_faces ? vc_load(rows) : vc_load(rows) | others;
    return others | wide | wide << 1 | wide >> 1;
}

/* Puts each filled cell that touches an empty one on its grain's board. Returns false if there are
 * too many grains. */
static bool find_fronts(const vc_lattice *l, vc_site corner, const uint64_t *filled, region *g) {
    uint64_t front[SIDE];
    const uint32_t *rows[SIDE];
    uint64_t occupied = 0;
    const int32_t left = corner.x - VC_LEAP;
    const bool wraps = left < 0 || left + SIDE > l->sides[VC_X];
    for (int y = 0; y < SIDE; y += ROWS_AT_ONCE) {
        vc_store(front + y, vc_load(filled + y) & reached(g->empty.rows + y, false));
    }
    for (int y = 0; y < SIDE; y++) {
        occupied |= (uint64_t)(front[y] != 0) << y;
    }
    for (uint64_t rest = occupied; rest; rest &= rest - 1) {
        const int y = vc_lowest_bit(rest);
        rows[y] = vc_label_at(l, 0, vc_wrap(l, VC_Y, corner.y - VC_LEAP + y), 0);
        __builtin_prefetch(rows[y] + (wraps ? 0 : left + vc_lowest_bit(front[y])));
        __builtin_prefetch(rows[y] + (wraps ? 0 : left + vc_bit_length(front[y]) - 1));
    }
    int grain = 0;
    g->grains = 0;
    g->labels[0] = 0;
    for (; occupied; occupied &= occupied - 1) {
        const int y = vc_lowest_bit(occupied);
        for (uint64_t cells = front[y]; cells; cells &= cells - 1) {
            const int32_t x = left + vc_lowest_bit(cells);
            const uint32_t label = rows[y][wraps ? vc_wrap(l, VC_X, x) : x];
            if (label != g->labels[grain]) {
                for (grain = 0; grain < g->grains && g->labels[grain] != label; grain++) {
                }
                if (grain == VC_MOST_BOARDS) {
                    return false;
                }
                if (grain == g->grains) {
                    g->labels[g->grains++] = label;
                    memset(&g->fronts[0][grain], 0, sizeof(board));
                    memset(&g->fronts[1][grain], 0, sizeof(board));
                    memset(g->won[grain], 0, sizeof g->won[grain]);
                }
            }
            g->fronts[0][grain].rows[y] |= cells & (0 - cells);
        }
    }
    return true;
}

/* Gives a cell that several grains have reached to the one that the growth rule picks. The cell's
 * filled neighbors are all on the last step's fronts, or it would have been filled earlier. */
static void settle(const vc_growth *growth, int grains, const board *last, board *next, int y,
                   int bit) {
    const uint32_t counting = vc_possible_directions(growth, false);
    int best = 0;
    for (int grain = 0; grain < grains; grain++) {
        const uint64_t *rows = last[grain].rows + y;
        const int score =
            vc_score(growth, vc_ring_around(rows[-1], rows[0], rows[1], bit) & counting);
        best = (int)vc_max(best, score * VC_MOST_BOARDS + grain);
        next[grain].rows[y] &= ~(1ULL << bit);
    }
    next[best % VC_MOST_BOARDS].rows[y] |= 1ULL << bit;
}

/* Takes one step, counted from 1, on the cells that can still affect the tile: those within
 * `margin` of it. */
VC_INLINE void take_step(const vc_growth *growth, bool by_faces, int grains, int step, int margin,
                         region *g) {
    const board *last = g->fronts[1 - step % 2];
    board *next = g->fronts[step % 2];
    const uint64_t matters = vc_bit_range(VC_LEAP - margin, VC_LEAP + VC_TILE + margin);
    for (int y = (VC_LEAP - margin) / ROWS_AT_ONCE * ROWS_AT_ONCE; y < VC_LEAP + VC_TILE + margin;
         y += ROWS_AT_ONCE) {
        const vc_vector empty = vc_load(g->empty.rows + y);
        vc_vector taken = {0};
        vc_vector contested = {0};
        for (int grain = 0; grain < grains; grain++) {
            const vc_vector fresh = reached(last[grain].rows + y, by_faces) & empty;
            vc_store(next[grain].rows + y, fresh);
            contested |= taken & fresh;
            taken |= fresh;
        }
        vc_store(g->empty.rows + y, empty & ~taken);
        for (int i = 0; grains > 1 && vc_has_bits(contested & matters) && i < ROWS_AT_ONCE; i++) {
            for (uint64_t cells = contested[i] & matters; cells; cells &= cells - 1) {
                settle(growth, grains, last, next, y + i, vc_lowest_bit(cells));
            }
        }
    }
}

/* Takes the leap's steps, and returns the number of the last one that filled a cell of the tile. */
VC_INLINE int take_steps(const vc_round *round, bool by_faces, int grains, const uint32_t *own,
                         region *g) {
    int live = 0;
    for (int step = 1; step <= round->steps; step++) {
        uint32_t fresh = 0;
        uint32_t left = 0;
        take_step(&round->growth, by_faces, grains, step, round->steps - step, g);
        for (int grain = 0; grain < grains; grain++) {
            for (int r = 0; r < VC_TILE; r++) {
                const uint32_t cells =
                    (uint32_t)(g->fronts[step % 2][grain].rows[VC_LEAP + r] >> VC_LEAP) & own[r];
                g->won[grain][r] |= cells;
                fresh |= cells;
            }
        }
        for (int r = 0; r < VC_TILE; r++) {
            left |= (uint32_t)(g->empty.rows[VC_LEAP + r] >> VC_LEAP) & own[r];
        }
        live = fresh ? step : live;
        if (!left) {
            break;
        }
    }
    return live;
}

vc_visit VC_THIS_LEVEL(vc_leap_tile)(const vc_round *round, const int64_t *offsets, uint32_t tile) {
    (void)offsets;
    const vc_lattice *l = &round->lattice;
    const vc_site corner = vc_tile_corner(l, tile);
    const uint64_t changing = vc_changing_columns(l, corner.x);
    const uint32_t own_cols = (uint32_t)(vc_own_columns(l, corner.x) >> VC_LEAP);
    uint64_t filled[SIDE] = {0};
    uint32_t own[VC_TILE];
    region g;
    vc_visit visit = {0};
    if (!vc_carry_tile(round, tile)) {
        return visit;
    }
    vc_load_windows(l, round->before, 0, corner.y - VC_LEAP, corner.x, SIDE, filled);
    g.empty.above[ROWS_AT_ONCE - 1] = g.empty.below[0] = 0;
    for (int y = 0; y < SIDE; y++) {
        g.empty.rows[y] =
            ~filled[y] & (vc_halo_row_changes(l, corner.y - VC_LEAP + y) ? changing : 0);
    }
    if (round->inert) {
        uint64_t inert[SIDE];
        vc_load_windows(l, round->inert, 0, corner.y - VC_LEAP, corner.x, SIDE, inert);
        for (int y = 0; y < SIDE; y++) {
            g.empty.rows[y] &= ~inert[y];
        }
    }
    for (int r = 0; r < VC_TILE; r++) {
        own[r] = corner.y + r < l->sides[VC_Y] ? own_cols : 0;
    }
    visit.has_failed = !find_fronts(l, corner, filled, &g);
    if (visit.has_failed || g.grains == 0) {
        return visit;
    }
    /* The labels that may be written are prefetched, and arrive while the steps are taken. */
    for (int r = 0; r < VC_TILE; r++) {
        const uint32_t open = (uint32_t)(g.empty.rows[VC_LEAP + r] >> VC_LEAP) & own[r];
        if (open) {
            const uint32_t *labels = vc_label_at(l, 0, corner.y + r, corner.x);
            __builtin_prefetch(labels + vc_lowest_bit(open), 1, 2);
            __builtin_prefetch(labels + vc_bit_length(open) - 1, 1, 2);
        }
    }
    const bool by_faces = round->growth.neighborhood == VICINAL_NEIGHBORHOOD_VON_NEUMANN;
    visit.live = by_faces        ? take_steps(round, true, g.grains, own, &g)
                 : g.grains == 1 ? take_steps(round, false, 1, own, &g)
                                 : take_steps(round, false, g.grains, own, &g);
    for (int grain = 0; visit.live && grain < g.grains; grain++) {
        for (int r = 0; r < VC_TILE; r++) {
            const uint32_t cells = g.won[grain][r];
            if (cells) {
                vc_store_where(vc_label_at(l, 0, corner.y + r, corner.x), cells, g.labels[grain]);
                round->after[(int64_t)tile * VC_TILE + r] |= cells;
                visit.stirred =
                    (vc_stirred){visit.stirred.rows | 1U << r, visit.stirred.cols | cells};
                visit.filled += vc_count_bits(cells);
            }
        }
    }
    return visit;
}
