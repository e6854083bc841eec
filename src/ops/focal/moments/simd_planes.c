/* The variance of a tile from window sums of integer words, as digits.h describes. Packed words are
 * made and finished a vector at a time; the spreads of wider ranges are found cell by cell. */
#include "base/simd.h"
#include "ops/focal/moments/cpu.h"
#include "sums/cpu/result_rows.h"

enum { LANES = VC_VECTOR / 8 };

/* The comparisons of the running extremes pass over NaN, which stands for invalid cells. */
static vc_moment_survey survey_tile(vc_tile_work *work) {
    const vc_f64s infinite = (vc_f64s){0} + INFINITY;
    const bool is_float = vc_type_is_float(work->source->type);
    const double *values = work->values;
    const int64_t width = work->width;
    vc_f64s least = infinite;
    vc_f64s greatest = -infinite;
    vc_f64s finest = infinite;
    vc_vector infinities = {0};
    for (int64_t y = work->top; vc_has_input_row(work, y); y++) {
        vc_prefetcher ahead =
            vc_prefetcher_for(work->source, work->tile.layer, y + 2, work->left, 1, width);
        vc_prefetch(&ahead, width);
        VC_THIS_LEVEL(vc_load_values)(work, y, work->left, width);
        for (int64_t i = 0; i < width; i += LANES) {
            vc_vector bits = vc_load(values + i);
            if (is_float) {
                const vc_vector size = bits & INT64_MAX;
                const vc_vector is_infinite = (vc_vector)((vc_f64s)size == infinite);
                const vc_vector rest = size & (size - 1) & (vc_vector)(size << 12 != 0);
                const vc_vector bit = (vc_vector)((vc_f64s)size - (vc_f64s)rest);
                finest = vc_least_doubles((vc_f64s)(bit | (vc_vector)(size == 0)), finest);
                infinities |= is_infinite;
                bits |= is_infinite;
            }
            least = vc_least_doubles((vc_f64s)bits, least);
            greatest = vc_greatest_doubles((vc_f64s)bits, greatest);
        }
    }
    return (vc_moment_survey){-vc_greatest_lane(-least)[0], vc_greatest_lane(greatest)[0],
                              -vc_greatest_lane(-finest)[0], vc_has_bits(infinities)};
}

typedef struct plane_state {
    vc_cutting cut;
    int plane;
} plane_state;

/* Does what vc_double_term does in 64-bit words alone, and gives 0 for an invalid cell. */
VC_INLINE uint64_t take_apart(double value, int64_t *exponent) {
    const uint64_t bits = vc_double_bits(fabs(value) < INFINITY ? value : 0);
    const uint64_t biased = bits >> 52 & 0x7ff;
    const uint64_t is_normal = (biased + 0x7ff) >> 11;
    *exponent = (int64_t)(biased - is_normal) + VC_LEAST_EXPONENT;
    return (bits & ((1ULL << 52) - 1)) | is_normal << 52;
}

VC_INLINE uint64_t square_digit(const vc_cutting *cut, int n, double value, bool is_short) {
    int64_t exponent = 0;
    const uint64_t magnitude = take_apart(value, &exponent);
    if (is_short) {
        const uint64_t top = (uint32_t)(magnitude >> 29);
        return vc_square_digit(cut, n, top * top, 0, exponent + 29);
    }
    const uint64_t low = (uint32_t)magnitude;
    const uint64_t high = magnitude >> 32;
    const uint64_t middle = 2 * (low * high) + (low * low >> 32);
    return vc_square_digit(cut, n, middle << 32 | (uint32_t)(low * low),
                           high * high + (middle >> 32), exponent);
}

static void cut_row(const vc_cutting cut, int plane, bool is_short, const double *restrict values,
                    int64_t width, uint64_t *restrict words) {
    const int n = plane - cut.sum_planes;
    if (cut.is_packed) {
        for (int64_t i = 0; plane == 0 && i < width; i++) {
            words[i] = vc_packed_word(&cut, 0, values[i]);
        }
        for (int64_t i = 0; plane == 1 && i < width; i++) {
            words[i] = vc_packed_word(&cut, 1, values[i]);
        }
    } else if (n < 0) {
        for (int64_t i = 0; i < width; i++) {
            int64_t exponent = 0;
            const uint64_t magnitude = take_apart(values[i], &exponent);
            words[i] =
                vc_sum_digit(&cut, plane, magnitude, exponent, vc_double_bits(values[i]) >> 63);
        }
    } else if (n < cut.square_planes) {
        for (int64_t i = 0; is_short && i < width; i++) {
            words[i] = square_digit(&cut, n, values[i], true);
        }
        for (int64_t i = 0; !is_short && i < width; i++) {
            words[i] = square_digit(&cut, n, values[i], false);
        }
    } else {
        for (int64_t i = 0; i < width; i++) {
            words[i] = fabs(values[i]) == INFINITY;
        }
    }
}

static const void *plane_words(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)lane;
    const plane_state *of = state;
    VC_THIS_LEVEL(vc_load_values)(work, y, work->left, work->width);
    cut_row(of->cut, of->plane, vc_type_fits_float(work->source->type), work->values, work->width,
            work->digits);
    return work->digits;
}

/* One row of a tile's window sums. */
typedef struct sum_row {
    const uint64_t *restrict sums;
    const uint32_t *restrict counts;
    int64_t stride, length;
} sum_row;

VC_INLINE void finish_packed(const vc_cutting *cut, int planes, sum_row row, bool takes_root,
                             double *restrict results) {
    for (int64_t i = 0; i < row.length; i++) {
        results[i] =
            vc_packed_result(cut, planes, row.sums[i], planes == 2 ? row.sums[row.stride + i] : 0,
                             (int32_t)row.counts[i], takes_root);
    }
}

VC_INLINE void find_spreads(const vc_cutting *cut, int words, sum_row row, double *restrict rounded,
                            int *restrict units) {
    for (int64_t i = 0; i < row.length; i++) {
        uint64_t space[3 * VC_MOST_PLANE_WORDS];
        const vc_spread spread =
            vc_digits_spread(cut, row.sums + i, row.stride, space, words, row.counts[i]);
        rounded[i] = spread.rounded;
        units[i] = spread.unit;
    }
}

/* The usual cuttings have loops of their own, in which the numbers of planes are constants. */
static void spread_row(const vc_cutting cut, const sum_row *row, double *rounded, int *units) {
    if (cut.words == 1 && cut.planes == 3 && cut.sum_planes == 1 && cut.square_planes == 2) {
        find_spreads(&cut, 1, *row, rounded, units);
    } else if (cut.words == 2 && cut.planes == 5 && cut.sum_planes == 2 && cut.square_planes == 3) {
        find_spreads(&cut, 2, *row, rounded, units);
    } else if (cut.words == 1) {
        find_spreads(&cut, 1, *row, rounded, units);
    } else if (cut.words == 2) {
        find_spreads(&cut, 2, *row, rounded, units);
    } else {
        find_spreads(&cut, VC_MOST_PLANE_WORDS, *row, rounded, units);
    }
}

VC_INLINE void finish_row(const vc_cutting cut, sum_row row, bool takes_root,
                          double *restrict results, int *restrict units) {
    if (cut.is_packed && cut.planes == 1) {
        finish_packed(&cut, 1, row, takes_root, results);
    } else if (cut.is_packed) {
        finish_packed(&cut, 2, row, takes_root, results);
    } else {
        spread_row(cut, &row, results, units);
        for (int64_t i = 0; i < row.length; i++) {
            results[i] = vc_spread_result((vc_spread){results[i], units[i]}, (int32_t)row.counts[i],
                                          takes_root);
        }
    }
}

/* Puts a row's results in the target, as vc_result_bits would. */
static void write_row(const vc_tile_work *work, int64_t i, const uint32_t *restrict counts) {
    const vc_focal_spec spec = *work->spec;
    const vc_box tile = work->tile;
    const int64_t pitch = work->layout->sums_pitch;
    const uint8_t *restrict centers = work->centers + i * pitch;
    double *restrict results = work->lines;
    for (int64_t k = 0; (work->has_holes || !vc_has_result(&spec, 0, spec.cells)) && k < tile.cols;
         k++) {
        results[k] = vc_has_result(&spec, centers[k], counts[k]) ? results[k] : NAN;
    }
    for (int64_t k = 0; work->source->y.border == VICINAL_BORDER_SKIP && k < tile.cols; k++) {
        results[k] = vc_is_skipped(&spec, tile.row + i, tile.col + k) ? NAN : results[k];
    }
    void *out = results;
    if (work->target->type == VICINAL_FLOAT32) {
        float *restrict singles = vc_result_row(work->target, &tile, i, work->lines + pitch);
        for (int64_t k = 0; k < tile.cols; k++) {
            singles[k] = (float)results[k];
        }
        out = singles;
    }
    vc_commit_results(work->target, &tile, i, out);
}

bool VC_THIS_LEVEL(vc_moment_planes)(vc_tile_work *work, vc_cutting *cut) {
    const vicinal_type type = work->source->type;
    const int64_t pitch = work->layout->sums_pitch;
    const int64_t stride = work->layout->rows * pitch;
    uint64_t *planes = (uint64_t *)work->sums[0];
    vc_moment_survey survey = vc_survey_of_type(vc_type_size(type) <= 2 ? type : VICINAL_INT64);
    *cut = vc_choose_cutting(&survey, type, work->spec->cells);
    if (cut->planes > 1) {
        survey = survey_tile(work);
        *cut = vc_choose_cutting(&survey, type, work->spec->cells);
    }
    if (cut->planes > VC_MOST_MOMENT_PLANES || !vc_survey_is_exact(&survey, type)) {
        return false;
    }
    for (plane_state state = {*cut, 0}; state.plane < cut->planes; state.plane++) {
        if (!VC_THIS_LEVEL(vc_sum_windows)(work, VC_ANY_64_BITS, plane_words, &state,
                                           planes + state.plane * stride)) {
            return true;
        }
    }
    if (!VC_THIS_LEVEL(vc_count_valid)(work)) {
        return true;
    }
    for (int64_t i = 0; i < work->tile.rows; i++) {
        const sum_row row = {planes + i * pitch, vc_count_row(work, i), stride, work->tile.cols};
        if (work->spec->stat == VICINAL_STAT_STD) {
            finish_row(*cut, row, true, work->lines, work->digits);
        } else {
            finish_row(*cut, row, false, work->lines, work->digits);
        }
        write_row(work, i, row.counts);
    }
    return true;
}
