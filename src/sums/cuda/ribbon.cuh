/* A block rolls down a ribbon of the grid, a batch of rows at a time. It loads them
 * (ribbon_load.cuh), has a method turn the cells into words, rolls its windows over those
 * (ribbon_roll.cuh), and gives the method the results. A method is a struct with these members:
 *
 *   SUMS                       true if words are summed, and false if their maximum is taken
 *   narrow(bits, type, valid)  the float for a cell of a type that a float does not hold
 *   hole()                     the float that stands for an invalid cell
 *   encode(cells, words)       the words of some cells; those of bytes must fit 24 signed bits
 *   note(meets_holes)          the barrier between encoding and rolling
 *   finish(batch)              takes the results
 */
#pragma once

#include "sums/cuda/ribbon_load.cuh"
#include "sums/cuda/ribbon_roll.cuh"

/* A thread's results in one batch of rows. The batch may begin above the ribbon, and may end below
 * it. */
template <class Shape> struct vc_ribbon_batch {
    static constexpr int COLUMNS = Shape::COLUMNS;
    using Words = vc_group<uint32_t, COLUMNS>;

    const vc_target &target;
    int size; /* of its cells */
    const typename Shape::room &room;
    int first, slot; /* of the first row: in the ribbon, and in the ring of centers */
    int begin, end;  /* the rows within the ribbon */
    int cols;        /* the ribbon's columns from the thread's first on, which may exceed its own */
    char *out;
    bool is_wide; /* a row of the thread's results is one aligned group */

    __device__ __forceinline__ vc_ribbon_batch(const vc_ribbons &p,
                                               const typename Shape::room &shared, int first_row,
                                               int first_slot)
        : target(p.job.target), size(p.result_size), room(shared), first(first_row),
          slot(first_slot) {
        cols = room.place.cols - col();
        begin = max(-first, 0);
        end = cols > 0 ? min(room.place.rows - first, VC_BATCH) : 0;
        out = room.place.out + first * target.cells.row_stride + col() * target.cells.col_stride;
        is_wide = cols >= COLUMNS && room.place.is_aligned;
    }

    __device__ __forceinline__ static int col() { return threadIdx.x * COLUMNS; }

    __device__ __forceinline__ Words words(int r) const {
        return ((const Words *)room.results[r])[threadIdx.x];
    }

    /* A byte for each column, as vc_center_code. */
    __device__ __forceinline__ uint32_t codes(int r) const {
        const int at = slot + r < Shape::RING_ROWS ? slot + r : slot + r - Shape::RING_ROWS;
        return (uint32_t)vc_read_bits(&room.centers[at][Shape::MARGIN + col()], COLUMNS);
    }

    __device__ __forceinline__ char *at(int r, int k) const {
        return out + r * target.cells.row_stride + k * target.cells.col_stride;
    }

    template <class Cell, class Bits>
    __device__ __forceinline__ void store_as(int r, const Bits (&bits)[COLUMNS]) const {
        vc_group<Cell, COLUMNS> group;
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            group.at[k] = (Cell)bits[k];
        }
        if (is_wide) {
            *(vc_group<Cell, COLUMNS> *)at(r, 0) = group;
            return;
        }
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            if (k < cols) {
                *(Cell *)at(r, k) = group.at[k];
            }
        }
    }

    __device__ __forceinline__ bool skips_none(const vc_focal_spec &spec) const {
        return spec.top == 0 && spec.left == 0 && room.box.row + room.box.rows <= spec.bottom;
    }

    /* Whether the whole warp can store the batch without checks: all its rows and columns lie in
     * the ribbon, all centers are valid, and no result is skipped. */
    __device__ __forceinline__ bool is_plain(const vc_focal_spec &spec) const {
        uint32_t all = 0;
#pragma unroll
        for (int r = 0; r < VC_BATCH; r++) {
            all |= codes(r);
        }
        return __all_sync(VC_ALL_LANES,
                          cols >= COLUMNS && end - begin == VC_BATCH && !(all & 0x80808080)) &&
               skips_none(spec);
    }

    /* `Bits` may have 32 bits only if the target's cells do. */
    template <class Bits>
    __device__ __forceinline__ void store(int r, const Bits (&bits)[COLUMNS]) const {
        if (sizeof(Bits) == 4 || size == 4) {
            store_as<uint32_t>(r, bits);
        } else if (size == 8) {
            store_as<uint64_t>(r, bits);
        } else if (size == 2) {
            store_as<uint16_t>(r, bits);
        } else {
            store_as<uint8_t>(r, bits);
        }
    }

    /* Stores the bits of a statistic, or what vc_result_bits puts in their place. */
    template <class Bits>
    __device__ __forceinline__ void store_results(const vc_focal_spec &spec, int r,
                                                  const uint32_t (&counts)[COLUMNS],
                                                  Bits (&bits)[COLUMNS]) const {
        const vc_box &box = room.box;
        const uint32_t invalid = codes(r) & 0x80808080;
        bool is_usual = !invalid && skips_none(spec);
#pragma unroll
        for (int k = 0; k < COLUMNS; k++) {
            is_usual &= counts[k] >= spec.min_valid;
        }
        if (!is_usual) {
#pragma unroll
            for (int k = 0; k < COLUMNS; k++) {
                if (k < cols) {
                    bits[k] = (Bits)vc_result_bits(&spec, box.row + first + r, box.col + col() + k,
                                                   !(invalid >> 8 * k & 0xff), counts[k], bits[k]);
                }
            }
        }
        store(r, bits);
    }
};

template <class Shape, int LEAST> struct vc_ribbon {
    static constexpr int CELLS = Shape::CELLS;

    const vc_ribbons &p;
    typename Shape::room &room;
    vc_ribbon_loader<Shape> loader;

    __device__ __forceinline__ static typename Shape::room &shared_room() {
        extern __shared__ __align__(16) char ribbon_bytes[];
        return *(typename Shape::room *)ribbon_bytes;
    }

    __device__ __forceinline__ vc_ribbon(const vc_ribbons &ribbons, int64_t first_block)
        : p(ribbons), room(shared_room()), loader{ribbons.job, room, ribbons.size} {
        if (threadIdx.x == 0) {
            room.box = vc_block_piece(p.job.target.box, p.rows, VC_RIBBON_COLS, first_block);
            const vc_cells &cells = p.job.target.cells;
            vc_ribbon_place &place = room.place;
            place.rows = (int)room.box.rows;
            place.cols = (int)room.box.cols;
            place.out = vc_target_at(&p.job.target, room.box.layer, room.box.row, room.box.col);
            place.is_aligned = cells.col_stride == p.result_size &&
                               ((uintptr_t)place.out | cells.row_stride) %
                                       min(Shape::COLUMNS * p.result_size, 16) ==
                                   0;
            loader.find_place();
        }
        __syncthreads();
        loader.locate_columns();
    }

    __device__ __forceinline__ static uint32_t code_of(float cell) {
        return vc_center_code(cell == cell, cell > 0);
    }

    template <class Method>
    __device__ __forceinline__ static uint32_t entry_of(Method &method, float cell) {
        const float cells[] = {cell == cell ? cell : method.hole()};
        uint32_t words[1];
        if (cell == cell) {
            method.encode(cells, words);
        } else {
            Method aside = method;
            /* a copy, so that this counts only once such a cell is met */
            aside.encode(cells, words);
        }
        return words[0] << 8 | code_of(cell);
    }

    /* Stores the codes of the thread's stretch, and its words or their running sums. True if a cell
     * is invalid. */
    template <class Method>
    __device__ __forceinline__ bool fill_table(Method &method, bool looks_up, int slot) {
        uint32_t words[CELLS];
        uint32_t all_codes = 0;
        const auto store_codes = [&](int i, uint32_t codes) {
            *(uint32_t *)&room.centers[slot + Shape::row()][Shape::part() * CELLS + i] = codes;
            all_codes |= codes;
        };
        if (looks_up) {
            loader.look_up(words);
#pragma unroll
            for (int i = 0; i < CELLS; i += 4) {
                store_codes(i, __byte_perm(__byte_perm(words[i], words[i + 1], 0x40),
                                           __byte_perm(words[i + 2], words[i + 3], 0x40), 0x5410));
            }

#pragma unroll
            for (int i = 0; i < CELLS; i++) {
                words[i] =
                    (uint32_t)((int32_t)words[i] >> 8) + (Method::SUMS && i ? words[i - 1] : 0);
            }
        } else {
            float cells[CELLS];
            loader.read(method, cells);
            float spoiled[2] = {};
#pragma unroll
            for (int i = 0; i < CELLS; i++) {
                spoiled[i % 2] = fmaf(cells[i], 0, spoiled[i % 2]);
            }
            const auto pack_codes = [&](auto code) {
#pragma unroll
                for (int i = 0; i < CELLS; i += 4) {
                    store_codes(i, code(cells[i]) + code(cells[i + 1]) * 0x100 +
                                       code(cells[i + 2]) * 0x10000 +
                                       code(cells[i + 3]) * 0x1000000);
                }
            };
            if (spoiled[0] + spoiled[1] == 0) {
                pack_codes([](float cell) {
                    return (uint32_t)max(min((int32_t)vc_float_bits(cell), 1), 0);
                });
                all_codes = 0;
            } else {
                pack_codes(code_of);
                const float hole = method.hole();
#pragma unroll
                for (int i = 0; i < CELLS; i++) {
                    cells[i] = cells[i] == cells[i] ? cells[i] : hole;
                }
            }
            method.encode(cells, words);
#pragma unroll
            for (int i = 1; Method::SUMS && i < CELLS; i++) {
                words[i] += words[i - 1];
            }
        }
        if constexpr (Method::SUMS) { /* each word becomes the sum of those before it */
            uint32_t sum = words[CELLS - 1];
#pragma unroll
            for (int distance = 1; distance < Shape::PARTS; distance *= 2) {
                const uint32_t before =
                    __shfl_up_sync(VC_ALL_LANES, sum, distance * Shape::LANE_STEP);
                sum += Shape::part() >= distance ? before : 0;
            }
            sum -= words[CELLS - 1];
#pragma unroll
            for (int i = CELLS - 1; i >= 0; i--) {
                words[i] = sum + (i ? words[i - 1] : 0);
            }
        }
        using Four = vc_group<uint32_t, 4>;
#pragma unroll
        for (int i = 0; i < CELLS; i += 4) {
            *(Four *)&room.table[Shape::row()][Shape::part() * CELLS + i] = {
                {words[i], words[i + 1], words[i + 2], words[i + 3]}};
        }
        return all_codes & 0x80808080;
    }

    /* Rolls down the ribbon. With `only_samples`, it only encodes one batch from the middle. */
    template <class Method> __device__ __forceinline__ void run(Method &method, bool only_samples) {
        const vc_source &source = p.job.source;
        const bool looks_up = p.size == 1 && !source.mask.data;
        __syncthreads();
#pragma unroll 1
        for (int i = threadIdx.x; looks_up && i <= 256; i += Shape::THREADS) {
            room.bytes[i] = entry_of(method, i < 256 ? loader.cell_of(method, i, source.type, false)
                                                     : loader.beyond());
        }

        vc_roller<Shape, LEAST, Method::SUMS> roller;
        const int delay = roller.delay(p.window);
        int slot = -VC_BATCH; /* in the ring of centers */
        /* `first` is the batch's first row. It completes row first − delay. */
#pragma unroll 1
        for (int first =
                 (only_samples ? room.place.rows / 2 : -p.job.footprint.reach_rows) - VC_BATCH;
             first < room.place.rows + delay; first += VC_BATCH) {
            if (slot >= 0) {
                vc_finish_copies();
                __syncthreads();
                method.note(fill_table(method, looks_up, slot));
                if (only_samples) {
                    break;
                }
            }
            if (first + VC_BATCH < room.place.rows + delay) {
                loader.fetch(first + VC_BATCH);
            }
            if (slot >= 0) {
                roller.roll(p.window, room);
                method.finish(vc_ribbon_batch<Shape>(
                    p, room, first - delay, slot - delay + (slot < delay ? Shape::RING_ROWS : 0)));
            }
            slot = slot + VC_BATCH == Shape::RING_ROWS ? 0 : slot + VC_BATCH;
        }
    }
};

/* One of a method's kernels. */
struct vc_ribbon_variant {
    int reach, margin, threads;
    int blocks; /* for each multiprocessor, as the registers allow */
    size_t (*bytes)(const vc_source &source);
    const void *kernel;
};

template <class Shape> vc_ribbon_variant vc_variant_of(int blocks, const void *kernel) {
    return {Shape::REACH, Shape::MARGIN, Shape::THREADS, blocks, Shape::bytes, kernel};
}

/* Gives the first variant that takes the window, and sets up `ribbons` for it; or gives NULL.
 * `launch` gets the cost of one pass, and is limited to one wave of blocks at a time. */
template <size_t COUNT>
const vc_ribbon_variant *vc_choose_ribbons(const vc_gpu *gpu,
                                           const vc_ribbon_variant (&variants)[COUNT],
                                           const vc_footprint &footprint, int extra, int most_rows,
                                           vc_ribbons &ribbons, vc_launch &launch) {
    constexpr int LEAST_ROWS = 32;
    constexpr size_t DECLARED = 256; /* shared memory beside the room */
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vc_box &box = ribbons.job.target.box;
    const vc_ribbon_variant *chosen = variants;
    while (chosen < variants + COUNT &&
           (chosen->reach < footprint.reach_rows || chosen->margin <= footprint.reach_cols)) {
        chosen++;
    }
    if (chosen == variants + COUNT || ribbons.job.source.x.length > INT32_MAX ||
        chosen->bytes(ribbons.job.source) + DECLARED > capacity->block_shared ||
        !vc_describe_rolling(footprint, extra, ribbons.window)) {
        return NULL;
    }
    ribbons.size = vc_type_size(ribbons.job.source.type);
    ribbons.result_size = vc_type_size(ribbons.job.target.type);
    const size_t bytes = chosen->bytes(ribbons.job.source);
    /* Tall ribbons waste the fewest rows, so take as few as fill the device in whole waves. */
    const int64_t fitting = (int64_t)(capacity->multiprocessor_shared / (bytes + DECLARED + 1024));
    const int64_t wave = capacity->multiprocessors * vc_clamp(fitting, 1, chosen->blocks);
    const int64_t across = vc_box_pieces(&box, 1, box.rows, VC_RIBBON_COLS);
    const int64_t waves = vc_ceil_div(across * vc_ceil_div(box.rows, most_rows), wave);
    ribbons.rows = (int)vc_max(vc_ceil_div(box.rows, waves * wave / across), LEAST_ROWS);
    const double cells = (double)(ribbons.rows + 2 * chosen->reach + VC_BATCH) * VC_RIBBON_COLS;
    const double fp64 = ribbons.size > 2 ? capacity->fp64_cost : 0;
    launch = {chosen->kernel,
              vc_box_pieces(&box, 1, ribbons.rows, VC_RIBBON_COLS),
              chosen->threads,
              bytes,
              cells * (VC_GLOBAL_COST + 100 + 14 * chosen->reach + 4 * fp64),
              false,
              wave};
    return chosen;
}
