/* A leap, as front.h describes. A lane holds two rows of the region. Each step widens every grain's
 * board into the empty cells, and only a cell that two grains reach at once needs the rule. */
#include "grains/front.cuh"

namespace {

constexpr int SIDE = VC_TILE + 2 * VC_LEAP;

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

struct Region {
    Board *boards;
    int grains;
    uint32_t label; /* of the grain with the lane's number */

    /* Gives the front cells of every other row to their grains. False for too many grains. */
    __device__ __forceinline__ bool take_front(const vc_lattice *l, vc_site corner, uint64_t front,
                                               int parity) {
        const VcDealer dealer(front);
        for (int first = 0; first < dealer.total; first += 32) {
            int pair = 0;
            int bit = 0;
            const bool has_cell = dealer.find(first + vc_lane(), &pair, &bit);
            const int y = 2 * pair + parity;
            const uint32_t own = !has_cell
                                     ? 0
                                     : *vc_label_at(l, 0, vc_wrap(l, VC_Y, corner.y - VC_LEAP + y),
                                                    vc_wrap(l, VC_X, corner.x - VC_LEAP + bit));
            for (uint32_t waiting = __ballot_sync(VC_ALL_LANES, has_cell); waiting;) {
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
        }
        __syncwarp();
        return true;
    }

    /* Takes each contested cell from all grains but one. `fresh` are the cells of this step. */
    __device__ __forceinline__ void settle(const vc_growth *growth, Rows contested,
                                           Rows fresh) const {
        const uint64_t above = __shfl_up_sync(VC_ALL_LANES, fresh.lower, 1);
        const uint64_t below = __shfl_down_sync(VC_ALL_LANES, fresh.upper, 1);
        do {
            const bool is_upper = contested.upper != 0;
            const uint64_t cells = is_upper ? contested.upper : contested.lower;
            const uint64_t cell = cells & (0 - cells);
            const int y = 2 * vc_lane() + !is_upper;
            int best = 0;
            __syncwarp();
            if (cell) {
                const int bit = vc_lowest_bit(cell);
                const uint32_t counting = vc_possible_directions(growth, false) &
                                          ~vc_ring_around(is_upper ? above : fresh.upper,
                                                          is_upper ? fresh.upper : fresh.lower,
                                                          is_upper ? fresh.lower : below, bit);
                for (int grain = 0; grain < grains; grain++) {
                    const uint64_t *rows = boards[grain].rows + y;
                    const int score = vc_score(
                        growth, vc_ring_around(rows[-1], rows[0], rows[1], bit) & counting);
                    best = max(best, score * VC_MOST_BOARDS + grain);
                }
            }
            __syncwarp();
            for (int grain = 0; cell && grain < grains; grain++) {
                boards[grain].rows[y] &= grain == best % VC_MOST_BOARDS ? UINT64_MAX : ~cell;
            }
            contested = contested & ~Rows{is_upper ? cell : 0, is_upper ? 0 : cell};
        } while (__any_sync(VC_ALL_LANES, contested.any()));
    }

    /* Gives the steps up to the last that filled a cell of the tile. */
    template <bool BY_FACES>
    __device__ __forceinline__ int take_steps(const vc_round &round, Rows empty, Rows own) const {
        int live = 0;
        for (int step = 1; step <= round.steps && __any_sync(VC_ALL_LANES, (empty & own).any());
             step++) {
            Rows fresh = {};
            Rows contested = {};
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
                    settle(&round.growth, contested, fresh);
                }
            }
        }
        __syncwarp();
        return 31 - __clz((int)vc_warp_or(1U << live));
    }

    /* Writes the labels, given the cells of the lane's row of the tile that were free. */
    __device__ __forceinline__ uint32_t write_labels(const vc_lattice *l, vc_site corner,
                                                     uint32_t free) const {
        uint32_t *column = vc_label_at(l, 0, corner.y, corner.x + vc_lane());
        uint32_t filled = 0;
        for (int grain = 0; grain < grains; grain++) {
            const uint32_t value = __shfl_sync(VC_ALL_LANES, label, grain);
            const uint32_t won =
                (uint32_t)(boards[grain].rows[VC_LEAP + vc_lane()] >> VC_LEAP) & free;
            for (uint32_t rows = __ballot_sync(VC_ALL_LANES, won); rows; rows &= rows - 1) {
                const int r = __ffs((int)rows) - 1;
                if (__shfl_sync(VC_ALL_LANES, won, r) >> vc_lane() & 1) {
                    column[(int64_t)r * l->sides[VC_X]] = value;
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
#pragma unroll 1
    for (int parity = 0; parity < 2; parity++) {
        if (!region.take_front(l, corner, parity ? front.lower : front.upper, parity)) {
            r.tally->failed_step = (vc_counter)r.round.step;
            r.tally->failed = (vc_counter)r.number + 1;
            return {};
        }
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
    __shared__ Board boards[VC_LEAP_WARPS][VC_MOST_BOARDS];
    vc_visit_tiles(r, first_block,
                   [&](vc_site corner) { return leap(r, corner, boards[threadIdx.x / 32]); });
}

} // namespace

const void *vc_leap_kernel() { return (const void *)leap_tiles; }
