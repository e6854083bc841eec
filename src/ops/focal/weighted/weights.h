/* A window's weights as the tuned paths read them: dense tables of floats or doubles. */
#ifndef VC_OPS_FOCAL_WEIGHTED_WEIGHTS_H
#define VC_OPS_FOCAL_WEIGHTED_WEIGHTS_H

#include "ops/focal/weighted/arithmetic.h"

/* A sweep is one weighted sum over a tile. Most tiles need only the first. The second scales the
 * values down, for totals that overflowed. The others are for tiles with invalid cells: they take 1
 * for each valid cell, and the last also 1 for each weight. */
typedef enum vc_sweep {
    VC_SWEEP_VALUES,
    VC_SWEEP_SCALED,
    VC_SWEEP_WEIGHTS,
    VC_SWEEP_COUNTS,
    VC_SWEEPS
} vc_sweep;

/* Weights whose magnitudes sum to no more than this overflow only with values that are huge. */
#define VC_MODEST_WEIGHTS 0x1p26

/* Rows of zeros before and after a table, so that a kernel may take several rows at once. */
#define VC_SPARE_ROWS 2

/* A row's weights are 0 outside these columns. */
typedef struct vc_columns {
    int32_t first, end;
} vc_columns;

typedef struct vc_weights {
    int32_t rows, cols;
    int32_t pitch; /* of `across`, a multiple of 8; a separable window has one row there */
    bool is_single, is_separable;
    bool is_modest;         /* by VC_MODEST_WEIGHTS */
    bool sweeps[VC_SWEEPS]; /* those that can matter */
    double divisor;         /* of a window whose cells are all valid */

    char *memory;
    size_t bytes;
    size_t across[2], down[2], columns; /* where tables start in it; [1] is for counting */
} vc_weights;

/* Release `memory` afterwards, also on failure. */
VC_EXTERN vicinal_status vc_weights_build(vicinal_context *context, const vc_grid *grid,
                                          vc_weights *weights);

VC_INLINE const void *vc_weights_across(const vc_weights *weights, int sweep) {
    return weights->memory + (sweep == VC_SWEEP_COUNTS ? weights->across[1] : weights->across[0]);
}

VC_INLINE const void *vc_weights_down(const vc_weights *weights, int sweep) {
    return weights->memory + (sweep == VC_SWEEP_COUNTS ? weights->down[1] : weights->down[0]);
}

VC_INLINE const vc_columns *vc_weights_columns(const vc_weights *weights) {
    return (const vc_columns *)(weights->memory + weights->columns);
}

#endif
