/* Results that are computed in float64, a piece at a time, and rounded to an integer type. */
#ifndef VC_OPS_FOCAL_ROUNDING_ROUNDING_H
#define VC_OPS_FOCAL_ROUNDING_ROUNDING_H
#include "sums/plan.h"

enum { VC_LACKS_NODATA = 1, VC_MEETS_NODATA = 2 };

typedef struct vc_rounding {
    bool has_nodata;
    uint64_t nodata;  /* its bits, or else 0 */
    uint32_t *faults; /* it gets those flags; or NULL */
} vc_rounding;

/* The nearest value of the type, with ties to even. The greatest value of a 64-bit type is no
 * double, so the test is for the next one. */
VC_INLINE uint64_t vc_rounded_bits(double value, vicinal_type type) {
    const uint64_t most = vc_type_max(type);
    const double least = vc_type_is_signed(type) ? -(double)most - 1 : 0;
    const double nearest = rint(value > least ? value : least);
    if (vc_type_size(type) == 8) {
        return nearest >= (double)most ? most : vc_value_bits(nearest, type);
    }
    const double limited = nearest < (double)most ? nearest : (double)most;
    return type == VICINAL_UINT32 ? (uint32_t)limited : (uint32_t)(int32_t)limited;
}

/* Writes one result, and gives its faults. */
VC_INLINE uint32_t vc_round_cell(const vc_rounding *r, vicinal_type type, double value, char *out) {
    const int size = vc_type_size(type);
    const uint64_t bits = vc_rounded_bits(value, type);
    const bool is_missing = value != value;
    const bool meets = r->has_nodata & vc_bits_are_nodata(bits, size, UINT64_MAX, r->nodata);
    vc_write_bits(out, size, is_missing ? r->nodata : bits);
    return is_missing ? !r->has_nodata * VC_LACKS_NODATA : meets * VC_MEETS_NODATA;
}

#ifndef __CUDACC__
typedef vicinal_status vc_focal_runner(vicinal_context *context, vc_grid *grid,
                                       const vicinal_focal_options *options, vc_focal_plan *plan);

/* Calls `run` on pieces with a target of float64, and rounds those. *collides tells whether a valid
 * result equals the NoData. */
vicinal_status vc_focal_run_rounded(vicinal_context *context, const vc_grid *grid,
                                    const vc_focal_plan *plan, vicinal_number nodata,
                                    vc_focal_runner *run, const vicinal_focal_options *options,
                                    bool *collides);

vc_tile_kernel VC_EVERY_LEVEL(vc_round_tile);
#endif
VC_EXTERN vicinal_status vc_round_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
