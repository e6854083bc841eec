/* Quantiles of windows of 26 to 121 cells, by sorting networks. A thread takes a quad (see
 * order.h). */
#include "ops/focal/order/network.cuh"

namespace {

constexpr int THREADS = VC_SORTING_THREADS;
constexpr uint32_t LEAST_CELLS = 26;

struct Quads : VcKeyTile, vc_quads {};

template <int N>
__device__ __forceinline__ uint32_t gather(const uint32_t *keys, const bool *valid,
                                           const int32_t *offsets, int count,
                                           uint32_t (&found)[N]) {
    uint32_t valid_count = valid ? 0 : count;
    for (int k = 0; valid && k < count; k++) {
        valid_count += valid[offsets[k]];
    }
#pragma unroll
    for (int k = 0; k < N; k++) {
        found[k] = k < count ? keys[offsets[k]] : UINT32_MAX;
    }
    vc_sort(found);
    return valid_count;
}

/* The common list has a 0 before it and the greatest key after it. */
template <int COMMON, int OWN>
__device__ __forceinline__ uint32_t of_rank(const uint32_t *common, const uint32_t (&own)[OWN],
                                            int rank) {
    uint32_t found = common[min(rank + 1, COMMON + 1) * THREADS];
#pragma unroll
    for (int i = 1; i <= OWN; i++) {
        found =
            min(found, max(common[max(min(rank + 1 - i, COMMON + 1), 0) * THREADS], own[i - 1]));
    }
    return found;
}

template <int COMMON, int OWN>
__global__ void __launch_bounds__(THREADS) sort_quads(const Quads q, int64_t first_block) {
    extern __shared__ uint32_t shared[];
    constexpr int ACROSS = VC_SORTED_COLS / 2;
    const vc_box box =
        vc_block_piece(q.job.target.box, VC_SORTED_ROWS, VC_SORTED_COLS, first_block);
    uint32_t *sorted = shared + threadIdx.x;
    uint32_t *keys = shared + (COMMON + 2) * THREADS;
    bool *valid = (bool *)(keys + q.cells);
    const bool has_holes = q.load(box, keys, valid);
    const int col = threadIdx.x % ACROSS * 2;
    sorted[0] = 0;
    sorted[(COMMON + 1) * THREADS] = UINT32_MAX;
#pragma unroll 1
    for (int row = threadIdx.x / ACROSS * 2; row < box.rows && col < box.cols;
         row += THREADS / ACROSS * 2) {
        const int corner = row * q.pitch + col;
        const bool *holes = has_holes ? valid + corner : NULL;
        uint32_t common[COMMON];
        const uint32_t in_common = gather(keys + corner, holes, q.common, q.common_count, common);
#pragma unroll
        for (int k = 0; k < COMMON; k++) {
            sorted[(k + 1) * THREADS] = common[k];
        }
#pragma unroll 1
        for (int w = 0; w < 4; w++) {
            uint32_t own[OWN];
            const uint32_t count =
                in_common + gather(keys + corner, holes, q.own[w], q.own_count, own);
            const vc_position p = vc_position_of(q.job.spec.quantile, count);
            const uint32_t low = of_rank<COMMON>(sorted, own, (int)p.low);
            const uint32_t high = p.share > 0 ? of_rank<COMMON>(sorted, own, (int)p.low + 1) : low;
            if (row + w / 2 < box.rows && col + w % 2 < box.cols) {
                q.job.store(box.layer, box.row + row + w / 2, box.col + col + w % 2,
                            valid[q.center(corner + w / 2 * q.pitch + w % 2)], count,
                            q.job.between(low, high, p.share));
            }
        }
    }
}

} // namespace

vicinal_status vc_try_quads(vc_gpu *gpu, const VcKeyTile &tile, const int32_t *cells,
                            bool *is_done) {
    static const struct {
        int common, own;
        const void *kernel;
    } sizes[] = {{36, 18, (const void *)sort_quads<36, 18>},
                 {64, 22, (const void *)sort_quads<64, 22>},
                 {100, 28, (const void *)sort_quads<100, 28>}};
    const vc_focal_spec &spec = tile.job.spec;
    Quads q = {tile};
    if (!vc_is_quantile(spec.stat) || spec.cells < LEAST_CELLS ||
        vc_type_size(tile.job.source.type) == 8 || !vc_list_quads(cells, spec.cells, q.pitch, &q)) {
        return VICINAL_OK;
    }
    for (const auto &size : sizes) {
        const size_t shared = tile.bytes() + (size.common + 2) * THREADS * sizeof(uint32_t);
        if (q.common_count <= size.common && q.own_count <= size.own &&
            shared <= vc_gpu_limits(gpu)->block_shared) {
            const double cost = 400 + 40.0 * spec.cells + 20 * vc_gpu_limits(gpu)->fp64_cost;
            const vc_launch launch = {size.kernel, tile.count(), THREADS, shared,
                                      VC_SORTED_ROWS * VC_SORTED_COLS * cost};
            *is_done = true;
            vc_note_method(vc_gpu_context(gpu), "order_quads");
            return vc_gpu_launch(gpu, &launch, &q);
        }
    }
    return VICINAL_OK;
}
