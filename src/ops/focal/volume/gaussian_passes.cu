/* Gaussians in a volume on the GPU, for any reach and any cells. A piece is loaded with its halo,
 * and each channel then takes a pass along each axis. */
#include "engine/cuda/each.cuh"
#include "ops/focal/volume/gaussian.h"

namespace {

constexpr size_t MOST_BYTES = 512 << 20;
constexpr int RUN = 4; /* the results of a thread, which share its reads */

/* Dense cells, whose box is in the whole volume. */
template <class Real> struct Block {
    Real *cells;
    vc_box box;

    __host__ __device__ Real *at(int64_t z, int64_t y, int64_t x) const {
        return cells + ((z - box.layer) * box.rows + y - box.row) * box.cols + x - box.col;
    }
};

template <class Real> struct Load {
    vc_voxels voxels;
    Block<Real> to;

    __device__ void operator()(int64_t z, int64_t y, int64_t x) const {
        const vc_source &source = voxels.source;
        const int64_t layer = vc_locate_layer(&voxels.z, z);
        const int64_t row = vc_locate(&source.y, y);
        const int64_t col = vc_locate(&source.x, x);
        uint64_t bits = 0;
        const bool is_valid =
            vc_volume_read(&source, &voxels.z, source.type, layer, row, col, &bits);
        *to.at(z, y, x) =
            (Real)(!is_valid                 ? NAN
                   : (layer | row | col) < 0 ? voxels.beyond
                   : voxels.has_classes      ? vc_in_ranges(voxels.ranges, voxels.range_count, bits)
                                             : vc_bits_value(bits, source.type));
    }
};

/* The pass along the columns reads what was loaded, in which NaN is an invalid cell. A thread's
 * results lie one after another along the axis, but for that pass in as many rows. */
template <class Real, int AXIS> struct Pass {
    Block<Real> from, to;
    const Real *factors;
    int32_t taps;
    bool marks_valid;

    __device__ void operator()(int64_t z, int64_t y, int64_t x) const {
        int64_t &along = AXIS == 0 ? z : y;
        const int64_t first = AXIS == 0 ? to.box.layer : to.box.row;
        along = first + (along - first) * RUN;
        const int count =
            (int)vc_min(RUN, first + (AXIS == 0 ? to.box.layers : to.box.rows) - along);
        const int64_t step = AXIS == 0 ? from.box.rows * from.box.cols : from.box.cols;
        const Real *cells = from.at(z - (AXIS == 0) * (taps / 2), y - (AXIS == 1) * (taps / 2),
                                    x - (AXIS == 2) * (taps / 2));
        Real sums[RUN] = {};
        Real line[RUN] = {};
        VC_UNROLL for (int i = 1; AXIS < 2 && i < RUN; i++) {
            line[i] = i < taps + count ? cells[(i - 1) * step] : 0;
        }
#pragma unroll 4
        for (int32_t tap = 0; tap < taps; tap++) {
            VC_UNROLL for (int i = 0; i < RUN; i++) {
                if (AXIS == 2) {
                    const Real cell = i < count ? cells[i * step + tap] : 0;
                    line[i] = cell != cell ? 0 : marks_valid ? 1 : cell;
                } else {
                    line[i] = i + 1 < RUN                ? line[(i + 1) % RUN]
                              : tap + RUN < taps + count ? cells[(tap + i) * step]
                                                         : 0;
                }
                sums[i] = fma(factors[tap], line[i], sums[i]);
            }
        }
        VC_UNROLL for (int i = 0; i < RUN; i++) {
            if (i < count) {
                *to.at(z + (AXIS == 0) * i, y + (AXIS != 0) * i, x) = sums[i];
            }
        }
    }
};

template <class Real> struct Finish {
    vc_target target;
    vc_focal_spec spec;
    Block<Real> loaded, sums[VC_BELL_CHANNELS];
    int channels;
    Real unscale;

    __device__ void operator()(int64_t z, int64_t y, int64_t x) const {
        const Real weights = channels > 1 ? *sums[VC_BELL_WEIGHTS].at(z, y, x) : 1;
        const Real center = *loaded.at(z, y, x);
        const bool is_enough =
            (spec.fill || center == center) &&
            (channels == 3 ? *sums[VC_BELL_COUNTS].at(z, y, x) >= spec.min_valid : weights > 0);
        vc_store_statistic(&spec, vc_target_at(&target, z, y, x), target.type,
                           VC_BELL_RESULT(spec.stat == VICINAL_STAT_SUM, is_enough,
                                          *sums[VC_BELL_VALUES].at(z, y, x), weights, unscale));
    }
};

/* The box with the halos of the first `axes` axes. */
vc_box widened(vc_box box, const vc_bell &bell, int axes) {
    int64_t *const firsts[] = {&box.layer, &box.row, &box.col};
    int64_t *const sides[] = {&box.layers, &box.rows, &box.cols};
    for (int axis = 0; axis < axes; axis++) {
        *firsts[axis] -= bell.taps[axis] / 2;
        *sides[axis] += bell.taps[axis] - 1;
    }
    return box;
}

/* Gives the bytes of a piece: its input, its sums after one pass and after two, and each channel.
 */
template <class Real>
size_t lay_out(const vc_box &box, const vc_bell &bell, char *memory, Block<Real> (&blocks)[6]) {
    size_t bytes = 0;
    for (int i = 0; i < 3 + bell.channels; i++) {
        const vc_box own = widened(box, bell, i < 3 ? 3 - i : 0);
        const size_t start = vc_take_room(&bytes, vc_box_pieces(&own, 1, 1, 1) * sizeof(Real));
        blocks[i] = {memory ? (Real *)(memory + start) : nullptr, own};
    }
    return bytes;
}

template <int AXIS, class Real>
vicinal_status pass(vc_gpu *gpu, const vc_bell &bell, int channel, Block<Real> from,
                    Block<Real> to) {
    vc_box runs = to.box;
    int64_t &along = AXIS == 0 ? runs.layers : runs.rows;
    along = vc_ceil_div(along, RUN);
    const double product = VC_GLOBAL_COST + 6 + (sizeof(Real) == 8) * vc_gpu_limits(gpu)->fp64_cost;
    return vc_for_each_cell(gpu, runs, 400 + RUN * product * bell.taps[AXIS],
                            Pass<Real, AXIS>{from, to,
                                             (const Real *)vc_bell_factors(&bell, channel, AXIS),
                                             bell.taps[AXIS], channel > 0});
}

template <class Real>
vicinal_status run_pieces(vc_gpu *gpu, const vc_grid *grid, const vc_voxels &voxels,
                          const vc_bell &bell) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_box &all = grid->targets->box;
    const vc_part whole = context->part;
    const double cost = 20.0 * VC_GLOBAL_COST + 40 * vc_gpu_limits(gpu)->fp64_cost;
    Block<Real> blocks[6] = {};
    size_t budget = 0;
    char *memory = NULL;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    vc_box most = all;
    while (lay_out(most, bell, NULL, blocks) > (budget < MOST_BYTES ? budget : MOST_BYTES)) {
        int64_t *const sides[] = {&most.layers, &most.rows, &most.cols};
        int axis = 0;
        for (int i = 1; i < 3; i++) {
            axis = *sides[i] * (bell.taps[axis] + 8) > *sides[axis] * (bell.taps[i] + 8) ? i : axis;
        }
        if (*sides[axis] <= vc_max(bell.taps[axis] / 2, 8)) {
            break;
        }
        *sides[axis] = vc_ceil_div(*sides[axis], 2);
    }
    VC_TRY(vc_gpu_scratch(gpu, lay_out(most, bell, NULL, blocks), &memory));
    const int64_t count = vc_box_pieces(&all, most.layers, most.rows, most.cols);
    for (int64_t i = 0; i < count; i++) {
        const vc_box box = vc_box_piece(&all, most.layers, most.rows, most.cols, i);
        context->part = {vc_subpart(whole, i, count).start, 0};
        lay_out(box, bell, memory, blocks);
        VC_TRY(vc_for_each_cell(gpu, blocks->box, cost, Load<Real>{voxels, blocks[0]}));
        for (int channel = 0; channel < bell.channels; channel++) {
            VC_TRY(pass<2>(gpu, bell, channel, blocks[0], blocks[1]));
            VC_TRY(pass<1>(gpu, bell, channel, blocks[1], blocks[2]));
            VC_TRY(pass<0>(gpu, bell, channel, blocks[2], blocks[3 + channel]));
        }
        VC_TRY(vc_for_each_cell(gpu, box, cost,
                                Finish<Real>{grid->targets[0],
                                             ((const vc_focal_plan *)grid->plan)->spec,
                                             blocks[0],
                                             {blocks[3], blocks[4], blocks[5]},
                                             bell.channels,
                                             (Real)bell.unscale}));
    }
    return VICINAL_OK;
}

vicinal_status run(vc_gpu *gpu, const vc_grid *grid, vc_bell bell) {
    bool is_done = false;
    VC_TRY(vc_bell_in_one_pass(gpu, grid, &bell, &is_done));
    if (is_done) {
        return VICINAL_OK;
    }
    vc_voxels voxels = vc_voxels_of(grid);
    vc_gpu_table tables[] = {{bell.factors, bell.bytes, NULL},
                             {voxels.ranges, voxels.range_count * sizeof *voxels.ranges, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    bell.factors = (const char *)tables[0].device;
    voxels.ranges = (const vc_class_range *)tables[1].device;
    vc_note_method(vc_gpu_context(gpu), "volume_passes");
    return bell.is_single ? run_pieces<float>(gpu, grid, voxels, bell)
                          : run_pieces<double>(gpu, grid, voxels, bell);
}

} // namespace

vicinal_status vc_bell_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vc_bell bell;
    VC_TRY(vc_bell_build(vc_gpu_context(gpu), grid, &bell));
    const vicinal_status status = run(gpu, grid, bell);
    vc_release(vc_gpu_context(gpu), (void *)bell.factors);
    return status;
}
