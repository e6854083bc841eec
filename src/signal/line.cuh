/* What the kernels share: reading a line's samples, and finishing its results. */
#pragma once

#include "core/elementary.h"
#include "cuda/tile.cuh"
#include "signal/gpu.h"

namespace {

template <class real> struct Math {
#include "signal/real.h"
};

/* A line among those of all layers. No call has 2^32 of them. */
struct LinePlace {
    int64_t layer, line, index;

    __device__ __forceinline__ LinePlace(const vc_signal_job &job, uint32_t index)
        : layer(index / (uint32_t)job.lines.lines),
          line(job.lines.first_line + index % (uint32_t)job.lines.lines), index(index) {}
};

/* Calls `work` with a function that reads a cell: one for the usual types, and one for any. */
template <class real, class Work>
__device__ __forceinline__ void with_reader(vicinal_type type, Work work) {
    if (vc_type_is_float(type)) {
        work([](const char *cell) { return __ldg((const real *)cell); });
    } else if (sizeof(real) == 4 && type == VICINAL_INT16) {
        work([](const char *cell) { return (real)__ldg((const int16_t *)cell); });
    } else {
        work([type](const char *cell) { return Math<real>::sample_value(cell, type, false); });
    }
}

template <class real> struct Samples {
    const vc_axis &axis;
    const char *first; /* of those at hand */
    int64_t stride;
    real origin = 0, mean = 0;

    __device__ __forceinline__ Samples(const vc_signal_job &job, const LinePlace &at)
        : axis(job.rule.along_rows ? job.source.y : job.source.x) {
        const vc_source &source = job.source;
        const bool down = job.rule.along_rows;
        first = vc_plane_at(&source.cells, at.layer, down ? 0 : at.line - source.y.first,
                            down ? at.line - source.x.first : 0);
        stride = down ? source.cells.row_stride : source.cells.col_stride;
        if (job.rule.centers) {
            origin = ((const real *)job.rule.centers)[2 * at.index];
            mean = ((const real *)job.rule.centers)[2 * at.index + 1];
        }
    }

    __device__ __forceinline__ const char *address(int64_t i) const {
        return first + (i - axis.first) * stride;
    }

    __device__ __forceinline__ bool holds(int64_t i, int count) const {
        return i >= axis.first && i + count <= axis.first + axis.length;
    }

    __device__ __forceinline__ real at(vicinal_type type, int64_t i) const {
        const int64_t index = vc_locate(&axis, i);
        return index == VC_OUTSIDE
                   ? 0
                   : (Math<real>::sample_value(first + index * stride, type, false) - origin) -
                         mean;
    }

    /* Calls put(k, sample) for the `count` samples i + k·step, with several reads in flight. */
    template <class Put>
    __device__ __forceinline__ void read(vicinal_type type, int64_t i, int step, int count,
                                         Put put) const {
        constexpr int AT_ONCE = 9;
        int done = 0;
        if (!holds(i, (count - 1) * step + 1)) {
#pragma unroll 1
            while (done < count &&
                   !(holds(i + done * step, 1) && holds(i + (count - 1) * step, 1))) {
                const int k = holds(i + done * step, 1) ? --count : done++;
                put(k, at(type, i + k * step));
            }
        }
        with_reader<real>(type, [&](auto read) {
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

/* Samples are counted in the whole line. All the lanes of a warp must reach `end`. */
template <class real> struct Results {
    const vc_signal_job &job;
    char *zero; /* where the line's first result lies, or would */
    int64_t stride;
    real peak = 0, reference;

    __device__ __forceinline__ Results(const vc_signal_job &job, const LinePlace &at)
        : job(job), zero(vc_result_at(&job.rule, &job.target, at.layer, at.line, 0)),
          stride(job.rule.along_rows ? job.target.cells.row_stride : job.target.cells.col_stride),
          reference(job.rule.result == VC_LEVELS && job.peak ? *(const real *)job.peak
                                                             : (real)job.rule.reference) {}

    __device__ __forceinline__ bool is_skipped(int64_t i) const {
        return job.rule.skipped &&
               (i < job.rule.skipped || i >= job.rule.length - job.rule.skipped);
    }

    __device__ __forceinline__ void put_pair(int64_t i, real re, real im) {
        const vc_signal_rule &rule = job.rule;
        real z[2] = {is_skipped(i) ? 0 : re, is_skipped(i) ? 0 : im};
        if (rule.result == VC_IQ) {
            const int64_t n = (uint64_t)i / (uint64_t)rule.decimation;
            if (n * rule.decimation != i) {
                return;
            }
            Math<real>::rotate(z[0], z[1], (const real *)rule.phases + 2 * n, z);
            i = n;
        }
        *(Pair<real> *)(zero + i * stride) = {z[0], z[1]};
    }

    __device__ __forceinline__ void put_envelope(int64_t i, real envelope) {
        const vc_signal_rule &rule = job.rule;
        envelope = is_skipped(i) ? 0 : envelope;
        if (rule.result == VC_ENVELOPE) {
            *(real *)(zero + i * stride) = envelope;
            return;
        }
        envelope *= rule.gains ? __ldg((const real *)rule.gains + i) : 1;
        if (rule.result == VC_LEVELS) {
            *(uint8_t *)(zero + i * stride) =
                Math<real>::level_of(envelope, reference, (real)rule.slope);
        } else if (Math<real>::is_finite(envelope) && envelope > peak) {
            peak = envelope;
        }
    }

    __device__ __forceinline__ void put(int64_t i, real re, real im) {
        vc_has_complex_results(&job.rule) ? put_pair(i, re, im)
                                          : put_envelope(i, Math<real>::magnitude_of(re, im));
    }

    __device__ __forceinline__ void end() {
        using Bits = std::conditional_t<sizeof(real) == 4, unsigned, unsigned long long>;
        if (job.rule.result == VC_PEAK) {
            peak = vc_warp_reduce(peak, [](real a, real b) { return a > b ? a : b; });
            const Bits bits =
                sizeof(real) == 4 ? vc_float_bits((float)peak) : (Bits)vc_double_bits(peak);
            if (vc_lane() == 0 && bits > __ldca((const Bits *)job.peak)) {
                atomicMax((Bits *)job.peak, bits);
            }
        }
    }
};

/* Of one operation. */
inline double real_cost(vc_gpu *gpu, const vc_signal_job &job) {
    return job.rule.is_single ? 1 : vc_gpu_limits(gpu)->fp64_cost;
}

inline double result_cost(vc_gpu *gpu, const vc_signal_job &job) {
    return 200 + 60 * real_cost(gpu, job);
}

} // namespace
