/* Exact sums on tiles in shared memory, one plane after another: the valid cells, the infinities,
 * and up to three limbs (see limbs.h). A tile whose range is wider goes to the sliding accumulator.
 */
#include "sums/cuda/table.cuh"
#include "sums/exact/limbs.h"
#include "sums/exact/slide.h"

namespace {

constexpr int WARP_ROWS = 6;
constexpr int LEAST_NARROW_SPANS = 9;
constexpr int SLIDE_COLS = 32;
constexpr int MOST_TILES_IN_BLOCK = 16;

enum plane { COUNTS = VC_MAX_LIMBS, INFINITIES, PLANES };

/* A key that orders magnitudes by their upper 32 bits, and is 0 only for 0. */
__device__ __forceinline__ uint32_t magnitude_key(double value) {
    return (__double2hiint(value) & INT32_MAX) | (__double2loint(value) != 0);
}

__device__ __noinline__ void slide_over_tile(const vc_focal_job job, const vc_box box) {
    vc_slider slider;
    slider.spec = &job.spec;
    slider.source = &job.source;
    slider.target = &job.target;
    slider.spans = job.footprint.spans;
    slider.span_count = job.footprint.span_count;
    for (int64_t i = threadIdx.x; i < vc_box_pieces(&box, 1, 1, SLIDE_COLS); i += VC_TILE_THREADS) {
        const vc_box stretch = vc_box_piece(&box, 1, 1, SLIDE_COLS, i);
        vc_slider_place(&slider, stretch.layer, stretch.row, stretch.col);
        for (int s = 0; s < slider.span_count; s++) {
            vc_slider_add_span(&slider, slider.spans[s]);
        }
        for (int x = 0; x < stretch.cols; x++) {
            vc_slider_step(&slider);
        }
    }
}

struct tile_sums {
    uint64_t planes[PLANES][WARP_ROWS][VC_ACROSS];
    double constants[VC_MAX_LIMBS];
};

/* What the planes so far have shown. */
struct tile_state {
    int limbs = 0;
    bool is_counted = false, has_infinities = false;
    uint32_t valid = 0, positive = 0; /* a bit for the center of each of the thread's results */
};

/* Loads the values that the limbs so far leave, and gives the key of the largest finite one. */
__device__ __forceinline__ uint32_t load_rest(const vc_tile_parameters &p, const vc_tile &tile,
                                              const tile_sums &sums, int limbs, double *table,
                                              bool *has_holes, bool *has_infinities) {
    const double least = p.job.spec.is_habitat ? 0 : -INFINITY;
    const double first = sums.constants[0];
    const double second = sums.constants[1];
    uint32_t largest = 0;
    uint32_t specials = 0;
    vc_load_tile(p.job.source, tile,
                 [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                     double value = valid ? fmax(vc_bits_value(bits, type), least) : NAN;
                     if (limbs > 0) {
                         value = vc_finite_or_zero(value);
                         vc_limb_take(&value, first);
                         if (limbs > 1) {
                             vc_limb_take(&value, second);
                         }
                     }
                     const uint32_t key = magnitude_key(value);
                     const bool is_finite = key < 0x7ff00000U;
                     largest = max(largest, is_finite ? key : 0);
                     specials |= is_finite ? 0 : valid ? 2 : 1;
                     table[r * p.shape.pitch + c] = value;
                 });
    *has_holes = __syncthreads_or(specials & 1);
    *has_infinities = __syncthreads_or(specials & 2);
    return vc_block_max(largest);
}

/* The shift for vc_narrow_table, or −1 where that does not apply or pay. `digit_bits` has the bits
 * of all the thread's digits. */
__device__ __forceinline__ int narrowing_shift(const vc_tile_parameters &p, int plane,
                                               uint64_t digit_bits) {
    if (p.shape.sums_columns || p.shape.pair_count < LEAST_NARROW_SPANS || plane == INFINITIES) {
        return -1;
    }
    if (plane == COUNTS) {
        return 0;
    }
    const int top = vc_limb_bits(p.job.spec.cells); /* no digit exceeds 2^top */
    const int bits = (int)vc_block_max(digit_bits ? top - vc_lowest_bit(digit_bits) : 0);
    return bits + vc_bit_length(2 * p.job.footprint.reach_cols + 1) <= 31 ? top - bits : -1;
}

/* False when the tile's range is too wide. */
__device__ __forceinline__ bool sum_planes(const vc_tile_parameters &p, const vc_box &box,
                                           uint64_t *table, tile_sums &sums, tile_state &state) {
    const vc_focal_spec &spec = p.job.spec;
    const vc_tile tile = vc_input_tile(p.job.footprint, box);
    const bool needs_sums = spec.stat != VICINAL_STAT_COUNT;
    for (bool is_first = true;; is_first = false) {
        bool has_holes = false;
        bool has_infinities = false;
        const uint32_t key =
            load_rest(p, tile, sums, state.limbs, (double *)table, &has_holes, &has_infinities);
        const double largest = __hiloint2double((int)key, 0);
        if (needs_sums && !vc_limbs_can_hold(largest, p.job.source.type)) {
            return false;
        }
        for (int i = 0; is_first && i < WARP_ROWS * VC_ACROSS; i++) {
            const int row = vc_warp() + i / VC_ACROSS * VC_TILE_WARPS;
            const double center =
                row < box.rows ? vc_bits_double(table[vc_center_index(p, row, i % VC_ACROSS)]) : 0;
            state.valid |= (uint32_t)!isnan(center) << i;
            state.positive |= (uint32_t)(center > 0) << i;
        }

        int plane = state.limbs;
        uint32_t left = 0;
        uint64_t digit_bits = 0;
        if (has_holes && spec.needs_count && !state.is_counted) {
            plane = COUNTS;
            state.is_counted = true;
        } else if (!needs_sums) {
            return true;
        } else if (has_infinities && !state.has_infinities) {
            plane = INFINITIES;
            state.has_infinities = true;
        } else {
            sums.constants[state.limbs++] = vc_limb_constant(largest, spec.cells);
        }
        if (plane < VC_MAX_LIMBS) {
            const double constant = sums.constants[plane];
            vc_integrate(table, p.shape, tile, [&](uint64_t word) {
                double value = vc_finite_or_zero(vc_bits_double(word));
                const uint64_t digit = vc_limb_take(&value, constant);
                left |= magnitude_key(value);
                digit_bits |= digit;
                return digit;
            });
        } else {
            vc_integrate(table, p.shape, tile, [&](uint64_t word) {
                const double value = vc_bits_double(word);
                return plane == COUNTS ? (uint64_t)!isnan(value) : vc_infinity_digit(value);
            });
            left = needs_sums;
        }
        const bool goes_on = __syncthreads_or(left != 0);
        if (goes_on && state.limbs == VC_MAX_LIMBS) {
            return false;
        }
        const int shift = narrowing_shift(p, plane, digit_bits);
        if (shift >= 0) {
            vc_narrow_table(table, tile.rows * p.shape.pitch, shift);
        }
#pragma unroll 1
        for (int i = 0, row = vc_warp(); row < box.rows; row += VC_TILE_WARPS, i++) {
            uint64_t found[VC_ACROSS];
            if (shift >= 0) {
                vc_gather_narrow(p, table, row, shift, found);
            } else {
                vc_gather(p, table, row, found);
            }
            memcpy(sums.planes[plane][i], found, sizeof found);
        }
        __syncthreads();
        if (!goes_on) {
            return true;
        }
    }
}

/* One limb is an exact double, so a float32 sum is just its rounding. */
__device__ __forceinline__ void store_plain_sums(const vc_focal_job &job, const vc_box &box,
                                                 const tile_sums &sums, const tile_state &state) {
    const double constant = sums.constants[0];
#pragma unroll 2
    for (int i = 0, row = vc_warp(); row < box.rows; row += VC_TILE_WARPS, i++) {
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            const int64_t y = box.row + row;
            const int64_t x = box.col + k * VC_WARP + vc_lane();
            const float sum = (float)vc_limb_value(sums.planes[0][i][k], constant);
            if (k * VC_WARP + vc_lane() < (int)box.cols) {
                *(uint32_t *)vc_target_at(&job.target, box.layer, y, x) = (uint32_t)vc_result_bits(
                    &job.spec, y, x, state.valid >> (i * VC_ACROSS + k) & 1, job.spec.cells,
                    vc_float_bits(sum));
            }
        }
    }
}

__device__ __forceinline__ void store_results(const vc_focal_job &job, const vc_box &box,
                                              const tile_sums &sums, const tile_state &state) {
    if (state.limbs == 1 && !state.is_counted && !state.has_infinities &&
        job.spec.stat == VICINAL_STAT_SUM && job.target.type == VICINAL_FLOAT32) {
        store_plain_sums(job, box, sums, state);
        return;
    }
#pragma unroll 1
    for (int i = 0, row = vc_warp(); row < box.rows; row += VC_TILE_WARPS, i++) {
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            const auto limb = [&](int n) {
                return vc_limb_value(sums.planes[n][i][k], sums.constants[n]);
            };
            vc_total total = {state.limbs == 1 ? limb(0) : 0, 0};
            if (state.limbs > 1) {
                total = state.limbs == 2 ? vc_total_of_two(limb(0), limb(1))
                                         : vc_total_of_three(limb(0), limb(1), limb(2));
            }
            if (state.has_infinities) {
                total = vc_total_with_infinities(total, sums.planes[INFINITIES][i][k]);
            }
            const int at = i * VC_ACROSS + k;
            const int col = k * VC_WARP + vc_lane();
            if (col < box.cols) {
                vc_focal_store(&job.spec, &job.target, box.layer, box.row + row, box.col + col,
                               vc_center_code(state.valid >> at & 1, state.positive >> at & 1),
                               state.is_counted ? (uint32_t)sums.planes[COUNTS][i][k]
                                                : job.spec.cells,
                               total, 1);
            }
        }
    }
}

__device__ __forceinline__ bool is_open(const vc_tile_parameters &p, const vc_box &box) {
    const vc_box &whole = p.job.target.box;
    const int64_t across = vc_ceil_div(whole.cols, p.open.cols);
    const int64_t top = box.row - whole.row;
    const int64_t left = box.col - whole.col;
    const uint8_t *flags =
        p.open.flags + (box.layer - whole.layer) * vc_ceil_div(whole.rows, p.open.rows) * across;
    bool found = false;
    for (int64_t i = top / p.open.rows; i * p.open.rows < top + box.rows; i++) {
        for (int64_t k = left / p.open.cols; k * p.open.cols < left + box.cols; k++) {
            found |= flags[i * across + k] != 0;
        }
    }
    return found;
}

/* A block takes several tiles, spread over the grid, so that few blocks need to start only to find
 * that nothing is open. */
__global__ void __launch_bounds__(VC_TILE_THREADS)
    limb_tiles(const vc_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) uint64_t wide_table[];
    if (p.open.flags && p.open.count <= 16 * VC_TILE_THREADS) {
        bool is_any_open = false;
        for (unsigned i = threadIdx.x; i < p.open.count; i += VC_TILE_THREADS) {
            is_any_open |= p.open.flags[i] != 0;
        }
        if (!__syncthreads_or(is_any_open)) {
            return;
        }
    }
    const vc_box &whole = p.job.target.box;
    const int64_t tiles = vc_box_pieces(&whole, 1, p.shape.rows, VC_TILE_COLS);
    const auto index_of = [&](int i) {
        return first_block + blockIdx.x + i * vc_ceil_div(tiles, p.tiles_in_block);
    };
    const auto box_of = [&](int i) {
        return vc_box_piece(&whole, 1, p.shape.rows, VC_TILE_COLS, index_of(i));
    };
    const int mine = vc_lane();
    unsigned wanted =
        __ballot_sync(VC_ALL_LANES, mine < p.tiles_in_block && index_of(mine) < tiles &&
                                        (!p.open.flags || is_open(p, box_of(mine))));
    for (; wanted; wanted &= wanted - 1) {
        const vc_box box = box_of(__ffs((int)wanted) - 1);
        tile_sums sums;
        tile_state state;
        sums.constants[0] = sums.constants[1] = 0;
        __syncthreads();
        if (sum_planes(p, box, wide_table, sums, state)) {
            store_results(p.job, box, sums, state);
        } else {
            slide_over_tile(p.job, box);
        }
    }
}

} // namespace

bool vc_limb_tiles_fit(const vc_gpu *gpu, const vc_focal_spec *spec,
                       const vc_footprint *footprint) {
    return !spec->has_classes && vc_tile_room(gpu, *footprint, 8) > 0;
}

vicinal_status vc_limb_tiles(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                             vc_open_tiles open) {
    vc_tile_parameters parameters = {*job, open, 1, {}};
    const vc_tile_shape *shape = &parameters.shape;
    vc_shape_tiles(gpu, *footprint, job->target.box, 8, WARP_ROWS * VC_TILE_WARPS,
                   parameters.shape);
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const double cells = shape->rows * VC_TILE_COLS;
    double cost = PLANES * (vc_plane_cost(*shape, 8) + shape->bytes * 2 * capacity->fp64_cost) +
                  cells * 60 * capacity->fp64_cost;
    if (job->source.type >= VICINAL_UINT64 && job->spec.stat != VICINAL_STAT_COUNT) {
        const double terms = (double)job->spec.cells / SLIDE_COLS + 2.0 * job->footprint.span_count;
        cost += cells * (terms * 400 + VC_EXACT_DIGITS * 100);
    }
    const int64_t tiles = vc_box_pieces(&job->target.box, 1, shape->rows, VC_TILE_COLS);
    const double affordable = capacity->launch_budget / (cost * 8 * capacity->multiprocessors);
    const int64_t wanted = open.flags ? vc_ceil_div(tiles, capacity->multiprocessors) : 1;
    const int in_block = (int)vc_clamp(wanted, 1, (int64_t)fmin(affordable, MOST_TILES_IN_BLOCK));
    parameters.tiles_in_block = in_block;
    const vc_launch launch = {(const void *)limb_tiles, vc_ceil_div(tiles, in_block),
                              VC_TILE_THREADS, (size_t)shape->bytes, cost * in_block};
    return vc_gpu_launch(gpu, &launch, &parameters);
}
