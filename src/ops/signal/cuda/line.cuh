/* What the kernels share: reading a line's samples, and finishing its results. */
#pragma once

#include "base/elementary.h"
#include "engine/cuda/tile.cuh"
#include "ops/signal/cuda/gpu.h"

namespace {

template <class real> struct SignalMath {
#include "ops/signal/real.h"
};

/* A line among those of all layers. No call has 2^32 of them. */
struct LinePlace {
    int64_t layer, line, index;

    __device__ __forceinline__ LinePlace(const vc_signal_job &job, uint32_t index)
        : layer(index / (uint32_t)job.lines.lines),
          line(job.lines.first_line + index % (uint32_t)job.lines.lines), index(index) {}
};

template <class real>
__device__ __forceinline__ real any_sample(const vc_source &source, const char *cell) {
    const uint64_t bits = vc_read_bits(cell, vc_type_size(source.type));
    const real value = sizeof(real) == 4 ? (real)vc_bits_float_value(bits, source.type)
                                         : (real)vc_bits_value(bits, source.type);
    return (bits & source.nodata_mask) == source.nodata_bits ? (real)NAN : value;
}

/* Calls `work` with a function that reads a cell: one for the usual types, or `any` for the others
 * and for missing samples. */
template <class real, class Work, class Any>
__device__ __forceinline__ void with_reader(const vc_source &source, Any any, Work work) {
    const vicinal_type type = source.nodata_mask || source.mask.data ? VICINAL_BOOL : source.type;
    const int bias = type == VICINAL_INT16 ? 0x8000 : type == VICINAL_INT8 ? 0x80 : 0;
    if (vc_type_is_float(type)) {
        work([](const char *cell) { return __ldg((const real *)cell); });
    } else if (sizeof(real) == 4 && vc_type_size(type) == 2) {
        work([bias](const char *cell) {
            return (real)((__ldg((const uint16_t *)cell) ^ bias) - bias);
        });
    } else if (sizeof(real) == 4 && type != VICINAL_BOOL && vc_type_size(type) == 1) {
        work([bias](const char *cell) {
            return (real)((__ldg((const uint8_t *)cell) ^ bias) - bias);
        });
    } else if (sizeof(real) == 8 && type == VICINAL_INT32) {
        work([](const char *cell) { return (real)__ldg((const int32_t *)cell); });
    } else {
        work(any);
    }
}

template <class real> struct Samples {
    const vc_source &source;
    const vc_axis &axis;
    /* The line's first sample in the source, and its byte in the mask, which may be NULL. */
    const char *first, *mask;
    int64_t stride, mask_stride;
    real origin = 0, mean = 0;

    __device__ __forceinline__ Samples(const vc_signal_job &job, const LinePlace &at)
        : source(job.source), axis(job.spec.along_rows ? job.source.y : job.source.x) {
        const bool down = job.spec.along_rows;
        const int64_t row = down ? 0 : at.line - source.y.first;
        const int64_t col = down ? at.line - source.x.first : 0;
        first = vc_cell_at(&source.cells, at.layer, row, col);
        stride = down ? source.cells.row_stride : source.cells.col_stride;
        mask = source.mask.data ? vc_cell_at(&source.mask, at.layer, row, col) : nullptr;
        mask_stride = down ? source.mask.row_stride : source.mask.col_stride;
        if (job.spec.centers) {
            origin = ((const real *)job.spec.centers)[2 * at.index];
            mean = ((const real *)job.spec.centers)[2 * at.index + 1];
        }
    }

    __device__ __forceinline__ const char *address(int64_t i) const {
        return first + (i - axis.first) * stride;
    }

    __device__ __forceinline__ bool holds(int64_t i, int count) const {
        return i >= axis.first && i + count <= axis.first + axis.length;
    }

    __device__ __forceinline__ real at(int64_t i) const {
        const int64_t index = vc_locate(&axis, i);
        return index == VC_OUTSIDE ? 0
               : mask && mask[index * mask_stride]
                   ? (real)NAN
                   : (any_sample<real>(source, first + index * stride) - origin) - mean;
    }

    /* Calls put(k, sample) for the `count` samples i + k·step, with AT_ONCE reads in flight. */
    template <int AT_ONCE, class Put>
    __device__ __forceinline__ void read(int64_t i, int step, int count, Put put) const {
        int done = 0;
        if (!holds(i, (count - 1) * step + 1)) {
#pragma unroll 1
            while (done < count &&
                   !(holds(i + done * step, 1) && holds(i + (count - 1) * step, 1))) {
                const int k = holds(i + done * step, 1) ? --count : done++;
                put(k, at(i + k * step));
            }
        }
        /* The cells are read in order, so `any` can step through the mask alongside them. */
        int64_t flag = (i + done * step - axis.first) * mask_stride;
        const auto any = [&](const char *cell) {
            const bool is_masked = mask && mask[flag];
            flag += step * mask_stride;
            return is_masked ? (real)NAN : any_sample<real>(source, cell);
        };
        with_reader<real>(source, any, [&](auto read) {
            const char *cell = address(i + done * step);
#pragma unroll 1
            for (int k = done; k < count; k += AT_ONCE) {
                real values[AT_ONCE];
#pragma unroll
                for (int n = 0; n < AT_ONCE; n++) {
                    values[n] = k + n < count ? read(cell) : 0;
                    cell += step * stride;
                }
#pragma unroll
                for (int n = 0; n < AT_ONCE; n++) {
                    if (k + n < count) {
                        put(k + n, (values[n] - origin) - mean);
                    }
                }
            }
        });
    }
};

template <class real> using Pair = std::conditional_t<sizeof(real) == 4, float2, double2>;

/* The steps of sqrtf, without its test for values that are tiny, infinite or 0. */
__device__ __forceinline__ float plain_root(float value) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    const float near = value * inverse;
    return fmaf(fmaf(-near, near, value), 0.5F * inverse, near);
}

__device__ __forceinline__ double plain_root(double value) { return sqrt(value); }

template <class real> __device__ __noinline__ real scaled_magnitude(real re, real im) {
    return SignalMath<real>::magnitude_of(re, im);
}

/* Replaces `re` by the magnitudes. One test tells whether any of the K needs scaling. */
template <class real, int K>
__device__ __forceinline__ void take_magnitudes(real (&re)[K], const real (&im)[K]) {
    using M = SignalMath<real>;
    real squares[K];
    bool is_plain = true;
#pragma unroll
    for (int k = 0; k < K; k++) {
        squares[k] = M::squares_of(re[k], im[k]);
        is_plain &= (squares[k] <= M::far_value()) & (squares[k] >= 1 / M::far_value());
    }
    if (is_plain) {
#pragma unroll
        for (int k = 0; k < K; k++) {
            re[k] = plain_root(squares[k]);
        }
    } else {
#pragma unroll
        for (int k = 0; k < K; k++) {
            re[k] = re[k] == 0 && im[k] == 0 ? 0 : scaled_magnitude(re[k], im[k]);
        }
    }
}

/* Stores a line's results. Positions count the samples of the whole line. All the lanes of a warp
 * must call `end`. */
template <class real> struct Results {
    const vc_signal_job &job;
    char *zero; /* where the line's first result lies, or would */
    int64_t stride;
    real peak = 0, reference;

    __device__ __forceinline__ Results(const vc_signal_job &job, const LinePlace &at)
        : job(job), zero(vc_result_at(&job.spec, &job.target, at.layer, at.line, 0)),
          stride(job.spec.along_rows ? job.target.cells.row_stride : job.target.cells.col_stride),
          reference(job.spec.result == VC_LEVELS && job.peak ? *(const real *)job.peak
                                                             : (real)job.spec.reference) {}

    __device__ __forceinline__ bool is_skipped(int64_t i) const {
        return job.spec.skipped &&
               (i < job.spec.skipped || i >= job.spec.length - job.spec.skipped);
    }

    /* Below, value k belongs to the sample i + k·step, and the first `count` values exist. */
    template <int K>
    __device__ __forceinline__ void clear_skipped(int64_t i, int step, real (&values)[K]) const {
        if (is_skipped(i) || is_skipped(i + (K - 1) * step)) {
#pragma unroll
            for (int k = 0; k < K; k++) {
                values[k] = is_skipped(i + k * step) ? 0 : values[k];
            }
        }
    }

    template <class Cell, int K, class Make>
    __device__ __forceinline__ void store(int64_t i, int step, int count, Make make) const {
        char *out = zero + i * stride;
#pragma unroll
        for (int k = 0; k < K; k++, out += step * stride) {
            const Cell cell = make(k);
            if (k < count) {
                *(Cell *)out = cell;
            }
        }
    }

    template <int K>
    __device__ __forceinline__ void put_pairs(int64_t i, int step, int count, real (&re)[K],
                                              real (&im)[K]) const {
        const vc_signal_spec &spec = job.spec;
        clear_skipped(i, step, re);
        clear_skipped(i, step, im);
        if (spec.result == VC_ANALYTIC) {
            store<Pair<real>, K>(i, step, count, [&](int k) { return Pair<real>{re[k], im[k]}; });
            return;
        }
        int64_t n = (uint64_t)i / (uint64_t)spec.decimation;
        int64_t rest = i - n * spec.decimation;
        const int whole_steps = step / (int)vc_min(spec.decimation, step + 1);
#pragma unroll
        for (int k = 0; k < K; k++) {
            if (rest == 0 && k < count) {
                real z[2];
                SignalMath<real>::rotate(re[k], im[k], (const real *)spec.phases + 2 * n, z);
                *(Pair<real> *)(zero + n * stride) = {z[0], z[1]};
            }
            rest += step - whole_steps * spec.decimation;
            n += whole_steps + (rest >= spec.decimation);
            rest -= rest >= spec.decimation ? spec.decimation : 0;
        }
    }

    template <int K>
    __device__ __forceinline__ void put_envelopes(int64_t i, int step, int count,
                                                  real (&values)[K]) {
        const vc_signal_spec &spec = job.spec;
        clear_skipped(i, step, values);
        if (spec.result == VC_ENVELOPE) {
            store<real, K>(i, step, count, [&](int k) { return values[k]; });
            return;
        }
        if (spec.gains) {
#pragma unroll
            for (int k = 0; k < K; k++) {
                values[k] *= k < count ? __ldg((const real *)spec.gains + i + k * step) : 1;
            }
        }
        if (spec.result == VC_LEVELS) {
            const real slope = (real)spec.slope;
            store<uint8_t, K>(i, step, count, [&](int k) {
                return SignalMath<real>::level_of(values[k], reference, slope);
            });
            return;
        }
#pragma unroll
        for (int k = 0; k < K; k++) {
            peak = k < count && values[k] < INFINITY && values[k] > peak ? values[k] : peak;
        }
    }

    template <int K>
    __device__ __forceinline__ void put(int64_t i, int step, int count, real (&re)[K],
                                        real (&im)[K]) {
        if (vc_has_complex_results(&job.spec)) {
            put_pairs(i, step, count, re, im);
        } else {
            take_magnitudes(re, im);
            put_envelopes(i, step, count, re);
        }
    }

    __device__ __forceinline__ void end() {
        using Bits = std::conditional_t<sizeof(real) == 4, unsigned, unsigned long long>;
        if (job.spec.result == VC_PEAK) {
            peak = vc_warp_reduce(peak, [](real a, real b) { return a > b ? a : b; });
            const Bits bits =
                sizeof(real) == 4 ? vc_float_bits((float)peak) : (Bits)vc_double_bits(peak);
            if (vc_lane() == 0 && bits > __ldca((const Bits *)job.peak)) {
                atomicMax((Bits *)job.peak, bits);
            }
        }
    }
};

/* The cost of one arithmetic operation in the call's precision. */
inline double real_cost(vc_gpu *gpu, const vc_signal_job &job) {
    return job.spec.is_single ? 1 : vc_gpu_limits(gpu)->fp64_cost;
}

inline double result_cost(vc_gpu *gpu, const vc_signal_job &job) {
    return 200 + 60 * real_cost(gpu, job);
}

} // namespace
