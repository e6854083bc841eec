/* A leap, as front.h describes. A lane holds two rows of the region. Each step widens every grain's
 * board into the empty cells, and only a cell that two grains reach at once needs the rule. */
#include "grains/front.cuh"

namespace {

constexpr int SIDE = VC_TILE + 2 * VC_LEAP;
constexpr int FRESH = VC_MOST_BOARDS; /* one more board, for the cells of the last step */

struct alignas(16) Rows {
    uint64_t upper, lower;

    __device__ Rows operator&(Rows b) const { return {upper & b.upper, lower & b.lower}; }
    __device__ Rows operator|(Rows b) const { return {upper | b.upper, lower | b.lower}; }
    __device__ Rows operator~() const { return {~upper, ~lower}; }
    __device__ bool any() const { return (upper | lower) != 0; }
};

union Board {
    Rows pairs[32];
    uint64_t rows[SIDE];
    uint32_t words[2 * SIDE];
};

/* The first and the last lane get a wrong row from beyond the region, as any there would be. */
template <bool BY_FACES> __device__ __forceinline__ Rows reached(Rows set) {
    const uint64_t above = __shfl_up_sync(VC_ALL_LANES, set.lower, 1);
    const uint64_t below = __shfl_down_sync(VC_ALL_LANES, set.upper, 1);
    return {vc_reached(above, set.upper, set.lower, BY_FACES),
            vc_reached(set.upper, set.lower, below, BY_FACES)};
}

/* Deals out the set cells of a region. */
struct Dealer : VcDealer {
    Rows cells;

    __device__ __forceinline__ explicit Dealer(Rows own)
        : VcDealer(vc_count_bits(own.upper) + vc_count_bits(own.lower)), cells(own) {}

    __device__ __forceinline__ bool find(int number, int *y, int *bit) const {
        int rest = 0;
        const int lane = holder(number, &rest);
        const uint64_t upper = __shfl_sync(VC_ALL_LANES, cells.upper, lane);
        const uint64_t lower = __shfl_sync(VC_ALL_LANES, cells.lower, lane);
        const bool is_lower = rest >= __popcll(upper);
        *y = 2 * lane + is_lower;
        *bit = vc_set_bit(is_lower ? lower : upper, is_lower ? rest - __popcll(upper) : rest);
        return number < total;
    }
};

struct Region {
    Board *boards;
    int grains;
    uint32_t label; /* of the grain with the lane's number */

    /* Gives each lane's cell, unless its label is 0, to its grain. False for too many grains. */
    __device__ __forceinline__ bool take_cells(uint32_t own, int y, int bit) {
        for (uint32_t waiting = __ballot_sync(VC_ALL_LANES, own); waiting;) {
            const uint32_t next = __shfl_sync(VC_ALL_LANES, own, __ffs((int)waiting) - 1);
            int grain = __ffs((int)__ballot_sync(VC_ALL_LANES, label == next)) - 1;
            if (grain < 0) {
                if (grains == VC_MOST_BOARDS) {
                    return false;
                }
                grain = grains++;
                label = vc_lane() == grain ? next : label;
                boards[grain].pairs[vc_lane()] = {};
                __syncwarp();
            }
            if (own == next) {
                atomicOr(&boards[grain].words[2 * y + bit / 32], 1U << bit % 32);
            }
            waiting &= ~__ballot_sync(VC_ALL_LANES, own == next);
        }
        return true;
    }

    /* Several labels are on their way at once. */
    __device__ __forceinline__ bool take_front(const vc_lattice *l, vc_site corner, Rows front) {
        constexpr int AT_ONCE = 3;
        const Dealer dealer(front);
        for (int first = 0; first < dealer.total; first += 32 * AT_ONCE) {
            uint32_t labels[AT_ONCE];
            int y[AT_ONCE];
            int bit[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                labels[i] = dealer.find(first + 32 * i + vc_lane(), y + i, bit + i)
                                ? *vc_label_at(l, 0, vc_wrap(l, VC_Y, corner.y - VC_LEAP + y[i]),
                                               vc_wrap(l, VC_X, corner.x - VC_LEAP + bit[i]))
                                : 0;
            }
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (!take_cells(labels[i], y[i], bit[i])) {
                    return false;
                }
            }
        }
        __syncwarp();
        return true;
    }

    /* Takes a contested cell from all grains but one. */
    __device__ __forceinline__ void settle_cell(const vc_growth *growth, bool has_cell, int y,
                                                int bit) const {
        const auto ring = [&](const Board &b) {
            return vc_ring_around(b.rows[y - 1], b.rows[y], b.rows[y + 1], bit);
        };
        int best = 0;
        __syncwarp();
        if (has_cell) {
            const uint32_t counting = vc_possible_directions(growth, false) & ~ring(boards[FRESH]);
#pragma unroll 2
            for (int grain = 0; grain < grains; grain++) {
                best = max(best, vc_score(growth, ring(boards[grain]) & counting) * VC_MOST_BOARDS +
                                     grain);
            }
        }
        __syncwarp();
        for (int grain = 0; grain < grains; grain++) {
            if (has_cell && grain != best % VC_MOST_BOARDS) {
                atomicAnd(&boards[grain].words[2 * y + bit / 32], ~(1U << bit % 32));
            }
        }
    }

    __device__ __forceinline__ void settle(const vc_growth *growth, Rows contested) const {
        const Dealer dealer(contested);
        for (int first = 0; first < dealer.total; first += 32) {
            int y = 0;
            int bit = 0;
            const bool has_cell = dealer.find(first + vc_lane(), &y, &bit);
            settle_cell(growth, has_cell, y, bit);
        }
        __syncwarp();
    }

    /* Gives the steps up to the last that filled a cell of the tile. */
    template <bool BY_FACES>
    __device__ __forceinline__ int take_steps(const vc_round &round, Rows empty, Rows own) const {
        int live = 0;
        for (int step = 1; step <= round.steps && __any_sync(VC_ALL_LANES, (empty & own).any());
             step++) {
            Rows fresh = {};
            Rows contested = {};
#pragma unroll 2
            for (int grain = 0; grain < grains; grain++) {
                const Rows held = boards[grain].pairs[vc_lane()];
                const Rows gained = reached<BY_FACES>(held) & empty;
                boards[grain].pairs[vc_lane()] = held | gained;
                contested = contested | (fresh & gained);
                fresh = fresh | gained;
            }
            empty = empty & ~fresh;
            live = (fresh & own).any() ? step : live;
            if (grains > 1) {
                /* Only cells this far from the region's edge can still matter to the tile. */
                const int inset = VC_LEAP - round.steps + step;
                const uint64_t columns = UINT64_MAX >> 2 * inset << inset;
                const int y = 2 * vc_lane();
                contested = contested & Rows{y >= inset && y < SIDE - inset ? columns : 0,
                                             y + 1 >= inset && y + 1 < SIDE - inset ? columns : 0};
                if (__any_sync(VC_ALL_LANES, contested.any())) {
                    boards[FRESH].pairs[vc_lane()] = fresh;
                    settle(&round.growth, contested);
                }
            }
        }
        __syncwarp();
        return 31 - __clz((int)vc_warp_or(1U << live));
    }

    /* Writes the labels, given the cells of the lane's row of the tile that were free. */
    __device__ __forceinline__ uint32_t write_labels(const vc_lattice *l, vc_site corner,
                                                     uint32_t free) const {
        constexpr int AT_ONCE = 8;
        uint32_t filled = 0;
        for (int grain = 0; grain < grains; grain++) {
            const uint32_t value = __shfl_sync(VC_ALL_LANES, label, grain);
            const uint32_t won =
                (uint32_t)(boards[grain].rows[VC_LEAP + vc_lane()] >> VC_LEAP) & free;
            const uint32_t rows = __ballot_sync(VC_ALL_LANES, won);
            for (int first = 0; first < VC_TILE && rows >> first; first += AT_ONCE) {
                if (rows >> first & ((1 << AT_ONCE) - 1)) {
                    uint32_t *cell = vc_label_at(l, 0, corner.y + first, corner.x + vc_lane());
#pragma unroll
                    for (int r = 0; r < AT_ONCE; r++, cell += l->sides[VC_X]) {
                        if (__shfl_sync(VC_ALL_LANES, won, first + r) >> vc_lane() & 1) {
                            *cell = value;
                        }
                    }
                }
            }
            filled |= won;
        }
        return filled;
    }
};

__device__ __forceinline__ VcVisit leap(const vc_gpu_round &r, vc_site corner, Board *boards) {
    const vc_lattice *l = &r.round.lattice;
    const int32_t y = corner.y - VC_LEAP + 2 * vc_lane();
    const uint64_t changing = vc_changing_columns(l, corner.x);
    const uint64_t own_cols = vc_own_columns(l, corner.x);
    const int32_t end = min(corner.y + VC_TILE, l->sides[VC_Y]);
    const Rows own = {y >= corner.y && y < end ? own_cols : 0,
                      y >= corner.y && y + 1 < end ? own_cols : 0};
    const Rows filled = {vc_filled_window(l, r.round.before, 0, y, corner.x),
                         vc_filled_window(l, r.round.before, 0, y + 1, corner.x)};
    const Rows empty = ~filled & Rows{vc_halo_row_changes(l, y) ? changing : 0,
                                      vc_halo_row_changes(l, y + 1) ? changing : 0};
    const Rows front = filled & reached<false>(empty);
    Region region = {boards, 0, 0};
    if (!__any_sync(VC_ALL_LANES, front.any())) {
        return {};
    }
    if (!region.take_front(l, corner, front)) {
        r.tally->failed_step = (vc_counter)r.round.step;
        r.tally->failed = (vc_counter)r.number + 1;
        return {};
    }
    const int live = r.round.growth.neighborhood == VICINAL_NEIGHBORHOOD_VON_NEUMANN
                         ? region.take_steps<true>(r.round, empty, own)
                         : region.take_steps<false>(r.round, empty, own);
    const Rows free = empty & own;
    const int holder = (VC_LEAP + vc_lane()) / 2;
    const uint32_t upper = __shfl_sync(VC_ALL_LANES, (uint32_t)(free.upper >> VC_LEAP), holder);
    const uint32_t lower = __shfl_sync(VC_ALL_LANES, (uint32_t)(free.lower >> VC_LEAP), holder);
    const uint32_t won = live ? region.write_labels(l, corner, vc_lane() % 2 ? lower : upper) : 0;
    return {won, won, live};
}

__global__ void __launch_bounds__(32 * VC_LEAP_WARPS)
    leap_tiles(const vc_gpu_round r, int64_t first_block) {
    __shared__ Board boards[VC_LEAP_WARPS][FRESH + 1];
    vc_visit_tiles(r, first_block,
                   [&](vc_site corner) { return leap(r, corner, boards[threadIdx.x / 32]); });
}

} // namespace

const void *vc_leap_kernel() { return (const void *)leap_tiles; }
