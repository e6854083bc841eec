/* The GPU's kernels for pixels of any type. A block converts a tile to float32 or float64 in shared
 * memory, and computes with the operations of real.h, as the CPU does. */
#include "ops/edges/cuda/real_tile.cuh"

namespace {

constexpr int COLS = 128;

template <class real, int SIZE>
__device__ __forceinline__ void sobel_column(const vc_edge_job &job, const vc_box &box,
                                             const real *pixels, vicinal_type type) {
    using M = EdgeMath<real>;
    constexpr int PITCH = COLS + 2;
    constexpr int OWN_ROWS = ROWS<real> * COLS / THREADS;
    const vc_edge_spec &spec = job.spec;
    const int c = threadIdx.x % COLS;
    const int top = threadIdx.x / COLS * OWN_ROWS;
    const int64_t x = box.col + c;
    const int64_t y = box.row + top;
    const int count = c < box.cols ? (int)box.rows - top : 0;
    const int first = x >= spec.left && x < spec.right ? spec.top > y : OWN_ROWS;
    const int last = (int)vc_min(spec.bottom - y, OWN_ROWS);
    char *out = vc_target_at(&job.targets[0], box.layer, y, x);
    char *second = vc_target_at(&job.targets[1], box.layer, y, x);
#pragma unroll 4
    for (int r = 0; r < OWN_ROWS; r++) {
        const real *center = pixels + (top + r + 1) * PITCH + c + 1;
        const auto g = M::slope_at(center - PITCH, center, center + PITCH, spec.side, spec.middle);
        const bool is_framed = r >= first && r < last;
        const real value = spec.result == VC_GRADIENT ? g.x : M::magnitude_of(g, spec.is_l2);
        if (r < count) {
            const uint64_t bits = SIZE == 1 ? 255 * (value > (real)spec.low && !g.is_hole)
                                            : M::result_bits(value, g.is_hole, type);
            vc_write_bits(out, SIZE, is_framed ? bits : 0);
        }
        if (r < count && SIZE > 1 && spec.result == VC_GRADIENT) {
            vc_write_bits(second, SIZE, is_framed ? M::result_bits(g.y, g.is_hole, type) : 0);
        }
        out += job.targets[0].cells.row_stride;
        second += job.targets[1].cells.row_stride;
    }
}

template <class real>
__global__ void __launch_bounds__(THREADS) sobel_reals(const vc_edge_job job, int64_t first_block) {
    __shared__ real pixels[(ROWS<real> + 2) * (COLS + 2)];
    const vc_box box = vc_block_piece(job.targets[0].box, ROWS<real>, COLS, first_block);
    load(job.source, {box.layer, box.row - 1, box.col - 1, (int)box.rows + 2, COLS + 2}, pixels);
    const vicinal_type type = job.targets[0].type;
    constexpr bool IS_SINGLE = sizeof(real) == 4;
    if (type == VICINAL_UINT8) {
        sobel_column<real, 1>(job, box, pixels, VICINAL_UINT8);
    } else if (vc_type_is_float(type)) {
        sobel_column<real, sizeof(real)>(job, box, pixels,
                                         IS_SINGLE ? VICINAL_FLOAT32 : VICINAL_FLOAT64);
    } else if (IS_SINGLE && type == VICINAL_INT16) {
        sobel_column<real, 2>(job, box, pixels, VICINAL_INT16);
    } else {
        sobel_column<real, sizeof(real)>(job, box, pixels,
                                         IS_SINGLE ? VICINAL_INT32 : VICINAL_INT64);
    }
}

/* Each thread computes the magnitudes down a column, and keeps their sectors for the second pass,
 * which classifies the pixels. The block's first threads also take the halo's columns. */
template <class real>
__global__ void __launch_bounds__(THREADS) canny_reals(const vc_edge_job job, int64_t first_block) {
    using M = EdgeMath<real>;
    constexpr int PITCH = COLS + 4;
    constexpr int OWN_ROWS = ROWS<real> * COLS / THREADS;
    __shared__ real pixels[(ROWS<real> + 4) * PITCH];
    __shared__ real magnitudes[(ROWS<real> + 2) * PITCH];
    const vc_edge_spec &spec = job.spec;
    const vc_box box = vc_block_piece(job.targets[0].box, ROWS<real>, COLS, first_block);
    load(job.source, {box.layer, box.row - 2, box.col - 2, (int)box.rows + 4, PITCH}, pixels);

    const int first_row = (int)vc_max(spec.top - box.row, -1);
    const int last_row = (int)vc_min(spec.bottom - box.row, ROWS<real> + 1);
    const int first_col = (int)vc_max(spec.left - box.col, -1);
    const int last_col = (int)vc_min(spec.right - box.col, COLS + 1);
    const auto measure = [&](int r, int c, real &magnitude) {
        const real *center = pixels + (r + 2) * PITCH + c + 2;
        const auto g = M::slope_at(center - PITCH, center, center + PITCH, 1, 2);
        const bool is_framed =
            (r >= first_row) & (r < last_row) & (c >= first_col) & (c < last_col);
        magnitude = M::magnitude_of(g, spec.is_l2);
        magnitude = is_framed & !g.is_hole ? magnitude : 0;
        return M::sector_of(g);
    };
    const int c = threadIdx.x % COLS;
    const int top = threadIdx.x / COLS * OWN_ROWS;
    real sectors[OWN_ROWS];
#pragma unroll
    for (int r = 0; r < OWN_ROWS; r++) {
        sectors[r] = measure(top + r, c, magnitudes[(top + r + 1) * PITCH + c + 1]);
    }
    const int outer = top ? ROWS<real> : -1;
    measure(outer, c, magnitudes[(outer + 1) * PITCH + c + 1]);
    if (threadIdx.x < 2 * (ROWS<real> + 2)) {
        const int side = threadIdx.x % 2 ? COLS : -1;
        measure((int)threadIdx.x / 2 - 1, side, magnitudes[threadIdx.x / 2 * PITCH + side + 1]);
    }
    __syncthreads();

    uint32_t weak = 0; /* lane r keeps row r */
    uint32_t strong = 0;
#pragma unroll
    for (int r = 0; r < OWN_ROWS; r++) {
        const real *center = magnitudes + (top + r + 1) * PITCH + c + 1;
        const uint8_t found = M::class_at(center - PITCH, center, center + PITCH, sectors[r],
                                          (real)spec.low, (real)spec.high);
        const uint32_t weak_row = __ballot_sync(VC_ALL_LANES, found != VC_NO_EDGE);
        const uint32_t strong_row = __ballot_sync(VC_ALL_LANES, found == VC_STRONG);
        weak = vc_lane() == r ? weak_row : weak;
        strong = vc_lane() == r ? strong_row : strong;
    }
    if (vc_lane() < min(OWN_ROWS, (int)box.rows - top) && c - vc_lane() < box.cols) {
        const int64_t at =
            vc_word_index(&job.planes, box.layer, box.row + top + vc_lane(), box.col + c);
        job.planes.weak[at] = weak;
        job.planes.strong[at] = strong;
    }
}

template <class real> vicinal_status launch_edges(vc_gpu *gpu, const vc_edge_job *job) {
    const auto kernel = job->spec.result == VC_CANNY ? canny_reals<real> : sobel_reals<real>;
    const vc_launch launch = {(const void *)kernel,
                              vc_box_pieces(&job->targets[0].box, 1, ROWS<real>, COLS), THREADS, 0,
                              ROWS<real> * COLS * (200 + 80 * step_cost<real>(gpu))};
    vc_note_method(vc_gpu_context(gpu), "edge_reals");
    return vc_gpu_launch(gpu, &launch, job);
}

} // namespace

vicinal_status vc_edges_of_reals(vc_gpu *gpu, const vc_edge_job *job) {
    return vc_type_fits_float(job->source.type) ? launch_edges<float>(gpu, job)
                                                : launch_edges<double>(gpu, job);
}
