/* Each thread takes a few columns down a band of rows, and keeps the window's rows in registers. */
#include "engine/cuda/gpu.h"
#include "engine/cuda/sums.cuh"
#include "ops/focal/squares/statistics.cuh"
#include "sums/rounding.h"

#include <type_traits>

namespace {

constexpr int THREADS = 128;
constexpr int MOST_ROWS = 16; /* of a band; a warp has a lane for each row of its input */

template <int BYTES> struct alignas(BYTES > 16 ? 16 : BYTES) Words {
    std::conditional_t<BYTES == 2, uint16_t, uint32_t> words[(BYTES + 3) / 4];
};

struct SquareJob {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    VcKeying keying;
    int64_t across, down; /* threads */
    int rows;             /* of a band */
    bool stores_words;
};

/* With IS_PLAIN there is no mask, and a thread's own cells of a row are one aligned read. */
template <class Stat, int SIZE, int SIDE, bool IS_PLAIN> struct Squares : SquareJob {
    static constexpr int REACH = SIDE / 2;
    static constexpr int COLS = Stat::COLS;
    static constexpr int WIDTH = COLS + 2 * REACH;
    static constexpr int AHEAD = IS_PLAIN && SIDE == 3 ? SIDE : 1; /* the rows being read */
    static constexpr int BLOCKS =
        IS_PLAIN && sizeof(typename Stat::Part) == 4 ? 5 + (COLS == 4) : 4;
    static constexpr uint32_t WHOLE = (1U << WIDTH) - 1;

    /* Where a thread reads. The masks have a bit for each of its columns of input. */
    struct Columns {
        int64_t layer, x;
        const char *cells;
        uint32_t cols[WIDTH];
        uint32_t inside, zeros;
        uint32_t kept; /* a bit for each result that is not skipped */
        int count;     /* of its results in a row */
        int32_t row;   /* the located one that has its lane's number in the band */
    };

    struct SquareRow {
        Words<COLS * SIZE> own;
        uint32_t cells[WIDTH];
        uint32_t valid; /* by the border and the mask alone */
    };

    __device__ __forceinline__ Columns find_columns(int64_t layer, int64_t top, int64_t x) const {
        const int count = (int)vc_clamp(target.box.col + target.box.cols - x, 0, COLS);
        Columns c = {layer,
                     count ? x : target.box.col,
                     vc_cell_at(&source.cells, layer, 0, 0),
                     {},
                     0,
                     0,
                     0,
                     count,
                     (int32_t)vc_locate(&source.y, top - REACH + threadIdx.x % VC_WARP)};
        VC_UNROLL for (int i = 0; i < WIDTH; i++) {
            const bool is_own = IS_PLAIN && i >= REACH && i < REACH + COLS;
            const int64_t col =
                is_own ? c.x - REACH + i - source.x.first : vc_locate(&source.x, c.x - REACH + i);
            c.cols[i] = col == VC_OUTSIDE ? 0 : (uint32_t)col;
            c.inside |= (uint32_t)(is_own || col != VC_OUTSIDE) << i;
        }
        c.kept = (1U << vc_clamp(spec.right - x, 0, count)) - 1;
        c.kept &= UINT32_MAX << vc_clamp(spec.left - x, 0, count);
        c.zeros = source.x.border == VICINAL_BORDER_CONSTANT ? WHOLE & ~c.inside : 0;
        return c;
    }

    /* Whole warps call this. */
    __device__ __forceinline__ SquareRow fetch(const Columns &c, int index) const {
        const int32_t row = __shfl_sync(VC_ALL_LANES, c.row, index);
        const char *cells = c.cells + max(row, 0) * source.cells.row_stride;
        const int32_t stride = IS_PLAIN ? SIZE : (int32_t)source.cells.col_stride;
        SquareRow r = {};
        r.valid = row == VC_OUTSIDE ? 1U << WIDTH : c.inside;
        if constexpr (IS_PLAIN) {
            r.own = *(const Words<COLS * SIZE> *)(cells + c.cols[REACH] * SIZE);
        }
        VC_UNROLL for (int i = 0; i < WIDTH; i++) {
            if (!IS_PLAIN || i < REACH || i >= REACH + COLS) {
                r.cells[i] = (uint32_t)vc_read_bits(cells + (int32_t)c.cols[i] * stride, SIZE);
            }
        }
        if (!IS_PLAIN && source.mask.data) {
            VC_UNROLL for (int i = 0; i < WIDTH; i++) {
                r.valid &=
                    ~((uint32_t)(*vc_cell_at(&source.mask, c.layer, max(row, 0), c.cols[i]) != 0)
                      << i);
            }
        }
        return r;
    }

    /* Turns the cells into keys, and gives those that are valid. A row beyond the grid has the bit
     * after the last. */
    __device__ __forceinline__ uint32_t make_keys(const Columns &c, SquareRow &r) const {
        uint32_t valid = r.valid & WHOLE;
        VC_UNROLL for (int i = 0; i < COLS * IS_PLAIN; i++) {
            r.cells[REACH + i] =
                r.own.words[i * SIZE / 4] >> i * SIZE % 4 * 8 & (uint32_t)((1ULL << 8 * SIZE) - 1);
        }
        if (source.nodata_mask) {
            VC_UNROLL for (int i = 0; i < WIDTH; i++) {
                valid &= ~((uint32_t)((r.cells[i] & (uint32_t)source.nodata_mask) ==
                                      (uint32_t)source.nodata_bits)
                           << i);
            }
        }
        VC_UNROLL for (int i = 0; i < WIDTH; i++) {
            valid &= ~((uint32_t)(SIZE == 4 && isnan(__uint_as_float(r.cells[i]))) << i);
            r.cells[i] = Stat::key(r.cells[i], keying);
        }
        if (valid == WHOLE) {
            return valid;
        }
        const uint32_t zeros = r.valid <= WHOLE                             ? c.zeros
                               : source.y.border == VICINAL_BORDER_CONSTANT ? c.inside | c.zeros
                                                                            : 0;
        VC_UNROLL for (int i = 0; i < WIDTH; i++) {
            r.cells[i] = valid >> i & 1   ? r.cells[i]
                         : zeros >> i & 1 ? Stat::key(0, keying)
                                          : Stat::FILLER;
        }
        return valid | zeros;
    }

    template <int BYTES>
    __device__ __forceinline__ void store(const uint32_t (&results)[COLS], char *out,
                                          int count) const {
        if (IS_PLAIN || (stores_words && count == COLS)) {
            Words<COLS *BYTES> packed = {};
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                packed.words[i * BYTES / 4] |= results[i] << i * BYTES % 4 * 8;
            }
            *(Words<COLS * BYTES> *)out = packed;
        } else {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                if (i < count) {
                    vc_write_bits(out + i * target.cells.col_stride, BYTES, results[i]);
                }
            }
        }
    }

    /* `center` is the validity of the windows' middle row. */
    __device__ __forceinline__ void write_row(const typename Stat::Part (&parts)[COLS][SIDE],
                                              const uint32_t (&valid)[SIDE], uint32_t center,
                                              const Columns &c, int64_t y, char *out) const {
        const int count = c.count;
        uint32_t results[COLS];
        uint32_t always = spec.min_valid > SIDE * SIDE ? 0 : WHOLE;
        uint32_t computed = (1U << count) - 1;
        VC_UNROLL for (int r = 0; r < SIDE; r++) { always &= valid[r]; }
        if (always == WHOLE) {
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                results[i] = Stat::template result<false>(parts[i], SIDE * SIDE, keying);
            }
        } else {
            const uint32_t kept = y < spec.top || y >= spec.bottom ? 0 : c.kept;
            computed = spec.fill ? kept : kept & center >> REACH;
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                uint32_t cells = 0;
                VC_UNROLL for (int r = 0; r < SIDE; r++) {
                    cells += __popc(valid[r] & ((1U << SIDE) - 1) << i);
                }
                computed &= ~((uint32_t)(cells < spec.min_valid) << i);
                const uint32_t bits = Stat::template result<true>(parts[i], (int)cells, keying);
                results[i] = computed >> i & 1 ? bits : (uint32_t)spec.missing_bits;
            }
            vc_raise(spec.lacks_value, computed != kept);
        }
        if (SIZE < 4 && spec.collides) {
            uint32_t equal = 0;
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                equal |= (uint32_t)(results[i] == (uint32_t)spec.missing_bits) << i;
            }
            vc_raise(spec.collides, equal & computed);
        }
        SIZE < 4 && keying.gives_floats ? store<4>(results, out, count)
                                        : store<SIZE>(results, out, count);
    }

    /* For the rows whose sums were too wide for a double. */
    __device__ __forceinline__ void sum_exactly(int64_t layer, int64_t y, int64_t x) const {
        vc_exact sum;
        uint32_t count = 0;
        uint8_t center = VICINAL_HABITAT_NODATA;
        vc_exact_clear(&sum);
#pragma unroll 1
        for (int i = 0; i < SIDE * SIDE; i++) {
            uint64_t bits = 0;
            if (vc_source_read(&source, VICINAL_FLOAT32, layer,
                               vc_locate(&source.y, y - REACH + i / SIDE),
                               vc_locate(&source.x, x - REACH + i % SIDE), &bits)) {
                vc_exact_add(&sum, vc_cell_term(bits, VICINAL_FLOAT32), 1);
                count++;
                center = i == SIDE * SIDE / 2 ? 1 : center;
            }
        }
        vc_focal_store_exact(&spec, &target, layer, y, x, center, count, &sum);
    }

    __device__ void operator()(int64_t thread) const {
        const vc_box &box = target.box;
        const int64_t band = thread / across;
        const int64_t x = box.col + (thread - band * across) * COLS;
        if (band >= box.layers * down) {
            return;
        }
        const int64_t layer = box.layers == 1 ? 0 : band / down;
        const int64_t top = box.row + (band - layer * down) * rows;
        const int height = (int)vc_min(rows, box.row + box.rows - top) + SIDE - 1;
        const Columns c = find_columns(box.layer + layer, top, x);
        typename Stat::Part parts[COLS][SIDE];
        uint32_t valid[SIDE], largest[SIDE], least[SIDE];
        uint32_t rounded = 0;
        char *out = vc_target_at(&target, c.layer, top, x);
        SquareRow next[AHEAD];
        VC_UNROLL for (int i = 0; i < AHEAD; i++) { next[i] = fetch(c, i); }
        for (int first = 0; first < height; first += SIDE) {
            VC_UNROLL for (int slot = 0; slot < SIDE; slot++) {
                const int done = first + slot - (SIDE - 1);
                if (first + slot >= height) {
                    break;
                }
                SquareRow row = next[slot % AHEAD];
                next[slot % AHEAD] = fetch(c, min(first + slot + AHEAD, height - 1));
                valid[slot] = make_keys(c, row);
                VC_UNROLL for (int i = 0; i < COLS; i++) {
                    parts[i][slot] = Stat::part(row.cells + i);
                }
                largest[slot] = 0;
                least[slot] = UINT32_MAX;
                VC_UNROLL for (int i = 0; i < WIDTH; i++) {
                    largest[slot] = max(largest[slot], row.cells[i] & INT32_MAX);
                    least[slot] = min(least[slot], (row.cells[i] & INT32_MAX) - 1);
                }
                if (done >= 0 && c.count > 0) {
                    uint32_t most = 0;
                    uint32_t fewest = UINT32_MAX;
                    VC_UNROLL for (int r = 0; r < SIDE; r++) {
                        most = max(most, largest[r]), fewest = min(fewest, least[r]);
                    }
                    rounded |= (uint32_t)(Stat::MAY_ROUND && (most == 0x7f800000U ||
                                                              fewest < vc_least_exact_float(most)))
                               << done;
                    write_row(parts, valid, valid[(slot + SIDE - REACH) % SIDE], c, top + done,
                              out);
                    out += target.cells.row_stride;
                }
            }
        }
        for (; Stat::MAY_ROUND && rounded; rounded &= rounded - 1) {
            for (int64_t col = x; col < x + c.count; col++) {
                sum_exactly(c.layer, top + __ffs((int)rounded) - 1, col);
            }
        }
    }
};

/* Left to itself, the compiler takes so many registers that too few reads are under way. */
template <class Body>
__global__ void __launch_bounds__(THREADS, Body::BLOCKS)
    square_windows(const Body body, int64_t first) {
    body((first + blockIdx.x) * THREADS + threadIdx.x);
}

template <class Body> vicinal_status launch_body(vc_gpu *gpu, const Body &body, double cost) {
    const int64_t threads = body.target.box.layers * body.down * body.across;
    const vc_launch launch = {(const void *)square_windows<Body>, vc_ceil_div(threads, THREADS),
                              THREADS, 0, cost * THREADS};
    return vc_gpu_launch(gpu, &launch, &body);
}

bool has_words(const vc_cells &cells, int64_t first, int size, int cols) {
    const int64_t alignment = vc_min(size * cols, 16);
    return cells.col_stride == size &&
           (((int64_t)cells.data + first * size) | cells.row_stride | cells.layer_stride) %
                   alignment ==
               0;
}

template <template <int, int> class Statistic, int SIZE, int SIDE>
vicinal_status launch(vc_gpu *gpu, SquareJob job) {
    using Stat = Statistic<SIZE, SIDE>;
    const vc_box &box = job.target.box;
    job.across = vc_round_up(vc_ceil_div(box.cols, Stat::COLS), VC_WARP);
    job.rows = (int)vc_clamp(box.layers * box.rows * job.across /
                                 (2048 * (int64_t)vc_gpu_limits(gpu)->multiprocessors),
                             4, MOST_ROWS);
    job.down = vc_ceil_div(box.rows, job.rows);
    job.stores_words = has_words(job.target.cells, 0, vc_type_size(job.target.type), Stat::COLS);
    const double cell = 2 * VC_GLOBAL_COST + 12 * SIDE * SIDE +
                        Stat::MAY_ROUND * (40 * SIDE * SIDE + 20 * vc_gpu_limits(gpu)->fp64_cost);
    const double cost = cell * Stat::COLS * (job.rows + SIDE);
    const bool is_plain =
        job.stores_words && !job.source.mask.data && box.cols % Stat::COLS == 0 &&
        has_words(job.source.cells, box.col - job.source.x.first, SIZE, Stat::COLS);
    return is_plain ? launch_body(gpu, Squares<Stat, SIZE, SIDE, true>{job}, cost)
                    : launch_body(gpu, Squares<Stat, SIZE, SIDE, false>{job}, cost);
}

template <template <int, int> class Statistic>
vicinal_status launch_sized(vc_gpu *gpu, const SquareJob &job, bool is_least) {
    switch (vc_type_size(job.source.type)) {
    case 1:
        return is_least ? launch<Statistic, 1, 3>(gpu, job) : launch<Statistic, 1, 5>(gpu, job);
    case 2:
        return is_least ? launch<Statistic, 2, 3>(gpu, job) : launch<Statistic, 2, 5>(gpu, job);
    default:
        return is_least ? launch<Statistic, 4, 3>(gpu, job) : launch<Statistic, 4, 5>(gpu, job);
    }
}

} // namespace

vicinal_status vc_squares_cuda(vc_gpu *gpu, const vc_grid *grid) {
    SquareJob job = {grid->source, grid->targets[0], ((const vc_focal_plan *)grid->plan)->spec};
    const vicinal_type type = job.source.type;
    const vicinal_stat stat = job.spec.stat;
    const bool is_least = grid->reach_rows == 1;
    job.keying.flip =
        (uint32_t)((vc_type_is_float(type) ? 0 : vc_key_of(0, type)) ^
                   (stat == VICINAL_STAT_MIN ? vc_bit_range(0, 8 * vc_type_size(type)) : 0));
    job.keying.gives_floats = job.target.type != type;
    job.spec.missing_bits &= vc_bit_range(0, 8 * vc_type_size(job.target.type));
    vc_note_method(vc_gpu_context(gpu), "square_windows");
    return stat == VICINAL_STAT_MEAN ? launch_sized<VcSquareMean>(gpu, job, is_least)
           : vc_is_quantile(stat)    ? launch_sized<VcSquareMedian>(gpu, job, is_least)
                                     : launch_sized<VcSquareExtreme>(gpu, job, is_least);
}
