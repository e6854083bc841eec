/* Weighted sums of small windows, as statistics for squares/descent.cuh, in the order of
 * arithmetic.h. The weights are padded with zeros to a square that a kernel has. */
#include "ops/focal/squares/descent.cuh"
#include "ops/focal/weighted/cells.cuh"

namespace {

constexpr int SEPARABLE_SIDE = 9;
constexpr int DENSE_SIDE = 5;

/* Integers that are summed as doubles. Their lower half is 0, so the word is the upper. */
struct DoubleWords {
    template <int SIZE>
    static __device__ __forceinline__ uint32_t word(uint32_t bits, uint32_t flip) {
        const auto raised = [](uint32_t low) { return __hiloint2double(0x43300000, (int)low); };
        return (uint32_t)__double2hiint(raised(bits ^ flip) - raised(flip));
    }
};

template <class Real>
using WordsOf = std::conditional_t<sizeof(Real) == 4, VcSummedWords, DoubleWords>;

template <class Real, int SIDE>
struct Weighted : VcSquare<SIDE, sizeof(Real) == 8 && SIDE == SEPARABLE_SIDE ? 2 : 4>,
                  WordsOf<Real> {
    static constexpr bool IS_SEPARABLE = SIDE == SEPARABLE_SIDE;
    static constexpr bool IS_SINGLE = sizeof(Real) == 4;
    static constexpr int COLS = !IS_SINGLE && IS_SEPARABLE ? 2 : 4;
    static constexpr int BLOCKS = IS_SEPARABLE || !IS_SINGLE ? 2 : 4;
    static constexpr bool MAY_FAIL = IS_SINGLE;
    static constexpr uint32_t FILLER = VcSummedWords::FILLER;
    using Bits = std::conditional_t<IS_SINGLE, uint32_t, uint64_t>;

    /* A separable window has its factors across in the first row, and those down in the second. */
    using Table = Real[IS_SEPARABLE ? 2 : SIDE][SIDE];

    struct WeightedJob : VcWordJob {
        Table weights;
        Table counted; /* what a valid cell adds: its weight for a mean, and for a sum 1 */
        Real divisor, inverse;
        int32_t least, most; /* of a rounded result */
        bool is_mean;
    };
    using Job = WeightedJob;

    static __device__ __forceinline__ Real value_of(uint32_t word) {
        return IS_SINGLE ? (Real)__uint_as_float(word) : (Real)__hiloint2double((int)word, 0);
    }

    /* totals[r] belongs to the window that has this row as its row r. */
    static __device__ __forceinline__ void add_row(Real (&totals)[SIDE], const Real (&line)[SIDE],
                                                   const Table &weights) {
        Real before = 0;
        VC_UNROLL for (int r = 0; r < SIDE; r++) {
            const Real *across = weights[IS_SEPARABLE ? 0 : r];
            const Real down = weights[1][r];
            Real sum = across[0] * line[0];
            VC_UNROLL for (int k = 1; k < SIDE; k++) { sum = fma(across[k], line[k], sum); }
            const Real total = IS_SEPARABLE ? fma(down, sum, before) : r ? before + sum : sum;
            before = totals[r];
            totals[r] = total;
        }
    }

    /* The conversion saturates. */
    static __device__ __forceinline__ Bits rounded(const Job &job, Real value) {
        const int32_t whole = IS_SINGLE ? __float2int_rn((float)value) : __double2int_rn(value);
        return (uint32_t)min(max(whole, job.least), job.most);
    }

    static __device__ __forceinline__ Bits bits_of(Real value) {
        return (Bits)(IS_SINGLE ? vc_float_bits((float)value) : vc_double_bits(value));
    }

    /* Whether a total is too small for VC_QUOTIENT. */
    static __device__ __forceinline__ bool has_tiny(const Real (&totals)[COLS]) {
        const Bits limit = bits_of((Real)VC_LEAST_DIVIDEND(IS_SINGLE));
        Bits least = 2 * limit;
        VC_UNROLL for (const Real total : totals) { least = min(least, 2 * bits_of(total) - 1); }
        return least < 2 * limit;
    }

    template <bool IS_HOLED> struct WeightedWindows {
        Real totals[COLS][SIDE], counts[COLS][SIDE];

        __device__ __forceinline__ void push(const uint32_t (&lines)[COLS][SIDE], const Job &job) {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                Real values[SIDE], ones[SIDE];
                VC_UNROLL for (int k = 0; k < SIDE; k++) {
                    values[k] = value_of(lines[i][k]);
                    ones[k] = lines[i][k] != FILLER ? 1 : 0;
                }
                add_row(totals[i], values, job.weights);
                if (IS_HOLED) {
                    add_row(counts[i], ones, job.counted);
                }
            }
        }

        __device__ __forceinline__ bool finish(const Job &job, Bits (&bits)[COLS],
                                               bool (&has)[COLS]) const {
            Real results[COLS];
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                const Real count = counts[i][SIDE - 1];
                results[i] = totals[i][SIDE - 1];
                has[i] = job.is_mean ? count != 0 : count >= (Real)job.spec.min_valid;
            }
            if (job.is_mean && !IS_HOLED && (job.spec.rounds || !has_tiny(results))) {
                VC_UNROLL for (Real &result : results) {
                    result = VC_QUOTIENT(fma, result, job.divisor, job.inverse);
                }
            } else if (job.is_mean) {
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    results[i] /= IS_HOLED ? counts[i][SIDE - 1] : job.divisor;
                }
            }
            if (job.spec.rounds) {
                VC_UNROLL for (int i = 0; i < COLS; i++) { bits[i] = rounded(job, results[i]); }
                return true;
            }
            Real spoiled = 0;
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                bits[i] = bits_of(results[i] + 0);
                spoiled = fma(IS_HOLED ? totals[i][SIDE - 1] : results[i], (Real)0, spoiled);
            }
            return !MAY_FAIL || spoiled == 0;
        }
    };
    template <bool IS_HOLED> using Windows = WeightedWindows<IS_HOLED>;

    static __device__ __forceinline__ Real weigh(const Table &weights, const uint32_t *words,
                                                 int pitch, int step, Real scale) {
        Real total = 0;
#pragma unroll 1
        for (int r = 0; r < SIDE; r++) {
            Real sum = 0;
#pragma unroll 1
            for (int k = 0; k < SIDE; k++) {
                const Real weight = weights[IS_SEPARABLE ? 0 : r][k];
                const uint32_t word = words[r * pitch + k * step];
                const Real value = scale != 0 ? value_of(word) * scale : word != FILLER;
                sum = weight != 0 ? fma(weight, value, sum) : sum;
            }
            const Real down = IS_SEPARABLE ? weights[1][r] : 1;
            total = down != 0 ? fma(down, sum, total) : total;
        }
        return total;
    }

    /* For windows with floats that are huge or infinite. A scale of 0 counts the cells. */
    static __device__ __forceinline__ bool redo(const Job &job, const uint32_t *words, int pitch,
                                                int step, Bits &bits) {
        const Real count = weigh(job.counted, words, pitch, step, 0);
        const Real plain = weigh(job.weights, words, pitch, step, 1);
        const Real scale = isfinite(plain) ? 1 : vc_overflow_scale<Real>();
        const Real total = weigh(job.weights, words, pitch, step, scale);
        bits = bits_of(VC_WEIGHTED_RESULT(total, job.is_mean ? count : 1) / scale);
        return job.is_mean ? count != 0 : count >= (Real)job.spec.min_valid;
    }
};

template <class Real, int SIDE>
vicinal_status launch(vc_gpu *gpu, const vc_grid *grid, const vc_weights &weights) {
    using Stat = Weighted<Real, SIDE>;
    typename Stat::Job job = {vc_word_job(grid, VC_SQUARE_ROWS)};
    const vicinal_type type = job.source.type;
    const Real *across = (const Real *)vc_weights_across(&weights, VC_SWEEP_VALUES);
    const Real *down = (const Real *)vc_weights_down(&weights, VC_SWEEP_VALUES);
    job.flip = Stat::IS_SINGLE ? VcSummedWords::flip_of(type) : (uint32_t)vc_key_of(0, type);
    job.is_mean = job.spec.stat == VICINAL_STAT_MEAN;
    job.divisor = (Real)weights.divisor;
    job.inverse = 1 / job.divisor;
    job.most = (int32_t)vc_type_max(job.target.type);
    job.least = (int32_t)vc_type_min(job.target.type);
    const auto put = [&](int row, int col, Real weight) {
        job.weights[row][col] = weight;
        job.counted[row][col] = job.is_mean ? weight : weight != 0;
    };
    const int top = (SIDE - weights.rows) / 2;
    const int left = (SIDE - weights.cols) / 2;
    for (int r = 0; r < weights.rows; r++) {
        for (int c = 0; c < weights.cols && (!Stat::IS_SEPARABLE || r == 0); c++) {
            put(Stat::IS_SEPARABLE ? 0 : top + r, left + c, across[r * weights.pitch + c]);
        }
        if (Stat::IS_SEPARABLE) {
            put(1, top + r, down[r]);
        }
    }
    const double product = Stat::IS_SINGLE ? 6 : 2 * vc_gpu_limits(gpu)->fp64_cost;
    vc_note_method(vc_gpu_context(gpu), "weighted_squares");
    return vc_launch_squares<Stat>(gpu, job, 2 * VC_GLOBAL_COST + product * (SIDE * SIDE + 20));
}

template <class Real>
vicinal_status launch_sized(vc_gpu *gpu, const vc_grid *grid, const vc_weights &weights) {
    return weights.is_separable ? launch<Real, SEPARABLE_SIDE>(gpu, grid, weights)
                                : launch<Real, DENSE_SIDE>(gpu, grid, weights);
}

} // namespace

bool vc_weighted_squares_suit(const vc_gpu *gpu, const vc_grid *grid, const vc_weights *weights) {
    const vc_focal_spec &spec = ((const vc_focal_plan *)grid->plan)->spec;
    const vicinal_type target = grid->targets->type;
    const bool is_float = grid->source.type == VICINAL_FLOAT32;
    const bool gives = spec.rounds ? vc_type_size(target) <= 2 && !is_float
                                   : weights->is_single || (target == VICINAL_FLOAT64 && !is_float);
    return vc_max(weights->rows, weights->cols) <=
               (weights->is_separable ? SEPARABLE_SIDE : DENSE_SIDE) &&
           gives && !spec.has_classes && weights->is_modest && fabs(weights->divisor) >= 0x1p-20 &&
           (spec.stat == VICINAL_STAT_SUM || spec.min_valid <= 1) && vc_words_suit(grid) &&
           vc_gpu_limits(gpu)->block_shared >= VC_SQUARE_BYTES;
}

vicinal_status vc_weighted_squares(vc_gpu *gpu, const vc_grid *grid, const vc_weights *weights) {
    return weights->is_single ? launch_sized<float>(gpu, grid, *weights)
                              : launch_sized<double>(gpu, grid, *weights);
}
