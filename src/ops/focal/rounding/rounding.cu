/* Rounding on the GPU, with a thread for each cell. */
#include "engine/cuda/each.cuh"
#include "ops/focal/rounding/rounding.h"

namespace {

struct Rounder {
    vc_rounding rounding;
    vc_source source;
    vc_target target;

    __device__ void operator()(int64_t layer, int64_t y, int64_t x) const {
        const char *cell = vc_cell_at(&source.cells, layer, y - source.y.first, x - source.x.first);
        const uint32_t faults = vc_round_cell(&rounding, target.type, *(const double *)cell,
                                              vc_target_at(&target, layer, y, x));
        if (faults && rounding.faults && (*(volatile uint32_t *)rounding.faults & faults) == 0) {
            atomicOr(rounding.faults, faults);
        }
    }
};

} // namespace

vicinal_status vc_round_cuda(vc_gpu *gpu, const vc_grid *grid) {
    Rounder body = {*(const vc_rounding *)grid->plan, grid->source, grid->targets[0]};
    uint32_t *on_host = body.rounding.faults;
    uint32_t found = 0;
    VC_TRY(on_host ? vc_gpu_word(gpu, (void **)&body.rounding.faults) : VICINAL_OK);
    VC_TRY(vc_for_each_cell(gpu, body.target.box,
                            200 + 2 * VC_GLOBAL_COST + 6 * vc_gpu_limits(gpu)->fp64_cost, body));
    if (on_host) {
        VC_TRY(vc_gpu_read(gpu, &found, body.rounding.faults, sizeof found));
        *on_host |= found;
    }
    return VICINAL_OK;
}
