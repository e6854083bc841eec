/* The habitat model from integer bounds (see sums/exact/bounds.h), on ribbons.
 *
 * Under a percentage p, an invalid cell weighs p/100. Then every window has the same threshold, and
 * nothing needs counting. */
#include "ops/habitat/cuda/retry.cuh"
#include "ops/habitat/family.h"
#include "sums/cuda/ribbon.cuh"
#include "sums/exact/bounds.h"

namespace {

constexpr int MOST_ROWS = 512;

struct habitat_parameters {
    vc_ribbons ribbons;
    vc_retry_list *retries; /* for each ribbon; NULL where no weight can be rounded */
    float top;              /* no weight is larger */
    float cap;              /* of weights */
    float filler;           /* the weight of an invalid cell */
    bool is_sampled, filler_is_rounded;
    double threshold, slack; /* the slack is for a ribbon that has rounded */
};

/* The values of a pass that the whole block shares. They lie in shared memory, where they take no
 * registers. */
struct pass_limits {
    float scale;
    uint32_t filler_rounds;
    vc_limits limits[2]; /* until a weight has been rounded, and after */
    vc_retry_list *retries;
    int retry_count;
};

__device__ __forceinline__ pass_limits &shared() {
    __shared__ pass_limits of_block;
    return of_block;
}

struct bounds_method {
    static constexpr bool SUMS = true;

    const habitat_parameters &p;
    int32_t largest = 0;      /* the bits of the thread's largest weight */
    uint32_t rounded = 0;     /* the thread has rounded one since the last barrier */
    bool has_rounded = false; /* the block has rounded one, so it need not look for more */

    /* A positive value stays positive. */
    __device__ __forceinline__ float narrow(uint64_t bits, vicinal_type type, bool valid) {
        const double value = vc_bits_value(bits, type);
        const float weight = fminf(fmaxf((float)value, FLT_MIN), p.cap);
        rounded |= valid & (value > 0) & (value < p.cap) & (weight != value);
        return value > 0 ? weight : 0;
    }

    __device__ __forceinline__ float hole() const { return p.filler; }

    /* Positive floats have the order of their bits. A weight is scaled down into the subnormal
     * range, where a float's bits are its rounded integer value. */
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
        const float scale = shared().scale;
        if (p.retries && !has_rounded) {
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
        has_rounded |= __syncthreads_or(rounded | (meets_holes & shared().filler_rounds));
        rounded = 0;
    }

    template <class Batch> __device__ __forceinline__ void finish(const Batch &batch) {
        constexpr int COLUMNS = Batch::COLUMNS;
        const vc_limits limits = shared().limits[has_rounded];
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
                    const int at = atomicAdd(&shared().retry_count, 1);
                    if (at < VC_MOST_RETRIES) {
                        shared().retries->cells[at] = {(uint16_t)(batch.first + r),
                                                       (uint16_t)(batch.col() + k)};
                    }
                }
            }
        }
    }
};

template <class Shape, int LEAST, int BLOCKS>
__global__ void __launch_bounds__(Shape::THREADS, BLOCKS)
    habitat_ribbons(const habitat_parameters p, int64_t first_block) {

    const vc_focal_job &job = p.ribbons.job;
    vc_ribbon<Shape, LEAST> ribbon(p.ribbons, first_block);
    float expected = p.top;
    for (bool only_samples = p.is_sampled;; only_samples = false) {
        if (threadIdx.x == 0) {
            const float scale = vc_weight_scale(expected, job.spec.cells);
            shared() = {scale,
                        p.filler_is_rounded,
                        {vc_bounds_limits(p.threshold, scale, 0),
                         vc_bounds_limits(p.threshold, scale, p.slack)},
                        p.retries + first_block + blockIdx.x};
            vc_weight_digit(p.filler, scale, 1 / scale, &shared().filler_rounds);
        }
        bounds_method method = {p};
        ribbon.run(method, only_samples);
        const float scale = shared().scale;
        const float largest =
            fmaxf(vc_bits_float(vc_block_max((uint32_t)method.largest)), p.filler);
        if (!only_samples && vc_weight_scale(largest, job.spec.cells) >= scale) {
            break;
        }
        expected = only_samples ? vc_expected_weight(&job.spec, largest, p.top) : largest;
    }

    if (p.retries && threadIdx.x == 0) {
        shared().retries->count = shared().retry_count;
    }
}

/* A variant has its least and its most reach, the columns of a thread, and the blocks on a
 * multiprocessor. */
template <int LEAST, int REACH, int COLUMNS, int BLOCKS> vc_ribbon_variant variant_of() {
    using Shape = vc_ribbon_shape<REACH, COLUMNS>;
    return vc_variant_of<Shape>(BLOCKS, (const void *)habitat_ribbons<Shape, LEAST, BLOCKS>);
}

/* True when a weight may be rounded, which alone can leave a ribbon open. */
bool describe_weights(habitat_parameters &p) {
    const vc_focal_spec &spec = p.ribbons.job.spec;
    const vicinal_type type = p.ribbons.job.source.type;
    const bool is_whole = !vc_type_is_float(type);
    p.cap = fmaxf(vc_weight_cap(&spec), is_whole);
    p.filler = spec.threshold.is_percent ? (float)(spec.threshold.value / 100) : 0;
    p.filler_is_rounded = spec.threshold.is_percent && 100.0 * p.filler != spec.threshold.value;
    const float most = is_whole ? (float)vc_type_max(type) : INFINITY;
    p.top = fmaxf(fminf(p.cap, most), p.filler);
    const float scale = vc_weight_scale(p.top, spec.cells);
    uint32_t rounded = p.filler_is_rounded;
    vc_weight_digit(p.filler, scale, 1 / scale, &rounded);
    p.threshold = vc_top_threshold(&spec);
    /* One more covers the rounding of a percentage's own threshold. */
    p.slack = vc_bounds_slack(&spec, !vc_type_fits_float(type) || spec.threshold.is_percent, true) +
              (p.threshold > 0);
    p.is_sampled = !is_whole || scale < 1;
    return p.is_sampled || rounded;
}

vicinal_status launch_ribbons(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                              vc_open_tiles *open) {
    const vc_ribbon_variant variants[] = {
        variant_of<1, 6, 4, 6>(),   variant_of<7, 13, 4, 4>(),
        variant_of<14, 20, 4, 4>(), variant_of<21, 31, 2, 2>(),
        variant_of<32, 40, 2, 2>(), variant_of<41, VC_MOST_ROLLING_REACH, 1, 1>()};
    habitat_parameters p = {{*job}};
    vc_launch launch;
    if (job->spec.has_classes || !vc_bounds_apply(&job->spec, job->source.type) ||
        !vc_choose_ribbons(gpu, variants, *footprint, 0, MOST_ROWS, p.ribbons, launch)) {
        return vc_outline_tiles(gpu, job, footprint, open);
    }
    *open = {NULL, p.ribbons.rows, VC_RIBBON_COLS, (size_t)launch.blocks};
    if (describe_weights(p)) {
        const size_t flags = (size_t)vc_round_up(launch.blocks, 4096);
        VC_TRY(
            vc_gpu_scratch(gpu, flags + launch.blocks * sizeof *p.retries, (char **)&open->flags));
        p.retries = (vc_retry_list *)(open->flags + flags);
    }
    launch.block_cost *= 2;
    launch.most_blocks = 0;
    vc_note_method(vc_gpu_context(gpu), "habitat_bounds");
    if (p.ribbons.window.circle) {
        vc_note_method(vc_gpu_context(gpu), "focal_circles");
    }
    VC_TRY(vc_gpu_launch(gpu, &launch, &p));
    return p.retries ? vc_retry_cells(gpu, p.ribbons, p.retries, *open) : VICINAL_OK;
}

} // namespace

vicinal_status vc_habitat_cuda(vc_gpu *gpu, const vc_grid *grid) {
    return vc_run_sum_kernels(gpu, grid, launch_ribbons);
}
