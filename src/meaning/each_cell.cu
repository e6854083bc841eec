/* Converting and padding an input on the GPU, with a thread for each cell. */
#include "engine/cuda/each.cuh"
#include "meaning/padding.h"

namespace {

struct Converter {
    vc_conversion conversion;
    vc_source source;
    vc_target target;

    __device__ void operator()(int64_t layer, int64_t y, int64_t x) const {
        vc_convert_cell(&conversion, &source, &target, layer, y, x);
    }
};

struct Padder {
    vc_padding padding;
    vc_source source;
    vc_target targets[2];
    int count;

    __device__ void operator()(int64_t layer, int64_t y, int64_t x) const {
        vc_pad_cell(&padding, &source, targets, count, layer, y, x);
    }
};

} // namespace

vicinal_status vc_convert_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const Converter body = {*(const vc_conversion *)grid->plan, grid->source, grid->targets[0]};
    const double cost = 250 + 2 * VC_GLOBAL_COST + 7 * vc_gpu_limits(gpu)->fp64_cost;
    return vc_for_each_cell(gpu, body.target.box, cost, body);
}

vicinal_status vc_pad_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const Padder body = {*(const vc_padding *)grid->plan,
                         grid->source,
                         {grid->targets[0], grid->targets[1]},
                         grid->target_count};
    return vc_for_each_cell(gpu, body.targets[0].box, 400 + 4 * VC_GLOBAL_COST, body);
}
