/* Canny's Gaussian smoothing on the GPU: first along rows, from the source, and then along columns.
 * Each sum is added from the center outward, as in the reference, so it has the same bits. */
#include "engine/view.h"
#include "ops/edges/cuda/real_tile.cuh"

namespace {

struct Smoothing {
    vc_source source;
    vc_target rows, image;
    const void *weights;
    int radius, tile_rows;
};

/* Computes COUNT weighted sums, whose centers lie `apart` from one another, over pixels that lie
 * `step` apart. */
template <class real, int COUNT>
__device__ __forceinline__ void smooth(const Smoothing &s, const real *center, int64_t step,
                                       int apart, real (&sums)[COUNT]) {
    const real *weights = (const real *)s.weights;
    const real *before = center;
    const real *after = center;
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        sums[k] = __ldg(weights) * center[k * apart];
    }
#pragma unroll 2
    for (int i = 1; i <= s.radius; i++) {
        before -= step;
        after += step;
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            sums[k] += __ldg(weights + i) * (before[k * apart] + after[k * apart]);
        }
    }
}

constexpr int SMOOTH_COLS = 160;
constexpr int EACH = SMOOTH_COLS / VC_WARP;

template <class real>
__device__ __forceinline__ void store_sums(const vc_target &target, const vc_box &box, int r,
                                           const real (&sums)[EACH]) {
    real *out = (real *)vc_target_at(&target, box.layer, box.row + r, box.col) + vc_lane();
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        out[k * VC_WARP] = sums[k];
    }
}

template <class real>
__global__ void __launch_bounds__(THREADS) smooth_rows(const Smoothing s, int64_t first_block) {
    extern __shared__ double shared[];
    real *pixels = (real *)shared;
    const int pitch = SMOOTH_COLS + 2 * s.radius;
    const vc_box box = vc_block_piece(s.rows.box, s.tile_rows, SMOOTH_COLS, first_block);
    load(s.source, {box.layer, box.row, box.col - s.radius, (int)box.rows, pitch}, pixels);
    for (int r = vc_warp(); r < box.rows; r += vc_warps()) {
        real sums[EACH];
        smooth(s, pixels + r * pitch + s.radius + vc_lane(), 1, VC_WARP, sums);
        store_sums(s.rows, box, r, sums);
    }
}

template <class real>
__global__ void __launch_bounds__(THREADS) smooth_columns(const Smoothing s, int64_t first_block) {
    const vc_box box = vc_block_piece(s.image.box, ROWS<real>, SMOOTH_COLS, first_block);
    for (int r = vc_warp(); r < box.rows; r += vc_warps()) {
        real sums[EACH];
        smooth(s, (const real *)vc_target_at(&s.rows, box.layer, box.row + r, box.col) + vc_lane(),
               s.rows.cells.row_stride / (int64_t)sizeof(real), VC_WARP, sums);
        store_sums(s.image, box, r, sums);
    }
}

/* A buffer for a box and its margin, with rows that are padded to whole tiles. */
vc_target smoothed(const vc_edge_job &job, vc_box box, int64_t more_rows, char *memory) {
    const vicinal_type type = vc_edge_arithmetic(job.source.type);
    const int size = vc_type_size(type);
    box = {box.layer,  box.row - 2 - more_rows,      box.col - 2,
           box.layers, box.rows + 4 + 2 * more_rows, box.cols + 4};
    return {vc_dense_cells(memory, box.rows, vc_round_up(box.cols, SMOOTH_COLS) * size, size), box,
            type};
}

int64_t bytes_of(const vc_target &target) { return target.box.layers * target.cells.layer_stride; }

template <class real> vicinal_status launch_smoothing(vc_gpu *gpu, Smoothing &s) {
    const int64_t row_bytes = (SMOOTH_COLS + 2 * s.radius) * sizeof(real);
    s.tile_rows = (int)vc_clamp((40 << 10) / row_bytes, 1, ROWS<real>);
    const double row_cost =
        SMOOTH_COLS * (100 + s.radius * (2 * VC_GLOBAL_COST + 3 * step_cost<real>(gpu)));
    const vc_launch rows = {(const void *)smooth_rows<real>,
                            vc_box_pieces(&s.rows.box, 1, s.tile_rows, SMOOTH_COLS), THREADS,
                            (size_t)(s.tile_rows * row_bytes), vc_max(s.tile_rows, 8) * row_cost};
    const vc_launch columns = {(const void *)smooth_columns<real>,
                               vc_box_pieces(&s.image.box, 1, ROWS<real>, SMOOTH_COLS), THREADS, 0,
                               ROWS<real> * row_cost};
    VC_TRY(vc_gpu_launch(gpu, &rows, &s));
    return vc_gpu_launch(gpu, &columns, &s);
}

} // namespace

int64_t vc_smooth_bytes(const vc_edge_job *job, const vc_box *box) {
    return bytes_of(smoothed(*job, *box, job->spec.radius, nullptr)) +
           bytes_of(smoothed(*job, *box, 0, nullptr));
}

vicinal_status vc_smooth(vc_gpu *gpu, vc_edge_job *job, char *scratch) {
    const vc_box &box = job->targets[0].box;
    const vc_target rows = smoothed(*job, box, job->spec.radius, scratch);
    const vc_target image = smoothed(*job, box, 0, scratch + bytes_of(rows));
    Smoothing s = {job->source, rows, image, job->spec.weights, job->spec.radius, 0};
    job->source = {image.cells,
                   {},
                   {image.box.row, image.box.rows, job->source.y.whole, VICINAL_BORDER_SHRINK},
                   {image.box.col, image.box.cols, job->source.x.whole, VICINAL_BORDER_SHRINK},
                   0,
                   1,
                   image.type,
                   false};
    job->source.cells.data -= box.layer * image.cells.layer_stride;
    return image.type == VICINAL_FLOAT32 ? launch_smoothing<float>(gpu, s)
                                         : launch_smoothing<double>(gpu, s);
}
