/* The habitat model from bounds, as bounds.h describes. Classes and small integers need no
 * rounding, and are summed in 16-bit words when a window's sum fits them. */
#include "focal/bounds.h"
#include "focal/cpu.h"

/* Summing a window again costs about as much as this many cells of an exact tile. */
#define CELLS_FOR_A_RETRY 128

typedef struct quantizer {
    int lane;
    float scale;
    uint32_t rounded;
    double slack;
    int64_t retries_left;
} quantizer;

static void class_digits(vc_tile_work *work, int64_t y, void *state) {
    const int64_t count = work->width;
    const uint8_t *restrict codes = work->codes;
    VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, count);
    if (((const quantizer *)state)->lane == 2) {
        uint16_t *restrict digits = work->digits;
        for (int64_t i = 0; i < count; i++) {
            digits[i] = codes[i] == 1;
        }
    } else {
        uint32_t *restrict digits = work->digits;
        for (int64_t i = 0; i < count; i++) {
            digits[i] = codes[i] == 1;
        }
    }
}

static void weight_digits(vc_tile_work *work, int64_t y, void *state) {
    quantizer *q = state;
    const int64_t count = work->width;
    const float *restrict weights = work->values;
    VC_THIS_LEVEL(vc_load_weights)(work, y, work->left, count, &q->rounded);
    if (q->lane == 2) {
        uint16_t *restrict digits = work->digits;
        for (int64_t i = 0; i < count; i++) {
            digits[i] = (uint16_t)(int32_t)weights[i];
        }
        return;
    }
    uint32_t *restrict digits = work->digits;
    const float scale = q->scale;
    const float inverse = 1 / scale;
    uint32_t rounded = 0;
    for (int64_t i = 0; i < count; i++) {
        digits[i] = vc_weight_digit(weights[i], scale, inverse, &rounded);
    }
    q->rounded |= rounded;
}

static quantizer choose_quantizer(vc_tile_work *work) {
    const vc_focal_rule *rule = work->rule;
    quantizer q = {.scale = 1,
                   .retries_left = work->tile.rows * work->tile.cols / CELLS_FOR_A_RETRY};
    float largest = 1;
    if (!rule->has_classes) {
        uint32_t bits = 0;
        for (int64_t y = work->top; y < work->top + work->height; y++) {
            bits = (uint32_t)vc_max(
                bits, VC_THIS_LEVEL(vc_load_weights)(work, y, work->left, work->width, &q.rounded));
        }
        largest = vc_bits_float(bits);
    }
    const bool is_whole =
        rule->has_classes || (!vc_type_is_float(work->source->type) && vc_weight_cap(rule) >= 1);
    q.lane = is_whole && (double)largest * rule->cells < UINT16_MAX ? 2 : 4;
    if (q.lane == 4 && !rule->has_classes) {
        q.scale = vc_weight_scale(largest, rule->cells);
    }
    return q;
}

static int decide_again(vc_tile_work *work, int64_t y, int64_t x, uint32_t count) {
    enum { WAYS = 8 };
    double sums[WAYS] = {0};
    double *values = work->values;
    for (int32_t s = 0; s < work->footprint->span_count; s++) {
        const vc_span span = work->footprint->spans[s];
        const int64_t length = span.last - span.first + 1;
        VC_THIS_LEVEL(vc_load_values)(work, y + span.dy, x + span.first, vc_round_up(length, WAYS));
        for (int64_t i = 0; i < length; i += WAYS) {
            for (int64_t k = 0; k < WAYS; k++) {
                sums[k] += (i + k < length) & (values[i + k] > 0) ? values[i + k] : 0;
            }
        }
    }
    double sum = 0;
    for (int k = 0; k < WAYS; k++) {
        sum += sums[k];
    }
    return vc_decide_from_estimate(sum, work->rule->cells, vc_habitat_threshold(work->rule, count));
}

VC_INLINE uint8_t decide(uint8_t code, uint32_t sum, vc_limits limits) {
    const uint8_t unsure = sum >= limits.possible ? VC_UNDECIDED : 0;
    const uint8_t decision = sum >= limits.sure ? 1 : unsure;
    return code == 1 ? decision : code;
}

/* `counts` is NULL when every window has the same threshold. */
VC_INLINE void decide_row(const vc_tile_work *work, const quantizer *q, int lane,
                          const char *restrict sums, const uint32_t *restrict counts,
                          uint8_t *restrict out) {
    const vc_focal_rule rule = *work->rule;
    const uint8_t *restrict codes = work->codes;
    const float scale = q->scale;
    const double slack = q->slack;
    const vc_limits full = vc_bounds_limits(vc_top_threshold(&rule), scale, slack);
    const int64_t cols = work->tile.cols;
    if (!counts && lane == 2) {
        const uint16_t needed = (uint16_t)vc_min(full.sure, UINT16_MAX);
        for (int64_t i = 0; i < cols; i++) {
            out[i] = codes[i] == 1 ? ((const uint16_t *)sums)[i] >= needed : codes[i];
        }
        return;
    }
    if (!counts) {
        for (int64_t i = 0; i < cols; i++) {
            out[i] = decide(codes[i], ((const uint32_t *)sums)[i], full);
        }
        return;
    }
    for (int64_t i = 0; i < cols; i++) {
        const double threshold = vc_habitat_threshold(&rule, (int32_t)counts[i]);
        out[i] = decide(codes[i], (uint32_t)vc_read_bits(sums + i * lane, lane),
                        vc_bounds_limits(threshold, scale, slack));
    }
}

static bool settle_row(vc_tile_work *work, quantizer *q, int64_t y, const uint32_t *counts,
                       uint8_t *out) {
    const uint8_t *end = out + work->tile.cols;
    for (uint8_t *cell = out; (cell = memchr(cell, VC_UNDECIDED, (size_t)(end - cell))); cell++) {
        if (q->retries_left-- == 0) {
            return false;
        }
        const int64_t i = cell - out;
        *cell = (uint8_t)decide_again(work, y, work->tile.col + i,
                                      counts ? counts[i] : work->rule->cells);
        if (*cell == VC_UNDECIDED) {
            return false;
        }
    }
    return true;
}

bool VC_THIS_LEVEL(vc_habitat_bounds)(vc_tile_work *work) {
    const vc_box *tile = &work->tile;
    const int64_t pitch = work->layout->sums_pitch;
    quantizer q = choose_quantizer(work);
    const uint32_t *counts = NULL;
    if (!VC_THIS_LEVEL(vc_sum_windows)(work, q.lane,
                                       work->rule->has_classes ? class_digits : weight_digits, &q,
                                       work->sums[0]) ||
        !VC_THIS_LEVEL(vc_count_valid)(work, &counts)) {
        return true;
    }
    q.slack = vc_bounds_slack(work->source->type, work->rule->cells, q.rounded);
    for (int64_t i = 0; i < tile->rows; i++) {
        const int64_t y = tile->row + i;
        const char *sums = work->sums[0] + i * pitch * q.lane;
        const uint32_t *row_counts = counts ? counts + i * pitch : NULL;
        uint8_t *out = vc_target_row(work->target, tile->layer, y, tile->col, work->lines);
        VC_THIS_LEVEL(vc_load_codes)(work, y, tile->col, tile->cols);
        if (q.lane == 2) {
            decide_row(work, &q, 2, sums, row_counts, out);
        } else {
            decide_row(work, &q, 4, sums, row_counts, out);
        }
        if (q.rounded && !settle_row(work, &q, y, row_counts, out)) {
            return false;
        }
        vc_target_commit(work->target, tile->layer, y, tile->col, out, tile->cols);
    }
    return true;
}
