/* Minima and maxima in a ball, a box or any window like them, of cells that a float holds.
 *
 * Such a window is a set of centered runs along z, which grow toward its middle column. Each row of
 * the input is first reduced over runs of every length. A slice of the window across x is then the
 * slice outside it and the few runs that have grown, and the result combines the slices. */
#ifndef VC_OPS_FOCAL_VOLUME_EXTREMES_H
#define VC_OPS_FOCAL_VOLUME_EXTREMES_H
#include "sums/volume/voxels.h"

#define VC_SOLID_REACH 16 /* at most, along each axis */
#define VC_SOLID_SIDE (2 * VC_SOLID_REACH + 1)
#define VC_SOLID_COLS 128 /* of a tile with its halo, so that the reduced rows stay in L1 */
#define VC_SOLID_PITCH (VC_SOLID_COLS + 16)

/* A run that reaches `depth` layers each way, in the window's row `row`. */
typedef struct vc_depth_run {
    int8_t row, depth;
} vc_depth_run;

typedef struct vc_solid {
    vc_voxels voxels;
    int64_t rows;                     /* of a tile on the CPU */
    int32_t ends[VC_SOLID_REACH + 1]; /* in `runs`, of each slice from the outermost */
    vc_depth_run runs[(VC_SOLID_REACH + 1) * VC_SOLID_SIDE];
    bool has_depth[VC_SOLID_REACH + 1];
} vc_solid;

/* That of a grid whose plan vc_is_solid_extreme accepts. */
VC_EXTERN vc_solid vc_solid_of(const vc_grid *grid);

VC_EXTERN vicinal_status vc_solid_extremes_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#ifndef __CUDACC__
#include "base/isa.h"

/* The rows of scratch: a ring of layers, a ring of reduced rows, the slices, and the results with
 * their spare room. */
VC_INLINE int64_t vc_solid_rows(const vc_grid *grid, int64_t rows, int64_t firsts[3]) {
    firsts[0] = (2 * grid->reach_layers + 1) * (rows + 2 * grid->reach_rows);
    firsts[1] = firsts[0] + (2 * grid->reach_rows + 1) * (grid->reach_layers + 1);
    firsts[2] = firsts[1] + grid->reach_cols + 1;
    return firsts[2] + 5;
}

/* Whether these kernels take a plan. */
bool vc_is_solid_extreme(const vc_grid *grid, const vc_focal_plan *plan);

vc_host_work vc_solid_extremes_cpu;
vc_tile_kernel VC_EVERY_LEVEL(vc_solid_extremes);
#endif

#endif
