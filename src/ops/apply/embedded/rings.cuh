/* The tiles of a volume's layers. Each source has a ring of them, and each updated one has two: for
 * the states before even steps, and before odd ones. A result thus overwrites the same layer of two
 * steps before, which the step before has just read for the last time. VC_RING and VC_SECOND_RING
 * count the tiles of those two, and VC_KEPT_RING those of any other source. */
#define VC_BYTES_BEFORE(n, stored)                                                                 \
    +((n) < source ? (VC_IS_UPDATED(n) ? VC_RING + VC_SECOND_RING : VC_KEPT_RING) *                \
                         sizeof(vc_shared_tile<stored>)                                            \
                   : 0)
template <int source> constexpr int vc_ring_start = 0 VC_SOURCES(VC_BYTES_BEFORE);
extern __shared__ uint4 vc_rings[];

/* Says which tiles hold the layers around one layer, before one step. */
typedef struct vc_ring_tiles vc_planes;
struct vc_ring_tiles {
    static constexpr bool carries = false;
    int updated[2 * VC_RADIUS_LAYERS + 1], kept[2 * VC_RADIUS_LAYERS + 1];

    template <int n, class stored>
    __device__ __forceinline__ vc_shared_tile<stored> &of(int dz) const {
        const int slot =
            VC_IS_UPDATED(n) ? updated[dz + VC_RADIUS_LAYERS] : kept[dz + VC_RADIUS_LAYERS];
        return ((vc_shared_tile<stored> *)((char *)vc_rings + vc_ring_start<n>))[slot];
    }
};

/* Where the newest layer falls in each ring. */
struct vc_heads {
    int first, second, kept;

    __device__ __forceinline__ void turn() {
        first = first + 1 < VC_RING ? first + 1 : 0;
        second = second + 1 < VC_SECOND_RING ? second + 1 : 0;
        kept = kept + 1 < VC_KEPT_RING ? kept + 1 : 0;
    }

    /* Sets the tiles at `dz` to those of the layer so many behind the newest. The second ring
     * begins a radius behind. */
    __device__ __forceinline__ void find(vc_planes &planes, int dz, int behind, int step) const {
        const auto back = [](int head, int count, int ring) {
            return head - count + (head < count ? ring : 0);
        };
        planes.updated[dz + VC_RADIUS_LAYERS] =
            step % 2 ? VC_RING + back(second, behind - VC_RADIUS_LAYERS, VC_SECOND_RING)
                     : back(first, behind, VC_RING);
        planes.kept[dz + VC_RADIUS_LAYERS] = back(kept, behind, VC_KEPT_RING);
    }

    /* The tiles of the newest state before a step, at dz = 0. */
    __device__ __forceinline__ vc_planes front(int step) const {
        vc_planes planes;
        find(planes, 0, step * VC_RADIUS_LAYERS, step);
        return planes;
    }

    /* The tiles that a step reads, unless they lie beyond the volume. */
    __device__ __forceinline__ vc_planes around(int step) const {
        vc_planes planes;
        VC_UNROLL
        for (int dz = -VC_RADIUS_LAYERS; dz <= VC_RADIUS_LAYERS; dz++) {
            find(planes, dz, (step + 1) * VC_RADIUS_LAYERS - dz, step);
        }
        return planes;
    }
};

/* A thread's share of a source's next layer, on its way to a tile. The border and the strides are
 * applied once, to the offsets, and the cells wait in registers while the steps of a round run. */
template <int n, class stored> struct vc_intake {
    typedef vc_shared_tile<stored> tile;
    static constexpr int all = tile::rows * tile::pitch,
                         count = (all + VC_THREADS - 1) / VC_THREADS;
    static constexpr int is_zero = INT32_MIN;
    int offsets[count]; /* in cells, within a layer */
    stored cells[count];

    __device__ __forceinline__ void aim(const vc_rule_launch &job, const vc_corner &corner) {
        const vc_cells &source = job.sources[n].cells;
        const vc_axis rows = vc_rows_of(job, n), cols = vc_cols_of(job, n);
        VC_UNROLL
        for (int k = 0; k < count; k++) {
            const int i = k * VC_THREADS + threadIdx.x;
            const int64_t y = vc_locate(&rows, corner.row - VC_RADIUS_ROWS + i / tile::pitch);
            const int64_t x = vc_locate(&cols, corner.col - tile::pad + i % tile::pitch);
            offsets[k] = i >= all || y == VC_OUTSIDE || x == VC_OUTSIDE
                             ? is_zero
                             : (int)((y * source.row_stride + x * source.col_stride) /
                                     (int64_t)sizeof(stored));
        }
    }

    /* `layer` is an index in the source, or VC_OUTSIDE. */
    __device__ __forceinline__ void fetch(const vc_rule_launch &job, int64_t layer) {
        const stored *first = (const stored *)vc_cell_at(&job.sources[n].cells, layer, 0, 0);
        VC_UNROLL
        for (int k = 0; k < count; k++) {
            cells[k] = layer != VC_OUTSIDE && offsets[k] != is_zero ? __ldg(first + offsets[k]) : 0;
        }
    }

    __device__ __forceinline__ void put(const vc_planes &planes) const {
        VC_UNROLL
        for (int k = 0; k < count; k++) {
            if ((k + 1) * VC_THREADS <= all || k * VC_THREADS + threadIdx.x < all) {
                planes.of<n, stored>(0).cells[k * VC_THREADS + threadIdx.x] = cells[k];
            }
        }
    }

    template <class predicate> __device__ __forceinline__ bool has_any(predicate test) const {
        bool found = false;
        VC_UNROLL
        for (int k = 0; k < count; k++) {
            found |= test(cells[k]);
        }
        return found;
    }
};
