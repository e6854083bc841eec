/* Windows too large for shared memory, summed from tables in device memory.
 *
 * A survey finds the lowest and highest bit in the data. That range is cut into integer digits
 * small enough that a window's sum fits a word, and each digit gets a plane of window sums, so the
 * method is exact for any data. The table is built in strips of rows, and each strip adds the
 * corners that lie in it: neither memory nor the length of a launch grows with the window's area.
 */
#include "sums/cuda/ring.cuh"
#include "sums/cuda/wide_table.cuh"

namespace {

constexpr int ACROSS = VC_TILE_COLS / VC_WARP;
constexpr int GATHER_ROWS = 16;
constexpr int64_t MOST_PIECE_COLS = 16384;
constexpr int64_t MOST_STRIP_ROWS = 8192;
constexpr int64_t MOST_STRIP_PAIRS = 16384;
constexpr int64_t MOST_SCRATCH = (int64_t)1 << 30;
constexpr double CELL_COST = VC_GLOBAL_COST + 150; /* to read a cell of any type as a term */

/* A warp adds the strip's corners to a stretch of one row of results. */
template <class Word>
__global__ void __launch_bounds__(GATHER_ROWS *VC_WARP)
    gather(const wide_parameters p, int64_t first_block) {
    const int64_t block = first_block + blockIdx.x;
    const int64_t across = vc_ceil_div(p.piece.cols, VC_TILE_COLS);
    const int64_t y = p.first_result + block / across * GATHER_ROWS + vc_warp();
    const int64_t x = block % across * VC_TILE_COLS + vc_lane();
    if (y >= p.piece.rows) {
        return;
    }
    const Word *origin = (const Word *)p.table + (y - p.first) * p.width + x;
    const int end = vc_first_pair(&p.job.footprint, p.last - y);
    Word sums[ACROSS] = {};
#pragma unroll 2
    for (int i = vc_first_pair(&p.job.footprint, p.first - y); i < end; i++) {
        const vc_corner_pair pair = p.job.footprint.pairs[i];
        const Word *row = origin + pair.row * p.width;
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            sums[k] += __ldg(row + pair.plus + k * VC_WARP) - __ldg(row + pair.minus + k * VC_WARP);
        }
    }
    int64_t *out = p.sums + (p.plane * p.piece.rows + y) * p.piece.cols + x;
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        if (x + k * VC_WARP < p.piece.cols) {
            const Word sum = sums[k] + (p.first ? (Word)out[k * VC_WARP] : 0);
            out[k * VC_WARP] = sizeof(Word) == 4 ? (int32_t)sum : (int64_t)sum;
        }
    }
}

/* Does what `gather` does through shared memory, for a strip that is the whole table. */
template <class Word>
__global__ void __launch_bounds__(VC_RING_THREADS, 1)
    gather_in_ring(const wide_parameters p, int64_t first_block) {
    const vc_box whole = {0, 0, 0, 1, p.piece.rows, p.piece.cols};
    const vc_box box = vc_block_piece(whole, VC_RING_RESULTS, VC_RING_COLS, first_block);
    Word sums[VC_RING_TURNS][ACROSS] = {};
    vc_gather_in_ring(p.job.footprint, (const Word *)p.table + box.row * p.width + box.col, p.width,
                      (int)box.rows, sums);
#pragma unroll
    for (int i = 0; i < VC_RING_TURNS; i++) {
        const int row = vc_warp() * VC_RING_TURNS + i;
        int64_t *out = p.sums + (p.plane * whole.rows + box.row + row) * whole.cols + box.col;
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            const int col = k * VC_WARP + vc_lane();
            if (row < box.rows && col < box.cols) {
                out[col] = sizeof(Word) == 4 ? (int32_t)sums[i][k] : (int64_t)sums[i][k];
            }
        }
    }
}

__host__ __device__ bool fits_limbs(const plane_list &planes) {
    return planes.digits <= VC_MAX_LIMBS &&
           planes.low + planes.digits * planes.bits < VC_LIMB_EXPONENT_LIMIT;
}

template <bool FITS_LIMBS>
__global__ void __launch_bounds__(THREADS) finish(const wide_parameters p, int64_t first_block) {
    const plane_list &planes = p.planes;
    const int64_t cells = p.piece.rows * p.piece.cols;
    const vc_box box = vc_block_piece(p.piece, 1, THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int64_t layer = box.layer;
    const int64_t y = box.row;
    const int64_t x = box.col + threadIdx.x;
    const int64_t index = (y - p.piece.row) * p.piece.cols + x - p.piece.col;
    const auto sum_of = [&](int plane) { return p.sums[plane * cells + index]; };
    const uint8_t center = vc_read_center(&p.job.spec, &p.job.source, layer, y, x);
    const uint32_t count =
        planes.has_counts ? (uint32_t)sum_of(planes.count() - 1) : p.job.spec.cells;
    const uint64_t infinities = planes.has_infinities ? (uint64_t)sum_of(planes.digits) : 0;
    if (p.job.spec.stat == VICINAL_STAT_FRACTION) {
        const vc_target &target = p.job.target;
        vc_write_bits(vc_target_at(&target, layer, y, x), vc_type_size(target.type),
                      vc_fraction_bits(&p.job.spec, target.type, y, x,
                                       center != VICINAL_HABITAT_NODATA, (uint32_t)sum_of(0),
                                       count));
        return;
    }
    if (FITS_LIMBS) {
        const auto limb = [&](int n) {
            const double constant = 1.5 * vc_power_of_two(planes.low + n * planes.bits + 52);
            return n < planes.digits ? vc_limb_value((uint64_t)sum_of(n), constant) : 0;
        };
        const vc_total total = planes.digits < 3 ? vc_total_of_two(limb(0), limb(1))
                                                 : vc_total_of_three(limb(2), limb(1), limb(0));
        vc_focal_store(&p.job.spec, &p.job.target, layer, y, x, center, count,
                       vc_total_with_infinities(total, infinities), 1);
        return;
    }
    vc_exact sum;
    vc_exact_clear(&sum);
    sum.infinities[0] = (uint32_t)infinities;
    sum.infinities[1] = (int64_t)(infinities >> 32);
    for (int n = 0; n < planes.digits; n++) {
        vc_exact_add(&sum, vc_integer_term(sum_of(n), planes.low + n * planes.bits), 1);
    }
    vc_focal_store_exact(&p.job.spec, &p.job.target, layer, y, x, center, count, &sum);
}

vicinal_status launch(vc_gpu *gpu, void (*kernel)(wide_parameters, int64_t), int64_t blocks,
                      int threads, double block_cost, const wide_parameters &p) {
    const vc_launch description = {(const void *)kernel, blocks, threads, 0, block_cost};
    return vc_gpu_launch(gpu, &description, &p);
}

vicinal_status find_range(vc_gpu *gpu, wide_parameters p, bit_range *range) {
    const vc_focal_job &job = p.job;
    const vc_box &box = job.target.box;
    const vc_axis y = vc_axis_needed(&job.source.y, box.row, box.rows, 1, job.footprint.reach_rows);
    const vc_axis x = vc_axis_needed(&job.source.x, box.col, box.cols, 1, job.footprint.reach_cols);
    char *scratch = NULL;
    VC_TRY(vc_gpu_scratch(gpu, sizeof *range, &scratch));
    p.piece = {0, y.first, x.first, box.layers, y.length, x.length};
    p.range = (bit_range *)scratch;
    *range = {INT32_MAX, INT32_MIN, 0};
    VC_TRY(vc_gpu_write(gpu, p.range, range, sizeof *range));
    VC_TRY(launch(gpu, survey, vc_box_pieces(&p.piece, 1, SURVEY_ROWS, SURVEY_COLS), THREADS,
                  SURVEY_ROWS * SURVEY_COLS * CELL_COST, p));
    return vc_gpu_read(gpu, range, p.range, sizeof *range);
}

vicinal_status list_planes(vc_gpu *gpu, wide_parameters &p) {
    const vc_focal_spec &spec = p.job.spec;
    const int size = vc_type_size(p.job.source.type);
    bit_range range = {0, spec.has_classes ? 1 : 8 * size, 0};
    if (spec.stat == VICINAL_STAT_COUNT) {
        range.high = 0;
    } else if (!spec.has_classes && size > 2) {
        VC_TRY(find_range(gpu, p, &range));
    }
    const int span = range.high > range.low ? range.high - range.low : 0;
    const int bits = vc_limb_bits(spec.cells);
    p.planes = {span ? range.low : 0,     bits,
                (span + bits - 1) / bits, range.has_infinities != 0,
                spec.needs_count,         span + vc_bit_length(spec.cells) <= 31};
    return VICINAL_OK;
}

template <class Word> vicinal_status sum_plane(vc_gpu *gpu, wide_parameters p, int64_t strip) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const vc_footprint &footprint = p.job.footprint;
    const int64_t halo = 2 * (int64_t)footprint.reach_rows + 1;
    const int64_t height = p.piece.rows + halo;
    const double pairs = fmin(footprint.pair_count, 2.0 * strip * footprint.pair_count / halo + 8);
    for (p.first = 0; p.first < height; p.first = p.last) {
        p.last = vc_min(p.first + strip, height);
        p.first_result = vc_max(p.first - halo, 0);
        const int64_t rows = p.last - p.first;
        const int64_t results =
            (p.first ? vc_min(p.last, p.piece.rows) : p.piece.rows) - p.first_result;
        const vc_part of_strip = vc_subpart(part, p.first / strip, vc_ceil_div(height, strip));
        context->part = {of_strip.start, 0};
        VC_TRY(launch(gpu, sum_rows<Word>, rows, THREADS, p.width * 2 * CELL_COST, p));
        VC_TRY(launch(gpu, sum_columns<Word>, vc_ceil_div(p.width, VC_WARP), THREADS,
                      rows * VC_WARP * 8.0 * VC_GLOBAL_COST, p));
        context->part = of_strip;
        const size_t ring = vc_ring_bytes(footprint, sizeof(Word));
        if (rows == height && ring <= vc_gpu_limits(gpu)->block_shared) {
            const vc_launch in_ring = {(const void *)gather_in_ring<Word>,
                                       vc_box_pieces(&p.piece, 1, VC_RING_RESULTS, VC_RING_COLS),
                                       VC_RING_THREADS, ring,
                                       vc_ring_cost(footprint, sizeof(Word))};
            vc_note_method(context, "focal_wide_ring");
            return vc_gpu_launch(gpu, &in_ring, &p);
        }
        VC_TRY(launch(gpu, gather<Word>,
                      vc_ceil_div(results, GATHER_ROWS) * vc_ceil_div(p.piece.cols, VC_TILE_COLS),
                      GATHER_ROWS * VC_WARP,
                      GATHER_ROWS * VC_TILE_COLS * (pairs + 4) * VC_GLOBAL_COST * sizeof(Word) / 2,
                      p));
    }
    return VICINAL_OK;
}

vicinal_status run_piece(vc_gpu *gpu, wide_parameters p, int64_t strip) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const plane_list &planes = p.planes;
    for (p.plane = 0; p.plane < planes.count(); p.plane++) {
        const bool is_narrow = p.plane < planes.digits
                                   ? planes.is_narrow
                                   : p.plane >= planes.digits + planes.has_infinities;
        context->part = vc_subpart(part, p.plane, planes.count());
        VC_TRY(is_narrow ? sum_plane<unsigned>(gpu, p, strip)
                         : sum_plane<unsigned long long>(gpu, p, strip));
    }
    context->part = {part.start + part.share, 0};
    const double cost = 2 * CELL_COST + 60 * vc_gpu_limits(gpu)->fp64_cost +
                        planes.count() * (fits_limbs(planes) ? 2 * VC_GLOBAL_COST : 600);
    return launch(gpu, fits_limbs(planes) ? finish<true> : finish<false>,
                  vc_box_pieces(&p.piece, 1, 1, THREADS), THREADS, THREADS * cost, p);
}

} // namespace

vicinal_status vc_wide_windows(vc_gpu *gpu, const vc_focal_job *job) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part call = context->part;
    const vc_box &box = job->target.box;
    wide_parameters p = {};
    size_t budget = 0;
    p.job = *job;
    context->part.share = 0;
    VC_TRY(list_planes(gpu, p));
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));

    /* Half of the scratch holds the planes of a piece, and half a strip of its table. */
    const int64_t words = vc_min((int64_t)budget, MOST_SCRATCH) / 16;
    const int64_t cells = words / vc_max(p.planes.count(), 1);
    const int64_t side = vc_round_up((int64_t)sqrt((double)cells) + 1, VC_TILE_COLS);
    const int64_t cols = vc_min(box.cols, vc_min(2 * side, MOST_PIECE_COLS));
    const int64_t halo = 2 * (int64_t)job->footprint.reach_rows + 1;
    p.width = vc_round_up(cols, 4) + VC_TILE_COLS + vc_table_margin(job->footprint);
    const int64_t most_strip =
        vc_min(MOST_STRIP_ROWS, MOST_STRIP_PAIRS * halo / vc_max(job->footprint.pair_count, 1));
    const int64_t room = vc_max(vc_min(words / p.width - 1, most_strip), 1);
    const int64_t rows =
        vc_clamp(cells / cols, 1, room > 4 * halo ? vc_min(box.rows, room - halo) : box.rows);
    const int64_t strip = vc_min(room, rows + halo);
    const int64_t plane_words = vc_round_up(rows * cols * p.planes.count(), 2);
    char *scratch = NULL;
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(plane_words + (strip + 1) * p.width) * 8, &scratch));
    p.sums = (int64_t *)scratch;
    p.above = p.sums + plane_words;
    p.table = p.sums + plane_words + p.width;

    const int64_t pieces = vc_box_pieces(&box, 1, rows, cols);
    for (int64_t i = 0; i < pieces; i++) {
        p.piece = vc_box_piece(&box, 1, rows, cols, i);
        context->part = vc_subpart(call, i, pieces);
        VC_TRY(run_piece(gpu, p, strip));
    }
    return VICINAL_OK;
}
