/* Scan conversion on the GPU: a thread computes one pixel, with the arithmetic of scan.h. */
#include "engine/cuda/gpu.h"
#include "engine/cuda/tile.cuh"
#include "ops/signal/scan.h"

namespace {

constexpr int ROWS = 8;

struct ScanConversion {
    vc_scan scan;
    vc_source source;
    vc_target target;
};

/* TYPE is that of a plain source, or 0 for any source. */
template <int TYPE>
__global__ void __launch_bounds__(ROWS *VC_WARP)
    convert(const ScanConversion c, int64_t first_block) {
    const vc_box box = vc_block_piece(c.target.box, ROWS, VC_WARP, first_block);
    if (vc_warp() < box.rows && vc_lane() < box.cols) {
        vc_scan_pixel(&c.scan, &c.source, &c.target, TYPE ? (vicinal_type)TYPE : c.source.type,
                      TYPE != 0, box.layer, box.row + vc_warp(), box.col + vc_lane());
    }
}

} // namespace

vicinal_status vc_scan_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const ScanConversion c = {*(const vc_scan *)grid->plan, grid->source, grid->targets[0]};
    const vicinal_type type = c.source.type;
    const auto kernel = !vc_scan_is_plain(&c.source) ? convert<0>
                        : type == VICINAL_UINT8      ? convert<VICINAL_UINT8>
                        : type == VICINAL_FLOAT32    ? convert<VICINAL_FLOAT32>
                                                     : convert<VICINAL_FLOAT64>;
    const double reads = vc_scan_reads(&c.scan);
    const double cost =
        400 + 2 * VC_GLOBAL_COST * reads + (150 + 4 * reads) * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch launch = {(const void *)kernel, vc_box_pieces(&c.target.box, 1, ROWS, VC_WARP),
                              ROWS * VC_WARP, 0, ROWS * VC_WARP * cost};
    vc_note_method(vc_gpu_context(gpu), "scan");
    return vc_gpu_launch(gpu, &launch, &c);
}
