/* The kernels around cuFFT. They copy lines into dense arrays, multiply spectra by −i ("turn"
 * them), and make the results. Lines that lie side by side are transposed through shared memory. */
#include "ops/signal/cuda/line.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / VC_WARP;
constexpr int EACH = 8; /* samples for a thread */

struct Step : vc_signal_job {
    vc_fft_batch batch;
    int64_t first, count; /* of the samples */
    uint32_t tiles;       /* in a line */
};

/* Along lines a warp has a tile of one line. Across them a block has a shorter one of 32 lines. */
template <bool ACROSS> struct Tile {
    static constexpr int LENGTH = ACROSS ? WARPS * EACH : VC_WARP * EACH;
    static constexpr int STEP = ACROSS ? WARPS : VC_WARP;
    uint32_t first_line, line; /* in the batch; the second is the thread's */
    int64_t first;
    int length, lines;
    int own, count; /* the thread's first sample in the tile, and its number of them */

    __device__ __forceinline__ Tile(const Step &s, int64_t first_block) {
        const uint32_t block = (uint32_t)first_block + blockIdx.x;
        const uint32_t index = ACROSS ? block : block * WARPS + vc_warp();
        const uint32_t groups = ((uint32_t)s.batch.count + VC_WARP - 1) / VC_WARP;
        first_line = ACROSS ? index % groups * VC_WARP : index / s.tiles;
        first = s.first + (int64_t)(ACROSS ? index / groups : index % s.tiles) * LENGTH;
        length = (int)vc_min(s.first + s.count - first, LENGTH);
        lines = (int)vc_min(s.batch.count - first_line, VC_WARP);
        own = ACROSS ? vc_warp() : vc_lane();
        const bool exists = (ACROSS ? vc_lane() : 0) < lines;
        line = exists ? first_line + ACROSS * vc_lane() : 0;
        count = exists ? (length - own + STEP - 1) / STEP : 0;
    }

    /* Calls move(line, sample, place in a dense array) over the tile, with lanes along the lines.
     */
    template <class Move>
    __device__ __forceinline__ void along_lines(const Step &s, Move move) const {
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            const int l = vc_warp() + k / 2 * WARPS;
            const int i = vc_lane() + k % 2 * VC_WARP;
            if (l < lines && i < length) {
                move(l, i, (first_line + l) * s.spec.points + first + i);
            }
        }
    }
};

template <class real, bool ACROSS>
__global__ void __launch_bounds__(THREADS) load(const Step s, int64_t first_block) {
    __shared__ real turned[ACROSS ? VC_WARP : 1][Tile<true>::LENGTH + 1];
    const Tile<ACROSS> t(s, first_block);
    const auto put_dense = [&](int64_t at, real value) {
        if (s.batch.parts == 2) {
            ((Pair<real> *)s.batch.re)[at] = {value, 0};
        } else {
            ((real *)s.batch.re)[at] = value;
        }
    };
    const int64_t first = t.first + t.own;
    const auto put = [&](int k, real value) {
        if (ACROSS) {
            turned[vc_lane()][t.own + k * t.STEP] = value;
        } else {
            put_dense(t.line * s.spec.points + first + k * t.STEP, value);
        }
    };
    /* The rest of the thread's points lie past the line's end, and are zeros. */
    const int64_t left = vc_clamp(s.spec.length - first, 0, t.LENGTH);
    const int samples = min(t.count, ((int)left + t.STEP - 1) / t.STEP);
    Samples<real>(s, LinePlace(s, (uint32_t)s.batch.first + t.line))
        .template read<EACH>(first, t.STEP, samples, put);
#pragma unroll 1
    for (int k = samples; k < t.count; k++) {
        put(k, 0);
    }
    if (ACROSS) {
        __syncthreads();
        t.along_lines(s, [&](int l, int i, int64_t at) { put_dense(at, turned[l][i]); });
    }
}

template <class real, bool ACROSS>
__global__ void __launch_bounds__(THREADS) finish(const Step s, int64_t first_block) {
    __shared__ real turned[2][ACROSS ? VC_WARP : 1][Tile<true>::LENGTH + 1];
    const Tile<ACROSS> t(s, first_block);
    const real *dense[2] = {(const real *)s.batch.re, (const real *)s.batch.im};
    if (ACROSS) {
        t.along_lines(s, [&](int l, int i, int64_t at) {
            turned[0][l][i] = __ldg(dense[0] + at * s.batch.parts);
            turned[1][l][i] = __ldg(dense[1] + at * s.batch.parts);
        });
        __syncthreads();
    }
    real parts[2][EACH];
#pragma unroll
    for (int p = 0; p < 2; p++) {
        const real *own =
            ACROSS ? &turned[p][vc_lane()][t.own]
                   : dense[p] + (t.line * s.spec.points + t.first + t.own) * s.batch.parts;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            parts[p][k] = k < t.count ? own[k * t.STEP * (ACROSS ? 1 : s.batch.parts)] : 1;
        }
    }
    Results<real> results(s, LinePlace(s, (uint32_t)s.batch.first + t.line));
    results.put(t.first + t.own, t.STEP, t.count, parts[0], parts[1]);
    results.end();
}

/* Multiplies real lines' spectra by −i. It also scales them, and applies the passband's gains. */
template <class real>
__global__ void __launch_bounds__(THREADS) turn(const Step s, int64_t first_block) {
    const Tile<false> t(s, first_block);
    const int64_t start = t.line * s.count + t.first + t.own;
    Pair<real> *spectrum = (Pair<real> *)s.batch.spectrum + start;
    Pair<real> *turned = (Pair<real> *)s.batch.turned + start;
    const real scale = 1 / (real)s.spec.points;
    const real *gains = (const real *)s.spec.bin_gains;
    const int64_t first_gain = t.first + t.own - s.spec.first_bin;
    const auto place = [&](int64_t bin) {
        return (int)vc_clamp(bin - t.first - t.own, -1, t.LENGTH);
    };
    const int kept[2] = {place(s.spec.first_bin), place(s.spec.last_bin)};
    const int inner[2] = {place(1), place((s.spec.points - 1) / 2)};
    Pair<real> bins[EACH];
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        bins[k] = k < t.count ? spectrum[k * VC_WARP] : Pair<real>{};
    }
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        const int at = k * VC_WARP;
        const bool is_kept = at >= kept[0] && at <= kept[1];
        const real weight = !is_kept              ? 0
                            : s.spec.has_passband ? scale * __ldg(gains + (first_gain + at))
                                                  : scale;
        const real turned_weight =
            at >= inner[0] && at <= inner[1] ? weight * (real)s.spec.sign : 0;
        if (k < t.count && s.spec.has_passband) {
            spectrum[at] = {bins[k].x * weight, bins[k].y * weight};
        }
        if (k < t.count) {
            turned[at] = {bins[k].y * turned_weight, bins[k].x * -turned_weight};
        }
    }
}

/* Makes the analytic signal's spectrum after a complex transform: the bins of one sign are doubled,
 * and the others dropped. */
template <class real>
__global__ void __launch_bounds__(THREADS) keep_one_side(const Step s, int64_t first_block) {
    const Tile<false> t(s, first_block);
    Pair<real> *spectrum = (Pair<real> *)s.batch.spectrum + t.line * s.count + t.first + t.own;
    const real scale = 1 / (real)s.count;
    Pair<real> bins[EACH];
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        bins[k] = k < t.count ? spectrum[k * VC_WARP] : Pair<real>{};
    }
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        const int64_t at = t.first + t.own + k * VC_WARP;
        if (k < t.count) {
            const real weight = (real)vc_bin_weight(&s.spec, at) * scale;
            spectrum[k * VC_WARP] = {bins[k].x * weight, bins[k].y * weight};
        }
    }
}

using Kernel = void (*)(Step, int64_t);

vicinal_status launch(vc_gpu *gpu, Kernel kernel, bool is_across, Step s) {
    s.tiles = (uint32_t)vc_ceil_div(s.count, is_across ? Tile<true>::LENGTH : Tile<false>::LENGTH);
    const int64_t blocks = is_across ? vc_ceil_div(s.batch.count, VC_WARP) * s.tiles
                                     : vc_ceil_div(s.batch.count * s.tiles, WARPS);
    const vc_launch launch = {(const void *)kernel, blocks, THREADS, 0,
                              THREADS * EACH * result_cost(gpu, s)};
    return vc_gpu_launch(gpu, &launch, &s);
}

} // namespace

vicinal_status vc_load_batch(vc_gpu *gpu, const vc_signal_job *job, const vc_fft_batch *batch) {
    const Kernel kernels[2][2] = {{load<double, false>, load<double, true>},
                                  {load<float, false>, load<float, true>}};
    const vc_signal_spec &spec = job->spec;
    return launch(gpu, kernels[spec.is_single][spec.along_rows], spec.along_rows,
                  {*job, *batch, 0, spec.points});
}

vicinal_status vc_turn_batch(vc_gpu *gpu, const vc_signal_job *job, const vc_fft_batch *batch) {
    if (batch->parts == 2) {
        return launch(gpu, job->spec.is_single ? keep_one_side<float> : keep_one_side<double>,
                      false, {*job, *batch, 0, job->spec.points});
    }
    return launch(gpu, job->spec.is_single ? turn<float> : turn<double>, false,
                  {*job, *batch, 0, job->spec.points / 2 + 1});
}

vicinal_status vc_finish_batch(vc_gpu *gpu, const vc_signal_job *job, const vc_fft_batch *batch) {
    const Kernel kernels[2][2] = {{finish<double, false>, finish<double, true>},
                                  {finish<float, false>, finish<float, true>}};
    const vc_signal_spec &spec = job->spec;
    return launch(gpu, kernels[spec.is_single][spec.along_rows], spec.along_rows,
                  {*job, *batch, job->lines.first, job->lines.count});
}
