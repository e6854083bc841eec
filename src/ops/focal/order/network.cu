/* The order statistics of small windows. Each thread sorts one window in registers, by the smallest
 * sorting network that holds it. Invalid cells and spare places sort last. */
#include "ops/focal/order/network.cuh"

namespace {

constexpr int COLS = VC_SORTED_COLS;
constexpr int ROWS = VC_SORTED_ROWS;
constexpr int THREADS = VC_SORTING_THREADS;
constexpr int MOST_CELLS = 121;
constexpr int MOST_WIDE_CELLS = 25;    /* of 64 bits */
constexpr int MOST_COUNTED_BYTES = 81; /* beyond which a histogram finds frequencies sooner */

struct WindowSorting : VcKeyTile {
    const int64_t *entropy;
    int32_t offsets[MOST_CELLS];
};

template <class Key, int N>
__device__ __forceinline__ Key pick(const Key (&keys)[N], uint32_t rank) {
    Key found = keys[0];
#pragma unroll
    for (int i = 1; i < N; i++) {
        found = i == rank ? keys[i] : found;
    }
    return found;
}

/* Goes through the runs of equal keys in a sorted window, and gives what VcOrderJob::of_frequencies
 * takes. */
template <class Key, int N>
__device__ __forceinline__ uint64_t count_runs(const WindowSorting &s, const Key (&keys)[N],
                                               uint32_t count) {
    const vicinal_stat stat = s.job.spec.stat;
    const int32_t sign = stat == VICINAL_STAT_MAJORITY ? -1 : 1;
    int64_t spread = s.entropy ? s.entropy[count] : 0;
    int32_t best = INT32_MAX;
    int32_t variety = 0;
    int32_t run = 0;
    Key mode = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const bool ends =
            (i + 1 == count) | ((i + 1 < count) & (keys[i] != keys[i + 1 < N ? i + 1 : i]));
        run++;
        if (ends & (run * sign < best)) {
            best = run * sign;
            mode = keys[i];
        }
        if (ends & (s.entropy != NULL)) {
            spread -= __ldg(s.entropy + run);
        }
        variety += ends;
        run = ends ? 0 : run;
    }
    return stat == VICINAL_STAT_VARIETY ? variety : s.entropy ? (uint64_t)spread : mode;
}

template <class Key, int N>
__global__ void __launch_bounds__(THREADS)
    sort_windows(const WindowSorting s, int64_t first_block) {
    extern __shared__ __align__(8) char shared[];
    const VcOrderJob &job = s.job;
    const vc_box box = vc_block_piece(job.target.box, ROWS, COLS, first_block);
    const uint32_t cells = job.spec.cells;
    Key *tile = (Key *)shared;
    bool *valid = (bool *)(tile + s.cells);
    const bool has_holes = s.load(box, tile, valid);
#pragma unroll 1
    for (int i = threadIdx.x; i < box.rows * COLS && i % COLS < box.cols; i += THREADS) {
        const int corner = i / COLS * s.pitch + i % COLS;
        uint32_t count = has_holes ? 0 : cells;
        for (uint32_t k = 0; has_holes && k < cells; k++) {
            count += valid[corner + s.offsets[k]];
        }
        Key keys[N];
#pragma unroll
        for (int k = 0; k < N; k++) {
            keys[k] = k < cells ? tile[corner + s.offsets[k]] : (Key)-1;
        }
        vc_sort(keys);
        uint64_t bits = 0;
        if (vc_is_quantile(job.spec.stat)) {
            const vc_position p = vc_position_of(job.spec.quantile, count);
            const Key low = p.low == N / 2 ? keys[N / 2] : pick(keys, p.low);
            bits = job.between(low, p.share > 0 ? pick(keys, p.low + 1) : low, p.share);
        } else {
            bits = job.of_frequencies(count_runs(s, keys, count), count);
        }
        job.store(box.layer, box.row + i / COLS, box.col + i % COLS, valid[s.center(corner)], count,
                  bits);
    }
}

bool is_wide(const vc_grid *grid) { return vc_type_size(grid->source.type) == 8; }

} // namespace

bool vc_network_fits(const vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_spec &spec = ((const vc_focal_plan *)grid->plan)->spec;
    const bool counts_bytes = vc_type_size(grid->source.type) == 1 && !vc_is_quantile(spec.stat);
    return spec.cells <= (is_wide(grid)  ? MOST_WIDE_CELLS
                          : counts_bytes ? MOST_COUNTED_BYTES
                                         : MOST_CELLS) &&
           (int64_t)VcKeyTile(grid).bytes() <=
               vc_min((int64_t)vc_gpu_limits(gpu)->block_shared, 48 << 10);
}

vicinal_status vc_order_network(vc_gpu *gpu, const vc_grid *grid) {
    WindowSorting s = {VcKeyTile(grid), NULL, {}};
    bool is_done = false;
    const uint32_t cells = s.job.spec.cells;
    vc_moves moves;
    VC_TRY(
        vc_list_moves(vc_gpu_context(gpu), grid, ROWS + 2 * grid->reach_rows, s.pitch, 0, &moves));
    VC_TRY(vc_try_quads(gpu, s, moves.cells, &is_done));
    if (is_done) {
        return VICINAL_OK;
    }
    memcpy(s.offsets, moves.cells, cells * sizeof *s.offsets);
    if (moves.entropy_bytes) {
        vc_gpu_table table = {moves.entropy, moves.entropy_bytes, NULL};
        VC_TRY(vc_gpu_tables(gpu, &table, 1));
        s.entropy = (const int64_t *)table.device;
    }
    const auto kernel =
        is_wide(grid)
            ? (cells <= 9 ? sort_windows<uint64_t, 9> : sort_windows<uint64_t, MOST_WIDE_CELLS>)
        : cells <= 9  ? sort_windows<uint32_t, 9>
        : cells <= 25 ? sort_windows<uint32_t, 25>
        : cells <= 49 ? sort_windows<uint32_t, 49>
        : cells <= 81 ? sort_windows<uint32_t, 81>
                      : sort_windows<uint32_t, MOST_CELLS>;
    const vc_launch launch = {(const void *)kernel, s.count(), THREADS, s.bytes(),
                              ROWS * COLS *
                                  (200 + 120.0 * cells + 20 * vc_gpu_limits(gpu)->fp64_cost)};
    vc_note_method(vc_gpu_context(gpu), "order_network");
    return vc_gpu_launch(gpu, &launch, &s);
}
