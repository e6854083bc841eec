/* Transposing `real`s, by squares of 16 bytes a side, which every level shuffles well. */
#ifndef VC_SIGNAL_SQUARES_H
#define VC_SIGNAL_SQUARES_H

#include "core/portable.h"

enum { SQUARE = 16 / sizeof(real) };
typedef real square_row __attribute__((vector_size(16), aligned(1), may_alias));

VC_INLINE void transpose_square(square_row r[SQUARE]) {
    typedef float fours __attribute__((vector_size(16)));
    fours half[SQUARE];
    for (int i = 0; i < SQUARE; i++) {
        const fours a = (fours)r[SQUARE == 4 ? i % 2 * 2 : i];
        const fours b = (fours)r[SQUARE == 4 ? i % 2 * 2 + 1 : i];
        const fours zipped = i < 2 ? __builtin_shufflevector(a, b, 0, 4, 1, 5)
                                   : __builtin_shufflevector(a, b, 2, 6, 3, 7);
        const fours choices[2] = {a, zipped};
        half[i] = choices[SQUARE == 4];
    }
    for (int i = 0; i < SQUARE; i += 2) {
        r[i] = (square_row)__builtin_shufflevector(half[i], half[i + 1], 0, 1, 4, 5);
        r[i + 1] = (square_row)__builtin_shufflevector(half[i], half[i + 1], 2, 3, 6, 7);
    }
}

/* Puts SQUARE runs side by side, in rows `pitch` apart. `count` is a multiple of SQUARE. */
VC_INLINE void runs_to_lanes(const real *const runs[SQUARE], int64_t count, int64_t pitch,
                             real *lanes) {
    for (int64_t i = 0; i < count; i += SQUARE) {
        square_row r[SQUARE];
        for (int k = 0; k < SQUARE; k++) {
            r[k] = *(const square_row *)(runs[k] + i);
        }
        transpose_square(r);
        for (int k = 0; k < SQUARE; k++) {
            *(square_row *)(lanes + (i + k) * pitch) = r[k];
        }
    }
}

VC_INLINE void lanes_to_runs(const real *lanes, int64_t pitch, int64_t count,
                             real *const runs[SQUARE]) {
    for (int64_t i = 0; i < count; i += SQUARE) {
        square_row r[SQUARE];
        for (int k = 0; k < SQUARE; k++) {
            r[k] = *(const square_row *)(lanes + (i + k) * pitch);
        }
        transpose_square(r);
        for (int k = 0; k < SQUARE; k++) {
            *(square_row *)(runs[k] + i) = r[k];
        }
    }
}

#endif
