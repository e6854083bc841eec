/* Growth that visits only the tiles at the grains' fronts, as the CPU and the GPU both do it.
 *
 * A bitmap tells which cells are filled. A round reads one such bitmap and writes another, so the
 * labels need no second copy: only cells that were filled are read, and only cells that were empty
 * are written. A round visits the tiles that the last one woke.
 *
 * A round is one step, or a "leap" of up to VC_LEAP steps, which is possible on a plane if growth
 * draws no random numbers. A leap follows the front in a region made of the tile and a halo, with a
 * board of bits for each grain there. It is exact because what lies beyond the region can reach
 * only the halo in that many steps. If some region has too many grains, the leap is done again by
 * steps, which write the same labels.
 *
 * Inert cells have a third bitmap, which never changes. They do not count as filled, so nothing
 * reads them, and they are taken out of the cells that may fill. */
#ifndef VC_OPS_GRAINS_FRONT_H
#define VC_OPS_GRAINS_FRONT_H

#include "ops/grains/arithmetic.h"

/* A tile is 32 rows of one layer by 32 columns, and its bits are 32 words one after another. */
#define VC_TILE 32
#define VC_LEAP 16 /* steps, and the width of the halo */
#define VC_LEAST_LEAP 3
#define VC_MOST_BOARDS 16 /* the most grains in a leap's region, on any path */

VC_INLINE int32_t vc_tiles_along(const vc_lattice *l, int axis) {
    return (l->sides[axis] + VC_TILE - 1) / VC_TILE;
}

VC_INLINE int64_t vc_tile_count(const vc_lattice *l) {
    return (int64_t)l->sides[VC_Z] * vc_tiles_along(l, VC_Y) * vc_tiles_along(l, VC_X);
}

VC_INLINE uint32_t vc_tile_of(const vc_lattice *l, int32_t z, int32_t y, int32_t word) {
    return (uint32_t)(z * vc_tiles_along(l, VC_Y) + (int32_t)((uint32_t)y / VC_TILE)) *
               (uint32_t)vc_tiles_along(l, VC_X) +
           (uint32_t)word;
}

VC_INLINE int64_t vc_word_of(const vc_lattice *l, int32_t z, int32_t y, int32_t word) {
    return (int64_t)vc_tile_of(l, z, y, word) * VC_TILE + (uint32_t)y % VC_TILE;
}

VC_INLINE vc_site vc_tile_corner(const vc_lattice *l, uint32_t tile) {
    const uint32_t across = (uint32_t)vc_tiles_along(l, VC_X);
    const uint32_t down = (uint32_t)vc_tiles_along(l, VC_Y);
    const uint32_t z = l->is_volume ? tile / across / down : 0;
    const vc_site corner = {(int32_t)z, (int32_t)(tile / across - z * down) * VC_TILE,
                            (int32_t)(tile % across) * VC_TILE};
    return corner;
}

typedef struct vc_round {
    vc_lattice lattice;
    vc_growth growth;
    const uint32_t *before;
    uint32_t *after;
    const uint32_t *inert; /* NULL if no cell is inert */
    int64_t step;          /* the steps that this call has taken before the round */
    int32_t steps;
    uint64_t corners, births; /* the step's random keys */
} vc_round;

VC_INLINE void vc_begin_round(vc_round *round, uint32_t *const bitmaps[2], int64_t number,
                              int64_t step, int64_t steps) {
    const vc_growth *growth = &round->growth;
    round->before = bitmaps[number % 2];
    round->after = bitmaps[1 - number % 2];
    round->step = step;
    round->steps = (int32_t)steps;
    round->corners = vc_step_key(growth->seed, VC_FOR_CORNERS, growth->first_step + (uint64_t)step);
    round->births = vc_step_key(growth->seed, VC_FOR_BIRTHS, growth->first_step + (uint64_t)step);
}

VC_INLINE bool vc_may_leap(const vc_lattice *l, const vc_growth *growth, int64_t steps_left) {
    return !l->is_volume && !growth->nucleates &&
           growth->neighborhood != VICINAL_NEIGHBORHOOD_ROUND && steps_left >= VC_LEAST_LEAP;
}

/* A window is 64 bits of a row: a tile's 32 columns from `left`, and the halo on either side. */
VC_INLINE uint64_t vc_join_words(uint32_t west, uint32_t own, uint32_t east) {
    return west >> VC_LEAP | (uint64_t)own << VC_LEAP | (uint64_t)east << (VC_LEAP + VC_TILE);
}

/* Reads a window of a bitmap. `z` and `y` may lie outside the lattice. */
VC_INLINE uint64_t vc_filled_window(const vc_lattice *l, const uint32_t *bitmap, int32_t z,
                                    int32_t y, int32_t left) {
    const int32_t cols = l->sides[VC_X];
    z = vc_wrap(l, VC_Z, z);
    y = vc_wrap(l, VC_Y, y);
    if ((z | y) < 0) {
        return 0;
    }
    const uint32_t *words = bitmap + vc_word_of(l, z, y, 0);
    if (!l->wraps[VC_X] || (left > 0 && left + VC_TILE + VC_LEAP <= cols)) {
        return vc_join_words(left > 0 ? words[left - VC_TILE] : 0, words[left],
                             left + VC_TILE < cols ? words[left + VC_TILE] : 0);
    }
    uint64_t window = 0;
    for (int32_t bit = 0, x = vc_wrap(l, VC_X, left - VC_LEAP); bit < 64;) {
        const int32_t count = (int32_t)vc_min(VC_TILE - x % VC_TILE, cols - x);
        window |= (uint64_t)(words[x - x % VC_TILE] >> x % VC_TILE) << bit;
        bit += count;
        x = x + count == cols ? 0 : x + count;
    }
    return window;
}

/* The columns of a window that may change, and those that are the tile's own. */
VC_INLINE uint64_t vc_changing_columns(const vc_lattice *l, int32_t left) {
    const int32_t first = left - VC_LEAP;
    return l->wraps[VC_X]
               ? UINT64_MAX
               : vc_bit_range(l->rims[VC_X] - first, l->sides[VC_X] - l->rims[VC_X] - first);
}

VC_INLINE uint64_t vc_own_columns(const vc_lattice *l, int32_t left) {
    return vc_bit_range(VC_LEAP, VC_LEAP + vc_min(VC_TILE, l->sides[VC_X] - left));
}

VC_INLINE bool vc_halo_row_changes(const vc_lattice *l, int32_t y) {
    return l->wraps[VC_Y] || vc_may_change_along(l, VC_Y, y);
}

/* The cells of a row that have a set neighbor, or are set. */
VC_INLINE uint64_t vc_reached(uint64_t above, uint64_t own, uint64_t below, bool by_faces) {
    const uint64_t column = above | own | below;
    const uint64_t wide = by_faces ? own : column;
    return column | wide << 1 | wide >> 1;
}

/* The directions from a cell of a plane to its set neighbors. */
VC_INLINE uint32_t vc_ring_around(uint64_t above, uint64_t own, uint64_t below, int bit) {
    const uint32_t middle = (uint32_t)(own >> (bit - 1)) & 5;
    const uint32_t low = (uint32_t)(below >> (bit - 1)) & 7;
    /* The constant holds each value of three bits reversed. */
    return ((uint32_t)(above >> (bit - 1)) & 7) | (middle * 0x82 & 0x88) |
           (0x73516240U >> 4 * low & 7) << 4;
}

/* Of the grains that reach a cell, the growth rule takes the one whose directions score highest. */
VC_INLINE int vc_score(const vc_growth *growth, uint32_t directions) {
    const int votes = growth->by_majority ? vc_count_bits(directions) : 0;
    return 16 * votes + 8 - vc_lowest_bit(directions | 1U << 8);
}

/* What a step needs around a tile: the windows of three layers, from the row above it. */
typedef struct vc_surroundings {
    uint64_t rows[3][VC_TILE + 2];
} vc_surroundings;

/* The cells of row r of a tile that may fill in this step unless they are inert, as bits of a
 * window. */
VC_INLINE uint64_t vc_candidates(const vc_round *round, bool is_volume, const vc_surroundings *near,
                                 vc_site corner, int r) {
    const vc_lattice *l = &round->lattice;
    const bool by_faces = round->growth.neighborhood == VICINAL_NEIGHBORHOOD_VON_NEUMANN;
    uint64_t reached =
        vc_reached(near->rows[1][r], near->rows[1][r + 1], near->rows[1][r + 2], by_faces);
    for (int layer = 0; is_volume && layer < 3; layer += 2) {
        const uint64_t *rows = near->rows[layer] + r;
        reached |= by_faces ? rows[1] : vc_reached(rows[0], rows[1], rows[2], false);
    }
    const bool changes =
        vc_may_change_along(l, VC_Z, corner.z) && vc_may_change_along(l, VC_Y, corner.y + r);
    return changes ? reached & ~near->rows[1][r + 1] & vc_changing_columns(l, corner.x) &
                         vc_own_columns(l, corner.x)
                   : 0;
}

/* Takes the inert cells out of a row's candidates, of which there must be at least one. */
VC_INLINE uint64_t vc_without_inert(const vc_round *round, vc_site corner, int r,
                                    uint64_t candidates) {
    const int64_t word = vc_word_of(&round->lattice, corner.z, corner.y + r, corner.x / VC_TILE);
    return candidates & ~((uint64_t)round->inert[word] << VC_LEAP);
}

VC_INLINE uint32_t vc_filled_directions(bool is_volume, const vc_surroundings *near, int r,
                                        int bit) {
    if (!is_volume) {
        return vc_ring_around(near->rows[1][r], near->rows[1][r + 1], near->rows[1][r + 2], bit);
    }
    uint32_t cube = 0;
    VC_UNROLL for (int i = 0; i < 9; i++) {
        cube |= ((uint32_t)(near->rows[i / 3][r + i % 3] >> (bit - 1)) & 7) << 3 * i;
    }
    return (cube & 0x1fff) | cube >> 14 << 13;
}

/* The label of the neighbor in the first of these directions. `offsets` lead from a cell to its
 * neighbors in memory. They may be NULL, and must be where a neighbor lies across a wrapping
 * boundary. */
VC_INLINE uint32_t vc_first_label(const vc_lattice *l, bool is_volume, const int64_t *offsets,
                                  vc_site s, uint32_t directions) {
    const int direction = vc_lowest_bit(directions);
    s = offsets ? s : vc_next_site(l, is_volume, s, direction);
    return vc_label_at(l, s.z, s.y, s.x)[offsets ? offsets[direction] : 0];
}

/* Fills a candidate by the growth rule, and returns whether it did. In the neighborhood `round`, it
 * may be that none of its filled neighbors counts in this step. */
VC_INLINE bool vc_fill_cell(const vc_round *round, bool is_volume, const vc_surroundings *near,
                            const int64_t *offsets, vc_site corner, int r, int bit) {
    const vc_lattice *l = &round->lattice;
    const vc_site s = {corner.z, corner.y + r, corner.x + bit - VC_LEAP};
    uint32_t *cell = vc_label_at(l, s.z, s.y, s.x);
    uint32_t left = vc_filled_directions(is_volume, near, r, bit) &
                    vc_counting_directions(&round->growth, is_volume, round->corners,
                                           vc_row_number(l, s.z, s.y), s.x);
    uint32_t chosen = 0;
    for (int most = 0; vc_count_bits(left) > most;) {
        const uint32_t label = vc_first_label(l, is_volume, offsets, s, left);
        uint32_t rest = round->growth.by_majority ? left & (left - 1) : 0;
        int count = 1;
        for (left = 0; rest; rest &= rest - 1) {
            const bool is_same = vc_first_label(l, is_volume, offsets, s, rest) == label;
            count += is_same;
            left |= is_same ? 0 : rest & (0 - rest);
        }
        chosen = count > most ? label : chosen;
        most = count > most ? count : most;
    }

    if (chosen) {
        *cell = chosen;
    }
    return chosen;
}

/* The cells of a tile that a visit filled or tried to, as a bit for each row and each column. */
typedef struct vc_stirred {
    uint32_t rows, cols;
} vc_stirred;

VC_INLINE vc_site vc_corner_of(vc_site s) {
    const vc_site corner = {s.z, s.y - s.y % VC_TILE, s.x - s.x % VC_TILE};
    return corner;
}

VC_INLINE vc_stirred vc_stirred_at(vc_site s) {
    const vc_stirred stirred = {1U << s.y % VC_TILE, 1U << s.x % VC_TILE};
    return stirred;
}

/* One of four coordinates along an axis whose tiles the stirred cells can reach within the next
 * round, or VC_OUTSIDE. Choice 0 is the tile's own, and 1 and 2 lie before and after it. Choice 3
 * is for a narrow tile at the lattice's end, which a leap can cross. */
VC_INLINE int32_t vc_woken_along(const vc_lattice *l, int axis, int32_t corner, uint32_t stirred,
                                 int32_t reach, int choice) {
    const int32_t low = corner + vc_lowest_bit(stirred) - reach;
    const int32_t high = corner + vc_bit_length(stirred) - 1 + reach;
    const int32_t side = l->sides[axis];
    const int32_t end = corner + (axis == VC_Z ? 1 : VC_TILE);
    switch (choice) {
    case 0:
        return corner;
    case 1:
        return low < corner ? vc_wrap(l, axis, low) : VC_OUTSIDE;
    case 2:
        return high >= end || high >= side ? vc_wrap(l, axis, high) : VC_OUTSIDE;
    default:
        return high >= side || (low < 0 && l->wraps[axis]) ? side - 1 : VC_OUTSIDE;
    }
}

VC_INLINE int vc_wake_choices(const vc_round *round) {
    return round->lattice.is_volume ? 27 : round->steps > 1 ? 16 : 9;
}

/* One of the tiles to wake after a visit. False when this choice gives none. */
VC_INLINE bool vc_woken_tile(const vc_round *round, vc_site corner, vc_stirred stirred, int choice,
                             uint32_t *tile) {
    const vc_lattice *l = &round->lattice;
    const bool leaps = round->steps > 1;
    const int32_t reach = leaps ? VC_LEAP : 1;
    const int32_t z = vc_woken_along(l, VC_Z, corner.z, 1, 1, leaps ? 0 : choice / 9);
    const int32_t y =
        vc_woken_along(l, VC_Y, corner.y, stirred.rows, reach, leaps ? choice / 4 : choice / 3 % 3);
    const int32_t x =
        vc_woken_along(l, VC_X, corner.x, stirred.cols, reach, leaps ? choice % 4 : choice % 3);
    *tile = (z | y | x) < 0 ? 0 : vc_tile_of(l, z, y, x / VC_TILE);
    return (z | y | x) >= 0;
}

VC_INLINE bool vc_is_filled(const vc_lattice *l, const uint32_t *bitmap, vc_site s) {
    return bitmap[vc_word_of(l, s.z, s.y, s.x / VC_TILE)] >> s.x % VC_TILE & 1;
}

/* How many of the 32 cells from `first` on may ever fill, given those that are filled or inert. */
VC_INLINE int vc_room_in_word(const vc_lattice *l, vc_site first, uint32_t taken) {
    const uint32_t changing =
        (uint32_t)(vc_bit_range(l->rims[VC_X] - first.x, l->sides[VC_X] - l->rims[VC_X] - first.x));
    return vc_may_change_along(l, VC_Z, first.z) && vc_may_change_along(l, VC_Y, first.y)
               ? vc_count_bits(changing & ~taken)
               : 0;
}

/* Whether a birth could still find an empty cell once no front is left. Without inert cells, the
 * cells that may change are then all filled or all empty, so one of them tells. Inert cells can
 * wall off empty ones, so with them the number that have filled is compared with the number that
 * could. */
VC_INLINE bool vc_has_room_without_front(const vc_round *round, uint64_t filled, uint64_t room) {
    const vc_lattice *l = &round->lattice;
    const vc_site first = {l->rims[VC_Z], l->rims[VC_Y], l->rims[VC_X]};
    return round->inert ? filled < room
                        : vc_may_change(l, first) && !vc_is_filled(l, round->before, first);
}

/* Moves to the next birth that finds its cell empty after the step's growth. */
VC_INLINE bool vc_next_new_grain(const vc_round *round, vc_births *births, vc_site *site) {
    while (vc_next_birth(&round->growth, births)) {
        *site = vc_site_of(&round->lattice, births->cell);
        if (vc_may_change(&round->lattice, *site) &&
            !vc_is_filled(&round->lattice, round->after, *site) &&
            !(round->inert && vc_is_filled(&round->lattice, round->inert, *site))) {
            return true;
        }
    }
    return false;
}

#endif
