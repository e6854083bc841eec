/* Sums under large Gaussians on a globe, in a time that follows the window's length and not its
 * area. This order of operations fixes their bits.
 *
 * Between two circles of latitude, the weight k steps east or west is a polynomial in u(k), a
 * multiple of sin²(Δλ/2) (see window/falloff.h). So one sweep outward from a cell of the input
 * serves all the results in its column. The sweep keeps the power sums S[m] = Σ u(k)^m · f(k),
 * where f(k) is the sum of the two cells at k steps. When it has reached the last step of a
 * result's window, the result gets Σ terms[m] · S[m]. The rows of a window are added from the top.
 *
 * The weights' sum is the same with 1 for each valid cell. Where a total is not finite, it is taken
 * again with the cells multiplied by VC_POWER_SCALE. If it still is not, the window holds an
 * infinity, and the plain sum is the result. */
#ifndef VC_SUMS_POWERS_ARITHMETIC_H
#define VC_SUMS_POWERS_ARITHMETIC_H

#include "sums/plan.h"
#include "window/falloff.h"

#define VC_POWER_SCALE 0x1p-512
#define VC_NO_MORE_STOPS UINT64_MAX

/* The part of a spec that follows from a row's own window. */
typedef struct vc_row_limits {
    int64_t above, below, aside; /* the cells that are skipped at the edges */
    uint32_t min_valid;
} vc_row_limits;

/* The tables of a band of results, whose rows are numbered from 0. Row y of them is row y + reach
 * of the input. */
typedef struct vc_power_tables {
    int64_t rows, reach;
    int64_t widest;           /* the last step of any window */
    int64_t seam;             /* the step at which east and west are one cell; or 0 */
    const double *haversines; /* of each step */
    const double *scales;     /* of each row of the input, which turn those into u */
    const double *terms;      /* for each row of results and of its window */
    const uint64_t *stops;    /* see vc_stops_of */
    const vc_row_limits *limits;
} vc_power_tables;

VC_INLINE int64_t vc_stops_pitch(const vc_power_tables *t) {
    return vc_min(2 * t->reach + 1, t->rows) + 1;
}

/* The windows that hold a row of the input, in ascending order. Each has its last step in the upper
 * half, and its row of results in the lower. */
VC_INLINE const uint64_t *vc_stops_of(const vc_power_tables *t, int64_t input_row) {
    return t->stops + input_row * vc_stops_pitch(t);
}

VC_INLINE const double *vc_terms_of(const vc_power_tables *t, int64_t row, int64_t input_row) {
    return t->terms + (row * 2 * t->reach + input_row) * VC_SERIES_TERMS;
}

/* Whether only the cell east of the center counts at this step. */
VC_INLINE bool vc_is_one_cell(const vc_power_tables *t, int64_t step) {
    return step == 0 || step == t->seam;
}

VC_INLINE void vc_add_powers(double sums[VC_SERIES_TERMS], double u, double cells) {
    double power = 1;
    VC_UNROLL for (int m = 0; m < VC_SERIES_TERMS; m++) {
        sums[m] = fma(power, cells, sums[m]);
        power *= u;
    }
}

typedef struct vc_power_total {
    double weighted, plain;
} vc_power_total;

/* The terms are added in several chains, so that their steps overlap. */
#define VC_POWER_CHAINS 4

VC_INLINE vc_power_total vc_add_series(vc_power_total total, const double *terms,
                                       const double sums[VC_SERIES_TERMS]) {
    double chains[VC_POWER_CHAINS] = {0};
    VC_UNROLL for (int m = 0; m < VC_SERIES_TERMS; m++) {
        chains[m % VC_POWER_CHAINS] = fma(terms[m], sums[m], chains[m % VC_POWER_CHAINS]);
    }
    total.weighted += (chains[0] + chains[1]) + (chains[2] + chains[3]);
    total.plain += sums[0];
    return total;
}

/* What is summed: the cells' values, 1 for each valid one, or the values times VC_POWER_SCALE. */
typedef enum vc_power_plane {
    VC_VALUES,
    VC_VALIDITY,
    VC_SCALED_VALUES,
    VC_POWER_PLANES
} vc_power_plane;

/* A cell's value, or NaN if it is invalid. */
VC_INLINE double vc_read_power_cell(const vc_focal_spec *spec, const vc_source *source,
                                    int64_t layer, int64_t y, int64_t x) {
    uint64_t bits = 0;
    if (!vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                        vc_locate(&source->x, x), &bits)) {
        return NAN;
    }
    return spec->has_classes ? vc_in_classes(spec, bits) : vc_bits_value(bits, source->type);
}

VC_INLINE double vc_in_plane(double value, vc_power_plane plane) {
    return value != value         ? 0
           : plane == VC_VALIDITY ? 1
           : plane == VC_VALUES   ? value
                                  : value * VC_POWER_SCALE;
}

VC_INLINE vc_focal_spec vc_spec_of_row(const vc_focal_spec *spec, const vc_row_limits *limits) {
    vc_focal_spec own = *spec;
    own.top += limits->above, own.bottom -= limits->below;
    own.left += limits->aside, own.right -= limits->aside;
    own.min_valid = limits->min_valid;
    return own;
}

/* Writes the result at a cell. `spec` is its row's, and `values` are of the given plane. */
VC_INLINE void vc_store_powers(const vc_focal_spec *spec, const vc_target *target,
                               const vc_box *cell, bool is_center_valid, vc_power_total values,
                               vc_power_plane plane, vc_power_total validity) {
    const double quotient =
        values.weighted / (spec->stat == VICINAL_STAT_SUM ? 1 : validity.weighted);
    const double result = !isfinite(values.weighted) ? values.plain
                          : plane == VC_VALUES       ? quotient + 0
                                                     : quotient / VC_POWER_SCALE + 0;
    vc_write_bits(vc_target_at(target, cell->layer, cell->row, cell->col),
                  vc_type_size(target->type),
                  vc_result_bits(spec, cell->row, cell->col, is_center_valid,
                                 (uint32_t)fmin(validity.plain, (double)UINT32_MAX),
                                 vc_value_bits(result, target->type)));
}

#ifndef __CUDACC__
extern const vc_focal_family vc_powers_family;
#endif
VC_EXTERN vicinal_status vc_powers_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
