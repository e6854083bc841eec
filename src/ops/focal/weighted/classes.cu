/* The input of a weighted fraction on the GPU: a plane of bytes, whose weighted mean it is. */
#include "engine/cuda/each.cuh"
#include "ops/focal/weighted/cells.cuh"

namespace {

struct MarkClasses {
    vc_source source;
    vc_focal_spec spec;
    vc_box box;
    uint8_t *marks;

    __device__ void operator()(int64_t i) const {
        if (i < box.rows * box.cols) {
            marks[i] =
                vc_read_center(&spec, &source, 0, box.row + i / box.cols, box.col + i % box.cols);
        }
    }
};

} // namespace

vicinal_status vc_mark_classes(vc_gpu *gpu, vc_weighted_job *job, char *memory) {
    const vc_box &results = job->target.box;
    const vc_weights &weights = job->weights;
    const vc_box box = {0, results.row - weights.rows / 2,  results.col - weights.cols / 2,
                        1, results.rows + weights.rows - 1, results.cols + weights.cols - 1};
    const MarkClasses body = {job->source, job->spec, box, (uint8_t *)memory};
    const double lookups = 3 + 2 * vc_bit_length((uint64_t)job->spec.range_count);
    job->source = {{memory, 0, box.cols, 1},
                   {},
                   {box.row, box.rows, job->source.y.whole, VICINAL_BORDER_SHRINK},
                   {box.col, box.cols, job->source.x.whole, VICINAL_BORDER_SHRINK},
                   UINT8_MAX,
                   VICINAL_HABITAT_NODATA,
                   VICINAL_UINT8,
                   false};
    return vc_for_each(gpu, box.rows * box.cols, lookups * VC_GLOBAL_COST + 400, body);
}
