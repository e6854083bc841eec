/* Launches the kernels for the means, medians and extremes of small squares. */
#include "ops/focal/squares/statistics.cuh"

namespace {

template <template <int> class Stat>
vicinal_status launch(vc_gpu *gpu, const VcWordJob &job, double cost) {
    return job.spec.cells == 9 ? vc_launch_squares<Stat<3>>(gpu, job, cost)
                               : vc_launch_squares<Stat<5>>(gpu, job, cost);
}

} // namespace

bool vc_squares_suit_gpu(const vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_spec &spec = ((const vc_focal_plan *)grid->plan)->spec;
    const vicinal_type source = grid->source.type;
    const vicinal_type target = grid->targets->type;
    if (!vc_small_square(grid) || !vc_words_suit(grid) ||
        vc_gpu_limits(gpu)->block_shared < VC_SQUARE_BYTES) {
        return false;
    }
    if (vc_has_square_medians(grid)) {
        return target == source || (vc_type_is_float(target) && !vc_type_is_float(source));
    }
    return spec.stat == VICINAL_STAT_MEAN ? target == source || target == VICINAL_FLOAT32
                                          : VcExtremeWords::suit(grid);
}

vicinal_status vc_squares_cuda(vc_gpu *gpu, const vc_grid *grid) {
    VcWordJob job = vc_word_job(grid, VC_SQUARE_ROWS);
    const double cost = 2 * VC_GLOBAL_COST + 12.0 * job.spec.cells;
    job.flip = VcKeyWords::flip_of(job);
    vc_note_method(vc_gpu_context(gpu), "square_windows");
    if (job.spec.stat != VICINAL_STAT_MEAN) {
        return vc_is_quantile(job.spec.stat) ? launch<VcSquareMedian>(gpu, job, cost)
                                             : launch<VcSquareExtreme>(gpu, job, cost);
    }
    return job.size < 4
               ? launch<VcSquareMean>(gpu, job, cost)
               : launch<VcSquareFloatMean>(gpu, job, 5 * cost + 20 * vc_gpu_limits(gpu)->fp64_cost);
}
