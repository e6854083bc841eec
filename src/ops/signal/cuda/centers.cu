/* Finds the means of lines on the GPU, adding in the order that arithmetic.h prescribes. */
#include "ops/signal/cuda/line.cuh"

namespace {

constexpr int WAYS = VC_MEAN_WAYS;
constexpr int THREADS = 256;

struct Centering : vc_signal_job {
    double *partial; /* a sum and a count for each block of each line */
    void *centers;
    uint32_t count, blocks; /* the lines, and the blocks in each */
};

/* A thread adds up one partial sum ("way") of one block of a line. */
template <class real>
__global__ void __launch_bounds__(THREADS) add_blocks(const Centering c, int64_t first_block) {
    constexpr int LINES = THREADS / WAYS;
    __shared__ double sums[LINES][WAYS + 1];
    __shared__ int counts[LINES][WAYS + 1];
    const uint32_t id = (uint32_t)first_block + blockIdx.x;
    const int own = c.spec.along_rows ? threadIdx.x % LINES : threadIdx.x / WAYS;
    const int way = c.spec.along_rows ? threadIdx.x / LINES : threadIdx.x % WAYS;
    const uint32_t item = id * LINES + own;
    const bool exists = item / c.count < c.blocks;
    const LinePlace at(c, item % c.count);
    double sum = 0;
    int count = 0;
    if (exists) {
        const int64_t first = (int64_t)(item / c.count) * VC_MEAN_BLOCK;
        const int length = (int)vc_min(c.spec.length - first, VC_MEAN_BLOCK);
        Samples<real> samples(c, at);
        samples.origin = SignalMath<real>::origin_of(&c.spec, &c.source, at.layer, at.line);
        ((real *)c.centers)[2 * at.index] = samples.origin;
        samples.template read<8>(first + way, WAYS, (length - way + WAYS - 1) / WAYS,
                                 [&](int, real value) {
                                     sum += SignalMath<real>::is_finite(value) ? value : 0;
                                     count += SignalMath<real>::is_finite(value);
                                 });
    }
    sums[own][way] = sum;
    counts[own][way] = count;
    __syncthreads();
    if (exists && way == 0) {
        for (int other = 1; other < WAYS; other++) {
            sum += sums[own][other];
            count += counts[own][other];
        }
        ((double2 *)c.partial)[item] = {sum, (double)count};
    }
}

template <class real>
__global__ void __launch_bounds__(THREADS) divide(const Centering c, int64_t first_block) {
    const int64_t line = (first_block + blockIdx.x) * THREADS + threadIdx.x;
    if (line < c.count) {
        double2 total = {0, 0};
        for (int64_t block = 0; block < c.blocks; block++) {
            const double2 part = ((const double2 *)c.partial)[block * c.count + line];
            total = {total.x + part.x, total.y + part.y};
        }
        ((real *)c.centers)[2 * line + 1] = (real)(total.x / fmax(total.y, 1.0));
    }
}

} // namespace

vicinal_status vc_find_centers(vc_gpu *gpu, const vc_signal_job *job, double *partial) {
    const vc_signal_spec &spec = job->spec;
    const int64_t lines = job->target.box.layers * job->lines.lines;
    const int64_t blocks = vc_ceil_div(spec.length, VC_MEAN_BLOCK);
    Centering c = {*job, partial, (void *)spec.centers, (uint32_t)lines, (uint32_t)blocks};
    c.spec.centers = nullptr;
    const double step = 2 * VC_GLOBAL_COST + 6 * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch adding = {
        (const void *)(spec.is_single ? add_blocks<float> : add_blocks<double>),
        vc_ceil_div(lines * blocks, THREADS / WAYS), THREADS, 0,
        THREADS * step * (double)(vc_min(spec.length, VC_MEAN_BLOCK) / WAYS + 100)};
    const vc_launch dividing = {(const void *)(spec.is_single ? divide<float> : divide<double>),
                                vc_ceil_div(lines, THREADS), THREADS, 0,
                                THREADS * step * (double)(blocks + 4)};
    VC_TRY(vc_gpu_launch(gpu, &adding, &c));
    return vc_gpu_launch(gpu, &dividing, &c);
}
