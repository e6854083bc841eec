/* The operation that test_volume.c runs: a weighted sum of the valid int16 cells in a box of a
 * volume. Its outputs are the sum as int32, and the number of valid cells as uint8. */
#ifndef VICINAL_TESTS_BOX_SUM_H
#define VICINAL_TESTS_BOX_SUM_H

#include "engine/grid.h"

/* No two cells of the box have the same weight, so a cell read from a wrong place shows. */
VC_INLINE int32_t box_weight(int64_t dz, int64_t dy, int64_t dx) {
    return (int32_t)(100 + 15 * dz + 3 * dy + dx);
}

typedef struct box_sum_job {
    vc_source source;
    vc_axis z;
    vc_target sums, counts;
    int64_t reach_layers, reach_rows, reach_cols;
} box_sum_job;

static inline box_sum_job box_sum_job_of(const vc_grid *grid) {
    /* Each layer of a batch is at its own number. */
    const vc_axis batch = {0, INT32_MAX, INT32_MAX, VICINAL_BORDER_SHRINK};
    const box_sum_job job = {grid->source,       vc_grid_is_volume(grid) ? grid->z : batch,
                             grid->targets[0],   grid->targets[1],
                             grid->reach_layers, grid->reach_rows,
                             grid->reach_cols};
    return job;
}

VC_INLINE bool box_is_skipped(const vc_axis *axis, int64_t at, int64_t reach) {
    return axis->border == VICINAL_BORDER_SKIP && (at < reach || at + reach >= axis->whole);
}

VC_INLINE void box_store(const box_sum_job *job, int64_t z, int64_t y, int64_t x, int32_t sum,
                         int count) {
    const bool is_skipped = box_is_skipped(&job->z, z, job->reach_layers) ||
                            box_is_skipped(&job->source.y, y, job->reach_rows) ||
                            box_is_skipped(&job->source.x, x, job->reach_cols);
    vc_write_bits(vc_target_at(&job->sums, z, y, x), 4, is_skipped ? 0 : (uint32_t)sum);
    vc_write_bits(vc_target_at(&job->counts, z, y, x), 1, is_skipped ? 0 : (uint32_t)count);
}

VC_INLINE void box_sum_cell(const box_sum_job *job, int64_t z, int64_t y, int64_t x) {
    const vc_source *source = &job->source;
    int32_t sum = 0;
    int count = 0;
    for (int64_t dz = -job->reach_layers; dz <= job->reach_layers; dz++) {
        const int64_t layer = vc_locate_layer(&job->z, z + dz);
        for (int64_t dy = -job->reach_rows; dy <= job->reach_rows; dy++) {
            const int64_t row = vc_locate(&source->y, y + dy);
            for (int64_t dx = -job->reach_cols; dx <= job->reach_cols; dx++) {
                uint64_t bits = 0;
                if (vc_volume_read(source, &job->z, VICINAL_INT16, layer, row,
                                   vc_locate(&source->x, x + dx), &bits)) {
                    sum += box_weight(dz, dy, dx) * (int16_t)bits;
                    count++;
                }
            }
        }
    }
    box_store(job, z, y, x, sum, count);
}

VC_EXTERN vicinal_status box_sum_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
