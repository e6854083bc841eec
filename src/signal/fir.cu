/* The FIR filter. A thread sums 64 bytes' worth of neighboring results at once, so that it reads a
 * sample from shared memory once for all of them. A block of samples is as long. */
#include "signal/line.cuh"

namespace {

template <class real> constexpr int BLOCK = 64 / sizeof(real);
#ifndef ALONG_WARPS
#define ALONG_WARPS 4
#define ACROSS_WARPS 8
#define ACROSS_PASSES 2
#endif

struct Filtering : vc_signal_job {
    int halo;   /* in blocks */
    int blocks; /* of shared memory, for a warp along lines or for a line across them */
    uint32_t tiles, count;
    bool is_aligned; /* the samples need no conversion, and come in whole chunks of 16 bytes */
};

/* `fetch(b, values)` gives the block b blocks from the thread's own. */
template <class real, bool HAS_BAND, class Fetch>
__device__ __forceinline__ void filter_block(const Filtering &f, Fetch fetch,
                                             real (&re)[BLOCK<real>], real (&im)[BLOCK<real>]) {
    constexpr int K = BLOCK<real>;
    const real *sines = (const real *)f.rule.sines;
    const real *cosines = (const real *)f.rule.cosines;
#pragma unroll
    for (int k = 0; k < K; k++) {
        re[k] = im[k] = 0;
    }
#pragma unroll 1
    for (int b = f.halo; b > 0; b--) {
        real before[2 * K];
        real after[2 * K];
        fetch(-b, before);
        fetch(1 - b, before + K);
        fetch(b - 1, after);
        fetch(b, after + K);
        const int near = (b - 1) * K;
#pragma unroll
        for (int t = HAS_BAND ? K : K - 1; t > 0; t -= HAS_BAND ? 1 : 2) {
            if (near + t <= f.rule.reach) {
                const real sine = __ldg(sines + near + t);
                const real cosine = HAS_BAND ? __ldg(cosines + near + t) : 0;
#pragma unroll
                for (int k = 0; k < K; k++) {
                    im[k] = Math<real>::fused(sine, before[K + k - t] - after[k + t], im[k]);
                    re[k] = HAS_BAND
                                ? Math<real>::fused(cosine, before[K + k - t] + after[k + t], re[k])
                                : 0;
                }
            }
        }
    }
    real own[K];
    fetch(0, own);
#pragma unroll
    for (int k = 0; k < K; k++) {
        re[k] = HAS_BAND ? Math<real>::fused(__ldg(cosines), own[k], re[k]) : own[k];
    }
}

template <class real> __device__ __noinline__ real scaled_magnitude(real re, real im) {
    return Math<real>::magnitude_of(re, im);
}

/* Into `re`. One test serves the whole block. */
template <class real, int K>
__device__ __forceinline__ void take_magnitudes(real (&re)[K], const real (&im)[K]) {
    using M = Math<real>;
    real squares[K];
    bool is_plain = true;
#pragma unroll
    for (int k = 0; k < K; k++) {
        squares[k] = M::squares_of(re[k], im[k]);
        is_plain &= (squares[k] <= M::far_value()) & (squares[k] >= 1 / M::far_value());
    }
    if (is_plain) {
#pragma unroll
        for (int k = 0; k < K; k++) {
            re[k] = M::root(squares[k]);
        }
    } else {
#pragma unroll
        for (int k = 0; k < K; k++) {
            re[k] = scaled_magnitude(re[k], im[k]);
        }
    }
}

/* A warp takes 32 blocks of a line. In shared memory a block is followed by a gap of one chunk,
 * which keeps the lanes on different banks. */
template <class real, bool HAS_BAND>
__global__ void __launch_bounds__(ALONG_WARPS *VC_WARP)
    filter_along(const Filtering f, int64_t first_block) {
    constexpr int K = BLOCK<real>;
    constexpr int CHUNK = K / 4;
    constexpr int TILE = VC_WARP * K;
    extern __shared__ uint4 shared[];
    const uint32_t index = ((uint32_t)first_block + blockIdx.x) * vc_warps() + vc_warp();
    if (index >= f.count) {
        return;
    }
    uint4 *chunks = shared + vc_warp() * f.blocks * 5;
    const auto place = [&](unsigned i) -> real & { return ((real *)chunks)[i + i / K * CHUNK]; };
    const LinePlace at(f, index / f.tiles);
    const int64_t first = f.lines.first + (int64_t)(index % f.tiles) * TILE;
    const int count = (int)vc_min(f.lines.first + f.lines.count - first, TILE);
    const unsigned lane = vc_lane();

    const Samples<real> samples(f, at);
    const int64_t start = first - f.halo * K;
    const int span = (count + K - 1) / K * K + 2 * f.halo * K;
    if (f.is_aligned) {
        const int begin = (int)vc_clamp(samples.axis.first - start, 0, span) / CHUNK;
        const int end =
            (int)vc_clamp(samples.axis.first + samples.axis.length - start, 0, span) / CHUNK;
        const uint4 *from = (const uint4 *)samples.address(start);
        for (unsigned q = begin + lane; q < end; q += VC_WARP) {
            vc_start_copy(chunks + q + q / 4, from + q);
        }
#pragma unroll 1
        for (int k = lane; k < span - (end - begin) * CHUNK; k += VC_WARP) {
            const int i = k < begin * CHUNK ? k : k + (end - begin) * CHUNK;
            place(i) = samples.at(f.source.type, start + i);
        }
        vc_finish_copies();
    } else {
        samples.read(
            f.source.type, start + lane, VC_WARP, (span - (int)lane + VC_WARP - 1) / VC_WARP,
            [&](int k, real value) { (&place(lane))[k * (VC_WARP + VC_WARP / 4)] = value; });
    }
    __syncwarp();

    real re[K];
    real im[K];
    const uint4 *own = chunks + (f.halo + lane) * 5;
    filter_block<real, HAS_BAND>(
        f,
        [&](int b, real *values) {
#pragma unroll
            for (int q = 0; q < 4; q++) {
                const uint4 chunk = own[b * 5 + q];
                memcpy(values + q * CHUNK, &chunk, 16);
            }
        },
        re, im);
    const bool is_complex = vc_has_complex_results(&f.rule);
    if (!is_complex && lane * K < count) {
        take_magnitudes(re, im);
    }

    /* Through shared memory again, so that neighboring lanes store neighboring results. */
    __syncwarp();
#pragma unroll
    for (int q = 0; q < 4; q++) {
        uint4 chunk;
        memcpy(&chunk, re + q * CHUNK, 16);
        chunks[lane * 5 + q] = chunk;
        if (is_complex) {
            memcpy(&chunk, im + q * CHUNK, 16);
            chunks[(VC_WARP + lane) * 5 + q] = chunk;
        }
    }
    __syncwarp();
    Results<real> results(f, at);
    char *out = results.zero + first * results.stride;
    int done = 0;
    if (f.rule.result == VC_ENVELOPE && results.stride == sizeof(real) &&
        (uintptr_t)out % 16 == 0 && !results.is_skipped(first) &&
        !results.is_skipped(first + count - 1)) {
        done = count / CHUNK * CHUNK;
#pragma unroll
        for (unsigned k = 0; k < 4; k++) {
            if ((lane + k * VC_WARP) * CHUNK < done) {
                ((uint4 *)out)[lane + k * VC_WARP] = chunks[lane + lane / 4 + k * 40];
            }
        }
    }
#pragma unroll 2
    for (int i = done + lane; i < count; i += VC_WARP) {
        is_complex ? results.put_pair(first + i, place(i), place(TILE + i))
                   : results.put_envelope(first + i, place(i));
    }
    results.end();
}

/* A block of threads takes a stretch of 32 lines that lie side by side, each lane its own. */
template <class real, bool HAS_BAND>
__global__ void __launch_bounds__(ACROSS_WARPS *VC_WARP)
    filter_across(const Filtering f, int64_t first_block) {
    constexpr int K = BLOCK<real>;
    constexpr int ROW_CHUNKS = VC_WARP * sizeof(real) / 16;
    extern __shared__ uint4 shared[];
    real *column = (real *)shared + vc_lane();
    const vc_box lines = {0, f.lines.first, 0, f.target.box.layers, f.lines.count, f.lines.lines};
    const vc_box box = vc_block_piece(lines, (f.blocks - 2 * f.halo) * K, VC_WARP, first_block);
    const bool exists = vc_lane() < box.cols;
    const LinePlace at(f, (uint32_t)(box.layer * lines.cols + box.col + (exists ? vc_lane() : 0)));

    const Samples<real> samples(f, at);
    const int64_t start = box.row - f.halo * K;
    const int span = ((int)box.rows + K - 1) / K * K + 2 * f.halo * K;
    if (f.is_aligned && box.cols == VC_WARP && samples.holds(start, span)) {
        constexpr int ROWS = ACROSS_WARPS * VC_WARP / ROW_CHUNKS;
        const char *from = samples.address(start + threadIdx.x / ROW_CHUNKS) -
                           vc_lane() * sizeof(real) + threadIdx.x % ROW_CHUNKS * 16;
        for (int q = threadIdx.x; q < span * ROW_CHUNKS; q += ROWS * ROW_CHUNKS) {
            vc_start_copy(shared + q, from);
            from += ROWS * samples.stride;
        }
        vc_finish_copies();
    } else {
        samples.read(f.source.type, start + vc_warp(), ACROSS_WARPS,
                     (span - vc_warp() + ACROSS_WARPS - 1) / ACROSS_WARPS, [&](int k, real value) {
                         column[(vc_warp() + k * ACROSS_WARPS) * VC_WARP] = value;
                     });
    }
    __syncthreads();

    Results<real> results(f, at);
#pragma unroll 1
    for (int top = vc_warp() * K; top < box.rows && exists; top += ACROSS_WARPS * K) {
        real re[K];
        real im[K];
        const real *own = column + (top + f.halo * K) * VC_WARP;
        filter_block<real, HAS_BAND>(
            f,
            [&](int b, real *values) {
#pragma unroll
                for (int k = 0; k < K; k++) {
                    values[k] = own[(b * K + k) * VC_WARP];
                }
            },
            re, im);
        const int64_t first = box.row + top;
        const int count = (int)box.rows - top;
        const bool is_complex = vc_has_complex_results(&f.rule);
        if (!is_complex) {
            take_magnitudes(re, im);
        }
        if (f.rule.result == VC_ENVELOPE && count >= K && !results.is_skipped(first) &&
            !results.is_skipped(first + K - 1)) {
            char *out = results.zero + first * results.stride;
#pragma unroll
            for (int k = 0; k < K; k++, out += results.stride) {
                *(real *)out = re[k];
            }
            continue;
        }
#pragma unroll
        for (int k = 0; k < K; k++) {
            if (k < count) {
                is_complex ? results.put_pair(first + k, re[k], im[k])
                           : results.put_envelope(first + k, re[k]);
            }
        }
    }
    results.end();
}

/* For IQ input, and for filters too long for shared memory: threads go along the grid's rows. */
constexpr int PLAIN_THREADS = 128;

template <class real>
__global__ void __launch_bounds__(PLAIN_THREADS)
    filter_plainly(const Filtering f, int64_t first_block) {
    using M = Math<real>;
    const vc_signal_rule &rule = f.rule;
    const vc_box box = vc_block_piece(f.target.box, 1, PLAIN_THREADS * f.blocks, first_block);
    const int64_t corner = box.layer * f.lines.lines - f.lines.first_line;
    real peak = 0;
    for (int64_t x = box.col + threadIdx.x; x < box.col + box.cols; x += PLAIN_THREADS) {
        const LinePlace at(f, (uint32_t)(corner + (rule.along_rows ? x : box.row)));
        const Samples<real> samples(f, at);
        const int64_t i = (rule.along_rows ? box.row : x) * rule.decimation;
        Pair<real> z = {0, 0};
        if (rule.form == VC_GIVEN) {
            z = __ldg((const Pair<real> *)samples.address(i));
        } else {
            for (int j = rule.has_band ? rule.reach : (rule.reach - 1) | 1; j > 0;
                 j -= rule.has_band ? 1 : 2) {
                const real before = samples.at(f.source.type, i - j);
                const real after = samples.at(f.source.type, i + j);
                z.x = M::fused(((const real *)rule.cosines)[j], before + after, z.x);
                z.y = M::fused(((const real *)rule.sines)[j], before - after, z.y);
            }
            const real own = samples.at(f.source.type, i);
            z.x = rule.has_band ? M::fused(*(const real *)rule.cosines, own, z.x) : own;
        }
        Results<real> results(f, at);
        results.peak = peak;
        results.put(i, z.x, z.y);
        peak = results.peak;
    }
    Results<real> all(f, LinePlace(f, 0));
    all.peak = peak;
    all.end();
}

template <class real, bool HAS_BAND> vicinal_status launch(vc_gpu *gpu, const vc_signal_job &job) {
    constexpr int K = BLOCK<real>;
    const vc_signal_rule &rule = job.rule;
    const vc_plane &cells = job.source.cells;
    const vc_box &box = job.target.box;
    const int64_t room = (int64_t)vc_gpu_limits(gpu)->block_shared;
    const double taps = rule.reach * (HAS_BAND ? 2 : 0.5);
    const double cost = result_cost(gpu, job) + taps * (2 + 2 * real_cost(gpu, job));
    Filtering f = {job, (int)vc_ceil_div(rule.reach, K)};
    const int64_t skew =
        rule.along_rows ? box.col - job.source.x.first : job.lines.first - job.source.x.first;
    f.is_aligned =
        vc_type_is_float(job.source.type) && !rule.centers && cells.col_stride == sizeof(real) &&
        ((uintptr_t)(cells.data + skew * sizeof(real)) | cells.row_stride | cells.layer_stride) %
                16 ==
            0 &&
        (rule.along_rows || skew % (K / 4) == 0);
    const int64_t along =
        vc_max(VC_WARP + 2 * f.halo, vc_has_complex_results(&rule) ? 2 * VC_WARP : 0);
    const int64_t across = vc_min(ACROSS_WARPS * ACROSS_PASSES, room / (VC_WARP * 64) - 2 * f.halo);
    vc_launch launch;
    if (rule.form == VC_BY_FIR && !rule.along_rows && along * 80 <= room) {
        const int warps = (int)vc_min(room / (along * 80), ALONG_WARPS);
        f.blocks = (int)along;
        f.tiles = (uint32_t)vc_ceil_div(job.lines.count, VC_WARP * K);
        f.count = (uint32_t)(box.layers * job.lines.lines * f.tiles);
        launch = {(const void *)filter_along<real, HAS_BAND>, vc_ceil_div(f.count, warps),
                  warps * VC_WARP, (size_t)(warps * along * 80), warps * VC_WARP * K * cost};
    } else if (rule.form == VC_BY_FIR && rule.along_rows && across >= 2) {
        f.blocks = (int)across + 2 * f.halo;
        launch = {
            (const void *)filter_across<real, HAS_BAND>,
            box.layers * vc_ceil_div(job.lines.count, across * K) * vc_ceil_div(box.cols, VC_WARP),
            ACROSS_WARPS * VC_WARP, (size_t)f.blocks * VC_WARP * 64, f.blocks * VC_WARP * K * cost};
    } else {
        f.blocks = rule.form == VC_GIVEN ? 8 : 1;
        launch = {(const void *)filter_plainly<real>,
                  vc_box_pieces(&box, 1, 1, PLAIN_THREADS * f.blocks), PLAIN_THREADS, 0,
                  PLAIN_THREADS * f.blocks * (cost + 200 * taps)};
    }
    return vc_gpu_launch(gpu, &launch, &f);
}

} // namespace

vicinal_status vc_filter_lines(vc_gpu *gpu, const vc_signal_job *job) {
    if (job->rule.is_single) {
        return job->rule.has_band ? launch<float, true>(gpu, *job)
                                  : launch<float, false>(gpu, *job);
    }
    return job->rule.has_band ? launch<double, true>(gpu, *job) : launch<double, false>(gpu, *job);
}
