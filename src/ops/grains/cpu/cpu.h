/* The CPU's kernels for grains. */
#ifndef VC_OPS_GRAINS_CPU_CPU_H
#define VC_OPS_GRAINS_CPU_CPU_H

#include "engine/grid.h"
#include "ops/grains/front.h"
#include "ops/grains/rise.h"

typedef struct vc_visit {
    vc_stirred stirred;
    int32_t live;   /* the round's steps up to the last in which a cell of the tile could fill */
    int32_t filled; /* cells */
    bool has_failed;
} vc_visit;

/* Runs a round on a tile. `offsets` are as for vc_fill_cell. */
typedef vc_visit vc_tile_visitor(const vc_round *round, const int64_t *offsets, uint32_t tile);
vc_tile_visitor VC_EVERY_LEVEL(vc_step_tile), VC_EVERY_LEVEL(vc_leap_tile);

/* Reads `count` windows of a bitmap, as vc_filled_window does, from row y down. */
VC_INLINE void vc_load_windows(const vc_lattice *l, const uint32_t *bitmap, int32_t z, int32_t y,
                               int32_t left, int count, uint64_t *restrict windows) {
    const bool is_inner = left > 0 && left + VC_TILE + VC_LEAP <= l->sides[VC_X] &&
                          (uint32_t)z < (uint32_t)l->sides[VC_Z] && y >= 0 &&
                          y + count <= l->sides[VC_Y];
    for (int done = 0; done < count;) {
        if (!is_inner) {
            windows[done] = vc_filled_window(l, bitmap, z, y + done, left);
            done++;
            continue;
        }
        const uint32_t *words = bitmap + vc_word_of(l, z, y + done, left / VC_TILE);
        const int rows = (int)vc_min(count - done, VC_TILE - (y + done) % VC_TILE);
        for (int i = 0; i < rows; i++) {
            windows[done + i] = vc_join_words(words[i - VC_TILE], words[i], words[i + VC_TILE]);
        }
        done += rows;
    }
}

/* Copies a tile's bits to the bitmap that the round writes. Returns false if all its 32 by 32 cells
 * are filled. */
VC_INLINE bool vc_carry_tile(const vc_round *round, uint32_t tile) {
    const uint32_t *restrict before = round->before + (int64_t)tile * VC_TILE;
    uint32_t *restrict after = round->after + (int64_t)tile * VC_TILE;
    uint32_t all = UINT32_MAX;
    for (int r = 0; r < VC_TILE; r++) {
        all &= after[r] = before[r];
    }
    return all != UINT32_MAX;
}

/* What one thread coarsens with. */
typedef struct vc_potts_model {
    const vc_potts *potts;
    const vc_energies *energies; /* or NULL */
    vc_pair_cache *cache;
} vc_potts_model;

/* Makes a sub-step's attempts in one row, which must belong to its sublattice. Returns whether it
 * used vectors, which a row that is short or lies on an open boundary does not. */
typedef bool vc_row_coarsener(const vc_lattice *l, const vc_potts_model *model,
                              const vc_substep *substep, int32_t z, int32_t y);
vc_row_coarsener VC_EVERY_LEVEL(vc_coarsen_row), VC_EVERY_LEVEL(vc_coarsen_row_by_energies);

#define VC_COLOR_COLS 2048
vc_tile_kernel VC_EVERY_LEVEL(vc_color_tile);

#endif
