/* Potts attempts in one row, for a vector of the sublattice's cells at a time. Those cells are not
 * neighbors, so their order does not matter. A stretch in which all cells and their neighbors have
 * one label cannot change, and is passed over. With orientations or stored energy, the vectors
 * still draw and count, and only the cells that are offered another label are judged one by one. */
#include "base/simd.h"
#include "ops/grains/cpu/cpu.h"
#include "ops/grains/flip.h"

#define LANES (VC_VECTOR / 4)
#define SPAN (2 * LANES) /* the columns of a vector's cells */
#define LOW_LANES 0xffffffffULL

/* Gathers every other cell from `cells` on, out of two loads. The first load's cells go to the even
 * lanes, and the second's to the odd lanes. */
VC_INLINE vc_u32s alternate(const uint32_t *cells) {
    return (vc_u32s)((vc_load(cells) & LOW_LANES) | (vc_load(cells + LANES - 1) & ~LOW_LANES));
}

VC_INLINE bool is_calm(bool is_volume, uint32_t *const *rows, int32_t x) {
    const uint32_t own = rows[4][x];
    vc_u32s differences = {0};
    VC_UNROLL for (int r = 3 - 3 * is_volume; r < 6 + 3 * is_volume; r++) {
        differences |= ((vc_u32s)vc_load(rows[r] + x - 1) ^ own) |
                       ((vc_u32s)vc_load(rows[r] + x - 1 + LANES) ^ own);
    }
    for (int r = 3 - 3 * is_volume; r < 6 + 3 * is_volume; r++) {
        differences |= rows[r][x + SPAN - 1] ^ own;
    }
    return !vc_has_bits((vc_vector)differences);
}

typedef struct row_work {
    uint32_t *rows[9]; /* by (dz, dy) */
    const uint32_t *chances;
    const uint32_t *inert; /* the lattice's two labels, or NULL */
    int rises;             /* the largest rise in energy that has any chance */
    uint32_t number;
    uint64_t key;
    const vc_lattice *lattice;
    const vc_energies *energies;
    vc_pair_cache *cache;
} row_work;

VC_INLINE vc_u32s neighbors(bool is_volume, const row_work *w, int32_t x, int d) {
    return alternate(
        w->rows[4 + 3 * vc_step_along(is_volume, VC_Z, d) + vc_step_along(is_volume, VC_Y, d)] + x +
        vc_step_along(is_volume, VC_X, d));
}

/* A bit for each lane of a comparison's result that is true. */
VC_INLINE uint32_t true_lanes(vc_i32s truths) {
#if VC_VECTOR == 64
    return _mm512_movepi32_mask((__m512i)truths);
#elif VC_VECTOR == 32
    return (uint32_t)_mm256_movemask_ps((__m256)truths);
#else
    return (uint32_t)((truths[0] & 1) | (truths[1] & 2) | (truths[2] & 4) | (truths[3] & 8));
#endif
}

/* The attempts of a vector's cells. */
typedef struct offers {
    vc_i32s cols;
    vc_u32s own, proposed, luck;
    vc_i32s surplus; /* the neighbors with the cell's own label, less those with the proposed one */
} offers;

/* Adds the rise in energy toward the neighbors that have neither label. Each round takes one more
 * grain for each lane of `lanes`. */
VC_INLINE void add_thirds(bool is_volume, const row_work *w, const offers *o, vc_u32s *labels,
                          uint32_t lanes, int32_t *rises) {
    const int directions = vc_directions(is_volume);
    while (true) {
        vc_u32s third = o->own;
        vc_i32s count = {0};
        VC_UNROLL for (int d = 0; d < directions; d++) {
            const vc_u32s is_third = (vc_u32s)((labels[d] != o->own) & (labels[d] != o->proposed));
            third ^= (third ^ labels[d]) & is_third;
        }
        if (!(lanes &= true_lanes(third != o->own))) {
            return;
        }
        VC_UNROLL for (int d = 0; d < directions; d++) {
            const vc_i32s is_same = labels[d] == third;
            count -= is_same;
            labels[d] ^= (labels[d] ^ o->own) & (vc_u32s)is_same;
        }
        for (uint32_t left = lanes; left; left &= left - 1) {
            const int i = vc_lowest_bit(left);
            rises[i] += count[i] * vc_third_rise(w->lattice, w->energies, w->cache, o->own[i],
                                                 o->proposed[i], third[i]);
        }
    }
}

VC_INLINE void flip_by_energies(bool is_volume, const row_work *w, const offers *o, vc_u32s *labels,
                                int32_t first) {
    vc_i32s is_offered = (o->own != o->proposed) & (o->cols >= first);
    for (int i = 0; w->inert && i < 2; i++) {
        is_offered &= (o->own != w->inert[i]) & (o->proposed != w->inert[i]);
    }
    uint32_t lanes = true_lanes(is_offered);
    int32_t thirds[LANES] = {0};
    if (lanes && w->energies->orientations) {
        add_thirds(is_volume, w, o, labels, lanes, thirds);
    }
    for (; lanes; lanes &= lanes - 1) {
        const int i = vc_lowest_bit(lanes);
        const uint32_t own = o->own[i];
        const int64_t rise =
            vc_pair_rise(w->energies, w->cache, own, o->proposed[i], o->surplus[i]) + thirds[i];
        const uint32_t flips = vc_accepts_quickly(w->energies, rise, o->luck[i]);
        w->rows[4][o->cols[i]] = own ^ ((own ^ o->proposed[i]) & -flips);
    }
}

/* Makes the attempts of a vector's cells from column x on, except those before column `first`. */
VC_INLINE void attempt_vector(bool is_volume, bool has_energies, const row_work *w, int32_t x,
                              int32_t first) {
    const uint32_t directions = (uint32_t)vc_directions(is_volume);
    vc_i32s cols;
    for (int i = 0; i < LANES; i++) {
        cols[i] = i + i % 2 * (LANES - 1);
    }
    cols += x;
    vc_u32s draw = (vc_u32s)cols;
    VC_DRAW_IN_PLACE(draw, w->number, w->key);
    const vc_u32s choice =
        is_volume ? ((draw >> 16) * directions + ((draw & 0xffff) * directions >> 16)) >> 16
                  : draw >> 29;
    const vc_u32s luck = draw * directions;
    const vc_u32s own = alternate(w->rows[4] + x);
    vc_u32s labels[26];
    vc_u32s proposed = {0};
    vc_i32s rise = {0};
    VC_UNROLL for (uint32_t d = 0; d < directions; d++) {
        labels[d] = neighbors(is_volume, w, x, (int)d);
        proposed |= labels[d] & (vc_u32s)(choice == d);
        rise -= labels[d] == own;
    }
    VC_UNROLL for (uint32_t d = 0; d < directions; d++) { rise += labels[d] == proposed; }
    if (has_energies) {
        flip_by_energies(is_volume, w, &(offers){cols, own, proposed, luck, rise}, labels, first);
        return;
    }
    /* Chances fall as the energy rises, so a cell's luck allows all rises up to some limit. This
     * subtracts that limit from its rise. */
    for (int i = 1; i <= w->rises; i++) {
        const vc_i32s allows = luck < w->chances[i];
        rise += allows;
        if (i % 2 == 0 && !vc_has_bits((vc_vector)allows)) {
            break;
        }
    }
    vc_vector change = (vc_vector)((own ^ proposed) & (vc_u32s)((rise <= 0) & (cols >= first)));
    for (int i = 0; w->inert && i < 2; i++) {
        change &= (vc_vector)((own != w->inert[i]) & (proposed != w->inert[i]));
    }
    uint32_t *cells = w->rows[4] + x - 1;
    vc_store(cells, vc_load(cells) ^ change << 32);
    vc_store(cells + LANES, vc_load(cells + LANES) ^ (change & ~LOW_LANES));
}

VC_INLINE bool coarsen_row(const vc_lattice *l, bool is_volume, bool has_energies,
                           const vc_potts_model *model, const vc_substep *substep, int32_t z,
                           int32_t y) {
    const vc_potts *potts = model->potts;
    const int32_t cols = l->sides[VC_X];
    const int32_t parity = substep->parity[VC_X];
    const vc_around around = vc_look_around(l, (vc_site){z, y, 0});
    row_work w = {.chances = potts->chances,
                  .inert = l->has_inert ? l->inert : NULL,
                  .number = vc_row_number(l, z, y),
                  .key = substep->key,
                  .lattice = l,
                  .energies = model->energies,
                  .cache = model->cache};
    bool has_vectors = cols >= SPAN + 3;
    for (int r = 3 - 3 * is_volume; r < 6 + 3 * is_volume; r++) {
        const vc_site s = {around.at[VC_Z][r / 3], around.at[VC_Y][r % 3], 0};
        has_vectors = has_vectors && (s.z | s.y) >= 0;
        w.rows[r] = has_vectors ? vc_label_at(l, s.z, s.y, 0) : NULL;
    }
    while (w.rises < vc_directions(is_volume) - 2 && potts->chances[w.rises + 1]) {
        w.rises++;
    }
    const int32_t last = cols - SPAN - (cols + parity) % 2; /* the last start of a vector */
    for (int32_t x = parity; x < cols;) {
        if (!has_vectors || x == 0 || x == cols - 1) {
            if (vc_may_change_along(l, VC_X, x)) {
                vc_try_flip(l, is_volume, has_energies, potts->chances, w.energies, w.cache, w.key,
                            (vc_site){z, y, x});
            }
            x += 2;
            continue;
        }
        while (x < cols - 1) {
            const int32_t start = x < last ? x : last;
            if (!is_calm(is_volume, w.rows, start)) {
                attempt_vector(is_volume, has_energies, &w, start, x);
            }
            x = start + SPAN;
        }
    }
    return has_vectors;
}

bool VC_THIS_LEVEL(vc_coarsen_row)(const vc_lattice *l, const vc_potts_model *model,
                                   const vc_substep *substep, int32_t z, int32_t y) {
    return l->is_volume ? coarsen_row(l, true, false, model, substep, z, y)
                        : coarsen_row(l, false, false, model, substep, z, y);
}

bool VC_THIS_LEVEL(vc_coarsen_row_by_energies)(const vc_lattice *l, const vc_potts_model *model,
                                               const vc_substep *substep, int32_t z, int32_t y) {
    return l->is_volume ? coarsen_row(l, true, true, model, substep, z, y)
                        : coarsen_row(l, false, true, model, substep, z, y);
}
