/* Medians of small squares, by the networks of squares.h. */
#define IS_MEAN false
#define CONVERTS true
#include "ops/focal/order/cpu.h"
#include "ops/focal/order/squares.h"
#include "sums/squares/descent.h"

#define EXCHANGE(i, j) exchange(&w[i], &w[j], f);

VC_INLINE void exchange(vc_vector *low, vc_vector *high, form f) {
    const vc_vector least =
        f.is_float ? vc_least_floats(*low, *high) : vc_least(*low, *high, f.lane);
    *high = f.is_float ? vc_greatest_floats(*low, *high) : vc_greatest(*low, *high, f.lane);
    *low = least;
}

VC_INLINE void combine_columns(vc_square_rows *rows, int64_t at, form f) {
    vc_vector w[5];
    VC_UNROLL for (int r = 0; r < f.side; r++) { w[r] = vc_load(rows->keys[r] + at); }
    if (f.side == 3) {
        VC_SORT_3(EXCHANGE)
    } else {
        VC_SORT_5(EXCHANGE)
    }
    VC_UNROLL for (int r = 0; r < f.side; r++) { vc_store(rows->columns[r] + at, w[r]); }
}

/* The keys that a median lies between. */
typedef struct middle {
    vc_vector low, high;
} middle;

VC_INLINE middle find_middle(const squares *s, int64_t at, vc_vector count, form f) {
    vc_vector w[25];
    VC_UNROLL for (int64_t i = 0; i < (int64_t)f.side * f.side; i++) {
        w[i] = vc_load(s->rows->columns[i % f.side] + at + i / f.side * s->step);
    }
    if (!f.is_holed && f.side == 3) {
        VC_MEDIAN_3(EXCHANGE)
        return (middle){w[VC_MEDIAN_3_WIRE], w[VC_MEDIAN_3_WIRE]};
    }
    if (!f.is_holed) {
        VC_MEDIAN_5(EXCHANGE)
        return (middle){w[VC_MEDIAN_5_WIRE], w[VC_MEDIAN_5_WIRE]};
    }
    if (f.side == 3) {
        VC_HALF_3(EXCHANGE)
    } else {
        VC_HALF_5(EXCHANGE)
    }
    static const int wires[2][13] = {{VC_HALF_3_WIRES}, {VC_HALF_5_WIRES}};
    middle m = {w[0], w[0]};
    VC_UNROLL for (int rank = 1; rank <= f.side * f.side / 2; rank++) {
        const vc_vector key = w[wires[f.side == 5][rank]];
        m.low = vc_select(vc_exceeds(count, vc_in_all_lanes(2 * (uint64_t)rank, f.lane), f.lane),
                          key, m.low);
        m.high =
            vc_select(vc_exceeds(count, vc_in_all_lanes(2 * (uint64_t)rank - 1, f.lane), f.lane),
                      key, m.high);
    }
    return m;
}

/* Halving a sum of floats rounds once, and gives what vc_between gives. */
VC_INLINE vc_vector combine_window(const squares *s, int64_t at, vc_vector count, form f) {
    const middle m = find_middle(s, at, count, f);
    if (!s->keeps_type) {
        vc_store(s->rows->low + at, m.low);
        vc_store(s->rows->high + at, m.high);
    }
    if (!f.is_holed) {
        return m.low;
    }
    if (f.is_float) {
        const vc_f32s sum = (vc_f32s)m.low + (vc_f32s)m.high;
        const vc_vector overflows =
            (vc_vector)(((vc_u32s)sum & INT32_MAX) == vc_float_bits(INFINITY));
        return vc_select(overflows, (vc_vector)((vc_f32s)m.low * 0.5F + (vc_f32s)m.high * 0.5F),
                         (vc_vector)(sum * 0.5F));
    }
    const vc_vector differing = m.low ^ m.high;
    const vc_vector lower = vc_add(m.low & m.high, vc_halved(differing, f.lane), f.lane);
    return vc_add(lower, differing & lower & vc_in_all_lanes(1, f.lane), f.lane);
}

VC_INLINE double value_at(const char *keys, int64_t x, vicinal_type type) {
    const uint64_t key = vc_read_bits(keys + x * vc_type_size(type), vc_type_size(type));
    return type == VICINAL_FLOAT32 ? vc_bits_float((uint32_t)key) : vc_key_value(key, type);
}

/* Small integers are exact in float32, and so are their halves. */
VC_INLINE void convert_results(const squares *s, int64_t first, int64_t end, vicinal_type type,
                               char *out) {
    const int lane = vc_type_size(type);
    const char *restrict low = s->rows->low;
    const char *restrict high = s->rows->high;
    const char *restrict has_result = s->rows->has_result;
    const vicinal_type target = s->grid->targets->type;
    double *restrict values = s->spec.rounds ? s->rows->values : (double *)out;
    float *restrict singles = (float *)out;
    for (int64_t x = first; target == VICINAL_FLOAT32 && x < end; x++) {
        const float median =
            lane < 4 ? ((float)value_at(low, x, type) + (float)value_at(high, x, type)) * 0.5F
                     : (float)vc_between(value_at(low, x, type), value_at(high, x, type), 0.5);
        singles[x] = vc_read_bits(has_result + x * lane, lane) ? median : NAN;
    }
    for (int64_t x = first; target != VICINAL_FLOAT32 && x < end; x++) {
        const double median = vc_between(value_at(low, x, type), value_at(high, x, type), 0.5);
        values[x] = vc_read_bits(has_result + x * lane, lane) ? median : NAN;
    }
    if (s->spec.rounds) {
        VC_THIS_LEVEL(vc_round_row)
        (&s->spec, values + first, VICINAL_FLOAT64, end - first, target,
         out + first * vc_type_size(target));
    }
}

static void convert_row(const squares *s, int64_t first, int64_t end, char *out) {
#define CONVERT(type)                                                                              \
    if (vc_type_size(type) <= 4 && (type) != VICINAL_BOOL) {                                       \
        convert_results(s, first, end, type, out);                                                 \
    }
    VC_WITH_TYPE(s->grid->source.type, CONVERT)
}

void VC_THIS_LEVEL(vc_square_medians)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                      vc_worker *worker) {
    (void)setup;
    run_squares(grid, tile, worker->scratch);
}
