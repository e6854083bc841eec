/* The GPU kernel for a plain rule on a volume. A block moves a tile through job.layers layers as a
 * wavefront: in each round it takes in one layer of the sources, and each step of the launch
 * computes one layer, a radius behind the step before. As on a plane, the tile's correct part
 * shrinks by the radius with each step, and only that part is stored.
 *
 * Most rounds are quick ones, whose up to VC_STEPS steps are unrolled and test nothing but their
 * results. A general round serves near the first and the last layer of the volume, and takes over
 * where there are missing cells or refused values.
 *
 * Layers are counted from the first that the block takes in, and so a round has the number of its
 * layer. */

/* In a quick round, a thread has two of the neighbors of each of its cells in registers: in the
 * layer before, which it read a round ago, and in the last layer of the window, which it has just
 * computed. */
struct vc_carrying_planes : vc_planes {
    static constexpr bool carries = VC_FUSES && VC_RADIUS_LAYERS > 0;
    const vc_patch &before, &last;

    __device__ __forceinline__ bool has_carried(int dz) const {
        return dz == -1 || dz == VC_RADIUS_LAYERS;
    }

    template <int source, class stored>
    __device__ __forceinline__ stored carried(int dz, int dy) const {
#define VC_GIVE_CARRIED(f, n, ...)                                                                 \
    if constexpr ((n) == source) {                                                                 \
        return dz < 0 ? before.of_##f[dy].cells[0] : last.of_##f[dy].cells[0];                     \
    }
        VC_FIELDS(VC_GIVE_CARRIED)
    }
};

constexpr int vc_border_copies = VC_FUSES ? (VC_BORDER_CELLS + VC_THREADS - 1) / VC_THREADS : 0;

/* What a thread keeps from round to round. */
struct vc_wave {
    vc_corner corner;    /* of the tile, in the first layer that is taken in */
    vc_rule_place place; /* of the thread's first cell, apart from the layer and the step */
    int y, x;
    int steps;
    int begin, end; /* the layers that lie in the volume; all, if it wraps */
    bool is_at_edge;
    vc_border_copy copies[vc_border_copies ? vc_border_copies : 1];

    int round;
    int careful_until; /* the last round that may read a missing cell which has been found */
    vc_heads heads;
    vc_patch before[VC_STEPS];

    __device__ __forceinline__ int layer_of(int step) const {
        return round - (step + 1) * VC_RADIUS_LAYERS;
    }

    /* In the first rounds, the later steps have no layer yet that a result depends on. */
    __device__ __forceinline__ bool has_begun(int step) const {
        return round >= 2 * (step + 1) * VC_RADIUS_LAYERS;
    }

    __device__ __forceinline__ vc_rule_place place_of(const vc_rule_launch &job, int step) const {
        return {vc_layer_of(job, corner.layer + layer_of(step)), place.row, place.col,
                job.step + step};
    }

    /* A barrier, at which the threads tell whether they have found a missing cell. */
    __device__ __forceinline__ void share(bool found) {
        careful_until =
            vc_share_finding(found) ? round + (steps + 1) * VC_RADIUS_LAYERS : careful_until;
    }

    __device__ __forceinline__ void read_own_cells(const vc_planes &planes, vc_patch &cells) const {
#define VC_READ_OWN(f, n, type, has_nodata, held, stored, ...)                                     \
    cells.of_##f[dy].cells[0] = *planes.of<n, stored>(0).at(y + dy, x);
        VC_UNROLL
        for (int dy = 0; vc_carrying_planes::carries && dy < VC_DOWN; dy++) {
            VC_FIELDS(VC_READ_OWN)
        }
    }

    __device__ __forceinline__ void renew_border(const vc_planes &planes) const {
        if (is_at_edge) {
            VC_UNROLL
            for (int i = 0; i < vc_border_copies; i++) {
                vc_renew_cell(planes, copies[i]);
            }
            __syncthreads();
        }
    }
};

/* It also computes the steps that have not begun, from whatever their tiles hold.
 * It gives the step at which a general round must take over, or else the number of steps. That is
 * the same in all threads, except for the last step, which has no barrier. */
VC_DEVICE int vc_quick_round(const vc_rule_launch &job, vc_wave &w, vc_patch &results) {
    w.read_own_cells(w.heads.front(0), results);
    VC_UNROLL
    for (int step = 0; step < VC_STEPS; step++) {
        const vc_patch last = results;
        const vc_carrying_planes planes = {w.heads.around(step), w.before[step], last};
        const bool is_well = vc_step(job, planes, w.place_of(job, step), w.y, w.x, results);
        w.read_own_cells(planes, w.before[step]);
        if (w.is_at_edge) {
            vc_clear_rim(job, w.corner, w.y, w.x, results);
        }
        if (step + 1 == VC_STEPS || step + 1 == w.steps) {
            return step + is_well;
        }
        const vc_planes next = w.heads.front(step + 1);
        if (__syncthreads_or(vc_keep_results(job, next, w.y, w.x, results) | !is_well)) {
            return step;
        }
        w.renew_border(next);
    }
}

/* Beyond a constant border, a step writes layers of zeros. Where a border repeats a layer, that is
 * no farther from a result than the one that it stands for, and so is in the ring. */
VC_DEVICE vc_planes vc_planes_with_border(const vc_rule_launch &job, const vc_wave &w, int step) {
    const vc_axis all = {0, job.z.whole, job.z.whole, job.border};
    vc_planes planes;
    VC_UNROLL
    for (int dz = -VC_RADIUS_LAYERS; dz <= VC_RADIUS_LAYERS; dz++) {
        int layer = w.layer_of(step) + dz;
        if (job.border != VICINAL_BORDER_CONSTANT && (layer < w.begin || layer >= w.end)) {
            layer = (int)(vc_locate(&all, w.corner.layer + layer) - w.corner.layer);
        }
        w.heads.find(planes, dz, w.round - layer, step);
    }
    return planes;
}

VC_DEVICE void vc_general_round(const vc_rule_launch &job, vc_wave &w, int step,
                                vc_patch &results) {
    const int rim = job.border == VICINAL_BORDER_SKIP ? VC_RADIUS_LAYERS : 0;
#pragma unroll 1
    for (; step < w.steps && w.has_begun(step); step++) {
        results = {};
        if (w.layer_of(step) - rim >= w.begin && w.layer_of(step) + rim < w.end) {
            vc_take_step(job, vc_planes_with_border(job, w, step), w.corner, w.place_of(job, step),
                         w.is_at_edge, w.round <= w.careful_until, w.y, w.x, step, results);
        }
        if (VC_FUSES && step + 1 < w.steps) {
            const vc_planes next = w.heads.front(step + 1);
            w.share(vc_keep_results(job, next, w.y, w.x, results));
            w.renew_border(next);
        }
    }
    VC_UNROLL
    for (int each = 0; each < VC_STEPS; each++) {
        w.read_own_cells(w.heads.around(each), w.before[each]);
    }
}

#define VC_BEGIN_INTAKE(n, stored)                                                                 \
    vc_intake<n, stored> intake_##n;                                                               \
    intake_##n.aim(job, w.corner);
#define VC_FETCH(n, stored) intake_##n.fetch(job, layer);
#define VC_PUT(n, stored) intake_##n.put(w.heads.front(0));
#define VC_HAS_MISSING(n, stored, type, mask)                                                      \
    | ((VC_WATCHED >> (n)&1) & (intake_##n.has_any([&](stored cell) {                              \
           return vc_is_missing_##n(&job.values, cell);                                            \
       }) | (((mask) != (n)) & intake_##mask.has_any([](auto cell) { return cell != 0; }))))
#define VC_FIND_TARGET(f, ...)                                                                     \
    char *first_##f = vc_result_at(job, f, corner.layer, w.corner.row + w.y, w.corner.col + w.x);
#define VC_STORE(f, ...)                                                                           \
    vc_store(job.targets[f], first_##f, top - w.y, end - w.y, 1, results.of_##f);                  \
    first_##f += job.targets[f].layer_stride;

extern "C" __global__ void __launch_bounds__(VC_THREADS, VC_BLOCKS)
    vc_entry(const vc_rule_launch job, int64_t first_block) {
    const vc_box &box = job.box;
    const vc_corner corner = vc_block_corner(job, first_block);
    const int top = vc_top(job), left = vc_left(job);
    const int end = top + (int)vc_min(job.rows, box.row + box.rows - corner.row);
    const bool wraps = job.border == VICINAL_BORDER_WRAP;
    vc_wave w = {};
    w.steps = VC_FUSES ? job.steps : 1;
    const int reach = w.steps * VC_RADIUS_LAYERS;
    const int rounds = (int)vc_min(job.layers, box.layer + box.layers - corner.layer) + 2 * reach;
    w.corner = {corner.layer - reach, corner.row - top, corner.col - left};
    w.y = threadIdx.x / VC_TILE_COLS * VC_DOWN;
    w.x = threadIdx.x % VC_TILE_COLS;
    w.place.row = vc_wrapped(w.corner.row + w.y, job.values.whole_rows);
    w.place.col = vc_wrapped(w.corner.col + w.x, job.values.whole_cols);
    w.begin = wraps ? 0 : (int)vc_max(-w.corner.layer, 0);
    w.end = wraps ? rounds : (int)vc_min(job.z.whole - w.corner.layer, rounds);
    w.is_at_edge = vc_is_at_edge(job, w.corner, VC_TILE_ROWS);
    VC_UNROLL
    for (int i = 0; i < vc_border_copies; i++) {
        w.copies[i] = vc_find_border_copy(job, w.corner, i * VC_THREADS + threadIdx.x);
    }
    w.careful_until = -1;
    const int first_quick = w.begin ? w.begin + reach + VC_RADIUS_LAYERS : 0;
    const bool stores =
        w.x >= left && w.x < left + (int)vc_min(job.cols, box.col + box.cols - corner.col);
    VC_FIELDS(VC_FIND_TARGET)
    VC_SOURCES(VC_BEGIN_INTAKE)
    int64_t layer = vc_locate(&job.z, w.corner.layer);
    VC_SOURCES(VC_FETCH)

    /* Stale bits in a tile could look like missing cells, which would cost time. */
    for (int i = threadIdx.x; VC_FUSES && i < vc_ring_start<VC_RULE_SOURCES> / 16;
         i += VC_THREADS) {
        vc_rings[i] = make_uint4(0, 0, 0, 0);
    }
    __syncthreads();

#pragma unroll 1
    for (; w.round < rounds; w.round++, w.heads.turn()) {
        VC_SOURCES(VC_PUT)
        w.share(false VC_INPUTS(VC_HAS_MISSING));
        layer = w.round + 1 < rounds ? vc_locate(&job.z, w.corner.layer + w.round + 1) : VC_OUTSIDE;
        VC_SOURCES(VC_FETCH)
        vc_patch results;
        const bool is_quick =
            w.round >= first_quick && w.round < w.end && w.round > w.careful_until;
        const int step = __builtin_expect(is_quick, 1) ? vc_quick_round(job, w, results) : 0;
        if (__builtin_expect(step < w.steps, 0)) {
            vc_general_round(job, w, step, results);
        }
        if (stores && w.round >= 2 * reach) {
            VC_FIELDS(VC_STORE)
        }
    }
}
