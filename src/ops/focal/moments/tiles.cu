/* The variance on tiles in shared memory: a survey, and then one plane of exact window sums after
 * another (see digits.h and sums/cuda/table.cuh). A tile whose range is too wide goes to
 * slide.h. */
#include "ops/focal/moments/gpu.h"
#include "ops/focal/moments/slide.h"
#include "ops/focal/moments/survey.cuh"
#include "sums/cuda/table.cuh"

namespace {

constexpr int WARP_ROWS = 3;
constexpr int RESULTS = WARP_ROWS * VC_ACROSS; /* of a thread */
constexpr int SLIDE_COLS = 16;
constexpr int COUNTS = VC_MOST_MOMENT_PLANES;

/* The planes of a thread's results, and the counts after them; or else a slider. */
union thread_room {
    uint64_t sums[COUNTS + 1][RESULTS];
    struct {
        vc_moment_slider slider;
        uint64_t space[3 * VC_MOST_WORDS];
    } wild;
};

__device__ __noinline__ void slide_over(const vc_focal_job job, const vc_box box, int unit,
                                        int words, thread_room &room) {
    vc_moment_slider *slider = &room.wild.slider;
    slider->spec = &job.spec;
    slider->source = &job.source;
    slider->target = &job.target;
    slider->footprint = &job.footprint;
    slider->unit = unit;
    slider->words = words;
    if (threadIdx.x >= vc_box_pieces(&box, 1, 1, SLIDE_COLS)) {
        return;
    }
    static_assert(RESULTS <= SLIDE_COLS, "a thread takes one stretch at most");
    const vc_box own = vc_box_piece(&box, 1, 1, SLIDE_COLS, threadIdx.x);
    vc_moments_place(slider, own.layer, own.row, own.col);
    for (int i = 0; i < job.footprint.span_count; i++) {
        vc_moments_take_span(slider, job.footprint.spans[i]);
    }
    for (int i = 0; i < own.cols; i++) {
        if (i > 0) {
            vc_moments_step(slider);
        }
        vc_moments_write(slider, room.wild.space);
    }
}

/* Visits the words that this thread's warp loaded. */
template <class Visit>
__device__ __forceinline__ void each_word(uint64_t *table, int pitch, const vc_tile &tile,
                                          Visit visit) {
    for (int r = vc_warp(); r < tile.rows; r += VC_TILE_WARPS) {
#pragma unroll 2
        for (int c = vc_lane(); c < tile.cols; c += VC_WARP) {
            visit(table[r * pitch + c]);
        }
    }
}

/* Turns loaded values into the words of a plane. */
__device__ __forceinline__ void cut_tile(const vc_cutting &cut, int plane, uint64_t *table,
                                         int pitch, const vc_tile &tile) {
    if (plane == COUNTS) {
        each_word(table, pitch, tile, [](uint64_t &word) { word = !isnan(vc_bits_double(word)); });
    } else if (cut.is_packed) {
        each_word(table, pitch, tile, [&](uint64_t &word) {
            word = vc_packed_word(&cut, plane, vc_bits_double(word));
        });
    } else {
        each_word(table, pitch, tile, [&](uint64_t &word) {
            const double value = vc_bits_double(word);
            word = vc_term_digit(&cut, plane, vc_double_term(isnan(value) ? 0 : value));
        });
    }
}

template <int WORDS>
__device__ __forceinline__ double from_digits(const vc_cutting &cut, const uint64_t *sums,
                                              uint32_t count, bool takes_root) {
    uint64_t space[3 * WORDS];
    return vc_spread_result(vc_digits_spread(&cut, sums, RESULTS, space, WORDS, count), count,
                            takes_root);
}

__device__ __forceinline__ double result_of(const vc_cutting &cut, const uint64_t *sums,
                                            uint32_t count, bool takes_root) {
    if (cut.is_packed) {
        return cut.planes == 1
                   ? vc_packed_result(&cut, 1, sums[0], 0, count, takes_root)
                   : vc_packed_result(&cut, 2, sums[0], sums[RESULTS], count, takes_root);
    }
    return cut.words == 1   ? from_digits<1>(cut, sums, count, takes_root)
           : cut.words == 2 ? from_digits<2>(cut, sums, count, takes_root)
                            : from_digits<VC_MOST_PLANE_WORDS>(cut, sums, count, takes_root);
}

/* Surveys the loaded values. Every thread must call it. */
__device__ __forceinline__ vc_moment_survey survey_tile(vicinal_type type, uint64_t *table,
                                                        int pitch, const vc_tile &tile) {
    if (vc_type_size(type) == 1) {
        return vc_survey_of_type(type);
    }
    vc_survey_keys found = {};
    each_word(table, pitch, tile,
              [&](uint64_t word) { found.add(vc_bits_double(word), vc_type_is_float(type)); });
#pragma unroll
    for (uint32_t &key : found.keys) {
        key = vc_block_max(key);
    }
    return found.findings();
}

__global__ void __launch_bounds__(VC_TILE_THREADS, 2)
    moment_tiles(const vc_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) uint64_t moment_table[];
    uint64_t *table = moment_table;
    const vc_focal_job &job = p.job;
    const vc_box box = vc_block_piece(job.target.box, p.shape.rows, VC_TILE_COLS, first_block);
    const vc_tile tile = vc_input_tile(job.footprint, box);
    thread_room room;
    vc_cutting cut = {};
    bool has_holes = false;
    uint32_t centers = 0; /* a bit for each result whose center is valid */
#pragma unroll 1
    for (int turn = 0; turn == 0 || turn < cut.planes + has_holes; turn++) {
        bool lacks = false;
        vc_load_tile(job.source, tile,
                     [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                         table[r * p.shape.pitch + c] =
                             vc_double_bits(valid ? vc_bits_value(bits, type) : NAN);
                         lacks |= !valid;
                     });
        has_holes = __syncthreads_or(lacks);
        if (turn == 0) {
            const vc_moment_survey survey =
                survey_tile(job.source.type, table, p.shape.pitch, tile);
            cut = vc_choose_cutting(&survey, job.source.type, job.spec.cells);
            if (cut.planes > VC_MOST_MOMENT_PLANES ||
                !vc_survey_is_exact(&survey, job.source.type)) {
                slide_over(job, box, cut.unit, cut.words, room);
                return;
            }
            for (int i = 0; has_holes && i < RESULTS; i++) {
                const int row = vc_warp() + i / VC_ACROSS * VC_TILE_WARPS;
                if (row < box.rows) {
                    const uint64_t center = table[vc_center_index(p, row, i % VC_ACROSS)];
                    centers |= (uint32_t)!isnan(vc_bits_double(center)) << i;
                }
            }
            __syncthreads();
        }
        const int plane = turn < cut.planes ? turn : COUNTS;
        cut_tile(cut, plane, table, p.shape.pitch, tile);
        vc_integrate(table, p.shape, tile, [](uint64_t word) { return word; });
#pragma unroll 1
        for (int i = 0, row = vc_warp(); row < box.rows; row += VC_TILE_WARPS, i += VC_ACROSS) {
            uint64_t found[VC_ACROSS];
            vc_gather(p, table, row, found);
#pragma unroll
            for (int k = 0; k < VC_ACROSS; k++) {
                room.sums[plane][i + k] = found[k];
            }
        }
        __syncthreads();
    }
#pragma unroll 1
    for (int i = 0; i < RESULTS; i++) {
        const int row = vc_warp() + i / VC_ACROSS * VC_TILE_WARPS;
        const int col = i % VC_ACROSS * VC_WARP + vc_lane();
        if (row < box.rows && col < box.cols) {
            const uint32_t count = has_holes ? (uint32_t)room.sums[COUNTS][i] : job.spec.cells;
            vc_store_moment(
                &job.spec, &job.target, box.layer, box.row + row, box.col + col,
                !has_holes || centers >> i & 1, count,
                result_of(cut, &room.sums[0][i], count, job.spec.stat == VICINAL_STAT_STD));
        }
    }
}

} // namespace

bool vc_moment_tiles_fit(const vc_gpu *gpu, const vc_footprint *footprint) {
    return vc_tile_room(gpu, *footprint, 8) > 0;
}

vicinal_status vc_moment_tiles(vc_gpu *gpu, const vc_focal_job *job,
                               const vc_footprint *footprint) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vicinal_type type = job->source.type;
    vc_tile_parameters p = {*job, {}, 1, {}};
    vc_shape_tiles(gpu, *footprint, job->target.box, 8, WARP_ROWS * VC_TILE_WARPS, p.shape);
    /* Two shorter tiles on a multiprocessor fill each other's waits. */
    const int turn_bytes = VC_TILE_WARPS * p.shape.pitch * 8;
    const int half = (int)capacity->multiprocessor_shared / 2 - 2048;
    if (p.shape.rows > 2 * VC_TILE_WARPS && p.shape.bytes > half &&
        p.shape.bytes - turn_bytes <= half) {
        p.shape.rows -= VC_TILE_WARPS;
        p.shape.bytes -= turn_bytes;
    }
    const double results = p.shape.rows * VC_TILE_COLS;
    const double words = p.shape.bytes / 8;
    const int planes = vc_type_size(type) <= 4 && type != VICINAL_FLOAT32 ? 4 : COUNTS + 1;
    double cost = planes * (vc_plane_cost(p.shape, 8) + words * (50 + 8 * capacity->fp64_cost)) +
                  results * (100 * planes + 50 * capacity->fp64_cost);
    if (type >= VICINAL_UINT64) {
        const double terms = (double)job->spec.cells / SLIDE_COLS + 2.0 * footprint->span_count;
        const double most = type == VICINAL_FLOAT64 ? VC_MOST_WORDS : 5;
        cost += results * (terms * (600 + 10 * most) + 40 * most * most);
    }
    const vc_launch launch = {(const void *)moment_tiles,
                              vc_box_pieces(&job->target.box, 1, p.shape.rows, VC_TILE_COLS),
                              VC_TILE_THREADS, (size_t)p.shape.bytes, cost};
    return vc_gpu_launch(gpu, &launch, &p);
}
