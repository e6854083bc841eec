/* A summed-area table in shared memory, and window sums from it, as footprint.h describes.
 * A warp computes a row of the tile: each thread four results, a warp's width apart. */
#pragma once

#include "cuda/tile.cuh"
#include "focal/gpu.h"

constexpr int VC_TILE_WARPS = 16;
constexpr int VC_TILE_THREADS = VC_TILE_WARPS * VC_WARP;
constexpr int VC_ACROSS = VC_TILE_COLS / VC_WARP;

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
__device__ __forceinline__ void vc_integrate(Word *table, int pitch, int rows, int cols,
                                             Digit digit) {
    __syncthreads();
    for (int c = threadIdx.x; c < cols; c += VC_TILE_THREADS) {
        vc_running_sum(table + c, pitch, rows, digit);
    }
    __syncthreads();
    for (int r = threadIdx.x; r < rows; r += VC_TILE_THREADS) {
        vc_running_sum(table + r * pitch, 1, cols, [](Word word) { return word; });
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
    for (int i = 0; i < p.job.footprint.pair_count; i++) {
        const Word *plus = (const Word *)(origin + p.shape.offsets[i].plus);
        const Word *minus = (const Word *)(origin + p.shape.offsets[i].minus);
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            sums[k] += plus[k * VC_WARP] - minus[k * VC_WARP];
        }
    }
}

/* The cost of loading, integrating and gathering one plane of a tile. */
inline double vc_plane_cost(const vc_focal_job &job, const vc_tile_shape &shape, int word) {
    return (double)shape.bytes / word * (VC_GLOBAL_COST + 40 + 5 * word) +
           (double)shape.rows * VC_TILE_COLS * job.footprint.pair_count * 2 * word;
}
