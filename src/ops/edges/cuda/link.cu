/* Canny's hysteresis on bit planes, in three launches whatever the shape of the chains.
 *
 * A few sweeps in registers settle nearly all chains. The pixels that are still weak are then
 * joined by union-find, with one more node that stands for all strong pixels. Here a cell is one
 * word in two rows. Its columns that hold a pixel form runs, and each run is one node, because
 * pixels in adjacent columns of two rows always touch. Of two roots, a hash decides which becomes
 * the parent, so trees stay shallow for any shape. The sets, and so the result, do not depend on
 * the order of the threads. */
#include "engine/cuda/tile.cuh"
#include "ops/edges/cuda/gpu.h"

namespace {

constexpr int THREADS = 128;
constexpr int STRIP = 16;
constexpr int SWEEPS = 4;
constexpr uint32_t STRONG_NODE = 0;

struct Linking {
    uint32_t *weak, *strong;
    uint32_t *parents; /* of node n at n − 1 */
    int64_t rows;
    uint32_t pitch, layers, pairs, cells; /* a layer has `pairs` rows of cells */

    __device__ __forceinline__ uint32_t node(uint32_t cell, int run) const {
        return 1 + run * cells + cell;
    }
};

/* A thread's place: one column of words, in a strip of `height` rows. */
struct WordPlace {
    uint32_t x, cell;
    int64_t y, at;
    bool exists;

    __device__ __forceinline__ WordPlace(const Linking &p, int height, int64_t first_block) {
        const uint32_t index = ((uint32_t)first_block + blockIdx.x) * THREADS + threadIdx.x;
        const uint32_t strips = (uint32_t)vc_ceil_div(p.rows, height);
        const uint32_t layer = index / p.pitch / strips;
        x = index % p.pitch;
        y = (int64_t)(index / p.pitch % strips) * height;
        at = (layer * p.rows + y) * p.pitch + x;
        cell = (layer * p.pairs + (uint32_t)(y / 2)) * p.pitch + x;
        exists = layer < p.layers;
    }

    /* Reads the word `dy` rows and `dx` words away, or gives 0 outside the layer. */
    __device__ __forceinline__ uint32_t read(const Linking &p, const uint32_t *plane, int dy,
                                             int dx = 0) const {
        const bool is_inside = exists && (uint64_t)(y + dy) < (uint64_t)p.rows && x + dx < p.pitch;
        return is_inside ? plane[at + dy * (int64_t)p.pitch + dx] : 0;
    }
};

__device__ __forceinline__ uint32_t widen(uint32_t bits, uint32_t left, uint32_t right) {
    return bits | __funnelshift_l(left, bits, 1) | __funnelshift_r(bits, right, 1);
}

__device__ __forceinline__ uint32_t run_starts(uint32_t columns) {
    return columns & ~(columns << 1);
}

/* The run of `columns` from the lowest of `bits` on. */
__device__ __forceinline__ uint32_t run_from(uint32_t columns, uint32_t bits) {
    return columns & ~(columns + (bits & -bits));
}

/* Sweeps a strip down and up. Afterwards the weak plane holds only the pixels that are still weak,
 * and each of their runs is a set of its own. */
__global__ void __launch_bounds__(THREADS) sweep(const Linking p, int64_t first_block) {
    const WordPlace place(p, STRIP, first_block);
    const uint32_t has_left = vc_lane() > 0 && place.x > 0 ? ~0U : 0;
    const uint32_t has_right = vc_lane() < VC_WARP - 1 && place.x + 1 < p.pitch ? ~0U : 0;
    uint32_t weak[STRIP];
    uint32_t strong[STRIP + 2]; /* the outer two may or may not have been swept yet */
#pragma unroll
    for (int r = -1; r <= STRIP; r++) {
        strong[r + 1] = place.read(p, p.strong, r);
        if (r >= 0 && r < STRIP) {
            weak[r] = place.read(p, p.weak, r);
        }
    }
#pragma unroll
    for (int step = 0; step < SWEEPS * STRIP; step++) {
        const int r = step / STRIP % 2 ? STRIP - 1 - step % STRIP : step % STRIP;
        const uint32_t near = strong[r] | strong[r + 1] | strong[r + 2];
        const uint32_t found =
            weak[r] & widen(near, __shfl_up_sync(VC_ALL_LANES, near, 1) & has_left,
                            __shfl_down_sync(VC_ALL_LANES, near, 1) & has_right);
        strong[r + 1] = weak[r] & widen(found, 0, 0);
    }
#pragma unroll
    for (int r = 0; r < STRIP; r++) {
        weak[r] &= ~strong[r + 1];
        if (place.exists && place.y + r < p.rows) {
            p.strong[place.at + r * (int64_t)p.pitch] = strong[r + 1];
            p.weak[place.at + r * (int64_t)p.pitch] = weak[r];
        }
        for (int run = r % 2 ? __popc(run_starts(weak[r] | weak[r & ~1])) : 0; run-- > 0;) {
            const uint32_t node = p.node(place.cell + r / 2 * p.pitch, run);
            p.parents[node - 1] = node;
        }
    }
}

/* Reads a parent through the L1 cache, or else all threads of a long chain would queue for its
 * root. A stale value is harmless: an old parent is still an ancestor, and only an atomic decides
 * that a node is a root. */
__device__ __forceinline__ uint32_t parent_of(const Linking &p, uint32_t node) {
    uint32_t parent = STRONG_NODE;
    if (node != STRONG_NODE) {
        asm volatile("ld.global.ca.u32 %0, [%1];"
                     : "=r"(parent)
                     : "l"(__cvta_generic_to_global(&p.parents[node - 1]))
                     : "memory");
    }
    return parent;
}

/* Finds a root, with path halving. An ancestor always stays one, so racing with other threads is
 * safe. */
__device__ uint32_t find_root(const Linking &p, uint32_t node) {
    for (uint32_t parent = parent_of(p, node); parent != node;) {
        const uint32_t grandparent = parent_of(p, parent);
        if (grandparent != parent) {
            ((volatile uint32_t *)p.parents)[node - 1] = grandparent;
        }
        node = parent;
        parent = grandparent;
    }
    return node;
}

/* A one-to-one hash of a node, which is least for the strong node. */
__device__ __forceinline__ uint32_t rank_of(uint32_t node) {
    node *= 0x9e3779b1;
    return (node ^ node >> 15) * 0x85ebca6b;
}

__device__ void unite(const Linking &p, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(p, a);
        b = find_root(p, b);
        const uint32_t child = rank_of(a) > rank_of(b) ? a : b;
        if (a == b) {
            return;
        }
        a ^= b ^ child;
        b = atomicCAS(&p.parents[child - 1], child, a);
        if (b == child) {
            return;
        }
    }
}

/* Joins each run to the strong pixels that it touches, and to the runs to its left and above. */
__global__ void __launch_bounds__(THREADS) join(const Linking p, int64_t first_block) {
    const WordPlace place(p, 2, first_block);
    const uint32_t upper = place.read(p, p.weak, 0);
    const uint32_t lower = place.read(p, p.weak, 1);
    if (!(upper | lower)) {
        return;
    }
    uint32_t near[4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        near[r] = widen(place.read(p, p.strong, r - 1), place.read(p, p.strong, r - 1, -1),
                        place.read(p, p.strong, r - 1, 1));
    }
    const uint32_t touched =
        (upper & near[0]) | ((upper | lower) & (near[1] | near[2])) | (lower & near[3]);
    const uint32_t above[3] = {place.read(p, p.weak, -1, -1), place.read(p, p.weak, -1),
                               place.read(p, p.weak, -1, 1)};
    const uint32_t above_columns = above[1] | place.read(p, p.weak, -2);
    const uint32_t left_columns = place.read(p, p.weak, 0, -1) | place.read(p, p.weak, 1, -1);
    const auto last_node = [&](uint32_t cell, uint32_t columns) {
        return p.node(cell, __popc(run_starts(columns)) - 1);
    };
    uint32_t rest = upper | lower;
    for (int index = 0; rest; index++) {
        const uint32_t run = run_from(rest, rest);
        const uint32_t own = upper & run;
        uint32_t reached = widen(own, 0, 0) & above[1];
        /* One bit for each other partner: strong, left, upper left and upper right. */
        uint32_t others = ((touched & run) != 0) | (run & left_columns >> 31) << 1 |
                          (own & above[0] >> 31) << 2 | (own >> 31 & above[2]) << 3;
        rest &= ~run;
        while (reached | others) {
            uint32_t partner = STRONG_NODE;
            if (!others) {
                partner =
                    last_node(place.cell - p.pitch, above_columns & (reached ^ (reached - 1)));
                reached &= ~run_from(above_columns, reached);
            } else if (others % 4 == 2) {
                partner = last_node(place.cell - 1, left_columns);
            } else if (others % 8 == 4) {
                partner =
                    last_node(place.cell - p.pitch - 1, above[0] | place.read(p, p.weak, -2, -1));
            } else if (others == 8) {
                partner = p.node(place.cell - p.pitch + 1, 0);
            }
            others &= others - 1;
            unite(p, p.node(place.cell, index), partner);
        }
    }
}

__global__ void __launch_bounds__(THREADS) settle(const Linking p, int64_t first_block) {
    const WordPlace place(p, 2, first_block);
    const uint32_t rows[2] = {place.read(p, p.weak, 0), place.read(p, p.weak, 1)};
    uint32_t joined = 0;
    uint32_t rest = rows[0] | rows[1];
    for (int index = 0; rest; index++) {
        const uint32_t run = run_from(rest, rest);
        joined |= find_root(p, p.node(place.cell, index)) == STRONG_NODE ? run : 0;
        rest &= ~run;
    }
    for (int r = 0; r < 2; r++) {
        if (rows[r] & joined) {
            p.strong[place.at + r * (int64_t)p.pitch] |= rows[r] & joined;
        }
    }
}

} // namespace

vicinal_status vc_link_ridges(vc_gpu *gpu, const vc_bit_planes *planes, char *scratch) {
    const vc_box &box = planes->box;
    if (vc_link_bytes(planes) > VC_MOST_LINK_BYTES) {
        return VC_BAD_ARGUMENT(vc_gpu_context(gpu), "canny to an array on a GPU takes images of up "
                                                    "to 17 billion pixels");
    }
    const int64_t pairs = vc_ceil_div(box.rows, 2);
    const int64_t cells = box.layers * pairs * planes->pitch;
    const Linking linking = {planes->weak,    planes->strong,          (uint32_t *)scratch,
                             box.rows,        (uint32_t)planes->pitch, (uint32_t)box.layers,
                             (uint32_t)pairs, (uint32_t)cells};
    const int64_t strips = box.layers * vc_ceil_div(box.rows, STRIP) * planes->pitch;
    const double cell_cost = 16 * 40 * VC_GLOBAL_COST;
    const vc_launch launches[] = {
        {(const void *)sweep, vc_ceil_div(strips, THREADS), THREADS, 0, THREADS * STRIP * 400.0},
        {(const void *)join, vc_ceil_div(cells, THREADS), THREADS, 0, THREADS * cell_cost},
        {(const void *)settle, vc_ceil_div(cells, THREADS), THREADS, 0, THREADS * cell_cost / 4}};
    for (const vc_launch &launch : launches) {
        VC_TRY(vc_gpu_launch(gpu, &launch, &linking));
    }
    return VICINAL_OK;
}
