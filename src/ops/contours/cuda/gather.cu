/* Opening a caller's batch on the GPU: one with gaps or separate arrays is copied into pairs. */
#include "base/cell.h"
#include "ops/contours/cuda/points.cuh"

namespace {

constexpr int SUMMED = 256;

struct Gathering {
    vicinal_contours input;
    int64_t *offsets;
    VcTally *tally;
    vc_sums sums;
};

struct SumCounts : Gathering {
    __device__ void operator()(int64_t number) const {
        int64_t count = 0;
        const int64_t fault =
            number < input.count ? vc_check_offsets(&input, number, &count) : VC_NO_FAULT;
        if (fault != VC_NO_FAULT) {
            vc_atomic_raise(&tally->bad_offsets, ~(vc_counter)fault);
        }
        const vc_counter before = vc_launch_sums(sums, number / SUMMED, count, &tally->kept);
        if (number <= input.count) {
            offsets[number] = (int64_t)before;
        }
    }
};

struct AddBases : Gathering {
    __device__ void operator()(int64_t number) const {
        if (number <= input.count) {
            offsets[number] += (int64_t)sums.bases[number / SUMMED];
        }
    }
};

struct Copy {
    vicinal_contours input, room;

    __device__ void operator()(const vc_contour_batch &, vc_contour c, int32_t i) const {
        const int64_t from = vc_read_offset(&input, input.offsets, c.number) + i;
        vc_copy_point(room.x, NULL, c.begin + i, input.x, input.y, from, vc_type_size(input.type));
        if (input.index) {
            room.index[c.begin + i] = input.index[from];
        }
    }
};

vicinal_status gather(vc_work *work, const vicinal_contours *input) {
    vc_gpu *gpu = work->engine->gpu;
    Gathering g = {*input, NULL, NULL, {NULL, NULL, input->count / SUMMED + 1}};
    VC_TRY(VcRoom::lay_out(work->engine, VC_GATHERED_OFFSETS_STORE, [&](VcRoom &room) {
        room.take(g.offsets, input->count + 1);
        room.take(g.tally, 1);
        room.take(g.sums.bases, g.sums.blocks + 1);
    }));
    g.sums.finished = &g.tally->finished;
    VcTally found;
    VC_TRY(vc_clear(gpu, g.tally, 1));
    VC_TRY(vc_for_each<SUMMED>(gpu, input->count + 1, 400, SumCounts{g}));
    VC_TRY(vc_for_each(gpu, input->count + 1, 4 * VC_GLOBAL_COST, AddBases{g}));
    VC_TRY(vc_gpu_read(gpu, &found, g.tally, sizeof found));
    if (found.bad_offsets) {
        work->fault = (int64_t)~found.bad_offsets;
        return VICINAL_OK;
    }
    vicinal_contours room;
    VcPoints points;
    work->batch.offsets = g.offsets;
    VC_TRY(vc_gathering_room(work, input, (int64_t)found.kept, &room));
    VC_TRY(vc_prepare_points(work, &points));
    return vc_for_points(work, points, 10 * VC_GLOBAL_COST, Copy{*input, room});
}

} // namespace

vicinal_status vc_open_cuda(vc_work *work, const vicinal_contours *input, bool prunes_first) {
    if (vc_needs_gathering(input) || (uintptr_t)input->x % (2 * vc_type_size(input->type))) {
        VC_TRY(gather(work, input));
    }
    return prunes_first || work->fault != VC_NO_FAULT ? VICINAL_OK
                                                      : vc_select_cuda(work, VC_KEEP_ALL);
}
