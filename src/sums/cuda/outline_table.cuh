/* A block's table of 32-bit sums (see outline.h): loading it, integrating it, and summing windows
 * from it. Its first row and column are never loaded, since whatever they hold cancels. */
#pragma once

#include "engine/cuda/column.cuh"
#include "sums/cuda/outline.h"
#include "sums/cuda/table.cuh"

struct VcOutlineTable {
    static constexpr int RUN = VC_OUTLINE_RUN;

    const vc_focal_job &job;
    const vc_outline &outline;
    uint32_t *words;

    /* Calls put(word, bits, valid) for each cell that the windows of a box reach. */
    template <int SIZE, class Put>
    __device__ __forceinline__ void load(const vc_box &box, Put put) const {
        const vc_footprint &footprint = job.footprint;
        const unsigned cols = (unsigned)box.cols + 2 * footprint.reach_cols;
        const int rows = (int)box.rows + 2 * footprint.reach_rows;
        const int step = (int)(blockDim.x / cols) * RUN;
        const int first = (int)(threadIdx.x / cols) * RUN;
        const int col = (int)(threadIdx.x % cols);
        const VcColumn column(job.source, box.layer, box.row - footprint.reach_rows,
                              box.col - footprint.reach_cols + col);
        uint32_t *own = words + (col + 1) * outline.tile.pitch + 1;
#pragma unroll 1
        for (int row = first < step ? first : rows; row < rows; row += step) {
            column.read<RUN, SIZE>(
                row, [&](int i, uint64_t bits, bool valid) { put(own[row + i], bits, valid); });
        }
    }

    /* Turns the loaded words into the table of their digits. It begins and ends with a barrier. */
    template <class Digit> __device__ __forceinline__ void integrate(Digit digit) const {
        __syncthreads();
        for (int c = threadIdx.x; c < outline.tile.width; c += blockDim.x) {
            vc_running_sum(words + c * outline.tile.pitch, 1, outline.tile.height, digit);
        }
        __syncthreads();
        for (int r = threadIdx.x; r < outline.tile.height; r += blockDim.x) {
            vc_running_sum(words + r, outline.tile.pitch, outline.tile.width,
                           [](uint32_t word) { return word; });
        }
        __syncthreads();
    }

    __device__ __forceinline__ static const uint32_t *tapped(const uint32_t *own, uint32_t bytes) {
        return (const uint32_t *)((const char *)own + bytes);
    }

    template <int COUNT>
    __device__ __forceinline__ void add_taps(const uint32_t *own, int kind,
                                             uint32_t (&sums)[COUNT]) const {
        const int end = outline.ends[kind];
#pragma unroll 2
        for (int t = kind ? outline.ends[kind - 1] : 0; t < end; t++) {
            const uint32_t *plus = tapped(own, outline.taps[t].plus);
            const uint32_t *minus = tapped(own, outline.taps[t].minus);
            VC_UNROLL for (int i = 0; i < COUNT; i++) { sums[i] += plus[i] - minus[i]; }
        }
    }

    /* The sums of a run of windows, modulo 2^32. Whole warps call it. */
    __device__ __forceinline__ void gather(const uint32_t *own, int first,
                                           uint32_t (&sums)[RUN]) const {
        own += first;
        VC_UNROLL for (uint32_t &sum : sums) { sum = 0; }
        if (outline.ends[VC_STEPS_ACROSS]) {
            add_taps(own, VC_STEPS_ACROSS, sums);
            VC_UNROLL for (uint32_t &sum : sums) {
                sum = __shfl_down_sync(VC_ALL_LANES, sum, 1) - sum;
            }
        }
        if (outline.ends[VC_STEPS_DOWN] > outline.ends[VC_STEPS_ACROSS]) {
            uint32_t steps[RUN + 1] = {};
            add_taps(own, VC_STEPS_DOWN, steps);
            VC_UNROLL for (int i = 0; i < RUN; i++) { sums[i] += steps[i + 1] - steps[i]; }
        }
        add_taps(own, VC_LONE_CORNERS, sums);
    }

    /* Widens the sums of a warp's row of windows, which may have wrapped. The warp adds up the
     * spans of the first window, and then the changes from each window to the next. `widen` gives a
     * span's sum or a change in 64 bits. */
    template <class Widen>
    __device__ __forceinline__ uint64_t widen_row(const uint32_t *own, uint32_t sum,
                                                  Widen widen) const {
        const uint32_t *first = own - vc_lane() * outline.tile.pitch;
        const vc_tap *spans = outline.taps + outline.ends[VC_LONE_CORNERS];
        uint64_t start = 0;
#pragma unroll 1
        for (int t = vc_lane(); t < job.footprint.span_count; t += VC_WARP) {
            const uint32_t *plus = tapped(first, spans[t].plus);
            const uint32_t *minus = tapped(first, spans[t].minus);
            start += widen(plus[0] - plus[-1] - minus[0] + minus[-1]);
        }
        return vc_warp_reduce(start, [](uint64_t a, uint64_t b) { return a + b; }) +
               vc_warp_running_sum(widen(sum - __shfl_up_sync(VC_ALL_LANES, sum, 1)));
    }
};
