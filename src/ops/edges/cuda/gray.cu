/* Gray from color, a few rows of a column for each thread. */
#include "engine/cuda/gpu.h"
#include "engine/cuda/tile.cuh"
#include "ops/edges/gray.h"

namespace {

constexpr int THREADS = 128;
constexpr int ROWS = 32;
constexpr int AT_ONCE = 8;

struct GrayConversion {
    vc_source source;
    vc_target target;
    int64_t channel_stride;
};

template <vicinal_type TYPE>
__device__ __forceinline__ void convert(const GrayConversion &c, const char *red, char *out,
                                        int rows) {
    for (int first = 0; first < rows; first += AT_ONCE) {
        uint64_t grays[AT_ONCE];
#pragma unroll
        for (int r = 0; r < AT_ONCE; r++) {
            grays[r] = vc_gray_at(red, c.channel_stride, TYPE, false);
            red += first + r + 1 < rows ? c.source.cells.row_stride : 0;
        }
#pragma unroll
        for (int r = 0; r < AT_ONCE; r++) {
            if (first + r < rows) {
                vc_write_bits(out, vc_type_size(TYPE), grays[r]);
            }
            out += c.target.cells.row_stride;
        }
    }
}

__global__ void __launch_bounds__(THREADS) gray(const GrayConversion c, int64_t first_block) {
    const vc_box box = vc_block_piece(c.target.box, ROWS, THREADS, first_block);
    const int64_t x = box.col + threadIdx.x;
    if (threadIdx.x < box.cols) {
        const char *red = vc_red_at(&c.source, box.layer, box.row, x);
        char *out = vc_target_at(&c.target, box.layer, box.row, x);
#define CONVERT(type) convert<type>(c, red, out, (int)box.rows)
        VC_WITH_TYPE(c.source.type, CONVERT)
#undef CONVERT
    }
}

} // namespace

vicinal_status vc_gray_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const GrayConversion conversion = {grid->source, grid->targets[0], grid->channel_stride};
    const double pixel_cost = 5 * VC_GLOBAL_COST + 3 * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch launch = {(const void *)gray,
                              vc_box_pieces(&conversion.target.box, 1, ROWS, THREADS), THREADS, 0,
                              ROWS * THREADS * pixel_cost};
    vc_note_method(vc_gpu_context(gpu), "gray");
    return vc_gpu_launch(gpu, &launch, &conversion);
}
