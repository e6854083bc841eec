/* Converting an input on the GPU, with a thread for each cell. */
#include "engine/cuda/each.cuh"
#include "meaning/conversion.h"

namespace {

struct CellConverter {
    vc_conversion conversion;
    vc_source source;
    vc_target target;

    __device__ void operator()(int64_t i) const {
        const vc_box &box = target.box;
        const int64_t row = i / box.cols;
        if (row < box.layers * box.rows) {
            vc_convert_cell(&conversion, &source, &target, box.layer + row / box.rows,
                            box.row + row % box.rows, box.col + i % box.cols);
        }
    }
};

} // namespace

vicinal_status vc_convert_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const CellConverter converter = {*(const vc_conversion *)grid->plan, grid->source,
                                     grid->targets[0]};
    const double cost = 200 + 2 * VC_GLOBAL_COST + 3 * vc_gpu_limits(gpu)->fp64_cost;
    return vc_for_each(gpu, vc_box_pieces(&converter.target.box, 1, 1, 1), cost, converter);
}
