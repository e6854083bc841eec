/* The GPU kernel for a plain rule on a volume. A block moves a tile through job.layers layers as a
 * wavefront: in each round it takes in one layer of the sources, and each step of the launch computes
 * one layer, a radius behind the step before. As on a plane, the tile's correct part shrinks by the
 * radius with each step, and only that part is stored.
 *
 * The states before even steps share one ring of tiles, and those before odd steps the second. A
 * result thus overwrites the same layer of two steps before, which the step before has just read for
 * the last time. The next layer of the sources is copied in meanwhile.
 *
 * Layers are counted from the first that the block takes in, which is `base` in the volume. */

struct vc_wave {
    int64_t base;
    int begin, end; /* the layers that lie in the volume; all, if it wraps */
};

/* The tiles of the layers around one. Beyond a constant border lie tiles of zeros. Beyond the others
 * that need it, the layer that the border repeats is no farther away, and so is in the ring. */
VC_DEVICE vc_planes vc_planes_around(const vc_rule_launch &job, const vc_wave &wave, int layer, int step, bool repeats) {
    vc_planes planes;
    VC_UNROLL
    for (int i = 0; i <= 2 * VC_RADIUS_LAYERS; i++) {
        unsigned z = layer + i - VC_RADIUS_LAYERS;
        if (__builtin_expect(repeats, 0)) {
            const vc_axis all = {0, job.z.whole, job.z.whole, job.border};
            z = (unsigned)(vc_locate(&all, wave.base + (int)z) - wave.base);
        }
        planes.updated[i] = VC_FUSES && step % 2 ? VC_RING + z % (VC_FUSES ? VC_SECOND_RING : 1) : z % VC_RING;
        planes.kept[i] = z % VC_KEPT_RING;
    }
    return planes;
}

VC_DEVICE void vc_take_in(const vc_rule_launch &job, const vc_wave &wave, vc_corner corner, int layer) {
    const vc_planes planes = vc_planes_around(job, wave, layer, 0, false);
    corner.layer = vc_locate(&job.z, wave.base + layer);
#define VC_LOAD_TILE(n, stored) vc_load_tile<n, stored>(job, planes, corner, VC_TILE_ROWS);
    VC_SOURCES(VC_LOAD_TILE)
}

#define VC_STORE(f, ...) \
    vc_store(job.targets[f], vc_result_at(job, f, wave.base + layer, corner.row + y, corner.col + x), top - y, end - y, cols, results.of_##f);

extern "C" __global__ void __launch_bounds__(VC_THREADS, VC_BLOCKS)
    vc_entry(const vc_rule_launch job, int64_t first_block) {
    constexpr int lanes = VC_TILE_COLS / VC_ACROSS, radius = VC_RADIUS_LAYERS;
    const vc_box &box = job.box;
    const int steps = VC_FUSES ? job.steps : 1, top = vc_top(job), left = vc_left(job);
    vc_corner corner = vc_block_corner(job, first_block);
    const int end = top + (int)vc_min(job.rows, box.row + box.rows - corner.row);
    const int rounds = (int)vc_min(job.layers, box.layer + box.layers - corner.layer) + 2 * steps * radius;
    const bool wraps = job.border == VICINAL_BORDER_WRAP;
    const bool may_repeat = !wraps && job.border != VICINAL_BORDER_CONSTANT && job.border != VICINAL_BORDER_SKIP;
    const int64_t base = corner.layer - steps * radius;
    const vc_wave wave = {base, wraps ? 0 : (int)vc_max(-base, 0), wraps ? rounds : (int)vc_min(job.z.whole - base, rounds)};
    corner.row -= top;
    corner.col -= left;
    const bool is_at_edge = vc_is_at_edge(job, corner, VC_TILE_ROWS);
    const int x = threadIdx.x % lanes * VC_ACROSS, y = threadIdx.x / lanes * VC_DOWN;
    const int cols = x < left || x >= left + job.cols ? 0 : (int)vc_min(VC_ACROSS, box.col + box.cols - corner.col - x);
    const int64_t first_row = vc_wrapped(corner.row + y, job.values.whole_rows);
    const int64_t first_col = vc_wrapped(corner.col + x, job.values.whole_cols);

    /* Stale bits in a tile's margins could look like missing cells, which would cost time. */
    for (int i = threadIdx.x; VC_WATCHED && i < vc_ring_start<VC_RULE_SOURCES> / 16; i += VC_THREADS) {
        vc_rings[i] = make_uint4(0, 0, 0, 0);
    }
    __syncthreads();
#if VC_FUSES
    constexpr int copy_count = (VC_BORDER_CELLS + VC_THREADS - 1) / VC_THREADS;
    vc_border_copy copies[copy_count ? copy_count : 1];
    VC_UNROLL
    for (int i = 0; i < copy_count; i++) {
        copies[i] = vc_find_border_copy(job, corner, i * VC_THREADS + threadIdx.x);
    }
#endif

    int careful_until = -1; /* the last round that may read a missing cell which has been found */
#pragma unroll 1
    for (int round = -1; round < rounds; round++) {
        vc_await_copies();
        if (round >= 0 && vc_share_finding(vc_copied_missing(job, vc_planes_around(job, wave, round, 0, false), VC_TILE_ROWS, ~0U))) {
            careful_until = round + (steps + 1) * radius;
        }
        if (round + 1 < rounds) {
            vc_take_in(job, wave, corner, round + 1);
        }
#pragma unroll 1
        for (int step = 0; step < steps && round >= 2 * (step + 1) * radius; step++) {
            const int layer = round - (step + 1) * radius;
            const bool is_inner = layer - radius >= wave.begin && layer + radius < wave.end;
            vc_patch results = {};
            if (is_inner || (layer >= wave.begin && layer < wave.end && job.border != VICINAL_BORDER_SKIP)) {
                const vc_rule_place place = {vc_layer_of(job, base + layer), first_row, first_col, job.step + step};
                vc_take_step(job, vc_planes_around(job, wave, layer, step, may_repeat && !is_inner), corner, place,
                             is_at_edge, round <= careful_until, y, x, step, results);
            }
#if VC_FUSES
            if (step + 1 < steps) {
                const vc_planes next = vc_planes_around(job, wave, layer, step + 1, false);
                if (vc_share_finding(vc_keep_results(job, next, y, x, results))) {
                    careful_until = round + (steps + 1) * radius;
                }
                if (is_at_edge) {
                    VC_UNROLL
                    for (int i = 0; i < copy_count; i++) {
                        vc_renew_cell(next, copies[i]);
                    }
                    __syncthreads();
                }
                continue;
            }
#endif
            if (cols > 0) {
                VC_FIELDS(VC_STORE)
            }
        }
    }
}
