/* Turns the window sums of a few results down a column into the target's bits, and stores them. */
#pragma once

#include "engine/cuda/groups.cuh"
#include "sums/cuda/gpu.h"
#include "sums/rounding.h"

/* What the host works out for the results. */
struct VcSumEnding {
    int size; /* of a result */
    int32_t row_stride;
    double inverse;      /* of the window's cells */
    double threshold;    /* of a whole window */
    int32_t least, most; /* of a rounded result */
    uint32_t enough;     /* the least count that reaches the threshold */
};

enum { VC_IS_COUNTED = 1, VC_MAY_LACK = 2 };

template <int COUNT> struct VcSumResults {
    const vc_focal_job &job;
    const VcSumEnding &ending;
    char *out;
    int rows;      /* of the results that lie in the target, which may be more than COUNT */
    unsigned mode; /* without VC_IS_COUNTED, all counts are the window's cells */
    unsigned valid, positive, kept; /* a bit for each result */
    const uint32_t *counted;
    int shift; /* of the results' 16 bits, in a count and in a sum of classes */

    __device__ __forceinline__ uint32_t half(uint32_t word) const {
        return word >> shift & UINT16_MAX;
    }

    __device__ __forceinline__ void find_counts(uint32_t (&counts)[COUNT]) const {
        VC_UNROLL for (uint32_t &count : counts) { count = job.spec.cells; }
        if (mode & VC_IS_COUNTED) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) { counts[i] = half(counted[i]); }
        }
    }

    template <int SIZE, class Bits>
    __device__ __forceinline__ void put(const Bits (&bits)[COUNT]) const {
        VC_UNROLL for (int i = 0; i < COUNT; i++) {
            char *cell = i ? vc_offset(out, ending.row_stride, i) : out;
            if (i < rows) {
                vc_write_bits(cell, SIZE, bits[i]);
            }
        }
    }

    template <class Bits>
    __device__ __forceinline__ void store(Bits (&bits)[COUNT],
                                          const uint32_t (&counts)[COUNT]) const {
        const vc_focal_spec &spec = job.spec;
        if (mode & VC_MAY_LACK || spec.collides) {
            const unsigned wanted = kept & (unsigned)vc_bit_range(0, min(rows, COUNT));
            unsigned exist = spec.fill ? kept : kept & valid;
            unsigned equal = 0;
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                exist &= ~((unsigned)(counts[i] < spec.min_valid) << i);
                equal |= (unsigned)((uint32_t)(bits[i] ^ spec.missing_bits)
                                        << (ending.size == 1 ? 24 : 16) ==
                                    0)
                         << i;
                bits[i] = exist >> i & 1 ? bits[i] : (Bits)spec.missing_bits;
            }
            vc_raise(spec.lacks_value, wanted & ~exist);
            vc_raise(spec.collides, wanted & exist & equal);
        }
        if (ending.size == 4) {
            put<4>(bits);
        } else if (sizeof(Bits) == 8) {
            put<8>(bits);
        } else {
            ending.size == 1 ? put<1>(bits) : put<2>(bits);
        }
    }

    /* As vc_habitat_threshold for a percentage, which alone needs counts. */
    __device__ __forceinline__ double threshold_of(uint32_t count) const {
        const double total = job.spec.threshold.value * count;
        return VC_QUOTIENT(fma, total, 100.0, 0.01);
    }

    /* `reaches(i)` tells whether a whole window's sum reaches the threshold, and `sum_of(i)` gives
     * a sum as a double. */
    template <class Reaches, class Sum>
    __device__ __forceinline__ void decide(Reaches reaches, Sum sum_of) const {
        uint32_t codes[COUNT];
        if (mode & VC_IS_COUNTED) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                codes[i] = sum_of(i) >= threshold_of(half(counted[i]));
            }
        } else {
            VC_UNROLL for (int i = 0; i < COUNT; i++) { codes[i] = reaches(i); }
        }
        VC_UNROLL for (int i = 0; i < COUNT; i++) { codes[i] &= positive >> i; }
        if (mode & VC_MAY_LACK) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                codes[i] = valid >> i & 1 ? codes[i] : VICINAL_HABITAT_NODATA;
            }
        }
        put<1>(codes);
    }

    /* For habitat, fractions, tallies and counts. */
    __device__ __forceinline__ void of_classes(const uint32_t (&sums)[COUNT]) const {
        const vicinal_type type = job.target.type;
        if (job.spec.is_habitat) {
            const uint32_t raise = (0x8000 - ending.enough) * 0x10001;
            decide([&](int i) { return (sums[i] + raise) >> (shift + 15) & 1; },
                   [&](int i) { return (double)half(sums[i]); });
            return;
        }
        uint32_t counts[COUNT];
        find_counts(counts);
        const bool is_count = job.spec.stat == VICINAL_STAT_COUNT;
        if (!is_count && type == VICINAL_FLOAT32) {
            uint32_t bits[COUNT];
            if (mode & VC_IS_COUNTED) {
                VC_UNROLL for (int i = 0; i < COUNT; i++) {
                    bits[i] = __float_as_uint(__fdiv_rn((float)half(sums[i]), (float)counts[i]));
                }
            } else {
                VC_UNROLL for (int i = 0; i < COUNT; i++) {
                    const float listed = (float)half(sums[i]);
                    bits[i] = __float_as_uint(
                        VC_QUOTIENT(fmaf, listed, (float)job.spec.cells, (float)ending.inverse));
                }
            }
            store(bits, counts);
            return;
        }
        uint32_t own[COUNT];
        VC_UNROLL for (int i = 0; i < COUNT; i++) { own[i] = half(sums[i]); }
        if (is_count && type == VICINAL_UINT32) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) { counts[i] = own[i]; }
            store(own, counts);
            return;
        }
#pragma unroll 1
        for (int i = 0; i < min(rows, COUNT); i++) {
            const uint32_t count = is_count ? own[0] : counts[0];
            const bool is_kept = kept >> i & 1;
            const bool exists = (job.spec.fill || valid >> i & 1) && count >= job.spec.min_valid;
            const uint64_t bits =
                is_count ? vc_value_bits(count, type) : vc_double_bits((double)own[0] / count);
            vc_raise(job.spec.lacks_value, is_kept && !exists);
            vc_write_bits(vc_offset(out, ending.row_stride, i), ending.size,
                          !is_count && type == VICINAL_UINT64 ? (uint64_t)count << 32 | own[0]
                          : is_kept && exists                 ? bits
                                                              : job.spec.missing_bits);
            VC_UNROLL for (int k = 1; k < COUNT; k++) {
                own[k - 1] = own[k], counts[k - 1] = counts[k];
            }
        }
    }

    /* For habitat, sums and means. */
    __device__ __forceinline__ void of_totals(vc_total (&totals)[COUNT]) const {
        const vc_focal_spec &spec = job.spec;
        if (spec.is_habitat) {
            decide([&](int i) { return totals[i].high >= ending.threshold; },
                   [&](int i) { return totals[i].high; });
            return;
        }
        uint32_t counts[COUNT];
        find_counts(counts);
        if (spec.stat == VICINAL_STAT_MEAN && mode & VC_IS_COUNTED) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                totals[i] = {vc_total_mean(totals[i], counts[i], 1.0 / counts[i]), 0};
            }
        } else if (spec.stat == VICINAL_STAT_MEAN) {
            VC_UNROLL for (vc_total &total : totals) {
                total = {vc_total_mean(total, spec.cells, ending.inverse), 0};
            }
        }
        if (ending.size == 8) {
            uint64_t bits[COUNT];
            VC_UNROLL for (int i = 0; i < COUNT; i++) { bits[i] = vc_double_bits(totals[i].high); }
            store(bits, counts);
            return;
        }
        uint32_t bits[COUNT];
        if (ending.size == 4) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                bits[i] = __float_as_uint(vc_total_float(totals[i]));
            }
        } else {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                bits[i] = min(max(__double2int_rn(totals[i].high), ending.least), ending.most);
            }
        }
        store(bits, counts);
    }
};
