/* The minimum or maximum in a rectangle, on word tiles: first down the columns, and then along the
 * rows. A thread takes a run of neighboring windows, which share all but their ends. */
#include "ops/focal/squares/keys.cuh"

namespace {

constexpr int ROWS = 32; /* a lane for each, along the rows */
constexpr int RUN = 8;
constexpr int READS = 8;
constexpr int MOST_SIDE = 63;
constexpr int RGB_COLS = VC_WORD_COLS / (3 * RUN) * 3 * RUN; /* whole runs of each channel */
constexpr int RESULTS_PITCH = VC_WORD_COLS + 1;

struct RectangleJob : VcWordJob {
    int reach_rows, reach_cols;

    __host__ __device__ VcWordShape shape() const { return {reach_rows, reach_cols, step, cols}; }

    /* The results take the place of the tile, and the columns' extremes follow. */
    __host__ __device__ int columns_at() const { return shape().words(ROWS); }
    __host__ __device__ int columns_pitch() const { return shape().pitch + 1; }
};

/* The greatest of `side` words, `stride` apart, from each of RUN first ones. */
__device__ __forceinline__ void run_maxima(const uint32_t *words, int stride, int side,
                                           uint32_t (&most)[RUN]) {
    uint32_t shared = 0;
#pragma unroll 4
    for (int i = RUN - 1; i < side; i += 2) {
        shared = max(shared, max(words[i * stride], words[(i + 1) * stride]));
    }
    most[RUN - 1] = shared;
    VC_UNROLL for (int i = RUN - 2; i >= 0; i--) { most[i] = max(most[i + 1], words[i * stride]); }
    uint32_t after = 0;
    words += side * stride;
    VC_UNROLL for (int i = 1; i < RUN; i++) {
        after = max(after, words[(i - 1) * stride]);
        most[i] = max(most[i], after);
    }
}

template <int STEP>
__global__ void __launch_bounds__(VC_WORD_THREADS, 4)
    rectangle_extremes(const RectangleJob job, int64_t first_block) {
    extern __shared__ __align__(16) uint32_t rectangle_tile[];
    uint32_t *tile = rectangle_tile;
    uint32_t *columns = tile + job.columns_at();
    const VcWordShape shape = job.shape();
    const VcWordPlace place = vc_word_place(job, ROWS, first_block);
    const int pitch = job.columns_pitch();
    const bool has_holes = VcWordLoader<VcExtremeWords, READS>{job, place, shape, tile}.load();

    constexpr int COLS = VC_WORD_GROUP;
    constexpr int OWN_ROWS = ROWS * VC_WARP / VC_WORD_THREADS;
    const int row = vc_warp() * OWN_ROWS;
    const int col = vc_lane() * COLS;
    unsigned holes = 0; /* a bit for each of the thread's results */
    if (has_holes && !job.spec.fill && col < place.cols) {
        VC_UNROLL for (int r = 0; r < OWN_ROWS; r++) {
            const auto centers =
                *(const vc_group<uint32_t, COLS> *)(tile + (shape.above + row + r) * shape.pitch +
                                                    shape.margin + col);
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                holes |= (unsigned)(centers.at[i] == VcExtremeWords::FILLER) << (r * COLS + i);
            }
        }
    }
    uint32_t most[RUN];
    constexpr int DOWN = VC_WORD_THREADS / (ROWS / RUN); /* the threads of a run of rows */
    const int top = threadIdx.x / DOWN * RUN;
    for (int c = threadIdx.x % DOWN; c < place.cols + 2 * shape.aside; c += DOWN) {
        run_maxima(tile + top * shape.pitch + shape.margin - shape.aside + c, shape.pitch,
                   2 * job.reach_rows + 1, most);
        VC_UNROLL for (int i = 0; i < RUN; i++) { columns[(top + i) * pitch + c] = most[i]; }
    }
    __syncthreads();
    for (int run = vc_warp(); run / STEP * RUN * STEP < place.cols;
         run += VC_WORD_THREADS / VC_WARP) {
        const int left = run / STEP * RUN * STEP + run % STEP;
        run_maxima(columns + vc_lane() * pitch + left, STEP, 2 * job.reach_cols + 1, most);
        VC_UNROLL for (int i = 0; i < RUN; i++) {
            tile[vc_lane() * RESULTS_PITCH + left + i * STEP] = most[i];
        }
    }
    __syncthreads();
    VcWordWriter<COLS> writer(job, place, row, col);
    const bool is_holed = has_holes || !writer.is_plain(job, place);
    for (int r = row; r < min(row + OWN_ROWS, place.rows) && col < place.cols; r++) {
        uint32_t bits[COLS];
        bool has[COLS];
        VC_UNROLL for (int i = 0; i < COLS; i++) { bits[i] = tile[r * RESULTS_PITCH + col + i]; }
        VcExtremeWords::to_results(job, bits, has);
        if (is_holed) {
            VC_UNROLL for (int i = 0; i < COLS; i++, holes /= 2) { has[i] &= !(holes & 1); }
            writer.write<true>(bits, has);
        } else {
            writer.write<false>(bits, has);
        }
    }
}

RectangleJob job_of(const vc_grid *grid) {
    RectangleJob job = {vc_word_job(grid, ROWS, RGB_COLS), (int)grid->reach_rows,
                        (int)grid->reach_cols};
    job.flip = VcKeyWords::flip_of(job);
    return job;
}

int words_of(const RectangleJob &job) { return job.columns_at() + ROWS * job.columns_pitch(); }

static_assert(VcWordShape(RUN / 2 - 1, RUN / 2 - 1, 1, RGB_COLS).words(ROWS) >=
              ROWS * RESULTS_PITCH);

} // namespace

bool vc_rectangles_suit_gpu(const vc_gpu *gpu, const vc_grid *grid) {
    const int64_t rows = 2 * grid->reach_rows + 1;
    const int64_t cols = 2 * grid->reach_cols + 1;
    return vc_min(rows, cols) >= RUN - 1 && vc_max(rows, cols) <= MOST_SIDE &&
           ((const vc_focal_plan *)grid->plan)->spec.cells == rows * cols && vc_words_suit(grid) &&
           VcExtremeWords::suit(grid) &&
           words_of(job_of(grid)) * sizeof(uint32_t) <= vc_gpu_limits(gpu)->block_shared;
}

vicinal_status vc_rectangle_extremes(vc_gpu *gpu, const vc_grid *grid) {
    const RectangleJob job = job_of(grid);
    vc_note_method(vc_gpu_context(gpu), "rectangle_extremes");
    return vc_launch_words(
        gpu, (const void *)(job.step == 1 ? rectangle_extremes<1> : rectangle_extremes<3>), job,
        ROWS, words_of(job), 100 + 4.0 * (job.reach_rows + job.reach_cols));
}
