/* One step of growth in a tile on the CPU. The bitmap shows which cells may fill, and only those
 * read their neighbors' labels. */
#include "ops/grains/cpu/cpu.h"

VC_INLINE bool touches_seam(const vc_lattice *l, int axis, int32_t first, int32_t length) {
    return l->wraps[axis] && (first == 0 || first + length >= l->sides[axis]);
}

/* The front is scattered over memory, so all that a tile will touch is prefetched at once: in each
 * row, the first and the last of the filled cells beside a candidate. `candidates` has two zeros at
 * each end. */
VC_INLINE void prefetch_labels(const vc_lattice *l, bool is_volume, const vc_surroundings *near,
                               const uint64_t *candidates, vc_site corner, uint64_t rows) {
    const uintptr_t origin = (uintptr_t)vc_label_at(l, corner.z, corner.y, corner.x) - 4 * VC_LEAP;
    for (rows |= rows << 1 | rows << 2; rows; rows &= rows - 1) {
        const int r = vc_lowest_bit(rows) - 1;
        const uint64_t beside =
            vc_reached(candidates[r - 1], candidates[r], candidates[r + 1], false);
        for (int layer = !is_volume; layer < 2 + is_volume; layer++) {
            const uint64_t cells =
                (beside & near->rows[layer][r + 1]) | (layer == 1 ? candidates[r] : 0);
            const int64_t row = ((int64_t)(layer - 1) * l->sides[VC_Y] + r) * l->sides[VC_X];
            if (cells) {
                // NOLINTBEGIN(performance-no-int-to-ptr): where the lattice wraps these lie outside
                // it
                __builtin_prefetch((void *)(origin + 4 * (uintptr_t)(row + vc_lowest_bit(cells))));
                __builtin_prefetch(
                    (void *)(origin + 4 * (uintptr_t)(row + vc_bit_length(cells) - 1)));
                // NOLINTEND(performance-no-int-to-ptr)
            }
        }
    }
}

VC_INLINE vc_visit step_tile(const vc_round *shared, bool is_volume, const int64_t *offsets,
                             uint32_t tile) {
    const vc_round round = *shared;
    const vc_lattice *l = &round.lattice;
    const vc_site corner = vc_tile_corner(l, tile);
    const bool wraps = touches_seam(l, VC_Z, corner.z, 1) ||
                       touches_seam(l, VC_Y, corner.y, VC_TILE) ||
                       touches_seam(l, VC_X, corner.x, VC_TILE);
    vc_surroundings near;
    uint64_t padded[VC_TILE + 4] = {0};
    uint64_t *candidates = padded + 2;
    vc_visit visit = {0};
    for (int layer = !is_volume; layer < 2 + is_volume; layer++) {
        vc_load_windows(l, round.before, corner.z + layer - 1, corner.y - 1, corner.x, VC_TILE + 2,
                        near.rows[layer]);
    }
    for (int r = 0; r < VC_TILE; r++) {
        candidates[r] = vc_candidates(&round, is_volume, &near, corner, r);
    }
    for (int r = 0; round.inert && r < VC_TILE; r++) {
        candidates[r] = candidates[r] ? vc_without_inert(&round, corner, r, candidates[r]) : 0;
    }
    for (int r = 0; r < VC_TILE; r++) {
        visit.stirred.rows |= (uint32_t)(candidates[r] != 0) << r;
        visit.stirred.cols |= (uint32_t)(candidates[r] >> VC_LEAP);
    }
    prefetch_labels(l, is_volume, &near, candidates, corner, visit.stirred.rows);
    for (uint32_t rows = visit.stirred.rows; rows; rows &= rows - 1) {
        const int r = vc_lowest_bit(rows);
        uint64_t filled = 0;
        for (uint64_t cells = candidates[r]; cells; cells &= cells - 1) {
            const int bit = vc_lowest_bit(cells);
            filled |=
                (uint64_t)(wraps ? vc_fill_cell(&round, is_volume, &near, NULL, corner, r, bit)
                                 : vc_fill_cell(&round, is_volume, &near, offsets, corner, r, bit))
                << bit;
        }
        round.after[(int64_t)tile * VC_TILE + r] |= (uint32_t)(filled >> VC_LEAP);
        visit.filled += vc_count_bits(filled);
    }
    visit.live = visit.stirred.rows != 0;
    return visit;
}

__attribute__((nonnull)) vc_visit
VC_THIS_LEVEL(vc_step_tile)(const vc_round *round, const int64_t *offsets, uint32_t tile) {
    if (!vc_carry_tile(round, tile)) {
        return (vc_visit){0};
    }
    return round->lattice.is_volume ? step_tile(round, true, offsets, tile)
                                    : step_tile(round, false, offsets, tile);
}
