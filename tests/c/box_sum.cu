/* The kernel of test_volume.c's operation, with a thread for each result. */
#include "box_sum.h"
#include "engine/cuda/each.cuh"

struct BoxSum {
    box_sum_job job;
    int64_t cells;

    __device__ void operator()(int64_t index) const {
        if (index < cells) {
            const vc_box cell = vc_box_piece(&job.sums.box, 1, 1, 1, index);
            box_sum_cell(&job, cell.layer, cell.row, cell.col);
        }
    }
};

vicinal_status box_sum_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const int64_t cells = vc_box_pieces(&grid->targets[0].box, 1, 1, 1);
    return vc_for_each(gpu, cells, 200 * VC_GLOBAL_COST, BoxSum{box_sum_job_of(grid), cells});
}
