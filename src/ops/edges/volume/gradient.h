/* The gradient in a volume. Its arithmetic is in float64 for every input, and is rounded once. */
#ifndef VC_OPS_EDGES_VOLUME_GRADIENT_H
#define VC_OPS_EDGES_VOLUME_GRADIENT_H
#include "ops/edges/plan.h"
#include "sums/volume/voxels.h"

/* A grid's plan. A grid has at most two targets, so gz takes a run of its own. */
typedef struct vc_slope_spec {
    vc_edge_spec plane;
    int64_t front, back; /* the layers of its frame */
    bool gives_gz;
    bool is_single; /* the magnitude is a float32, also where only a threshold sees it */
} vc_slope_spec;

typedef struct vc_slope {
    double x, y, z;
} vc_slope;

VC_INLINE double vc_smooth_three(const vc_edge_spec *spec, double a, double b, double c) {
    return (a + c) * spec->side + b * spec->middle;
}

/* Of 27 cells in raster order, along the axis on which they lie `step` apart. It is smoothed along
 * `inner` first. */
VC_INLINE double vc_volume_derivative(const vc_edge_spec *spec, const double cells[27], int step,
                                      int inner, int outer) {
    double lines[3];
    VC_UNROLL for (int i = 0; i < 3; i++) {
        const double *at = cells + 13 + (i - 1) * outer;
        lines[i] = vc_smooth_three(spec, at[step - inner] - at[-step - inner], at[step] - at[-step],
                                   at[step + inner] - at[inner - step]);
    }
    return vc_smooth_three(spec, lines[0], lines[1], lines[2]);
}

/* All three are NaN if one is, or the center. */
VC_INLINE vc_slope vc_slope_of(const vc_edge_spec *spec, const double cells[27]) {
    const double x = vc_volume_derivative(spec, cells, 1, 3, 9);
    const double y = vc_volume_derivative(spec, cells, 3, 1, 9);
    const double z = vc_volume_derivative(spec, cells, 9, 1, 3);
    const bool is_valid = (x == x) & (y == y) & (z == z) & (cells[13] == cells[13]);
    const vc_slope slope = {is_valid ? x : NAN, is_valid ? y : NAN, is_valid ? z : NAN};
    return slope;
}

/* The squares are scaled by a power of two where they would leave the range. */
VC_INLINE double vc_slope_length(vc_slope g, bool is_l2) {
    const double sum = fabs(g.x) + fabs(g.y) + fabs(g.z);
    const double scale = sum > 0x1p400 ? 0x1p-800 : sum < 0x1p-400 ? 0x1p800 : 1;
    const double back = sum > 0x1p400 ? 0x1p800 : sum < 0x1p-400 ? 0x1p-800 : 1;
    const vc_slope s = {g.x * scale, g.y * scale, g.z * scale};
    return is_l2 ? sqrt(s.x * s.x + s.y * s.y + s.z * s.z) * back : sum;
}

VC_INLINE double vc_slope_edge(const vc_slope_spec *spec, double length) {
    const double level = spec->plane.low;
    return (spec->is_single ? (float)length > (float)level : length > level) ? 255 : 0;
}

/* What the first target gets. The second gets gy. */
VC_INLINE double vc_first_result(const vc_slope_spec *spec, vc_edge_result result, bool is_l2,
                                 vc_slope g) {
    if (result == VC_GRADIENT) {
        return spec->gives_gz ? g.z : g.x;
    }
    const double length = vc_slope_length(g, is_l2);
    return result == VC_MAGNITUDE ? length : vc_slope_edge(spec, length);
}

VC_INLINE bool vc_in_volume_frame(const vc_slope_spec *spec, int64_t z, int64_t y, int64_t x) {
    return z >= spec->front && z < spec->back && vc_in_frame(&spec->plane, y, x);
}

/* A missing integer is the least. */
VC_INLINE void vc_store_slope(char *cell, vicinal_type type, double value) {
    if (type == VICINAL_FLOAT32) {
        *(float *)cell = value == value ? (float)value : NAN;
    } else if (type == VICINAL_FLOAT64) {
        *(double *)cell = value == value ? value : NAN;
    } else if (type == VICINAL_INT64) {
        *(int64_t *)cell = (int64_t)(value == value ? value : -0x1p63);
    } else {
        const double least = type == VICINAL_INT32 ? -0x1p31 : -0x1p15;
        vc_write_bits(cell, vc_type_size(type),
                      (uint32_t)(int32_t)(value == value ? value : least));
    }
}

VC_INLINE vc_voxels vc_slope_voxels(const vc_grid *grid) {
    const vc_voxels voxels = {grid->source, grid->z, 0, false, 0, NULL};
    return voxels;
}

#ifndef __CUDACC__
#include "base/isa.h"

#define VC_SLOPE_ROWS 16
#define VC_SLOPE_COLS 512
#define VC_SLOPE_PITCH (VC_SLOPE_COLS + 8)

typedef struct vc_slope_scratch {
    double values[3][VC_SLOPE_ROWS + 2][VC_SLOPE_PITCH]; /* a ring of layers */
    double results[2][VC_SLOPE_PITCH];
    char spare[16 * VC_SLOPE_PITCH];
} vc_slope_scratch;

vc_tile_kernel VC_EVERY_LEVEL(vc_volume_slopes);

/* Completes a grid that has the plan of a plane, and runs it. */
vicinal_status vc_run_slopes(vicinal_context *context, vc_grid *grid, double threshold,
                             bool gives_gz);
#endif

VC_EXTERN vicinal_status vc_volume_slopes_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
