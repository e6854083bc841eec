/* Quantiles of larger windows. Each thread moves one window down a column of a tile, and keeps a
 * histogram of its own in shared memory, with the bin that holds the quantile as a pivot.
 *
 * A byte is its own bin. A tile of wider cells is sorted first, and a bin is then 64 neighboring
 * ranks. The cell sought is found by testing which of those 64 lie in the window. */
#include "ops/focal/order/gpu.cuh"

#include "engine/cuda/groups.cuh"

#include <cub/block/block_radix_sort.cuh>

namespace {

constexpr int COLS = 128; /* of results; a thread for each */
constexpr int BINS = 256; /* and one more for invalid cells */
constexpr int BIN_RANKS = 64;
constexpr int SLOTS = BINS * BIN_RANKS; /* the most cells of a tile's input */
constexpr int LEAST_ROWS = 8;
constexpr int MOST_MOVES = 256;
constexpr int SORT_THREADS = 512;
constexpr int SORT_ITEMS = SLOTS / SORT_THREADS;
constexpr uint16_t INVALID = 0x8000; /* a flag beside a cell's place in the tile */
constexpr int64_t MOST_SCRATCH = 256 << 20;

struct Binning {
    VcOrderJob job;
    int64_t first_tile;
    int rows, pitch;
    int extent;       /* of the window's offsets */
    uint16_t *places; /* for each tile: its cells in the order of their values. NULL for bytes. */
    const int32_t *cells;
    int move_count;
    struct {
        uint16_t entering, leaving; /* from the corner of the window before it moves */
    } moves[MOST_MOVES];

    __device__ vc_box box_of(int64_t first_block) const {
        return vc_block_piece(job.target.box, rows, COLS, first_tile + first_block);
    }

    __device__ vc_tile input_of(const vc_box &box) const {
        return {box.layer, box.row - job.reach_rows, box.col - job.reach_cols,
                (int)box.rows + 2 * job.reach_rows, (int)box.cols + 2 * job.reach_cols};
    }
};

using Sorter = cub::BlockRadixSort<uint32_t, SORT_THREADS, SORT_ITEMS, uint16_t, 6>;

union SortingRoom {
    Sorter::TempStorage sorter;
    struct {
        uint32_t keys[SLOTS];
        bool valid[SLOTS];
    } loaded;
};

__global__ void __launch_bounds__(SORT_THREADS) sort_tiles(const Binning b, int64_t first_block) {
    extern __shared__ __align__(16) char sorting_bytes[];
    SortingRoom &room = *(SortingRoom *)sorting_bytes;
    for (int i = threadIdx.x; i < SLOTS / 4; i += SORT_THREADS) {
        ((uint32_t *)room.loaded.valid)[i] = 0;
    }
    __syncthreads();
    vc_load_tile(b.job.source, b.input_of(b.box_of(first_block)),
                 [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                     room.loaded.keys[r * b.pitch + c] = (uint32_t)vc_key_of(bits, type);
                     room.loaded.valid[r * b.pitch + c] = valid;
                 });
    __syncthreads();
    uint32_t keys[SORT_ITEMS];
    uint16_t places[SORT_ITEMS];
    VC_UNROLL for (int i = 0; i < SORT_ITEMS; i++) {
        const int place = i * SORT_THREADS + threadIdx.x;
        keys[i] = room.loaded.valid[place] ? room.loaded.keys[place] : 0;
        places[i] = room.loaded.valid[place] ? place : place | INVALID;
    }
    __syncthreads();
    Sorter(room.sorter).SortBlockedToStriped(keys, places, 0, 8 * vc_type_size(b.job.source.type));
    uint16_t *out = b.places + (first_block + blockIdx.x) * SLOTS + threadIdx.x;
    VC_UNROLL for (int i = 0; i < SORT_ITEMS; i++) { out[i * SORT_THREADS] = places[i]; }
}

struct BinningRoom {
    uint16_t counts[BINS + 1][COLS];
    uint16_t bins[SLOTS];
    /* A byte follows for each offset, and one more. It is 1 if the window holds that offset. */
};

/* A thread's histogram. */
struct Histogram {
    uint16_t *counts;
    uint32_t pivot = 0, below = 0;

    __device__ __forceinline__ uint32_t operator[](uint32_t bin) const {
        return counts[bin * COLS];
    }

    /* Adds one cell, and adds another `times` times. Both counts are read at once. */
    __device__ __forceinline__ void change(uint32_t added, uint32_t other, int times) {
        const uint32_t first = (*this)[added] + 1;
        const uint32_t second = (*this)[other];
        counts[added * COLS] = (uint16_t)first;
        counts[other * COLS] = (uint16_t)((added == other ? first : second) + times);
        below += (added < pivot) + (other < pivot ? times : 0);
    }

    /* Moves the pivot to the bin that holds a rank. */
    __device__ __forceinline__ void seek(uint32_t rank) {
        while (below > rank) {
            below -= (*this)[--pivot];
        }
        for (uint32_t here = 0; below + (here = (*this)[pivot]) <= rank; pivot++) {
            below += here;
        }
    }
};

/* The place of the window's cell that has `rank` of its cells before it in a bin. */
__device__ __forceinline__ uint32_t find_in_bin(const uint16_t *bin, const uint8_t *holds,
                                                uint32_t extent, uint32_t corner, uint32_t rank) {
    using Eight = vc_packed<2, 8>;
    uint32_t members[2] = {};
    VC_UNROLL for (int i = 0; i < BIN_RANKS; i += 8) {
        const Eight places = *(const Eight *)(bin + i);
        VC_UNROLL for (int k = 0; k < 8; k++) {
            members[i / 32] += (uint32_t)holds[min(places.cell(k) - corner, extent)]
                               << (i + k) % 32;
        }
    }
    uint32_t at = 0;
    uint32_t rest = members[0];
    VC_UNROLL for (int half = 32; half > 0; half /= 2) {
        const uint32_t before = __popc(half == 32 ? rest : rest & ((1U << half % 32) - 1));
        if (rank >= before) {
            rank -= before;
            at += half;
            rest = half == 32 ? members[1] : rest >> half % 32;
        }
    }
    return bin[at];
}

__global__ void __launch_bounds__(COLS) slide_bins(const Binning b, int64_t first_block) {
    extern __shared__ __align__(16) char binning_bytes[];
    BinningRoom &room = *(BinningRoom *)binning_bytes;
    uint8_t *holds = (uint8_t *)(&room + 1);
    const VcOrderJob &job = b.job;
    const vc_box box = b.box_of(first_block);
    const vc_tile input = b.input_of(box);
    const int cells = (int)job.spec.cells;
    const uint16_t *places = b.places + (first_block + blockIdx.x) * SLOTS;
    for (int i = threadIdx.x; i < sizeof room.counts / 16; i += COLS) {
        ((uint4 *)room.counts)[i] = {};
    }
    if (b.places) {
        for (int i = threadIdx.x; i <= b.extent; i += COLS) {
            holds[i] = 0;
        }
#pragma unroll 4
        for (int i = threadIdx.x * 8; i < SLOTS; i += COLS * 8) {
            const auto eight = *(const vc_packed<2, 8> *)(places + i);
            VC_UNROLL for (int k = 0; k < 8; k++) {
                room.bins[eight.cell(k) % INVALID] = eight.cell(k) < INVALID ? i / BIN_RANKS : BINS;
            }
        }
        __syncthreads();
        for (int i = threadIdx.x; i < cells; i += COLS) {
            holds[b.cells[i]] = 1;
        }
    } else {
        vc_load_tile(
            job.source, input, [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                room.bins[r * b.pitch + c] = valid ? (uint16_t)vc_key_of(bits, type) : BINS;
            });
    }
    __syncthreads();
    if (threadIdx.x >= box.cols) {
        return;
    }

    /* A word of shared memory has the counts of two warps, so that no two lanes share a bank. */
    Histogram h = {&room.counts[0][vc_warp() / 2 * 2 * VC_WARP + 2 * vc_lane() + vc_warp() % 2]};
    constexpr int AHEAD = 4; /* the pairs of cells that are read before any is counted */
    const auto count_pairs = [&](int pairs, int times, auto read) {
        int i = 0;
#pragma unroll 1
        for (; i + AHEAD <= pairs; i += AHEAD) {
            uint2 found[AHEAD];
            VC_UNROLL for (int k = 0; k < AHEAD; k++) { found[k] = read(i + k); }
            VC_UNROLL for (const uint2 pair : found) { h.change(pair.x, pair.y, times); }
        }
#pragma unroll 1
        for (; i < pairs; i++) {
            const uint2 pair = read(i);
            h.change(pair.x, pair.y, times);
        }
    };
    const uint16_t *corner = room.bins + threadIdx.x;
    count_pairs(cells / 2, 1, [&](int i) {
        const int2 offsets = __ldg((const int2 *)b.cells + i);
        return uint2{corner[offsets.x], corner[offsets.y]};
    });
    if (cells % 2) {
        h.change(corner[b.cells[cells - 1]], BINS, 0);
    }
#pragma unroll 1
    for (int row = 0; row < box.rows; row++) {
        if (row > 0) {
            count_pairs(b.move_count, -1, [&](int i) {
                return uint2{corner[b.moves[i].entering], corner[b.moves[i].leaving]};
            });
            corner += b.pitch;
        }
        const uint32_t count = cells - h[BINS];
        const vc_position position = vc_position_of(job.spec.quantile, count);
        uint64_t low = 0;
        uint64_t high = 0;
#pragma unroll 1
        for (uint32_t rank = position.low; count && rank <= position.low + (position.share > 0);
             rank++) {
            h.seek(rank);
            high = h.pivot;
            if (b.places) {
                const uint32_t place = find_in_bin(places + h.pivot * BIN_RANKS, holds, b.extent,
                                                   (uint32_t)(corner - room.bins), rank - h.below);
                const vc_source &source = job.source;
                vc_source_read(&source, source.type, box.layer,
                               vc_locate(&source.y, input.top + place / b.pitch),
                               vc_locate(&source.x, input.left + place % b.pitch), &high);
                high = vc_key_of(high, source.type);
            }
            low = rank == position.low ? high : low;
        }
        job.store(box.layer, box.row + row, box.col + threadIdx.x,
                  corner[job.reach_rows * b.pitch + job.reach_cols] != BINS, count,
                  count ? job.between(low, high, position.share) : 0);
    }
}

int64_t pitch_of(const vc_grid *grid) { return COLS + 2 * grid->reach_cols; }

int64_t extent_of(const vc_grid *grid) { return (2 * grid->reach_rows + 1) * pitch_of(grid); }

size_t bytes_of(const vc_grid *grid) { return sizeof(BinningRoom) + (size_t)extent_of(grid) + 1; }

} // namespace

bool vc_bins_fit(const vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    return vc_is_quantile(plan->spec.stat) && vc_type_size(grid->source.type) <= 4 &&
           plan->footprint.turnover <= MOST_MOVES &&
           extent_of(grid) + (LEAST_ROWS - 1) * pitch_of(grid) <= SLOTS &&
           vc_max(bytes_of(grid), sizeof(SortingRoom)) <= (int64_t)vc_gpu_limits(gpu)->block_shared;
}

vicinal_status vc_order_bins(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part whole = context->part;
    const int pitch = (int)pitch_of(grid);
    Binning b = {vc_order_job(grid), 0, SLOTS / pitch - 2 * (int)grid->reach_rows, pitch,
                 (int)extent_of(grid)};
    vc_moves moves;
    VC_TRY(vc_list_moves(context, grid, SLOTS / pitch, pitch, 0, &moves));
    b.move_count = moves.down.count;
    for (int i = 0; i < b.move_count; i++) {
        b.moves[i] = {(uint16_t)(moves.down.entering[i] + pitch),
                      (uint16_t)(moves.down.leaving[i] + pitch)};
    }
    vc_gpu_table cells = {moves.cells, b.job.spec.cells * sizeof *moves.cells, NULL};
    VC_TRY(vc_gpu_tables(gpu, &cells, 1));
    b.cells = (const int32_t *)cells.device;

    const int64_t tiles = vc_box_pieces(&b.job.target.box, 1, b.rows, COLS);
    int64_t at_once = tiles;
    if (vc_type_size(grid->source.type) > 1) {
        constexpr int64_t TILE_BYTES = SLOTS * sizeof *b.places;
        size_t budget = 0;
        VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
        at_once = vc_clamp(vc_min((int64_t)budget / 2, MOST_SCRATCH) / TILE_BYTES, 1, tiles);
        VC_TRY(vc_gpu_scratch(gpu, (size_t)(at_once * TILE_BYTES), (char **)&b.places));
    }
    vc_note_method(context, "order_bins");
    /* So few warps leave a multiprocessor idle for most of the time. */
    const double cost =
        4.0 * COLS * (20.0 * b.job.spec.cells + b.rows * (40.0 * b.move_count + 20 * BINS + 2000));
    for (; b.first_tile < tiles; b.first_tile += at_once) {
        const int64_t count = vc_min(at_once, tiles - b.first_tile);
        const vc_launch sort = {(const void *)sort_tiles, count, SORT_THREADS, sizeof(SortingRoom),
                                1000.0 * SLOTS};
        const vc_launch slide = {(const void *)slide_bins, count, COLS, bytes_of(grid), cost};
        const vc_part part = vc_subpart(whole, b.first_tile / at_once, vc_ceil_div(tiles, at_once));
        context->part = {part.start, 0};
        VC_TRY(b.places ? vc_gpu_launch(gpu, &sort, &b) : VICINAL_OK);
        context->part = part;
        VC_TRY(vc_gpu_launch(gpu, &slide, &b));
    }
    return VICINAL_OK;
}
