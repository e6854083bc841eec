/* Gaussian weights in a volume.
 *
 * The order of the sum fixes its bits. It is that of a separable window in a plane (see
 * weighted/arithmetic.h), and the layers' totals are then added from the first:
 * total = fma(u, layer's total, total). Each axis's factors are scaled by a power of two so that
 * their sum is below 1. So no total overflows, and a sum is scaled back at the end. */
#ifndef VC_OPS_FOCAL_VOLUME_GAUSSIAN_H
#define VC_OPS_FOCAL_VOLUME_GAUSSIAN_H
#include "sums/volume/voxels.h"

/* What is summed: the values, 1 for each valid cell, and that again with factors of 1. */
enum { VC_BELL_VALUES, VC_BELL_WEIGHTS, VC_BELL_COUNTS, VC_BELL_CHANNELS };

typedef struct vc_bell {
    bool is_single;
    int channels; /* those that can matter */
    int32_t taps[3];
    double unscale;
    /* Those of the layers, the rows and the columns, in the type of the arithmetic. After them
     * comes a 1 for each tap of the longest axis. */
    const char *factors;
    size_t bytes;
} vc_bell;

VC_INLINE const void *vc_bell_factors(const vc_bell *b, int channel, int axis) {
    const int before = channel == VC_BELL_COUNTS ? 3 : axis;
    const int64_t first =
        (before > 0) * b->taps[0] + (before > 1) * b->taps[1] + (before > 2) * b->taps[2];
    return b->factors + first * (b->is_single ? 4 : 8);
}

/* Release `factors` afterwards. */
VC_EXTERN vicinal_status vc_bell_build(vicinal_context *context, const vc_grid *grid,
                                       vc_bell *bell);

/* A result in the type of its arguments, or NaN. Up to a `min_valid` of 1, the weights tell whether
 * there are enough cells. */
#define VC_BELL_RESULT(is_sum, is_enough, total, weights, unscale)                                 \
    (!(is_enough) ? NAN : ((is_sum) ? (total) * (unscale) : (total) / (weights)) + 0)

VC_EXTERN void vc_bell_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                 vc_worker *worker);
VC_EXTERN vicinal_status vc_bell_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_bell_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* One pass over a volume that seems to have no invalid cell. *is_done is false if it has, or if no
 * kernel suits it. */
VC_EXTERN vicinal_status vc_bell_in_one_pass(struct vc_gpu *gpu, const vc_grid *grid,
                                             const vc_bell *bell, bool *is_done);

#ifndef __CUDACC__
#include "base/isa.h"

#define VC_BELL_COLS 128
#define VC_BELL_BATCH                                                                              \
    8 /* layers that are finished together, from rows that stay in the L1 cache                    \
       */

typedef struct vc_bell_tiles {
    vc_bell bell;
    vc_voxels voxels;
    int64_t rows;
    int64_t ring;                                  /* its layers */
    size_t raw, line, across, planes, slots, sums; /* in a thread's scratch */
} vc_bell_tiles;

vc_tile_kernel VC_EVERY_LEVEL(vc_bell_floats), VC_EVERY_LEVEL(vc_bell_doubles);
#endif

#endif
