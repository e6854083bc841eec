/* The kernels of the transform that do not depend on the cells, and the choice of its size. */
#include "sums/cuda/transform.cuh"

#include "engine/cuda/each.cuh"

namespace {

/* Each has a root of unity of order 2^22, which is a power of the generator. */
constexpr struct {
    uint32_t prime, generator;
} primes[VC_PRIMES] = {{998244353, 3}, {985661441, 3}, {943718401, 7}};

constexpr int64_t TWIDDLE_BYTES = 2 * VC_TWIDDLES * sizeof(VcFactor);
constexpr uint32_t LEAST_CELLS = 64; /* so that a word has fewer than 59 bits */

__host__ __device__ uint32_t power(uint64_t base, uint32_t exponent, uint32_t prime) {
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base = base * base % prime) {
        result = exponent % 2 ? result * base % prime : result;
    }
    return (uint32_t)result;
}

/* Twiddles are in the order of reversed bits, so that one table serves every length. */
struct MakeTwiddles {
    VcFactor *twiddles;
    uint32_t prime, root;

    __device__ void operator()(int64_t i) const {
        uint32_t reversed = 0;
        for (int bit = 1; bit < VC_TWIDDLES; bit *= 2) {
            reversed = 2 * reversed + ((i & bit) != 0);
        }
        const uint32_t exponent = i < VC_TWIDDLES ? reversed : 2 * VC_TWIDDLES - reversed;
        twiddles[i] = VcFactor::of(power(root, exponent, prime), prime);
    }
};

struct window_parameters {
    VcTransform t;
    vc_footprint footprint;
    uint32_t weight; /* of a cell; it undoes the factors that the product and the inverse bring */
};

/* The window is mirrored and moved so that a tile's results begin at its first row and column. */
__global__ void __launch_bounds__(VC_TRANSFORM_THREADS, 3)
    transform_window(const window_parameters p, int64_t first_block) {
    const VcLines lines(p.t.col_bits);
    const vc_footprint &footprint = p.footprint;
    const int top = (int)(first_block + blockIdx.x) * VC_LINES;
    for (int i = threadIdx.x; i < 1 << lines.bits; i += blockDim.x) {
        lines[i] = {};
    }
    __syncthreads();
    for (int first = vc_warp() * VC_WARP; first < footprint.span_count; first += blockDim.x) {
        const auto line_of = [&](int dy) {
            return (-(dy + footprint.reach_rows) & ((1 << p.t.row_bits) - 1)) - top;
        };
        const int own = first + vc_lane();
        const bool is_here =
            own < footprint.span_count && (unsigned)line_of(footprint.spans[own].dy) < VC_LINES;
        for (unsigned here = __ballot_sync(VC_ALL_LANES, is_here); here; here &= here - 1) {
            const vc_span span = footprint.spans[first + __ffs((int)here) - 1];
            for (int dx = span.first + vc_lane(); dx <= span.last; dx += VC_WARP) {
                lines[-(dx + footprint.reach_cols) & ((1 << lines.bits) - 1)].at[line_of(span.dy)] =
                    p.weight;
            }
        }
    }
    lines.transform<true>(p.t);
    lines.exchange<true>(p.t, p.t.spectrum, top);
}

/* A block takes one panel. For the window it leaves the spectrum, and for a tile its product with
 * the window's, transformed back. */
template <bool IS_WINDOW>
__global__ void __launch_bounds__(VC_TRANSFORM_THREADS, 3)
    transform_columns(const VcTransform t, int64_t first_block) {
    const VcLines lines(t.row_bits);
    const int64_t start = (first_block + blockIdx.x) << t.row_bits;
    VcResidues *panel = (IS_WINDOW ? t.spectrum : t.tiles) + start;
    const VcResidues *spectrum = t.spectrum + (start & (t.cells() / VC_LINES - 1));
    for (int i = threadIdx.x; i < 1 << lines.bits; i += blockDim.x) {
        vc_start_copy(&lines[i], panel + i);
    }
    vc_finish_copies();
    lines.transform<true>(t);
#pragma unroll 4
    for (int i = threadIdx.x; i < 1 << lines.bits; i += blockDim.x) {
        VcResidues four = lines[i];
        if (IS_WINDOW) {
            VC_UNROLL for (uint32_t &a : four.at) {
                a = vc_below(vc_below(a, 2 * t.prime), t.prime);
            }
            panel[i] = four;
            continue;
        }
        const uint4 read = __ldg((const uint4 *)spectrum + i);
        const uint32_t by[] = {read.x, read.y, read.z, read.w};
        VC_UNROLL for (int k = 0; k < VC_LINES; k++) { /* Montgomery's product */
            const uint64_t product = (uint64_t)four.at[k] * by[k];
            four.at[k] = (uint32_t)(product >> 32) -
                         __umulhi((uint32_t)product * t.inverse, t.prime) + t.prime;
        }
        lines[i] = four;
    }
    if (!IS_WINDOW) {
        lines.transform<false>(t);
        for (int i = threadIdx.x; i < t.rows; i += blockDim.x) {
            panel[i] = lines[i];
        }
    }
}

struct sums_parameters {
    VcTransform t;
    int64_t rows, cols;
    int64_t *sums;
};

/* A block takes four rows of results in one tile. */
__global__ void __launch_bounds__(VC_TRANSFORM_THREADS, 3)
    restore_rows(const sums_parameters p, int64_t first_block) {
    const VcTransform &t = p.t;
    const VcLines lines(t.col_bits);
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t across = (uint32_t)vc_ceil_div(p.cols, t.cols);
    const uint32_t groups = (uint32_t)vc_ceil_div(p.rows, VC_LINES);
    const int row = (int)(block % groups) * VC_LINES;
    const int64_t left = (int64_t)(block / groups) * t.cols;
    const int64_t tile = (int64_t)(row / t.rows) * across + block / groups;
    lines.exchange<false>(t, t.tiles + tile * (t.cells() / VC_LINES), row % t.rows);
    lines.transform<false>(t);
    int64_t *sums = p.sums + row * p.cols + left;
    const int rows = (int)vc_min(p.rows - row, VC_LINES);
#pragma unroll 2
    for (int i = threadIdx.x; i < (int)vc_min(t.cols, p.cols - left); i += blockDim.x) {
        const VcResidues four = lines[i];
        int64_t known[VC_LINES];
        VC_UNROLL for (int k = 0; k < VC_LINES; k++) {
            known[k] = t.earlier > 1 && k < rows ? sums[k * p.cols + i] : 0;
        }
        VC_UNROLL for (int k = 0; k < VC_LINES; k++) {
            if (k < rows) {
                sums[k * p.cols + i] = t.extended(known[k], four.at[k]);
            }
        }
    }
}

int64_t prime_bytes(const vc_transform_size &size) { return TWIDDLE_BYTES + 4 * size.cells(); }

} // namespace

/* Times are in picoseconds on an H100. A table costs each result about 15 and 0.4 for each pair of
 * corners. A transform costs each cell of a tile about 10. */
bool vc_size_transform(const vc_gpu *gpu, const vc_focal_job *job, int planes, int64_t room,
                       vc_transform_size *size, VcWideLayout *layout) {
    const vc_footprint &footprint = job->footprint;
    const vc_box &box = job->target.box;
    double least = (15 + 0.4 * footprint.pair_count) * (double)box.rows * (double)box.cols;
    bool is_found = false;
    for (int row_bits = VC_LEAST_LENGTH_BITS; row_bits <= VC_MOST_LENGTH_BITS; row_bits++) {
        for (int col_bits = VC_LEAST_LENGTH_BITS; col_bits <= VC_MOST_LENGTH_BITS; col_bits++) {
            const vc_transform_size s = {
                row_bits, col_bits,
                (int)vc_max((1 << row_bits) - 2 * (int64_t)footprint.reach_rows, 0) / VC_LINES *
                    VC_LINES,
                (int)vc_max((1 << col_bits) - 2 * (int64_t)footprint.reach_cols, 0)};
            const int64_t fixed = VC_PRIMES * prime_bytes(s);
            const int64_t fitting =
                (room - fixed - 64) / (4 * s.cells() + 8LL * planes * s.rows * s.cols);
            if (!s.rows || !s.cols || fitting < 1 || footprint.cells < LEAST_CELLS ||
                VcLines::bytes((int)vc_max(row_bits, col_bits)) + 2048 >
                    vc_gpu_limits(gpu)->block_shared) {
                continue;
            }
            const int64_t across = vc_ceil_div(box.cols, s.cols);
            const int64_t down = vc_ceil_div(box.rows, s.rows);
            const double time = ((double)(across * down) + 0.5 / (double)box.layers) *
                                (double)s.cells() * (5 + 0.25 * (row_bits + col_bits));
            if (time < least) {
                const int64_t in_row = vc_min(across, fitting);
                const int64_t in_column = vc_ceil_div(down, vc_ceil_div(down, fitting / in_row));
                least = time;
                is_found = true;
                *size = s;
                *layout = {vc_min(in_column * s.rows, box.rows), vc_min(in_row * s.cols, box.cols),
                           fixed + in_row * in_column * 4 * s.cells()};
            }
        }
    }
    return is_found;
}

VcTransform vc_transform_of(const vc_transform_size &size, int index, char *memory) {
    const uint32_t prime = primes[index].prime;
    VcTransform t = {size, prime, 2 - prime, VcFactor::of((1U << 30) % prime, prime), {}, 1};
    for (int i = 0; i < index; i++) {
        t.earlier *= primes[i].prime;
    }
    t.undoes = VcFactor::of(power((uint64_t)t.earlier % prime, prime - 2, prime), prime);
    t.twiddles = (VcFactor *)(memory + index * prime_bytes(size));
    t.spectrum = (VcResidues *)(t.twiddles + 2 * VC_TWIDDLES);
    t.tiles = (VcResidues *)(memory + VC_PRIMES * prime_bytes(size));
    return t;
}

vicinal_status vc_launch_lines(vc_gpu *gpu, const void *kernel, const void *parameters,
                               int64_t lines, int bits, double cost) {
    const vc_launch launch = {kernel, vc_ceil_div(lines, VC_LINES),
                              (int)vc_clamp(1 << (bits - 3), VC_WARP, VC_TRANSFORM_THREADS),
                              VcLines::bytes(bits),
                              (VC_LINES << bits) * (cost + 2 * VC_GLOBAL_COST + 20 * bits)};
    return vc_gpu_launch(gpu, &launch, parameters);
}

vicinal_status vc_prepare_spectra(vc_gpu *gpu, const vc_footprint *footprint,
                                  const vc_transform_size *size, int count, char *memory) {
    for (int i = 0; i < count; i++) {
        const VcTransform t = vc_transform_of(*size, i, memory);
        const uint32_t root =
            power(primes[i].generator, (t.prime - 1) / (2 * VC_TWIDDLES), t.prime);
        const window_parameters p = {t, *footprint, 1U << (32 - t.row_bits - t.col_bits)};
        VC_TRY(
            vc_for_each<64>(gpu, 2 * VC_TWIDDLES, 4000, MakeTwiddles{t.twiddles, t.prime, root}));
        VC_TRY(vc_launch_lines(gpu, (const void *)transform_window, &p, 1 << t.row_bits, t.col_bits,
                               VC_GLOBAL_COST * (double)footprint->span_count / (1 << t.col_bits)));
        VC_TRY(vc_launch_lines(gpu, (const void *)transform_columns<true>, &t, 1 << t.col_bits,
                               t.row_bits, 0));
    }
    return VICINAL_OK;
}

vicinal_status vc_convolve_tiles(vc_gpu *gpu, const VcTransform &t, int64_t rows, int64_t cols,
                                 int64_t *sums) {
    const int64_t across = vc_ceil_div(cols, t.cols);
    const sums_parameters p = {t, rows, cols, sums};
    VC_TRY(vc_launch_lines(gpu, (const void *)transform_columns<false>, &t,
                           across * vc_ceil_div(rows, t.rows) << t.col_bits, t.row_bits,
                           20 * t.row_bits));
    return vc_launch_lines(gpu, (const void *)restore_rows, &p,
                           across * vc_round_up(rows, VC_LINES), t.col_bits, 4 * VC_GLOBAL_COST);
}
