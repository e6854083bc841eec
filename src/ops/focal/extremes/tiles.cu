/* Extremes on tiles in shared memory, by the steps of cover.h. A thread keeps its results in
 * registers, so a tap costs it one read for each. The table grows in place as one long row, a chunk
 * at a time: a chunk reads nothing before its own start, so one barrier for each is enough. */
#include "ops/focal/extremes/job.cuh"

namespace {

constexpr int WARPS = 16;
constexpr int THREADS = WARPS * VC_WARP;
constexpr int ACROSS = VC_TILE_COLS / VC_WARP;
constexpr int CHUNK = 8; /* words for each thread */
constexpr int MOST_TAPS = 4096;

struct extreme_tile_parameters {
    vc_extremes_job job;
    vc_cover_strip strip;
};

template <class Word> __device__ __forceinline__ void grow(Word *table, int words, int shift) {
#pragma unroll 1
    for (int start = 0; start < words - shift; start += CHUNK * THREADS) {
        Word *own = table + start + threadIdx.x;
        const int left = words - shift - start - (int)threadIdx.x;
        Word grown[CHUNK];
#pragma unroll
        for (int k = 0; k < CHUNK; k++) {
            grown[k] = k * THREADS < left ? max(own[k * THREADS], own[k * THREADS + shift]) : 0;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < CHUNK; k++) {
            if (k * THREADS < left) {
                own[k * THREADS] = grown[k];
            }
        }
    }
    __syncthreads();
}

template <class Word, int TURNS>
__device__ __forceinline__ void run_steps(const extreme_tile_parameters &p, Word *table, int words,
                                          Word (&found)[TURNS][ACROSS]) {
    const int pitch = (int)p.job.pitch;
    const Word *origin = table + vc_warp() * pitch + vc_lane();
    Word best[TURNS][ACROSS] = {};
#pragma unroll 1
    for (int s = 0; s < (int)p.strip.end_step; s++) {
        const vc_cover_step step = p.job.steps[s];
#pragma unroll 1
        for (int tap = (int)step.first_tap; tap < (int)step.end_tap; tap += 2) {
            const Word *a = origin + (int)__ldg(p.job.taps + tap);
            const Word *b = origin + (int)__ldg(p.job.taps + tap + 1);
#pragma unroll
            for (int i = 0; i < TURNS; i++, a += WARPS * pitch, b += WARPS * pitch) {
#pragma unroll
                for (int k = 0; k < ACROSS; k++) {
                    best[i][k] = max(best[i][k], max(a[k * VC_WARP], b[k * VC_WARP]));
                }
            }
        }
        grow(table, step.shift ? words : 0, (int)step.shift);
    }
    memcpy(found, best, sizeof best);
}

/* Each warp takes TURNS rows. */
template <class Word, int TURNS>
__global__ void __launch_bounds__(THREADS, 8 / sizeof(Word))
    extreme_tiles(const extreme_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) char key_table[];
    const vc_extremes_job &job = p.job;
    const vc_box box = vc_block_piece(job.target.box, TURNS * WARPS, VC_TILE_COLS, first_block);
    const vc_tile tile = {box.layer, box.row + p.strip.top, box.col - job.reach_cols,
                          (int)(box.rows + p.strip.rows - 1), (int)(box.cols + 2 * job.reach_cols)};
    const int passes = vc_extremes_passes(job.spec);
    Word found[2][TURNS][ACROSS];
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++) {
        vc_fill_key_table(job, tile, pass, (Word *)key_table);
        __syncthreads();
        run_steps(p, (Word *)key_table, tile.rows * (int)job.pitch, found[pass]);
    }
#pragma unroll 1
    for (int i = 0, row = vc_warp(); row < box.rows; row += WARPS, i++) {
        vc_store_extremes<ACROSS>(job, box.layer, box.row + row, box.col + vc_lane(), found[0][i],
                                  found[passes - 1][i]);
    }
}

struct variant {
    int word, rows;
    void (*kernel)(extreme_tile_parameters, int64_t);
};

constexpr variant variants[] = {{4, 6 * WARPS, extreme_tiles<unsigned, 6>},
                                {4, 2 * WARPS, extreme_tiles<unsigned, 2>},
                                {8, 3 * WARPS, extreme_tiles<unsigned long long, 3>}};

int64_t table_bytes(const variant &v, const vc_footprint &footprint) {
    return (v.rows + 2 * (int64_t)footprint.reach_rows) *
           (VC_TILE_COLS + 2 * (int64_t)footprint.reach_cols) * v.word;
}

/* The tallest tiles that fit, unless they leave multiprocessors idle. NULL when none fits. */
const variant *choose(const vc_gpu *gpu, const vc_extremes_job &job,
                      const vc_footprint &footprint) {
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const variant *chosen = NULL;
    for (const variant &v : variants) {
        const bool fits = v.word == vc_max(vc_type_size(job.source.type), 4) &&
                          table_bytes(v, footprint) <= (int64_t)capacity->block_shared;
        if (fits && (!chosen || vc_box_pieces(&job.target.box, 1, chosen->rows, VC_TILE_COLS) <
                                    capacity->multiprocessors)) {
            chosen = &v;
        }
    }
    return footprint.span_count > 0 && footprint.span_count <= MOST_TAPS / 2 ? chosen : NULL;
}

vicinal_status launch(vc_gpu *gpu, vc_extremes_job job, const variant &v,
                      const vc_window_cover &cover, int64_t bytes) {
    VC_TRY(vc_place_cover(gpu, cover, job));
    const extreme_tile_parameters p = {job, cover.strips[0]};
    const double results = v.rows * VC_TILE_COLS;
    const double pass = (double)bytes / v.word * (VC_GLOBAL_COST + 60) +
                        (double)bytes * 4 * cover.step_count +
                        results * cover.tap_count * (v.word + 1);
    const vc_launch description = {
        (const void *)v.kernel, vc_box_pieces(&job.target.box, 1, v.rows, VC_TILE_COLS), THREADS,
        (size_t)bytes, vc_extremes_passes(job.spec) * pass + results * vc_extremes_store_cost(gpu)};
    return vc_gpu_launch(gpu, &description, &p);
}

/* If `tallies` is not NULL, each window's valid cells are first counted into it. */
vicinal_status run_piece(vc_gpu *gpu, const vc_grid *grid, char *tallies, const void *) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    const vc_footprint &footprint = plan->footprint;
    const vc_extremes_job job = {grid->source,
                                 grid->targets[0],
                                 plan->spec,
                                 (const uint64_t *)tallies,
                                 footprint.reach_cols,
                                 VC_TILE_COLS + 2 * (int64_t)footprint.reach_cols,
                                 NULL,
                                 NULL};
    if (tallies) {
        const vc_part part = context->part;
        context->part = vc_subpart(part, 0, 2);
        VC_TRY(vc_tally_windows(gpu, &job.source, &job.target.box, &footprint, NULL,
                                (uint64_t *)tallies));
        context->part = vc_subpart(part, 1, 2);
    }
    const vc_focal_job rolled = {job.source, job.target, job.spec, footprint};
    bool has_run = false;
    VC_TRY(vc_extreme_ribbons(gpu, &rolled, job.tallies, &has_run));
    if (has_run) {
        vc_note_method(context, "focal_extreme_strips");
        return VICINAL_OK;
    }
    const variant *chosen = choose(gpu, job, footprint);
    vc_note_method(context, chosen ? "focal_extremes" : "focal_extremes_wide");
    if (!chosen) {
        return vc_extremes_in_strips(gpu, job, footprint);
    }
    vc_window_cover cover;
    VC_TRY(vc_cover_build(context, &footprint, 2 * (int64_t)footprint.reach_rows + 1, job.pitch,
                          &cover));
    const vicinal_status status = launch(gpu, job, *chosen, cover, table_bytes(*chosen, footprint));
    vc_cover_release(context, &cover);
    return status;
}

} // namespace

vicinal_status vc_extremes_cuda(vc_gpu *gpu, const vc_grid *grid) {
    return vc_extremes_need_count((const vc_focal_plan *)grid->plan)
               ? vc_run_pieces(gpu, grid, sizeof(uint64_t), 0, run_piece, NULL)
               : run_piece(gpu, grid, NULL, NULL);
}
