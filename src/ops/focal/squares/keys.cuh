/* Words that have the order of the cells' values. An integer's also has the bit VC_KEY_MARK, so
 * that no valid cell has a filler's word, and so that a sum of words holds their number. */
#pragma once

#include "ops/focal/squares/word_tile.cuh"

constexpr int VC_MARK_SHIFT = 24;
constexpr uint32_t VC_KEY_MARK = 1U << VC_MARK_SHIFT;

struct VcKeyWords {
    template <int SIZE>
    static __device__ __forceinline__ uint32_t word(uint32_t bits, uint32_t flip) {
        return (SIZE < 4 ? bits : ordered(__float_as_uint(__uint_as_float(bits) + 0.0F))) ^ flip;
    }

    /* Turns a float's bits into a signed integer of the same order, and back. */
    static __device__ __forceinline__ uint32_t ordered(uint32_t bits) {
        return bits ^ ((uint32_t)((int32_t)bits >> 31) & INT32_MAX);
    }

    /* For a minimum the order is reversed. */
    static uint32_t flip_of(const VcWordJob &job) {
        const uint32_t reversal =
            job.spec.stat == VICINAL_STAT_MIN ? (uint32_t)vc_bit_range(0, 8 * job.size) : 0;
        return reversal ^ (uint32_t)vc_key_of(0, job.source.type) ^
               (job.size == 4 ? 0 : VC_KEY_MARK);
    }
};

/* A minimum or maximum, in the cells' own type. */
struct VcExtremeWords : VcKeyWords {
    static constexpr uint32_t FILLER = 0;

    /* The filler tells whether a window has any valid cell, but not how many. */
    static bool suit(const vc_grid *grid) {
        const vc_focal_spec &spec = ((const vc_focal_plan *)grid->plan)->spec;
        return (spec.stat == VICINAL_STAT_MIN || spec.stat == VICINAL_STAT_MAX) &&
               spec.min_valid <= 1 && grid->targets->type == grid->source.type;
    }

    template <int COLS>
    static __device__ __forceinline__ void to_results(const VcWordJob &job, uint32_t (&keys)[COLS],
                                                      bool (&has)[COLS]) {
        VC_UNROLL for (int i = 0; i < COLS; i++) {
            has[i] = keys[i] != FILLER;
            keys[i] ^= job.flip;
        }
        if (job.size == 4) {
            VC_UNROLL for (int i = 0; i < COLS; i++) { keys[i] = ordered(keys[i]); }
        }
    }
};
