/* Extremes in a volume on the GPU. A block takes a tile of one layer. An invalid cell is NaN, which
 * fmaxf passes over, and a minimum is the maximum of the cells' negatives. */
#include "engine/cuda/gpu.h"
#include "engine/cuda/tile.cuh"
#include "ops/focal/volume/extremes.h"
#include "sums/volume/unfolding.h"

namespace {

constexpr int WIDTH = 64; /* of a tile with its halo */
constexpr int OWN = 4;    /* the rows of a thread */
constexpr int ROWS = 16;
constexpr int THREADS = WIDTH * ROWS / OWN;

struct SolidJob {
    vc_solid solid;
    vc_target target;
    vc_focal_spec spec;
    int reach_layers, reach_rows, reach_cols;
    int32_t planes[VC_SOLID_REACH + 2]; /* where each depth lies in shared memory, and the slices */
};

/* `layers` holds the offset of each located layer, or a mark, and points at the middle one. */
__device__ __forceinline__ void reduce_depths(const SolidJob &job, const vc_box &box,
                                              const int64_t *layers, vicinal_type type,
                                              float *shared) {
    const vc_source &source = job.solid.voxels.source;
    const int size = vc_type_size(type);
    const float sign = job.spec.stat == VICINAL_STAT_MAX ? 1 : -1;
    const float beyond =
        source.y.border == VICINAL_BORDER_CONSTANT ? sign * (float)job.solid.voxels.beyond : NAN;
    const int64_t col = vc_locate(&source.x, box.col - job.reach_cols + threadIdx.x % WIDTH);
    for (int i = threadIdx.x; i < (ROWS + 2 * job.reach_rows) * WIDTH; i += THREADS) {
        const int64_t row = vc_locate(&source.y, box.row - job.reach_rows + i / WIDTH);
        const char *cell = vc_cell_at(&source.cells, 0, row, col);
        const auto read = [&](int64_t offset) {
            const bool exists = (row | col) >= 0 && offset != INT64_MIN;
            const uint64_t bits = exists ? vc_read_bits(cell + offset, size) : 0;
            return !exists ? beyond
                   : vc_bits_are_nodata(bits, size, source.nodata_mask, source.nodata_bits)
                       ? NAN
                       : sign * vc_bits_float_value(bits, type);
        };
        float best = shared[i] = read(*layers);
#pragma unroll 4
        for (int depth = 1; depth <= job.reach_layers; depth++) {
            best = fmaxf(best, fmaxf(read(layers[depth]), read(layers[-depth])));
            shared[job.planes[depth] + i] = best;
        }
    }
}

__global__ void __launch_bounds__(THREADS) solid_extremes(const SolidJob job, int64_t first_block) {
    extern __shared__ float solid_cells[];
    __shared__ int64_t layers[VC_SOLID_SIDE];
    const vc_voxels &v = job.solid.voxels;
    const int reach = job.reach_cols;
    const vc_box box =
        vc_box_piece(&job.target.box, 1, ROWS, WIDTH - 2 * reach, first_block + blockIdx.x);
    if (threadIdx.x <= 2 * job.reach_layers) {
        const int64_t layer = vc_locate_layer(&v.z, box.layer - job.reach_layers + threadIdx.x);
        layers[threadIdx.x] = layer == VC_OUTSIDE ? INT64_MIN : layer * v.source.cells.layer_stride;
    }
    __syncthreads();
#define REDUCE(type)                                                                               \
    if (vc_type_fits_float(type)) {                                                                \
        reduce_depths(job, box, layers + job.reach_layers, type, solid_cells);                     \
    }
    VC_WITH_TYPE(v.source.type, REDUCE)
#undef REDUCE
    __syncthreads();

    const int row = threadIdx.x / WIDTH * OWN;
    const int col = threadIdx.x % WIDTH;
    const float *own = solid_cells + row * WIDTH + col;
    float *slices = solid_cells + job.planes[job.reach_layers + 1] + row * WIDTH + col;
    float best[OWN] = {NAN, NAN, NAN, NAN};
    for (int slice = 0, run = 0; slice <= reach; slice++) {
        for (; run < job.solid.ends[slice]; run++) {
            const float *cells =
                own + job.planes[job.solid.runs[run].depth] + job.solid.runs[run].row * WIDTH;
            VC_UNROLL for (int i = 0; i < OWN; i++) { best[i] = fmaxf(best[i], cells[i * WIDTH]); }
        }
        VC_UNROLL for (int i = 0; i < OWN; i++) { slices[(slice * ROWS + i) * WIDTH] = best[i]; }
    }
    __syncthreads();

    for (int i = 0; col < box.cols && i < vc_min(OWN, box.rows - row); i++) {
        float result = NAN;
        for (int slice = 0; slice <= reach; slice++) {
            const float *cells = slices + (slice * ROWS + i) * WIDTH;
            result = fmaxf(result, fmaxf(cells[slice], cells[2 * reach - slice]));
        }
        const float center = own[(i + job.reach_rows) * WIDTH + reach];
        char *out = vc_target_at(&job.target, box.layer, box.row + row + i, box.col + col);
        result = (job.spec.stat == VICINAL_STAT_MAX ? result : -result) + 0.0F;
        vc_store_cell(&job.spec, out, job.target.type, v.source.type,
                      center == center ? result : NAN);
    }
}

} // namespace

vicinal_status vc_solid_extremes_cuda(vc_gpu *gpu, const vc_grid *grid) {
    SolidJob job = {
        vc_solid_of(grid),       grid->targets[0],      ((const vc_focal_plan *)grid->plan)->spec,
        (int)grid->reach_layers, (int)grid->reach_rows, (int)grid->reach_cols};
    const int area = (ROWS + 2 * job.reach_rows) * WIDTH;
    /* The centers stay, and a depth that no run has is overwritten by the next. */
    for (int depth = 0; depth <= job.reach_layers; depth++) {
        const bool stays = !depth || job.solid.has_depth[depth] || depth == job.reach_layers;
        job.planes[depth + 1] = job.planes[depth] + (stays ? area : 0);
    }
    const size_t bytes =
        (job.planes[job.reach_layers + 1] + (job.reach_cols + 1) * ROWS * WIDTH) * sizeof(float);
    if (grid->source.mask.data || bytes + 1024 > vc_gpu_limits(gpu)->block_shared) {
        return vc_unfolded_cuda(gpu, grid);
    }
    const vc_launch launch = {
        (const void *)solid_extremes,
        vc_box_pieces(&job.target.box, 1, ROWS, WIDTH - 2 * job.reach_cols), THREADS, bytes,
        area * (2.0 * job.reach_layers + 2) * (VC_GLOBAL_COST + 40) +
            ROWS * WIDTH * 20.0 * (job.solid.ends[job.reach_cols] + 3 * job.reach_cols + 20)};
    vc_note_method(vc_gpu_context(gpu), "solid_extremes");
    return vc_gpu_launch(gpu, &launch, &job);
}
