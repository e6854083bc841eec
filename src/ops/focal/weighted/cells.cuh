/* Reading and writing the cells of a weighted sum, in the precision `Real`. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "ops/focal/weighted/gpu.h"

template <class Real> __device__ __forceinline__ Real vc_overflow_scale() {
    return (Real)VC_OVERFLOW_SCALE(sizeof(Real) == 4);
}

/* The value that a sweep sums for a cell. */
template <class Real>
__device__ __forceinline__ Real vc_swept_value(int sweep, uint64_t bits, vicinal_type type,
                                               bool valid) {
    const Real value =
        sizeof(Real) == 4 ? (Real)vc_bits_float_value(bits, type) : (Real)vc_bits_value(bits, type);
    const Real scale = sweep == VC_SWEEP_SCALED ? vc_overflow_scale<Real>() : 1;
    return !valid ? 0 : sweep <= VC_SWEEP_SCALED ? value * scale : 1;
}

__device__ __forceinline__ bool vc_read_cell(const vc_source &source, int64_t layer, int64_t y,
                                             int64_t x, uint64_t *bits) {
    return vc_source_read(&source, source.type, layer, vc_locate(&source.y, y),
                          vc_locate(&source.x, x), bits);
}

template <class Real>
__device__ __forceinline__ void vc_store_weighted(const vc_weighted_job &job, char *cell, int64_t y,
                                                  int64_t x, bool is_center_valid, uint32_t count,
                                                  Real result) {
    const bool narrows = sizeof(Real) == 4 || job.target.type == VICINAL_FLOAT32;
    const uint64_t bits = narrows ? vc_float_bits((float)result) : vc_double_bits(result);
    vc_write_bits(cell, narrows ? 4 : 8,
                  vc_result_bits(&job.spec, y, x, is_center_valid, count, bits));
}
