/* Weighted sums on tiles in shared memory, in the order of arithmetic.h.
 *
 * A thread sums eight results in a line, sliding their cells through registers: one read of shared
 * memory serves eight products. Along rows, a warp's lanes take different rows, and an odd pitch
 * spreads them over the banks. The input comes in strips of rows, so tall windows fit too. */
#include "engine/cuda/column.cuh"
#include "ops/focal/weighted/cells.cuh"

namespace {

constexpr int SIDE = 64;
constexpr int RUN = 8;
constexpr int THREADS = SIDE * SIDE / RUN;
constexpr int SUMS_PITCH = SIDE + 1;
constexpr int OVERRUN = 2 * RUN; /* the cells beyond a line that are read, and not used */

struct weighted_tile_parameters {
    vc_weighted_job job;
    int pitch;
    int strip; /* rows of input if the window is separable; else rows of the window */
};

/* Adds the taps from `first` to `end`. Weights are read in fours, and those of 0 are passed over.
 */
template <class Real>
__device__ __forceinline__ void add_taps(Real (&sums)[RUN], const Real *cells, int step,
                                         const Real *weights, int first, int end) {
    struct alignas(16) four {
        Real weights[4];
    };
    Real near[2 * RUN];
    first &= ~3;
    cells += first * step;
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        near[k] = cells[k * step];
    }
#pragma unroll 1
    for (int t = first; t < end; t += RUN, cells += RUN * step) {
#pragma unroll
        for (int half = 0; half < RUN; half += 4) {
            if (t + half >= end) {
                return;
            }
            const four read = *(const four *)(weights + t + half);
#pragma unroll
            for (int i = half; i < half + 4; i++) {
                near[RUN + i] = cells[(RUN + i) * step];
                const Real weight = read.weights[i - half];
                if (weight != 0) {
#pragma unroll
                    for (int k = 0; k < RUN; k++) {
                        sums[k] = fma(weight, near[i + k], sums[k]);
                    }
                }
            }
        }
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            near[k] = near[RUN + k];
        }
    }
}

/* A thread reads a stretch of a column. The last stretch may overlap the one before. */
template <int SIZE, class Real>
__device__ __forceinline__ bool load_columns(const weighted_tile_parameters &p, const vc_tile &tile,
                                             int sweep, vicinal_type type, Real *input) {
    constexpr int READS = SIZE == 8 ? 8 : 16;
    const unsigned cols = tile.cols;
    bool has_holes = false;
#pragma unroll 1
    for (unsigned n = threadIdx.x; n < (tile.rows + READS - 1U) / READS * cols; n += THREADS) {
        const int row = max(min((int)(n / cols) * READS, tile.rows - READS), 0);
        const VcColumn column(p.job.source, tile.layer, tile.top + row, tile.left + n % cols);
        Real *own = input + row * p.pitch + n % cols;
        column.read<READS, SIZE>(0, [&](int i, uint64_t bits, bool valid) {
            if (i < tile.rows) {
                own[i * p.pitch] = vc_swept_value<Real>(sweep, bits, type, valid);
                has_holes |= !valid;
            }
        });
    }
    return has_holes;
}

/* Loads rows of the tile's input, between barriers. True if it met an invalid cell. */
template <class Real>
__device__ __forceinline__ bool load_strip(const weighted_tile_parameters &p, const vc_box &box,
                                           int sweep, int first, int rows, Real *input) {
    const vc_weights &weights = p.job.weights;
    const vc_tile tile = {box.layer, box.row - weights.rows / 2 + first, box.col - weights.cols / 2,
                          rows, (int)box.cols + weights.cols - 1};
    bool has_holes = false;
    __syncthreads();
#define LOAD(type)                                                                                 \
    vc_with_size(vc_type_size(type), [&](auto size) {                                              \
        has_holes = load_columns<decltype(size)::value>(p, tile, sweep, type, input);              \
    })
    VC_WITH_TYPE(p.job.source.type, LOAD)
#undef LOAD
    return __syncthreads_or(has_holes);
}

/* This and sweep_dense leave each thread with eight results down a column, and return whether they
 * met an invalid cell. */
template <class Real>
__device__ __forceinline__ bool sweep_separable(const weighted_tile_parameters &p,
                                                const vc_box &box, int sweep, Real *shared,
                                                Real (&totals)[RUN]) {
    const vc_weights &weights = p.job.weights;
    const int height = (int)box.rows + weights.rows - 1;
    Real *row_sums = shared + p.strip * p.pitch + OVERRUN;
    bool has_holes = false;
#pragma unroll 1
    for (int first = 0; first < height; first += p.strip) {
        const int rows = min(p.strip, height - first);
        has_holes |= load_strip(p, box, sweep, first, rows, shared);
#pragma unroll 1
        for (int i = threadIdx.x; i < rows * (SIDE / RUN); i += THREADS) {
            const int row = i % rows;
            const int col = i / rows * RUN;
            Real sums[RUN] = {};
            add_taps(sums, shared + row * p.pitch + col, 1,
                     (const Real *)vc_weights_across(&weights, sweep), 0, weights.cols);
#pragma unroll
            for (int k = 0; k < RUN; k++) {
                row_sums[(first + row) * SUMS_PITCH + col + k] = sums[k];
            }
        }
    }
    __syncthreads();
    add_taps(totals, row_sums + threadIdx.x / SIDE * RUN * SUMS_PITCH + threadIdx.x % SIDE,
             SUMS_PITCH, (const Real *)vc_weights_down(&weights, sweep), 0, weights.rows);
    return has_holes;
}

template <class Real>
__device__ __forceinline__ bool sweep_dense(const weighted_tile_parameters &p, const vc_box &box,
                                            int sweep, Real *shared, Real (&totals)[RUN]) {
    const vc_weights &weights = p.job.weights;
    const Real *table = (const Real *)vc_weights_across(&weights, sweep);
    const int row = threadIdx.x % SIDE;
    const int col = threadIdx.x / SIDE * RUN;
    bool has_holes = false;
#pragma unroll 1
    for (int first = 0; first < weights.rows; first += p.strip) {
        const int rows = min(p.strip, weights.rows - first);
        has_holes |= load_strip(p, box, sweep, first, (int)box.rows + rows - 1, shared);
#pragma unroll 1
        for (int r = 0; r < rows; r++) {
            const vc_columns used = vc_weights_columns(&weights)[first + r];
            Real sums[RUN] = {};
            add_taps(sums, shared + (row + r) * p.pitch + col, 1,
                     table + (int64_t)(first + r) * weights.pitch, used.first, used.end);
#pragma unroll
            for (int k = 0; k < RUN; k++) {
                totals[k] += sums[k];
            }
        }
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        shared[row * SUMS_PITCH + col + k] = totals[k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        totals[k] = shared[(col + k) * SUMS_PITCH + row];
    }
    return has_holes;
}

/* Neighboring blocks take the layers of one place, since those may share cache lines. */
__device__ __forceinline__ vc_box tile_of(const vc_box &whole, int64_t first_block) {
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t place = block / (uint32_t)whole.layers;
    vc_box tile = vc_block_piece(whole, SIDE, SIDE, (int64_t)place - blockIdx.x);
    tile.layer += block % (uint32_t)whole.layers;
    return tile;
}

template <class Real, bool IS_SEPARABLE>
__global__ void __launch_bounds__(THREADS, sizeof(Real) == 4 || IS_SEPARABLE ? 2 : 1)
    weigh_tiles(const weighted_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) char weighing_room[];
    const vc_weighted_job &job = p.job;
    const vc_box box = tile_of(job.target.box, first_block);
    Real results[RUN] = {};
    bool has_holes = false;
    unsigned too_few = 0; /* these two have a bit for each result */
    unsigned overflowed = 0;
    const int row = threadIdx.x / SIDE * RUN;
    const int rows = threadIdx.x % SIDE < box.cols ? min((int)box.rows - row, RUN) : 0;
#pragma unroll 1
    for (int sweep = 0; sweep < (has_holes ? VC_SWEEPS : VC_SWEEP_WEIGHTS); sweep++) {
        if ((sweep == VC_SWEEP_WEIGHTS && !job.weights.sweeps[VC_SWEEP_WEIGHTS]) ||
            (sweep == VC_SWEEP_COUNTS && !job.weights.sweeps[VC_SWEEP_COUNTS])) {
            continue;
        }
        if (sweep == VC_SWEEP_SCALED &&
            !(job.weights.sweeps[VC_SWEEP_SCALED] && __syncthreads_or(overflowed != 0))) {
            continue;
        }
        Real totals[RUN] = {};
        has_holes = IS_SEPARABLE ? sweep_separable(p, box, sweep, (Real *)weighing_room, totals)
                                 : sweep_dense(p, box, sweep, (Real *)weighing_room, totals);
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            if (sweep == VC_SWEEP_VALUES) {
                results[k] = VC_WEIGHTED_RESULT(totals[k], 1);
                overflowed |= (unsigned)(k < rows && !isfinite(totals[k])) << k;
            } else if (sweep == VC_SWEEP_SCALED) {
                results[k] = overflowed >> k & 1 ? VC_WEIGHTED_RESULT(totals[k], 1) : results[k];
            } else if (sweep == VC_SWEEP_WEIGHTS) {
                results[k] = VC_WEIGHTED_RESULT(results[k], totals[k]);
            } else {
                too_few |= (unsigned)((uint32_t)totals[k] < job.spec.min_valid) << k;
            }
        }
    }
    const int64_t y = box.row + row;
    const int64_t x = box.col + threadIdx.x % SIDE;
    unsigned holes = 0;
#pragma unroll 1
    for (int k = 0; has_holes && !job.spec.fill && k < rows; k++) {
        uint64_t bits = 0;
        holes |= (unsigned)!vc_read_cell(job.source, box.layer, y + k, x, &bits) << k;
    }
    const bool divides = !has_holes && job.weights.sweeps[VC_SWEEP_WEIGHTS];
    char *cell = vc_target_at(&job.target, box.layer, y, x);
#pragma unroll
    for (int k = 0; k < RUN; k++, cell += job.target.cells.row_stride) {
        if (k < rows) {
            const Real result =
                divides ? VC_WEIGHTED_RESULT(results[k], (Real)job.weights.divisor) : results[k];
            vc_store_weighted<Real>(
                job, cell, y + k, x, !(holes >> k & 1), too_few >> k & 1 ? 0 : job.spec.cells,
                overflowed >> k & 1 ? result * (1 / vc_overflow_scale<Real>()) : result);
        }
    }
}

} // namespace

vicinal_status vc_weighted_tiles(vc_gpu *gpu, const vc_weighted_job *job, bool *fits) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vc_weights &weights = job->weights;
    const int64_t size = weights.is_single ? 4 : 8;
    const int64_t pitch = (SIDE + weights.cols - 1) | 1;
    const int64_t height = SIDE + weights.rows - 1;
    const int64_t fixed =
        OVERRUN + (weights.is_separable ? (height + OVERRUN) * SUMS_PITCH : (SIDE - 1) * pitch);
    const int64_t most = !weights.is_separable   ? vc_min(weights.rows, SIDE / 2)
                         : height < 3 * SIDE / 2 ? height
                                                 : SIDE;
    const int64_t strip = vc_min(((int64_t)capacity->block_shared / size - fixed) / pitch, most);
    *fits = strip >= vc_min(most, RUN);
    if (!*fits) {
        return VICINAL_OK;
    }
    const double product = weights.is_single ? 2 : 2 + capacity->fp64_cost;
    const double taps = weights.is_separable ? (double)height / SIDE * weights.pitch + weights.rows
                                             : (double)weights.rows * (weights.pitch + 4);
    const double loaded =
        weights.is_separable ? height : (SIDE + strip) * (weights.rows / strip + 1);
    const int sweeps = 1 + weights.sweeps[VC_SWEEP_SCALED] + weights.sweeps[VC_SWEEP_WEIGHTS] +
                       weights.sweeps[VC_SWEEP_COUNTS];
    const double cost =
        sweeps * (SIDE * SIDE * (taps + 60) * product + loaded * pitch * (VC_GLOBAL_COST + 100));
    *fits = cost * capacity->multiprocessors <= capacity->launch_budget;
    const auto kernel =
        weights.is_single
            ? (weights.is_separable ? weigh_tiles<float, true> : weigh_tiles<float, false>)
            : (weights.is_separable ? weigh_tiles<double, true> : weigh_tiles<double, false>);
    const weighted_tile_parameters p = {*job, (int)pitch, (int)strip};
    const vc_launch launch = {(const void *)kernel, vc_box_pieces(&job->target.box, 1, SIDE, SIDE),
                              THREADS, (size_t)((fixed + strip * pitch) * size), cost};
    return *fits ? vc_gpu_launch(gpu, &launch, &p) : VICINAL_OK;
}
