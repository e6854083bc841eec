/* What the kernels in float32 and float64 share. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "ops/edges/cuda/gpu.h"

namespace {

constexpr int THREADS = 256;
template <class real> constexpr int ROWS = 128 / sizeof(real);

template <class real> struct EdgeMath {
#include "ops/edges/real.h"
};

template <class real>
__device__ __forceinline__ void load(const vc_source &source, const vc_tile &tile, real *pixels) {
    vc_load_tile(source, tile, [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
        pixels[r * tile.cols + c] = valid ? EdgeMath<real>::real_value(bits, type) : (real)NAN;
    });
    __syncthreads();
}

template <class real> double step_cost(vc_gpu *gpu) {
    return sizeof(real) == 4 ? 1 : vc_gpu_limits(gpu)->fp64_cost;
}

} // namespace
