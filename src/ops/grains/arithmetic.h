/* How random numbers become nuclei, births and flips. Every path shares this, and none of it may
 * ever change: a seed must give the same grains in later releases. */
#ifndef VC_OPS_GRAINS_ARITHMETIC_H
#define VC_OPS_GRAINS_ARITHMETIC_H

#include "base/random.h"
#include "ops/grains/lattice.h"

enum {
    VC_FOR_NUCLEI,
    VC_FOR_CORNERS,
    VC_FOR_BIRTHS,
    VC_FOR_SUBLATTICE,
    VC_FOR_FLIPS,
    VC_FOR_ORIENTATIONS
};

/* The cell of the nucleus with this number, counted from 0. A Feistel permutation, repeated until
 * it lands within the lattice (cycle walking), gives each nucleus a different cell. */
VC_INLINE int64_t vc_nucleus_cell(uint64_t seed, int64_t cells, int64_t number) {
    const uint64_t key = vc_step_key(seed, VC_FOR_NUCLEI, 0);
    const int half = (int)vc_max((vc_bit_length((uint64_t)cells - 1) + 1) / 2, 3);
    const uint64_t mask = (1ULL << half) - 1;
    uint64_t cell = (uint64_t)number;
    do {
        for (uint64_t round = 0; round < 8; round++) {
            const uint64_t low = cell & mask;
            cell =
                low << half | ((cell >> half ^ vc_mix(key + (8 * low + round) * VC_GOLDEN)) & mask);
        }
    } while (cell >= (uint64_t)cells);
    return (int64_t)cell;
}

/* A birth is a new grain that nucleates during growth. Births are drawn for blocks of
 * 2^VC_BLOCK_BITS cells in raster order, as the gaps from one birth to the next. */
#define VC_BLOCK_BITS 12

typedef struct vc_growth {
    uint64_t seed, first_step;
    vicinal_neighborhood neighborhood;
    bool by_majority, nucleates;
    double chances[VC_BLOCK_BITS + 1]; /* of a birth within 2^i cells */
} vc_growth;

/* In the neighborhood `round`, these are the chances that a cell's diagonal neighbors count in a
 * step, in units of 2^-32. Those for a volume were fitted for the roundest grain. */
#define VC_CHANCE(share) ((uint32_t)((share)*0x1p32))
#define VC_PLANE_CORNER_CHANCE VC_CHANCE(0.2)
#define VC_VOLUME_EDGE_CHANCE VC_CHANCE(0.08)
#define VC_VOLUME_CORNER_CHANCE VC_CHANCE(0.05)

/* The directions that may ever count. */
VC_INLINE uint32_t vc_possible_directions(const vc_growth *growth, bool is_volume) {
    return growth->neighborhood == VICINAL_NEIGHBORHOOD_VON_NEUMANN ? vc_faces(is_volume)
                                                                    : UINT32_MAX;
}

/* The directions that count for one cell in one step. `key` is the step's key for
 * VC_FOR_CORNERS. */
VC_INLINE uint32_t vc_counting_directions(const vc_growth *growth, bool is_volume, uint64_t key,
                                          uint32_t row, int32_t x) {
    if (growth->neighborhood != VICINAL_NEIGHBORHOOD_ROUND) {
        return vc_possible_directions(growth, is_volume);
    }
    const uint32_t draw = vc_cell_draw(key, row, (uint32_t)x);
    if (draw < (is_volume ? VC_VOLUME_CORNER_CHANCE : VC_PLANE_CORNER_CHANCE)) {
        return UINT32_MAX;
    }
    return vc_faces(is_volume) | (is_volume && draw < VC_VOLUME_EDGE_CHANCE ? VC_EDGES : 0);
}

/* A walk over the cells of a block that start a grain in one step if they are still empty. */
typedef struct vc_births {
    vc_random random;
    int64_t cell, end;
} vc_births;

VC_INLINE int64_t vc_birth_blocks(const vc_lattice *l) {
    return vc_ceil_div(vc_lattice_cells(l), 1 << VC_BLOCK_BITS);
}

VC_INLINE vc_births vc_births_in(const vc_lattice *l, uint64_t key, int64_t block) {
    const vc_births births = {{vc_mix(key + (uint64_t)block)},
                              (block << VC_BLOCK_BITS) - 1,
                              vc_min((block + 1) << VC_BLOCK_BITS, vc_lattice_cells(l))};
    return births;
}

/* Moves to the next birth, over the longest gap whose chance of holding a birth is at most the
 * draw. Returns false at the block's end. */
VC_INLINE bool vc_next_birth(const vc_growth *growth, vc_births *births) {
    const double draw = vc_random_unit(&births->random);
    double passed = 0;
    if (draw >= growth->chances[VC_BLOCK_BITS]) {
        return false;
    }
    VC_UNROLL for (int i = VC_BLOCK_BITS - 1; i >= 0; i--) {
        const double longer = passed + growth->chances[i] * (1 - passed);
        births->cell += longer <= draw ? 1 << i : 0;
        passed = longer <= draw ? longer : passed;
    }
    return ++births->cell < births->end;
}

/* Potts coarsening. The cells whose coordinates have the same parities form a sublattice, and each
 * sub-step draws one sublattice, so a sweep takes each once on average. In a sub-step the cells
 * make their attempts as if in raster order, which matters only where an axis of odd length
 * wraps. */
typedef struct vc_potts {
    uint64_t seed, first_step;
    int32_t parities; /* a bit for each axis longer than 1, the lowest for x */
    /* The chance of accepting a flip that raises the energy by the index, in units of 2^-32. */
    uint32_t chances[26];
} vc_potts;

typedef struct vc_substep {
    int32_t parity[3];
    uint64_t key;
} vc_substep;

VC_INLINE int vc_substeps_in_sweep(const vc_potts *potts) {
    return 1 << vc_count_bits((uint64_t)potts->parities);
}

VC_INLINE vc_substep vc_substep_at(const vc_potts *potts, int64_t index) {
    const uint64_t number =
        potts->first_step * (uint64_t)vc_substeps_in_sweep(potts) + (uint64_t)index;
    const int32_t bits =
        (int32_t)(vc_step_key(potts->seed, VC_FOR_SUBLATTICE, number) >> 61) & potts->parities;
    const vc_substep substep = {{bits >> 2, bits >> 1 & 1, bits & 1},
                                vc_step_key(potts->seed, VC_FOR_FLIPS, number)};
    return substep;
}

typedef struct vc_attempt {
    int direction; /* of the neighbor whose label is proposed */
    uint32_t luck; /* a rise in energy is accepted when this is below its chance */
} vc_attempt;

/* One draw, times the number of neighbors, gives both the direction (the high word) and the luck
 * (the low word). A single row has only E and W, and a single column N and S. */
VC_INLINE vc_attempt vc_attempt_at(const vc_lattice *l, bool is_volume, uint64_t key, vc_site s) {
    const bool is_line = !is_volume && (l->sides[VC_Y] == 1 || l->sides[VC_X] == 1);
    const uint64_t scaled = (uint64_t)vc_cell_draw(key, vc_row_number(l, s.z, s.y), (uint32_t)s.x) *
                            (uint64_t)(is_line ? 2 : vc_directions(is_volume));
    const int choice = (int)(scaled >> 32);
    const vc_attempt attempt = {is_line ? 4 * choice + (l->sides[VC_Y] == 1 ? 3 : 1) : choice,
                                (uint32_t)scaled};
    return attempt;
}

#endif
