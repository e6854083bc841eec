/* What the kernels for small windows share: sorting in registers, and a tile of keys. */
#pragma once

#include "ops/focal/order/gpu.cuh"

/* The network is listed while compiling, so that every index is a constant. */
struct VcExchange {
    uint8_t low, high;
};

template <int N> struct VcNetwork {
    VcExchange exchanges[12 * N];
    int count;

    constexpr VcNetwork() : exchanges{}, count(0) {
#define LIST(i, j) exchanges[count++] = {(uint8_t)(i), (uint8_t)(j)}
        VC_SORTING_NETWORK(N, LIST)
#undef LIST
    }
};

template <int N> constexpr VcNetwork<N> VC_NETWORK;
template <int N, int K> constexpr int VC_LOW = VC_NETWORK<N>.exchanges[K].low;
template <int N, int K> constexpr int VC_HIGH = VC_NETWORK<N>.exchanges[K].high;
template <int N> constexpr int VC_EXCHANGES = VC_NETWORK<N>.count;

template <int FIRST, int END, class Key, int N>
__device__ __forceinline__ void vc_apply_network(Key (&keys)[N]) {
    if constexpr (END - FIRST == 1) {
        const Key least = min(keys[VC_LOW<N, FIRST>], keys[VC_HIGH<N, FIRST>]);
        keys[VC_HIGH<N, FIRST>] = max(keys[VC_LOW<N, FIRST>], keys[VC_HIGH<N, FIRST>]);
        keys[VC_LOW<N, FIRST>] = least;
    } else {
        vc_apply_network<FIRST, (FIRST + END) / 2>(keys);
        vc_apply_network<(FIRST + END) / 2, END>(keys);
    }
}

template <class Key, int N> __device__ __forceinline__ void vc_sort(Key (&keys)[N]) {
    vc_apply_network<0, VC_EXCHANGES<N>>(keys);
}

constexpr int VC_SORTED_COLS = 64;
constexpr int VC_SORTED_ROWS = 32;
constexpr int VC_SORTING_THREADS = 128;

/* The input of a block's results, in shared memory. Invalid cells have the greatest key. */
struct VcKeyTile {
    VcOrderJob job;
    int32_t pitch, cells;

    explicit VcKeyTile(const vc_grid *grid)
        : job(vc_order_job(grid)), pitch((int32_t)(VC_SORTED_COLS + 2 * grid->reach_cols)),
          cells((int32_t)vc_min((VC_SORTED_ROWS + 2 * grid->reach_rows) * pitch, 1 << 20)) {}

    /* For the keys, and then whether each is valid. */
    size_t bytes() const { return (size_t)cells * (vc_type_size(job.source.type) == 8 ? 9 : 5); }
    int64_t count() const {
        return vc_box_pieces(&job.target.box, 1, VC_SORTED_ROWS, VC_SORTED_COLS);
    }

    /* Gives whether any is invalid. It is a barrier too. */
    template <class Key>
    __device__ __forceinline__ bool load(const vc_box &box, Key *keys, bool *valid) const {
        const int rows = (int)vc_round_up(box.rows, 2) + 2 * job.reach_rows;
        bool has_holes = false;
        vc_load_tile(job.source,
                     {box.layer, box.row - job.reach_rows, box.col - job.reach_cols, rows, pitch},
                     [&](int r, int c, uint64_t bits, vicinal_type type, bool is_valid) {
                         keys[r * pitch + c] = is_valid ? (Key)vc_key_of(bits, type) : (Key)-1;
                         valid[r * pitch + c] = is_valid;
                         has_holes |= !is_valid;
                     });
        return __syncthreads_or(has_holes);
    }

    __device__ int center(int corner) const {
        return corner + job.reach_rows * pitch + job.reach_cols;
    }
};

/* Sets *is_done if it has found the quantiles of these windows, whose cells are listed. */
vicinal_status vc_try_quads(vc_gpu *gpu, const VcKeyTile &tile, const int32_t *cells,
                            bool *is_done);
