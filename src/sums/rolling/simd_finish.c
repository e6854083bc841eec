/* Turns rows of sums into results. The loops are written for the compiler to vectorize, once for
 * each combination of constants. */
#include "base/simd.h"
#include "sums/rolling/rolling.h"
#include "sums/rounding.h"

/* The rest of this file has sums of 4 or 8 bytes, and counts of 4. */
static const int32_t *as_words(const char *words, int lane, int64_t count, int32_t *restrict wide) {
    const uint16_t *restrict narrow = (const uint16_t *)words;
    for (int64_t i = 0; words && lane == 2 && i < count; i++) {
        wide[i] = narrow[i];
    }
    return words && lane == 2 ? wide : (const int32_t *)words;
}

VC_INLINE double sum_at(const void *sums, int64_t i, int lane) {
    return lane == 4 ? ((const int32_t *)sums)[i]
                     : vc_long_value(((const uint64_t *)sums)[i], true);
}

/* A sum S is at least t/100 as a double exactly if 100·S is at least t, since the next double above
 * 100·S lies over half of S's last place beyond it. */
VC_INLINE void compare_sums(const vc_focal_spec *spec, const int32_t *restrict sums,
                            const int32_t *restrict counts, int64_t count, uint8_t *restrict out) {
    const double percent = spec->threshold.value;
    for (int64_t i = 0; i < count; i++) {
        out[i] = 100.0 * sums[i] >= percent * counts[i];
    }
}

VC_INLINE void compare_whole(const vc_focal_spec *spec, const char *restrict sums, int64_t count,
                             int lane, uint8_t *restrict out) {
    const double needed = ceil(vc_habitat_threshold(spec, spec->cells));
    const double most = lane == 2 ? UINT16_MAX : INT32_MAX;
    const uint64_t least = (uint64_t)fmin(fmax(needed, 0), most);
    const uint8_t can_pass = needed <= most;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t sum = vc_read_bits(sums + i * lane, lane);
        out[i] = can_pass &
                 (lane == 2 ? (uint16_t)sum >= (uint16_t)least : (int32_t)sum >= (int32_t)least);
    }
}

static void write_habitat(const vc_rolled_tile *r, vc_summed_row row, const int32_t *counts) {
    const vc_rolled_plane *p = r->setup->planes;
    const uint8_t *restrict valid = row.valid;
    const uint8_t *restrict centers = (const uint8_t *)row.digits;
    uint8_t *restrict out = (uint8_t *)row.out;
    if (counts) {
        const void *sums =
            as_words(row.sums, p->sum, row.count, (int32_t *)(r->scratch + r->setup->wide_sums));
        compare_sums(r->spec, sums, counts, row.count, out);
    } else {
        p->sum == 2 ? compare_whole(r->spec, row.sums, row.count, 2, out)
                    : compare_whole(r->spec, row.sums, row.count, 4, out);
    }
    for (int64_t i = 0; i < row.count; i++) {
        out[i] &= centers[i];
    }
    for (int64_t i = 0; valid && i < row.count; i++) {
        out[i] |= (uint8_t)(valid[i] - 1);
    }
}

/* Means of bytes by a multiplication, for an odd count, which has no ties. False if that could err.
 */
static bool divide_bytes(uint32_t cells, vc_summed_row row) {
    const int shift = vc_bit_length(cells / 2);
    const uint32_t factor = (uint32_t)vc_ceil_div(0x10000LL << shift, cells);
    const uint32_t most = UINT8_MAX * cells + cells / 2;
    if (cells % 2 == 0 || cells == 1 || most > UINT16_MAX ||
        (uint64_t)most * (factor * cells - (0x10000U << shift)) >= 0x10000U << shift) {
        return false;
    }
    uint16_t means[2 * VC_VECTOR];
    for (int64_t at = 0; at < row.count; at += 2 * VC_VECTOR) {
        VC_UNROLL for (int64_t k = 0; k < 2 * VC_VECTOR; k += VC_VECTOR / 2) {
            const vc_u16s sums = (vc_u16s)vc_load(row.sums + 2 * (at + k)) + (uint16_t)(cells / 2);
            vc_store(means + k, (vc_vector)(vc_multiply_high(sums, (uint16_t)factor) >> shift));
        }
        const int64_t count = vc_min(2 * VC_VECTOR, row.count - at);
        for (int64_t k = 0; count == 2 * VC_VECTOR && k < 2 * VC_VECTOR; k++) {
            row.out[at + k] = (char)means[k];
        }
        for (int64_t k = 0; count < 2 * VC_VECTOR && k < count; k++) {
            row.out[at + k] = (char)means[k];
        }
    }
    return true;
}

/* A float32 quotient is within 1 of the rounded mean, and the remainder then tells which way. With
 * sums of 16 bits a division is near enough to be that mean. */
VC_INLINE void round_means(const vc_focal_spec *spec, vc_summed_row row, int lane, int count_lane,
                           int size) {
    const char *restrict sums = row.sums;
    const char *restrict counts = row.counts;
    char *restrict out = row.out;
    const int32_t cells = (int32_t)spec->cells;
    const float inverse = 1 / (float)cells;
    for (int64_t i = 0; i < row.count; i++) {
        const int32_t sum = (int32_t)vc_read_bits(sums + i * lane, lane);
        const int32_t count =
            count_lane ? (int32_t)vc_read_bits(counts + i * count_lane, count_lane) : cells;
        int32_t mean = (int32_t)rintf(count_lane ? (float)sum / (float)(count > 1 ? count : 1)
                                                 : (float)sum * inverse);
        if (lane == 4 || !count_lane) {
            const int32_t twice = 2 * (int32_t)((uint32_t)sum - (uint32_t)mean * (uint32_t)count);
            mean += (twice + (mean & 1) > count) - (twice - (mean & 1) < -count);
        }
        vc_write_bits(out + i * size, size, (uint32_t)mean);
    }
}

/* Marks the missing results of a row whose type has `size` bytes. */
VC_INLINE void mark_missing(const vc_focal_spec *spec, vc_summed_row row, int count_lane,
                            int size) {
    const uint8_t *restrict valid = spec->fill ? NULL : row.valid;
    const char *restrict counts = row.counts;
    char *restrict out = row.out;
    const uint64_t missing = spec->missing_bits;
    const uint32_t least =
        count_lane == 2 ? (uint32_t)vc_min(spec->min_valid, UINT16_MAX) : spec->min_valid;
    uint8_t lacks = 0;
    uint8_t collides = 0;
    for (int64_t i = 0; spec->collides && i < row.count; i++) {
        collides |=
            vc_bits_are_nodata(vc_read_bits(out + i * size, size), size, UINT64_MAX, missing) &&
            (!valid || valid[i]) &&
            (!counts || vc_read_bits(counts + i * count_lane, count_lane) >= least);
    }
    for (int64_t i = 0; valid && i < row.count; i++) {
        lacks |= !valid[i];
        vc_write_bits(out + i * size, size,
                      valid[i] ? vc_read_bits(out + i * size, size) : missing);
    }
    for (int64_t i = 0; counts && i < row.count; i++) {
        const bool has_enough = count_lane == 2 ? ((const uint16_t *)counts)[i] >= (uint16_t)least
                                                : ((const uint32_t *)counts)[i] >= least;
        lacks |= !has_enough;
        vc_write_bits(out + i * size, size,
                      has_enough ? vc_read_bits(out + i * size, size) : missing);
    }
    vc_raise(spec->lacks_value, lacks);
    vc_raise(spec->collides, collides);
}

VC_INLINE bool may_collide(const vc_focal_spec *spec, vc_summed_row row, int size) {
    const uint64_t missing = spec->missing_bits;
    uint8_t found = 0;
    for (int64_t i = 0; spec->collides && i < row.count; i++) {
        found |=
            vc_bits_are_nodata(vc_read_bits(row.out + i * size, size), size, UINT64_MAX, missing);
    }
    return found;
}

/* A valid center that lies in its window is a count of 1. */
static void mark_row(const vc_rolled_tile *r, vc_focal_spec spec, vc_summed_row row, int size) {
    const bool is_wide = r->setup->planes[VC_VALIDITY].sum == 4;
    if (spec.min_valid == 0 || (spec.min_valid == 1 && !spec.fill &&
                                ((const vc_focal_plan *)r->grid->plan)->footprint.holds_center)) {
        row.counts = NULL;
    }
    spec.collides =
        size > 2 || !(size == 1 ? may_collide(&spec, row, 1) : may_collide(&spec, row, 2))
            ? NULL
            : spec.collides;
#define MARK(size) (is_wide ? mark_missing(&spec, row, 4, size) : mark_missing(&spec, row, 2, size))
    size == 1 ? MARK(1) : size == 2 ? MARK(2) : size == 4 ? MARK(4) : MARK(8);
}

/* False if the types are others than the usual ones. */
static bool write_own_type(const vc_rolled_tile *r, vc_summed_row row) {
    const vc_focal_spec *spec = r->spec;
    const vicinal_type type = r->grid->targets->type;
    const int lane = r->setup->planes->sum;
    const int size = vc_type_size(type);
    if (spec->stat != VICINAL_STAT_MEAN || type != r->grid->source.type || type == VICINAL_BOOL ||
        lane == 8 || r->setup->planes[VC_VALIDITY].sum == 4 || spec->min_valid >= UINT16_MAX) {
        return false;
    }
#define ROUND(lane, size)                                                                          \
    (row.counts ? round_means(spec, row, lane, 2, size) : round_means(spec, row, lane, 0, size))
    if (lane == 4) {
        size == 1 ? ROUND(4, 1) : ROUND(4, 2);
    } else if (row.counts || !divide_bytes(spec->cells, row)) {
        ROUND(2, 1);
    }
    mark_row(r, *spec, row, size);
    return true;
}

#if VC_VECTOR == 64
#define CONVERTS_LONGS true /* vectors of 64-bit integers to floats */
#else
#define CONVERTS_LONGS false
#endif

/* A sum of floats as a total. Without a conversion, its halves go into the bits of two doubles, and
 * the unit into their exponents. */
VC_INLINE vc_total total_of(uint64_t sum, double unit) {
    if (CONVERTS_LONGS) {
        const double nearest = (double)(int64_t)sum;
        return (vc_total){nearest * unit, (double)((int64_t)sum - (int64_t)nearest) * unit};
    }
    const double high = vc_bits_double((sum ^ 1ULL << 63) >> 32 | vc_double_bits(0x1p84 * unit)) -
                        (0x1p84 + 0x1p63 + 0x1p52) * unit;
    const double low = vc_bits_double((sum & UINT32_MAX) | vc_double_bits(0x1p52 * unit));
    const double rounded = high + low;
    return (vc_total){rounded, low - (rounded - high)};
}

typedef struct sum_form {
    vicinal_stat stat;
    int lane;
    bool is_float, counts_vary;
    vicinal_type type;
} sum_form;

VC_INLINE void compute(const vc_rolled_tile *r, const void *restrict sums,
                       const int32_t *restrict counts, int64_t length, sum_form s,
                       char *restrict out) {
    const double unit = r->unit;
    const int32_t cells = (int32_t)r->spec->cells;
    const double inverse = 1.0 / cells;
    for (int64_t i = 0; i < length; i++) {
        const vc_total total = s.is_float ? total_of(((const uint64_t *)sums)[i], unit)
                                          : (vc_total){sum_at(sums, i, s.lane), 0};
        const int32_t count = s.counts_vary ? counts[i] : cells;
        double result = s.is_float ? vc_round_to_odd(total) : total.high;
        if (s.stat == VICINAL_STAT_MEAN) {
            result = vc_total_mean(total, count, s.counts_vary ? 1.0 / count : inverse);
        } else if (s.stat == VICINAL_STAT_FRACTION) {
            result = s.type == VICINAL_FLOAT32 ? (float)((const int32_t *)sums)[i] / (float)count
                                               : total.high / count;
        }
        if (CONVERTS_LONGS && s.is_float && s.stat == VICINAL_STAT_SUM) {
            ((float *)out)[i] = (float)((const int64_t *)sums)[i] * (float)unit;
        } else if (s.type == VICINAL_FLOAT32) {
            ((float *)out)[i] = (float)result;
        } else {
            ((double *)out)[i] = result;
        }
    }
}

VC_INLINE void compute_as(const vc_rolled_tile *r, const void *sums, const int32_t *counts,
                          int64_t length, sum_form s, char *out) {
#define AS(stat, varies)                                                                           \
    compute(r, sums, counts, length, (sum_form){stat, s.lane, s.is_float, varies, s.type}, out)
    if (s.stat == VICINAL_STAT_SUM) {
        AS(VICINAL_STAT_SUM, false);
    } else if (s.stat == VICINAL_STAT_MEAN) {
        counts ? AS(VICINAL_STAT_MEAN, true) : AS(VICINAL_STAT_MEAN, false);
    } else if (s.lane == 4) {
        counts ? AS(VICINAL_STAT_FRACTION, true) : AS(VICINAL_STAT_FRACTION, false);
    }
}

/* Means of floats in whole windows. False unless each sum is a double, which spares the totals. */
static bool divide_doubles(const vc_rolled_tile *r, vc_summed_row row) {
    const uint64_t *restrict sums = (const uint64_t *)row.sums;
    float *restrict out = (float *)row.out;
    const double count = r->spec->cells / r->unit;
    const double inverse = 1 / count;
    uint64_t all = 0;
    for (int64_t i = 0; i < row.count; i++) {
        all |= sums[i];
    }
    if (all && (double)(all & -all) * 0x1p53 < count * r->limit) {
        return false;
    }
    for (int64_t i = 0; i < row.count; i++) {
        const double sum = vc_long_value(sums[i], true);
        out[i] = (float)VC_QUOTIENT(fma, sum, count, inverse);
    }
    return true;
}

/* Each rounded float is off by at most half a unit. A result is sure if both ends of that range
 * give it, with room for the roundings of the mean. */
static bool find_doubts(const vc_rolled_tile *r, vc_summed_row row,
                        const int32_t *restrict counts) {
    const uint64_t *restrict sums = (const uint64_t *)row.sums;
    const float *restrict results = (const float *)row.out;
    uint8_t *restrict doubts = (uint8_t *)r->scratch + r->setup->codes;
    const bool is_mean = r->spec->stat == VICINAL_STAT_MEAN;
    const double error = 0.51 * (double)vc_min(r->rounded, r->spec->cells);
    const double scale = is_mean && !counts ? r->unit / r->spec->cells : r->unit;
    uint8_t found = 0;
#define SEEK(factor)                                                                               \
    for (int64_t i = 0; i < row.count; i++) {                                                      \
        const double sum = vc_long_value(sums[i], true);                                           \
        const double slack = error + fabs(sum) * 0x1p-49;                                          \
        doubts[i] = ((float)((sum - slack) * (factor)) != (float)((sum + slack) * (factor))) &     \
                    (results[i] == results[i]);                                                    \
        found |= doubts[i];                                                                        \
    }
    if (is_mean && counts) {
        SEEK(scale / counts[i])
    } else {
        SEEK(scale)
    }
    return found;
}

bool VC_THIS_LEVEL(vc_finish_sums)(const vc_rolled_tile *r, vc_summed_row row) {
    const vc_rolling *s = r->setup;
    vc_focal_spec spec = *r->spec;
    const vicinal_type target = r->grid->targets->type;
    if (spec.rounds && write_own_type(r, row)) {
        return false;
    }
    const int32_t *counts = as_words(row.counts, s->planes[VC_VALIDITY].sum, row.count,
                                     (int32_t *)(r->scratch + s->counts));
    if (spec.is_habitat) {
        write_habitat(r, row, counts);
        return false;
    }
    const void *sums =
        as_words(row.sums, s->planes->sum, row.count, (int32_t *)(r->scratch + s->wide_sums));
    vc_summed_row floats = row;
    floats.out = spec.rounds ? r->scratch + s->values : row.out;
#define COMPUTE(lane, is_float, type)                                                              \
    compute_as(r, sums, counts, row.count, (sum_form){spec.stat, lane, is_float, false, type},     \
               floats.out)
    if (s->is_float) {
        if (spec.stat != VICINAL_STAT_MEAN || counts || !divide_doubles(r, floats)) {
            COMPUTE(8, true, VICINAL_FLOAT32);
        }
    } else if (target == VICINAL_FLOAT32) {
        s->planes->sum == 8 ? COMPUTE(8, false, VICINAL_FLOAT32)
                            : COMPUTE(4, false, VICINAL_FLOAT32);
    } else {
        s->planes->sum == 8 ? COMPUTE(8, false, VICINAL_FLOAT64)
                            : COMPUTE(4, false, VICINAL_FLOAT64);
    }
    spec.missing_bits = spec.rounds ? vc_double_bits(NAN) : spec.missing_bits;
    spec.lacks_value = spec.collides = NULL;
    mark_row(r, spec, floats, target == VICINAL_FLOAT32 ? 4 : 8);
    if (spec.rounds) {
        VC_THIS_LEVEL(vc_round_row)
        (r->spec, floats.out, VICINAL_FLOAT64, row.count, target, row.out);
    }
    return r->rounded > 0 && find_doubts(r, row, counts);
}
