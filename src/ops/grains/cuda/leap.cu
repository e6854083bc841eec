/* A leap of growth on the GPU; front.h says why it is exact. A thread holds one row of the region:
 * the block's first warp has the tile's own rows, and the second has those above and below. Each
 * step dilates every grain's board into the empty cells, and only a cell that two grains reach at
 * once needs the growth rule. */
#include "ops/grains/cuda/front.cuh"

namespace {

constexpr int SIDE = VC_TILE + 2 * VC_LEAP;
constexpr int BOARDS = 12; /* more would take shared memory from other blocks */
constexpr int FEW_CELLS = 3;

union Board {
    uint64_t rows[SIDE];
    uint32_t words[2 * SIDE];
};

struct Region {
    Board boards[2][BOARDS]; /* before and after a step */
    uint64_t empty[SIDE];
    uint32_t labels[BOARDS];
};

__device__ __forceinline__ int row_of(int lane) {
    return threadIdx.x < 32 ? VC_LEAP + lane : lane < VC_LEAP ? lane : VC_TILE + lane;
}

/* The region's first and last rows stand in for the rows beyond it. That is wrong, but the error
 * cannot reach the tile within a leap. */
__device__ __forceinline__ uint64_t reached(const uint64_t *rows, bool by_faces) {
    const int y = row_of(vc_lane());
    return vc_reached(rows[max(y - 1, 0)], rows[y], rows[min(y + 1, SIDE - 1)], by_faces);
}

/* Puts each lane's cell on its grain's board, unless its label is 0. Returns false if there are too
 * many grains. */
__device__ __forceinline__ bool take_cells(Region &g, uint32_t label, int y, int bit) {
    for (uint32_t waiting = __ballot_sync(VC_ALL_LANES, label); waiting;) {
        const uint32_t next = __shfl_sync(VC_ALL_LANES, label, __ffs((int)waiting) - 1);
        int grain = 0;
        for (; vc_lane() == 0 && grain < BOARDS; grain++) {
            const uint32_t found = atomicCAS(g.labels + grain, 0, next);
            if (!found || found == next) {
                break;
            }
        }
        grain = __shfl_sync(VC_ALL_LANES, grain, 0);
        if (grain == BOARDS) {
            return false;
        }
        if (label == next) {
            atomicOr(&g.boards[0][grain].words[2 * y + bit / 32], 1U << bit % 32);
        }
        waiting &= ~__ballot_sync(VC_ALL_LANES, label == next);
    }
    return true;
}

/* Puts the front's cells on their grains' boards. Each lane has several reads of labels in
 * flight. */
__device__ __forceinline__ bool take_front(Region &g, const vc_lattice *l, vc_site corner,
                                           uint64_t front) {
    constexpr int AT_ONCE = 2;
    const VcDealer dealer(front);
    for (int first = 0; first < dealer.total; first += 32 * AT_ONCE) {
        uint32_t labels[AT_ONCE] = {};
        int y[AT_ONCE] = {};
        int bit[AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            if (first + 32 * i < dealer.total &&
                dealer.find(first + 32 * i + vc_lane(), y + i, bit + i)) {
                y[i] = row_of(y[i]);
                labels[i] = *vc_label_at(l, 0, vc_wrap(l, VC_Y, corner.y - VC_LEAP + y[i]),
                                         vc_wrap(l, VC_X, corner.x - VC_LEAP + bit[i]));
            }
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            if (!take_cells(g, labels[i], y[i], bit[i])) {
                return false;
            }
        }
    }
    return true;
}

/* Gives a cell that several grains have reached to the one that the growth rule picks. Here and
 * below, boards are read GROUP at a time so that their latencies overlap, and those past the last
 * grain are empty. */
template <int GROUP>
__device__ __forceinline__ void settle_cell(const vc_growth *growth, int grains,
                                            const Board *before, Board *after, int y, int bit) {
    const uint32_t counting = vc_possible_directions(growth, false);
    int best = 0;
#pragma unroll 1
    for (int first = 0; first < grains; first += GROUP) {
#pragma unroll
        for (int grain = first; grain < first + GROUP; grain++) {
            const uint64_t *rows = before[grain].rows + y;
            best = max(
                best, vc_score(growth, vc_ring_around(rows[-1], rows[0], rows[1], bit) & counting) *
                              VC_MOST_BOARDS +
                          grain);
        }
#pragma unroll
        for (int grain = first; grain < first + GROUP; grain++) {
            atomicAnd(&after[grain].words[2 * y + bit / 32], ~(1U << bit % 32));
        }
    }
    atomicOr(&after[best % VC_MOST_BOARDS].words[2 * y + bit / 32], 1U << bit % 32);
}

/* A row usually has few contested cells, and its lane settles them. Where fronts meet head on it
 * has many, and those are shared out among the lanes. */
template <int GROUP>
__device__ __forceinline__ void settle(const vc_growth *growth, int grains, const Board *before,
                                       Board *after, uint64_t contested) {
    if (!__any_sync(VC_ALL_LANES, __popcll(contested) > FEW_CELLS)) {
        for (; contested; contested &= contested - 1) {
            settle_cell<GROUP>(growth, grains, before, after, row_of(vc_lane()),
                               vc_lowest_bit(contested));
        }
        return;
    }
    const VcDealer dealer(contested);
    __syncwarp();
    for (int first = 0; first < dealer.total; first += 32) {
        int lane = 0;
        int bit = 0;
        if (dealer.find(first + vc_lane(), &lane, &bit)) {
            settle_cell<GROUP>(growth, grains, before, after, row_of(lane), bit);
        }
    }
}

/* Takes the leap's steps, and returns how many it took. *live gets the number of the last that
 * filled one of the row's `own` cells. */
template <int GROUP>
__device__ __forceinline__ int take_steps(const vc_round &round, Region &g, int grains,
                                          uint64_t empty, uint64_t own, int *live) {
    const int y = row_of(vc_lane());
    const bool by_faces = round.growth.neighborhood == VICINAL_NEIGHBORHOOD_VON_NEUMANN;
    int step = 0;
    do {
        const Board *before = g.boards[step % 2];
        Board *after = g.boards[++step % 2];
        uint64_t fresh = 0;
        uint64_t contested = 0;
#pragma unroll 1
        for (int first = 0; first < grains; first += GROUP) {
            uint64_t held[GROUP];
#pragma unroll
            for (int i = 0; i < GROUP; i++) {
                const uint64_t gained = reached(before[first + i].rows, by_faces) & empty;
                held[i] = before[first + i].rows[y] | gained;
                contested |= fresh & gained;
                fresh |= gained;
            }
#pragma unroll
            for (int i = 0; i < GROUP; i++) {
                after[first + i].rows[y] = held[i];
            }
        }
        empty &= ~fresh;
        *live = fresh & own ? step : *live;
        if (GROUP > 1 && __any_sync(VC_ALL_LANES, contested != 0)) {
            /* Only cells this far from the region's edge can still matter to the tile. */
            const int inset = VC_LEAP - round.steps + step;
            const uint64_t matters =
                y >= inset && y < SIDE - inset ? UINT64_MAX >> 2 * inset << inset : 0;
            settle<GROUP>(&round.growth, grains, before, after, contested & matters);
        }
    } while (__syncthreads_or((empty & own) != 0) && step < round.steps);
    return step;
}

/* Writes a grain's label, given the cells that it won in the lane's row of the tile. */
__device__ __forceinline__ void write_label(const vc_lattice *l, vc_site corner, uint32_t won,
                                            uint32_t label) {
    constexpr int AT_ONCE = 8;
    const uint32_t rows = __ballot_sync(VC_ALL_LANES, won);
    for (int first = 0; first < VC_TILE && rows >> first; first += AT_ONCE) {
        if (rows >> first & ((1 << AT_ONCE) - 1)) {
            uint32_t *cell = vc_label_at(l, 0, corner.y + first, corner.x + vc_lane());
#pragma unroll
            for (int r = 0; r < AT_ONCE; r++, cell += l->sides[VC_X]) {
                if (__shfl_sync(VC_ALL_LANES, won, first + r) >> vc_lane() & 1) {
                    *cell = label;
                }
            }
        }
    }
}

template <bool HAS_INERT>
__device__ __forceinline__ VcVisit leap(const vc_gpu_round &r, vc_site corner, Region &g) {
    const vc_lattice *l = &r.round.lattice;
    const int y = row_of(vc_lane());
    const int32_t row = corner.y - VC_LEAP + y;
    const uint64_t own = threadIdx.x < 32 && row < l->sides[VC_Y] ? vc_own_columns(l, corner.x) : 0;
    const uint64_t filled = vc_filled_window(l, r.round.before, 0, row, corner.x);
    const uint64_t inert = HAS_INERT ? vc_filled_window(l, r.round.inert, 0, row, corner.x) : 0;
    const uint64_t empty =
        vc_halo_row_changes(l, row) ? ~(filled | inert) & vc_changing_columns(l, corner.x) : 0;
    if (!__syncthreads_or((empty & own) != 0) || !__syncthreads_or(filled != 0)) {
        return {};
    }
    g.empty[y] = empty;
    if (threadIdx.x < BOARDS) {
        g.labels[threadIdx.x] = 0;
    }
#pragma unroll
    for (int grain = 0; grain < BOARDS; grain++) {
        g.boards[0][grain].rows[y] = 0;
    }
    __syncthreads();
    if (__syncthreads_or(!take_front(g, l, corner, filled & reached(g.empty, false)))) {
        r.tally->failed_step = (vc_counter)r.round.step;
        r.tally->failed = (vc_counter)r.number + 1;
        return {};
    }
    const int grains =
        __popc(__ballot_sync(VC_ALL_LANES, vc_lane() < BOARDS && g.labels[vc_lane()]));
    int live = 0;
    const int steps = grains <= 1   ? take_steps<1>(r.round, g, 1, empty, own, &live)
                      : grains == 2 ? take_steps<2>(r.round, g, 2, empty, own, &live)
                                    : take_steps<4>(r.round, g, grains, empty, own, &live);
    VcVisit visit = {0, 0, 31 - __clz((int)vc_warp_or(1U << live))};
    for (int grain = 0; visit.live && grain < grains; grain++) {
        const uint32_t won =
            (uint32_t)((g.boards[steps % 2][grain].rows[y] & empty & own) >> VC_LEAP);
        write_label(l, corner, won, g.labels[grain]);
        visit.stirred = visit.filled |= won;
    }
    return visit;
}

template <bool HAS_INERT>
__global__ void __launch_bounds__(SIDE) leap_tiles(const vc_gpu_round r, int64_t first_block) {
    __shared__ Region region;
    if (!__syncthreads_or(vc_atomic_read(&r.tally->failed) != 0)) {
        vc_visit_tiles(
            r, first_block + blockIdx.x, threadIdx.x < 32,
            [&](vc_site corner, uint32_t) { return leap<HAS_INERT>(r, corner, region); });
    }
}

} // namespace

vicinal_status vc_launch_leap(vc_gpu *gpu, vc_gpu_round *r) {
    const void *kernel =
        r->round.inert ? (const void *)leap_tiles<true> : (const void *)leap_tiles<false>;
    return vc_launch_visitors(gpu, r, kernel, 1, SIDE, 3000);
}
