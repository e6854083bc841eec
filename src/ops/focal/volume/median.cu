/* Medians of 3×3×3 cells on the GPU. */
#include "ops/focal/volume/median.h"
#include "sums/volume/slabs.cuh"

namespace {

struct CubeMedians {
    vc_voxels voxels;
    vc_target target;
    vc_focal_spec spec;

    __device__ __forceinline__ void walk(int64_t first, int64_t end, int64_t y, int64_t x) const {
        const VcSlabReader<float> reader(voxels, y, x);
        char *out = vc_target_at(&target, first, y, x);
        float slabs[27] = {};
        uint32_t holes = 0;   /* a byte for each slab, the last lowest */
        uint32_t centers = 0; /* likewise a bit for each that is invalid */
#pragma unroll 1
        for (int64_t z = first - 1; z <= end; z++) {
            float cells[9];
            float spoiled = 0;
            reader.read(z, cells);
            VC_UNROLL for (const float cell : cells) { spoiled += fabsf(cell); }
            holes <<= 8;
            centers = 2 * centers + (cells[4] != cells[4]);
            if (spoiled != spoiled) {
                VC_UNROLL for (float &cell : cells) {
                    holes += cell != cell;
                    cell = cell == cell ? cell : INFINITY;
                }
            }
            vc_sort_slab(cells);
            VC_UNROLL for (int i = 0; i < 27; i++) {
                slabs[i] = i < 18 ? slabs[i + 9] : cells[i - 18];
            }
            if (z <= first) {
                continue;
            }
            const uint32_t count = 27 - ((holes & 0xffffff) * 0x10101 >> 16 & 0xff);
            if (count == 27 && spec.min_valid <= 27) {
                float wires[27];
                VC_UNROLL for (int i = 0; i < 27; i++) { wires[i] = slabs[i]; }
                vc_store_cell(&spec, out, target.type, voxels.source.type,
                              vc_median_of_slabs(wires));
            } else {
                float copy[27]; /* in local memory, where it can be indexed */
                VC_UNROLL for (int i = 0; i < 27; i++) { copy[i] = slabs[i]; }
                const bool has_result = count >= spec.min_valid && (spec.fill || !(centers & 2));
                vc_store_statistic(&spec, out, target.type,
                                   has_result ? vc_median_with_holes(copy, count, spec.quantile)
                                              : NAN);
            }
            out += target.cells.layer_stride;
        }
    }
};

} // namespace

vicinal_status vc_cube_medians_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const CubeMedians body = {vc_voxels_of(grid), grid->targets[0],
                              ((const vc_focal_plan *)grid->plan)->spec};
    vc_note_method(vc_gpu_context(gpu), "cube_medians");
    return vc_walk_slabs(gpu, grid->targets->box,
                         1500 + 10 * VC_GLOBAL_COST + 30 * vc_gpu_limits(gpu)->fp64_cost, body);
}
