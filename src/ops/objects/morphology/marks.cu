#include "engine/cuda/each.cuh"
#include "ops/objects/morphology/marks.h"

namespace {

struct MarkCell {
    vc_marking marking;
    vc_source source;
    vc_target target;

    __device__ void operator()(int64_t layer, int64_t y, int64_t x) const {
        vc_mark_cell(&marking, &source, &target, layer, y, x);
    }
};

} // namespace

vicinal_status vc_mark_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const MarkCell body = {*(const vc_marking *)grid->plan, grid->source, grid->targets[0]};
    return vc_for_each_cell(gpu, body.target.box, 8.0 * VC_GLOBAL_COST, body);
}
