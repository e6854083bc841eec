/* The arithmetic that the host and the GPU share: what a cell adds to a window's sum, and how a
 * window's sum and count become a result. */
#ifndef VC_SUMS_ARITHMETIC_H
#define VC_SUMS_ARITHMETIC_H

#include "base/cell.h"
#include "sums/exact/accumulator.h"
#include <vicinal/focal.h>
#include <vicinal/habitat.h>

/* A range of classes: the cells whose stored bits are from `first` to `first + extra`. */
typedef struct vc_class_range {
    uint64_t first, extra;
} vc_class_range;

typedef struct vc_quantile {
    double share;    /* from 0 to 1; but in percent if it picks a cell */
    bool picks_cell; /* it does not interpolate, and gives the cell's own bits */
} vc_quantile;

typedef struct vc_focal_spec {
    bool is_habitat;
    vicinal_stat stat; /* VICINAL_STAT_SUM for the habitat model */
    uint32_t cells;    /* of the footprint */
    bool needs_count;  /* if false, any count of valid cells from 1 up gives the same result */

    bool has_classes;
    int32_t range_count;
    const vc_class_range *ranges; /* ascending */
    vicinal_amount threshold;

    uint32_t min_valid;
    bool fill;
    int64_t top, bottom, left,
        right; /* results outside [top, bottom) × [left, right) are skipped */
    vc_quantile quantile;
    uint64_t missing_bits; /* what the target gets where there is no result */
    /* If this is not NULL, no value can mark a missing result, and a path sets it to 1 when it
     * meets one. */
    uint32_t *lacks_value;
    bool rounds;        /* the statistic is rounded to the target's integers */
    uint32_t *collides; /* unless NULL, set to 1 if that makes a valid result the missing value */
} vc_focal_spec;

VC_INLINE bool vc_in_classes(const vc_focal_spec *spec, uint64_t bits) {
    int32_t low = 0;
    int32_t high = spec->range_count;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (bits < spec->ranges[middle].first) {
            high = middle;
        } else if (bits - spec->ranges[middle].first > spec->ranges[middle].extra) {
            low = middle + 1;
        } else {
            return true;
        }
    }
    return false;
}

/* vc_in_classes as a function that is not inlined, for kernels that would otherwise hold a copy for
 * each type and cell. */
VC_OUTLINE bool vc_in_ranges(const vc_class_range *ranges, int32_t count, uint64_t bits) {
    vc_focal_spec spec;
    spec.ranges = ranges;
    spec.range_count = count;
    return vc_in_classes(&spec, bits);
}

/* What a valid cell adds to a sum. */
VC_INLINE vc_term vc_term_of(const vc_focal_spec *spec, uint64_t bits, vicinal_type type) {
    const vc_term term = spec->has_classes ? vc_integer_term(vc_in_classes(spec, bits), 0)
                                           : vc_cell_term(bits, type);
    return spec->is_habitat && term.negative ? vc_integer_term(0, 0) : term;
}

/* Reads what the cell at (y, x) adds to a sum. False when it is invalid or does not exist. */
VC_INLINE bool vc_focal_term(const vc_focal_spec *spec, const vc_source *source, int64_t layer,
                             int64_t y, int64_t x, vc_term *term) {
    uint64_t bits = 0;
    const bool valid = vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                                      vc_locate(&source->x, x), &bits);
    *term = valid ? vc_term_of(spec, bits, source->type) : vc_integer_term(0, 0);
    return valid;
}

/* A cell's center code: 255 if it is invalid, 1 if it is positive, and else 0. The habitat model's
 * result is this code, except that 1 becomes 0 where the window's sum is too small. */
VC_INLINE uint8_t vc_center_code(bool valid, bool positive) {
    return valid ? (uint8_t)positive : (uint8_t)VICINAL_HABITAT_NODATA;
}

VC_INLINE uint8_t vc_read_center(const vc_focal_spec *spec, const vc_source *source, int64_t layer,
                                 int64_t y, int64_t x) {
    vc_term term;
    const bool valid = vc_focal_term(spec, source, layer, y, x, &term);
    return vc_center_code(valid, term.magnitude != 0);
}

VC_INLINE double vc_habitat_threshold(const vc_focal_spec *spec, double count) {
    return spec->threshold.is_percent ? spec->threshold.value * count / 100 : spec->threshold.value;
}

VC_INLINE bool vc_has_result(const vc_focal_spec *spec, uint8_t center, uint32_t count) {
    return (spec->fill | (center != VICINAL_HABITAT_NODATA)) & (count >= spec->min_valid);
}

VC_INLINE bool vc_is_skipped(const vc_focal_spec *spec, int64_t y, int64_t x) {
    return (y < spec->top) | (y >= spec->bottom) | (x < spec->left) | (x >= spec->right);
}

/* The bits to store at the cell (y, x) of the target: `bits`, which are its statistic's, or the
 * missing value if the cell is skipped or has no result. */
VC_INLINE uint64_t vc_result_bits(const vc_focal_spec *spec, int64_t y, int64_t x,
                                  bool is_center_valid, uint32_t count, uint64_t bits) {
    const bool has_result = (spec->fill | is_center_valid) & (count >= spec->min_valid);
    if (vc_is_skipped(spec, y, x)) {
        return spec->missing_bits;
    }
    if (!has_result && spec->lacks_value) {
#ifdef __CUDA_ARCH__
        *spec->lacks_value = 1;
#else
        __atomic_store_n(spec->lacks_value, 1, __ATOMIC_RELAXED);
#endif
    }
    return has_result ? bits : spec->missing_bits;
}

/* Counts below this are exact as floats, and their quotient lies too far from the middle of two
 * floats for its rounding to float64 to matter. So a float32 division gives the same bits. */
#define VC_FLOAT_COUNTS (1 << 24)

VC_INLINE uint64_t vc_share_bits(uint32_t part, uint32_t whole, vicinal_type target) {
    return target == VICINAL_FLOAT32 && whole < VC_FLOAT_COUNTS
               ? vc_float_bits((float)part / (float)whole)
               : vc_value_bits((double)part / whole, target);
}

/* The bits for a fraction. A target of uint64 gets the two counts instead, for a later kernel. */
VC_INLINE uint64_t vc_fraction_bits(const vc_focal_spec *spec, vicinal_type target, int64_t y,
                                    int64_t x, bool is_center_valid, uint32_t listed,
                                    uint32_t valid) {
    if (target == VICINAL_UINT64) {
        return (uint64_t)valid << 32 | listed;
    }
    return vc_result_bits(spec, y, x, is_center_valid, valid, vc_share_bits(listed, valid, target));
}

/* Writes one result. `total` is the sum divided by `unscale`, which is 1 except for a mean. */
VC_INLINE void vc_focal_store(const vc_focal_spec *spec, const vc_target *target, int64_t layer,
                              int64_t y, int64_t x, uint8_t center, uint32_t count, vc_total total,
                              double unscale) {
    double result = 0;
    bool is_missing = false;
    if (spec->is_habitat) {
        result = center == 1 ? total.high >= vc_habitat_threshold(spec, count) : center;
    } else if (vc_is_skipped(spec, y, x) || !vc_has_result(spec, center, count)) {
        is_missing = true;
    } else if (spec->stat == VICINAL_STAT_COUNT) {
        result = count;
    } else if (spec->stat == VICINAL_STAT_MEAN) {
        result = vc_total_mean(total, count, 1.0 / count) * unscale;
    } else {
        result = target->type == VICINAL_FLOAT32 ? vc_total_float(total) : total.high;
    }
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  is_missing ? spec->missing_bits : vc_value_bits(result, target->type));
}

/* vc_focal_store for a sum in an exact accumulator. A mean can be finite though its sum overflows,
 * so such a sum is scaled down first. */
VC_INLINE void vc_focal_store_exact(const vc_focal_spec *spec, const vc_target *target,
                                    int64_t layer, int64_t y, int64_t x, uint8_t center,
                                    uint32_t count, vc_exact *sum) {
    vc_total total = vc_exact_total(sum, 0);
    double unscale = 1;
    if (spec->stat == VICINAL_STAT_MEAN && fabs(total.high) == INFINITY) {
        total = vc_exact_total(sum, -64);
        unscale = 0x1p64;
    }
    vc_focal_store(spec, target, layer, y, x, center, count, total, unscale);
}

#endif
