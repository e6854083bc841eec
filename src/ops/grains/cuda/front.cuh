/* What the GPU's kernels of growth share. A visitor is the warp, or the block, that works on one
 * tile at a time. */
#ifndef VC_OPS_GRAINS_CUDA_FRONT_CUH
#define VC_OPS_GRAINS_CUDA_FRONT_CUH

#include "engine/cuda/tile.cuh"
#include "ops/grains/cuda/gpu.h"

static __device__ __forceinline__ uint32_t vc_warp_or(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(VC_ALL_LANES, bits);
#else
    for (int d = 16; d > 0; d /= 2) {
        bits |= __shfl_xor_sync(VC_ALL_LANES, bits, d);
    }
    return bits;
#endif
}

/* The sum over this lane and those before it. */
static __device__ __forceinline__ int vc_warp_sums(int value) {
    for (int d = 1; d < 32; d *= 2) {
        const int earlier = __shfl_up_sync(VC_ALL_LANES, value, d);
        value += vc_lane() >= d ? earlier : 0;
    }
    return value;
}

/* The position of a word's set bit with this number, from 0. */
static __device__ __forceinline__ int vc_set_bit(uint64_t bits, int number) {
    const bool is_high = number >= __popc((uint32_t)bits);
    uint32_t word = (uint32_t)(is_high ? bits >> 32 : bits);
    int position = is_high ? 32 : 0;
    number -= is_high ? __popc((uint32_t)bits) : 0;
    for (int d = 16; d > 0; d /= 2) {
        const int below = __popc(word & ((1U << d) - 1));
        const bool is_above = number >= below;
        number -= is_above ? below : 0;
        word >>= is_above ? d : 0;
        position += is_above ? d : 0;
    }
    return position;
}

/* Shares out the set bits of all lanes' words evenly among the lanes, however they lie. All lanes
 * must call each method. */
struct VcDealer {
    uint64_t bits;
    int before, total;

    __device__ __forceinline__ explicit VcDealer(uint64_t own) : bits(own) {
        const int through = vc_warp_sums(__popcll(own));
        before = through - __popcll(own);
        total = __shfl_sync(VC_ALL_LANES, through, 31);
    }

    /* Finds the lane and the position of the set bit with this number. Returns false if there are
     * not so many. */
    __device__ __forceinline__ bool find(int number, int *lane, int *bit) const {
        int rest = number;
        *lane = 0;
        for (int d = 16; d > 0; d /= 2) {
            const int start = __shfl_sync(VC_ALL_LANES, before, *lane + d);
            *lane += start <= number ? d : 0;
            rest = start <= number ? number - start : rest;
        }
        *bit = vc_set_bit(__shfl_sync(VC_ALL_LANES, bits, *lane), rest);
        return number < total;
    }
};

/* Puts one choice of the tiles around some cells on the next round's list. */
static __device__ __forceinline__ void vc_wake(const vc_gpu_round &r, vc_site corner,
                                               vc_stirred stirred, int choice) {
    const uint32_t stamp = (uint32_t)r.number + 1;
    uint32_t tile = 0;
    if (vc_woken_tile(&r.round, corner, stirred, choice, &tile) &&
        atomicExch(r.stamps + tile, stamp) != stamp) {
        r.next_list[atomicAdd(r.tally->listed + (r.turn + 1) % 3, 1)] = tile;
    }
}

/* What a lane found in a visit. */
struct VcVisit {
    uint32_t stirred, filled; /* the cells of the lane's row of the tile */
    int live;                 /* as in vc_visit; the same in all lanes */
};

/* Runs `visit(corner, the bits of the lane's row)` on a visitor's share of the round's tiles. One
 * of the visitor's warps has `keeps_books`, and writes the new bitmap. In any other warp, `visit`
 * must return an empty result. */
template <typename Visit>
static __device__ __forceinline__ void vc_visit_tiles(const vc_gpu_round &r, int64_t visitor,
                                                      bool keeps_books, Visit visit) {
    const vc_lattice *l = &r.round.lattice;
    const int64_t listed = r.list ? r.tally->listed[r.turn] : vc_tile_count(l);
    uint32_t tile =
        r.list ? r.list[visitor] : (uint32_t)visitor; /* read early, even if not listed */
    int live = 0;
    int filled = 0;
    if (visitor == 0 && threadIdx.x == 0) {
        r.tally->listed[(r.turn + 2) % 3] = 0;
    }
    for (int64_t i = visitor + r.visitors; i - r.visitors < listed; i += r.visitors) {
        const uint32_t next = r.list && i < listed ? r.list[i] : (uint32_t)i;
        const vc_site corner = vc_tile_corner(l, tile);
        const int64_t at = (int64_t)tile * VC_TILE + vc_lane();
        const uint32_t word =
            corner.y + vc_lane() < l->sides[VC_Y] ? r.round.before[at] : UINT32_MAX;
        const VcVisit found = visit(corner, word);
        if (keeps_books) {
            r.round.after[at] = word | found.filled;
        }
        if (found.live) {
            const vc_stirred stirred = {__ballot_sync(VC_ALL_LANES, found.stirred),
                                        vc_warp_or(found.stirred)};
            if (vc_lane() < vc_wake_choices(&r.round)) {
                vc_wake(r, corner, stirred, vc_lane());
            }
            live = max(live, found.live);
            filled += __popc(found.filled);
        }
        tile = next;
        __syncwarp();
    }
    filled = live ? vc_warp_sums(filled) : 0;
    if (live && vc_lane() == 31) {
        vc_atomic_raise(&r.tally->live, (vc_counter)(r.round.step + live));
        vc_atomic_add(&r.tally->filled, (vc_counter)filled);
    }
}

/* The host does not know how many tiles are listed, so it launches enough visitors for all the
 * lattice's tiles. */
inline vicinal_status vc_launch_visitors(vc_gpu *gpu, vc_gpu_round *r, const void *kernel,
                                         int in_a_block, int threads, double cell_cost) {
    constexpr int FOR_A_MULTIPROCESSOR = 64;
    constexpr int MOST_TILES = 16;
    const int64_t tiles = vc_tile_count(&r->round.lattice);
    const int64_t wanted = vc_max(
        (int64_t)vc_gpu_limits(gpu)->multiprocessors * FOR_A_MULTIPROCESSOR, tiles / MOST_TILES);
    const int64_t blocks = vc_ceil_div(vc_min(tiles, wanted), in_a_block);
    const vc_launch launch = {kernel, blocks, threads, 0,
                              (double)vc_ceil_div(tiles, blocks) * VC_TILE * VC_TILE * cell_cost};
    r->visitors = blocks * in_a_block;
    return vc_gpu_launch(gpu, &launch, r);
}

#endif
