#include "engine/cuda/each.cuh"
#include "ops/objects/label/sweeps.h"

namespace {

struct SweepStretch {
    vc_sweep sweep;
    vc_box box;
    int32_t length;

    __device__ void operator()(int64_t z, int64_t y, int64_t index) const {
        const int64_t x = box.col + index * length;
        vc_sweep_stretch(&sweep, (int32_t)z, (int32_t)y, (int32_t)x,
                         (int32_t)vc_min(x + length, box.col + box.cols));
    }
};

bool reads(const vc_sweep *s, int array) {
    return s->kind == VC_PAINT
               ? array == VC_OBJECT_VALUES
               : s->kind == VC_FIND_NEIGHBORS && (array == VC_SIZES || array == VC_ORDERS);
}

bool fills(const vc_sweep *s, int array) {
    return s->kind == VC_TALLY ? array == VC_SIZES || (array == VC_OBJECT_VALUES && s->reads_values)
                               : s->kind == VC_FIND_NEIGHBORS && array == VC_LARGEST;
}

} // namespace

vicinal_status vc_sweep_cuda(const vc_object_job *job, const vc_sweep *sweep) {
    vc_gpu *gpu = job->gpu;
    const size_t bytes = 8 * ((size_t)sweep->count + 1);
    SweepStretch body = {*sweep, vc_swept_box(sweep), sweep->kind == VC_PAINT ? 4 : 32};
    vc_counter **arrays = body.sweep.arrays;
    char *memory = nullptr;
    VC_TRY(vc_store_reserve(job->context, job->place, VC_OBJECT_STORE, 3 * bytes, &memory));
    for (int i = 0; i < VC_OBJECT_ARRAYS; i++) {
        const bool is_used = arrays[i] && (reads(sweep, i) || fills(sweep, i));
        arrays[i] = is_used ? (vc_counter *)memory : nullptr;
        memory += is_used ? bytes : 0;
        VC_TRY(!is_used          ? VICINAL_OK
               : reads(sweep, i) ? vc_gpu_write(gpu, arrays[i], sweep->arrays[i], bytes)
                                 : vc_gpu_fill(gpu, arrays[i], 0, bytes));
    }
    vc_box stretches = body.box;
    stretches.col = 0;
    stretches.cols = vc_ceil_div(stretches.cols, body.length);
    const double reads_a_cell = sweep->kind != VC_FIND_NEIGHBORS ? 8
                                : sweep->field.sides[VC_Z] > 1   ? 120
                                                                 : 40;
    VC_TRY(vc_for_each_cell(gpu, stretches, body.length * reads_a_cell * VC_GLOBAL_COST, body));
    for (int i = 0; i < VC_OBJECT_ARRAYS; i++) {
        VC_TRY(fills(sweep, i) ? vc_gpu_read(gpu, sweep->arrays[i], arrays[i], bytes) : VICINAL_OK);
    }
    return VICINAL_OK;
}
