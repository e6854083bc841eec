/* Window sums on the CPU at a cost that does not grow with the window's outline, by a
 * number-theoretic transform: a Fourier transform in the integers modulo a prime, which is exact.
 *
 * A tile is convolved with the cells that enter and leave the window when it moves down a row. That
 * change is far smaller than the sum, so most of the prime's 30 bits are left for the digits. Wider
 * digits are cut into pieces, with a pass for each. The first row of sums comes from running sums.
 */
#ifndef VC_SUMS_TRANSFORM_TRANSFORM_H
#define VC_SUMS_TRANSFORM_TRANSFORM_H
#include "sums/plan.h"

#define VC_PRIME 998244353U /* 119·2^23 + 1 */

/* A factor, and its quotient of 2^32 times itself by the prime, for Shoup's multiplication. */
typedef struct vc_twiddle {
    uint32_t factor, quotient;
} vc_twiddle;

/* A plane of residues is stored as panels, each one vector wide. */
typedef struct vc_transform {
    int64_t rows, cols; /* powers of two; or 0 if the tiles are not transformed */
    int piece_bits;
    vc_twiddle *forward, *inverse;
    char *spectrum; /* the plane of the transformed change */
} vc_transform;

/* Spare bytes after each panel spread a row of the plane over the cache's sets. */
#define VC_PANEL_GAP 64
#define VC_LEAST_LANES 4
#define VC_MOST_LANES 16

VC_INLINE int64_t vc_plane_bytes(const vc_transform *t) {
    return t->cols * (4 * t->rows + VC_PANEL_GAP / VC_LEAST_LANES);
}

/* What a thread needs besides a plane: a vector's worth of rows, their transpose, and a row of
 * sums. */
VC_INLINE int64_t vc_line_bytes(const vc_transform *t) {
    return t->cols * (2 * 4 * VC_MOST_LANES + 8) + 2048;
}

/* Chooses the size that is quickest for a grid whose tiles each take `passes`, and gives the cost
 * of a result in the units of vc_tap_cost. That is infinite if no size fits the budget, with
 * `result_bytes` for each of a tile's results. */
double vc_choose_transform(const vicinal_context *context, const vc_grid *grid, double passes,
                           int64_t result_bytes, vc_transform *t);

/* The nanoseconds for a result that is summed from taps, with digits of `lane` bytes. More taps
 * come from a slower cache. */
VC_INLINE double vc_tap_cost(const vc_footprint *footprint, int lane) {
    const double taps = footprint->pair_count;
    return 1 + taps * (0.004 + 0.0125 * lane) * fmin(0.7 + taps / 900, 2.6);
}

/* The memory for the tables and the spectrum. */
size_t vc_transform_bytes(const vc_transform *t);

/* Makes those for a footprint. */
vicinal_status vc_prepare_transform(vicinal_context *context, const vc_footprint *footprint,
                                    char *memory, vc_transform *t);

/* The two stages of making the spectrum. Each task takes VC_MOST_LANES rows, or as many columns. */
typedef struct vc_spectrum_job {
    const vc_transform *transform;
    const vc_footprint *footprint;
    uint32_t entering; /* what an entering cell holds */
} vc_spectrum_job;

vc_task VC_EVERY_LEVEL(vc_spectrum_rows), VC_EVERY_LEVEL(vc_spectrum_columns);

#endif
