/* Means and variances that weight each cell by its area, which depends only on its row. This order
 * of operations fixes their bits.
 *
 * A block is 2^k cells side by side, and its sums are those of its halves, joined. A run of the
 * window is joined from the left out of the blocks that the binary digits of its length give, the
 * longest first. The runs are then joined in raster order, each times its row's area. So a tuned
 * path makes the blocks at every column once, and a run costs only a few additions.
 *
 * The sums are in float64. They are exact for classes and for small integers, since an area has
 * only 24 bits. A variance sums the differences from the window's first valid cell, so a large mean
 * costs it no digits, and equal cells give exactly 0. */
#ifndef VC_SUMS_AREAS_ARITHMETIC_H
#define VC_SUMS_AREAS_ARITHMETIC_H

#include "sums/plan.h"

#define VC_AREA_SCALE 0x1p-32 /* of each value, so that no sum of a mean overflows */

/* A mean has only the first two. */
typedef struct vc_area_sums {
    double count, sum, squares;
    double origin; /* that has been taken from each value */
} vc_area_sums;

VC_INLINE bool vc_needs_squares(const vc_focal_spec *spec) {
    return spec->stat == VICINAL_STAT_VAR || spec->stat == VICINAL_STAT_STD;
}

/* `value` is that of a valid cell, or whether it is in the classes. */
VC_INLINE vc_area_sums vc_area_leaf(bool is_valid, double value, bool is_habitat,
                                    bool has_squares) {
    const double x = is_valid && !(is_habitat && value < 0) ? value * VC_AREA_SCALE : 0;
    const vc_area_sums leaf = {is_valid ? 1.0 : 0.0, has_squares ? 0 : x, x * 0, x};
    return leaf;
}

VC_INLINE vc_area_sums vc_read_area_leaf(const vc_focal_spec *spec, const vc_source *source,
                                         int64_t layer, int64_t y, int64_t x) {
    uint64_t bits = 0;
    const bool is_valid = vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                                         vc_locate(&source->x, x), &bits);
    const double value =
        spec->has_classes ? vc_in_classes(spec, bits) : vc_bits_value(bits, source->type);
    return vc_area_leaf(is_valid, value, spec->is_habitat, vc_needs_squares(spec));
}

/* Adds `b` times a weight, which is 1 within a row. */
VC_INLINE vc_area_sums vc_area_join(vc_area_sums a, vc_area_sums b, double weight,
                                    bool has_squares) {
    if (has_squares) {
        const double apart = ((a.count > 0) & (b.count > 0)) ? b.origin - a.origin : 0;
        const double sum = fma(b.count, apart, b.sum);
        a.squares = fma(weight, fma(apart, b.sum + sum, b.squares), a.squares);
        a.origin = a.count > 0 ? a.origin : b.origin;
        b.sum = sum;
    }
    a.sum = fma(weight, b.sum, a.sum);
    a.count = fma(weight, b.count, a.count);
    return a;
}

/* A statistic; or for the habitat model, 1 if there is enough. */
VC_INLINE double vc_area_result(const vc_focal_spec *spec, vc_area_sums sums) {
    if (spec->is_habitat) {
        return sums.sum / VC_AREA_SCALE >= vc_habitat_threshold(spec, sums.count);
    }
    const double mean = sums.sum / sums.count;
    if (!vc_needs_squares(spec)) {
        return mean / VC_AREA_SCALE + 0;
    }
    const double rest = fma(-mean, sums.sum, sums.squares) / sums.count;
    const double variance = rest < 0 ? 0 : rest + 0;
    return (spec->stat == VICINAL_STAT_STD ? sqrt(variance) : variance / VC_AREA_SCALE) /
           VC_AREA_SCALE;
}

/* `center` is the cell's center code, and `cells` counts the window's valid ones. */
VC_INLINE uint64_t vc_area_bits(const vc_focal_spec *spec, vicinal_type type, int64_t y, int64_t x,
                                uint8_t center, double cells, double result) {
    if (spec->is_habitat) {
        return center == 1 ? result != 0 : center;
    }
    return vc_result_bits(spec, y, x, center != VICINAL_HABITAT_NODATA, (uint32_t)(int32_t)cells,
                          vc_value_bits(result, type));
}

VC_INLINE int vc_highest_block(int32_t length) { return vc_bit_length((uint64_t)length) - 1; }

/* The number of sizes of blocks that a footprint's runs need. */
VC_EXTERN int vc_block_levels(const vc_footprint *footprint);

#ifndef __CUDACC__
extern const vc_focal_family vc_areas_family;
#endif
VC_EXTERN vicinal_status vc_areas_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
