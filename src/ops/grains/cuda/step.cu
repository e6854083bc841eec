/* One step of growth on the GPU, and its births. Each lane finds the cells of one row that may
 * fill, and the warp shares those out to read their neighbors' labels. */
#include "ops/grains/cuda/front.cuh"

namespace {

constexpr int WARPS = 4;
struct Workbench {
    vc_surroundings near;
    uint32_t filled[VC_TILE];
};

template <bool IS_VOLUME, bool HAS_INERT>
__device__ __forceinline__ VcVisit step(const vc_round &round, vc_site corner, Workbench &bench) {
    constexpr int ROWS = VC_TILE + 2;
    constexpr int COUNT = IS_VOLUME ? 3 * ROWS : ROWS;
#pragma unroll
    for (int first = 0; first < COUNT; first += 32) {
        const int i = first + vc_lane();
        const int layer = IS_VOLUME ? i / ROWS : 1;
        if (i < COUNT) {
            bench.near.rows[layer][i % ROWS] =
                vc_filled_window(&round.lattice, round.before, corner.z + layer - 1,
                                 corner.y + i % ROWS - 1, corner.x);
        }
    }
    bench.filled[vc_lane()] = 0;
    __syncwarp();
    uint64_t candidates = vc_candidates(&round, IS_VOLUME, &bench.near, corner, vc_lane());
    if (HAS_INERT && candidates) {
        candidates = vc_without_inert(&round, corner, vc_lane(), candidates);
    }
    const VcDealer dealer(candidates);
    for (int first = 0; first < dealer.total; first += 32) {
        int r = 0;
        int bit = 0;
        if (dealer.find(first + vc_lane(), &r, &bit) &&
            vc_fill_cell(&round, IS_VOLUME, &bench.near, nullptr, corner, r, bit)) {
            atomicOr(bench.filled + r, 1U << (bit - VC_LEAP));
        }
    }
    __syncwarp();
    return {(uint32_t)(candidates >> VC_LEAP), bench.filled[vc_lane()], dealer.total > 0};
}

template <bool IS_VOLUME, bool HAS_INERT>
__global__ void __launch_bounds__(32 * WARPS)
    step_tiles(const vc_gpu_round r, int64_t first_block) {
    __shared__ Workbench benches[WARPS];
    if (__any_sync(VC_ALL_LANES, vc_atomic_read(&r.tally->failed) != 0)) {
        return;
    }
    vc_visit_tiles(r, (first_block + blockIdx.x) * WARPS + threadIdx.x / 32, true,
                   [&](vc_site corner, uint32_t bits) {
                       return __all_sync(VC_ALL_LANES, bits == UINT32_MAX)
                                  ? VcVisit{}
                                  : step<IS_VOLUME, HAS_INERT>(r.round, corner,
                                                               benches[threadIdx.x / 32]);
                   });
}

/* The sum over the block's threads up to this one. */
__device__ int group_sums(int value) {
    __shared__ int totals[VC_BIRTH_GROUP / 32];
    value = vc_warp_sums(value);
    if (vc_lane() == 31) {
        totals[threadIdx.x / 32] = value;
    }
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) {
        value += totals[warp];
    }
    return value;
}

/* A thread takes a block of cells. The first launch counts each group's new grains, so that the
 * second can number them in raster order. */
__device__ __forceinline__ void give_births(const vc_gpu_round &r, int64_t first_block,
                                            bool numbers) {
    __shared__ vc_counter earlier;
    const vc_round *round = &r.round;
    const vc_lattice *l = &round->lattice;
    const int64_t group = first_block + blockIdx.x;
    const int64_t block = group * VC_BIRTH_GROUP + threadIdx.x;
    vc_births births = vc_births_in(l, round->births, block);
    vc_site s;
    int count = 0;
    for (vc_births counted = births;
         block < vc_birth_blocks(l) && vc_next_new_grain(round, &counted, &s);) {
        count++;
    }
    if (threadIdx.x == 0) {
        earlier = r.tally->largest[r.number % 2];
    }
    const int through = group_sums(count);
    if (!numbers) {
        if (threadIdx.x == VC_BIRTH_GROUP - 1) {
            r.births[group] = (uint32_t)through;
        }
        if (block == 0 && vc_has_room_without_front(round, r.tally->filled, r.tally->room)) {
            r.tally->live = (vc_counter)round->step + 1;
        }
        return;
    }
    for (int64_t other = threadIdx.x; other < group; other += VC_BIRTH_GROUP) {
        vc_atomic_add(&earlier, r.births[other]);
    }
    __syncthreads();
    vc_counter label = earlier + (vc_counter)(through - count);
    for (; count > 0 && vc_next_new_grain(round, &births, &s); count--) {
        *vc_label_at(l, s.z, s.y, s.x) = (uint32_t)++label;
        atomicOr(round->after + vc_word_of(l, s.z, s.y, s.x / VC_TILE), 1U << s.x % VC_TILE);
        for (int choice = 0; choice < vc_wake_choices(round); choice++) {
            vc_wake(r, vc_corner_of(s), vc_stirred_at(s), choice);
        }
    }
    if (block == vc_birth_blocks(l) - 1) {
        r.tally->largest[1 - r.number % 2] = label;
        r.tally->filled += label - r.tally->largest[r.number % 2];
    }
}

template <bool NUMBERS>
__global__ void __launch_bounds__(VC_BIRTH_GROUP)
    visit_blocks(const vc_gpu_round r, int64_t first_block) {
    give_births(r, first_block, NUMBERS);
}

} // namespace

vicinal_status vc_launch_step(vc_gpu *gpu, vc_gpu_round *r) {
    const bool is_volume = r->round.lattice.is_volume;
    const void *const kernels[2][2] = {
        {(const void *)step_tiles<false, false>, (const void *)step_tiles<false, true>},
        {(const void *)step_tiles<true, false>, (const void *)step_tiles<true, true>}};
    return vc_launch_visitors(gpu, r, kernels[is_volume][r->round.inert != nullptr], WARPS,
                              32 * WARPS, (is_volume ? 200 : 40) * VC_GLOBAL_COST);
}

vicinal_status vc_launch_births(vc_gpu *gpu, const vc_gpu_round *r) {
    const double births = 2 + r->round.growth.chances[0] * (1 << VC_BLOCK_BITS);
    vc_launch launch = {
        (const void *)visit_blocks<false>,
        vc_ceil_div(vc_birth_blocks(&r->round.lattice), VC_BIRTH_GROUP), VC_BIRTH_GROUP, 0,
        VC_BIRTH_GROUP * births * (100 * VC_GLOBAL_COST + 100 * vc_gpu_limits(gpu)->fp64_cost)};
    VC_TRY(vc_gpu_launch(gpu, &launch, r));
    launch.kernel = (const void *)visit_blocks<true>;
    return vc_gpu_launch(gpu, &launch, r);
}
