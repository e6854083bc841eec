/* Means of small squares in the cells' own type. Integers are summed at twice their size, the even
 * cells of a vector apart from the odd ones. Floats are summed as doubles. */
#define IS_MEAN true
#define CONVERTS false
#include "sums/rolling/rolling.h"
#include "sums/squares/descent.h"

#define WHOLE 0x1p23F /* a sum with it is rounded to a whole number, which its low bits hold */

/* The even (0) or the odd (1) lanes, at twice their size. */
VC_INLINE vc_vector every_other(vc_vector v, int odd, int lane) {
    if (lane == 1) {
        return (vc_vector)(odd ? (vc_u16s)v >> 8 : (vc_u16s)v & UINT8_MAX);
    }
    return (vc_vector)(odd ? (vc_u32s)v >> 16 : (vc_u32s)v & UINT16_MAX);
}

VC_INLINE vc_vector interleaved(vc_vector even, vc_vector odd, int lane) {
    return even | odd << 8 * lane;
}

VC_INLINE char *doubles_at(vc_square_rows *rows, int64_t at) {
    return (char *)rows->columns + 2 * at;
}

VC_INLINE void combine_columns(vc_square_rows *rows, int64_t at, form f) {
    VC_UNROLL for (int half = 0; half < 2; half++) {
        vc_vector sum = {0};
        VC_UNROLL for (int r = 0; r < f.side; r++) {
            const vc_f64s wide = (vc_f64s)vc_load(rows->wide_keys[r] + 2 * at + half * VC_VECTOR);
            sum = !f.is_float ? vc_add(sum, every_other(vc_load(rows->keys[r] + at), half, f.lane),
                                       2 * f.lane)
                              : (vc_vector)(r ? (vc_f64s)sum + wide : wide);
        }
        vc_store(f.is_float ? doubles_at(rows, at) + half * VC_VECTOR : rows->columns[half] + at,
                 sum);
    }
}

/* Rounded quotients of 32-bit lanes. One that is no tie lies 1/50 or more from the next, which is
 * more than the errors of floats below 2^16. A full square has no ties. */
VC_INLINE vc_vector divide_words(vc_vector sums, vc_vector counts, form f) {
    const vc_f32s zero = {0};
    const vc_f32s dividends = __builtin_convertvector((vc_i32s)sums, vc_f32s);
    const vc_f32s means = f.is_holed ? dividends / __builtin_convertvector((vc_i32s)counts, vc_f32s)
                                     : dividends * (zero + 1.0F / (float)(f.side * f.side));
    return every_other((vc_vector)(means + WHOLE), 0, 2);
}

VC_INLINE vc_vector divide(vc_vector sums, vc_vector counts, form f) {
    if (f.lane == 2) {
        return divide_words(sums, counts, f);
    }
    if (f.is_holed) {
        return interleaved(divide_words(every_other(sums, 0, 2), every_other(counts, 0, 2), f),
                           divide_words(every_other(sums, 1, 2), every_other(counts, 1, 2), f), 2) &
               vc_in_all_lanes(UINT8_MAX, 2);
    }
    /* The factors are 2^16/9 and 2^17/25, rounded up. */
    return (vc_vector)(f.side == 3 ? vc_multiply_high((vc_u16s)sums + 4, 7282)
                                   : vc_multiply_high((vc_u16s)sums + 12, 5243) >> 1);
}

/* The sums of a vector of windows. Vectors of a whole cache line are slow to load across two, so
 * that level moves lanes instead where it can, and adds pairs first. */
VC_INLINE void add_columns(const squares *s, const char *columns, form f, vc_f64s sums[2]) {
#if VC_VECTOR == VC_CACHE_LINE
#define MOVED(v, i, lanes)                                                                         \
    (vc_f64s) _mm512_alignr_epi64((__m512i)(v)[(i) + ((i) < 2)], (__m512i)(v)[i], lanes)
    if (f.side == 5 && s->step == f.lane) {
        const vc_f64s ones[3] = {(vc_f64s)vc_load(columns), (vc_f64s)vc_load(columns + VC_VECTOR),
                                 (vc_f64s)vc_load(columns + 2 * VC_VECTOR)};
        const vc_f64s twos[3] = {ones[0] + MOVED(ones, 0, 1), ones[1] + MOVED(ones, 1, 1),
                                 ones[2] + MOVED(ones, 2, 1)};
        sums[0] = twos[0] + MOVED(ones, 0, 4) + MOVED(twos, 0, 2);
        sums[1] = twos[1] + MOVED(ones, 1, 4) + MOVED(twos, 1, 2);
        return;
    }
#endif
    VC_UNROLL for (int64_t half = 0; half < 2; half++) {
        sums[half] = (vc_f64s)vc_load(columns + half * VC_VECTOR);
        VC_UNROLL for (int64_t c = 1; c < f.side; c++) {
            sums[half] += (vc_f64s)vc_load(columns + half * VC_VECTOR + 2 * c * s->step);
        }
    }
}

/* The steps of vc_total_mean. */
VC_INLINE vc_vector float_means(const squares *s, int64_t at, vc_vector count, form f) {
    const vc_f32s counts = __builtin_convertvector((vc_i32s)count, vc_f32s);
    vc_f64s sums[2];
    vc_f64s means[2];
    add_columns(s, doubles_at(s->rows, at), f, sums);
    VC_UNROLL for (int64_t half = 0; half < 2; half++) {
        const vc_f64s cells = f.is_holed
                                  ? vc_widen_floats((const char *)&counts + half * VC_VECTOR / 2)
                                  : (vc_f64s){0} + f.side * f.side;
        const vc_f64s inverse = 1 / cells;
        const vc_f64s sum = sums[half];
        const vc_f64s quotient = sum * inverse;
        const vc_vector remainder =
            vc_fused((vc_vector)quotient, (vc_vector)-cells, (vc_vector)sum, 8);
        means[half] = (vc_f64s)vc_fused(remainder, (vc_vector)inverse, (vc_vector)quotient, 8);
    }
    return (vc_vector)vc_narrow_doubles(means[0], means[1]);
}

VC_INLINE vc_vector combine_window(const squares *s, int64_t at, vc_vector count, form f) {
    if (f.is_float) {
        return float_means(s, at, count, f);
    }
    vc_vector sums[2] = {{0}, {0}};
    VC_UNROLL for (int64_t k = 0; k < 2 * f.side; k++) {
        /* how many cells lie before this one */
        const int64_t cells = k % 2 + k / 2 * s->tile.layers;
        sums[k % 2] =
            vc_add(sums[k % 2], vc_load(s->rows->columns[cells & 1] + (cells & ~1) * f.lane + at),
                   2 * f.lane);
    }
    return interleaved(divide(sums[0], every_other(count, 0, f.lane), f),
                       divide(sums[1], every_other(count, 1, f.lane), f), f.lane);
}

static void roll_box(const vc_grid *grid, const vc_rolling *s, const vc_box *box,
                     vc_worker *worker) {
    for (int64_t i = 0; i < vc_box_pieces(box, 1, box->rows, s->cols); i++) {
        const vc_box piece = vc_box_piece(box, 1, box->rows, s->cols, i);
        VC_THIS_LEVEL(vc_roll_tile)(grid, s, &piece, worker);
    }
}

/* Floats of a wide range go to the rolling sums for some rows. */
void VC_THIS_LEVEL(vc_square_means)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                    vc_worker *worker) {
    const vc_rolling *s = setup;
    for (vc_box rest = *tile; rest.rows > 0;) {
        const int64_t done = run_squares(grid, &rest, worker->scratch + s->bytes);
        const int64_t rolled = vc_min(rest.rows - done, VC_LEAST_STAGED_ROWS);
        if (done > 0) {
            vc_note_method(s->context, "square_means");
        }
        if (rolled > 0) {
            roll_box(
                grid, s,
                &(vc_box){rest.layer, rest.row + done, rest.col, rest.layers, rolled, rest.cols},
                worker);
        }
        rest.row += done + rolled;
        rest.rows -= done + rolled;
    }
}
