/* The FIR filter on the GPU. A thread sums a block of neighboring results at once, so that it reads
 * a sample from shared memory only once for all of them. A block of results or of samples has 64
 * bytes. Every result adds its taps in the order of the definition, and so has the same bits. */
#include "ops/signal/cuda/line.cuh"

namespace {

template <class real> constexpr int BLOCK = 64 / sizeof(real);
/* The reads that a thread has in flight: about half of all the samples that it loads. */
template <class real> constexpr int READS = sizeof(real) == 4 ? 33 : 17;
constexpr int ALONG_WARPS = 4, ALONG_PASSES = 4;
constexpr int ACROSS_WARPS = 4, ACROSS_PASSES = 3;
constexpr int RESIDENT_BLOCKS = 4; /* with more, registers spill */

struct Filtering : vc_signal_job {
    int halo;   /* in blocks */
    int blocks; /* of shared memory, for a warp along lines or for a line across them */
    int passes; /* of a warp along a line */
    uint32_t tiles, count;
    bool is_aligned; /* the samples need no conversion, and come in whole chunks of 16 bytes */
};

template <class real>
__device__ __forceinline__ void read_block(const uint4 *chunks, real *values) {
#pragma unroll
    for (int q = 0; q < 4; q++) {
        const uint4 chunk = chunks[q];
        memcpy(values + q * BLOCK<real> / 4, &chunk, 16);
    }
}

template <class real>
__device__ __forceinline__ void write_block(const real *values, uint4 *chunks) {
#pragma unroll
    for (int q = 0; q < 4; q++) {
        uint4 chunk;
        memcpy(&chunk, values + q * BLOCK<real> / 4, 16);
        chunks[q] = chunk;
    }
}

/* Filters the thread's block. `fetch(b, values)` reads the samples that lie b blocks from it. */
template <class real, bool HAS_PASSBAND, class Fetch>
__device__ __forceinline__ void filter_block(const Filtering &f, Fetch fetch,
                                             real (&re)[BLOCK<real>], real (&im)[BLOCK<real>]) {
    constexpr int K = BLOCK<real>;
    const real *sines = (const real *)f.spec.sines;
    const real *cosines = (const real *)f.spec.cosines;
#pragma unroll
    for (int k = 0; k < K; k++) {
        re[k] = im[k] = 0;
    }
    real before[2 * K];
    real after[2 * K];
    fetch(-f.halo, before + K);
    fetch(f.halo, after);
#pragma unroll 1
    for (int b = f.halo; b > 0; b--) {
#pragma unroll
        for (int k = 0; k < K; k++) {
            before[k] = before[K + k];
            after[K + k] = after[k];
        }
        fetch(1 - b, before + K);
        fetch(b - 1, after);
        const int near = (b - 1) * K;
        const auto add_tap = [&](int t, real sine, real cosine) {
#pragma unroll
            for (int k = 0; k < K; k++) {
                im[k] = SignalMath<real>::fused(sine, before[K + k - t] - after[k + t], im[k]);
                re[k] =
                    HAS_PASSBAND
                        ? SignalMath<real>::fused(cosine, before[K + k - t] + after[k + t], re[k])
                        : 0;
            }
        };
        if (!HAS_PASSBAND && near + K - 1 <= f.spec.reach) {
            real weights[K];
            read_block((const uint4 *)(sines + near), weights);
#pragma unroll
            for (int t = K - 1; t > 0; t -= 2) {
                add_tap(t, weights[t], 0);
            }
            continue;
        }
#pragma unroll
        for (int t = HAS_PASSBAND ? K : K - 1; t > 0; t -= HAS_PASSBAND ? 1 : 2) {
            if (near + t <= f.spec.reach) {
                add_tap(t, __ldg(sines + near + t), HAS_PASSBAND ? __ldg(cosines + near + t) : 0);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < K; k++) {
        re[k] = HAS_PASSBAND ? SignalMath<real>::fused(__ldg(cosines), after[k], re[k]) : after[k];
    }
}

/* A warp takes a stretch of a line, 32 blocks at a time. In shared memory a block is followed by a
 * gap of one chunk, which keeps the lanes on different banks. */
template <class real, bool HAS_PASSBAND>
__global__ void __launch_bounds__(ALONG_WARPS *VC_WARP, HAS_PASSBAND ? 1 : RESIDENT_BLOCKS)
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
    const int64_t first = f.lines.first + (int64_t)(index % f.tiles) * (f.passes * TILE);
    const int count = (int)vc_min(f.lines.first + f.lines.count - first, f.passes * TILE);
    const unsigned lane = vc_lane();

    const Samples<real> samples(f, at);
    const int64_t start = first - f.halo * K;
    const int span = (count + K - 1) / K * K + 2 * f.halo * K;
    if (f.is_aligned) {
        const int begin = (int)vc_clamp(samples.axis.first - start, 0, span) / CHUNK;
        const int end =
            (int)vc_clamp(samples.axis.first + samples.axis.length - start, 0, span) / CHUNK;
        const uint4 *from = (const uint4 *)samples.address(start);
        uint4 *to = chunks + (begin + lane) + (begin + lane) / 4;
        from += begin + lane;
#pragma unroll 4
        for (int left = end - begin - lane; left > 0; left -= VC_WARP, from += VC_WARP, to += 40) {
            vc_start_copy(to, from);
        }
#pragma unroll 1
        for (int k = lane; k < span - (end - begin) * CHUNK; k += VC_WARP) {
            const int i = k < begin * CHUNK ? k : k + (end - begin) * CHUNK;
            place(i) = samples.at(start + i);
        }
        vc_finish_copies();
    } else {
        samples.template read<READS<real>>(
            start + lane, VC_WARP, (span - (int)lane + VC_WARP - 1) / VC_WARP,
            [&](int k, real value) { (&place(lane))[k * (VC_WARP + VC_WARP / 4)] = value; });
    }
    __syncwarp();

    Results<real> results(f, at);
    const bool is_complex = vc_has_complex_results(&f.spec);
    char *out = results.zero + first * results.stride;
    const bool stores_chunks = f.spec.result == VC_ENVELOPE && results.stride == sizeof(real) &&
                               (uintptr_t)out % 16 == 0 && count % CHUNK == 0 &&
                               !results.is_skipped(first) && !results.is_skipped(first + count - 1);
#pragma unroll 1
    for (int done = 0; done < count; done += TILE) {
        real re[K];
        real im[K];
        uint4 *tile = chunks + done / K * 5;
        const uint4 *own = tile + (f.halo + lane) * 5;
        filter_block<real, HAS_PASSBAND>(
            f, [&](int b, real *values) { read_block(own + b * 5, values); }, re, im);
        if (!is_complex && done + lane * K < count) {
            take_magnitudes(re, im);
        }
        /* The results pass through shared memory, so that neighboring lanes store neighboring ones.
         * They overwrite samples that are no longer needed, and imaginary parts lie after all the
         * samples. */
        uint4 *imaginary = chunks + (f.blocks - VC_WARP) * 5;
        __syncwarp();
        write_block(re, tile + lane * 5);
        if (is_complex) {
            write_block(im, imaginary + lane * 5);
        }
        __syncwarp();
        if (stores_chunks) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                if (done + (int)(lane + k * VC_WARP) * CHUNK < count) {
                    __stcs((uint4 *)(out + done * sizeof(real)) + lane + k * VC_WARP,
                           tile[lane + lane / 4 + k * 40]);
                }
            }
            continue;
        }
#pragma unroll
        for (int k = 0; k < K; k++) {
            const int spot = lane + lane / K * CHUNK + k * 40;
            re[k] = ((const real *)tile)[spot];
            im[k] = is_complex ? ((const real *)imaginary)[spot] : 0;
        }
        const int64_t i = first + done + lane;
        const int left = (count - done - (int)lane + VC_WARP - 1) / VC_WARP;
        is_complex ? results.put_pairs(i, VC_WARP, left, re, im)
                   : results.put_envelopes(i, VC_WARP, left, re);
    }
    results.end();
}

/* A block of threads takes a stretch of 32 lines that lie side by side, each lane its own. */
template <class real, bool HAS_PASSBAND>
__global__ void __launch_bounds__(ACROSS_WARPS *VC_WARP, HAS_PASSBAND ? 1 : RESIDENT_BLOCKS)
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
        samples.template read<READS<real>>(
            start + vc_warp(), ACROSS_WARPS, (span - vc_warp() + ACROSS_WARPS - 1) / ACROSS_WARPS,
            [&](int k, real value) { column[(vc_warp() + k * ACROSS_WARPS) * VC_WARP] = value; });
    }
    __syncthreads();

    Results<real> results(f, at);
#pragma unroll 1
    for (int top = vc_warp() * K; top < box.rows && exists; top += ACROSS_WARPS * K) {
        real re[K];
        real im[K];
        const real *own = column + (top + f.halo * K) * VC_WARP;
        filter_block<real, HAS_PASSBAND>(
            f,
            [&](int b, real *values) {
#pragma unroll
                for (int k = 0; k < K; k++) {
                    values[k] = own[(b * K + k) * VC_WARP];
                }
            },
            re, im);
        results.put(box.row + top, 1, (int)box.rows - top, re, im);
    }
    results.end();
}

/* The plain kernel takes IQ or envelopes as input, and filters that are too long for shared memory.
 * Its threads go along the grid's rows, and read straight from global memory. */
constexpr int PLAIN_THREADS = 128;

template <class real>
__global__ void __launch_bounds__(PLAIN_THREADS)
    filter_plainly(const Filtering f, int64_t first_block) {
    using M = SignalMath<real>;
    const vc_signal_spec &spec = f.spec;
    const vc_box box = vc_block_piece(f.target.box, 1, PLAIN_THREADS * f.blocks, first_block);
    const int64_t corner = box.layer * f.lines.lines - f.lines.first_line;
    real peak = 0;
    for (int64_t x = box.col + threadIdx.x; x < box.col + box.cols; x += PLAIN_THREADS) {
        const LinePlace at(f, (uint32_t)(corner + (spec.along_rows ? x : box.row)));
        const Samples<real> samples(f, at);
        const int64_t i = (spec.along_rows ? box.row : x) * spec.decimation;
        Pair<real> z = {0, 0};
        if (vc_type_is_complex(f.source.type)) {
            z = vc_is_hole(&spec, &f.source, at.layer, at.line, i)
                    ? Pair<real>{(real)NAN, 0}
                    : __ldg((const Pair<real> *)samples.address(i));
        } else if (spec.form == VC_GIVEN) {
            z.x = samples.at(i);
        } else {
            for (int j = spec.has_passband ? spec.reach : (spec.reach - 1) | 1; j > 0;
                 j -= spec.has_passband ? 1 : 2) {
                const real before = samples.at(i - j);
                const real after = samples.at(i + j);
                z.x = M::fused(((const real *)spec.cosines)[j], before + after, z.x);
                z.y = M::fused(((const real *)spec.sines)[j], before - after, z.y);
            }
            const real own = samples.at(i);
            z.x = spec.has_passband ? M::fused(*(const real *)spec.cosines, own, z.x) : own;
        }
        Results<real> results(f, at);
        results.peak = peak;
        real parts[2][1] = {{z.x}, {z.y}};
        results.put(i, 1, 1, parts[0], parts[1]);
        peak = results.peak;
    }
    Results<real> all(f, LinePlace(f, 0));
    all.peak = peak;
    all.end();
}

template <class real, bool HAS_PASSBAND>
vicinal_status launch(vc_gpu *gpu, const vc_signal_job &job) {
    constexpr int K = BLOCK<real>;
    const vc_signal_spec &spec = job.spec;
    const vc_cells &cells = job.source.cells;
    const vc_box &box = job.target.box;
    const int64_t room = (int64_t)vc_gpu_limits(gpu)->block_shared;
    const double taps = spec.reach * (HAS_PASSBAND ? 2 : 0.5);
    const double cost = result_cost(gpu, job) + taps * (2 + 2 * real_cost(gpu, job));
    Filtering f = {job, (int)vc_ceil_div(spec.reach, K)};
    const int64_t skew =
        spec.along_rows ? box.col - job.source.x.first : job.lines.first - job.source.x.first;
    f.is_aligned =
        vc_type_is_float(job.source.type) && !spec.centers && !spec.has_holes &&
        cells.col_stride == sizeof(real) &&
        ((uintptr_t)(cells.data + skew * sizeof(real)) | cells.row_stride | cells.layer_stride) %
                16 ==
            0 &&
        (spec.along_rows || skew % (K / 4) == 0);
    f.passes = (int)vc_min(vc_ceil_div(job.lines.count, VC_WARP * K), ALONG_PASSES);
    const int64_t along = VC_WARP * (f.passes + vc_has_complex_results(&spec)) + 2 * f.halo;
    const int64_t across = vc_min(ACROSS_WARPS * ACROSS_PASSES, room / (VC_WARP * 64) - 2 * f.halo);
    vc_launch launch;
    const char *method = nullptr;
    if (spec.form == VC_BY_FIR && !spec.along_rows && along * 80 <= room) {
        const int warps = (int)vc_min(room / (along * 80), ALONG_WARPS);
        method = f.is_aligned ? "signal_fir_aligned" : "signal_fir";
        f.blocks = (int)along;
        f.tiles = (uint32_t)vc_ceil_div(job.lines.count, f.passes * VC_WARP * K);
        f.count = (uint32_t)(box.layers * job.lines.lines * f.tiles);
        launch = {(const void *)filter_along<real, HAS_PASSBAND>, vc_ceil_div(f.count, warps),
                  warps * VC_WARP, (size_t)(warps * along * 80),
                  warps * f.passes * VC_WARP * K * cost};
    } else if (spec.form == VC_BY_FIR && spec.along_rows && across >= 2) {
        method = f.is_aligned ? "signal_fir_across_aligned" : "signal_fir_across";
        f.blocks = (int)across + 2 * f.halo;
        launch = {
            (const void *)filter_across<real, HAS_PASSBAND>,
            box.layers * vc_ceil_div(job.lines.count, across * K) * vc_ceil_div(box.cols, VC_WARP),
            ACROSS_WARPS * VC_WARP, (size_t)f.blocks * VC_WARP * 64, f.blocks * VC_WARP * K * cost};
    } else {
        method = spec.form == VC_GIVEN ? "signal_iq" : "signal_fir_plain";
        f.blocks = spec.form == VC_GIVEN ? 8 : 1;
        launch = {(const void *)filter_plainly<real>,
                  vc_box_pieces(&box, 1, 1, PLAIN_THREADS * f.blocks), PLAIN_THREADS, 0,
                  PLAIN_THREADS * f.blocks * (cost + 200 * taps)};
    }
    vc_note_method(vc_gpu_context(gpu), method);
    return vc_gpu_launch(gpu, &launch, &f);
}

} // namespace

vicinal_status vc_filter_lines(vc_gpu *gpu, const vc_signal_job *job) {
    if (job->spec.is_single) {
        return job->spec.has_passband ? launch<float, true>(gpu, *job)
                                      : launch<float, false>(gpu, *job);
    }
    return job->spec.has_passband ? launch<double, true>(gpu, *job)
                                  : launch<double, false>(gpu, *job);
}
