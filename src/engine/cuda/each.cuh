/* Launching a thread for each of many items, and a warp's search for the least of its keys. */
#pragma once

#include "engine/cuda/gpu.h"
#include "engine/cuda/sums.cuh"

/* A kernel is a struct of its parameters, whose operator() takes the thread's number. Whole blocks
 * call it, so the number may be past the end. */
template <class Body, int THREADS>
static __global__ void __launch_bounds__(THREADS) vc_each_kernel(const Body body, int64_t first) {
    body((first + blockIdx.x) * THREADS + threadIdx.x);
}

/* `cost` is that of one thread. */
template <int THREADS = 256, class Body>
static vicinal_status vc_for_each(vc_gpu *gpu, int64_t count, double cost, const Body &body) {
    const vc_launch launch = {(const void *)vc_each_kernel<Body, THREADS>,
                              vc_ceil_div(count, THREADS), THREADS, 0, cost * THREADS};
    return vc_gpu_launch(gpu, &launch, &body);
}

template <class Body> struct VcEachCell {
    vc_box box;
    Body body;

    __device__ void operator()(int64_t i) const {
        const int64_t row = i / box.cols;
        if (row < box.layers * box.rows) {
            body(box.layer + row / box.rows, box.row + row % box.rows, box.col + i % box.cols);
        }
    }
};

/* The same for the cells of a box. The body's operator() takes a layer, a row and a column. */
template <class Body>
static vicinal_status vc_for_each_cell(vc_gpu *gpu, const vc_box &box, double cost,
                                       const Body &body) {
    return vc_for_each(gpu, vc_box_pieces(&box, 1, 1, 1), cost, VcEachCell<Body>{box, body});
}

/* The cost to give vc_for_each when threads differ in cost. It is about their mean if all of them
 * together fit one launch, and else that of the worst. */
inline double vc_uneven_cost(vc_gpu *gpu, int64_t count, double worst, double total) {
    return total < vc_gpu_limits(gpu)->launch_budget / 2 ? fmin(worst, 1 + total / (count + 1024.0))
                                                         : worst;
}

template <class Item> static vicinal_status vc_clear(vc_gpu *gpu, Item *array, int64_t count) {
    return vc_gpu_fill(gpu, array, 0, (size_t)count * sizeof(Item));
}

__device__ __forceinline__ uint32_t vc_warp_min(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(VC_ALL_LANES, value);
#else
    return vc_warp_reduce(value, [](uint32_t a, uint32_t b) { return min(a, b); });
#endif
}

__device__ __forceinline__ uint64_t vc_warp_min(uint64_t value) {
    const uint32_t high = vc_warp_min((uint32_t)(value >> 32));
    return (uint64_t)high << 32 | vc_warp_min(value >> 32 == high ? (uint32_t)value : UINT32_MAX);
}

struct alignas(16) VcKeyed {
    uint64_t key;
    uint32_t at;
};

/* The one with the lesser key. A tie goes to the lesser `at`. */
__device__ __forceinline__ VcKeyed vc_least(VcKeyed a, VcKeyed b) {
    uint32_t is_less = 0; /* the borrow of a subtraction of 96 bits */
    asm("{.reg .u32 t; sub.cc.u32 t, %1, %4; subc.cc.u32 t, %2, %5; subc.cc.u32 t, %3, %6; "
        "subc.u32 %0, 0, 0;}"
        : "=r"(is_less)
        : "r"(b.at), "r"((uint32_t)b.key), "r"((uint32_t)(b.key >> 32)), "r"(a.at),
          "r"((uint32_t)a.key), "r"((uint32_t)(a.key >> 32)));
    return {is_less ? b.key : a.key, is_less ? b.at : a.at};
}

__device__ __forceinline__ VcKeyed vc_warp_least(VcKeyed own) {
    const uint64_t key = vc_warp_min(own.key);
    return {key, vc_warp_min(own.key == key ? own.at : UINT32_MAX)};
}
