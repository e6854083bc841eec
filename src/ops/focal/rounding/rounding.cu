/* Rounding on the GPU. A warp takes a stretch of a row. */
#include "engine/cuda/each.cuh"
#include "ops/focal/rounding/rounding.h"

namespace {

constexpr int CELLS = 8; /* for each thread */

template <class Real> struct Rounder {
    vc_focal_spec spec;
    vc_source source;
    vc_target target;
    int64_t across; /* warps */

    template <vicinal_type TYPE>
    __device__ void round_cells(const Real *values, int64_t count, char *out) const {
        Real read[CELLS];
        VC_UNROLL for (int i = 0; i < CELLS; i++) {
            read[i] = i * VC_WARP < count ? values[i * VC_WARP] : 0;
        }
        VC_UNROLL for (int i = 0; i < CELLS; i++) {
            if (i * VC_WARP < count) {
                vc_write_bits(out + i * VC_WARP * target.cells.col_stride, vc_type_size(TYPE),
                              vc_round_result(&spec, read[i], TYPE));
            }
        }
    }

    __device__ void operator()(int64_t thread) const {
        const vc_box &box = target.box;
        const int64_t row = thread / VC_WARP / across;
        const int64_t col = (thread / VC_WARP - row * across) * CELLS * VC_WARP + thread % VC_WARP;
        const int64_t layer = box.layers == 1 ? 0 : row / box.rows;
        if (row < box.layers * box.rows) {
            const Real *values = (const Real *)vc_cell_at(&source.cells, box.layer + layer,
                                                          row - layer * box.rows, col);
            char *out = vc_cell_at(&target.cells, layer, row - layer * box.rows, col);
#define ROUND(type) round_cells<type>(values, box.cols - col, out)
            VC_WITH_TYPE(target.type, ROUND)
        }
    }
};

template <class Real> vicinal_status round_grid(vc_gpu *gpu, const vc_grid *grid) {
    const vc_box &box = grid->targets[0].box;
    const Rounder<Real> body = {((const vc_focal_plan *)grid->plan)->spec, grid->source,
                                grid->targets[0], vc_ceil_div(box.cols, CELLS * VC_WARP)};
    return vc_for_each(gpu, box.layers * box.rows * body.across * VC_WARP,
                       200 + CELLS * (20 + 2 * VC_GLOBAL_COST + 6 * vc_gpu_limits(gpu)->fp64_cost),
                       body);
}

} // namespace

vicinal_status vc_round_cuda(vc_gpu *gpu, const vc_grid *grid) {
    return grid->source.type == VICINAL_FLOAT32 ? round_grid<float>(gpu, grid)
                                                : round_grid<double>(gpu, grid);
}
