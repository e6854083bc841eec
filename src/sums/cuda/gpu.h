/* Window sums on the GPU. A quick kernel sums tiles in 32-bit words. The tiles that it cannot
 * settle are summed in 64-bit limbs. A window that is too large for shared memory is summed in
 * device memory, from a table or by a transform. */
#ifndef VC_SUMS_CUDA_GPU_H
#define VC_SUMS_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "sums/plan.h"

#define VC_TILE_COLS 128

/* A grid whose tables are on the device. */
typedef struct vc_focal_job {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    vc_footprint footprint;
} vc_focal_job;

/* A flag on the device for each of a quick kernel's tiles, which is nonzero if the tile is open:
 * left to a more general method. */
typedef struct vc_open_tiles {
    uint8_t *flags; /* NULL where no tile can stay open */
    int rows, cols; /* of a tile; 0 if the kernel has not run */
    size_t count;
} vc_open_tiles;

/* Launches a quick kernel and describes its tiles in `open`, or does nothing if the kernel cannot
 * take this job. Here and below, `footprint` is the host's copy of the job's. */
typedef vicinal_status vc_quick_launcher(vc_gpu *gpu, const vc_focal_job *job,
                                         const vc_footprint *footprint, vc_open_tiles *open);
VC_EXTERN vc_quick_launcher vc_outline_tiles;

/* Whether vc_outline_tiles takes all of a grid whose spec rounds. */
VC_EXTERN bool vc_outline_tiles_round(const vc_gpu *gpu, const vc_grid *grid);

/* Gives a grid's job, with its tables placed on the device. */
VC_EXTERN vicinal_status vc_place_focal_job(vc_gpu *gpu, const vc_grid *grid, vc_focal_job *job);

/* Tries the given quick kernel, and computes what that leaves from exact sums. */
VC_EXTERN vicinal_status vc_run_sum_kernels(vc_gpu *gpu, const vc_grid *grid,
                                            vc_quick_launcher *quick);

/* With flags, only the tiles that meet an open one are computed. */
VC_EXTERN bool vc_limb_tiles_fit(const vc_gpu *gpu, const vc_focal_spec *spec,
                                 const vc_footprint *footprint);
VC_EXTERN vicinal_status vc_limb_tiles(vc_gpu *gpu, const vc_focal_job *job,
                                       const vc_footprint *footprint, vc_open_tiles open);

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

/* The cells that a piece's windows reach. */
VC_INLINE vc_box vc_reached_box(const vc_grid *piece) {
    const vc_box *box = &piece->targets->box;
    const vc_box reached = {
        0, box->row - piece->reach_rows,      box->col - piece->reach_cols,
        1, box->rows + 2 * piece->reach_rows, box->cols + 2 * piece->reach_cols};
    return reached;
}

VC_EXTERN vicinal_status vc_wide_windows(vc_gpu *gpu, const vc_focal_job *job);

#endif
