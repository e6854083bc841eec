/* The habitat model from integer bounds, as sums/exact/bounds.h describes. Classes and small
 * integers need no rounding, and are summed as they are. */
#include "base/simd.h"
#include "ops/habitat/cpu/cpu.h"
#include "sums/exact/bounds.h"

/* A near miss is a cell that the bounds leave undecided. These are its costs, counted in cells of
 * the method that would take over the tile. Summing a window again costs more as its area outgrows
 * its outline. */
#define CELLS_FOR_A_REMAINDER 32
#define LEAST_CELLS_FOR_A_RETRY 128
#define RETRY_COST 12
/* Each row adds to the allowance for near misses, and this share of the tile's comes in advance. So
 * a tile that is full of them is given up early. */
#define ADVANCE 0.125
#define SAMPLED_ROWS 4
#define STRETCH 32
#define OUTPUT_LEAD 4 /* rows */

typedef struct quantizer {
    const char *method; /* the name of the way in which the tile is summed */
    int lane, shift;    /* of the sums */
    bool wants_fine;    /* coarse sums have failed */
    bool has_failed;
    int64_t finished; /* rows */
    vc_weighing weighing;
    double fine_slack;
    double scale, slack;         /* in the units of the sums */
    vc_limits full;              /* for a window with no invalid cell */
    int64_t remainders, retries; /* so far */
} quantizer;

static const void *whole_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)state;
    VC_THIS_LEVEL(vc_load_wholes)(work, y, work->left, work->width);
    return vc_resize_digits(work, work->values, 2, lane);
}

static const void *weight_digits(vc_tile_work *work, int64_t y, int lane, void *weighing) {
    (void)lane;
    VC_THIS_LEVEL(vc_load_weights)(work, y, work->left, work->width, weighing);
    return work->digits;
}

/* A bound on the tile's integers. The search ends once no narrower words than the type's own limit
 * gives could be used. */
static double largest_whole(vc_tile_work *work) {
    const double limit = (double)vc_type_max(work->source->type);
    const double turnover = work->footprint->turnover;
    const double useful =
        limit * turnover <= INT16_MAX ? INT8_MAX / turnover : INT16_MAX / turnover;
    const uint16_t *wholes = work->values;
    const int64_t count = work->width;
    uint16_t largest = 0;
    for (int64_t y = work->top; vc_has_input_row(work, y); y++) {
        VC_THIS_LEVEL(vc_load_wholes)(work, y, work->left, count);
        for (int64_t i = 0; i < count; i++) {
            largest = wholes[i] > largest ? wholes[i] : largest;
        }
        if (largest > useful && limit * work->spec->cells < UINT32_MAX) {
            return limit;
        }
    }
    return largest;
}

VC_INLINE uint8_t decide(uint8_t code, bool is_possible, bool is_sure) {
    const uint8_t decision = (uint8_t)(VC_UNDECIDED * is_possible - is_sure);
    return code == 1 ? decision : code;
}

VC_INLINE void decide_row(const vc_tile_work *work, const quantizer *q, int lane, int64_t row,
                          const char *restrict sums, const uint32_t *restrict counts,
                          uint8_t *restrict out) {
    const uint8_t *restrict codes = work->centers + row * work->layout->sums_pitch;

    const int64_t cols = work->tile.cols;
    const quantizer set = *q;
    const uint16_t needed = (uint16_t)vc_min(set.full.sure, UINT16_MAX);
    for (int64_t i = 0; lane == 2 && i < cols; i++) {
        const bool is_enough = ((const uint16_t *)sums)[i] >= needed;
        out[i] = codes[i] == 1 ? is_enough : codes[i];
    }
    int64_t done = 0;
    for (; lane == 4 && done + VC_VECTOR <= cols; done += VC_VECTOR) {
        vc_i32s sure[4];
        vc_i32s possible[4];
        for (int64_t k = 0; k < 4; k++) {
            const vc_u32s sum = (vc_u32s)vc_load(sums + 4 * done + k * VC_VECTOR);
            sure[k] = sum >= set.full.sure;
            possible[k] = sum >= set.full.possible;
        }
        vc_u8s decisions = vc_pack_bytes(sure) & 1;
        if (set.slack != 0) {
            decisions = (vc_pack_bytes(possible) & VC_UNDECIDED) - decisions;
        }
        const vc_u8s code = (vc_u8s)vc_load(codes + done);
        const vc_u8s counts_itself = (vc_u8s)(code == 1);
        vc_store(out + done, (vc_vector)((decisions & counts_itself) | (code & ~counts_itself)));
    }
    for (int64_t i = done; lane == 4 && i < cols; i++) {
        const uint32_t sum = ((const uint32_t *)sums)[i];
        out[i] = decide(codes[i], sum >= set.full.possible, sum >= set.full.sure);
    }
    /* Windows with invalid cells are decided again, each with its own threshold. Sums are integers,
     * so comparing them with the scaled threshold is the same as comparing them with its
     * ceiling. */
    const vc_focal_spec spec = {.threshold = {work->spec->threshold.value, true},
                                .cells = work->spec->cells};
    for (int64_t start = 0; work->count_lane && start < cols; start += STRETCH) {
        const int64_t end = vc_min(start + STRETCH, cols);
        uint32_t differs = 0;
        for (int64_t i = start; i < end; i++) {
            differs |= counts[i] ^ spec.cells;
        }
        for (int64_t i = start; differs && i < end; i++) {
            const double scaled = vc_habitat_threshold(&spec, (int32_t)counts[i]) * set.scale;
            const double sum =
                (int32_t)((uint32_t)vc_read_bits(sums + i * lane, lane) ^ 1U << 31) + 0x1p31;
            out[i] = decide(codes[i], sum + set.slack >= scaled, sum - set.slack >= scaled);
        }
    }
}

/* False when a cell stays undecided, or too many were. */
static bool settle_row(vc_tile_work *work, quantizer *q, int64_t row, const char *sums,
                       const uint32_t *counts, uint8_t *out) {
    const uint8_t *end = out + work->tile.cols;
    const double allowance =
        ((double)row + 1 + ADVANCE * (double)work->tile.rows) * (double)work->tile.cols;
    const double retry = fmax(LEAST_CELLS_FOR_A_RETRY,
                              (double)RETRY_COST * work->spec->cells / work->footprint->turnover);
    for (uint8_t *cell = out; (cell = memchr(cell, VC_UNDECIDED, (size_t)(end - cell))); cell++) {
        const int64_t i = cell - out;
        if (q->shift) {
            if ((double)++q->remainders * CELLS_FOR_A_REMAINDER > allowance) {
                q->wants_fine = true;
                return false;
            }
            const double sum =
                (double)((int64_t)(vc_read_bits(sums + i * q->lane, q->lane) << q->shift) +
                         VC_THIS_LEVEL(vc_coarse_remainder)(work, row, i));
            const double scaled = vc_habitat_threshold(work->spec, counts[i]) * q->weighing.scale;
            *cell = decide(1, sum + q->fine_slack >= scaled, sum - q->fine_slack >= scaled);
        }
        if (*cell == VC_UNDECIDED && (double)++q->retries * retry <= allowance) {
            *cell = (uint8_t)vc_decide_from_estimate(
                work->spec, work->source->type,
                VC_THIS_LEVEL(vc_estimate_window)(work, work->tile.row + row, work->tile.col + i),
                counts[i]);
        }
        if (*cell == VC_UNDECIDED) {
            return false;
        }
    }
    return true;
}

static bool finish_row(vc_tile_work *work, int64_t i, const char *sums, quantizer *q) {
    const vc_box *tile = &work->tile;
    const int64_t y = tile->row + i;
    const uint32_t *counts = vc_count_row(work, i);
    uint8_t *out = vc_target_row(work->target, tile->layer, y, tile->col, work->lines);
    if (i + OUTPUT_LEAD < tile->rows) {
        const char *later = vc_target_at(work->target, tile->layer, y + OUTPUT_LEAD, tile->col);
        const int64_t stride = work->target->cells.col_stride;
        for (int64_t at = 0; at < tile->cols; at += 64) {
            __builtin_prefetch(later + at * stride, 1);
        }
    }
    if (q->lane == 2) {
        decide_row(work, q, 2, i, sums, counts, out);
    } else {
        decide_row(work, q, 4, i, sums, counts, out);
    }
    if (q->slack != 0 && !settle_row(work, q, i, sums, counts, out)) {
        return false;
    }
    vc_target_commit(work->target, tile->layer, y, tile->col, out, tile->cols);
    return true;
}

/* Sets the scale, the slack and the limits from what the digits so far have shown. */
static void set_limits(const vc_tile_work *work, quantizer *q) {
    const double unit = vc_power_of_two(-q->shift);
    const bool loses = q->shift && work->spec->threshold.value > 0;
    q->fine_slack =
        vc_bounds_slack(work->spec, !vc_type_fits_float(work->source->type), q->weighing.rounded);
    q->scale = q->weighing.scale * unit;
    q->slack = ceil(q->fine_slack * unit) + (loses ? work->footprint->turnover : 0);
    q->full = vc_bounds_limits(vc_top_threshold(work->spec), q->scale, q->slack);
}

static bool is_outgrown(const vc_tile_work *work, const quantizer *q) {
    return vc_weight_scale(vc_bits_float(q->weighing.largest), work->spec->cells) <
           q->weighing.scale;
}

/* Rows that were summed with a wrong shift or scale are ignored, since the tile will be summed
 * again. */
static bool drain_row(vc_tile_work *work, int64_t i, const char *sums, int lane) {
    quantizer *q = work->drain_state;
    if (q->shift < 0 || is_outgrown(work, q)) {
        return true;
    }
    q->lane = lane;
    q->finished = i + 1;
    set_limits(work, q);
    q->has_failed = !finish_row(work, i, sums, q);
    return !q->has_failed;
}

static bool sum_wide_digits(vc_tile_work *work, quantizer *q, vc_digit_source *source) {
    q->lane = q->wants_fine ? VC_THIS_LEVEL(vc_sum_windows)(work, VC_ANY_32_BITS, source,
                                                            &q->weighing, work->sums[0])
                            : VC_THIS_LEVEL(vc_sum_coarsely)(work, source, &q->weighing, &q->shift);
    return q->lane;
}

/* Sets the quantizer's lane. False when nothing is left to do: the tile is finished, or the call
 * was cancelled. */
static bool sum_bounds(vc_tile_work *work, quantizer *q) {
    vc_window_summer *const sum = VC_THIS_LEVEL(vc_sum_windows);
    const uint32_t cells = work->spec->cells;
    if (work->spec->has_classes) {
        q->method = "habitat_integers";
        q->lane = sum(work, 1, VC_THIS_LEVEL(vc_class_digits), NULL, work->sums[0]);
        return q->lane;
    }
    const double largest = vc_type_size(work->source->type) <= 2 ? largest_whole(work) : INFINITY;
    if (work->layout->sums_bytes && largest * work->footprint->turnover > INT8_MAX) {
        const bool waits = work->spec->needs_count;
        const vc_limits limits = vc_bounds_limits(vc_top_threshold(work->spec), 1, 0);
        q->method = "habitat_bytes";
        q->lane = 4;
        return VC_THIS_LEVEL(vc_sum_bytes)(work, waits ? NULL : &limits.sure) && waits;
    }
    if (largest * cells < UINT32_MAX) {
        q->method = "habitat_integers";
        if (work->layout->coarse_limit && largest > work->layout->coarse_limit) {
            return sum_wide_digits(work, q, whole_digits);
        }
        q->lane = sum(work, largest, whole_digits, NULL, work->sums[0]);
        return q->lane;
    }
    q->method = "habitat_bounds";
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        weight_digits(work, work->tile.row + i * work->tile.rows / SAMPLED_ROWS, 4, &q->weighing);
    }
    float expected = vc_expected_weight(work->spec, vc_bits_float(q->weighing.largest), work->cap);
    for (;;) {
        q->weighing.scale = vc_weight_scale(expected, cells);
        q->weighing.rounded = 0;
        if (!sum_wide_digits(work, q, weight_digits) || !is_outgrown(work, q)) {
            break;
        }
        expected = vc_bits_float(q->weighing.largest);
    }
    return q->lane;
}

static bool decide_tile(vc_tile_work *work, quantizer *q) {
    const vc_box *tile = &work->tile;
    q->weighing.scale = 1;
    for (int64_t i = 0; i < tile->cols; i++) {
        work->row_counts[i] = work->spec->cells;
    }
    work->drain = work->spec->needs_count ? NULL : drain_row;
    work->drain_state = q;
    const bool goes_on = sum_bounds(work, q);
    work->drain = NULL;
    if (!goes_on || !VC_THIS_LEVEL(vc_count_valid)(work)) {
        return !q->has_failed;
    }
    set_limits(work, q);
    for (int64_t i = q->finished; i < tile->rows; i++) {
        if (!finish_row(work, i, work->sums[0] + i * work->layout->sums_pitch * q->lane, q)) {
            return false;
        }
    }
    return true;
}

static bool try_tile(vc_tile_work *work, quantizer *q) {
    if (!decide_tile(work, q)) {
        return false;
    }
    vc_note_method(work->context, q->method);
    if (q->shift > 0) {
        vc_note_method(work->context, "habitat_coarse");
    }
    if (q->retries > 0) {
        vc_note_method(work->context, "habitat_retry");
    }
    return true;
}

bool VC_THIS_LEVEL(vc_habitat_bounds)(vc_tile_work *work) {
    quantizer first = {0};
    quantizer second = {.wants_fine = true};
    work->cap = vc_weight_cap(work->spec);
    return try_tile(work, &first) || (first.wants_fine && try_tile(work, &second));
}
