/* Decides the cells that a ribbon's bounds left undecided, by summing their windows in float64 with
 * a bound on the error. A block takes one ribbon's list, and each of its warps takes one window at
 * a time. */
#include "ops/habitat/cuda/retry.cuh"

#include "sums/exact/bounds.h"

namespace {

constexpr int THREADS = 256;

struct retry_parameters {
    vc_ribbons ribbons;
    const vc_retry_list *lists;
    uint8_t *open_flags;
};

struct estimate {
    double sum = 0;
    uint32_t count = 0;

    /* NaN is an invalid cell. */
    template <class Real> __device__ __forceinline__ void add(Real cell) {
        sum += cell > 0 ? cell : 0;
        count += cell == cell;
    }
};

/* Floats with no mask are the common case, and keep many reads in flight. */
template <class Real>
__device__ __forceinline__ void add_floats(const vc_source &source, const char *cell, int count,
                                           estimate &found) {
    constexpr int READS = sizeof(Real) == 4 ? 21 : 14;
#pragma unroll 1
    for (; count > 0; count -= READS) {
        Real cells[READS];
#pragma unroll
        for (int i = 0; i < READS; i++, cell += source.cells.row_stride) {
            cells[i] = i < count ? __ldg((const Real *)cell) : (Real)NAN;
        }
#pragma unroll
        for (const Real value : cells) {
            const uint64_t bits =
                sizeof value == 4 ? vc_float_bits((float)value) : vc_double_bits(value);
            found.add(vc_bits_are_nodata(bits, sizeof value, source.nodata_mask, source.nodata_bits)
                          ? (Real)NAN
                          : value);
        }
    }
}

/* A lane takes a column of the window. No rows exist beyond the region. */
__device__ __forceinline__ int decide(const retry_parameters &p, const int8_t *heights,
                                      int64_t layer, int64_t y, int64_t x) {
    const vc_focal_job &job = p.ribbons.job;
    const vc_source &source = job.source;
    const int reach = job.footprint.reach_cols;
    estimate found;
    for (int dx = vc_lane() - reach; dx <= reach; dx += VC_WARP) {
        const int64_t col = vc_locate(&source.x, x + dx);
        const int64_t top = vc_max(y - heights[reach + dx] - source.y.first, 0);
        const int64_t end = vc_min(y + heights[reach + dx] + 1 - source.y.first, source.y.length);
        const int count = col == VC_OUTSIDE ? 0 : (int)(end - top);
        if (!source.mask.data && vc_type_is_float(source.type)) {
            const char *first = vc_cell_at(&source.cells, layer, top, col);
            source.type == VICINAL_FLOAT32 ? add_floats<float>(source, first, count, found)
                                           : add_floats<double>(source, first, count, found);
            continue;
        }
#pragma unroll 2
        for (int i = 0; i < count; i++) {
            uint64_t bits = 0;
            if (vc_source_read(&source, source.type, layer, top + i, col, &bits)) {
                found.add(vc_bits_value(bits, source.type));
            }
        }
    }
    const auto add = [](auto a, auto b) { return a + b; };
    return vc_decide_from_estimate(&job.spec, source.type, vc_warp_reduce(found.sum, add),
                                   vc_warp_reduce(found.count, add));
}

__global__ void __launch_bounds__(THREADS, 4)
    retry_cells(const retry_parameters p, int64_t first_block) {
    __shared__ int8_t heights[2 * VC_MOST_ROLLING_REACH + 1];
    const vc_target &target = p.ribbons.job.target;
    const vc_retry_list &list = p.lists[first_block + blockIdx.x];
    const int count = list.count;
    auto cell = list.cells[vc_warp()];
    if (threadIdx.x < sizeof heights) {
        heights[threadIdx.x] = p.ribbons.window.heights[threadIdx.x];
    }
    __syncthreads();
    const vc_box box = vc_block_piece(target.box, p.ribbons.rows, VC_RIBBON_COLS, first_block);
    bool is_open = count > VC_MOST_RETRIES;
    for (int i = vc_warp(); i < count && !is_open; i += THREADS / VC_WARP) {
        const int64_t y = box.row + cell.row;
        const int64_t x = box.col + cell.col;
        cell = list.cells[min(i + THREADS / VC_WARP, count - 1)];
        const int result = decide(p, heights, box.layer, y, x);
        if (vc_lane() == 0) {
            *vc_target_at(&target, box.layer, y, x) = (char)result;
        }
        is_open = result == VC_UNDECIDED;
    }
    is_open = __syncthreads_or(is_open);
    if (threadIdx.x == 0) {
        p.open_flags[first_block + blockIdx.x] = is_open;
    }
}

} // namespace

vicinal_status vc_retry_cells(vc_gpu *gpu, const vc_ribbons &ribbons, const vc_retry_list *lists,
                              vc_open_tiles open) {
    const vc_footprint &footprint = ribbons.job.footprint;
    const retry_parameters p = {ribbons, lists, open.flags};
    const double area = (2.0 * footprint.reach_cols + VC_WARP) * (2 * footprint.reach_rows + 1);
    const vc_launch launch = {(const void *)retry_cells, (int64_t)open.count, THREADS, 0,
                              VC_MOST_RETRIES * area * (60 + 3 * vc_gpu_limits(gpu)->fp64_cost)};
    return vc_gpu_launch(gpu, &launch, &p);
}
