/* Window sums of 64-bit words in device memory, for windows too large for shared memory. The caller
 * turns each cell into one word for each of some planes, and makes a result from a window's sum in
 * each plane. Its `Planes` has these members:
 *
 *   count()                              of the planes
 *   sum_bits(plane)                      no window's sum reaches 2 to this power in magnitude
 *   word(spec, plane, bits, type)        of a valid cell; an invalid one has 0
 *
 * A plane is summed from a summed-area table (wide_table.cuh) if the window has few corners, and
 * else by a transform (wide_transform.cuh), whose cost does not depend on the window's shape. */
#pragma once

#include "sums/cuda/wide_table.cuh"
#include "sums/cuda/wide_transform.cuh"

constexpr int64_t VC_MOST_WIDE_SCRATCH = (int64_t)1 << 30;

/* Calls finish(piece) when the sums of a piece of the target are complete. */
template <class Planes, class Finish>
vicinal_status vc_wide_sums(vc_gpu *gpu, const vc_focal_job &job, const Planes &planes,
                            Finish finish) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part call = context->part;
    const vc_box &box = job.target.box;
    size_t budget = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    const int64_t room = vc_min((int64_t)budget, VC_MOST_WIDE_SCRATCH);
    const int count = planes.count();
    VcWideLayout layout;
    vc_transform_size size;
    const bool transforms = vc_size_transform(gpu, &job, count, room, &size, &layout);
    if (!transforms) {
        layout = vc_lay_out_table(job, count, room);
    }
    const int64_t plane_bytes = vc_round_up(8 * layout.rows * layout.cols * count, 64);
    char *scratch = NULL;
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(plane_bytes + layout.bytes), &scratch));
    char *memory = scratch + plane_bytes;
    VcWidePiece<Planes> p = {job, planes, {}, (int64_t *)scratch};
    vc_note_method(context, transforms ? "window_transform" : "focal_wide");
    context->part.share = 0;
    if (transforms) {
        int primes = 0;
        for (int plane = 0; plane < count; plane++) {
            primes = (int)vc_max(primes, vc_primes_for(planes.sum_bits(plane)));
        }
        VC_TRY(vc_prepare_spectra(gpu, &job.footprint, &size, primes, memory));
    }
    const int64_t pieces = vc_box_pieces(&box, 1, layout.rows, layout.cols);
    for (int64_t i = 0; i < pieces; i++) {
        const vc_part part = vc_subpart(call, i, pieces);
        p.box = vc_box_piece(&box, 1, layout.rows, layout.cols, i);
        for (p.plane = 0; p.plane < count; p.plane++) {
            context->part = vc_subpart(part, p.plane, count);
            VC_TRY(transforms ? vc_transform_plane(gpu, p, size, memory)
                              : vc_sum_from_table(gpu, p, layout, memory));
        }
        context->part = {part.start + part.share, 0};
        VC_TRY(finish(p));
    }
    return VICINAL_OK;
}

constexpr int VC_SURVEY_THREADS = 256;
constexpr int VC_SURVEY_ROWS = 64;
constexpr int VC_SURVEY_COLS = 192;

template <class Survey> struct VcSurveying {
    vc_focal_job job;
    vc_box input;
    Survey *found;
};

template <class Survey>
__global__ void __launch_bounds__(VC_SURVEY_THREADS)
    vc_survey_cells(const VcSurveying<Survey> p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.input, VC_SURVEY_ROWS, VC_SURVEY_COLS, first_block);
    Survey own = {};
    if (p.job.source.y.border == VICINAL_BORDER_CONSTANT) {
        own.take(p.job.spec, 0, VICINAL_UINT8);
    }
    vc_load_tile(p.job.source, {box.layer, box.row, box.col, (int)box.rows, (int)box.cols},
                 [&](int, int, uint64_t bits, vicinal_type type, bool valid) {
                     if (valid) {
                         own.take(p.job.spec, bits, type);
                     }
                 });
    VC_UNROLL for (int i = 0; i < VC_COUNT(own.keys); i++) {
        const uint32_t key = vc_block_max(own.keys[i]);
        if (threadIdx.x == 0) {
            atomicMax(&p.found->keys[i], key);
        }
    }
}

/* Surveys all the cells that a job reads, and waits for the answer. A survey's findings are its
 * `keys`, which begin at 0, and of which take(spec, bits, type) keeps the greatest. */
template <class Survey>
vicinal_status vc_survey_input(vc_gpu *gpu, const vc_focal_job &job, Survey *found) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part call = context->part;
    const vc_box &box = job.target.box;
    const vc_axis y = vc_axis_needed(&job.source.y, box.row, box.rows, 1, job.footprint.reach_rows);
    const vc_axis x = vc_axis_needed(&job.source.x, box.col, box.cols, 1, job.footprint.reach_cols);
    VcSurveying<Survey> p = {job, {box.layer, y.first, x.first, box.layers, y.length, x.length}};
    const vc_launch launch = {
        (const void *)vc_survey_cells<Survey>,
        vc_box_pieces(&p.input, 1, VC_SURVEY_ROWS, VC_SURVEY_COLS), VC_SURVEY_THREADS, 0,
        VC_SURVEY_ROWS * VC_SURVEY_COLS * (VC_WIDE_CELL_COST + 6 * vc_gpu_limits(gpu)->fp64_cost)};
    VC_TRY(vc_gpu_scratch(gpu, sizeof *found, (char **)&p.found));
    VC_TRY(vc_gpu_fill(gpu, p.found, 0, sizeof *found));
    context->part.share = 0;
    VC_TRY(vc_gpu_launch(gpu, &launch, &p));
    context->part = call;
    return vc_gpu_read(gpu, found, p.found, sizeof *found);
}
