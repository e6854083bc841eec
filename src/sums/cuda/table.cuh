/* A table of running sums in shared memory, and window sums from it: by corners from a summed-area
 * table (see footprint.h), or by spans from sums along rows alone, whichever takes fewer reads.
 * A warp computes a row of the tile: each thread four results, a warp's width apart. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "sums/cuda/gpu.h"

constexpr int VC_TILE_WARPS = 16;
constexpr int VC_TILE_THREADS = VC_TILE_WARPS * VC_WARP;
constexpr int VC_ACROSS = VC_TILE_COLS / VC_WARP;

constexpr int VC_TILE_PAIRS = 256;

/* How a kernel's tiles lie in shared memory. */
struct vc_tile_shape {
    int rows;  /* of results */
    int pitch; /* of the table, in words; odd, so that a column spreads over the banks */
    int bytes;
    bool sums_columns;
    int pair_count;
    int one; /* always 1, but the compiler must not know that */
    struct {
        int plus, minus;
    } offsets[VC_TILE_PAIRS]; /* in bytes */
};

struct vc_tile_parameters {
    vc_focal_job job;
    vc_open_tiles open;
    int tiles_in_block;
    vc_tile_shape shape;
};

/* The input of a box of results, with the table's spare row and column. */
__device__ __forceinline__ vc_tile vc_input_tile(const vc_footprint &footprint, const vc_box &box) {
    return {box.layer, box.row - footprint.reach_rows - 1, box.col - footprint.reach_cols - 1,
            (int)box.rows + 2 * footprint.reach_rows + 1,
            (int)box.cols + 2 * footprint.reach_cols + 1};
}

/* Where the table holds the center of the thread's result (row, across). */
__device__ __forceinline__ int vc_center_index(const vc_tile_parameters &p, int row, int across) {
    return (row + p.job.footprint.reach_rows + 1) * p.shape.pitch + p.job.footprint.reach_cols + 1 +
           across * VC_WARP + vc_lane();
}

template <class Word, class Digit>
__device__ __forceinline__ void vc_running_sum(Word *line, int stride, int count, Digit digit) {
    constexpr int BATCH = 8;
    Word sum = 0;
    int i = 0;
#pragma unroll 1
    for (; i + BATCH <= count; i += BATCH) {
        Word words[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            words[k] = line[(i + k) * stride];
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            line[(i + k) * stride] = sum += digit(words[k]);
        }
    }
#pragma unroll 1
    for (; i < count; i++) {
        line[i * stride] = sum += digit(line[i * stride]);
    }
}

/* Turns the loaded words into the table of their digits. It begins and ends with a barrier. */
template <class Word, class Digit>
__device__ __forceinline__ void vc_integrate(Word *table, const vc_tile_shape &shape,
                                             const vc_tile &tile, Digit digit) {
    __syncthreads();
    for (int r = threadIdx.x; r < tile.rows; r += VC_TILE_THREADS) {
        vc_running_sum(table + r * shape.pitch, 1, tile.cols, digit);
    }
    __syncthreads();
    for (int c = threadIdx.x; shape.sums_columns && c < tile.cols; c += VC_TILE_THREADS) {
        vc_running_sum(table + c, shape.pitch, tile.rows, [](Word word) { return word; });
    }
    __syncthreads();
}

template <class Word>
__device__ __forceinline__ void vc_gather(const vc_tile_parameters &p, const Word *table, int row,
                                          Word (&sums)[VC_ACROSS]) {
    const char *origin = (const char *)(table + row * p.shape.pitch + vc_lane());
#pragma unroll
    for (int k = 0; k < VC_ACROSS; k++) {
        sums[k] = 0;
    }
#pragma unroll 2
    for (int i = 0; i < p.shape.pair_count; i++) {
        const Word *plus = (const Word *)(origin + p.shape.offsets[i].plus);
        const Word *minus = (const Word *)(origin + p.shape.offsets[i].minus);
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            sums[k] += plus[k * VC_WARP] - minus[k * VC_WARP];
        }
    }
}

/* Where every word of a table of row sums is a multiple of 2^shift, and a span's sum in that unit
 * fits 32 signed bits, 32-bit words are enough. This packs the table into such words, and ends with
 * a barrier. A chunk is written below where the next one is read. */
__device__ __forceinline__ void vc_narrow_table(uint64_t *table, int words, int shift) {
    constexpr int CHUNK = 12;
#pragma unroll 1
    for (int first = threadIdx.x; first - (int)threadIdx.x < words;
         first += CHUNK * VC_TILE_THREADS) {
        uint32_t narrow[CHUNK];
#pragma unroll
        for (int k = 0; k < CHUNK; k++) {
            const int at = first + k * VC_TILE_THREADS;
            narrow[k] = at < words ? (uint32_t)((int64_t)table[at] >> shift) : 0;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < CHUNK; k++) {
            if (first + k * VC_TILE_THREADS < words) {
                ((uint32_t *)table)[first + k * VC_TILE_THREADS] = narrow[k];
            }
        }
    }
    __syncthreads();
}

/* vc_gather for such a table. */
__device__ __forceinline__ void vc_gather_narrow(const vc_tile_parameters &p, const uint64_t *table,
                                                 int row, int shift, uint64_t (&sums)[VC_ACROSS]) {
    const char *origin = (const char *)((const uint32_t *)table + row * p.shape.pitch + vc_lane());
    int64_t totals[VC_ACROSS] = {};
#pragma unroll 4
    for (int i = 0; i < p.shape.pair_count; i++) {
        const uint32_t *plus = (const uint32_t *)(origin + (p.shape.offsets[i].plus >> 1));
        const uint32_t *minus = (const uint32_t *)(origin + (p.shape.offsets[i].minus >> 1));
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            /* One instruction widens and adds. */
            asm("mad.wide.s32 %0, %1, %2, %0;"
                : "+l"(totals[k])
                : "r"(plus[k * VC_WARP] - minus[k * VC_WARP]), "r"(p.shape.one));
        }
    }
#pragma unroll
    for (int k = 0; k < VC_ACROSS; k++) {
        sums[k] = (uint64_t)totals[k] << shift;
    }
}

/* The most rows of results for which shared memory has room, in whole turns of the warps. */
inline int64_t vc_tile_room(const vc_gpu *gpu, const vc_footprint &footprint, int word) {
    constexpr int64_t DECLARED = 256; /* beside the table */
    const int64_t pitch = VC_TILE_COLS + 2 * (int64_t)footprint.reach_cols + 1;
    const int64_t rows = ((int64_t)vc_gpu_limits(gpu)->block_shared - DECLARED) / (pitch * word) -
                         (2 * (int64_t)footprint.reach_rows + 1);
    return vc_min(footprint.pair_count, footprint.span_count) > VC_TILE_PAIRS
               ? 0
               : vc_max(rows, 0) / VC_TILE_WARPS * VC_TILE_WARPS;
}

/* Tiles get shorter while multiprocessors would stay idle. */
inline void vc_shape_tiles(const vc_gpu *gpu, const vc_footprint &footprint, const vc_box &box,
                           int word, int most_rows, vc_tile_shape &shape) {
    shape.rows = (int)vc_min(vc_tile_room(gpu, footprint, word), most_rows);
    while (shape.rows > VC_TILE_WARPS && (vc_box_pieces(&box, 1, shape.rows, VC_TILE_COLS) <
                                              vc_gpu_limits(gpu)->multiprocessors ||
                                          shape.rows - VC_TILE_WARPS >= box.rows)) {
        shape.rows -= VC_TILE_WARPS;
    }
    shape.pitch = VC_TILE_COLS + 2 * footprint.reach_cols + 1;
    shape.bytes = (shape.rows + 2 * footprint.reach_rows + 1) * shape.pitch * word;
    shape.one = 1;
    shape.sums_columns = footprint.pair_count < footprint.span_count;
    shape.pair_count = (int)vc_min(footprint.pair_count, footprint.span_count);
    for (int i = 0; i < shape.pair_count; i++) {
        const vc_corner_pair pair =
            shape.sums_columns ? footprint.pairs[i] : vc_span_ends(&footprint, footprint.spans[i]);
        shape.offsets[i].plus = (pair.row * shape.pitch + pair.plus) * word;
        shape.offsets[i].minus = (pair.row * shape.pitch + pair.minus) * word;
    }
}

/* The cost of loading, integrating and gathering one plane of a tile. */
inline double vc_plane_cost(const vc_tile_shape &shape, int word) {
    return (double)shape.bytes / word * (VC_GLOBAL_COST + 40 + 5 * word) +
           (double)shape.rows * VC_TILE_COLS * shape.pair_count * 2 * word;
}
