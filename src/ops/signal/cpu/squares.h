/* Transposes arrays of `real`, in square blocks. A block's side is either 16 bytes, which every
 * SIMD level shuffles well, or a whole vector. */
#ifndef VC_OPS_SIGNAL_CPU_SQUARES_H
#define VC_OPS_SIGNAL_CPU_SQUARES_H

#include "base/block.h"
#include "base/simd.h"

enum { SQUARE = 16 / sizeof(real) };

/* Puts SQUARE runs side by side, in rows `pitch` apart. `count` is a multiple of SQUARE. */
VC_INLINE void runs_to_lanes(const real *const runs[SQUARE], int64_t count, int64_t pitch,
                             real *lanes) {
    for (int64_t i = 0; i < count; i += SQUARE) {
        vc_square_row r[SQUARE];
        for (int k = 0; k < SQUARE; k++) {
            r[k] = *(const vc_square_row *)(runs[k] + i);
        }
        vc_turn_rows(r, sizeof(real));
        for (int k = 0; k < SQUARE; k++) {
            *(vc_square_row *)(lanes + (i + k) * pitch) = r[k];
        }
    }
}

VC_INLINE void lanes_to_runs(const real *lanes, int64_t pitch, int64_t count,
                             real *const runs[SQUARE]) {
    for (int64_t i = 0; i < count; i += SQUARE) {
        vc_square_row r[SQUARE];
        for (int k = 0; k < SQUARE; k++) {
            r[k] = *(const vc_square_row *)(lanes + (i + k) * pitch);
        }
        vc_turn_rows(r, sizeof(real));
        for (int k = 0; k < SQUARE; k++) {
            *(vc_square_row *)(runs[k] + i) = r[k];
        }
    }
}

/* Interleaves two vectors. With items of 4 or 8 bytes, it takes the lower (0) or upper (1) half of
 * each 16 bytes. With items of 16 bytes, it takes the even (0) or odd (1) items of `a`, and then
 * those of `b`. */
VC_INLINE vc_vector zip(vc_vector a, vc_vector b, int item, int half) {
#if VC_VECTOR == 64
    const __m512i x = (__m512i)a;
    const __m512i y = (__m512i)b;
    return (
        vc_vector)(item == 4   ? (half ? _mm512_unpackhi_epi32(x, y) : _mm512_unpacklo_epi32(x, y))
                   : item == 8 ? (half ? _mm512_unpackhi_epi64(x, y) : _mm512_unpacklo_epi64(x, y))
                   : half      ? _mm512_shuffle_i32x4(x, y, 0xdd)
                               : _mm512_shuffle_i32x4(x, y, 0x88));
#elif VC_VECTOR == 32
    const __m256 x = (__m256)a;
    const __m256 y = (__m256)b;
    return item == 4   ? (vc_vector)(half ? _mm256_unpackhi_ps(x, y) : _mm256_unpacklo_ps(x, y))
           : item == 8 ? (half ? __builtin_shufflevector(a, b, 1, 5, 3, 7)
                               : __builtin_shufflevector(a, b, 0, 4, 2, 6))
           : half      ? __builtin_shufflevector(a, b, 2, 3, 6, 7)
                       : __builtin_shufflevector(a, b, 0, 1, 4, 5);
#else
    const vc_u32s x = (vc_u32s)a;
    const vc_u32s y = (vc_u32s)b;
    return item == 4 ? (vc_vector)(half ? __builtin_shufflevector(x, y, 2, 6, 3, 7)
                                        : __builtin_shufflevector(x, y, 0, 4, 1, 5))
           : half    ? __builtin_shufflevector(a, b, 1, 3)
                     : __builtin_shufflevector(a, b, 0, 2);
#endif
}

enum { LANES = VC_VECTOR / sizeof(real) };

/* Zips each two vectors that lie `apart`. */
VC_INLINE void zip_all(vc_vector v[LANES], int item, int apart) {
    VC_UNROLL for (int i = 0; i < LANES; i++) {
        if (!(i & apart)) {
            const vc_vector low = zip(v[i], v[i + apart], item, 0);
            v[i + apart] = zip(v[i], v[i + apart], item, 1);
            v[i] = low;
        }
    }
}

VC_INLINE void transpose_vectors(vc_vector v[LANES]) {
    if (SQUARE == 4) {
        zip_all(v, 4, 2);
    }
    zip_all(v, sizeof(real), 1);
    if (VC_VECTOR >= 32) {
        zip_all(v, 16, SQUARE);
    }
    if (VC_VECTOR == 64) {
        zip_all(v, 16, 2 * SQUARE);
    }
}

#endif
