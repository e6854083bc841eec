/* The kernel for small square windows. A thread takes a few columns of a word tile down a band of
 * rows, and keeps in registers what the rows so far add to the windows that are not yet complete.
 *
 * A statistic derives from VcSquare, has the members that VcWordLoader needs, and has a struct
 * Windows<IS_HOLED> for the state of a thread's columns, with these functions:
 *
 *   push(lines, job)        takes the next row of each column's window
 *   finish(job, bits, has)  gives a row of results, and which of them have enough cells
 *
 * `finish` returns false if it cannot vouch for the row. The statistic's redo(job, words, pitch,
 * step, bits) then computes one window from its upper left word, and tells if it has a result. */
#pragma once

#include "ops/focal/squares/word_tile.cuh"

constexpr int VC_SQUARE_ROWS = 64;

/* The usual values of a statistic's constants. */
template <int WINDOW_SIDE, int THREAD_COLS> struct VcSquare {
    static constexpr int SIDE = WINDOW_SIDE;
    static constexpr int COLS = THREAD_COLS;
    static constexpr int BLOCKS = 4;       /* on a multiprocessor, which limits the registers */
    static constexpr bool IS_LONG = false; /* a row's code is too long to be unrolled */
    static constexpr bool MAY_FAIL = false;
    using Job = VcWordJob;
    using Bits = uint32_t; /* holds a result */
};

template <class Stat, int STEP> struct VcDescent {
    static constexpr int SIDE = Stat::SIDE;
    static constexpr int COLS = Stat::COLS;
    static constexpr int REACH = SIDE / 2;
    static constexpr int ASIDE = REACH * STEP;
    static constexpr int PITCH = VcWordShape(REACH, REACH, STEP).pitch;
    static constexpr int ACROSS = VC_WORD_COLS / COLS; /* threads */
    static constexpr int ROWS = VC_SQUARE_ROWS * ACROSS / VC_WORD_THREADS;
    static constexpr int BEFORE = (ASIDE + COLS - 1) / COLS * COLS;
    using Bits = typename Stat::Bits;
    using Group = vc_group<uint32_t, COLS>;

    const typename Stat::Job &job;
    const uint32_t *words; /* at the thread's first column, in the first row of its windows */
    int rows;

    template <class Windows> __device__ __forceinline__ void push(int row, Windows &windows) const {
        uint32_t lines[COLS][SIDE];
        uint32_t read[COLS + 2 * BEFORE];
        VC_UNROLL for (int i = 0; i < COLS + 2 * BEFORE; i += COLS) {
            const Group group = *(const Group *)(words + row * PITCH + i - BEFORE);
            memcpy(read + i, &group, sizeof group);
        }
        VC_UNROLL for (int i = 0; i < COLS; i++) {
            VC_UNROLL for (int k = 0; k < SIDE; k++) {
                lines[i][k] = read[BEFORE - ASIDE + i + k * STEP];
            }
        }
        windows.push(lines, job);
    }

    __device__ __forceinline__ void drop_holes(int row, bool (&has)[COLS]) const {
        const Group centers = *(const Group *)(words + (row + REACH) * PITCH);
        const uint32_t dropped = job.spec.fill ? 0 : 1;
        VC_UNROLL for (int i = 0; i < COLS; i++) {
            has[i] &= centers.at[i] - Stat::FILLER >= dropped;
        }
    }

    /* Gives a bit for each row that must be done again. */
    template <bool IS_HOLED>
    __device__ __forceinline__ unsigned descend(VcWordWriter<COLS> writer) const {
        typename Stat::template Windows<IS_HOLED> windows = {};
        unsigned failed = 0;
        VC_UNROLL for (int row = 0; row < SIDE - 1; row++) { push(row, windows); }
#pragma unroll(Stat::IS_LONG ? 1 : 4)
        for (int row = 0; row < ROWS; row++) {
            Bits bits[COLS];
            bool has[COLS];
            if (row >= rows) {
                break;
            }
            push(row + SIDE - 1, windows);
            const bool is_final = windows.finish(job, bits, has);
            failed |= (unsigned)!is_final << row;
            if (IS_HOLED) {
                drop_holes(row, has);
            }
            writer.template write<IS_HOLED>(bits, has, is_final);
        }
        return failed;
    }

    __device__ __forceinline__ void redo(int row, VcWordWriter<COLS> writer) const {
        Bits bits[COLS] = {};
        bool has[COLS] = {};
#pragma unroll 1
        for (int i = 0; i < writer.count; i++) {
            Bits own = 0;
            const bool exists = Stat::redo(job, words + row * PITCH + i - ASIDE, PITCH, STEP, own);
            VC_UNROLL for (int k = 0; k < COLS; k++) {
                bits[k] = k == i ? own : bits[k];
                has[k] = k == i ? exists : has[k];
            }
        }
        drop_holes(row, has);
        writer.template write<true>(bits, has);
    }
};

template <class Stat, int STEP>
__global__ void __launch_bounds__(VC_WORD_THREADS, Stat::BLOCKS)
    vc_square_windows(const typename Stat::Job job, int64_t first_block) {
    extern __shared__ __align__(16) uint32_t square_tile[];
    using Descent = VcDescent<Stat, STEP>;
    using Writer = VcWordWriter<Stat::COLS>;
    constexpr VcWordShape SHAPE(Descent::REACH, Descent::REACH, STEP);
    constexpr int TURN = VC_WORD_THREADS / (SHAPE.pitch / VC_WORD_GROUP);
    constexpr int READS = (VC_SQUARE_ROWS + 2 * SHAPE.above + TURN - 1) / TURN;
    const VcWordPlace place = vc_word_place(job, VC_SQUARE_ROWS, first_block);
    const bool has_holes = VcWordLoader<Stat, READS>{job, place, SHAPE, square_tile}.load();
    const int row = threadIdx.x / Descent::ACROSS * Descent::ROWS;
    const int col = threadIdx.x % Descent::ACROSS * Stat::COLS;
    if (col >= place.cols || row >= place.rows) {
        return;
    }
    const Descent descent = {job, square_tile + row * SHAPE.pitch + SHAPE.margin + col,
                             place.rows - row};
    const Writer writer(job, place, row, col);
    unsigned failed = has_holes || !Writer::is_plain(job, place)
                          ? descent.template descend<true>(writer)
                          : descent.template descend<false>(writer);
    if constexpr (Stat::MAY_FAIL) {
        for (; failed; failed &= failed - 1) {
            const int again = __ffs((int)failed) - 1;
            descent.redo(again, Writer(job, place, row + again, col));
        }
    }
}

/* The shared memory of the largest square, for RGB. */
constexpr size_t VC_SQUARE_BYTES = VcWordShape(4, 4, 3).words(VC_SQUARE_ROWS) * sizeof(uint32_t);

/* `cost` is that of one result. */
template <class Stat>
vicinal_status vc_launch_squares(vc_gpu *gpu, const typename Stat::Job &job, double cost) {
    const auto kernel = job.step == 1 ? vc_square_windows<Stat, 1> : vc_square_windows<Stat, 3>;
    const VcWordShape shape(Stat::SIDE / 2, Stat::SIDE / 2, job.step);
    return vc_launch_words(gpu, (const void *)kernel, job, VC_SQUARE_ROWS,
                           shape.words(VC_SQUARE_ROWS), cost);
}

/* Moves the last SIDE rows' parts on by one. */
template <class Part, int SIDE>
__device__ __forceinline__ void vc_shift_in(Part (&parts)[SIDE], const Part &last) {
    VC_UNROLL for (int r = 1; r < SIDE; r++) { parts[r - 1] = parts[r]; }
    parts[SIDE - 1] = last;
}

/* The words of floats that are summed. The filler is −0, which no valid cell has as its word. */
struct VcSummedWords {
    static constexpr uint32_t FILLER = 0x80000000U;

    template <int SIZE>
    static __device__ __forceinline__ uint32_t word(uint32_t bits, uint32_t flip) {
        return __float_as_uint(SIZE == 4 ? __uint_as_float(bits) + 0.0F
                                         : __uint_as_float(bits ^ flip) - __uint_as_float(flip));
    }

    /* An integer's bits become the low bits of a float, from which its offset is subtracted. */
    static uint32_t flip_of(vicinal_type type) {
        return vc_float_bits(0x1p23F) | (uint32_t)vc_key_of(0, type);
    }
};
