/* The gradient in a volume on the GPU. */
#include "ops/edges/volume/gradient.h"
#include "sums/volume/slabs.cuh"

namespace {

struct Slopes {
    vc_voxels voxels;
    vc_target first_target, second_target; /* the type of the second is 0 if there is none */
    vc_slope_spec spec;

    __device__ __forceinline__ void walk(int64_t first, int64_t end, int64_t y, int64_t x) const {
        const VcSlabReader<double> reader(voxels, y, x);
        double cells[27] = {};
#pragma unroll 1
        for (int64_t z = first - 2; z < end; z++) {
            double slab[9];
            reader.read(z + 1, slab);
            VC_UNROLL for (int i = 0; i < 27; i++) {
                cells[i] = i < 18 ? cells[i + 9] : slab[i - 18];
            }
            if (z < first) {
                continue;
            }
            const vc_slope g = vc_slope_of(&spec.plane, cells);
            const bool is_inside = vc_in_volume_frame(&spec, z, y, x);
            vc_store_slope(
                vc_target_at(&first_target, z, y, x), first_target.type,
                is_inside ? vc_first_result(&spec, spec.plane.result, spec.plane.is_l2, g) : 0);
            if (second_target.type) {
                vc_store_slope(vc_target_at(&second_target, z, y, x), second_target.type,
                               is_inside ? g.y : 0);
            }
        }
    }
};

} // namespace

vicinal_status vc_volume_slopes_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const Slopes body = {vc_slope_voxels(grid), grid->targets[0],
                         grid->target_count > 1 ? grid->targets[1] : vc_target{},
                         *(const vc_slope_spec *)grid->plan};
    vc_note_method(vc_gpu_context(gpu), "volume_slopes");
    return vc_walk_slabs(gpu, grid->targets->box,
                         500 + 11 * VC_GLOBAL_COST + 150 * vc_gpu_limits(gpu)->fp64_cost, body);
}
