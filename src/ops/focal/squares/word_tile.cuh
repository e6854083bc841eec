/* A tile of the input in shared memory, as one 32-bit word for each cell, so that the kernels that
 * read it need not know the cells' type, strides or border. Invalid cells become a filler word.
 *
 * Interleaved RGB is taken as one plane of three times the width, in which a cell's neighbors lie a
 * step of 3 apart. Columns here count such values, from the target's first. */
#pragma once

#include "engine/cuda/gpu.h"
#include "engine/cuda/groups.cuh"
#include "engine/cuda/tile.cuh"
#include "ops/focal/squares/squares.h"
#include "sums/rounding.h"

constexpr int VC_WORD_THREADS = 256;
constexpr int VC_WORD_COLS = 128;
constexpr int VC_WORD_GROUP = 4; /* the cells that are read at once */

struct VcWordJob {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    int cols; /* of a tile */
    int step, size, result_size;
    int32_t stride, result_stride; /* from one column to the next */
    int32_t row_stride;
    const char *origin;               /* of the source, at the target's first cell */
    int32_t top, bottom, left, right; /* the input that can be read without the border's rule */
    uint32_t across, down, planes;
    bool reads_groups, writes_groups, has_nodata, has_flags;
    uint32_t nodata;
    uint32_t flip; /* what a statistic's words differ in from the cells' bits */
};

/* A block's results. */
struct VcWordPlace {
    int64_t layer;
    int32_t row, col, rows, cols;
};

/* Neighboring blocks take the layers of one place, since those may share cache lines. */
__device__ __forceinline__ VcWordPlace vc_word_place(const VcWordJob &job, int rows,
                                                     int64_t first_block) {
    const vc_box &box = job.target.box;
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t place = job.planes == 1 ? block : block / job.planes;
    const uint32_t down = place / job.across;
    const int32_t row = (int32_t)down * rows;
    const int32_t col = (int32_t)(place - down * job.across) * job.cols;
    return {box.layer + (block - place * job.planes), row, col, min(rows, (int32_t)box.rows - row),
            min(job.cols, (int32_t)box.cols * job.step - col)};
}

/* The layout of a tile. Its first result lies at row `above` and column `margin`. */
struct VcWordShape {
    int above, aside, margin, pitch;

    __host__ __device__ constexpr VcWordShape(int reach_rows, int reach_cols, int step,
                                              int cols = VC_WORD_COLS)
        : above(reach_rows), aside(reach_cols * step),
          margin((aside + VC_WORD_GROUP - 1) / VC_WORD_GROUP * VC_WORD_GROUP),
          pitch(cols + 2 * margin) {}

    __host__ __device__ constexpr int words(int rows) const { return (rows + 2 * above) * pitch; }
};

/* `Words` has a FILLER, and word<SIZE>(bits, flip) for a valid cell. A thread has READS reads in
 * flight. */
template <class Words, int READS> struct VcWordLoader {
    const VcWordJob &job;
    const VcWordPlace &place;
    const VcWordShape shape;
    uint32_t *tile;
    uint32_t nearest = UINT32_MAX; /* the least of the words, less the filler */

    __device__ __forceinline__ uint32_t noted(uint32_t word) {
        nearest = min(nearest, word - Words::FILLER);
        return word;
    }

    template <int SIZE, bool HAS_NODATA>
    __device__ __forceinline__ uint32_t convert(uint32_t bits) {
        const uint32_t word = Words::template word<SIZE>(bits, job.flip);
        if (SIZE < 4) {
            return HAS_NODATA ? noted(bits != job.nodata ? word : Words::FILLER) : word;
        }
        const float cell = __uint_as_float(bits);
        const float other = HAS_NODATA ? __uint_as_float(job.nodata) : cell;
        return noted(
            (HAS_NODATA ? (cell < other) | (cell > other) : cell == other) ? word : Words::FILLER);
    }

    /* A thread keeps to one group of columns. It reads its last row again in place of those beyond.
     */
    template <int SIZE, bool IS_DENSE>
    __device__ __forceinline__ void read_groups(int top, int bottom, int left, int right) {
        constexpr int BATCH = IS_DENSE ? READS : (READS + 2) / 3;
        const unsigned groups = shape.pitch / VC_WORD_GROUP;
        const int turn = VC_WORD_THREADS / groups;
        const int col = (int)(threadIdx.x % groups) * VC_WORD_GROUP - shape.margin;
        const int own = (int)(threadIdx.x / groups);
        if (own >= turn || col < left || col >= right) {
            return;
        }
        const int32_t stride = IS_DENSE ? SIZE : job.stride;
        const char *column = job.origin + place.layer * job.source.cells.layer_stride +
                             (int64_t)(place.col + col) * stride;
#pragma unroll 1
        for (int row = top + own; row < bottom; row += BATCH * turn) {
            vc_packed<SIZE, VC_WORD_GROUP> read[BATCH];
            VC_UNROLL for (int k = 0; k < BATCH; k++) {
                const char *cells =
                    vc_offset(column, min(place.row + row + k * turn, place.row + bottom - 1),
                              job.row_stride);
                uint32_t each[VC_WORD_GROUP];
                VC_UNROLL for (int i = 0; i < VC_WORD_GROUP * !IS_DENSE; i++) {
                    each[i] = (uint32_t)vc_read_bits(vc_offset(cells, stride, i), SIZE);
                }
                read[k] =
                    IS_DENSE ? *(const vc_packed<SIZE, VC_WORD_GROUP> *)cells : vc_pack<SIZE>(each);
            }
            uint32_t *to = tile + (shape.above + row) * shape.pitch + shape.margin + col;
            const auto put = [&](auto has_nodata) {
                VC_UNROLL for (int k = 0; k < BATCH; k++) {
                    vc_group<uint32_t, VC_WORD_GROUP> words;
                    VC_UNROLL for (int i = 0; i < VC_WORD_GROUP; i++) {
                        words.at[i] = convert<SIZE, decltype(has_nodata)::value>(read[k].cell(i));
                    }
                    if (k * turn < bottom - row) {
                        *(decltype(words) *)(to + k * turn * shape.pitch) = words;
                    }
                }
            };
            job.has_nodata ? put(std::true_type()) : put(std::false_type());
        }
    }

    __device__ __forceinline__ void read_cell(int row, int col) {
        const vc_source &source = job.source;
        const vc_box &box = job.target.box;
        const int raised = place.col + col + shape.aside;
        const int x = job.step == 1 ? raised : raised / 3;
        uint64_t bits = 0;
        const bool valid = vc_source_read(
            &source, source.type, place.layer + (raised - x * job.step),
            vc_locate(&source.y, box.row + place.row + row),
            vc_locate(&source.x, box.col + x - (job.step == 1 ? shape.aside : shape.aside / 3)),
            &bits);
        tile[(shape.above + row) * shape.pitch + shape.margin + col] =
            noted(!valid          ? Words::FILLER
                  : job.size == 4 ? Words::template word<4>((uint32_t)bits, job.flip)
                                  : Words::template word<2>((uint32_t)bits, job.flip));
    }

    /* Reads the inside in groups, and the frame that is left around it cell by cell. It ends with a
     * barrier, and gives whether any cell is invalid. */
    __device__ __forceinline__ bool load() {
        constexpr int WHOLE = -VC_WORD_GROUP;
        const int last_row = place.rows + shape.above;
        const int last_col = place.cols + shape.aside;
        const int top = min(max(job.top - place.row, -shape.above), last_row);
        const int bottom = max(min(job.bottom - place.row, last_row), top);
        const int left = max((job.left - place.col + VC_WORD_GROUP - 1) & WHOLE, -shape.margin);
        const int right = min(job.right - place.col, last_col + VC_WORD_GROUP - 1) & WHOLE;
        vc_wait_for_earlier_work();
#define READ(SIZE)                                                                                 \
    (job.reads_groups ? read_groups<SIZE, true>(top, bottom, left, right)                          \
                      : read_groups<SIZE, false>(top, bottom, left, right))
        job.size == 1 ? READ(1) : job.size == 2 ? READ(2) : READ(4);
#undef READ
        /* Written with max(left, -aside), this loses a minus sign in CUDA 13.0's assembler. */
        const int begin = min(max(left + shape.aside, 0), last_col + shape.aside) - shape.aside;
        const int end = max(min(right, last_col), begin);
        const int width = last_col + shape.aside;
        const int beside = width - (end - begin);
        const int in_rows = (last_row + shape.above - (bottom - top)) * width;
#pragma unroll 1
        for (int i = threadIdx.x; i < in_rows + (bottom - top) * beside; i += VC_WORD_THREADS) {
            const bool is_beside = i >= in_rows;
            const unsigned n = is_beside ? i - in_rows : i;
            const unsigned length = is_beside ? beside : width;
            const int row = (int)(n / length) + (is_beside ? top : -shape.above);
            const int col = (int)(n % length) - shape.aside;
            read_cell(!is_beside && row >= top ? row + bottom - top : row,
                      is_beside && col >= begin ? col + end - begin : col);
        }
        return __syncthreads_or(nearest == 0);
    }
};

/* Writes a thread's COLS neighboring results in row after row. */
template <int COLS> struct VcWordWriter {
    const VcWordJob &job;
    char *out;
    int count;
    int group_size;     /* the size of a result if a row of them is written at once, and else 0 */
    unsigned kept_cols; /* these two have a bit for each that is not skipped */
    unsigned kept_rows;

    __device__ __forceinline__ VcWordWriter(const VcWordJob &given, const VcWordPlace &place,
                                            int row, int col)
        : job(given), count(min(place.cols - col, COLS)),
          group_size(job.writes_groups && count == COLS ? job.result_size : 0),
          kept_cols((1U << max(count, 0)) - 1), kept_rows(UINT32_MAX) {
        const vc_target &target = job.target;
        out = vc_cell_at(&target.cells, place.layer - target.box.layer, place.row + row, 0) +
              (int64_t)(place.col + col) * job.result_stride;
        if (job.spec.top | job.spec.left) {
            const int64_t y = target.box.row + place.row + row;
            const int64_t x = target.box.col * job.step + place.col + col;
            kept_cols &= vc_bit_range(job.spec.left * job.step - x, job.spec.right * job.step - x);
            kept_rows = (unsigned)vc_bit_range(job.spec.top - y, job.spec.bottom - y);
        }
    }

    /* Whether a tile with no holes has all its results. */
    __device__ __forceinline__ static bool is_plain(const VcWordJob &job,
                                                    const VcWordPlace &place) {
        const vc_focal_spec &spec = job.spec;
        const int64_t y = job.target.box.row + place.row;
        const int64_t x = job.target.box.col * job.step + place.col;
        return spec.cells >= spec.min_valid &&
               (!(spec.top | spec.left) ||
                (y >= spec.top && y + place.rows <= spec.bottom && x >= spec.left * job.step &&
                 x + place.cols <= spec.right * job.step));
    }

    template <int SIZE, class Bits>
    __device__ __forceinline__ void store(const Bits (&bits)[COLS]) const {
        *(vc_packed<SIZE, COLS> *)out = vc_pack<SIZE>(bits);
    }

    /* `has` tells which results exist. Bits beyond the size of a result do not matter. A row that
     * is not final raises no flag. */
    template <bool IS_HOLED, class Bits>
    __device__ __forceinline__ void write(Bits (&bits)[COLS], const bool (&has)[COLS],
                                          bool is_final = true) {
        const vc_focal_spec &spec = job.spec;
        const Bits missing = (Bits)spec.missing_bits;
        VC_UNROLL for (int i = 0; i < COLS * IS_HOLED; i++) {
            bits[i] = has[i] ? bits[i] : missing;
        }
        if (job.has_flags | (IS_HOLED & (bool)(spec.top | spec.left))) {
            const unsigned wanted = kept_rows & 1 ? kept_cols : 0;
            unsigned lacks = 0;
            unsigned equal = 0;
            VC_UNROLL for (int i = 0; i < COLS; i++) {
                lacks |= (unsigned)(IS_HOLED && !has[i]) << i;
                equal |= (unsigned)!((uint64_t)(bits[i] ^ missing) << (64 - 8 * job.result_size))
                         << i;
                bits[i] = !IS_HOLED || wanted >> i & 1 ? bits[i] : missing;
            }
            vc_raise(spec.lacks_value, is_final && lacks & wanted);
            vc_raise(spec.collides, is_final && equal & ~lacks & wanted);
            kept_rows /= 2;
        }
        if (group_size == 1) {
            store<1>(bits);
        } else if (group_size == 2) {
            store<2>(bits);
        } else if (group_size == 4) {
            store<4>(bits);
        } else if (sizeof(Bits) == 8 && group_size == 8) {
            store<sizeof(Bits)>(bits);
        } else {
#pragma unroll 1
            for (int i = 0; i < count; i++) {
                vc_write_bits(out + (int64_t)i * job.result_stride, job.result_size, bits[0]);
                VC_UNROLL for (int k = 1; k < COLS; k++) { bits[k - 1] = bits[k]; }
            }
        }
        out += job.target.cells.row_stride;
    }
};

/* Whether word tiles take a grid's arrays. */
inline bool vc_words_suit(const vc_grid *grid) {
    const vc_source &source = grid->source;
    const vc_target &target = grid->targets[0];
    const int64_t all = source.x.length | source.y.length | target.box.rows | target.box.cols;
    const int64_t strides = llabs(source.cells.row_stride) | llabs(source.cells.col_stride) |
                            llabs(target.cells.col_stride);
    return vc_type_fits_float(source.type) && source.type != VICINAL_BOOL && all < 1 << 27 &&
           strides <= INT32_MAX;
}

/* Describes a grid for tiles of so many rows, and for RGB of so many columns. */
inline VcWordJob vc_word_job(const vc_grid *grid, int rows, int rgb_cols = VC_WORD_COLS) {
    VcWordJob job = {grid->source, grid->targets[0], ((const vc_focal_plan *)grid->plan)->spec};
    const vc_source &source = job.source;
    const vc_box &box = job.target.box;
    job.size = vc_type_size(source.type);
    job.result_size = vc_type_size(job.target.type);
    const auto is_rgb = [](const vc_cells &cells, int size) {
        return cells.layer_stride == size && cells.col_stride == 3 * size;
    };
    job.step = box.layers == 3 && is_rgb(source.cells, job.size) &&
                       is_rgb(job.target.cells, job.result_size)
                   ? 3
                   : 1;
    job.row_stride = (int32_t)source.cells.row_stride;
    job.has_nodata = source.nodata_mask && !vc_bits_are_nan(source.nodata_bits, source.type);
    job.nodata = (uint32_t)source.nodata_bits;
    job.has_flags = job.spec.collides || job.spec.lacks_value;
    job.stride = (int32_t)(source.cells.col_stride / job.step);
    job.result_stride = (int32_t)(job.target.cells.col_stride / job.step);
    job.cols = job.step == 1 ? VC_WORD_COLS : rgb_cols;
    job.across = (uint32_t)vc_ceil_div(box.cols * job.step, job.cols);
    job.down = (uint32_t)vc_ceil_div(box.rows, rows);
    job.planes = (uint32_t)(box.layers / job.step);
    const int64_t row = box.row - source.y.first;
    const int64_t col = box.col - source.x.first;
    const auto near = [](int64_t at) { return (int32_t)vc_clamp(at, -(1 << 29), 1 << 29); };
    job.origin = vc_cell_at(&source.cells, 0, row, col);
    job.top = near(-row);
    job.bottom = source.mask.data ? job.top : near(source.y.length - row);
    job.left = near(-col * job.step);
    job.right = near((source.x.length - col) * job.step);
    const auto has_groups = [&](const char *first, const vc_cells &cells, int size) {
        const int64_t layers = box.layers > job.step || box.layer ? cells.layer_stride : 0;
        return cells.col_stride == size * job.step &&
               ((int64_t)first | cells.row_stride | layers) % vc_min(size * VC_WORD_GROUP, 16) == 0;
    };
    job.reads_groups = has_groups(job.origin, source.cells, job.size);
    job.writes_groups = has_groups(job.target.cells.data, job.target.cells, job.result_size);
    return job;
}

/* `cost` is that of one result. A `Job` derives from VcWordJob. */
template <class Job>
vicinal_status vc_launch_words(vc_gpu *gpu, const void *kernel, const Job &parameters, int rows,
                               int words, double cost) {
    vc_launch launch = {kernel, (int64_t)parameters.across * parameters.down * parameters.planes,
                        VC_WORD_THREADS, words * sizeof(uint32_t),
                        cost * rows * VC_WORD_COLS + words * (100.0 + VC_GLOBAL_COST)};
    launch.waits_itself = true;
    launch.parameter_bytes = sizeof parameters;
    launch.addresses[0] = &parameters.source.cells.data;
    launch.addresses[1] = &parameters.target.cells.data;
    launch.addresses[2] = &parameters.origin;
    return vc_gpu_launch(gpu, &launch, &parameters);
}
