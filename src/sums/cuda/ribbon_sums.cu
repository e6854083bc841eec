/* Exact sums, means and counts on ribbons, for cells that a float holds exactly.
 *
 * Cells are scaled and cut into up to three integer limbs, each of which takes a pass down the
 * ribbon; so does a count. A limb is so short that a window's sum changes by less than 2^31 from
 * one row to the next. The 32-bit sums may therefore wrap, since their changes add up to the whole
 * sum again in 64 bits.
 *
 * The scale and the passes are guessed from a sample, and chosen anew if the ribbon proves them
 * wrong. A ribbon that needs more limbs stays open, for a more general method. */
#include "sums/cuda/ribbon.cuh"

namespace {

constexpr int MOST_ROWS = 256;
constexpr int MOST_LIMBS = 3;
constexpr int MOST_PASSES = 10;                          /* with all guesses wrong */
constexpr int COUNTING = -1;                             /* the pass before those of the limbs */
constexpr int LEAST_EXPONENT = -50, MOST_EXPONENT = 100; /* keep all scales within a float */

struct sum_ribbon_parameters {
    vc_ribbons ribbons;
    uint8_t *open_flags; /* NULL for 8- and 16-bit cells, which need one limb */
    int64_t *uppers;     /* for each block of a launch: the sums of the limbs so far */
    uint16_t *counts;
    int bits;       /* digits span at most 2^(bits + 1) */
    double inverse; /* of the window's cells */
};

/* The passes that a ribbon needs. Its cells, together with 0, span less than 2^(exponent + 1). */
struct passes {
    int exponent, limbs;
    bool counts;

    __device__ int first() const { return counts ? COUNTING : 0; }
    __device__ int unit(const sum_ribbon_parameters &p, int limb) const {
        return exponent - p.bits - limb * (p.bits + 1);
    }
};

__device__ __forceinline__ float power_of_two(int exponent) {
    return vc_bits_float((uint32_t)(exponent + 127) << 23);
}

template <int COLUMNS> struct limb_method {
    static constexpr bool SUMS = true;
    static constexpr bool TAKES_CLASSES = false;

    const sum_ribbon_parameters &p;
    const passes &plan;
    const int &pass;
    float least = 0, most = 0;
    bool has_rest = false, is_inexact = false, has_holes = false;
    int64_t sums[COLUMNS] = {};

    template <class Do> __device__ __forceinline__ static void each_column(Do act) {
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            act(k);
        }
    }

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
            least = fminf(least, cells[i]);
            most = fmaxf(most, cells[i]);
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

    __device__ __forceinline__ void find_totals(int64_t at, vc_total (&totals)[COLUMNS]) const {
        const double unit = vc_power_of_two(plan.unit(p, pass));
        const double upper_unit = vc_power_of_two(plan.unit(p, pass - 1));
        if (pass == 2) {
            each_column([&](int k) {
                const int64_t upper = p.uppers[at + k];
                totals[k] = vc_total_of_three((int32_t)(upper >> 32) * 0x1p32 * upper_unit,
                                              (uint32_t)upper * upper_unit, (double)sums[k] * unit);
            });
        } else if (pass == 1) {
            each_column([&](int k) {
                totals[k] =
                    vc_total_of_two((double)p.uppers[at + k] * upper_unit, (double)sums[k] * unit);
            });
        } else {
            each_column([&](int k) { totals[k] = {(double)sums[k] * unit, 0}; });
        }
    }

    template <class Batch>
    __device__ __forceinline__ void store(const Batch &batch, int r, int64_t at) const {
        const vc_focal_spec &spec = p.ribbons.job.spec;
        const vicinal_type type = batch.target.type;
        uint32_t counts[COLUMNS];
        uint64_t bits[COLUMNS];
        if (pass == COUNTING) {
            each_column([&](int k) { counts[k] = (uint32_t)sums[k]; });
            each_column([&](int k) {
                bits[k] = vc_type_is_float(type) ? vc_value_bits(counts[k], type) : counts[k];
            });
            batch.store_results(spec, r, counts, bits);
            return;
        }
        vc_total totals[COLUMNS];
        each_column([&](int k) { counts[k] = plan.counts ? p.counts[at + k] : spec.cells; });
        find_totals(at, totals);
        if (spec.stat == VICINAL_STAT_MEAN) {
            double inverses[COLUMNS];
            bool is_full = true;
            each_column([&](int k) {
                inverses[k] = p.inverse;
                is_full &= counts[k] == spec.cells;
            });
            if (!is_full) {
                each_column([&](int k) { inverses[k] = 1.0 / counts[k]; });
            }
            each_column([&](int k) {
                totals[k] = {vc_total_mean(totals[k], counts[k], inverses[k]), 0};
            });
        }
        if (type == VICINAL_FLOAT32) {
            each_column([&](int k) { bits[k] = vc_float_bits(vc_total_float(totals[k])); });
        } else {
            each_column([&](int k) { bits[k] = vc_double_bits(totals[k].high); });
        }
        batch.store_results(spec, r, counts, bits);
    }

    template <class Batch> __device__ __forceinline__ void add_changes(const Batch &batch, int r) {
        const auto words = batch.words(r);
        each_column([&](int k) { sums[k] += (int32_t)(words.at[k] - (uint32_t)sums[k]); });
    }

    /* A sum or mean of one limb, in a plain batch of full windows. */
    template <class Real, bool IS_MEAN, class Batch>
    __device__ __forceinline__ void store_plainly(const Batch &batch) {
        const double unit = vc_power_of_two(plan.unit(p, 0));
#pragma unroll 4
        for (int r = 0; r < VC_BATCH; r++) {
            Real results[COLUMNS];
            add_changes(batch, r);
            each_column([&](int k) {
                results[k] = IS_MEAN ? (Real)vc_total_mean({(double)sums[k] * unit, 0},
                                                           p.ribbons.job.spec.cells, p.inverse)
                                     : (Real)sums[k] * (Real)unit;
            });
            batch.template store_as<Real>(r, results);
        }
    }

    template <class Batch> __device__ __forceinline__ void finish(const Batch &batch) {
        const vc_focal_spec &spec = p.ribbons.job.spec;
        const int64_t first =
            ((int64_t)blockIdx.x * p.ribbons.rows + batch.first) * VC_RIBBON_COLS + batch.col();
        const auto each_row = [&](auto take) {
#pragma unroll 1
            for (int r = 0; r < VC_BATCH; r++) {
                add_changes(batch, r);
                if (r >= batch.begin && r < batch.end) {
                    take(r, first + r * VC_RIBBON_COLS);
                }
            }
        };
        for (int r = batch.begin; pass > plan.first() && r < batch.end; r++) {
            if (pass > 0) {
                vc_prefetch_line(p.uppers + first + r * VC_RIBBON_COLS);
            }
            if (plan.counts) {
                vc_prefetch_line(p.counts + first + r * VC_RIBBON_COLS);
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
        } else if (pass == 0 && !plan.counts && spec.cells >= spec.min_valid &&
                   batch.is_plain(spec)) {
            if (spec.stat == VICINAL_STAT_SUM) {
                batch.size == 4 ? store_plainly<float, false>(batch)
                                : store_plainly<double, false>(batch);
            } else {
                batch.size == 4 ? store_plainly<float, true>(batch)
                                : store_plainly<double, true>(batch);
            }
        } else {
            each_row([&](int r, int64_t at) { store(batch, r, at); });
        }
    }
};

template <class Shape, int LEAST, int BLOCKS>
__global__ void __launch_bounds__(Shape::THREADS, BLOCKS)
    sum_ribbons(const sum_ribbon_parameters p, int64_t first_block) {
    const vc_focal_spec &spec = p.ribbons.job.spec;
    vc_ribbon<Shape, LEAST> ribbon(p.ribbons, first_block);
    const bool only_counts = spec.stat == VICINAL_STAT_COUNT;
    __shared__ passes plan; /* in shared memory, these two take no registers */
    __shared__ int pass;
    passes next = {p.open_flags ? LEAST_EXPONENT : p.bits, !only_counts, only_counts};
    bool only_samples = !only_counts && (p.open_flags || spec.needs_count);
    bool is_open = false;
    for (int turn = next.first(); turn < next.limbs && !is_open;) {
        __syncthreads();
        if (threadIdx.x == 0) {
            plan = next;
            pass = only_samples ? next.limbs - 1 : turn;
        }
        limb_method<Shape::COLUMNS> method = {p, plan, pass};
        ribbon.run(method, only_samples);
        if (pass == COUNTING) {
            next = plan;
            turn = 0;
            continue;
        }
        const auto largest = [](float own) {
            return (double)vc_bits_float(vc_block_max(vc_float_bits(fabsf(own))));
        };
        const int exponent = vc_exponent_above(largest(method.least) + largest(method.most)) - 1;
        const bool outgrows = exponent > plan.exponent;
        const bool needs_limb =
            __syncthreads_or(method.has_rest) && !outgrows && pass + 1 == plan.limbs;
        const bool needs_counts =
            __syncthreads_or(method.has_holes) && spec.needs_count && !plan.counts;
        /* Cells that need several limbs have a long tail, which a sample does not show. */
        next = {max(exponent, plan.exponent) + (needs_limb && only_samples ? 2 : 0),
                plan.limbs + needs_limb, plan.counts || needs_counts};
        is_open = __syncthreads_or(method.is_inexact) || next.limbs > MOST_LIMBS ||
                  next.exponent > MOST_EXPONENT;
        turn = only_samples || outgrows || needs_limb || needs_counts ? next.first() : pass + 1;
        only_samples = only_samples && (outgrows || needs_limb);
    }
    if (p.open_flags && threadIdx.x == 0) {
        p.open_flags[first_block + blockIdx.x] = is_open;
    }
}

template <int LEAST, int REACH, int COLUMNS, int BLOCKS> vc_ribbon_variant variant_of() {
    using Shape = vc_ribbon_shape<REACH, COLUMNS>;
    return vc_variant_of<Shape>(BLOCKS, (const void *)sum_ribbons<Shape, LEAST, BLOCKS>);
}

} // namespace

vicinal_status vc_sum_ribbons(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                              vc_open_ribbons *open) {
    const vc_ribbon_variant variants[] = {VC_SUMMING_VARIANTS(variant_of)};
    const vc_focal_spec &spec = job->spec;
    sum_ribbon_parameters p = {{*job}};
    vc_launch launch;
    if (spec.has_classes ||
        !vc_choose_ribbons(gpu, variants, *footprint, 0, MOST_ROWS, p.ribbons, launch)) {
        return VICINAL_OK;
    }
    const bool only_counts = spec.stat == VICINAL_STAT_COUNT;
    const bool is_short = only_counts || vc_type_size(job->source.type) <= 2;
    /* A window has at most 127 rows, so the sums of two limbs fit 63 bits. */
    p.bits = (int)vc_min(24, 30 - vc_bit_length(footprint->turnover));
    p.inverse = 1.0 / spec.cells;
    launch.block_cost *= (only_counts ? 1
                          : is_short  ? 3
                                      : MOST_PASSES) *
                         (1 + vc_gpu_limits(gpu)->fp64_cost / 16);

    /* A launch has one wave of blocks if they need memory. */
    launch.most_blocks = is_short && (only_counts || !spec.needs_count) ? 0 : launch.most_blocks;
    const int64_t cells =
        vc_min(launch.most_blocks, launch.blocks) * p.ribbons.rows * VC_RIBBON_COLS;
    size_t bytes = 0;
    vc_take_room(&bytes, vc_round_up(launch.blocks, 4096));
    const size_t uppers = vc_take_room(&bytes, is_short ? 0 : cells * 8);
    const size_t counts = vc_take_room(&bytes, spec.needs_count ? cells * 2 : 0);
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
    *open = {p.open_flags, p.ribbons.rows, (size_t)launch.blocks};
    vc_note_ribbons(gpu, p.ribbons, "focal_strips");
    return vc_gpu_launch(gpu, &launch, &p);
}
