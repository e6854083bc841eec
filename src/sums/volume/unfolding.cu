/* The GPU's kernels that copy a strip of a volume, and that mark skipped results. */
#include "engine/cuda/each.cuh"
#include "sums/volume/unfolding.h"

namespace {

constexpr int RUN = 8; /* the layers that a thread copies, which share the search for its place */

struct Unfold {
    vc_unfolding u;

    __device__ void operator()(int64_t run, int64_t y, int64_t x) const {
        const int64_t end = u.box.layer + vc_min((run + 1) * RUN, u.box.layers);
        for (int64_t z = u.box.layer + run * RUN; z < end; z++) {
            vc_unfold_cell(&u, z, y, x);
        }
    }
};

struct Skip {
    vc_target target;
    uint64_t bits;

    __device__ void operator()(int64_t z, int64_t y, int64_t x) const {
        vc_write_bits(vc_target_at(&target, z, y, x), vc_type_size(target.type), bits);
    }
};

} // namespace

vicinal_status vc_unfold_cuda(vc_gpu *gpu, vc_unfolding u) {
    vc_gpu_table ranges = {u.voxels.ranges, u.voxels.range_count * sizeof *u.voxels.ranges, NULL};
    VC_TRY(u.are_pairs && ranges.bytes ? vc_gpu_tables(gpu, &ranges, 1) : VICINAL_OK);
    u.voxels.ranges = (const vc_class_range *)ranges.device;
    vc_box runs = u.box;
    runs.layer = 0;
    runs.layers = vc_ceil_div(runs.layers, RUN);
    return vc_for_each_cell(gpu, runs, RUN * (u.are_pairs ? 100.0 : 10.0) * VC_GLOBAL_COST,
                            Unfold{u});
}

vicinal_status vc_skip_cuda(vc_gpu *gpu, const vc_grid *grid) {
    return vc_for_each_cell(gpu, grid->targets->box, 10.0 * VC_GLOBAL_COST,
                            Skip{grid->targets[0], *(const uint64_t *)grid->plan});
}
