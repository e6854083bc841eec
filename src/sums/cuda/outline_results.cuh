/* Turns the window sums of a few results down a column into the target's bits, and stores them. */
#pragma once

#include "sums/cuda/gpu.h"
#include "sums/rounding.h"

/* What the host works out for the results. */
struct VcSumEnding {
    int size;            /* of a result */
    double inverse;      /* of the window's cells */
    double threshold;    /* of a whole window */
    int32_t least, most; /* of a rounded result */
};

template <int COUNT> struct VcSumResults {
    const vc_focal_job &job;
    const VcSumEnding &ending;
    char *out;
    int rows;        /* of the results that lie in the target */
    bool is_counted; /* else all counts are the window's cells */
    bool is_plain;   /* every result exists */
    /* These have a bit for each result. */
    unsigned valid, positive, kept;
    uint32_t counts[COUNT];

    template <int SIZE, class Bits> __device__ __forceinline__ void put(const Bits (&bits)[COUNT]) const {
        char *cell = out;
        VC_UNROLL for (int i = 0; i < COUNT; i++, cell += job.target.cells.row_stride) {
            if (i < rows) {
                vc_write_bits(cell, SIZE, bits[i]);
            }
        }
    }

    template <class Bits> __device__ __forceinline__ void store(Bits (&bits)[COUNT]) const {
        const vc_focal_spec &spec = job.spec;
        unsigned exist = UINT32_MAX;
        if (!is_plain) {
            exist = spec.fill ? kept : kept & valid;
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                exist &= ~((unsigned)(counts[i] < spec.min_valid) << i);
                bits[i] = exist >> i & 1 ? bits[i] : (Bits)spec.missing_bits;
            }
            vc_raise(spec.lacks_value, kept & ~exist & ((1U << rows) - 1));
        }
        if (spec.collides) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                vc_raise(spec.collides, i < rows && exist >> i & 1 &&
                                            !((bits[i] ^ spec.missing_bits) << (64 - 8 * ending.size)));
            }
        }
        ending.size == 4                        ? put<4>(bits)
        : ending.size == 1                      ? put<1>(bits)
        : sizeof(Bits) == 4 || ending.size == 2 ? put<2>(bits)
                                                : put<8>(bits);
    }

    /* `reaches` has a bit for each sum that reaches the threshold. */
    __device__ __forceinline__ void store_habitat(unsigned reaches) const {
        uint32_t codes[COUNT];
        reaches &= positive;
        VC_UNROLL for (int i = 0; i < COUNT; i++) { codes[i] = reaches >> i & 1; }
        VC_UNROLL for (int i = 0; i < COUNT && !is_plain; i++) {
            codes[i] = valid >> i & 1 ? codes[i] : VICINAL_HABITAT_NODATA;
        }
        put<1>(codes);
    }

    /* `sum_of(i)` gives a result's sum as a double. */
    template <class Sum> __device__ __forceinline__ void decide(Sum sum_of) const {
        unsigned reaches = 0;
        if (is_counted) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                reaches |= (unsigned)(sum_of(i) >= vc_habitat_threshold(&job.spec, counts[i])) << i;
            }
        } else {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                reaches |= (unsigned)(sum_of(i) >= ending.threshold) << i;
            }
        }
        store_habitat(reaches);
    }

    /* For habitat, fractions, tallies and counts. */
    __device__ __forceinline__ void of_classes(const uint32_t (&sums)[COUNT]) {
        const vicinal_type type = job.target.type;
        if (job.spec.is_habitat) {
            decide([&](int i) { return __hiloint2double(0x43300000, (int)sums[i]) - 0x1p52; });
            return;
        }
        const bool is_count = job.spec.stat == VICINAL_STAT_COUNT;
        if (!is_count && type == VICINAL_FLOAT32) {
            uint32_t bits[COUNT];
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                bits[i] = __float_as_uint(__fdiv_rn((float)sums[i], (float)counts[i]));
            }
            store(bits);
            return;
        }
        uint64_t bits[COUNT];
        if (is_count) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                counts[i] = sums[i];
                bits[i] = vc_type_is_float(type) ? vc_value_bits(sums[i], type) : sums[i];
            }
        } else if (type == VICINAL_UINT64) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) { bits[i] = (uint64_t)counts[i] << 32 | sums[i]; }
            put<8>(bits);
            return;
        } else {
            VC_UNROLL for (int i = 0; i < COUNT; i++) {
                bits[i] = vc_double_bits((double)sums[i] / counts[i]);
            }
        }
        store(bits);
    }

    /* For habitat, sums and means. */
    __device__ __forceinline__ void of_totals(vc_total (&totals)[COUNT]) const {
        const vc_focal_spec &spec = job.spec;
        if (spec.is_habitat) {
            decide([&](int i) { return totals[i].high; });
            return;
        }
        if (spec.stat == VICINAL_STAT_MEAN && is_counted) {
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
            store(bits);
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
        store(bits);
    }
};
