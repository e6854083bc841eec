/* The order statistics of large windows, from a sliding histogram of ranks. A warp moves one window
 * down a column of a tile, and its lanes share the cells that enter and leave. The histogram lies
 * in shared memory if it fits.
 *
 * For a quantile the warp keeps a pivot of 32 bins, and the number of cells below it. The mode is
 * searched for again only when it no longer beats a bound on all the other values. Each lane keeps
 * the answer for one of 32 rows, so that they are turned into results together. */
#include "ops/focal/order/gpu.cuh"

namespace {

constexpr int MOST_WARPS = 8;
constexpr int64_t MOST_SCRATCH = 512 << 20;
constexpr uint32_t FEW_BINS = 256; /* which are quicker to search than to keep a bound on */
constexpr uint32_t INVALID = UINT32_MAX;

enum Kind { QUANTILE, MODE, SUM };

__device__ __forceinline__ uint32_t warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(VC_ALL_LANES, value);
#else
    return vc_warp_reduce(value, [](uint32_t a, uint32_t b) { return a + b; });
#endif
}

struct Sliding {
    VcOrderJob job;
    VcRankedTiles tiles;
    vc_moves moves;
    uint32_t bins;        /* a multiple of 32 */
    uint32_t *histograms; /* for each warp of a launch; or NULL for shared memory */
    int64_t first_run, runs;
};

template <Kind KIND> struct Slider {
    const Sliding &s;
    uint32_t *counts;
    const uint32_t *corner;
    uint32_t count = 0, pivot = 0, below = 0;
    uint32_t mode = 0;
    uint64_t bound = 0;
    int64_t sum = 0; /* the lane's part of the variety, or of the terms */

    __device__ uint32_t count_of(uint32_t id) const { return ((volatile uint32_t *)counts)[id]; }

    __device__ uint64_t key_of(uint32_t id) const {
        return vc_mode_key(id == INVALID ? 0 : count_of(id), id,
                           s.job.spec.stat == VICINAL_STAT_MAJORITY);
    }

    __device__ __forceinline__ void add(uint32_t id, int times, uint32_t &valid, uint32_t &lower) {
        if (id != INVALID) {
            const uint32_t before = atomicAdd(counts + id, (uint32_t)times);
            valid += times;
            lower += id < pivot ? times : 0;
            if (KIND == SUM) {
                sum += s.job.spec.stat == VICINAL_STAT_VARIETY
                           ? (before + times != 0) - (before != 0)
                           : __ldg(s.moves.entropy + (before + times)) -
                                 __ldg(s.moves.entropy + before);
            }
        }
    }

    /* For a sum all cells leave before any enters, so that no count passes the window's size. */
    __device__ __forceinline__ void move(const int32_t *entering, const int32_t *leaving,
                                         int32_t cells) {
        uint32_t valid = 0;
        uint32_t lower = 0;
#pragma unroll 2
        for (int32_t i = vc_lane(); i < cells; i += VC_WARP) {
            const uint32_t in = __ldg(corner + __ldg(entering + i));
            const uint32_t out = leaving ? __ldg(corner + __ldg(leaving + i)) : INVALID;
            add(out, -1, valid, lower);
            add(KIND == SUM ? INVALID : in, 1, valid, lower);
        }
        if (KIND == SUM) {
            __syncwarp();
            for (int32_t i = vc_lane(); i < cells; i += VC_WARP) {
                add(__ldg(corner + __ldg(entering + i)), 1, valid, lower);
            }
        }
        __syncwarp();
        count += warp_sum(valid);
        below += KIND == QUANTILE ? warp_sum(lower) : 0;
    }

    __device__ __forceinline__ uint32_t find_rank(uint32_t rank) {
        while (below > rank) {
            pivot -= VC_WARP;
            below -= warp_sum(count_of(pivot + vc_lane()));
        }
        uint32_t own = count_of(pivot + vc_lane());
        for (uint32_t here = 0; below + (here = warp_sum(own)) <= rank;) {
            below += here;
            pivot += VC_WARP;
            own = count_of(pivot + vc_lane());
        }
        return pivot +
               __popc(__ballot_sync(VC_ALL_LANES, below + vc_warp_running_sum(own) <= rank));
    }

    /* The least key of the listed cells, or else of all bins, that is not the mode's. */
    __device__ __forceinline__ uint64_t least_other(const int32_t *offsets, uint32_t cells) const {
        uint64_t least = UINT64_MAX;
        for (uint32_t i = vc_lane(); i < cells; i += VC_WARP) {
            const uint32_t id = offsets ? __ldg(corner + __ldg(offsets + i)) : i;
            least = min(least, id == mode ? UINT64_MAX : key_of(id));
        }
        return vc_warp_min(least);
    }

    __device__ __forceinline__ void follow_mode() {
        const uint32_t cells = s.job.spec.cells;
        const vc_move_lists &down = s.moves.down;
        if (s.bins <= FEW_BINS) {
            mode = INVALID;
            mode = (uint32_t)least_other(NULL, s.bins);
            return;
        }
        if (bound) {
            bound = min(bound, least_other(down.entering, down.count));
        }
        if (bound && s.job.spec.stat == VICINAL_STAT_MINORITY) {
            bound = min(bound, least_other(down.leaving, down.count));
        }
        if (count > 0 && key_of(mode) >= bound) {
            const int32_t *offsets = s.bins < 2 * (uint64_t)cells ? NULL : s.moves.cells;
            mode = INVALID;
            mode = (uint32_t)least_other(offsets, offsets ? cells : s.bins);
            bound = least_other(offsets, offsets ? cells : s.bins);
        }
    }

    /* Gives two ids for a quantile, one for a mode, and else a sum. */
    __device__ __forceinline__ uint64_t answer() {
        if (KIND == SUM) {
            return vc_warp_reduce(sum, [](int64_t a, int64_t b) { return a + b; });
        }
        if (KIND == MODE) {
            follow_mode();
            return mode;
        }
        const vc_position p = vc_position_of(s.job.spec.quantile, count);
        const uint32_t low = count ? find_rank(p.low) : 0;
        return (uint64_t)(p.share > 0 ? find_rank(p.low + 1) : low) << 32 | low;
    }
};

template <Kind KIND>
__device__ __forceinline__ uint64_t result_of(const Sliding &s, int64_t tile, uint64_t answer,
                                              uint32_t count) {
    const auto key_of = [&](uint32_t id) {
        return s.tiles.keys ? s.tiles.keys[(tile << s.tiles.slot_bits) + id] : id;
    };
    if (KIND == QUANTILE) {
        return s.job.between(key_of((uint32_t)answer), key_of(answer >> 32),
                             vc_position_of(s.job.spec.quantile, count).share);
    }
    return s.job.of_frequencies(KIND == MODE ? key_of((uint32_t)answer)
                                : s.job.spec.stat == VICINAL_STAT_SHANNON
                                    ? s.moves.entropy[count] - answer
                                    : answer,
                                count);
}

template <Kind KIND, bool IS_SHARED>
__global__ void __launch_bounds__(MOST_WARPS *VC_WARP, 4)
    slide(const Sliding s, int64_t first_block) {
    extern __shared__ uint32_t shared[];
    const int64_t warp = (first_block + blockIdx.x) * vc_warps() + vc_warp();
    const int64_t tile = (s.first_run + warp) / s.tiles.cols;
    const int32_t col = (int32_t)(s.first_run + warp - tile * s.tiles.cols);
    const vc_box box = s.tiles.box_of(s.job, tile);
    if (warp >= s.runs || col >= box.cols) {
        return;
    }
    const uint32_t *ids = s.tiles.ids + (tile << s.tiles.slot_bits) + col;
    const uint32_t *centers = ids + (int64_t)s.job.reach_rows * s.tiles.pitch + s.job.reach_cols;
    Slider<KIND> w = {s, IS_SHARED ? shared + vc_warp() * s.bins : s.histograms + warp * s.bins,
                      ids};
    for (uint32_t id = vc_lane(); id < s.bins; id += VC_WARP) {
        w.counts[id] = 0;
    }
    __syncwarp();
    w.move(s.moves.cells, NULL, (int32_t)s.job.spec.cells);
    for (int32_t first = 0; first < box.rows; first += VC_WARP) {
        const int rows = min(VC_WARP, (int32_t)box.rows - first);
        uint64_t answer = 0;
        uint32_t count = 0;
        for (int i = 0; i < rows; i++) {
            if (first + i > 0) {
                __syncwarp();
                w.corner += s.tiles.pitch;
                w.move(s.moves.down.entering, s.moves.down.leaving, s.moves.down.count);
            }
            const uint64_t found = w.answer();
            answer = i == vc_lane() ? found : answer;
            count = i == vc_lane() ? w.count : count;
        }
        if (vc_lane() < rows) {
            const int32_t row = first + vc_lane();
            s.job.store(box.layer, box.row + row, box.col + col,
                        centers[(int64_t)row * s.tiles.pitch] != INVALID, count,
                        count ? result_of<KIND>(s, tile, answer, count) : 0);
        }
    }
}

template <bool IS_SHARED> const void *kernel_for(vicinal_stat stat) {
    return vc_is_quantile(stat)         ? (const void *)slide<QUANTILE, IS_SHARED>
           : vicinal_stat_is_cell(stat) ? (const void *)slide<MODE, IS_SHARED>
                                        : (const void *)slide<SUM, IS_SHARED>;
}

/* `room` is the bytes that s.histograms has. */
vicinal_status slide_windows(vc_gpu *gpu, Sliding s, int64_t room) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const int64_t bytes = 4 * (int64_t)s.bins;
    const bool is_shared = bytes <= (int64_t)capacity->block_shared;
    const int64_t fit = (int64_t)capacity->multiprocessor_shared / (bytes + 1024);
    const int warps = !is_shared || fit < 32
                          ? 1
                          : (int)vc_min((int64_t)capacity->block_shared / bytes, MOST_WARPS);
    const double cells = s.job.spec.cells;
    const double step = 120.0 * s.moves.down.count + 32 * (400 + fmin(s.bins, cells) / 16);
    const double idleness = is_shared ? fmax(1, 32.0 / (double)vc_max(fit, 1)) : 8;
    const double cost = idleness * warps * (60 * cells + 10.0 * s.bins + s.tiles.rows * step);
    const int64_t runs = s.tiles.count * s.tiles.cols;
    vc_note_method(vc_gpu_context(gpu), is_shared ? "order_ranks" : "order_ranks_wide");
    for (s.first_run = 0; s.first_run < runs; s.first_run += s.runs) {
        s.runs = vc_min(runs - s.first_run, is_shared ? runs : room / bytes);
        const vc_launch launch = {is_shared ? kernel_for<true>(s.job.spec.stat)
                                            : kernel_for<false>(s.job.spec.stat),
                                  vc_ceil_div(s.runs, warps), warps * VC_WARP,
                                  is_shared ? (size_t)(warps * bytes) : 0, cost};
        VC_TRY(vc_gpu_launch(gpu, &launch, &s));
    }
    return VICINAL_OK;
}

/* Takes the smallest power of two of slots that leaves a tile about as large as its halo. Bytes
 * need no sorting, so their tiles are tall, and spread the cost of the first window further. */
VcRankedTiles shape_tiles(const vc_grid *grid) {
    const vc_box &box = grid->targets[0].box;
    const int64_t halo[2] = {2 * grid->reach_rows, 2 * grid->reach_cols};
    const int64_t least = vc_type_size(grid->source.type) == 1 ? 192 : 48;
    const int64_t rows = vc_min(vc_clamp(halo[0], least, 512), box.rows);
    const int64_t cols = vc_min(vc_clamp(halo[1], least, 512), box.cols);
    const int bits =
        (int)vc_max(vc_bit_length((uint64_t)((rows + halo[0]) * (cols + halo[1]) - 1)), 6);
    const int64_t taller =
        vc_min(((int64_t)1 << bits) / (cols + halo[1]) - halo[0], vc_min(box.rows, 1024));
    return {0, 0, (int32_t)taller, (int32_t)cols, (int32_t)(cols + halo[1]), bits, NULL, NULL};
}

} // namespace

vicinal_status vc_place_moves(vc_gpu *gpu, const vc_grid *grid, int64_t rows, int64_t pitch,
                              vc_moves *moves) {
    VC_TRY(vc_list_moves(vc_gpu_context(gpu), grid, rows, pitch, 0, moves));
    vc_gpu_table tables[] = {{moves->cells, moves->list_bytes, NULL},
                             {moves->entropy, moves->entropy_bytes, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    const int32_t *cells = (const int32_t *)tables[0].device;
    moves->down.entering = cells + (moves->down.entering - moves->cells);
    moves->down.leaving = cells + (moves->down.leaving - moves->cells);
    moves->right = {};
    moves->cells = cells;
    moves->entropy = (const int64_t *)tables[1].device;
    return VICINAL_OK;
}

vicinal_status vc_order_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = vc_gpu_context(gpu);
    if (vc_network_fits(gpu, grid)) {
        return vc_order_network(gpu, grid);
    }
    if (vc_bins_fit(gpu, grid)) {
        return vc_order_bins(gpu, grid);
    }
    Sliding s = {vc_order_job(grid), shape_tiles(grid)};
    size_t budget = 0;
    char *scratch = NULL;
    VC_TRY(vc_place_moves(gpu, grid, s.tiles.rows + 2 * grid->reach_rows, s.tiles.pitch, &s.moves));
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    const int64_t slots = (int64_t)1 << s.tiles.slot_bits;
    const int64_t most = vc_min((int64_t)budget / 2, MOST_SCRATCH);
    const int64_t tiles = vc_box_pieces(&s.job.target.box, 1, s.tiles.rows, s.tiles.cols);
    const int64_t tile_bytes = slots * (4 + vc_ranking_bytes(grid->source.type));
    const int64_t at_once = vc_clamp(most / tile_bytes, 1, tiles);
    const int64_t histogram = 4 * vc_max(vc_type_size(grid->source.type) == 1 ? 0 : slots, 256);
    const int64_t room = histogram <= (int64_t)vc_gpu_limits(gpu)->block_shared
                             ? 0
                             : histogram * vc_clamp(most / histogram, 1, at_once * s.tiles.cols);
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(room + at_once * tile_bytes), &scratch));
    s.histograms = (uint32_t *)scratch;
    s.tiles.ids = (uint32_t *)(scratch + room);
    const vc_part whole = context->part;
    for (; s.tiles.first < tiles; s.tiles.first += at_once) {
        s.tiles.count = vc_min(at_once, tiles - s.tiles.first);
        context->part = {whole.start + whole.share * (double)s.tiles.first / (double)tiles, 0};
        VC_TRY(
            vc_rank_tiles(gpu, s.job, &s.tiles, (char *)(s.tiles.ids + at_once * slots), &s.bins));
        s.bins = (uint32_t)vc_round_up(s.bins, VC_WARP);
        VC_TRY(slide_windows(gpu, s, room));
    }
    return VICINAL_OK;
}
