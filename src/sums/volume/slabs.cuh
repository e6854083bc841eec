/* For kernels over 3×3×3 cells. A thread takes one row and column through a run of layers, and
 * reads the nine cells around them in each. */
#pragma once

#include "engine/cuda/each.cuh"
#include "sums/volume/voxels.h"

constexpr int VC_SLAB_RUN = 32; /* layers */
constexpr int VC_SLAB_ROWS = 8; /* of a block, each of which is a warp */

template <class Real> struct VcSlabReader {
    const vc_voxels &v;
    int64_t y, x;
    int64_t row_at[3]; /* in bytes */
    int32_t col_at[3]; /* from the middle column, which the rows include */
    bool is_plain;     /* all nine exist, and have no mask */

    __device__ __forceinline__ VcSlabReader(const vc_voxels &given, int64_t row, int64_t col)
        : v(given), y(row), x(col), is_plain(!given.source.mask.data) {
        const vc_cells &cells = v.source.cells;
        const int64_t middle = vc_locate(&v.source.x, x) * cells.col_stride;
        VC_UNROLL for (int i = 0; i < 3; i++) {
            const int64_t own_row = vc_locate(&v.source.y, y + i - 1);
            const int64_t own_col = vc_locate(&v.source.x, x + i - 1);
            const int64_t aside = own_col * cells.col_stride - middle;
            row_at[i] = own_row * cells.row_stride + middle;
            col_at[i] = (int32_t)aside;
            is_plain &= own_row != VC_OUTSIDE && own_col != VC_OUTSIDE && col_at[i] == aside;
        }
    }

    __device__ __forceinline__ void read_as(const char *layer, vicinal_type type,
                                            Real (&cells)[9]) const {
        const int size = vc_type_size(type);
        VC_UNROLL for (int i = 0; i < 9; i++) {
            const uint64_t bits =
                vc_read_bits(layer + row_at[i / 3] + (i % 3 == 1 ? 0 : col_at[i % 3]), size);
            const Real value = sizeof(Real) == 4 ? (Real)vc_bits_float_value(bits, type)
                                                 : (Real)vc_bits_value(bits, type);
            cells[i] = vc_bits_are_nodata(bits, size, v.source.nodata_mask, v.source.nodata_bits)
                           ? (Real)NAN
                           : value;
        }
    }

    /* In raster order, with NaN for an invalid cell. */
    __device__ __forceinline__ void read(int64_t z, Real (&cells)[9]) const {
        const int64_t layer = vc_locate_layer(&v.z, z);
        if (is_plain && layer != VC_OUTSIDE) {
            const char *first = vc_cell_at(&v.source.cells, layer, 0, 0);
#define READ(type)                                                                                 \
    if (sizeof(Real) == 8 || vc_type_fits_float(type)) {                                           \
        read_as(first, type, cells);                                                               \
    }
            VC_WITH_TYPE(v.source.type, READ)
#undef READ
            return;
        }
#pragma unroll 1
        for (int i = 0; i < 9; i++) {
            const int64_t row = vc_locate(&v.source.y, y + i / 3 - 1);
            const int64_t col = vc_locate(&v.source.x, x + i % 3 - 1);
            uint64_t bits = 0;
            const bool is_valid =
                vc_volume_read(&v.source, &v.z, v.source.type, layer, row, col, &bits);
            const bool is_beyond = (layer | row | col) < 0;
            VC_UNROLL for (int k = 1; k < 9; k++) { cells[k - 1] = cells[k]; }
            cells[8] = (Real)(!is_valid   ? NAN
                              : is_beyond ? v.beyond
                                          : vc_bits_value(bits, v.source.type));
        }
    }
};

/* `Body` has the member function walk(first layer, end layer, row, column). */
template <class Body> struct VcEachRun {
    vc_box box;
    uint32_t across, down;
    Body body;

    __device__ void operator()(int64_t i) const {
        const int64_t block = i / (VC_SLAB_ROWS * VC_WARP);
        const int64_t row = block / across % down * VC_SLAB_ROWS + vc_warp();
        const int64_t col = block % across * VC_WARP + vc_lane();
        const int64_t first = box.layer + block / across / down * VC_SLAB_RUN;
        if (row < box.rows && col < box.cols) {
            body.walk(first, vc_min(first + VC_SLAB_RUN, box.layer + box.layers), box.row + row,
                      box.col + col);
        }
    }
};

/* `cost` is that of one result. */
template <class Body>
static vicinal_status vc_walk_slabs(vc_gpu *gpu, const vc_box &box, double cost, const Body &body) {
    constexpr int THREADS = VC_SLAB_ROWS * VC_WARP;
    return vc_for_each<THREADS>(
        gpu, vc_box_pieces(&box, VC_SLAB_RUN, VC_SLAB_ROWS, VC_WARP) * THREADS, cost * VC_SLAB_RUN,
        VcEachRun<Body>{box, (uint32_t)vc_ceil_div(box.cols, VC_WARP),
                        (uint32_t)vc_ceil_div(box.rows, VC_SLAB_ROWS), body});
}
