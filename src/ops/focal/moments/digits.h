/* Exact sums of x and x² from window sums of 64-bit words, a plane of words at a time.
 *
 * A survey finds a unit 2^u of which all of a tile's values are multiples. If their range is
 * narrow, X = (x − least)/2^u has at most 32 bits; the shift leaves the variance as it is. X and X²
 * are then packed into one or two words, with room for a window's carries above each field. Else
 * x/2^u and its square are cut into as many digits as they need, each with a plane of its own. */
#ifndef VC_OPS_FOCAL_MOMENTS_DIGITS_H
#define VC_OPS_FOCAL_MOMENTS_DIGITS_H

#include "ops/focal/moments/words.h"

/* A tile that needs more planes than this goes to slide.h. */
#define VC_MOST_MOMENT_PLANES 10
#define VC_MOST_PLANE_WORDS 4

/* The range of a tile's finite values. If it has none, `least` is above `greatest`. */
typedef struct vc_moment_survey {
    double least, greatest;
    double finest; /* the value of the lowest set bit of any; infinite if all are 0 */
    bool has_infinities;
} vc_moment_survey;

typedef struct vc_cutting {
    int unit, words, planes;
    /* The bits of a digit. For packed words, the bits of X² that the second word takes. */
    int bits;
    bool is_packed;

    int sum_bits; /* of the field of X, when packed */
    double least;

    int sum_planes, square_planes; /* when not packed; one more plane may count infinities */
} vc_cutting;

/* The range that an integer type allows, for use without a survey. */
VC_INLINE vc_moment_survey vc_survey_of_type(vicinal_type type) {
    const double most = (double)vc_type_max(type);
    const vc_moment_survey survey = {vc_type_is_signed(type) ? -most - 1 : 0, most, 1, false};
    return survey;
}

/* Whether the doubles that were surveyed are the cells' exact values. */
VC_INLINE bool vc_survey_is_exact(const vc_moment_survey *survey, vicinal_type type) {
    return vc_type_is_float(type) || (survey->least > -0x1p53 && survey->greatest < 0x1p53);
}

VC_INLINE vc_cutting vc_choose_cutting(const vc_moment_survey *survey, vicinal_type type,
                                       uint32_t cells) {
    const int room = vc_bit_length(cells | 1);
    const bool has_values = survey->least <= survey->greatest;
    const double least = has_values ? survey->least : 0;
    const double greatest = has_values ? survey->greatest : 0;
    const vc_term finest =
        vc_double_term(vc_type_is_float(type) && survey->finest < INFINITY ? survey->finest : 1);
    const int unit = finest.exponent + vc_bit_length(finest.magnitude) - 1;
    const int range = (int)vc_max(vc_exponent_above(greatest - least) - unit, 1);
    const int size = (int)vc_max(vc_exponent_above(fmax(-least, greatest)) - unit, 1);
    vc_cutting cut = {unit, (size + room) / 64 + 1, 0, 63 - room, false, range + room, least, 0, 0};
    cut.is_packed = range <= 32 && range + room <= 42 && room <= 20 && unit < 900 &&
                    !survey->has_infinities && vc_survey_is_exact(survey, type);
    if (cut.is_packed) {
        cut.planes = 3 * range + 2 * room <= 64 ? 1 : 2;
        cut.bits = cut.planes == 1 ? 0 : 64 - room;
    } else {
        cut.sum_planes = (size + cut.bits - 1) / cut.bits;
        cut.square_planes = (2 * size + cut.bits - 1) / cut.bits;
        cut.planes = cut.sum_planes + cut.square_planes + survey->has_infinities;
    }
    return cut;
}

/* `value` is NaN for an invalid cell. Adding 2^52 units leaves X in the low bits. */
VC_INLINE uint64_t vc_packed_word(const vc_cutting *cut, int plane, double value) {
    const double above = value >= cut->least ? value - cut->least : 0;
    const uint64_t x = vc_double_bits(above + vc_power_of_two(cut->unit + 52)) & UINT32_MAX;
    const uint64_t square = (uint64_t)(uint32_t)x * (uint32_t)x;
    return plane == 0 ? x + (square >> cut->bits << cut->sum_bits)
                      : square & ((1ULL << cut->bits) - 1);
}

/* Converts an integer below 2^52 to a double, in a way that has vector instructions. */
VC_INLINE double vc_small_double(uint64_t number) {
    return vc_bits_double(number | vc_double_bits(0x1p52)) - 0x1p52;
}

/* The result from the window sums of packed words. Both terms of the spread are below 2^84, and
 * each is split at 2^32. The difference of the upper parts is then exact in a double, and so is
 * that of the lower parts, so only their sum rounds. */
VC_INLINE double vc_packed_result(const vc_cutting *cut, int planes, uint64_t first,
                                  uint64_t second, double count, bool takes_root) {
    const double sum = vc_small_double(first & ((1ULL << cut->sum_bits) - 1));
    const uint64_t field = first >> cut->sum_bits;
    const uint64_t upper = planes == 1 ? field >> 32 : (field << (cut->bits - 32)) + (second >> 32);
    const uint64_t lower = (planes == 1 ? field : second) & UINT32_MAX;
    const double square_upper = (sum * sum + 0x1p84) - 0x1p84;
    const double square_lower = fma(sum, sum, -square_upper);
    const vc_spread spread = {(vc_small_double(upper) * (count * 0x1p32) - square_upper) +
                                  (vc_small_double(lower) * count - square_lower),
                              cut->unit};
    return vc_spread_result(spread, count, takes_root);
}

/* The low word of word·2^shift, for any shift. */
VC_INLINE uint64_t vc_shift_word(uint64_t word, int64_t shift) {
    const uint64_t up = (uint64_t)shift;
    const uint64_t down = 0 - up;
    return (word << (up & 63) & (0 - (uint64_t)(up >> 6 == 0))) |
           (word >> (down & 63) & (0 - (uint64_t)(down >> 6 == 0)));
}

/* Digit `n` of a cell, and of its square. An infinity lies above all digits. */
VC_INLINE uint64_t vc_sum_digit(const vc_cutting *cut, int n, uint64_t magnitude, int64_t exponent,
                                uint64_t negative) {
    const uint64_t digit =
        vc_shift_word(magnitude, exponent - cut->unit - n * cut->bits) & ((1ULL << cut->bits) - 1);
    return (digit ^ (0 - negative)) + negative;
}

VC_INLINE uint64_t vc_square_digit(const vc_cutting *cut, int n, uint64_t low, uint64_t high,
                                   int64_t exponent) {
    const int64_t shift = 2 * (exponent - cut->unit) - n * cut->bits;
    return (vc_shift_word(low, shift) | vc_shift_word(high, shift + 64)) &
           ((1ULL << cut->bits) - 1);
}

/* A cell's word in any plane that is not packed. */
VC_INLINE uint64_t vc_term_digit(const vc_cutting *cut, int plane, vc_term term) {
    if (plane < cut->sum_planes) {
        return vc_sum_digit(cut, plane, term.magnitude, term.exponent, term.negative);
    }
    if (plane == cut->sum_planes + cut->square_planes) {
        return term.exponent == VC_INFINITE_EXPONENT;
    }
    uint64_t high = 0;
    const uint64_t low = vc_multiply_word(term.magnitude, term.magnitude, &high);
    return vc_square_digit(cut, plane - cut->sum_planes, low, high, term.exponent);
}

/* The spread from a window's sums of digits, which lie `stride` apart. `space` holds 3·`words`
 * words. */
VC_INLINE vc_spread vc_digits_spread(const vc_cutting *cut, const uint64_t *sums, int64_t stride,
                                     uint64_t *space, int words, uint32_t count) {
    const int digits = cut->sum_planes + cut->square_planes;
    if (cut->planes > digits && sums[digits * stride] != 0) {
        const vc_spread none = {NAN, 0};
        return none;
    }
    for (int i = 0; i < 3 * words; i++) {
        space[i] = 0;
    }
    for (int n = digits - 1; n >= cut->sum_planes; n--) {
        vc_append_digit(space + words, 2 * words, cut->bits,
                        (int64_t)(sums[n * stride] & INT64_MAX));
    }
    for (int n = cut->sum_planes - 1; n >= 0; n--) {
        vc_append_digit(space, words, cut->bits, (int64_t)sums[n * stride]);
    }
    return vc_words_spread(space, space + words, words, cut->unit, count);
}

#endif
