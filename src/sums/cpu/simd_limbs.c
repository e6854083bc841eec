/* Exact sums of a tile from up to three limbs, as limbs.h describes, and the results from them. */
#include "sums/cpu/cpu.h"
#include "sums/cpu/result_rows.h"

#include <float.h>

typedef struct limb_set {
    const char *method; /* the name of the way in which they were summed */
    int count;
    bool is_narrow; /* one limb of whole numbers, in 32-bit words */
    bool has_infinities;
    double constants[VC_MAX_LIMBS];
    int64_t largest_bits; /* of the largest magnitude that the limbs so far leave */
} limb_set;

VC_INLINE int64_t magnitude_bits(double value) { return (int64_t)vc_double_bits(fabs(value)); }

static void survey(vc_tile_work *work, limb_set *limbs) {
    const double *restrict values = work->values;
    const int64_t count = work->width;
    int64_t largest = 0;
    int64_t infinities = 0;
    for (int64_t y = work->top; vc_has_input_row(work, y); y++) {
        vc_prefetcher ahead =
            vc_prefetcher_for(work->source, work->tile.layer, y + 2, work->left, 1, count);
        vc_prefetch(&ahead, count);
        VC_THIS_LEVEL(vc_load_values)(work, y, work->left, count);
        for (int64_t i = 0; i < count; i++) {
            largest = vc_max(largest, magnitude_bits(vc_finite_or_zero(values[i])));
            infinities |= fabs(values[i]) == INFINITY;
        }
    }
    limbs->largest_bits = largest;
    limbs->has_infinities = infinities != 0;
}

VC_INLINE int64_t take_last_limb(const double *restrict values, int64_t count,
                                 const limb_set *limbs, int limb_count, uint64_t *restrict digits) {
    const limb_set set = *limbs;
    int64_t largest = set.largest_bits;
    for (int64_t i = 0; i < count; i++) {
        double value = vc_finite_or_zero(values[i]);
        for (int k = 0; k < limb_count; k++) {
            digits[i] = vc_limb_take(&value, set.constants[k]);
        }
        largest = vc_max(largest, magnitude_bits(value));
    }
    return largest;
}

static const void *limb_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)lane;
    limb_set *limbs = state;
    const int64_t count = work->width;
    VC_THIS_LEVEL(vc_load_values)(work, y, work->left, count);
    if (limbs->count == 1) {
        limbs->largest_bits = take_last_limb(work->values, count, limbs, 1, work->digits);
    } else if (limbs->count == 2) {
        limbs->largest_bits = take_last_limb(work->values, count, limbs, 2, work->digits);
    } else {
        limbs->largest_bits = take_last_limb(work->values, count, limbs, 3, work->digits);
    }
    return work->digits;
}

static const void *narrow_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)lane;
    (void)state;
    const int64_t count = work->width;
    const double *restrict values = work->values;
    int32_t *restrict digits = work->digits;
    VC_THIS_LEVEL(vc_load_values)(work, y, work->left, count);
    for (int64_t i = 0; i < count; i++) {
        digits[i] = (int32_t)vc_finite_or_zero(values[i]);
    }
    return digits;
}

static const void *infinity_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)lane;
    (void)state;
    const int64_t count = work->width;
    const double *restrict values = work->values;
    uint64_t *restrict digits = work->digits;
    VC_THIS_LEVEL(vc_load_values)(work, y, work->left, count);
    for (int64_t i = 0; i < count; i++) {
        digits[i] = vc_infinity_digit(values[i]);
    }
    return digits;
}

typedef enum outcome { SUMMED, TOO_WIDE, CANCELLED } outcome;

/* Float32 cells often span so few bits that they are whole numbers of 32 bits, in some unit. Their
 * sums are then one limb, at half the cost of reading it. */
static outcome sum_floats(vc_tile_work *work, limb_set *limbs) {
    const vc_float_survey found = VC_THIS_LEVEL(vc_survey_floats)(work);
    const double largest = fmaxf(found.most, -found.least);
    const double digit = largest / found.unit;
    if (largest == INFINITY) {
        survey(work, limbs);
        return TOO_WIDE;
    }
    limbs->largest_bits = magnitude_bits(largest);
    if (largest == 0 || found.unit < FLT_MIN || digit >= 0x1p30 ||
        digit * work->spec->cells >= 0x1p51) {
        return TOO_WIDE;
    }
    float scale = 1 / found.unit;
    const int lane = VC_THIS_LEVEL(vc_sum_widening)(
        work, (int32_t)(found.least * scale), (int32_t)(found.most * scale),
        VC_THIS_LEVEL(vc_float_digits), &scale, work->sums[0]);
    if (lane > 0) {
        limbs->method = "focal_floats";
        limbs->constants[limbs->count++] = 0x1.8p52 * found.unit;
    }
    return lane > 0 ? SUMMED : lane == 0 ? CANCELLED : TOO_WIDE;
}

static outcome sum_limbs(vc_tile_work *work, limb_set *limbs) {
    vc_window_summer *const sum = VC_THIS_LEVEL(vc_sum_windows);
    const vicinal_type type = work->source->type;
    const uint32_t cells = work->spec->cells;
    if (vc_type_size(type) <= 2 && ((double)vc_type_max(type) + 1) * cells < INT32_MAX) {
        limbs->largest_bits = magnitude_bits((double)vc_type_max(type) + 1);
    } else if (type == VICINAL_FLOAT32 && !work->spec->is_habitat) {
        const outcome summed = sum_floats(work, limbs);
        if (summed != TOO_WIDE) {
            return summed;
        }
    } else {
        survey(work, limbs);
    }
    const double largest = vc_bits_double((uint64_t)limbs->largest_bits);
    if (!vc_limbs_can_hold(largest, type)) {
        return TOO_WIDE;
    }
    if (!vc_type_is_float(type) && largest * (cells + 1.0) < INT32_MAX) {
        limbs->method = "focal_integers";
        limbs->is_narrow = true;
        return sum(work, VC_ANY_32_BITS, narrow_digits, NULL, work->sums[0]) ? SUMMED : CANCELLED;
    }
    limbs->method = "focal_limbs";
    while (limbs->largest_bits != 0) {
        if (limbs->count == VC_MAX_LIMBS) {
            return TOO_WIDE;
        }
        char *plane = work->sums[limbs->count];
        limbs->constants[limbs->count++] =
            vc_limb_constant(vc_bits_double((uint64_t)limbs->largest_bits), cells);
        limbs->largest_bits = 0;
        if (!sum(work, VC_ANY_64_BITS, limb_digits, limbs, plane)) {
            return CANCELLED;
        }
    }
    return !limbs->has_infinities ||
                   sum(work, VC_ANY_64_BITS, infinity_digits, NULL, work->sums[VC_MAX_LIMBS])
               ? SUMMED
               : CANCELLED;
}

/* One row of totals, with the counts beside them. */
typedef struct total_row {
    double *restrict high;
    double *restrict low;
    const uint32_t *restrict counts;
    const uint8_t *restrict centers;
    bool counts_vary;
    int64_t length;
} total_row;

VC_INLINE void set_total(const total_row *row, int64_t i, vc_total total) {
    row->high[i] = total.high;
    row->low[i] = total.low;
}

static void find_totals(const vc_tile_work *work, const limb_set *limbs, int64_t start,
                        const total_row *totals) {
    const total_row row = *totals;
    const limb_set set = *limbs;
    const int32_t *narrow = (const int32_t *)work->sums[0] + start;
    const uint64_t *a = (const uint64_t *)work->sums[0] + start;
    const uint64_t *b = (const uint64_t *)work->sums[1] + start;
    const uint64_t *c = (const uint64_t *)work->sums[2] + start;
    const uint64_t *infinities = (const uint64_t *)work->sums[VC_MAX_LIMBS] + start;
    for (int64_t i = 0; set.is_narrow && i < row.length; i++) {
        row.high[i] = narrow[i];
    }
    for (int64_t i = 0; set.count == 1 && i < row.length; i++) {
        row.high[i] = vc_limb_value(a[i], set.constants[0]);
    }
    for (int64_t i = 0; set.count == 2 && i < row.length; i++) {
        set_total(&row, i,
                  vc_total_of_two(vc_limb_value(a[i], set.constants[0]),
                                  vc_limb_value(b[i], set.constants[1])));
    }
    for (int64_t i = 0; set.count == 3 && i < row.length; i++) {
        set_total(&row, i,
                  vc_total_of_three(vc_limb_value(a[i], set.constants[0]),
                                    vc_limb_value(b[i], set.constants[1]),
                                    vc_limb_value(c[i], set.constants[2])));
    }
    for (int64_t i = 0; set.has_infinities && i < row.length; i++) {
        const vc_total finite = {set.count ? row.high[i] : 0, row.low[i]};
        set_total(&row, i, vc_total_with_infinities(finite, infinities[i]));
    }
}

VC_INLINE void write_statistic(const vc_focal_spec *shared_spec, const uint8_t *restrict codes,
                               total_row row, vicinal_stat stat, vicinal_type type,
                               char *restrict out) {
    const vc_focal_spec spec = *shared_spec;
    const double usual_inverse = 1.0 / spec.cells;
    for (int64_t i = 0; i < row.length; i++) {
        const vc_total total = {row.high[i], row.low[i]};
        const double count = (int32_t)row.counts[i];
        double result = count;
        if (stat == VICINAL_STAT_MEAN) {
            result = vc_total_mean(total, count, row.counts_vary ? 1 / count : usual_inverse);
        } else if (stat == VICINAL_STAT_SUM) {
            result = type == VICINAL_FLOAT32 ? vc_round_to_odd(total) : total.high;
        }
        const bool has_result = vc_has_result(&spec, codes[i], row.counts[i]);
        if (type == VICINAL_FLOAT32) {
            ((float *)out)[i] = has_result ? (float)result : NAN;
        } else if (type == VICINAL_FLOAT64) {
            ((double *)out)[i] = has_result ? result : NAN;
        } else {
            vc_write_bits(out + i * vc_type_size(type), vc_type_size(type),
                          has_result ? row.counts[i] : spec.missing_bits);
        }
    }
}

VC_INLINE void write_floats(const vc_tile_work *work, total_row row, vicinal_stat stat, char *out) {
    if (work->target->type == VICINAL_FLOAT32) {
        write_statistic(work->spec, row.centers, row, stat, VICINAL_FLOAT32, out);
    } else {
        write_statistic(work->spec, row.centers, row, stat, VICINAL_FLOAT64, out);
    }
}

static void write_habitat(const vc_tile_work *work, total_row row, uint8_t *restrict out) {
    const vc_focal_spec spec = *work->spec;
    const uint8_t *restrict codes = row.centers;
    for (int64_t i = 0; i < row.length; i++) {
        const bool is_enough = row.high[i] >= vc_habitat_threshold(&spec, (int32_t)row.counts[i]);
        out[i] = codes[i] == 1 ? is_enough : codes[i];
    }
}

static void write_results(const vc_tile_work *work, total_row row, char *out) {
    const vc_focal_spec *spec = work->spec;
    if (spec->is_habitat) {
        write_habitat(work, row, (uint8_t *)out);
    } else if (spec->stat == VICINAL_STAT_SUM) {
        write_floats(work, row, VICINAL_STAT_SUM, out);
    } else if (spec->stat == VICINAL_STAT_MEAN && row.counts_vary) {
        row.counts_vary = true;
        write_floats(work, row, VICINAL_STAT_MEAN, out);
    } else if (spec->stat == VICINAL_STAT_MEAN) {
        row.counts_vary = false;
        write_floats(work, row, VICINAL_STAT_MEAN, out);
    } else {
#define WRITE(type) write_statistic(spec, row.centers, row, VICINAL_STAT_COUNT, type, out)
        VC_WITH_TYPE(work->target->type, WRITE)
#undef WRITE
    }
}

/* One limb is an exact double, so a float32 sum is just its rounding. */
static void write_plain_sums(const vc_tile_work *work, double constant) {
    const vc_box *tile = &work->tile;
    const int64_t count = tile->cols;
    for (int64_t i = 0; i < tile->rows; i++) {
        const uint64_t *restrict sums = (uint64_t *)work->sums[0] + i * work->layout->sums_pitch;
        float *restrict out = vc_result_row(work->target, tile, i, work->lines);
        for (int64_t x = 0; x < count; x++) {
            out[x] = (float)vc_limb_value(sums[x], constant);
        }
        VC_THIS_LEVEL(vc_finish_row)(work, i, (char *)out);
    }
}

bool VC_THIS_LEVEL(vc_focal_limbs)(vc_tile_work *work) {
    const vc_box *tile = &work->tile;
    const int64_t pitch = work->layout->sums_pitch;
    limb_set limbs = {.method = "focal_counts"};
    const outcome summed =
        work->spec->stat == VICINAL_STAT_COUNT ? SUMMED : sum_limbs(work, &limbs);
    if (summed != SUMMED || !VC_THIS_LEVEL(vc_count_valid)(work)) {
        return summed != TOO_WIDE;
    }
    vc_note_method(work->context, limbs.method);
    if (limbs.count == 1 && !limbs.has_infinities && work->spec->stat == VICINAL_STAT_SUM &&
        work->target->type == VICINAL_FLOAT32) {
        write_plain_sums(work, limbs.constants[0]);
        return true;
    }
    total_row row = {work->lines, work->lines + pitch,   NULL,
                     NULL,        work->count_lane != 0, tile->cols};
    memset(work->lines, 0, (size_t)pitch * 2 * sizeof(double));
    for (int64_t i = 0; i < tile->rows; i++) {
        const int64_t y = tile->row + i;
        char *out = vc_result_row(work->target, tile, i, work->lines + 2 * pitch);
        row.counts = vc_count_row(work, i);
        row.centers = work->centers + i * pitch;
        find_totals(work, &limbs, i * pitch, &row);
        write_results(work, row, out);
        if (work->source->y.border == VICINAL_BORDER_SKIP) {
            vc_mark_skipped(work, y, out);
        }
        vc_commit_results(work->target, tile, i, out);
    }
    return true;
}
