/* What the kernels of growth share. A warp visits a tile. */
#ifndef VC_GRAINS_FRONT_CUH
#define VC_GRAINS_FRONT_CUH

#include "cuda/tile.cuh"
#include "grains/gpu.h"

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

/* Numbers the cells that the lanes hold, so that they can be dealt out evenly, however they lie.
 * All lanes call each method. */
struct VcDealer {
    int before, total;

    __device__ __forceinline__ explicit VcDealer(int held) {
        const int through = vc_warp_sums(held);
        before = through - held;
        total = __shfl_sync(VC_ALL_LANES, through, 31);
    }

    /* The lane that holds a cell, and the cell's number there. */
    __device__ __forceinline__ int holder(int number, int *rest) const {
        int lane = 0;
        *rest = number;
        for (int d = 16; d > 0; d /= 2) {
            const int start = __shfl_sync(VC_ALL_LANES, before, lane + d);
            lane += start <= number ? d : 0;
            *rest = start <= number ? number - start : *rest;
        }
        return lane;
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

/* Runs `visit(corner)` on this warp's share of the round's tiles, and keeps the books. */
template <typename Visitor>
static __device__ __forceinline__ void vc_visit_tiles(const vc_gpu_round &r, int64_t first_block,
                                                      Visitor visit) {
    const vc_lattice *l = &r.round.lattice;
    const int64_t warp = (first_block + blockIdx.x) * (blockDim.x / 32) + threadIdx.x / 32;
    const int64_t listed = r.list ? r.tally->listed[r.turn] : vc_tile_count(l);
    int live = 0;
    int filled = 0;
    if (__any_sync(VC_ALL_LANES, vc_atomic_read(&r.tally->failed) != 0)) {
        return;
    }
    if (warp == 0 && vc_lane() == 0) {
        r.tally->listed[(r.turn + 2) % 3] = 0;
    }
    for (int64_t i = warp; i < listed; i += r.warps) {
        const uint32_t tile = r.list ? r.list[i] : (uint32_t)i;
        const vc_site corner = vc_tile_corner(l, tile);
        const int64_t at = (int64_t)tile * VC_TILE + vc_lane();
        const uint32_t word =
            corner.y + vc_lane() < l->sides[VC_Y] ? r.round.before[at] : UINT32_MAX;
        const VcVisit found =
            __all_sync(VC_ALL_LANES, word == UINT32_MAX) ? VcVisit{} : visit(corner);
        r.round.after[at] = word | found.filled;
        if (found.live) {
            const vc_stirred stirred = {__ballot_sync(VC_ALL_LANES, found.stirred),
                                        vc_warp_or(found.stirred)};
            if (vc_lane() < vc_wake_choices(&r.round)) {
                vc_wake(r, corner, stirred, vc_lane());
            }
            live = max(live, found.live);
            filled += __popc(found.filled);
        }
        __syncwarp();
    }
    filled = live ? vc_warp_sums(filled) : 0;
    if (live && vc_lane() == 31) {
        vc_atomic_raise(&r.tally->live, (vc_counter)(r.round.step + live));
        vc_atomic_add(&r.tally->filled, (vc_counter)filled);
    }
}

/* In leap.cu. */
constexpr int VC_LEAP_WARPS = 4;
const void *vc_leap_kernel();

#endif
