/* Extremes under windows too large for shared memory: the steps of cover.h, one launch after
 * another, on two tables in device memory that take turns. */
#include "ops/focal/extremes/job.cuh"

namespace {

constexpr int WARPS = 16;
constexpr int THREADS = WARPS * VC_WARP;
constexpr int ACROSS = VC_TILE_COLS / VC_WARP;
constexpr int LOAD_COLS = 192;
constexpr int64_t MOST_TAPS = 4096; /* in a launch */
constexpr int64_t MOST_PIECE_COLS = 8192;
constexpr int64_t MOST_SCRATCH = (int64_t)1 << 30;

struct extreme_strip_parameters {
    vc_extremes_job job;
    vc_box piece, input;
    void *table, *spare;
    void *found[2]; /* for each pass, in rows of `found_pitch` */
    int64_t found_pitch;
    int pass;
    vc_cover_step step;
};

template <class Word>
__global__ void __launch_bounds__(THREADS)
    load(const extreme_strip_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.input, WARPS, LOAD_COLS, first_block);
    const int64_t at = (box.row - p.input.row) * p.job.pitch + box.col - p.input.col;
    vc_fill_key_table(p.job, {box.layer, box.row, box.col, (int)box.rows, (int)box.cols}, p.pass,
                      (Word *)p.table + at);
}

template <class Word>
__global__ void __launch_bounds__(THREADS)
    grow(const extreme_strip_parameters p, int64_t first_block) {
    const Word *table = (const Word *)p.table;
    const int64_t first = (first_block + blockIdx.x) * THREADS * ACROSS + threadIdx.x;
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        const int64_t at = first + k * THREADS;
        if (at + p.step.shift < p.input.rows * p.job.pitch) {
            ((Word *)p.spare)[at] = max(__ldg(table + at), __ldg(table + at + p.step.shift));
        }
    }
}

/* A warp takes a stretch of one row of results. */
template <class Word>
__global__ void __launch_bounds__(THREADS)
    gather(const extreme_strip_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.piece, WARPS, VC_TILE_COLS, first_block);
    if (vc_warp() >= box.rows) {
        return;
    }
    const int64_t row = box.row - p.piece.row + vc_warp();
    const int64_t col = box.col - p.piece.col + vc_lane();
    const Word *origin = (const Word *)p.table + row * p.job.pitch + col;
    Word *found = (Word *)(p.pass ? p.found[1] : p.found[0]) + row * p.found_pitch + col;
    Word best[ACROSS];
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        best[k] = found[k * VC_WARP];
    }
#pragma unroll 4
    for (int64_t tap = p.step.first_tap; tap < p.step.end_tap; tap++) {
        const Word *words = origin + __ldg(p.job.taps + tap);
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            best[k] = max(best[k], __ldg(words + k * VC_WARP));
        }
    }
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        found[k * VC_WARP] = best[k];
    }
}

template <class Word>
__global__ void __launch_bounds__(THREADS)
    store(const extreme_strip_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.piece, WARPS, VC_WARP, first_block);
    const int64_t y = box.row + vc_warp();
    const int64_t x = box.col + vc_lane();
    const int64_t at = (y - p.piece.row) * p.found_pitch + x - p.piece.col;
    if (vc_warp() < box.rows && vc_lane() < box.cols) {
        vc_store_extremes<1>(p.job, box.layer, y, x, (const Word *)p.found[0] + at,
                             (const Word *)p.found[1] + at);
    }
}

vicinal_status launch(vc_gpu *gpu, void (*kernel)(extreme_strip_parameters, int64_t),
                      int64_t blocks, double thread_cost, const extreme_strip_parameters &p) {
    const vc_launch description = {(const void *)kernel, blocks, THREADS, 0, THREADS * thread_cost};
    return vc_gpu_launch(gpu, &description, &p);
}

template <class Word>
vicinal_status run_strip(vc_gpu *gpu, extreme_strip_parameters p, const vc_window_cover &cover,
                         vc_cover_strip strip) {
    constexpr double READS = ACROSS * VC_GLOBAL_COST * sizeof(Word) / 4;
    p.input = {p.piece.layer,
               p.piece.row + strip.top,
               p.piece.col - p.job.reach_cols,
               1,
               p.piece.rows + strip.rows - 1,
               p.piece.cols + 2 * p.job.reach_cols};
    VC_TRY(
        launch(gpu, load<Word>, vc_box_pieces(&p.input, 1, WARPS, LOAD_COLS), 3 * READS + 600, p));
    for (int64_t s = strip.first_step; s < strip.end_step; s++) {
        const vc_cover_step step = cover.steps[s];
        for (int64_t tap = step.first_tap; tap < step.end_tap; tap += MOST_TAPS) {
            p.step = {tap, vc_min(tap + MOST_TAPS, step.end_tap), 0};
            VC_TRY(launch(gpu, gather<Word>, vc_box_pieces(&p.piece, 1, WARPS, VC_TILE_COLS),
                          READS * (p.step.end_tap - tap + 2), p));
        }
        if (step.shift) {
            p.step = step;
            VC_TRY(launch(gpu, grow<Word>,
                          vc_ceil_div(p.input.rows * p.job.pitch, THREADS * ACROSS), 3 * READS, p));
            void *const grown = p.spare;
            p.spare = p.table;
            p.table = grown;
        }
    }
    return VICINAL_OK;
}

template <class Word>
vicinal_status run_pieces(vc_gpu *gpu, extreme_strip_parameters p, const vc_window_cover &cover,
                          int64_t rows) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part call = context->part;
    const int passes = vc_extremes_passes(p.job.spec);
    const int64_t pieces = vc_box_pieces(&p.job.target.box, 1, rows, p.found_pitch);
    VC_TRY(vc_place_cover(gpu, cover, p.job));
    for (int64_t i = 0; i < pieces; i++) {
        p.piece = vc_box_piece(&p.job.target.box, 1, rows, p.found_pitch, i);
        VC_TRY(vc_gpu_fill(gpu, p.found[0], 0, passes * rows * p.found_pitch * sizeof(Word)));
        for (p.pass = 0; p.pass < passes; p.pass++) {
            const vc_part part = vc_subpart(call, i * passes + p.pass, pieces * passes);
            for (int64_t b = 0; b < cover.strip_count; b++) {
                context->part = {vc_subpart(part, b, cover.strip_count).start, 0};
                VC_TRY(run_strip<Word>(gpu, p, cover, cover.strips[b]));
            }
        }
        VC_TRY(launch(gpu, store<Word>, vc_box_pieces(&p.piece, 1, WARPS, VC_WARP),
                      vc_extremes_store_cost(gpu), p));
    }
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_extremes_in_strips(vc_gpu *gpu, vc_extremes_job job,
                                     const vc_footprint &footprint) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_box &box = job.target.box;
    const int64_t word = vc_max(vc_type_size(job.source.type), 4);
    const int passes = vc_extremes_passes(job.spec);
    size_t budget = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));

    /* Each table gets a third of the scratch, and the results of a piece at most half its rows. */
    const int64_t words = vc_min((int64_t)budget, MOST_SCRATCH) / 3 / word;
    const int64_t cols = vc_round_up(
        vc_min(box.cols, vc_clamp((int64_t)sqrt((double)words), 1, MOST_PIECE_COLS)), VC_TILE_COLS);
    job.pitch = cols + 2 * job.reach_cols;
    const int64_t room = vc_max(words / job.pitch, 2);
    const int64_t rows = vc_min(box.rows, room / 2);
    const int64_t strip = vc_min(room - rows + 1, 2 * (int64_t)footprint.reach_rows + 1);
    const int64_t table_bytes = (rows + strip - 1) * job.pitch * word;
    const int64_t found_bytes = rows * cols * word;
    char *scratch = NULL;
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(2 * table_bytes + passes * found_bytes), &scratch));

    extreme_strip_parameters p = {};
    p.job = job;
    p.table = scratch;
    p.spare = scratch + table_bytes;
    p.found[0] = scratch + 2 * table_bytes;
    p.found[1] = scratch + 2 * table_bytes + (passes - 1) * found_bytes;
    p.found_pitch = cols;
    vc_window_cover cover;
    VC_TRY(vc_cover_build(context, &footprint, strip, job.pitch, &cover));
    const vicinal_status status = word == 4 ? run_pieces<unsigned>(gpu, p, cover, rows)
                                            : run_pieces<unsigned long long>(gpu, p, cover, rows);
    vc_cover_release(context, &cover);
    return status;
}
