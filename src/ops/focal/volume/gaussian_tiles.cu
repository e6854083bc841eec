/* Gaussians in a volume on the GPU, in one pass. A block walks through the layers of a tile. It
 * sums each along its rows and columns in shared memory, and each thread keeps in registers the
 * unfinished results of the windows that the layer belongs to.
 *
 * The factors are padded with zeros to a reach that a kernel has. An invalid cell is loaded as NaN,
 * so it spoils results, as an infinity does. The volume is then left to gaussian_passes.cu. */
#include "engine/cuda/gpu.h"
#include "engine/cuda/groups.cuh"
#include "engine/cuda/tile.cuh"
#include "ops/focal/volume/gaussian.h"

namespace {

constexpr int THREADS = 256;
constexpr int COLS = 64;
constexpr int ROWS = 16;
constexpr int OWN = 4; /* the results of a thread in each pass */
constexpr int MOST_LAYERS = 256;
constexpr int32_t NO_CELL = INT32_MIN;

template <class Real, int REACH> struct BellJob {
    vc_voxels voxels;
    vc_target target;
    vc_focal_spec spec;
    Real factors[3][2 * REACH + 1], unscale;
    int layers; /* of a tile */
    uint32_t *is_spoiled;
};

template <class Real, int REACH> struct BellTile {
    static constexpr int TAPS = 2 * REACH + 1;
    static constexpr int WIDTH = COLS + 2 * REACH;
    static constexpr int HEIGHT = ROWS + 2 * REACH;
    static constexpr int LOADS = (WIDTH * HEIGHT + THREADS - 1) / THREADS;
    static constexpr size_t BYTES = (LOADS * THREADS + HEIGHT * COLS) * sizeof(Real);
    static constexpr int RESIDENT = sizeof(Real) * REACH <= 32 ? 2 : 1; /* on a multiprocessor */
    using Group = vc_group<Real, 16 / sizeof(Real)>;
    using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

    const BellJob<Real, REACH> &job;
    const vc_box box;
    Real *cells, *across;
    int32_t offsets[LOADS]; /* of the thread's cells in a layer */
    Bits fetched[LOADS];
    bool is_plain; /* all of them exist, and none can be NoData */

    __device__ __forceinline__ BellTile(const BellJob<Real, REACH> &given, const vc_box &tile,
                                        Real *shared)
        : job(given), box(tile), cells(shared), across(shared + LOADS * THREADS) {
        const vc_source &source = job.voxels.source;
        is_plain = !source.nodata_mask;
        VC_UNROLL for (int k = 0; k < LOADS; k++) {
            const int i = min((int)threadIdx.x + k * THREADS, WIDTH * HEIGHT - 1);
            const int64_t row = vc_locate(&source.y, box.row + i / WIDTH - REACH);
            const int64_t col = vc_locate(&source.x, box.col + i % WIDTH - REACH);
            offsets[k] =
                (row | col) < 0
                    ? NO_CELL
                    : (int32_t)(row * source.cells.row_stride + col * source.cells.col_stride);
            is_plain &= offsets[k] != NO_CELL;
        }
        is_plain = __all_sync(~0U, is_plain);
    }

    template <int SIZE> __device__ __forceinline__ void fetch_as(const char *layer) {
        if (is_plain) {
            VC_UNROLL for (int k = 0; k < LOADS; k++) {
                fetched[k] = (Bits)vc_read_bits(layer + offsets[k], SIZE);
            }
            return;
        }
        VC_UNROLL for (int k = 0; k < LOADS; k++) {
            fetched[k] = offsets[k] == NO_CELL ? 0 : (Bits)vc_read_bits(layer + offsets[k], SIZE);
        }
    }

    __device__ __forceinline__ void fetch(int64_t layer) {
        const char *first = vc_cell_at(&job.voxels.source.cells, vc_max(layer, 0), 0, 0);
        const int size = vc_type_size(job.voxels.source.type);
        size == 1   ? fetch_as<1>(first)
        : size == 2 ? fetch_as<2>(first)
        : size == 4 ? fetch_as<4>(first)
                    : fetch_as<sizeof(Real)>(first);
    }

    __device__ __forceinline__ Real value_of(int k, vicinal_type type) const {
        return sizeof(Real) == 4 ? (Real)vc_bits_float_value(fetched[k], type)
                                 : (Real)vc_bits_value(fetched[k], type);
    }

    __device__ __forceinline__ void put_as(vicinal_type type, bool exists) const {
        const vc_source &source = job.voxels.source;
        const Real beyond = (Real)job.voxels.beyond;
        if (is_plain && exists) {
            VC_UNROLL for (int k = 0; k < LOADS; k++) {
                cells[threadIdx.x + k * THREADS] = value_of(k, type);
            }
            return;
        }
        VC_UNROLL for (int k = 0; k < LOADS; k++) {
            const bool is_nodata = vc_bits_are_nodata(fetched[k], vc_type_size(type),
                                                      source.nodata_mask, source.nodata_bits);
            cells[threadIdx.x + k * THREADS] = !exists || offsets[k] == NO_CELL ? beyond
                                               : is_nodata                      ? (Real)NAN
                                                                                : value_of(k, type);
        }
    }

    __device__ __forceinline__ void put(bool exists) const {
#define PUT(type)                                                                                  \
    if (sizeof(Real) == 8 || vc_type_fits_float(type)) {                                           \
        put_as(type, exists);                                                                      \
    }
        VC_WITH_TYPE(job.voxels.source.type, PUT)
#undef PUT
    }

    __device__ __forceinline__ void weigh(int axis, const Real (&line)[OWN + TAPS - 1],
                                          Real (&sums)[OWN]) const {
        VC_UNROLL for (int i = 0; i < OWN; i++) {
            sums[i] = job.factors[axis][0] * line[i];
            VC_UNROLL for (int tap = 1; tap < TAPS; tap++) {
                sums[i] = fma(job.factors[axis][tap], line[i + tap], sums[i]);
            }
        }
    }

    __device__ __forceinline__ void sum_rows() const {
        constexpr int STEP = sizeof(Group) / sizeof(Real);
#pragma unroll 1
        for (int i = threadIdx.x; i < HEIGHT * COLS / OWN; i += THREADS) {
            const Real *from = cells + i / (COLS / OWN) * WIDTH + i % (COLS / OWN) * OWN;
            Real line[OWN + TAPS - 1], sums[OWN];
            VC_UNROLL for (int k = 0; k < OWN + TAPS - 1; k += STEP) {
                const Group group = *(const Group *)(from + k);
                memcpy(line + k, &group, sizeof group);
            }
            weigh(2, line, sums);
            VC_UNROLL for (int k = 0; k < OWN; k += STEP) {
                Group group;
                memcpy(&group, sums + k, sizeof group);
                *(Group *)(across + i * OWN + k) = group;
            }
        }
    }

    __device__ __forceinline__ static int col() { return threadIdx.x % COLS; }
    __device__ __forceinline__ static int row() { return threadIdx.x / COLS * OWN; }

    __device__ __forceinline__ void sum_columns(Real (&sums)[OWN]) const {
        Real line[OWN + TAPS - 1];
        VC_UNROLL for (int k = 0; k < OWN + TAPS - 1; k++) {
            line[k] = across[(row() + k) * COLS + col()];
        }
        weigh(1, line, sums);
    }

    /* The sum along an axis of `each`, in the cells that exist around `at`. */
    __device__ __forceinline__ Real weigh_existing(int axis, const vc_axis &a, int64_t at,
                                                   Real each) const {
        const bool ends = a.border == VICINAL_BORDER_SHRINK;
        const int end = ends ? (int)vc_min(TAPS, a.whole - at + REACH) : TAPS;
        Real sum = 0;
#pragma unroll 1
        for (int tap = ends ? (int)vc_max(REACH - at, 0) : 0; tap < end; tap++) {
            sum = fma(job.factors[axis][tap], each, sum);
        }
        return sum;
    }

    __device__ __forceinline__ Real plane_weight(int i) const {
        const vc_source &source = job.voxels.source;
        return weigh_existing(1, source.y, box.row + row() + i,
                              weigh_existing(2, source.x, box.col + col(), 1));
    }

    /* Gives whether a result is spoiled. Such a result raises no flag. */
    __device__ __forceinline__ bool store(int64_t z, const Real (&totals)[OWN],
                                          const Real (&weights)[OWN]) const {
        const vc_target &target = job.target;
        char *out = vc_target_at(&target, z, box.row + row(), box.col + col());
        const int rows = col() < box.cols ? (int)box.rows - row() : 0;
        bool is_spoiled = false;
        VC_UNROLL for (int i = 0; i < OWN; i++, out += target.cells.row_stride) {
            const Real result = VC_BELL_RESULT(job.spec.stat == VICINAL_STAT_SUM, true, totals[i],
                                               weights[i], job.unscale);
            const bool is_finite = isfinite(totals[i]);
            is_spoiled |= i < rows && !is_finite;
            if (i < rows &&
                target.type == (sizeof(Real) == 4 ? VICINAL_FLOAT32 : VICINAL_FLOAT64)) {
                *(Real *)out = result;
            } else if (i < rows && is_finite) {
                vc_store_statistic(&job.spec, out, target.type, result);
            }
        }
        return is_spoiled;
    }
};

template <class Real, int REACH>
__global__ void __launch_bounds__(THREADS, (BellTile<Real, REACH>::RESIDENT))
    bell_tiles(const BellJob<Real, REACH> job, int64_t first_block) {
    using Tile = BellTile<Real, REACH>;
    extern __shared__ __align__(16) char bell_bytes[];
    const vc_axis &z = job.voxels.z;
    Tile tile(job, vc_box_piece(&job.target.box, job.layers, ROWS, COLS, first_block + blockIdx.x),
              (Real *)bell_bytes);
    Real pending[OWN][Tile::TAPS - 1] = {};
    Real weights[OWN] = {};
    bool is_spoiled = false;
    int64_t layer = vc_locate_layer(&z, tile.box.layer - REACH);
    tile.fetch(layer);
#pragma unroll 1
    for (int n = -2 * REACH; n < tile.box.layers;
         n++) { /* the layer of results that it completes */
        const int64_t at = tile.box.layer + n;
        tile.put(layer != VC_OUTSIDE);
        __syncthreads();
        layer = vc_locate_layer(&z, at + REACH + 1);
        tile.fetch(layer);
        tile.sum_rows();
        __syncthreads();
        Real sums[OWN], totals[OWN];
        tile.sum_columns(sums);
        VC_UNROLL for (int i = 0; i < OWN; i++) {
            totals[i] = fma(job.factors[0][Tile::TAPS - 1], sums[i], pending[i][Tile::TAPS - 2]);
            VC_UNROLL for (int tap = Tile::TAPS - 2; tap > 0; tap--) {
                pending[i][tap] = fma(job.factors[0][tap], sums[i], pending[i][tap - 1]);
            }
            pending[i][0] = job.factors[0][0] * sums[i];
        }
        if (n == 0 || (n > 0 && z.border == VICINAL_BORDER_SHRINK &&
                       (at <= REACH || at + REACH >= z.whole))) {
#pragma unroll 1
            for (int i = 0; i < OWN; i++) {
                VC_UNROLL for (int k = 1; k < OWN; k++) { weights[k - 1] = weights[k]; }
                weights[OWN - 1] = tile.weigh_existing(0, z, at, tile.plane_weight(i));
            }
        }
        is_spoiled |= n >= 0 && tile.store(at, totals, weights);
    }
    if (is_spoiled) {
        *job.is_spoiled = 1;
    }
}

template <class Real, int REACH>
vicinal_status launch(vc_gpu *gpu, const vc_grid *grid, const vc_bell &bell, bool *is_done) {
    using Tile = BellTile<Real, REACH>;
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vc_source &source = grid->source;
    const vc_box &box = grid->targets->box;
    if (Tile::BYTES > capacity->block_shared) {
        return VICINAL_OK;
    }
    BellJob<Real, REACH> job = {vc_voxels_of(grid), grid->targets[0],
                                ((const vc_focal_plan *)grid->plan)->spec};
    for (int axis = 0; axis < 3; axis++) {
        memcpy(job.factors[axis] + REACH - bell.taps[axis] / 2,
               vc_bell_factors(&bell, VC_BELL_VALUES, axis), bell.taps[axis] * sizeof(Real));
    }
    job.unscale = (Real)bell.unscale;
    const int64_t columns = vc_box_pieces(&box, box.layers, ROWS, COLS);
    /* Blocks that do not all fit at once are short, so that the last ones leave little idle. */
    const int64_t room = Tile::RESIDENT * capacity->multiprocessors;
    const int64_t rounds = vc_ceil_div(columns, room);
    const int64_t runs = columns <= room                 ? room / columns
                         : columns > 0.9 * rounds * room ? 1
                                                         : vc_ceil_div(3 * room, columns);
    job.layers = (int)vc_clamp(vc_ceil_div(box.layers, runs), 4 * REACH, MOST_LAYERS);
    const double product = sizeof(Real) == 8 ? capacity->fp64_cost + 2 : 3;
    const double cost = (job.layers + 2.0 * REACH) * ROWS * COLS *
                        (8 * VC_GLOBAL_COST + 6 * product * Tile::TAPS + 30 * capacity->fp64_cost);
    const vc_launch description = {(const void *)bell_tiles<Real, REACH>,
                                   vc_box_pieces(&box, job.layers, ROWS, COLS), THREADS,
                                   Tile::BYTES, cost};
    uint32_t is_spoiled = 0;
    VC_TRY(vc_gpu_word(gpu, (void **)&job.is_spoiled));
    vc_note_method(vc_gpu_context(gpu), "volume_gaussian");
    VC_TRY(vc_gpu_launch(gpu, &description, &job));
    if (source.nodata_mask || vc_type_is_float(source.type) || !isfinite((Real)job.voxels.beyond)) {
        VC_TRY(vc_gpu_read(gpu, &is_spoiled, job.is_spoiled, sizeof is_spoiled));
    }
    *is_done = !is_spoiled;
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_bell_in_one_pass(vc_gpu *gpu, const vc_grid *grid, const vc_bell *bell,
                                   bool *is_done) {
    const vc_focal_spec &spec = ((const vc_focal_plan *)grid->plan)->spec;
    const vc_source &source = grid->source;
    const int64_t reach = vc_max(grid->reach_layers, vc_max(grid->reach_rows, grid->reach_cols));
    const double span = fabs((double)source.cells.row_stride * (double)source.y.length) +
                        fabs((double)source.cells.col_stride * (double)source.x.length);
    if (source.mask.data || spec.has_classes || spec.min_valid > 1 || span >= INT32_MAX ||
        reach > (bell->is_single ? 16 : 8) || vc_gpu_is_capturing(gpu)) {
        return VICINAL_OK;
    }
    const auto chosen = !bell->is_single ? (reach <= 4 ? launch<double, 4> : launch<double, 8>)
                        : reach <= 4     ? launch<float, 4>
                        : reach <= 8     ? launch<float, 8>
                        : reach <= 12    ? launch<float, 12>
                                         : launch<float, 16>;
    return chosen(gpu, grid, *bell, is_done);
}
