/* Window sums from a summed-area table in device memory, through a ring buffer of its rows in
 * shared memory. A block keeps its sums in registers and goes down the window a few rows at a time:
 * it adds the corners in those rows while the table's next ones arrive. So a block reads each word
 * of the table once, and the ring's size follows the window's width alone.
 *
 * Most of a circle's corners come in pairs one column apart. Only the left one of each is read: the
 * sum of the right ones is what the next column has read. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "sums/cuda/gpu.h"

constexpr int VC_RING_THREADS = 512;
constexpr int VC_RING_TURNS = 4; /* the rows of results of a warp */
constexpr int VC_RING_RESULTS = VC_RING_THREADS / VC_WARP * VC_RING_TURNS;
/* of results; the last column read has no right neighbor */
constexpr int VC_RING_COLS = VC_TILE_COLS - 4;
constexpr int VC_RING_STEP = 8;
constexpr int VC_RING_ROWS = VC_RING_RESULTS + 2 * VC_RING_STEP;

/* The columns that a table has beyond its results, so that its rows begin on 16 bytes. */
VC_INLINE int64_t vc_table_margin(const vc_footprint &footprint) {
    return vc_round_up(2 * (int64_t)footprint.reach_cols + 1, 4);
}

inline size_t vc_ring_bytes(const vc_footprint &footprint, int word) {
    return (size_t)(VC_RING_ROWS * (VC_TILE_COLS + vc_table_margin(footprint)) * word);
}

inline double vc_ring_cost(const vc_footprint &footprint, int word) {
    const double rows = VC_RING_RESULTS + 2.0 * footprint.reach_rows + 1;
    return rows * (VC_TILE_COLS + vc_table_margin(footprint)) * VC_GLOBAL_COST * word / 4 +
           VC_RING_RESULTS * VC_TILE_COLS * (footprint.pair_count + 8.0) * (2 * word + 4);
}

/* `table` is at the block's first result, on 16 bytes. */
template <class Word, int ACROSS>
__device__ __forceinline__ void vc_gather_in_ring(const vc_footprint &footprint, const Word *table,
                                                  int64_t width, int results,
                                                  Word (&sums)[VC_RING_TURNS][ACROSS]) {
    extern __shared__ __align__(16) char ring_bytes[];
    constexpr int COPIED = 16 / sizeof(Word);
    Word *ring = (Word *)ring_bytes;
    const int pitch = VC_TILE_COLS + (int)vc_table_margin(footprint);
    const int corner_rows = 2 * footprint.reach_rows + 2;
    const auto fetch = [&](int begin, int end) {
        for (int r = begin + vc_warp(); r < min(end, results + corner_rows - 1); r += vc_warps()) {
            for (int c = vc_lane() * COPIED; c < pitch; c += VC_WARP * COPIED) {
                vc_start_copy(ring + r % VC_RING_ROWS * pitch + c, table + r * width + c);
            }
        }
    };
    Word lone[VC_RING_TURNS][ACROSS] = {};
    vc_corner_pair next = footprint.pair_count ? footprint.pairs[0] : vc_corner_pair{};
    fetch(0, VC_RING_RESULTS + VC_RING_STEP);
#pragma unroll 1
    for (int first = 0; first < corner_rows; first += VC_RING_STEP) {
        const int begin = vc_first_pair(&footprint, first);
        const int end = vc_first_pair(&footprint, first + VC_RING_STEP);
        vc_finish_copies();
        __syncthreads();
        fetch(first + VC_RING_RESULTS + VC_RING_STEP, first + VC_RING_ROWS);
#pragma unroll 1
        for (int n = begin; n < end; n++) {
            const vc_corner_pair pair = next;
            next = footprint.pairs[min(n + 1, footprint.pair_count - 1)];
            const auto each = [&](auto add) {
                int slot = (unsigned)(pair.row + vc_warp() * VC_RING_TURNS) % VC_RING_ROWS;
#pragma unroll
                for (int i = 0; i < VC_RING_TURNS; i++) {
#pragma unroll
                    for (int k = 0; k < ACROSS; k++) {
                        add(i, k, ring + slot * pitch + vc_lane() + k * VC_WARP);
                    }
                    slot = slot + 1 == VC_RING_ROWS ? 0 : slot + 1;
                }
            };
            if (pair.plus == pair.minus + 1) {
                each([&](int i, int k, const Word *row) { lone[i][k] += row[pair.minus]; });
            } else if (pair.minus == pair.plus + 1) {
                each([&](int i, int k, const Word *row) { lone[i][k] -= row[pair.plus]; });
            } else {
                each([&](int i, int k, const Word *row) {
                    sums[i][k] += row[pair.plus] - row[pair.minus];
                });
            }
        }
    }
#pragma unroll
    for (int i = 0; i < VC_RING_TURNS; i++) {
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            const Word offered = vc_lane() == 0 ? lone[i][(k + 1) % ACROSS] : lone[i][k];
            sums[i][k] +=
                __shfl_sync(VC_ALL_LANES, offered, (vc_lane() + 1) % VC_WARP) - lone[i][k];
        }
    }
}
