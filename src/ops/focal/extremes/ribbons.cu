/* Extremes over circles on ribbons, for cells that a float holds exactly. A word is a signed number
 * in the order of the values, negated for a minimum. A range takes two passes, and keeps the
 * maximum in the result's place meanwhile. */
#include "ops/focal/extremes/job.cuh"
#include "sums/cuda/ribbon.cuh"
#include "sums/rounding.h"

namespace {

constexpr int MOST_ROWS = 512;

struct extreme_ribbon_parameters {
    vc_ribbons ribbons;
    const uint64_t *tallies;
};

struct maximum_method {
    static constexpr bool SUMS = false;

    const extreme_ribbon_parameters &p;
    int32_t sign;

    __device__ __forceinline__ bool is_float() const {
        return p.ribbons.job.source.type == VICINAL_FLOAT32;
    }

    __device__ __forceinline__ float narrow(uint64_t, vicinal_type, bool) { return 0; }

    __device__ __forceinline__ float hole() const { return -INFINITY * (float)sign; }

    template <int COUNT>
    __device__ __forceinline__ void encode(const float (&cells)[COUNT], uint32_t (&words)[COUNT]) {
        constexpr float WHOLE = VC_WHOLE(true);
        if (is_float()) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                const int32_t bits =
                    (int32_t)vc_float_bits(fmaf(cells[i], (float)sign, 0)); /* not −0 */
                words[i] = bits ^ (bits >> 31 & INT32_MAX);
            }
        } else {
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                words[i] = vc_float_bits(fmaxf(fmaf(cells[i], (float)sign, WHOLE), 0x1p23F)) -
                           vc_float_bits(WHOLE);
            }
        }
    }

    __device__ __forceinline__ void note(bool) { __syncthreads(); }

    __device__ __forceinline__ float value_of(uint32_t word, int32_t by) const {
        const float value = is_float() ? vc_bits_float(word ^ ((int32_t)word >> 31 & INT32_MAX))
                                       : (float)(int32_t)word;
        return fmaf(value, (float)by, 0);
    }

    template <class Cell, class Batch>
    __device__ __forceinline__ void store_plainly(const Batch &batch) const {
#pragma unroll 4
        for (int r = 0; r < VC_BATCH; r++) {
            auto words = batch.words(r);
            for (uint32_t &word : words.at) {
                word = sizeof(Cell) == 4 ? vc_float_bits(value_of(word, sign)) : word * sign;
            }
            batch.template store_as<Cell>(r, words.at);
        }
    }

    template <class Batch> __device__ __forceinline__ void finish(const Batch &batch) {
        constexpr int COLUMNS = Batch::COLUMNS;
        const vc_focal_job &job = p.ribbons.job;
        const vc_box &whole = job.target.box;
        const vc_box &box = batch.room.box;
        const bool is_range = job.spec.stat == VICINAL_STAT_RANGE;
        if (!is_range && !p.tallies && job.target.type == job.source.type &&
            batch.is_plain(job.spec)) {
            batch.size == 4   ? store_plainly<uint32_t>(batch)
            : batch.size == 2 ? store_plainly<uint16_t>(batch)
                              : store_plainly<uint8_t>(batch);
            return;
        }
        for (int r = batch.begin; is_range && sign < 0 && r < batch.end; r++) {
            vc_prefetch_line(batch.at(r, 0));
        }
#pragma unroll 1
        for (int r = batch.begin; r < batch.end; r++) {
            const auto words = batch.words(r);
            uint32_t counts[COLUMNS];
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                counts[k] = 1;
            }
            if (p.tallies) {
                const uint64_t *tallies = p.tallies +
                                          (box.row - whole.row + batch.first + r) * whole.cols +
                                          box.col - whole.col + batch.col();
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    counts[k] = k < batch.cols ? (uint32_t)(tallies[k] >> 32) : 1;
                }
            }
            uint64_t bits[COLUMNS];
            if (!is_range && job.target.type == job.source.type) {
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    bits[k] = is_float() ? vc_float_bits(value_of(words.at[k], sign))
                                         : words.at[k] * sign;
                }
            } else {
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    double value = value_of(words.at[k], sign);
                    if (is_range && sign < 0 && k < batch.cols) {
                        value = value_of(*(const uint32_t *)batch.at(r, k), 1) - value;
                    }
                    bits[k] = vc_value_bits(value, job.target.type);
                }
            }
            if (is_range && sign > 0) {
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    bits[k] = words.at[k];
                }
                batch.store(r, bits);
            } else {
                batch.store_results(job.spec, r, counts, bits);
            }
        }
    }
};

template <class Shape, int LEAST, int BLOCKS>
__global__ void __launch_bounds__(Shape::THREADS, BLOCKS)
    extreme_ribbons(const extreme_ribbon_parameters p, int64_t first_block) {
    const vicinal_stat stat = p.ribbons.job.spec.stat;
    vc_ribbon<Shape, LEAST> ribbon(p.ribbons, first_block);
#pragma unroll 1
    for (int sign = stat == VICINAL_STAT_MIN ? -1 : 1; sign >= (stat == VICINAL_STAT_MAX ? 1 : -1);
         sign -= 2) {
        maximum_method method = {p, sign};
        ribbon.run(method, false);
    }
}

template <int LEAST, int REACH, int COLUMNS, int BLOCKS> vc_ribbon_variant variant_of() {
    using Shape = vc_ribbon_shape<REACH, COLUMNS>;
    return vc_variant_of<Shape>(BLOCKS, (const void *)extreme_ribbons<Shape, LEAST, BLOCKS>);
}

} // namespace

vicinal_status vc_extreme_ribbons(vc_gpu *gpu, const vc_focal_job *job, const uint64_t *tallies,
                                  bool *has_run) {
    const vc_ribbon_variant variants[] = {variant_of<1, 10, 4, 6>(), variant_of<11, 20, 2, 3>(),
                                          variant_of<21, 30, 2, 2>()};
    extreme_ribbon_parameters p = {{*job}, tallies};
    vc_launch launch;
    *has_run = vc_type_fits_float(job->source.type) &&
               (job->spec.stat != VICINAL_STAT_RANGE || vc_type_is_float(job->target.type)) &&
               vc_choose_ribbons(gpu, variants, job->footprint, 2, MOST_ROWS, p.ribbons, launch) &&
               p.ribbons.window.circle;
    launch.block_cost *= 2;
    launch.most_blocks = 0;
    return *has_run ? vc_gpu_launch(gpu, &launch, &p) : VICINAL_OK;
}
