/* What the CUDA kernels for extremes share. Keys are held in words of 32 or 64 bits. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "ops/focal/extremes/cover.h"
#include "sums/cuda/gpu.h"

struct vc_extremes_job {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    const uint64_t *tallies; /* NULL where the count of valid cells does not matter */
    int64_t reach_cols, pitch;
    const vc_cover_step *steps;
    const int64_t *taps;
};

/* Pass 0 finds the statistic, or for a range the maximum; pass 1 a range's minimum. */
VC_INLINE int vc_extremes_passes(const vc_focal_spec &spec) {
    return spec.stat == VICINAL_STAT_RANGE ? 2 : 1;
}

/* Fills a table from a tile of the input. */
template <class Word>
__device__ __forceinline__ void vc_fill_key_table(const vc_extremes_job &job, const vc_tile &tile,
                                                  int pass, Word *table) {
    const Word flip = pass == 1 || job.spec.stat == VICINAL_STAT_MIN ? ~(Word)0 : 0;
    const int pitch = (int)job.pitch;
    vc_load_tile(job.source, tile, [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
        table[r * pitch + c] = valid ? (Word)vc_key_of(bits, type) ^ flip : 0;
    });
}

/* Writes a thread's COUNT results of a row, a warp's width apart, from what each pass found. */
template <int COUNT, class Word>
__device__ __forceinline__ void vc_store_extremes(const vc_extremes_job &job, int64_t layer,
                                                  int64_t y, int64_t left, const Word *first,
                                                  const Word *last) {
    const vc_source &source = job.source;
    const vc_box &box = job.target.box;
    const int64_t end = box.col + box.cols;
    bool is_valid[COUNT];
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const int64_t x = vc_min(left + k * VC_WARP, end - 1);
        uint64_t bits = 0;
        is_valid[k] = vc_source_read(&source, source.type, layer, vc_locate(&source.y, y),
                                     vc_locate(&source.x, x), &bits);
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const int64_t x = left + k * VC_WARP;
        if (x < end) {
            const uint32_t count =
                job.tallies ? (uint32_t)(job.tallies[(y - box.row) * box.cols + x - box.col] >> 32)
                            : 1;
            const uint64_t bits = vc_extreme_bits(job.spec.stat, first[k], (Word)~last[k],
                                                  source.type, job.target.type);
            vc_write_bits(vc_target_at(&job.target, layer, y, x), vc_type_size(job.target.type),
                          vc_result_bits(&job.spec, y, x, is_valid[k], count, bits));
        }
    }
}

inline double vc_extremes_store_cost(const vc_gpu *gpu) {
    return 3 * VC_GLOBAL_COST + 150 + 6 * vc_gpu_limits(gpu)->fp64_cost;
}

/* Gives the job the device's copy of a cover. */
inline vicinal_status vc_place_cover(vc_gpu *gpu, const vc_window_cover &cover,
                                     vc_extremes_job &job) {
    vc_gpu_table tables[] = {{cover.steps, (size_t)cover.step_count * sizeof *cover.steps, NULL},
                             {cover.taps, (size_t)cover.tap_count * sizeof *cover.taps, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    job.steps = (const vc_cover_step *)tables[0].device;
    job.taps = (const int64_t *)tables[1].device;
    return VICINAL_OK;
}

/* Launches the ribbon kernel if the window is a small circle and a float holds the cells, and says
 * in `has_run` whether it did. The job holds the host's footprint, and `tallies` may be NULL. */
vicinal_status vc_extreme_ribbons(vc_gpu *gpu, const vc_focal_job *job, const uint64_t *tallies,
                                  bool *has_run);

/* For windows too large for shared memory. */
vicinal_status vc_extremes_in_strips(vc_gpu *gpu, vc_extremes_job job,
                                     const vc_footprint &footprint);
