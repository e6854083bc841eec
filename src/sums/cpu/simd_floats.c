/* Reads float32 input without widening it, for exact sums: surveys its range, and scales its cells
 * to 32-bit integers. */
#include "sums/cpu/cpu.h"

typedef struct hole_test {
    uint32_t mask, nodata;
} hole_test;

/* A cell's bits, or 0 if it is invalid. */
VC_INLINE uint32_t bits_at(const vc_row *row, bool has_mask, hole_test test, int64_t i) {
    const uint32_t bits = (uint32_t)vc_read_bits(row->cells + 4 * i, 4);
    const bool is_hole = ((bits & test.mask) == test.nodata) |
                         ((int32_t)(bits & INT32_MAX) > 0x7f800000) | (has_mask && row->mask[i]);
    return bits & ((uint32_t)is_hole - 1);
}

static hole_test test_of(const vc_source *source) {
    return (hole_test){(uint32_t)source->nodata_mask, (uint32_t)source->nodata_bits};
}

/* A survey's findings so far, as the bits of floats. Positive floats are ordered as signed words,
 * and negative ones lie above them all as unsigned words. The unit's bits are kept less 1, so that
 * a cell of 0 wraps around and is never the least. */
typedef struct findings {
    int32_t most;
    uint32_t least, unit;
} findings;

VC_INLINE findings survey_row(vc_row row, bool has_mask, hole_test test, findings found) {
    for (int64_t i = 0; i < row.end - row.begin; i++) {
        const uint32_t bits = bits_at(&row, has_mask, test, i);
        const uint32_t size = bits & INT32_MAX;
        /* The value of the significand's lowest set bit is what the float loses when that bit is
         * cleared. */
        const uint32_t rest = size & (size - 1) & -(uint32_t)(size << 9 != 0);
        const uint32_t unit = vc_float_bits(vc_bits_float(size) - vc_bits_float(rest)) - 1;
        found.most = (int32_t)bits > found.most ? (int32_t)bits : found.most;
        found.least = bits > found.least ? bits : found.least;
        found.unit = unit < found.unit ? unit : found.unit;
    }
    return found;
}

vc_float_survey VC_THIS_LEVEL(vc_survey_floats)(vc_tile_work *work) {
    const hole_test test = test_of(work->source);
    findings found = {0, vc_float_bits(-0.0F), vc_float_bits(0x1p100F) - 1};
    for (int64_t y = work->top; vc_has_input_row(work, y); y++) {
        vc_prefetcher ahead =
            vc_prefetcher_for(work->source, work->tile.layer, y + 2, work->left, 1, work->width);
        vc_prefetch(&ahead, work->width);
        const vc_row row = vc_work_row(work, y, work->left, work->width);
        found = row.mask ? survey_row(row, true, test, found) : survey_row(row, false, test, found);
    }
    return (vc_float_survey){vc_bits_float(found.least), vc_bits_float((uint32_t)found.most),
                             vc_bits_float(found.unit + 1)};
}

VC_INLINE void scale_row(vc_row row, bool has_mask, hole_test test, float scale,
                         int32_t *restrict digits) {
    for (int64_t i = 0; i < row.end - row.begin; i++) {
        digits[i] = (int32_t)(vc_bits_float(bits_at(&row, has_mask, test, i)) * scale);
    }
}

const void *VC_THIS_LEVEL(vc_float_digits)(vc_tile_work *work, int64_t y, int lane, void *state) {
    const float scale = *(const float *)state;
    const vc_row row = vc_work_row(work, y, work->left, work->width);
    int32_t *digits = work->digits;
    if (row.end - row.begin < work->width) {
        memset(digits, 0, (size_t)(work->width * lane));
    }
    if (row.mask) {
        scale_row(row, true, test_of(work->source), scale, digits + row.begin);
    } else {
        scale_row(row, false, test_of(work->source), scale, digits + row.begin);
    }
    return digits;
}
