/* Medians of 3×3×3 cells that a float holds. The nine cells of a slab through the window are
 * sorted once, for the three windows that hold it. An invalid cell is infinite, so that it sorts
 * last. */
#ifndef VC_OPS_FOCAL_VOLUME_MEDIAN_H
#define VC_OPS_FOCAL_VOLUME_MEDIAN_H
#include "ops/focal/order/arithmetic.h"
#include "sums/volume/voxels.h"

/* clang-format off */
/* Networks as in order/squares.h. The second is Batcher's merge of wires 0 to 8 with 9 to 17, less
 * what the ranks 4 to 13 do not need. Those end on the wires named. */
#define VC_SORT_9(X) \
    X(0, 1) X(3, 4) X(6, 7) X(1, 2) X(4, 5) X(7, 8) X(0, 1) X(3, 4) X(6, 7) X(0, 3) X(3, 6) \
    X(0, 3) X(1, 4) X(4, 7) X(1, 4) X(2, 5) X(5, 8) X(2, 5) X(1, 3) X(5, 7) X(2, 6) X(4, 6) \
    X(2, 4) X(2, 3) X(5, 6)
#define VC_MERGE_9(X) \
    X(0, 9) X(8, 17) X(8, 9) X(4, 13) X(4, 8) X(13, 9) X(2, 11) X(6, 15) X(6, 11) X(2, 4) \
    X(6, 8) X(11, 13) X(15, 9) X(1, 10) X(5, 14) X(5, 10) X(3, 12) X(7, 16) X(7, 12) X(3, 5) \
    X(7, 10) X(12, 14) X(3, 4) X(5, 6) X(7, 8) X(10, 11) X(12, 13) X(14, 15)
#define VC_MERGED_WIRES 4, 5, 6, 7, 8, 10, 11, 12, 13, 14
/* clang-format on */

#ifdef __CUDA_ARCH__
VC_INLINE float vc_lesser(float a, float b) { return fminf(a, b); }
VC_INLINE float vc_greater(float a, float b) { return fmaxf(a, b); }
#else
VC_INLINE float vc_lesser(float a, float b) { return a < b ? a : b; }
VC_INLINE float vc_greater(float a, float b) { return a > b ? a : b; }
#endif

#define VC_EXCHANGE(i, j)                                                                          \
    {                                                                                              \
        const float low = vc_lesser(wires[i], wires[j]);                                           \
        wires[j] = vc_greater(wires[i], wires[j]);                                                 \
        wires[i] = low;                                                                            \
    }

VC_INLINE void vc_sort_slab(float wires[9]){VC_SORT_9(VC_EXCHANGE)}

/* The median of three sorted slabs, which it overwrites. It is the least of the values that close
 * a choice of 14 cells: some from the last slab, and the rest from the other two. */
VC_INLINE float vc_median_of_slabs(float wires[27]) {
    const int merged[] = {VC_MERGED_WIRES};
    VC_MERGE_9(VC_EXCHANGE)
    float median = wires[merged[9]];
    VC_UNROLL for (int i = 0; i < 9; i++) {
        median = vc_lesser(median, vc_greater(wires[merged[8 - i]], wires[18 + i]));
    }
    return median + 0.0F;
}

/* The same for `count` valid cells, by merging the slabs one cell at a time. */
VC_OUTLINE double vc_median_with_holes(const float slabs[27], uint32_t count,
                                       vc_quantile quantile) {
    const vc_position p = vc_position_of(quantile, count);
    int taken[3] = {0, 0, 0};
    float last = 0;
    float before = 0;
    for (uint32_t rank = 0; rank <= p.low + (p.share > 0); rank++) {
        float next[3];
        VC_UNROLL for (int i = 0; i < 3; i++) {
            next[i] = taken[i] < 9 ? slabs[9 * i + taken[i]] : INFINITY;
        }
        before = last;
        last = vc_lesser(next[0], vc_lesser(next[1], next[2]));
        taken[0] += next[0] == last;
        taken[1] += next[0] != last && next[1] == last;
        taken[2] += next[0] != last && next[1] != last;
    }
    return vc_between((p.share > 0 ? before : last) + 0.0, last + 0.0, p.share);
}

#ifndef __CUDACC__
#include "base/isa.h"

#define VC_CUBE_ROWS 16
#define VC_CUBE_COLS 512
#define VC_CUBE_PITCH (VC_CUBE_COLS + 16)

typedef struct vc_cube_scratch {
    float values[3][VC_CUBE_ROWS + 2][VC_CUBE_PITCH]; /* a ring of layers */
    float valid[3][VC_CUBE_ROWS + 2][VC_CUBE_PITCH];  /* 1 or 0, where a layer needs it */
    float sorted[9][VC_CUBE_PITCH];
    float counts[VC_CUBE_PITCH], medians[VC_CUBE_PITCH];
    char spare[16 * VC_CUBE_PITCH];
} vc_cube_scratch;

vc_tile_kernel VC_EVERY_LEVEL(vc_cube_medians);
#endif

VC_EXTERN vicinal_status vc_cube_medians_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
