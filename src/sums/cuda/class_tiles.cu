/* Fractions on tiles in shared memory. A window that fits there has fewer than 2^16 cells, so one
 * table counts both the valid cells, in the upper half of its words, and the listed ones. */
#include "sums/cuda/table.cuh"

namespace {

constexpr int WARP_ROWS = 6;
constexpr uint32_t VALID = 1 << 16;

__global__ void __launch_bounds__(VC_TILE_THREADS, 2)
    class_tiles(const vc_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) uint32_t class_table[];
    __shared__ uint8_t byte_classes[256];
    const vc_focal_spec &spec = p.job.spec;
    const vc_target &target = p.job.target;
    const vc_box box = vc_block_piece(target.box, p.shape.rows, VC_TILE_COLS, first_block);
    const vc_tile tile = vc_input_tile(p.job.footprint, box);
    if (threadIdx.x < 256) {
        byte_classes[threadIdx.x] = vc_in_ranges(spec.ranges, spec.range_count, threadIdx.x);
    }
    __syncthreads();
    vc_load_tile(
        p.job.source, tile, [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
            const uint32_t listed =
                vc_type_size(type) == 1 || bits < 256
                    ? byte_classes[bits]
                    : spec.range_count && vc_in_ranges(spec.ranges, spec.range_count, bits);
            class_table[r * p.shape.pitch + c] = valid ? VALID + listed : 0;
        });
    __syncthreads();
    uint32_t centers = 0; /* a bit for each of the thread's results */
#pragma unroll
    for (int i = 0; i < WARP_ROWS * VC_ACROSS; i++) {
        const int row = vc_warp() + i / VC_ACROSS * VC_TILE_WARPS;
        if (row < box.rows) {
            centers |= (uint32_t)(class_table[vc_center_index(p, row, i % VC_ACROSS)] != 0) << i;
        }
    }
    vc_integrate(class_table, p.shape, tile, [](uint32_t word) { return word; });
#pragma unroll 1
    for (int row = vc_warp(); row < box.rows; row += VC_TILE_WARPS, centers >>= VC_ACROSS) {
        uint32_t sums[VC_ACROSS];
        vc_gather(p, class_table, row, sums);
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            const int col = k * VC_WARP + vc_lane();
            const int64_t y = box.row + row;
            const int64_t x = box.col + col;
            if (col < box.cols) {
                vc_write_bits(vc_target_at(&target, box.layer, y, x), vc_type_size(target.type),
                              vc_fraction_bits(&spec, target.type, y, x, centers >> k & 1,
                                               sums[k] % VALID, sums[k] / VALID));
            }
        }
    }
}

} // namespace

bool vc_class_tiles_fit(const vc_gpu *gpu, const vc_focal_spec *spec,
                        const vc_footprint *footprint) {
    return spec->stat == VICINAL_STAT_FRACTION && footprint->cells < VALID &&
           vc_tile_room(gpu, *footprint, 4) > 0;
}

vicinal_status vc_class_tiles(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint) {
    vc_tile_parameters p = {*job, {}, 1, {}};
    vc_shape_tiles(gpu, *footprint, job->target.box, 4, WARP_ROWS * VC_TILE_WARPS, p.shape);
    const double search = 2.0 * VC_GLOBAL_COST * vc_bit_length((uint64_t)job->spec.range_count);
    const double cost = vc_plane_cost(p.shape, 4) + p.shape.bytes / 4 * search +
                        p.shape.rows * VC_TILE_COLS * (80 + 10 * vc_gpu_limits(gpu)->fp64_cost);
    const vc_launch launch = {(const void *)class_tiles,
                              vc_box_pieces(&job->target.box, 1, p.shape.rows, VC_TILE_COLS),
                              VC_TILE_THREADS, (size_t)p.shape.bytes, cost};
    return vc_gpu_launch(gpu, &launch, &p);
}
