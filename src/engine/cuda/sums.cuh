/* Prefix sums over all the threads of a launch, in one pass. Each block sums its own threads'
 * values, and the last block to finish turns the blocks' totals into their bases. Later kernels add
 * a block's base to the sums within it. */
#pragma once

#include "base/atomic.h"
#include "engine/cuda/tile.cuh"

struct vc_sums {
    vc_counter *bases;    /* for each block, and then the total */
    vc_counter *finished; /* counts the finished blocks; 0 at the start */
    int64_t blocks;
};

/* Gives the sum of the threads before this one, and sets `total`. Every thread calls it. */
__device__ __forceinline__ vc_counter vc_block_sums(vc_counter value, vc_counter *total) {
    __shared__ vc_counter of_warp[VC_WARP];
    const vc_counter own = vc_warp_running_sum(value);
    if (vc_lane() == VC_WARP - 1) {
        of_warp[vc_warp()] = own;
    }
    __syncthreads();
    const vc_counter warps = vc_warp_running_sum(vc_lane() < vc_warps() ? of_warp[vc_lane()] : 0);
    const vc_counter before = __shfl_sync(VC_ALL_LANES, warps, max(vc_warp() - 1, 0));
    *total = __shfl_sync(VC_ALL_LANES, warps, VC_WARP - 1);
    __syncthreads();
    return own - value + (vc_warp() ? before : 0);
}

/* Every thread calls it, after a barrier that follows the block's other writes. It is true in one
 * thread of the last block, which then sees all blocks' writes, and has the sum of all blocks in
 * `total`. */
__device__ __forceinline__ bool vc_finish_sums(const vc_sums &sums, int64_t block,
                                               vc_counter *total) {
    constexpr int EACH = 8;
    bool is_last = false;
    if (threadIdx.x == 0) {
        sums.bases[block] = *total;
        __threadfence();
        is_last = atomicAdd(sums.finished, 1) == (vc_counter)sums.blocks - 1;
    }
    if (!__syncthreads_or(is_last)) {
        return false;
    }
    __threadfence();
    *total = 0;
    for (int64_t first = 0; first <= sums.blocks; first += EACH * blockDim.x) {
        const int64_t own = first + EACH * threadIdx.x;
        vc_counter values[EACH];
        vc_counter sum = 0;
        vc_counter added = 0;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            sum += values[k] = own + k < sums.blocks ? __ldcg(sums.bases + own + k) : 0;
        }
        sum = *total + vc_block_sums(sum, &added);
#pragma unroll
        for (int k = 0; k < EACH; sum += values[k++]) {
            if (own + k <= sums.blocks) {
                sums.bases[own + k] = sum;
            }
        }
        *total += added;
    }
    return is_last;
}

/* vc_block_sums and then vc_finish_sums. Gives the sum of the block's threads before this one. The
 * sum of all goes to `answer`, unless that is NULL. */
__device__ __forceinline__ vc_counter vc_launch_sums(const vc_sums &sums, int64_t block,
                                                     vc_counter value, vc_counter *answer) {
    vc_counter total = 0;
    const vc_counter before = vc_block_sums(value, &total);
    if (vc_finish_sums(sums, block, &total) && answer) {
        *answer = total;
    }
    return before;
}
