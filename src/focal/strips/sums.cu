/* Exact sums, means and counts on strips, for cells that a float holds exactly.
 *
 * Cells are scaled and cut into up to three integer limbs, each of which takes a pass down the
 * strip; so does a count. A limb is so short that a window's sum changes by less than 2^31 from one
 * row to the next. So the words may wrap: the changes add up to the whole sum again.
 *
 * The scale and the passes are guessed from a sample, and chosen anew if the strip proves them
 * wrong. A strip that needs more stays open. */
#include "focal/strips/strip.cuh"

namespace {

constexpr int MOST_ROWS = 256;
constexpr int MOST_LIMBS = 3;
constexpr int MOST_PASSES = 10;                          /* with all guesses wrong */
constexpr int COUNTING = -1;                             /* the pass before those of the limbs */
constexpr int LEAST_EXPONENT = -50, MOST_EXPONENT = 100; /* keep all scales within a float */

struct parameters {
    vc_strips strips;
    uint8_t *open_flags; /* NULL for 8- and 16-bit cells, which need one limb */
    int64_t *uppers;     /* for each block of a launch: the sums of the limbs so far */
    uint16_t *counts;
    int bits;       /* no digit exceeds 2^bits */
    double inverse; /* of the window's cells */
};

/* Cells are below 2^exponent. */
struct passes {
    int exponent, limbs;
    bool counts;

    __device__ int first() const { return counts ? COUNTING : 0; }
    __device__ int unit(const parameters &p, int limb) const {
        return exponent - p.bits - limb * (p.bits + 1);
    }
};

__device__ __forceinline__ float power_of_two(int exponent) {
    return vc_bits_float((uint32_t)(exponent + 127) << 23);
}

template <int COLUMNS> struct summing {
    static constexpr bool SUMS = true;
    static constexpr bool TAKES_CLASSES = false;

    const parameters &p;
    passes plan;
    int pass;
    float largest = 0;
    bool has_rest = false, is_inexact = false, has_holes = false;
    int64_t sums[COLUMNS] = {};

    __device__ __forceinline__ float narrow(uint64_t bits, vicinal_type type, bool valid) {
        const double value = vc_bits_value(bits, type);
        const float cell = (float)value;
        is_inexact |=
            valid & ((cell != value) | (!vc_type_is_float(type) & (fabsf(cell) >= 0x1p53F)));
        return cell;
    }

    __device__ __forceinline__ float hole() const { return pass == COUNTING ? NAN : 0; }

    template <int COUNT>
    __device__ __forceinline__ void encode(const float (&cells)[COUNT], uint32_t (&words)[COUNT]) {
        if (pass == COUNTING) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                words[i] = cells[i] == cells[i];
            }
            return;
        }
        float rests[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            rests[i] = cells[i];
            largest = fmaxf(largest, fabsf(cells[i]));
        }
#pragma unroll 1
        for (int limb = 0; limb < pass; limb++) {
            const float scale = power_of_two(-plan.unit(p, limb));
            const float unit = power_of_two(plan.unit(p, limb));
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                rests[i] = fmaf(rintf(rests[i] * scale), -unit, rests[i]);
            }
        }
        const float scale = power_of_two(-plan.unit(p, pass));
        const float unit = power_of_two(plan.unit(p, pass));
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const int32_t digit = __float2int_rn(rests[i] * scale);
            has_rest |= (float)digit * unit != rests[i];
            words[i] = (uint32_t)digit;
        }
    }

    __device__ __forceinline__ void note(bool meets_holes) {
        has_holes |= meets_holes;
        __syncthreads();
    }

    __device__ __forceinline__ vc_total total_of(int64_t upper, int64_t sum) const {
        const double low = (double)sum * vc_power_of_two(plan.unit(p, pass));
        if (pass <= 0) {
            return {low, 0};
        }
        const double unit = vc_power_of_two(plan.unit(p, pass - 1));
        return pass == 1 ? vc_total_of_two((double)upper * unit, low)
                         : vc_total_of_three((double)(upper >> 32) * 0x1p32 * unit,
                                             (uint32_t)upper * unit, low);
    }

    template <class Batch>
    __device__ __forceinline__ void store(const Batch &batch, int r, int64_t at) const {
        const vc_focal_rule &rule = p.strips.job.rule;
        const vicinal_type type = batch.target.type;
        uint32_t counts[COLUMNS];
        uint64_t bits[COLUMNS];
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            counts[k] = pass == COUNTING ? (uint32_t)sums[k]
                        : plan.counts    ? p.counts[at + k]
                                         : rule.cells;
            const vc_total total = total_of(pass > 0 ? p.uppers[at + k] : 0, sums[k]);
            const double result =
                rule.stat == VICINAL_STAT_COUNT ? counts[k]
                : rule.stat == VICINAL_STAT_MEAN
                    ? vc_total_mean(total, counts[k],
                                    counts[k] == rule.cells ? p.inverse : 1.0 / counts[k])
                : type == VICINAL_FLOAT32 ? vc_total_float(total)
                                          : total.high;
            bits[k] = vc_value_bits(result, type);
        }
        batch.store_results(rule, r, counts, bits);
    }

    template <class Batch> __device__ __forceinline__ void finish(const Batch &batch) {
        const vc_focal_rule &rule = p.strips.job.rule;
        const int64_t first =
            ((int64_t)blockIdx.x * p.strips.rows + batch.first) * VC_STRIP_COLS + batch.col();
        const auto each_row = [&](auto take) {
#pragma unroll 1
            for (int r = 0; r < VC_BATCH; r++) {
                const auto words = batch.words(r);
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    sums[k] += (int32_t)(words.at[k] - (uint32_t)sums[k]);
                }
                if (r >= batch.begin && r < batch.end) {
                    take(r, first + r * VC_STRIP_COLS);
                }
            }
        };
        for (int r = batch.begin; pass > plan.first() && r < batch.end; r++) {
            if (pass > 0) {
                vc_prefetch_line(p.uppers + first + r * VC_STRIP_COLS);
            }
            if (plan.counts) {
                vc_prefetch_line(p.counts + first + r * VC_STRIP_COLS);
            }
        }
        if (pass + 1 < plan.limbs) {
            each_row([&](int, int64_t at) {
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    if (pass == COUNTING) {
                        p.counts[at + k] = (uint16_t)sums[k];
                    } else {
                        p.uppers[at + k] =
                            sums[k] + (pass ? p.uppers[at + k] * (2LL << p.bits) : 0);
                    }
                }
            });
        } else if (pass == 0 && !plan.counts && rule.stat == VICINAL_STAT_SUM &&
                   batch.target.type == VICINAL_FLOAT32) {
            const float unit = power_of_two(plan.unit(p, 0));
            each_row([&](int r, int64_t) {
                uint32_t counts[COLUMNS];
                uint32_t bits[COLUMNS];
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    counts[k] = rule.cells;
                    bits[k] = vc_float_bits((float)sums[k] * unit);
                }
                batch.store_results(rule, r, counts, bits);
            });
        } else {
            each_row([&](int r, int64_t at) { store(batch, r, at); });
        }
    }
};

template <class Shape, int LEAST, int BLOCKS>
__global__ void __launch_bounds__(Shape::THREADS, BLOCKS)
    sum_strips(const parameters p, int64_t first_block) {
    const vc_focal_rule &rule = p.strips.job.rule;
    vc_strip<Shape, LEAST> strip(p.strips, first_block);
    const bool only_counts = rule.stat == VICINAL_STAT_COUNT;
    passes plan = {p.open_flags ? LEAST_EXPONENT : p.bits, !only_counts, only_counts};
    bool only_samples = !only_counts && (p.open_flags || rule.needs_count);
    bool is_open = false;
    for (int pass = plan.first(); pass < plan.limbs && !is_open;) {
        summing<Shape::COLUMNS> method = {p, plan, only_samples ? plan.limbs - 1 : pass};
        strip.run(method, only_samples);
        if (method.pass == COUNTING) {
            pass++;
            continue;
        }
        const int exponent =
            vc_exponent_above(vc_bits_float(vc_block_max(vc_float_bits(method.largest))));
        const bool outgrows = exponent > plan.exponent;
        const bool needs_limb =
            __syncthreads_or(method.has_rest) && !outgrows && method.pass + 1 == plan.limbs;
        const bool needs_counts =
            __syncthreads_or(method.has_holes) && rule.needs_count && !plan.counts;
        /* Cells that need several limbs have a long tail, which a sample does not show. */
        plan = {max(exponent, plan.exponent) + (needs_limb && only_samples ? 2 : 0),
                plan.limbs + needs_limb, plan.counts || needs_counts};
        is_open = __syncthreads_or(method.is_inexact) || plan.limbs > MOST_LIMBS ||
                  plan.exponent > MOST_EXPONENT;
        pass = only_samples || outgrows || needs_limb || needs_counts ? plan.first() : pass + 1;
        only_samples = only_samples && (outgrows || needs_limb);
    }
    if (p.open_flags && threadIdx.x == 0) {
        p.open_flags[first_block + blockIdx.x] = is_open;
    }
}

template <int LEAST, int REACH, int COLUMNS, int BLOCKS> vc_strip_variant variant_of() {
    using Shape = vc_strip_shape<REACH, COLUMNS>;
    return vc_variant_of<Shape>(BLOCKS, (const void *)sum_strips<Shape, LEAST, BLOCKS>);
}

} // namespace

vicinal_status vc_sum_strips(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                             vc_open_strips *open) {
    const vc_strip_variant variants[] = {VC_SUMMING_VARIANTS(variant_of)};
    const vc_focal_rule &rule = job->rule;
    parameters p = {{*job}};
    vc_launch launch;
    if (rule.has_classes ||
        !vc_choose_strips(gpu, variants, *footprint, 0, 0, MOST_ROWS, p.strips, launch)) {
        return VICINAL_OK;
    }
    const bool only_counts = rule.stat == VICINAL_STAT_COUNT;
    const bool is_short = only_counts || vc_type_size(job->source.type) <= 2;
    /* With under 2^14 cells in a window, the sums of two limbs fit 63 bits. */
    p.bits = (int)vc_min(24, 30 - vc_bit_length(footprint->turnover));
    p.inverse = 1.0 / rule.cells;
    launch.block_cost *= (only_counts ? 1
                          : is_short  ? 3
                                      : MOST_PASSES) *
                         (1 + vc_gpu_limits(gpu)->fp64_cost / 16);

    /* A launch has one wave of blocks if they need memory. */
    launch.most_blocks = is_short && (only_counts || !rule.needs_count) ? 0 : launch.most_blocks;
    const int64_t cells = vc_min(launch.most_blocks, launch.blocks) * p.strips.rows * VC_STRIP_COLS;
    size_t bytes = 0;
    vc_take_room(&bytes, vc_round_up(launch.blocks, 4096));
    const size_t uppers = vc_take_room(&bytes, is_short ? 0 : cells * 8);
    const size_t counts = vc_take_room(&bytes, rule.needs_count ? cells * 2 : 0);
    bool fits = false;
    VC_TRY(vc_gpu_can_hold(gpu, bytes, &fits));
    if (!fits) {
        return VICINAL_OK;
    }
    char *scratch = NULL;
    VC_TRY(vc_gpu_scratch(gpu, bytes, &scratch));
    p.open_flags = is_short ? NULL : (uint8_t *)scratch;
    p.uppers = (int64_t *)(scratch + uppers);
    p.counts = (uint16_t *)(scratch + counts);
    *open = {p.open_flags, p.strips.rows, (size_t)launch.blocks};
    return vc_gpu_launch(gpu, &launch, &p);
}
