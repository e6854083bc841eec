/* Window sums of 32-bit digits, to within a few units, at the price of 16-bit ones.
 *
 * Each digit is shifted down, and the bits that it loses are carried to the cell below. So along a
 * column of the window all losses cancel but the carry into its top and the one out of its bottom:
 * the error is under one unit for each column, not for each cell. The carries are kept, and those
 * on a window's outline turn its coarse sum into the exact one. */
#include "base/simd.h"
#include "sums/cpu/cpu.h"

#define SAMPLED_ROWS 4
/* Where the mean digit is a smaller share of the largest, too many sums are near the threshold. */
#define LEAST_MEAN (1.0 / 12)

typedef struct coarsening {
    vc_digit_source *source;
    void *state;
    int shift;
    uint32_t largest;
    int *told; /* where a drain finds the shift */
} coarsening;

/* The carries out of input row y. */
VC_INLINE uint16_t *carries_of(const vc_tile_work *work, int64_t y) {
    return (uint16_t *)work->sums[1] + (y - work->top + 1) * 2 * work->layout->part_pitch;
}

/* The least shift that keeps a digit and a carry within the layout's limit. */
static int shift_for(const vc_tile_layout *layout, uint32_t largest) {
    return vc_bit_length(largest / layout->coarse_limit);
}

static const void *coarse_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)lane;
    coarsening *c = state;
    const uint32_t *restrict fine = c->source(work, y, 4, c->state);
    const uint16_t *restrict above = carries_of(work, y - 1);
    uint16_t *restrict carries = carries_of(work, y);
    uint16_t *restrict coarse = work->values;
    const int64_t count = work->width;
    const int shift = c->shift;
    uint32_t largest = c->largest;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t total = fine[i] + above[i];
        largest = fine[i] > largest ? fine[i] : largest;
        coarse[i] = (uint16_t)(total >> shift);
        carries[i] = (uint16_t)total & (uint16_t)((1U << shift) - 1);
    }
    c->largest = largest;
    *c->told = shift_for(work->layout, largest) <= shift ? shift : -1;
    return coarse;
}

/* A guess at the largest digit, or 0 where coarse sums would not pay. */
static uint32_t sample_digits(vc_tile_work *work, const coarsening *c) {
    const int64_t count = work->width;
    uint32_t largest = 0;
    uint64_t total = 0;
    for (int row = 0; row < SAMPLED_ROWS; row++) {
        const uint32_t *digits =
            c->source(work, work->tile.row + row * work->tile.rows / SAMPLED_ROWS, 4, c->state);
        for (int64_t i = 0; i < count; i++) {
            largest = digits[i] > largest ? digits[i] : largest;
            total += digits[i];
        }
    }
    const double mean = (double)total / (double)(SAMPLED_ROWS * count);
    return mean >= LEAST_MEAN * largest ? largest + largest / 4 : 0;
}

int VC_THIS_LEVEL(vc_sum_coarsely)(vc_tile_work *work, vc_digit_source *source, void *state,
                                   int *shift) {
    const vc_tile_layout *layout = work->layout;
    coarsening c = {source, state, 0, 0, shift};
    uint32_t expected = layout->coarse_limit ? sample_digits(work, &c) : 0;
    while (expected && (c.shift = shift_for(layout, expected)) <= 16) {
        memset(carries_of(work, work->top - 1), 0, (size_t)work->width * sizeof(uint16_t));
        const int lane = VC_THIS_LEVEL(vc_sum_windows)(work, layout->coarse_limit, coarse_digits,
                                                       &c, work->sums[0]);
        if (!lane || *shift >= 0) {
            return lane;
        }
        expected = c.largest;
    }
    *shift = 0;
    return VC_THIS_LEVEL(vc_sum_windows)(work, VC_ANY_32_BITS, source, state, work->sums[0]);
}

int64_t VC_THIS_LEVEL(vc_coarse_remainder)(const vc_tile_work *work, int64_t row, int64_t col) {
    const vc_tap_set *taps = &work->layout->taps[VC_CELL_TAPS];
    const uint16_t *carries = carries_of(work, work->top - 1 + row) + col;
    int64_t remainder = 0;
    for (uint32_t i = 0; i < work->footprint->turnover; i++) {
        remainder += carries[taps->added.offsets[i]] - carries[taps->subtracted.offsets[i]];
    }
    return remainder;
}
