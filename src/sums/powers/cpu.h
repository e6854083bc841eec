/* The CPU path: each thread takes a tile, and sweeps each row of its input once, with a vector of
 * columns at a time. */
#ifndef VC_SUMS_POWERS_CPU_H
#define VC_SUMS_POWERS_CPU_H
#include "sums/powers/arithmetic.h"

#define VC_POWER_CHUNK 8 /* the doubles of the widest vector */

/* A window that a sweep serves. */
typedef struct vc_power_stop {
    int64_t last;
    const double *terms;
    double *totals; /* of its row of results */
} vc_power_stop;

typedef struct vc_power_layout {
    int64_t rows, cols; /* of a full tile; the columns are whole chunks */
    int64_t open_rows;  /* of results, which are kept in a ring */
    size_t raw, valid, cells, powers, stops, totals, centers,
        bytes; /* starts in a thread's scratch */
} vc_power_layout;

/* It takes a vc_power_layout as its setup. */
vc_tile_kernel VC_EVERY_LEVEL(vc_sum_powers);

#endif
