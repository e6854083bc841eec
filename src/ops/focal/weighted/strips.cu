/* Weighted sums under windows too large for shared memory, in the order of arithmetic.h. A strip of
 * input rows at a time is converted into device memory, and added to the totals that it bears on.
 * So neither memory nor the length of a launch grows with the window's height. */
#include "ops/focal/weighted/cells.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int64_t MOST_CELLS = (int64_t)1 << 26; /* in the strip, and in the totals of a piece */
constexpr int64_t MOST_TAPS = 1 << 15;           /* of a thread, unless one row has more */

template <class Real> struct weighted_strip_parameters {
    vc_weighted_job job;
    vc_box piece;
    vc_box cells; /* a thread for each, counted from the corner of the piece or the strip */
    Real *totals, *strip, *row_sums;
    /* This is set once a total overflows. Until then the scaled sweep does nothing. */
    uint32_t *has_overflowed;
    int sweep;
    int64_t width, first, last; /* the strip's rows count from the top of the piece's input */
};

template <class Real>
__device__ __forceinline__ bool find_cell(const weighted_strip_parameters<Real> &p,
                                          int64_t first_block, int64_t *row, int64_t *col) {
    const vc_box box = vc_block_piece(p.cells, 1, THREADS, first_block);
    *row = box.row;
    *col = box.col + threadIdx.x;
    return threadIdx.x < box.cols && (p.sweep != VC_SWEEP_SCALED || *p.has_overflowed);
}

template <class Real>
__device__ __forceinline__ Real sum_line(const Real *cells, int64_t step, const Real *weights,
                                         int first, int end, Real sum) {
#pragma unroll 8
    for (int t = first; t < end; t++) {
        const Real weight = __ldg(weights + t);
        const Real next = fma(weight, __ldg(cells + t * step), sum);
        sum = weight != 0 ? next : sum;
    }
    return sum;
}

template <class Real>
__global__ void convert_strip(const weighted_strip_parameters<Real> p, int64_t first_block) {
    int64_t row, col;
    if (find_cell(p, first_block, &row, &col)) {
        uint64_t bits = 0;
        const bool valid = vc_read_cell(p.job.source, p.piece.layer,
                                        p.piece.row - p.job.weights.rows / 2 + p.first + row,
                                        p.piece.col - p.job.weights.cols / 2 + col, &bits);
        p.strip[row * p.width + col] =
            vc_swept_value<Real>(p.sweep, bits, p.job.source.type, valid);
    }
}

template <class Real>
__global__ void sum_along_rows(const weighted_strip_parameters<Real> p, int64_t first_block) {
    int64_t row, col;
    if (find_cell(p, first_block, &row, &col)) {
        p.row_sums[row * p.piece.cols + col] = sum_line<Real>(
            p.strip + row * p.width + col, 1,
            (const Real *)vc_weights_across(&p.job.weights, p.sweep), 0, p.job.weights.cols, 0);
    }
}

template <class Real>
__global__ void add_strip(const weighted_strip_parameters<Real> p, int64_t first_block) {
    const vc_weights &weights = p.job.weights;
    int64_t row, col;
    if (!find_cell(p, first_block, &row, &col)) {
        return;
    }
    Real *out = p.totals + (p.sweep * p.piece.rows + row) * p.piece.cols + col;
    Real total = row < p.first ? *out : 0;
    const int first = (int)vc_max(p.first - row, 0);
    const int end = (int)vc_min(p.last - row, weights.rows);
    if (weights.is_separable) {
        total = sum_line(p.row_sums + (row - p.first) * p.piece.cols + col, p.piece.cols,
                         (const Real *)vc_weights_down(&weights, p.sweep), first, end, total);
    }
    for (int64_t r = first; !weights.is_separable && r < end; r++) {
        const vc_columns used = vc_weights_columns(&weights)[r];
        total +=
            sum_line<Real>(p.strip + (row + r - p.first) * p.width + col, 1,
                           (const Real *)vc_weights_across(&weights, p.sweep) + r * weights.pitch,
                           used.first, used.end, 0);
    }
    *out = total;
    if (p.sweep == VC_SWEEP_VALUES && !isfinite(total)) {
        *p.has_overflowed = 1;
    }
}

template <class Real>
__global__ void write_results(const weighted_strip_parameters<Real> p, int64_t first_block) {
    const vc_weighted_job &job = p.job;
    int64_t row, col;
    if (!find_cell(p, first_block, &row, &col)) {
        return;
    }
    const auto total = [&](int sweep) {
        return p.totals[(sweep * p.piece.rows + row) * p.piece.cols + col];
    };
    const int64_t y = p.piece.row + row;
    const int64_t x = p.piece.col + col;
    const Real divisor = job.weights.sweeps[VC_SWEEP_WEIGHTS] ? total(VC_SWEEP_WEIGHTS) : 1;
    const Real result =
        isfinite(total(VC_SWEEP_VALUES))
            ? VC_WEIGHTED_RESULT(total(VC_SWEEP_VALUES), divisor)
            : VC_WEIGHTED_RESULT(total(VC_SWEEP_SCALED), divisor) / vc_overflow_scale<Real>();
    uint64_t bits = 0;
    vc_store_weighted<Real>(job, vc_target_at(&job.target, p.piece.layer, y, x), y, x,
                            vc_read_cell(job.source, p.piece.layer, y, x, &bits),
                            job.weights.sweeps[VC_SWEEP_COUNTS] ? (uint32_t)total(VC_SWEEP_COUNTS)
                                                                : job.spec.cells,
                            result);
}

/* Launches a thread for each cell of the rows from `top` to `bottom`, at the cost of so many
 * taps. */
template <class Real>
vicinal_status launch_rows(vc_gpu *gpu, void (*kernel)(weighted_strip_parameters<Real>, int64_t),
                           weighted_strip_parameters<Real> p, int64_t top, int64_t bottom,
                           int64_t cols, double taps) {
    const double tap = VC_GLOBAL_COST + (sizeof(Real) == 4 ? 4 : 2 * vc_gpu_limits(gpu)->fp64_cost);
    p.cells = {0, top, 0, 1, bottom - top, cols};
    const vc_launch launch = {(const void *)kernel, vc_box_pieces(&p.cells, 1, 1, THREADS), THREADS,
                              0, THREADS * (taps + 12) * tap};
    return vc_gpu_launch(gpu, &launch, &p);
}

template <class Real>
vicinal_status add_one_strip(vc_gpu *gpu, const weighted_strip_parameters<Real> &p) {
    const vc_weights &weights = p.job.weights;
    const int64_t rows = p.last - p.first;
    const int64_t cols = p.piece.cols;
    VC_TRY(launch_rows(gpu, convert_strip<Real>, p, 0, rows, cols + weights.cols - 1, 0));
    if (weights.is_separable) {
        VC_TRY(launch_rows(gpu, sum_along_rows<Real>, p, 0, rows, cols, weights.cols));
    }
    return launch_rows(gpu, add_strip<Real>, p, vc_max(p.first + 1 - weights.rows, 0),
                       vc_min(p.last, p.piece.rows), cols,
                       (double)vc_min(rows, weights.rows) *
                           (weights.is_separable ? 1 : weights.cols));
}

template <class Real> vicinal_status run_pieces(vc_gpu *gpu, const vc_weighted_job &job) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part call = context->part;
    const vc_weights &weights = job.weights;
    const vc_box &box = job.target.box;
    size_t budget = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    const int64_t room = vc_clamp((int64_t)(budget / 2 / sizeof(Real)), 4, MOST_CELLS);
    const int64_t cols = vc_min(box.cols, vc_round_up((int64_t)sqrt(room), THREADS));
    const int64_t rows = vc_clamp(room / VC_SWEEPS / cols, 1, box.rows);
    const int64_t width = cols + weights.cols - 1;
    const int64_t row_taps = weights.is_separable ? 1 : weights.cols;
    const int64_t most = row_taps * weights.rows > MOST_TAPS ? MOST_TAPS / row_taps : INT32_MAX;
    const int64_t strip = vc_clamp(vc_min(room / (width + cols), most), 1, rows + weights.rows - 1);
    const int64_t totals = VC_SWEEPS * rows * cols;
    weighted_strip_parameters<Real> p = {};
    VC_TRY(vc_gpu_scratch(gpu, (size_t)(totals + strip * (width + cols)) * sizeof(Real),
                          (char **)&p.totals));
    VC_TRY(vc_gpu_word(gpu, (void **)&p.has_overflowed));
    p.job = job;
    p.width = width;
    p.strip = p.totals + totals;
    p.row_sums = p.strip + strip * width;
    const int64_t pieces = vc_box_pieces(&box, 1, rows, cols);
    for (int64_t i = 0; i < pieces; i++) {
        p.piece = vc_box_piece(&box, 1, rows, cols, i);
        const int64_t height = p.piece.rows + weights.rows - 1;
        for (p.sweep = 0; p.sweep < VC_SWEEPS; p.sweep++) {
            const vc_part part = vc_subpart(vc_subpart(call, i, pieces), p.sweep, VC_SWEEPS);
            for (p.first = 0; weights.sweeps[p.sweep] && p.first < height; p.first = p.last) {
                p.last = vc_min(p.first + strip, height);
                context->part = {vc_subpart(part, p.first, height).start, 0};
                VC_TRY(add_one_strip(gpu, p));
            }
        }
        VC_TRY(launch_rows(gpu, write_results<Real>, p, 0, p.piece.rows, p.piece.cols, 10));
    }
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_weighted_strips(vc_gpu *gpu, const vc_weighted_job *job) {
    return job->weights.is_single ? run_pieces<float>(gpu, *job) : run_pieces<double>(gpu, *job);
}
