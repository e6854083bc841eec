/* The habitat model from bounds (see bounds.h), on strips.
 *
 * Under a percentage p, an invalid cell weighs p/100. Then every window has the same threshold, and
 * nothing needs counting. */
#include "focal/bounds.h"
#include "focal/strips/strip.cuh"

namespace {

constexpr int MOST_ROWS = 512;
constexpr int MOST_RETRIES = 512;

struct parameters {
    vc_strips strips;
    uint8_t *open_flags;
    float top;    /* no weight is larger */
    float cap;    /* of weights */
    float filler; /* the weight of an invalid cell */
    bool is_sampled, filler_is_rounded;
    double threshold, slack; /* the slack is for a strip that has rounded */
};

/* The results that the bounds leave undecided. */
struct retry_list {
    int count;
    struct {
        uint16_t row, col;
    } cells[MOST_RETRIES];
};

struct deciding {
    static constexpr bool SUMS = true;
    static constexpr bool TAKES_CLASSES = true;

    const parameters &p;
    retry_list &retries;
    float scale;
    vc_limits limits;
    uint32_t filler_rounds;
    int32_t largest;          /* the bits of the thread's largest weight */
    uint32_t rounded = 0;     /* the thread has rounded one */
    bool has_rounded = false; /* the block has, so it need not look for more */

    __device__ __forceinline__ deciding(const parameters &given, retry_list &list, float expected)
        : p(given), retries(list), scale(vc_weight_scale(expected, p.strips.job.rule.cells)),
          limits(vc_bounds_limits(p.threshold, scale, 0)), filler_rounds(p.filler_is_rounded),
          largest((int32_t)vc_float_bits(p.filler)) {
        vc_weight_digit(p.filler, scale, 1 / scale, &filler_rounds);
    }

    /* A positive value stays positive. */
    __device__ __forceinline__ float narrow(uint64_t bits, vicinal_type type, bool valid) {
        const double value = vc_bits_value(bits, type);
        const float weight = fminf(fmaxf((float)value, FLT_MIN), p.cap);
        rounded |= valid & (value > 0) & (value < p.cap) & (weight != value);
        return value > 0 ? weight : 0;
    }

    __device__ __forceinline__ float hole() const { return p.filler; }

    /* Positive floats are ordered as their bits, and those of a subnormal count its units. */
    template <int COUNT>
    __device__ __forceinline__ void encode(const float (&cells)[COUNT], uint32_t (&words)[COUNT]) {
        float weights[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const int32_t bits =
                max(min((int32_t)vc_float_bits(cells[i]), (int32_t)vc_float_bits(p.cap)), 0);
            largest = max(largest, bits);
            weights[i] = vc_bits_float((uint32_t)bits);
        }
        if (p.open_flags && !has_rounded) {
            const float inverse = 1 / scale;
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                vc_weight_digit(weights[i], scale, inverse, &rounded);
            }
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            words[i] = vc_float_bits(weights[i] * scale * 0x1p-149F);
        }
    }

    __device__ __forceinline__ void note(bool meets_holes) {
        rounded |= meets_holes & filler_rounds;
        if (__syncthreads_or(rounded) && !has_rounded) {
            has_rounded = true;
            limits = vc_bounds_limits(p.threshold, scale, p.slack);
        }
    }

    template <class Batch> __device__ __forceinline__ void finish(const Batch &batch) {
        constexpr int COLUMNS = Batch::COLUMNS;
        const uint32_t doubt = limits.sure - limits.possible;
        uint32_t nearest = UINT32_MAX;
        const auto decide = [&](int r) {
            const auto sums = batch.words(r);
            uint32_t reached = 0xfefefefe;
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                reached |= sums.at[k] >= limits.sure ? 1U << 8 * k : 0;
                nearest = min(nearest, sums.at[k] - limits.possible);
            }
            const uint32_t codes = batch.codes(r);
            return codes & (reached | codes >> 1);
        };
        if (batch.is_wide && batch.end - batch.begin == VC_BATCH) {
            uint32_t results[VC_BATCH];
#pragma unroll
            for (int r = 0; r < VC_BATCH; r++) {
                results[r] = decide(r);
            }
#pragma unroll
            for (int r = 0; r < VC_BATCH; r++) {
                vc_write_bits(batch.at(r, 0), COLUMNS, results[r]);
            }
        } else {
#pragma unroll 2
            for (int r = batch.begin; r < batch.end; r++) {
                const uint32_t packed = decide(r);
                uint32_t results[COLUMNS];
#pragma unroll
                for (int k = 0; k < COLUMNS; k++) {
                    results[k] = packed >> 8 * k;
                }
                batch.template store_as<uint8_t>(r, results);
            }
        }
#pragma unroll 1
        for (int r = batch.begin; nearest < doubt && r < batch.end; r++) {
            const auto sums = batch.words(r);
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                if (sums.at[k] - limits.possible < doubt && k < batch.cols &&
                    (batch.codes(r) >> 8 * k & 0xff) == 1) {
                    const int at = atomicAdd(&retries.count, 1);
                    if (at < MOST_RETRIES) {
                        retries.cells[at] = {(uint16_t)(batch.first + r),
                                             (uint16_t)(batch.col() + k)};
                    }
                }
            }
        }
    }
};

/* A warp sums a window in float64, a lane to a column. `value(dy, dx)` is NaN for an invalid cell.
 */
template <int UNROLL, class Value>
__device__ __forceinline__ int estimate(const parameters &p, Value value) {
    const int reach = p.strips.job.footprint.reach_cols;
    double sum = 0;
    uint32_t count = 0;
    for (int dx = vc_lane() - reach; dx <= reach; dx += VC_WARP) {
        const int height = p.strips.window.heights[reach + dx];
#pragma unroll 1
        for (int first = -height; first <= height; first += UNROLL) {
            decltype(value(0, 0)) cells[UNROLL];
#pragma unroll
            for (int i = 0; i < UNROLL; i++) {
                cells[i] = value(min(first + i, height), dx);
            }
#pragma unroll
            for (int i = 0; i < UNROLL; i++) {
                sum += first + i <= height && cells[i] > 0 ? cells[i] : 0;
                count += first + i <= height && cells[i] == cells[i];
            }
        }
    }
    const auto add = [](auto a, auto b) { return a + b; };
    return vc_decide_from_estimate(&p.strips.job.rule, p.strips.job.source.type,
                                   vc_warp_reduce(sum, add), vc_warp_reduce(count, add));
}

template <class Real>
__device__ __forceinline__ int estimate_inner(const parameters &p, const char *center) {
    const vc_source &source = p.strips.job.source;
    return estimate < sizeof(Real) == 4
               ? 43
               : 22 > (p, [&](int dy, int dx) {
                     const Real value = *(const Real *)(center + dy * source.cells.row_stride +
                                                        dx * source.cells.col_stride);
                     const uint64_t bits =
                         sizeof value == 4 ? vc_float_bits((float)value) : vc_double_bits(value);
                     return vc_bits_are_nodata(bits, sizeof value, source.nodata_mask,
                                               source.nodata_bits)
                                ? (Real)NAN
                                : value;
                 });
}

/* Float windows within the region are the common case, and keep many reads in flight. */
__device__ __forceinline__ int decide_again(const parameters &p, int64_t layer, int64_t y,
                                            int64_t x) {
    const vc_source &source = p.strips.job.source;
    const vc_footprint &footprint = p.strips.job.footprint;
    const int64_t row = y - source.y.first;
    const int64_t col = x - source.x.first;
    if (!source.mask.data && !p.strips.job.rule.has_classes && vc_type_is_float(source.type) &&
        row >= footprint.reach_rows && row + footprint.reach_rows < source.y.length &&
        col >= footprint.reach_cols && col + footprint.reach_cols < source.x.length) {
        const char *center = vc_plane_at(&source.cells, layer, row, col);
        return source.type == VICINAL_FLOAT32 ? estimate_inner<float>(p, center)
                                              : estimate_inner<double>(p, center);
    }
    return estimate<1>(p, [&](int dy, int dx) -> double {
        uint64_t bits = 0;
        if (!vc_source_read(&source, source.type, layer, vc_locate(&source.y, y + dy),
                            vc_locate(&source.x, x + dx), &bits)) {
            return NAN;
        }
        return p.strips.job.rule.has_classes
                   ? vc_in_ranges(p.strips.job.rule.ranges, p.strips.job.rule.range_count, bits)
                   : vc_bits_value(bits, source.type);
    });
}

template <class Shape, int LEAST, int BLOCKS>
__global__ void __launch_bounds__(Shape::THREADS, BLOCKS)
    habitat_strips(const parameters p, int64_t first_block) {
    __shared__ retry_list retries;
    const vc_focal_job &job = p.strips.job;
    vc_strip<Shape, LEAST> strip(p.strips, first_block);
    float expected = p.top;
    for (bool only_samples = p.is_sampled;; only_samples = false) {
        if (threadIdx.x == 0) {
            retries.count = 0;
        }
        deciding method(p, retries, expected);
        strip.run(method, only_samples);
        const float largest = vc_bits_float(vc_block_max((uint32_t)method.largest));
        if (!only_samples && vc_weight_scale(largest, job.rule.cells) >= method.scale) {
            break;
        }
        expected = only_samples ? vc_expected_weight(&job.rule, largest, p.top) : largest;
    }

    if (p.open_flags) {
        const vc_box &box = strip.room.box;
        bool is_open = retries.count > MOST_RETRIES;
        for (int i = vc_warp(); i < retries.count && !is_open; i += vc_warps()) {
            const int64_t y = box.row + retries.cells[i].row;
            const int64_t x = box.col + retries.cells[i].col;
            const int result = decide_again(p, box.layer, y, x);
            if (vc_lane() == 0) {
                *vc_target_at(&job.target, box.layer, y, x) = (char)result;
            }
            is_open = result == VC_UNDECIDED;
        }
        is_open = __syncthreads_or(is_open);
        if (threadIdx.x == 0) {
            p.open_flags[first_block + blockIdx.x] = is_open;
        }
    }
}

template <int LEAST, int REACH, int COLUMNS, int BLOCKS> vc_strip_variant variant_of() {
    using Shape = vc_strip_shape<REACH, COLUMNS>;
    return vc_variant_of<Shape>(BLOCKS, (const void *)habitat_strips<Shape, LEAST, BLOCKS>);
}

/* True when a weight may be rounded, which alone can leave a strip open. */
bool describe_weights(parameters &p) {
    const vc_focal_rule &rule = p.strips.job.rule;
    const vicinal_type type = p.strips.job.source.type;
    const bool is_whole = rule.has_classes || !vc_type_is_float(type);
    p.cap = fmaxf(vc_weight_cap(&rule), is_whole);
    p.filler = rule.threshold.is_percent ? (float)(rule.threshold.value / 100) : 0;
    p.filler_is_rounded = rule.threshold.is_percent && 100.0 * p.filler != rule.threshold.value;
    const float most = rule.has_classes ? 1 : is_whole ? (float)vc_type_max(type) : INFINITY;
    p.top = fmaxf(fminf(p.cap, most), p.filler);
    const float scale = vc_weight_scale(p.top, rule.cells);
    uint32_t rounded = p.filler_is_rounded;
    vc_weight_digit(p.filler, scale, 1 / scale, &rounded);
    p.threshold = vc_top_threshold(&rule);
    /* One more covers the rounding of a percentage's own threshold. */
    p.slack = vc_bounds_slack(&rule, !vc_type_fits_float(type) || rule.threshold.is_percent, true) +
              (p.threshold > 0);
    p.is_sampled = !is_whole || scale < 1;
    return p.is_sampled || rounded;
}

} // namespace

vicinal_status vc_habitat_strips(vc_gpu *gpu, const vc_focal_job *job,
                                 const vc_footprint *footprint, vc_open_strips *open) {
    const vc_strip_variant variants[] = {VC_SUMMING_VARIANTS(variant_of)};
    parameters p = {{*job}};
    vc_launch launch;
    if (!vc_bounds_apply(&job->rule, job->source.type) ||
        !vc_choose_strips(gpu, variants, *footprint, 0, sizeof(retry_list), MOST_ROWS, p.strips,
                          launch)) {
        return VICINAL_OK;
    }
    const bool may_round = describe_weights(p);
    if (may_round) {
        VC_TRY(
            vc_gpu_scratch(gpu, (size_t)vc_round_up(launch.blocks, 4096), (char **)&p.open_flags));
    }
    *open = {p.open_flags, p.strips.rows, (size_t)launch.blocks};
    launch.block_cost = 2 * launch.block_cost + may_round * MOST_RETRIES * job->rule.cells *
                                                    (60 + 3 * vc_gpu_limits(gpu)->fp64_cost);
    launch.most_blocks = 0;
    return vc_gpu_launch(gpu, &launch, &p);
}
