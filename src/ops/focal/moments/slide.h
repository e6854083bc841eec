/* The method for any data: Σx and Σx² slide along a row as integers of as many words as the tile's
 * range needs. At each step, every span of the footprint gains a cell and loses one. */
#ifndef VC_OPS_FOCAL_MOMENTS_SLIDE_H
#define VC_OPS_FOCAL_MOMENTS_SLIDE_H

#include "ops/focal/moments/digits.h"
#include "window/footprint.h"

typedef struct vc_moment_slider {
    const vc_focal_spec *spec;
    const vc_source *source;
    const vc_target *target;
    const vc_footprint *footprint;
    int unit, words;
    int64_t layer, y, x;
    uint32_t count, infinities;
    uint64_t sums[3 * VC_MOST_WORDS]; /* Σx, then Σx² */
} vc_moment_slider;

/* Adds or subtracts (high·2^64 + low)·2^shift, a whole number. */
VC_INLINE void vc_add_shifted(uint64_t *number, int words, uint64_t low, uint64_t high, int shift,
                              bool subtracts) {
    const uint64_t flip = 0 - (uint64_t)subtracts;
    uint64_t carry = 0;
    for (int i = shift > 0 ? shift / 64 : 0; i < words && (carry || 64 * i < shift + 128); i++) {
        const uint64_t word =
            vc_shift_word(low, shift - 64 * i) | vc_shift_word(high, shift + 64 - 64 * i);
        const uint64_t partial = (number[i] ^ flip) + word;
        number[i] = (partial + carry) ^ flip;
        carry = (partial < word) | (partial + carry < partial);
    }
}

VC_OUTLINE void vc_moments_take(vc_moment_slider *s, int32_t dy, int32_t dx, bool leaves) {
    vc_term term;
    if (!vc_focal_term(s->spec, s->source, s->layer, s->y + dy, s->x + dx, &term)) {
        return;
    }
    s->count += leaves ? UINT32_MAX : 1;
    if (term.exponent == VC_INFINITE_EXPONENT) {
        s->infinities += leaves ? UINT32_MAX : 1;
    } else if (term.magnitude != 0) {
        const int shift = term.exponent - s->unit;
        uint64_t high = 0;
        const uint64_t low = vc_multiply_word(term.magnitude, term.magnitude, &high);
        vc_add_shifted(s->sums, s->words, term.magnitude, 0, shift, leaves != term.negative);
        vc_add_shifted(s->sums + s->words, 2 * s->words, low, high, 2 * shift, leaves);
    }
}

/* Places an empty slider at (y, x). Fill it with vc_moments_take_span for each span. */
VC_INLINE void vc_moments_place(vc_moment_slider *s, int64_t layer, int64_t y, int64_t x) {
    s->layer = layer;
    s->y = y;
    s->x = x;
    s->count = s->infinities = 0;
    for (int i = 0; i < 3 * s->words; i++) {
        s->sums[i] = 0;
    }
}

VC_INLINE void vc_moments_take_span(vc_moment_slider *s, vc_span span) {
    for (int32_t dx = span.first; dx <= span.last; dx++) {
        vc_moments_take(s, span.dy, dx, false);
    }
}

/* Writes the result where the slider is. `space` is as large as its sums. */
VC_INLINE void vc_moments_write(const vc_moment_slider *s, uint64_t *space) {
    vc_term center;
    for (int i = 0; i < 3 * s->words; i++) {
        space[i] = s->sums[i];
    }
    const vc_spread spread = vc_words_spread(space, space + s->words, s->words, s->unit, s->count);
    const double result =
        s->infinities ? NAN : vc_spread_result(spread, s->count, s->spec->stat == VICINAL_STAT_STD);
    vc_store_moment(s->spec, s->target, s->layer, s->y, s->x,
                    vc_focal_term(s->spec, s->source, s->layer, s->y, s->x, &center), s->count,
                    result);
}

VC_INLINE void vc_moments_step(vc_moment_slider *s) {
    for (int32_t i = 0; i < s->footprint->span_count; i++) {
        const vc_span span = s->footprint->spans[i];
        vc_moments_take(s, span.dy, span.first, true);
        vc_moments_take(s, span.dy, span.last + 1, false);
    }
    s->x++;
}

#endif
