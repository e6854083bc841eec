/* The variance under windows too large for shared memory. One survey serves all of the input, and
 * there are as many planes as its range needs (see digits.h), so it is exact for any data. A plane
 * is built from strips of running sums along rows, in device memory: two reads for each span. */
#include "ops/focal/moments/gpu.h"
#include "ops/focal/moments/survey.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / VC_WARP;
constexpr int ACROSS = VC_TILE_COLS / VC_WARP;
constexpr int GATHER_ROWS = 32;
constexpr int SURVEY_SIDE = 192;
constexpr int STRETCH = 1024; /* of a row, summed by a block at once */
constexpr int64_t MOST_STRIP_ROWS = 4096;
constexpr int64_t MOST_STRIP_SPANS = 8192;
constexpr int64_t MOST_WORDS = (int64_t)1 << 26; /* in a strip, and in the planes of a piece */
constexpr double READ_COST = VC_GLOBAL_COST + 250;

struct moment_strip_parameters {
    vc_focal_job job;
    vc_cutting cut;
    vc_box piece; /* of the results; for the survey, of the input */
    vc_survey_keys *found;
    uint64_t *sums, *strip;
    int plane;                  /* the counts come after the cutting's planes */
    int64_t width, first, last; /* the strip's rows count from the top of the piece's input */
    int64_t first_result, last_result;
};

__global__ void __launch_bounds__(THREADS)
    survey(const moment_strip_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.piece, SURVEY_SIDE, SURVEY_SIDE, first_block);
    vc_survey_keys found = {};
    if (p.job.source.y.border == VICINAL_BORDER_CONSTANT) {
        found.add(0, false);
    }
    vc_load_tile(p.job.source, {box.layer, box.row, box.col, (int)box.rows, (int)box.cols},
                 [&](int, int, uint64_t bits, vicinal_type type, bool valid) {
                     found.add(valid ? vc_bits_value(bits, type) : NAN, vc_type_is_float(type));
                 });
#pragma unroll
    for (int i = 0; i < vc_survey_keys::COUNT; i++) {
        const uint32_t key = vc_block_max(found.keys[i]);
        if (threadIdx.x == 0) {
            atomicMax(&p.found->keys[i], key);
        }
    }
}

__device__ __forceinline__ uint64_t word_at(const moment_strip_parameters &p, int64_t row,
                                            int64_t x) {
    const vc_source &source = p.job.source;
    uint64_t bits = 0;
    const bool valid =
        vc_source_read(&source, source.type, p.piece.layer, row, vc_locate(&source.x, x), &bits);
    if (!valid || p.plane == p.cut.planes) {
        return valid;
    }
    return p.cut.is_packed ? vc_packed_word(&p.cut, p.plane, vc_bits_value(bits, source.type))
                           : vc_term_digit(&p.cut, p.plane, vc_cell_term(bits, source.type));
}

/* A block takes a row of the strip, a stretch at a time. */
__global__ void __launch_bounds__(THREADS)
    fill_strip(const moment_strip_parameters p, int64_t first_block) {
    constexpr int EACH = STRETCH / THREADS;
    __shared__ uint64_t of_warp[WARPS];
    const int64_t r = first_block + blockIdx.x;
    const int64_t row =
        vc_locate(&p.job.source.y, p.piece.row - p.job.footprint.reach_rows + p.first + r);
    const int64_t left = p.piece.col - p.job.footprint.reach_cols - 1;
    uint64_t before = 0;
    for (int64_t start = 0; start < p.width; start += STRETCH) {
        const int64_t own = start + threadIdx.x * EACH;
        uint64_t sums[EACH];
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            sums[k] = (k ? sums[k - 1] : 0) + word_at(p, row, left + own + k);
        }
        const uint64_t through = vc_warp_running_sum(sums[EACH - 1]);
        __syncthreads();
        if (vc_lane() == VC_WARP - 1) {
            of_warp[vc_warp()] = through;
        }
        __syncthreads();
        uint64_t base = before + through - sums[EACH - 1];
        for (int warp = 0; warp < WARPS; warp++) {
            base += warp < vc_warp() ? of_warp[warp] : 0;
            before += of_warp[warp];
        }
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            if (own + k < p.width) {
                p.strip[r * p.width + own + k] = base + sums[k];
            }
        }
    }
}

/* The first span whose offset is `dy` or more. */
__device__ int span_from(const vc_footprint &footprint, int64_t dy) {
    int low = 0;
    for (int high = footprint.span_count; low < high;) {
        const int middle = (low + high) / 2;
        if (footprint.spans[middle].dy < dy) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A warp adds the spans that lie in the strip to a stretch of one row of results. */
__global__ void __launch_bounds__(GATHER_ROWS *VC_WARP)
    add_spans(const moment_strip_parameters p, int64_t first_block) {
    const vc_footprint &footprint = p.job.footprint;
    const vc_box rows = {0, p.first_result, 0, 1, p.last_result - p.first_result, p.piece.cols};
    const vc_box box = vc_block_piece(rows, GATHER_ROWS, VC_TILE_COLS, first_block);
    if (vc_warp() >= box.rows) {
        return;
    }
    const int64_t y = box.row + vc_warp();
    const int64_t center = y + footprint.reach_rows - p.first;
    const uint64_t *origin =
        p.strip + center * p.width + box.col + vc_lane() + footprint.reach_cols;
    const int end = span_from(footprint, p.last - p.first - center);
    uint64_t sums[ACROSS] = {};
#pragma unroll 2
    for (int i = span_from(footprint, -center); i < end; i++) {
        const vc_span span = footprint.spans[i];
        const uint64_t *line = origin + span.dy * p.width;
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            sums[k] +=
                __ldg(line + span.last + 1 + k * VC_WARP) - __ldg(line + span.first + k * VC_WARP);
        }
    }
    uint64_t *out = p.sums + (p.plane * p.piece.rows + y) * p.piece.cols + box.col;
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        const int col = k * VC_WARP + vc_lane();
        if (col < box.cols) {
            out[col] = sums[k] + (y < p.first ? out[col] : 0);
        }
    }
}

/* WORDS is 0 for packed words, and VC_MOST_WORDS for as many as the cutting has. */
template <int WORDS>
__global__ void __launch_bounds__(THREADS)
    finish(const moment_strip_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.piece, 1, THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int64_t x = box.col + threadIdx.x;
    const int64_t stride = p.piece.rows * p.piece.cols;
    const uint64_t *sums = p.sums + (box.row - p.piece.row) * p.piece.cols + (x - p.piece.col);
    const uint32_t count = (uint32_t)sums[p.cut.planes * stride];
    const bool takes_root = p.job.spec.stat == VICINAL_STAT_STD;
    double result = 0;
    if constexpr (WORDS == 0) {
        result = vc_packed_result(&p.cut, p.cut.planes, sums[0], sums[stride], count, takes_root);
    } else {
        uint64_t space[3 * WORDS];
        const int words = WORDS == VC_MOST_WORDS ? p.cut.words : WORDS;
        result = vc_spread_result(vc_digits_spread(&p.cut, sums, stride, space, words, count),
                                  count, takes_root);
    }
    vc_term center;
    vc_store_moment(&p.job.spec, &p.job.target, box.layer, box.row, x,
                    vc_focal_term(&p.job.spec, &p.job.source, box.layer, box.row, x, &center),
                    count, result);
}

vicinal_status run(vc_gpu *gpu, void (*kernel)(moment_strip_parameters, int64_t),
                   const moment_strip_parameters &p, int64_t blocks, int threads, double cost) {
    const vc_launch launch = {(const void *)kernel, blocks, threads, 0, cost};
    return vc_gpu_launch(gpu, &launch, &p);
}

vicinal_status survey_input(vc_gpu *gpu, moment_strip_parameters p, vc_moment_survey *findings) {
    const vc_source &source = p.job.source;
    const vc_box &box = p.job.target.box;
    if (vc_type_size(source.type) <= 2) {
        *findings = vc_survey_of_type(source.type);
        return VICINAL_OK;
    }
    const vc_axis y = vc_axis_needed(&source.y, box.row, box.rows, 1, p.job.footprint.reach_rows);
    const vc_axis x = vc_axis_needed(&source.x, box.col, box.cols, 1, p.job.footprint.reach_cols);
    vc_survey_keys found = {};
    p.piece = {box.layer, y.first, x.first, box.layers, y.length, x.length};
    VC_TRY(vc_gpu_scratch(gpu, sizeof found, (char **)&p.found));
    VC_TRY(vc_gpu_fill(gpu, p.found, 0, sizeof found));
    VC_TRY(run(gpu, survey, p, vc_box_pieces(&p.piece, 1, SURVEY_SIDE, SURVEY_SIDE), THREADS,
               SURVEY_SIDE * SURVEY_SIDE * (READ_COST + 6 * vc_gpu_limits(gpu)->fp64_cost)));
    VC_TRY(vc_gpu_read(gpu, &found, p.found, sizeof found));
    *findings = found.findings();
    return VICINAL_OK;
}

/* `row_spans` is the most spans in a row of the window. */
vicinal_status run_piece(vc_gpu *gpu, moment_strip_parameters p, int64_t strip_rows,
                         int64_t row_spans) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const double fp64 = vc_gpu_limits(gpu)->fp64_cost;
    const int64_t halo = 2 * (int64_t)p.job.footprint.reach_rows;
    const int64_t strips = vc_ceil_div(p.piece.rows + halo, strip_rows);
    const int64_t turns = strips * (p.cut.planes + 1);
    const double spans = vc_min(strip_rows * row_spans, p.job.footprint.span_count);
    for (int64_t turn = 0; turn < turns; turn++) {
        p.plane = (int)(turn / strips);
        p.first = turn % strips * strip_rows;
        p.last = vc_min(p.first + strip_rows, p.piece.rows + halo);
        p.first_result = vc_max(p.first - halo, 0);
        p.last_result = vc_min(p.last, p.piece.rows);
        context->part = {vc_subpart(part, turn, turns).start, 0};
        VC_TRY(run(gpu, fill_strip, p, p.last - p.first, THREADS,
                   vc_round_up(p.width, STRETCH) * (READ_COST + 4 * fp64)));
        context->part = vc_subpart(part, turn, turns);
        VC_TRY(run(gpu, add_spans, p,
                   vc_ceil_div(p.last_result - p.first_result, GATHER_ROWS) *
                       vc_ceil_div(p.piece.cols, VC_TILE_COLS),
                   GATHER_ROWS * VC_WARP,
                   GATHER_ROWS * VC_TILE_COLS * (spans + 8) * 4 * VC_GLOBAL_COST));
    }
    const int words = p.cut.is_packed ? 0 : p.cut.words;
    context->part = {part.start + part.share, 0};
    return run(gpu,
               words == 0   ? finish<0>
               : words == 1 ? finish<1>
               : words == 2 ? finish<2>
                            : finish<VC_MOST_WORDS>,
               p, vc_box_pieces(&p.piece, 1, 1, THREADS), THREADS,
               THREADS * (READ_COST + 50 * fp64 + (p.cut.planes + 1) * (words + 1) * 80));
}

} // namespace

vicinal_status vc_moment_strips(vc_gpu *gpu, const vc_focal_job *job,
                                const vc_footprint *footprint) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part whole = context->part;
    const vc_box &box = job->target.box;
    moment_strip_parameters p = {};
    vc_moment_survey findings;
    p.job = *job;
    context->part.share = 0;
    VC_TRY(survey_input(gpu, p, &findings));
    p.cut = vc_choose_cutting(&findings, job->source.type, job->spec.cells);
    int64_t row_spans = 1;
    for (int64_t i = 0, same = 0; i < footprint->span_count; i++) {
        same = i > 0 && footprint->spans[i].dy == footprint->spans[i - 1].dy ? same + 1 : 1;
        row_spans = vc_max(row_spans, same);
    }

    size_t bytes = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &bytes));
    const int64_t room = vc_min((int64_t)bytes / 16, MOST_WORDS);
    const int64_t results = vc_max(room / (p.cut.planes + 1), 1);
    const int64_t cols = vc_min(box.cols, vc_round_up(2 * (int64_t)sqrt(results), VC_TILE_COLS));
    const int64_t rows = vc_clamp(results / cols, 1, box.rows);
    p.width = vc_round_up(cols, VC_TILE_COLS) + 2 * (int64_t)footprint->reach_cols + 1;
    const int64_t most_rows =
        footprint->span_count > MOST_STRIP_SPANS ? MOST_STRIP_SPANS / row_spans : MOST_STRIP_ROWS;
    const int64_t strip_rows =
        vc_clamp(vc_min(room / p.width, most_rows), 1, rows + 2 * (int64_t)footprint->reach_rows);
    const int64_t sums = (p.cut.planes + 1) * rows * cols;
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(sums + strip_rows * p.width) * 8, (char **)&p.sums));
    p.strip = p.sums + sums;
    for (int64_t i = 0, count = vc_box_pieces(&box, 1, rows, cols); i < count; i++) {
        context->part = vc_subpart(whole, i, count);
        p.piece = vc_box_piece(&box, 1, rows, cols, i);
        VC_TRY(run_piece(gpu, p, strip_rows, row_spans));
    }
    return VICINAL_OK;
}
