/* Window sums on the GPU. A window that is symmetric top to bottom rolls down ribbons of the grid.
 * Other windows, and ribbons that the rolling kernel cannot settle, are summed on tiles in shared
 * memory or, if the window is too large for that, from tables in device memory. */
#ifndef VC_SUMS_CUDA_GPU_H
#define VC_SUMS_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "sums/plan.h"

#define VC_TILE_COLS 128
#define VC_RIBBON_COLS 256

/* A grid whose tables are on the device. */
typedef struct vc_focal_job {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    vc_footprint footprint;
} vc_focal_job;

/* A flag on the device for each ribbon, which is nonzero if the ribbon is open: left to a more
 * general method. */
typedef struct vc_open_ribbons {
    uint8_t *flags; /* NULL where no ribbon can stay open */
    int rows;       /* of a ribbon; 0 if the window or the device does not allow ribbons */
    size_t count;
} vc_open_ribbons;

/* Launches a ribbon kernel and describes its ribbons in `open`, or does nothing if the kernel
 * cannot take this job. Here and below, `footprint` is the host's copy of the job's. */
typedef vicinal_status vc_ribbon_launcher(vc_gpu *gpu, const vc_focal_job *job,
                                          const vc_footprint *footprint, vc_open_ribbons *open);
VC_EXTERN vc_ribbon_launcher vc_sum_ribbons;

/* Tries the given ribbon kernel, and computes what that leaves from exact sums. */
VC_EXTERN vicinal_status vc_run_sum_kernels(vc_gpu *gpu, const vc_grid *grid,
                                            vc_ribbon_launcher *ribbons);

/* With flags, only the tiles that meet an open ribbon are computed. */
VC_EXTERN bool vc_limb_tiles_fit(const vc_gpu *gpu, const vc_focal_spec *spec,
                                 const vc_footprint *footprint);
VC_EXTERN vicinal_status vc_limb_tiles(vc_gpu *gpu, const vc_focal_job *job,
                                       const vc_footprint *footprint, vc_open_ribbons open);

VC_EXTERN bool vc_class_tiles_fit(const vc_gpu *gpu, const vc_focal_spec *spec,
                                  const vc_footprint *footprint);
VC_EXTERN vicinal_status vc_class_tiles(vc_gpu *gpu, const vc_focal_job *job,
                                        const vc_footprint *footprint);

/* Counts cells, for statistics that need counts beside their own work. A tally is a word for each
 * result of a box, in raster order: the window's valid cells in its upper half, and in its lower
 * half those of them in the `listed` range, which may be NULL. */
VC_EXTERN vicinal_status vc_tally_windows(vc_gpu *gpu, const vc_source *source, const vc_box *box,
                                          const vc_footprint *footprint,
                                          const vc_class_range *listed, uint64_t *tallies);

/* Cuts a grid into pieces of one layer, and calls `work` on each with device memory that is
 * separate from the scratch. It holds `result_bytes` for each result, followed by `input_bytes` for
 * each cell that the piece's windows reach. */
typedef vicinal_status vc_piece_work(vc_gpu *gpu, const vc_grid *piece, char *memory,
                                     const void *state);
VC_EXTERN vicinal_status vc_run_pieces(vc_gpu *gpu, const vc_grid *grid, int result_bytes,
                                       int input_bytes, vc_piece_work *work, const void *state);

VC_EXTERN vicinal_status vc_wide_windows(vc_gpu *gpu, const vc_focal_job *job);

#endif
