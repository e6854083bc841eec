/* The CUDA path. A window whose tile fits in shared memory is summed there; a larger one is summed
 * from tables in device memory. */
#ifndef VC_FOCAL_GPU_H
#define VC_FOCAL_GPU_H

#include "cuda/gpu.h"
#include "focal/plan.h"

#define VC_TILE_COLS 128
#define VC_TILE_PAIRS 256

/* A grid whose tables are on the device. */
typedef struct vc_focal_job {
    vc_source source;
    vc_target target;
    vc_focal_rule rule;
    vc_footprint footprint;
} vc_focal_job;

/* How a kernel's tiles lie in shared memory. */
typedef struct vc_tile_shape {
    int rows;  /* of results */
    int pitch; /* of the table, in words; odd, so that a column spreads over the banks */
    int bytes;
    struct {
        int plus, minus;
    } offsets[VC_TILE_PAIRS]; /* of each corner pair, in bytes */
} vc_tile_shape;

/* For each of the habitat kernel's tiles, nonzero if it must be summed exactly. */
typedef struct vc_open_tiles {
    uint8_t *flags; /* NULL where no tile can stay open */
    int rows;       /* of those tiles */
} vc_open_tiles;

/* The most rows of results in a block's table. */
#define VC_HABITAT_TILE_ROWS 128
#define VC_LIMB_TILE_ROWS 96

/* With classes, a block takes two tiles, one in each half of its words. */
VC_EXTERN vicinal_status vc_habitat_tiles_cuda(vc_gpu *gpu, const vc_focal_job *job,
                                               const vc_tile_shape *shape, vc_open_tiles open);

/* With flags, only the open tiles are computed. */
VC_EXTERN vicinal_status vc_limb_tiles_cuda(vc_gpu *gpu, const vc_focal_job *job,
                                            const vc_tile_shape *shape, vc_open_tiles open);

VC_EXTERN vicinal_status vc_wide_windows_cuda(vc_gpu *gpu, const vc_focal_job *job);

#endif
